"""Rows drawn from a given pairwise model, against brute force and the exact Ising model."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from graphinfo._utils.errors import ConvergenceError, InputError
from graphinfo.solver import sampling
from graphinfo.solver.sampling import swendsen_wang

from .known_atoms import complete, enumerated, random_potentials, torus

ALIGNED = np.array([[1.0, -1.0], [-1.0, 1.0]])


def draw(sizes, factors, n, n_jobs=1):
    return sampling.draw(sizes, list(factors), n, rng=np.random.default_rng(0), n_jobs=n_jobs)


def lattice(*sides):
    return list(nx.convert_node_labels_to_integers(nx.grid_graph(sides, periodic=True)).edges)


@pytest.mark.parametrize("seed", range(4))
def test_rows_follow_any_small_model(seed):
    sizes = [3, 2, 1, 4, 2]
    potentials = random_potentials(sizes, 1.0, seed)
    potentials[0, 1][2, 1] = potentials[3, 4][1] = -np.inf
    joint = enumerated(sizes, potentials).joint.ravel()
    # The same model, with one table transposed and a field split off it.
    field = np.array([0.5, -1.0, 2.0])
    potentials[3, 0] = potentials.pop((0, 3)).T - field
    rows = draw(sizes, [*potentials.items(), ((0,), field)], 10_000)
    counts = np.bincount(np.ravel_multi_index(tuple(rows), sizes), minlength=len(joint))
    assert not counts[joint == 0].any()
    expected = 10_000 * joint[joint > 0]
    statistic = np.sum((counts[joint > 0] - expected) ** 2 / expected)
    assert stats.chi2.sf(statistic, len(expected) - 1) > 0.001


@pytest.mark.parametrize("coupling", [0.3, 0.4407, 0.6])
def test_a_torus_has_the_exact_energy_in_nearly_independent_rows(coupling):
    grid = torus(16, coupling)
    rows = draw(grid.sizes, [(pair, coupling * ALIGNED) for pair in grid.pairs], 1500)
    i, j = np.transpose(grid.pairs)
    agreement = (rows[i] == rows[j]).mean(axis=0)
    assert agreement.mean() == pytest.approx(np.trace(grid.tables[0]), abs=3 * stats.sem(agreement))
    assert (
        np.corrcoef(agreement[swendsen_wang.CHAINS :], agreement[: -swendsen_wang.CHAINS])[0, 1]
        < 0.15
    )


@pytest.mark.parametrize("states", [2, 3])
def test_ordered_phases_come_in_the_right_proportions(states):
    # So cold that a phase's weight is that of its ground state: the field makes state 0 e times
    # as likely as each other.
    field = np.eye(states)[0] / 125
    factors = [(pair, 2 * np.eye(states)) for pair in lattice(5, 5, 5)]
    rows = draw([states] * 125, factors + [((i,), field) for i in range(125)], 3000)
    phases = np.bincount(np.median(rows, axis=0).astype(int)) / 3000
    assert phases == pytest.approx(np.exp(125 * field) / (np.e + states - 1), abs=0.03)


def test_isolated_variables_no_rows_and_threads():
    factors = [((0, 1), ALIGNED), ((2,), np.log([0.1, 0.2, 0.7]))]
    rows = draw([2, 2, 3, 1], factors, 4000)
    assert np.bincount(rows[2]) / 4000 == pytest.approx([0.1, 0.2, 0.7], abs=0.025)
    assert np.array_equal(rows, draw([2, 2, 3, 1], factors, 4000, n_jobs=3))
    assert draw([2, 2, 3, 1], factors, 0).shape == (4, 0)
    assert not draw([1], [], 3).any()


@pytest.mark.parametrize("case", ["glass", "first order", "no allowed state"])
def test_chains_that_have_not_mixed_raise(case, monkeypatch):
    monkeypatch.setattr(swendsen_wang, "PILOT_WORK", 0)
    rng = np.random.default_rng(0)
    sizes, factors = {
        "glass": ([2] * 64, [(pair, 3 * rng.normal() * ALIGNED) for pair in lattice(4, 4, 4)]),
        "first order": (
            [20] * 64,
            [(pair, np.log(1 + 20**0.5) * np.eye(20)) for pair in lattice(8, 8)],
        ),
        "no allowed state": ([2] * 3, [(pair, np.diag([-np.inf] * 2)) for pair in complete(3)]),
    }[case]
    with pytest.raises(ConvergenceError):
        draw(sizes, factors, 10)


@pytest.mark.parametrize("factor", [((0, 1, 2), np.zeros((2, 2, 2))), ((0,), [0, np.nan])])
def test_models_that_cannot_be_sampled_are_refused(factor):
    with pytest.raises(InputError):
        draw([2, 2, 2], [factor], 10)

import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi

from . import oracle

from_table = gi.Distribution.from_table
# Two squares on an edge, a pendant path and an isolated vertex.
GRAPH = nx.Graph([(0, 1), (1, 3), (2, 3), (0, 2), (2, 4), (3, 5), (4, 5), (5, 6), (6, 7)])
GRAPH.add_node(8)
TABLE = np.random.default_rng(0).gamma(0.3, size=(2, 3, 2, 2, 2, 3, 2, 2, 2))
MODEL = gi.maxent(from_table(TABLE), GRAPH)
MED = oracle.med(TABLE, oracle.cliques(GRAPH, 2))


def test_marginals_anywhere_in_the_graph():
    for size in (1, 2, 3):
        for scope in itertools.combinations(range(8, -1, -1), size):
            np.testing.assert_allclose(
                MODEL.marginal(scope), oracle.marginal(MED, scope), atol=1e-10
            )


def test_conditionals():
    expected = oracle.marginal(MED[:, 2][..., 1, :], [6 - 1, 0])
    np.testing.assert_allclose(MODEL.conditional([6, 0], {1: 2, 7: 1}), expected, atol=1e-10)


def test_theta_rebuilds_the_distribution():
    cells = np.indices(TABLE.shape)
    energy = np.zeros(TABLE.shape)
    for row in MODEL.couplings().itertuples():
        active = [cells[v] == state for v, state in zip(row.variables, row.states, strict=True)]
        energy += row.value * np.all(active, axis=0)
    np.testing.assert_allclose(np.exp(energy) * MED.flat[0], MED, rtol=1e-7)
    assert MODEL.theta[1, 0].shape == (2, 1)
    assert MODEL.to_graph().edges[2, 3]["theta"] == MODEL.theta[3, 2]


def test_another_reference_state_flips_a_coupling():
    table = MODEL.couplings({2: 1}).set_index("variables")["value"]
    assert table[[(2, 3)]].item() == pytest.approx(-MODEL.theta[2, 3])


def test_empty_cells_make_theta_infinite_or_undefined():
    never_together = gi.maxent(from_table([[5, 3], [2, 0]])).theta
    assert dict(never_together) == pytest.approx(
        {frozenset([0]): np.log(2 / 5), frozenset([1]): np.log(3 / 5), frozenset([0, 1]): -np.inf}
    )
    copies = gi.maxent(from_table(np.eye(2)[:, :, None] * [[1, 2], [4, 3]])).theta
    assert copies[0, 1] == np.inf
    assert np.isnan(copies[0, 2])
    assert "undefined" in repr(copies)


def test_sampling_is_seeded_and_exact():
    rows = MODEL.sample(50_000, rng=1)
    pd.testing.assert_frame_equal(rows, MODEL.sample(50_000, rng=1))
    for scope in ([0, 7], [1, 4, 5], [8, 2]):
        drawn = gi.Distribution.from_samples(rows[scope])
        np.testing.assert_allclose(drawn, MODEL.marginal(scope), atol=0.01)


def test_log_prob_finds_columns_by_name():
    data = gi.datasets.autoworkers()
    model = gi.maxent(data, [("phys", "mental"), ("smoke", "phys")])
    frame = data.to_frame()
    logs = model.log_prob(frame)
    assert -logs @ frame["count"] / 1841 / np.log(2) == pytest.approx(model.entropy)
    np.testing.assert_array_equal(model.log_prob(frame.iloc[:, ::-1]), logs)
    assert model.log_prob({"smoke": "y", "mental": "y", "phys": "y"}) == logs[-1]
    assert model.log_prob(["y", "y", "y"]) == logs[-1]
    with pytest.raises(ValueError, match=r"'Y' \(did you mean 'y'"):
        model.log_prob(["y", "Y", "y"])


def test_a_unit_that_was_silent_cannot_fire():
    model = gi.maxent(np.array([[0, 0, 0], [1, 1, 0]]), [(2, 0)])
    assert model.log_prob([[1, 1, 0], [1, 1, 1]]).tolist() == [np.log(0.5), -np.inf]
    assert model.marginal([2, 0]).to_table().tolist() == [[0.5, 0.5]]
    for slip in (-1, 2):
        with pytest.raises(ValueError, match=f"states of 0: {slip}"):
            model.log_prob([[slip, 1, 0]])
    with pytest.raises(ValueError, match="probability zero"):
        gi.maxent(from_table(np.eye(2)[:, :, None] * [1, 1])).conditional(2, {0: 0, 1: 1})


def test_a_long_chain_needs_no_joint_table():
    size, flip = 3000, 0.0005
    model = gi.examples.from_theta(
        {(v, v + 1): 2 * np.log((1 - flip) / flip) for v in range(size - 1)}
        | {(v,): -np.log((1 - flip) / flip) * (1 + (0 < v < size - 1)) for v in range(size)}
    )
    agree = (1 + (1 - 2 * flip) ** (size - 1)) / 2
    assert np.trace(model.marginal([0, size - 1])) == pytest.approx(agree, abs=1e-9)
    with pytest.raises(gi.TooLargeError, match="fewer variables"):
        model.marginal(range(40))


def test_theta_past_floating_point_is_refused_and_not_rounded():
    edges = nx.ladder_graph(4).edges
    assert gi.examples.ising(0, dict.fromkeys(edges, 100)).entropy == pytest.approx(1)
    with pytest.raises(ValueError, match="Scale them down"):
        gi.examples.ising(0, dict.fromkeys(edges, 400))


def test_greek_labels_compile_in_latex():
    assert r"\ensuremath{\lambda}\_\ensuremath{\Omega}" in gi.decompose([("λ_Ω", "b")]).latex()


def test_results_survive_pickling():
    result = gi.connected_information(from_table(TABLE), GRAPH)
    result.model.marginal([0])
    again = pickle.loads(pickle.dumps(result))
    assert again.value == result.value
    np.testing.assert_array_equal(again.model.marginal([0, 7]), result.model.marginal([0, 7]))

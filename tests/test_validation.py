"""Held-out information, and model checks."""

import itertools

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import graphinfo as gi
from graphinfo.inference import model_checks as checks

from . import oracle
from . import simulations as sim

samples = gi.Distribution.from_samples
TABLE = sim.figure_3(1.0)
ROWS = sim.draw(TABLE, 3000, np.random.default_rng(0))
MARGINALS = oracle.cliques(sim.FIGURE_3, 2)


def counted(rows, weights=1):
    table = np.zeros((2,) * 6)
    np.add.at(table, tuple(rows.T), weights)
    return table


@pytest.mark.parametrize("form", ["dense", "sparse", "weighted"])
def test_a_fold_is_scored_as_by_brute_force(form):
    weights = np.tile([0.5, 1.5], 1500) if form == "weighted" else np.ones(3000)
    training = counted(ROWS[1000:], weights[1000:]) + 3 / 64
    logs = np.log2(oracle.med(training, MARGINALS) / oracle.med(training, [(v,) for v in range(6)]))
    data = {
        "dense": ROWS,
        "sparse": sparse.csr_array(ROWS),
        "weighted": samples(ROWS, weights=weights),
    }
    found = gi.cross_validate(data[form], sim.FIGURE_3, folds=3, pseudocount=3)
    assert found.scores[0] == pytest.approx(
        np.average(logs, weights=counted(ROWS[:1000], weights[:1000]))
    )
    assert found.error == pytest.approx(found.scores.std(ddof=1) / 3**0.5)
    alone = gi.cross_validate(data[form], sim.FIGURE_3, folds=[range(1000)], pseudocount=3)
    assert alone.value == pytest.approx(found.scores[0])


def test_unseen_states_and_patterns_score_finitely():
    rows = np.random.default_rng(0).integers(2, size=(200, 1)).repeat(3, axis=1)
    rows[3] = [2, 0, 1]
    for order in (2, "all"):
        assert 1.5 < gi.cross_validate(rows, order=order).value < 2


def test_a_search_sees_only_training_rows_and_gains_nothing_from_noise():
    noise, seen = np.random.default_rng(0).integers(2, size=(200, 30)), []

    def search(training):
        seen.append(training.n)
        strength = np.corrcoef(training.to_frame().to_numpy().T) ** 2
        return nx.Graph(nx.maximum_spanning_tree(nx.from_numpy_array(strength)), learned={})

    found = gi.cross_validate(noise, search, folds=4)
    assert seen == [150] * 4
    assert found.value < 0 < found.training
    assert "NOT VALID" not in repr(found)
    assert "NOT VALID" in repr(gi.cross_validate(noise, found.graphs[0]))


def test_results_do_not_depend_on_workers():
    data = gi.datasets.autoworkers()
    with joblib.parallel_config(backend="threading"):
        one, two = (gi.cross_validate(data, rng=0, n_jobs=jobs) for jobs in (1, 2))
    assert one.to_frame().equals(two.to_frame())


@pytest.mark.parametrize(
    ("data", "graph", "options", "message"),
    [
        (gi.Distribution.from_table(TABLE), None, {}, "no sample size"),
        (np.sort(ROWS, axis=0), None, {}, "look sorted"),
        (ROWS, None, {"pseudocount": 0}, "above 0"),
        (ROWS, lambda training: None, {}, "must return a graph"),
        (ROWS, nx.Graph(), {}, "no nodes"),
    ],
)
def test_refusals(data, graph, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gi.cross_validate(data, graph, **options)


@pytest.mark.parametrize(("cells", "tolerance"), [(64, 1e-9), (1, 4e-3)])
def test_checks_match_brute_force(monkeypatch, cells, tolerance):
    monkeypatch.setattr(checks, "_MOST_EXACT_CELLS", cells)
    check, codes = gi.check_model(ROWS, sim.FIGURE_3, rng=0), np.indices((2,) * 6)
    observed = counted(ROWS) / 3000
    tables = {"data": observed, "model": oracle.med(observed, MARGINALS)}
    tables["independent"] = oracle.med(observed, [(v,) for v in range(6)])
    for name, table in tables.items():
        expected = np.bincount(codes.sum(axis=0).ravel(), table.ravel())
        assert check.activity[name].to_numpy() == pytest.approx(expected, abs=tolerance)
    assert set(check.pairs["variables"]) == set(nx.complement(sim.FIGURE_3).edges)
    assert check.triplets["variables"].tolist() == list(itertools.combinations(range(6), 3))
    for row in [*check.pairs.itertuples(), *check.triplets.itertuples()]:
        product = np.prod([codes[v] - ROWS[:, v].mean() for v in row.variables], axis=0)
        expected = [(product * tables[name]).sum() for name in ("data", "model")]
        assert [row.data, row.model] == pytest.approx(expected, abs=tolerance)
    shares = check.activity["data"]
    assert check.activity["error"].tolist() == pytest.approx(
        list((shares * (1 - shares) / 3000) ** 0.5), rel=0.2
    )


def test_the_share_explained_is_given_only_where_it_can_be_estimated():
    path = nx.path_graph(6)
    exact = gi.check_model(gi.Distribution.from_table(TABLE), path).explained
    assert exact == pytest.approx(sim.truth(TABLE, path) / sim.truth(TABLE, order=6))
    assert gi.check_model(ROWS, sim.FIGURE_3).explained == pytest.approx(1, abs=0.04)
    noise = np.random.default_rng(0).integers(2, size=(500, 14))
    assert "too sparse" in gi.check_model(noise, nx.path_graph(14)).explained_reason
    weak = gi.check_model(noise, nx.path_graph(4))
    assert weak.explained is None
    assert "from chance" in repr(weak)


def test_the_charts_show_the_checks():
    check = gi.check_model(ROWS, sim.FIGURE_3, rng=0)
    counts, pairs, triplets = gi.plot.checks(check).axes
    assert counts.lines[1].get_ydata().tolist() == check.activity["model"].tolist()
    for ax, sets in [(pairs, check.pairs), (triplets, check.triplets)]:
        assert (ax.collections[0].get_offsets() == sets[["data", "model"]].to_numpy()).all()
    with pytest.raises(ValueError, match="No pair"):
        gi.plot.moments(gi.check_model(ROWS), 2)
    with pytest.raises(TypeError, match="check_model"):
        gi.plot.checks(check.result)


def test_the_training_score_owes_nothing_to_the_pseudocount():
    rows = np.random.default_rng(0).random((1000, 100)) < 0.001
    assert gi.cross_validate(rows, nx.path_graph(100), rng=0).training < 0.001

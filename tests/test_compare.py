"""Tests between graphs, of edges, and of the next order."""

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2, false_discovery_control

import graphinfo as gi
from graphinfo.inference.comparison import adjusted

from . import oracle
from . import simulations as sim

samples = gi.Distribution.from_samples
TABLE = np.random.default_rng(0).integers(100, 200, (2, 3, 2, 2, 2))
DATA = gi.Distribution.from_table(TABLE)
KITE = nx.Graph([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)])
PAIR = (nx.empty_graph(2), nx.path_graph(2))


def bits(graph, order=2):
    return oracle.information(TABLE, oracle.cliques(graph, order))


def test_one_graph_is_tested_against_the_table():
    (row,) = gi.compare(DATA, KITE).to_frame().itertuples()
    marginals = oracle.cliques(KITE, 2)
    deviance = 2 * (TABLE * np.log(TABLE / TABLE.sum() / oracle.med(TABLE, marginals))).sum()
    df = oracle.degrees_of_freedom(TABLE, marginals)
    assert (row.deviance, row.statistic) == pytest.approx((deviance, deviance))
    assert (row.df, row.test_df, row.parameters) == (df, df, 47 - df)
    assert row.aic == pytest.approx(deviance + 2 * (47 - df))
    assert row.bic == pytest.approx(deviance + np.log(TABLE.sum()) * (47 - df))
    assert (row.method, np.log(row.p_value)) == ("χ²", pytest.approx(chi2.logsf(deviance, df)))


def test_nested_graphs_in_either_order_on_the_union_of_their_nodes():
    small = nx.path_graph(3)
    gain = bits(KITE) - bits(nx.compose(nx.empty_graph(5), small))
    for graphs in [(small, KITE), (KITE, small), (list(small.edges), KITE)]:
        found = gi.compare(DATA, *graphs)
        assert found.to_frame()["gain"][1] == pytest.approx(gain)
        assert found.p_value == pytest.approx(chi2.sf(2 * TABLE.sum() * np.log(2) * gain, 5))


def test_graphs_that_are_not_nested_get_no_test():
    found = gi.compare(DATA, {"one": [(0, 1)], "other": [(1, 2)]})
    assert found.to_frame()["graph"].tolist() == ["one", "other"]
    assert "use AIC or BIC" in repr(found)
    with pytest.raises(ValueError, match="0 tests"):
        _ = found.p_value


def test_one_graph_at_several_orders():
    frame = gi.compare(DATA, KITE, order=[1, 2, 3]).to_frame()
    assert frame["value"].tolist() == pytest.approx([bits(KITE, k) for k in (1, 2, 3)])
    assert frame["test_df"][1:].tolist() == [9, 4]


@pytest.mark.parametrize("order", [2, 3])
def test_dropping_an_edge_locally_is_dropping_it_from_the_graph(order):
    frame = gi.compare(DATA, KITE, order=order, by="edge").to_frame()
    assert frame["variables"].tolist() == list(KITE.edges)
    for row in frame.itertuples():
        without = nx.restricted_view(KITE, [], [row.variables])
        assert row.gain == pytest.approx(bits(KITE, order) - bits(without, order), abs=1e-9)
        pair = oracle.marginal(TABLE, row.variables)
        assert row.mutual_information == pytest.approx(oracle.information(pair, [(0, 1)]))


def test_only_the_atom_with_a_third_order_term_needs_one():
    rows = sim.draw(sim.ising(5, {(0, 1, 2): 1.5}, -0.5), 5000, np.random.default_rng(0))
    frame = gi.compare(rows, KITE, by="atom").to_frame()
    p_values = dict(zip(frame["variables"], frame["adjusted"], strict=True))
    assert p_values[0, 1, 2] < 1e-6 < 0.05 < p_values[1, 2, 3]
    assert np.isnan(p_values[3, 4])


def test_adjustments():
    p_values = np.array([0.04, 0.01, np.nan, 0.03, 0.5])
    assert adjusted(p_values, "holm") == pytest.approx([0.09, 0.04, np.nan, 0.09, 0.5], nan_ok=True)
    known = np.isfinite(p_values)
    assert adjusted(p_values, "fdr")[known] == pytest.approx(
        false_discovery_control(p_values[known])
    )


@pytest.mark.parametrize("null", ["simulate", "permute", "shift", "trials"])
def test_surrogates_agree_with_chi_square_on_ample_rows(null):
    rows = sim.draw(sim.ising(2, {(0, 1): 0.1}), 1000, np.random.default_rng(3))
    plain = gi.compare(rows, *PAIR).p_value
    data = samples(rows, groups=np.arange(1000) // 20) if null == "trials" else rows
    assert 0.02 < plain < 0.9
    found = gi.compare(data, *PAIR, null=null, n_surrogates=499, rng=0)
    assert found.p_value == pytest.approx(plain, abs=0.08)


def test_trial_shuffles_discount_a_shared_stimulus():
    drive = np.tile(np.linspace(0.05, 0.95, 20), 50)[:, None]
    rows = np.random.default_rng(0).random((1000, 2)) < drive
    data = samples(rows, groups=np.arange(1000) // 20)
    assert gi.compare(data, *PAIR, rng=0).p_value < 1e-4
    assert gi.compare(data, *PAIR, null="trials", rng=0).p_value > 0.05


def test_sparse_tables_are_simulated_or_bounded():
    def only_test(table):
        return gi.compare(gi.Distribution.from_table(table), *PAIR, rng=0).to_frame().iloc[1]

    assert only_test([[95, 2], [2, 1]])["method"] == "simulate"
    certain = only_test([[95, 0], [0, 5]])
    assert (certain["method"], certain["p_value"] < 1e-6) == ("bound", True)


def test_a_table_too_large_to_hold_is_simulated_row_by_row():
    rows = np.random.default_rng(0).integers(2, size=(150, 13))
    found = gi.compare(rows, nx.path_graph(13), n_surrogates=19, rng=0)
    assert found.to_frame()["method"][0] == "simulate"
    assert found.p_value > 0.05


def test_repeated_rows_count_once_in_aic_and_in_tests():
    rows = sim.draw(sim.figure_3(0.2), 3000, np.random.default_rng(0))
    once, tenfold = (
        gi.compare(rows.repeat(k, axis=0), sim.FIGURE_3, order=[1, 2], rng=0).to_frame()
        for k in (1, 10)
    )
    assert tenfold["design_effect"][1] == pytest.approx(10, rel=0.2)
    assert tenfold["aic"].tolist() == pytest.approx(once["aic"].tolist(), rel=0.2)


def test_results_do_not_depend_on_workers():
    rows = sim.draw(sim.ising(3, {}, -2.0), 100, np.random.default_rng(0))
    with joblib.parallel_config(backend="threading"):
        one, two = (gi.compare(rows, by="edge", rng=0, n_jobs=jobs).to_frame() for jobs in (1, 2))
    assert one.equals(two)
    assert (one["method"] == "simulate").all()


@pytest.mark.parametrize("by", ["graph", "edge", "atom"])
def test_a_learned_graph_gets_no_p_values(by):
    found = gi.compare(DATA, nx.Graph(KITE, learned={}), by=by)
    assert found.to_frame()["p_value"].isna().all()
    assert "learned from data" in repr(found)


@pytest.mark.parametrize(
    ("graphs", "options", "message"),
    [
        ([KITE], {"by": "edges"}, "by must be one of"),
        ([KITE, None], {"by": "edge"}, "one graph at one order"),
        ([KITE, None], {"order": [2, 3, 4]}, "3 orders for 2 graphs"),
        ([[KITE, KITE]], {}, "one by one"),
        ([None, [(0, 9)]], {}, "Not in the data: 9"),
        ([[(0, 1)]], {"by": "atom"}, "needs an nx.Graph"),
        ([KITE], {"by": "edge", "null": "permute"}, "does not connect"),
        (PAIR, {"null": "trials"}, "needs groups="),
    ],
)
def test_refusals(graphs, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gi.compare(DATA, *graphs, **options)


def test_parameters_are_counted_by_atom():
    graph = nx.complete_graph(18)
    graph.add_edges_from([(0, 18), (1, 18)])
    rows = np.random.default_rng(0).integers(2, size=(100, 19))
    (row,) = gi.compare(rows, graph, order="all", rng=0).to_frame().itertuples()
    assert (row.parameters, row.test_df) == (2**18 - 1 + 4, 2**18 - 4)
    assert (np.isnan(row.p_value), row.method) == (True, "too sparse to test")


def test_strong_edges_survive_adjustment_among_many_shuffled_tests():
    rows = (np.random.default_rng(0).random((400, 53)) < 0.1).cumsum(axis=1) % 2
    rows ^= np.random.default_rng(1).integers(2, size=(400, 1))
    found = gi.compare(rows, nx.path_graph(53), by="edge", null="permute", rng=0)
    assert found.to_frame()["adjusted"].max() < 0.01


def test_a_design_effect_is_printed_where_one_is_used():
    rows = np.random.default_rng(0).integers(2, size=(300, 2))
    assert "÷ effect" in repr(gi.compare(rows.repeat(10, axis=0), *PAIR, rng=0))
    assert "÷ effect" not in repr(gi.compare(rows, *PAIR, rng=0))

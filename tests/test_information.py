import itertools
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphinfo as gi

from . import oracle

from_table = gi.Distribution.from_table
EXAMPLE = nx.Graph(
    [("smoke", "phys"), ("smoke", "systol"), ("smoke", "protein"), ("phys", "protein"),
     ("systol", "protein"), ("mental", "phys"), ("mental", "family")]
)  # fmt: skip
ATLAS = [graph for graph in nx.graph_atlas_g() if 1 <= len(graph) <= 6]


def near(value, within=1e-9):
    return pytest.approx(value, abs=within, rel=0)


def test_the_readme_example():
    result = gi.connected_information(gi.datasets.autoworkers(), EXAMPLE)
    assert result.value == near(0.3070981460, 1e-10)
    assert sorted(map(len, result.atoms)) == [2, 2, 3, 3]
    assert sum(result.atoms.values()) - sum(result.separators.values()) == near(result.value)
    assert result.to_frame()["term"].sum() == near(result.value)
    for shown in (repr(result), result._repr_html_()):
        assert "0.3070981460 bits" in shown
        assert "1,841 samples" in shown


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("empty", [0, 0.6])
def test_every_small_graph_matches_a_full_table_fit(order, empty):
    rng = np.random.default_rng(order)
    for graph in ATLAS:
        shape = (2,) * len(graph)
        table = rng.integers(1, 30, shape) * (rng.random(shape) >= empty)
        table.flat[rng.integers(table.size)] += 1
        marginals = oracle.cliques(graph, order)
        result = gi.connected_information(from_table(table), graph, order=order)
        assert result.value == near(oracle.information(table, marginals))
        assert result.df == oracle.degrees_of_freedom(table, marginals)


@pytest.mark.parametrize("seed", range(40))
def test_lists_of_marginals_on_larger_alphabets(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 5, 5)
    table = rng.poisson(rng.choice([0.1, 0.5, 3]), shape)
    table.flat[0] += 1
    marginals = [tuple(rng.choice(5, rng.integers(2, 4), replace=False).tolist()) for _ in range(5)]
    marginals += [(v,) for v in range(5)]
    result = gi.connected_information(from_table(table), marginals)
    expected = oracle.med(table, marginals)
    fitted = result.model.marginal(range(5)).to_table()
    assert result.entropy == near(oracle.entropy(expected))
    assert result.df == oracle.degrees_of_freedom(table, marginals)
    np.testing.assert_allclose(fitted, expected, atol=1e-9)
    np.testing.assert_array_equal(fitted > 0, expected > 0)


@pytest.mark.parametrize(
    ("model", "bits", "deviance", "df"),
    [
        # Published in the gRim vignette as 27.40 on 7 df and 3.80 on 6 df.
        (nx.cycle_graph(["smoke", "mental", "phys", "systol"]), 0.2769689275, 27.403528, 7),
        ([("smoke", "systol"), ("smoke", "mental", "phys")], 0.2862165597, 3.802017, 6),
        (2, 0.3121291397, 47.350979, 42),
        (3, 0.3222200950, 21.597166, 22),
        (4, 0.3270854842, 9.179876, 7),
        (5, 0.3305278210, 0.394455, 1),
    ],
)
def test_autoworkers_agree_with_loglin(model, bits, deviance, df):
    options = {"order": model} if isinstance(model, int) else {"graph": model}
    result = gi.connected_information(gi.datasets.autoworkers(), **options)
    assert (result.value, result.deviance, result.df) == (near(bits), near(deviance, 1e-5), df)


@pytest.mark.parametrize(
    ("gate", "expected"),
    [(np.logical_xor, [0, 1]), (np.logical_and, [0.8112781, 0]), (np.logical_or, [0.8112781, 0])],
)
def test_logic_gates(gate, expected):
    rows = np.array([[a, b, gate(a, b)] for a in (0, 1) for b in (0, 1)], dtype=int)
    assert gi.spectrum(rows)["value"].tolist() == near(expected, 1e-7)


def test_cells_forced_to_zero_by_positive_marginals():
    result = gi.connected_information(from_table(np.reshape([0, 5, 3, 7, 2, 4, 6, 0], (2, 2, 2))))
    assert result.value == near(0.4651595555)
    assert result.df == 0
    assert result.model.log_prob([[0, 0, 0], [1, 1, 1]]).tolist() == [-np.inf, -np.inf]


@pytest.mark.parametrize("graph", [nx.path_graph(200), nx.cycle_graph(200), nx.wheel_graph(200)])
def test_copies_of_one_fair_bit(graph):
    result = gi.connected_information(np.repeat([[0], [1]], 200, axis=1), graph)
    assert result.value == near(199)
    assert "more" in repr(result) or "all 200" in repr(result)
    assert len(repr(result).splitlines()) < 32


@pytest.mark.parametrize("rate", [0.3, 1.2, 20])
def test_the_spectrum_sums_to_the_multi_information(rate):
    table = np.random.default_rng(5).poisson(rate, (2,) * 8)
    data = from_table(table)
    spectrum = gi.spectrum(data)
    assert spectrum.index.tolist() == list(range(2, 9))
    assert spectrum["value"].sum() == near(data.multi_information())
    for order in (3, 4, 5):
        marginals = list(itertools.combinations(range(8), order))
        assert spectrum["cumulative"][order] == near(oracle.information(table, marginals))


def test_the_support_of_a_large_sparse_table():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(3000, 2)) @ rng.normal(size=(2, 9)) + rng.normal(size=(3000, 9))
    data = gi.Distribution.from_samples(signal > 1)
    for order in (3, 4, 5):
        marginals = list(itertools.combinations(range(9), order))
        expected = oracle.degrees_of_freedom(data.to_table(), marginals)
        assert gi.connected_information(data, order=order).df == expected


def test_a_spectrum_on_a_graph_stops_at_its_largest_clique():
    assert gi.spectrum(gi.datasets.autoworkers(), EXAMPLE).index.tolist() == [2, 3]


SAMPLES = np.random.default_rng(6).integers(0, 2, (400, 5)).cumsum(axis=1) // 2 % 2


def test_containers_labels_and_their_order_do_not_matter():
    graph = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 0), (2, 4)])
    expected = gi.connected_information(SAMPLES, graph)
    labels = dict(enumerate(["a", 7, (1, 2), 2.5, frozenset("x")]))
    frame = pd.DataFrame(np.where(SAMPLES, "on", "off"), columns=pd.Index(labels.values()))
    renamed = nx.Graph([(labels[b], labels[a]) for a, b in reversed(list(graph.edges))])
    result = gi.connected_information(frame.iloc[::-1, ::-1], renamed)
    assert result.atoms == near(
        {frozenset(map(labels.get, a)): v for a, v in expected.atoms.items()}
    )
    for samples in (sparse.csr_array(SAMPLES), 1 - 2 * SAMPLES, SAMPLES.astype(bool)):
        assert gi.connected_information(samples, graph).value == near(expected.value)


def test_degenerate_graphs_and_columns():
    samples = np.c_[SAMPLES[:, 1:3], SAMPLES[:, 1], np.ones((400, 70), int)]
    pair = gi.connected_information(samples, [(0, 1)]).value
    copy = gi.Distribution.from_samples(samples[:, :1]).entropy()
    assert gi.connected_information(samples).value == near(pair + copy)
    looped = nx.Graph([(0, 1), (0, 0), (3, 4), (5, 5)])
    assert gi.connected_information(samples, looped).value == near(pair)
    for graph in (nx.empty_graph(5), nx.Graph(), [(3, 4)], []):
        result = gi.connected_information(samples, graph)
        assert result.value == 0
        assert "of 73 variables" in repr(result)
        assert result.model.sample(3, rng=0).shape[1] == len(result.model.variables)
    assert gi.connected_information(samples, order=1).value == 0


def test_a_saturated_atom_needs_no_table():
    samples = np.random.default_rng(7).integers(0, 2, (64, 100))
    expected = gi.Distribution.from_samples(samples).multi_information()
    assert gi.connected_information(samples, order="all").value == near(expected)


def test_only_the_columns_analysed_are_checked():
    frame = pd.DataFrame(SAMPLES).assign(id=range(400), gap=np.nan)
    assert gi.connected_information(frame, [(1, 2)]).n == 400
    with pytest.raises(gi.InputError) as refusal:
        gi.connected_information(frame, [(1, "gap")])
    assert "missing" in refusal.value.advice
    with pytest.raises(gi.InputError) as refusal:
        gi.connected_information(gi.datasets.autoworkers().to_frame(), EXAMPLE)
    assert "counts" in refusal.value.advice
    with pytest.raises(ValueError, match="did you mean 1, of type int"):
        gi.connected_information(frame, [("1", 2)])


@pytest.mark.parametrize("size", [3, 18])
def test_a_pseudocount_is_spread_over_the_joint_table(size):
    samples = (np.random.default_rng(8).random((30, size)) < 0.2).astype(int)
    smoothed = from_table(gi.Distribution.from_samples(samples).to_table() * 30 + 2 / 2**size)
    for order in (2, "all"):
        result = gi.connected_information(samples, order=order, pseudocount=2)
        assert result.value == near(gi.connected_information(smoothed, order=order).value)
    assert np.isfinite(gi.maxent(samples, pseudocount=2).couplings()["value"]).all()


WIDE = np.random.default_rng(9).integers(0, 2, (50, 1000))


@pytest.mark.parametrize(
    ("size", "options", "advised"),
    [
        (45, {"method": "exact"}, {"budget", "device", "method"}),
        (80, {"method": "exact"}, {"method"}),
        (40, {"order": 3}, {"budget", "device"}),
        (1000, {"order": 5}, set()),
        (24, {"method": "exact", "budget": gi.Budget(1e-3)}, {"budget", "device", "method"}),
        (24, {"order": 3, "budget": gi.Budget(memory=1e6)}, {"budget", "device"}),
    ],
)
def test_an_atom_past_the_budget_is_refused(size, options, advised):
    with pytest.raises(gi.TooLargeError, match=f"{size:,} variables") as refusal:
        gi.connected_information(WIDE[:, :size], **options)
    assert set(refusal.value.advice) == advised


def test_a_spectrum_out_of_reach_says_where_to_stop():
    with pytest.raises(gi.TooLargeError) as refusal:
        gi.spectrum(WIDE[:, :30])
    assert "max_order" in refusal.value.advice


def test_the_plan_picks_the_cheapest_route():
    graph = nx.disjoint_union_all(
        [nx.complete_graph(26), nx.grid_2d_graph(12, 12), nx.cycle_graph(4), nx.path_graph(2)]
    )
    plan = gi.plan(WIDE, graph)
    routes = dict(zip(plan.to_frame()["size"], plan.to_frame()["route"], strict=True))
    assert routes == {26: "dense", 144: "junction tree", 4: "full table", 2: "closed form"}
    assert "junction tree" in repr(plan)


def test_labels_stay_text_in_html():
    frame = pd.DataFrame(SAMPLES[:, 1:3], columns=["<b>", "a&b"])
    assert "{&lt;b&gt;, a&amp;b}" in gi.connected_information(frame)._repr_html_()


def test_a_fresh_import_is_light_and_ignores_the_hash_seed():
    script = (
        "import sys, graphinfo as gi; assert 'matplotlib' not in sys.modules;"
        f"edges = set(map(frozenset, {list(EXAMPLE.edges)}));"
        "r = gi.connected_information(gi.datasets.autoworkers(), edges);"
        "print(r, r.value, r.model.theta, r.model.sample(3, rng=0))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-X", "utf8", "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1

"""What release 0.1.0 documented keeps working: its names, its values and its manual's examples.

`released/manual` has that manual's Python examples, one file a page, and `released/files` has files
that the release saved. Neither is ever edited.
"""

import functools
from pathlib import Path

import networkx as nx
import pytest

import graphinfo as gi

RELEASED = Path(__file__).parent / "released"
SQUARE = nx.cycle_graph(["smoke", "mental", "phys", "systol"])
CUT = ["smoke", "phys"]

NAMES = """
Budget ConvergenceError Distribution Model TooLargeError assess_learning bin_spikes bootstrap
check_model compare compare_conditions connected_information cross_validate cut decompose discretise
explore induced_interactions learn_graph maxent obstructions paper_figure plan read read_graph
repair spectrum timeline Distribution.from_samples Distribution.from_table datasets.autoworkers
structure.marginal_graph structure.markov_rule structure.is_chordal structure.chordless_cycle
structure.triangulate coordinates.eta coordinates.theta coordinates.mixed coordinates.from_eta
coordinates.from_theta coordinates.from_mixed examples.paper_graph examples.gate examples.from_theta
examples.ising examples.random_model plot.figure plot.graph plot.decomposition plot.obstruction
plot.tree plot.ranking plot.spectrum plot.checks plot.activity plot.moments plot.differences
plot.timeline plot.layout plot.subplots plot.chart_axes plot.Style plot.save
"""

ATTRIBUTES = {
    "distribution": (
        lambda data: data,
        "variables states n notes select take_rows complete to_table entropy multi_information "
        "pairwise_information",
    ),
    "connected_information": (
        lambda data: gi.connected_information(data, SQUARE),
        "value atoms separators chance corrected chance_atoms corrected_atoms correction_reason "
        "entropy deviance df df_reason monte_carlo_error residual model decomposition save "
        "to_frame",
    ),
    "maxent": (
        lambda data: gi.maxent(data, SQUARE),
        "variables states entropy theta residual couplings to_graph marginal conditional log_prob "
        "sample",
    ),
    "plan": (lambda data: gi.plan(data, SQUARE), "seconds memory to_frame"),
    "decompose": (
        lambda data: gi.decompose(SQUARE),
        "atoms separators tree identity latex to_frame",
    ),
    "obstructions": (lambda data: gi.obstructions(SQUARE), "complete_atoms"),
    "obstruction": (
        lambda data: next(iter(gi.obstructions(SQUARE))),
        "atom separator sides missing_edges induced",
    ),
    "cut": (
        lambda data: gi.cut(SQUARE, CUT, data),
        "verdict sides path induced missing_edges gap theta theta_by_side eta data_eta result",
    ),
    "repair": (lambda data: gi.repair(SQUARE, CUT, data), "edges order graph change"),
    "markov_rule": (
        lambda data: gi.structure.markov_rule(SQUARE, "smoke", ["mental"]),
        "kept dropped",
    ),
    "bootstrap": (
        lambda data: gi.bootstrap(data, SQUARE, n_resamples=50, rng=0),
        "estimate low high atoms separators save to_frame",
    ),
    "cross_validate": (lambda data: gi.cross_validate(data, SQUARE, rng=0), "value error to_frame"),
    "check_model": (
        lambda data: gi.check_model(data, SQUARE, rng=0),
        "activity pairs triplets explained to_frame",
    ),
    "assess_learning": (
        lambda data: gi.assess_learning(data, folds=2, n_surrogates=1, n_resamples=2, rng=0),
        "held_out surrogates random_graphs edges atoms to_frame",
    ),
    "timeline": (
        lambda data: gi.timeline(gi.maxent(data, SQUARE).sample(600, rng=0), SQUARE, window=200),
        "atoms total chance corrected switch result windows graphs to_frame",
    ),
}


@pytest.fixture(scope="module")
def data():
    return gi.datasets.autoworkers()


@pytest.mark.parametrize("name", NAMES.split())
def test_documented_names(name):
    assert callable(functools.reduce(getattr, name.split("."), gi))


@pytest.mark.parametrize("call", ATTRIBUTES)
def test_documented_attributes(call, data):
    make, names = ATTRIBUTES[call]
    result = make(data)
    assert [name for name in names.split() if not hasattr(result, name)] == []


@pytest.mark.parametrize(
    ("graph", "order", "value", "entropy", "deviance", "df"),
    [
        (SQUARE, 2, 0.2769689275, 3.6890150378, 27.403528, 7),
        (None, 2, 0.3121291397, 5.2244282894, 47.350979, 42),
        (None, 3, 0.3222200950, 5.2143373341, 21.597166, 22),
        (None, 5, 0.3305278210, 5.2060296081, 0.394455, 1),
    ],
)
def test_values(data, graph, order, value, entropy, deviance, df):
    result = gi.connected_information(data, graph, order=order)
    assert (result.value, result.entropy) == pytest.approx((value, entropy), abs=1e-9)
    assert result.deviance == pytest.approx(deviance, abs=1e-5)
    assert result.df == df


def test_the_columns_of_tables(data):
    terms = gi.connected_information(data, SQUARE).to_frame()
    assert {"kind", "variables", "factor", "value", "term", "chance", "corrected"} <= {*terms}
    intervals = gi.bootstrap(data, SQUARE, n_resamples=50, rng=0).to_frame()
    assert {"kind", "variables", "value", "estimate", "low", "high"} <= {*intervals}
    assert {"value", "cumulative", "chance", "corrected"} <= {*gi.spectrum(data, SQUARE)}


@pytest.mark.parametrize("page", sorted((RELEASED / "manual").iterdir()), ids=lambda p: p.stem)
def test_the_released_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(compile(page.read_text("utf-8"), page.name, "exec"), namespace)
    assert namespace["gi"] is gi

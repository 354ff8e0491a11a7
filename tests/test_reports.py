"""Every result prints on any stream, and keeps users' labels as text in HTML."""

import networkx as nx
import pandas as pd
import pytest

import graphinfo as gi

NAMES = ["<b>", "a&b", "c", "d", "e"]
GRAPH = nx.relabel_nodes(nx.house_graph(), dict(enumerate(NAMES)))
MODEL = gi.examples.ising(0.1, 0.4, graph=GRAPH)
ROWS = MODEL.sample(600, rng=0)
CUT = ["<b>", "d"]

RESULTS = {
    "data": lambda: gi.Distribution.from_samples(ROWS),
    "decompose": lambda: gi.decompose(GRAPH),
    "large decomposition": lambda: gi.decompose(nx.ladder_graph(40)),
    "obstructions": lambda: gi.obstructions(GRAPH),
    "cut": lambda: gi.cut(GRAPH, CUT),
    "valid cut": lambda: gi.cut(GRAPH, ["c", "d"], ROWS),
    "cut with data": lambda: gi.cut(GRAPH, CUT, ROWS),
    "bonds": lambda: gi.cut(GRAPH, edges=[("c", "e"), ("d", "e")], data=ROWS),
    "repair": lambda: gi.repair(GRAPH, CUT, ROWS),
    "markov rule": lambda: gi.structure.markov_rule(GRAPH, "<b>", ["c", "d"]),
    "plan": lambda: gi.plan(ROWS, GRAPH),
    "information": lambda: gi.connected_information(ROWS, GRAPH),
    "details": lambda: gi.connected_information(ROWS, GRAPH).details(),
    "conditional": lambda: gi.connected_information(ROWS, given="e"),
    "model": lambda: MODEL,
    "theta": lambda: MODEL.theta,
    "eta": lambda: gi.coordinates.eta(ROWS),
    "mixed": lambda: gi.coordinates.mixed(ROWS, order=2),
    "shares": lambda: gi.shares(ROWS, GRAPH),
    "motifs": lambda: gi.motifs(ROWS, max_size=4),
    "bootstrap": lambda: gi.bootstrap(ROWS, GRAPH, n_resamples=20, rng=0),
    "conditions": lambda: gi.compare_conditions(ROWS[:300], ROWS[300:], GRAPH, rng=0),
    "compare": lambda: gi.compare(ROWS, GRAPH, by="edge", rng=0),
    "held out": lambda: gi.cross_validate(ROWS, GRAPH, rng=0),
    "check": lambda: gi.check_model(ROWS, GRAPH, rng=0),
    "assessment": lambda: gi.assess_learning(ROWS, n_resamples=2, n_surrogates=1, rng=0),
    "modules": lambda: gi.modules(ROWS, rng=0),
    "sweep": lambda: gi.sweep({"<b>": ROWS}, GRAPH, cut=CUT),
    "timeline": lambda: gi.timeline(pd.concat([ROWS] * 2), GRAPH, window=300),
}


@pytest.mark.parametrize("name", RESULTS)
def test_reports_are_plain_text(name):
    result = RESULTS[name]()
    text = repr(result)
    assert text.encode("cp1252").decode("cp1252") == text == repr(result)
    assert "<b>" not in result._repr_html_()

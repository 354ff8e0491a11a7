"""The widget's Python side. test_explore_browser.py clicks on it."""

import json
import sys

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi

from .pictures import _close_figures, assert_legible, count, texts  # noqa: F401

SQUARE = ["systol", "smoke", "phys", "mental"]  # not in the data's order


def send(editor, **message):
    editor._handle_custom_msg(message, [])
    return json.loads(json.dumps(editor.view))


def test_edits_change_the_atoms_and_bits_but_not_the_graph_given():
    graph, data = nx.cycle_graph(SQUARE), gi.datasets.autoworkers()
    editor = gi.explore(graph, data)
    names = editor.view["names"]
    assert len(editor.view["obstructions"]) == 2
    view = send(editor, edge=[names.index("smoke"), names.index("mental")])
    assert editor.graph.has_edge("smoke", "mental")
    assert not graph.has_edge("smoke", "mental")
    expected = gi.connected_information(data, editor.graph)
    assert editor.result.value == expected.value
    shown = sum(float(term["bits"].replace("−", "-")) for term in view["terms"])
    assert shown == pytest.approx(expected.value, abs=2e-3)
    assert [term["kind"] for term in view["terms"]] == ["atom", "atom", "separator"]
    assert view["obstructions"] == []


def test_the_order_decides_whether_figure_4c_splits():
    editor = gi.explore(nx.path_graph(2))
    assert len(send(editor, preset="Figure 4c")["regions"]) == 1
    assert len(send(editor, order=3)["regions"]) == 2
    assert len(gi.decompose(editor.graph).atoms) == 2


def test_hiding_shows_what_is_induced_and_so_does_the_figure():
    editor = gi.explore(gi.examples.paper_graph("4a"))
    view = send(editor, hide=3)
    assert (editor.hidden, view["induced"]) == ([4], [[1, 2]])
    assert view["hiding"] == "Summing out {4} induces {2, 3}."
    assert count(editor.figure().axes[0], "induced edges") == 1
    assert send(editor, hide=3)["induced"] == []


def test_the_figure_follows_the_dragged_vertices():
    editor = gi.explore(nx.path_graph(SQUARE), gi.datasets.autoworkers())
    send(editor, move=0, to=[100, 50])
    assert editor.pos["smoke"] == (100, -50)
    figure = editor.figure(style="column")
    assert f"{editor.result.value:.4f}" in texts(figure)
    assert_legible(figure)


@pytest.mark.parametrize("size", [1, 2, 6])
@pytest.mark.parametrize("with_data", [False, True])
def test_every_preset_can_be_picked(size, with_data):
    data = gi.datasets.autoworkers()
    editor = gi.explore(nx.path_graph(data.variables[:size]), data if with_data else None)
    for name in editor.view["presets"][::-1]:
        view = send(editor, preset=name)
        assert len(view["edges"]) == editor.graph.number_of_edges()
    assert len(editor.graph.edges) == size - 1
    assert len(send(editor, command="add")["names"]) == size + (not with_data)


def test_an_atom_out_of_reach_is_reported_and_editing_goes_on():
    model = gi.examples.random_model(nx.path_graph(50), rng=0)
    editor = gi.explore(nx.path_graph(50), model.sample(100, rng=0))
    assert send(editor, preset="Complete")["problem"]
    assert editor.result is None
    assert not send(editor, preset="Path")["problem"]


def test_bad_input_is_refused():
    with pytest.raises(gi.TooLargeError, match="up to 60 vertices"):
        gi.explore(nx.path_graph(61))
    with pytest.raises(TypeError, match=r"nx.Graph\(edges\)"):
        gi.explore([(1, 2)])
    with pytest.raises(ValueError, match="Not in the data"):
        gi.explore(nx.path_graph(2), gi.datasets.autoworkers())


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match=r"pip install .*\[explore\]"):
        gi.explore(nx.path_graph(3))


def test_an_edit_never_starts_a_long_fit():
    samples = np.random.default_rng(0).integers(0, 2, (200, 32))
    editor = gi.explore(nx.path_graph(32), samples)
    editor.use_preset("Complete")
    assert editor.result is None
    assert "Too large" in editor.view["problem"]

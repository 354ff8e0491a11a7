"""Panels: their numbers are the solver's, their type is legible, and their regions are honest."""

import os
import re
import subprocess
import sys
from functools import cache
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import graphinfo as gi
from graphinfo import plot
from graphinfo.plot.geometry import crossings, point_distances, segment_distances
from graphinfo.plot.lettering import number, visible_number

from .pictures import _close_figures, assert_legible, count, holds, patches, texts  # noqa: F401

AWKWARD = ["$5 or $10", "x_1^2", "a<b & c", "Größe é", r"\frac{1}{0}", ("a", 1)]
WORKERS = nx.Graph(
    [
        ("smoke", "phys"),
        ("phys", "protein"),
        ("smoke", "protein"),
        ("smoke", "systol"),
        ("systol", "protein"),
        ("mental", "phys"),
        ("mental", "family"),
    ]
)


def cycles(*rings):
    graph = nx.Graph()
    for ring in rings:
        nx.add_cycle(graph, ring)
    return graph


GRAPHS = {
    "squares": gi.examples.paper_graph(3),
    "cactus": cycles([0, 1, 2], [2, 3, 4, 5], [2, 6, 7], [5, 8, 9, 10, 11]),
    "sun": cycles([0, 1, 2, 3], [0, 1, 4], [1, 2, 5], [2, 3, 6], [3, 0, 7]),
    "book": cycles(*([0, 1, page] for page in range(2, 6))),
    "ladder": nx.ladder_graph(12),
    "families": nx.florentine_families_graph(),
    "scattered": nx.gnm_random_graph(18, 22, seed=3),
    "long": nx.relabel_nodes(
        nx.ladder_graph(3), lambda v: f"export-administration-act {v} of 1984"
    ),
    "lone": nx.empty_graph(1),
    "bare": nx.empty_graph(5),
}


@cache
def solved(name):
    graph = GRAPHS[name]
    return gi.connected_information(gi.examples.random_model(graph, scale=1.6, rng=1), graph)


def printed(drawn):
    found = (re.fullmatch(r"(?:(\d+) × )?(−?\d+\.\d+)", text) for text in texts(drawn))
    return [int(m[1] or 1) * float(m[2].replace("−", "-")) for m in found if m]


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("panel", [plot.graph, plot.decomposition, plot.tree, plot.figure])
def test_type_is_legible_and_on_the_page(name, panel):
    assert_legible(panel(solved(name)))


@pytest.mark.parametrize("style", plot.STYLES)
def test_every_preset_keeps_its_width_and_type_size(style):
    figure, look = plot.figure(solved("cactus"), style=style), plot.STYLES[style]
    assert figure.get_figwidth() * 25.4 == pytest.approx(look.width)
    assert figure.get_figheight() * 25.4 <= look.height + 1e-6
    assert_legible(figure, smallest=0.75 * look.size)


def test_the_graph_shows_each_atom_and_separator_with_its_value():
    result = solved("sun")
    ax = plot.graph(result, style="page")
    expected = [*result.atoms.values(), *(-bits for bits in result.separators.values())]
    assert sorted(printed(ax)) == pytest.approx(sorted(expected), abs=5e-4)
    assert (count(ax, "region"), count(ax, "separator edge"), count(ax, "ring")) == (5, 4, 4)


def test_each_value_lies_in_its_own_atom():
    result, pos = solved("cactus"), plot.layout(GRAPHS["cactus"])
    ax = plot.graph(result, pos=pos, style="page")
    for (atom, bits), region in zip(result.atoms.items(), patches(ax, "region"), strict=True):
        (text,) = [text for text in ax.texts if text.get_text() == f"{bits:.3f}"]
        spot = (text.get_transform() - ax.transData).transform(text.get_position())
        assert holds(region, ax, spot), atom


@pytest.mark.parametrize("name", ["squares", "book", "ladder", "scattered"])
@pytest.mark.parametrize("max_terms", [3, 9])
def test_the_equation_adds_up_however_it_is_folded(name, max_terms):
    ax = plot.decomposition(solved(name), max_terms=max_terms)
    whole, *terms = printed(ax)
    signs = [-1 if text == "−" else 1 for text in texts(ax) if text in "=+−"]
    assert whole == pytest.approx(solved(name).value, abs=5e-4)
    assert len(terms) <= max_terms
    assert np.dot(signs, terms) == pytest.approx(whole, abs=5e-4 * (len(terms) + 3))


def test_an_obstructed_cut_shows_its_gap_and_a_valid_one_does_not():
    graph = nx.complete_bipartite_graph(2, 3)
    data = gi.examples.random_model(graph, scale=2, rng=0)
    cut = gi.cut(graph, [0, 1], data)
    ax = plot.decomposition(cut)
    whole, *sides, shared = printed(ax)
    gap = float(texts(ax)[-1].split()[-2].replace("−", "-"))
    assert "≠" in texts(ax)
    assert len(sides) == 3
    assert gap == pytest.approx(cut.gap, rel=0.05)
    assert whole - sum(sides) + shared == pytest.approx(gap, rel=0.2)
    valid = texts(plot.decomposition(gi.cut(GRAPHS["squares"], [3, 4], solved("squares").model)))
    assert "=" in valid
    assert not any("gap" in text or text == "≠" for text in valid)


@pytest.mark.parametrize(("figure", "dashed", "shaded"), [("4a", 1, 0), ("4b", 1, 0), ("4c", 0, 1)])
def test_obstructions_show_what_is_induced(figure, dashed, shaded):
    graph = gi.examples.paper_graph(figure)
    ax = plot.obstruction(graph)
    assert (count(ax, "hidden"), count(ax, "induced edge")) == (1, dashed)
    assert count(ax, "induced set") == shaded
    assert_legible(ax)


def test_the_induced_theta_is_that_of_the_hidden_side():
    graph = gi.examples.paper_graph("4a")
    model = gi.examples.from_theta({(1, 2): 1.0, (1, 3): 1.0, (2, 4): 2.0, (3, 4): 2.0}, graph)
    for hidden, coupling in [(1, 1.0), (4, 2.0)]:
        theta = np.log(2 * (1 + np.exp(2 * coupling)) / (1 + np.exp(coupling)) ** 2)
        ax = plot.obstruction(gi.cut(graph, [2, 3], model), hidden=[hidden])
        assert f"= {theta:.3f}" in texts(ax)


@pytest.mark.parametrize("seed", range(12))
def test_a_region_holds_its_own_vertices_and_no_others(seed):
    graph = nx.gnm_random_graph(12, 17, seed=seed)
    # Places on a grid, in no order: edges run through vertices, and hulls round them.
    cells = np.random.default_rng(seed).permutation(16)
    pos = {vertex: divmod(cells[vertex], 4) for vertex in graph} if seed % 3 else plot.layout(graph)
    ax = plot.graph(graph, pos=pos)
    ax.figure.draw_without_rendering()
    atoms = [atom for atom in gi.decompose(graph).atoms if len(atom) > 1]
    for atom, region in zip(atoms, patches(ax, "region"), strict=True):
        assert {vertex for vertex in graph if holds(region, ax, pos[vertex])} == atom


def test_an_edge_bends_round_a_vertex_in_its_way():
    ax = plot.graph(nx.cycle_graph(3), pos={0: (0, 0), 1: (1, 0), 2: (2, 0)}, atoms=False)
    assert np.ptp(patches(ax, "edge")[0].get_path().vertices[:, 1]) > 8


@pytest.mark.parametrize("graph", [nx.ladder_graph(7), nx.grid_2d_graph(4, 5), GRAPHS["squares"]])
def test_squares_look_like_upright_squares(graph):
    pos = plot.layout(graph)
    steps = np.abs([np.subtract(pos[one], pos[other]) for one, other in graph.edges])
    assert np.sort(steps) == pytest.approx(np.tile([0, 1], (len(steps), 1)), abs=0.04)


@pytest.mark.parametrize(
    "graph",
    [
        GRAPHS["cactus"],
        GRAPHS["sun"],
        nx.wheel_graph(9),
        nx.balanced_tree(3, 3),
        cycles(*([0, v, v + 1] for v in range(1, 9))),
        nx.grid_2d_graph(18, 18),
        nx.star_graph(25),
    ],
)
def test_layouts_avoid_crossings_and_crowding(graph):
    pos = plot.layout(graph)
    starts, ends = np.array([[pos[one], pos[other]] for one, other in graph.edges]).swapaxes(0, 1)
    assert crossings(starts, ends) == 0
    assert np.sort(point_distances(np.array([*pos.values()])))[:, 1].min() > 0.3


def test_labels_appear_as_typed_in_every_panel(tmp_path):
    graph = nx.relabel_nodes(gi.examples.paper_graph(3), dict(enumerate(AWKWARD, 1)))
    result = gi.connected_information(gi.examples.random_model(graph, rng=0), graph)
    with mpl.rc_context({"text.usetex": True}):
        assert set(map(str, AWKWARD)) <= set(texts(plot.graph(result)))
    for panel in (plot.graph, plot.decomposition, plot.tree, plot.ranking, plot.obstruction):
        ax = panel(result, style="page")
        assert all(str(label) in " ".join(texts(ax)) for label in AWKWARD[:4])
        assert not any(text.get_parse_math() for text in ax.texts)
        ElementTree.parse(plot.save(ax, tmp_path / "labels.svg")[0])


def test_panels_draw_on_the_axes_given_and_change_no_setting():
    before = dict(mpl.rcParams)
    figure, axes = plt.subplots(2, 3, figsize=(11, 7))
    result = solved("squares")
    panels = [plot.graph, plot.decomposition, plot.obstruction, plot.tree, plot.ranking]
    assert [panel(result, ax=ax) for panel, ax in zip(panels, axes.flat, strict=False)] == [
        *axes.flat[:5]
    ]
    assert plot.spectrum(gi.spectrum(gi.examples.gate("xor")), ax=axes[1, 2]) is axes[1, 2]
    assert plt.get_fignums() == [figure.number]
    assert {key: mpl.rcParams[key] for key in before if key != "backend"}.items() <= before.items()
    assert_legible(figure)


def test_a_large_result_gets_a_summary_on_the_positions_given():
    graph = nx.random_labeled_tree(1500, seed=0)
    samples = np.random.default_rng(0).integers(0, 2, (200, 1500))
    result = gi.connected_information(samples, graph)
    pos = pd.DataFrame(np.random.default_rng(1).uniform(0, 2000, (1500, 2)), columns=["x", "y"])
    ax = plot.graph(result, pos=pos)
    assert (count(ax, "vertex"), count(ax, "edge"), count(ax, "badge")) == (1500, 1499, 5)
    assert len(ax.patches) < 50
    assert holds(patches(ax, "vertex")[0], ax, pos.loc[7].tolist())
    figure = plot.figure(result)
    assert printed(figure)[0] == pytest.approx(max(result.atoms.values()), abs=5e-4)
    assert_legible(figure)


def test_a_bootstrap_is_drawn_with_its_intervals():
    found = gi.bootstrap(gi.datasets.autoworkers(), WORKERS, n_resamples=200, rng=0)
    shown = texts(plot.figure(found))
    for estimate, low, high in [*found.atoms.values(), (found.estimate, found.low, found.high)]:
        assert {f"{estimate:.4f}", f"[{low:.4f}, {high:.4f}]"} <= set(shown)
    assert any("95% bootstrap" in text for text in shown)
    assert count(plot.ranking(found), "interval") == 4


def test_the_spectrum_has_a_bar_for_each_order():
    frame = gi.spectrum(gi.datasets.autoworkers())
    ax = plot.spectrum(frame)
    assert [bar.get_height() for bar in ax.containers[0]] == frame["value"].tolist()
    assert printed(ax) == pytest.approx(frame["value"].tolist(), abs=5e-5)
    assert ax.lines[0].get_ydata() == pytest.approx(frame["corrected"].to_numpy(), nan_ok=True)
    assert_legible(ax)


def test_numbers_are_never_minus_zero_and_a_small_gap_still_shows():
    assert [number(value, 3) for value in (-1e-9, -0.0, -0.25)] == ["0.000", "0.000", "−0.250"]
    assert [visible_number(value, 3) for value in (-2.3e-7, -1e-15)] == ["−0.00000023", "0.000"]


def test_files_have_the_exact_width_and_embedded_truetype(tmp_path):
    ax = plot.graph(solved("squares"))
    with mpl.rc_context({"savefig.bbox": "tight", "pdf.fonttype": 3}):
        pdf, svg, png = plot.save(ax, tmp_path / "new" / "graph", dpi=254)
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf.read_bytes())
    assert float(box[1]) == pytest.approx(89 / 25.4 * 72)
    assert b"/FontFile2" in pdf.read_bytes()
    assert b"/Type3" not in pdf.read_bytes()
    assert float(ElementTree.parse(svg).getroot().get("width")[:-2]) == pytest.approx(float(box[1]))
    with Image.open(png) as image:
        assert image.width == 890


def test_files_are_the_same_bytes_under_any_hash_seed(tmp_path):
    script = (
        "import sys, graphinfo as gi, networkx as nx; G = nx.florentine_families_graph();"
        "r = gi.connected_information(gi.examples.random_model(G, rng=0), G);"
        "gi.plot.save(gi.plot.figure(r), sys.argv[1], dpi=100)"
    )
    for seed in "12":
        settings = os.environ | {"PYTHONHASHSEED": seed, "MPLBACKEND": "Agg"}
        root = os.path.dirname(os.path.dirname(gi.__file__))
        command = [sys.executable, "-c", script, tmp_path / seed]
        subprocess.run(command, env=settings, cwd=root, check=True)
    for kind in plot.FORMATS:
        assert (tmp_path / f"1.{kind}").read_bytes() == (tmp_path / f"2.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: plot.graph(g, pos={1: (0, 0)}), "Not in pos: 2"),
        (lambda g: plot.graph(g, pos=dict.fromkeys(g, (0, np.nan))), "two finite numbers"),
        (lambda g: plot.graph(g, pos=dict.fromkeys(g, (0, [1]))), "two finite numbers"),
        (lambda g: plot.graph(g, pos=dict.fromkeys(g, (1, 1))), "positions span 0"),
        (lambda g: plot.graph(g, pos={v: (v * 1e300, 0) for v in g}), "cannot be drawn"),
        (lambda g: plot.graph(g, pos=pd.DataFrame([[1, 0, 0], [1, 2, 2]])), "1 has two positions"),
        (lambda g: plot.Style(width=3.5, size=7), "are in mm"),
        (lambda g: plot.Style(width="89", size=7), "width must be positive"),
        (lambda g: plot.subplots(1, 0), "columns must be"),
        (lambda g: plot.subplots(300, 300), "up to 400 panels"),
        (lambda g: plot.save(plot.graph(g), "figure.png", dpi=1e5), "Lower dpi"),
        (lambda g: plot.save(plot.graph(g), "figures/"), "is a folder"),
        (lambda g: plot.spectrum(pd.DataFrame({"value": [np.nan]})), "no values"),
        (lambda g: plot.graph(g, style="nature"), "style must be one of"),
        (lambda g: plot.graph(nx.Graph()), "no vertices"),
        (lambda g: plot.graph(gi.decompose(g), order=3), "worked out at order 2"),
        (lambda g: plot.ranking(g), "pass a result"),
        (lambda g: plot.obstruction(nx.complete_graph(4)), "no obstruction"),
        (lambda g: plot.obstruction(g, hidden=[9]), "Not in the graph"),
        (lambda g: plot.decomposition(gi.cut(g, [1])), "no separator"),
        (lambda g: plot.save(plot.graph(g), "figure.docx"), "end the name in .pdf"),
        (lambda g: plot.Style(width=0, size=7), "width must be positive"),
    ],
)
def test_bad_input_is_refused_with_the_way_out(call, message):
    with pytest.raises(ValueError, match=message):
        call(gi.examples.paper_graph(3))


def test_an_estimate_is_labelled_and_carries_its_error():
    graph = cycles([0, 1, 2, 3], [3, 4])
    data = gi.examples.random_model(graph, scale=0.6, rng=1)
    result = gi.connected_information(data, graph, method="sampling", rng=0)
    figure = plot.figure(result)
    shown = [re.fullmatch(r"([\d.]+) ± ([\d.]+)", text) for text in texts(figure)]
    (_, (total, error), _) = [(float(m[1]), float(m[2])) for m in shown if m]
    assert total == pytest.approx(result.value, abs=error)
    assert error == pytest.approx(result.monte_carlo_error, rel=0.5)
    assert "by sampling" in " ".join(texts(figure))
    assert_legible(figure)


def test_a_learned_graph_s_figure_says_that_its_values_run_high():
    data = gi.datasets.autoworkers()
    result = gi.connected_information(data, gi.learn_graph(data, rng=0))
    assert "values run high" in " ".join(texts(plot.figure(result)))


def test_an_assessment_s_figure_gives_the_held_out_value():
    found = gi.assess_learning(
        gi.datasets.autoworkers(), n_surrogates=0, n_random=0, n_resamples=0, rng=0
    )
    value = re.search(r"held-out rows: ([\d.]+) ± ", " ".join(texts(plot.figure(found))))[1]
    assert float(value) == pytest.approx(found.held_out.value, abs=5e-4)


def test_one_atom_gets_no_equation_and_sparse_data_no_estimate():
    samples = np.random.default_rng(0).integers(0, 6, (30, 4))
    found = gi.bootstrap(samples, nx.cycle_graph(4), n_resamples=20, rng=0)
    shown = texts(plot.figure(found, style="column"))
    assert "=" not in shown
    assert any(f"[0.000, {found.high:.3f}]" in line for line in shown)
    assert "too sparse" in " ".join(shown)


def test_a_repair_shows_the_equation_that_fails_and_the_one_that_holds():
    wheel = nx.wheel_graph(7)
    figure = plot.figure(gi.repair(wheel, [0, 1, 4]))
    assert "".join(text for text in texts(figure) if text in "≠=+−") == "≠+−=+−"
    assert re.findall(r"order (\d)", " ".join(texts(figure))) == ["2", "2", "3"]
    assert "add the edge 1–4" in " ".join(texts(figure))
    assert_legible(figure)
    cut = gi.cut(wheel, [0, 1, 4], gi.examples.random_model(wheel, scale=3, rng=1))
    shown = texts(plot.figure(cut))
    for names in ((1, 4), (0, 1, 4)):
        theta = cut.theta_by_side[1][names]
        after = shown[shown.index("".join(map(str, names))) + 1]
        assert float(after[2:].replace("−", "-")) == pytest.approx(theta, abs=5e-4)


def test_tested_edges_are_ranked_with_their_p_values():
    tests = gi.compare(gi.datasets.autoworkers(), WORKERS, by="edge", rng=0)
    ax, frame = plot.ranking(tests), tests.to_frame().sort_values("gain", ascending=False)
    names, values = texts(ax)[:14:2], texts(ax)[1:14:2]
    assert names == [" – ".join(pair) for pair in frame["variables"]]
    assert [float(text.split(",")[0]) for text in values] == pytest.approx(
        frame["gain"].tolist(), abs=5e-5
    )
    assert values[-1].endswith(f"p = {frame['adjusted'].iloc[-1]:#.2g}")
    assert_legible(ax)


def test_a_list_of_marginals_shades_its_triples():
    ax = plot.graph([(1, 2, 3), (3, 4), (4, 5), (5, 3)])
    assert count(ax, "listed set") == 1
    assert count(plot.graph(nx.complete_graph(3)), "listed set") == 0


def test_positions_may_be_a_table_with_a_column_of_names():
    table = pd.DataFrame({"unit": ["b", "a"], "x": [0, 40], "y": [10, 30]})
    ax = plot.graph(nx.Graph(["ab"]), pos=table)
    (name,) = [text for text in ax.texts if text.get_text() == "a"]
    spot = (name.get_transform() - ax.transData).transform(name.get_position())
    assert spot == pytest.approx([40, 30], abs=2)


def test_small_panels_stay_legible_and_keep_their_scale_as_others_are_drawn():
    figure, axes = plot.subplots(2, 3, height=100)
    first = plot.decomposition(solved("cactus"), ax=axes[0, 0])
    figure.draw_without_rendering()
    size = first.bbox.size
    for panel, ax in zip([plot.graph, plot.tree, plot.ranking] * 2, axes.flat[1:], strict=False):
        panel(solved("cactus"), ax=ax)
    figure.draw_without_rendering()
    assert first.bbox.size == pytest.approx(size)
    assert_legible(figure)


@pytest.mark.parametrize("style", ["column", "slide"])
def test_whole_questions_serve_as_names(style):
    ask = "How often in the past twelve months did you feel that you could not cope (item {})?"
    graph = nx.relabel_nodes(nx.ladder_graph(4), ask.format)
    result = gi.connected_information(gi.examples.random_model(graph, rng=0), graph)
    assert_legible(plot.figure(result, style=style))


@pytest.mark.parametrize("size", [7, 20, 700])
def test_a_large_induced_set_is_one_shape_with_a_caption(size, tmp_path):
    graph = nx.wheel_graph(size)
    pos = plot.layout(graph)
    ax = plot.obstruction(graph, hidden=[0], pos=pos)
    plot.save(ax, tmp_path / "wheel.png")
    (shaded,) = patches(ax, "induced set")
    assert [holds(shaded, ax, pos[vertex]) for vertex in (0, 1, size - 1)] == [False, True, True]
    assert count(ax, "induced edge") == 0
    assert "induced edge" not in texts(ax)
    assert f"joins {size - 1} shaded vertices" in " ".join(texts(ax))


def test_a_dense_graph_s_edges_come_in_paths_that_agg_can_hold():
    ax = plot.graph(nx.complete_graph(100))
    assert count(ax, "edge") == 4950
    assert max(len(patch.get_path()) for patch in patches(ax, "edge")) <= 2000


def test_an_assessment_s_atoms_come_with_their_recurrence():
    found = gi.assess_learning(gi.datasets.autoworkers(), folds=0, n_surrogates=0, rng=0)
    ax, joined = plot.ranking(found), [atom for atom in found.result.atoms if len(atom) > 1]
    expected = []
    for atom in sorted(joined, key=found.result.atoms.get, reverse=True):
        edges = [found.edges[frozenset(edge)] for edge in found.graph.subgraph(atom).edges]
        expected += [f"{found.atoms[atom]:.0%}", f"{np.mean(edges):.0%}"]
    assert [text for text in texts(ax) if text.endswith("%")] == expected
    assert_legible(ax)
    for panel in (plot.figure, plot.tree):
        assert f"recurs in {expected[0]}" in texts(panel(found))
    assert "leading atoms recur in" in " ".join(texts(plot.graph(found)))


def test_caption_and_bars_count_the_same_atoms():
    graph = nx.disjoint_union(nx.path_graph(30), nx.empty_graph(4))
    result = gi.connected_information(np.random.default_rng(0).integers(0, 2, (50, 34)), graph)
    assert re.findall(r"(?:in|of) (\d+) atoms", " ".join(texts(plot.figure(result)))) == ["33"] * 2


def test_a_small_lettered_atom_lies_whole_on_top_of_a_large_one():
    graph = nx.compose(nx.complete_graph(6), cycles([0, 1, 6]))
    graph.add_nodes_from(range(160))
    rng = np.random.default_rng(0)
    samples = rng.integers(0, 2, (200, 1)) ^ (rng.random((200, 160)) < 0.2)
    large, small = patches(plot.graph(gi.connected_information(samples, graph)), "edge")
    assert mpl.colors.to_hex(small.get_edgecolor()) == plot.PALETTE[1]
    assert [(patch.get_path().codes == 1).sum() for patch in (large, small)] == [14, 3]


@pytest.mark.parametrize("style", ["column", "page"])
def test_labels_erase_nothing_and_leaders_point_at_one_atom(style):
    graph = cycles([0, 1, 2, 3, 4], [1, 2, 5, 6], [3, 4, 7], [3, 4, 8], [3, 8, 9])
    graph.add_edges_from([(3, 10), (3, 11), (3, 12), (0, 13), (8, 14)])
    graph = nx.relabel_nodes(graph, "aid-to-the-province-{}".format)
    samples = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (40, 15)), columns=[*graph])
    pos = plot.layout(graph)
    ax = plot.graph(gi.connected_information(samples, graph), pos=pos, style=style)
    assert_legible(ax)
    assert all(veil.get_facecolor()[3] <= 0.6 for veil in patches(ax, "veil"))
    points, regions = np.array([*pos.values()]), patches(ax, "region")
    for patch in patches(ax, "leader"):
        ends = (patch.get_transform() - ax.transData).transform(patch.get_path().vertices)
        for start, end in ends.reshape(-1, 2, 2):
            others = points[np.hypot(*(points - start).T) > 0.15]
            assert segment_distances(others, start[None], end[None]).min() > 0.1
            if len(others) == len(points):  # a value's leader, and not a name's
                assert sum(holds(region, ax, start) for region in regions) == 1


def test_a_wide_total_is_stated_and_leaves_the_axis_to_the_atoms():
    rng = np.random.default_rng(0)
    first, second = (rng.integers(0, 2, (300, 1)) ^ (rng.random((300, 60)) < p) for p in (0.1, 0.3))
    found = gi.compare_conditions(first, second, nx.path_graph(60), n_resamples=40, rng=0)
    ax = plot.differences(found)
    assert np.ptp(ax.get_xlim()) < abs(found.estimate) / 10
    assert f"Total: {number(found.estimate, 3)} [" in ax.get_title()
    assert "12 most changed of 59 atoms" in ax.get_title()
    assert [tick.get_text() for tick in plot.differences(found, most=0).get_yticklabels()] == [
        "Total"
    ]


@pytest.mark.parametrize("style", plot.STYLES)
def test_checks_are_lettered_and_fit_the_page(style):
    figure = plot.checks(gi.check_model(gi.datasets.autoworkers(), WORKERS, rng=0), style=style)
    assert [ax.get_title("left") for ax in figure.axes] == ["a", "b", "c"]
    figure.draw_without_rendering()
    for label in (axis.label for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        assert figure.bbox.contains(*label.get_window_extent().max)


@pytest.mark.parametrize("corrected", [[0.08, np.nan, np.nan], [np.nan] * 3])
def test_observed_values_stand_clear_of_chance_levels(corrected):
    columns = {"value": [0.1, 0.02, np.nan], "chance": [0.02, 0.05, 0.03], "corrected": corrected}
    ax = plot.spectrum(pd.DataFrame(columns, index=[2, 3, 4]))
    assert_legible(ax)
    assert texts(ax) == ["0.100", "0.020", "n/a", "observed"]
    for box in (text.get_window_extent() for text in ax.texts):
        assert ax.bbox.y1 < box.y0 < box.y1 < ax.get_legend().get_texts()[0].get_window_extent().y0

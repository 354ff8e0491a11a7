"""Draw the gallery's pictures.

    python docs/make_gallery.py [NAME ...] [--output FOLDER] [--data FOLDER]

Pictures of data that graphinfo ships or generates go to docs/pictures. `--data` draws the others
instead, from a folder that holds fmri.dat, personality.csv, retina160.npz, waves367_spikes.csv and
waves367_positions.csv. Those data are not ours to ship, so their pictures go to build/gallery.
"""

import argparse
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import graphinfo as gi

ROOT = Path(__file__).parents[1]
RISK_FACTORS = {
    "smoke": "smoking",
    "mental": "mental work",
    "phys": "physical work",
    "systol": "blood pressure",
    "protein": "lipoproteins",
    "family": "family history",
}


def shares() -> Figure:
    found = gi.shares(gi.datasets.autoworkers())
    graph = partial(gi.plot.graph, found, caption="Six risk factors of 1,841 car workers")
    row = gi.plot.Row([graph, partial(gi.plot.ranking, found, max_bars=8)], 0.44, [1.12, 1])
    style = gi.plot.Style(width=183, size=8)
    return gi.plot.compose([row], style=style, letters=False, labels=RISK_FACTORS)


def karate() -> Figure:
    club = nx.karate_club_graph()
    couplings = {
        (one, other): 0.07 * meetings for one, other, meetings in club.edges(data="weight")
    }
    return gi.plot.figure(gi.connected_information(gi.examples.ising(0, couplings), club))


def les_miserables() -> Figure:
    return gi.plot.figure(nx.les_miserables_graph())


def lattice() -> Figure:
    torus, rng = nx.grid_2d_graph(5, 6, periodic=True), np.random.default_rng(0)
    glass = gi.examples.ising(0, {edge: rng.normal(0, 0.6) for edge in torus.edges})
    found = gi.shares(glass, torus)
    couplings = partial(gi.plot.graph, glass, pos=gi.plot.layout(torus))
    row = gi.plot.Row([couplings, partial(gi.plot.graph, found, sizes="share")], 0.5)
    return gi.plot.compose([row], labels=False)


def motifs() -> Axes:
    grid = nx.convert_node_labels_to_integers(nx.triangular_lattice_graph(3, 6))
    found = gi.motifs(gi.examples.ising(0, 0.25, graph=grid), grid, max_size=7)
    return gi.plot.motifs(found, remainder=True)


def modules() -> Figure:
    """Two families of groups. Each variable is a noisy copy of its group's hidden bit."""
    rng, n_rows, columns = np.random.default_rng(0), 4000, {}
    for family in ({"a": 5, "b": 4}, {"c": 6, "d": 3, "e": 4}):
        common = rng.random(n_rows) < 0.5
        for group, size in family.items():
            hidden = common ^ (rng.random(n_rows) < 0.25)
            for member in range(1, size + 1):
                columns[f"{group}{member}"] = hidden ^ (rng.random(n_rows) < rng.uniform(0.1, 0.25))
    return gi.plot.figure(gi.modules(pd.DataFrame(columns), rng=0))


def sweep() -> Figure:
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3))
    graph.add_edges_from([(2, 9), (5, 9), (5, 10), (8, 11), (10, 11), (11, 12)])
    models = {t: gi.examples.ising(0, 1 / t, graph=graph) for t in np.linspace(0.5, 5, 19)}
    return gi.plot.figure(gi.sweep(models, graph), xlabel="Temperature")


def mixed() -> Figure:
    data = gi.datasets.autoworkers()
    graph = nx.cycle_graph(["smoke", "systol", "protein", "phys"])
    graph.add_edges_from([("smoke", "protein"), ("phys", "mental"), ("mental", "family")])
    found = gi.bootstrap(data, graph, rng=0)
    with gi.plot.style("page"):
        figure, ((a, b), (c, d)) = gi.plot.subplots(2, 2, height=115, width_ratios=[1.2, 1])
        gi.plot.ranking(found, ax=b, letter="b")
        gi.plot.spectrum(gi.spectrum(data), ax=c, letter="c")
        atom = frozenset({"mental", "phys"})
        bits = found.replicates[:, 1 + list(found.atoms).index(atom)]
        d.hist(bits, bins=25, color=gi.plot.colours(found)[atom])
        d.set(xlabel="Information of mental and phys (bits)", ylabel="Resamples")
        gi.plot.letter(d, "d")
        gi.plot.graph(found.result, ax=a, letter="a")  # last, to fill the room that charts leave
    return figure


def six_vertices() -> Figure:
    return gi.plot.gallery(g for g in nx.graph_atlas_g() if len(g) == 6 and nx.is_connected(g))


def fmri(folder: Path) -> Figure:
    return gi.plot.figure(gi.shares(np.loadtxt(folder / "fmri.dat", dtype=int).T))


def personality(folder: Path) -> Figure:
    return gi.plot.figure(gi.modules(gi.read(folder / "personality.csv", missing="drop"), rng=0))


def retina(folder: Path) -> Figure:
    return gi.plot.figure(gi.modules(gi.read(folder / "retina160.npz"), rng=0))


def electrodes(folder: Path) -> Figure:
    data = gi.bin_spikes(folder / "waves367_spikes.csv", 0.5, start=0, stop=1920)
    result = gi.connected_information(data, gi.learn_graph(data, max_atom_size=3, rng=0))
    return gi.plot.figure(
        result, pos=pd.read_csv(folder / "waves367_positions.csv"), scale_bar="µm"
    )


OURS = [shares, karate, les_miserables, lattice, motifs, modules, sweep, mixed, six_vertices]
OTHERS = [fmri, personality, retina, electrodes]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    output = options.output or ROOT / ("build/gallery" if options.data else "docs/pictures")
    plt.switch_backend("agg")
    for draw in OTHERS if options.data else OURS:
        if not options.names or draw.__name__ in options.names:
            drawn = draw(options.data) if options.data else draw()
            (file,) = gi.plot.save(drawn, output / f"{draw.__name__}.png", dpi=180)
            with Image.open(file) as image:  # a palette makes the file a third of the size
                small = image.convert("RGB").quantize(kmeans=2, dither=Image.Dither.NONE)
            small.save(file, optimize=True)
            print(file)
            plt.close("all")


if __name__ == "__main__":
    main()

"""How long the editor takes from a click to the redrawn picture, in JupyterLab in Chromium."""

import statistics
import tempfile
from pathlib import Path

from tests import lab

from .harness import duration, print_table

CLICKS = 8
GRAPHS = {  # of 30 vertices each
    "path": "nx.path_graph(30)",
    "ladder": "nx.ladder_graph(15)",
    "wheel": "nx.wheel_graph(30)",
    "5 × 6 lattice": "nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 6))",
}
SETUP = """
import graphinfo as gi, networkx as nx
samples = gi.examples.ising(0, 0.4, graph=nx.path_graph(30)).sample(5000, rng=0)
"""
# Presses Enter on two vertices, and stops the clock when the frame with the new picture is painted.
TIME_AN_EDIT = """async (ends) => {
    const canvas = document.querySelector(".graphinfo-explorer .canvas");
    const isRedrawn = new Promise((done) =>
        new MutationObserver(done).observe(canvas, { childList: true }));
    const start = performance.now();
    for (const end of ends) {
        const press = new KeyboardEvent("keydown", { key: "Enter", bubbles: true });
        canvas.querySelector(`[data-vertex="${end}"]`).dispatchEvent(press);
    }
    await isRedrawn;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""


def times(page, graph: str, data: str) -> list[str]:
    """The median and the longest time to join two vertices, or to part them again."""
    lab.run(page, f"gi.explore({graph}, {data})")
    page.locator(".graphinfo-explorer .vertex").first.wait_for()
    found = []
    for _ in range(CLICKS):
        page.wait_for_timeout(200)  # as between a user's clicks
        found.append(page.evaluate(TIME_AN_EDIT, [3, 17]))
    return [duration(statistics.median(found)), duration(max(found))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, lab.open_notebook(Path(folder)) as page:
        lab.run(page, SETUP, cell=1)
        print_table(
            ["graph", "bits from", "median", "longest"],
            (
                [name, source, *times(page, graph, data)]
                for name, graph in GRAPHS.items()
                for source, data in [("5,000 samples", "samples"), ("an Ising model", "None")]
            ),
        )

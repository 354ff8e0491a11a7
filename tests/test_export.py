"""Saved results hold the numbers and the settings, and users' labels stay text."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi
from graphinfo.information import export

NAMES = ["=1+1", "a_b & 5%", "<é>", np.int64(7), "e"]
GRAPH = nx.Graph(
    [(NAMES[i], NAMES[j]) for i, j in [(0, 1), (1, 2), (2, 3), (3, 0), (0, 4), (1, 4)]]
)


@pytest.fixture(scope="module")
def result():
    table = np.random.default_rng(0).integers(1, 40, (2,) * 5)
    return gi.connected_information(gi.Distribution.from_table(table, variables=NAMES), GRAPH)


def test_json(result, tmp_path):
    saved = json.loads(result.save(tmp_path / "r.json").read_text())
    assert (saved["format_version"], saved["settings"]["order"], saved["n"]) == (1, 2, result.n)
    assert (saved["value"], saved["entropy"]) == (result.value, result.entropy)
    assert {frozenset(atom["variables"]): atom["value"] for atom in saved["atoms"]} == result.atoms
    assert gi.connected_information(result.data, nx.Graph(saved["edges"])).value == result.value


def test_csv_sums_to_the_total_and_holds_no_formula(result, tmp_path):
    table = pd.read_csv(result.save(tmp_path / "r.csv"))
    assert (table["factor"] * table["value"]).sum() == pytest.approx(result.value, abs=1e-12)
    assert table["value"][0] == pytest.approx(result.value, abs=1e-12)
    assert json.loads(table["settings"][0])["settings"]["order"] == 2
    texts = [cell for cell in table.to_numpy().ravel() if isinstance(cell, str)]
    assert any("=1+1--a_b & 5%" in text for text in texts)
    assert not any(text.startswith(tuple("=+-@")) for text in texts)


def test_latex(result, tmp_path):
    text = result.save(tmp_path / "r.tex").read_text(encoding="utf-8")
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert len({row.replace(r"\&", "").count("&") for row in rows}) == 1
    assert r"a\_b \& 5\%, \textless{}é\textgreater{}" in text
    assert f"${result.value:.6f}$" in rows[-1]


@pytest.mark.parametrize("order", [3, "all"])
def test_graphml_gives_the_same_result_again(result, tmp_path, order):
    first = gi.connected_information(result.data, GRAPH, order=order)
    graph = gi.read_graph(first.save(tmp_path / "r.graphml"))
    assert gi.connected_information(result.data, graph).value == first.value != result.value


def test_listed_marginals_are_never_reread_as_pairs(result, tmp_path):
    listed = gi.connected_information(result.data, [NAMES[:3], NAMES[2:]])
    assert export.record(listed)["settings"]["marginals"] == [NAMES[:3], NAMES[2:]]
    with pytest.raises(ValueError, match="list of marginals"):
        listed.save(tmp_path / "r.graphml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".json", ".tex", ".graphml"])
def test_only_a_saved_result_is_replaced(result, tmp_path, suffix):
    path = tmp_path / f"data{suffix}"
    path.write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        result.save(path)
    assert path.read_text() == "mine"
    first = result.save(path, overwrite=True).read_bytes()
    assert result.save(path).read_bytes() == first

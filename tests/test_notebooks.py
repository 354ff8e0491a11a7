"""Each notebook is its script, already run, and small. CI runs them afresh."""

import re
from pathlib import Path

import pytest

jupytext = pytest.importorskip("jupytext", reason="jupytext is not installed")
SCRIPTS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.py"))
DRAWS = re.compile(r"gi\.paper_figure\(|gi\.plot\.(?!save|caption)\w+\(")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_notebook_matches_its_script_and_keeps_its_pictures(script):
    file = script.with_suffix(".ipynb")
    cells = jupytext.read(file).cells
    assert [cell.source for cell in cells] == [cell.source for cell in jupytext.read(script).cells]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3
    assert not any(output.output_type == "error" for output in outputs)
    assert not any(output.get("name") == "stderr" for output in outputs)
    text = [output.get("text") or output.data.get("text/plain", "") for output in outputs]
    assert not re.search(r"(?<![\w/])/\w+/\w|[A-Z]:\\", "\n".join(text)), "a machine's path"
    assert file.stat().st_size < 1_000_000


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_every_cell_that_draws_shows_one_picture(script):
    for cell in jupytext.read(script.with_suffix(".ipynb")).cells:
        if cell.cell_type == "code" and DRAWS.search(cell.source):
            pictures = sum("image/png" in output.get("data", {}) for output in cell.outputs)
            assert pictures == 1, cell.source

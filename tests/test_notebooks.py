"""Each notebook is its script, already run, and small. CI runs them afresh."""

from pathlib import Path

import pytest

jupytext = pytest.importorskip("jupytext", reason="jupytext is not installed")
SCRIPTS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_notebook_matches_its_script_and_keeps_its_pictures(script):
    file = script.with_suffix(".ipynb")
    cells = jupytext.read(file).cells
    assert [cell.source for cell in cells] == [cell.source for cell in jupytext.read(script).cells]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3
    assert not any(output.output_type == "error" for output in outputs)
    assert file.stat().st_size < 1_000_000

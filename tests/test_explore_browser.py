"""The widget under real clicks, in JupyterLab in Chromium, on a server of the test's own."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import graphinfo as gi

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
nbformat = pytest.importorskip("nbformat")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

CELLS = [
    """\
import graphinfo as gi, networkx as nx
names = {1: "$a$ <b>x</b>", 2: "b", 3: "c", 4: "d"}
graph = nx.relabel_nodes(gi.examples.paper_graph("4a"), names)
editor = gi.explore(graph, gi.examples.random_model(graph, scale=2, rng=0))
editor""",
    'print("edges", len(editor.graph.edges), "hidden", *editor.hidden)\neditor.figure()',
]
PATIENCE = 120  # seconds, for a busy machine to start a server, a browser and a kernel


@pytest.fixture
def lab_address(tmp_path):
    """A notebook in a JupyterLab on loopback, which reads and writes only under `tmp_path`."""
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "n.ipynb")
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    settings = os.environ | {name: str(tmp_path / name) for name in folders}
    settings["PYTHONPATH"] = str(Path(gi.__file__).parents[1])
    settings["JUPYTER_TOKEN"] = secrets.token_hex()
    settings.pop("MPLBACKEND", None)
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    # These stop it from asking the internet for news, updates and extensions.
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command += ["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    notices = tmp_path / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    notices.mkdir(parents=True)
    (notices / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    log = tmp_path / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=tmp_path, env=settings, stdout=stream, stderr=stream) as lab,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while "is running at" not in log.read_text():
                assert lab.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            (record,) = (tmp_path / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
            port = json.loads(record.read_text())["port"]
            yield f"http://127.0.0.1:{port}/doc/tree/n.ipynb?token={settings['JUPYTER_TOKEN']}"
        finally:
            lab.terminate()


@pytest.fixture
def page(lab_address):
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1300, "height": 1400})
        page.set_default_timeout(PATIENCE * 1000)
        playwright.expect.set_options(timeout=PATIENCE * 1000)
        page.goto(lab_address)
        page.get_by_text("| Idle").wait_for()
        yield page
        browser.close()


def run_cell(page, number):
    """JupyterLab ignores the keys until its session is ready, so they may need repeating."""
    cell, deadline = page.locator(".jp-Notebook .jp-Cell").nth(number), time.monotonic() + PATIENCE
    while cell.locator(".jp-InputPrompt").inner_text() == "[ ]:" and time.monotonic() < deadline:
        cell.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        page.wait_for_timeout(500)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_clicks_edit_the_graph_in_jupyterlab(page):
    expect, errors = playwright.expect, []
    run_cell(page, 0)
    editor = page.locator(".graphinfo-explorer")
    summary = editor.locator(".summary")
    expect(summary).to_contain_text("4 variables in 1 atom")
    page.on("pageerror", lambda error: errors.append(error))

    def vertex(number):
        return editor.locator(f'[data-vertex="{number}"] .disc')

    expect(editor.locator('[data-vertex="0"] text')).to_have_text("$a$ <b>x</b>")
    expect(editor.locator("li")).to_have_count(2)

    vertex(1).click()
    vertex(2).click()
    expect(summary).to_contain_text("2 atoms")
    expect(editor.locator(".region")).to_have_count(2)
    expect(editor.locator("li")).to_have_count(0)

    page.mouse.click(*middle(editor.locator('[data-edge="1-2"]')))
    expect(summary).to_contain_text("1 atom")

    outline, (x, y) = editor.locator(".region").get_attribute("d"), middle(vertex(3))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 25, steps=5)
    page.mouse.up()
    expect(editor.locator(".region")).not_to_have_attribute("d", outline)

    vertex(3).click(modifiers=["Shift"])
    expect(editor.locator(".hiding")).to_have_text("Summing out {d} induces {b, c}.")
    expect(editor.locator("line.induced")).to_have_count(1)
    assert middle(vertex(3)) == pytest.approx((x + 60, y + 25), abs=2)

    editor.get_by_label("Preset").select_option("Complete")
    expect(editor.locator(".edge")).to_have_count(6)
    editor.get_by_label("Order").select_option("Order 3")
    expect(summary).to_contain_text("at order 3")
    editor.get_by_role("button", name="Hide vertices").click()
    vertex(1).click()
    expect(editor.locator(".is-hidden")).to_have_count(1)

    run_cell(page, 1)
    output = page.locator(".jp-Notebook .jp-Cell").nth(1).locator(".jp-OutputArea")
    expect(output).to_contain_text("edges 6 hidden b")
    expect(output.locator("img")).to_have_count(1)
    assert errors == []

"""A notebook open in Chromium, on a JupyterLab that listens on loopback and keeps to one folder."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import graphinfo as gi

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 120  # seconds, for a busy machine to start a server, a browser and a kernel


@contextmanager
def open_notebook(folder):
    """Yield a Playwright page with two empty cells."""
    import nbformat
    from playwright.sync_api import expect, sync_playwright

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell() for _ in range(2)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "n.ipynb")
    preferences = {
        "apputils-extension/notification": {"fetchNews": "false"},
        "notebook-extension/tracker": {"windowingMode": "none"},
        # A subshell would take edits even while a cell runs.
        "apputils-extension/kernels-settings": {"commsOverSubshells": "disabled"},
    }
    for plugin, chosen in preferences.items():
        plugins = folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
        file = plugins / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(chosen))
    with _server(folder) as address, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1200, "height": 1100})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        try:
            yield page
        finally:
            browser.close()


@contextmanager
def _server(folder):
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    settings = os.environ | {name: str(folder / name) for name in folders}
    settings["PYTHONPATH"] = str(Path(gi.__file__).parents[1])
    settings["JUPYTER_TOKEN"] = secrets.token_hex()
    settings.pop("MPLBACKEND", None)
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    command += ["--allow-root", "--LabApp.expose_app_in_browser=True"]
    # These stop it from asking the internet for updates and extensions.
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    log = folder / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=folder, env=settings, stdout=stream, stderr=stream) as lab,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while "is running at" not in log.read_text():
                assert lab.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            (record,) = (folder / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
            port = json.loads(record.read_text())["port"]
            yield f"http://127.0.0.1:{port}/doc/tree/n.ipynb?token={settings['JUPYTER_TOKEN']}"
        finally:
            lab.terminate()


def run(page, source, cell=0, wait=True):
    """Put `source` in one of the notebook's cells, and run it."""
    page.evaluate(
        """async ([source, cell, wait]) => {
            const panel = jupyterapp.shell.currentWidget;
            await panel.sessionContext.ready;
            panel.content.activeCellIndex = cell;
            panel.content.activeCell.model.sharedModel.setSource(source);
            const running = jupyterapp.commands.execute("notebook:run-cell");
            if (wait) await running;
        }""",
        [source, cell, wait],
    )

"""The widget under real clicks, in JupyterLab in Chromium, on a server of the test's own."""

import base64
import math

import pytest

from . import lab

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
pytestmark = pytest.mark.skipif(not lab.CHROMIUM, reason="there is no chromium on PATH")
expect = playwright.expect

MARKUP = "$a$ <b>x</b>"


class Editor:
    """The one editor on a page. Vertices are numbered in the order of the graph that it shows."""

    def __init__(self, page):
        self.page, self.root = page, page.locator(".graphinfo-explorer")
        self.find = self.root.locator

    def open(self, arguments):
        imports = "import graphinfo as gi, networkx as nx"
        lab.run(self.page, f"{imports}\neditor = gi.explore({arguments})\neditor")
        self.find(".canvas .vertex").first.wait_for()

    def vertex(self, number):
        return self.find(f'[data-vertex="{number}"] .disc')

    def click(self, *numbers):
        for number in numbers:
            self.vertex(number).click()

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def along(self, ends):
        """Where the middle of an edge is on the screen."""
        return self.find(f'.edge[data-edge="{ends}"]').evaluate(
            """(line) => {
                const middle = line.getPointAtLength(line.getTotalLength() / 2);
                const { x, y } = middle.matrixTransform(line.getScreenCTM());
                return [x, y];
            }"""
        )

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()
        self.settle()

    def settle(self):
        expect(self.find(".notice.waiting")).to_have_count(0)

    def expect_edges(self, count):
        self.settle()
        expect(self.find(".canvas .edge")).to_have_count(count)

    def box(self, selector):
        self.settle()
        return self.find(selector).bounding_box()

    def middle(self, number):
        box = self.box(f'[data-vertex="{number}"] .disc')
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_editor_in_jupyterlab(tmp_path):
    """One test, since starting the server, the browser and the kernel takes most of the time."""
    errors = []
    with lab.open_notebook(tmp_path) as page:
        page.on("pageerror", lambda error: errors.append(error))
        editor = Editor(page)
        line = f"nx.path_graph([{MARKUP!r}, 'b', 'c', 'd'])"
        editor.open(f"(graph := {line}), pos={{v: (x, 0) for x, v in enumerate(graph)}}")
        expect(editor.find(".name").first).to_have_text(MARKUP)
        check_the_slider(editor)
        check_vertices_in_a_line(editor)
        check_undo(editor)
        check_a_drag_past_the_border_and_zoom(editor)
        check_a_busy_kernel(editor, tmp_path)
        check_a_cut_and_its_repair(editor)
        check_the_copies(editor)
        assert errors == []
        check_a_restart_and_reopening(editor)


def check_the_slider(editor):
    def bits_of_path(coupling):
        agree = 1 / (1 + math.exp(-2 * coupling))
        return f"{3 * (1 + agree * math.log2(agree) + (1 - agree) * math.log2(1 - agree)):.4f} bits"

    expect(editor.find(".total")).to_have_text(bits_of_path(0.5))
    editor.root.get_by_role("slider").fill("1.25")
    expect(editor.find(".total")).to_have_text(bits_of_path(1.25))
    editor.press("Undo")
    expect(editor.root.get_by_role("slider")).to_have_value("0.5")
    expect(editor.find(".total")).to_have_text(bits_of_path(0.5))


def check_vertices_in_a_line(editor):
    editor.click(0)
    editor.vertex(3).hover()
    expect(editor.find(".hint")).to_contain_text(f"Adding {MARKUP}–d gains")
    editor.click(3)
    editor.expect_edges(4)
    editor.page.mouse.move(*editor.along("1-2"))
    expect(editor.find(".hint")).to_contain_text("Removing b–c loses")
    editor.page.mouse.click(*editor.along("1-2"))
    editor.expect_edges(3)
    editor.page.mouse.click(*editor.along("0-3"))
    editor.expect_edges(2)
    expect(editor.find('.edge:is([data-edge="0-1"], [data-edge="2-3"])')).to_have_count(2)


def check_undo(editor):
    editor.page.keyboard.press("Control+z")
    editor.expect_edges(3)
    editor.press("Undo")
    editor.expect_edges(4)
    presets = editor.root.get_by_label("Preset")
    presets.select_option("Complete")
    editor.expect_edges(6)
    editor.press("Remove")
    editor.click(1)
    editor.expect_edges(3)
    for name, edges in [("Undo", 6), ("Redo", 3), ("Undo", 6), ("Undo", 4)]:
        editor.press(name)
        editor.expect_edges(edges)
    editor.press("Join")
    # To the notebook, these keys mean "insert a cell".
    editor.root.get_by_label("Order").press("b")
    editor.vertex(0).click(modifiers=["Shift"])
    expect(editor.find(".hiding")).to_contain_text("induces {b, d}")
    editor.page.keyboard.press("a")
    editor.press("Undo")
    expect(editor.find(".hiding")).to_be_hidden()
    expect(editor.page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)


def check_a_drag_past_the_border_and_zoom(editor):
    canvas, start = editor.box(".canvas"), editor.middle(3)
    right, bottom = canvas["x"] + canvas["width"], canvas["y"] + canvas["height"]
    editor.drag(start, (right + 150, bottom + 80))
    x, y = editor.middle(3)
    assert 10 < right - x < 30
    assert 10 < bottom - y < 30
    editor.press("Undo")
    assert editor.middle(3) == pytest.approx(start, abs=1)

    apart = editor.middle(2)[0] - editor.middle(1)[0]
    editor.press("Zoom in")
    x, y = editor.middle(1)
    assert editor.middle(2)[0] - x == pytest.approx(1.5 * apart, abs=1)
    editor.drag((x, y + 150), (x + 40, y + 170))
    assert editor.middle(1) == pytest.approx((x + 40, y + 20), abs=1)
    editor.press("Fit")
    assert editor.middle(3) == pytest.approx(start, abs=1)


def check_a_busy_kernel(editor, folder):
    busy = "import os, time\nprint('running')\nwhile not os.path.exists('go'): time.sleep(0.05)"
    lab.run(editor.page, busy, cell=1, wait=False)
    expect(editor.page.locator(".jp-OutputArea").last).to_contain_text("running")
    editor.click(0, 2, 0, 2)
    expect(editor.find(".notice")).to_be_visible()
    expect(editor.find(".notice")).to_contain_text("Waiting for the kernel")
    expect(editor.find(".ghost.is-waiting")).to_have_count(2)
    orders = editor.root.get_by_label("Order")
    orders.select_option("Order 3")
    expect(orders).to_have_value("Order 2")
    (folder / "go").touch()
    editor.expect_edges(5)
    expect(orders).to_have_value("Order 3")
    expect(editor.find(".summary")).to_have_text("4 variables in 2 atoms at order 3.")


def check_a_cut_and_its_repair(editor):
    editor.root.get_by_label("Preset").select_option("Cycle")
    editor.expect_edges(4)
    editor.press("Cut")
    editor.click(1, 3)
    expect(editor.find(".verdict")).to_have_text("Cut: obstructed")
    expect(editor.find(".canvas .induced")).to_have_count(1)
    gap = editor.find(".gap").inner_text()
    editor.root.get_by_role("slider").fill("1")
    expect(editor.find(".gap")).not_to_have_text(gap)
    editor.press("Repair")
    expect(editor.find(".verdict")).to_have_text("Cut: valid")
    expect(editor.find(".gap")).to_have_text("Gap: 0.000000 bits")


def check_the_copies(editor):
    editor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    editor.press("Copy Python")
    namespace = {}
    exec(editor.page.evaluate("navigator.clipboard.readText()"), namespace)
    assert namespace["graph"].has_edge("b", "d")
    assert namespace["graph"].has_edge(MARKUP, "b")
    with editor.page.expect_download() as download:
        editor.root.get_by_label("Download").select_option("PDF")
    assert download.value.path().read_bytes().startswith(b"%PDF")


def check_a_restart_and_reopening(editor):
    page, total = editor.page, editor.find(".total").inner_text()
    saved = page.locator(".graphinfo-saved")
    expect(saved).to_contain_text(total)
    expect(saved).to_be_hidden()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(editor.find(".notice")).to_contain_text("Rerun this cell")
    expect(editor.find(".tools")).to_have_attribute("inert", "")

    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.reload()
    expect(saved).to_be_visible()
    expect(saved).to_contain_text(total)
    source = saved.locator("img").get_attribute("src")
    assert base64.b64decode(source.partition(",")[2]).count(b'class="edge') == 5
    expect(saved.locator("img")).to_have_js_property("naturalWidth", 620)
    expect(page.get_by_text("model not found")).to_have_count(1)
    expect(page.get_by_text("model not found")).to_be_hidden()

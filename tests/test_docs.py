"""Every Python example in the README and the manual runs, and shows what it gives."""

import re
from pathlib import Path

import pytest

from . import manual

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [*filter(manual.examples, PAGES)], ids=lambda page: page.name)
def test_examples_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code, shown in manual.examples(page):
        printed = manual.run(code, namespace, page.name)
        assert not shown or manual.same_output(printed, shown), printed
    assert "gi" in namespace


def test_a_wrong_number_in_an_example_is_noticed():
    assert manual.run("2 / 3  # 0.667 bits\nprint(5)", {}, "page") == "5\n"
    with pytest.raises(AssertionError):
        manual.run("2 / 3  # 0.669 bits", {}, "page")
    assert not manual.same_output("value 0.312", "value 0.315")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

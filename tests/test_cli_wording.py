"""The library's messages, as the command line rewords them."""

import ast
import json
import re
from pathlib import Path

import pytest

import graphinfo as gi
from graphinfo.cli import main, wording


def text_of(node):
    """A string in the source, with 1 for each value that it formats."""
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) or "1" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


@pytest.fixture(scope="module")
def messages():
    found = []
    for file in Path(gi.__file__).parent.rglob("*.py"):
        if file != Path(wording.__file__):
            nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            found += [text_of(node) for node in nodes if node not in docstrings]
    return set(found)


@pytest.mark.parametrize("phrase", wording._PHRASES)
def test_each_phrase_is_in_a_message(messages, phrase):
    assert any(re.search(phrase, message) for message in messages)


@pytest.mark.parametrize(
    ("text", "given", "offered", "n"),
    [
        ("a,b\n" + "1,2\n2,1\n-9,1\n" * 9, "--missing drop", "--na-values=-9", 18),
        ("a,b\n" + "y,n\nn,y\n.,y\n" * 9, "", "--discrete", 27),
        ("a;b;Freq\ny;y;0,4\ny;n;0,1\nn;n;0,5\n", "", "--decimal ,", None),
        ("a,b,count\ny,y,30\ny,n,41\ny,Σ,71\nn,y,50\nn,n,9\nn,Σ,59\n", "", "--skip-lines 4,7", 130),
        (
            "trial,unit,time\n1,a,0.5\n2,b,0.2\n6,a,0.1\n",
            "--bin-width 1 --start 0 --stop 1 --rows independent",
            "--trials 1..6",
            6,
        ),
    ],
)
def test_the_option_offered_settles_the_file(tmp_path, capsys, text, given, offered, n):
    (file := tmp_path / "data.csv").write_text(text, "utf-8")
    line = ["analyse", str(file), *f"--graph a-b --resamples 0 --json {given}".split()]
    assert main(line) == 1
    assert offered in capsys.readouterr().err
    assert main([*line, *offered.split()]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == n

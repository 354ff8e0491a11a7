"""The command line, as a user meets it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi
from graphinfo.cli import commands, main

EDGES = "smoke-phys smoke-systol smoke-protein phys-protein systol-protein mental-phys"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gi.datasets.autoworkers().to_frame().to_csv("table.csv", index=False)

    def run_command(line, status=0):
        try:
            found = main(shlex.split(line))
        except SystemExit as leaving:
            found = leaving.code
        out, error = capsys.readouterr()
        assert found == status, error
        if status:
            assert not out
            assert error.count("\n") == (status != 130)
            assert "gi." not in error
        return error if status else json.loads(out) if "--json" in line else out

    return run_command


def test_demo(run):
    assert "0.3070981460 bits" in run("demo")
    saved = run("demo --json")
    total = sum(atom["value"] for atom in saved["atoms"])
    total -= sum(term["links"] * term["value"] for term in saved["separators"])
    assert [saved["value"], total] == pytest.approx([0.3070981460] * 2, abs=1e-9)


def test_as_a_module_in_an_ascii_terminal():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-m", "graphinfo", "demo"],
        capture_output=True,
        cwd=Path(gi.__file__).parents[1],
        env=environment,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"0.3070981460" in done.stdout


def test_a_graph_inline_or_in_a_file_and_samples_or_counts(run):
    Path("edges.txt").write_text(EDGES.replace(" ", "\n").replace("-", ","))
    table = pd.read_csv("table.csv")
    table.loc[table.index.repeat(table.pop("count"))].to_csv("samples.csv", index=False)
    expected = gi.connected_information(gi.datasets.autoworkers(), gi.read_graph(EDGES), order=3)
    for line in (
        f"table.csv --graph '{EDGES}'",
        "table.csv --graph edges.txt",
        "samples.csv --graph edges.txt --rows independent",
    ):
        saved = run(f"analyse {line} --order 3 --json")
        assert (saved["value"], saved["entropy"]) == pytest.approx(
            (expected.value, expected.entropy)
        )
        assert {frozenset(atom["variables"]) for atom in saved["atoms"]} == set(expected.atoms)
    report = run("analyse table.csv --graph edges.txt")
    assert "5 of 6 variables" in report
    assert "'count' as counts" in report


def test_other_columns_cost_nothing(run):
    rows = [f"p{k},{k / 7},{'?' if k else 'y'},{k % 2},{k % 2}" for k in range(40)]
    Path("wide.csv").write_text("\n".join(["id,age,gap,1,2", *rows]))
    saved = run("analyse wide.csv --graph 1-2 --resamples 0 --json")
    assert (saved["value"], saved["n"]) == (pytest.approx(1), 40)


def test_spike_times_and_signals(run):
    Path("spikes.csv").write_text("unit,time\n1,0.3\n2,0.3\n1,0.1\n2,0.15\n")
    line = "analyse spikes.csv --bin-width 0.1 --graph 1-2 --resamples 0 --json"
    assert run(f"{line} --start 0 --stop 0.4")["value"] == pytest.approx(1)
    assert "--start and --stop" in run(line, 1)
    signal = np.random.default_rng(0).normal(size=400)
    np.save("signals.npy", [signal, -signal, signal**2])
    line = "analyse signals.npy --unit-axis 0 --variables 0..1 --graph complete --json"
    assert run(f"{line} --quantiles 4")["value"] == pytest.approx(2)
    assert "--z or --quantiles" in run(line, 1)
    assert run(f"{line} --z 0")["variables"] == [0, 1]


@pytest.mark.parametrize(
    ("text", "options", "message", "way_out"),
    [
        ("a,b\ny,1\n?,0\nn,0\n", "", "--missing drop", "--missing drop"),
        ("a,b\ny,1\nY,0\nn,0\n", "", "--case merge", "--case merge"),
        ("a,b\ny,1\ny\nn,0\n", "", "--skip-lines 3", "--skip-lines 3"),
        ("a,b\ny,1\ny,--\nn,0\n", "--missing drop", "--na-values=--", "--na-values=-,--"),
        ("a,b,count\ny,1,2\ny,1,3\nn,0,1\n", "", "--no-counts", "--counts count"),
        ("a,b,n\ny,1,2\ny,0,3\nn,0,1\n", "", "--counts n", "--counts n"),
        ("a,b\n" + "".join(f"s{k},{k % 2}\n" for k in range(20)), "", "--discrete", "--discrete"),
    ],
)
def test_messages_name_options_that_work(run, text, options, message, way_out):
    Path("data.csv").write_text(text)
    line = f"analyse data.csv --graph a-b {options}"
    assert message in run(line, 1)
    assert run(f"{line} {way_out} --json")["variables"] == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("analyse table.csv --order two", 2, "--order"),
        ("analyse absent.csv", 1, "no file 'absent.csv'"),
        ("analyse .", 1, "folder"),
        ("analyse table.csv --graph edges.txt", 1, "no file 'edges.txt'"),
        ("analyse table.csv --graph smoke-fizz", 1, "'fizz'"),
        ("analyse table.csv --graph smoke-count", 1, "holds the counts"),
        ("analyse table.csv --graph smoke-phys --drop phys", 1, "leaves out"),
        ("analyse table.csv --graph smoke-phys --order 0", 1, "order"),
        ("analyse table.csv --graph smoke-phys --alpha 0.1", 1, "--alpha"),
        ("analyse table.csv --stop 5", 1, "--bin-width"),
        ("analyse table.csv --graph complete --output r.docx", 1, ".json"),
        ("analyse table.csv --graph complete --figure r.jpg", 1, ".pdf"),
        ("analyse table.csv --graph complete --output table.csv/r.json", 1, "table.csv"),
    ],
)
def test_an_error_is_one_line(run, line, status, message):
    assert message in run(line, status)


def test_output_never_overwrites_an_input(run):
    before = Path("table.csv").read_bytes()
    Path("link.csv").symlink_to("table.csv")
    for name in ("table.csv", "./link.csv"):
        assert "never overwritten" in run(f"analyse table.csv --graph complete -o {name}", 1)
    assert Path("table.csv").read_bytes() == before


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (KeyError, 1)])
def test_a_failed_run_leaves_no_file(run, monkeypatch, fault, status):
    def fail(saved):
        raise fault

    monkeypatch.setitem(commands.export._RENDERERS, ".tex", fail)
    Path("r.json").write_text("earlier")
    run("demo -o r.json -o r.tex", status)
    assert (sorted(os.listdir()), Path("r.json").read_text()) == (
        ["r.json", "table.csv"],
        "earlier",
    )


def test_saved_files_record_the_options(run):
    line = "analyse table.csv --graph complete --drop family --order 3"
    printed = run(f"{line} -o out/r.json -o g.graphml --json")
    assert json.loads(Path("out/r.json").read_text()) == printed
    assert printed["settings"].items() >= {"file": "table.csv", "order": 3}.items()
    assert printed["settings"]["drop"] == ["family"]
    assert nx.read_graphml("g.graphml").number_of_edges() == 10
    assert run("analyse table.csv --graph g.graphml --json")["value"] == printed["value"]

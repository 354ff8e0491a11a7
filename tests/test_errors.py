"""An error advises only what its caller can do, in Python and in the shell."""

import ast
import inspect
import pickle
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo._utils.errors import Hint
from graphinfo.cli.arguments import make_parser
from graphinfo.cli.hints import Shell

WIDE = np.random.default_rng(0).integers(2, size=(50, 60))


def refusal(call, *arguments, **options):
    with pytest.raises(gi.InputError) as caught:
        call(*arguments, **options)
    return caught.value


def test_an_argument_at_fault_is_named():
    error = refusal(gi.connected_information, WIDE, method="guess")
    assert error.option == "method"
    assert str(error).startswith("method must")


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (gi.cut, (nx.compose(nx.complete_graph(45), nx.cycle_graph(60)), [44, 52], WIDE)),
        (gi.examples.random_model, (nx.Graph(nx.complete_graph(40), order=3),)),
        (gi.spectrum, (WIDE[:, :45],)),
    ],
)
def test_only_options_that_the_call_takes_are_advised(call, arguments):
    error = refusal(call, *arguments)
    assert error.hints
    assert set(error.advice) <= set(inspect.signature(call).parameters)


def test_no_cause_names_an_option_in_its_own_words():
    """Advice that is written into a sentence could not be left out or reworded."""
    kinds, found = ("InputError", "TooLargeError", "ConvergenceError"), []
    for file in Path(gi.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in kinds and node.args:
                texts = [part.value for part in ast.walk(node.args[0]) if hasattr(part, "kind")]
                found += re.findall(r".*(?:\b[a-z_]{2,}=|\bgi\.).*", " ".join(map(str, texts)))
    assert found == []


def test_a_hint_is_worded_for_the_call():
    hint = Hint("drop those rows", call="gi.read", missing="drop")
    assert hint.in_python({"missing"}) == "To drop those rows, pass missing='drop'."
    assert hint.in_python({"order"}) == "To drop those rows, use gi.read(..., missing='drop')."
    assert Hint("drop those rows", missing="drop").in_python({"order"}) is None


def test_errors_survive_the_trip_from_a_worker():
    error = gi.TooLargeError("is too large.", Hint("split it", parts=2), option="graph")
    again = pickle.loads(pickle.dumps(error))
    assert (again.cause, again.option, again.hints[0].options) == (
        error.cause,
        "graph",
        {"parts": 2},
    )


@pytest.mark.parametrize(
    ("options", "typed"),
    [
        ({"missing": "drop"}, "--missing drop"),
        ({"counts": False}, "--no-counts"),
        ({"header": True}, "--header"),
        ({"skip": [3, 7]}, "--skip-lines 3,7"),
        ({"na_values": [-9, "no idea"]}, "--na-values='-9,no idea'"),
        ({"variables": ["a", "b, c"]}, """--variables 'a,"b, c"'"""),
        ({"trials": range(1, 9)}, "--trials 1..8"),
        ({"start": ..., "stop": ...}, "--start TIMES --stop TIMES"),
        ({"budget": gi.Budget(5)}, "--budget SECONDS"),
        ({"n_resamples": 200}, "--resamples 200"),
        ({"max_order": 3}, None),
    ],
)
def test_the_shell_words_a_hint_as_flags(options, typed):
    shell = Shell(make_parser().parse_args(["analyse", "file"]).parser)
    assert shell.hint(Hint("go on", **options)) == (typed and f"To go on, give {typed}.")

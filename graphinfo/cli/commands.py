"""What each command does. Each returns the text to print."""

from argparse import Namespace
from collections.abc import Callable

import networkx as nx

from .. import datasets
from .._utils.files import staged
from .._utils.saving import plain
from ..data import Distribution
from .arguments import given, refuse
from .findings import find
from .inputs import COMPLETE, read_inputs, read_positions
from .outputs import check_outputs, write_outputs

_DEMO_EDGES = [
    *(("smoke", other) for other in ("phys", "systol", "protein")),
    *(("phys", "protein"), ("systol", "protein"), ("mental", "phys"), ("mental", "family")),
]
_DEMO_INTRODUCTION = """\
Six risk factors for coronary heart disease in 1,841 Czech autoworkers (Edwards and Havránek 1985),
on the graph {edges}.

{report}

For your own data: graphinfo analyse FILE --graph "a-b b-c", or no --graph to learn one."""
_NOT_SETTINGS = (
    "command",
    "json",
    "output",
    "figure",
    "style",
    "positions",
    "jobs",
    "overwrite",
    "parser",
)


def demo(options: Namespace) -> str:
    check_outputs(options, "result")
    report = _run(datasets.autoworkers(), nx.Graph(_DEMO_EDGES), options)
    edges = " ".join(map("-".join, _DEMO_EDGES))
    return report if options.json else _DEMO_INTRODUCTION.format(edges=edges, report=report)


def analyse(options: Namespace) -> str:
    check_outputs(options, "result")
    if options.graph is not None:
        refuse(
            options,
            ("max_atom_size", "alpha", "require", "forbid"),
            "is for learning a graph: leave out --graph",
        )
    elif options.resamples != 0:
        refuse(
            options, ("resamples", "confidence"), "needs --graph. For a learned one, use --folds"
        )
    if options.graph is None:
        refuse(options, ("test_edges",), "needs --graph: tests do not hold on a learned one")
    if options.pseudocount:
        refuse(options, ("test_edges",), "works on the data as they are: leave out --pseudocount")
    if options.graph in (None, COMPLETE):
        refuse(options, ("new_data",), "is for a saved graph, and needs --graph FILE")
    return _run(*read_inputs(options), options)


def figures(options: Namespace) -> str:
    from ..paper import write_figures

    with staged(options.folder / "figures") as draft:
        return "\n".join(str(options.folder / file.name) for file in write_figures(draft.parent))


def _run(data: Distribution, graph: nx.Graph | None, options: Namespace) -> str:
    pos = None
    if options.positions:
        pos = read_positions(options.positions, list(data.variables if graph is None else graph))
    findings = find(data, graph, options, learn=graph is None and options.graph != COMPLETE)
    document = findings.to_document() if options.json or options.output else None
    if document is not None:
        settings = given(options, *(key for key in vars(options) if key not in _NOT_SETTINGS))
        document.record["settings"] = plain(settings) | document.record["settings"]
    text = document.render(".json").rstrip() if document and options.json else findings.text()
    write_outputs(options, document, findings.intervals or findings, pos)
    return text


COMMANDS: dict[str, Callable[[Namespace], str]] = {
    "demo": demo,
    "analyse": analyse,
    "analyze": analyse,
    "figures": figures,
}

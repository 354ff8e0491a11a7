"""The data, the graph and the positions that the options describe."""

from argparse import Namespace
from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import networkx as nx
import pandas as pd

from .._utils.delimited import Names
from .._utils.errors import InputError
from ..data import Distribution, discretise
from ..io import Format, bin_spikes, check_numbers, interpret, load, load_spike_times, read_graph
from .arguments import given, refuse

COMPLETE = "complete"
_OF_TABLES = ("counts", "weights", "probabilities", "groups", "missing", "na_values", "case")
_OF_SPIKES = ("start", "stop", "max_count", "trials", "columns")


def read_inputs(options: Namespace) -> tuple[Distribution, nx.Graph | None]:
    """The data, of only the graph's variables if there is one, and that graph."""
    form = Format(**given(options, *(field.name for field in fields(Format))))
    if options.bin_width is not None:
        return _read_spikes(options, form)
    refuse(options, _OF_SPIKES, "is for spike times, and needs --bin-width")
    source = load(options.file, form)
    graph = _read_graph(options, source.names)
    chosen = given(options, "variables", "drop")
    if graph is not None:  # in the file's order, as in Python
        chosen = {"variables": [name for name in source.names if name in graph]}
    transform = _as_categories if options.discrete else None
    if cuts := given(options, "z", "quantiles"):
        transform = partial(discretise, **cuts)
    meaning = given(options, *_OF_TABLES, "rows")
    return interpret(source, transform=transform, **chosen, **meaning), graph


def _as_categories(samples: Any) -> pd.DataFrame:
    return pd.DataFrame(samples).astype("category")


def _read_spikes(options: Namespace, form: Format) -> tuple[Distribution, nx.Graph | None]:
    refuse(options, (*_OF_TABLES, "z", "quantiles", "discrete"), "does not apply to spike times")
    times = load_spike_times(options.file, form)
    data = bin_spikes(
        times, options.bin_width, units=options.variables, **given(options, *_OF_SPIKES)
    )
    graph = _read_graph(options, data.variables)
    data = data.select(_chosen(options, data.variables))
    return replace(data, **given(options, "rows")), graph


def _chosen(options: Namespace, variables: Sequence[Hashable]) -> list[Hashable]:
    names = Names(variables)
    dropped = set(names.find(options.drop or (), "the file, for drop="))
    kept = names.find(options.variables, "the file") if options.variables else variables
    return [name for name in kept if name not in dropped]


def _read_graph(options: Namespace, variables: Sequence[Hashable]) -> nx.Graph | None:
    if options.graph in (None, COMPLETE):
        return None
    try:
        graph = read_graph(options.graph, variables=variables)
    except InputError as error:
        # Its hints would be taken for options of the data, such as --encoding.
        raise InputError(f"In --graph: {error.cause}") from None
    if options.new_data:
        graph.graph.pop("learned", None)
    if outside := set(graph) - set(_chosen(options, variables)):
        first = next(node for node in graph if node in outside)
        raise InputError(f"The graph holds {first!r}, which --variables or --drop leaves out.")
    return graph


def read_positions(path: str, variables: Sequence[Hashable]) -> dict[Hashable, Any]:
    """Each variable's x and y, from a table whose first three columns are name, x and y."""
    from ..plot.layouts import by_name

    table = load(path, Format(unit_axis=1)).samples
    if not isinstance(table, pd.DataFrame) or table.shape[1] < 3:
        raise InputError("--positions needs a table whose first three columns are name, x and y.")
    for place in (1, 2):
        check_numbers(table.iloc[:, place], "positions")
    places = by_name(table.iloc[:, :3].astype(dict.fromkeys(table.columns[1:3], float)))
    found = Names(places).find(variables, "the file of positions")
    return {variable: places[name] for variable, name in zip(variables, found, strict=True)}

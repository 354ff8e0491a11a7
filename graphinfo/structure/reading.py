"""Graphs from files and from one line of text."""

import json
import os
import re
from collections.abc import Hashable, Iterable
from pathlib import Path

import networkx as nx

from ..base.delimited import Names, as_name, separator, split_rows, tidy
from ..base.files import FilePath, existing, parsing, read_text
from ..base.text import listing
from .graph_text import Groups, inline_paths, table_paths

_MARKUP = {".graphml": nx.read_graphml, ".xml": nx.read_graphml, ".gml": nx.read_gml}
_LIKE_A_FILE = re.compile(
    r"[^ ]*\.(csv|tsv|txt|dat|edges|edgelist|graphml|gml|xml|gz)|[./~].*", re.I
)
_PEEK_CHARACTERS = 1 << 18


def read_graph(
    source: FilePath,
    *,
    variables: Iterable[Hashable] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    encoding: str = "utf-8",
) -> nx.Graph:
    """An undirected graph from an edge list, a labelled adjacency matrix, GraphML, GML, or text.

    In text, "a-b b-c" is two edges, "a-b-c" the same path, and a name alone an isolated node.
    Names that are whole numbers become integers, as `gi.read` makes them. Weights are ignored,
    and the order that a GraphML file records is kept. Time is linear in the size of the file.

    Parameters
    ----------
    source : the path of a file, or the edges themselves.
    variables : the data's names. Nodes are matched to them, whether typed as numbers or as text,
        and a name with a hyphen or a space in it is then recognised in text.
    header : whether an edge list starts with column names. Usual ones, such as source and
        target, are recognised.
    sep, encoding : as for `gi.read`.

    Examples
    --------
    >>> list(read_graph("1-2 2-3").edges)
    [(1, 2), (2, 3)]
    >>> list(read_graph("age-well-being", variables=["age", "well-being"]).edges)
    [('age', 'well-being')]
    """
    names = None if variables is None else Names(list(variables))
    graph = nx.Graph()
    if isinstance(source, str) and not (os.path.exists(source) or _LIKE_A_FILE.fullmatch(source)):
        paths = inline_paths(source, names)
    elif (file := existing(source)).suffix.lower() in _MARKUP:
        paths = _markup_paths(file, graph)
    else:
        text = read_text(file, encoding)
        rows = list(split_rows(text, separator(_without_comments(text[:_PEEK_CHARACTERS]), sep)))
        paths = table_paths([row for row in rows if not _is_comment(row.cells[0])], names, header)
    typed = list(dict.fromkeys(node for path in paths for node in path))
    if not typed:
        raise ValueError("The graph is empty: it names no variable.")
    found = names.find(typed, "the data") if names else [as_name(tidy(node)) for node in typed]
    nodes = dict(zip(typed, found, strict=True))
    for path in paths:
        nx.add_path(graph, map(nodes.__getitem__, path))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


def _is_comment(line: str) -> bool:
    return line == "#" or line.startswith(("# ", "```", "sep="))


def _without_comments(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not _is_comment(line))


def _markup_paths(file: Path, graph: nx.Graph) -> Groups:
    """The nodes and then the edges. The file's own attributes go to `graph`."""
    with parsing(file, file.suffix[1:]):
        stored = _MARKUP[file.suffix.lower()](file)
    if stored.is_directed():
        one_way = [f"{a} → {b}" for a, b in stored.edges() if not stored.has_edge(b, a)]
        if one_way:
            raise ValueError(
                f"{file.name} is directed ({listing(one_way, 3)}), but interactions have no "
                "direction. Save it as an undirected graph."
            )
    graph.graph.update((k, v) for k, v in stored.graph.items() if not isinstance(v, dict))
    if isinstance(order := graph.graph.get("order"), str):
        graph.graph["order"] = as_name(order)
    if isinstance(learned := graph.graph.get("learned"), str):
        with parsing(file, "a learned graph"):
            graph.graph["learned"] = json.loads(learned)
    return [[str(node)] for node in stored] + [[str(a), str(b)] for a, b in stored.edges()]

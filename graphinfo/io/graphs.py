"""Graphs from files and from one line of text."""

import json
import os
import re
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx

from .._utils.delimited import Names, as_name, separator, split_rows, tidy
from .._utils.files import RESULT_FORMAT, FilePath, existing, parsing, read_text
from .._utils.text import listing
from .graph_text import Groups, inline_paths, table_paths

_MARKUP = {".graphml": nx.read_graphml, ".xml": nx.read_graphml, ".gml": nx.read_gml}
_MARKUP |= {".gexf": nx.read_gexf, ".adjlist": nx.read_adjlist}
_UNREAD = (".xlsx", ".xls", ".npy", ".npz", ".mat", ".json", ".pkl")
_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".edges", ".edgelist", ".gz", *_MARKUP, *_UNREAD)
_LIKE_A_FILE = re.compile(rf"[^ ]*({'|'.join(map(re.escape, _SUFFIXES))})|[./~].*", re.I)
_COMMENT = re.compile(r"^[ \t]*((#|```|sep=).*)", re.MULTILINE)
_PEEK_CHARACTERS = 1 << 18


def read_graph(
    source: FilePath,
    *,
    variables: Iterable[Hashable] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    encoding: str = "utf-8",
) -> nx.Graph:
    """An undirected graph from an edge list, an adjacency matrix, GraphML, GML, GEXF, or text.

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
    tuples: dict[str, Hashable] = {}
    if isinstance(source, str) and not (os.path.exists(source) or _LIKE_A_FILE.fullmatch(source)):
        paths = inline_paths(source, names)
    elif (file := existing(source)).suffix.lower() in _MARKUP:
        paths = _markup_paths(file, graph)
        tuples = _saved_tuples(file, graph)
    elif file.suffix.lower() in _UNREAD:
        raise ValueError(f"Cannot read a graph from {file.name}. Save it as CSV or GraphML.")
    else:
        text = _without_comments(read_text(file, encoding), names)
        rows = list(split_rows(text, separator(text[:_PEEK_CHARACTERS], sep)))
        paths = table_paths(rows, names, header)
    typed = list(dict.fromkeys(node for path in paths for node in path))
    if not typed:
        raise ValueError("The graph is empty: it names no variable.")
    found = [tuples.get(node, node if names else as_name(tidy(node))) for node in typed]
    found = names.find(found, "the data") if names else found
    nodes = dict(zip(typed, found, strict=True))
    graph.add_nodes_from(found)
    edges = ((nodes[one], nodes[other]) for path in paths for one, other in pairwise(path))
    graph.add_edges_from((one, other) for one, other in edges if one != other)
    return graph


def _without_comments(text: str, names: Names | None) -> str:
    """With their lines emptied, so that the others keep their numbers. #1 may be a name."""

    def kept(line: re.Match[str]) -> str:
        cell = re.split(r"[,;|\t]", line[1])[0]
        word = cell.split()[0]
        is_name = (cell in names or word in names) if names else word[1:].isdecimal()
        return line[0] if is_name else ""

    return _COMMENT.sub(kept, text)


def _saved_tuples(file: Path, graph: nx.Graph) -> dict[str, Hashable]:
    """A saved result's nodes are text, but its record of the atoms shows which were tuples."""

    def restored(name: Any) -> Hashable:
        return tuple(map(restored, name)) if isinstance(name, list) else name

    if RESULT_FORMAT not in graph.graph:
        return {}
    with parsing(file, "a saved result"):
        atoms = json.loads(graph.graph.get("atoms", "[]"))
        names = [name for atom in atoms for name in atom["variables"]]
    return {str(name): restored(name) for name in names if isinstance(name, list)}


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

"""What a graph's text means: inline edges, an edge list or an adjacency matrix.

Each gives paths of names as typed: one name for a node, two for an edge.
"""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from .._utils.errors import Hint, InputError
from .._utils.names import Names, tidy
from .._utils.text import listing, plural
from .layout import Row
from .table import MISSING, as_number

Paths = list[list[str]]

_END = re.compile(
    r"(source|target|from|to|src|dst|head|tail|node|vertex|var|variable|unit|neuron|name|[uvij])"
    r"[ _.]?(id|[12ab])?",
    re.IGNORECASE,
)
_ENTRIES = {"false": 0, "true": 1} | {cell.lower(): 0 for cell in MISSING}
_LAGGED = r'[^\s,;"-]+\[t-\d+\]'
_MOST_HYPHENS_IN_A_NAME = 12


def is_edge(weight: object) -> bool:
    """Return whether a weight means an edge: anything but 0, False and a missing value."""
    return _weight(str(weight)) != 0


def _weight(cell: str) -> float | None:
    return _ENTRIES.get(cell.lower(), as_number(cell, ","))


def inline_paths(text: str, names: Names | None) -> Paths:
    """Return paths such as a-b-c, between spaces; or between commas, where names hold spaces."""
    # Quoted names, lagged names and known names with punctuation are set aside for the split.
    known = sorted((str(name) for name in (names.known if names else ())), key=len, reverse=True)
    awkward = [re.escape(name) for name in known if re.search(r"[,;–—\[]|--|\s-\s", name)]
    pattern = "|".join(['"[^"]+"', *(rf"(?<!\w){name}(?!\w)" for name in awkward), _LAGGED])
    aside = {f"\0{k}\0": found for k, found in enumerate(set(re.findall(pattern, tidy(text))))}
    stand_ins = {found: stand_in for stand_in, found in aside.items()}
    text = re.sub(pattern, lambda match: stand_ins[match[0]], tidy(text))
    if names and aside:
        extended: list[Hashable] = [*names.known, *aside]
        names = Names(extended)
    return [[aside.get(node, node).strip('"') for node in path] for path in _split(text, names)]


def _split(text: str, names: Names | None) -> Paths:
    paths = []
    for piece in re.split(r"[,;\n]", re.sub(r"\s*(--|[–—])\s*|\s+-\s+", "--", text)):
        whole = _path(piece.strip(), names)
        if names and all(node in names for node in whole):
            paths.append(whole)
        else:
            paths += [_path(word, names) for word in piece.split()]
    if any("" in path for path in paths):
        raise InputError(f"An edge in {text!r} lacks an end. Write edges as in 'a-b b-c'.")
    lone = [path[0] for path in paths if len(path) == 1]
    is_paired = re.search(r"\w,\w+ \w|\w \w+,", text) and not (names and " " in "".join(lone))
    if len(lone) == len(paths) and (len(set(lone)) < len(lone) or is_paired):
        raise InputError(f"{text[:60]!r} names no edge. Write edges as in 'a-b b-c'.")
    return paths


def _path(word: str, names: Names | None) -> list[str]:
    if "--" in word:
        return word.split("--")
    parts = word.split("-")
    if names is None:
        return parts
    # readings[k] holds up to two ways to read the first k parts as known names.
    readings: list[Paths] = [[[]]]
    for end in range(1, len(parts) + 1):
        starts = range(max(end - _MOST_HYPHENS_IN_A_NAME, 0), end)
        known = [(start, name) for start in starts if (name := "-".join(parts[start:end])) in names]
        readings.append([[*way, name] for start, name in known for way in readings[start]][:2])
    if len(readings[-1]) > 1:
        ways = " or ".join(repr("--".join(way)) for way in readings[-1])
        raise InputError(f"{word!r} could be {ways}. Join the ends of an edge with two hyphens.")
    if readings[-1]:
        return readings[-1][0]
    end = max(place for place, ways in enumerate(readings) if ways)
    return [*readings[end][0], "-".join(parts[end:])] if end else parts


def table_paths(rows: Sequence[Row], names: Names | None, header: bool | None) -> Paths:
    """Return the nodes and edges in an adjacency matrix or an edge list."""
    ends = None if header is False else _find_header(rows, names)
    could_be_matrix = not header and (ends is None or not rows[0].cells[0])
    if could_be_matrix and (paths := _matrix_paths(_numbered(rows, names))) is not None:
        return paths
    if rows and (ends is not None or header):
        top, places = ends or (0, [0, 1])
        return _list_paths(_without_row_names(rows[top + 1 :], rows[top]), places, rows[top])
    if all(len(row.cells) == 1 for row in rows) or _is_inline(rows, names):
        return inline_paths("\n".join(cell for row in rows for cell in row.cells), names)
    if any(row.cells[1:2] in (["-"], ["--"]) for row in rows):
        return inline_paths("\n".join(" ".join(row.cells) for row in rows), names)
    _check_bare_list(rows, names, header)
    rows = [Row(line, [*[*cells, ""][:2], _bare_weight(cells[2:])]) for line, cells in rows]
    return _list_paths(rows, [0, 1], Row(0, ["source", "target", "weight"]))


def _bare_weight(cells: list[str]) -> str:
    """Return the weight after an edge's ends, which networkx writes as {'weight': 2}."""
    if not cells or not cells[0].startswith("{"):
        return "".join(cells)
    found = re.search(r"'weight': *([^,} ]+)", " ".join(cells))
    return found[1] if found else ""


def _list_paths(body: Sequence[Row], ends: list[int], titles: Row) -> Paths:
    """Return the edges of a list, and the nodes of its lines that have weight 0."""
    for row in body if titles.line else ():
        if any(row.cells[len(titles.cells) :]):
            raise InputError(
                f"Line {row.line} has more cells than the header on line {titles.line}."
            )

    def column(place: int) -> list[str]:
        return [row.cells[place] if place < len(row.cells) else "" for row in body]

    paths = [[one for one in pair if one] for pair in zip(*map(column, ends), strict=True)]
    if paths and max(map(len, paths)) < 2:
        raise InputError(f"No line below line {titles.line} of the graph names two nodes.")
    n_nodes = len({node for path in paths for node in path})
    n_pairs = len({frozenset(path) for path in paths if len(set(path)) == 2})
    is_long_matrix = n_pairs == n_nodes * (n_nodes - 1) // 2
    others = {title.lower(): column(p) for p, title in enumerate(titles.cells) if p not in ends}
    others = {
        title: cells
        for title, cells in others.items()
        if title not in ("", "id") and any(cells) and None not in map(_weight, cells)
    }
    title: str | None = next((title for title in ("weight", "value") if title in others), None)
    if title is None and len(others) == 1 and is_long_matrix:
        (title,) = others
    if title is None:
        for name, cells in others.items():
            if any(cell and not is_edge(cell) for cell in cells):
                raise InputError(
                    f"Column {name!r} of the graph has 0 or False. Name it weight if that means "
                    "no edge, and otherwise delete it."
                )
        return paths
    linked = [is_edge(cell) or not (cell or is_long_matrix) for cell in others[title]]
    if (
        len({tuple(path) for path in paths if len(set(path)) == 2}) == 2 * n_pairs
        and is_long_matrix
    ):
        between = [k for k, path in enumerate(paths) if len(set(path)) == 2]
        _check_not_dense(np.array([_weight(others[title][k]) for k in between]), n_nodes)
    pairs = zip(paths, linked, strict=True)
    return [part for path, kept in pairs for part in ([path] if kept else [[n] for n in path])]


def _check_not_dense(weights: np.ndarray, n_nodes: int) -> None:
    """Refuse a matrix, such as one of correlations, in which every pair has a weight."""
    if n_nodes > 2 and weights.all() and (weights != 1).any():
        raise InputError(
            "Every entry of this matrix is a weight, so it would be the complete graph. "
            "Set to 0 the entries that are not edges."
        )


def _without_row_names(body: Sequence[Row], titles: Row) -> Sequence[Row]:
    """R's write.table starts each row with its number, and gives that column no title."""
    width = len(titles.cells) + 1
    if all(len(cells) == width and cells[0] == str(k) for k, (_, cells) in enumerate(body, 1)):
        return [Row(line, cells[1:]) for line, cells in body]
    return body


def _numbered(rows: Sequence[Row], names: Names | None) -> Sequence[Row]:
    """Put the names 0..N−1, which an array's columns have, above a bare symmetric matrix."""
    size = len(rows)
    if size < 3 or any(len(row.cells) != size or not _is_numeric(row) for row in rows):
        return rows
    if names and not (len(names.known) == size and all(k in names for k in range(size))):
        return rows
    cells = np.array([row.cells for row in rows])
    if cells[0, 0] and (cells == cells.T).all():  # a blank corner is that of a row of names
        return [Row(0, [*map(str, range(size))]), *rows]
    return rows


def _is_inline(rows: Sequence[Row], names: Names | None) -> bool:
    """Whether cells such as a-b are edges, as they must be if the data have no such names."""
    cells = [cell for row in rows for cell in row.cells]
    return names is not None and all("-" in cell and cell not in names for cell in cells[:2])


def _find_header(rows: Sequence[Row], names: Names | None) -> tuple[int, list[int]] | None:
    """Return the row of column names, below any title, and the two columns of an edge's ends."""
    for top, row in enumerate(rows[:12]):
        places = [place for place, cell in enumerate(row.cells) if _END.fullmatch(cell)]
        if len(places) < 2 and not top and _is_numbering(rows, names):
            return 0, [len(row.cells) - 2, len(row.cells) - 1]
        titles = {row.cells[place] for place in places}
        if len(places) >= 2:
            if names:
                are_nodes = any(title in names for title in titles)
            else:
                below = {_stem(cell) for other in rows[top + 1 :] for cell in other.cells}
                are_nodes = not below.isdisjoint(map(_stem, titles))
                are_nodes = are_nodes or any(
                    all(r.cells[:2]) and r.line + 1 == row.line for r in rows[:top]
                )
            if not are_nodes:
                return top, places[:2]
        if (names and any(cell in names for cell in row.cells)) or (top and _is_numeric(row)):
            break
    over_numbers = len(rows) > 2 and all(map(_is_numeric, rows[1:])) and len(rows[0].cells) == 2
    if over_numbers and not any(
        as_number(c) is not None or (names and c in names) for c in rows[0].cells
    ):
        return 0, [0, 1]
    return None


def _stem(cell: str) -> str:
    """Return what v1, v2 and v30 have in common."""
    return cell.rstrip("0123456789")


def _is_numbering(rows: Sequence[Row], names: Names | None) -> bool:
    """Whether the first row is two columns' default titles, as 0,1 and X1,X2, and no edge."""
    titles = rows[0].cells[not rows[0].cells[0] :]
    if len(titles) != 2 or len(rows) < 2:
        return False
    stem = _stem(titles[0])
    if titles not in ([f"{stem}0", f"{stem}1"], [f"{stem}1", f"{stem}2"]):
        return False
    if not rows[0].cells[0]:
        return True
    if names:
        return not any(title in names for title in titles)
    return all(_stem(cell) != stem for row in rows[1:] for cell in row.cells)


def _is_numeric(row: Row) -> bool:
    return all(as_number(cell) is not None for cell in row.cells if cell)


def _check_bare_list(rows: Sequence[Row], names: Names | None, header: bool | None) -> None:
    """Refuse lines that hold more than an edge and its weight, and a header that is not known."""
    nodes = {cell for row in rows for cell in row.cells[:2]}
    thirds = {row.cells[2] for row in rows if len(row.cells) > 2}
    for line, cells in rows:
        extra = [cell for cell in cells[2:] if cell]
        if not extra or extra[0].startswith("{"):  # networkx's attributes
            continue
        is_node = extra[0] in nodes or as_number(cells[0]) is not None
        is_weight = _weight(extra[0]) is not None and (
            not is_node or len(thirds) == 1 < len(rows) or "." in extra[0]
        )
        if len(extra) > 1 or not is_weight:
            raise InputError(
                f"Line {line} of the graph has {plural(len(cells), 'cell')} ({listing(cells, 5)}), "
                "but an edge has two. An adjacency matrix needs its names above it, and a list "
                "with more columns needs a header such as source,target,weight."
            )
    if names and header is None and len(rows) > 1:
        known = [any(cell in names for cell in row.cells[:2]) for row in rows[:2]]
        if known == [False, True]:
            raise InputError(
                f"Line {rows[0].line} of the graph ({listing(rows[0].cells)}) names no variable. "
                "If it is a header, make it source,target; if it is a title, start it with '# '.",
                Hint("take it as a header", header=True),
            )


def _matrix_paths(rows: Sequence[Row]) -> Paths | None:
    """Return the nodes and edges of a square of numbers below their names; else None."""
    labels = [cell for cell in rows[0].cells if cell] if rows else []
    size = len(rows) - 1
    if size < 2 or len(labels) not in (size, size + 1):
        return None
    if len(set(labels)) < len(labels):
        return None
    labels, body = labels[-size:], rows[1:]
    by_label = {row.cells[0]: row.cells[1:] for row in body}
    labelled = by_label.keys() == set(labels) and all(len(row.cells) > size for row in body)
    cells = [by_label[label] for label in labels] if labelled else [row.cells for row in body]
    spelt = {c: _weight(c) for c in set().union(*map(set, cells))}
    if any(len(row) < size or any(row[size:]) for row in cells):
        return None
    matrix = np.array([[spelt[cell] for cell in row[:size]] for row in cells], float)
    np.fill_diagonal(matrix, 0)
    binary = np.isin(matrix, (0, 1)).all()
    # With two rows, an edge list and its row numbers could pass for a matrix.
    if np.isnan(matrix).any() or not ((labelled or binary) if size > 2 else labelled and binary):
        return None
    linked = matrix != 0
    if np.triu(linked).any() and np.tril(linked).any() and (linked != linked.T).any():
        one, other = (labels[place] for place in np.argwhere(linked & ~linked.T)[0])
        raise InputError(
            f"The adjacency matrix links {one!r} to {other!r} and not back, but interactions have "
            "no direction. Make it symmetric, or fill in one triangle only."
        )
    upper = np.triu_indices(size, 1)
    _check_not_dense(np.where(linked, matrix, matrix.T)[upper], size)
    return [[label] for label in labels] + [[labels[i], labels[j]] for i, j in np.argwhere(linked)]

"""Results as JSON, CSV, LaTeX and GraphML, each with the settings that made it.

`record` turns a result into plain values once, and each format is a rendering of those.
"""

import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.files import RESULT_FORMAT, FilePath, staged
from .._utils.text import escape_latex, fixed

Record = dict[str, Any]

FORMAT_VERSION = 1
_MARK_WITHIN = 2000  # bytes from the start of a file
_FIELDS = ("value", "entropy", "monte_carlo_error", "chance", "corrected", "n", "deviance", "df")
_NUMBERS = {"value": "bits", "monte_carlo_error": "s.e.", "chance": "chance"}
_NUMBERS |= {"corrected": "corrected", "low": "low", "high": "high", "held_out": "held out"}
_TESTS = {"p_value": "$p$", "adjusted": "adjusted $p$"}


def save(saved: Record, path: FilePath, *, overwrite: bool = False) -> Path:
    """Write a record to a .json, .csv, .tex or .graphml file, whole or not at all."""
    file = Path(path).expanduser()
    check_format(file)
    if file.exists() and not overwrite:
        with file.open("rb") as stream:
            if RESULT_FORMAT.encode() not in stream.read(_MARK_WITHIN):
                raise FileExistsError(
                    f"{file} exists and is not a saved result: it may be your data. "
                    "Choose another name, or give overwrite=True."
                )
    with staged(file) as draft:
        write(saved, draft)
    return file


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _RENDERERS:
        raise ValueError(f"Cannot write {path.name}: end its name in {', '.join(_RENDERERS)}.")


def write(saved: Record, path: Path) -> None:
    # The mark tells Excel that a CSV file is UTF-8.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
    path.write_text(_RENDERERS[path.suffix.lower()](saved), encoding, newline="\n")


def record(result: Any) -> Record:
    """A result of `connected_information` as values that JSON can hold."""
    family = result.decomposition.family
    terms: dict[str, list[Record]] = {"atom": [], "separator": []}
    for row in result.to_frame().to_dict("records"):
        term = {"variables": row["variables"], "value": row["value"]}
        if row["kind"] == "separator":
            term["links"] = -row["factor"]
        else:
            term |= {"route": row["route"], "monte_carlo_error": row.get("monte_carlo_error", 0.0)}
        terms[row["kind"]].append(term | {name: row.get(name) for name in ("chance", "corrected")})
    settings = {"graphinfo": version(), "order": result.order}
    settings["pseudocount"] = result.solution.source.pseudocount
    if result.learned:
        settings["learned"] = True
    if result.order is None:
        everything = range(len(family.variables))
        settings["marginals"] = list(map(family.labels, family.marginals(everything)))
    saved = {"format": RESULT_FORMAT, "format_version": FORMAT_VERSION, "unit": "bits"}
    saved |= {name: getattr(result, name) for name in _FIELDS}
    saved |= {"atoms": terms["atom"], "separators": terms["separator"]}
    saved |= {"variables": family.variables, "edges": list(result.graph.edges)}
    notes = list(getattr(result.data, "notes", ()))
    if result.n is not None and result.correction_reason:
        notes.append(f"No correction for bias: {result.correction_reason}.")
    return plain(saved | {"settings": settings, "notes": notes})


def version() -> str:
    try:
        return metadata.version("graphinfo")
    except metadata.PackageNotFoundError:
        return "source"


def plain(value: Any) -> Any:
    """Lists, dictionaries, numbers and text. A number that is not finite becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else str(value)


def as_json(saved: Record) -> str:
    """One line for each field, and for each atom and separator."""
    fields = []
    for key, value in saved.items():
        text = _line(value)
        if key in ("atoms", "separators") and value:
            text = "[\n    " + ",\n    ".join(map(_line, value)) + "\n  ]"
        fields.append(f"  {_line(key)}: {text}")
    return "{\n" + ",\n".join(fields) + "\n}\n"


def _line(value: Any) -> str:
    return json.dumps(value, allow_nan=False)


def _provenance(saved: Record) -> Record:
    kept = ("format", "format_version", "unit", "n", "settings", "notes")
    return {key: saved[key] for key in kept}


def _table(saved: Record) -> pd.DataFrame:
    """The total, then each atom and separator with its factor in the sum, then any edge tests."""
    rows = [{"kind": "total", **saved}]
    rows += [{"kind": "atom", "factor": 1, **atom} for atom in saved["atoms"]]
    rows += [{"kind": "separator", "factor": -s["links"], **s} for s in saved["separators"]]
    rows += [{"kind": "edge", "value": t["gain"], **t} for t in saved.get("edge_tests", ())]
    numbers = [name for name in _NUMBERS if saved.get(name) is not None]
    numbers += _TESTS if saved.get("edge_tests") else ()
    if not saved["monte_carlo_error"]:
        numbers.remove("monte_carlo_error")
    table = pd.DataFrame(rows, columns=["kind", "variables", "factor", *numbers])
    return table.astype({"factor": "Int64"})


def _braced(items: Iterable[Hashable]) -> str:
    """The brace also keeps a label such as =A1 from being a formula in a spreadsheet."""
    return "{" + ", ".join(map(str, items)) + "}"


def _graph(saved: Record) -> nx.Graph:
    graph = nx.empty_graph([str(name) for name in saved["variables"]])
    if len(graph) < len(saved["variables"]):
        raise ValueError("Two variables read the same as text, as 1 and '1' do. Rename one.")
    graph.add_edges_from((str(one), str(other)) for one, other in saved["edges"])
    return graph


def _as_csv(saved: Record) -> str:
    table = _table(saved)
    neighbours = {name: around.keys() for name, around in _graph(saved).adjacency()}

    def edges(variables: list[Hashable]) -> str:
        place = {str(name): number for number, name in enumerate(variables)}
        pairs = [
            f"{one}--{other}"
            for one in place
            for other in sorted(neighbours[one] & place.keys(), key=place.__getitem__)
            if place[one] < place[other]
        ]
        return "all" if len(pairs) == math.comb(len(place), 2) else _braced(pairs)

    table["edges"] = ["", *map(edges, table["variables"][1:])]
    table["variables"] = ["", *map(_braced, table["variables"][1:])]
    table["settings"] = [_line(_provenance(saved))] + [""] * (len(table) - 1)
    return table.to_csv(index=False, lineterminator="\n")


def _as_latex(saved: Record) -> str:
    table = _table(saved)
    numbers = list(table.columns[3:])
    lines = []
    for row in table.to_dict("records"):
        cells = ["Total", "", ""]
        if row["kind"] != "total":
            names = ", ".join(map(escape_latex, row["variables"]))
            factor = "" if pd.isna(row["factor"]) else f"${row['factor']:+d}$"
            cells = [row["kind"].capitalize(), names, factor]
        cells += [_latex_number(row[name], name in _TESTS) for name in numbers]
        lines.append(" & ".join(cells) + r" \\")
    header = " & ".join(["", "variables", "factor", *map((_NUMBERS | _TESTS).__getitem__, numbers)])
    return "\n".join(
        [
            f"% {_line(_provenance(saved))}",
            f"% edges: {_line(saved['edges'])}",
            r"\begin{tabular}{ll" + "r" * (len(numbers) + 1) + "}",
            *(r"\hline", header + r" \\", r"\hline", *lines[1:]),
            *(r"\hline", lines[0], r"\hline", r"\end{tabular}", ""),
        ]
    )


def _latex_number(number: float | None, is_p_value: bool) -> str:
    if number is None or math.isnan(number):
        return ""
    return "$<10^{-6}$" if is_p_value and number < 1e-6 else f"${fixed(number)}$"


def _as_graphml(saved: Record) -> str:
    if any(len(marginal) > 2 for marginal in saved["settings"].get("marginals", ())):
        raise ValueError("A graph cannot hold this list of marginals. Save the result as .json.")
    graph = _graph(saved)
    graph.graph |= {RESULT_FORMAT: FORMAT_VERSION, "settings": _line(_provenance(saved))}
    graph.graph |= {"value": saved["value"], "atoms": _line(saved["atoms"])}
    if saved["settings"]["order"] is not None:
        graph.graph["order"] = saved["settings"]["order"]
    if "learned" in saved["settings"]:  # so that it is never taken for a graph chosen beforehand
        graph.graph["learned"] = _line(saved["settings"]["learned"])
    for number, atom in enumerate(saved["atoms"]):
        for name in atom["variables"]:
            graph.nodes[str(name)].setdefault("atoms", []).append(str(number))
    for _, attributes in graph.nodes(data=True):
        attributes["atoms"] = " ".join(attributes["atoms"])
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(graph), ""])


_RENDERERS: dict[str, Callable[[Record], str]] = {
    ".json": as_json,
    ".csv": _as_csv,
    ".tex": _as_latex,
    ".graphml": _as_graphml,
}

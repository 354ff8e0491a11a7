"""Figures as files that a journal accepts and that do not change from run to run."""

import os
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FORMATS = ("pdf", "svg", "png")

_UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
}
# The backends read these while saving, not while drawing.
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "svg.fonttype": "path",
    "svg.hashsalt": "graphinfo",
    "text.hinting": "no_hinting",  # hinted type is wider than it was measured
    "savefig.bbox": "standard",  # "tight" would change the width
}


def save(figure: Figure | Axes, path: str | os.PathLike[str], *, dpi: float = 600) -> list[Path]:
    """Write a figure, or the figure that holds a panel, at its exact size.

    The suffix of `path` picks PDF, SVG or PNG, and a path without one gets all three. PDF embeds
    TrueType fonts; SVG holds its type as outlines, so it looks the same everywhere. The same
    drawing gives the same bytes, under the same matplotlib and fonts. Returns the paths written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [file.name for file in save(Figure(), f"{folder}/empty", dpi=50)]
    ['empty.pdf', 'empty.svg', 'empty.png']
    """
    if not isinstance(figure, Figure | Axes):
        raise TypeError(f"Pass the figure or axes first, then the path: not {figure!r}.")
    whole = figure.figure.figure
    assert isinstance(whole, Figure)
    path = Path(path)
    if path.suffix and path.suffix[1:].lower() not in FORMATS:
        raise ValueError(
            f"Cannot write {path.suffix!r} files: end the name in .pdf, .svg or .png, "
            "or leave the suffix off to get all three."
        )
    paths = [path] if path.suffix else [path.with_suffix(f".{kind}") for kind in FORMATS]
    path.parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(_SETTINGS):
        for file in paths:
            kind = file.suffix[1:].lower()
            whole.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return paths

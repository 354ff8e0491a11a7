"""Figures as files that a journal accepts and that do not change from run to run."""

import os
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._utils.errors import TooLargeError
from .rendering import whole_figure
from .style import check_positive

FORMATS = ("pdf", "svg", "png")
_MOST_PIXELS = 3e8  # four bytes each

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
    whole, paths = whole_figure(figure), files_for(path)
    check_positive("dpi", dpi)
    pixels = whole.get_size_inches().prod() * dpi**2
    if pixels > _MOST_PIXELS and any(file.suffix.lower() == ".png" for file in paths):
        raise TooLargeError(f"A PNG of {pixels:.2g} pixels is too large. Lower dpi, or save a PDF.")
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(_SETTINGS):
        for file in paths:
            kind = file.suffix[1:].lower()
            whole.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return paths


def files_for(path: str | os.PathLike[str]) -> list[Path]:
    """The file that `path` names, or with no suffix one in each format."""
    file = Path(path).expanduser()
    if not file.name or os.fspath(path).endswith(("/", os.sep)):
        raise ValueError(f"{os.fspath(path)!r} is a folder. Name a file to write.")
    if not file.suffix:
        return [file.with_suffix(f".{kind}") for kind in FORMATS]
    if file.suffix[1:].lower() not in FORMATS:
        raise ValueError(
            f"Cannot draw {file.name}: end the name in .pdf, .svg or .png, "
            "or leave the suffix off to get all three."
        )
    return [file]

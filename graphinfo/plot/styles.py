"""Styles: a figure's printed size and type, as a set of matplotlib settings."""

import io
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._utils.errors import InputError, TooLargeError, check_choice, check_integer

Keywords = dict[str, Any]  # for a matplotlib call

POINTS_PER_MM = 72 / 25.4
_SCREEN_DPI = 150  # at matplotlib's 100, journal type is too small to read in a notebook
_MOST_AXES = 400

# Five of Okabe and Ito's colour-blind-safe hues, and then five of Paul Tol's muted ones.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#44aa99", "#aa4499"),
)
VERMILION = "#d55e00"  # for what is induced or negative, which is always dashed or shaded as well


def check_positive(name: str, value: object) -> None:
    """Refuse a keyword's value unless it is a finite number above zero."""
    if not (isinstance(value, numbers.Real) and 0 < float(value) < float("inf")):
        raise InputError(f"must be positive, not {value!r}.", option=name)


@dataclass(frozen=True)
class Style:
    """The printed size of a figure and of its type.

    Attributes
    ----------
    width : float
        The figure's width in mm.
    size : float
        The size of type in points.
    height : float
        The figure's greatest height in mm.
    font : str or None
        An installed font, or a generic family such as "serif". None follows `rcParams`, whose
        default, DejaVu Sans, comes with matplotlib.

    Examples
    --------
    >>> Style(width=114, size=8).small
    6.9
    """

    width: float
    size: float
    height: float = 230
    font: str | None = None

    def __post_init__(self) -> None:
        for name in ("width", "size", "height"):
            check_positive(name, getattr(self, name))
        if min(self.width, self.height) * POINTS_PER_MM < 10 * self.size:
            raise InputError(
                f"Type of {self.size:g} pt does not fit in {self.width:g} × {self.height:g} mm. "
                "A style's width and height are in mm."
            )
        if self.font not in (
            None,
            *font_manager.font_family_aliases,
            *font_manager.get_font_names(),
        ):
            raise InputError(
                f"must be installed, but matplotlib finds no {self.font!r}.", option="font"
            )

    @property
    def small(self) -> float:
        """The size of secondary type, in points."""
        return round(self.size * 6 / 7, 1)

    @property
    def line(self) -> float:
        """The width of an ordinary line, in points."""
        return self.size / 9

    @property
    def rc(self) -> dict[Any, Any]:
        """The style as `rcParams`. It leaves the colours of type and background as they are."""
        settings = {
            "figure.figsize": (self.width / 25.4, min(0.68 * self.width, self.height) / 25.4),
            "figure.dpi": _SCREEN_DPI,
            "figure.constrained_layout.use": True,
            "font.size": self.size,
            "mathtext.fontset": "stix",  # a sans-serif italic I reads as a slash
            "axes.labelsize": self.size,
            "axes.titlesize": self.size,
            "axes.linewidth": 0.7 * self.line,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
            "lines.linewidth": 1.3 * self.line,
            "lines.markersize": 0.45 * self.size,
            "legend.fontsize": self.small,
            "legend.title_fontsize": self.small,
            "legend.frameon": False,
        }
        for axis in ("xtick", "ytick"):
            settings |= {
                f"{axis}.labelsize": self.small,
                f"{axis}.major.size": 0.35 * self.size,
                f"{axis}.major.width": 0.7 * self.line,
                f"{axis}.major.pad": 0.3 * self.size,
                f"{axis}.minor.size": 0.2 * self.size,
                f"{axis}.minor.width": 0.5 * self.line,
            }
        if self.font:
            settings["font.family"] = [self.font, "DejaVu Sans"]  # for characters that it lacks
        return settings

    def text(self, *, small: bool = False) -> dict[str, Any]:
        """Return keywords that set any matplotlib text in this style, as typed.

        Parameters
        ----------
        small : bool
            Whether to use the size of secondary type.

        Returns
        -------
        dict
            Keywords for `Axes.set_xlabel`, `Axes.text` and the like.

        Examples
        --------
        >>> STYLES["page"].text(small=True)["fontsize"]
        6.0
        """
        return {
            "fontfamily": self.rc.get("font.family", mpl.rcParams["font.family"]),
            "fontsize": self.small if small else self.size,
            "parse_math": False,
            "usetex": False,
        }


STYLES = {
    "column": Style(width=89, size=7),
    "page": Style(width=183, size=7),
    "large": Style(width=183, size=11.5),
    "slide": Style(width=300, size=18, height=160),
}
_current: ContextVar[Style | None] = ContextVar("style", default=None)


class StyledFigure(Figure):
    """A figure that remembers its style, for the panels drawn on it."""

    style: Style

    def _ipython_display_(self) -> None:
        # A plain figure that ends a notebook cell is shown twice: as the value, and by pyplot.
        import matplotlib.pyplot as plt
        from IPython.display import Image, display

        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=_SCREEN_DPI)
        display(Image(picture.getvalue()))
        plt.close(self)


@contextmanager
def style(style: Style | str = "page") -> Iterator[Style]:
    """Apply a style to all that is drawn in a `with` block, plain matplotlib included.

    Parameters
    ----------
    style : {"column", "page", "large", "slide"} or Style
        The style.

    Yields
    ------
    Style
        The same style.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> with style("column"):
    ...     figure, ax = plt.subplots()
    ...     ax.set_xlabel("Temperature").get_fontsize()
    7.0
    """
    chosen = choose_style(style)
    token = _current.set(chosen)
    try:
        with applied(chosen.rc):
            yield chosen
    finally:
        _current.reset(token)


@contextmanager
def applied(settings: dict[Any, Any]) -> Iterator[None]:
    """Apply some `rcParams` for a while, and then restore those alone.

    `rc_context` would restore all of them. A notebook's first figure switches on "interactive",
    and with that undone no later figure is shown.
    """
    before = {key: mpl.rcParams[key] for key in settings}
    mpl.rcParams.update(settings)
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def choose_style(given: Style | str | None, default: str = "page") -> Style:
    """Return the style given, or else that of the enclosing `with` block, or else the default."""
    if given is None:
        return _current.get() or STYLES[default]
    if isinstance(given, Style):
        return given
    check_choice("style", given, STYLES)
    return STYLES[given]


def whole_figure(drawn: Figure | Axes) -> Figure:
    """Return the figure itself, even for axes that lie in a subfigure."""
    figure = drawn.figure.figure
    assert isinstance(figure, Figure)
    return figure


def new_figure(style: Style, height: float) -> StyledFigure:
    """Return an empty pyplot figure of the style's width, and of `height` mm."""
    import matplotlib.pyplot as plt

    size = (style.width / 25.4, height / 25.4)
    figure = plt.figure(figsize=size, dpi=_SCREEN_DPI, FigureClass=StyledFigure)
    assert isinstance(figure, StyledFigure)
    pad = 0.45 * style.size / 72
    figure.set_layout_engine("constrained", w_pad=pad, h_pad=pad, hspace=0)
    figure.style = style
    return figure


def subplots(
    rows: int = 1,
    columns: int = 1,
    *,
    style: Style | str | None = None,
    height: float | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """Return a figure of a style's exact width and a grid of axes, whose panels take that style.

    Parameters
    ----------
    rows, columns : int
        The shape of the grid.
    style : {"column", "page", "large", "slide"} or Style, optional
        By default that of the enclosing `with gi.plot.style(...)`, or else "page".
    height : float, optional
        The figure's height in mm.
    **options
        Keywords for `matplotlib.figure.Figure.subplots`.

    Returns
    -------
    figure : Figure
        The figure.
    axes : Axes or array of Axes
        As `matplotlib.pyplot.subplots` returns them.

    Examples
    --------
    >>> figure, (left, right) = subplots(1, 2, style="page", height=60)
    >>> round(figure.get_figwidth() * 25.4)
    183
    """
    look = choose_style(style)
    if check_integer("rows", rows, 1) * check_integer("columns", columns, 1) > _MOST_AXES:
        raise TooLargeError(f"A figure holds up to {_MOST_AXES} panels, not {rows} × {columns}.")
    if height is None:
        height = min(0.68 * look.width * rows / columns, look.height)
    check_positive("height", height)
    with applied(look.rc):
        figure = new_figure(look, height)
        grid = figure.subplots(rows, columns, **options)
    for ax in figure.axes:
        style_ticks(ax, look)
    return figure, grid


def style_ticks(ax: Axes, style: Style) -> None:
    """Fix the style of ticks, which matplotlib makes late, when other settings may be in force."""
    rc, family = style.rc, style.text()["fontfamily"]
    for which in ("major", "minor"):
        size, width = rc[f"xtick.{which}.size"], rc[f"xtick.{which}.width"]
        ax.tick_params(which=which, length=size, width=width, labelfontfamily=family)
        ax.tick_params(which=which, labelsize=style.small, pad=rc["xtick.major.pad"])
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set(fontsize=style.small, fontfamily=family)
        axis.label.set(fontsize=style.size, fontfamily=family)


def style_of(ax: Axes | None, given: Style | str | None, default: str) -> Style | None:
    """Return the style for a panel, or None if it is to follow `rcParams` alone."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    if ax is None or given is not None:
        return choose_style(given, default)
    figure = whole_figure(ax)
    return figure.style if isinstance(figure, StyledFigure) else None


def style_from_settings() -> Style:
    """Return a style with the size of type that `rcParams` now give."""
    size = mpl.rcParams["font.size"]
    return Style(width=12 * size, size=size, height=12 * size)


def chart_axes(ax: Axes | None = None, style: Style | str | None = None) -> tuple[Axes, Style]:
    """Return axes whose spines and ticks match a style, and that style.

    Parameters
    ----------
    ax : Axes, optional
        By default, those of a new figure.
    style : {"column", "page", "large", "slide"} or Style, optional
        By default that of the figure which holds `ax`, or else "column".

    Returns
    -------
    ax : Axes
        The axes.
    style : Style
        Its `text()` gives the keywords for labels.

    Examples
    --------
    >>> ax, look = chart_axes(style="column")
    >>> ax.set_xlabel("Cost in $", **look.text()).get_fontsize()
    7.0
    """
    look = style_of(ax, style, "column") or style_from_settings()
    if ax is None:
        _, ax = subplots(style=look)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_linewidth(0.7 * look.line)
    style_ticks(ax, look)
    return ax, look

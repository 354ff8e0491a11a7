"""Presets, colours and type. Every artist gets them as arguments: no global setting changes."""

import io
import numbers
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from .._utils.errors import TooLargeError, check_choice, check_integer

POINTS_PER_MM = 72 / 25.4
SCREEN_DPI = 150  # at matplotlib's 100, journal type is too small to read in a notebook
_MOST_AXES = 400

# Okabe and Ito's colour-blind-safe hues, dark and light in turn so that neighbours differ in grey.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")
INDUCED = "#d55e00"  # kept for what a model lacks, and always dashed or shaded as well
INK = "#1b2129"
SLATE = "#4b5563"
GREY = "#8b929c"
GHOST = "#d5d9de"


def check_positive(name: str, value: object) -> None:
    if not (isinstance(value, numbers.Real) and 0 < float(value) < float("inf")):
        raise ValueError(f"{name} must be positive, not {value!r}.")


@dataclass(frozen=True)
class Style:
    """A figure's width and greatest height in mm, its type size in points, and its font.

    `font=None` takes DejaVu Sans, which comes with matplotlib and supplies what any other lacks.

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
            check_positive(f"A style's {name}", getattr(self, name))
        if min(self.width, self.height) * POINTS_PER_MM < 10 * self.size:
            raise ValueError(
                f"Type of {self.size:g} pt does not fit in {self.width:g} × {self.height:g} mm. "
                "A style's width and height are in mm."
            )
        if self.font is not None and self.font not in _installed_fonts():
            raise ValueError(f"matplotlib finds no font named {self.font!r}: install it first.")

    @property
    def small(self) -> float:
        """The size of secondary type."""
        return round(self.size * 6 / 7, 1)

    @property
    def letter(self) -> float:
        """The size of a panel's letter."""
        return 8 / 7 * self.size

    @property
    def line(self) -> float:
        """The width of an ordinary line, in points."""
        return self.size / 9

    @property
    def family(self) -> tuple[str, ...]:
        """Fonts in the order tried for each character."""
        return (self.font, "DejaVu Sans") if self.font else ("DejaVu Sans",)

    def text(self, *, small: bool = False) -> dict[str, Any]:
        """Keywords for any matplotlib text, under which it appears as typed."""
        return {
            "fontfamily": list(self.family),
            "fontsize": self.small if small else self.size,
            "color": INK,
            "parse_math": False,
            "usetex": False,
        }


STYLES = {
    "column": Style(width=89, size=7),
    "page": Style(width=183, size=7),
    "large": Style(width=183, size=11.5),
    "slide": Style(width=300, size=18, height=160),
}


class Page(Figure):
    """A figure that remembers its style, for the panels drawn on it."""

    style: Style

    def _ipython_display_(self) -> None:
        # A plain figure that ends a notebook cell is shown twice: as the value, and by pyplot.
        import matplotlib.pyplot as plt
        from IPython.display import Image, display

        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=SCREEN_DPI)
        display(Image(picture.getvalue()))
        plt.close(self)


@cache
def _installed_fonts() -> frozenset[str]:
    return frozenset(font_manager.get_font_names())


def resolve(style: Style | str | None, ax: Axes | None = None, default: str = "column") -> Style:
    """The style asked for, or else that of the figure which holds `ax`, or else the default."""
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    if isinstance(style, Style):
        return style
    if style is not None:
        check_choice("style", style, STYLES)
        return STYLES[style]
    if ax is None:
        return STYLES[default]
    figure = ax.figure.figure
    if isinstance(figure, Page):
        return figure.style
    return replace(STYLES[default], size=mpl.rcParams["font.size"])


def new_page(style: Style, height: float, layout: str = "none") -> Page:
    """An empty pyplot figure of the style's width and of `height` points."""
    import matplotlib.pyplot as plt

    size = (style.width / 25.4, height / 72)
    page = plt.figure(
        figsize=size, dpi=SCREEN_DPI, facecolor="white", layout=layout, FigureClass=Page
    )
    assert isinstance(page, Page)
    page.style = style
    return page


def subplots(
    rows: int = 1,
    columns: int = 1,
    *,
    style: Style | str = "page",
    height: float | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """A figure of a preset's exact width with a grid of axes, whose panels take its type size.

    `height` is in mm, and other keywords go to `matplotlib.figure.Figure.subplots`.

    Examples
    --------
    >>> figure, (left, right) = subplots(1, 2, style="page", height=60)
    >>> round(figure.get_figwidth() * 25.4)
    183
    """
    look = resolve(style)
    if check_integer("rows", rows, 1) * check_integer("columns", columns, 1) > _MOST_AXES:
        raise TooLargeError(f"A figure holds up to {_MOST_AXES} panels, not {rows} × {columns}.")
    if height is None:
        height = min(0.68 * look.width * rows / columns, look.height)
    check_positive("height", height)
    page = new_page(look, height * POINTS_PER_MM, layout="constrained")
    return page, page.subplots(rows, columns, **options)


def chart_axes(ax: Axes | None = None, style: Style | str | None = None) -> tuple[Axes, Style]:
    """Axes dressed for an ordinary chart, on a new figure if none are given, and their style.

    Examples
    --------
    >>> ax, look = chart_axes(style="column")
    >>> ax.set_xlabel("Price in $", **look.text()).get_fontsize()
    7.0
    """
    look = resolve(style, ax)
    if ax is None:
        _, ax = subplots(style=look)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(linewidth=0.7 * look.line, color=INK)
    ax.tick_params(
        labelsize=look.small,
        labelfontfamily=list(look.family),
        colors=INK,
        width=0.7 * look.line,
        length=0.35 * look.size,
        pad=0.3 * look.size,
    )
    ax.tick_params(which="minor", colors=INK, width=0.5 * look.line, length=0.2 * look.size)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set(fontsize=look.small, fontfamily=list(look.family))
    return ax, look


def legend(ax: Axes, style: Style, **options: Any) -> Legend:
    """A frameless legend whose labels appear as typed."""
    font = {"family": list(style.family), "size": style.small}
    box = ax.legend(**{"frameon": False, "prop": font, "handlelength": 1.4} | options)
    for label in box.get_texts():
        label.set(**style.text(small=True))
    return box


def tint(colour: str, alpha: float = 0.2) -> dict[str, Any]:
    """Paint for a shape: a pale fill within an outline."""
    return {"fill": (*to_rgb(colour), alpha), "stroke": colour}


def shade(colour: str, amount: float = 0.42) -> str:
    """A colour darkened until type set in it reads on white and on its own tint."""
    red, green, blue = (channel * (1 - amount) for channel in to_rgb(colour))
    return to_hex((red, green, blue))

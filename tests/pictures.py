"""What the tests of drawings have in common: reading a finished figure as a viewer would."""

import itertools

import matplotlib.pyplot as plt
import pytest
from matplotlib.path import Path
from matplotlib.text import Text


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def _axes(drawn):
    return drawn.figure.axes + [inner for ax in drawn.figure.axes for inner in ax.child_axes]


def texts(drawn):
    return [text.get_text() for ax in _axes(drawn) for text in ax.texts]


def prose(drawn):
    """All the words on a figure, without their line breaks."""
    return " ".join(" ".join(text.get_text() for text in drawn.figure.findobj(Text)).split())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def collections(ax, label):
    return [artist for artist in ax.collections if artist.get_label() == f"_{label}"]


def count(ax, label):
    """How many lines, shapes or dots have a label."""
    return sum(max(len(c.get_paths()), len(c.get_offsets())) for c in collections(ax, label))


def holds(path, point):
    """Whether a region's path covers a point. Its inner loops are holes."""
    return sum(Path(loop).contains_point(point) for loop in _loops(path)) % 2 == 1


def _loops(path):
    starts = [*(path.codes == Path.MOVETO).nonzero()[0], len(path)]
    return [path.vertices[start:stop] for start, stop in itertools.pairwise(starts)]


def assert_legible(drawn, smallest=5):
    """No type overlaps other type or is too small, and none leaves the page."""
    figure = drawn.figure.figure
    figure.set_dpi(300)
    figure.draw_without_rendering()
    words = [text for ax in _axes(drawn) for text in ax.texts]
    words += [text for ax in figure.axes if ax.get_legend() for text in ax.get_legend().get_texts()]
    assert min((text.get_fontsize() for text in words), default=smallest) >= smallest
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in words]
    for (one, here), (other, there) in itertools.combinations(boxes, 2):
        assert not here.padded(-2).overlaps(there.padded(-2)), (one, other)
    for name, box in boxes:
        assert figure.bbox.contains(*box.min), name
        assert figure.bbox.contains(*box.max), name

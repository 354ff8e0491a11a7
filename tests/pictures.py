"""What the tests of drawings have in common: reading a finished figure as a viewer would."""

import itertools

import matplotlib.pyplot as plt
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def texts(drawn):
    return [text.get_text() for ax in drawn.figure.axes for text in ax.texts]


def patches(ax, role):
    return [patch for patch in ax.patches if patch.get_label() == f"_{role}"]


def count(ax, role):
    """How many separate shapes or lines play a role."""
    return sum(int((patch.get_path().codes == 1).sum()) for patch in patches(ax, role))


def holds(patch, ax, point):
    """Whether a patch paints a point in data coordinates. Its inner loops are holes."""
    from matplotlib.path import Path

    loops = patch.get_path().to_polygons(patch.get_transform())
    return sum(Path(loop).contains_point(ax.transData.transform(point)) for loop in loops) % 2 == 1


def assert_legible(drawn, smallest=5):
    """No type overlaps other type or is too small, and nothing leaves the page."""
    figure = drawn.figure.figure
    figure.set_dpi(300)
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()
    words = [text for ax in figure.axes for text in ax.texts]
    assert min(text.get_fontsize() for text in words) >= smallest
    boxes = [(text.get_text(), text.get_window_extent(renderer)) for text in words]
    for (one, here), (other, there) in itertools.combinations(boxes, 2):
        assert not here.padded(-1).overlaps(there.padded(-1)), (one, other)
    boxes += [
        (p.get_label(), p.get_window_extent(renderer)) for a in figure.axes for p in a.patches
    ]
    for name, box in boxes:
        assert figure.bbox.contains(*box.min), name
        assert figure.bbox.contains(*box.max), name

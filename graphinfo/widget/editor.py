"""The widget: it keeps the graph, takes the browser's edits, and sends back what to show."""

from collections.abc import Hashable
from itertools import count
from pathlib import Path
from typing import Any

import anywidget
import networkx as nx
import numpy as np
import traitlets
from matplotlib.figure import Figure

from .. import plot
from .._utils.errors import ConvergenceError, TooLargeError, check_choice, check_known
from ..information.analysis import connected_information
from ..information.planning import Budget
from ..information.result import ConnectedInformation
from ..information.source import as_source
from ..plot.layouts import Positions, points_of
from ..plot.styles import whole_figure
from ..plot.subject import read
from ..structure import Order, as_family
from . import scene
from .presets import preset_graph, preset_names

MOST_VERTICES = 60
_START = "As given"
_BUDGET = Budget(seconds=2)  # an atom: a click must not hold up the notebook


class Explorer(anywidget.AnyWidget):
    """What `explore` returns. Its methods make the same edits as the mouse does."""

    _esm = Path(__file__).with_name("editor.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("editor.css").read_text(encoding="utf-8")
    view = traitlets.Dict().tag(sync=True)

    def __init__(
        self, graph: nx.Graph | None, data: Any, order: Order | None, pos: Positions | None
    ) -> None:
        if graph is None and data is not None:
            graph = nx.empty_graph(as_source(data).variables)
        if not isinstance(graph, nx.Graph):
            raise TypeError(
                "Call explore(graph, data) with an nx.Graph, such as nx.Graph(edges), or with None "
                "to start from the data's variables and no edges."
            )
        if len(graph) > MOST_VERTICES:
            raise TooLargeError(
                f"explore takes up to {MOST_VERTICES} vertices, not {len(graph):,}. "
                "Pass a subgraph, or draw the whole with gi.plot.graph."
            )
        family = read(graph, order).family
        self._data = None if data is None else as_source(data, family.variables).data
        # Results list variables in the data's order, so the graph is kept in that order too.
        known = () if self._data is None else self._data.variables
        self._start = nx.empty_graph([name for name in known if name in graph])
        self._start.update(family.with_order(2).graph())
        self._start.graph.update(graph.graph, order=family.order)
        self._graph, self._start_pos = self._start, pos
        points_of(family, pos)  # a bad pos is refused before a widget is opened
        super().__init__()
        self.on_msg(self._receive)
        self.use_preset(_START)

    def __repr__(self) -> str:
        return f"<An editor, in a running notebook. {self._subject.summary()}>"

    @property
    def graph(self) -> nx.Graph:
        """A copy of the current graph, with its order in `graph.graph["order"]`."""
        return self._graph.copy()

    @property
    def pos(self) -> dict[Hashable, tuple[float, float]]:
        """Where the vertices now are."""
        points = self._points.tolist()
        return {name: (x, -y) for name, (x, y) in zip(self._graph, points, strict=True)}

    @property
    def hidden(self) -> list[Hashable]:
        """The vertices that are summed out."""
        return [name for name in self._graph if name in self._hidden]

    @property
    def result(self) -> ConnectedInformation | None:
        """The current graph's connected information; None without data, or if out of reach."""
        return self._result

    def figure(self, *, style: plot.Style | str = "page") -> Figure:
        """A publication figure of the graph as arranged, or of what its hidden vertices induce."""
        if not self._hidden:
            shown = self._graph if self._result is None else self._result
            return plot.figure(shown, pos=self.pos, style=style)
        ax = plot.obstruction(self._graph, hidden=self.hidden, pos=self.pos, style=style)
        return whole_figure(ax)

    def toggle_edge(self, one: Hashable, other: Hashable) -> None:
        """Join two vertices, or part them if they are joined."""
        check_known([one, other], self._graph, "the graph")
        if one == other:
            raise ValueError(f"An edge needs two different vertices, not {one!r} twice.")
        joined = self._graph.has_edge(one, other)
        (self._graph.remove_edge if joined else self._graph.add_edge)(one, other)
        self._analyse()

    def toggle_hidden(self, vertex: Hashable) -> None:
        """Sum a vertex out, or bring it back."""
        check_known([vertex], self._graph, "the graph")
        self._hidden ^= {vertex}
        self._redraw()

    def use_order(self, order: Order) -> None:
        """Match the graph's cliques of up to this many vertices."""
        self._graph.graph["order"] = as_family(self._graph, order).order
        self._analyse()

    def use_preset(self, name: str) -> None:
        """Replace the edges by a preset's, such as "Cycle" or "Figure 3"."""
        check_choice("name", name, self._presets())
        order = self._graph.graph["order"]
        if name == _START:
            self._graph = self._start.copy()
        else:
            self._graph = preset_graph(name, list(self._graph), self._data is not None)
        self._graph.graph["order"] = order
        self._hidden: set[Hashable] = set()
        self._arrange(self._start_pos if name == _START else None)
        self._analyse()

    def _presets(self) -> list[str]:
        return [_START, *preset_names(len(self._graph), self._data is not None)]

    def _arrange(self, pos: Positions | None = None) -> None:
        points = points_of(as_family(self._graph, 2), pos)
        if pos is None and not self._graph.number_of_edges():  # a ring leaves room for any edge
            points = points_of(as_family(nx.cycle_graph(len(points))), None)
        self._points = scene.to_screen(points, unit_edges=pos is None)

    def _add_vertex(self) -> None:
        self._graph.add_node(next(name for name in count(1) if name not in self._graph))
        spots = (
            np.mgrid[40 : scene.SIZE[0] - 30 : 40, 40 : scene.SIZE[1] - 30 : 40].reshape(2, -1).T
        )
        clearance = np.linalg.norm(spots[:, None] - self._points, axis=2).min(axis=1)
        self._points = np.vstack([self._points, spots[np.argmax(np.minimum(clearance, 110))]])
        self._analyse()

    def _analyse(self) -> None:
        self._result, problem = None, ""
        if self._data is not None:
            try:
                self._result = connected_information(
                    self._data, self._graph, method="exact", budget=_BUDGET
                )
            except TooLargeError:
                problem = "Too large to solve while editing: try gi.connected_information."
            except ConvergenceError as error:
                problem = str(error)
        self._subject = read(self._graph if self._result is None else self._result)
        self._findings = scene.findings(self._subject) | {"problem": problem}
        self._redraw()

    def _redraw(self) -> None:
        hidden = self._subject.family.positions(self.hidden)
        order = self._graph.graph["order"]
        self.view = {
            **scene.drawing(self._subject, self._points, hidden),
            **self._findings,
            "order": order,
            "orders": list(dict.fromkeys([2, 3, 4, order, "all"])),
            "presets": self._presets(),
            "growable": self._data is None and len(self._graph) < MOST_VERTICES,
        }

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        names = list(self._graph)
        match message:
            case {"edge": [one, other]}:
                self.toggle_edge(names[one], names[other])
            case {"hide": vertex}:
                self.toggle_hidden(names[vertex])
            case {"move": vertex, "to": point}:
                self._points[vertex] = np.clip(point, scene.RADIUS, scene.SIZE - scene.RADIUS)
                self._redraw()
            case {"order": order}:
                self.use_order(order)
            case {"preset": name}:
                self.use_preset(name)
            case {"command": "tidy"}:
                self._arrange()
                self._redraw()
            case {"command": "add"} if self.view["growable"]:
                self._add_vertex()

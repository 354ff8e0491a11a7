"""The tree of atoms, with a separator on each link."""

import heapq
from dataclasses import dataclass

import networkx as nx
import numpy as np
from matplotlib.path import Path

from .._utils.text import listing, plural
from .lettering import paragraph, word
from .maps import hues, key
from .sketch import Sketch, column, overlay, rounded, shapes
from .style import GREY, INK, SLATE, Style, shade, tint
from .subject import Subject

_MOST_BOXES = 24


def atom_tree(subject: Subject, style: Style, width: float, height: float) -> Sketch:
    """As much of the tree as fits, grown outwards from the leading atom."""
    tree, parents = nx.empty_graph(len(subject.atoms)), subject.decomposition.atom_tree.parents
    tree.add_edges_from((parent, child) for child, parent in enumerate(parents) if parent >= 0)
    grown = _grow(subject, tree)
    names = (name for atom in grown for name in subject.family.labels(subject.atoms[atom][:8]))
    longest = max(word(f"{name},", style).width for name in names)
    narrowest = np.clip(longest, 4.5 * style.size, 9.5 * style.size)
    for count in range(len(grown), 0, -1):
        shown = nx.empty_graph(grown[:count])
        shown.add_edges_from(edge for edge in tree.edges(sorted(grown[:count])) if edge[1] in shown)
        root = nx.center(shown)[0]
        leaves = max(sum(degree == 1 for atom, degree in shown.degree if atom != root), 1)
        slot = np.clip(width / leaves - 2 * style.size, narrowest, 20 * style.size)
        sketch = _Branches(subject, tree, shown, style, slot).below(root, None)
        remarks = [subject.summary(), *subject.remarks]
        if count < len(tree):
            remarks.insert(1, f"The {count} around the leading one are shown.")
        sketch = column([sketch, key([], remarks, style, width)], style.size)
        if sketch.width <= width and sketch.height <= height:
            break
    return sketch


def _grow(subject: Subject, tree: nx.Graph) -> list[int]:
    """Atoms in the order that they are worth showing, each next to an earlier one."""
    rank = {atom: place for place, atom in enumerate(subject.ranked)}
    ranks = [(rank.get(atom, len(rank)), number) for number, atom in enumerate(subject.atoms)]
    waiting = [min(ranks)]
    grown: list[int] = []
    while waiting and len(grown) < _MOST_BOXES:
        grown.append(heapq.heappop(waiting)[1])
        for other in tree[grown[-1]]:
            if other not in grown:
                heapq.heappush(waiting, ranks[other])
    return grown


@dataclass
class _Branches:
    """Subtrees, each drawn with the top of its root's box at the origin."""

    subject: Subject
    tree: nx.Graph
    shown: nx.Graph
    style: Style
    slot: float

    def below(self, atom: int, parent: int | None) -> Sketch:
        size = self.style.size
        box = self._box(atom).at(0, 0, up=1)
        children = [child for child in sorted(self.shown[atom]) if child != parent]
        branches = [self._hung(child, atom) for child in children]
        if not branches:
            return box
        lefts = np.cumsum([0] + [branch.width + 0.7 * size for branch in branches[:-1]])
        stems = lefts - [branch.box[0] for branch in branches]
        stems -= np.median(stems)
        bar = box.box[1] - 0.7 * size * (len(branches) > 1)
        paths = [Path([(0, box.box[1]), (0, bar), (stem, bar)]) for stem in stems]
        moved = (branch.moved(stem, bar) for branch, stem in zip(branches, stems, strict=True))
        return self._lines(paths) + box + overlay(moved)

    def _hung(self, child: int, parent: int) -> Sketch:
        """A link with its separator, and the subtree beneath."""
        subject, style, size = self.subject, self.style, self.style.size
        part = tuple(sorted(set(subject.atoms[parent]).intersection(subject.atoms[child])))
        names = listing(subject.family.labels(part), 4) if part else "nothing shared"
        lines = [paragraph(names, style, self.slot, INK if part else GREY, size=style.small)]
        if subject.bits and len(part) > 1:
            lines.append(word(subject.value(part, -1), style, size=style.small, bold=True))
        label = column(lines, 0).at(0, -0.85 * size, up=1)
        ground = rounded(np.add(label.box, [-2, 0, 2, 0]), 0.12 * size, 0.12 * size)
        tag = shapes("link", [ground], fill="white", stroke=INK, weight=0.6 * style.line)
        bottom = label.box[1] - 0.85 * size
        stem = self._lines([Path([(0, 0), (0, bottom)])])
        return stem + tag + label + self.below(child, parent).moved(0, bottom)

    def _box(self, number: int) -> Sketch:
        subject, style = self.subject, self.style
        atom = subject.atoms[number]
        colour = hues(subject).get(atom, GREY) if len(atom) > 1 else GREY
        lines = [paragraph(listing(subject.family.labels(atom), 8), style, self.slot)]
        if subject.bits:
            lines.append(word(subject.value(atom), style, shade(colour), bold=True))
            lines.append(paragraph(subject.detail(atom), style, self.slot, size=style.small))
        if unseen := self.tree.degree[number] - self.shown.degree[number]:
            lines.append(word(f"+ {plural(unseen, 'link')}", style, SLATE, size=style.small))
        text = column(lines, 0.05 * style.size)
        ground = rounded(np.add(text.box, [-2, 0, 2, 0]), 0.35 * style.size, 0.6 * style.size)
        return shapes("region", [ground], **tint(colour), weight=0.8 * style.line) + text

    def _lines(self, paths: list[Path]) -> Sketch:
        return shapes("branch", paths, stroke=SLATE, weight=self.style.line)

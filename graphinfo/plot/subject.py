"""One view of everything that can be drawn: a graph, a decomposition, a result or a bootstrap."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from .._utils.text import braces, plural
from ..data import Distribution
from ..inference import Bootstrap
from ..information.result import ConnectedInformation
from ..learning import Assessment
from ..structure import Cut, Decomposition, Family, Order, Repair, decompose, describe_order
from .lettering import decimals_for, number
from .style import PALETTE

Part = tuple[int, ...]  # sorted positions of variables
WHOLE: Part = (-1,)  # the key of the whole graph's value, even if the graph is one atom


@dataclass(frozen=True)
class Subject:
    """A decomposition and whatever numbers go with it, by part. A separator's are for one link.

    With a bootstrap, `bits` are its bias-corrected estimates, which its `intervals` surround.
    `recurrence` is the share of resamples in which an atom, and on average its edges, were learned.
    """

    decomposition: Decomposition
    bits: dict[Part, float] = field(default_factory=dict)
    errors: dict[Part, float] = field(default_factory=dict)
    intervals: dict[Part, tuple[float, float]] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    recurrence: dict[Part, tuple[float, float]] = field(default_factory=dict)

    @property
    def family(self) -> Family:
        return self.decomposition.family

    @property
    def atoms(self) -> list[Part]:
        return self.decomposition.atom_tree.atoms

    @cached_property
    def links(self) -> Counter[Part]:
        """The number of links that each non-empty separator is on."""
        return Counter(filter(None, self.decomposition.atom_tree.separators))

    @cached_property
    def colours(self) -> dict[Part, str]:
        """Each atom takes the hue least used at its vertices, then the one least used overall."""
        used = np.zeros((len(self.family.variables), len(PALETTE)), dtype=int)
        overall = np.zeros(len(PALETTE))
        colours = {}
        for atom in self.atoms:
            choice = np.lexsort([overall, used[list(atom)].sum(axis=0)])[0]
            used[list(atom), choice] += len(atom)  # sharing a hue with a large atom misleads most
            overall[choice] += len(atom) > 1
            colours[atom] = PALETTE[choice]
        return colours

    @cached_property
    def ranked(self) -> list[Part]:
        """Atoms of two or more variables: the most informative first, or else the largest."""
        joined = [atom for atom in self.atoms if len(atom) > 1]
        return sorted(joined, key=self.importance, reverse=True)

    def importance(self, part: Part) -> float:
        """Its bits, or without any its size. Rounding lets equal values keep their order."""
        bits = self.bits.get(part, len(part))
        return 0.0 if math.isnan(bits) else round(bits, 12)

    @cached_property
    def decimals(self) -> int:
        """Enough for the leading atoms, but no more than show the total to four figures."""
        if not self.bits:
            return 0
        most = min(decimals_for([self.bits[WHOLE] / 100]), 6)
        return decimals_for([self.bits[atom] for atom in self.ranked[:12]], most)

    def name(self, part: Iterable[int], most: int = 6) -> str:
        return braces(self.family.labels(part), most)

    def value(self, part: Part, factor: float = 1) -> str:
        """A part's bits as text, with the Monte Carlo error of an estimate."""
        error = self.errors.get(part, 0.0)
        decimals = max(self.decimals, decimals_for([10 * error]) if error else 0)
        text = number(factor * self.bits[part], decimals)
        return f"{text} ± {number(error, decimals)}" if error else text

    def ends(self, part: Part) -> tuple[float, float]:
        value, error = self.bits[part], self.errors.get(part, 0.0)
        return self.intervals.get(part, (value - error, value + error))

    def detail(self, part: Part) -> str:
        """How far to trust a part's value: its interval or its recurrence, if either is known."""
        if part in self.recurrence:
            return f"recurs in {self.recurrence[part][0]:.0%}"
        if part not in self.intervals:
            return ""
        low, high = (number(end, self.decimals) for end in self.intervals[part])
        return f"[{low}, {high}]"

    def summary(self) -> str:
        """One sentence with the total, the size and the order."""
        alone = len(self.atoms) - len(self.ranked)
        size = (
            f"{plural(len(self.family.variables), 'variable')} in "
            f"{plural(len(self.atoms), 'atom')}{f' ({alone:,} of one variable)' * bool(alone)} "
            f"{describe_order(self.family.order)}"
        )
        if not self.bits:
            return f"{size}."
        value = "" if math.isnan(self.bits[WHOLE]) else self.value(WHOLE)
        total = f"{value} {self.detail(WHOLE)}".strip()
        return f"{size}: {total} bits in all."


def edges_of(family: Family, part: Part | None = None) -> list[Part]:
    """The graph's edges by position, or those within `part`."""
    members = set(part or range(len(family.variables)))
    rows = ((one, members & family.neighbours[one]) for one in sorted(members))
    return [(one, other) for one, around in rows for other in sorted(around) if one < other]


def read(subject: Any, order: Order | None = None) -> Subject:
    """What the user passed to a panel."""
    drawn = _read(subject, order)
    if order is not None and order != drawn.family.order:
        raise ValueError(
            f"This was worked out {describe_order(drawn.family.order)}, and drawing cannot "
            f"change that. Drop order={order!r}, or pass the graph itself."
        )
    if not drawn.family.variables:
        raise ValueError("The graph has no vertices, so there is nothing to draw.")
    return drawn


def _read(subject: Any, order: Order | None) -> Subject:
    if isinstance(subject, Distribution):
        raise TypeError("Data alone cannot be drawn. Pass gi.connected_information(data, graph).")
    if isinstance(subject, Cut | Repair):
        return Subject(subject.after if isinstance(subject, Repair) else decompose(subject.family))
    if isinstance(subject, Bootstrap):
        return _from_bootstrap(subject)
    if isinstance(subject, Assessment):
        return _from_assessment(subject)
    if isinstance(result := getattr(subject, "result", subject), ConnectedInformation):
        return _from_result(result)
    found = getattr(subject, "decomposition", subject)
    return Subject(found if isinstance(found, Decomposition) else decompose(subject, order=order))


def _from_result(result: ConnectedInformation) -> Subject:
    frame, index = result.to_frame(correct=False), result.decomposition.family.index
    parts = [tuple(map(index.__getitem__, names)) for names in frame["variables"]]
    bits = dict(zip(parts, frame["value"], strict=True)) | {WHOLE: result.value}
    errors, remarks = {}, _learned(result)
    if result.monte_carlo_error:
        errors = dict(zip(parts, frame["monte_carlo_error"], strict=True))
        errors[WHOLE] = result.monte_carlo_error
        remarks += ("± is the standard error of an estimate by sampling.",)
    return Subject(result.decomposition, bits, errors, remarks=remarks)


def _from_assessment(found: Assessment) -> Subject:
    drawn = _from_result(found.result)
    remarks, recurrence = drawn.remarks, {}
    if held_out := found.held_out:
        decimals = decimals_for([held_out.value, 10 * held_out.error], 4)
        value, error = number(held_out.value, decimals), number(held_out.error, decimals)
        remarks += (f"On held-out rows: {value} ± {error} bits.",)
    for atom in drawn.ranked:
        if (names := frozenset(drawn.family.labels(atom))) in found.atoms:
            pairs = (frozenset(drawn.family.labels(pair)) for pair in edges_of(drawn.family, atom))
            recurrence[atom] = found.atoms[names], fmean(map(found.edges.__getitem__, pairs))
    if leading := [share for share, _ in recurrence.values()][: len(PALETTE)]:
        extent = " to ".join(dict.fromkeys(f"{x:.0%}" for x in (min(leading), max(leading))))
        atoms = f"{len(leading)} leading atoms recur" if len(leading) > 1 else "atom recurs"
        remarks += (f"The {atoms} in {extent} of the graphs learned from resamples.",)
    return replace(drawn, remarks=remarks, recurrence=recurrence)


def _from_bootstrap(bootstrap: Bootstrap) -> Subject:
    shape = Subject(bootstrap.result.decomposition)
    found = {WHOLE: (bootstrap.estimate, bootstrap.low, bootstrap.high)}
    for part, times in [*((atom, 1) for atom in shape.atoms), *shape.links.items()]:
        terms = bootstrap.separators if part in shape.links else bootstrap.atoms
        found[part] = tuple(np.divide(terms[frozenset(shape.family.labels(part))], times))
    remark = f"Bias-corrected, with {100 * bootstrap.confidence:g}% bootstrap intervals."
    if any(math.isnan(estimate) for estimate, _, _ in found.values()):
        remark += " Where the data are too sparse to correct, the estimate is n/a."
    return Subject(
        shape.decomposition,
        bits={part: estimate for part, (estimate, _, _) in found.items()},
        intervals={part: (low, high) for part, (_, low, high) in found.items()},
        remarks=(remark, *_learned(bootstrap.result)),
    )


def _learned(result: ConnectedInformation) -> tuple[str, ...]:
    remark = "The graph was learned: on the same data, values run high and no interval is valid."
    return (remark,) if result.learned else ()

"""The plan: each atom's route and cost, from the graph and the alphabet sizes alone."""

import itertools
import math
import numbers
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_choice
from .._utils.report import Report, Reported
from .._utils.text import braces, plural
from ..data import Scope, describe_cells
from ..solver import Route, namespace, routes
from ..structure import Decomposition, Family, describe_order, split
from .term_table import TermTable

_MOST_MARGINALS, _MOST_MARGINAL_CELLS = 300_000, 1 << 22  # an atom; a little more for each variable


@dataclass(frozen=True)
class Budget:
    """The most that solving one atom exactly may take, by the plan's rough estimate.

    `memory` is in bytes: by default 4 GB, or on a GPU what is free there.
    """

    seconds: float = 120.0
    memory: float | None = None

    def __post_init__(self) -> None:
        for limit in (self.seconds, 1 if self.memory is None else self.memory):
            if not (isinstance(limit, numbers.Real) and limit > 0):
                raise ValueError(f"A budget's limits must be positive numbers, not {limit!r}.")

    def memory_on(self, device: str) -> float:
        if self.memory is not None:
            return self.memory
        return 4e9 if device == "cpu" else namespace(device).cuda.Device().mem_info[1] * 0.9

    def allows(self, route: Route) -> bool:
        return route.seconds <= self.seconds and route.memory <= self.memory_on(route.device)


class Batch(NamedTuple):
    """Sets of variables of one shape: their numbers in the plan, and their positions, one a row.

    Variables with a single state hold no information, and are left out of `scopes`.
    """

    route: Route
    members: np.ndarray
    scopes: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Reported):
    """How each atom will be solved. `seconds` and `memory` (bytes) are rough, for two cores."""

    decomposition: Decomposition
    sizes: tuple[int, ...]
    batches: list[Batch]

    @property
    def seconds(self) -> float:
        return sum(batch.route.seconds * len(batch.members) for batch in self.batches)

    @property
    def memory(self) -> float:
        return max((batch.route.memory for batch in self.batches), default=0.0)

    @cached_property
    def links(self) -> dict[Scope, int]:
        """Each distinct separator, the empty one included, and how many links it is on."""
        return Counter(self.decomposition.atom_tree.separators[1:])

    @cached_property
    def terms(self) -> TermTable:
        """The rows of the table of terms, with no columns yet."""
        tree = self.decomposition.atom_tree
        return TermTable(self.decomposition.family.variables, tree.atoms, self.links)

    @property
    def pairs(self) -> list[Scope]:
        """Variables that share a marginal: for each marginal, each with the next."""
        found: dict[Scope, None] = {}
        for route, _, scopes in self.batches:
            places = [pair for scope in route.marginals for pair in itertools.pairwise(scope)]
            ends = scopes[:, np.array(places, np.intp)].reshape(-1, 2)
            found |= dict.fromkeys(map(tuple, ends.tolist()))
        return list(found)

    @cached_property
    def separator_batches(self) -> list[Batch]:
        """Those of `links` that can hold information."""
        return _saturated(self.links, self.sizes, fewest=2)

    @cached_property
    def single_batches(self) -> list[Batch]:
        return _saturated(
            ((position,) for position in range(len(self.sizes))), self.sizes, fewest=1
        )

    @cached_property
    def homes(self) -> list[tuple[int, int]]:
        """For each atom, its batch and its row there."""
        homes = [(0, 0)] * len(self.decomposition.atom_tree.atoms)
        for number, batch in enumerate(self.batches):
            for row, atom in enumerate(batch.members.tolist()):
                homes[atom] = number, row
        return homes

    @cached_property
    def routes(self) -> list[Route]:
        """Each atom's route."""
        return [self.batches[number].route for number, _ in self.homes]

    def to_frame(self) -> pd.DataFrame:
        """One row an atom: its variables, route, rough seconds and bytes."""
        atoms = map(self.decomposition.family.labels, self.decomposition.atom_tree.atoms)
        rows = [
            (names, len(names), route.label, route.seconds, route.memory)
            for names, route in zip(atoms, self.routes, strict=True)
        ]
        return pd.DataFrame(rows, columns=["variables", "size", "route", "seconds", "bytes"])

    def _report(self) -> Report:
        frame = self.to_frame().sort_values("seconds", ascending=False, kind="stable")
        rows = [
            (braces(names, 8), route, f"{size:,}", _bytes(memory), _seconds(seconds))
            for names, size, route, seconds, memory in frame.head(20).itertuples(index=False)
        ]
        return Report(
            f"Plan for {plural(len(self.sizes), 'variable')} "
            f"{describe_order(self.decomposition.order)}: {plural(len(frame), 'atom')}, "
            f"roughly {_seconds(self.seconds)} and {_bytes(self.memory)}",
            ("atom", "route", "size", "memory", "time"),
            rows,
            [f"Counting comes on top. The joint table would have {describe_cells(self.sizes)}."],
            labels=2,
            omitted=len(frame) - len(rows),
        )


def make_plan(
    family: Family,
    sizes: Sequence[int],
    method: str = "auto",
    device: str = "cpu",
    budget: Budget | None = None,
    *,
    has_options: bool = True,
) -> Plan:
    """Split the family and route every atom, or raise `TooLargeError` for one that has no route.

    That offers `method=`, `device=` and `budget=` only if the user's call `has_options`.
    """
    check_choice("method", method, ("auto", "exact", "sampling"))
    namespace(device)
    if not isinstance(budget, Budget | None):
        raise TypeError(f"budget must be a gi.Budget(seconds=..., memory=...), not {budget!r}.")
    tree = split(family)
    by_shape = defaultdict(list)
    for number, atom in enumerate(tree.atoms):
        scope = _varying(atom, sizes)
        marginals = None
        if len(scope) > 1 and not family.is_saturated(scope):
            marginals = tuple(
                itertools.islice(family.marginals(scope), _MOST_MARGINALS + 20 * len(scope))
            )
        by_shape[tuple(map(sizes.__getitem__, scope)), marginals].append((number, scope))
    batches = []
    for (shape, marginals), members in by_shape.items():
        route = routes.closed_form(shape)
        if marginals is not None:
            names = family.labels(members[0][1])
            route = _choose_route(
                names, shape, marginals, method, device, budget or Budget(), has_options
            )
        batches.append(_batch(route, members))
    return Plan(Decomposition(family, tree), tuple(sizes), batches)


def _varying(scope: Scope, sizes: Sequence[int]) -> Scope:
    return tuple([position for position in scope if sizes[position] > 1])


def _batch(route: Route, members: list[tuple[int, Scope]]) -> Batch:
    numbers, scopes = zip(*members, strict=True)
    return Batch(route, np.array(numbers), np.array(scopes, dtype=np.intp))


def _saturated(scopes: Iterable[Scope], sizes: Sequence[int], fewest: int) -> list[Batch]:
    by_shape = defaultdict(list)
    for number, scope in enumerate(scopes):
        if len(scope := _varying(scope, sizes)) >= fewest:
            by_shape[tuple(map(sizes.__getitem__, scope))].append((number, scope))
    return [_batch(routes.closed_form(shape), members) for shape, members in by_shape.items()]


def _choose_route(
    names: Sequence[Hashable],
    shape: tuple[int, ...],
    marginals: tuple[Scope, ...],
    method: str,
    device: str,
    budget: Budget,
    has_options: bool,
) -> Route:
    def refusal(cause: str, *options: str) -> TooLargeError:
        sparser = "use a sparser graph" + " (gi.learn_graph finds one)" * has_options
        ways = [*options * has_options, f"{sparser}, a lower order or fewer variables"]
        return TooLargeError(
            f"The atom {braces(names, 8)} has {len(names):,} variables and "
            f"{describe_cells(shape)}. {cause} "
            f"You can {'; or '.join(ways)}."
        )

    cells = sum(math.prod(map(shape.__getitem__, scope)) for scope in marginals)
    if len(marginals) >= _MOST_MARGINALS + 20 * len(
        shape
    ) or cells > _MOST_MARGINAL_CELLS + 200 * len(shape):
        raise refusal(
            f"Its marginals are too many or too large to solve for: the limit is "
            f"{_MOST_MARGINALS:,} marginals with {_MOST_MARGINAL_CELLS:,} cells in all."
        )
    exact = [] if method == "sampling" else routes.exact_routes(shape, marginals, device)
    for route in exact:
        if budget.allows(route):
            return route
    is_pairwise = max(map(len, marginals)) <= 2
    if is_pairwise and method != "exact":
        return routes.sampling_route(shape, marginals)
    if method == "sampling":
        raise ValueError("method='sampling' fits pairs only. Use order=2, or method='exact'.")
    options = ["allow an estimate with method='auto'"] * is_pairwise
    if not exact:
        raise refusal("It is too large to solve exactly, and too densely joined.", *options)
    raise refusal(
        f"Solving it exactly would take roughly {_seconds(exact[0].seconds)} and "
        f"{_bytes(exact[0].memory)}, past the budget of {_seconds(budget.seconds)} and "
        f"{_bytes(budget.memory_on(exact[0].device))}.",
        "raise that with budget=gi.Budget(seconds=..., memory=...)",
        *["use a GPU with device='cuda'"] * (device == "cpu"),
        *options,
    )


def _seconds(seconds: float) -> str:
    if seconds < 1e-3:
        return "<1 ms"
    return _in_units(
        seconds, {"years": 3.16e7, "days": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
    )


def _bytes(memory: float) -> str:
    return _in_units(max(memory, 1e3), {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3})


def _in_units(amount: float, units: dict[str, float]) -> str:
    unit = next(name for name, size in units.items() if amount >= size)
    return f"{float(f'{amount / units[unit]:.2g}'):g} {unit}"

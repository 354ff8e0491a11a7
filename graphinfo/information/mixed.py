"""Mixed coordinates (§3.1.3): η for some sets of variables, and θ for all the others."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._utils.errors import ConvergenceError, TooLargeError
from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces
from ..data import Distribution
from ..solver import EXCLUDED, Basis, Fresh, Point, TableKernel, minimise
from ..structure import Family
from . import conversions as coordinates
from .coordinate_terms import Terms
from .table_terms import TableTerms

MOST_ETA = 5000  # Newton's method solves a dense system of this size at each step


@dataclass(frozen=True, repr=False, eq=False)
class Mixed(Reported):
    """A distribution's `eta` on the matched sets of variables, and its `theta` on the rest."""

    eta: Terms
    theta: Terms

    def to_frame(self) -> pd.DataFrame:
        """One row a coordinate, with its "symbol"."""
        parts = [terms for terms in (self.eta, self.theta) if terms] or [self.eta]
        frames = [terms.to_frame().assign(symbol=terms.symbol) for terms in parts]
        return pd.concat(frames, ignore_index=True)

    def _report(self) -> Report:
        reports = {"η": self.eta._report(), "θ": self.theta._report()}
        counts = {symbol: len(one.rows) + one.omitted for symbol, one in reports.items()}
        most = MOST_ROWS if sum(counts.values()) <= MOST_ROWS else MOST_ROWS // 2
        rows = [[symbol, *row] for symbol, one in reports.items() for row in one.rows[:most]]
        return replace(
            reports["θ"],
            headline=f"Mixed coordinates in 0/1 coding: {counts['η']:,} η and {counts['θ']:,} θ",
            header=["", "variables", "states", "value"],
            rows=rows,
            labels=3,
            omitted=sum(counts.values()) - len(rows),
        )


def split_coordinates(family: Family, eta: TableTerms, theta: TableTerms) -> Mixed:
    """η where the family matches a marginal, and θ elsewhere."""
    matched = np.zeros(eta.sets.shape, bool)
    steps = [
        stride * (size > 1) for stride, size in zip(matched.strides, matched.shape, strict=True)
    ]
    for marginal in family.marginals(range(len(family.variables))):
        matched.flat[sum(map(steps.__getitem__, marginal))] = True
    for step in filter(None, steps):  # and so is each subset
        halves = matched.reshape(-1, 2, step)
        halves[:, 0] |= halves[:, 1]
    return Mixed(eta.on(matched), theta.on(~matched))


def from_mixed_terms(eta: Terms, theta: Terms) -> Distribution:
    """The one distribution with these η and θ. A set of variables with neither has θ = 0."""
    if list(eta.states.items()) != list(theta.states.items()):
        raise ValueError("η and θ must have the same variables and states, in the same order.")
    if eta.coding != "0/1" or theta.coding != "0/1":
        raise ValueError("Mixed coordinates are in 0/1 coding, so ask for η and θ in that.")
    target, base = coordinates.as_table(eta, absent=np.nan), coordinates.energies(theta)
    given = np.isfinite(target)
    if (both := given & np.isfinite(coordinates.as_table(theta, absent=np.nan))).any():
        names = braces(coordinates.first_set(eta.states, both))
        raise ValueError(f"{names} has both an η and a θ. Give one for each set of variables.")
    if given.sum() == given.size - 1:
        return coordinates.from_eta_terms(eta)
    if given.sum() > MOST_ETA:
        raise TooLargeError(f"There are {given.sum():,} η to solve for; the limit is {MOST_ETA:,}.")
    if not all(((array >= 0) & (array <= 1 + 1e-12)).all() for array in eta.arrays().values()):
        raise ValueError("Each η is a probability, so it must lie between 0 and 1.")
    if not given.any():
        return coordinates.from_theta_terms(theta)
    axis = {name: place for place, name in enumerate(eta.states)}
    scopes = [tuple(sorted(map(axis.__getitem__, names))) for names in eta]
    target.flat[0] = 1
    table = _Tilted(Basis(target.shape, scopes), base.ravel(), target.ravel()).solve()
    return coordinates.as_distribution_like(theta, table.reshape(target.shape))


class _Tilted(TableKernel):
    """The full-table route, with the given θ held fixed and only the sets that have an η free."""

    def __init__(self, basis: Basis, base: np.ndarray, target: np.ndarray) -> None:
        super().__init__(basis)
        self._base, self._allowed = np.maximum(base, EXCLUDED), np.isfinite(base)
        self._free = np.flatnonzero(np.isfinite(target[self.places]))
        self._target = target[self.places[self._free]]

    def energies(self, theta: np.ndarray) -> np.ndarray:
        full = np.zeros((len(theta), len(self.places)))
        full[:, self._free] = theta
        return super().energies(full) + self._base

    def point(self, log_z: np.ndarray, tables: np.ndarray) -> Point:
        _, moments, products = super().point(log_z, tables)
        return Point(log_z, moments[:, self._free], lambda some: products(self._free[some]))

    def solve(self) -> np.ndarray:
        try:
            best = minimise(
                self.evaluate, self._target[None], self._start(), Fresh(len(self._free))
            )
        except ConvergenceError:
            raise ConvergenceError(
                "No distribution was found with these η. Check that they agree: for example, "
                "η for a pair can be no larger than η for either of its variables."
            ) from None
        return self.tables(best.theta, np.arange(1))[1]

    def _start(self) -> np.ndarray:
        """The flattest log P. Without their low orders, high-order θ put all mass in one cell."""
        uniform = self._allowed / self._allowed.sum()
        logs = np.where(self._allowed, self._base, 0)
        spread, pull = (
            self.point(np.zeros(1), table[None])
            for table in (uniform, uniform * (logs - uniform @ logs))
        )
        return -Fresh(len(self._free)).solve(spread, pull.moments, damping=1e-12)

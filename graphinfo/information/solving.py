"""Carrying out a plan: count each batch's marginals, fit it, and add up the information."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..data import NATS_PER_BIT, Scope, check_table_size
from ..solver import Joined, Support
from .batches import Fits, fit_batches
from .model import Model
from .planning import Batch, Plan
from .source import Source


@dataclass(frozen=True, eq=False)
class Solution:
    """A plan carried out. Arrays have one row a replicate of the source, and are in bits."""

    plan: Plan
    source: Source
    singles: np.ndarray  # each variable's entropy
    atoms: np.ndarray  # each atom's information
    separators: np.ndarray  # that of each of `plan.links`, counted once
    errors: np.ndarray  # each atom's Monte Carlo standard error
    fits: list[Fits]

    @property
    def total(self) -> np.ndarray:
        links = np.array(list(self.plan.links.values()), dtype=float)
        return np.maximum(self.atoms.sum(axis=1) - self.separators @ links, 0)

    @property
    def values(self) -> np.ndarray:
        """Each replicate's information for each row of `plan.terms`."""
        return np.column_stack([self.total, self.atoms, self.separators])

    @property
    def residual(self) -> float:
        """The largest difference between a cell of a fitted marginal and the data's."""
        return max((float(fits.summary.residual.max()) for fits in self.fits), default=0.0)

    def support(self, atom: int) -> Support | None:
        """On the variables of `scopes[atom]`, numbered from 0; None if it is not known."""
        batch, row = self.plan.homes[atom]
        return self.fits[batch].support(row, functools.partial(self._count, atom))

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each atom's variables, less those that have a single state."""
        return [
            tuple(self.plan.batches[batch].scopes[row].tolist()) for batch, row in self.plan.homes
        ]

    @cached_property
    def model(self) -> Model:
        data, names = self.source.data, self.source.variables
        return Model(
            {name: data.states[name] for name in names},
            self.plan,
            entropy=float(self.singles[0].sum() - self.total[0]),
            monte_carlo_error=math.hypot(*self.errors[0][self.errors[0] > 0]),
            residual=self.residual,
            assemble=self._joined,
        )

    def _joined(self) -> Joined:
        pieces = [
            self.fits[batch].piece(row, functools.partial(self._count, atom))
            for atom, (batch, row) in enumerate(self.plan.homes)
        ]
        parents = self.plan.decomposition.atom_tree.parents
        return Joined(self.plan.sizes, self.scopes, parents, pieces)

    def _count(self, atom: int, scope: Scope) -> np.ndarray:
        positions = [self.scopes[atom][place] for place in scope]
        shape = [self.plan.sizes[position] for position in positions]
        check_table_size(shape)
        return self.source.probabilities(np.array([positions], dtype=np.intp))[0].reshape(shape)


def solve(plan: Plan, source: Source, rng: Any = None, n_jobs: int | None = None) -> Solution:
    """Fit every atom of the plan to every replicate of the source."""
    singles = _entropies(plan.single_batches, len(plan.sizes), source)
    separators = np.zeros((len(singles), len(plan.links)))
    for batch in plan.separator_batches:
        joint = source.entropies(batch.scopes)
        separators[:, batch.members] = singles[:, batch.scopes].sum(axis=2) - joint
    atoms, errors = np.zeros((2, len(singles), len(plan.decomposition.atom_tree.atoms)))
    fits = fit_batches(plan.batches, source, rng, n_jobs)
    for batch, fitted in zip(plan.batches, fits, strict=True):
        joint = fitted.summary.entropy.reshape(len(singles), -1)
        atoms[:, batch.members] = singles[:, batch.scopes].sum(axis=2) - joint
        errors[:, batch.members] = fitted.summary.error.reshape(joint.shape)
    singles, atoms, separators, errors = (
        np.maximum(nats, 0) / NATS_PER_BIT for nats in (singles, atoms, separators, errors)
    )
    return Solution(plan, source, singles, atoms, separators, errors, fits)


def _entropies(batches: Sequence[Batch], count: int, source: Source) -> np.ndarray:
    found = [source.entropies(batch.scopes) for batch in batches]
    # Where no variable varies, a constant one still shows how many replicates there are.
    replicates = found[0] if found else source.entropies(np.array([[0]])) if count else [0]
    table = np.zeros((len(replicates), count))
    for batch, values in zip(batches, found, strict=True):
        table[:, batch.members] = values
    return table

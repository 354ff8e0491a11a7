"""A fitted distribution on the whole graph, held atom by atom."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_integer, check_known
from .._utils.report import Report, Reported
from .._utils.text import fixed, listing, plural
from ..data import (
    MISSING_STATE,
    Distribution,
    Joint,
    States,
    check_table_size,
    dense,
    encode,
    inputs,
    labelled_frame,
)
from ..solver import Joined
from ..structure import Decomposition, describe_order
from .coordinate_terms import Terms
from .parameters import theta_of
from .planning import Plan

_MOST_SAMPLED_VALUES = 2_000_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Model(Reported):
    """A maximum-entropy distribution. It has no joint table, and can be passed on as `data`.

    Attributes
    ----------
    states : each variable's labels.
    entropy : in bits.
    monte_carlo_error : the standard error of `entropy`; 0 unless an atom was solved by sampling,
        in which case that atom's marginals and probabilities are estimates too.
    residual : the largest difference between a cell of a matched marginal and the data's.
    """

    states: Mapping[Hashable, States]
    plan: Plan
    entropy: float
    monte_carlo_error: float
    residual: float
    assemble: Callable[[], Joined]

    n = None  # as data, a model is probabilities

    @property
    def decomposition(self) -> Decomposition:
        return self.plan.decomposition

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return self.decomposition.variables

    @property
    def index(self) -> dict[Hashable, int]:
        return self.decomposition.family.index

    @cached_property
    def joined(self) -> Joined:
        return self.assemble()

    @cached_property
    def theta(self) -> Terms:
        """The coefficients of log P in 0/1 coding (eq. 14), against each variable's first state."""
        return theta_of(self.plan, self.joined, self.states, {})

    def couplings(self, reference: Mapping[Hashable, Hashable] | None = None) -> pd.DataFrame:
        """θ as a table, fields included. `reference` may give variables other reference states."""
        theta = (
            theta_of(self.plan, self.joined, self.states, reference) if reference else self.theta
        )
        return theta.to_frame()

    def to_graph(self) -> nx.Graph:
        """The graph, with each field and pairwise coupling as the attribute "theta"."""
        graph = self.decomposition.family.graph()
        for *names, attributes in [*graph.nodes(data=True), *graph.edges(data=True)]:
            attributes["theta"] = self.theta.get(names, math.nan)
        return graph

    def marginal(self, variables: Iterable[Hashable] | Hashable) -> Distribution:
        """The exact distribution of a few variables, anywhere in the graph, in the order given.

        `.to_table()` of the result is the array, and `.to_frame()` a labelled table.
        """
        names = self._names(variables)
        index, sizes = self.index, self.plan.sizes
        shape = [sizes[index[name]] for name in names]
        check_table_size(shape)
        table = self.joined.marginal(tuple(index[name] for name in names if sizes[index[name]] > 1))
        return self._distribution(names, np.array(table).reshape(shape))

    def conditional(
        self, variables: Iterable[Hashable] | Hashable, given: Mapping[Hashable, Hashable]
    ) -> Distribution:
        """The distribution of `variables` when others have the states in `given`."""
        if not isinstance(given, Mapping):
            raise TypeError("given must map variables to their states, such as {'a': 1}.")
        names = self._names(variables)
        table = self.marginal([*given, *names]).to_table()
        for name, state in given.items():
            check_known([state], self.states[name], f"the states of {name!r}")
            table = table[self.states[name].index(state)]
        if not table.sum() > 0:
            raise ValueError(f"The model gives {dict(given)} probability zero.")
        return self._distribution(names, table / table.sum())

    def log_prob(self, samples: Any) -> np.ndarray:
        """The natural log of each row's probability: −inf for a row that the model rules out.

        A DataFrame's columns are found by name. An array's are the model's `variables` in order,
        or, if those are column numbers of the array, these columns. One row may be given alone.
        """
        encoded = encode(self._columns(samples))
        found = dense(encoded.codes)
        codes = np.zeros(found.shape, np.min_scalar_type(max(self.plan.sizes, default=0)))
        possible = np.ones(found.shape[1], bool)
        for row, (name, states) in enumerate(self.states.items()):
            known = {state: code for code, state in enumerate(states)}
            levels = [*encoded.states[row], MISSING_STATE]
            recoded = np.array([known.get(level, -1) for level in levels])[found[row]]
            unknown = {levels[code] for code in np.unique(found[row][recoded < 0])}
            # A count that the data never showed has probability zero; anything else is a slip.
            are_counts = all(isinstance(level, int) and level >= 0 for level in (*unknown, *states))
            if not are_counts or states == (0, 1):
                check_known(sorted(unknown, key=str), known, f"the states of {name!r}")
            possible &= recoded >= 0
            codes[row] = np.maximum(recoded, 0)
        return np.where(possible, self.joined.log_prob(codes), -np.inf)

    def sample(self, n: int, *, rng: Any = None) -> pd.DataFrame:
        """`n` independent rows, drawn exactly."""
        if check_integer("n", n, 0) * len(self.states) > _MOST_SAMPLED_VALUES:
            raise TooLargeError(
                f"{n:,} rows of {plural(len(self.states), 'variable')} are past the limit of "
                f"{_MOST_SAMPLED_VALUES:,} values. Draw them in parts."
            )
        return labelled_frame(self.joined.sample(int(n), np.random.default_rng(rng)), self.states)

    def _names(self, variables: Any) -> tuple[Hashable, ...]:
        if isinstance(variables, set | frozenset) and variables not in [*self.states]:
            variables = sorted(variables, key=lambda name: self.index.get(name, -1))
        is_one = isinstance(variables, Hashable) and variables in self.states
        names = (variables,) if is_one or np.isscalar(variables) else inputs.as_names(variables)
        check_known(names, self.states, "the model")
        return names

    def _distribution(self, names: tuple[Hashable, ...], table: np.ndarray) -> Distribution:
        states = {name: self.states[name] for name in names}
        notes = ("Estimated by sampling.",) if self.monte_carlo_error else ()
        return Distribution(names, states, Joint(table), "probabilities", notes=notes)

    def _columns(self, samples: Any) -> Any:
        if isinstance(samples, Distribution):
            samples = samples.select(self.variables).to_frame()
        elif isinstance(samples, pd.Series | Mapping) and all(
            map(np.isscalar, dict(samples).values())
        ):
            samples = {name: [state] for name, state in samples.items()}
        elif (
            isinstance(samples, list | tuple | np.ndarray)
            and len(samples)
            and np.isscalar(samples[0])
        ):
            samples = [list(samples)]
        is_labelled = isinstance(samples, pd.DataFrame | Mapping)
        samples = inputs.as_samples(samples)
        known = {name: place for place, name in enumerate(inputs.column_names(samples, None))}
        if is_labelled or all(name in known for name in self.variables):
            check_known(self.variables, known, "the samples")
            return inputs.take_columns(samples, [known[name] for name in self.variables])
        if len(known) != len(self.variables):
            raise ValueError(f"Each row needs a value for each of {listing(self.variables)}.")
        return samples

    def _report(self) -> Report:
        error = f" ± {self.monte_carlo_error:.2g} (an estimate)" if self.monte_carlo_error else ""
        return Report(
            f"Model of {plural(len(self.variables), 'variable')} "
            f"{describe_order(self.decomposition.order)}: {plural(len(self.plan.homes), 'atom')}",
            notes=[
                f"Entropy: {fixed(self.entropy, 4 if error else 10)}{error} bits",
                f"Largest mismatch of a marginal: {self.residual:.1e}",
                "See .theta, .marginal(), .conditional(), .log_prob() and .sample().",
            ],
        )

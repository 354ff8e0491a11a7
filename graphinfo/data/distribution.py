"""The joint distribution of named discrete variables, held as it was given."""

import itertools
import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.errors import InputError, check_choice, check_known
from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import fixed, listing, plural
from . import inputs
from .cell_tables import cell_advice
from .counting import Joint, Rows
from .encoding import States, dense, encode
from .lags import as_lags, lagged_name, rows_with_past
from .missing import POLICIES, complete_rows, with_missing_state
from .pairs import count_pairs
from .screening import check_discrete
from .tables import NATS_PER_BIT, cell_codes, check_table_size, entropies
from .tabulations import check_no_count_column

_MASS_COLUMN = {"counts": "count", "weights": "weight", "probabilities": "probability"}


class Clock(NamedTuple):
    """The duration of a row, and the time at which each group's first row starts."""

    width: float
    starts: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Reported):
    """Samples, counts or probabilities of discrete variables.

    Make one with `from_samples`, `from_table` or `gi.read`. Samples are never turned into a joint
    table: marginals are counted when they are needed.

    Attributes
    ----------
    variables : the names, in order.
    states : each variable's labels. The first is the reference state of θ.
    kind : "samples", "counts", "weights" or "probabilities".
    rows : "series", "independent", or None if undeclared.
    groups : each row's trial or cluster, numbered from 0, or None.
    notes : what was done to the data on the way in, such as dropping rows.
    """

    variables: tuple[Hashable, ...]
    states: Mapping[Hashable, States]
    store: Rows | Joint
    kind: inputs.Kind
    rows: str | None = None
    groups: np.ndarray | None = None
    missing: str | None = None  # the policy still to be applied, if any value is missing
    notes: tuple[str, ...] = ()
    clock: Clock | None = None

    @classmethod
    def from_samples(
        cls,
        samples: Any,
        *,
        variables: Iterable[Hashable] | None = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        rows: str | None = None,
        missing: str = "raise",
    ) -> "Distribution":
        """From a DataFrame, an array or a sparse matrix, one row a sample.

        Parameters
        ----------
        variables : names for an array's columns (default 0..N−1), or a DataFrame's columns to use.
        counts : how often each row was seen, as a column's name or one number a row. False says
            that no column holds counts, whatever it looks like.
        weights : sampling weights, given likewise. Their scale means nothing.
        groups : each row's trial or cluster, given likewise.
        rows : "series" if the rows are in time order, "independent" if their order means nothing.
        missing : "raise", "drop" or "state", applied in each analysis to the variables analysed.

        Examples
        --------
        >>> Distribution.from_samples([[0, "a"], [1, "b"]], counts=[30, 10]).n
        40
        """
        check_choice("rows", rows, (None, "series", "independent"))
        check_choice("missing", missing, POLICIES)
        by_position = isinstance(samples, list | tuple | np.ma.MaskedArray)
        samples = inputs.as_samples(samples)
        if by_position and variables is not None:
            samples.columns = pd.Index(inputs.axis_names(variables, samples.shape[1], "column"))
        names = inputs.column_names(samples, variables)
        if counts is None and weights is None:
            check_no_count_column(samples, names)
        counts = None if counts is False else counts
        kind, mass = inputs.row_masses(counts, weights, samples, names)
        if kind == "counts" and rows == "series":
            raise ValueError("Counts have no order in time. Give one row a sample for a series.")

        reserved = [given for given in (counts, weights, groups) if inputs.names_column(given)]
        chosen = names if variables is None else inputs.as_names(variables)
        chosen = tuple(name for name in chosen if name not in reserved)
        if not chosen:
            raise ValueError("No columns are left to be variables.")
        columns = inputs.take_columns(samples, inputs.positions(chosen, names))
        inputs.check_size(*columns.shape, sparse.issparse(columns))
        is_table = inputs.names_column(counts) and isinstance(columns, pd.DataFrame)
        if is_table and (advice := cell_advice(columns, np.asarray(mass))):
            raise ValueError(f"{advice} Or, to keep them, give counts= as an array.")
        encoded = encode(columns)
        if encoded.has_gaps and missing == "state":
            encoded = with_missing_state(encoded)
        store = Rows(encoded.codes, np.array([len(levels) for levels in encoded.states]), mass)
        dtypes = columns.dtypes.items() if isinstance(columns, pd.DataFrame) else ()
        declared = {name for name, dtype in dtypes if isinstance(dtype, pd.CategoricalDtype)}
        check_discrete(
            chosen, encoded.states, store.total if kind == "counts" else len(store), declared
        )
        return cls(
            chosen,
            dict(zip(chosen, encoded.states, strict=True)),
            store,
            kind,
            rows="independent" if kind == "counts" else rows,
            groups=None if groups is None else inputs.group_numbers(groups, samples, names),
            missing=missing if encoded.has_gaps else None,
        )

    @classmethod
    def from_table(
        cls,
        table: Any,
        *,
        variables: Iterable[Hashable] | None = None,
        states: Mapping[Hashable, Sequence[Hashable]] | Sequence[Sequence[Hashable]] | None = None,
        n: float | None = None,
    ) -> "Distribution":
        """From a table of counts or probabilities, one axis a variable, or from `pd.crosstab`.

        Whole numbers are counts. Any other table has no sample size unless `n` gives one.

        Examples
        --------
        >>> Distribution.from_table([[0.5, 0], [0, 0.5]], variables=["x", "y"]).entropy()
        1.0
        """
        masses = inputs.as_masses(table, "The table's cells")
        if not masses.ndim:
            raise ValueError("A table needs one axis a variable, not a single number.")
        own_names, own_states = inputs.table_labels(table)
        names = inputs.axis_names(
            own_names if variables is None else variables, masses.ndim, "axis"
        )
        states = own_states if states is None else states
        labels = dict(zip(names, inputs.table_states(states, names, masses.shape), strict=True))
        if n is not None and not (isinstance(n, numbers.Real) and 1 <= n < math.inf):
            raise ValueError(f"n must be a sample size of at least 1, not {n!r}.")
        if n is None and inputs.is_whole(masses):
            return cls(names, labels, Joint(masses), "counts", "independent")
        masses /= masses.max()  # so that the sum cannot overflow
        masses /= masses.sum()
        if n is None:
            return cls(names, labels, Joint(masses), "probabilities")
        return cls(names, labels, Joint(masses * n), "counts", "independent")

    @property
    def sizes(self) -> np.ndarray:
        """The number of states of each variable."""
        return self.store.sizes

    @cached_property
    def n(self) -> int | None:
        """The sample size, or None for probabilities."""
        if self.kind == "weights":
            return int(np.count_nonzero(np.asarray(self.store.rows.mass)))
        return None if self.kind == "probabilities" else round(self.store.total)

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """Each variable's position."""
        return {name: place for place, name in enumerate(self.variables)}

    def select(self, names: Iterable[Hashable]) -> "Distribution":
        """The marginal distribution of these variables, in this order."""
        names = inputs.as_names(names)
        if names == self.variables:
            return self
        check_known(names, self.index, "the data")
        store = self.store.select([self.index[name] for name in names])
        states = {name: self.states[name] for name in names}
        return replace(self, variables=names, states=states, store=store)

    def complete(self, *, keep_states: bool = False) -> "Distribution":
        """Return the data with the `missing` policy applied. Every analysis does this."""
        if self.missing is None:
            return self
        kept, tally = complete_rows(self.store.rows, self.variables, self.missing)
        if not tally:
            return replace(self, missing=None)
        data = replace(self.take_rows(kept), missing=None, notes=(*self.notes, tally))
        return data if keep_states else data._as_if_new()

    def lagged(
        self, lags: int | Iterable[int], *, variables: Iterable[Hashable] | None = None
    ) -> "Distribution":
        """Return the series with past copies of its variables added, named like "x[t-1]".

        A copy never reaches into another group, so the first rows of each group are left out.

        Parameters
        ----------
        lags : int or list of int
            How many rows back each copy looks. A single number k stands for every lag from 1 to k.
        variables : list of names, optional
            The variables to copy. The default is all of them.

        Returns
        -------
        Distribution
            A series of the present variables and then the copies, lag by lag.

        Raises
        ------
        InputError
            If the rows have no order in time, or none has a past that long.

        Examples
        --------
        >>> data = Distribution.from_samples({"x": [0, 1, 0, 1, 0]}).lagged(1)
        >>> data.variables, data.n, data.multi_information()
        (('x', 'x[t-1]'), 4, 1.0)
        """
        if self.rows == "independent" or not isinstance(self.store, Rows):
            raise InputError("Lags need rows in time order, not counts or independent samples.")
        source = self if variables is None else self.select(variables)
        groups = np.zeros(len(self.store), np.int8) if self.groups is None else self.groups
        lags = as_lags(lags, int(np.bincount(groups).max()))
        copies = [(lagged_name(name, lag), name) for lag in lags for name in source.variables]
        names = inputs.as_names([*self.variables, *(copy for copy, _ in copies)])
        states = {**self.states, **{copy: self.states[name] for copy, name in copies}}

        order, places = rows_with_past(groups, lags[-1])
        present = self.take_rows(order[places])
        is_sparse = sparse.issparse(self.store.codes)
        inputs.check_size(len(places), len(names), is_sparse)
        parts = [present.store.rows, *(source.store.rows.take(order[places - lag]) for lag in lags)]
        codes = [part.codes for part in parts]
        stacked = sparse.vstack(codes, format="csr") if is_sparse else np.vstack(codes)
        store = Rows(stacked, np.concatenate([part.sizes for part in parts]), parts[0].mass)
        if not store.total:
            raise InputError("Every row that has a past has a weight of 0.")

        clock = self.clock
        if clock is not None:
            starts = clock.starts[np.unique(groups[order[places]])]
            clock = Clock(clock.width, starts + lags[-1] * clock.width)
        note = (
            f"Left out {len(groups) - len(places):,} of {len(groups):,} rows, which lack a past: "
            f"the first {lags[-1]:,} of {'the series' if self.groups is None else 'each group'}."
        )
        data = replace(present, variables=names, states=states, store=store, rows="series")
        return replace(data, clock=clock, notes=(*self.notes, note))._as_if_new()

    def _as_if_new(self) -> "Distribution":
        """Return the data as if made from these rows alone: no unseen states, weights rescaled."""
        rows = self.store.rows
        recoded = encode(rows.codes.T)  # its states are the old codes, with that of a gap last
        states = {
            name: tuple(labels[code] for code in used if code < len(labels))
            for (name, labels), used in zip(self.states.items(), recoded.states, strict=True)
        }
        mass = inputs.as_weights(rows.mass) if self.kind == "weights" else rows.mass
        sizes = np.array([len(labels) for labels in states.values()])
        return replace(self, states=states, store=Rows(recoded.codes, sizes, mass))

    def take_rows(self, index: Any) -> "Distribution":
        """Some rows, by slice, mask or positions. Every variable keeps all of its states."""
        places = np.arange(len(self.store.rows))[index]
        if not places.size:
            raise ValueError("No rows were selected.")
        groups = None if self.groups is None else pd.factorize(self.groups[places])[0]
        return replace(self, store=self.store.rows.take(places), groups=groups, clock=None)

    def probabilities(self, scopes: np.ndarray) -> np.ndarray:
        """Marginals, scopes × cells, of rows of variable positions that share one shape."""
        store = self.complete(keep_states=True).store
        return store.count(scopes) / store.total

    def to_table(self) -> np.ndarray:
        """The joint probabilities, one axis a variable."""
        data = self.complete()
        check_table_size(data.sizes.tolist())
        return data.probabilities(np.arange(len(data.variables))[None]).reshape(data.sizes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_table(), dtype)

    def to_frame(self) -> pd.DataFrame:
        """One row a sample, or a cell of a table, with its count, weight or probability if any."""
        if isinstance(self.store, Joint):
            mass: np.ndarray | None = self.store.cell_masses()
            codes = cell_codes(np.arange(self.store.table.size), self.store.table.shape)
        else:
            mass, codes = self.store.mass, dense(self.store.codes)
        frame = labelled_frame(codes, self.states)
        if mass is not None:
            name = _MASS_COLUMN[self.kind]
            while name in self.states:
                name += "_"
            whole = self.kind == "counts" and inputs.is_whole(mass)
            frame[name] = mass.astype(np.int64 if whole else float)
        if self.groups is not None:
            frame.index = pd.Index(self.groups, name="group")
        return frame

    def entropy(self) -> float:
        """The joint entropy in bits (eq. 1), of the frequencies as they are."""
        store = self.complete().store
        return float(entropies(store.cell_masses() / store.total)) / NATS_PER_BIT

    def multi_information(self) -> float:
        """Σ H(xᵢ) − H(x), in bits (eq. 2)."""
        data = self.complete()
        sizes = data.sizes
        alike = (np.flatnonzero(sizes == size)[:, None] for size in np.unique(sizes))
        singles = sum(entropies(data.probabilities(scopes)).sum() for scopes in alike)
        return max(float(singles) / NATS_PER_BIT - data.entropy(), 0.0)

    def pairwise_information(self) -> float:
        """Σ H(xᵢ) − Σ H(xᵢ, xⱼ)/(N − 1), in bits (eq. 4), which is Σ I(xᵢ; xⱼ)/(N − 1)."""
        total = count_pairs(self.complete().store.rows).total_information()
        return max(total / max(len(self.variables) - 1, 1) / NATS_PER_BIT, 0.0)

    def describe_sample(self) -> str:
        """The sample size in words."""
        if self.n is None:
            return "probabilities, with no sample size"
        return plural(self.n, "weighted sample" if self.kind == "weights" else "sample")

    def _report(self) -> Report:
        headline = f"{plural(len(self.variables), 'variable')}; {self.describe_sample()}"
        if self.groups is not None:
            headline += f" in {plural(int(self.groups.max()) + 1, 'group')}"
        notes = list(self.notes)
        if self.missing:
            notes.append(
                f"Some values are missing; each analysis applies missing={self.missing!r}."
            )
        if self.kind == "probabilities" and math.prod(self.sizes.tolist()) <= MOST_ROWS:
            cells = zip(itertools.product(*self.states.values()), self.to_table().flat, strict=True)
            table = [[*map(str, labels), fixed(share)] for labels, share in cells]
            header = [*map(str, self.variables), "probability"]
            return Report(headline, header, table, notes, labels=len(self.variables))
        alike: dict[States, list[Hashable]] = {}
        for name, levels in self.states.items():
            alike.setdefault(levels, []).append(name)
        table = [[listing(names, 30), listing(levels, 8)] for levels, names in alike.items()]
        if len(table) > MOST_ROWS:
            notes.insert(0, "Not all variables are shown: .states has them all.")
        return Report(headline, ["variables", "states"], table[:MOST_ROWS], notes, labels=2)


def labelled_frame(codes: np.ndarray, states: Mapping[Hashable, States]) -> pd.DataFrame:
    """Codes, variables × rows, as a DataFrame of their labels."""
    columns = {}
    for place, (row, levels) in enumerate(zip(codes, states.values(), strict=True)):
        labels = pd.Series([*levels, None] if row.max(initial=0) >= len(levels) else levels)
        # Small integers stay small: a raster can have 10⁸ cells.
        small = labels.dtype.kind == "i" and max(map(abs, labels.to_numpy())) < 128
        columns[place] = (labels.astype(np.int8) if small else labels).array.take(row)
    frame = pd.DataFrame(columns)
    frame.columns = pd.Index(list(states), tupleize_cols=False)
    return frame

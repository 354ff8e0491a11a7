"""The result of an analysis: connected information in total and term by term."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.files import FilePath
from .._utils.report import MOST_ROWS, Report, Reported
from .._utils.text import braces, fixed, plural
from ..data import NATS_PER_BIT, Distribution
from ..structure import Decomposition, Order, describe_order
from . import export
from .bias import (
    TOO_SPARSE,
    Bias,
    NoCorrection,
    design_for,
    estimate_bias,
    rough_seconds,
)
from .degrees_of_freedom import Unknown, degrees_of_freedom
from .model import Model
from .solving import Solution

_MOST_CELLS_WITH_DEVIANCE = 1 << 12  # printed; past this the table is too sparse for it to help
_MOST_SECONDS_TO_PRINT = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class ConnectedInformation(Reported):
    """I(G) and its terms, in bits: `value` is the sum of `atoms` less the sum of `separators`.

    Atoms that share a separator are not independent, so their values are not shares of the whole.
    `value` is biased upward: `chance` and `corrected` are worked out when first asked for.
    `learned` says that the graph was found by a search of data.
    """

    solution: Solution

    @property
    def learned(self) -> bool:
        """Whether the graph was found by a search of data."""
        return self.decomposition.family.is_learned

    @cached_property
    def value(self) -> float:
        """Σ H(xᵢ) − H(MED), from the frequencies as they are."""
        return float(self.solution.total[0])

    @property
    def entropy(self) -> float:
        """H(MED)."""
        return self.model.entropy

    @cached_property
    def atoms(self) -> dict[frozenset[Hashable], float]:
        """Each atom's connected information."""
        return dict(zip(self.decomposition.atoms, self.solution.atoms[0].tolist(), strict=True))

    @cached_property
    def separators(self) -> dict[frozenset[Hashable], float]:
        """Each separator's term: its information, once for every link that it is on."""
        label, links = self.decomposition.family.labels, self.solution.plan.links
        terms = zip(links.items(), self.solution.separators[0].tolist(), strict=True)
        return {frozenset(label(scope)): times * bits for (scope, times), bits in terms}

    @property
    def chance(self) -> float | None:
        """The mean `value` of independent variables with these frequencies, sampled likewise."""
        return _known(self._corrections[0][0])

    @property
    def corrected(self) -> float | None:
        """`value` less its bias. It is unbiased, and so can be negative where the truth is near 0.

        Serial dependence, groups and weights are allowed for. None where no correction can be
        trusted; `correction_reason` then says why.
        """
        return _known(self._corrections[1][0])

    @property
    def chance_atoms(self) -> dict[frozenset[Hashable], float] | None:
        """Each atom's `chance`."""
        return self._by_atom(self._corrections[0])

    @property
    def corrected_atoms(self) -> dict[frozenset[Hashable], float] | None:
        """Each atom's `corrected` value: NaN for an atom whose data are too sparse."""
        return self._by_atom(self._corrections[1])

    @property
    def correction_reason(self) -> str | None:
        if isinstance(self._bias, str):
            return self._bias
        return TOO_SPARSE if self.corrected is None else None

    @cached_property
    def _bias(self) -> Bias | str:
        try:
            return estimate_bias(self.solution, design_for(self.solution))
        except NoCorrection as reason:
            return str(reason)

    @cached_property
    def _corrections(self) -> np.ndarray:
        """The chance level and the corrected value of each term."""
        values = self.solution.values[0]
        if isinstance(self._bias, str):
            return np.full((2, len(values)), np.nan)
        return np.array([self._bias.chance, values - self._bias.bias])

    def _by_atom(self, terms: np.ndarray) -> dict[frozenset[Hashable], float] | None:
        if isinstance(self._bias, str):
            return None
        return dict(zip(self.decomposition.atoms, terms[1:].tolist(), strict=False))

    @property
    def monte_carlo_error(self) -> float:
        """The standard error of `value` that comes of solving by sampling; 0 when it is exact."""
        return self.model.monte_carlo_error

    @property
    def residual(self) -> float:
        """The largest difference between a cell of a fitted marginal and the data's."""
        return self.solution.residual

    @property
    def model(self) -> Model:
        return self.solution.model

    @property
    def decomposition(self) -> Decomposition:
        return self.solution.plan.decomposition

    @property
    def graph(self) -> nx.Graph:
        return self.decomposition.graph

    @property
    def order(self) -> Order | None:
        return self.decomposition.order

    @property
    def data(self) -> Distribution | Model:
        """The data as they were analysed."""
        return self.solution.source.data

    @property
    def n(self) -> int | None:
        """The sample size; None for probabilities."""
        return self.data.n

    @cached_property
    def deviance(self) -> float | None:
        """G² = 2n·ln 2·(H(MED) − H(data)); None without a sample size, or with a pseudocount."""
        if isinstance(self.data, Model) or self.n is None or self.solution.source.pseudocount:
            return None
        return max(2 * self.n * NATS_PER_BIT * (self.entropy - self.data.entropy()), 0.0)

    @property
    def df(self) -> int | None:
        """The deviance's degrees of freedom, allowing for cells forced to zero.

        None where that cannot be established; `df_reason` then says why.
        """
        return self._freedom[0]

    @property
    def df_reason(self) -> str | None:
        return self._freedom[1]

    @cached_property
    def _freedom(self) -> tuple[int | None, str | None]:
        try:
            return degrees_of_freedom(self.solution), None
        except Unknown as reason:
            return None, str(reason)

    def save(self, path: FilePath, *, overwrite: bool = False) -> Path:
        """Write the result to a .json, .csv, .tex or .graphml file, and return its path.

        An existing file is replaced only if it is a saved result too, or with `overwrite=True`.
        """
        return export.save(export.record(self), path, overwrite=overwrite)

    def to_frame(self, *, correct: bool = True) -> pd.DataFrame:
        """One row for each atom and each non-empty separator. The column "term" sums to `value`.

        "chance" and "corrected" go with "value", where there is a correction and `correct` is True.
        """
        solution, label = self.solution, self.decomposition.family.labels
        atoms = zip(
            self.decomposition.atom_tree.atoms,
            solution.atoms[0],
            solution.plan.routes,
            solution.errors[0],
            strict=True,
        )
        rows = [
            ("atom", label(atom), 1, bits, route.label, error) for atom, bits, route, error in atoms
        ]
        separators = zip(solution.plan.links.items(), solution.separators[0], strict=True)
        rows += [
            ("separator", label(scope), -times, bits, "closed form", 0.0)
            for (scope, times), bits in separators
            if scope
        ]
        frame = pd.DataFrame(
            rows, columns=["kind", "variables", "factor", "value", "route", "monte_carlo_error"]
        )
        frame.insert(4, "term", frame["factor"] * frame["value"] + 0.0)
        if correct and isinstance(self._bias, Bias):
            shown = [False, *[True] * len(solution.scopes), *map(bool, solution.plan.links)]
            frame.insert(5, "chance", self._corrections[0][shown])
            frame.insert(6, "corrected", self._corrections[1][shown])
        return frame if self.monte_carlo_error else frame.drop(columns="monte_carlo_error")

    def __float__(self) -> float:
        return self.value

    def _report(self) -> Report:
        frame = self.to_frame(correct=self._is_quick_to_correct())
        extra = [column for column in ("chance", "corrected") if column in frame]
        frame = printed_terms(frame, "value")
        rows = [
            (
                row.kind if row.factor >= -1 else f"{row.kind} × {-row.factor:,}",
                braces(row.variables, 8),
                row.route if row.kind == "atom" else "",
                fixed(row.term),
                *(shown_bits(row.factor * getattr(row, column)) for column in extra),
            )
            for row in frame[:MOST_ROWS].itertuples()
        ]
        total = f"{fixed(self.value, 10)} bits"
        if self.monte_carlo_error:
            decimals = max(1 - math.floor(math.log10(self.monte_carlo_error)), 0)
            error = fixed(self.monte_carlo_error, decimals)
            total = f"{fixed(self.value, decimals)} ± {error} bits (an estimate, by sampling)"
        header = ("", "variables", "solved by", "bits", *extra)
        notes = [*self._describe_chance(), self.describe_data(), *self._describe_fit()]
        return Report(
            f"Connected information: {total}", header, rows, notes, 3, len(frame) - len(rows)
        )

    def _is_quick_to_correct(self) -> bool:
        if isinstance(self.data, Model) or self.learned or "_bias" in vars(self):
            return True
        return rough_seconds(self.solution.plan, self.data) < _MOST_SECONDS_TO_PRINT

    def _describe_chance(self) -> list[str]:
        if self.n is None:
            return []
        if not self._is_quick_to_correct():
            return ["The value is biased upward: see .chance and .corrected, which take a moment."]
        if isinstance(self._bias, str):
            return [f"No chance level or correction: {self._bias}."]
        line = "" if self.chance is None else f"Chance alone gives {fixed(self.chance)} bits. "
        if self.corrected is None:
            line += f"No correction: {TOO_SPARSE}."
        else:
            line += f"Corrected for bias: {fixed(self.corrected)} bits."
        return [line, self._bias.design.assumption]

    def describe_data(self) -> str:
        """What was analysed, in a sentence."""
        source = self.solution.source
        variables = plural(source.available, "variable")
        if len(source.variables) < source.available:
            variables = f"{len(source.variables):,} of {variables}"
        sample, notes = "a model's probabilities", []
        if isinstance(source.data, Distribution):
            sample, notes = source.data.describe_sample(), list(source.data.notes)
        if source.pseudocount:
            sample += f", and a pseudocount of {source.pseudocount:g}"
        return " ".join([f"{variables} {describe_order(self.order)}; {sample}.", *notes])

    def _describe_fit(self) -> list[str]:
        plan = self.solution.plan
        routes = Counter(route.label for route in plan.routes)
        solved = plural(len(plan.routes), "atom")
        if len(plan.routes) > MOST_ROWS // 2:
            solved += f" ({', '.join(f'{name}: {count:,}' for name, count in routes.items())})"
        steps = max((fits.summary.evaluations for fits in self.solution.fits), default=0)
        how = "solved in part by sampling" if self.monte_carlo_error else "solved exactly"
        if steps:
            how += f" in at most {plural(steps, 'step')}; marginals match to {self.residual:.0e}"
        lines = [f"{solved}, {how}.", f"Entropy of the MED: {fixed(self.entropy)} bits."]
        if (
            np.log2(plan.sizes).sum() <= math.log2(_MOST_CELLS_WITH_DEVIANCE)
            and self.deviance is not None
        ):
            freedom = f"no df, as {self.df_reason}" if self.df is None else f"{self.df:,} df"
            lines[-1] += f" Deviance: {self.deviance:,.2f} on {freedom}."
        return lines


def printed_terms(frame: pd.DataFrame, by: str) -> pd.DataFrame:
    """Without lone variables, which hold nothing; if many terms are left, the largest first."""
    frame = frame[[len(names) > 1 for names in frame["variables"]]] if len(frame) > 1 else frame
    if len(frame) <= MOST_ROWS:
        return frame
    return frame.sort_values(["kind", by], ascending=[True, False], kind="stable")


def shown_bits(bits: float) -> str:
    """A corrected value as it is printed."""
    return "too sparse" if math.isnan(bits) else fixed(bits)


def _known(bits: float) -> float | None:
    return None if math.isnan(bits) else float(bits)

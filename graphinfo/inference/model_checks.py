"""Model checks: what a fitted model predicts of the statistics that it was not fitted to."""

import contextlib
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.report import Report, Reported
from .._utils.text import fixed
from ..data import Distribution, Joint, Rows, dense
from ..information.analysis import connected_information
from ..information.autocorrelation import UnknownDependence
from ..information.design import design_of
from ..information.explained import share_explained
from ..information.planning import Budget
from ..information.result import ConnectedInformation
from ..structure import GraphLike, Order
from .resampling import units_of

_MOST_EXACT_CELLS = 1 << 16
_DRAWS, _FEWEST_DRAWS, _MOST_DRAWN_VALUES = 400_000, 20_000, 60_000_000
_MOST_SETS = 3000  # of pairs, and of triplets
_RESAMPLES = 200
_VALUES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Reported):
    """The data beside the model. A variable is active when it is not in its first state.

    Attributes
    ----------
    result : the fit.
    activity : for each number of active variables, its probability in the "data", with a standard
        "error", under the "model", and for "independent" variables.
    pairs, triplets : for sets whose marginal was not fitted, the mean product of the variables'
        deviations from their means, in the "data" and the "model". States count as 0, 1, 2, ….
        Past 3,000 sets, these are a random choice.
    explained : I(G) as a share of the multi-information, both corrected for bias. It is None where
        that cannot be estimated, and `explained_reason` then says why.
    draws : the rows drawn from the model for its predictions; 0 if they are exact.
    """

    result: ConnectedInformation
    activity: pd.DataFrame
    pairs: pd.DataFrame
    triplets: pd.DataFrame
    explained: float | None
    explained_reason: str | None
    draws: int

    def to_frame(self) -> pd.DataFrame:
        """One row a check: its size, and the model's misfit beside that of independent variables.

        Misfit is the total variation distance for activity, and root mean square error otherwise.
        """
        observed = self.activity["data"]
        misfits = [
            (self.activity[key] - observed).abs().sum() / 2 for key in ("model", "independent")
        ]
        rows = {"activity": (len(observed), *misfits)}
        for name, sets in (("pairs", self.pairs), ("triplets", self.triplets)):
            if len(sets):
                errors = (sets["model"] - sets["data"], sets["data"])
                rows[name] = (len(sets), *(math.sqrt((error**2).mean()) for error in errors))
        frame = pd.DataFrame.from_dict(
            rows, orient="index", columns=["size", "model", "independent"]
        )
        return frame.rename_axis("check")

    def _report(self) -> Report:
        headline = "Model check"
        if self.explained is not None:
            headline = f"Model check: {self.explained:.1%} of the multi-information is explained"
        rows = [
            (name if name == "activity" else f"unfitted {name}", f"{size:,}", *map(fixed, misfits))
            for name, size, *misfits in self.to_frame().itertuples()
        ]
        how = f"from {self.draws:,} rows drawn from the model" if self.draws else "exact"
        notes = [
            "Misfit includes sampling noise: total variation for activity, else root mean square.",
            f"Predictions are {how}. See .activity, .pairs, .triplets and gi.plot.checks.",
            self.result.describe_data(),
        ]
        if self.explained is None:
            notes.insert(0, f"No share of the multi-information is given: {self.explained_reason}.")
        return Report(headline, ("", "values", "misfit", "if independent"), rows, notes)


def check_model(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    method: str = "auto",
    budget: Budget | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> ModelCheck:
    """Fit a model, and set its predictions beside the data where nothing forces them to agree.

    Arguments are as for `connected_information`. Predictions are exact up to 2¹⁶ joint cells, and
    past that come from up to 400,000 rows drawn from the model.

    Examples
    --------
    >>> import graphinfo as gi
    >>> path = [("smoke", "mental"), ("mental", "phys")]
    >>> round(check_model(gi.datasets.autoworkers(), path, rng=0).explained, 2)
    0.97
    """
    generator = np.random.default_rng(rng)
    result = connected_information(
        data, graph, order=order, method=method, budget=budget, rng=generator, n_jobs=n_jobs
    )
    observed, model = result.data, result.model
    if not isinstance(observed, Distribution):
        raise TypeError("A model is checked against data: pass samples, counts or a table.")
    if not observed.variables:
        raise ValueError("The graph has no nodes, so there is nothing to check.")
    sizes, draws = observed.sizes, 0
    if math.prod(sizes.tolist()) <= _MOST_EXACT_CELLS and len(sizes) <= 32:
        predicted = Joint(model.marginal(list(model.variables)).to_table()).rows
    else:
        draws = max(min(_DRAWS, _MOST_DRAWN_VALUES // len(sizes)), _FEWEST_DRAWS)
        predicted = Rows(model.joined.sample(draws, generator), sizes)
    family, frames = result.decomposition.family, []
    for size in (2, 3):
        scopes = _unfitted(len(sizes), size, family.is_saturated, generator)
        columns = {
            "data": _moments(observed.store.rows, scopes),
            "model": _moments(predicted, scopes),
        }
        frames.append(
            pd.DataFrame({"variables": list(map(family.labels, scopes.tolist()))} | columns)
        )
    activity = _activity(observed, predicted, generator)
    return ModelCheck(
        result, activity, frames[0], frames[1], *share_explained(result.solution), draws
    )


def _unfitted(
    count: int, size: int, is_fitted: Callable[[Any], bool], rng: np.random.Generator
) -> np.ndarray:
    """All the sets of `size` variables that were not fitted, or a random choice of them."""
    if math.comb(count, size) <= 10 * _MOST_SETS:
        scopes = np.array(list(itertools.combinations(range(count), size)), int).reshape(-1, size)
    else:
        scopes = np.unique(np.sort(rng.integers(count, size=(3 * _MOST_SETS, size))), axis=0)
        scopes = scopes[np.diff(scopes).all(axis=1)]
    scopes = scopes[np.array([not is_fitted(scope) for scope in scopes.tolist()], bool)]
    return scopes[np.sort(rng.permutation(len(scopes))[:_MOST_SETS])]


def _moments(rows: Rows, scopes: np.ndarray) -> np.ndarray:
    """The central moment of each scope."""
    moments = np.zeros(len(scopes))
    shapes, which = np.unique(rows.sizes[scopes], axis=0, return_inverse=True)
    for number, shape in enumerate(shapes):
        chosen = np.flatnonzero(which.ravel() == number)
        tables = rows.count(scopes[chosen]) / rows.total
        product = tables
        for codes in np.indices(shape).reshape(len(shape), -1):
            product = product * (codes - (tables @ codes)[:, None])
        moments[chosen] = product.sum(axis=1)
    return moments


def _count_active(rows: Rows) -> tuple[Rows, np.ndarray]:
    """The number active, as one variable of the same rows, and how often each variable is."""
    active, rates, step = np.zeros(len(rows), np.int64), [], _VALUES_AT_ONCE // len(rows) + 1
    for start in range(0, len(rows.sizes), step):
        is_active = dense(rows.codes[start : start + step]) > 0
        active += is_active.sum(axis=0)
        rates.append(np.average(is_active, axis=1, weights=rows.mass))
    return Rows(active[None], np.array([len(rows.sizes) + 1]), rows.mass), np.concatenate(rates)


def _activity(data: Distribution, predicted: Rows, rng: np.random.Generator) -> pd.DataFrame:
    (observed, rates), only = _count_active(data.store.rows), np.array([[0]])
    independent = np.ones(1)
    for rate in rates:
        independent = np.convolve(independent, [1 - rate, rate])
    frame = pd.DataFrame({"data": observed.count(only)[0] / observed.total, "error": np.nan})
    frame["model"] = _count_active(predicted)[0].count(only)[0] / predicted.total
    frame["independent"] = independent
    if data.n is not None:
        counted = replace(data, variables=(0,), states={0: tuple(frame.index)}, store=observed)
        with contextlib.suppress(UnknownDependence):  # the checks stand without error bars
            resamples = units_of(counted, design_of(data), rng).draw(_RESAMPLES, rng)
            frame["error"] = resamples.probabilities(only)[:, 0].std(axis=0, ddof=1)
    return frame.rename_axis("active")

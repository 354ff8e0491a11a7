"""Held-out information: how much a fitted model helps to predict rows that it has not seen."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import spread
from .._utils.report import Report, Reported
from .._utils.text import fixed, plural
from ..data import NATS_PER_BIT, Distribution, dense
from ..information.autocorrelation import autocorrelation_times
from ..information.inflation import inflation_of
from ..information.planning import Budget, Plan, make_plan
from ..information.solving import Solution, solve
from ..information.source import Source, as_source, prepare
from ..structure import GraphLike, Order
from .folds import Fold, choose_folds
from .resampling import sample_of

Search = Callable[[Distribution], GraphLike]

_VALUES_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Reported):
    """Bits a sample that the model saves over independent variables, on rows that it never saw.

    Attributes
    ----------
    scores : each fold's held-out information.
    training_scores : the same measure on the rows that each fold's model was fitted to.
    sizes : each fold's number of test samples.
    graphs : the graph used in each fold.
    leaked : whether a graph that was learned beforehand was used in every fold.
    """

    scores: np.ndarray
    training_scores: np.ndarray
    sizes: np.ndarray
    graphs: list[Any]
    leaked: bool
    notes: tuple[str, ...]

    @property
    def value(self) -> float:
        """The mean over all test samples. It is negative for a model that has fitted noise."""
        return float(np.average(self.scores, weights=self.sizes))

    @property
    def error(self) -> float:
        """The standard error of `value`, from the spread of the folds; NaN for a single fold."""
        if len(self.scores) < 2:
            return math.nan
        variance = np.average((self.scores - self.value) ** 2, weights=self.sizes)
        return math.sqrt(variance / (len(self.scores) - 1))

    @property
    def training(self) -> float:
        """The mean of `training_scores`."""
        return float(self.training_scores.mean())

    def to_frame(self) -> pd.DataFrame:
        """One row a fold."""
        columns = {"samples": self.sizes, "training": self.training_scores, "held_out": self.scores}
        return pd.DataFrame(columns).rename_axis("fold")

    def __float__(self) -> float:
        return self.value

    def _report(self) -> Report:
        error = f" ± {fixed(self.error)}" if len(self.scores) > 1 else ""
        headline = f"Held-out information: {fixed(self.value)}{error} bits a sample"
        notes = [f"On the training rows: {fixed(self.training)} bits.", *self.notes]
        if self.leaked:
            headline += " (NOT VALID for the data that the graph was learned from)"
            notes.append(
                "The search has seen the test rows. Pass the search in place of its graph, such as "
                "lambda training: gi.learn_graph(training)."
            )
        rows = [
            (str(fold), f"{size:,.0f}", fixed(training), fixed(score))
            for fold, size, training, score in self.to_frame().itertuples()
        ]
        return Report(headline, ("fold", "samples", "training", "held out"), rows, notes)


def cross_validate(
    data: Any,
    graph: "GraphLike | Search | None" = None,
    *,
    order: Order | None = None,
    folds: int | Iterable[Any] = 5,
    pseudocount: float | None = None,
    method: str = "auto",
    budget: Budget | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> CrossValidation:
    """The mean of log₂ MED(x) − Σ log₂ P(xᵢ) over test rows, both fitted to the other rows.

    It costs one fit a fold. It falls short of the true I(G) by about as much as the plug-in value
    exceeds it, and is the fair way to choose between graphs.

    Parameters
    ----------
    data, order, method, budget : as for `connected_information`. The data need a sample size.
    graph : a graph, or a function from training data (a `Distribution`) to a graph
        A function is called in each fold, so that its search never sees the test rows.
    folds : a number, or each fold's test rows as positions or a mask
        A number gives contiguous stretches of rows, or of whole groups. Rows that are declared
        independent, and counts, are dealt at random.
    pseudocount : imaginary samples spread evenly over the joint cells of the training data
        They keep the score finite on unseen patterns. By default, half a sample for each cell of
        the largest matched marginal, times the median autocorrelation time, and at most √n.
    rng : seed or numpy Generator.
    n_jobs : workers for the folds, as in joblib. The result does not depend on it.

    Examples
    --------
    >>> import graphinfo as gi
    >>> round(cross_validate(gi.datasets.autoworkers(), [("mental", "phys")], rng=0).value, 2)
    0.27
    """
    chosen: Any = graph
    if callable(graph):
        sample = sample_of(as_source(data))
    else:
        source, chosen = prepare(data, graph, order)
        sample = sample_of(source)
    if pseudocount is not None and not as_source(sample, None, pseudocount).pseudocount:
        raise ValueError("pseudocount must be above 0, or an unseen pattern would score −∞.")
    generator = np.random.default_rng(rng)
    tasks = [(fold, generator.spawn(1)[0]) for fold in choose_folds(sample, folds, generator)]
    time = (
        1.0
        if pseudocount
        else float(np.median(inflation_of(sample, autocorrelation_times(sample)).times))
    )
    scorer = _Scorer(sample, chosen, order, pseudocount, time, method, budget)
    found = spread(_Scorer.score, scorer, tasks, n_jobs=n_jobs, description="Folds")
    scores, training, sizes = np.array([fold[:3] for fold in found]).T
    note = f"{plural(len(tasks), 'fold')} of {sample.describe_sample()}"
    note += ", with the graph found anew in each." if callable(graph) else "."
    graphs = [fold[3] if callable(graph) else graph for fold in found]
    is_leaked = not callable(graph) and chosen.is_learned
    return CrossValidation(scores, training, sizes, graphs, is_leaked, (note, *sample.notes))


def run_search(search: Search, data: Distribution) -> GraphLike:
    if (graph := search(data)) is None:  # which would pass for the complete graph
        raise TypeError("The function passed as the graph must return a graph, not None.")
    return graph


@dataclass(frozen=True)
class _Scorer:
    data: Distribution
    graph: Any
    order: Order | None
    pseudocount: float | None
    time: float
    method: str
    budget: Budget | None

    def score(self, task: tuple[Fold, np.random.Generator]) -> tuple[float, float, float, Any]:
        """One fold's held-out and training information, its test size, and its graph."""
        fold, rng = task
        training, test = fold.split(self.data)
        if not (training.store.total > 0 and test.store.total > 0):
            raise ValueError("A fold holds only rows of weight 0. Drop those rows first.")
        graph = run_search(self.graph, training) if callable(self.graph) else self.graph
        source, family = prepare(training, graph, self.order)
        plan = make_plan(family, source.sizes, self.method, budget=self.budget)
        pseudocount = self.pseudocount or _default_pseudocount(
            plan, training.store.total, self.time
        )
        source = Source(source.data, source.variables, source.available, pseudocount)
        solution = solve(plan, source, rng, 1)
        return _gain(solution, test), _gain(solution, training), test.store.total, graph


def _gain(solution: Solution, data: Distribution) -> float:
    """The bits a sample that the fit saves on these data, over independent variables."""
    source, plan, joined = solution.source, solution.plan, solution.model.joined
    data = data.select(source.variables)
    rows, gain = data.store.rows, 0.0
    step = _VALUES_AT_ONCE // len(source.variables) + 1
    for start in range(0, len(rows), step):
        part = rows.take(np.arange(start, min(start + step, len(rows))))
        logs = joined.log_prob(dense(part.codes))
        gain += (logs.sum() if part.mass is None else logs @ part.mass) / rows.total
    for batch in plan.single_batches:
        logs = np.log(source.probabilities(batch.scopes)[0])
        gain -= np.vdot(logs, data.probabilities(batch.scopes))
    return gain / NATS_PER_BIT


def _default_pseudocount(plan: Plan, n: float, time: float) -> float:
    largest = max(
        math.prod(route.sizes[place] for place in scope)
        for route, _, _ in plan.batches
        for scope in route.marginals
    )
    return min(min(largest, n) * time / 2, math.sqrt(n))

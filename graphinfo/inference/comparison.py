"""`compare`: graphs against each other, edges dropped one at a time, and the next order by atom."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..base.errors import check_choice, check_integer, check_known
from ..base.parallel import spread
from ..base.report import MOST_ROWS, Report, Reported
from ..base.text import braces, fixed, plural
from ..data.dependence import design_of
from ..data.tables import NATS_PER_BIT, entropies
from ..information.bias import LEARNED, estimate_bias, is_learned
from ..information.planning import Budget, make_plan
from ..information.result import ConnectedInformation
from ..information.solving import solve
from ..information.source import Source, as_source
from ..structure.family import Family, GraphLike, Order, as_family
from .hypotheses import Hypotheses
from .nested import Nested, count_parameters, states_seen
from .resampling import check_exact, sample_of
from .significance import NULLS, Settings, Significance, significance

_SECONDS_IN_ALL, _SECONDS_A_TEST = 30.0, 1.0
_TEST_COLUMNS = ["bits", "statistic", "test_df", "design_effect", "p_value", "method"]
_METHODS = {
    "scaled χ²": "scaled χ²: G² is divided by its design effect, for dependence or weights.",
    "simulate": "simulate: too sparse for χ², so G² is ranked among draws from the null model.",
    "bound": "bound: too sparse for χ², so p is an upper bound, from χ² with twice the df.",
    "permute": "permute: G² is ranked among permutations, which ignore any serial dependence.",
    "shift": "shift: G² is ranked among circular shifts. A shared clock or stimulus misleads them.",
    "trials": "trials: G² is ranked among trial shuffles, which keep what is locked to the trial.",
}
_SHOWN = {
    "graph": {
        "information": "bits",
        "deviance": "deviance",
        "df": "df",
        "aic": "AIC",
        "bic": "BIC",
    },
    "edge": {"mutual_information": "mutual", "bits": "drop-one"},
    "atom": {"bits": "adds"},
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reported):
    """Tests, one a row of `to_frame()`, by "graph", "edge" or "atom".

    Every row has "bits", the information that the larger model adds; "statistic", G²; "test_df";
    "design_effect"; "p_value"; and "method", how that was found.
    """

    by: str
    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """That of the only test: one graph against the full table, or two nested graphs."""
        tested = self.table[self.table["statistic"].notna()]
        if len(tested) != 1:
            raise ValueError(f"There are {len(tested):,} tests, not one: see .to_frame().")
        return float(tested["p_value"].iloc[0])

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def _report(self) -> Report:
        frame = self.table
        if len(frame) > MOST_ROWS and self.by != "graph":
            frame = frame.sort_values("bits", ascending=False, kind="stable")
        columns = _SHOWN[self.by] | {"statistic": "G²", "test_df": "on df", "p_value": "p"}
        columns |= {"adjusted": "adjusted"} if "adjusted" in frame else {}
        rows = [
            (
                str(row["graph"]) if self.by == "graph" else braces(row["variables"], 8),
                *(_cell(column, row[column]) for column in columns),
                row["method"],
            )
            for row in frame[:MOST_ROWS].to_dict("records")
        ]
        headline = {
            "graph": "Graphs compared" if len(frame) > 1 else "The graph against the full table",
            "edge": f"{plural(len(frame), 'edge')}, each dropped in turn (bits)",
            "atom": f"What the next order adds to {plural(len(frame), 'atom')} (bits)",
        }[self.by]
        methods = [text for method, text in _METHODS.items() if (frame["method"] == method).any()]
        header = (self.by, *columns.values(), "method")
        return Report(headline, header, rows, [*self.notes, *methods], 1, len(frame) - len(rows))


def compare(
    data: Any,
    *graphs: "GraphLike | Mapping[Any, GraphLike | None] | None",
    order: Order | Sequence[Order] | None = None,
    by: str = "graph",
    adjust: str = "holm",
    null: str = "auto",
    n_surrogates: int | None = None,
    budget: Budget | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Likelihood-ratio tests that stay valid for series, groups, weights and sparse tables.

    A test costs two fits of the atoms that it concerns, and some hundreds where χ² does not hold.

    Parameters
    ----------
    data, budget : as for `connected_information`. The data need a sample size.
    *graphs : one or more, or a dict of them by name. They are fitted on the union of their nodes.
    order : for every graph, or a list with one for each. One graph with a list is fitted at each.
    by : "graph", "edge" or "atom"
        "graph" gives each one's deviance, AIC and BIC. One graph is tested against the full table;
        of several, each is tested against the one before, if either holds the other. "edge" drops
        each edge of one graph in turn. "atom" asks whether each atom needs the next order.
    adjust : "holm" bounds the chance of any false edge or atom, and "fdr" their expected share.
    null : "auto", "chi2", "simulate", "permute", "shift" or "trials"
        "auto" uses χ² where it holds, scaled for the design, and else simulates the null model.
        The last three reorder rows, so they test only edges between otherwise unconnected parts.
    n_surrogates : data sets to simulate or reorder for a test. By default up to 999.
    rng : seed or numpy Generator.
    n_jobs : workers, as in joblib. The result does not depend on it.

    Examples
    --------
    >>> import graphinfo as gi
    >>> path = [("smoke", "mental"), ("mental", "phys")]
    >>> compare(gi.datasets.autoworkers(), path, [*path, ("smoke", "phys")]).p_value < 1e-4
    True
    """
    check_choice("by", by, _SHOWN)
    check_choice("adjust", adjust, ("holm", "fdr"))
    check_choice("null", null, NULLS)
    if n_surrogates is not None:
        check_integer("n_surrogates", n_surrogates, 19)
    names, given, orders = _listed(graphs, order)
    if by != "graph" and len(given) > 1:
        raise ValueError(f"by={by!r} examines one graph at one order, not {len(given)}.")
    source, families = _on_union(data, given, orders)
    sample = sample_of(source)
    questions = Hypotheses(sample, design_of(sample), budget)
    learned = any(map(is_learned, given))
    if by == "graph":
        table, notes = _fit_graphs(source, names, families, questions)
        pairs = [None, *map(questions.between, families, families[1:])]
        if None in pairs[1:]:
            notes.append("Where neither graph holds the other, there is no test: use AIC or BIC.")
        pairs = pairs if len(pairs) > 1 else [questions.saturated(families[0])]
    else:
        asked = list((questions.edges if by == "edge" else questions.next_order)(families[0]))
        table = pd.DataFrame({"variables": [families[0].labels(scope) for scope, _ in asked]})
        if by == "edge":
            table["mutual_information"] = [_mutual(source, edge) for edge, _ in asked]
        pairs = [pair for _, pair in asked]
        notes = [
            f"Adjusted by {'Holm' if adjust == 'holm' else 'Benjamini and Hochberg'}'s method."
        ]

    seconds = max(_SECONDS_IN_ALL / max(len(pairs), 1), _SECONDS_A_TEST)
    alone = sum(pair is not None for pair in pairs) == 1
    settings = None if learned else Settings(null, n_surrogates, seconds, n_jobs if alone else 1)
    tasks = list(zip(pairs, np.random.default_rng(rng).spawn(len(pairs)), strict=True))
    rows = spread(_test, settings, tasks, n_jobs=1 if alone else n_jobs, description="Testing")
    table = table.join(pd.DataFrame(rows, columns=_TEST_COLUMNS))
    if by != "graph":
        table.insert(
            table.shape[1] - 1, "adjusted", adjusted(table["p_value"].to_numpy(float), adjust)
        )
    if learned:
        notes = [f"No p-values, and the other figures flatter the graph: {LEARNED}."]
    count = f"{plural(len(source.variables), 'variable')}; {sample.describe_sample()}."
    return Comparison(by, table, (*notes, f"{count} {questions.design.assumption}", *sample.notes))


def adjusted(p_values: np.ndarray, method: str) -> np.ndarray:
    """Holm's or Benjamini and Hochberg's adjusted p-values. NaN is not a test, and stays."""
    count = int(np.isfinite(p_values).sum())
    order, ranks = np.argsort(p_values, kind="stable")[:count], np.arange(1, count + 1)
    if method == "holm":
        ranked = np.maximum.accumulate(p_values[order] * ranks[::-1])
    else:
        ranked = np.minimum.accumulate((p_values[order] * count / ranks)[::-1])[::-1]
    result = np.full(len(p_values), np.nan)
    result[order] = np.minimum(ranked, 1)
    return result


def _listed(graphs: Sequence[Any], order: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """Each graph's name, the graph, and its order."""
    if len(graphs) == 1 and isinstance(graphs[0], dict) and graphs[0]:
        names, given = list(graphs[0]), list(graphs[0].values())
    else:
        given = list(graphs) or [None]
        if isinstance(given[0], list | tuple) and any(isinstance(g, nx.Graph) for g in given[0]):
            raise TypeError("Pass graphs one by one, as compare(data, *graphs), or in a dict.")
        names = [getattr(graph, "name", "") or place + 1 for place, graph in enumerate(given)]
    if not isinstance(order, list | tuple | range):
        return names, given, [order] * len(given)
    if len(given) == 1 and order:
        return [f"order {each}" for each in order], given * len(order), list(order)
    if len(order) != len(given):
        raise ValueError(
            f"order lists {plural(len(order), 'order')} for {plural(len(given), 'graph')}."
        )
    return names, given, list(order)


def _on_union(data: Any, graphs: list[Any], orders: list[Any]) -> tuple[Source, list[Family]]:
    """The data on every graph's nodes, and each model on all of those, in the data's order."""
    own = [None if g is None else as_family(g, k) for g, k in zip(graphs, orders, strict=True)]
    named = dict.fromkeys(name for family in own if family for name in family.variables)
    source = as_source(data, None if None in own else list(named))
    check_known(named, dict.fromkeys(source.variables), "the data")
    families = []
    for family, order in zip(own, orders, strict=True):
        if family is None:
            families.append(as_family(None, order, variables=source.variables))
        elif family.order is None:
            scopes = family.marginals(range(len(family.variables)))
            singles = [(name,) for name in source.variables]
            families.append(as_family([*singles, *map(family.labels, scopes)]))
        else:
            graph = nx.empty_graph(source.variables)
            graph.add_edges_from(family.with_order(2).graph().edges)
            families.append(as_family(graph, family.order))
    return source, families


def _fit_graphs(
    source: Source, names: list[Any], families: list[Family], questions: Hypotheses
) -> tuple[pd.DataFrame, list[str]]:
    """AIC and BIC take the deviance, and n, over one design effect: that of the largest model."""
    sample, design = questions.data, questions.design
    sizes, every = [int(seen.sum()) for seen in states_seen(sample)], range(len(source.variables))
    plans = [make_plan(family, source.sizes, budget=questions.budget) for family in families]
    for plan in plans:
        check_exact(plan, "A test")
    results = [ConnectedInformation(solve(plan, source)) for plan in plans]
    parameters = [count_parameters(list(family.marginals(every)), sizes) for family in families]
    table = pd.DataFrame({"graph": pd.Series(names, dtype=object), "parameters": parameters})
    table.insert(1, "information", [result.value for result in results])
    table["deviance"] = [result.deviance for result in results]
    table["df"] = pd.Series([result.df for result in results], dtype=object).infer_objects()
    effect, notes = 1.0, []
    if not design.is_simple:
        largest = results[parameters.index(max(parameters))].solution
        effect = max(float(estimate_bias(largest, design).effect[0]), 1.0)
        notes = [f"AIC and BIC count {effect:.3g} rows as one sample."]
    penalties = np.array(parameters, dtype=float)
    table["aic"] = table["deviance"] / effect + 2 * penalties
    table["bic"] = table["deviance"] / effect + math.log(sample.store.total / effect) * penalties
    return table, ["Each graph is tested against the one above it."] * (len(names) > 1) + notes


def _mutual(source: Source, edge: Sequence[int]) -> float:
    table = source.probabilities(np.array([edge])).reshape([source.sizes[end] for end in edge])
    nats = entropies(table.sum(axis=0)) + entropies(table.sum(axis=1)) - entropies(table.ravel())
    return max(float(nats) / NATS_PER_BIT, 0.0)


def _test(settings: Settings | None, task: tuple[Nested | None, np.random.Generator]) -> tuple:
    pair, rng = task
    if pair is None:
        return (*[math.nan] * 5, "")
    found = Significance(math.nan, "learned graph", math.nan)
    if settings is not None:
        found = significance(pair, settings, rng)
    df = pair.df if pair.df < 2**53 else float(min(pair.df, 10**300))
    return pair.bits, pair.statistic, df, found.effect, found.p_value, found.method


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column in ("p_value", "adjusted"):
        return f"{value:.2g}" if value > 1e-300 else "<1e-300"
    if column in ("df", "test_df"):
        return f"{value:,.0f}" if value < 1e12 else f"2^{math.log2(value):.1f}"
    return f"{value:,.2f}" if column in ("deviance", "aic", "bic", "statistic") else fixed(value)

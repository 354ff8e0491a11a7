"""One analysis: the graph, learned if need be, its information, and the error bars that suit it."""

import math
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import networkx as nx

from .._utils.errors import ConvergenceError
from .._utils.report import MOST_ROWS, Report
from .._utils.text import fixed, listing, plural
from ..data import Distribution
from ..inference import (
    Bootstrap,
    Comparison,
    CrossValidation,
    bootstrap,
    compare,
    cross_validate,
    seconds_a_replicate,
)
from ..information import export
from ..information.analysis import connected_information
from ..information.planning import Budget
from ..information.result import ConnectedInformation
from ..learning import describe_learning, learn_graph
from .arguments import given
from .wording import for_the_shell

# Unless they are asked for, error bars are left out past these, as too slow.
_MOST_SECONDS_A_RESAMPLE = 0.1
_MOST_VARIABLES_RELEARNED = 500
_FOLDS = 5


@dataclass
class Findings:
    """`learned` is the graph, if this run learned it. `remarks` say what was left out, and why."""

    result: ConnectedInformation
    learned: nx.Graph | None = None
    intervals: Bootstrap | None = None
    held_out: CrossValidation | None = None
    edge_tests: Comparison | None = None
    remarks: list[str] = field(default_factory=list)

    def text(self) -> str:
        blocks = [_shown(self._report())]
        if self.learned is not None:
            how = for_the_shell(describe_learning(self.learned))
            blocks.insert(0, f"{how}\nEdges: {_typed(self.learned) or 'none'}")
        if self.edge_tests:
            blocks.append(_shown(self.edge_tests._report()))
        return "\n\n".join(blocks)

    def _report(self) -> Report:
        """The result's, with the numbers to quote directly beneath its plug-in value."""
        self.result.correction_reason  # noqa: B018  (once worked out, the correction is printed)
        report = self.result._report()
        lines, notes = [report.headline], [*report.notes, *self.remarks]
        if found := self.intervals:
            report = found._report()
            # The plug-in value can lie above the interval, so say what that surrounds.
            estimate = "unknown" if math.isnan(found.estimate) else f"{fixed(found.estimate)} bits"
            lines.append(
                f"Less its bias: {estimate}. {100 * found.confidence:g}% interval: "
                f"{fixed(found.low)} to {fixed(found.high)} bits, "
                f"from {found.n_resamples:,} resamples."
            )
        if self.held_out:
            lines.append(
                f"Held out: {fixed(self.held_out.value)} ± {fixed(self.held_out.error)} bits, over "
                f"{plural(len(self.held_out.scores), 'fold')}"
                f"{', with the search rerun in each' * (self.learned is not None)}."
            )
        return replace(report, headline="\n".join(lines), notes=notes)

    def record(self) -> export.Record:
        record = self.intervals._record() if self.intervals else export.record(self.result)
        record["notes"] += map(for_the_shell, self.remarks)
        if self.learned is not None:
            record["settings"]["learned"] = self.learned.graph["learned"]
        if self.held_out:
            record |= {"held_out": self.held_out.value, "held_out_error": self.held_out.error}
            record["settings"]["folds"] = len(self.held_out.scores)
        if self.edge_tests:
            record["edge_tests"] = self.edge_tests.to_frame().to_dict("records")
        return export.plain(record)

    def attempt(self, what: str, work: Callable[[], Any], *, asked: bool) -> Any:
        """Error bars that nobody asked for must not cost the result."""
        try:
            return work()
        except (ValueError, ConvergenceError) as error:
            if asked:
                raise
            self.remarks.append(f"No {what}: {error}")
            return None


def _shown(report: Report) -> str:
    text = replace(report, notes=[*map(for_the_shell, report.notes)]).text()
    return text.replace(".to_frame() has them all", "--json has them all")


def _typed(graph: nx.Graph) -> str:
    """The leading edges as --graph takes them."""
    link = "--" if any("-" in str(name) for name in graph) else "-"
    return listing((f"{one}{link}{other}" for one, other in graph.edges), 2 * MOST_ROWS)


def find(
    data: Distribution, graph: nx.Graph | None, options: Namespace, *, learn: bool
) -> Findings:
    """Without `learn`, no graph is the complete one."""
    shared = {"rng": options.seed, "n_jobs": options.jobs, **given(options, "order")}
    budget = Budget(options.budget) if given(options, "budget") else None
    search: Any = None
    if learn:
        settings = given(options, "order", "alpha", "max_atom_size")
        if settings.get("max_atom_size") == "none":
            settings["max_atom_size"] = None
        search = partial(learn_graph, **settings)
        graph = search(data)
    solving = given(options, "method", "device", "pseudocount")
    result = connected_information(data, graph, budget=budget, **shared, **solving)
    findings = Findings(result, graph if learn else None)
    if options.test_edges:
        if result.learned:
            raise ValueError(
                "This graph was learned, and tests do not hold on the rows that chose it. "
                "Give --new-data if these rows played no part in it."
            )
        findings.edge_tests = compare(data, graph, by="edge", budget=budget, **shared)
    _add_intervals(findings, partial(bootstrap, data, graph, budget=budget, **shared), options)
    _add_held_out(findings, partial(cross_validate, data, search or graph, **shared), options)
    return findings


def _add_intervals(
    findings: Findings, resample: Callable[..., Bootstrap], options: Namespace
) -> None:
    result, settings = findings.result, given(options, "resamples", "confidence")
    if settings.get("resamples") == 0:
        return
    unsuited = None
    if result.n is None:
        unsuited = "probabilities have no sample size"
    elif result.learned:
        unsuited = "they do not hold on the rows that chose the graph"
    elif result.monte_carlo_error:
        unsuited = "they need every atom to be solved exactly"
    elif result.solution.source.pseudocount:
        unsuited = "they are made without a pseudocount"
    if unsuited and settings:
        raise ValueError(f"Leave out --resamples and --confidence. No intervals: {unsuited}.")
    if not settings and seconds_a_replicate(result.solution.plan) > _MOST_SECONDS_A_RESAMPLE:
        unsuited = unsuited or "they would be slow. Ask for them with --resamples 200"
    if unsuited:
        findings.remarks.append(f"No intervals: {unsuited}.")
        return
    work = partial(resample, n_resamples=settings.get("resamples"), **given(options, "confidence"))
    findings.intervals = findings.attempt("intervals", work, asked=bool(settings))


def _add_held_out(
    findings: Findings, validate: Callable[..., CrossValidation], options: Namespace
) -> None:
    asked = given(options, "folds")
    if asked.get("folds") == 0 or not (
        asked or (findings.learned is not None and findings.result.n)
    ):
        return
    if findings.result.learned and findings.learned is None:
        raise ValueError(
            "This graph was learned, so its search may have seen every fold. Leave out --graph to "
            "search again in each, or give --new-data if these rows played no part in it."
        )
    if not asked and len(findings.result.decomposition.variables) > _MOST_VARIABLES_RELEARNED:
        findings.remarks.append(
            f"For held-out information, give --folds {_FOLDS}: one search each."
        )
        return
    work = partial(validate, folds=asked.get("folds", _FOLDS))
    findings.held_out = findings.attempt("held-out information", work, asked=bool(asked))

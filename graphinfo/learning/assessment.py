"""Honest numbers for a learned graph: each one reruns the search, or stands in for it."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .._utils.errors import TooLargeError, check_choice, check_integer
from .._utils.parallel import spread
from .._utils.report import Report, Reported
from .._utils.text import fixed, plural
from ..data import Distribution
from ..inference import (
    SURROGATES,
    CrossValidation,
    cross_validate,
    sample_of,
    split_folds,
    surrogate_maker,
)
from ..information.analysis import connected_information
from ..information.design import Design, design_of
from ..information.result import ConnectedInformation
from ..information.source import as_source
from ..structure import decompose
from .learn import describe_learning, learn_graph

Learner = Callable[[Distribution], nx.Graph]
Names = frozenset[Hashable]

_STABLE = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Reported):
    """A learned graph, and what its information is worth. Values are in bits.

    Attributes
    ----------
    graph : learned from all rows.
    result : its connected information on those same rows, which is too high.
    held_out : the cross-validation, with the search rerun in each fold; None if left out.
    surrogates : the information that the search finds in each surrogate.
    random_graphs : the data's information on each random graph.
    edges, atoms : the share of resamples in which each recurs. Those of `graph` come first; the
        rest were found in some resample only. Atoms of one variable are left out.
    """

    graph: nx.Graph
    result: ConnectedInformation
    held_out: CrossValidation | None
    surrogates: np.ndarray
    random_graphs: np.ndarray
    edges: dict[Names, float]
    atoms: dict[Names, float]
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """One row an edge or atom: its recurrence, and whether `graph` has it."""
        place = {name: number for number, name in enumerate(self.graph)}
        rows = [
            (kind, tuple(sorted(names, key=place.__getitem__)), names in own, share)
            for kind, shares, own in self._recurrences()
            for names, share in shares.items()
        ]
        return pd.DataFrame(rows, columns=["kind", "variables", "in_graph", "recurrence"])

    def _recurrences(self) -> Iterator[tuple[str, dict[Names, float], dict[Names, None]]]:
        edges, atoms = _parts(self.graph)
        yield "edge", self.edges, dict.fromkeys(edges)
        yield "atom", self.atoms, dict.fromkeys(atoms)

    def _leading_atoms(self) -> list[Names]:
        bits = {atom: value for atom, value in self.result.atoms.items() if len(atom) > 1}
        return sorted(bits, key=bits.__getitem__, reverse=True)[:5]

    def _report(self) -> Report:
        rows = [("on the rows that chose it", fixed(self.result.value), "")]
        if self.held_out is not None:
            count, error = len(self.held_out.scores), self.held_out.error
            spread_text = f"± {fixed(error)}" if count > 1 else ""
            rows.append(
                (f"held out ({plural(count, 'fold')})", fixed(self.held_out.value), spread_text)
            )
        for noun, values in (("surrogate", self.surrogates), ("random graph", self.random_graphs)):
            if len(values):
                extent = f"{fixed(values.min())} to {fixed(values.max())}"
                rows.append((plural(len(values), noun), fixed(values.mean()), extent))
        stable = [
            f"{sum(shares[names] >= _STABLE for names in own):,} of {plural(len(own), kind)}"
            for kind, shares, own in self._recurrences()
            if shares and own
        ]
        notes = [f"{' and '.join(stable)} recur in at least {_STABLE:.0%} of them."] * bool(stable)
        if self.atoms and (leading := self._leading_atoms()):
            shares = ", ".join(f"{self.atoms[atom]:.0%}" for atom in leading)
            notes.append(f"The atoms that hold most recur in {shares}.")
        header = ("information", "bits", "spread")
        return Report(describe_learning(self.graph), header, rows, [*self.notes, *notes])


def assess_learning(
    data: Any,
    *,
    folds: int | Iterable[Any] = 5,
    n_surrogates: int = 5,
    null: str = "auto",
    n_random: int = 10,
    n_resamples: int = 20,
    rng: Any = None,
    n_jobs: int | None = None,
    **settings: Any,
) -> Assessment:
    """Learn a graph, and measure how much of its information is real and which parts recur.

    A search finds information in noise, so in-sample values and p-values mislead. By default this
    costs 31 searches; 0 for any of the counts leaves that part out.

    Parameters
    ----------
    data : as for `learn_graph`, with a sample size.
    folds : as for `cross_validate`. The search is rerun on each fold's training rows.
    n_surrogates, null : the search is rerun on data whose variables were made independent
        "shift" rotates each variable in time, "permute" shuffles it, and "trials" shuffles its
        groups, which keeps the response to a repeated stimulus. "auto" shifts a series and
        permutes independent rows.
    n_random : graphs of the learned one's motif, with the variables dealt to it at random.
    n_resamples : the search is rerun on random halves of the rows, blocks or groups
        A bootstrap's repeated rows would pass for evidence. Half of the data supports fewer edges,
        so a true but weak one recurs seldom.
    rng : seed or numpy Generator.
    n_jobs : workers, as in joblib. The result does not depend on it.
    **settings : the keywords of `learn_graph`, such as `max_atom_size`, `order` and `alpha`.

    Examples
    --------
    >>> import graphinfo as gi
    >>> found = assess_learning(gi.datasets.autoworkers(), rng=0)
    >>> found.held_out.value < found.result.value, found.edges[frozenset(["mental", "phys"])]
    (True, 1.0)
    """
    counts = {"n_surrogates": n_surrogates, "n_random": n_random, "n_resamples": n_resamples}
    for name, count in counts.items():
        check_integer(name, count, 0)
    check_choice("null", null, ("auto", *SURROGATES))
    data = sample_of(as_source(data))
    settings = {key: list(v) if isinstance(v, Iterator) else v for key, v in settings.items()}
    search: Learner = functools.partial(learn_graph, **settings)
    graph, notes = search(data), list(data.notes)
    for_folds, for_surrogates, for_graphs, for_halves = np.random.default_rng(rng).spawn(4)

    def repeat(work: Any, shared: Any, count: int, seed: np.random.Generator, what: str) -> list:
        return spread(work, shared, seed.spawn(count), n_jobs=n_jobs, description=what)

    design = design_of(data) if n_resamples or (n_surrogates and null == "auto") else None
    surrogates: list[float] = []
    if n_surrogates and null == "auto" and data.kind == "weights":
        notes.append("No surrogates were made: they would part rows from their weights.")
    elif n_surrogates:
        if null == "auto" and design is not None:
            null = "permute" if design.unit == "row" or data.rows == "independent" else "shift"
        shared = search, surrogate_maker(data, null)
        surrogates = repeat(_search_surrogate, shared, n_surrogates, for_surrogates, "Surrogates")
        notes.append(f"The surrogates are of the kind {null!r}.")
    held_out = None
    if isinstance(folds, Iterable) or folds != 0:
        held_out = cross_validate(data, search, folds=folds, rng=for_folds, n_jobs=n_jobs)
    random_graphs = repeat(_relabelled, (data, graph), n_random, for_graphs, "Random graphs")
    halves = repeat(_search_half, (search, data, design), n_resamples, for_halves, "Resamples")
    if halves and design is not None:
        notes.append(f"Resamples: {n_resamples:,} random halves of the {design.unit}s.")
    edges, atoms = (
        _shares(own, [half[kind] for half in halves]) for kind, own in enumerate(_parts(graph))
    )
    return Assessment(
        graph,
        connected_information(data, graph),
        held_out,
        np.array(surrogates),
        np.array(random_graphs),
        edges,
        atoms,
        tuple(notes),
    )


def _search_surrogate(shared: tuple[Learner, Callable], rng: np.random.Generator) -> float:
    search, draw = shared
    surrogate = draw(rng)
    return connected_information(surrogate, search(surrogate)).value


def _relabelled(shared: tuple[Distribution, nx.Graph], rng: np.random.Generator) -> float:
    data, graph = shared

    def information(places: np.ndarray) -> float:
        names = dict(zip(data.variables, map(data.variables.__getitem__, places), strict=True))
        return connected_information(data, nx.relabel_nodes(graph, names), method="exact").value

    places = rng.permutation(len(data.variables))
    try:
        return information(places)
    except TooLargeError:  # large alphabets have met in one atom: deal like for like instead
        by_size = np.argsort(data.sizes, kind="stable")
        places[by_size] = places[np.argsort(data.sizes[places], kind="stable")]
        return information(places)


def _search_half(
    shared: tuple[Learner, Distribution, Design], rng: np.random.Generator
) -> tuple[list[Names], list[Names]]:
    search, data, design = shared
    if design.labels is None:
        half, _ = next(split_folds(replace(data, rows="independent", groups=None), 2, rng))
    else:
        count = int(design.labels.max()) + 1
        half = data.take_rows((rng.permutation(count) < (count + 1) // 2)[design.labels])
        half = replace(half, rows=data.rows or "series")  # blocks of one state would look sorted
    return _parts(search(half))


def _parts(graph: nx.Graph) -> tuple[list[Names], list[Names]]:
    atoms = [atom for atom in decompose(graph).atoms if len(atom) > 1]
    return list(map(frozenset, graph.edges)), atoms


def _shares(own: list[Names], found: list[list[Names]]) -> dict[Names, float]:
    times = Counter(names for each in found for names in each)
    return {names: times[names] / len(found) for names in (*own, *times)} if found else {}

"""Sets whose dependence shows in none of their pairs, such as a parity check."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from .moves import Move, Moves
from .small_graphs import Motif

_MOST_SETS = 20_000  # of one size: all triples of 50 variables, all quadruples of 27


def set_sizes(n_variables: int, largest: int) -> list[int]:
    """The sizes above two at which every set is looked at."""
    sizes = range(3, min(largest, n_variables) + 1)
    return list(itertools.takewhile(lambda k: math.comb(n_variables, k) <= _MOST_SETS, sizes))


def completions(moves: Moves, size: int) -> Iterator[Move]:
    """Moves that make a clique of a set which holds more than its pairs add up to."""
    problem, graph = moves.problem, moves.graph
    count, local = len(problem.pairs), tuple(itertools.combinations(range(size), 2))
    clique = Motif(size, local, problem.order)
    varying = np.flatnonzero(problem.evidence.freedoms).tolist()
    sets = [
        members
        for members in itertools.combinations(varying, size)
        if moves.scorer.is_small(members) and not graph.is_matched(members)
    ]
    if not sets:
        return
    moves.scorer.learn((members, clique) for members in sets)
    ends = np.array(sets)[:, np.array(local)]
    surplus = np.array([moves.scorer.known[members, clique] for members in sets])
    surplus -= problem.pairs.mutual_informations(0, count)[ends[..., 0], ends[..., 1]].sum(axis=1)
    for place in np.argsort(-surplus, kind="stable")[: 4 * count]:
        pairs = itertools.combinations(sets[place], 2)
        missing = tuple((a, b) for a, b in pairs if b not in graph.neighbours[a])
        if surplus[place] <= problem.evidence.price(sets[place], 1):
            continue
        if not any(b in problem.forbidden[a] for a, b in missing):
            yield from filter(None, [moves.make(missing, ())])

"""The forest that explains most (Chow and Liu, 1968), among the edges that the data support."""

import functools

import numpy as np

from .problem import Edge, Problem

_BLOCK = 1 << 14  # pairs worked out at once
_MOST_KEPT = 1 << 24  # pairs; past this, each row is worked out when its turn comes


def best_forest(problem: Problem) -> list[Edge]:
    """Prim's algorithm, in N² time. It spans every group of required edges by required edges."""
    size = len(problem.pairs)
    step = max(_BLOCK // size, 1) if size * size <= _MOST_KEPT else 1

    @functools.lru_cache(maxsize=None if step > 1 else 1)
    def weights(block: int) -> np.ndarray:
        return _weights(problem, block * step, min((block + 1) * step, size))

    best, partner = np.zeros(size), np.zeros(size, np.intp)
    outside, edges = np.ones(size, bool), []
    for _ in range(size):
        vertex = int(best.argmax())
        if best[vertex] > 0:
            edges.append((min(vertex, int(partner[vertex])), max(vertex, int(partner[vertex]))))
        outside[vertex], best[vertex] = False, -1
        row = weights(vertex // step)[vertex % step]
        better = np.flatnonzero((row > best) & outside)
        best[better], partner[better] = row[better], vertex
    return edges


def _weights(problem: Problem, first: int, stop: int) -> np.ndarray:
    """Mutual information; 0 where no edge may go, and infinite where one must."""
    weights = problem.pairs.mutual_informations(first, stop)
    weights *= weights > problem.evidence.pair_prices(slice(first, stop))
    for ruled, weight in ((problem.forbidden, 0), (problem.required, np.inf)):
        for vertex in range(first, stop):
            if ruled[vertex]:
                weights[vertex - first, list(ruled[vertex])] = weight
    return weights

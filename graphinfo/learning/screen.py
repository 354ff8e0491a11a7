"""A quick guess at where an edge is missing, to choose which moves are worth an exact score."""

from collections.abc import Collection

import numpy as np

from ..data import Pairs

_MOST_GIVEN = 24  # of a hub's neighbours, only the most correlated are allowed for
_RIDGE = 1e-7


class Screen:
    """Partial correlations of indicators. They show a dependence that other paths cancel."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs, self._means = pairs, pairs.means[1:]
        self._starts = (pairs.starts - 1).tolist()
        self._spreads = np.sqrt(np.maximum(self._means * (1 - self._means), 0)) + 1e-9

    def hints(self, vertex: int, given: Collection[int]) -> np.ndarray:
        """Roughly the nats between `vertex` and each variable, once `given` are allowed for."""
        others = sorted(given)
        if len(others) > _MOST_GIVEN:
            strengths = self.hints(vertex, ())[others]
            others = [others[place] for place in np.argsort(-strengths)[:_MOST_GIVEN]]
        starts = self._starts
        rows = [row for v in (*others, vertex) for row in range(starts[v], starts[v + 1])]
        split = len(rows) - (starts[vertex + 1] - starts[vertex])
        index = np.array(rows)
        covariance = np.divide(self._pairs.counts[index + 1, 1:], self._pairs.total, dtype=float)
        covariance -= self._means[index, None] * self._means
        covariance /= self._spreads
        covariance /= self._spreads[index, None]
        block = covariance[:, index]
        block.flat[:: len(rows) + 1] += _RIDGE
        explained = np.square(np.linalg.inv(np.linalg.cholesky(block)) @ covariance)
        left = np.maximum(1 - explained[:split].sum(axis=0), 1e-3)
        return self._pairs.by_variable(explained[split:].sum(axis=0) / (2 * left))

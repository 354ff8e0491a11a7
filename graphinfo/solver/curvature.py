"""Two ways to a Newton step: a fresh Hessian every time, or one that is kept while it serves."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from .basis import Basis
from .newton import Point

MOST_HESSIAN_FEATURES = 6000
_RIDGE = 1e-14  # relative; zero cells make the Hessian singular
_TINY = 1e-290
_HISTORY = 30


def covariance(point: Point, features: np.ndarray) -> np.ndarray:
    """The Hessian of log Z: atoms × features × features."""
    means = point.moments[:, features]
    matrix = point.products(features)
    matrix -= means[:, :, None] * means[:, None]
    return matrix


def _damping(means: np.ndarray, gradient: np.ndarray) -> Any:
    """What to add to the Hessian's diagonal.

    A feature far rarer than its target would get the step target/mean where log(target/mean) is
    right, so it is given the curvature that yields the latter.
    """
    excess = -gradient - means
    if excess.max(initial=0) <= 0:
        return 0.0
    ratio = np.maximum(excess / (means + _TINY), 1e-9)
    return (means + _TINY) * (ratio / np.log1p(ratio) - 1) * (excess > 0)


class Fresh:
    """For small atoms, any number at once."""

    most_evaluations = 500

    def __init__(self, n_features: int) -> None:
        self._features = np.arange(1, n_features)

    def step(self, theta: np.ndarray, gradient: np.ndarray, point: Point) -> np.ndarray:
        return self.solve(point, -gradient, _damping(point.moments[:, 1:], gradient[:, 1:]))

    def solve(self, point: Point, vectors: np.ndarray, damping: Any = 0.0) -> np.ndarray:
        """The inverse of each atom's Hessian, times its vector."""
        hessian = covariance(point, self._features)
        diagonal = np.einsum("aii->ai", hessian)
        diagonal += damping + (3 * _RIDGE * point.moments[:, 1:] + _TINY)
        result = np.zeros(vectors.shape)
        try:
            result[:, 1:] = np.linalg.solve(hessian, vectors[:, 1:, None])[..., 0]
        except np.linalg.LinAlgError:  # rounding cancelled the ridge
            diagonal += 1e-9 * np.abs(diagonal).max(axis=1, keepdims=True)
            result[:, 1:] = np.linalg.solve(hessian, vectors[:, 1:, None])[..., 0]
        return result


class Reused:
    """For one large atom: L-BFGS on top of the last Hessian.

    A Hessian costs `price` evaluations (infinity if it does not fit in memory). One is computed
    when the steps since the last have cost about as much, and going on looks dearer still. Until
    then each marginal's own curvature stands in, which makes a step of proportional fitting.
    """

    def __init__(self, basis: Basis, cells: np.ndarray, features: np.ndarray, price: float) -> None:
        self.most_evaluations = 5000 if price > 20 else 1000
        self._basis, self._features, self._price = basis, features, price
        self._weights = np.where(cells > 0, 1 / np.maximum(cells, 1e-13), 0)
        self._solve: Callable[[np.ndarray], np.ndarray] | None = None
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self._history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_HISTORY)
        self._decrements: list[float] = []
        self._scale = 1 / basis.memberships.max()

    def step(self, theta: np.ndarray, gradient: np.ndarray, point: Point) -> np.ndarray:
        self._remember(theta[0], gradient[0])
        step = self._quasi_newton(gradient[0])
        if self._is_time_to_refresh(abs(step @ gradient[0])):
            self._refresh(gradient[0], point)
            step = self._quasi_newton(gradient[0])
        self._decrements.append(abs(step @ gradient[0]))
        return step[None]

    def _remember(self, theta: np.ndarray, gradient: np.ndarray) -> None:
        if self._last is not None:
            moved, turned = theta - self._last[0], gradient - self._last[1]
            if (bend := moved @ turned) > 1e-300:
                self._history.append((moved, turned, bend))
                if self._solve is None:
                    self._scale = bend / (turned @ self._local(turned))
        self._last = theta, gradient

    def _is_time_to_refresh(self, decrement: float) -> bool:
        if self._solve is None and self._price < 15:
            return True
        if len(self._decrements) < max(self._price / 3, 1) or decrement < 1e-20:
            return False
        span = min(len(self._decrements), 8)
        pace = math.log(max(self._decrements[-span], 1e-300) / decrement) / span
        return math.log(decrement / 1e-20) > pace * (self._price + 6)

    def _refresh(self, gradient: np.ndarray, point: Point) -> None:
        # Only the single-threaded part of scipy: its thread pool would fight numpy's.
        from scipy.linalg.blas import dtrsv

        features = self._features
        hessian = covariance(point, features)[0]
        means, ridge = point.moments[0, features], _RIDGE * (1 + math.sqrt(len(features)) / 4)
        diagonal = hessian.diagonal() + _damping(means, gradient[features]) + _TINY
        while True:
            np.fill_diagonal(hessian, diagonal + ridge * means)
            try:
                upper = np.linalg.cholesky(hessian).T
                break
            except np.linalg.LinAlgError:
                if ridge > 1:
                    return
                ridge *= 30

        def solve(vector: np.ndarray) -> np.ndarray:
            result = np.zeros_like(vector)
            result[features] = dtrsv(upper, dtrsv(upper, vector[features], trans=1))
            return result

        self._solve, self._scale = solve, 1.0
        self._history.clear()
        self._decrements.clear()

    def _local(self, vector: np.ndarray) -> np.ndarray:
        result = self._basis.theta(self._basis.cells(vector) * self._weights)
        result[0] = 0
        return result

    def _quasi_newton(self, gradient: np.ndarray) -> np.ndarray:
        vector, shares = -gradient, []
        vector[0] = 0
        for moved, turned, bend in reversed(self._history):
            shares.append(moved @ vector / bend)
            vector -= shares[-1] * turned
        vector = self._scale * (self._solve or self._local)(vector)
        for moved, turned, bend in self._history:
            vector += (shares.pop() - turned @ vector / bend) * moved
        return vector

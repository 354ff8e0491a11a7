"""Plain brute force on the full table, sharing no code with the package."""

import decimal
import itertools
from decimal import Decimal

import networkx as nx
import numpy as np
from scipy.linalg import qr
from scipy.optimize import linprog


def entropy(table):
    cells = np.ravel(table) / np.sum(table)
    return float(-(cells[cells > 0] * np.log2(cells[cells > 0])).sum())


def marginal(table, scope):
    return np.einsum(table, range(table.ndim), list(scope)) / table.sum()


def cliques(graph, order):
    return [tuple(c) for c in nx.enumerate_all_cliques(graph) if len(c) <= order]


def design(shape, marginals):
    """One row a joint cell, one column a cell of a marginal."""
    cells = np.indices(shape).reshape(len(shape), -1)
    columns = [
        np.all(state == cells[list(scope)].T, axis=1)
        for scope in marginals
        for state in itertools.product(*(range(shape[v]) for v in scope))
    ]
    return np.array(columns, dtype=float).T


def support(table, marginals):
    """The cells that are positive in some table with these marginals, by a linear programme."""
    observed = table.ravel() > 0
    if observed.all():
        return observed
    matrix, size = design(table.shape, marginals).T, table.size
    # Maximise Σ t over tables t + u, with 0 ≤ t ≤ 1, whose marginals are a multiple of the data's.
    constraints = np.hstack([matrix, matrix, -(matrix @ observed)[:, None]])
    gain = np.r_[-np.ones(size), np.zeros(size + 1)]
    bounds = [(0, 1)] * size + [(0, None)] * (size + 1)
    return linprog(gain, A_eq=constraints, b_eq=np.zeros(len(matrix)), bounds=bounds).x[:size] > 0.5


def med(table, marginals):
    """The maximum-entropy table, by Newton's method on the support."""
    cells = support(table, marginals)
    data = table.ravel()[cells] / table.sum()
    vectors, values, _ = np.linalg.svd(design(table.shape, marginals)[cells], full_matrices=False)
    basis = vectors[:, values > 1e-9]

    def loss(logs):
        return np.exp(np.minimum(logs, 50)).sum() - data @ logs

    logs = np.full(len(data), -np.log(len(data)))
    for _ in range(300):
        fitted = np.exp(logs)
        gradient = basis.T @ (data - fitted)
        if np.abs(gradient).max() < 1e-14:
            break
        step = basis @ np.linalg.lstsq(basis.T * fitted @ basis, gradient, rcond=1e-15)[0]
        while loss(logs + step) > loss(logs) + 1e-14:
            step /= 2
        logs += step
    else:
        raise AssertionError("the oracle did not converge")
    result = np.zeros(table.size)
    result[cells] = fitted
    return result.reshape(table.shape)


def information(table, marginals):
    singles = sum(entropy(marginal(table, [v])) for v in range(table.ndim))
    return singles - entropy(med(table, marginals))


def degrees_of_freedom(table, marginals):
    cells = support(table, marginals)
    return int(cells.sum() - np.linalg.matrix_rank(design(table.shape, marginals)[cells]))


def precise_med(table, marginals):
    """log P of the MED as 80-digit decimals, None in forced zeros, for a table of whole numbers."""
    cells = support(table, marginals)
    columns = design(table.shape, marginals)[cells]
    _, triangle, order = qr(columns, mode="economic", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-9)
    matrix = columns[:, order[:rank]].astype(int).astype(object)
    with decimal.localcontext(prec=80):
        counts = np.array([Decimal(int(count)) for count in table.ravel()[cells]])
        data, logs = counts / counts.sum(), np.full(len(counts), -Decimal(len(counts)).ln())
        for _ in range(1000):
            fitted = np.exp(logs)
            step = matrix @ _eliminate(matrix.T * fitted @ matrix, matrix.T @ (data - fitted))
            logs = logs + step / max(max(step) / 2, 1)
            if max(abs(step)) < 1e-20:
                break
        else:
            raise AssertionError("the oracle did not converge")
    result = np.full(table.size, None)
    result[cells] = logs
    return result.reshape(table.shape)


def _eliminate(matrix, vector):
    """Solve a positive definite system by Gauss–Jordan elimination."""
    rows = np.column_stack([matrix, vector])
    for place in range(len(rows)):
        pivot = rows[place] / rows[place, place]
        rows = rows - np.outer(rows[:, place], pivot)
        rows[place] = pivot
    return rows[:, -1]


def precise_numbers(table, logs):
    """H(MED) in bits, and the deviance, from `precise_med`."""
    with decimal.localcontext(prec=80):
        counts = [Decimal(int(count)) for count in table.flat]
        total, pairs = sum(counts), list(zip(counts, logs.flat, strict=True))
        nats = -sum(log.exp() * log for _, log in pairs if log is not None)
        deviance = 2 * sum(count * ((count / total).ln() - log) for count, log in pairs if count)
    return float(nats) / np.log(2), float(deviance)

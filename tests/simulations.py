"""Data from models whose true values are known, and how often the statistics get them right.

The tests run these briefly, and benchmarks/calibration.py at length.
"""

import functools
import itertools
from collections import Counter

import networkx as nx
import numpy as np
from scipy.signal import lfilter
from scipy.stats import chi2

import graphinfo as gi

from . import oracle

FIGURE_3 = nx.convert_node_labels_to_integers(gi.examples.paper_graph(3))
SQUARE = frozenset({2, 3, 4, 5})


def ising(n_variables, couplings, field=0.0):
    """The table of log P = field·Σ xᵢ + Σ coupling·Π xᵢ, in 0/1 coding."""
    cells = np.indices((2,) * n_variables)
    energy = np.tensordot(np.broadcast_to(field, n_variables), cells, 1)
    for scope, coupling in couplings.items():
        energy = energy + coupling * cells[list(scope)].prod(axis=0)
    return np.exp(energy) / np.exp(energy).sum()


def figure_3(coupling, field=-0.5):
    return ising(6, dict.fromkeys(FIGURE_3.edges, coupling), field)


def one_empty_square():
    """Figure 3 with no coupling inside `SQUARE`, whose variables are then independent."""
    return ising(6, {(0, 2): 1.0, (1, 3): 1.0}, -0.5)


def retina_like(n_variables=8):
    """Cells active in 0.6% to 7% of bins, most of all while a shared hidden input is on."""
    rates = np.geomspace(0.006, 0.07, n_variables)
    table = 0
    for share, gain in [(0.85, 0.5), (0.15, 3.8)]:
        table = table + share * ising(n_variables, {}, np.log(gain * rates / (1 - gain * rates)))
    return table


def ratings(n_items, coupling):
    """Six-level answers that agree with each other, the more so the higher `coupling` is."""
    levels = np.indices((6,) * n_items) - 2.5
    energy = -coupling * levels.var(axis=0) - 0.1 * (levels**2).mean(axis=0)
    return np.exp(energy) / np.exp(energy).sum()


def draw(table, n, rng):
    cells = rng.choice(table.size, n, p=table.ravel())
    return np.column_stack(np.unravel_index(cells, table.shape)).astype(np.uint8)


def independent(table, n, rng):
    return draw(table, n, rng)


def repeated(table, n, rng):
    """Each row ten times."""
    return draw(table, n // 10, rng).repeat(10, axis=0)


def held(table, n, rng):
    """Each row for a geometric time with a mean of ten."""
    return draw(table, n // 5, rng).repeat(rng.geometric(0.1, n // 5), axis=0)[:n]


def updated(table, n, rng):
    """A Gibbs sampler that updates one variable a row."""
    flat, state, cells = table.ravel().tolist(), rng.choice(table.size, p=table.ravel()), []
    for bit, chance in zip(1 << rng.integers(table.ndim, size=n), rng.random(n), strict=True):
        if chance * (flat[state] + flat[state ^ bit]) < flat[state ^ bit]:
            state ^= bit
        cells.append(state)
    return np.column_stack(np.unravel_index(cells, table.shape))


def trials(table, n, rng):
    """Forty trials, each of which draws its rows from ten of its own."""
    groups = np.arange(n) % 40
    rows = draw(table, 400, rng)[groups * 10 + rng.integers(10, size=n)]
    return gi.Distribution.from_samples(rows, groups=groups)


def weighted(table, n, rng):
    """A survey that oversamples one state of the first variable fourfold, with noisy weights."""
    tilted = table * np.array([1, 4]).reshape(-1, *[1] * (table.ndim - 1))
    rows = draw(tilted / tilted.sum(), n, rng)
    weights = rng.lognormal(0, 0.5, n) / (1 + 3 * rows[:, 0])
    return gi.Distribution.from_samples(rows, weights=weights, rows="independent")


def among_fast(table, n, rng):
    """Each row held for about fifty, beside 38 independent variables with no memory."""
    slow = draw(table, n // 10, rng).repeat(rng.geometric(0.02, n // 10), axis=0)[:n]
    return np.column_stack([slow, rng.integers(2, size=(n, 38))])


def drifting(table, n, rng):
    """200 trials. Independent variables, each with a rate that drifts over about 20 of them."""
    memory, start = np.exp(-1 / 20), rng.normal(size=(1, table.ndim))
    steps = np.sqrt(1 - memory**2) * rng.normal(size=(200, table.ndim))
    drives = lfilter([1], [1, -memory], steps, axis=0, zi=memory * start)[0]
    groups = np.arange(n) * 200 // n
    rows = rng.random((n, table.ndim)) < 1 / (1 + np.exp(2 - drives[groups]))
    return gi.Distribution.from_samples(rows, groups=groups, rows="series")


def oscillating(table, n, rng):
    """Independent variables, each a noisy oscillation with a period of ten, thresholded."""
    noise = rng.normal(size=(n + 500, table.ndim))
    return 1 * (lfilter([1], [1, -2 * 0.97 * np.cos(np.pi / 5), 0.97**2], noise, axis=0)[500:] > 0)


def switching(table, n, rng):
    """The table's dependence is twice as strong, or absent, for about 100 rows at a time."""
    product = functools.reduce(
        np.multiply.outer, [oracle.marginal(table, [axis]) for axis in range(table.ndim)]
    )
    stretches = np.cumsum(rng.random(n) < 0.01)
    is_on = rng.integers(2, size=(stretches[-1] + 1, 1))[stretches]
    return np.where(is_on, draw(2 * table - product, n, rng), draw(product, n, rng))


def undersampled(table, n, rng):
    """A survey that reaches a fifth of those in the first variable's state 1, and weights them."""
    tilted = table * np.array([5, 1]).reshape(-1, *[1] * (table.ndim - 1))
    rows = draw(tilted / tilted.sum(), n, rng)
    return gi.Distribution.from_samples(rows, weights=1 + 4 * rows[:, 0], rows="independent")


def truth(table, graph=None, order=2):
    graph = nx.complete_graph(table.ndim) if graph is None else graph
    return max(round(oracle.information(table, oracle.cliques(graph, order)), 12), 0)


def coverage(table, sampler, n, runs, **options):
    """For the total and for `SQUARE`: how often the interval holds the truth, and its width.

    The width is over that of the central 95% of a normal with the estimates' own spread.
    """
    square = nx.convert_node_labels_to_integers(FIGURE_3.subgraph(SQUARE), ordering="sorted")
    truths = np.array([truth(table, FIGURE_3), truth(table.sum(axis=(0, 1)), square)])
    found = []
    for rng in np.random.default_rng(n).spawn(runs):
        result = gi.bootstrap(sampler(table, n, rng), FIGURE_3, rng=rng, **options)
        found.append([(result.estimate, result.low, result.high), result.atoms[SQUARE]])
    estimates, lows, highs = np.transpose(found, (2, 0, 1))
    covered = ((lows <= truths) & (truths <= highs)).mean(axis=0)
    return covered, (highs - lows).mean(axis=0) / (2 * 1.96 * np.nanstd(estimates, axis=0))


def total_coverage(table, sampler, n, runs, order=2, **options):
    """How often the interval holds the truth, on the complete graph of the table's variables."""
    true, covered = truth(table, order=order), 0
    for rng in np.random.default_rng(n).spawn(runs):
        data, graph = sampler(table, n, rng), nx.complete_graph(table.ndim)
        graph.add_nodes_from(getattr(data, "variables", None) or range(data.shape[1]))
        result = gi.bootstrap(data, graph, order=order, rng=rng, **options)
        covered += result.low <= true <= result.high
    return covered / runs


def difference_coverage(first, second, sizes, runs, **options):
    """How often the interval for a difference between conditions holds the truth."""
    difference, covered = truth(second, FIGURE_3) - truth(first, FIGURE_3), 0
    for rng in np.random.default_rng(0).spawn(runs):
        samples = draw(first, sizes[0], rng), draw(second, sizes[1], rng)
        result = gi.compare_conditions(*samples, FIGURE_3, rng=rng, **options)
        covered += result.low <= difference <= result.high
    return covered / runs


def rejections(table, sampler, n, runs, *graphs, **options):
    """How often `compare` and the plain χ² test reject at 5%, and the methods that were used.

    Where one call makes several tests, the rate is that of any rejection after adjustment.
    """
    ours, plain, methods = 0, 0, Counter()
    for rng in np.random.default_rng(n).spawn(runs):
        frame = gi.compare(sampler(table, n, rng), *graphs, rng=rng, **options).to_frame()
        frame = frame[frame["test_df"] > 0]
        ours += (frame.get("adjusted", frame["p_value"]) <= 0.05).any()
        plain += (chi2.sf(frame["statistic"], frame["test_df"]) * len(frame) <= 0.05).any()
        methods.update(frame["method"])
    return ours / runs, plain / runs, methods


def bias_removed(table, sampler, n, runs):
    """The plug-in bias on the complete graph, that left by the correction, and the share given."""
    found = []
    for rng in np.random.default_rng(n).spawn(runs):
        result = gi.connected_information(sampler(table, n, rng))
        found.append([result.value, result.corrected])
    errors = np.array(found, dtype=float) - truth(table)
    return errors[:, 0].mean(), np.nanmean(errors[:, 1]), np.isfinite(errors[:, 1]).mean()


def with_edges(graph, *edges):
    larger = graph.copy()
    larger.add_edges_from(edges)
    return larger


def all_pairs(n_variables, coupling):
    return dict.fromkeys(itertools.combinations(range(n_variables), 2), coupling)

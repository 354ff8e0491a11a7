"""Simulated data with a known graph, for the tests and benchmarks of learning."""

import networkx as nx
import numpy as np
from scipy import signal

import graphinfo as gi


def glued_triangles(size, rng):
    graph = nx.path_graph(2)
    for vertex in range(2, size):
        one, other = list(graph.edges)[rng.integers(graph.number_of_edges())]
        graph.add_edges_from([(vertex, one), (vertex, other)])
    return graph


GRAPHS = {
    "ladder": lambda rng: nx.ladder_graph(10),
    "triangles": lambda rng: glued_triangles(20, rng),
    "grid": lambda rng: nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5)),
}


def planted_model(graph, rng, field=None):
    """Couplings of 1 to 1.5, of either sign, in 0/1 coding. With no `field`, fields are centred."""
    couplings = {edge: rng.uniform(1, 1.5) * rng.choice([-1, 1]) for edge in graph.edges}
    centred = {v: -sum(j for edge, j in couplings.items() if v in edge) / 2 for v in graph}
    fields = centred if field is None else dict.fromkeys(graph, field)
    return gi.examples.ising(fields, couplings, coding="0/1")


def independent_units(kind, rng, units=200, rows=5000, rate=0.04):
    """Rows that are "fresh", "repeated" ten times, or "held" for ten rows on average."""
    states = rng.random((rows, units)) < rate
    if kind == "repeated":
        return states[: rows // 10].repeat(10, axis=0)
    if kind == "held":
        renewals = np.cumsum(rng.random((rows, units)) < 0.1, axis=0)
        return np.take_along_axis(states, renewals, axis=0)
    return states


def switching_modules(rng, before=30_000, after=20_000):
    """Two triangles that trade members after `before` rows."""
    parts = []
    for triangles, rows in ((["abc", "def"], before), (["abd", "cef"], after)):
        edges = [edge for triangle in triangles for edge in nx.complete_graph(triangle).edges]
        model = gi.examples.ising(-2, dict.fromkeys(edges, 1.25), coding="0/1")
        parts.append(model.sample(rows, rng=rng)[list("abcdef")].to_numpy())
    return gi.Distribution.from_samples(np.vstack(parts), variables=["a", "b", "c", "d", "e", "f"])


def edge_set(graph):
    return set(map(frozenset, graph.edges))


def factor_states(loadings, rng, rows=5000, states=2, memory=0):
    """Gaussian factors (one a column of `loadings`) plus unit noise, made discrete.

    Binary variables are thresholded at rates of 10 to 50%. With more `states`, each has factors of
    its own and the largest wins. The states are then relabelled, so that they have no order.
    """
    size, factors = loadings.shape

    def draw(width):
        noise = rng.normal(size=(rows, width))
        if not memory:
            return noise
        decay = np.exp(-1 / memory)
        return signal.lfilter([np.sqrt(1 - decay**2)], [1, -decay], noise, axis=0)

    def drive():
        return draw(factors) @ loadings.T + draw(size)

    if states == 2:
        ranks = drive().argsort(axis=0).argsort(axis=0)
        return (ranks < rows * rng.uniform(0.1, 0.5, size)).astype(np.int8)
    winners = np.argmax([drive() for _ in range(states)], axis=0)
    return np.column_stack([rng.permutation(states)[column] for column in winners.T])


def group_loadings(labels, rng, strength=0.7):
    """A factor for each group, with loadings within 25% of `strength`. Label −1 is in no group."""
    members = np.asarray(labels)[:, None] == np.arange(max(labels) + 1)
    return np.where(members, strength * rng.uniform(0.75, 1.25, (len(labels), 1)), 0)


def planted_groups(rng, sizes=(5, 8, 12, 17, 23, 30), common=0.5, strength=0.7, **options):
    """Samples of groups that all share a common input, and each variable's group."""
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    loadings = [group_loadings(labels, rng, strength), group_loadings(0 * labels, rng, common)]
    return factor_states(np.hstack(loadings), rng, **options), labels


def nested_groups(rng, outer=3, inner=3, size=6, **options):
    """Samples of groups of groups with a common input, and the coarse and the fine labels."""
    fine = rng.permutation(np.repeat(np.arange(outer * inner), size))
    levels = {0.3: 0 * fine, 0.6: fine // inner, 0.7: fine}
    loadings = [group_loadings(labels, rng, strength) for strength, labels in levels.items()]
    return factor_states(np.hstack(loadings), rng, **options), fine // inner, fine


def uniform_ising(graph, rng, coupling=0.3, rows=5000):
    """Samples of an Ising model with one coupling, in ±1 coding, and no field."""
    edges = nx.convert_node_labels_to_integers(graph).edges
    return gi.examples.ising(0, dict.fromkeys(edges, coupling)).sample(rows, rng=rng)


def with_outsiders(rng, common=0.5):
    """Four groups, five independent variables and three that follow only the common input."""
    labels = np.repeat([0, 1, 2, 3, -1], [5, 8, 12, 15, 8])
    shared = group_loadings(0 * labels, rng, common)
    shared[-5:] = 0
    return factor_states(np.hstack([group_loadings(labels, rng), shared]), rng), labels


def partition_of(labels):
    """The sets of positions with equal labels. Label −1 is alone."""
    groups = [np.flatnonzero(labels == label).tolist() for label in range(max(labels) + 1)]
    return [*map(frozenset, groups), *(frozenset([i]) for i in np.flatnonzero(labels < 0).tolist())]


def _one_factor(size, low, high, **options):
    return lambda rng: [factor_states(rng.uniform(low, high, (size, 1)), rng, **options)]


def _lattice(graph, coupling, rows=5000):
    return lambda rng: [uniform_ising(graph, rng, coupling, rows)]


def _cliques(count, size, coupling):
    graph, labels = nx.ring_of_cliques(count, size), np.arange(count * size) // size
    return lambda rng: (uniform_ising(graph, rng, coupling)[list(range(len(labels)))], labels)


def _blocks(rng):
    """Four dense random graphs with a few edges between them, all with one coupling."""
    graph = nx.planted_partition_graph(4, 8, 0.8, 0.02, seed=int(rng.integers(1 << 30)))
    return uniform_ising(graph, rng, 0.12, 20_000)[list(range(32))], np.arange(32) // 8


def _ring_and_cliques(rng):
    graph = nx.disjoint_union_all([nx.cycle_graph(16), nx.complete_graph(5), nx.complete_graph(3)])
    return uniform_ising(graph, rng)[list(range(24))], np.repeat([0, 1, 2], [16, 5, 3])


def _ratings(loadings, rng, rows=3000):
    """Answers on scales of 2 to 6 points."""
    size, factors = loadings.shape
    drive = rng.normal(size=(rows, factors)) @ loadings.T + rng.normal(size=(rows, size))
    ranks = drive.argsort(axis=0).argsort(axis=0)
    return ranks * rng.integers(2, 7, size) // rows


def _rated_groups(rng):
    labels = np.repeat(np.arange(4), [5, 6, 9, 14])
    loadings = [group_loadings(labels, rng), group_loadings(0 * labels, rng, 0.5)]
    return _ratings(np.hstack(loadings), rng), labels


def _spikes(labels, rng, rows=50_000):
    """Log-normal rates of about 3%, times a common gain and a gain for each group."""
    loadings = np.hstack([group_loadings(labels, rng), group_loadings(0 * labels, rng)])
    gains = rng.normal(size=(rows, loadings.shape[1])) @ loadings.T
    rates = np.exp(gains + rng.normal(-4, 0.7, len(labels)))
    return rng.random(rates.shape) < -np.expm1(-rates), labels


def _strong_factor_and_rare_events(rng, size=40, rows=50_000):
    """One strong factor, thresholded at rates of 1 to 40%."""
    drive = rng.normal(size=(rows, 1)) * rng.uniform(0.5, 2, size) + rng.normal(size=(rows, size))
    ranks = drive.argsort(axis=0).argsort(axis=0)
    return [ranks < rows * 0.01 * 40 ** rng.random(size)]


# Each gives samples, and then the planted labels of each level, the finest last.
MODULAR = {
    "groups of 5 to 30": planted_groups,
    "groups, 4 unordered states": lambda rng: planted_groups(rng, states=4),
    "groups, 1,000 rows": lambda rng: planted_groups(rng, rows=1000),
    "groups, 50,000 rows": lambda rng: planted_groups(rng, rows=50_000),
    "groups, slow": lambda rng: planted_groups(rng, rows=20_000, memory=10),
    "groups, strong common input": lambda rng: planted_groups(rng, common=1),
    "groups, weak": lambda rng: planted_groups(rng, common=0.3, strength=0.4),
    "groups, two": lambda rng: planted_groups(rng, sizes=(5, 30)),
    "groups, thirty of 5": lambda rng: planted_groups(rng, sizes=[5] * 30),
    "groups and outsiders": with_outsiders,
    "nested": nested_groups,
    "nested, 3 unordered states": lambda rng: nested_groups(rng, 2, 3, 8, states=3),
    "groups, mixed rating scales": _rated_groups,
    "groups, sparse spikes": lambda rng: _spikes(np.repeat(np.arange(4), [5, 10, 15, 20]), rng),
    "random blocks, one coupling": _blocks,
    "a ring beside two cliques": _ring_and_cliques,
    "cliques in a ring": _cliques(5, 5, 0.2),
}
NOT_MODULAR = {
    "independent": _one_factor(40, 0, 0),
    "independent, 8 variables": _one_factor(8, 0, 0, rows=500),
    "independent and rare": lambda rng: [independent_units("fresh", rng, 100, rate=0.003)],
    "slow": _one_factor(40, 0, 0, memory=30),
    "slow and rare": lambda rng: [independent_units("held", rng, 100)],
    "exchangeable": _lattice(nx.complete_graph(16), 0.06),
    "one factor": _one_factor(30, 0.2, 1.2),
    "one factor, strong": _one_factor(40, 0.5, 2, rows=50_000),
    "one factor, strong, rare events": _strong_factor_and_rare_events,
    "one factor, weak": _one_factor(12, 0.1, 0.5, rows=2000),
    "one factor, slow": _one_factor(30, 0.2, 1.2, memory=20),
    "one factor, 4 unordered states": _one_factor(20, 0.3, 1.5, states=4),
    "one factor, mixed rating scales": lambda rng: [_ratings(rng.uniform(0.4, 1.5, (25, 1)), rng)],
    "one factor, sparse spikes": lambda rng: _spikes(np.zeros(40, int), rng)[:1],
    "ring of 8": _lattice(nx.cycle_graph(8), 0.4),
    "ring of 24": _lattice(nx.cycle_graph(24), 0.5),
    "ring of 24, 1,000 rows": _lattice(nx.cycle_graph(24), 0.3, 1000),
    "ring, weak": _lattice(nx.cycle_graph(16), 0.15, 3000),
    "ring, next neighbours": _lattice(nx.circulant_graph(30, [1, 2]), 0.2),
    "lattice, chain": _lattice(nx.path_graph(12), 0.5, 50_000),
    "lattice, 4 × 4": _lattice(nx.grid_2d_graph(4, 4), 0.3, 50_000),
    "lattice, 4 × 8": _lattice(nx.grid_2d_graph(4, 8), 0.2),
    "lattice, 8 × 8, critical": _lattice(nx.grid_2d_graph(8, 8), 0.44, 20_000),
    "lattice, ladder": _lattice(nx.ladder_graph(9), 0.3),
    "lattice, triangular": _lattice(nx.triangular_lattice_graph(4, 10), 0.15),
    "lattice, honeycomb": _lattice(nx.hexagonal_lattice_graph(3, 3), 0.4, 20_000),
    "lattice, torus": _lattice(nx.grid_2d_graph(5, 5, periodic=True), 0.3),
}

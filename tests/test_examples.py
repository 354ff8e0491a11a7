"""The distributions that are made to experiment with."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import graphinfo as gi
from graphinfo import coordinates, examples

from . import oracle

PATH = nx.path_graph(3)


@pytest.mark.parametrize(
    ("name", "spectrum"), [("XOR", [0, 1]), ("and", [0.8112781, 0]), ("or", [0.8112781, 0])]
)
def test_gates(name, spectrum):
    assert gi.spectrum(examples.gate(name))["value"].tolist() == pytest.approx(spectrum, abs=1e-7)


def test_a_pure_triple_interaction_has_pairwise_information():
    result = gi.connected_information(examples.from_theta({(1, 2, 3): 2.0}))
    assert result.value == pytest.approx(0.1648, abs=5e-5)


@pytest.mark.parametrize(("coding", "values"), [("±1", (-1, 1)), ("0/1", (0, 1))])
def test_ising_models_against_enumeration(coding, values):
    rng = np.random.default_rng(0)
    fields, upper = rng.normal(size=6), np.triu(rng.normal(size=(6, 6)), 1)
    upper[:2, 4:] = 0
    spins = np.array(list(itertools.product(values, repeat=6)))
    weights = np.exp(spins @ fields + np.einsum("ci,ij,cj->c", spins, upper, spins))
    pairs = {pair: weight for pair, weight in np.ndenumerate(upper) if weight}
    for couplings in (upper + upper.T, pd.DataFrame(upper + upper.T), pairs):
        model = examples.ising(fields, couplings, coding=coding)
        assert model.states[0] == values
        assert np.allclose(model.marginal(range(6)).to_table().ravel(), weights / weights.sum())


def test_a_long_ising_ring_has_its_closed_form_entropy():
    lattice = nx.relabel_nodes(nx.cycle_graph(200), lambda site: (site, 0))
    model = examples.ising(0, dict.fromkeys(lattice.edges, 0.5))
    nats = math.log(2 * math.cosh(0.5)) - 0.5 * math.tanh(0.5)
    assert model.entropy == pytest.approx(200 * nats / math.log(2))


@pytest.mark.parametrize(("order", "states"), [(2, 2), (3, 3)])
def test_random_models_are_seeded_and_have_exactly_their_graph(order, states):
    graph = examples.paper_graph("4c")
    one, same, other = (
        examples.random_model(graph, order=order, states=states, rng=seed) for seed in (0, 0, 1)
    )
    assert one.entropy == same.entropy != other.entropy
    present = {key for key, value in coordinates.theta(one).items() if np.abs(value).max() > 1e-9}
    assert present == set(map(frozenset, oracle.cliques(graph, order)))
    assert examples.from_theta(one.theta).entropy == pytest.approx(one.entropy)


def test_examples_refuse_before_taking_memory():
    with pytest.raises(gi.TooLargeError):
        gi.examples.from_theta({tuple(range(40)): 1.0})
    with pytest.raises(gi.TooLargeError):
        gi.coordinates.from_theta({}, states={"a": 10**10})


def test_sparse_couplings_are_the_dense_ones():
    couplings = nx.to_scipy_sparse_array(nx.cycle_graph(5)) * 0.3
    pairs = dict.fromkeys(nx.cycle_graph(5).edges, 0.3)
    expected = gi.examples.ising(0.1, pairs).entropy
    for matrix in couplings, couplings.toarray(), couplings.toarray().tolist():
        assert gi.examples.ising(0.1, matrix).entropy == pytest.approx(expected, abs=1e-12)


def test_a_tuple_that_is_a_node_has_its_own_field():
    theta = {((0, 1), (1, 2)): 1.0, (0, 1): 0.5}
    model = examples.from_theta(theta)
    assert model.variables == gi.coordinates.from_theta(theta).variables == ((0, 1), (1, 2))
    assert model.theta[(0, 1)] == pytest.approx(0.5)
    on_grid = examples.from_theta({(0, 1): 0.5}, nx.grid_2d_graph(2, 2))
    assert on_grid.theta[(0, 1)] == pytest.approx(0.5)
    mixed = gi.coordinates.from_mixed({(0, 1): 0.5, (1, 2): 0.5}, {((0, 1), (1, 2)): 0.0})
    assert mixed.variables == model.variables


@pytest.mark.parametrize("size", [3, 12, 200])
@pytest.mark.parametrize("coupling", [-20, -0.7, 0.5, 20])
def test_log_z_of_rings_by_the_transfer_matrix(size, coupling):
    ring, field = nx.cycle_graph(size), 0.3
    root = math.sqrt(math.exp(2 * coupling) * math.sinh(field) ** 2 + math.exp(-2 * coupling))
    middle = math.exp(coupling) * math.cosh(field)
    if size % 2 and coupling == -20:  # the two powers cancel, so expand their difference
        expected = math.log(6 * middle * root**2 + 2 * middle**3)
    else:
        ratio = (middle - root) / (middle + root)
        expected = size * math.log(middle + root) + math.log1p(ratio**size)
    assert examples.ising(field, coupling, graph=ring).log_z == pytest.approx(expected, abs=1e-9)
    for q in (3, 5):
        large, small = math.exp(coupling) + q - 1, math.expm1(coupling)
        expected = size * math.log(large) + math.log1p((q - 1) * (small / large) ** size)
        assert examples.potts(q, 0, coupling, graph=ring).log_z == pytest.approx(expected, abs=1e-9)


def test_every_way_to_give_an_ising_model_agrees():
    graph = nx.Graph([("a", "b", {"J": 0.5}), ("c", "b", {"J": 0.5})])
    graph.add_node("alone")
    nx.set_node_attributes(graph, 0.2, "h")
    matrix = nx.to_pandas_adjacency(graph, weight="J")
    expected = examples.ising(0.2, 0.5, graph=graph)
    assert expected.variables == ("a", "b", "c", "alone")
    assert expected.marginal("alone").to_table()[1] == pytest.approx((1 + math.tanh(0.2)) / 2)
    for fields, couplings in itertools.product(
        ["h", [0.2] * 4, dict.fromkeys(graph, 0.2)],
        ["J", {("b", "a"): 0.5, ("b", "c"): 0.5}, matrix, matrix.to_numpy()],
    ):
        model = examples.ising(fields, couplings, graph=graph)
        assert model.variables == expected.variables
        assert dict(model.theta) == pytest.approx(dict(expected.theta))
    pd.testing.assert_frame_equal(expected.coupling_matrix(coding="±1"), matrix)


def test_potts_models_against_enumeration():
    table = np.arange(9.0).reshape(3, 3) ** 2 / 30
    model = examples.potts(
        ["r", "b", "g"], {0: 0.4, 2: [0, 1, 2]}, {(1, 0): table, (1, 2): -1}, PATH
    )
    rows = list(itertools.product(range(3), repeat=3))
    logs = np.array([0.4 * (a == 0) + c + table[b, a] - (b == c) for a, b, c in rows])
    assert model.log_z == pytest.approx(logsumexp(logs))
    assert model.energy(np.array(["r", "b", "g"])[np.array(rows)]) == pytest.approx(-logs)
    assert examples.potts(3, [0, 1, 2], 0, PATH).theta[1] == pytest.approx([1, 2])


def test_a_lattice_past_the_exact_limit_can_be_sampled():
    lattice = nx.grid_graph([5, 5, 5], periodic=True)
    model = examples.ising(0, 0.1, graph=lattice)
    assert not model.is_exact
    assert "Markov chains" in repr(model)
    rows = model.sample(2000, rng=0)
    correlation = np.mean([(rows[one] * rows[other]).mean() for one, other in lattice.edges])
    t = math.tanh(0.1)  # the high-temperature series, with the one loop that wraps round
    assert correlation == pytest.approx(t + 4 * t**3 + t**4 + 40 * t**5, abs=0.005)
    assert model.theta_in("±1")[(0, 0, 0), (0, 0, 1)] == pytest.approx(0.1)
    for call in (lambda: model.log_z, lambda: gi.connected_information(model, lattice)):
        with pytest.raises(gi.TooLargeError):
            call()


def test_a_labelled_matrix_gives_the_order_of_a_vector_of_fields():
    names = [2, 0, 1]
    matrix = pd.DataFrame([[0, 4, 5], [4, 0, 6], [5, 6, 0]], names, names)
    for couplings in (matrix, matrix.sort_index()):
        theta = examples.ising([1, 2, 3], couplings).theta_in("±1")
        assert [theta[name] for name in names] == pytest.approx([1, 2, 3])
        assert [theta[2, 0], theta[2, 1], theta[0, 1]] == pytest.approx([4, 5, 6])


@pytest.mark.parametrize("size", [3, 4])
def test_one_table_for_all_edges_is_pointed_to_a_mapping(size):
    ring = nx.cycle_graph(size)
    with pytest.raises(gi.InputError, match="fromkeys"):
        examples.potts(3, 0, np.eye(3), ring)
    by_table = examples.potts(3, 0, dict.fromkeys(ring.edges, np.eye(3)), ring)
    by_matrix = examples.potts(3, 0, nx.to_numpy_array(ring), ring)
    assert by_table.log_z == pytest.approx(by_matrix.log_z)


def test_a_budget_decides_whether_a_model_is_solved():
    grid = nx.grid_2d_graph(4, 5)
    exact = examples.potts(3, 0.2, 0.6, grid)
    chains = examples.potts(3, 0.2, 0.6, grid, budget=gi.Budget(seconds=1e-9))
    assert exact.is_exact
    assert not chains.is_exact
    given = {(0, 0): 2}
    drawn = chains.sample(4000, given=given, rng=0)
    assert (drawn[(0, 0)] == 2).all()
    expected = exact.conditional([(0, 1)], given).to_table()
    np.testing.assert_allclose(np.bincount(drawn[(0, 1)]) / 4000, expected, atol=0.03)
    np.testing.assert_allclose(chains.conditional([(0, 1)], given), expected, atol=0.01)


def test_a_model_that_cannot_be_sampled_either_advises_only_what_it_takes():
    theta = dict.fromkeys(itertools.combinations(range(36), 2), 0.1) | {(0, 1, 2): 1.0}
    with pytest.raises(gi.TooLargeError) as caught:
        examples.from_theta(theta)
    assert set(caught.value.advice) == {"budget"}


@pytest.mark.parametrize(
    "call",
    [
        lambda: examples.ising(0, [[0, 1], [0, 0]]),
        lambda: examples.ising(0, [[0, 0], [1e-9, 0]]),
        lambda: examples.ising([0], {(0, 1): 1}),
        lambda: examples.ising([0, 0], 1, PATH),
        lambda: examples.ising(0, {(0, 1): 1, (1, 0): 1}),
        lambda: examples.ising(0, 0.5),
        lambda: examples.ising(0, "weight", PATH),
        lambda: examples.ising(0, {(0, 2): 1}, PATH),
        lambda: examples.ising({7: 1}, 1, PATH),
        lambda: examples.ising(math.nan, 1, PATH),
        lambda: examples.ising(0, np.zeros((2, 2)), PATH),
        lambda: examples.ising(0, 1, nx.Graph()),
        lambda: examples.potts(1, 0, 1, PATH),
        lambda: examples.potts(10**9, 0, 1, PATH),
        lambda: examples.potts(3, [0, 1], 1, PATH),
        lambda: examples.from_theta({(0, 2): 1}, PATH),
        lambda: examples.random_model(nx.complete_graph(30), order="all"),
        lambda: examples.gate("maybe"),
        lambda: examples.paper_graph("5"),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(gi.InputError):
        call()

"""η, θ and mixed coordinates, and the distributions made to experiment with."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi
from graphinfo import coordinates, examples
from graphinfo.information.coordinate_terms import Terms

from . import oracle
from .brute_graphs import subsets


def random_data(shape, seed=0, zeros=0.0):
    rng = np.random.default_rng(seed)
    return gi.Distribution.from_table(rng.gamma(2, size=shape) * (rng.random(shape) >= zeros))


def features(terms, cell):
    """Σ term × its monomial in one cell, straight from the definition."""
    for names, array in terms.arrays().items():
        codes = [cell[name] for name in names]
        if terms.coding == "±1":
            yield array.item() * math.prod(2 * code - 1 for code in codes)
        elif all(codes):
            yield array[tuple(code - 1 for code in codes)]


CASES = [((2, 2, 2, 2), "0/1"), ((2, 2, 2, 2), "±1"), ((3, 2, 4), "0/1"), ((2, 1, 3), "0/1")]


@pytest.mark.parametrize(("shape", "coding"), CASES)
def test_theta_expands_log_p_and_both_go_back(shape, coding):
    data = random_data(shape)
    table, theta = data.to_table(), coordinates.theta(data, coding=coding)
    psi = [sum(features(theta, cell)) - math.log(table[cell]) for cell in np.ndindex(shape)]
    assert np.ptp(psi) < 1e-12
    assert len(theta.to_frame()) == table.size - 1
    assert np.allclose(coordinates.from_theta(theta), table, atol=1e-14)
    assert np.allclose(coordinates.from_eta(coordinates.eta(data, coding=coding)), table)
    plain = coordinates.from_theta(theta.arrays(), states=dict(enumerate(shape)), coding=coding)
    assert np.allclose(plain, table)


def test_eta_is_a_mean():
    data = random_data((2, 3, 2))
    assert np.allclose(
        coordinates.eta(data)[1, 0], oracle.marginal(data.to_table(), [1, 0])[1:, 1:]
    )
    pair = data.select([0, 2])
    assert coordinates.eta(pair, coding="+-1")[0, 2] == pytest.approx(2 * np.trace(pair) - 1)


def test_a_reference_state_can_be_chosen():
    data = random_data((3, 2))
    table, theta = data.to_table(), coordinates.theta(data, reference={0: 2})
    assert theta.reference == {0: 2, 1: 0}
    assert np.allclose(theta[0], np.log(table[:2, 0] / table[2, 0]))
    assert np.allclose(coordinates.from_theta(theta), table)


def test_equation_15_theta_is_minus_the_slope_of_entropy():
    data = random_data((2, 2, 2))
    eta, theta = dict(coordinates.eta(data)), coordinates.theta(data)
    for key in eta:
        up, down = (coordinates.from_eta(eta | {key: eta[key] + h}) for h in (1e-6, -1e-6))
        slope = (up.entropy() - down.entropy()) * math.log(2) / 2e-6
        assert slope == pytest.approx(-theta[key], abs=1e-6)


def test_zero_cells_are_spelled_out():
    one = gi.Distribution.from_table([[1, 2], [3, 0]])
    assert coordinates.theta(one)[0] == pytest.approx(math.log(3))
    assert coordinates.theta(one)[0, 1] == coordinates.theta(one, coding="±1")[0] == -math.inf
    assert np.allclose(coordinates.from_theta(coordinates.theta(one)), one)
    two = gi.Distribution.from_table([[1, 0], [3, 0]])
    assert math.isnan(coordinates.theta(two)[0, 1])
    assert math.isnan(coordinates.theta(two, coding="±1")[0])
    assert "1 θ infinite and 1 undefined" in str(coordinates.theta(two))
    with pytest.raises(ValueError, match="Use η instead"):
        coordinates.from_theta(coordinates.theta(two))
    sparse = random_data((2, 3, 2, 2), zeros=0.5)
    assert np.allclose(coordinates.from_eta(coordinates.eta(sparse)), sparse, atol=1e-15)


@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 2, 4), (2, 1, 3, 2), (2,) * 10])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_mixed_coordinates_go_back(shape, order):
    data = random_data(shape)
    point = coordinates.mixed(data, order=order, reference={0: 1})
    assert len(point.to_frame()) == math.prod(shape) - 1
    assert "Mixed coordinates" in str(point)
    back = coordinates.from_mixed(point).to_frame().sort_values(list(data.variables))
    assert np.allclose(back["probability"], data.to_table().ravel(), atol=1e-9, rtol=0)


def test_any_choice_of_mixed_coordinates_fixes_the_distribution():
    data = random_data((2, 2, 2))
    eta, theta = coordinates.eta(data), coordinates.theta(data)
    for chosen in subsets(eta):
        back = coordinates.from_mixed(
            {key: eta[key] for key in eta if key in chosen},
            {key: theta[key] for key in theta if key not in chosen},
            states=dict.fromkeys(range(3), 2),
        )
        assert np.allclose(back, data, atol=1e-9, rtol=0)


@pytest.mark.parametrize("zeros", [0.0, 0.6])
def test_equation_17_eta_alone_gives_the_med(zeros):
    for seed in range(5):
        data, square = random_data((2, 3, 2, 2), seed, zeros), nx.cycle_graph(4)
        found = coordinates.from_mixed(coordinates.mixed(data, square).eta)
        assert np.allclose(found, oracle.med(data.to_table(), list(square.edges)), atol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: coordinates.from_eta({"a": 0.5, "b": 0.5}), "none for {a, b}"),
        (lambda: coordinates.from_eta({"a": 0.1, "b": 0.5, ("a", "b"): 0.3}), "a = 1, b = 0"),
        (lambda: coordinates.from_theta({("a", "b"): 1, ("b", "a"): 1}), "given twice"),
        (lambda: coordinates.from_theta({"a": [1, 2]}), "states="),
        (lambda: coordinates.from_theta([1, 2]), "as a mapping"),
        (lambda: coordinates.from_theta(coordinates.eta(random_data(2))), "θ is needed"),
        (lambda: coordinates.theta(random_data(3), coding="±1"), "binary variables"),
        (lambda: coordinates.theta(random_data(3), reference={0: 5}), "states of 0"),
        (lambda: coordinates.theta(np.eye(40, dtype=int)), "the limit is"),
        (lambda: coordinates.from_mixed({"a": 0.5, "b": 0.5}, {"a": 1}), "both an η and a θ"),
        (lambda: coordinates.from_mixed({"a": 1.5, "b": 0.5}), "between 0 and 1"),
        (lambda: coordinates.from_mixed({1: 0.1, (1, 2): 0.3}), "No distribution was found"),
        (lambda: examples.ising(0, [[0, 1], [0, 0]]), "symmetric"),
        (lambda: examples.ising([0], {(0, 1): 1}), "a field for each"),
        (lambda: examples.ising(0, {(0, 1): 1, (1, 0): 1}), "its own pair"),
        (lambda: examples.from_theta({(0, 2): 1}, nx.path_graph(3)), "cliques"),
        (lambda: examples.random_model(nx.complete_graph(30), order="all"), "Lower the order"),
        (lambda: examples.gate("maybe"), "one of"),
        (lambda: examples.paper_graph("5"), "one of"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((TypeError, ValueError, gi.ConvergenceError), match=message):
        call()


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


@pytest.mark.parametrize("size", [40, 200])
def test_an_oversized_example_offers_no_option_that_it_lacks(size):
    graph = nx.complete_graph(size)
    pairs = dict.fromkeys(graph.edges, 0.1)
    for make, *arguments in [
        (examples.random_model, graph),
        (examples.ising, 0, pairs),
        (examples.from_theta, pairs),
    ]:
        with pytest.raises(gi.TooLargeError, match=r"^[^=]*sparser graph[^=]*$"):
            make(*arguments)


@pytest.mark.parametrize("order", [1, 2, "all"])
def test_a_table_of_coordinates_lists_its_terms_in_order(order):
    data = gi.Distribution.from_table(np.random.default_rng(0).random((3, 1, 2, 4, 2)))
    point = gi.coordinates.mixed(
        data, nx.Graph([(0, 1), (0, 2), (2, 3), (0, 3), (3, 4)]), order=order
    )
    assert len(point.eta) == {1: 4, 2: 8, "all": 9}[order] == 15 - len(point.theta)
    for terms in point.eta, point.theta:
        keys = list(terms.arrays())
        assert keys == sorted(keys, key=lambda key: (len(key), key))
        one_by_one = Terms(terms.symbol, terms.states, terms.arrays())
        pd.testing.assert_frame_equal(terms.to_frame(), one_by_one.to_frame())

"""η, θ and mixed coordinates."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphinfo as gi
from graphinfo import coordinates, examples
from graphinfo.coordinates import Coordinates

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
        elif terms.coding == "zero-sum":
            assert all(np.allclose(array.sum(axis), 0) for axis in range(array.ndim))
            yield array[tuple(codes)]
        elif all(codes):
            yield array[tuple(code - 1 for code in codes)]


CASES = [
    *(((2, 2, 1, 2), coding) for coding in ("0/1", "±1", "zero-sum")),
    *itertools.product([(3, 2, 4), (2, 1, 3)], ["0/1", "zero-sum"]),
]


@pytest.mark.parametrize(("shape", "coding"), CASES)
def test_theta_expands_log_p_and_both_go_back(shape, coding):
    data = random_data(shape)
    table, theta = data.to_table(), coordinates.theta(data, coding=coding)
    psi = [sum(features(theta, cell)) - math.log(table[cell]) for cell in np.ndindex(shape)]
    assert np.ptp(psi) < 1e-12
    assert np.allclose(coordinates.from_theta(theta), table, atol=1e-14)
    one_by_one = Coordinates("θ", theta.states, theta.arrays(), coding)
    pd.testing.assert_frame_equal(theta.to_frame(), one_by_one.to_frame())
    if coding != "zero-sum":
        assert len(theta.to_frame()) == table.size - 1
        assert np.allclose(coordinates.from_eta(coordinates.eta(data, coding=coding)), table)
    assert np.allclose(examples.from_theta(theta).marginal(range(len(shape))), table)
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
    assert "1 theta infinite and 1 undetermined" in str(coordinates.theta(two))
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
    ("call", "named"),
    [
        (lambda: coordinates.from_eta({"a": 0.5, "b": 0.5}), "{a, b}"),
        (lambda: coordinates.from_eta({"a": 0.1, "b": 0.5, ("a", "b"): 0.3}), "a = 1, b = 0"),
        (lambda: coordinates.from_theta({("a", "b"): 1, ("b", "a"): 1}), "{b, a}"),
        (lambda: coordinates.from_theta({"a": [1, 2]}), "{a}"),
        (lambda: coordinates.from_theta(coordinates.eta(random_data(2))), "η"),
        (lambda: coordinates.eta(random_data(2), coding="zero-sum"), "zero-sum"),
        (lambda: coordinates.theta(random_data(3), coding="±1"), "3 states"),
        (lambda: coordinates.theta(random_data(3), reference={0: 5}), "5"),
        (lambda: coordinates.theta(np.eye(40, dtype=int)), "40"),
        (lambda: coordinates.from_mixed({"a": 0.5, "b": 0.5}, {"a": 1}), "{a}"),
        (lambda: coordinates.from_mixed({"a": 1.5, "b": 0.5}), "η"),
    ],
)
def test_bad_input_is_refused(call, named):
    with pytest.raises(gi.InputError, match=named):
        call()


def test_eta_that_disagree_have_no_distribution():
    with pytest.raises(gi.ConvergenceError):
        coordinates.from_mixed({1: 0.1, (1, 2): 0.3})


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
        one_by_one = Coordinates(terms.symbol, terms.states, terms.arrays())
        pd.testing.assert_frame_equal(terms.to_frame(), one_by_one.to_frame())

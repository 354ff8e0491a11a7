import itertools
import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import graphinfo as gi

from . import oracle

from_table = gi.Distribution.from_table
# Two squares on an edge, a pendant path and an isolated vertex.
GRAPH = nx.Graph([(0, 1), (1, 3), (2, 3), (0, 2), (2, 4), (3, 5), (4, 5), (5, 6), (6, 7)])
GRAPH.add_node(8)
TABLE = np.random.default_rng(0).gamma(0.3, size=(2, 3, 2, 2, 2, 3, 2, 2, 2))
MODEL = gi.maxent(from_table(TABLE), GRAPH)
MED = oracle.med(TABLE, oracle.cliques(GRAPH, 2))


def test_marginals_anywhere_in_the_graph():
    for size in (1, 2, 3):
        for scope in itertools.combinations(range(8, -1, -1), size):
            np.testing.assert_allclose(
                MODEL.marginal(scope), oracle.marginal(MED, scope), atol=1e-10
            )


def test_conditionals():
    expected = oracle.marginal(MED[:, 2][..., 1, :], [6 - 1, 0])
    np.testing.assert_allclose(MODEL.conditional([6, 0], {1: 2, 7: 1}), expected, atol=1e-10)


def test_theta_rebuilds_the_distribution():
    cells = np.indices(TABLE.shape)
    energy = np.zeros(TABLE.shape)
    for row in MODEL.couplings().itertuples():
        active = [cells[v] == state for v, state in zip(row.variables, row.states, strict=True)]
        energy += row.value * np.all(active, axis=0)
    np.testing.assert_allclose(np.exp(energy) * MED.flat[0], MED, rtol=1e-7)
    assert MODEL.theta[1, 0].shape == (2, 1)
    assert MODEL.to_graph().edges[2, 3]["theta"] == MODEL.theta[3, 2]


def test_another_reference_state_flips_a_coupling():
    table = MODEL.couplings({2: 1}).set_index("variables")["value"]
    assert table[[(2, 3)]].item() == pytest.approx(-MODEL.theta[2, 3])


def test_empty_cells_make_theta_infinite_or_undefined():
    never_together = gi.maxent(from_table([[5, 3], [2, 0]])).theta
    assert dict(never_together) == pytest.approx(
        {frozenset([0]): np.log(2 / 5), frozenset([1]): np.log(3 / 5), frozenset([0, 1]): -np.inf}
    )
    copies = gi.maxent(from_table(np.eye(2)[:, :, None] * [[1, 2], [4, 3]])).theta
    assert copies[0, 1] == np.inf
    assert np.isnan(copies[0, 2])
    assert "undetermined" in repr(copies)


def test_sampling_is_seeded_and_exact():
    rows = MODEL.sample(50_000, rng=1)
    pd.testing.assert_frame_equal(rows, MODEL.sample(50_000, rng=1))
    for scope in ([0, 7], [1, 4, 5], [8, 2]):
        drawn = gi.Distribution.from_samples(rows[scope])
        np.testing.assert_allclose(drawn, MODEL.marginal(scope), atol=0.01)


def test_log_prob_finds_columns_by_name():
    data = gi.datasets.autoworkers()
    model = gi.maxent(data, [("phys", "mental"), ("smoke", "phys")])
    frame = data.to_frame()
    logs = model.log_prob(frame)
    assert -logs @ frame["count"] / 1841 / np.log(2) == pytest.approx(model.entropy)
    np.testing.assert_array_equal(model.log_prob(frame.iloc[:, ::-1]), logs)
    assert model.log_prob({"smoke": "y", "mental": "y", "phys": "y"}) == logs[-1]
    assert model.log_prob(["y", "y", "y"]) == logs[-1]
    with pytest.raises(gi.InputError, match=r"'Y' \(did you mean 'y'"):
        model.log_prob(["y", "Y", "y"])


def test_a_unit_that_was_silent_cannot_fire():
    model = gi.maxent(np.array([[0, 0, 0], [1, 1, 0]]), [(2, 0)])
    assert model.log_prob([[1, 1, 0], [1, 1, 1]]).tolist() == [np.log(0.5), -np.inf]
    assert model.marginal([2, 0]).to_table().tolist() == [[0.5, 0.5]]
    for slip in (-1, 2):
        with pytest.raises(gi.InputError, match=f"states of 0: {slip}"):
            model.log_prob([[slip, 1, 0]])
    with pytest.raises(gi.InputError, match="probability zero"):
        gi.maxent(from_table(np.eye(2)[:, :, None] * [1, 1])).conditional(2, {0: 0, 1: 1})


def test_a_long_chain_needs_no_joint_table():
    size, flip = 3000, 0.0005
    model = gi.examples.from_theta(
        {(v, v + 1): 2 * np.log((1 - flip) / flip) for v in range(size - 1)}
        | {(v,): -np.log((1 - flip) / flip) * (1 + (0 < v < size - 1)) for v in range(size)}
    )
    agree = (1 + (1 - 2 * flip) ** (size - 1)) / 2
    assert np.trace(model.marginal([0, size - 1])) == pytest.approx(agree, abs=1e-9)
    with pytest.raises(gi.TooLargeError, match="fewer variables"):
        model.marginal(range(40))


def test_energies_may_span_more_than_floating_point():
    model = gi.examples.ising(0, 400, nx.ladder_graph(4))
    assert (model.entropy, model.log_z) == pytest.approx((1, 4000 + np.log(2)))


def test_results_survive_pickling():
    result = gi.connected_information(from_table(TABLE), GRAPH)
    result.model.marginal([0])
    again = pickle.loads(pickle.dumps(result))
    assert again.value == result.value
    np.testing.assert_array_equal(again.model.marginal([0, 7]), result.model.marginal([0, 7]))


def test_an_array_is_read_in_the_models_order():
    model = gi.maxent(from_table(TABLE).select([2, 0, 1]))
    rows = model.sample(50, rng=0)
    np.testing.assert_array_equal(model.log_prob(rows.to_numpy()), model.log_prob(rows))


def test_a_pseudocount_does_not_cover_a_state_that_was_never_seen():
    model = gi.maxent(np.array([[0, 0], [1, 0]]), pseudocount=1)
    with pytest.raises(gi.InputError, match="1 = 1"):
        model.log_prob([[0, 1]])


def test_evidence_on_a_long_chain():
    model = gi.examples.ising(0.1, 0.5, nx.path_graph(400))
    given = {v: 1 for v in range(400) if v != 200}
    assert model.conditional(200, given).to_table()[1] == pytest.approx(1 / (1 + np.exp(-2.2)))
    with pytest.raises(gi.InputError, match="200"):
        model.conditional(200, {200: 1})


def spin_glass(graph, rng, scale):
    """An Ising model, and the table of minus its energy."""
    fields = rng.uniform(-scale, scale, len(graph))
    couplings = {edge: rng.uniform(-scale, scale) for edge in graph.edges}
    spins = [2 * axis - 1 for axis in np.indices((2,) * len(graph), sparse=True)]
    logs = sum(field * spin for field, spin in zip(fields, spins, strict=True))
    logs = logs + sum(value * spins[a] * spins[b] for (a, b), value in couplings.items())
    return gi.examples.ising(fields, couplings, graph), logs


def chained(*graphs):
    """Graphs in a row, each sharing an edge with the next."""
    whole = nx.Graph()
    for graph in graphs:
        first = max(len(whole) - 2, 0)
        whole.add_nodes_from(range(first, first + len(graph)))
        whole.add_edges_from((first + a, first + b) for a, b in graph.edges)
    return whole


SHAPES = {
    "tables": nx.compose(nx.empty_graph(9), GRAPH),
    "junction tree": chained(nx.cycle_graph(4), nx.cycle_graph(16), nx.complete_graph(3)),
    "dense": chained(nx.complete_graph(3), nx.complete_graph(17), nx.complete_graph(3)),
}


@pytest.mark.parametrize("scale", [0.5, 20])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_against_enumeration(shape, scale):
    rng, size = np.random.default_rng(1), len(SHAPES[shape])
    for _ in range(2):
        model, logs = spin_glass(SHAPES[shape], rng, scale)
        assert shape in ["tables", *(route.name for route in model.plan.routes)]
        log_z = logsumexp(logs)
        table = np.exp(logs - log_z)
        assert model.log_z == pytest.approx(log_z, abs=1e-9)
        assert model.entropy == pytest.approx(oracle.entropy(table), abs=1e-9)
        assert model.scaled(-0.3).log_z == pytest.approx(logsumexp(-0.3 * logs), abs=1e-9)

        pairs = model.pair_marginals().reshape(size, 2, size, 2)
        for a, b in [(0, size - 1), (1, 2), (size - 2, 4)]:
            np.testing.assert_allclose(pairs[a, :, b], oracle.marginal(table, [a, b]), atol=1e-10)

        rows = rng.choice([-1, 1, np.nan], (20, size))
        rows[0] = np.nan
        cells = [tuple(slice(None) if np.isnan(s) else int(s > 0) for s in row) for row in rows]
        expected = [logsumexp(logs[cell]) - log_z for cell in cells]
        np.testing.assert_allclose(model.log_prob(rows), expected, atol=1e-9)

        # This evidence may have a probability of e^-200.
        rest = np.exp(logs[:, 0, ..., 1] - logs[:, 0, ..., 1].max())
        found = model.conditional([0, size - 2], {1: -1, size - 1: 1})
        np.testing.assert_allclose(found, oracle.marginal(rest, [0, size - 3]), atol=1e-10)
    drawn = model.sample(4000, given={1: -1, size - 1: 1}, rng=0)
    assert (drawn[0] == 1).mean() == pytest.approx(oracle.marginal(rest, [0])[1], abs=0.03)


def test_all_pairs_of_a_fit_with_constants_and_empty_cells():
    table = TABLE[..., None] * (np.indices(TABLE.shape).sum(axis=0) < 6)[..., None]
    table[1, 2] = 0
    model = gi.maxent(from_table(table), nx.compose(GRAPH, nx.Graph([(9, 5)])))
    pairs, starts = model.pair_marginals(), np.cumsum([0, *model.sizes])
    for a, b in itertools.permutations(range(10), 2):
        found = pairs[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
        np.testing.assert_allclose(found, model.marginal([a, b]), atol=1e-12)


def test_a_fit_has_energy_zero_at_its_reference_states():
    assert MODEL.energy([0] * 9) == pytest.approx(0, abs=1e-12)
    assert MODEL.log_z == pytest.approx(-np.log(MED.flat[0]))
    np.testing.assert_allclose(
        MODEL.scaled(2).marginal(range(9)), MED**2 / (MED**2).sum(), atol=1e-9
    )


def sparse_wheel():
    """A large atom in which the marginals force the cells 000 and 111 of a triangle to zero."""
    samples = np.random.default_rng(4).integers(0, 2, (3000, 24))
    return gi.maxent(samples[samples[:, :3].sum(axis=1) % 3 > 0], nx.wheel_graph(24))


def test_cells_that_are_ruled_out_stay_so():
    model = sparse_wheel()
    assert model.scaled(0).log_z == pytest.approx(np.log(6 * 2**21))
    assert model.conditional(0, {1: 1, 2: 1}).to_table().tolist() == [1, 0]
    with pytest.raises(gi.InputError):
        model.sample(1, given={0: 0, 1: 0, 2: 0})


def fit_of(graph, **options):
    truth = gi.examples.random_model(graph, scale=0.3, rng=0)
    return gi.maxent(truth.sample(3000, rng=0), graph, rng=0, **options)


SAVED = {
    "tables": lambda: MODEL,
    "labels": lambda: gi.maxent(gi.datasets.autoworkers(), order=3),
    "list": lambda: gi.maxent(
        from_table(np.eye(2)[:, :, None, None] * [[1], [2]]), [(0, 1, 2), (3,)]
    ),
    "junction tree": lambda: fit_of(nx.grid_2d_graph(4, 5)),
    "dense": lambda: fit_of(nx.complete_graph(17)),
    "boundary": sparse_wheel,
    "sampling": lambda: fit_of(nx.lollipop_graph(4, 2), method="sampling"),
    "shared": lambda: gi.maxent(gi.datasets.autoworkers(), given="smoke"),
    "separate": lambda: gi.maxent(
        gi.datasets.autoworkers(), [("mental", "phys")], given="smoke", couplings="separate"
    ),
    "potts": lambda: gi.examples.potts(3, 0.1, 0.5, nx.cycle_graph(12)),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_saved_model_is_the_same_model(kind, tmp_path):
    model = SAVED[kind]()
    again = gi.load(model.save(tmp_path / "model.json"))
    for name in ("states", "entropy", "log_z", "monte_carlo_error", "residual", "is_exact"):
        assert getattr(again, name) == getattr(model, name)
    assert repr(again) == repr(model)
    assert nx.utils.graphs_equal(again._family.graph(), model._family.graph())
    pd.testing.assert_frame_equal(
        again.couplings(), model.couplings(errors=False), check_exact=True
    )
    rows = model.sample(100, rng=0)
    np.testing.assert_array_equal(again.log_prob(rows), model.log_prob(rows))
    pd.testing.assert_frame_equal(again.sample(100, rng=0), rows)
    ends = [model.variables[0], model.variables[-1]]
    np.testing.assert_allclose(again.marginal(ends), model.marginal(ends), atol=1e-13)
    assert again.save(tmp_path / "again.json").read_text() == (tmp_path / "model.json").read_text()


def test_a_saved_model_keeps_its_covariate(tmp_path):
    rows = np.random.default_rng(0).integers(0, [2, 2, 3], (500, 3))
    model = gi.maxent(rows, given=2)
    again = gi.load(model.save(tmp_path / "model.json"))
    pd.testing.assert_frame_equal(*(m.coupling_matrix(coding="±1") for m in (again, model)))


def test_a_model_past_the_exact_limit_is_saved_too(tmp_path):
    model = gi.examples.ising(0.1, 0.2, nx.complete_graph(60))
    again = gi.load(model.save(tmp_path / "model.json"))
    assert dict(again.theta) == dict(model.theta)
    assert not again.is_exact


def test_labels_that_json_would_change_are_refused(tmp_path):
    with pytest.raises(gi.InputError, match="Timestamp"):
        gi.examples.ising(0, {(pd.Timestamp(0), "b"): 1}).save(tmp_path / "model.json")


@pytest.mark.parametrize(
    "damage",
    [
        {"states": []},
        {"potentials": [{"variables": [0, 7], "values": [0, 0, 0, 1]}]},
        {"potentials": [{"variables": [0], "values": [0, 0, 0]}]},
        {"marginals": [[0, 99]]},
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    file = MODEL.save(tmp_path / "model.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | damage))
    with pytest.raises(gi.InputError, match=r"model\.json"):
        gi.load(file)


def test_a_fit_that_can_be_neither_solved_again_nor_drawn_by_chains_has_conditionals():
    model = gi.maxent(from_table(TABLE), [*nx.cycle_graph(5).edges, (4, 5, 6)])
    expected = model.conditional([6, 2], {0: 1})
    model._budget = gi.Budget(seconds=1e-12)
    np.testing.assert_allclose(model.conditional([6, 2], {0: 1}), expected, atol=1e-10)

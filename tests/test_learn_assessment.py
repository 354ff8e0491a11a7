"""`assess_learning`."""

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi

from .planted import edge_set, independent_units, planted_model


def test_information_found_in_noise_is_exposed():
    noise = independent_units("held", np.random.default_rng(0), units=30, rate=0.2)
    found = gi.assess_learning(noise, max_atom_size=2, alpha=1, n_resamples=10, rng=0)
    assert found.held_out.value < 0 < found.result.value
    assert found.surrogates.mean() == pytest.approx(found.result.value, rel=0.25)
    assert np.mean([found.edges[edge] for edge in edge_set(found.graph)]) < 0.6
    assert "'shift'" in repr(found)


def test_a_real_graph_stands():
    ladder = nx.ladder_graph(4)
    model = planted_model(ladder, np.random.default_rng(0))
    found = gi.assess_learning(model.sample(20_000, rng=0), n_resamples=6, rng=0)
    truth = gi.connected_information(model, ladder).value
    assert found.held_out.value == pytest.approx(truth, abs=0.02)
    assert found.all_pairs.value == pytest.approx(found.held_out.value, abs=0.002)
    assert found.surrogates.max() < 0.002
    assert found.random_graphs.mean() < 0.7 * truth
    frame = found.to_frame().query("in_graph")
    assert frame["kind"].value_counts().to_dict() == {"edge": 10, "atom": 3}
    assert frame["recurrence"].min() > 0.8
    assert "10 of 10 edges and 3 of 3 atoms" in repr(found)


def test_parts_can_be_left_out_and_seeds_repeat():
    data = gi.datasets.autoworkers()
    bare = gi.assess_learning(data, folds=0, n_surrogates=0, n_random=0, n_resamples=0)
    assert (bare.held_out, len(bare.surrogates), len(bare.to_frame())) == (None, 0, 0)
    assert "held out" not in repr(bare)
    once, again = (gi.assess_learning(data, n_resamples=4, rng=3) for _ in range(2))
    assert repr(once) == repr(again)


def test_weights_get_everything_but_surrogates():
    rng = np.random.default_rng(0)
    samples = planted_model(nx.path_graph(3), rng).sample(3000, rng=rng)
    data = gi.Distribution.from_samples(samples, weights=rng.uniform(1, 2, 3000))
    found = gi.assess_learning(data, n_resamples=2, require=iter([(0, 2)]), rng=0)
    assert "No surrogates" in repr(found)
    assert found.edges[frozenset([0, 2])] == 1


def test_a_learned_graph_gets_no_in_sample_correction():
    data = gi.datasets.autoworkers()
    result = gi.connected_information(data, gi.learn_graph(data))
    assert result.corrected is None
    assert "learned" in result.correction_reason


def test_all_pairs_are_scored_on_the_same_folds_or_left_out():
    only_folds = {"n_surrogates": 0, "n_random": 0, "n_resamples": 0}
    data = gi.datasets.autoworkers()
    found = gi.assess_learning(data, alpha=1, **only_folds)
    assert found.all_pairs.scores == pytest.approx(found.held_out.scores, abs=1e-8)
    wide = np.random.default_rng(0).integers(2, size=(200, 35))
    assert gi.assess_learning(wide, folds=2, **only_folds).all_pairs is None

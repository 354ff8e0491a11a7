"""Work spread by joblib, over processes and over a dask cluster, equals the serial result."""

import os
import uuid
import warnings

import joblib
import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo._utils.parallel import spread

SAMPLES = np.random.default_rng(0).integers(0, 2, (2000, 45)).cumsum(axis=1) // 3 % 2


@pytest.fixture(scope="module", params=["loky", "dask"])
def backend(request):
    if request.param == "loky":
        yield "loky"
        return
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster, cluster.get_client():
        yield "dask"


def large_atoms(n_jobs=None):
    graph = nx.disjoint_union_all([nx.complete_graph(15), nx.wheel_graph(15), nx.wheel_graph(15)])
    result = gi.connected_information(SAMPLES, graph, n_jobs=n_jobs)
    return [*result.atoms.values(), *result.model.marginal([0, 20, 40]).to_table().flat]


def resamples():
    found = gi.bootstrap(SAMPLES, nx.wheel_graph(14), n_resamples=60, rng=0)
    return [found.estimate, found.low, found.high]


def folds():
    found = gi.cross_validate(SAMPLES, nx.wheel_graph(6), rng=0)
    return [found.value, found.error]


def windows():
    frame = gi.timeline(SAMPLES, nx.wheel_graph(6), window=400).to_frame()
    return frame.select_dtypes("number").to_numpy(float)


def chains():
    found = gi.connected_information(SAMPLES, nx.complete_graph(6), method="sampling", rng=0)
    return [found.value, found.monte_carlo_error]


@pytest.mark.parametrize("job", [large_atoms, resamples, folds, windows, chains])
def test_results_equal_the_serial_ones(backend, job):
    serial = job()
    with joblib.parallel_config(backend=backend, n_jobs=2):
        np.testing.assert_allclose(job(), serial, rtol=0, atol=1e-12)


def test_a_backend_that_cannot_stream_its_results():
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        np.testing.assert_allclose(large_atoms()[:3], large_atoms(n_jobs=1)[:3], rtol=0, atol=1e-12)


class Stamped:
    """Takes a new stamp each time it arrives somewhere."""

    def __reduce__(self):
        return arrive, ()


def arrive():
    copy = Stamped()
    copy.stamp = uuid.uuid4()
    return copy


def observe(shared, task):
    return task, os.getpid(), shared.stamp, os.environ.get("OPENBLAS_NUM_THREADS")


def test_workers_get_the_data_once_and_a_share_of_the_threads(backend):
    with joblib.parallel_config(backend=backend):
        seen = spread(observe, Stamped(), range(40), n_jobs=2, description="")
    tasks, processes, stamps, threads = zip(*seen, strict=True)
    assert tasks == tuple(range(40))
    assert os.getpid() not in processes
    allowed = int(os.environ.get("OPENBLAS_NUM_THREADS", max(joblib.cpu_count() // 2, 1)))
    assert max(map(int, threads)) <= allowed
    if backend == "dask":  # local processes map large arrays from one file instead
        assert len(set(stamps)) == len(set(processes))

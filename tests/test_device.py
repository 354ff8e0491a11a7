import importlib.util
import sys

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi

SAMPLES = (np.random.default_rng(0).random((400, 18)) < 0.1).astype(int)


def test_cuda_never_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ImportError, match="needs CuPy"):
        gi.connected_information(SAMPLES, nx.path_graph(3), device="cuda")
    with pytest.raises(ValueError, match="'cpu', 'cuda'"):
        gi.connected_information(SAMPLES, device="gpu")


@pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="needs CuPy and a GPU")
@pytest.mark.parametrize("order", [2, 3])
def test_the_gpu_agrees_with_the_cpu(order):
    cpu, gpu = (gi.connected_information(SAMPLES, order=order, device=d) for d in ("cpu", "cuda"))
    assert "dense on cuda" in repr(gpu)
    assert gpu.value == pytest.approx(cpu.value, abs=1e-9)
    assert gpu.df == cpu.df
    scope = [17, 2, 9, 5]
    np.testing.assert_allclose(gpu.model.marginal(scope), cpu.model.marginal(scope), atol=1e-9)
    assert np.isfinite(cpu.model.log_prob(gpu.model.sample(1000, rng=0))).all()

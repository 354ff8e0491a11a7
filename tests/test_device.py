"""device="cuda": on a real GPU where there is one, and always on a stand-in for CuPy."""

import pickle
import sys
import types

import networkx as nx
import numpy as np
import pytest

import graphinfo as gi
from graphinfo.data import transforms
from graphinfo.solver import namespace

SAMPLES = (np.random.default_rng(0).random((400, 15)) < 0.1).astype(int)


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Like a CuPy array, it refuses to mix with numpy's, and reaches the host only by `get`."""

    __module__ = "cupy"
    device = types.SimpleNamespace(id=0)

    def __init__(self, array):
        self._array = np.asarray(array)

    def get(self):
        return self._array.copy()

    def __array__(self, *arguments, **options):
        raise TypeError("implicit copy from the device")

    def __array_ufunc__(self, function, method, *inputs, **options):
        return on_device(function)(*inputs, **options)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._array, name)
        return on_device(found) if callable(found) else wrapped(found)

    def __getitem__(self, index):
        return wrapped(self._array[unwrapped(index)])

    def __setitem__(self, index, values):
        self._array[unwrapped(index)] = unwrapped(values)

    def __len__(self):
        return len(self._array)

    def __float__(self):
        return float(self._array)

    def __bool__(self):
        return bool(self._array)


def wrapped(value):
    return DeviceArray(value) if isinstance(value, np.ndarray | np.generic) else value


def unwrapped(value):
    assert not isinstance(value, np.ndarray), "a host array in work on the device"
    if isinstance(value, list | tuple):
        return type(value)(map(unwrapped, value))
    return value._array if isinstance(value, DeviceArray) else value


def on_device(function):
    def call(*arguments, **options):
        options = {name: unwrapped(value) for name, value in options.items()}
        return wrapped(function(*unwrapped(arguments), **options))

    return call


@pytest.fixture
def stand_in(monkeypatch):
    cupy = types.ModuleType("cupy")
    cupy.asarray = DeviceArray
    cupy.zeros, cupy.exp, cupy.concatenate = map(on_device, (np.zeros, np.exp, np.concatenate))
    card = types.SimpleNamespace(mem_info=(1e9, 8e10))  # free, and in all
    cupy.cuda = types.SimpleNamespace(is_available=lambda: True, Device=lambda: card)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


@pytest.fixture(params=["stand-in", "CuPy"])
def cuda(request):
    if request.param == "stand-in":
        return request.getfixturevalue("stand_in")
    try:
        return namespace("cuda")
    except (ImportError, RuntimeError):
        pytest.skip("needs CuPy and a GPU")


@pytest.mark.parametrize("order", [2, 3])
def test_the_gpu_agrees_with_the_cpu(cuda, order):
    cpu, gpu = (gi.connected_information(SAMPLES, order=order, device=d) for d in ("cpu", "cuda"))
    assert gpu.model.plan.routes[0].label == "dense on cuda"
    assert gpu.value == pytest.approx(cpu.value, abs=1e-9)
    assert gpu.df == cpu.df
    scope = [14, 2, 9, 5]
    np.testing.assert_allclose(gpu.model.marginal(scope), cpu.model.marginal(scope), atol=1e-9)
    copy = pickle.loads(pickle.dumps(gpu.model))
    assert np.isfinite(cpu.model.log_prob(copy.sample(1000, rng=0))).all()


def test_the_budget_is_the_memory_that_is_free(stand_in):
    assert 5e8 < gi.Budget().memory_on("cuda") <= 1e9


def test_each_gpu_has_its_own_cached_arrays(stand_in, monkeypatch):
    copied = []
    stand_in.asarray = lambda array: copied.append(array) or DeviceArray(array)
    for number in (0, 0, 1):
        monkeypatch.setattr(DeviceArray, "device", types.SimpleNamespace(id=number))
        transforms.to_moments(DeviceArray(np.ones(4)), (2, 2))
    assert len(copied) == 2


def test_cuda_never_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ImportError, match="pip install"):
        gi.connected_information(SAMPLES, nx.path_graph(3), device="cuda")
    with pytest.raises(gi.InputError) as refusal:
        gi.connected_information(SAMPLES, device="gpu")
    assert refusal.value.option == "device"


def test_a_broken_cupy_is_not_called_absent(monkeypatch, tmp_path):
    (tmp_path / "cupy.py").write_text("import a_missing_library")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    with pytest.raises(ImportError, match=r"is installed.*a_missing_library"):
        gi.plan(SAMPLES, device="cuda")


def test_a_missing_driver_is_explained(stand_in):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    stand_in.cuda.is_available = no_driver
    with pytest.raises(RuntimeError, match=r"no CUDA GPU.*cudaErrorInsufficientDriver"):
        gi.plan(SAMPLES, device="cuda")

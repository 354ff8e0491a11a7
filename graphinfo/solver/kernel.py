"""What the exact routes have in common: each evaluates a model, and says what that costs."""

from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._utils.errors import check_choice
from ..data import Scope
from .factors import Factor, Piece
from .newton import Point

# The energy of a cell that is ruled out. Finite, so that sums and differences of it stay numbers.
EXCLUDED = -1e30


class Cost(NamedTuple):
    """Rough needs on two cores: of log Z and the moments, and of the Hessian on top of that."""

    seconds: float
    memory: float
    hessian_seconds: float
    hessian_memory: float = 0.0


class Kernel(Protocol):
    """The models on one basis in which given cells of the marginals are ruled out."""

    def evaluate(self, theta: np.ndarray, atoms: np.ndarray) -> Point: ...

    def piece(self, theta: np.ndarray) -> Piece: ...


def exclusions(sizes: Sequence[int], scope: Scope, masks: Iterable[Factor], xp: ModuleType) -> Any:
    """Flat on `scope`: `EXCLUDED` where a mask (True for allowed) rules the cell out, else 0."""
    energies = xp.zeros([sizes[variable] for variable in scope])
    for variables, allowed in masks:
        for cell in np.argwhere(~allowed).tolist():
            state = dict(zip(variables, cell, strict=True))
            energies[tuple(state.get(variable, slice(None)) for variable in scope)] = EXCLUDED
    return energies.ravel()


def namespace(device: str) -> ModuleType:
    """The array library of a device."""
    check_choice("device", device, ("cpu", "cuda"))
    if device == "cpu":
        return np
    try:
        import cupy
    except ImportError:
        raise ImportError(
            "device='cuda' needs CuPy. In graphinfo's folder, run pip install \".[cuda12]\" or "
            "\".[cuda13]\" to match your CUDA version; or use device='cpu'."
        ) from None
    if not cupy.cuda.is_available():
        raise RuntimeError(
            "device='cuda' found no CUDA GPU. Check the driver, or use device='cpu'."
        )
    return cupy


def on_host(array: Any) -> np.ndarray:
    return array.get() if hasattr(array, "get") else array

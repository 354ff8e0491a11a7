"""The array library of each device: numpy on the CPU, and CuPy on a GPU."""

from types import ModuleType
from typing import Any

import numpy as np

from .._utils.errors import check_choice


def namespace(device: str) -> ModuleType:
    """Return the array library of a device, or raise if it cannot be used."""
    check_choice("device", device, ("cpu", "cuda"))
    if device == "cpu":
        return np
    try:
        import cupy
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            raise ImportError(
                'A GPU needs CuPy. In graphinfo\'s folder, run pip install ".[cuda12]" or '
                '".[cuda13]", to match your CUDA driver.'
            ) from None
        raise ImportError(f"CuPy is installed, but could not be loaded: {error}") from error
    try:
        is_available, reason = cupy.cuda.is_available(), ""
    except RuntimeError as error:  # as CUDARuntimeError is, which a missing driver causes
        is_available, reason = False, f" ({error})"
    if not is_available:
        raise RuntimeError(f"CuPy found no CUDA GPU{reason}. Check the driver, or use the CPU.")
    return cupy


def on_host(array: Any) -> np.ndarray:
    """Return an array from either device as a numpy array."""
    return array.get() if hasattr(array, "get") else array

"""The array library of each device: numpy on the CPU, and CuPy on a GPU."""

from types import ModuleType
from typing import Any

import numpy as np

from .._utils.errors import check_choice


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

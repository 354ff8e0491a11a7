"""Large binary data as one bit per value, in place of a second copy of the user's array."""

from dataclasses import dataclass
from typing import Any

import numpy as np

FEWEST_PACKED = 1 << 27  # values; smaller data are held as bytes
_TILE = 1 << 19  # values packed at once, to stay in cache


@dataclass(frozen=True, eq=False)
class BitCodes:
    """Codes, variables × rows, that can be indexed like an array of bytes.

    `bits` has one row per variable, padded with zeros to whole 64-bit words.
    """

    bits: np.ndarray
    n_rows: int
    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bits), self.n_rows

    @property
    def T(self) -> np.ndarray:
        return np.asarray(self).T

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(np.unpackbits(self.bits, axis=1, count=self.n_rows), dtype)

    def __getitem__(self, index: Any) -> "np.ndarray | BitCodes":
        """Return some variables, still packed if they are many, or else some of their rows."""
        if isinstance(index, tuple):
            variables, rows = index
            return BitCodes(self.bits[variables], self.n_rows).take(np.arange(self.n_rows)[rows], 1)
        bits = self.bits[index]
        if 8 * bits.size >= FEWEST_PACKED and bits.ndim == 2:
            return BitCodes(bits, self.n_rows)
        return np.unpackbits(bits, axis=-1, count=self.n_rows)

    def take(self, rows: np.ndarray, axis: int) -> np.ndarray:
        """Return the rows at these positions, as bytes. `axis` must be 1."""
        codes = self.bits.take(rows // 8, axis=-1)
        codes >>= (7 - rows % 8).astype(np.uint8)
        codes &= 1
        return codes


def pack(samples: np.ndarray) -> tuple[BitCodes, list[tuple[int, ...]]]:
    """Return the codes of integer samples × variables that are all 0 or 1, and their states."""
    n_rows, n_variables = samples.shape
    bits = np.zeros((n_variables, -(-n_rows // 64) * 8), np.uint8)
    width = min(n_variables, 1024)
    height = _TILE // width // 8 * 8
    for top in range(0, n_rows, height):
        for left in range(0, n_variables, width):
            tile = samples[top : top + height, left : left + width].astype(np.uint8, copy=False)
            # Eight rows make one byte. np.packbits is slow along this axis.
            packed = np.zeros((-(-len(tile) // 8), tile.shape[1]), np.uint8)
            for place in range(8):
                rows = tile[place::8]
                packed[: len(rows)] |= rows * np.uint8(128 >> place)
            bits[left : left + width, top // 8 : top // 8 + len(packed)] = packed.T
    ones = np.bitwise_count(bits.view(np.uint64)).sum(axis=1)
    bits[ones == n_rows] = 0  # a variable's only state has the code 0
    states = {0: (0,), n_rows: (1,)}
    return BitCodes(bits, n_rows), [states.get(count, (0, 1)) for count in ones.tolist()]

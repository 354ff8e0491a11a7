"""Files in: tables, arrays, spike times and graphs."""

from ._former import Format, check_numbers, interpret, load, load_spike_times
from .graphs import read_graph, read_positions
from .read import read
from .spikes import bin_spikes

__all__ = [
    "Format",
    "bin_spikes",
    "check_numbers",
    "interpret",
    "load",
    "load_spike_times",
    "read",
    "read_graph",
    "read_positions",
]

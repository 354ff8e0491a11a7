"""Files in: tables, arrays, spike times and graphs."""

from .cells import check_numbers
from .graphs import read_graph
from .read import Format, interpret, load, read
from .spike_files import load_spike_times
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
]

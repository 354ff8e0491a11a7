"""Files of spike times: a long table, one array a unit, or a MATLAB cell array."""

from typing import Any

import pandas as pd

from .._utils.delimited import as_name
from .._utils.files import FilePath, existing
from . import arrays
from .read import load
from .source import Format

_METADATA_SHAPES = ((), (1, 1))


def load_spike_times(path: FilePath, form: Format) -> Any:
    """A DataFrame with one row a spike, or each unit's times in a mapping or a list."""
    file = existing(path)
    if file.suffix.lower() not in arrays.KINDS:
        return load(file, form).samples
    with arrays.open_arrays(file) as entries:
        entries = {key: e for key, e in entries.items() if e.shape not in _METADATA_SHAPES}
        vectors = all(e.kind == "dense" and arrays.rank(e.shape) <= 1 for e in entries.values())
        if vectors and len(entries) > 1 and form.key is None:
            loaded = {as_name(key): arrays.load(file, e).ravel() for key, e in entries.items()}
            # Two arrays of one length may be a long table: whole unit numbers, and times.
            is_table = len({len(times) for times in loaded.values()}) == 1
            if is_table and any((times % 1 == 0).all() for times in loaded.values()):
                return pd.DataFrame(loaded)
            return loaded
        entry = entries[arrays.choose(entries, form)]
        if entry.kind == "cell" and arrays.rank(entry.shape) <= 1:
            return arrays.load(file, entry)
        if entry.kind == "dense" and len(entry.shape) == 2 and 2 in entry.shape:
            table = arrays.load(file, entry)
            return pd.DataFrame(table if entry.shape[1] == 2 else table.T)
    raise ValueError(
        f"An array of shape {entry.shape} is not spike times, which are two columns (unit, time), "
        "one array a unit, or one row of cells. A raster needs no binning."
    )

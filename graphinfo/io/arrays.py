"""NumPy, MATLAB and HDF5 files: picking one array, and the axis that holds the units."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from scipy import sparse

from .._utils.errors import TooLargeError
from .._utils.files import parsing, require
from ..data import MOST_DENSE_VALUES
from .source import Format, Source, check_upright

KINDS = {".npy": "a NumPy file", ".npz": "a NumPy archive", ".mat": "a MATLAB file"}
KINDS |= dict.fromkeys((".h5", ".hdf5"), "an HDF5 file")


class Entry(NamedTuple):
    """An array that is in a file and not yet in memory."""

    shape: tuple[int, ...]
    load: Callable[[], Any]
    kind: str = "dense"  # or "sparse", or "cell" for a MATLAB cell array, which loads as a list


def read_array(path: Path, form: Format) -> Source:
    with open_arrays(path) as entries:
        matrices = {key: entry for key, entry in entries.items() if entry.kind != "cell"}
        if form.key is None:  # scalars and vectors beside a matrix are its metadata
            wide = {key: entry for key, entry in matrices.items() if rank(entry.shape) > 1}
            if not wide and len(matrices) < len(entries):
                raise ValueError(
                    f"{path.name} holds cell arrays and no matrix. If they are spike times, "
                    "give the file to gi.bin_spikes."
                )
            matrices = wide or matrices
        key = choose(matrices, form)
        axes, note = _axes(matrices[key].shape, form)
        array = load(path, matrices[key])
    notes = (f"Read {describe(key, array.shape)} as {note}.",)
    if array.dtype.kind == "c":
        raise ValueError(f"{key!r} holds complex numbers, which are not states.")
    if array.ndim < 3:
        return Source(array.T if axes == (1, 0) else array, notes)
    ordered = array.transpose(axes)
    n_trials, n_times, n_units = ordered.shape
    trials = np.repeat(np.arange(n_trials), n_times)
    return Source(ordered.reshape(n_trials * n_times, n_units), notes, trials)


def choose(entries: dict[str, Entry], form: Format) -> str:
    described = [describe(key, entry.shape) for key, entry in entries.items()]
    return form.choose(list(entries), described, "array")


def describe(key: str, shape: tuple[int, ...]) -> str:
    return f"{key!r} ({' × '.join(f'{size:,}' for size in shape) or 'one value'})"


def load(path: Path, entry: Entry) -> Any:
    if entry.kind == "dense" and math.prod(entry.shape) > MOST_DENSE_VALUES:
        raise TooLargeError(
            f"This array has {math.prod(entry.shape):,} cells; the limit is "
            f"{MOST_DENSE_VALUES:,}. Save it as a sparse matrix, or save a part of it."
        )
    with parsing(path, KINDS[path.suffix.lower()]):
        return entry.load()


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, Entry]]:
    """A file's arrays by name. Nothing is unpickled."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        from scipy.io.matlab import matfile_version

        with parsing(path, KINDS[suffix]), path.open("rb") as stream:
            is_hdf5 = matfile_version(stream)[0] == 2
    else:
        is_hdf5 = suffix in (".h5", ".hdf5")
    h5py = require("h5py", "hdf5") if is_hdf5 else None
    with ExitStack() as files:
        with parsing(path, KINDS[suffix]):
            if h5py:
                entries = dict(
                    _hdf5_entries(files.enter_context(h5py.File(path)), suffix == ".mat")
                )
            elif suffix == ".mat":
                entries = dict(_matlab_entries(path))
            elif suffix == ".npz":
                entries = _npz_entries(path, files)
            else:
                entries = {path.stem: _npy_entry(lambda: path.open("rb"))}
        yield entries


def rank(shape: tuple[int, ...]) -> int:
    return sum(size > 1 for size in shape)


def _axes(shape: tuple[int, ...], form: Format) -> tuple[tuple[int, ...], str]:
    """The axes in the order (trials,) samples, units, and what each of the array's axes is."""
    if len(shape) not in (2, 3):
        raise ValueError(
            f"The array has shape {shape}, not samples × variables or trials × units × time. "
            "For a table with one axis a variable, use gi.Distribution.from_table."
        )
    units = 1 if form.unit_axis is None else form.unit_axis
    if len(shape) == 2:
        if units == 2 or form.trial_axis is not None:
            raise ValueError(
                "The array has two axes: give unit_axis=0 or unit_axis=1, and no more."
            )
        if form.unit_axis is None:
            check_upright(*shape)
        return ((0, 1), "samples × variables") if units else ((1, 0), "variables × samples")
    if form.unit_axis is None and shape[2] < max(shape):
        raise ValueError(
            f"An array of shape {shape} may be transposed: it is taken as trials × units × time. "
            "Confirm or correct that, as in unit_axis=1 and trial_axis=0."
        )
    trials = int(units == 0) if form.trial_axis is None else form.trial_axis
    if trials == units:
        raise ValueError(f"unit_axis= and trial_axis= must differ, but both are {units}.")
    roles = {trials: "trials", 3 - trials - units: "time", units: "units"}
    return tuple(roles), " × ".join(roles[axis] for axis in range(3))


def _npy_entry(opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> Entry:
    with opener() as stream:
        old = np.lib.format.read_magic(stream) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(stream)

    def read_values() -> np.ndarray:
        if dtype.hasobject:
            raise ValueError("it holds pickled objects, which could run code. Save plain numbers.")
        with opener() as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    return Entry(shape, read_values)


def _npz_entries(path: Path, files: ExitStack) -> dict[str, Entry]:
    import zipfile

    archive = files.enter_context(zipfile.ZipFile(path))
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    entries = {name[:-4]: _npy_entry(partial(archive.open, name)) for name in members}
    if {"format", "shape", "data"} <= entries.keys():  # as scipy.sparse.save_npz writes it
        shape = tuple(entries["shape"].load().tolist())
        return {path.stem: Entry(shape, partial(sparse.load_npz, path), "sparse")}
    return entries


def _matlab_entries(path: Path) -> Iterator[tuple[str, Entry]]:
    from scipy.io import loadmat, whosmat

    def variable(name: str) -> Any:
        value = loadmat(path, variable_names=[name], spmatrix=False)[name]
        return list(value.ravel("F")) if value.dtype == object else value

    for name, shape, kind in whosmat(path):
        if kind == "struct":
            yield from _struct_entries(name, variable(name))
        elif kind not in ("char", "function", "object", "opaque"):
            kind = kind if kind in ("sparse", "cell") else "dense"
            yield name, Entry(shape, partial(variable, name), kind)


def _struct_entries(name: str, value: Any) -> Iterator[tuple[str, Entry]]:
    """A struct's fields, named as MATLAB names them: session.raster."""
    if value.dtype.names:
        for field in value.dtype.names:  # in an array of structs, a field is a cell array
            part = value[field].item() if value.size == 1 else value[field]
            yield from _struct_entries(f"{name}.{field}", part)
    elif value.dtype == object:
        if all(cell.dtype.kind in "biuf" for cell in value.flat):
            yield name, Entry(value.shape, lambda: list(value.ravel("F")), "cell")
    elif value.dtype.kind != "U":
        yield (
            name,
            Entry(value.shape, lambda: value, "sparse" if sparse.issparse(value) else "dense"),
        )


def _hdf5_entries(group: Any, matlab: bool, prefix: str = "") -> Iterator[tuple[str, Entry]]:
    """MATLAB v7.3 writes HDF5 with the axes reversed, and a sparse matrix as a group."""

    def values(item: Any) -> np.ndarray:
        if item.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        return item[()].T if matlab else item[()]

    def cells(item: Any) -> list[np.ndarray]:
        return [values(item.file[reference]) for reference in item[()].ravel()]

    for name, item in group.items():
        key, kind = prefix + name, item.attrs.get("MATLAB_class")
        if "MATLAB_sparse" in item.attrs:
            shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
            yield key, Entry(shape, partial(_hdf5_sparse, item, shape), "sparse")
        elif name.startswith("#") or kind == b"char":
            continue
        elif hasattr(item, "items"):
            yield from _hdf5_entries(item, matlab, key + ("." if matlab else "/"))
        elif kind == b"cell":
            yield key, Entry(item.shape[::-1], partial(cells, item), "cell")
        elif item.dtype.kind in "biuf":
            yield key, Entry(item.shape[:: -1 if matlab else 1], partial(values, item))


def _hdf5_sparse(group: Any, shape: tuple[int, int]) -> sparse.csc_array:
    if "data" not in group:
        return sparse.csc_array(shape)
    rows, starts = (group[part][()].astype(np.int64) for part in ("ir", "jc"))
    matrix = sparse.csc_array((group["data"][()], rows, starts), shape)
    matrix.check_format()
    return matrix

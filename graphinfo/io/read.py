"""Users' files as a `Distribution`: `load` parses one, and `interpret` says what it means."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from .._utils.files import FilePath, existing
from ..data import Distribution
from . import arrays, text, workbooks
from .meaning import interpret
from .source import Format, Source

__all__ = ["Format", "Source", "interpret", "load", "read"]

_READERS = {
    **dict.fromkeys(arrays.KINDS, arrays.read_array),
    **dict.fromkeys((".xlsx", ".xlsm"), workbooks.read_excel),
    **dict.fromkeys((".parquet", ".pq"), workbooks.read_parquet),
}
_OPTIONS = {
    arrays.read_array: ("key", "unit_axis", "trial_axis"),
    text.read_delimited: ("header", "skip", "sep", "unit_axis"),
    workbooks.read_excel: ("header", "skip", "key", "unit_axis"),
    workbooks.read_parquet: (),
}
_UNREAD = {".xls", ".ods", ".pkl", ".pickle", ".json", ".sav", ".dta", ".rds", ".rdata"}
_UNREAD |= {".zip", ".bz2", ".xz", ".zst", ".feather", ".nwb"}


def read(
    path: FilePath,
    *,
    variables: Iterable[Hashable] | None = None,
    drop: Iterable[Hashable] = (),
    counts: Any = None,
    weights: Any = None,
    probabilities: Hashable = None,
    groups: Any = None,
    rows: str | None = None,
    missing: str = "raise",
    na_values: Iterable[Hashable] = (),
    case: str | None = None,
    transform: Callable[[Any], Any] | None = None,
    header: bool | None = None,
    skip: int | Sequence[int] | None = None,
    sep: str | None = None,
    decimal: str = ".",
    encoding: str = "utf-8",
    key: str | None = None,
    unit_axis: int | None = None,
    trial_axis: int | None = None,
) -> Distribution:
    """Read samples or counts from delimited text, Excel, Parquet, NumPy, MATLAB or HDF5.

    The suffix picks the format, and any that is not known is text. What was worked out about the
    file is in the result's `.notes`; what could be read two ways is refused, with the option that
    settles it. Time and memory are linear in the size of the table.

    Parameters
    ----------
    variables, drop : the columns to use, and to leave out. 1 and "1" name the same column.
    counts, weights, groups, rows, missing : as for `Distribution.from_samples`. A column named
        count or freq is the counts, if no two rows agree in all their other columns.
    probabilities : the column of each row's share, where there is no sample size. One named
        probability is recognised if it sums to 1.
    na_values : more values that mean missing, beside blanks, NA, NaN and ?.
    case : "merge" if Yes and yes are one answer, "keep" if they are two.
    transform : a function applied to the chosen columns, such as `gi.discretise`.
    header : whether the table starts with its columns' names.
    skip : how many lines to leave out at the top, or a list of line numbers from 1.
    sep, decimal, encoding : of text. `sep` is one character, "tab" or "space".
    key : the sheet of a workbook, or the name of an array.
    unit_axis, trial_axis : which axes hold the variables and, of three, the trials.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "table.csv")
    ...     _ = file.write_text("rain;wet;Freq\\nyes;yes;30\\nno;yes;5\\nno;no;65\\n")
    ...     data = read(file)
    >>> data.variables, data.n, data.notes
    (('rain', 'wet'), 100, ("Took column 'Freq' as counts.",))
    """
    form = Format(header, skip, sep, decimal, encoding, key, unit_axis, trial_axis)
    return interpret(
        load(path, form),
        variables=variables,
        drop=drop,
        counts=counts,
        weights=weights,
        probabilities=probabilities,
        groups=groups,
        rows=rows,
        missing=missing,
        na_values=na_values,
        case=case,
        transform=transform,
    )


def load(path: FilePath, form: Format) -> Source:
    """A file's contents, as samples × variables."""
    file = existing(path)
    suffix = file.suffix.lower()
    if suffix in _UNREAD:
        raise ValueError(
            f"Cannot read {suffix} files. Save the data as CSV, .xlsx, Parquet, .npz or .mat, "
            "or load them yourself and call gi.Distribution.from_samples."
        )
    reader = _READERS.get(suffix, text.read_delimited)
    for option in ("header", "skip", "sep", "key", "unit_axis", "trial_axis"):
        if getattr(form, option) is not None and option not in _OPTIONS[reader]:
            raise ValueError(f"{option}= does not apply to a file such as {file.name}.")
    if reader is not arrays.read_array and form.unit_axis == 2:
        raise ValueError("A table has two axes: give unit_axis=0 or unit_axis=1.")
    return reader(file, form)

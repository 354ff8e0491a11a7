"""`gi.read` and `gi.bin_spikes` beside the library calls beneath them.

    python -m benchmarks.reading [JOB ...]

Each file holds a million rows × 20 columns, unless its name says otherwise. The library call gives
a DataFrame or an array; `gi.read` also checks and encodes it, as `Distribution.from_samples` would
afterwards.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io

import graphinfo as gi

from .harness import best_time, duration, factor_samples, print_table

N_ROWS, N_COLUMNS = 1_000_000, 20


def numbers(n_rows: int = N_ROWS) -> pd.DataFrame:
    return pd.DataFrame(factor_samples(N_COLUMNS, n_rows)).add_prefix("x")


def words() -> pd.DataFrame:
    return numbers().apply(lambda column: pd.Categorical.from_codes(column, ["no", "yes"]))


def phrases() -> pd.DataFrame:
    labels = ["strongly disagree", "somewhat agree"]
    return numbers().apply(lambda column: pd.Categorical.from_codes(column, labels))


def genotypes() -> pd.DataFrame:
    """A wide table of text: 1,000 rows × 2,000 columns."""
    cells = np.random.default_rng(0).choice(["AA", "AG", "GG"], (1000, 2000))
    return pd.DataFrame(cells).add_prefix("snp")


def raster() -> pd.DataFrame:
    return pd.DataFrame(factor_samples(2000, 3000)).add_prefix("x")


def survey() -> pd.DataFrame:
    """Six-level answers, 2% of them blank."""
    rng = np.random.default_rng(0)
    codes = rng.choice(np.arange(-1, 6), (N_COLUMNS, N_ROWS), p=[0.02, *[0.98 / 6] * 6])
    columns = (pd.Categorical.from_codes(row, list("123456")) for row in codes)
    return pd.DataFrame(dict(enumerate(columns))).add_prefix("q")


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, index=False)


def save_spss(frame: pd.DataFrame, path: Path) -> None:
    import pyreadstat

    pyreadstat.write_sav(frame, path)


# Each job: the file's name, its contents, how to write it, and the library call that reads it.
FILES: dict[str, tuple[str, Callable[[], Any], Callable[..., Any], Callable[..., Any]]] = {
    "csv": ("numbers.csv", numbers, save_csv, pd.read_csv),
    "words": ("words.csv", words, save_csv, pd.read_csv),
    "phrases": ("phrases.csv", phrases, save_csv, pd.read_csv),
    "wide": ("words_1000x2000.csv", genotypes, save_csv, pd.read_csv),
    "raster": ("numbers_3000x2000.csv", raster, save_csv, pd.read_csv),
    "blanks": ("blanks.csv", survey, save_csv, pd.read_csv),
    "parquet": ("numbers.parquet", numbers, pd.DataFrame.to_parquet, pd.read_parquet),
    "stata": (
        "numbers.dta",
        numbers,
        partial(pd.DataFrame.to_stata, write_index=False),
        pd.read_stata,
    ),
    "spss": ("numbers_50000x20.sav", partial(numbers, 50_000), save_spss, pd.read_spss),
    "excel": (
        "numbers_5000x20.xlsx",
        partial(numbers, 5000),
        partial(pd.DataFrame.to_excel, index=False),
        pd.read_excel,
    ),
    "npy": ("numbers.npy", numbers, lambda frame, path: np.save(path, frame), np.load),
    "npz": (
        "numbers.npz",
        numbers,
        lambda frame, path: np.savez_compressed(path, x=frame),
        lambda path: np.load(path)["x"],
    ),
    "mat": (
        "numbers.mat",
        numbers,
        lambda frame, path: io.savemat(path, {"x": frame.to_numpy()}, do_compression=True),
        lambda path: io.loadmat(path)["x"],
    ),
}


def compare(
    name: str,
    library: Callable[[], Any],
    ours: Callable[[], Any],
    encode: Callable[[Any], gi.Distribution] = gi.Distribution.from_samples,
) -> list[str]:
    theirs_time, parsed = best_time(library)
    encoding_time, expected = best_time(partial(encode, parsed), seconds=0.5)
    our_time, data = best_time(ours)
    assert data.n == expected.n
    assert list(data.states.values()) == list(expected.states.values())
    times = [theirs_time, theirs_time + encoding_time]
    ratios = [f"{our_time / other:.2f}×" for other in times]
    return [name, *map(duration, [*times, our_time]), *ratios]


def spikes() -> list[str]:
    """200 units at 5 Hz for 20 minutes, in bins of 20 ms, beside `np.histogram` for each unit."""
    rng = np.random.default_rng(0)
    trains = [np.sort(rng.uniform(0, 1200, 6000)) for _ in range(200)]
    return compare(
        "1.2 million spikes",
        lambda: np.array([np.histogram(train, 60_000, (0, 1200))[0] > 0 for train in trains]).T,
        partial(gi.bin_spikes, trains, 0.02, start=0, stop=1200),
    )


def spike_table(path: Path) -> list[str]:
    """As many spikes in a CSV file. The library only parses it, and does not bin them."""
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(0, 1200, 1_200_000)).round(5)
    save_csv(pd.DataFrame({"unit": rng.integers(200, size=len(times)), "time": times}), path)
    binned = partial(gi.bin_spikes, width=0.02, start=0, stop=1200)
    return compare(path.name, partial(pd.read_csv, path), partial(binned, path), binned)


def rows(jobs: list[str], folder: Path) -> Iterator[list[str]]:
    for job in jobs:
        if job == "spikes":
            yield spikes()
            yield spike_table(folder / "spikes.csv")
            continue
        name, make, save, library = FILES[job]
        save(make(), folder / name)
        yield compare(name, partial(library, folder / name), partial(gi.read, folder / name))


def main(jobs: list[str]) -> None:
    header = ["input", "library", "library + encoding", "graphinfo", "÷ library", "÷ both"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(jobs or [*FILES, "spikes"], Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1:])

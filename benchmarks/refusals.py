"""How often ordinary tables are refused or misread: as files, in memory, and as counts.

python -m benchmarks.refusals [FIRST_SEED N_TABLES]
"""

import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import graphinfo as gi

from .harness import print_table

_AGREEMENT = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
_DOSES = [[0, 10, 20, 50], [0, 0.5, 1, 2], [0, 25, 50, 100], [1, 3, 10, 30, 100], [19, 49, 99]]
_KINDS = ["likert", "words", "binary", "genotype", "alleles", "dose", "age", "visits", "total"]


def realistic_table(seed: int, most_rows: int = 5000) -> pd.DataFrame:
    """Return 20 or more rows of 2 to 25 columns that share one latent factor."""
    rng = np.random.default_rng(seed)
    n_rows = round(np.exp(rng.uniform(np.log(20), np.log(most_rows))))
    n_columns = round(np.exp(rng.uniform(np.log(2), np.log(25))))
    factor = rng.normal(size=n_rows)

    def item(n_levels: int) -> np.ndarray:
        signal = rng.uniform(0, 1.5) * factor + rng.normal(size=n_rows) + rng.normal(0, 0.7)
        return np.digitize(signal, np.linspace(-1.5, 1.5, n_levels + 1)[1:-1])

    makers = {
        "likert": lambda: item(rng.choice([4, 5, 7, 10])) + 1,
        "words": lambda: np.take(_AGREEMENT, item(5)),
        "binary": lambda: item(2),
        "genotype": lambda: rng.binomial(2, rng.uniform(0.05, 0.5), n_rows),
        "alleles": lambda: np.take(
            ["AA", "AG", "GG"], rng.binomial(2, rng.uniform(0.05, 0.5), n_rows)
        ),
        "dose": lambda: rng.choice(_DOSES[rng.integers(len(_DOSES))], n_rows),
        "age": lambda: rng.integers(18, rng.integers(25, 91), n_rows),
        "visits": lambda: rng.poisson(rng.uniform(0.3, 4) * np.exp(factor / 3)),
        "total": lambda: sum(item(5) + 1 for _ in range(rng.integers(3, 21))),
    }
    kinds = rng.choice(_KINDS, n_columns, p=rng.dirichlet(np.full(len(_KINDS), 0.5))).tolist()
    names = [kind if kind not in kinds[:k] else f"{kind}{k}" for k, kind in enumerate(kinds)]
    return pd.DataFrame({name: makers[kind]() for name, kind in zip(names, kinds, strict=True)})


def outcome(read: Callable[[], gi.Distribution], table: pd.DataFrame, label: str) -> str:
    try:
        data = read()
    except gi.InputError as error:
        print(f"{label}, {table.shape}: {error}", file=sys.stderr)
        return "refused"
    if (data.n, data.variables) == (len(table), tuple(table.columns)):
        return "read"
    print(f"{label}, {table.shape}: misread", file=sys.stderr)
    return "misread"


def main(first: int = 0, count: int = 3000) -> None:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        samples, cells = Path(folder, "samples.csv"), Path(folder, "cells.csv")
        for seed in range(first, first + count):
            table = realistic_table(seed)
            table.to_csv(samples, index=False)
            ways = {
                "a file": (partial(gi.read, samples), table),
                "memory": (partial(gi.Distribution.from_samples, table), table),
            }
            few = table.loc[:, table.nunique().between(2, 10)].iloc[:, :4]
            if few.shape[1] > 1:  # only the cells that were seen, as pandas counts them
                few.value_counts().to_csv(cells)
                ways["a file of counts"] = (partial(gi.read, cells), few)
            for way, (read, expected) in ways.items():
                outcomes[way][outcome(read, expected, f"seed {seed}, {way}")] += 1
    header = ["read", "refused", "misread"]
    rows = ([way, *(tally[name] for name in header)] for way, tally in outcomes.items())
    print_table(["from", *header], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

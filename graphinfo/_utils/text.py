"""Numbers and users' labels as text."""

import math
from collections.abc import Hashable, Iterable


def fixed(value: float, decimals: int = 6) -> str:
    """A number to fixed decimals, never "-0.000"."""
    return f"{value:z.{decimals}f}"


def decimals_for(error: float, most: int = 6) -> int:
    """Return the decimals that show two digits of an uncertainty; `most` if there is none."""
    if not 0 < error < math.inf:
        return most
    return min(max(1 - math.floor(math.log10(error)), 0), most)


def with_error(value: float, error: float) -> str:
    """Return "value ± error", to the digits that the error supports."""
    decimals = decimals_for(error)
    return f"{fixed(value, decimals)} ± {fixed(error, decimals)}"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """A count with its noun: 1 atom, 1,200 atoms."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items between commas, with those past `most` counted and not shown."""
    texts = [str(item) for item in items]
    folded = f"{', '.join(texts[: most - 1])}, … {len(texts) - most + 1:,} more"
    is_short = len(texts) <= most or sum(map(len, texts)) + 2 * len(texts) <= len(folded) + 2
    return ", ".join(texts) if is_short else folded


def braces(labels: Iterable[Hashable], most: int = 12) -> str:
    """A set of variables. Pass them in the graph's order: a set's own follows the hash seed."""
    return "{" + listing(labels, most) + "}"

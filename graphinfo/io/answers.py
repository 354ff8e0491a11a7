"""Text that may not be an answer of its own: another spelling of one, or a slip."""

import unicodedata
from collections.abc import Hashable
from typing import Any

import pandas as pd

from .._utils.delimited import as_number
from .._utils.text import listing
from ..data import gap_marks
from .cells import check_numbers, levels_of, locate, recode, texts_of

_MOST_ANSWERS_COMPARED = 50


def settled(frame: pd.DataFrame, case: str | None, notes: list[str]) -> pd.DataFrame:
    """With each column's text settled, or an error that names the option that would settle it."""
    frame = frame.copy(deep=False)
    doubts = []
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        levels = levels_of(column)
        if not (texts := [level for level in levels if isinstance(level, str)]):
            continue
        if marks := gap_marks(levels):
            raise gaps_error(column, marks)
        numbers = [level for level in levels if isinstance(level, int | float)]
        # Labels such as 0,5 and 1,5 do as well as numbers, unless they are measurements.
        is_measured = numbers or len(texts) > max(min(len(column) / 2, 32), 4)
        if is_measured and all(as_number(text, ",") is not None for text in texts):
            check_numbers(column, "compared")
        if case != "keep":
            frame[name] = _one_spelling(column, texts, merge=case == "merge")
        odd: list[Any] = numbers if len(numbers) < len(texts) else texts
        if odd := odd or _possible_slips(frame[name]):
            doubts.append(f"{name!r} has {locate(column, odd)}")
    if doubts:
        notes.append(f"Counted as a state of its own, though unusual: {listing(doubts, 4)}.")
    return frame


def gaps_error(column: pd.Series, codes: list[Hashable]) -> ValueError:
    return ValueError(
        f"Column {column.name!r} has {locate(column, codes)}, which looks like a missing value. "
        f"Declare it with na_values={codes!r}; missing='state' then keeps it as an answer, and "
        "missing='drop' leaves those rows out. To keep every value as it is, give "
        "transform=lambda frame: frame.astype('category')."
    )


def _gist(text: str) -> str:
    """What is left without case, letter width, extra spaces and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _one_spelling(column: pd.Series, texts: list[str], merge: bool) -> pd.Series:
    firsts: dict[str, str] = {}
    spellings = {text: firsts.setdefault(_gist(text), text) for text in texts}
    if len(firsts) == len(texts):
        return column
    if merge:
        return recode(column, lambda value: spellings.get(value, value))
    text = next(text for text in texts if spellings[text] != text)
    raise ValueError(
        f"Column {column.name!r} has {locate(column, [spellings[text]])} and "
        f"{locate(column, [text])}. Give case='merge' if they are one answer, "
        "or case='keep' if they are two, as alleles are."
    )


def _possible_slips(column: pd.Series) -> list[str]:
    """Answers seen once that are a common one with markup added."""
    texts = texts_of(column)[:_MOST_ANSWERS_COMPARED]
    pairs = [(short, long) for short in texts for long in texts if short in long != short]
    times = column.value_counts() if pairs else {}
    return [long for short, long in pairs if times[long] == 1 and times[short] >= 10]

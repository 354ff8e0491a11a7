"""Text that may not be an answer of its own: another spelling of one, or a mark for a gap."""

import re
import unicodedata

import pandas as pd

from ...base.delimited import as_number
from ...base.text import listing
from .cells import check_numbers, has_numbers, locate, recode, texts_of

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_GAP_AMONG_NUMBERS = re.compile(r"n/?a|n\.a\.|nan|null|missing|[.*–—-]+", re.IGNORECASE)
_MOST_ANSWERS_COMPARED = 50


def settled(frame: pd.DataFrame, case: str | None, notes: list[str]) -> pd.DataFrame:
    """With each column's text settled, or an error that names the option that would settle it."""
    frame = frame.copy(deep=False)
    doubts = []
    for name, column in frame.items():
        if not (texts := texts_of(column)):
            continue
        numeric = has_numbers(column)
        _check_no_gap_marker(column, texts, numeric)
        if case != "keep":
            frame[name] = _one_spelling(column, texts, merge=case == "merge")
        if odd := texts if numeric else _possible_slips(frame[name]):
            doubts.append(f"{name!r} has {locate(column, odd)}")
    if doubts:
        notes.append(f"Counted as a state of its own, though unusual: {listing(doubts, 4)}.")
    return frame


def _check_no_gap_marker(column: pd.Series, texts: list[str], numeric: bool) -> None:
    for text in texts:
        if _SPREADSHEET_ERROR.fullmatch(text) or (numeric and _GAP_AMONG_NUMBERS.fullmatch(text)):
            raise ValueError(
                f"Column {column.name!r} has {locate(column, [text])}, which looks like a missing "
                f"value. Declare it with na_values=[{text!r}]; missing='state' then keeps it as "
                "an answer, and missing='drop' leaves those rows out."
            )
    if numeric and all(as_number(text, ",") is not None for text in texts):
        check_numbers(column, "compared")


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
    """Marks such as N/A, and answers seen once that are a common one with markup added."""
    texts = texts_of(column)[:_MOST_ANSWERS_COMPARED]
    pairs = [(short, long) for short in texts for long in texts if short in long != short]
    times = column.value_counts() if pairs else {}
    slips = [long for short, long in pairs if times[long] == 1 and times[short] >= 10]
    return slips + [text for text in texts if text.casefold() in ("n/a", "n.a.", "null")]

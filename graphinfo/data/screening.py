"""Refuse values that are not states: measurements, identifiers and codes for gaps."""

import math
import re
from collections.abc import Hashable, Sequence

from .._utils.delimited import as_number
from .._utils.text import listing
from .encoding import States
from .missing import MISSING_STATE

_MOST_FRACTIONAL_LEVELS = 32
_MOST_WHOLE_LEVELS = 1000

_CODES = {77, 88, 777, 888, *(10**digits - k for digits in (2, 3, 4, 5) for k in (1, 2, 3))}
_CODES |= {-code for code in (7, 8, 9, *_CODES)}
_MARK = re.compile(r"\.?|n/a|n\.a\.|nan|null|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_MARK_AMONG_NUMBERS = re.compile(r"na|missing|\.[a-z]", re.IGNORECASE)
_DASHES = re.compile(r"[.*–—-]+")


class UndeclaredGaps(ValueError):
    """A column has `codes` that seem to stand for missing values."""

    name: Hashable
    codes: list[Hashable]


def check_discrete(
    names: Sequence[Hashable], states: Sequence[States], n_samples: float, declared: set[Hashable]
) -> None:
    """Refuse codes for gaps, measurements and identifiers, except in `declared` columns."""
    way_out = "pass them as DataFrame columns of dtype 'category'."
    columns: dict[States, list[Hashable]] = {}
    for name, levels in zip(names, states, strict=True):
        if name not in declared:
            columns.setdefault(levels, []).append(name)
    digits = _digit_codes(columns) if n_samples >= 30 else {}
    continuous, identifiers = [], []
    for levels, alike in columns.items():
        described = [f"{name!r} ({len(levels):,} distinct values)" for name in alike]
        rarely_repeats = len(levels) > n_samples / 2
        if any(isinstance(level, float) for level in levels):
            if any(level in (math.inf, -math.inf) for level in levels):
                raise ValueError(
                    f"Column {alike[0]!r} holds infinity. Recode it, or set it to NaN."
                )
            is_many = len(levels) > _MOST_FRACTIONAL_LEVELS or (len(levels) > 4 and rarely_repeats)
            if is_many or len(levels) == n_samples:
                continuous += described
                continue
        elif len(levels) > _MOST_WHOLE_LEVELS or (len(levels) > 16 and rarely_repeats):
            identifiers += described
            continue
        if codes := gap_marks(levels) or _far_codes(levels, n_samples) or digits.get(levels):
            error = UndeclaredGaps(
                f"Column {alike[0]!r} has {listing(map(repr, codes))}, which looks like a missing "
                f"value. Replace it with NaN. If such values are answers, {way_out}"
            )
            error.name, error.codes = alike[0], codes
            raise error
    way_out = f"If they are discrete, {way_out}"
    if continuous:
        if n_samples <= 16:
            way_out += " For a table of probabilities, use Distribution.from_table."
        raise ValueError(
            f"These columns look continuous: {listing(continuous, 5)}. "
            f"Discretise them (gi.discretise) or leave them out. {way_out}"
        )
    if identifiers:
        raise ValueError(
            f"These columns look like identifiers or measurements: {listing(identifiers, 5)}. "
            f"Leave them out, or discretise them (gi.discretise). {way_out}"
        )


def gap_marks(levels: Sequence[Hashable]) -> list[Hashable]:
    """The states that are marks for a gap, such as a full stop, or −99 among words."""
    texts = {level: level.strip() for level in levels if isinstance(level, str)}
    texts.pop(MISSING_STATE, None)
    if not texts:
        return []
    numbers: dict[Hashable, float] = {v: v for v in levels if isinstance(v, int | float)}
    numbers |= {k: number for k, text in texts.items() if (number := as_number(text)) is not None}
    words = [text for level, text in texts.items() if level not in numbers]
    patterns = [_MARK, _MARK_AMONG_NUMBERS] if numbers else [_MARK]
    # A dash is a state beside a plus sign, and among the letters of an alignment.
    answers = [word for word in words if not _DASHES.fullmatch(word)]
    if (numbers or answers) and all(len(word) > 1 and word.strip("+") for word in answers):
        patterns.append(_DASHES)
    marks: list[Hashable] = [k for k in texts if any(p.fullmatch(texts[k]) for p in patterns)]
    if len(words) - len(marks) > 1 and _CODES.issuperset(numbers.values()):
        marks += numbers
    return marks


def _far_codes(levels: States, n_samples: float) -> list[Hashable]:
    """The customary numbers for a gap, where they lie far off the scale."""
    numbers = [level for level in levels if isinstance(level, int | float)]
    scale = [number for number in numbers if number not in _CODES]
    if len(scale) < 2 or n_samples < 2 * len(levels):
        return []
    low, reach = min(scale), max(4, *map(abs, scale))
    return [
        code
        for code in numbers
        if code in _CODES and (abs(code) > 2 * reach or (code < 0 <= low and -code not in scale))
    ]


def _digit_codes(columns: dict[States, list[Hashable]]) -> dict[States, list[Hashable]]:
    """−1 and 9 are codes only beside a short, unbroken scale, since a count may stray as far."""
    has_counts = any(levels[:3] == (0, 1, 2) and 8 in levels for levels in columns)
    scales = [tuple(range(1, top + 1)) for top in range(2, 6)] + [(0, 1)] * (not has_counts)
    found: dict[States, list[Hashable]] = {}
    for levels in columns:
        scale = tuple(level for level in levels if level not in (-1, 8, 9, MISSING_STATE))
        if scale in scales and (9 in levels or (-1 in levels and 0 not in levels)):
            found[levels] = [code for code in (-1, 8, 9) if code in levels]
    is_habit = sum(len(columns[levels]) for levels in found) > 1
    return {levels: codes for levels, codes in found.items() if is_habit or len(levels) <= 4}

"""The errors that graphinfo adds to `ValueError` and `TypeError`, and common argument checks."""

import difflib
import numbers
from collections.abc import Collection, Hashable, Iterable

from .text import listing


class TooLargeError(ValueError):
    """A request is past a stated limit. Raised before any memory is taken for it."""


class ConvergenceError(RuntimeError):
    """A fit did not reach its accuracy, so there is no number to report."""


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a keyword's value unless it is one of `choices`."""
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_integer(name: str, value: object, minimum: int) -> int:
    """Return a keyword's value, which must be a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_known(names: Iterable[Hashable], known: Collection[Hashable], where: str) -> None:
    """Refuse names that are absent from `known`, suggesting what may have been meant."""
    absent = [name for name in names if name not in known]
    if not absent:
        return
    by_text = {str(name).casefold(): name for name in known}
    described = []
    for name in absent[:5]:
        near = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
        hint = ""
        if near:
            meant = by_text[near[0]]
            types = f", of type {type(meant).__name__} and not {type(name).__name__}"
            hint = f" (did you mean {meant!r}{types if str(meant) == str(name) else ''}?)"
        described.append(f"{name!r}{hint}")
    more = f" and {len(absent) - 5:,} more" if len(absent) > 5 else ""
    raise ValueError(
        f"Not in {where}: {', '.join(described)}{more}. "
        f"The names there are: {listing(map(repr, known))}."
    )

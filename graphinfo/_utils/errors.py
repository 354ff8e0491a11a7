"""Errors that carry their way out as data, and the common checks of arguments.

An error states its cause in words that suit any front end, and lists `Hint`s. Python words a hint
as a keyword and the command line as a flag, and each leaves out those that its user cannot follow.
"""

import difflib
import inspect
import numbers
import traceback
from collections.abc import Collection, Hashable, Iterable
from types import TracebackType

from .text import listing

_PACKAGE = __name__.partition(".")[0]


class Hint:
    """A way out, such as `Hint("drop those rows", call="gi.read", missing="drop")`.

    `purpose` completes "To …". The options are keywords with their values, or with `...` where the
    user must choose one. `call` names a function that takes them, for users of one that does not.
    """

    def __init__(self, purpose: str, *, call: str | None = None, **options: object) -> None:
        self.purpose, self.call, self.options = purpose, call, options

    def in_python(self, accepted: Collection[str] = ()) -> str | None:
        """Return the advice for a call that takes the keywords `accepted`, if there is any."""
        keywords = [
            f"{name}={'...' if value is ... else repr(value)}"
            for name, value in self.options.items()
        ]
        if keywords and all(name in accepted for name in self.options):
            return f"To {self.purpose}, pass {', '.join(keywords)}."
        if self.call is None:
            return None
        arguments = f"(..., {', '.join(keywords)})" if keywords else ""
        return f"To {self.purpose}, use {self.call}{arguments}."


class GraphinfoError(Exception):
    """The base of graphinfo's own errors.

    Attributes
    ----------
    cause : str
        What went wrong. If one argument is at fault, this continues a sentence that starts with it.
    option : str or None
        The name of that argument.
    hints : tuple of Hint
        Every way out, whether or not the failed call can take it.
    """

    def __init__(self, cause: str, *hints: Hint, option: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.hints, self.option = cause, hints, option

    @property
    def advice(self) -> dict[str, object]:
        """The options that the message advises, with their values."""
        accepted = _keywords_of_call(self.__traceback__)
        offered = (hint for hint in self.hints if hint.in_python(accepted))
        return {name: value for hint in offered for name, value in hint.options.items()}

    def __str__(self) -> str:
        accepted = _keywords_of_call(self.__traceback__)
        sentences = [self.option, self.cause, *(hint.in_python(accepted) for hint in self.hints)]
        return " ".join(filter(None, sentences))


class InputError(GraphinfoError, ValueError):
    """The data, the graph or an option cannot be used as given."""


class TooLargeError(InputError):
    """A request is past a stated limit, or a running fit has used up its budget."""


class ConvergenceError(GraphinfoError, RuntimeError):
    """A fit did not reach its accuracy, so there is no number to report."""


class OverwriteError(GraphinfoError, FileExistsError):
    """Saving would replace a file that is not a saved result."""


def _keywords_of_call(trace: TracebackType | None) -> set[str]:
    """Return the parameters of the graphinfo function that the user called.

    That is the first of ours in the traceback. If it passes `**keywords` on, the next counts too.
    """
    keywords: set[str] = set()
    for frame, _ in traceback.walk_tb(trace):
        is_ours = frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE
        if is_ours and frame.f_code.co_name != "<module>":
            parameters = inspect.getargs(frame.f_code)
            keywords.update(parameters.args)
            if parameters.varkw is None:
                break
    return keywords


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a keyword's value unless it is one of `choices`."""
    if not isinstance(value, Hashable) or value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise InputError(f"must be one of {allowed}, not {value!r}.", option=name)


def check_integer(name: str, value: object, minimum: int) -> int:
    """Return a keyword's value, which must be a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        cause = f"must be a whole number of at least {minimum}, not {value!r}."
        raise InputError(cause, option=name)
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
    raise InputError(
        f"Not in {where}: {', '.join(described)}{more}. "
        f"The names there are: {listing(map(repr, known))}."
    )

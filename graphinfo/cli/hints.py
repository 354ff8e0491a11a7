"""Errors and reports as the command line words them: a hint's keywords become its flags."""

import argparse
import shlex

from .._utils.errors import GraphinfoError, Hint
from .._utils.report import ALL_ROWS, Report

_RENAMED = {"width": "bin_width", "n_jobs": "jobs", "rng": "seed", "n_resamples": "resamples"}
_RENAMED |= {"units": "variables", "n_modules": "level"}


class Shell:
    """Words hints for one command, leaving out those that it has no flag for."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        # argparse has no public list of a parser's options.
        self._actions = {flag: each for each in parser._actions for flag in each.option_strings}

    def error(self, error: GraphinfoError) -> str:
        """Return an error's message."""
        subject = None if error.option is None else _flag(error.option)
        return " ".join(filter(None, [subject, error.cause, *map(self.hint, error.hints)]))

    def report(self, report: Report) -> str:
        """Return a report's text."""
        return report.text(self.hint)

    def hint(self, hint: Hint) -> str | None:
        """Return a hint's sentence, or None if this command cannot follow it."""
        options = {"json": True} if hint is ALL_ROWS else hint.options
        flags = [self._option(name, value) for name, value in options.items()]
        if not flags or None in flags:
            return None
        return f"To {hint.purpose}, give {' '.join(map(str, flags))}."

    def _option(self, name: str, value: object) -> str | None:
        """Return the flag and value that stand for a keyword's, as they would be typed."""
        flag = _flag(name)
        if value is False:
            flag = flag.replace("--", "--no-", 1)
        elif name == "skip" and isinstance(value, list):
            flag = "--skip-lines"
        if flag not in self._actions:
            return None
        action = self._actions[flag]
        if action.nargs == 0:
            return flag
        word = _typed(value, is_list=action.metavar == "LIST")
        if word is None:
            return f"{flag} {action.metavar or action.dest.upper()}"
        return f"{flag}{'=' if word.startswith('-') else ' '}{shlex.quote(word)}"


def _flag(keyword: str) -> str:
    return "--" + _RENAMED.get(keyword, keyword).replace("_", "-")


def _typed(value: object, *, is_list: bool) -> str | None:
    """Return a value as it is typed, or None if the user must choose it."""
    if isinstance(value, range):
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, list | tuple):
        items = [_typed(item, is_list=True) for item in value]
        return None if None in items else ",".join(map(str, items))
    if value is None:
        return "none"
    if not isinstance(value, str | int | float):
        return None
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if is_list and "," in text else text

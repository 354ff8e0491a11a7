"""Keeping Python's cycle collector out of the way of large graphs."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def collector_paused(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For work that makes a container a vertex and no cycles.

    The collector would walk them all again and again, for two thirds of the time at 10⁵ vertices.
    """

    @wraps(function)
    def paused(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        was_on = gc.isenabled()
        gc.disable()
        try:
            return function(*arguments, **keywords)
        finally:
            if was_on:
                gc.enable()

    return paused

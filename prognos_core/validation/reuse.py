"""Lets the models that are fitted to one training set share the steps they have in common."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from prognos_core.data.outcome import Outcome

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("results", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Inside, a `reusable` function runs once for the same arguments. Nothing is kept past the outermost block."""
    outer = _results.get()
    token = _results.set({} if outer is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def _key(argument: object) -> Hashable:
    """Small things count by value; a matrix or a table only as that very object."""
    if isinstance(argument, Outcome):
        return argument.content()
    if isinstance(argument, np.ndarray) and (argument.ndim == 1 or argument.dtype == bool):
        return argument.shape, argument.dtype, argument.tobytes()
    return argument if isinstance(argument, int | float | str | tuple | None) else ("object", id(argument))


def reusable[*Arguments, T](function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """For a function of its arguments alone. Callers must change neither those nor the result."""

    @wraps(function)
    def once(*arguments: *Arguments) -> T:
        if (results := _results.get()) is None:
            return function(*arguments)
        if (key := (function, *map(_key, arguments))) not in results:
            # Holding the arguments keeps their ids from passing to other objects.
            results[key] = function(*arguments), arguments
        return results[key][0]

    return once

"""A cache for functions that are called for every word of a text."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Argument = TypeVar("Argument", bound=Hashable)
Value = TypeVar("Value")


def remembered(function: Callable[[Argument], Value], most: int) -> Callable[[Argument], Value]:
    """As `lru_cache(most)`, but quicker and smaller, since it does not keep its values in order of use."""
    return _Memo(function, most // 2).__getitem__


class _Memo(dict[Argument, Value]):
    """When it is full it sets all its values aside, and forgets those that are not asked for before the next time."""

    def __init__(self, function: Callable[[Argument], Value], full: int) -> None:
        self._function, self._full = function, full
        self._aside: dict[Argument, Value] = {}

    def __missing__(self, argument: Argument) -> Value:
        if len(self) >= self._full:
            self._aside = self.copy()
            self.clear()
        aside = self._aside  # Another thread may replace it.
        value = self[argument] = aside[argument] if argument in aside else self._function(argument)
        return value

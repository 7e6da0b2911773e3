"""A bounded cache for what is looked up once for every word. Reading it costs half of what `lru_cache` does."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Memo(dict[str, T]):
    """When `size` entries have been used, they are set aside, and those set aside before are dropped.

    So it holds at most twice that many, and an entry in regular use is computed only once.
    """

    def __init__(self, compute: Callable[[str], T], size: int) -> None:
        self._compute, self._size = compute, size
        self._earlier: dict[str, T] = {}

    def __missing__(self, key: str) -> T:
        try:  # Not a test and then a read, as threads may share it.
            value = self._earlier.pop(key)
        except KeyError:
            value = self._compute(key)
        if len(self) >= self._size:
            self._earlier = self.copy()
            self.clear()
        self[key] = value
        return value

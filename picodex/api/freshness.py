"""Noticing that an index has stopped being updated."""

from collections.abc import Collection

from picodex.api.status import Coverage
from picodex.errors import PicodexError


def check_freshness(covered: Coverage, days: int, sources: Collection[str] = ()) -> None:
    """PicodexError if the index is empty, or if `Coverage.stale` finds a source older than `days`."""
    if not covered.sources:
        raise PicodexError("The index holds no data at all.")
    if stale := covered.stale(days, sources):
        ages = ", ".join(f"{old.name} ({old.current_to or 'unfinished'})" for old in stale)
        raise PicodexError(f"The newest data is over {days} days old in {ages}.")

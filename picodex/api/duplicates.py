"""Overruling the indexer on duplicates. A ruling is kept in the index, and holds for every later import."""

from collections.abc import Callable
from pathlib import Path

from picodex.errors import UsageError
from picodex.indexer import edits
from picodex.indexer.duplicates.audit import Cited, cited
from picodex.indexer.run import Run, running
from picodex.indexer.setup import Setup

__all__ = ["merge_records", "split_record"]


def split_record(
    location: str | Path, name: str, other: str | None = None, setup: Setup | None = None, *, source: str | None = None
) -> list[Cited]:
    """Undo a merge, and return the records that result.

    The report with the id `name` leaves its record; or, with `source`, that source's copies do.
    With `other`, the two are declared different, whether or not they are merged now.
    """
    if other and source:
        raise UsageError("Give a second id or --source, not both.")
    if other:
        return _ruled(location, setup, lambda run: edits.keep_apart(run, name, other))
    return _ruled(location, setup, lambda run: edits.detach(run, name, source) if source else edits.split(run, name))


def merge_records(location: str | Path, one: str, other: str, setup: Setup | None = None) -> list[Cited]:
    """Declare two records the same report, and return the result. Different PMIDs, or ids of your own, are refused."""
    return _ruled(location, setup, lambda run: edits.merge(run, one, other))


def _ruled(location: str | Path, setup: Setup | None, rule: Callable[[Run], set[str]]) -> list[Cited]:
    with running(location, setup or Setup(), create=False) as run:
        entries = sorted(run.store.holding(rule(run)), key=lambda entry: entry.id)
    return [cited(entry.record, entry.sources) for entry in entries if not entry.deleted]

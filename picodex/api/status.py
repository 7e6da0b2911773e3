"""What an index holds. Nothing here takes its lock or loads a model."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from picodex.engine import open_engine
from picodex.errors import PicodexError
from picodex.indexer.coverage import Coverage, coverage
from picodex.schema.catalogue import mend_unpacked_vocabulary

__all__ = ["Coverage", "check_freshness", "coverage", "status"]


def status(location: str | Path, *, verify: bool = False) -> Coverage:
    """Sources, followed searches, filters and unfinished work. `coverage(snapshot)` is the same for an open view.

    `verify` first checks all that is stored against its checksums, and raises PicodexError if anything is damaged.
    """
    with closing(open_engine(location)) as engine:
        if verify:
            engine.verify()
        with engine.snapshot() as snapshot:
            if verify:
                mend_unpacked_vocabulary(engine, snapshot)
            return coverage(snapshot)


def check_freshness(covered: Coverage, days: int, sources: Collection[str] = ()) -> None:
    """PicodexError if the index is empty, or if `Coverage.stale` finds a source older than `days`."""
    if not covered.sources:
        raise PicodexError("The index holds no data at all.")
    if stale := covered.stale(days, sources):
        ages = ", ".join(f"{old.name} ({old.current_to or 'unfinished'})" for old in stale)
        raise PicodexError(f"These sources have no data from the last {days} days: {ages}.")

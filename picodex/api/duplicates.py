"""Checking how records were merged, and overruling it. Only a ruling takes the index's lock."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from picodex.engine import open_engine
from picodex.engine.protocol import Snapshot
from picodex.errors import UsageError
from picodex.indexer import edits
from picodex.indexer.duplicates import audit
from picodex.indexer.duplicates.audit import Cited, Counts, Doubt, Merged, SourceCount, cited
from picodex.indexer.names import from_source
from picodex.indexer.run import Run, running
from picodex.indexer.setup import Setup
from picodex.records import Record

__all__ = [
    "Cited",
    "Counts",
    "Doubt",
    "Merged",
    "SourceCount",
    "doubtful_pairs",
    "left_out",
    "merge_records",
    "merged_records",
    "source_counts",
    "split_record",
]


@contextmanager
def _reading(location: str | Path, source: str | None = None) -> Iterator[Snapshot]:
    with closing(open_engine(location)) as engine, engine.snapshot() as snapshot:
        if source:
            from_source(snapshot, source)  # A mistyped name must not look like a source without duplicates.
        yield snapshot


def merged_records(location: str | Path, source: str | None = None) -> Iterator[Merged]:
    """Each record that is made of several copies, with the reasons."""
    with _reading(location, source) as snapshot:
        yield from audit.merges(snapshot, source)


def doubtful_pairs(location: str | Path, source: str | None = None) -> Iterator[Doubt]:
    """Records that may be the same report, and were kept apart."""
    with _reading(location, source) as snapshot:
        yield from audit.doubts(snapshot, source)


def source_counts(location: str | Path) -> Counts:
    """Records of each source before and after merging, for a PRISMA diagram."""
    with _reading(location) as snapshot:
        return audit.counts(snapshot)


def left_out(location: str | Path) -> Iterator[Record]:
    """Id, title and year of each record that `trials_only` did not keep."""
    with _reading(location) as snapshot:
        yield from audit.left_out(snapshot)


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
        entries = sorted(run.overlay.holding(rule(run)), key=lambda entry: entry.id)
    return [cited(entry.record, entry.sources) for entry in entries if not entry.deleted]

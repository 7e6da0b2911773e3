"""Checking what indexing did: merges, doubtful pairs, counts and what was left out. Nothing here takes the lock."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from picodex.engine import open_engine
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.engine.protocol import Snapshot
from picodex.errors import NotFoundError
from picodex.indexer.duplicates import audit
from picodex.indexer.duplicates.audit import Cited, Counts, Doubt, Merged, SourceCount
from picodex.records import Record

__all__ = [
    "Cited",
    "Counts",
    "Doubt",
    "Merged",
    "SourceCount",
    "doubtful_pairs",
    "left_out",
    "merged_records",
    "source_counts",
]


@contextmanager
def _reading(location: str | Path, source: str | None = None) -> Iterator[Snapshot]:
    with closing(open_engine(location)) as engine, engine.snapshot() as snapshot:
        if source and not snapshot.count(Terms(Key.SOURCE, (source,))):
            raise NotFoundError(f"The index has no source {source}; `picodex status` lists its sources.")
        yield snapshot


def merged_records(location: str | Path, source: str | None = None) -> Iterator[Merged]:
    """Each record that is made of several copies, with the reasons."""
    with _reading(location, source) as snapshot:
        yield from audit.merges(snapshot, source)


def doubtful_pairs(location: str | Path, source: str | None = None) -> Iterator[Doubt]:
    """Records that may be the same report, and were kept apart. It reads every record, or all of `source`."""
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

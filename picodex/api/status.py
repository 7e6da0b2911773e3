"""What an index holds. Nothing here takes its lock or loads a model."""

from contextlib import closing
from pathlib import Path

from picodex.engine import open_engine
from picodex.indexer.coverage import Coverage, Source, coverage
from picodex.schema.catalogue import mend_unpacked_vocabulary

__all__ = ["Coverage", "Source", "coverage", "status"]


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

"""Build an index anew from its stored entries: to annotate them again, or to move them to another engine."""

from collections.abc import Sequence
from contextlib import closing

from more_itertools import chunked
from msgspec.structs import replace

from picodex.engine.plan import EVERYTHING
from picodex.engine.protocol import Document, Snapshot, Writer
from picodex.errors import PicodexError
from picodex.indexer.metadata import put_metadata
from picodex.indexer.run import BATCH, start_pool
from picodex.indexer.setup import Choice, Progress, Setup
from picodex.indexer.workers.pipeline import Pipeline
from picodex.schema.catalogue import MANIFEST_NOTE, VOCABULARY_NOTE, describe
from picodex.schema.documents import decode_entry


def rebuild(source: Snapshot, target: Writer, choice: Choice, setup: Setup, *, annotate: bool) -> int:
    """Replace the target with the source's entries, tombstones and notes. Returns the number of records.

    Sequence numbers are kept. Until the switch at the end, the target answers as it did.
    """
    total, written = source.count(EVERYTHING), 0

    def done(documents: Sequence[Document]) -> None:
        nonlocal written
        written += sum(not document.deleted for document in documents)
        setup.on_progress(Progress("Annotating again" if annotate else "Copying", written, written / max(total, 1)))

    with target.next_generation() as fresh, closing(start_pool(choice, setup)) as pool:
        pipeline = Pipeline(fresh, fresh.commit)
        for batch in chunked(map(decode_entry, source.stored()), BATCH):
            pipeline.push(pool, [replace(entry, annotation=None) for entry in batch] if annotate else batch, done)
        pipeline.drain()
        for name in set(source.note_names("")) - {MANIFEST_NOTE, VOCABULARY_NOTE}:
            fresh.put_note(name, source.note(name))
        put_metadata(fresh, choice.models)
        describe(fresh, choice.vocabulary, choice.fingerprint)
        fresh.commit()
        with fresh.snapshot() as built:
            if (count := built.count(EVERYTHING)) != total:
                raise PicodexError(
                    f"The new generation has {count:,} of {total:,} records, so it was not used; try again."
                )
    return total

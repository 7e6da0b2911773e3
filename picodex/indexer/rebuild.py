"""Build an index anew from its stored entries: to annotate them again, to upgrade them, or to copy them."""

from collections.abc import Sequence
from contextlib import closing

from more_itertools import chunked
from msgspec.structs import replace

from picodex.engine.plan import EVERYTHING
from picodex.engine.protocol import Contents, Document, Writer
from picodex.entries import Entry
from picodex.errors import PicodexError
from picodex.indexer.duplicates.doubts import flagged
from picodex.indexer.duplicates.entries import separated, upgraded
from picodex.indexer.duplicates.overlay import Overlay
from picodex.indexer.metadata import Decisions, Sources, put_metadata, read_metadata
from picodex.indexer.newest import date_sources
from picodex.indexer.run import BATCH, start_pool
from picodex.indexer.setup import ModelChoice, Progress, Setup
from picodex.indexer.summary import Summary
from picodex.indexer.workers.pipeline import Pipeline
from picodex.schema.catalogue import MANIFEST_KEY, VOCABULARY_KEY, describe
from picodex.schema.documents import decode_entry


def rebuild(source: Contents, target: Writer, choice: ModelChoice, setup: Setup, *, annotate: bool) -> Summary:
    """Replace the target with the source's entries, tombstones and metadata.

    With `annotate`, merges that today's rules would not make are undone.
    Sequence numbers are kept. Until the switch at the end, the target answers as it did.
    """
    step, records = "Annotating again" if annotate else "Copying", 0

    written, is_outdated = 0, source.is_outdated()
    decisions = read_metadata(source, Decisions)
    split_off: list[Entry] = []  # Written last, since they need new numbers and may replace tombstones.

    def first_part(entry: Entry) -> Entry:
        first, *others = separated(entry, decisions)
        if not others:
            return entry
        last = source.sequence() + len(split_off)
        first, *others = flagged(overlay, [first, *(replace(e, sequence=last + n) for n, e in enumerate(others, 1))])
        split_off.extend(others)
        return first

    def done(documents: Sequence[Document]) -> None:
        nonlocal records, written
        written = documents[-1].sequence
        records += sum(not document.deleted for document in documents)
        setup.on_progress(Progress(step, records, min(1, written / max(source.sequence(), 1))))

    def commit() -> None:
        fresh.commit()
        overlay.committed(written)

    with (
        target.next_generation() as fresh,
        closing(start_pool(choice, setup)) as pool,
        closing(Overlay(fresh)) as overlay,
    ):
        for name in set(source.metadata_keys("")) - {MANIFEST_KEY, VOCABULARY_KEY}:
            fresh.put_metadata(name, source.metadata(name))
        pipeline = Pipeline(fresh, commit)
        for stored in chunked(map(decode_entry, source.stored()), BATCH):
            batch = _upgraded(overlay, stored) if is_outdated else stored
            if annotate:
                batch = [replace(first_part(entry), annotation=None) for entry in batch]
            pipeline.push(pool, batch, done)
        for batch in chunked(split_off, BATCH):
            pipeline.push(pool, batch, done)
        pipeline.drain()
        put_metadata(fresh, choice.models)
        describe(fresh, choice.vocabulary, choice.fingerprint)
        fresh.commit()
        with fresh.snapshot() as built:
            if (count := built.count(EVERYTHING)) != records:
                raise PicodexError(
                    f"The new generation has {count:,} of {records:,} records, so it was not used; try again."
                )
            if is_outdated:
                date_sources(built, sources := read_metadata(built, Sources))
                put_metadata(fresh, sources)
    return Summary(refreshed=records, separated=len(split_off), records=records)


def _upgraded(overlay: Overlay, batch: list[Entry]) -> list[Entry]:
    """With the keys and flags that an earlier format lacked. Of a doubtful pair, the later record gets the flag."""
    batch = flagged(overlay, list(map(upgraded, batch)))
    for entry in batch:
        overlay.remember(entry)
    return batch

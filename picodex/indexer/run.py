"""One run of the index's only writer. Records are written first, then the metadata that says so, then FAISS."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import msgspec
from more_itertools import chunked, consume
from msgspec.structs import replace

from picodex.engine import open_engine
from picodex.engine.plan import EVERYTHING
from picodex.engine.protocol import Document, Engine, Writer, missing
from picodex.entries import Copy, Fate
from picodex.indexer.duplicates import incremental
from picodex.indexer.duplicates.incremental import Change, Changes, Edit
from picodex.indexer.duplicates.overlay import Overlay
from picodex.indexer.duplicates.rereading import FIRST_READING, Rereading
from picodex.indexer.metadata import Decisions, Ledger, Metadata, Sources, SourceState, now, put_metadata, read_metadata
from picodex.indexer.newest import date_sources
from picodex.indexer.rejects import Rejects
from picodex.indexer.setup import ModelChoice, Progress, Setup, choose
from picodex.indexer.summary import Summary
from picodex.indexer.workers.pipeline import Pipeline
from picodex.indexer.workers.pool import Pool
from picodex.indexer.workers.worker import Brief
from picodex.records import Record
from picodex.schema.catalogue import describe, read_manifest

BATCH = 256
_BATCH_CHARACTERS = 2_000_000
_FEED_DATES = ("revised", "entered", "created")
_OWN_DATES = ("published_online", "published")


class Run:
    def __init__(self, engine: Engine, writer: Writer, setup: Setup, rejects: Rejects, closing: ExitStack) -> None:
        self.engine, self.writer, self.setup, self._closing = engine, writer, setup, closing
        self.overlay = Overlay(writer)
        closing.callback(self.overlay.close)
        self.summary = Summary()
        self.rejects = rejects
        self.step = "Indexing"
        self.share: float | None = None

        snapshot = self.overlay.snapshot
        self._is_described = read_manifest(snapshot) is not None
        self.sources = read_metadata(snapshot, Sources)
        self.ledger = read_metadata(snapshot, Ledger)
        self.decisions = read_metadata(snapshot, Decisions)
        self._saved = {part.NAME: msgspec.json.encode(part) for part in self._metadata}
        self._other_metadata: dict[str, Callable[[], bytes | None]] = {}

        self._pipeline = Pipeline(writer, self.commit)
        self._pipeline.before_first_put = self._begin_writing
        self._pool: Pool | None = None
        self._arrivals: list[Copy] = []
        self.earlier = FIRST_READING
        self._characters = 0
        self._displaced: list[tuple[str, str]] = []
        self._regrouped = 0
        self._when_written: list[Callable[[], None]] = []
        self._first = self._written = self._committed = self.overlay.sequence

    @property
    def _metadata(self) -> tuple[Metadata, ...]:
        return self.ledger, self.sources, self.decisions

    @cached_property
    def choice(self) -> ModelChoice:
        return choose(self.engine, self.overlay.snapshot, self.setup)

    def add(self, copy: Copy) -> None:
        """Take one reading. It is written some time later; `then` says when."""
        if copy.record:
            self._characters += len(copy.record.abstract) + len(copy.record.full_text)
            copy = replace(copy, screened=True) if self.setup.trials_only else copy
        self._arrivals.append(copy)
        if len(self._arrivals) >= BATCH or self._characters >= _BATCH_CHARACTERS:
            self._dispatch()

    @contextmanager
    def rereading(self, rereading: Rereading) -> Iterator[None]:
        """What is added in this block comes from one file. One that was read before gets batches of its own."""
        if rereading != FIRST_READING:
            self._dispatch()
        self.earlier = rereading
        yield
        if rereading != FIRST_READING:
            self._dispatch()
        self.earlier = FIRST_READING

    def then(self, action: Callable[[], None]) -> None:
        """Change the metadata once all that was added so far is written, so that it never claims too much."""
        self._when_written.append(action)

    def keep_metadata(self, name: str, value: Callable[[], bytes | None]) -> None:
        """Further metadata for the next commit."""
        self._other_metadata[name] = value

    def rework(self, ids: Collection[str], edit: Edit = list) -> None:
        """Edit the copies of these records and group them anew. Records that end count as deleted."""
        self._dispatch()
        for batch in chunked(sorted(ids), BATCH):
            changes = incremental.rework(self.overlay, self.decisions, set(batch), edit)
            self.summary.deleted += sum(e.deleted and e.fate is not Fate.MERGED for e in changes.entries)
            self._push(changes, ())

    def show(self, step: str, share: float | None) -> None:
        self.step, self.share = step, share
        self.setup.on_progress(Progress(step, self.summary.read, share))

    def _dispatch(self) -> None:
        arrivals, self._arrivals, self._characters = self._arrivals, [], 0
        if arrivals or self._when_written:
            self._push(incremental.arrive(self.overlay, self.decisions, arrivals, self.earlier), arrivals)

    def _push(self, changes: Changes, arrivals: Sequence[Copy]) -> None:
        entries = [self.overlay.stage(entry) for entry in changes.entries]
        actions, self._when_written = self._when_written, []
        step, share = self.step, self.share
        self._displaced += changes.displaced
        self._regrouped += changes.regrouped

        def done(documents: Sequence[Document]) -> None:
            left_out = {d.id for d, entry in zip(documents, entries, strict=True) if d.deleted and not entry.deleted}
            self._written = documents[-1].sequence if documents else self._written
            for copy, (home, outcome) in zip(arrivals, changes.outcomes, strict=True):
                self._count(copy, Change.LEFT_OUT if home in left_out and copy.record else outcome)
            self.summary.brought_back += sum(changes.outcomes[place][0] not in left_out for place in changes.returning)
            for action in actions:
                action()
            self.setup.on_progress(Progress(step, self.summary.read, share))

        if entries and self._pool is None:
            self._pool = start_pool(self.choice, self.setup, may_leave_out=True)
            self._closing.callback(self._pool.close)
        self._pipeline.push(self._pool, entries, done)

    def _count(self, copy: Copy, outcome: Change) -> None:
        setattr(self.summary, outcome, getattr(self.summary, outcome) + 1)
        if copy.record:
            self.summary.read += 1
            state = self.sources.sources.setdefault(copy.source, SourceState())
            state.newest = max(state.newest, _newest_date(copy.record, self._started[:10]))
            if outcome not in (Change.UNCHANGED, Change.STILL_REMOVED):
                state.read_at = self._started

    @cached_property
    def _started(self) -> str:
        return now()

    def _begin_writing(self) -> None:
        if self.choice.models.mixed:
            self.setup.on_warning(
                "This picodex has a newer model than the one that annotated the index. New records get the newer; "
                "`picodex index --refresh` brings the others up to date."
            )
        put_metadata(self.writer, self.choice.models)
        if not self._is_described:
            describe(self.writer, self.choice.vocabulary, self.choice.fingerprint)
            self.writer.commit()  # On a server, documents can outlive a kill without their commit.
            self._is_described = True

    def commit(self) -> None:
        self.sources.sum_up(self.ledger)
        encoded = {part.NAME: msgspec.json.encode(part) for part in self._metadata}
        changed: dict[str, bytes | None] = {name: part for name, part in encoded.items() if part != self._saved[name]}
        changed |= {name: value() for name, value in self._other_metadata.items()}
        if not changed and self._written == self._committed:
            return
        if not self._is_described:
            self._begin_writing()
        for name, value in changed.items():
            self.writer.put_metadata(name, value)
        self.writer.commit()
        self._saved, self._other_metadata, self._committed = encoded, {}, self._written
        self.overlay.committed(self._written)

    def flush(self) -> None:
        """Write and commit all that was added."""
        self._dispatch()
        self._pipeline.drain()
        self.commit()

    def finish(self) -> None:
        self.flush()
        if self._written > self._first:
            date_sources(self.overlay.snapshot, self.sources)
            self.commit()
        if self._pool:
            self._pool.close()
        self.summary.records = self.overlay.snapshot.count(EVERYTHING)
        self.summary.rejected = self.rejects.count
        self.summary.read += self.rejects.count
        self.summary.rejects_file = self.rejects.finish()
        self.summary.regroup(self._regrouped)
        if self.summary.still_removed:
            self.setup.on_warning(
                f"Records that had been removed, and stay out: {self.summary.still_removed:,}. To bring them back, "
                "index their files without --reread."
            )
        if self._displaced:
            given, taken = self._displaced[0]
            self.setup.on_warning(
                f"Records that came with the id of an unrelated record: {len(self._displaced):,}. They were kept "
                f"under new ids; the first came as {given} and is now {taken}. If it was meant to replace the "
                f"earlier record, take that out with `picodex remove {given}`."
            )
        if self._written > self._first:
            catch_up(self.engine, self.writer)


def _newest_date(record: Record, today: str) -> str:
    """Dates after today are print issues still to come, or typos."""
    for names in (_FEED_DATES, _OWN_DATES):
        if dates := [date for name in names if "" < (date := getattr(record, name)) <= today]:
            return str(max(dates))
    return min(str(record.year or ""), today[:4])


def start_pool(choice: ModelChoice, setup: Setup, *, may_leave_out: bool = False) -> Pool:
    model = os.fsencode(choice.model) if choice.model else None
    brief = Brief(os.fsencode(choice.vocabulary.folder.absolute()), model, str(setup.device), may_leave_out)
    return Pool(brief, setup.workers, setup.annotator)


def catch_up(engine: Engine, writer: Writer) -> None:
    """Bring FAISS up to date now, so that the first search need not."""
    from picodex.schema.features import caught_up_parts

    with writer.snapshot() as snapshot:
        consume(caught_up_parts(engine, snapshot))  # None is kept, so memory does not grow with the index.


@contextmanager
def writing(location: str | Path, *, create: bool, rebuilding: bool = False) -> Iterator[tuple[Engine, Writer]]:
    engine = open_engine(location)
    try:
        if not create and not engine.exists():
            raise missing(engine.location)
        with engine.writer(rebuilding=rebuilding) as writer:
            yield engine, writer
    finally:
        engine.close()


@contextmanager
def running(location: str | Path, setup: Setup, *, create: bool = True, keep_rejects: bool = False) -> Iterator[Run]:
    """Hold the index's lock. What was added is written when the block ends well.

    `keep_rejects` is for input that comes only once, so that the next run's list must not replace this one's.
    """
    with writing(location, create=create) as (engine, writer), ExitStack() as closing:
        name = f"rejected-{now()[:19].replace(':', '')}.jsonl" if keep_rejects else "rejected.jsonl"
        rejects = Rejects(Path(setup.rejects or engine.cache / name), setup.on_warning)
        closing.callback(rejects.close)
        run = Run(engine, writer, setup, rejects, closing)
        if setup.model or setup.vocabulary:
            _ = run.choice  # A wrong one is refused even if there turns out to be nothing new.
        yield run
        run.finish()

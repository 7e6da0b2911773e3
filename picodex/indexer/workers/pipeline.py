"""Entries go to the workers, and their documents to the writer, in order and with a bounded backlog."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from picodex.engine.protocol import Document, Writer
from picodex.entries import Entry
from picodex.indexer.workers.pool import Pool

# A kill loses this much work. Where commits are slow they come more rarely, and never take over a twentieth.
_COMMIT_SECONDS = 5.0
_COMMIT_SHARE = 0.05
_MOST_UNCOMMITTED = 10_000  # However slow commits are, since the run holds these records in memory.
_MOST_BATCHES = 64

Done = Callable[[Sequence[Document]], None]


class Pipeline:
    """A batch is never split by a commit, so a merge and its tombstones become visible together."""

    def __init__(self, writer: Writer, commit: Callable[[], None]) -> None:
        self._writer, self._commit = writer, commit
        self._batches: deque[tuple[list[Future[list[Document]]], Done]] = deque()
        self._next_commit = time.monotonic() + _COMMIT_SECONDS
        self._uncommitted = 0
        self.before_first_put: Callable[[], None] | None = None

    def push(self, pool: Pool | None, entries: Sequence[Entry], done: Done) -> None:
        """`done` is called when the batch has been put, before the commit that makes it durable."""
        self._batches.append((pool.submit(entries) if pool and entries else [], done))
        while self._batches and (self._is_ready() or self._is_full(pool)):
            self._put_oldest()

    def drain(self) -> None:
        while self._batches:
            self._put_oldest()

    def _is_ready(self) -> bool:
        return all(job.done() for job in self._batches[0][0])

    def _is_full(self, pool: Pool | None) -> bool:
        behind = sum(len(jobs) for jobs, _ in self._batches) - len(self._batches[0][0])
        return len(self._batches) > _MOST_BATCHES or behind >= (pool.backlog if pool else 0)

    def _put_oldest(self) -> None:
        jobs, done = self._batches.popleft()
        documents = [document for job in jobs for document in job.result()]
        if documents and self.before_first_put:
            begin, self.before_first_put = self.before_first_put, None
            begin()
        self._writer.put(documents)
        done(documents)
        self._uncommitted += len(documents)
        if (start := time.monotonic()) >= self._next_commit or self._uncommitted >= _MOST_UNCOMMITTED:
            self._commit()
            self._uncommitted, end = 0, time.monotonic()
            self._next_commit = end + max(_COMMIT_SECONDS, (end - start) / _COMMIT_SHARE)

"""The embedded engine."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from picodex.engine.embedded import files, folder, schema
from picodex.engine.embedded.commit import Commit
from picodex.engine.embedded.failures import damaged, reporting
from picodex.engine.embedded.snapshot import EmbeddedSnapshot
from picodex.engine.embedded.writer import EmbeddedWriter
from picodex.engine.protocol import Contents, StoredWords, missing, outdated
from picodex.errors import IndexBusyError, PicodexError

T = TypeVar("T")

_ATTEMPTS = 3


class EmbeddedEngine:
    def __init__(self, path: Path, stored_words: StoredWords) -> None:
        self._folder = path.expanduser()
        self._stored_words = stored_words
        self._latest: Commit | None = None

    @property
    def location(self) -> str:
        return str(self._folder)

    @property
    def cache(self) -> Path:
        return self._folder / folder.CACHE

    def exists(self) -> bool:
        return folder.current_generation(self._folder) is not None

    def snapshot(self) -> AbstractContextManager[EmbeddedSnapshot]:
        return nullcontext(self._read(self._snapshot))

    def contents(self) -> AbstractContextManager[Contents]:
        from picodex.engine.embedded.contents import EmbeddedContents

        return nullcontext(self._read(EmbeddedContents))

    def verify(self) -> None:
        from picodex.engine.embedded.contents import verify

        def verify_current_format(generation: Path) -> None:
            self._description(generation)
            verify(generation)

        self._read(verify_current_format)

    def _read(self, action: Callable[[Path], T]) -> T:
        """A writer may remove files between two of our steps, so a failure must happen again to be believed."""
        with reporting(self._folder, "read"):
            for _ in range(_ATTEMPTS - 1):
                generation = self._generation()
                try:
                    with suppress(OSError, ValueError):
                        return action(generation)
                except PicodexError:
                    if generation == self._generation():
                        raise
            return action(self._generation())

    def _generation(self) -> Path:
        if (generation := folder.current_generation(self._folder)) is None:
            raise missing(self.location)
        return generation

    def _description(self, generation: Path) -> bytes:
        """Queries name fields by number, so only an index with today's list of them can be searched."""
        try:
            description = (generation / files.COMMIT).read_bytes()
            fields = files.decode_description(description).fields
        except (FileNotFoundError, msgspec.DecodeError, UnicodeError) as error:
            raise damaged(self._folder, f"{generation.name}/{files.COMMIT} is missing or cannot be read") from error
        if fields != schema.FIELDS:
            raise outdated(self.location)
        return description

    def _latest_commit(self, generation: Path) -> Commit:
        description, latest = self._description(generation), self._latest
        if latest is None or (latest.generation, latest.description) != (generation, description):
            latest = self._latest = Commit(generation, description)
        return latest

    def _snapshot(self, generation: Path) -> EmbeddedSnapshot:
        return EmbeddedSnapshot(self._latest_commit(generation), self._stored_words)

    @contextmanager
    def writer(self, *, rebuilding: bool = False) -> Iterator[EmbeddedWriter]:
        import filelock

        folder.refuse_strangers(self._folder)
        with ExitStack() as stack:
            with reporting(self._folder, "write"):
                self._folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(filelock.FileLock(self._folder / folder.LOCK, timeout=0, thread_local=False))
                except filelock.Timeout:
                    raise IndexBusyError(f"Another indexer is writing to {self._folder}; try again later.") from None
                generation = None if rebuilding else self._ready_generation()
            yield stack.enter_context(EmbeddedWriter(self._folder, generation, self._snapshot).closing())

    def _ready_generation(self) -> Path:
        if (generation := folder.current_generation(self._folder)) is None:
            generation = folder.begin_generation(self._folder)
            files.create(generation)
        self._latest_commit(generation)  # Nothing is removed until this one is known to open.
        folder.make_current(generation)
        return generation

    def close(self) -> None:
        self._latest = None

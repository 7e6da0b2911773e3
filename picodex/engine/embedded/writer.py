"""Writing a tantivy index. Metadata rides in the same commit as the documents before it."""

import ctypes
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import tantivy

from picodex.engine.embedded import files, folder, schema
from picodex.engine.embedded.compression import Compression
from picodex.engine.embedded.failures import reporting
from picodex.engine.embedded.snapshot import EmbeddedSnapshot
from picodex.engine.protocol import Document
from picodex.engine.tokens import term

_HEAP_BYTES = 64_000_000
_DOCUMENTS_BETWEEN_RELEASES = 10_000  # Taking the memory again costs time, which a short run need not spend.
_LARGE_METADATA_BYTES = 1 << 18  # A larger one gets its own file, or every merge of segments would copy it.
_KEEP_REPLACED_METADATA_SECONDS = 3600  # An open snapshot may still ask for it.


class EmbeddedWriter:
    """Without a generation, it can only build the next one."""

    def __init__(self, path: Path, generation: Path | None, snapshot_of: Callable[[Path], EmbeddedSnapshot]) -> None:
        self._folder = path
        self._snapshot_of = snapshot_of
        self._writer: tantivy.IndexWriter | None = None
        self._pending: set[str] = set()  # Files of metadata that await the commit.
        self._since_release = 0
        if generation:
            self._enter(generation)

    def _enter(self, generation: Path) -> None:
        self._writer, self._generation = None, generation
        self._compression = Compression(files.dictionary(generation))

    def _opened(self) -> tantivy.IndexWriter:
        if self._writer is None:
            files.remove_uncommitted(self._generation)
            index = tantivy.Index.open(str(self._generation))
            index.config_reader("manual")
            schema.register_analyzer(index)
            self._writer = index.writer(_HEAP_BYTES, num_threads=1)
        return self._writer

    def put(self, documents: Iterable[Document]) -> None:
        for document in documents:
            packed = self._compression.packed_entry(document.entry)
            self._replace(schema.REPLACES, document.id, schema.to_tantivy(document, packed))
            self._since_release += 1

    def put_metadata(self, name: str, value: bytes | None) -> None:
        document = None
        if value is not None:
            document, packed = tantivy.Document(), self._compression.packed_metadata(value)
            document.add_text(schema.METADATA_KEY, term(name))
            if len(packed) < _LARGE_METADATA_BYTES:
                document.add_bytes(schema.METADATA_VALUE, packed)
            else:
                self._pending.add(file := files.write_named(self._generation, packed, files.METADATA))
                document.add_text(schema.METADATA_FILE, file)
        self._replace(schema.METADATA_KEY, name, document)

    def _replace(self, field: str, key: str, document: tantivy.Document | None) -> None:
        with reporting(self._folder, "write"):
            writer = self._opened()
            writer.delete_documents_by_term(field, term(key))
            if document is not None:
                try:
                    writer.add_document(document)
                except ValueError:
                    writer.commit()  # The indexing thread has died. Only this tells why, and it commits nothing.
                    raise

    def commit(self) -> None:
        with reporting(self._folder, "write"):
            self._sweep_metadata()
            self._opened().commit()
            files.share_commit(self._generation)
        if self._since_release >= _DOCUMENTS_BETWEEN_RELEASES:
            self._since_release = 0
            _release_freed_memory()

    def _sweep_metadata(self) -> None:
        """Remove the files of metadata that was replaced long ago. A file's time is when it was last in use."""
        in_use = self._snapshot_of(self._generation).commit.live_terms(schema.METADATA_FILE)
        for file in self._generation.glob(f"*{files.METADATA}"):
            if file.name in in_use:
                file.touch()
            elif (
                file.name not in self._pending and time.time() - file.stat().st_mtime > _KEEP_REPLACED_METADATA_SECONDS
            ):
                file.unlink()
        self._pending.clear()

    def snapshot(self) -> AbstractContextManager[EmbeddedSnapshot]:
        with reporting(self._folder, "read"):
            return nullcontext(self._snapshot_of(self._generation))

    @contextmanager
    def next_generation(self) -> Iterator["EmbeddedWriter"]:
        with reporting(self._folder, "write"):
            generation = folder.begin_generation(self._folder)
        try:
            with reporting(self._folder, "write"):
                files.create(generation)
            with EmbeddedWriter(self._folder, generation, self._snapshot_of).closing() as writer:
                yield writer
                writer.commit()
            with reporting(self._folder, "write"):
                folder.make_current(generation)
                self._enter(generation)
        finally:
            if not folder.is_current(generation):
                folder.discard(generation)

    @contextmanager
    def closing(self) -> Iterator["EmbeddedWriter"]:
        """Leaving drops what was not committed, unlike tantivy's own `with`."""
        try:
            yield self
            if self._writer is not None:
                with reporting(self._folder, "write"):
                    self._writer.wait_merging_threads()
                    files.share_commit(self._generation)
        finally:
            self._writer = None


def _release_freed_memory() -> None:
    """tantivy starts new threads at each commit, and glibc keeps all that each thread has freed in a heap apart."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)

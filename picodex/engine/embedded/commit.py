"""One commit of a generation. Every snapshot of it shares what has been looked up."""

from functools import cached_property, lru_cache
from pathlib import Path

from tantivy import DocAddress, Document, Query

from picodex.engine.embedded import files, queries, schema
from picodex.engine.embedded.compression import Compression

_METADATA_KEPT = 16


class Commit:
    def __init__(self, generation: Path, description: bytes, compression: Compression | None = None) -> None:
        self.generation = generation
        self.description = description  # tantivy's list of the commit's segments.
        self.compression = compression or Compression(files.dictionary(generation))
        self.schema, searcher = files.open_index(generation)
        self.searcher = searcher

        @lru_cache(maxsize=_METADATA_KEPT)
        def stored_metadata(name: str) -> Document | None:
            hits = searcher.search(queries.terms(schema.METADATA_KEY, [name]), 1, count=False).hits
            return searcher.doc(hits[0][1]) if hits else None

        self.stored_metadata = stored_metadata

    @cached_property
    def sequence(self) -> int:
        hits = self.searcher.search(Query.all_query(), 1, count=False, order_by_field=schema.CHANGE).hits
        return (hits[0][0] or 0) if hits else 0

    def entry_at(self, address: DocAddress) -> bytes:
        return self.entry_in(self.searcher.doc(address))

    def entry_in(self, stored: Document) -> bytes:
        return self.compression.entry(stored[schema.ENTRY][0])

    def metadata_in(self, stored: Document | None) -> bytes | None:
        if stored is None:
            return None
        file = stored.get_first(schema.METADATA_FILE)
        return self.compression.metadata(
            files.read_named(self.generation / file) if file else stored[schema.METADATA_VALUE][0]
        )

    def live_terms(self, field: str, prefix: str = "") -> list[str]:
        # Without a filter, the dictionary also lists the terms of deleted documents.
        found = self.searcher.terms_with_prefix(field, prefix, Query.all_query())
        return sorted(value for value, count in found if count)

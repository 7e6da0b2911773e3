"""All that a generation stores, for copying, upgrading and verifying it. This is the only reader of format 1.

It finds fields by name and uses no postings, so it serves any list of fields, and an index whose postings are damaged.
"""

from collections.abc import Iterator
from pathlib import Path

import lz4.block
from tantivy import Query

from picodex.engine.embedded import files, queries, schema
from picodex.engine.embedded.commit import Commit
from picodex.engine.embedded.compression import Compression
from picodex.engine.embedded.failures import RESTORE, damaged, reporting
from picodex.engine.embedded.listing import count_hits, entries_in_sequence
from picodex.engine.protocol import Contents
from picodex.errors import PicodexError

_ONLY_IN_FORMAT_1 = "_words"
_REPAIR = "the records themselves are whole, so `picodex index --refresh` builds it again from them"


class _Format1(Compression):
    def entry(self, packed: bytes) -> bytes:
        entry: bytes = lz4.block.decompress(packed)
        return entry

    def metadata(self, packed: bytes) -> bytes:
        return packed


class EmbeddedContents(Contents):
    def __init__(self, generation: Path) -> None:
        self._folder = generation.parent
        _check_files(generation, skipped=files.SEARCH_PARTS)
        description = (generation / files.COMMIT).read_bytes()
        fields = files.decode_description(description).fields
        self._outdated = fields != schema.FIELDS
        self._commit = commit = Commit(generation, description, _Format1(b"") if _ONLY_IN_FORMAT_1 in fields else None)
        self._entries = queries.between(schema.CHANGE, None, None, commit.schema)
        others = queries.intersection([Query.all_query()], [self._entries])
        found = commit.searcher.search(others, count_hits(commit, others) + 1).hits
        documents = (commit.searcher.doc(address) for _, address in found)
        self._metadata = {document[schema.METADATA_KEY][0]: document for document in documents}

    def is_outdated(self) -> bool:
        return self._outdated

    def stored(self) -> Iterator[bytes]:
        with reporting(self._folder, "read"):
            yield from entries_in_sequence(self._commit, self._entries)

    def sequence(self) -> int:
        return self._commit.sequence

    def metadata(self, name: str) -> bytes | None:
        with reporting(self._folder, "read"):
            return self._commit.metadata_in(self._metadata.get(name))

    def metadata_keys(self, prefix: str) -> list[str]:
        return sorted(name for name in self._metadata if name.startswith(prefix))


def verify(generation: Path) -> None:
    _check_files(generation)
    try:
        commit = Commit(generation, (generation / files.COMMIT).read_bytes())
        keys = commit.live_terms(schema.METADATA_KEY)
        for name in keys:
            commit.metadata_in(commit.stored_metadata(name))
        # The description of a commit has no checksum, so its counts are compared with what the files hold.
        counts = {len(keys) + count_hits(commit, queries.between(schema.CHANGE, None, None))}
        counts |= {commit.searcher.num_docs, count_hits(commit, Query.all_query())}
    except (FileNotFoundError, ValueError) as error:
        raise damaged(generation.parent, f"it cannot be opened ({' '.join(str(error).split())[:200]})") from error
    if len(counts) > 1:
        raise damaged(generation.parent, f"{generation.name}/{files.COMMIT} miscounts its records")


def _check_files(generation: Path, skipped: tuple[str, ...] = ()) -> None:
    if faulty := files.faulty_segment_files(generation, skipped):
        more = f" and {len(faulty) - 1} more" if len(faulty) > 1 else ""
        problem = f"the checksum of {generation.name}/{faulty[0]}{more} is wrong or the file is missing"
        raise damaged(generation.parent, problem, _REPAIR if _can_be_rebuilt(generation, faulty) else RESTORE)


def _can_be_rebuilt(generation: Path, faulty: list[str]) -> bool:
    if not all(name.endswith(files.SEARCH_PARTS) for name in faulty):
        return False
    try:
        with reporting(generation.parent, "read"):
            files.open_index(generation)
    except PicodexError:
        return False
    return True

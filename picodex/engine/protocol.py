"""What every engine offers. It stores documents and metadata, and knows nothing of what they mean."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import Plan, Scoring, Wildcard
from picodex.errors import PicodexError

FORMAT = 2  # Of an index. See "Stored formats" in docs/architecture.md.
MOST_TALLIED = 65_000  # Values. Both engines refuse an aggregation that returns more.

StoredWords = Callable[[bytes, Text], list[str]]  # From `Document.entry` to one field of `Document.texts`.


class Document(Struct, frozen=True):
    """An entry made ready to write. The engine itself indexes `id` and `sequence`."""

    id: str
    sequence: int
    entry: bytes  # JSON.
    features: bytes = b""  # What FAISS is filled from.
    texts: dict[Text, list[str]] = {}  # Each value is its tokens, joined by single spaces.
    keys: dict[Key, list[str]] = {}  # Without repeats.
    numbers: dict[Number, int] = {}
    deleted: bool = False


class Match(Struct, frozen=True):
    id: str
    score: float
    sequence: int
    features: bytes = b""  # This and the entry come only when they are asked for.
    entry: bytes = b""


class HasMetadata(Protocol):
    def metadata(self, name: str) -> bytes | None:
        """A named value of any size: the manifest, the ledger, the vocabulary."""

    def metadata_keys(self, prefix: str) -> list[str]: ...


class Contents(HasMetadata, Protocol):
    """All that an index stores at one moment, whatever its format. It cannot be searched."""

    def is_outdated(self) -> bool: ...

    def stored(self) -> Iterator[bytes]:
        """Every entry, the oldest first, tombstones included."""

    def sequence(self) -> int: ...


class Snapshot(HasMetadata, Protocol):
    """The index at one moment, whatever is written meanwhile. No plan matches a tombstone."""

    def counts(self, plans: Sequence[Plan]) -> list[int]:
        """The matches of each, without repeating work on parts that the plans share."""

    def count(self, plan: Plan) -> int:
        return self.counts([plan])[0]

    def ids(self, plan: Plan) -> Iterator[str]:
        """Every matching id, in any order."""

    def search(
        self,
        plan: Plan,
        scoring: Scoring = (),
        *,
        limit: int | None = None,
        above: float | None = None,
        sort: Number | None = None,
        entries: bool = False,
        features: bool = False,
        expected: int | None = None,
    ) -> Iterator[Match]:
        """Stream matches, highest score first; with `sort`, highest number first and unknowns last.

        No limit means all. `above`, which is not negative and never given with `sort`, keeps those that score more.
        Ties in `sort` go by score, and ties in score by id, ascending.
        `expected` is about how many records match. It may make the search quicker, and never changes the result.
        """

    def entries(self, plan: Plan, limit: int | None = None) -> Iterator[bytes]:
        """The matches' entries, in order of id."""
        return (match.entry for match in self.search(plan, limit=limit, entries=True))

    def get(self, values: Iterable[str], field: Key = Key.ID) -> list[bytes]:
        """The entries that have any of these keys, tombstones included, in any order."""

    def tallies(self, plan: Plan, limits: Mapping[Key | Number, int]) -> list[dict[str, int]]:
        """For each field, its commonest values among the matches with exact counts, commonest first. See TALLIED."""

    def tally(self, plan: Plan, field: Key | Number, limit: int) -> dict[str, int]:
        return self.tallies(plan, {field: limit})[0]

    def expansions(self, field: Text, wildcard: Wildcard, limit: int) -> dict[str, int]:
        """The commonest indexed words that fit, with about how many records have each. See LISTED."""

    def stored(self, *, only_deleted: bool = False) -> Iterator[bytes]:
        """Every entry, the oldest first, tombstones included."""

    def sequence(self) -> int:
        """The highest sequence number written; 0 in an empty index."""


class Writer(Protocol):
    """The index's only writer. What is not committed may be lost, but never half a document."""

    def put(self, documents: Iterable[Document]) -> None:
        """Add each document, or replace the one with its id."""

    def put_metadata(self, name: str, value: bytes | None) -> None:
        """Set or remove a value of metadata. It is never durable before the documents that were put before it."""

    def commit(self) -> None:
        """Make all that was put durable, and visible to new snapshots."""

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """What this writer has committed."""

    def next_generation(self) -> AbstractContextManager["Writer"]:
        """An empty index that replaces this one when the block ends well. Searches go on meanwhile.

        Ending well commits it. This writer then goes on in the new generation, less what it had not committed.
        """


class Engine(Protocol):
    """One index. It may be shared between threads."""

    @property
    def location(self) -> str:
        """For messages. It never holds a secret."""

    @property
    def cache(self) -> Path:
        """A local folder for files that can be made again from the index. It may be read-only."""

    def exists(self) -> bool: ...

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """The latest commit. It is cheap, and never takes the writer's lock."""

    def contents(self) -> AbstractContextManager[Contents]:
        """The latest commit, to build a new generation from. Only this opens an index of an earlier format."""

    def verify(self) -> None:
        """Check all that is stored against its checksums, and raise an error that names any damage."""

    def writer(self, *, rebuilding: bool = False) -> AbstractContextManager[Writer]:
        """Lock the index, creating it if need be; IndexBusyError if it is locked. Leaving does not commit.

        With `rebuilding`, the index may be outdated or damaged, and the writer's first call must be `next_generation`.
        """

    def close(self) -> None: ...


def missing(location: str) -> PicodexError:
    return PicodexError(f"There is no index at {location}; make one with `picodex index FILE`.")


def outdated(location: str) -> PicodexError:
    return PicodexError(
        f"The index at {location} was made by an earlier picodex; run `picodex index --refresh` on it once to "
        "upgrade it, which keeps everything and needs none of the original files."
    )


def too_new(location: str) -> PicodexError:
    return PicodexError(f"The index at {location} was made by a later picodex; upgrade picodex to use it.")

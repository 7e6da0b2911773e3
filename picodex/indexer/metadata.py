"""What the indexer keeps in an index beside the records. The manifest's format number covers these too."""

import hashlib
from datetime import UTC, datetime
from typing import ClassVar, TypeVar

import msgspec
from msgspec import Struct

from picodex.engine.protocol import HasMetadata, Writer
from picodex.errors import PicodexError
from picodex.records import Rejection


class Metadata(Struct, omit_defaults=True):
    NAME: ClassVar[str]


class Models(Metadata):
    NAME = "indexer/models"

    model_folder: str = ""  # Empty for the bundled model.
    bundled_vocabulary: bool = True
    mixed: bool = False  # Later records were annotated by a later bundled model than the manifest's.


class Decisions(Metadata):
    """What the user has ruled on duplicates, by the ids that copies have alone. It outlasts the records."""

    NAME = "indexer/decisions"

    apart: set[tuple[str, str]] = set()
    together: set[tuple[str, str]] = set()
    detached: set[tuple[str, str]] = set()  # (source, id): that source gave the id to the wrong report.


class FileRead(Struct, omit_defaults=True):
    """A file that was read to its end."""

    name: str
    md5: str  # As NLM publishes it, so that `sync` knows a file that was downloaded by hand.
    signature: str  # Size and times. While it holds, the file need not be opened.
    read_at: str
    records: dict[str, int] = {}  # By source.
    rejected: int = 0
    rejections: list[Rejection] = []  # The first few.
    revision: int = 0  # Of a numbered PubMed file.
    source: str = ""  # As given with --source.
    depleted: bool = False  # Some of its records have since been removed.
    trials_only: bool = False
    sighted: bool = False  # Its copies say which rows gave them. Those of format 1 do not.


class Ledger(Metadata):
    NAME = "indexer/ledger"

    files: dict[str, FileRead] = {}  # By `Copy.origin`, a digest of the path.


class SourceState(Struct, omit_defaults=True):
    newest: str = ""  # The latest date that any of its records gives, such as that of a revision.
    read_at: str = ""
    published: str = ""  # The newest publication date among its records.


class Feed(Struct, omit_defaults=True):
    """Progress through PubMed's numbered files."""

    year: int  # Two digits, as in the names; 0 until a listing has been read.
    baseline_files: int
    applied: int = 0  # Files 1 to this one are in the index.
    checked_at: str = ""
    listed: int = 0  # The highest number that a listing has shown.

    @property
    def has_baseline(self) -> bool:
        """NLM puts a baseline up file by file, and only the first update file shows where it ends."""
        return self.applied > self.baseline_files

    @property
    def is_complete(self) -> bool:
        return self.has_baseline and self.applied >= self.listed


class Query(Struct, omit_defaults=True):
    """A search of a service that the index follows."""

    service: str
    text: str  # Empty for all that the service has.
    since: str  # The day from which the next run asks for changes.
    checked_at: str = ""  # When a run last ended well; empty until the first has.
    records: int = 0
    translation: str = ""  # How PubMed understood it.
    trials_only: bool = False  # In any run since all was last fetched.

    @property
    def fetched_key(self) -> str:
        """The name of the metadata that lists the ids which the search has delivered."""
        return f"indexer/fetched/{hashlib.sha256(f'{self.service} {self.text}'.encode()).hexdigest()[:16]}"


class Unfinished(Struct):
    """A file that was begun and not read to its end."""

    name: str
    source: str
    trials_only: bool = False


class Sources(Metadata):
    """It stays small, since `status` reads it."""

    NAME = "indexer/sources"

    sources: dict[str, SourceState] = {}
    feed: Feed | None = None
    queries: list[Query] = []
    unfinished: dict[str, Unfinished] = {}  # By origin.
    # Taken from the ledger at each commit.
    rejected: int = 0
    filtered: list[str] = []  # Sources that were read under --trials-only.

    def sum_up(self, ledger: Ledger) -> None:
        self.rejected = sum(file.rejected for file in ledger.files.values())
        filtered = {source for file in ledger.files.values() if file.trials_only for source in file.records}
        filtered.update(file.source for file in self.unfinished.values() if file.trials_only)
        self.filtered = sorted(filtered.union(query.service for query in self.queries if query.trials_only))

    def followed(self, service: str, text: str | None = None) -> list[Query]:
        """The service's remembered searches, or only the one with this text."""
        return [query for query in self.queries if query.service == service and text in (None, query.text)]


SomeMetadata = TypeVar("SomeMetadata", bound=Metadata)


def read_metadata(snapshot: HasMetadata, kind: type[SomeMetadata]) -> SomeMetadata:
    try:
        return msgspec.json.decode(snapshot.metadata(kind.NAME) or b"{}", type=kind)
    except msgspec.DecodeError as error:
        raise PicodexError(f"The index's metadata {kind.NAME} is damaged ({error}); restore a backup.") from error


def put_metadata(writer: Writer, metadata: Metadata) -> None:
    writer.put_metadata(metadata.NAME, msgspec.json.encode(metadata))


def now() -> str:
    """The time, as metadata and saved searches state it."""
    return datetime.now(UTC).isoformat(timespec="seconds")

"""What every reader is given, and how it reports what it finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from picodex.errors import PicodexError
from picodex.formats.fields.normalise import finished, id_of
from picodex.records import MAX_RECORD_BYTES, Found, Record, Rejection

# Markup and escapes make a record longer in its file than its text is. No reader holds more than this.
MAX_RAW_CHARACTERS = 5 * MAX_RECORD_BYTES
_MAX_SPARSE_IDS = 200_000  # More than a database exports at once.
TOO_LARGE = f"the record is over the limit of {MAX_RECORD_BYTES // 1_000_000} MB"


class BadRecordError(Exception):
    """One record cannot be read. The message finishes the sentence "file, line 3: ..."."""


@dataclass
class InputFile:
    """One file, or one member of an archive."""

    name: str
    head: str = ""  # The beginning of `chunks`, to look ahead in.
    chunks: Iterator[str] = field(default_factory=lambda: iter(()))  # The text, with every line end as \n.
    fault: PicodexError | None = None  # What `chunks` raises straight after `head`.
    stops_mid_line: bool = False  # Set just before `lines` gives a last line that has no end.
    _sparse_ids: dict[str, str] = field(default_factory=dict)

    def lines(self) -> Iterator[str]:
        """Lines without their ends. One over `MAX_RAW_CHARACTERS` is cut short, yet still over that limit."""
        pieces: list[str] = []
        length = 0
        for chunk in self.chunks:
            first, *others = chunk.split("\n")
            if length <= MAX_RAW_CHARACTERS:
                pieces.append(first)
                length += len(first)
            if others:
                yield "".join(pieces)
                pieces = [others.pop()]
                length = len(pieces[0])
                yield from others
        if length:
            self.stops_mid_line = True
            yield "".join(pieces)

    def stable_id(self, uncorrected: Record, record: Record) -> str:
        """The id from before `mapping.corrections`, unless two of this file's records would then share it."""
        identifier = id_of(uncorrected)
        if record.abstract or record.accession or len(self._sparse_ids) >= _MAX_SPARSE_IDS:
            return identifier
        full_id = id_of(record)
        return identifier if self._sparse_ids.setdefault(identifier, full_id) == full_id else full_id

    def found(
        self, record: Record, place: str, database: str = "", *, own_id: bool = False, version: int = 1
    ) -> Found | Rejection:
        """The record with its id and what its text implies, unless it is too large or says nothing."""
        if record.size > MAX_RECORD_BYTES:
            return self.rejection(place, TOO_LARGE, record.title)
        described = record.title or record.abstract or record.original_title or record.full_text
        if not (described or record.pmid or record.doi or record.registry_ids or record.authors or record.journal):
            return self.rejection(place, "the record has no title, abstract, author or identifier", record.id)
        return Found(finished(record), place, database, own_id, version)

    def rejection(self, place: str, reason: object, excerpt: str = "") -> Rejection:
        return Rejection(self.name, place, str(reason), excerpt[:200])

    def cut_off(self, line: int) -> PicodexError:
        return PicodexError(f"{self.name} is cut off at line {line}; download or export it again.")

    def changes_format(self, place: str) -> PicodexError:
        return PicodexError(f"{self.name} changes its format at {place}; keep each format in its own file.")


class Window:
    """The unread part of a source, for formats whose records do not follow its lines."""

    def __init__(self, file: InputFile) -> None:
        self._chunks = file.chunks
        self.text = ""
        self.start = 0
        self.line = 1

    def extend(self) -> bool:
        """Read on, dropping what lies before `start`. False at the end of the file."""
        pieces = [self.text[self.start :]]
        # Growing by a share of what is held keeps the copying of a long record linear.
        wanted = len(pieces[0]) // 2
        for chunk in self._chunks:
            pieces.append(chunk)
            wanted -= len(chunk)
            if wanted <= 0:
                break
        self.text, self.start = "".join(pieces), 0
        return len(pieces) > 1

    def take(self, end: int) -> str:
        taken = self.text[self.start : end]
        self.line += taken.count("\n")
        self.start = end
        return taken

    @property
    def is_full(self) -> bool:
        return len(self.text) - self.start > MAX_RAW_CHARACTERS

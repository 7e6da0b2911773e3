"""Strategies and lists of seeds as files."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from picodex.errors import PicodexError, UsageError
from picodex.formats import read
from picodex.formats.decoding import DecodingError, decode
from picodex.indexer.names import split_names
from picodex.records import Found, Rejection
from picodex.strategy.parse.lines import MAX_BYTES

_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")  # Office, old Office, RTF and PDF.


def _head(path: Path) -> bytes:
    """Enough of the file to tell whether it is over the limit."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PicodexError(f"{path} cannot be read: {error.strerror}.") from error


def strategy_text(path: str | Path) -> str:
    """ "-" is standard input."""
    if len(data := _head(Path(path))) > MAX_BYTES:
        raise UsageError(f"{path}, line 1: the strategy is larger than the limit of 1 MB.")
    if data.startswith(_DOCUMENTS):
        raise UsageError(f"{path}, line 1: this is a document, not plain text; save the strategy as a .txt file.")
    text = _decoded(data)
    if unread := re.search("[\ufffd\0]", text):
        line = text.count("\n", 0, unread.start()) + 1
        raise UsageError(f"{path}, line {line}: a character cannot be read; retype it, and save the strategy in UTF-8.")
    return text


def _decoded(data: bytes) -> str:
    """The text, which ends with U+FFFD at a byte that cannot be read."""
    pieces: list[str] = []
    try:
        pieces.extend(decode(iter([data])))
    except DecodingError:
        pieces.append("\ufffd")
    return "".join(pieces)


def seed_ids(given: Iterable[str]) -> list[str]:
    """Each value is ids with commas between, a file that lists ids, or a reference file in any format."""
    return [name for value in given for name in (_in_file(Path(value)) if _is_file(value) else split_names(value))]


def _is_file(value: str) -> bool:
    """A mistyped file name must not be taken for an id."""
    named_so = re.fullmatch(r"(?!10\.|http)[^,]*\.(?:txt|ris|nbib|csv|jsonl|xml|bib)", value, re.IGNORECASE)
    return bool(named_so) or (len(value) < 250 and Path(value).is_file())


def _in_file(path: Path) -> Iterator[str]:
    text = _decoded(_head(path))
    rows = [split_names(row) for row in text.splitlines()]
    only_ids = all(len(row) == 1 or all(re.search(r"\d", name) for name in row) for row in rows)
    if any(rows) and only_ids and not re.search("[{<\0]", text[:200]) and "\ufffd" not in text:
        yield from (name for row in rows for name in row)
        return
    for reading in read(path):
        if isinstance(reading, Rejection):
            raise PicodexError(f"{reading}.")
        if isinstance(reading, Found):
            record = reading.record
            yield record.id if reading.own_id else record.pmid or record.doi or record.id

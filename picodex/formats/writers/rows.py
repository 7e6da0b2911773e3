"""A record to write, and what every format says of it."""

import re
from collections.abc import Mapping

import msgspec

from picodex.formats.fields.export_labels import CONCEPTS_FIELD, REGISTRATION_TYPE, RETRACTED_MARK
from picodex.records import Frozen, Kind, Record

_PRINTABLE_ASCII = bytes(range(32, 127))
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")


class Row(Frozen, frozen=True):
    """A record to write, with picodex's PICO concepts as `keywords`, and further JSON fields or CSV `columns`."""

    record: Record
    keywords: tuple[str, ...] = ()
    columns: Mapping[str, object] = {}

    def as_json(self) -> dict[str, object]:
        record = self.record
        always = {"id": record.id, "title": record.title, "abstract": record.abstract, "year": record.year}
        keywords = {CONCEPTS_FIELD: self.keywords} if self.keywords else {}
        return {**always, **msgspec.to_builtins(record), **keywords, **self.columns}


def json_line(row: Row) -> bytes:
    line = msgspec.json.encode(row.as_json())
    # Python's splitlines, among others, breaks a line at these three. Their last bytes are quick to look for.
    if 0x85 in line or 0xA8 in line or 0xA9 in line:
        line = line.replace(b"\xc2\x85", rb"\u0085")
        line = line.replace(b"\xe2\x80\xa8", rb"\u2028").replace(b"\xe2\x80\xa9", rb"\u2029")
    return line + b"\n"


def is_printable(text: str) -> bool:
    """As `str.isprintable`, but three times as quick on long texts, because it leaves plain ASCII out first."""
    return text.encode().translate(None, _PRINTABLE_ASCII).decode().isprintable()


def one_line(text: str) -> str:
    text = text.replace("\n", " ").strip()  # By far the commonest, between an abstract's paragraphs.
    return text if is_printable(text) else " ".join(_CONTROLS.sub(" ", text).split())


def title_of(record: Record) -> str:
    return RETRACTED_MARK + record.title if record.retracted else record.title


def types_of(record: Record) -> tuple[str, ...]:
    implied = ("Retracted Publication",) * record.retracted + (REGISTRATION_TYPE,) * (record.kind == Kind.REGISTRATION)
    return tuple(dict.fromkeys(record.publication_types + implied)) if implied else record.publication_types


def url_of(record: Record) -> str:
    return record.url or (f"https://pubmed.ncbi.nlm.nih.gov/{record.pmid}/" if record.pmid else "")

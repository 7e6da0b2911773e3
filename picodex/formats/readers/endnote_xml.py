"""EndNote's XML, which Zotero and Mendeley also write."""

from collections.abc import Iterator

from picodex.formats.input_file import InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.tags import ENDNOTE_XML
from picodex.formats.readers.xml_records import Element, read_records
from picodex.records import Reading

_LISTS = ("auth-address", "keyword", "notes", "remote-database-name", "url")


def read(file: InputFile) -> Iterator[Reading]:
    return read_records(file, ("record",), _read_record)


def _read_record(file: InputFile, record: Element, place: str) -> Iterator[Reading]:
    raw: dict[str, list[str]] = {}
    unread = list(reversed(record))
    while unread:
        element = unread.pop()
        if element.tag not in ENDNOTE_XML.uses:
            unread += reversed(element)
            continue
        parts = element if element.tag.endswith("authors") else [element]
        texts = [element.get("name", "")] if element.tag == "ref-type" else ["".join(p.itertext()) for p in parts]
        raw.setdefault(element.tag, []).extend(texts[0].splitlines() if element.tag in _LISTS else texts)
    yield assemble(file, raw, ENDNOTE_XML, place)

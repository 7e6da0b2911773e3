"""One record as JSON Lines, CSV, RIS or MEDLINE text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from picodex.formats.fields.abstracts import squeezed
from picodex.formats.fields.dates import MONTHS
from picodex.formats.fields.marks import FORMULA_STARTS, KEYWORDS_FIELD, REGISTRATION_TYPE, RETRACTED_MARK
from picodex.formats.fields.notation import heading_text
from picodex.records import Kind, Record

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")
_NBIB_LINE = re.compile(r"\S.{0,80}(?= |$)|\S+")
_RIS_TYPES = {Kind.ARTICLE: "JOUR", Kind.BOOK: "CHAP", Kind.REGISTRATION: "JOUR"}


@dataclass(frozen=True)
class Row:
    """A record to write, with its PICO concepts as `keywords` and further JSON fields or CSV `columns`."""

    record: Record
    keywords: tuple[str, ...] = ()
    columns: Mapping[str, object] = field(default_factory=dict)

    def as_json(self) -> dict[str, object]:
        record = self.record
        always = {"id": record.id, "title": record.title, "abstract": record.abstract, "year": record.year}
        keywords = {KEYWORDS_FIELD: self.keywords} if self.keywords else {}
        return {**always, **msgspec.to_builtins(record), **keywords, **self.columns}


def json_line(row: Row) -> bytes:
    line = msgspec.json.encode(row.as_json())
    if not line.isascii():  # Python's splitlines, among others, breaks a line at these.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator.encode(), rb"\u%04x" % ord(separator))
    return line + b"\n"


def _one_line(value: object) -> str:
    text = "" if value is None else str(value)
    return squeezed(text if text.isprintable() else _CONTROLS.sub(" ", text))


def _title(record: Record) -> str:
    return RETRACTED_MARK + record.title if record.retracted else record.title


def _types(record: Record) -> list[str]:
    implied = ["Retracted Publication"] * record.retracted + [REGISTRATION_TYPE] * (record.kind == Kind.REGISTRATION)
    return list(dict.fromkeys([*record.publication_types, *implied]))


def _keywords(row: Row) -> list[str]:
    return list(dict.fromkeys([*row.record.keywords, *row.keywords]))


def _url(record: Record) -> str:
    return record.url or (f"https://pubmed.ncbi.nlm.nih.gov/{record.pmid}/" if record.pmid else "")


def _cells(row: Row) -> dict[str, object]:
    record = row.record
    return {
        "id": record.id,
        "title": _title(record),
        "abstract": record.abstract,
        "year": record.year,
        "authors": record.authors,
        "journal": record.journal or record.journal_abbreviation,
        "book_title": record.book_title,
        "volume": record.volume,
        "issue": record.issue,
        "pages": record.pages,
        "issn": record.issn,
        "doi": record.doi,
        "pmid": record.pmid,
        "pmcid": record.pmcid,
        "registry_ids": record.registry_ids,
        "url": _url(record),
        "language": record.languages,
        "publication_types": _types(record),
        "keywords": _keywords(row),
        "mesh": [heading_text(heading) for heading in record.headings],
        "retracted": "yes" if record.retracted else "",
    }


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    text = _one_line(value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode())
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def csv_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    """The header, with the first row's further columns, then a line for each row."""

    def line(values: Iterable[object]) -> bytes:
        buffer = io.StringIO()
        csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(map(_cell, values))
        return buffer.getvalue().encode()

    rows = iter(rows)
    first = next(rows, None)
    names = list({**_cells(Row(Record(""))), **(first.columns if first else {})})
    # Excel takes a file without a byte-order mark for the local code page. A quote after the mark trips other readers.
    yield b"\xef\xbb\xbfid," + line(names[1:])
    for row in chain([first] if first else [], rows):
        yield line(map({**_cells(row), **row.columns}.get, names))


def _tagged(fields: Iterable[tuple[str, object]]) -> Iterator[tuple[str, str]]:
    for tag, value in fields:
        for item in value if isinstance(value, list | tuple) else [value]:
            if text := _one_line(item):
                yield tag, text


def ris_entry(row: Row) -> bytes:
    record = row.record
    first_page, _, last_page = record.pages.partition("-")
    is_whole_book = record.kind == Kind.BOOK and record.book_title in ("", record.title)
    notes = [f"PMID: {record.pmid}"] * bool(record.pmid) + [f"Trial registration: {n}" for n in record.registry_ids]
    fields = (
        ("TY", "BOOK" if is_whole_book else _RIS_TYPES[record.kind]),
        ("ID", record.id),
        ("TI", _title(record)),
        ("TT", record.original_title),
        ("AU", record.authors),
        ("AD", record.affiliations),
        ("PY", record.year),
        ("DA", record.published.replace("-", "/") if "-" in record.published else ""),
        ("T2", record.journal or record.book_title or record.journal_abbreviation),
        ("J2", record.journal_abbreviation),
        ("VL", record.volume),
        ("IS", record.issue),
        ("SP", first_page),
        ("EP", last_page),
        ("SN", record.issn),
        ("PB", record.publisher),
        ("AB", record.abstract or record.other_abstract),
        ("KW", list(dict.fromkeys([*_keywords(row), *map(heading_text, record.headings)]))),
        ("LA", "; ".join(record.languages)),
        ("M3", "; ".join(_types(record))),
        ("DO", record.doi),
        ("AN", record.pmid or record.accession),
        ("C2", record.pmcid),
        ("UR", _url(record)),
        ("N1", notes),
    )
    return ("".join(f"{tag}  - {text}\r\n" for tag, text in _tagged(fields)) + "ER  - \r\n\r\n").encode()


def _printed_date(record: Record) -> str:
    year, *rest = (record.published or str(record.year or "")).split("-")
    return " ".join([year, *(MONTHS[int(month) - 1] for month in rest[:1]), *(day.lstrip("0") for day in rest[1:])])


def _short_name(author: str) -> str:
    family, _, given = author.partition(", ")
    return f"{family} {''.join(filter(str.isupper, given))}"


def _source_line(record: Record) -> str:
    where = record.volume + (record.issue and f"({record.issue})") + (record.pages and f":{record.pages}")
    when_and_where = ";".join(filter(None, (_printed_date(record), where)))
    name = record.journal_abbreviation or record.journal or record.book_title
    return ". ".join(filter(None, (name, when_and_where))) + "."


def nbib_entry(row: Row) -> bytes:
    """A record without a PMID starts at its owner, as in ERIC's files. A blank or invented PMID would do harm."""
    record = row.record
    fields = (
        ("PMID", record.pmid),
        ("OWN", "NLM" if record.pmid else "picodex"),
        ("OID", record.id if record.id != record.pmid else ""),
        ("STAT", record.citation_status),
        ("DCOM", record.completed.replace("-", "")),
        ("LR", record.revised.replace("-", "")),
        ("IS", record.issn and f"{record.issn} (Linking)"),
        ("VI", record.volume),
        ("IP", record.issue),
        ("DP", record.date_text if record.date_text[:4] == str(record.year) else _printed_date(record)),
        ("TI", _title(record)),
        ("BTI", record.book_title),
        ("PB", record.publisher),
        ("PG", record.pages),
        ("AB", record.abstract),
        *(pair for author in record.authors for pair in (("FAU", author), ("AU", _short_name(author)))),
        ("AD", record.affiliations if record.authors else ()),
        ("LA", record.languages),
        ("SI", record.registry_ids),
        ("PT", _types(record)),
        ("TT", record.original_title),
        ("DEP", record.published_online.replace("-", "") if len(record.published_online) == 10 else ""),
        ("TA", record.journal_abbreviation),
        ("JT", record.journal),
        ("RN", [f"{substance.registry_number or 0} ({substance.name})" for substance in record.substances]),
        ("SB", record.subsets),
        ("MH", [heading_text(heading) for heading in record.headings]),
        ("PMC", record.pmcid),
        ("OAB", record.other_abstract),
        ("OT", _keywords(row)),
        *(
            (tag, f"{date.replace('-', '/')} 00:00")
            for tag, date in (("EDAT", record.entered), ("MHDA", record.indexed), ("CRDT", record.created))
            if len(date) == 10
        ),
        ("AID", record.doi and f"{record.doi} [doi]"),
        ("SO", _source_line(record)),
    )
    lines = [f"{tag:<4}- " + " \n      ".join(_NBIB_LINE.findall(text)) for tag, text in _tagged(fields)]
    return "\n".join([*lines, "\n"]).encode()

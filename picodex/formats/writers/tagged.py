"""A record as RIS or as MEDLINE text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from picodex.authors import looks_like_group, medline_name
from picodex.formats.fields.dates import MONTHS
from picodex.formats.fields.export_labels import CONCEPTS_NOTE, PMID_NOTE, REGISTRATION_NOTE
from picodex.formats.fields.notation import heading_text
from picodex.formats.writers.rows import Row, is_printable, one_line, title_of, types_of, url_of
from picodex.records import Kind, Record

_TAG_WIDTH = len("TI  - ")
_NBIB_WIDTH = 81
_NBIB_LINE = re.compile(rf"[^ ].{{0,{_NBIB_WIDTH - 1}}} |[^ ]+ ", re.S)


def _lines(fields: Iterable[tuple[str, str | Iterable[str]]]) -> list[str]:
    """A line for each value that is not empty."""
    lines = []
    for tag, value in fields:
        if not value:
            continue
        if isinstance(value, str):
            lines.append(tag + value)
        else:
            for text in value:
                if text:
                    lines.append(tag + text)
    return lines if is_printable("".join(lines)) else [clean for line in lines if (clean := _cleaned(line))]


def _cleaned(line: str) -> str:
    if line.isprintable():
        return line
    text = one_line(line[_TAG_WIDTH:])
    return text and line[:_TAG_WIDTH] + text


def _one_paragraph(abstract: str) -> str:
    """`_lines` would do this too, but only after looking through every line of the record."""
    return one_line(abstract) if "\n" in abstract else abstract


def ris_entry(row: Row) -> bytes:
    record = row.record
    first_page, _, last_page = record.pages.partition("-")
    fields = (
        ("TY  - ", _ris_type(record)),
        ("ID  - ", record.id),
        ("TI  - ", title_of(record)),
        ("TT  - ", record.original_title),
        ("TT  - ", record.other_titles),
        ("AU  - ", record.authors),
        ("A2  - ", record.editors),
        ("AD  - ", record.affiliations),
        ("PY  - ", str(record.year or "")),
        ("DA  - ", record.published.replace("-", "/") if "-" in record.published else ""),
        ("T2  - ", record.journal or record.book_title or record.journal_abbreviation),
        ("J2  - ", record.journal_abbreviation),
        ("VL  - ", record.volume),
        ("IS  - ", record.issue),
        ("SP  - ", first_page),
        ("EP  - ", last_page),
        ("SN  - ", record.issn),
        ("PB  - ", record.publisher),
        ("AB  - ", _one_paragraph(record.abstract or record.other_abstract)),
        ("KW  - ", dict.fromkeys([*record.keywords, *map(heading_text, record.headings)])),
        ("LA  - ", "; ".join(record.languages)),
        ("M3  - ", "; ".join(types_of(record))),
        ("DO  - ", record.doi),
        ("AN  - ", record.pmid or record.accession),
        ("C2  - ", record.pmcid),
        ("UR  - ", url_of(record)),
        ("N1  - ", record.notes),
        (f"N1  - {PMID_NOTE}", record.pmid),
        (f"N1  - {REGISTRATION_NOTE}", record.registry_ids),
        (f"N1  - {CONCEPTS_NOTE}", "; ".join(row.keywords)),
    )
    return "\r\n".join([*_lines(fields), "ER  - \r\n\r\n"]).encode()


def _ris_type(record: Record) -> str:
    if record.kind == Kind.BOOK:
        return "BOOK" if record.book_title in ("", record.title) else "CHAP"
    return "THES" if "Thesis" in record.publication_types else "JOUR"


def nbib_entry(row: Row) -> bytes:
    """The PMID line is there even when it is blank, since Zotero and others know the format and its records by it."""
    record = row.record
    date = _printed_date(record.published or str(record.year or ""))
    fields: list[tuple[str, str | Iterable[str]]] = [
        ("OWN - ", "NLM" if record.pmid else "picodex"),
        ("OID - ", record.id if record.id != record.pmid else ""),
        ("STAT- ", record.citation_status),
        ("DCOM- ", record.completed.replace("-", "")),
        ("LR  - ", record.revised.replace("-", "")),
        ("IS  - ", record.issn and f"{record.issn} (Linking)"),
        ("VI  - ", record.volume),
        ("IP  - ", record.issue),
        ("DP  - ", record.date_text if record.date_text[:4] == str(record.year) else date),
        ("TI  - ", title_of(record)),
        ("BTI - ", record.book_title),
        ("PB  - ", record.publisher),
        ("PG  - ", record.pages),
        ("AB  - ", _one_paragraph(record.abstract)),
    ]
    for author in record.authors:
        if author in record.group_authors or record.registration or looks_like_group(author):
            fields.append(("CN  - ", author))
        else:
            fields += ("FAU - ", author), ("AU  - ", medline_name(author))
    for editor in record.editors:
        fields += ("FED - ", editor), ("ED  - ", medline_name(editor))
    fields += (
        ("AD  - ", record.affiliations if record.authors else ()),
        ("LA  - ", record.languages),
        ("SI  - ", record.registry_ids),
        ("PT  - ", types_of(record)),
        ("TT  - ", record.original_title),
        ("TT  - ", record.other_titles),
        ("DEP - ", record.published_online.replace("-", "") if len(record.published_online) == 10 else ""),
        ("TA  - ", record.journal_abbreviation),
        ("JT  - ", record.journal),
        ("RN  - ", [f"{substance.registry_number or 0} ({substance.name})" for substance in record.substances]),
        ("SB  - ", record.subsets),
        ("MH  - ", map(heading_text, record.headings)),
        ("PMC - ", record.pmcid),
        ("OAB - ", record.other_abstract),
        ("OT  - ", record.keywords),
        ("GN  - ", record.notes),
        (f"GN  - {CONCEPTS_NOTE}", "; ".join(row.keywords)),
        ("EDAT- ", _midnight(record.entered)),
        ("MHDA- ", _midnight(record.indexed)),
        ("CRDT- ", _midnight(record.created)),
        ("AID - ", record.doi and f"{record.doi} [doi]"),
        ("SO  - ", _source_line(record, date)),
    )
    lines = [line if len(line) <= _TAG_WIDTH + _NBIB_WIDTH else _wrapped(line) for line in _lines(fields)]
    return "\n".join([f"PMID- {one_line(record.pmid)}", *lines, "\n"]).encode()


def _wrapped(line: str) -> str:
    return line[:_TAG_WIDTH] + "\n      ".join(_NBIB_LINE.findall(line + " ", _TAG_WIDTH)).rstrip()


@lru_cache(maxsize=1 << 14)
def _printed_date(iso: str) -> str:
    year, *rest = iso.split("-")
    return " ".join([year, *(MONTHS[int(month) - 1] for month in rest[:1]), *(day.lstrip("0") for day in rest[1:])])


def _midnight(iso: str) -> str:
    return f"{iso.replace('-', '/')} 00:00" if len(iso) == 10 else ""


def _source_line(record: Record, date: str) -> str:
    where = record.volume + (record.issue and f"({record.issue})") + (record.pages and f":{record.pages}")
    when_and_where = f"{date};{where}" if date and where else date or where
    name = record.journal_abbreviation or record.journal or record.book_title
    return f"{name}. {when_and_where}." if name and when_and_where else f"{name or when_and_where}."

"""Records as CSV for a spreadsheet: a row to a line, and no cell that runs as a formula."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import msgspec

from picodex.formats.fields.export_labels import CONCEPTS_FIELD, FORMULA_STARTS
from picodex.formats.fields.notation import heading_text
from picodex.formats.writers.rows import Row, is_printable, one_line, title_of, types_of, url_of
from picodex.records import Record

_RISKY_STARTS = frozenset((*FORMULA_STARTS, " "))


def csv_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    """The header, with the first row's further columns, then a line for each row."""
    rows = iter(rows)
    first = next(rows, None)
    further = list(first.columns) if first else []
    names = [*_cells(Row(Record(""))), *further]
    # Excel takes a file without a byte-order mark for the local code page. A quote after the mark trips other readers.
    yield b"\xef\xbb\xbfid," + _line(map(_text, names[1:]))
    for row in chain([first] if first else [], rows):
        yield _line([*_texts(_cells(row).values()), *map(_any_cell, map(row.columns.get, further))])


def table_lines(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Any other table, as safe in a spreadsheet as the records are. The first head must be one plain word."""
    first, *others = heads
    yield f"\ufeff{first},".encode() + _line(map(_text, others))
    yield from (_line(map(_any_cell, row)) for row in rows)


def _cells(row: Row) -> dict[str, str]:
    record = row.record
    return {
        "id": record.id,
        "title": title_of(record),
        "abstract": record.abstract,
        "year": str(record.year or ""),
        "authors": "; ".join(record.authors),
        "journal": record.journal or record.journal_abbreviation,
        "book_title": record.book_title,
        "volume": record.volume,
        "issue": record.issue,
        "pages": record.pages,
        "issn": record.issn,
        "doi": record.doi,
        "pmid": record.pmid,
        "pmcid": record.pmcid,
        "registry_ids": "; ".join(record.registry_ids),
        "url": url_of(record),
        "language": "; ".join(record.languages),
        "publication_types": "; ".join(types_of(record)),
        "keywords": "; ".join(record.keywords),
        "mesh": "; ".join(map(heading_text, record.headings)),
        "retracted": "yes" if record.retracted else "",
        "notes": " | ".join(record.notes),
        CONCEPTS_FIELD: "; ".join(row.keywords),
    }


def _texts(texts: Collection[str]) -> list[str]:
    """Nearly every text is safe as it stands, and that is quick to see."""
    is_clean = is_printable("".join(texts))
    return [
        text if not text or (text[0] not in _RISKY_STARTS and (is_clean or text.isprintable())) else _text(text)
        for text in texts
    ]


def _text(text: str) -> str:
    text = one_line(text)
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def _any_cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return _text(value) if value else ""
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return _text("; ".join(value))
    return _text(msgspec.json.encode(value).decode())


def _line(cells: Iterable[str]) -> bytes:
    """Every cell is quoted. The csv module would take longer over this than all the rest of the writer."""
    quoted = '","'.join([cell.replace('"', '""') if '"' in cell else cell for cell in cells])
    return f'"{quoted}"\r\n'.encode()

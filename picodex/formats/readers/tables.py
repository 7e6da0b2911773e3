"""Rows of cells, from a text file or a spreadsheet, as records."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from picodex.formats.fields.marks import FORMULA_STARTS
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.table import Table, column_key
from picodex.formats.mapping.tags import OVID, RIS, WEB_OF_SCIENCE
from picodex.formats.source import Source
from picodex.records import Reading, Rejection

HEADER_ROWS = 60

# A table of tags, and the tags that show it to be the one in use.
_TAG_TABLES = (
    (OVID, {"ORN", "VN", "UI"}),
    (WEB_OF_SCIENCE, {"UT", "SO"}),
    (RIS, {"TI", "T1"}),
)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # How EBSCO stops Excel from reading an ISSN as a number.
_EXPONENT = re.compile(r"(\d)\.(\d+)E\+(\d+)")
_MILLIONS = re.compile(r"\d\d?([,. ])\d{3}\1\d{3}")

PlacedRow = tuple[str, list[str]]


@dataclass(frozen=True)
class Header:
    position: int
    keys: list[str]
    table: Table
    known: int
    is_sideways: bool = False  # Embase can give each field a row, with its name in the first cell.


def find_header(rows: Sequence[list[str]]) -> Header | None:
    """The row that names the most fields, a title among them. Exports put their search or a notice above it."""
    headers = [header for position, row in enumerate(rows) if (header := _as_header(position, row))]
    sideways = _as_header(0, [row[0] for row in rows if len(row) > 1])
    if sideways and sideways.table is COLUMNS and sideways.known > 2 and all(h.known < 2 for h in headers):
        return Header(0, [], COLUMNS, sideways.known, is_sideways=True)
    best = max(headers, key=lambda header: header.known, default=None)
    return best if best and (best.known > 1 or best.position == 0 or len(best.keys) > 1) else None


def _as_header(position: int, row: list[str]) -> Header | None:
    keys = [column_key(cell) for cell in row]
    if not set(keys).isdisjoint(COLUMNS["title"]):
        return Header(position, keys, COLUMNS, len(COLUMNS.uses.keys() & keys))
    tags = [key.upper() for key in keys]
    for table, telling in _TAG_TABLES:
        if not telling.isdisjoint(tags) and not set(tags).isdisjoint(table["title"]):
            known = len(table.uses.keys() & tags)
            return Header(position, tags, table, known) if known > 1 else None
    return None


def read_rows(source: Source, header: Header, rows: Iterable[PlacedRow | Rejection]) -> Iterator[Reading]:
    if header.is_sideways:
        yield from _read_sideways(source, rows)
        return
    for row in rows:
        if isinstance(row, Rejection):
            yield row
            continue
        place, cells = row
        if any(map(str.strip, cells[len(header.keys) :])):
            reason = f"the row has {len(cells)} cells and the header has {len(header.keys)}"
            yield source.rejection(place, reason, ",".join(cells))
        elif "".join(cells).strip("-= \t") and not _repeats(header, cells):
            raw: dict[str, list[str]] = {}
            for key, cell in zip(header.keys, cells, strict=False):
                raw.setdefault(key, []).extend(_cell_values(key, cell, header.table))
            yield assemble(source, raw, header.table, place)


def _repeats(header: Header, cells: list[str]) -> bool:
    """Files joined into one bring their headers with them."""
    return len(cells) > 1 and all(column_key(c) == key.lower() for c, key in zip(cells, header.keys, strict=False))


def _cell_values(key: str, cell: str, table: Table) -> list[str]:
    cell = cell.strip()
    if formula := _TEXT_FORMULA.fullmatch(cell):
        return [formula[1]]
    if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS):
        return [cell[1:]]
    if cell[:1].isdigit() and len(cell) < 20:
        return [_plain_number(cell)]
    is_list = "\n" in cell and any(key in table.get(field, ()) for field in ("authors", "keywords", "subject_headings"))
    return re.split(r"[\n;]", cell) if is_list else [cell]


def _plain_number(cell: str) -> str:
    """Undo a spreadsheet's formatting of a whole number, unless that lost digits, as 3.1E+07 has."""
    cell = unicodedata.normalize("NFKC", cell)
    if exponent := _EXPONENT.fullmatch(cell):
        return exponent[1] + exponent[2] if len(exponent[2]) == int(exponent[3]) else cell
    return re.sub(r"\D", "", cell) if _MILLIONS.fullmatch(cell) else re.sub(r"^(\d+)\.0+$", r"\1", cell)


def _read_sideways(source: Source, rows: Iterable[PlacedRow | Rejection]) -> Iterator[Reading]:
    raw: dict[str, list[str]] = {}
    start = ""
    for row in rows:
        if isinstance(row, Rejection):
            yield row
        elif row[1]:
            place, (name, *cells) = row
            key = column_key(name)
            if key == "title":
                if start:
                    yield assemble(source, raw, COLUMNS, start)
                raw, start = {}, place
            if key in COLUMNS.uses:
                raw[key] = cells
    if start:
        yield assemble(source, raw, COLUMNS, start)

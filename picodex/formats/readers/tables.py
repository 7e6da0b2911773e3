"""Rows of cells, from a text file or a spreadsheet, as records."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from picodex.formats.fields.export_labels import FORMULA_STARTS
from picodex.formats.input_file import InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.field_map import FieldMap, column_key
from picodex.formats.readers.headers import Header, as_header
from picodex.formats.readers.stray_lines import is_footer
from picodex.records import Found, Reading, Rejection

_LONGEST_NAME = 200
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # How EBSCO stops Excel from reading an ISSN as a number.
_EXPONENT = re.compile(r"(\d)\.(\d+)E\+?(\d+)")
_MILLIONS = re.compile(r"\d\d?([,. ])\d{3}(?:\1\d{3}){1,2}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.'’\s]\d{3}(?:\.00)?")
_COUNTED_FIELDS = "year volume issue pages last_page further_pages further_last_page article_number pmid".split()

PlacedRow = tuple[str, list[str]]


def read_rows(file: InputFile, header: Header, rows: Iterable[PlacedRow | Rejection]) -> Iterator[Reading]:
    if header.is_sideways:
        yield from _read_sideways(file, rows)
        return
    for row in rows:
        if isinstance(row, Rejection):
            yield row
            continue
        place, cells = row
        if following := _next_header(header, cells):
            header = following
        elif any(map(str.strip, cells[len(header.keys) :])):
            reason = f"the row has {len(cells)} cells and the header has {len(header.keys)}"
            yield file.rejection(place, reason, ",".join(cells))
        elif "".join(cells).strip("-=`_* \t") and not is_footer(cells):
            raw: dict[str, list[str]] = {}
            for key, cell in zip(header.keys, cells, strict=False):
                raw.setdefault(key, []).extend(_cell_values(key, cell, header.field_map))
            yield _titled(file, assemble(file, raw, header.field_map, place), cells)


def _titled(file: InputFile, reading: Found | Rejection, cells: list[str]) -> Found | Rejection:
    """A remark under a table can stand in the column of authors or journals, and is then no record."""
    if isinstance(reading, Found) and not reading.record.title and sum(map(bool, cells)) == 1:
        record = reading.record
        if record.authors or record.journal:
            return file.rejection(reading.place, "the row has one cell, and it is no title", "".join(cells))
    return reading


def _next_header(header: Header, cells: list[str]) -> Header | None:
    """Tables joined into one bring their headers with them, and their columns may differ."""
    found = as_header(0, cells) if len(cells) > 1 and max(map(len, cells)) < _LONGEST_NAME else None
    return found if found and (found.keys == header.keys or found.starts_table) else None


def _cell_values(key: str, cell: str, field_map: FieldMap) -> list[str]:
    cell = cell.strip()
    if formula := _TEXT_FORMULA.fullmatch(cell):
        return [formula[1]]
    if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS):
        return [cell[1:]]
    if _THOUSANDS.fullmatch(cell) and field_map.gives(key, *_COUNTED_FIELDS):
        return [re.sub(r"\D", "", cell.removesuffix(".00"))]
    if cell[:1].isdigit() and len(cell) < 20:
        return [_plain_number(cell)]
    is_list = "\n" in cell and field_map.gives(key, "authors", "keywords", "subject_headings")
    return re.split(r"[\n;]", cell) if is_list else [cell]


def _plain_number(cell: str) -> str:
    """Undo a spreadsheet's formatting of a whole number, unless that lost digits, as 3.1E+07 has."""
    cell = unicodedata.normalize("NFKC", cell)
    if exponent := _EXPONENT.fullmatch(cell):
        return exponent[1] + exponent[2] if len(exponent[2]) == int(exponent[3]) else cell
    return re.sub(r"\D", "", cell) if _MILLIONS.fullmatch(cell) else re.sub(r"^(\d+)\.0+$", r"\1", cell)


def _read_sideways(file: InputFile, rows: Iterable[PlacedRow | Rejection]) -> Iterator[Reading]:
    raw: dict[str, list[str]] = {}
    start = ""
    for row in rows:
        if isinstance(row, Rejection):
            yield row
        elif row[1]:
            place, (name, *cells) = row
            if (header := as_header(0, row[1])) and header.starts_table and header.known > 2:
                yield from [assemble(file, raw, COLUMNS, start)] if start else ()
                raise file.changes_format(place)
            key = column_key(name)
            if key == "title":
                if start:
                    yield assemble(file, raw, COLUMNS, start)
                raw, start = {}, place
            if key in COLUMNS.uses:
                raw[key] = cells
    if start:
        yield assemble(file, raw, COLUMNS, start)

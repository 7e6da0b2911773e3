"""Text tables, parted by commas, semicolons, tabs or bars."""

import csv
import re
from collections.abc import Iterator

from picodex.errors import PicodexError
from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, InputFile
from picodex.formats.mapping.tags import WEB_OF_SCIENCE
from picodex.formats.readers.detect import has_first_mark, is_first_line
from picodex.formats.readers.headers import Header, cells_of, layout_of
from picodex.formats.readers.tables import PlacedRow, read_rows
from picodex.records import Reading, Rejection

# JSON, XML and BibTeX, whose commas can give a line just as many cells as a row.
_BRACKETED = re.compile(r"\s*[{\[<@].*[}\]>,]\s*")


def read(file: InputFile) -> Iterator[Reading]:
    layout = layout_of(file.head)
    if layout is None:
        raise PicodexError(f"{file.name} has no Title column.")
    delimiter, header = layout
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RAW_CHARACTERS))
    lines = enumerate(file.lines(), 1)
    for _ in range(0 if header.is_sideways else header.position + 1):
        next(lines, None)
    return read_rows(file, header, _rows(file, lines, delimiter, header))


def _rows(
    file: InputFile, lines: Iterator[tuple[int, str]], delimiter: str, header: Header
) -> Iterator[PlacedRow | Rejection]:
    taken: list[tuple[int, str]] = []
    size = 0

    def take() -> Iterator[str]:
        nonlocal size
        for number, line in lines:
            taken.append((number, line))
            size += len(line) + 16
            if size > MAX_RAW_CHARACTERS:
                raise PicodexError(f"{file.name}, line {taken[0][0]}: a quotation mark is open, or {TOO_LARGE}.")
            yield line + "\n"

    # Web of Science never quotes, and its titles can open with a quotation mark.
    is_unquoted = header.field_map is WEB_OF_SCIENCE and delimiter == "\t"
    reader = csv.reader(
        take(),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    last_width = len(header.keys)
    while True:
        taken.clear()
        size = 0
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if is_first_line(taken[0][1]):
                raise file.changes_format(f"line {taken[0][0]}") from error
            if "end of data" in str(error) and delimiter != "\t":
                raise PicodexError(
                    f"{file.name} is cut off, or a quotation mark in line {taken[0][0]} is never closed."
                ) from error
            yield from _untangled(file, taken, delimiter, len(header.keys))
            continue
        if cells is None:
            return
        if any(cells):
            # A header with the same delimiter starts a further table, which `read_rows` follows.
            is_foreign = is_first_line if len(cells) == 1 and not header.is_sideways else has_first_mark
            is_row = 1 < len(cells) == len(header.keys) and not _BRACKETED.fullmatch(taken[0][1])
            if not is_row and is_foreign(taken[0][1]):
                raise file.changes_format(f"line {taken[0][0]}")
            if file.stops_mid_line and len(cells) < min(last_width, len(header.keys) - 1):
                raise file.cut_off(taken[0][0])
            last_width = len(cells)
            yield f"line {taken[0][0]}", cells


def _untangled(
    file: InputFile, taken: list[tuple[int, str]], delimiter: str, width: int
) -> Iterator[PlacedRow | Rejection]:
    """A stray quotation mark has run these lines together. Each that is a whole row by itself is kept."""
    for number, line in taken:
        cells = next((c for c in (cells_of(line, delimiter), line.split(delimiter)) if len(c) == width), None)
        if cells:
            yield f"line {number}", cells
        elif line.strip():
            yield file.rejection(f"line {number}", "the row has a stray quotation mark", line)

"""Excel workbooks. Every sheet that has a Title column is read."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from itertools import chain, islice
from typing import TypeVar

from picodex.errors import PicodexError
from picodex.formats.archives import Workbook
from picodex.formats.input_file import InputFile
from picodex.formats.readers.headers import HEADER_ROWS, find_header
from picodex.formats.readers.tables import PlacedRow, read_rows
from picodex.records import Reading

_MAX_ROWS = 1 << 20  # Excel's own limit.
_MAX_COLUMNS = 256

T = TypeVar("T")
Sheet = tuple[str, Iterable[Sequence[object]]]


def read(workbook: Workbook) -> Iterator[Reading]:
    file = InputFile(workbook.name)
    has_header = False
    for name, cells in _guarded(workbook, _old_sheets(workbook) if workbook.is_old_excel else _sheets(workbook)):
        rows = _guarded(workbook, _placed(workbook, name, cells))
        top = list(islice(rows, HEADER_ROWS))
        if header := find_header([cells for _, cells in top]):
            has_header = True
            first = header.position if header.is_sideways else header.position + 1
            yield from read_rows(file, header, chain(top[first:], rows))
    if not has_header:
        raise PicodexError(f"{workbook.name} has no sheet with a Title column.")


def _guarded(workbook: Workbook, items: Iterator[T]) -> Iterator[T]:
    """On a damaged file, both libraries raise errors of every kind. They also warn of styles that they lack."""
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                item = next(items, None)
        except PicodexError:
            raise
        except Exception as error:
            message = f"{workbook.name} is damaged, has a password, or is not an Excel workbook; save it as CSV."
            raise PicodexError(message) from error
        if item is None:
            return
        yield item


def _sheets(workbook: Workbook) -> Iterator[Sheet]:
    import openpyxl

    with redirect_stdout(io.StringIO()):  # It prints some of its complaints.
        book = openpyxl.load_workbook(workbook.file, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some exporters state a sheet's size as one cell.
        yield sheet.title, islice(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), _MAX_ROWS)


def _old_sheets(workbook: Workbook) -> Iterator[Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=workbook.file.read(), logfile=io.StringIO(), ragged_rows=True)

    def value(cell: xlrd.sheet.Cell) -> object:
        return xlrd.xldate_as_datetime(cell.value, book.datemode) if cell.ctype == xlrd.XL_CELL_DATE else cell.value

    for sheet in book.sheets():
        yield sheet.name, ([value(cell) for cell in row] for row in sheet.get_rows())


def _placed(workbook: Workbook, sheet: str, rows: Iterable[Sequence[object]]) -> Iterator[PlacedRow]:
    for number, row in enumerate(rows, 1):
        if any(row):
            cells = [_text(value) for value in row]
            while cells and not cells[-1]:
                cells.pop()
            workbook.count_text(sum(map(len, cells)))
            yield f"sheet {sheet}, row {number}", cells


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).removesuffix(" 00:00:00").replace("_x000D_", "")

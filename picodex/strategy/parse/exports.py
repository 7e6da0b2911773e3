"""Undo what exporting does to a strategy: a search history saved as a table, or a whole query put in quotes."""

import csv
import re
from typing import NamedTuple

from picodex.strategy.notices import Place, StrategyError
from picodex.strategy.parse.detect import has_marks
from picodex.strategy.tree import Syntax

_HEADER = re.compile(
    r'^"?(?:#|id|no\.?|search(?: number)?)"?([,;\t])"?(?:query|search(?:es)?)"?\1.*', re.IGNORECASE | re.MULTILINE
)


class Table(NamedTuple):
    text: str  # Numbered lines, each on its own row of the file for the sake of messages.
    syntax: Syntax | None  # If its columns say whose it is.


def history_table(text: str) -> Table | None:
    """A search history in CSV, such as PubMed's."""
    header = _HEADER.search(text, 0, 1_000)
    # Other tables with tabs are plain pasted text, in which a quotation mark belongs to the search.
    if not header or (header[1] == "\t" and "filters" not in header[0].lower()):
        return None
    rows = text.split("\n")
    first = text.count("\n", 0, header.start())
    quote = None if header[1] == "\t" and '"""' not in text else '"'
    reader = csv.reader([f"{row}\n" for row in rows[first:]], delimiter=header[1], quotechar=quote)
    lines = rows[:first]
    try:
        names = [name.strip().lower() for name in next(reader)]
        for cells in reader:
            lines += [""] * (first + reader.line_num - 1 - len(lines))
            if any(map(str.strip, cells)):
                lines.append(_line(cells, names, len(lines) + 1))
    except csv.Error as error:
        row = first + reader.line_num
        raise StrategyError(Place(row, row, 1), f"this row of the table cannot be read: {error}.") from error
    return Table("\n".join(lines), Syntax.PUBMED if {"search details", "items found"} & set(names) else None)


def _line(cells: list[str], names: list[str], row: int) -> str:
    number = re.fullmatch(r"#?(\d{1,4})\.?", cells[0].strip())
    if not number or len(cells) < 2 or any(map(str.strip, cells[len(names) :])):
        raise StrategyError(Place(row, row, 1), "this row does not fit the table's columns; download the table again.")
    filters = dict(zip(names, cells, strict=False)).get("filters", "").strip()
    query = f"{cells[1].strip() or 'all[sb]'} Filters: {filters}" if filters else cells[1]
    return f"#{number[1]}. {' '.join(query.split())}"


def without_outer_quotes(statement: str) -> str:
    """The quotes become spaces if they hold a whole query rather than a phrase. A spreadsheet doubles inner ones."""
    quoted = re.fullmatch(r'(\s*)"(.*)"(\s*)', statement, re.DOTALL)
    if not quoted:
        return statement
    inside = quoted[2]
    opening = inside.partition('"')[0]
    if not (has_marks(opening) or re.search(r" (?:AND|OR|NOT) ", opening) or not opening.strip("( ")):
        return statement
    if '"' not in inside.replace('""', ""):
        inside = inside.replace('""', '" ')
    return f"{quoted[1]} {inside} {quoted[3]}"

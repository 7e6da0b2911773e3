"""Finding a table's header, and with it the delimiter.

csv.Sniffer cannot find a header under an export's notices, and the names that find it settle the delimiter too.
"""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.field_map import FieldMap, column_key
from picodex.formats.mapping.tags import OVID, RIS, WEB_OF_SCIENCE

HEADER_ROWS = 60

# Columns can be named by a format's tags. Each format is listed with the tags that show it to be the one in use.
_TAG_MAPS = (
    (OVID, {"ORN", "VN", "UI"}),
    (WEB_OF_SCIENCE, {"UT", "SO"}),
    (RIS, {"TI", "T1"}),
)
_MAY_NAME_TITLE = re.compile(r"[Tt][IiÍí][Tt][LlUuRrEe]|[Dd]isplay.?[Nn]ame|T[I1]")
# A strategy kept beside the exports has ".ab,ti,kw." and "[mp=title, abstract]", which would pass for headers.
SEARCH_FIELDS = re.compile(r"\.[a-z]{2}(,[a-z]{2})+\b|\[mp=|[(\[: ](ti, ?ab|ab, ?ti)\b")


@dataclass(frozen=True)
class Header:
    position: int
    keys: list[str]
    field_map: FieldMap
    known: int
    is_sideways: bool = False  # Embase can give each field a row, with its name in the first cell.

    @property
    def is_unmistakable(self) -> bool:
        """Prose can list "title, abstract", and so can the numbered lines of a search."""
        names_enough = self.known > 4 or (self.field_map is COLUMNS and 2 * self.known >= len(self.keys))
        return names_enough and not "".join(self.keys[:1])[:1].isdigit()

    @property
    def starts_table(self) -> bool:
        """Whatever comes before or after it. A notice such as "Title,My review" does not."""
        return self.known > 1 and self.is_unmistakable

    @property
    def merit(self) -> tuple[int, ...]:
        """The first that starts a table wins, or its rows would pass for notices. Else the one that names most."""
        return self.starts_table, -self.position * self.starts_table, self.known


def find_header(rows: Sequence[list[str]]) -> Header | None:
    """A row that names fields, a title among them. Exports put their search or a notice above it."""
    headers = [header for position, row in enumerate(rows) if (header := as_header(position, row))]
    sideways = as_header(0, [row[0] for row in rows if len(row) > 1])
    if sideways and sideways.field_map is COLUMNS and sideways.known > 2 and all(h.known < 2 for h in headers):
        return Header(0, [], COLUMNS, sideways.known, is_sideways=True)
    best = max(headers, key=lambda header: header.merit, default=None)
    return best if best and (best.known > 1 or best.position == 0 or len(best.keys) > 1) else None


def as_header(position: int, row: list[str]) -> Header | None:
    keys = [column_key(cell) for cell in row]
    if not set(keys).isdisjoint(COLUMNS["title"]):
        return Header(position, keys, COLUMNS, len(COLUMNS.uses.keys() & keys))
    tags = [key.upper() for key in keys]
    for field_map, telling in _TAG_MAPS:
        if not telling.isdisjoint(tags) and not set(tags).isdisjoint(field_map["title"]):
            known = len(field_map.uses.keys() & tags)
            return Header(position, tags, field_map, known) if known > 1 else None
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    """One line by itself, with stray quotation marks forgiven."""
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return []


def layout_of(head: str) -> tuple[str, Header] | None:
    """The delimiter that gives the best header, and that header. Its position counts lines."""
    lines = ["" if SEARCH_FIELDS.search(line) else line for line in head.split("\n", HEADER_ROWS)[:HEADER_ROWS]]
    headers = ((delimiter, find_header([cells_of(line, delimiter) for line in lines])) for delimiter in ",;\t|")
    layouts = [(delimiter, header) for delimiter, header in headers if header]
    return max(layouts, key=lambda layout: (layout[1].merit, len(layout[1].keys)), default=None)


def is_header_line(line: str, least_cells: int) -> bool:
    is_prose = line[:1].islower() and ", " in line  # "...screened by" / "title, abstract, and full text"
    layout = not is_prose and _MAY_NAME_TITLE.search(line) and layout_of(line)
    return bool(layout and layout[1].is_unmistakable and len(layout[1].keys) >= least_cells)

"""The WHO ICTRP portal's XML. Its elements have the names of the portal's CSV columns."""

from collections.abc import Iterator

from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.field_map import column_key
from picodex.formats.readers.xml_records import Element, read_records, text_of
from picodex.formats.source import Source
from picodex.records import Reading


def read(source: Source) -> Iterator[Reading]:
    return read_records(source, ("Trial",), _read_trial)


def _read_trial(source: Source, trial: Element, place: str) -> Iterator[Reading]:
    raw = {"sourceregister": [""]} | {column_key(field.tag): [text_of(field)] for field in trial}
    yield assemble(source, raw, COLUMNS, place)

"""The WHO ICTRP portal's XML. Its elements have the names of the portal's CSV columns."""

from collections.abc import Iterator

from picodex.formats.input_file import InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.field_map import column_key
from picodex.formats.readers.xml_records import Element, read_records, text_of
from picodex.records import Reading


def read(file: InputFile) -> Iterator[Reading]:
    return read_records(file, ("Trial",), _read_trial)


def _read_trial(file: InputFile, trial: Element, place: str) -> Iterator[Reading]:
    raw = {"sourceregister": [""]} | {column_key(field.tag): [text_of(field)] for field in trial}
    yield assemble(file, raw, COLUMNS, place)

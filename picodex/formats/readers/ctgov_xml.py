"""A study in the XML of ClinicalTrials.gov's former site, which older archives hold."""

from collections.abc import Iterator

from picodex.formats.input_file import InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.tags import CTGOV_XML
from picodex.formats.readers.xml_records import Element, read_records, text_of
from picodex.records import Reading


def read(file: InputFile) -> Iterator[Reading]:
    return read_records(file, ("clinical_study",), _read_study)


def _read_study(file: InputFile, study: Element, place: str) -> Iterator[Reading]:
    raw = {path: list(map(text_of, study.findall(path))) for path in CTGOV_XML.uses}
    yield assemble(file, raw, CTGOV_XML, place)

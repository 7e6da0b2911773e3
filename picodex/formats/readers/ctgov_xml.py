"""A study in the XML of ClinicalTrials.gov's former site, which older archives hold."""

from collections.abc import Iterator

from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.tags import CTGOV_XML
from picodex.formats.readers.xml_records import Element, read_records, text_of
from picodex.formats.source import Source
from picodex.records import Reading


def read(source: Source) -> Iterator[Reading]:
    return read_records(source, ("clinical_study",), _read_study)


def _read_study(source: Source, study: Element, place: str) -> Iterator[Reading]:
    raw = {path: list(map(text_of, study.findall(path))) for path in CTGOV_XML.uses}
    yield assemble(source, raw, CTGOV_XML, place)

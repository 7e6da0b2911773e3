"""Reads NLM's XML files of MeSH: descriptors, supplementary records, qualifiers and pharmacological actions."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from lxml import etree

from picodex.errors import PicodexError
from picodex.vocabulary.concepts import Draft, Origin, Qualifier, Term

_RECORDS = ("DescriptorRecord", "SupplementalRecord", "QualifierRecord", "PharmacologicalAction")
_TERMS = "ConceptList/Concept/TermList/Term/"
_REFERRED = "DescriptorReferredTo/DescriptorUI"
_GZIP_MARK = b"\x1f\x8b"


def read_mesh(paths: Iterable[Path]) -> tuple[dict[str, Draft], list[Qualifier]]:
    """The files may come in any order, plain or gzipped. They are streamed, and no DTD or entity is fetched."""
    drafts: dict[str, Draft] = {}
    qualifiers: dict[str, Qualifier] = {}
    actions: list[tuple[str, str]] = []
    for path in paths:
        for record in _records(path):
            if record.tag == "PharmacologicalAction":
                substances = _texts(record, "PharmacologicalActionSubstanceList/Substance/RecordUI")
                actions += [(substance, action) for substance in substances for action in _texts(record, _REFERRED)]
            elif record.tag == "QualifierRecord":
                qualifier = _qualifier(record, path)
                qualifiers[qualifier.id] = qualifier
            else:
                draft = _draft(record, path)
                drafts[draft.id] = draft
    for substance, action in actions:
        if substance in drafts:
            drafts[substance].classes.append(action)
    return drafts, list(qualifiers.values())


def _records(path: Path) -> Iterator[etree._Element]:
    count = 0
    try:
        with path.open("rb") as file:
            # NLM's server sometimes unpacks a .gz on the way, so the name says nothing.
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MARK) else file
            for _, element in etree.iterparse(stream, tag=_RECORDS, resolve_entities=False, no_network=True):
                # An action inside a descriptor or a supplementary record is read with that record.
                if (parent := element.getparent()) is not None and parent.getparent() is None:
                    count += 1
                    yield element
                    element.clear()
                    del parent[: parent.index(element)]
    except (etree.XMLSyntaxError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        if count:
            raise PicodexError(f"{path} is cut off or damaged after {count:,} records; fetch it again.") from error
    except OSError as error:
        raise PicodexError(f"{path} cannot be read: {error.strerror}.") from error
    if not count:
        raise PicodexError(f"{path} holds no whole MeSH record; give NLM's desc, supp, qual and pa XML files.")


def _texts(record: etree._Element, path: str) -> list[str]:
    return [
        " ".join(element.text.split()) for element in record.iterfind(path) if element.text and element.text.strip()
    ]


def _id_and_name(record: etree._Element, path: Path) -> tuple[str, str]:
    kind = "SupplementalRecord" if record.tag == "SupplementalRecord" else str(record.tag).removesuffix("Record")
    ids, names = _texts(record, f"{kind}UI"), _texts(record, f"{kind}Name/String")
    if not (ids and names and re.fullmatch(r"[CDQ][0-9]+", ids[0])):
        raise PicodexError(
            f"{path}, line {record.sourceline}: the record has no MeSH id or no name; fetch the file again."
        )
    return ids[0], names[0]


def _draft(record: etree._Element, path: Path) -> Draft:
    return Draft(
        *_id_and_name(record, path),
        terms=[Term(text, Origin.ENTRY) for text in _texts(record, _TERMS + "String")],
        tree_numbers=_texts(record, "TreeNumberList/TreeNumber"),
        # A star marks the main one of several mapped headings.
        broader=[id.lstrip("*") for id in _texts(record, "HeadingMappedToList/HeadingMappedTo/" + _REFERRED)],
        classes=_texts(record, "PharmacologicalActionList/PharmacologicalAction/" + _REFERRED),
    )


def _qualifier(record: etree._Element, path: Path) -> Qualifier:
    id, name = _id_and_name(record, path)
    abbreviation = next(iter(_texts(record, _TERMS + "Abbreviation")), "")
    aliases = tuple(text for text in _texts(record, _TERMS + "String") if text != name)
    return Qualifier(id, name, abbreviation, tuple(_texts(record, "TreeNumberList/TreeNumber")), aliases)

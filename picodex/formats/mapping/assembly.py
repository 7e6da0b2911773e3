"""From tags or columns to a record. Every format that has a field map ends here."""

import re
from typing import Any

from msgspec.structs import replace

from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.export_labels import REGISTRATION_TYPE, RETRACTED_MARK
from picodex.formats.fields.identifiers import find_doi, find_pmcid, registry_numbers
from picodex.formats.fields.notation import (
    author_name,
    author_names,
    language_code,
    page_range,
    parse_heading,
    parse_substance,
)
from picodex.formats.input_file import TOO_LARGE, InputFile
from picodex.formats.mapping.corrections import corrected
from picodex.formats.mapping.field_map import FieldMap
from picodex.formats.mapping.provenance import database_of, is_from_library, pmid_of
from picodex.formats.mapping.registrations import own_number_of, with_registration
from picodex.formats.mapping.values import Values, distinct
from picodex.records import MAX_RECORD_BYTES, Found, Kind, Record, Rejection

RawValues = dict[str, list[str]]  # Each tag's or column's values, in the file's order.

_BOOK_TYPE = re.compile(r"(?:e|ed|in|edited )?book(?: ?section| chapter|, \w+)?|e?chap(?:ter)?|incollection", re.I)
_DATE_FIELDS = ("published_online", "created", "entered", "indexed", "completed", "revised")
_ISSN = re.compile(r"(?<![\d-])(\d{4})-?(\d{3}[\dXx])(?![\d-])")
_DOI_LINK = re.compile(r"doi\.org/(10\.[^\s?#]+)")
_COMMA_OUTSIDE_BRACKETS = re.compile(r", (?![^()]{0,200}\))")

# "Journal. 2020 Feb;63(2):103-9." from PubMed; "Journal. 25(1):67-73, 2016 Jan." or "... (pp 67-73), 2016." from Ovid.
_CITED_JOURNAL = re.compile(r"(.+?)(?:\. (?=\d|Vol\.|Conference:|\()| \((?=\d{4}\)))")
_CITED_VOLUME = re.compile(
    r"(?:;|\. |Vol\.)(\d{1,5})(?:\(([^()]{1,30})\))?(?::| \(pp |(?<=\)))([A-Za-z]{0,3}\d[\w-]*)?"
)
_CITED_DATE = re.compile(
    r"[,.] \(?((?:19|20)\d\d(?: [A-Z][a-z]{2}(?: \d\d?\b)?)?)(?=[;.,)-]|$)|[ (]((?:19|20)\d\d)[,.)]"
)


def assemble(
    file: InputFile, raw: RawValues, field_map: FieldMap, place: str, retagged: RawValues | None = None
) -> Found | Rejection:
    """`raw` gives the record's id. Its fields come from `retagged`, where a reader has mended the file's tags."""
    if any(len(text) > MAX_RECORD_BYTES for texts in raw.values() for text in texts):
        return file.rejection(place, TOO_LARGE)
    values = Values(raw, field_map)
    database = database_of(values)
    record = uncorrected = _record(values, database)
    if number := own_number_of(values, record, database):
        record = uncorrected = with_registration(record, values, number)
        database = database or {"NCT": "ClinicalTrials.gov", "ISR": "ISRCTN"}.get(number[:3], "")
    elif retagged and retagged != raw:
        values = Values(retagged, field_map)
        record = _record(values, database)
    record = corrected(record, values)
    found = file.found(
        replace(record, id=file.stable_id(uncorrected, record)), place, "" if is_from_library(values) else database
    )
    if isinstance(found, Rejection):
        return found
    may_have_lacked_pmid = record.pmid and (database != "PubMed" or is_from_library(values))
    return replace(
        found, labels=tuple(values.every("label")), uncorrected=uncorrected if may_have_lacked_pmid else None
    )


def _record(values: Values, database: str) -> Record:
    title = values.first("title")
    types = [name for name in values.items("publication_types") if len(name) > 1 and not re.search(r"\[|10\.\d", name)]
    # Ovid has one tag for every thesaurus.
    is_mesh = database == "MEDLINE"
    subjects = values.items("subject_headings")
    trial_numbers = [*values.every("trial_numbers"), *values.every("own_number")]
    trial_numbers += [
        note for note in values.every("notes") if note.lower().startswith(("trial reg", "ctgov", "ictrp"))
    ]
    record = Record(
        id="",
        title=title.removeprefix(RETRACTED_MARK) or values.first("original_title") or values.first("book_title"),
        # EBSCO adds its copyright notice as a second abstract.
        abstract=" ".join(part for part in values.preferred("abstract") if not part.startswith("Copyright of ")),
        original_title=values.first("original_title"),
        other_abstract=" ".join(values.every("other_abstract")),
        pmid=pmid_of(values, database),
        doi=values.parsed(_own_doi, "doi") or values.parsed(_linked_doi, "url"),
        pmcid=values.parsed(find_pmcid, "pmcid"),
        registry_ids=tuple(registry_numbers("; ".join(trial_numbers))),
        accession=values.first("accession"),
        url=values.parsed(_address, "url"),
        authors=_authors(values),
        affiliations=distinct(values.preferred("affiliations")),
        issn=values.parsed(_issn, "issn"),
        publisher=values.first("publisher"),
        languages=distinct(
            language_code(name.strip()) for text in values.items("languages") for name in text.split(",")
        ),
        publication_types=tuple(name for name in types if name.lower() != REGISTRATION_TYPE.lower()),
        keywords=distinct([*_keywords(values), *(() if is_mesh else subjects)]),
        substances=tuple(map(parse_substance, values.items("substances"))),
        headings=tuple(map(parse_heading, (*values.items("headings"), *(subjects if is_mesh else ())))),
        subsets=values.items("subsets"),
        citation_status=values.first("citation_status"),
        retracted=title.startswith(RETRACTED_MARK) or _is_retracted(values),
        **_citation(values),
    )
    return replace(record, **{field: values.parsed(iso_date, field) for field in _DATE_FIELDS})


def _citation(values: Values) -> dict[str, Any]:
    """Where and when it was published. Some exports say so only in one line."""
    cited = values.first("citation")[:1000]
    journal, volume, date = _CITED_JOURNAL.match(cited), _CITED_VOLUME.search(cited), _CITED_DATE.search(cited)
    dates = [*values.every("year"), *values.every("date"), *([date[1] or date[2]] if date else [])]
    dated = [(iso, text) for text in dates if (iso := iso_date(text))]
    published, date_text = max(
        (pair for pair in dated if pair[0][:4] == dated[0][0][:4]), key=lambda pair: len(pair[0]), default=("", "")
    )
    container = values.first("journal") or (journal[1] if journal else cited)
    is_book = bool(
        _BOOK_TYPE.fullmatch(values.first("reference_type")) or (values.first("book_title") and not container)
    )
    return {
        "kind": Kind.BOOK if is_book else Kind.ARTICLE,
        "year": year_of(published),
        "published": published,
        "date_text": date_text.strip("/"),
        "journal": "" if is_book else container,
        "journal_abbreviation": values.first("journal_abbreviation"),
        "book_title": values.first("book_title") or (container if is_book else ""),
        "volume": values.first("volume") or (volume[1] if volume else ""),
        "issue": values.first("issue") or (volume and volume[2]) or "",
        "pages": page_range(values.first("pages") or (volume and volume[3]) or "", values.first("last_page")),
    }


def _authors(values: Values) -> tuple[str, ...]:
    names = values.preferred("authors")
    if len(names) == 1:
        names = author_names(names[0])
    return tuple(filter(None, (*map(author_name, names), *values.items("group_authors"))))


def _keywords(values: Values) -> tuple[str, ...]:
    """Commas part keywords only in a cell that has many, because "Hypertension, Renal" is one heading."""
    cells = [text for texts in values.groups("keywords") if len(texts) == 1 for text in texts]
    lists = {cell for cell in cells if ";" not in cell and cell.count(", ") > 2}
    keywords = values.items("keywords")
    return distinct(part for k in keywords for part in (_COMMA_OUTSIDE_BRACKETS.split(k) if k in lists else [k]))


def _is_retracted(values: Values) -> bool:
    """EndNote keeps PubMed's publication types in its notes."""
    is_stated = values.first("retraction").lower() not in ("", "no", "false", "0")
    return is_stated or "Retracted Publication" in values.every("notes")


def _own_doi(text: str) -> str:
    return "" if text.endswith("[pii]") else find_doi(text)


def _linked_doi(link: str) -> str:
    found = _DOI_LINK.search(link)
    return find_doi(found[1]) if found else ""


def _address(text: str) -> str:
    return text.split()[0].rstrip(";") if text.startswith(("http://", "https://")) else ""


def _issn(text: str) -> str:
    found = _ISSN.search(text)
    return f"{found[1]}-{found[2].upper()}" if found else ""

"""What particular databases put in an unusual place or form.

These are applied after a record has its id. Indexes and screening decisions keep digest ids, so reading
a file better must not change them: teach picodex a new tag or column here, as a `further_` field.
"""

import re
from datetime import date, timedelta
from typing import Any

from msgspec.structs import replace

from picodex.authors import medline_name
from picodex.formats.fields.dates import year_of
from picodex.formats.fields.export_labels import CONCEPTS_NOTE, PMID_NOTE, REGISTRATION_NOTE, RETRACTED_MARK
from picodex.formats.fields.identifiers import find_pmcid
from picodex.formats.fields.notation import author_name, page_range
from picodex.formats.mapping.provenance import is_from_rayyan
from picodex.formats.mapping.values import Values, distinct
from picodex.records import Kind, Record
from picodex.text import STOP_WORDS

_CONFERENCE_TYPE = re.compile(r"conf$|cpaper|abst$|conference|(?:in)?proceedings", re.I)
_THESIS_TYPE = re.compile(r"thes$|(?:phd|masters)?thesis|dissertation", re.I)
_NLM_JOURNAL_ID = re.compile(r"(?:\w{3}, )*\d{7,9}[Rr]?(?:, \w{3})*")
_ARTICLE_NUMBER = re.compile(r"(?!2-s2)[A-Za-z.]{0,12}\d[\w.-]{0,30}")  # Not Scopus's EID.
_EMAIL = re.compile(r" ?[(<][^()<>@\s]+@[^()<>]+[)>]")
_BETWEEN_NAMES = re.compile(r"\||；|(?<=[\u4e00-\u9fff])[,，、] ?(?=[\u4e00-\u9fff]{2})")
_MISREAD_NAME = re.compile(f"@|{_BETWEEN_NAMES.pattern}")
_SERIAL_DATE = re.compile(r"[1-5]\d{4}(?:[.,]\d+)?")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_OWN_NOTE = re.compile(rf"{CONCEPTS_NOTE}|{PMID_NOTE}\d+$|{REGISTRATION_NOTE}\S+$")
_ALSO_IN_OTHER_LANGUAGES = frozenset({"a", "an", "as", "in", "no", "on", "do", "is", "was"})

_SOURCE_LINES = (
    # Embase: "Journal. 7 (3) (pp 33-41), 2020." or "Journal. 7 (3) (no pagination), 2020. Article Number: e1."
    re.compile(
        r"\. (?P<volume>\d[\w-]{0,9})? ?(?:\((?!pp |no pag)(?P<issue>[^()]{1,40})\))? ?"
        r"\((?:pp (?P<pages>[^()]{1,40})|no pagination)\)"
    ),
    # PsycInfo: "Journal. Vol.25(3), 2016, pp. 67-73."
    re.compile(r"Vol\. ?(?P<volume>\d+),? ?(?:\((?P<issue>[^()]{1,40})\))?.{0,40}?(?:pp\. (?P<pages>[\w-]+)|ArtID)"),
    # MEDLINE: "Journal. 25 Suppl 1:S67-73, 2016."
    re.compile(r"[.;] ?(?P<volume>\d{1,4}) (?P<issue>(?:Suppl|Spec No|Pt)[^:]{0,20}):(?P<pages>[\w-]+)"),
)
_CITED_ARTICLE_NUMBER = re.compile(r"(?:Article Number:|ArtID) (\S+?)\.?(?: |$)")


def corrected(record: Record, values: Values) -> Record:
    if _NLM_JOURNAL_ID.fullmatch(record.issue):  # Ovid MEDLINE has this in IS for a paper that has no issue yet.
        record = replace(record, issue="")
    further = _source_line(values.first("citation") or record.journal) | _further_fields(values)
    blanks = {field: value for field, value in further.items() if value and not getattr(record, field)}
    return replace(
        record,
        **(blanks | _serial_date(record, values) | _type_and_venue(record, values) | _titles(record, values)),
        authors=_authors(record, values),
        group_authors=values.items("group_authors"),
        editors=tuple(_names(values.preferred("editors"))) if record.kind == Kind.BOOK else (),
        keywords=distinct([*record.keywords, *values.items("further_keywords")]),
        notes=tuple(note for note in values.every("further_notes") if not _OWN_NOTE.match(note)),
    )


def _source_line(cited: str) -> dict[str, Any]:
    """Volume, issue and pages from Ovid's one line, which reference managers keep as the journal's name."""
    cited = cited[:1000]
    found = next(filter(None, (pattern.search(cited) for pattern in _SOURCE_LINES)), None)
    if not found:
        return {}
    number = _CITED_ARTICLE_NUMBER.search(cited)
    return found.groupdict() | {"pages": found["pages"] or (number and number[1])}


def _further_fields(values: Values) -> dict[str, Any]:
    first_page, last_page = values.first("further_pages"), values.first("further_last_page")
    number = _ARTICLE_NUMBER.fullmatch(values.first("article_number"))
    further = {
        **{field: values.first(f"further_{field}") for field in ("journal", "volume", "issue", "url")},
        "pages": page_range(first_page, last_page) or (number and number[0]),
        "pmcid": values.parsed(find_pmcid, "further_pmcid"),
    }
    return {field: value for field, value in further.items() if value}


def _serial_date(record: Record, values: Values) -> dict[str, Any]:
    """A spreadsheet's date cell that has lost its format holds a count of days."""
    for text in (*values.every("date"), *values.every("year"), *values.every("started")):
        if _SERIAL_DATE.fullmatch(text):
            published = (_EXCEL_DAY_ZERO + timedelta(int(text[:5]))).isoformat()
            if record.year in (None, year_of(published)):
                return {"published": published, "year": year_of(published)}
    return {}


def _type_and_venue(record: Record, values: Values) -> dict[str, Any]:
    """A conference paper or a thesis must not pass for the article that has the same title."""
    stated = values.first("reference_type")
    if _THESIS_TYPE.match(stated):
        return {"publication_types": distinct([*record.publication_types, "Thesis"])}
    if stated.lower() == "preprint":
        return {"publication_types": distinct([*record.publication_types, "Preprint"])}
    if not _CONFERENCE_TYPE.match(stated):
        return {}
    is_said = "conference" in " ".join(record.publication_types).lower()
    return {
        "publication_types": record.publication_types + (() if is_said else ("Conference Paper",)),
        "journal": record.journal or values.first("conference"),
    }


def _titles(record: Record, values: Values) -> dict[str, Any]:
    """LILACS gives a title in up to three languages. The English one goes first, since other databases have that."""
    given = distinct([*values.preferred("title"), *values.every("original_title"), *values.every("other_titles")])
    others = [title for title in given if title.removeprefix(RETRACTED_MARK) != record.title]
    if not others:
        return {}
    first, *rest = sorted(others, key=_english_words, reverse=True)
    return {"original_title": first, "other_titles": tuple(rest)}


def _english_words(title: str) -> int:
    return len(STOP_WORDS.intersection(title.lower().split()) - _ALSO_IN_OTHER_LANGUAGES)


def _authors(record: Record, values: Values) -> tuple[str, ...]:
    """Every author, whichever tags or columns they are spread over."""
    groups = values.items("group_authors")
    persons = [name for name in record.authors if name not in groups] or _names(values.preferred("further_authors"))
    cells = values.preferred("authors")
    if len(cells) == 1 and "|" in cells[0]:  # OpenAlex parts names with bars, and a semicolon can lie within a name.
        persons = _names(cells)
    elif len(cells) == 1 and " and " in cells[0] and "key" in values.raw and is_from_rayyan(values):  # Its table.
        persons = _names(cells[0].split(" and "))
    elif not record.registration and _MISREAD_NAME.search("\n".join(persons)):
        persons = _names(persons)
    if primary := _names(values.every("primary_authors")):
        named = {_family_and_initial(name) for name in persons}
        missing = [name for name in primary if _family_and_initial(name) not in named]
        persons = [*missing, *persons] if values.comes_first("primary_authors", "authors") else [*persons, *missing]
    return (*groups, *persons) if groups and values.comes_first("group_authors", "authors") else (*persons, *groups)


def _names(texts: list[str]) -> list[str]:
    names = (name for text in texts for name in _BETWEEN_NAMES.split(_EMAIL.sub("", text)))
    return list(filter(None, map(author_name, names)))


def _family_and_initial(author: str) -> str:
    return medline_name(author)[: len(author.partition(", ")[0]) + 2].casefold().rstrip(".")

"""A JSON object as a record: picodex's own output, a user's fields, or CSL-JSON from a reference manager."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec

from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.export_labels import CONCEPTS_FIELD
from picodex.formats.fields.identifiers import as_pmid, find_doi, registry_numbers
from picodex.formats.fields.notation import author_names, language_code, parse_heading, parse_substance
from picodex.formats.input_file import BadRecordError
from picodex.formats.mapping.field_map import column_key
from picodex.records import Record

_MAX_ID_LENGTH = 500
_MAX_ENROLLMENT = 10**10
_MAX_DEPTH = 50

# What an export adds to a record describes one search, and is not kept.
_SEARCH_FIELDS = (
    "score match topic explanation design sample_size trial_probability study text annotation sources".split()
)
_MATCHES = ("full", "possible", "likely", "partial")

# In any other form than a list of texts, such as "notes": "to check", these are a user's own fields.
_TEXT_LISTS = ("notes", "editors", "group_authors", "other_titles")

_SYNONYMS = {
    "headings": "mesh mesh_terms mesh_headings mesh_descriptors",
    "languages": "language",
    "authors": "author",
    "keywords": "keyword",
    "publication_types": "publication_type",
    "abstract": "abstract_note abstract_text",
    "title": "article_title",
    "year": "publication_year pub_year",
    "journal": "container_title journal_title",
    "journal_abbreviation": "container_title_short",
    "published": "issued publication_date",
    "pages": "page",
    "pmid": "pubmed_id",
}
_FIELDS = {name.replace("_", ""): field for field, names in _SYNONYMS.items() for name in names.split()} | {
    field.replace("_", ""): field for field in Record.__struct_fields__ if field not in _TEXT_LISTS
}


@lru_cache(maxsize=1024)
def _field_of(key: str) -> tuple[str | None, Callable[[Any], Any]]:
    """The field that a key names, and what reads its value."""
    field = _FIELDS.get(column_key(key))
    return field, _READERS.get(field or "", _text)


def record_from(given: dict[str, Any]) -> Record:
    """Title and abstract are kept to the character, since annotations count offsets in them."""
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for key, value in given.items():
        field, reader = _field_of(key)
        if key in _TEXT_LISTS and isinstance(value, list) and all(isinstance(text, str) for text in value):
            fields[key] = value
        elif field is None or (field in fields and field != "headings"):
            extra[key] = value
        elif value is not None and value != "":
            try:
                read = value if reader is _text and type(value) is str else reader(value)
                fields[field] = fields[field] + read if field in fields else read
            except (TypeError, ValueError, LookupError) as error:
                raise BadRecordError(f'"{key}" cannot be {_described(value)}') from error
    if extra and (CONCEPTS_FIELD in extra or "trial_probability" in extra or extra.get("match") in _MATCHES):
        extra = {key: value for key, value in extra.items() if key not in (CONCEPTS_FIELD, *_SEARCH_FIELDS)}
    if extra or "extra" in fields:
        fields["extra"] = _shallow(fields.get("extra", {}) | extra)
    if isinstance(given.get("issued"), dict) or "container-title" in given:  # CSL's id is a row number or an address.
        fields.pop("id", None)
    if not fields.get("year") and (year := year_of(fields.get("published", ""))):
        fields["year"] = year
    try:
        record = msgspec.convert({"id": ""} | fields, Record, strict=False)
    except msgspec.ValidationError as error:
        raise BadRecordError(f"a field has the wrong form ({str(error)[:200]})") from error
    if record.registration and not 0 <= (record.registration.enrollment or 0) < _MAX_ENROLLMENT:
        raise BadRecordError("the enrollment is out of range")
    if not all(0 <= section.start <= section.end <= len(record.abstract) for section in record.sections):
        return msgspec.structs.replace(record, sections=())  # The abstract was edited after an export.
    return record


def _described(value: object) -> str:
    if isinstance(value, list):
        return "such a list"
    return "an object" if isinstance(value, dict) else repr(value)[:40]


def _shallow(extra: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [extra]
    for _ in range(_MAX_DEPTH):
        containers = [value.values() if isinstance(value, dict) else value for value in level]
        level = [value for container in containers for value in container if isinstance(value, dict | list)]
        if not level:
            return extra
    raise BadRecordError(f"a field is nested over {_MAX_DEPTH} levels deep")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return " ".join(value)
    if type(value) in (int, float):
        return str(value).removesuffix(".0")  # pandas turns a column of integers with gaps into floats.
    raise TypeError


def _id(value: Any) -> str:
    key = _text(value).strip()
    if isinstance(value, list) or not key.isprintable() or len(key) > _MAX_ID_LENGTH:
        raise BadRecordError(f'"id" must be a number or one line of at most {_MAX_ID_LENGTH} characters')
    return key


def _date(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("raw") or value.get("literal") or " ".join(map(_text, value["date-parts"][0]))
    return iso_date(_text(value))


def _year(value: Any) -> int | None:
    return value if type(value) is int and 1000 <= value < 3000 else year_of(_date(value))


def _list(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [part.strip() for part in _text(value).split(";")]
    return items if all(items) else [item for item in items if item]


def _texts(value: Any) -> list[str]:
    return [item if type(item) is str else _text(item) for item in _list(value)]


def _authors(value: Any) -> list[str]:
    return [_author(name) for name in _list(author_names(value) if isinstance(value, str) else value)]


def _author(name: Any) -> str:
    if not isinstance(name, dict):
        return _text(name).strip()
    return ", ".join(_text(name[part]) for part in ("family", "given", "literal", "name") if name.get(part))


def _parsed(parse: Callable[[str], object]) -> Callable[[Any], list[Any]]:
    return lambda value: [parse(item) if isinstance(item, str) else item for item in _list(value)]


def _registry_id(text: str) -> str:
    """Another spelling of a known number is mended. A registry's own suffix, such as a country, stays."""
    numbers = registry_numbers(text)
    return numbers[0] if numbers and numbers[0] not in text else text


def _unchanged(value: Any) -> Any:
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "year": _year,
    "doi": lambda value: find_doi(_text(value)),
    "pmid": lambda value: as_pmid(_text(value)),
    "authors": _authors,
    "headings": _parsed(parse_heading),
    "substances": _parsed(parse_substance),
    "languages": _parsed(language_code),
    "registry_ids": _parsed(_registry_id),
    "extra": lambda value: value if isinstance(value, dict) else {"extra": value},
    **dict.fromkeys(("affiliations", "publication_types", "keywords", "subsets"), _texts),
    **dict.fromkeys(("published", "published_online", "created", "entered", "indexed", "completed", "revised"), _date),
    **dict.fromkeys(("kind", "sections", "retracted", "registration"), _unchanged),
}

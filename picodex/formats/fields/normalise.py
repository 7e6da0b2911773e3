"""The last step for a record of any format. Taking it twice changes nothing."""

import hashlib
import re
from typing import Any

from msgspec.structs import replace

from picodex.formats.fields.abstracts import labelled_sections, squeezed
from picodex.formats.fields.identifiers import registry_numbers
from picodex.formats.fields.notation import heading_text
from picodex.records import Kind, Record

_RETRACTED_TYPES = frozenset({"retracted publication", "retracted", "retracted article"})
_NOTICE_TYPES = frozenset({"retraction of publication", "retraction notice", "retraction"})
_RETRACTED_TITLE = re.compile(r"^retracted(?: article)?\s?:|^(?-i:RETRACTED)\b|[\[(]retracted(?: article)?[]).]", re.I)


def finished(record: Record) -> Record:
    changes: dict[str, Any] = {}
    if not record.sections and (sections := labelled_sections(record.abstract)):
        changes["sections"] = sections
    if (registry_ids := _registry_ids(record)) != record.registry_ids:
        changes["registry_ids"] = registry_ids
    if not record.retracted and _is_retracted(record):
        changes["retracted"] = True
    if not record.id:
        changes["id"] = id_of(record)
    return replace(record, **changes) if changes else record


def id_of(record: Record) -> str:
    registered = record.registry_ids[0] if record.kind == Kind.REGISTRATION and record.registry_ids else ""
    return record.pmid or registered or _digest(record)


def _registry_ids(record: Record) -> tuple[str, ...]:
    """A registration's text names other trials, such as the one that it extends, so only a paper's text counts."""
    named = record.kind != Kind.REGISTRATION and registry_numbers(f"{record.title} {record.abstract}")
    return tuple(dict.fromkeys((*record.registry_ids, *named))) if named else record.registry_ids


def _is_retracted(record: Record) -> bool:
    if "retracted" not in " ".join((record.title, *record.publication_types)).lower():
        return False
    types = set(map(str.lower, record.publication_types))
    is_titled = types.isdisjoint(_NOTICE_TYPES) and _RETRACTED_TITLE.search(record.title)
    return bool(is_titled) or not types.isdisjoint(_RETRACTED_TYPES)


def _digest(record: Record) -> str:
    """Indexes keep these ids, so changing the recipe changes the index format.

    Chapters and conference abstracts can share a title and a DOI, so all that tells records apart goes in.
    """
    citation = (record.journal, record.book_title, str(record.year or ""), record.volume, record.issue, record.pages)
    identifiers = (record.doi, record.pmcid, record.accession, record.url, *record.registry_ids)
    parts = [record.title, record.abstract, record.full_text, *citation, *identifiers, *record.authors]
    if not (record.authors or record.abstract):  # Letters under one title may differ only in their indexing.
        parts += [*map(heading_text, record.headings), *record.keywords]
    text = "\0".join(parts)
    folded = "".join(squeezed(text).casefold().split())
    return "ref-" + hashlib.blake2b(folded.encode(), digest_size=8).hexdigest()

"""Find a record by any name that people type: an id, a PMID, a link, a PMCID, a registry number or a DOI."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from more_itertools import chunked

from picodex.engine.fields import Key, Text
from picodex.engine.plan import Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.errors import NotFoundError, UsageError
from picodex.formats.fields.identifiers import as_pmid, find_doi, find_pmcid, registry_numbers
from picodex.formats.mapping.provenance import linked_pmid
from picodex.records import Kind
from picodex.schema.documents import decode_entry

_BATCH = 500
_MOST_NAMED = 20  # In a message.
_LABEL = r"(?:pmids?|pmcids?|pubmed(?: ?ids?)?|dois?|ids?|nct|isrctn|eudract|pmc)"
# A label stays with the number that follows it. Some DOIs have a semicolon inside.
_LISTED = re.compile(rf"(?:{_LABEL}[ \t:#]+(?=[\"\d]|pmc))?(?:[^\s,;]|;(?![\s,;]|\d+(?![\w#-])|{_LABEL}|$))+", re.I)
_ONLY_LABEL = re.compile(rf"{_LABEL}:?", re.I)
_DECORATION = re.compile(r"^ids?[:\s]+|(?<=^pubmed) ?ids?|\[(?:pmid|uid|doi|aid|si)\]$", re.I)


def split_names(text: str) -> list[str]:
    """The names in a list that has commas, semicolons, spaces or line breaks between them."""
    names = (name.strip('"') for name in _LISTED.findall(text.replace("\xa0", " ")))
    return [name for name in names if name and not _ONLY_LABEL.fullmatch(name)]


def find_record(snapshot: Snapshot, name: str) -> Entry:
    """The one live record with this name. A registry number names the registration, or else its only report."""
    found = _named(snapshot, name)
    live = sorted({entry.id: entry for entry in found if not entry.deleted}.values(), key=lambda entry: entry.id)
    if len(live) > 1:
        ids = ", ".join(entry.id for entry in live[:_MOST_NAMED]) + " and others" * (len(live) > _MOST_NAMED)
        raise UsageError(f"{name} belongs to several records; choose from {ids}.")
    if not live:
        raise NotFoundError(f"Record {name} was {found[0].fate}." if found else f"The index has no record {name}.")
    return live[0]


def find_records(snapshot: Snapshot, names: Iterable[str]) -> tuple[list[Entry], list[str]]:
    """The records with these names, and the names that the index does not have.

    A shared name gives all its records. A text that is no record's id may be a list of names.
    """
    entries: dict[str, Entry] = {}
    absent = []
    for text in dict.fromkeys(names):
        for name in [text] if snapshot.get([text]) else split_names(text):
            live = {entry.id: entry for entry in _named(snapshot, name) if not entry.deleted}
            entries |= sorted(live.items())
            absent += [] if live else [name]
    return list(entries.values()), list(dict.fromkeys(absent))


def from_source(snapshot: Snapshot, source: str) -> Terms:
    """The plan for the records that a source gave. NotFoundError if there are none."""
    if not snapshot.count(plan := Terms(Key.SOURCE, (source,))):
        raise NotFoundError(f"The index has no source {source}; `picodex status` lists its sources.")
    return plan


def current(snapshot: Snapshot, ids: Iterable[str]) -> Iterator[tuple[str, Entry | None]]:
    """Each id in order, with the record that has it now, else its tombstone, else None. It follows merges."""
    for batch in chunked(ids, _BATCH):
        found = {entry.id: entry for entry in _having(snapshot, Key.ID, *batch)}
        if moved := {name for name in batch if name not in found or found[name].deleted}:
            for entry in _having(snapshot, Key.ALIAS, *moved):
                found |= {name: entry for name in moved.intersection(entry.aliases) if not entry.deleted}
        yield from ((name, found.get(name)) for name in batch)


def _having(snapshot: Snapshot, field: Key, *values: str) -> list[Entry]:
    wanted = set(filter(None, values))
    return list(map(decode_entry, snapshot.get(wanted, field))) if wanted else []


def _named(snapshot: Snapshot, name: str) -> list[Entry]:
    """The live records under the most literal reading of the name that has any; else the tombstones."""
    tombstones: list[Entry] = []
    for found in _readings(snapshot, name):
        if live := [entry for entry in found if not entry.deleted]:
            return live
        tombstones += found
    return tombstones


def _readings(snapshot: Snapshot, name: str) -> Iterator[list[Entry]]:
    yield _having(snapshot, Key.ID, name)
    bare = _DECORATION.sub("", normalize("NFKC", name).strip()).strip(" \"'<>.,;")
    pmid = as_pmid(bare) or linked_pmid(bare)
    if pmid:  # Before the ids, since "PMID: 2" does not mean a row with the id 2.
        yield _having(snapshot, Key.PMID, pmid)
    yield _having(snapshot, Key.ID, name.strip(), bare, pmid)
    doi = find_doi(bare)
    yield _having(snapshot, Key.ALIAS, name.strip(), bare, pmid, doi)
    if doi:  # A link from a browser may go on after the DOI.
        yield _having(snapshot, Key.ALIAS, re.sub(r"[?#].*|/(?:full|abstract|e?pdf)?$", "", doi))
    elif pmcid := find_pmcid(re.sub(r"PMC(?:ID)?[\s:]+(?=\d)", "PMC", bare.upper())):
        yield list(map(decode_entry, snapshot.entries(Terms(Text.IDENTIFIER_WORDS, (pmcid.lower(),)))))
    else:
        numbers = registry_numbers(bare) or registry_numbers(_capitalised(bare)) or registry_numbers(f"EudraCT {bare}")
        reports = _having(snapshot, Key.STUDY, bare, *numbers[:1])
        yield _having(snapshot, Key.ID, *numbers[:1])
        yield [entry for entry in reports if entry.record.kind is Kind.REGISTRATION]
        yield reports


def _capitalised(number: str) -> str:
    """In the case in which the registries write their numbers."""
    written = number.upper()
    for prefix in ("ChiCTR", "jRCTs", "jRCT", "Japic"):
        written = written.replace(prefix.upper(), prefix)
    return written

"""Which record of the index a vote or a line of another tool's file is about, whatever became of its id."""

from collections.abc import Callable, Iterable, Sequence

import msgspec
from more_itertools import chunked

from picodex.engine.fields import Key
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.compare import Likeness, compare, same_title, unrelated
from picodex.indexer.names import current
from picodex.records import Kind, Record
from picodex.review.screening.votes import Vote
from picodex.schema.documents import decode_entry

_BATCH = 2000


class _Title(msgspec.Struct):
    id: str
    title: str = ""


class _Titled(msgspec.Struct):
    record: _Title
    deleted: bool = False


_decode_titled = msgspec.json.Decoder(_Titled).decode


class Places:
    """For one state of the index, the id that each vote's record has now."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, str], str | None] = {}

    def of(self, vote: Vote) -> str | None:
        """None if the record has left the index."""
        return self._ids[vote.id, vote.title]

    def find(self, snapshot: Snapshot, votes: Iterable[Vote], citation: Callable[[Vote], Record]) -> None:
        unplaced = {(vote.id, vote.title): vote for vote in votes if (vote.id, vote.title) not in self._ids}
        for batch in chunked(unplaced.values(), _BATCH):
            stored = map(_decode_titled, snapshot.get({vote.id for vote in batch}))
            titles = {found.record.id: found.record.title for found in stored if not found.deleted}
            for vote in batch:
                if titles.get(vote.id) == vote.title:
                    self._ids[vote.id, vote.title] = vote.id
                else:
                    found = records_cited(snapshot, citation(vote), vote.other_ids)
                    self._ids[vote.id, vote.title] = found[0].id if len(found) == 1 else None


def records_cited(snapshot: Snapshot, cited: Record, other_ids: Sequence[str] = ()) -> list[Entry]:
    """The record that has one of its ids, or else those that its citation fits best.

    An id alone is not trusted, since a rebuilt index may give a row number to another record.
    """
    wanted = Citation(cited)
    numbers = cited.registry_ids[:1] if cited.kind is Kind.REGISTRATION else ()
    for name, entry in current(snapshot, dict.fromkeys(filter(None, (cited.id, cited.pmid, *numbers, *other_ids)))):
        if entry and not entry.deleted and _is_confirmed(wanted, name, entry):
            return [entry]
    keyed = [*snapshot.get(wanted.keys, Key.DUPLICATE_KEY), *snapshot.get(filter(None, [cited.doi]), Key.ALIAS)]
    entries = {entry.id: entry for entry in map(decode_entry, keyed) if not entry.deleted}
    likeness = {name: _likeness(wanted, Citation(entry.record)) for name, entry in entries.items()}
    best = max(likeness.values(), default=Likeness.DIFFERENT)
    return [entries[name] for name in sorted(entries) if likeness[name] == best >= Likeness.UNPROVEN]


def _is_confirmed(wanted: Citation, name: str, entry: Entry) -> bool:
    """Something besides `name` says that this is the record."""
    cited, record = wanted.record, entry.record
    if cited.kind is Kind.REGISTRATION and name in record.registry_ids:
        return True  # A registry may change all of a title.
    known = [Citation(version) for version in (record, *(copy.record for copy in entry.copies)) if version]
    if name != record.id or name == record.pmid:
        return not all(unrelated(wanted, version) for version in known)
    return any(same_title(wanted, version) for version in known)


def _likeness(wanted: Citation, held: Citation) -> Likeness:
    """Other tools keep little of a citation, so a title or a DOI that nothing contradicts is enough."""
    verdict = compare(wanted, held)
    if verdict.merges:
        return verdict.likeness
    only_doi = not wanted.title and wanted.doi and wanted.doi == held.doi
    unproven = verdict.likeness is Likeness.UNPROVEN and same_title(wanted, held)
    return Likeness.UNPROVEN if only_doi or unproven else Likeness.DIFFERENT

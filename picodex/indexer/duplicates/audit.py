"""What a reviewer must be able to check and report: merges, doubtful pairs, counts, and what was left out."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from more_itertools import chunked
from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, Plan, Terms, all_of
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry, Fate, Merge, standing
from picodex.indexer.coverage import coverage
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.clustering import barrier, candidate_pairs, pair
from picodex.indexer.duplicates.compare import compare, unrelated
from picodex.indexer.duplicates.copies import content, copies_of
from picodex.indexer.duplicates.entries import SEVERAL_COPIES, reports_of
from picodex.indexer.metadata import Decisions, Ledger, read_metadata
from picodex.records import Record
from picodex.schema.documents import decode_entry

_SEVERAL = Terms(Key.FLAG, (SEVERAL_COPIES,))


class Cited(Struct, frozen=True):
    """Enough of a record, or of one source's copy, to tell it from another."""

    id: str
    sources: tuple[str, ...]
    title: str
    citation: str


class Merged(Struct, frozen=True):
    id: str
    copies: list[Cited]
    reasons: list[Merge]  # Copies that have the same id need none.


class Doubt(Struct, frozen=True):
    """Two records that may be one; or, with the same id twice, one record that may be two."""

    one: Cited
    other: Cited
    reason: str


class SourceCount(Struct, frozen=True):
    name: str
    identified: int  # As many as its files hold, which is the database's own count. A file given twice counts once.
    distinct: int  # Of those, in the index now, without exact repeats.
    records: int  # After merging.
    only_here: int


class Counts(Struct, frozen=True):
    """For a PRISMA diagram. `identified` less `repeated_or_removed` and `merged` is `records`."""

    sources: list[SourceCount]
    identified: int
    repeated_or_removed: int  # Given twice by one source; or left out as not trials, removed, or deleted by the source.
    merged: int
    records: int


def cited(record: Record, sources: tuple[str, ...]) -> Cited:
    place = f"{record.volume}{f'({record.issue})' if record.issue else ''}{f':{record.pages}' if record.pages else ''}"
    parts = (*record.authors[:1], record.journal or record.book_title, str(record.year or ""), place, record.doi)
    return Cited(record.id, sources, record.title, "; ".join(filter(None, parts)))


def _entries(snapshot: Snapshot, plan: Plan) -> Iterator[Entry]:
    return map(decode_entry, snapshot.entries(plan))


def _from(source: str | None) -> Plan:
    return Terms(Key.SOURCE, (source,)) if source else EVERYTHING


def _copies(entry: Entry) -> dict[tuple[str, str], Record]:
    return {(copy.id, copy.source): content(copy) for copy in standing(copies_of(entry))}


def merges(snapshot: Snapshot, source: str | None = None) -> Iterator[Merged]:
    for entry in _entries(snapshot, all_of(_SEVERAL, _from(source))):
        if len(copies := _copies(entry)) > 1:
            listed = [cited(record, (held,)) for (_, held), record in sorted(copies.items())]
            yield Merged(entry.id, listed, list(entry.merges))


def doubts(snapshot: Snapshot, source: str | None = None) -> Iterator[Doubt]:
    """Worked out now, from the stored records, in flat memory. A pair that the user has ruled on is left out."""
    apart = read_metadata(snapshot, Decisions).apart
    for batch in chunked(_entries(snapshot, _from(source)), 1000):
        mine = {entry.id for entry in batch}
        keys = tuple({key for entry in batch for key in entry.duplicate_keys})
        others = set(snapshot.ids(Terms(Key.DUPLICATE_KEY, keys))) - mine
        around = [*batch, *map(decode_entry, snapshot.get(others))]
        holders = Counter(key for entry in around for key in entry.duplicate_keys)
        # Nearly every record shares no key, and reading its citation would be most of the work.
        sharing = (entry for entry in around if any(holders[key] > 1 for key in entry.duplicate_keys))
        homes = {report: entry for entry in sharing for report in reports_of(entry)}
        seen = set()
        for one, other in candidate_pairs(homes):
            first, second = sorted((homes[one], homes[other]), key=lambda entry: entry.id)
            # Each pair is told once, with the first of its records that is in scope.
            teller = first if source is None or source in first.sources else second
            if (
                first is second
                or teller.id not in mine
                or (first.id, second.id) in seen
                or pair(one.id, other.id) in apart
            ):
                continue
            verdict = compare(one.citation, other.citation)
            if verdict.doubtful or verdict.merges:
                seen.add((first.id, second.id))
                hindrance = barrier(one, other) or "another record fits as well, or conflicts"
                reason = f"{verdict.reason}; but {hindrance}" if verdict.merges else verdict.reason
                yield Doubt(cited(first.record, first.sources), cited(second.record, second.sources), reason)
        for entry in batch:
            yield from _clashes(entry)


def _clashes(entry: Entry) -> Iterator[Doubt]:
    for ((one, first), a), ((other, second), b) in combinations(sorted(_copies(entry).items()), 2):
        if one == other and unrelated(Citation(a), Citation(b)):
            yield Doubt(cited(a, (first,)), cited(b, (second,)), "one record by their id, and alike in nothing else")


def counts(snapshot: Snapshot) -> Counts:
    covered = coverage(snapshot)
    further: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    for entry in _entries(snapshot, _SEVERAL):
        held = Counter(source for _, source in _copies(entry))
        further.update({source: count - 1 for source, count in held.items()})
        shared.update(held.keys() if len(held) > 1 else ())
    # Numbered files and services send a citation again with each revision, so their rows are not counted.
    files = {
        file.md5 or origin: file for origin, file in read_metadata(snapshot, Ledger).files.items() if not file.revision
    }
    rows = sum((Counter(file.records) for file in files.values()), Counter[str]())
    in_index = dict.fromkeys(rows, 0) | {source.name: source.records for source in covered.sources}
    sources = []
    for name, records in sorted(in_index.items(), key=lambda source: (-source[1], source[0])):
        distinct = records + further[name]
        sources.append(SourceCount(name, max(rows[name], distinct), distinct, records, records - shared[name]))
    identified, distinct = sum(s.identified for s in sources), sum(s.distinct for s in sources)
    return Counts(sources, identified, identified - distinct, distinct - covered.records, covered.records)


def left_out(snapshot: Snapshot) -> Iterator[Record]:
    """Id, title and year of each record that `--trials-only` did not keep."""
    entries = map(decode_entry, snapshot.stored(only_deleted=True))
    return (entry.record for entry in entries if entry.fate is Fate.LEFT_OUT)

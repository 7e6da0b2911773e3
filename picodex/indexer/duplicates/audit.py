"""What a reviewer must be able to check and report: merges, doubtful pairs, counts, and what was left out."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, Plan, Terms, all_of
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry, Fate, Merge, standing
from picodex.formats.fields.identifiers import find_doi
from picodex.indexer.coverage import coverage
from picodex.indexer.duplicates.copies import FEEDS, content, copies_of, times_given
from picodex.indexer.duplicates.doubts import merge_barrier, stored_pairs
from picodex.indexer.duplicates.entries import SEVERAL_COPIES, feed_flag
from picodex.indexer.metadata import FileRead, Ledger, read_metadata
from picodex.records import Record
from picodex.schema.documents import decode_entry

_SEVERAL = Terms(Key.FLAG, (SEVERAL_COPIES,))


class Cited(Struct, frozen=True):
    """Enough of a record, or of one source's copy, to tell it from another."""

    id: str
    sources: tuple[str, ...]
    title: str
    citation: str
    times: int = 1  # How often the source gave this copy.


class Merged(Struct, frozen=True):
    id: str
    copies: list[Cited]
    reasons: list[Merge]  # Copies that have the same id need none.


class Doubt(Struct, frozen=True):
    """Two records that may be one; or, with the same id twice, one record that may be two."""

    one: Cited
    other: Cited
    reason: str
    barrier: str = ""  # Why a merge would be refused; empty if it would not.


class SourceCount(Struct, frozen=True):
    name: str
    identified: int  # As many as its files hold, which is the database's own count. A file given twice counts once.
    distinct: int  # Of those, in the index now, without exact repeats.
    records: int  # After merging.
    only_here: int


class Counts(Struct, frozen=True):
    """For a PRISMA diagram. `identified` less `duplicates` and `removed` is `records`."""

    sources: list[SourceCount]
    identified: int
    repeated_or_removed: int  # The sum of `repeated` and `removed`.
    merged: int
    records: int
    repeated: int  # Given again by the same source.
    removed: int  # Left out as not trials, removed by the user, or deleted by the source.
    duplicates: int  # The sum of `repeated` and `merged`.


def cited(record: Record, sources: tuple[str, ...], times: int = 1) -> Cited:
    place = f"{record.volume}{f'({record.issue})' if record.issue else ''}{f':{record.pages}' if record.pages else ''}"
    parts = (*record.authors[:1], record.journal or record.book_title, str(record.year or ""), place, record.doi)
    return Cited(record.id, sources, record.title, "; ".join(filter(None, parts)), times)


def _entries(snapshot: Snapshot, plan: Plan) -> Iterator[Entry]:
    return map(decode_entry, snapshot.entries(plan))


def _files(snapshot: Snapshot) -> tuple[list[FileRead], set[str]]:
    """The files whose rows count, and the origins of those that are only another of them under a second path.

    Numbered files and services send a citation again with each revision, so their rows are not counted.
    """
    files = {origin: file for origin, file in read_metadata(snapshot, Ledger).files.items() if not file.revision}
    counted = {(file.md5 or origin, *sorted(file.records)): origin for origin, file in sorted(files.items())}
    return [files[origin] for origin in counted.values()], files.keys() - set(counted.values())


def _copies(entry: Entry, twins: Collection[str]) -> list[Cited]:
    """One for each id that each source gave."""
    copies = standing(copies_of(entry))
    # Format 1 did not keep rows. When its file is read again, a row that is now read better may get another id.
    read_again = {seen.origin for copy in copies for seen in copy.given}
    counted = {(copy.id, copy.source) for copy in copies if copy.given or copy.origin not in read_again}
    records = {(copy.id, copy.source): content(copy) for copy in copies if (copy.id, copy.source) in counted}
    times = times_given(copies, twins)
    return [cited(records[name, source], (source,), times[name, source]) for name, source in sorted(records)]


def merges(snapshot: Snapshot, source: str | None = None, within: Plan = EVERYTHING) -> Iterator[Merged]:
    _, twins = _files(snapshot)
    for entry in _entries(snapshot, all_of(_SEVERAL, Terms(Key.SOURCE, (source,)) if source else EVERYTHING, within)):
        copies = _copies(entry, twins)
        if sum(copy.times for copy in copies) > 1:
            yield Merged(entry.id, copies, list(entry.merges))


def doubts(snapshot: Snapshot, source: str | None = None) -> Iterator[Doubt]:
    for one, other, reason in stored_pairs(snapshot):
        if source is None or source in (*one.sources, *other.sources):
            barrier = "they are already one record" if one.id == other.id else merge_barrier(one, other)
            yield Doubt(cited(one.record, one.sources), cited(other.record, other.sources), reason, barrier)


def counts(snapshot: Snapshot) -> Counts:
    covered, (files, twins) = coverage(snapshot), _files(snapshot)
    further, shared, repeats = Counter[str](), Counter[str](), Counter[str]()
    for entry in _entries(snapshot, _SEVERAL):
        copies = _copies(entry, twins)
        held = Counter(copy.sources[0] for copy in copies)
        further.update({source: count - 1 for source, count in held.items()})
        shared.update(held.keys() if len(held) > 1 else ())
        for copy in copies:
            repeats[copy.sources[0]] += copy.times - 1

    rows = sum((Counter(file.records) for file in files), Counter[str]())
    in_index = dict.fromkeys(rows, 0) | {source.name: source.records for source in covered.sources}
    fed = snapshot.counts([Terms(Key.FLAG, (feed_flag(name),)) for name in in_index])
    sources = []
    for (name, records), from_feeds in zip(in_index.items(), fed, strict=True):
        distinct = records + further[name]
        # A file that was overwritten has left records that the ledger no longer counts.
        identified = max(rows[name] + from_feeds, distinct + repeats[name])
        sources.append(SourceCount(name, identified, distinct, records, records - shared[name]))
    sources.sort(key=lambda source: (-source.records, source.name))

    identified, distinct = sum(s.identified for s in sources), sum(s.distinct for s in sources)
    gaps = Counter({source.name: source.identified - source.distinct - repeats[source.name] for source in sources})
    removed = _removed(snapshot, +gaps) if gaps.total() else 0
    merged = distinct - covered.records
    repeated = identified - distinct - removed
    return Counts(
        sources, identified, repeated + removed, merged, covered.records, repeated, removed, repeated + merged
    )


def _removed(snapshot: Snapshot, gaps: Counter[str]) -> int:
    """How many of each source's rows that no copy accounts for were removed. The rest were repeats.

    Format 1 did not count repeats, so for its files the tombstones must tell. They name ids, but no sources.
    """
    gone: Counter[Fate | None] = Counter()
    withdrawn: Counter[str] = Counter()
    for entry in _tombstones(snapshot):
        gone[entry.fate] += 1 + sum(not find_doi(alias) for alias in entry.aliases)
        withdrawn.update({copy.source for copy in entry.copies if not (copy.withdrawn or copy.origin in FEEDS)})
    if gone.keys() <= {Fate.MERGED}:  # A user's key does not say how many files gave it.
        return 0

    files = [file for file in read_metadata(snapshot, Ledger).files.values() if not file.revision]
    unsure = Counter({name: gaps[name] for file in files if not file.sighted for name in file.records})
    certain = gaps.total() - unsure.total()
    removed = (unsure & withdrawn).total()
    unsure -= withdrawn
    for fate, affected in (
        (Fate.LEFT_OUT, {name for file in files if file.trials_only for name in file.records}),
        (Fate.REMOVED, {name for file in files if file.depleted for name in file.records}),
    ):
        ids = gone[fate] - sum(gaps[name] for name in affected if name not in unsure)
        # Each source that a removal depleted lost a row, even if several had given the same id.
        least = Counter(dict.fromkeys(affected if fate is Fate.REMOVED and gone[fate] else (), 1)) & unsure
        for name in sorted(affected):
            share = min(unsure[name], least[name] + max(0, ids - least.total()))
            unsure[name] -= share
            removed, ids = removed + share, ids - share
            del least[name]
    return certain + removed


def _tombstones(snapshot: Snapshot) -> Iterator[Entry]:
    return map(decode_entry, snapshot.stored(only_deleted=True))


def left_out(snapshot: Snapshot) -> Iterator[Record]:
    """Id, title and year of each record that `--trials-only` did not keep."""
    return (entry.record for entry in _tombstones(snapshot) if entry.fate is Fate.LEFT_OUT)

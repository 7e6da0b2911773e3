"""Pairs that may be one report, and were kept apart.

A record that is written beside such a partner gets a flag. A review then reads only the flagged records and their
partners, and compares them again, so a flag that has outlived its partner does no harm.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from more_itertools import chunked
from msgspec.structs import replace

from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry, standing
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.clustering import Pair, barrier, candidate_pairs, pair
from picodex.indexer.duplicates.compare import compare, unrelated
from picodex.indexer.duplicates.copies import content, copies_of
from picodex.indexer.duplicates.entries import reports_of
from picodex.indexer.duplicates.overlay import Anchor, Overlay, stored_sharing
from picodex.indexer.metadata import Decisions, read_metadata
from picodex.schema.documents import decode_entry

DOUBTFUL = "doubtful"
_BATCH = 500


class DoubtfulPair(NamedTuple):
    one: Entry
    other: Entry
    reason: str


def keys_of(entries: Iterable[Entry]) -> set[str]:
    return {key for entry in entries for key in entry.duplicate_keys}


def flagged(overlay: Overlay, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that are about to be written, with the flag on each that has a doubtful partner."""
    neighbours = overlay.sharing(dict.fromkeys(Anchor, keys_of(entries)))
    doubtful = {entry.id for found in _pairs(entries, neighbours, ()) for entry in (found.one, found.other)}
    return [with_flag(entry) if entry.id in doubtful else entry for entry in entries]


def with_flag(entry: Entry) -> Entry:
    return replace(entry, flags=tuple(sorted({*entry.flags, DOUBTFUL})))


def without_flag(entry: Entry) -> Entry:
    return replace(entry, flags=tuple(flag for flag in entry.flags if flag != DOUBTFUL))


def merge_barrier(one: Entry, other: Entry) -> str:
    """Why the user cannot merge these two records; empty if they can."""
    return next(filter(None, (barrier(a, b) for a, b in product(reports_of(one), reports_of(other)))), "")


def stored_pairs(snapshot: Snapshot) -> Iterator[DoubtfulPair]:
    """Each pair once, but for those that the user has ruled on."""
    apart, seen = read_metadata(snapshot, Decisions).apart, set()
    for batch in chunked(map(decode_entry, snapshot.entries(Terms(Key.FLAG, (DOUBTFUL,)))), _BATCH):
        pairs = _pairs(batch, stored_sharing(snapshot, keys_of(batch)), apart)
        for found in sorted(pairs, key=lambda found: (found.one.id, found.other.id, found.reason)):
            if (ids := (found.one.id, found.other.id)) not in seen:
                seen.add(ids)
                yield found


def _pairs(entries: Sequence[Entry], neighbours: Iterable[Entry], apart: Collection[Pair]) -> Iterator[DoubtfulPair]:
    given = {entry.id: entry for entry in entries}
    around = [entry for entry in ({entry.id: entry for entry in neighbours} | given).values() if not entry.deleted]
    holders = Counter(key for entry in around for key in entry.duplicate_keys)
    # Nearly every record shares no key, and reading its citation would be most of the work.
    sharing = (entry for entry in around if any(holders[key] > 1 for key in entry.duplicate_keys))
    homes = {report: entry for entry in sharing for report in reports_of(entry)}
    for one, other in candidate_pairs(homes):
        first, second = sorted((homes[one], homes[other]), key=lambda entry: entry.id)
        if first is second or not (first.id in given or second.id in given) or pair(one.id, other.id) in apart:
            continue
        verdict = compare(one.citation, other.citation)
        if verdict.doubtful:
            yield DoubtfulPair(first, second, verdict.reason)
        elif verdict.merges:
            hindrance = barrier(one, other) or "another record fits as well, or conflicts"
            yield DoubtfulPair(first, second, f"{verdict.reason}; but {hindrance}")
    for entry in entries:
        yield from _under_one_id(entry)


def _under_one_id(entry: Entry) -> Iterator[DoubtfulPair]:
    """Format 1 made one record of all that had the same id, and a source may revise its copy into another."""
    copies = standing(copies_of(entry)) if len(entry.copies) > 1 else []
    for one, other in combinations(copies, 2):
        is_rival = one.id == other.id and one.source != other.source
        if is_rival and unrelated(Citation(content(one)), Citation(content(other))):
            first, second = (Entry(content(copy), copies=(copy,)) for copy in (one, other))
            yield DoubtfulPair(first, second, "one record by their id, and alike in nothing else")

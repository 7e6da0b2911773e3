"""A file that the index has read before: which stored copies its rows replace, and which rows stay out."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from picodex.entries import Copy, Entry, Fate
from picodex.formats.fields.normalise import id_of
from picodex.indexer.duplicates.clustering import pair
from picodex.indexer.duplicates.copies import content, detached
from picodex.indexer.duplicates.identity import SUFFIX
from picodex.indexer.metadata import Decisions
from picodex.records import Found


class Rereading(Struct, frozen=True):
    origins: frozenset[str] = frozenset()  # Under which the file was read before, in this folder or another.
    keeps_removals: bool = False
    unnumbered: dict[str, set[str]] = {}  # By PMID, the ids that its rows had for a reader which did not find it.

    def note(self, found: Found) -> None:
        if self.origins and (former := id_without_pmid(found)) != found.record.id:
            self.unnumbered.setdefault(found.record.id, set()).add(former)

    def former_ids(self, copy: Copy, decisions: Decisions) -> dict[str, bool]:
        """The other ids that the row may be kept under. Each tells whether the user split it off its source's id."""
        ids = dict.fromkeys(self.unnumbered.get(copy.id, ()), False)
        if not self.origins:
            return ids
        # The ruling names the source, and the file may now count under another name.
        split_off = (replace(copy, source=source, id=i) for source, i in decisions.detached if i == copy.id or i in ids)
        return ids | {detached(earlier).id: True for earlier in split_off}

    def is_outdated(self, held: Copy, copies: Sequence[Copy]) -> bool:
        """Format 1 made this copy from the file. It did not keep rows, so none of `copies` has a sighting of it."""
        sighted = (seen.origin for copy in copies if copy.source == held.source for seen in copy.given)
        return held.origin in self.origins and not held.withdrawn and held.origin not in sighted


FIRST_READING = Rereading()


def id_without_pmid(found: Found) -> str:
    return id_of(replace(found.uncorrected, pmid="")) if found.uncorrected else found.record.id


def carry_rulings(decisions: Decisions, former: str, now: str) -> None:
    for ruled in (decisions.apart, decisions.together):
        partners = {name for ids in ruled if former in ids for name in ids} - {former, now}
        ruled.update(pair(now, partner) for partner in partners)


class Tombstones:
    """The records that were removed or left out, by each id that they had."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        gone = [entry for entry in entries if entry.fate in (Fate.REMOVED, Fate.LEFT_OUT)]
        self._fates = {name: entry.fate for entry in gone for name in (*entry.aliases, entry.id)}
        self._displaced = {(e.id.partition(SUFFIX)[0], e.record.title): e.fate for e in gone if SUFFIX in e.id}

    def fate(self, copy: Copy, names: Iterable[str]) -> Fate | None:
        fates = (*map(self._fates.get, names), self._displaced.get((copy.id, content(copy).title)))
        return next(filter(None, fates), None)

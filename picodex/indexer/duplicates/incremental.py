"""Work out which entries change when copies arrive or go. The same batch again changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from picodex.annotations import Design
from picodex.entries import Copy, Entry, Fate, standing
from picodex.indexer.duplicates import doubts, identity
from picodex.indexer.duplicates.clustering import Cluster, Clusterer, CopyGroup, Pair, pair
from picodex.indexer.duplicates.compare import Comparison
from picodex.indexer.duplicates.copies import accept, copies_of, detached
from picodex.indexer.duplicates.entries import anchor, assemble, dois, reports_of, tombstone
from picodex.indexer.duplicates.overlay import Anchor, Overlay
from picodex.indexer.duplicates.rereading import FIRST_READING, Rereading, Tombstones, carry_rulings
from picodex.indexer.metadata import Decisions
from picodex.records import Record
from picodex.selector.traits.design import study_design

Edit = Callable[[Sequence[Copy]], list[Copy]]


class Change(StrEnum):
    """What became of one reading. Each is a field of the run's summary."""

    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    MERGED = "merged"
    LEFT_OUT = "left_out"
    STILL_REMOVED = "still_removed"
    DELETED = "deleted"
    ABSENT = "deleted_absent"


class Changes(Struct):
    entries: list[Entry]  # In the order to write them. A live one without an annotation needs one.
    outcomes: list[tuple[str, Change]] = []  # For each arrival, with the id of the entry that holds it.
    displaced: list[tuple[str, str]] = []  # Each id that an unrelated record already had, and the id given instead.
    regrouped: int = 0  # How many more records there are than the outcomes tell, as when a merge was undone.
    returning: list[int] = []  # The places of the arrivals whose record had been removed or left out.


def arrive(
    overlay: Overlay, decisions: Decisions, arrivals: Sequence[Copy], rereading: Rereading = FIRST_READING
) -> Changes:
    former = [rereading.former_ids(copy, decisions) for copy in arrivals]
    own = {name for copy in arrivals for name in (copy.id, identity.second_id(copy.id))}
    area = _Area(overlay, decisions, own.union(*former))
    tombstones = Tombstones(area.entries)
    first_seen: dict[str, int] = {}
    ids, outcomes, displaced, returning = [], [], [], []
    for place, given in enumerate(arrivals):
        copy = area.placed(given, former[place], rereading)
        before = area.reports.get(copy.id) or CopyGroup(copy.id, ())
        ids.append(copy.id)
        fate = tombstones.fate(given, (copy.id, *former[place])) if copy.record and not before.record else None
        if fate is Fate.REMOVED and rereading.keeps_removals:
            outcomes.append(Change.STILL_REMOVED)
            continue
        held = [other for other in before.copies if not rereading.is_outdated(other, before.copies)]
        after = area.reports[copy.id] = CopyGroup(copy.id, accept(held, copy))
        outcomes.append(_outcome(copy, before, after))
        if outcomes[-1] is Change.ADDED:
            first_seen[copy.id] = place
            returning += [place] if fate else []
            if copy.id != given.id and (given.source, given.id) not in decisions.detached:
                displaced.append((given.id, copy.id))
    entries, clusters = area.settle()

    homes, regrouped = {}, 0
    for cluster in clusters:
        members = [report.id for report in cluster.reports]
        homes.update(dict.fromkeys(members, min(cluster.reports, key=lambda report: report.precedence).id))
        new = sorted(first_seen[member] for member in members if member in first_seen)
        is_new_record = len(new) == len(members)
        for place in new[1:] if is_new_record else new:
            outcomes[place] = Change.MERGED
        regrouped += not is_new_record and any(report.record for report in cluster.reports)
    earlier = {area.holders[name].id for name in homes if name not in first_seen and area.reports[name].record}
    placed = [(homes.get(name, ""), outcome) for name, outcome in zip(ids, outcomes, strict=True)]
    return Changes(entries, placed, displaced, regrouped - len(earlier), returning)


def rework(overlay: Overlay, decisions: Decisions, ids: Collection[str], edit: Edit = list) -> Changes:
    """Edit the copies of these records, or leave them, and group the reports around them anew."""
    area = _Area(overlay, decisions, ids)
    for name in [name for name in area.reports if name in ids or area.holders[name].id in ids]:
        edited: dict[str, list[Copy]] = defaultdict(list)
        for copy in edit(area.reports.pop(name).copies):
            edited[copy.id].append(copy)
        area.reports.update((identifier, CopyGroup(identifier, copies)) for identifier, copies in edited.items())
    return Changes(area.settle()[0])


def _outcome(copy: Copy, before: CopyGroup, after: CopyGroup) -> Change:
    if copy.withdrawn:
        return Change.DELETED if len(standing(after.copies)) < len(standing(before.copies)) else Change.ABSENT
    if after.record is None:
        return Change.UNCHANGED
    if before.record is None:
        return Change.ADDED
    sources_before, sources_after = ({held.source for held in group.copies} for group in (before, after))
    if not (copy.own_id and before.own_id) and sources_before < sources_after:
        return Change.MERGED
    return Change.UNCHANGED if after.record == before.record else Change.UPDATED


def _annotator_input(record: Record) -> tuple[object, ...]:
    """The text, and the design that the publication types state, since it overrules the model's."""
    stated = study_design(record, dict.fromkeys(Design, 0.0))
    return record.title, record.abstract, record.full_text, record.registration, stated


def _is_admitted(entry: Entry) -> bool:
    """It is in the index, or on its way there with no verdict of --trials-only to come."""
    return not entry.deleted and bool(entry.annotation or not all(copy.screened for copy in standing(entry.copies)))


class _Area:
    """The entries that a change touches, and as many around them as could be grouped differently for it."""

    def __init__(self, overlay: Overlay, decisions: Decisions, ids: Collection[str]) -> None:
        self._overlay, self._decisions = overlay, decisions
        self._entries: dict[str, Entry] = {}
        self.reports: dict[str, CopyGroup] = {}
        self.holders: dict[str, Entry] = {}  # By report id.
        self._asked: set[str] = set()
        self._renamed: dict[str, str] = {}  # The new id of each report that a new reading has renamed.
        self._ask(ids)

    @property
    def entries(self) -> Iterable[Entry]:
        return self._entries.values()

    def placed(self, given: Copy, former_ids: dict[str, bool], rereading: Rereading) -> Copy:
        """The copy under the id that it is to be kept under. If its row had another, the rulings move along."""
        for former, is_split_off in sorted(former_ids.items()):
            copies = self.reports[former].copies if former in self.reports else ()
            if moving := [
                held
                for held in copies
                if rereading.is_outdated(held, copies) or (is_split_off and held.origin == given.origin)
            ]:
                if is_split_off or pair(former, given.id) in self._decisions.apart:
                    self._decisions.detached.add((given.source, given.id))
                copy = self._placed(given)
                if copy.id != former:
                    self._move(moving, former, copy.id)
                return copy
        return self._placed(given)

    def _move(self, moving: Sequence[Copy], former: str, now: str) -> None:
        carry_rulings(self._decisions, former, now)
        if staying := [copy for copy in self.reports.pop(former).copies if copy not in moving]:
            self.reports[former] = CopyGroup(former, staying)
        else:
            self._renamed[former] = now
        there = self.reports[now].copies if now in self.reports else ()
        self.reports[now] = CopyGroup(now, [*there, *(identity.renamed(copy, now) for copy in moving)])
        self.holders.setdefault(now, self.holders[former])

    def _placed(self, copy: Copy) -> Copy:
        if (copy.source, copy.id) not in self._decisions.detached:
            copy = self._unclashed(copy)
        if (copy.source, copy.id) in self._decisions.detached:
            copy = detached(copy)
        self._ask([copy.id])
        return copy

    def _unclashed(self, copy: Copy) -> Copy:
        first = self.reports.get(copy.id)
        is_vacant = first is None or first.record is None
        if first and not is_vacant and identity.belongs(copy, first):
            return copy
        if is_vacant and self._is_free(identity.second_id(copy.id)):
            return copy
        spare = identity.spare_ids(copy)
        self._ask(spare)
        groups = [self.reports[name] for name in (*spare, copy.id) if name in self.reports]
        if home := next((group for group in groups if identity.belongs(copy, group)), None):
            return identity.renamed(copy, home.id)
        if is_vacant or copy.withdrawn:
            return copy
        return identity.displaced(copy, {name: self._is_free(name) for name in spare}, groups)

    def _is_free(self, identifier: str) -> bool:
        return identifier not in self.reports and identifier not in self._entries

    def _ask(self, ids: Iterable[str]) -> None:
        if unknown := set(ids) - self._asked:
            self._asked |= unknown
            self._load(self._overlay.holding(unknown))

    def _load(self, entries: Iterable[Entry]) -> None:
        # After a kill on a server, two entries may hold one report. The later is right, and settling mends the other.
        for entry in sorted(entries, key=lambda entry: -entry.sequence):
            if entry.id not in self._entries:
                self._entries[entry.id] = entry
                for report in reports_of(entry):
                    if report.id not in self.holders:
                        self.holders[report.id] = entry
                        self.reports.setdefault(report.id, report)

    def _load_around(self, ids: Collection[str]) -> None:
        keys: dict[Anchor, set[str]] = defaultdict(set)
        for identifier in ids:
            report, holder = self.reports.get(identifier), self.holders.get(identifier)
            own = anchor(report) if report else Anchor.NONE
            shared = {*(report.citation.keys if report else ()), *(holder.duplicate_keys if holder else ())}
            for other in Anchor:
                if other is not own or own is Anchor.NONE:
                    keys[other] |= shared
        self._load(self._overlay.sharing(keys))
        if partners := {i for ruled in self._decisions.together if any(i in ids for i in ruled) for i in ruled}:
            self._load(self._overlay.holding(partners))

    def _linked(self, ids: set[str], links: Iterable[Pair]) -> set[str]:
        """These reports, with all that are joined to them by a link or by their stored entry."""
        neighbours: dict[str, set[str]] = defaultdict(set)
        for one, other in (*links, *((name, holder.id) for name, holder in self.holders.items())):
            neighbours[one].add(other)
            neighbours[other].add(one)
        reached, frontier = set(ids), set(ids)
        while frontier := {other for one in frontier for other in neighbours[one]} - reached:
            reached |= frontier
        return reached

    def _grow(self, clusterer: Clusterer) -> tuple[set[str], dict[Pair, Comparison]]:
        explored = {*self.reports, *self.holders, *self._entries}
        self._load_around(explored)
        involved = {*explored, *self.reports}  # Also those whose link to a changed report has just gone.
        while True:
            self._load_around(involved - explored)
            explored, links = involved, clusterer.links(self.reports)
            if (involved := self._linked(explored, links)) == explored:
                return involved, {ids: verdict for ids, verdict in links.items() if ids[0] in involved}

    def settle(self) -> tuple[list[Entry], list[Cluster]]:
        """The entries to write. A report's new entry comes before its old one, so that a kill never loses it."""
        clusterer = Clusterer(self._decisions)
        involved, links = self._grow(clusterer)
        clusters = clusterer.clusters({i: report for i, report in self.reports.items() if i in involved}, links)
        former_ids = self._former_ids()
        entries = {}
        for cluster in clusters:
            entry = assemble(cluster, (i for report in cluster.reports for i in former_ids.get(report.id, ())))
            entries[entry.id] = self._continued(entry, cluster)
        absorbed = {alias for entry in entries.values() if not entry.deleted for alias in entry.aliases}
        for old in self._entries.values():
            if old.id in involved and old.id not in entries and (old.copies or old.id in absorbed):
                entries[old.id] = tombstone(old, Fate.MERGED if old.id in absorbed else Fate.REMOVED)
        changed = [entry for entry in entries.values() if not self._is_stored(entry)]
        return sorted(doubts.flagged(self._overlay, changed), key=self._loses_reports), clusters

    def _former_ids(self) -> dict[str, set[str]]:
        """By the report that inherits them: ids whose own copies were removed while the record lived on."""
        inherited: dict[str, set[str]] = defaultdict(set)
        for former, now in self._renamed.items():
            inherited[now].add(former)
        for old in self._entries.values():
            if len(old.copies) > 1 or old.aliases:
                names = (self._renamed.get(copy.id, copy.id) for copy in old.copies)
                heirs = [name for name in names if (report := self.reports.get(name)) and report.record]
                aliases = set(old.aliases) - dois(copies_of(old)) - {old.record.pmid}
                if heirs and (lapsed := {old.id, *aliases} - self.reports.keys() - self._renamed.keys()):
                    inherited[min(heirs)] |= lapsed
        return inherited

    def _continued(self, entry: Entry, cluster: Cluster) -> Entry:
        """Keep what the stored entries already know: the annotation of the same text, or a deleted record's title."""
        holders = [self.holders[report.id] for report in cluster.reports if report.id in self.holders]
        for old in holders:
            if entry.deleted and old.id == entry.id:
                return replace(entry, record=tombstone(old, Fate.WITHDRAWN).record)
            if old.annotation and _annotator_input(old.record) == _annotator_input(entry.record):
                return entry if entry.deleted else replace(entry, annotation=old.annotation)
        if any(map(_is_admitted, holders)):  # Whatever the model makes of the new text, the record stays.
            return replace(entry, copies=tuple(replace(copy, screened=False) for copy in entry.copies))
        return entry

    def _is_stored(self, entry: Entry) -> bool:
        old = self._entries.get(entry.id)
        return old is not None and doubts.without_flag(old) == replace(
            entry, sequence=old.sequence, annotation=old.annotation
        )

    def _loses_reports(self, entry: Entry) -> bool:
        old = self._entries.get(entry.id)
        return old is not None and not {copy.id for copy in old.copies} <= {copy.id for copy in entry.copies}

"""The index as its writer must see it: the last commit, with the entries still on their way laid over it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from enum import StrEnum

from msgspec.structs import replace

from picodex.engine.fields import Key
from picodex.engine.plan import Plan, Terms, all_of
from picodex.engine.protocol import Snapshot, Writer
from picodex.entries import Entry
from picodex.indexer.duplicates.citations import CROWD
from picodex.schema.documents import decode_entry


class Anchor(StrEnum):
    """What fixes a report's identity. Stored as a flag, so that reports which can never merge are not fetched."""

    PMID = "has-pmid"
    OWN_ID = "has-own-id"
    NONE = "has-no-id"


def stored_sharing(snapshot: Snapshot, keys: set[str], *conditions: Plan) -> list[Entry]:
    """The live entries that have one of these duplicate keys. A key that a crowd shares is passed over."""

    def plan() -> Plan:
        return all_of(Terms(Key.DUPLICATE_KEY, (*keys,)), *conditions)

    if not keys or not (count := snapshot.count(plan())):
        return []
    if count > CROWD:
        commonest = snapshot.tally(plan(), Key.DUPLICATE_KEY, len(keys) + CROWD)
        keys = keys - {key for key, holders in commonest.items() if holders > CROWD}
    return list(map(decode_entry, snapshot.entries(plan())))


class Overlay:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._open = ExitStack()
        self.snapshot = self._open.enter_context(writer.snapshot())
        self.sequence = self._committed = self.snapshot.sequence()
        self._pending: dict[str, Entry] = {}
        self._pending_with: dict[str, set[str]] = defaultdict(set)  # By alias or duplicate key.
        self._anchors = {anchor for anchor in Anchor if self.snapshot.count(Terms(Key.FLAG, (anchor,)))}
        # A server may hold documents of a run that was killed before its first commit.
        self._is_blank = not (self._committed or self._anchors)

    def close(self) -> None:
        self._open.close()

    def stage(self, entry: Entry) -> Entry:
        """Number an entry that is about to be written."""
        self.sequence += 1
        entry = replace(entry, sequence=self.sequence)
        self.remember(entry)
        return entry

    def remember(self, entry: Entry) -> None:
        self._pending[entry.id] = entry
        self._anchors.update(anchor for anchor in Anchor if anchor in entry.flags)
        for key in (*entry.aliases, *entry.duplicate_keys):
            self._pending_with[key].add(entry.id)

    def committed(self, sequence: int) -> None:
        """Everything staged up to `sequence` is now in the writer's snapshots."""
        self._open.close()
        self.snapshot = self._open.enter_context(self._writer.snapshot())
        self._is_blank = self._is_blank and not sequence
        waiting = [entry for entry in self._pending.values() if entry.sequence > sequence]
        self._pending.clear()
        self._pending_with.clear()
        for entry in waiting:
            self.remember(entry)

    def holding(self, ids: Collection[str]) -> list[Entry]:
        """The entries that have, or have taken in, any of these ids. Tombstones are among them."""
        stored = [*self.snapshot.get(ids), *self.snapshot.get(ids, Key.ALIAS)] if ids and not self._is_blank else []
        pending = {*(i for i in ids if i in self._pending), *self._pending_ids(ids)}
        return self._current(map(decode_entry, stored), pending)

    def sharing(self, keys: dict[Anchor, set[str]]) -> list[Entry]:
        """For each anchor, the live entries with it that have one of its duplicate keys."""
        stored: list[Entry] = []
        pending: set[str] = set()
        for anchor in self._anchors:
            if wanted := {key for key in keys.get(anchor, ()) if len(self._pending_with.get(key, ())) <= CROWD}:
                pending.update(i for i in self._pending_ids(wanted) if anchor in self._pending[i].flags)
                stored += () if self._is_blank else stored_sharing(self.snapshot, wanted, Terms(Key.FLAG, (anchor,)))
        return self._current(stored, pending)

    def _pending_ids(self, keys: Iterable[str]) -> set[str]:
        return {identifier for key in keys for identifier in self._pending_with.get(key, ())}

    def _current(self, stored: Iterable[Entry], pending: Iterable[str]) -> list[Entry]:
        entries = {entry.id: entry for entry in stored if entry.id not in self._pending}
        return [*entries.values(), *(self._pending[identifier] for identifier in pending)]

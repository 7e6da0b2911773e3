"""From records to their studies. Studies are worked out when they are asked for, so they never go stale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from more_itertools import chunked
from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import Exists, Terms, any_of
from picodex.engine.protocol import Snapshot
from picodex.formats.fields.identifiers import registry_numbers
from picodex.indexer.names import current
from picodex.indexer.studies.links import Links, read_links
from picodex.indexer.studies.numbers import own_numbers, preference
from picodex.schema.documents import decode_entry

_BATCH = 1000


class Study(Struct, frozen=True):
    """One trial. Its name is its best-known registry number, or else the id of its earliest record."""

    name: str
    registry_ids: tuple[str, ...]
    records: tuple[str, ...]  # All that the index has of it, the earliest first.


class Studies:
    """The studies of one snapshot. It remembers those that it has worked out."""

    def __init__(self, snapshot: Snapshot, links: Links | None = None) -> None:
        self._snapshot = snapshot
        self.links = links or read_links(snapshot)
        self._partners = self.links.partners()
        self._numbers: dict[str, frozenset[str]] = {}  # By record.
        self._years: dict[str, int] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)  # By number.
        self._followed: set[str] = set()
        self._studies: dict[str, Study] = {}  # By record.

    def of(self, ids: Iterable[str]) -> dict[str, Study]:
        """The study of each id that a live record has."""
        found: dict[str, Study] = {}
        for batch in chunked(ids, _BATCH):
            self._load(set(batch))
            found |= {name: self._study(name) for name in batch if name in self._numbers}
        return found

    def is_linked(self, identifier: str) -> bool:
        return identifier in self._partners

    def all(self) -> Iterator[Study]:
        """Each study that has a registry number or a link, once."""
        plan = any_of(Exists(Key.STUDY), Terms(Key.ID, tuple(self._partners)))
        for batch in chunked(sorted(self._snapshot.ids(plan)), _BATCH):
            for name, study in self.of(batch).items():
                if name == study.records[0] and (study.registry_ids or len(study.records) > 1):
                    yield study

    def _load(self, ids: set[str]) -> None:
        """Read the records, and all that a number or a link leads to from them."""
        ids, numbers = ids - self._numbers.keys(), set[str]()
        while ids or numbers:
            stored = [*self._snapshot.get(ids), *(self._snapshot.get(numbers, Key.STUDY) if numbers else ())]
            self._followed |= numbers
            ids, numbers = set(), set()
            for entry in map(decode_entry, stored):
                if entry.deleted or entry.id in self._numbers:
                    continue
                own = self._numbers[entry.id] = frozenset() if entry.id in self.links.unlinked else own_numbers(entry)
                self._years[entry.id] = entry.record.year or 9999
                for number in own:
                    self._holders[number].add(entry.id)
                numbers |= own - self._followed
                ids.update(self._partners.get(entry.id, ()))

    def _study(self, identifier: str) -> Study:
        if identifier in self._studies:
            return self._studies[identifier]
        members, numbers, frontier = {identifier}, set[str](), {identifier}
        while frontier:
            further = {number for member in frontier for number in self._numbers[member]} - numbers
            reached = {other for member in frontier for other in self._partners.get(member, ()) if other in self._years}
            frontier = reached.union(*(self._holders[number] for number in further)) - members
            members |= frontier
            numbers |= further
        records = tuple(sorted(members, key=lambda member: (self._years[member], member)))
        registry_ids = tuple(sorted(numbers, key=preference))
        # An unlinked registration's id is still the name of the study that it has left.
        is_taken = records[0] in self.links.unlinked and registry_numbers(records[0])
        lone_name = f"{records[0]} (unlinked)" if is_taken else records[0]
        study = Study(registry_ids[0] if registry_ids else lone_name, registry_ids, records)
        self._studies |= dict.fromkeys(records, study)
        return study


def studies_of(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Study]:
    """The study of each id or former id. An id that no live record has is left out."""
    now = {name: entry.id for name, entry in current(snapshot, ids) if entry and not entry.deleted}
    studies = Studies(snapshot).of(now.values())
    return {name: studies[identifier] for name, identifier in now.items()}

"""Which records a saved search has handed over before, whatever their ids are now, and what became of them."""

from collections.abc import Iterable

from picodex.engine.protocol import Snapshot
from picodex.entries import Entry, Fate
from picodex.formats.fields.identifiers import find_doi
from picodex.indexer.names import current
from picodex.review.history import Alert, Delivered, Run


def other_ids(entry: Entry) -> tuple[str, ...]:
    """A DOI is no id: chapters and conference abstracts share one, and the second would never be delivered."""
    return tuple(alias for alias in entry.aliases if not find_doi(alias))


class Deliveries:
    def __init__(self, snapshot: Snapshot, runs: Iterable[Run]) -> None:
        self._snapshot = snapshot
        records: dict[str, Delivered] = {}
        reported: set[tuple[str, str]] = set()
        for run in runs:
            if run.delivered:
                records |= {record.id: record for record in run.new}
                reported.update((alert.id, alert.event) for alert in run.alerts)

        self._seen = set(records)
        self.alerts: list[Alert] = []
        for name, entry in current(snapshot, records):
            if entry is None or entry.deleted:
                # Only then does a former id stand for it. Otherwise a merge was undone, and that is another record.
                successors = (found for _, found in current(snapshot, records[name].other_ids))
                entry = next((found for found in successors if found and not found.deleted), entry)
            if entry and not entry.deleted:
                self._seen.add(entry.id)
            if event := _event(records[name], entry):
                self.alerts.append(Alert(name, records[name].title, event, (name, event) not in reported))

    def new(self, ids: Iterable[str]) -> tuple[Delivered, ...]:
        unseen = current(self._snapshot, (name for name in ids if name not in self._seen))
        return tuple(
            Delivered(name, entry.record.title, entry.record.year, other_ids(entry), entry.record.retracted)
            for name, entry in unseen
            if entry
        )


def _event(delivered: Delivered, entry: Entry | None) -> str:
    if entry is None:
        return "not in this index"
    if entry.deleted:
        return str(entry.fate or Fate.WITHDRAWN)
    return "retracted" if entry.record.retracted and not delivered.retracted else ""

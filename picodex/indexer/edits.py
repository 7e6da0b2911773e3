"""Changes that the user asks for by hand: removing records, and ruling on duplicates."""

from collections.abc import Collection, Sequence
from itertools import product

from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, Terms
from picodex.entries import Copy
from picodex.errors import NotFoundError, UsageError
from picodex.indexer.duplicates.clustering import pair
from picodex.indexer.duplicates.copies import NUMBERED_FILES, PUBMED, detached
from picodex.indexer.duplicates.doubts import merge_barrier
from picodex.indexer.duplicates.entries import reports_of
from picodex.indexer.duplicates.incremental import Edit
from picodex.indexer.metadata import FileRead, Query
from picodex.indexer.names import find_record
from picodex.indexer.run import Run


def remove_records(run: Run, names: Collection[str]) -> None:
    entries = [find_record(run.overlay.snapshot, name) for name in names]
    copies = [copy for entry in entries for copy in entry.copies]
    for origin, file in run.ledger.files.items():
        file.depleted |= any(_may_have_given(origin, file, copy) for copy in copies)
    run.commit()  # First, so that the ledger never claims a record that is gone.
    run.rework([entry.id for entry in entries], lambda _: [])


def _may_have_given(origin: str, file: FileRead, copy: Copy) -> bool:
    if copy.origin == NUMBERED_FILES:
        return copy.revision == file.revision
    return copy.origin == origin or (copy.source in file.records and not file.revision)


def remove_sources(run: Run, sources: set[str]) -> None:
    """Take out the sources' copies. A record that another source also has stays, as that source gives it."""
    snapshot = run.overlay.snapshot
    for source in sorted(sources):
        if not (
            source in run.sources.sources
            or run.sources.followed(source)
            or (source == PUBMED and run.sources.feed)
            or snapshot.count(Terms(Key.SOURCE, (source,)))
        ):
            known = ", ".join(snapshot.tally(EVERYTHING, Key.SOURCE, 20)) or "none"
            raise NotFoundError(f"The index has no source {source}; it has {known}.")
    holders = list(snapshot.ids(Terms(Key.SOURCE, tuple(sources))))
    for origin, file in list(run.ledger.files.items()):
        if not sources.isdisjoint(file.records):
            file.depleted, file.records = True, {name: n for name, n in file.records.items() if name not in sources}
            if not file.records:
                del run.ledger.files[origin]
    for source in sources:
        run.sources.sources.pop(source, None)
        for query in run.sources.followed(source):
            forget(run, query)
    run.sources.unfinished = {o: file for o, file in run.sources.unfinished.items() if file.source not in sources}
    run.sources.feed = None if PUBMED in sources else run.sources.feed
    run.commit()
    run.rework(holders, lambda copies: [copy for copy in copies if copy.source not in sources])


def forget(run: Run, query: Query) -> None:
    """Stop following a search. Its records stay."""
    run.sources.queries.remove(query)
    run.keep_metadata(query.fetched_key, lambda: None)


def split(run: Run, name: str) -> set[str]:
    """Take the report with this id out of its record. Returns the ids concerned."""
    entry = find_record(run.overlay.snapshot, name)
    members = {copy.id for copy in entry.copies}
    leaving = name if name in members else entry.id
    if len(members) == 1:
        if len(entry.sources) > 1:
            raise UsageError(f"{', '.join(entry.sources)} all give the id {entry.id}; name one with --source.")
        raise UsageError(f"Record {entry.id} is not merged with another.")
    return _rule_apart(run, {leaving}, members - {leaving})


def keep_apart(run: Run, one: str, other: str) -> set[str]:
    """Two records, or two reports in one record, are different."""
    first, second = find_record(run.overlay.snapshot, one), find_record(run.overlay.snapshot, other)
    members = [{copy.id for copy in entry.copies} for entry in (first, second)]
    if first.id != second.id:
        return _rule_apart(run, members[0], members[1])
    if one == other or not {one, other} <= members[0]:
        raise UsageError(f"{one} and {other} name the same report; `picodex duplicates list` shows each one's id.")
    return _rule_apart(run, {one}, {other})


def detach(run: Run, name: str, source: str) -> set[str]:
    """Take one source's copies out of a record, even if they carry the record's own id."""
    entry = find_record(run.overlay.snapshot, name)
    if source not in entry.sources or len(entry.sources) == 1:
        raise UsageError(f"Record {entry.id} comes from {', '.join(entry.sources)}, so {source} cannot be split off.")
    staying = {copy.id for copy in entry.copies if copy.source != source}
    run.decisions.detached |= {
        (source, copy.id) for copy in entry.copies if copy.source == source and copy.id in staying
    }

    def renamed(copies: Sequence[Copy]) -> list[Copy]:
        return [detached(copy) if (copy.source, copy.id) in run.decisions.detached else copy for copy in copies]

    leaving = {copy.id for copy in renamed(entry.copies) if copy.source == source}
    return _rule_apart(run, leaving, staying, renamed)


def _rule_apart(run: Run, these: set[str], those: set[str], edit: Edit = list) -> set[str]:
    pairs = {pair(one, other) for one, other in product(these, those)}
    run.decisions.together -= pairs
    run.decisions.apart |= pairs
    run.rework(these | those, edit)
    return these | those


def merge(run: Run, one: str, other: str) -> set[str]:
    first, second = find_record(run.overlay.snapshot, one), find_record(run.overlay.snapshot, other)
    if first.id == second.id:
        raise UsageError(f"{one} and {other} are already one record.")
    if reason := merge_barrier(first, second):
        raise UsageError(f"{one} and {other} cannot be merged, since {reason}; `picodex remove` takes one out.")
    run.decisions.apart -= {pair(a.id, b.id) for a, b in product(reports_of(first), reports_of(second))}
    run.decisions.together.add(pair(first.id, second.id))
    run.rework({first.id, second.id})
    return {first.id, second.id}

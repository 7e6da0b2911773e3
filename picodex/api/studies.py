"""Studies: the registrations and papers that report one trial. Only `link_records` and `unlink_records` write."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import chunked, map_reduce
from msgspec import Struct, json
from msgspec.structs import replace

from picodex.api.export import stored_row
from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, Terms
from picodex.engine.protocol import Snapshot
from picodex.errors import NotFoundError, UsageError
from picodex.formats import Row
from picodex.indexer.duplicates.audit import Cited, cited
from picodex.indexer.duplicates.clustering import pair
from picodex.indexer.metadata import put_metadata
from picodex.indexer.names import current, find_record, find_records, from_source
from picodex.indexer.studies.grouping import Studies, Study
from picodex.indexer.studies.links import Links, read_links
from picodex.indexer.studies.proposals import Proposal, proposals
from picodex.query.hits import Hit
from picodex.records import Record
from picodex.schema.documents import decode_entry

if TYPE_CHECKING:
    from picodex.api.search import View

_BATCH = 1000


class StudyRecords(Struct, frozen=True):
    """A study, with enough of each record to recognise it."""

    name: str
    registry_ids: tuple[str, ...]
    records: list[Cited]


class _Numbers(Struct):
    id: str
    registry_ids: tuple[str, ...] = ()


class _Numbered(Struct):
    """What it takes of an Entry to find its study."""

    record: _Numbers


_decode_numbers = json.Decoder(_Numbered).decode


def list_studies(location: str | Path, names: Iterable[str] | str = ()) -> Iterator[StudyRecords]:
    """The studies of these records or registry numbers. With none, each study that has a registry number or a link."""
    names = [names] if isinstance(names, str) else list(names)
    with _viewing(location) as view:
        yield from studies_named(view.snapshot, names)


def studies_named(snapshot: Snapshot, names: list[str]) -> Iterator[StudyRecords]:
    """`list_studies` for an open view."""
    studies = Studies(snapshot)
    return _described(snapshot, dict.fromkeys(studies.of(_ids(snapshot, names)).values()) if names else studies.all())


def propose_links(
    location: str | Path, names: Iterable[str] | str = (), *, source: str | None = None
) -> Iterator[Proposal]:
    """Records that probably report one trial, though one of them has no registry number.

    It looks for partners of the named records, or of all that a source gave, or else of every record.
    """
    names = [names] if isinstance(names, str) else list(names)
    if names and source:
        raise UsageError("Give either the ids of records or --source, not both.")
    with _viewing(location) as view:
        plan = from_source(view.snapshot, source) if source else EVERYTHING
        entries = view.snapshot.entries(Terms(Key.ID, tuple(_ids(view.snapshot, names))) if names else plan)
        yield from proposals(view.snapshot, view.vocabulary, map(decode_entry, entries))


def link_records(location: str | Path, one: str, other: str) -> list[StudyRecords]:
    """Declare that two records report one trial, which joins their studies. Returns the study that results."""
    with _ruling(location) as (snapshot, links):
        first, second = (_member(snapshot, name) for name in (one, other))
        if first == second:
            raise UsageError(f"{one} and {other} name the same record; give two records to link.")
        # Linking a record back to the study that it had left lets its registry numbers count again.
        restored = replace(links, unlinked=links.unlinked - {first, second})
        if len(set(Studies(snapshot, restored).of((first, second)).values())) == 1:
            links.unlinked = restored.unlinked
        links.linked.add(pair(first, second))
        links.apart.discard(pair(first, second))
    return list(list_studies(location, [first]))


def unlink_records(location: str | Path, one: str, other: str | None = None) -> list[StudyRecords]:
    """Take a record out of its study, or with `other` declare that two records report different trials.

    If the two are in one study, the first leaves it. Returns the studies that result.
    """
    with _ruling(location) as (snapshot, links):
        leaving = find_record(snapshot, one).id

        def companions() -> list[str]:
            return [name for name in Studies(snapshot, links).of([leaving])[leaving].records if name != leaving]

        others = [_member(snapshot, other)] if other else companions()
        if not others or leaving in others:
            raise UsageError(f"Record {one} is not linked to another; give two different records to keep them apart.")
        pairs = {pair(leaving, name) for name in others}
        links.apart |= pairs
        links.linked -= pairs
        if set(others) & set(companions()):
            links.linked = {ids for ids in links.linked if leaving not in ids}
        if set(others) & set(companions()):
            links.unlinked.add(leaving)
    return list(list_studies(location, [leaving, *others]))


def with_studies(snapshot: Snapshot, rows: Iterable[Row], *, by_study: bool = False) -> Iterator[Row]:
    """The rows with their `study` column, which is empty for a paper that has no registry number and no link.

    With `by_study`, every row has its study's name, and a study's rows follow the first of them.
    """
    if by_study:
        yield from _grouped(with_studies(snapshot, rows))
        return
    links = read_links(snapshot)
    for batch in chunked(rows, _BATCH):
        yield from _named(batch, [row.record for row in batch], Studies(snapshot, links))


def stored_rows(
    snapshot: Snapshot, stored: Iterable[tuple[bytes, dict[str, object]]], *, by_study: bool = False
) -> Iterator[Row]:
    """`with_studies` for entries as they are stored, each with its further columns.

    A row is made only when it is wanted, because a whole batch of them would not stay in the processor's cache.
    """
    if by_study:
        yield from _grouped(stored_rows(snapshot, stored))
        return
    links = read_links(snapshot)
    for batch in chunked(stored, _BATCH):
        # An entry's JSON leaves out empty fields.
        records = [_decode_numbers(entry).record for entry, _ in batch if links.linked or b"registry_ids" in entry]
        yield from _named(starmap(stored_row, batch), records, Studies(snapshot, links))


def _named(rows: Iterable[Row], records: Iterable[Record | _Numbers], studies: Studies) -> Iterator[Row]:
    """`records` has at least those of the rows that may be in a study. New `studies` each time keep memory flat."""
    found = studies.of(record.id for record in records if record.registry_ids or studies.is_linked(record.id))
    for row in rows:
        study = found.get(row.record.id)
        yield _in_study(row, study.name) if study and (study.registry_ids or len(study.records) > 1) else row


def hits_by_study(snapshot: Snapshot, hits: Iterable[Hit]) -> dict[Study, list[Hit]]:
    """The studies in the order of their best hits."""
    hits = list(hits)
    studies = Studies(snapshot).of(hit.id for hit in hits)
    return dict(map_reduce(hits, lambda hit: studies[hit.id]))


def _in_study(row: Row, name: str) -> Row:
    return replace(row, columns={**row.columns, "study": name})


def _grouped(rows: Iterable[Row]) -> Iterator[Row]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        name = str(row.columns.get("study") or row.record.id)
        groups.setdefault(name, []).append(_in_study(row, name))
    return (row for group in groups.values() for row in group)


def _ids(snapshot: Snapshot, names: list[str]) -> list[str]:
    entries, absent = find_records(snapshot, names)
    if absent:
        raise NotFoundError(f"The index has no record {absent[0]}.")
    return [entry.id for entry in entries]


def _member(snapshot: Snapshot, name: str) -> str:
    """The record with this name, or a record of the study with this name."""
    studies = Studies(snapshot).of(entry.id for entry in find_records(snapshot, [name])[0])
    named = [record for record, study in studies.items() if name.strip().upper() in map(str.upper, study.registry_ids)]
    return named[0] if named else find_record(snapshot, name).id


def _described(snapshot: Snapshot, studies: Iterable[Study]) -> Iterator[StudyRecords]:
    for batch in chunked(studies, _BATCH):
        entries = current(snapshot, (name for study in batch for name in study.records))
        records = {name: cited(entry.record, entry.sources) for name, entry in entries if entry}
        yield from (StudyRecords(s.name, s.registry_ids, [records[name] for name in s.records]) for s in batch)


@contextmanager
def _viewing(location: str | Path) -> Iterator["View"]:
    from picodex.api.search import open_index  # That module imports this one.

    with open_index(location) as index, index.view() as view:
        yield view


@contextmanager
def _ruling(location: str | Path) -> Iterator[tuple[Snapshot, Links]]:
    from picodex.indexer.run import writing  # Searches import this module, and need nothing of the indexer's.

    with writing(location, create=False) as (_, writer), writer.snapshot() as snapshot:
        links = read_links(snapshot)
        yield snapshot, links
        put_metadata(writer, links)
        writer.commit()

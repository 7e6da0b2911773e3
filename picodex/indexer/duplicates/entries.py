"""From a cluster of reports to its entry, and back."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from picodex.entries import Copy, Entry, Fate, standing
from picodex.formats.fields.identifiers import registry_numbers
from picodex.indexer.duplicates.clustering import Cluster, Clusterer, CopyGroup
from picodex.indexer.duplicates.copies import (
    FEEDS,
    NUMBERED_FILES,
    baseline_year,
    content,
    copies_of,
    in_order,
    merged_record,
    times_given,
)
from picodex.indexer.duplicates.identity import SUFFIX
from picodex.indexer.duplicates.overlay import Anchor
from picodex.indexer.metadata import Decisions
from picodex.records import Record

SEVERAL_COPIES = "several-copies"


def baseline_flag(year: int) -> str:
    """Marks the records whose latest numbered PubMed file is of that year."""
    return f"baseline-{year}"


def feed_flag(source: str) -> str:
    """Marks the records that the source's numbered files or its service gave."""
    return f"feed-{source}"


def anchor(report: CopyGroup) -> Anchor:
    return Anchor.OWN_ID if report.own_id else Anchor.PMID if report.pmid else Anchor.NONE


def reports_of(entry: Entry) -> list[CopyGroup]:
    copies: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies_of(entry):
        copies[copy.id].append(copy)
    return [CopyGroup(identifier, held) for identifier, held in copies.items()]


def dois(copies: Iterable[Copy]) -> set[str]:
    return {content(copy).doi for copy in standing(copies)} - {""}


def study_ids(record: Record) -> tuple[str, ...]:
    """Each number as given, and without a country's suffix or a network's prefix."""
    return tuple(dict.fromkeys((*record.registry_ids, *registry_numbers("; ".join(record.registry_ids)))))


def assemble(cluster: Cluster, former_ids: Iterable[str] = ()) -> Entry:
    """The entry, with no annotation or sequence number yet."""
    first = min(cluster.reports, key=lambda report: report.precedence)
    if len(cluster.reports) == 1:
        copies, record = list(first.copies), first.record
    else:
        copies = in_order(copy for report in cluster.reports for copy in report.copies)
        record = merged_record(first.id, copies)
    if record is None:
        return Entry(Record(first.id), copies=tuple(copies), deleted=True, fate=Fate.WITHDRAWN)

    live = standing(copies)
    flags: set[str] = {anchor(report) for report in cluster.reports}
    flags.update(baseline_flag(baseline_year(copy.revision)) for copy in live if copy.origin == NUMBERED_FILES)
    flags.update(feed_flag(copy.source) for copy in live if copy.origin in FEEDS)
    if len(live) > 1 or times_given(live).total() > 1:
        flags.add(SEVERAL_COPIES)
    aliases = {*(report.id for report in cluster.reports), *dois(copies), *former_ids}
    if SUFFIX not in first.id:  # Otherwise its PMID is the id of another record.
        aliases.add(record.pmid)
    return Entry(
        record,
        copies=tuple(replace(copy, record=None) if copy.record == record else copy for copy in copies),
        aliases=tuple(sorted(aliases - {first.id, ""})),
        study_ids=study_ids(record),
        duplicate_keys=tuple(sorted({key for report in cluster.reports for key in report.citation.keys})),
        flags=tuple(sorted(map(str, flags))),
        merges=tuple(sorted(cluster.merges, key=lambda merge: (merge.id, merge.other))),
    )


def upgraded(entry: Entry) -> Entry:
    """An entry of format 1, with the keys and flags that it would be given now. It is not merged or split anew."""
    if entry.deleted or not entry.copies:
        return entry
    now = assemble(Cluster(reports_of(entry)))
    return replace(entry, study_ids=study_ids(entry.record), duplicate_keys=now.duplicate_keys, flags=now.flags)


def separated(entry: Entry, decisions: Decisions) -> list[Entry]:
    """The entry; or its parts, if today's rules would not have merged them. The part with its id comes first."""
    if entry.deleted or not entry.merges:
        return [entry]
    reports, clusterer = {report.id: report for report in reports_of(entry)}, Clusterer(decisions)
    clusters = clusterer.clusters(reports, clusterer.links(reports))
    if len(clusters) == 1:
        return [entry]
    first, *others = sorted(clusters, key=lambda cluster: all(report.id != entry.id for report in cluster.reports))
    lapsed = set(entry.aliases) - reports.keys() - dois(copies_of(entry)) - {entry.record.pmid}
    return [replace(assemble(first, lapsed), sequence=entry.sequence), *map(assemble, others)]


def tombstone(entry: Entry, fate: Fate) -> Entry:
    """Enough to say what became of a record."""
    record = Record(entry.id, entry.record.title, year=entry.record.year)
    return Entry(record, aliases=() if fate is Fate.MERGED else entry.aliases, deleted=True, fate=fate)

"""What an index covers, and how fresh it is. `status` must be quick, so this imports little."""

import datetime
from collections.abc import Collection

from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING
from picodex.engine.protocol import Snapshot
from picodex.errors import NotFoundError
from picodex.indexer.duplicates.copies import PUBMED, file_revision
from picodex.indexer.metadata import Feed, Ledger, Models, Query, Sources, SourceState, read_metadata
from picodex.schema.catalogue import read_manifest

_MOST_SOURCES = 10_000
_FILES_NAMED = 3


class SourceCoverage(Struct, frozen=True):
    name: str
    records: int  # A merged record counts for each of its sources.
    newest: str  # The newest publication date, which may be only a year or a month.
    read_at: str  # When it last brought something new.
    trials_only: bool  # Some of it was read under --trials-only.
    scope: str  # What part of the source the index holds, in words fit for a report.
    followed: bool  # `sync` keeps it up to date.
    current_to: str  # The day up to which it is known to be complete; empty if a first sync is unfinished.
    synced_at: str  # When a sync of it last ended well; empty if none has.
    files: list[str]  # The names of the files that were imported into it.


class Coverage(Struct, frozen=True):
    records: int
    sources: list[SourceCoverage]
    queries: list[Query]
    pubmed_files: Feed | None
    whole_pubmed: bool  # The baseline and every update file that was listed, with no filter.
    unfinished_files: list[str]
    rejected: int
    vocabulary: str
    annotator: str
    warnings: list[str]  # What keeps the index from being what it seems.

    def stale(self, days: int, sources: Collection[str] = ()) -> list[SourceCoverage]:
        """The sources whose data is older than `days`.

        Unless `sources` are named, those that `sync` follows are judged, or else the freshest one.
        """
        if unknown := set(sources) - {source.name for source in self.sources}:
            raise NotFoundError(f"The index has no source {', '.join(sorted(unknown))}.")
        judged = [source for source in self.sources if (source.name in sources if sources else source.followed)]
        judged = judged or sorted(self.sources, key=lambda source: source.current_to)[-1:]
        today = datetime.datetime.now(datetime.UTC).date()
        oldest_allowed = datetime.date.fromordinal(max(1, today.toordinal() - days)).isoformat()
        return [source for source in judged if source.current_to < oldest_allowed]


def _latest_day(state: SourceState) -> str:
    """A record that gives only its year or month may be as new as the day on which it was read."""
    ending = {len("2020"): "-12-31", len("2020-01"): "-28"}.get(len(state.newest), "")
    return min(state.newest + ending or state.read_at, state.read_at or state.newest + ending)[:10]


def coverage(snapshot: Snapshot) -> Coverage:
    manifest, metadata = read_manifest(snapshot), read_metadata(snapshot, Sources)
    counts = snapshot.tally(EVERYTHING, Key.SOURCE, _MOST_SOURCES)
    followed = {*(query.service for query in metadata.queries), *([PUBMED] if metadata.feed else [])}
    names = sorted({*counts, *followed}, key=lambda name: (-counts.get(name, 0), name))
    imported = _imported(read_metadata(snapshot, Ledger), metadata.feed)
    sources = [_source(name, counts.get(name, 0), metadata, imported.get(name, [])) for name in names]

    feed = metadata.feed
    warnings = [f"{file.name} was not read to its end; index it again." for file in metadata.unfinished.values()]
    if feed and not feed.is_complete:
        warnings.append(f"The copy of PubMed is unfinished: it holds {_feed_scope(feed)}.")
    warnings += (f"The first sync of {_described(q)} is unfinished." for q in metadata.queries if not q.checked_at)
    if metadata.rejected:
        warnings.append(f"Records rejected from the files read: {metadata.rejected:,}.")
    if read_metadata(snapshot, Models).mixed:
        warnings.append("Two releases' models have annotated the records; `picodex index --refresh` evens them out.")
    return Coverage(
        snapshot.count(EVERYTHING),
        sources,
        metadata.queries,
        feed,
        bool(feed and feed.is_complete and PUBMED not in metadata.filtered),
        [file.name for file in metadata.unfinished.values()],
        metadata.rejected,
        manifest.vocabulary_name if manifest else "",
        manifest.annotator if manifest else "",
        warnings,
    )


def _described(query: Query) -> str:
    return f'the {query.service} search "{query.text}"' if query.text else f"all of {query.service}"


def _imported(ledger: Ledger, feed: Feed | None) -> dict[str, list[str]]:
    """Each source's files, apart from those of NLM's that `sync` accounts for."""
    synced = file_revision(feed.year, feed.applied) if feed else 0
    names: dict[str, list[str]] = {}
    for file in sorted(ledger.files.values(), key=lambda file: file.name):
        if file.source or not 0 < file.revision <= synced:
            for source in file.records:
                names.setdefault(source, []).append(file.name)
    return names


def _source(name: str, records: int, metadata: Sources, files: list[str]) -> SourceCoverage:
    state = metadata.sources.get(name, SourceState())
    queries = metadata.followed(name)
    scopes = [_described(query) + ("" if query.checked_at else " (unfinished)") for query in queries]
    # A narrow search may rightly bring nothing for weeks. PubMed's files never do, unless a mirror has stalled.
    days = [query.checked_at[:10] for query in queries]
    checks = [query.checked_at for query in queries]
    if name == PUBMED and (feed := metadata.feed):
        scopes.insert(0, _feed_scope(feed))
        days.append(_latest_day(state) if feed.has_baseline else "")
        checks.append(feed.checked_at)
    if scopes and files:
        scopes.append(_files_scope(files))
    scope = "; ".join(scopes) or "imported files only"
    return SourceCoverage(
        name,
        records,
        state.published,
        state.read_at,
        name in metadata.filtered,
        f"{scope}, without clear non-trials" if name in metadata.filtered else scope,
        bool(days),
        min(days, default=_latest_day(state)),
        max(checks, default=""),
        files,
    )


def _files_scope(files: list[str]) -> str:
    others = f" and {len(files) - _FILES_NAMED:,} more" if len(files) > _FILES_NAMED else ""
    return f"the imported {'file' if len(files) == 1 else 'files'} {', '.join(files[:_FILES_NAMED])}{others}"


def _feed_scope(feed: Feed) -> str:
    if not feed.year:
        return "none of PubMed's files yet"
    baseline = f"the {2000 + feed.year} baseline"
    if feed.applied < feed.baseline_files:
        return f"{feed.applied:,} of the {feed.baseline_files:,} files of {baseline}"
    if not feed.has_baseline:
        return f"{baseline} to file number {feed.applied}, and no update file"
    behind = "" if feed.is_complete else f" of {feed.listed}"
    return f"{baseline} and its update files to number {feed.applied}{behind}"

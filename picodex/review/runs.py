"""Running a saved search: what it matches now, what of that is new, and the state of the index that it met."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from picodex.engine.fields import Key
from picodex.engine.plan import Plan, Terms
from picodex.engine.protocol import Snapshot
from picodex.errors import UsageError
from picodex.indexer.coverage import SourceCoverage, coverage
from picodex.indexer.metadata import now
from picodex.query.context import SearchContext
from picodex.query.explain.summary import account
from picodex.query.search import Search
from picodex.review import describing
from picodex.review.deliveries import Deliveries
from picodex.review.history import IndexState, Run, SavedSearch, SourceHeld
from picodex.schema.catalogue import Manifest
from picodex.strategy.compile import Planner
from picodex.strategy.parse.parser import parse
from picodex.strategy.run import chosen_line, run


def planner_of(saved: SavedSearch, snapshot: Snapshot, context: SearchContext) -> Planner:
    strategy = parse(saved.strategy, context.vocabulary, saved.syntax)
    return Planner(strategy, snapshot, context.vocabulary, predicted=saved.predicted)


def last_line(planner: Planner) -> Plan:
    return planner.lines[chosen_line(planner, None)]


def make_run(
    saved: SavedSearch,
    earlier: Iterable[Run],
    snapshot: Snapshot,
    context: SearchContext,
    manifest: Manifest,
    *,
    location: str,
    number: int,
    only_new: bool,
    delivered: bool,
) -> Run:
    deliveries = Deliveries(snapshot, earlier)
    ids, details = _matches(saved, snapshot, context)
    return Run(
        number=number,
        date=now(),
        search=saved,
        index=_index_state(snapshot, manifest, location, ids),
        only_new=only_new,
        delivered=delivered,
        ids=ids,
        new=deliveries.new(ids),
        alerts=tuple(deliveries.alerts),
        **details,
    )


def _matches(saved: SavedSearch, snapshot: Snapshot, context: SearchContext) -> tuple[tuple[str, ...], dict[str, Any]]:
    """The ids, and those fields of a Run that depend on the kind of search."""
    if saved.question:
        try:
            search = Search(snapshot, context, saved.question)
            summary = account(search)
        except UsageError as error:
            raise UsageError(
                f"{error} To change the saved search, give it again with `picodex saved add {saved.name} --replace`, "
                "which keeps its runs and decisions."
            ) from error
        return tuple(match.id for match in search.ranked()), {
            "terms": tuple(describing.question_terms(summary)),
            "limits": tuple(describing.question_limits(saved.question, summary)),
            "warnings": summary.notes,
        }
    planner = planner_of(saved, snapshot, context)
    result = run(planner, None)
    return tuple(sorted(snapshot.ids(last_line(planner)))), {
        "lines": result.lines,
        "limits": tuple(describing.strategy_limits(planner.strategy)),
        "filters": tuple(describing.strategy_filters(planner.strategy)),
        "warnings": tuple(map(str, result.notices)),
    }


def _current_to(source: SourceCoverage) -> str:
    """Only a sync knows it. A file does not say when it was exported, nor does the day on which it was read."""
    if source.followed:
        return source.current_to
    return f"unknown; its newest record is dated {source.newest}" if source.newest else "unknown"


def _index_state(snapshot: Snapshot, manifest: Manifest, location: str, ids: tuple[str, ...]) -> IndexState:
    held = coverage(snapshot)
    matches = snapshot.tally(Terms(Key.ID, ids), Key.SOURCE, len(held.sources) or 1)
    return IndexState(
        location,
        held.records,
        tuple(SourceHeld(s.name, s.scope, s.records, _current_to(s), matches.get(s.name, 0)) for s in held.sources),
        held.whole_pubmed,
        manifest.vocabulary_name,
        manifest.vocabulary_fingerprint,
        manifest.annotator,
        version("picodex"),
        tuple(held.warnings),
    )

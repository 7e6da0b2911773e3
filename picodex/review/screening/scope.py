"""The records that a review draws on."""

from dataclasses import dataclass

from picodex.engine.fields import Key
from picodex.engine.plan import Plan, Terms
from picodex.engine.protocol import Snapshot
from picodex.query.context import SearchContext
from picodex.query.search import Search
from picodex.review.history import SavedSearch
from picodex.review.runs import last_line, planner_of
from picodex.strategy.tree import Strategy

# The stopping test is passed only when most of a set has been read, which nobody does of a larger one.
LARGEST_CLOSED = 50_000


@dataclass
class Scope:
    """A strategy's result, or all that passes a question's filters. It holds for one state of the index."""

    saved: SavedSearch
    strategy: Strategy | None
    plan: Plan
    size: int
    ids: frozenset[str] | None  # Only a closed set is listed.
    # A question's. It is worked out when first needed, since saving a decision must not wait.
    matches: Plan | None = None


def scope_of(saved: SavedSearch, snapshot: Snapshot, context: SearchContext) -> Scope:
    if saved.question:
        strategy, plan = None, Search(snapshot, context, saved.question).filter_plan
    else:
        planner = planner_of(saved, snapshot, context)
        strategy, plan = planner.strategy, last_line(planner)
    if (size := snapshot.count(plan)) > LARGEST_CLOSED:
        return Scope(saved, strategy, plan, size, None)
    ids = tuple(snapshot.ids(plan))
    # A strategy takes longer to run again than its ids do to look up.
    return Scope(saved, strategy, Terms(Key.ID, ids) if strategy else plan, size, frozenset(ids))

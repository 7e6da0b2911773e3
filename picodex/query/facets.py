"""Summaries of a whole result, counted by the engine from the matches' stored concepts."""

from msgspec import Struct

from picodex.engine.fields import Key, Number
from picodex.engine.plan import And, Terms
from picodex.engine.protocol import MOST_TALLIED
from picodex.query.search import Search
from picodex.schema.documents import ROLE_KEYS

_EVERY_YEAR = 300


class Count(Struct, frozen=True):
    value: str
    name: str
    count: int


class EvidenceMap(Struct, frozen=True):
    """`cells[i][o]` counts the matches annotated with that intervention and that outcome."""

    interventions: list[Count]
    outcomes: list[Count]
    cells: list[list[int]]


def _concepts(search: Search, tally: dict[str, int]) -> list[Count]:
    return [Count(concept, search.context.vocabulary.usual_name(concept), count) for concept, count in tally.items()]


def facet_counts(search: Search, limit: int = 10) -> dict[str, list[Count]]:
    """The commonest concepts of each facet, the designs, and the years in order.

    Designs and years are counted without their own filter, so that the other values can still be chosen.
    """
    filtered = {chosen.name for chosen in search.filters}
    together: dict[Key | Number, int] = dict.fromkeys(ROLE_KEYS.values(), limit)
    tallies: dict[Key | Number, dict[str, int]] = {}
    for field in (Key.DESIGN, Number.YEAR):
        if field in filtered:
            tallies[field] = search.snapshot.tally(search.without_filter(field), field, _EVERY_YEAR)
        else:
            together[field] = _EVERY_YEAR
    tallies.update(zip(together, search.snapshot.tallies(search.plan, together), strict=True))
    return {
        **{str(facet): _concepts(search, tallies[key]) for facet, key in ROLE_KEYS.items()},
        "design": [Count(design, design, count) for design, count in tallies[Key.DESIGN].items()],
        "year": [Count(year, year, count) for year, count in sorted(tallies[Number.YEAR].items())],
    }


def evidence_map(search: Search, interventions: int = 12, outcomes: int = 10) -> EvidenceMap:
    """`Question.annotated` with a cell's two concepts gives that cell's trials."""
    tallies = search.snapshot.tallies(search.plan, {Key.INTERVENTION: interventions, Key.OUTCOME: outcomes})
    rows, columns = (_concepts(search, tally) for tally in tallies)
    row_plans = (And((search.plan, Terms(Key.INTERVENTION, (row.value,)))) for row in rows)
    by_row = [search.snapshot.tally(plan, Key.OUTCOME, MOST_TALLIED) for plan in row_plans]
    return EvidenceMap(rows, columns, [[tally.get(column.value, 0) for column in columns] for tally in by_row])

"""Summaries of a whole result, counted by the engine from the matches' stored concepts."""

from itertools import compress

from msgspec import Struct

from picodex.engine.fields import Key, Number
from picodex.engine.plan import And, Terms
from picodex.engine.protocol import MOST_TALLIED
from picodex.query.question import Trait
from picodex.query.search import Search
from picodex.query.selection import AGE_NAMES, UNKNOWN, having
from picodex.schema.documents import ROLE_KEYS

_TALLIED: dict[Trait, Key | Number] = {Trait.DESIGN: Key.DESIGN, Trait.YEAR: Number.YEAR}
_PARTICIPANTS = {
    Trait.SAMPLE_SIZE: {"0-49": "Under 50", "50-199": "50 to 199", "200-999": "200 to 999", "1000-": "1,000 or more"},
    Trait.AGE: {str(group): name for group, name in AGE_NAMES.items()},
    Trait.SEX: {"female": "Female only", "male": "Male only", "both": "Both"},
}


class Count(Struct, frozen=True):
    """With `value`, `Question.only` or `Question.annotated` gives just the records that are counted."""

    value: str
    name: str
    count: int


class EvidenceMap(Struct, frozen=True):
    """`cells[i][o]` counts the matches annotated with that intervention and that outcome."""

    interventions: list[Count]
    outcomes: list[Count]
    cells: list[list[int]]
    total: int  # All the matches, on the map or not.


def _concepts(search: Search, tally: dict[str, int]) -> list[Count]:
    return [Count(concept, search.context.vocabulary.usual_name(concept), count) for concept, count in tally.items()]


def facet_counts(search: Search, limit: int = 10) -> dict[str, list[Count]]:
    """The commonest concepts of each facet, the designs, and the years in order. One pass counts them all."""
    is_selected = {trait: trait in search.question.only for trait in _TALLIED}
    together: dict[Key | Number, int] = dict.fromkeys(ROLE_KEYS.values(), limit)
    together |= {field: MOST_TALLIED for trait, field in _TALLIED.items() if not is_selected[trait]}
    tallies = dict(zip(together, search.snapshot.tallies(search.plan, together), strict=True))
    counts = {str(facet): _concepts(search, tallies[key]) for facet, key in ROLE_KEYS.items()}
    for trait, field in _TALLIED.items():
        among = search.without_selection(trait)
        tally = search.snapshot.tally(among, field, MOST_TALLIED) if is_selected[trait] else tallies[field]
        values = sorted(tally, key=int) if trait is Trait.YEAR else list(tally)
        counts[str(trait)] = [Count(value, value, tally[value]) for value in values]
        total = search.snapshot.count(among) if is_selected[trait] else search.total
        if unknown := total - sum(tally.values()):
            counts[str(trait)].append(Count(UNKNOWN, "Unknown", unknown))
    return counts


def participant_counts(search: Search) -> dict[str, list[Count]]:
    """The matches by sample size, age and sex. Each value takes a pass of its own, so they are counted on request."""
    return {str(trait): _counted(search, trait, names | {UNKNOWN: "Unknown"}) for trait, names in _PARTICIPANTS.items()}


def _counted(search: Search, trait: Trait, names: dict[str, str]) -> list[Count]:
    """A trait is counted without its own selection, so that its other values can still be chosen."""
    among, plans = search.without_selection(trait), [having(trait, value) for value in names]
    in_index = search.context.counts(search.snapshot, plans)  # Remembered, and often 0 for an unknown year.
    counts = search.snapshot.counts([And((among, plan)) for plan in compress(plans, in_index)])
    return [Count(value, names[value], n) for value, n in zip(compress(names, in_index), counts, strict=True) if n]


def evidence_map(search: Search, interventions: int = 12, outcomes: int = 10) -> EvidenceMap:
    """`Question.annotated` with a cell's two concepts gives that cell's trials."""
    tallies = search.snapshot.tallies(search.plan, {Key.INTERVENTION: interventions, Key.OUTCOME: outcomes})
    rows, columns = (_concepts(search, tally) for tally in tallies)
    row_plans = (And((search.plan, Terms(Key.INTERVENTION, (row.value,)))) for row in rows)
    by_row = [search.snapshot.tally(plan, Key.OUTCOME, MOST_TALLIED) for plan in row_plans]
    cells = [[tally.get(column.value, 0) for column in columns] for tally in by_row]
    return EvidenceMap(rows, columns, cells, search.total)

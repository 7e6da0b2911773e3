"""A small plan as one tantivy query."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import assert_never

from tantivy import Query, Searcher

from picodex.engine.embedded import queries
from picodex.engine.embedded.schema import SCHEMA
from picodex.engine.fields import Text
from picodex.engine.plan import And, Exists, Near, Not, Or, Phrase, Plan, Range, Terms, Wildcard, Word, parts_of
from picodex.engine.tokens import compiled, fixed_start, regex

MOST_NODES = 1000
_MOST_LEVELS = 20
_NARROW_START = 2  # With this many fixed letters, listing a wildcard's words is quicker than compiling it.


def is_small(plan: Plan, most_nodes: int = MOST_NODES) -> bool:
    if isinstance(plan, Terms):
        return True
    level: list[Plan] = [plan]
    nodes = 0
    for _ in range(_MOST_LEVELS):
        nodes += len(level)
        if not level or nodes > most_nodes:
            break
        if any(map(needs_care, level)):
            return False
        level = [part for node in level for part in parts_of(node)]
    return not level


def needs_care(plan: Plan) -> bool:
    """tantivy cannot always run it exactly."""
    return isinstance(plan, Near) or (isinstance(plan, Phrase) and any(isinstance(w, Wildcard) for w in plan.words))


def lowered(searcher: Searcher, plan: Plan) -> Query:
    match plan:
        case Terms(field, values):
            return queries.terms(field, values)
        case Phrase(field, words):
            return any_word(searcher, field, words) if len(words) == 1 else queries.phrase(field, words)
        case Range(field, low, high):
            return queries.between(field, low, high)
        case Exists(field):
            return queries.exists(field)
        case And(parts):
            wanted = [lowered(searcher, part) for part in parts if not isinstance(part, Not)]
            unwanted = _alternatives(part.part for part in parts if isinstance(part, Not))
            return queries.intersection(wanted, [lowered(searcher, part) for part in unwanted])
        case Or(parts):
            return queries.union([lowered(searcher, part) for part in _alternatives(parts)])
        case Not(Not(part)):
            return lowered(searcher, part)
        case Not():
            return lowered(searcher, And((plan,)))
        case Near():
            raise TypeError("A Near is never part of a small plan.")
        case _:
            assert_never(plan)


def _alternatives(plans: Iterable[Plan]) -> Iterator[Plan]:
    """Unions are opened up, since tantivy can skip through their parts but reads a union almost whole."""
    for plan in plans:
        yield from _alternatives(plan.parts) if isinstance(plan, Or) else (plan,)


def any_word(searcher: Searcher, field: Text, words: Iterable[Word]) -> Query:
    listed, wide = [], []
    for word in words:
        if isinstance(word, str):
            listed.append(word)
            continue
        if len(fixed_start(word)) < _NARROW_START:
            with suppress(ValueError):  # Its automaton is too large for tantivy.
                wide.append(Query.regex_query(SCHEMA, field, regex([word])))
                continue
        listed += (found for found, _ in words_fitting(searcher, field, word))
    return queries.union([queries.terms(field, listed), *wide])


def words_fitting(searcher: Searcher, field: Text, wildcard: Wildcard) -> list[tuple[str, int]]:
    """With their counts, commonest first."""
    fitting = compiled(wildcard).fullmatch
    return [found for found in searcher.terms_with_prefix(field, fixed_start(wildcard)) if fitting(found[0])]

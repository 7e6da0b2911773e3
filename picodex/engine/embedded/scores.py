"""A scored query, and its best hits."""

from collections.abc import Callable

from tantivy import Occur, Query, Searcher

from picodex.engine.embedded.listing import Hits
from picodex.engine.embedded.queries import intersection
from picodex.engine.embedded.schema import SCHEMA
from picodex.engine.plan import And, Boost, Not, Plan, Relevance, Scoring
from picodex.engine.tokens import term

Lower = Callable[[Plan], Query]

FEW_MATCHES = 0.01  # As a share of the index. Below it, `looked_up` is the quicker.
_ANY = Query.const_score_query(Query.all_query(), 0)


def looked_up(plan: Plan, scoring: Scoring, lower: Lower) -> Query:
    """Scores as `scored` does, but skips to each match. tantivy would read all of a union's words in every record."""
    optional = (Query.boolean_query([(Occur.Must, _ANY), (Occur.Should, _scorer(part, lower))]) for part in scoring)
    return intersection([Query.const_score_query(lower(plan), 0), *optional])


def scored(plan: Plan, scoring: Scoring, lower: Lower, *, must_score: bool) -> Query:
    clauses = [(Occur.Should, _scorer(part, lower)) for part in scoring]
    if not must_score:
        return Query.boolean_query([*clauses, (Occur.Must, Query.const_score_query(lower(plan), 0))])
    # The scorers propose the records, so a negation need not walk through all the others.
    for part in plan.parts if isinstance(plan, And) else (plan,):
        if isinstance(part, Not):
            clauses.append((Occur.MustNot, lower(part.part)))
        else:
            clauses.append((Occur.Must, Query.const_score_query(lower(part), 0)))
    return Query.boolean_query(clauses, minimum_number_should_match=1)


def _scorer(part: Boost | Relevance, lower: Lower) -> Query:
    if isinstance(part, Boost):
        return Query.const_score_query(lower(part.plan), part.weight)
    return Query.boost_query(Query.term_query(SCHEMA, part.field, term(part.word), "freq"), part.weight)


def best(searcher: Searcher, query: Query, limit: int, above: float | None) -> Hits:
    """The first `limit` hits and, unless they score too little to be wanted, all that tie with the last."""
    wanted = limit + limit // 2 + 16
    while True:
        hits = searcher.search(query, min(wanted, searcher.num_docs + 1), count=False).hits
        if len(hits) <= limit:
            return hits
        last = hits[limit - 1][0]
        if len(hits) < wanted or hits[-1][0] != last or (above is not None and last <= above):
            return hits[:limit] + [hit for hit in hits[limit:] if hit[0] == last]
        wanted *= 16

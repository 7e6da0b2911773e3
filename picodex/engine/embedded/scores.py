"""A scored query, and its best hits."""

from collections.abc import Callable

from tantivy import Occur, Query, Searcher

from picodex.engine.embedded.listing import Hits
from picodex.engine.embedded.schema import SCHEMA
from picodex.engine.plan import Boost, Plan, Relevance, Scoring
from picodex.engine.tokens import term


class Scored:
    def __init__(
        self, searcher: Searcher, kept: Query | None, scoring: Scoring, lower: Callable[[Plan], Query]
    ) -> None:
        self._searcher = searcher
        clauses = [(Occur.Should, _scorer(part, lower)) for part in scoring]
        self.query = Query.boolean_query(clauses + ([(Occur.Must, Query.const_score_query(kept, 0))] if kept else []))

    def best(self, limit: int) -> Hits:
        """The first `limit` hits and all that tie with the last."""
        wanted = limit + limit // 2 + 16
        while True:
            hits = self._searcher.search(self.query, min(wanted, self._searcher.num_docs + 1), count=False).hits
            if len(hits) <= limit:
                return hits
            last = hits[limit - 1][0]
            if len(hits) < wanted or hits[-1][0] != last:
                return hits[:limit] + [hit for hit in hits[limit:] if hit[0] == last]
            wanted *= 16


def _scorer(part: Boost | Relevance, lower: Callable[[Plan], Query]) -> Query:
    if isinstance(part, Boost):
        return Query.const_score_query(lower(part.plan), part.weight)
    return Query.boost_query(Query.term_query(SCHEMA, part.field, term(part.word), "freq"), part.weight)

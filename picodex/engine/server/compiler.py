"""From a plan to a query that the server accepts.

A server limits a query's clauses, its depth, and the words that a wildcard in a phrase stands for. The limits depend
on its heap and settings, so the whole plan is tried first. A part that does not fit is run alone, and replaced by the
ids that it matches.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar, assert_never

from picodex.engine.fields import Key, Text
from picodex.engine.plan import And, Exists, Near, Not, Or, Phrase, Plan, Range, Terms, Word, bottom_up
from picodex.engine.protocol import StoredWords
from picodex.engine.proximity import Verifier, anywhere, as_phrases, edge_words, is_word
from picodex.engine.server import queries
from picodex.engine.server.clients import Json, Product
from picodex.engine.server.connection import RequestError
from picodex.engine.server.mapping import ENTRY, LIVE, STATE
from picodex.engine.server.point_in_time import PointInTime
from picodex.engine.server.queries import Clause, combined
from picodex.engine.tokens import VALUE_GAPS

T = TypeVar("T")

BY_ID = [{Key.ID.value: "asc"}]
NOTHING_STORED = {"_source": False, "stored_fields": "_none_"}
IDS_IN_A_PAGE, RECORDS_IN_A_PAGE = 10_000, 500

_HOPED_FOR_LEAVES, _SURE_LEAVES = 8000, 1000  # Every server takes 1,024 unless it is told otherwise.
_MOST_LEVELS = 16  # Elasticsearch takes 30, and a search wraps a plan in a few of its own.
_TOO_MANY_CLAUSES = ("too_many_clauses", "too_many_nested_clauses", "maxClauseCount", "too many clauses")
_TOO_WIDE = ("expanded to too many terms", "Too many disjunctions", "maxExpansions")


def among_live(clause: Clause) -> Json:
    return {"bool": {"filter": [{"term": {STATE: LIVE}}, clause.body]}}


class Matching:
    """Remembers what it has worked out, so it serves one point in time only."""

    def __init__(self, moment: PointInTime, server: Product, stored_words: StoredWords) -> None:
        self._moment, self._server, self._stored_words = moment, server, stored_words
        self._most_leaves = _HOPED_FOR_LEAVES
        self._testing_wildcards = False
        self._positionals: dict[Phrase | Near, Clause] = {}
        self._lowered: dict[int, tuple[Plan, Clause]] = {}  # Holding the plan keeps its id from being reused.

    def run(self, plans: Sequence[Plan], action: Callable[[list[Clause]], T]) -> T:
        """Do something with the plans' queries, made more modest each time that the server refuses them."""
        while True:
            try:
                return action(self._together(plans))
            except RequestError as error:
                if error.mentions(*_TOO_MANY_CLAUSES) and self._most_leaves > _SURE_LEAVES:
                    self._most_leaves = _SURE_LEAVES
                elif error.mentions(*_TOO_MANY_CLAUSES, *_TOO_WIDE) and not self._testing_wildcards:
                    self._testing_wildcards = True
                else:
                    raise
                self._lowered.clear()
                self._positionals = {
                    node: clause for node, clause in self._positionals.items() if "terms" in clause.body
                }

    def _together(self, plans: Sequence[Plan]) -> list[Clause]:
        """Queries that fit in one request."""
        clauses = [self._clause(plan) for plan in plans]
        for n in sorted(range(len(clauses)), key=lambda n: -clauses[n].leaves):
            if clauses[n].leaves > 1 and sum(clause.leaves for clause in clauses) > self._most_leaves:
                clauses[n] = self._listed(clauses[n])
        return clauses

    def _clause(self, plan: Plan) -> Clause:
        for node in bottom_up([plan], self._lowered):
            clause = self._node(node)
            self._lowered[id(node)] = node, self._listed(clause) if clause.depth >= _MOST_LEVELS else clause
        return self._lowered[id(plan)][1]

    def _node(self, plan: Plan) -> Clause:
        """Its parts are lowered already."""
        match plan:
            case Terms(field, values):
                return queries.terms(field, values)
            case Phrase(field, words) if is_word(plan):
                return queries.any_word(field, words)[0]
            case Phrase() | Near():
                if plan not in self._positionals:
                    self._positionals[plan] = self._native(plan) or self._verified(plan)
                return self._positionals[plan]
            case Range(field, low, high):
                return queries.between(field, low, high)
            case Exists(field):
                return queries.exists(field)
            case And(parts):
                return self._fitted("filter", [self._lowered[id(part)][1] for part in parts])
            case Or(parts):
                by_field: dict[Text, list[Word]] = defaultdict(list)
                clauses = []
                for part in parts:
                    if isinstance(part, Phrase) and is_word(part):
                        by_field[part.field] += part.words
                    else:
                        clauses.append(self._lowered[id(part)][1])
                clauses += [clause for pair in by_field.items() for clause in queries.any_word(*pair)]
                return self._fitted("should", clauses)
            case Not(part):
                return combined("must_not", [self._lowered[id(part)][1]])
            case _:
                assert_never(plan)

    def _fitted(self, occur: str, parts: list[Clause]) -> Clause:
        while sum(part.leaves for part in parts) > self._most_leaves:
            group: list[Clause] = []
            rest, room = [], self._most_leaves
            for part in sorted(parts, key=lambda part: -part.leaves):
                if part.leaves <= room or not group:
                    group.append(part)
                    room -= part.leaves
                else:
                    rest.append(part)
            parts = [*rest, self._listed(combined(occur, group))]
        return combined(occur, parts)

    def _listed(self, clause: Clause) -> Clause:
        hits = self._moment.hits({"query": among_live(clause), "sort": BY_ID, **NOTHING_STORED}, IDS_IN_A_PAGE)
        return queries.terms(Key.ID, (hit["sort"][0] for hit in hits))

    def _native(self, node: Phrase | Near) -> Clause | None:
        clause = queries.positional(node, self._server)
        if clause is None or clause.leaves > self._most_leaves:
            return None
        if self._testing_wildcards and "match_phrase" not in clause.body:
            try:
                self._moment.search({"query": clause.body, "size": 0, "track_total_hits": True})
            except RequestError as error:
                if error.mentions(*_TOO_MANY_CLAUSES, *_TOO_WIDE):
                    return None
                raise
        return clause

    def _verified(self, node: Phrase | Near) -> Clause:
        conditions = [self._clause(anywhere(node))]
        if isinstance(node, Near) and node.gap < VALUE_GAPS[node.field]:
            left, right = (as_phrases(node.field, edge_words(side)) for side in (node.left, node.right))
            conditions += filter(None, [self._native(Near(left, right, node.gap, node.ordered))])
        verifier = Verifier([node])
        body = {"query": among_live(self._fitted("filter", conditions)), "sort": BY_ID, "_source": [ENTRY]}
        found = (
            hit["sort"][0]
            for hit in self._moment.hits(body, RECORDS_IN_A_PAGE)
            if verifier.finds(self._stored_words(hit["_source"][ENTRY].encode(), node.field))
        )
        return queries.terms(Key.ID, found)

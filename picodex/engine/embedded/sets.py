"""A large plan, worked out node by node as sets of records.

A strategy's lines share their parts, and in one query tantivy would run a shared part again for each path to it.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from pyroaring import BitMap64
from tantivy import Query

from picodex.engine.embedded import queries
from picodex.engine.embedded.commit import Commit
from picodex.engine.embedded.compiler import any_word, lowered, needs_care
from picodex.engine.embedded.listing import addresses_of, count_hits, pages, places_of
from picodex.engine.fields import Text
from picodex.engine.plan import And, Exists, Near, Not, Or, Phrase, Plan, Range, Terms, Word, bottom_up
from picodex.engine.protocol import StoredWords
from picodex.engine.proximity import Verifier, anywhere, edge_words, is_word, single_words
from picodex.engine.tokens import VALUE_GAPS

_FEW_CANDIDATES = 12  # For each segment. Reading so many is quicker than compiling a positional query for it.
_LONGEST_GAP = 1 << 30


@dataclass(frozen=True, slots=True)
class _Records:
    """Those at these places or, so that "humans" need not be listed, all the others."""

    places: BitMap64
    others: bool = False

    def __invert__(self) -> "_Records":
        return _Records(self.places, not self.others)

    def __and__(self, more: "_Records") -> "_Records":
        if self.others:
            return _Records(self.places | more.places, others=True) if more.others else more & self
        return _Records(self.places - more.places if more.others else self.places & more.places)

    def __or__(self, more: "_Records") -> "_Records":
        return ~(~self & ~more)


_NONE = _Records(BitMap64())


class Sets:
    """Remembers what it has worked out, so it serves one snapshot only."""

    def __init__(self, commit: Commit, stored_words: StoredWords) -> None:
        self._commit, self._searcher, self._stored_words = commit, commit.searcher, stored_words
        self._total = count_hits(commit, queries.everything())
        self._leaves: dict[object, _Records] = {}
        self._branches: dict[int, tuple[Plan, _Records]] = {}  # Holding the plan keeps its id from being reused.

    def knows(self, plan: Plan) -> bool:
        return id(plan) in self._branches if isinstance(plan, And | Or | Not) else plan in self._leaves

    def count(self, plan: Plan) -> int:
        return self._size(self._records(plan))

    def places(self, plan: Plan) -> BitMap64:
        return self._places(self._records(plan))

    def _size(self, records: _Records) -> int:
        return self._total - len(records.places) if records.others else len(records.places)

    def _places(self, records: _Records) -> BitMap64:
        return self._listed(queries.everything()).places - records.places if records.others else records.places

    def _records(self, root: Plan) -> _Records:
        for plan in bottom_up([root], self._branches):
            if isinstance(plan, And | Or | Not):
                self._branches[id(plan)] = plan, self._branch(plan)
        return self._of(root)

    def _of(self, plan: Plan) -> _Records:
        return self._branches[id(plan)][1] if isinstance(plan, And | Or | Not) else self._leaf(plan)

    def _branch(self, plan: And | Or | Not) -> _Records:
        if isinstance(plan, Not):
            return ~self._of(plan.part)
        if isinstance(plan, And):
            return reduce(and_, map(self._of, plan.parts), ~_NONE)
        words: dict[Text, list[Word]] = defaultdict(list)
        records = _NONE
        for part in plan.parts:
            if isinstance(part, Phrase) and is_word(part):
                words[part.field] += part.words
            else:
                records |= self._of(part)
        return reduce(or_, (self._words(*pair) for pair in words.items()), records)

    def _words(self, field: Text, words: Sequence[Word]) -> _Records:
        key = field, frozenset(words)
        if key not in self._leaves:
            self._leaves[key] = self._fewer(any_word(self._searcher, field, words))
        return self._leaves[key]

    def _leaf(self, plan: Terms | Phrase | Near | Range | Exists) -> _Records:
        if isinstance(plan, Phrase) and is_word(plan):
            return self._words(plan.field, plan.words)
        if plan not in self._leaves:
            if not isinstance(plan, Phrase | Near):
                self._leaves[plan] = self._fewer(lowered(self._searcher, plan))
            elif needs_care(plan):
                self._leaves[plan] = self._positional(plan)
            else:
                self._leaves[plan] = self._listed(lowered(self._searcher, plan))
        return self._leaves[plan]

    def _are_many(self, candidates: _Records) -> bool:
        return self._size(candidates) > _FEW_CANDIDATES * self._searcher.num_segments

    def _positional(self, node: Phrase | Near) -> _Records:
        sure, candidates = _NONE, self._records(anywhere(node))
        if self._are_many(candidates):
            with suppress(ValueError):  # A wildcard is too wide for tantivy, so every candidate is read.
                sure, candidates = self._narrowed(node, candidates)
        verifier, found = Verifier([node]), BitMap64()
        for place in self._places(candidates & ~sure):
            if verifier.finds(self._stored_words(self._commit.entry_at(*addresses_of([place])), node.field)):
                found.add(place)
        return sure | _Records(found)

    def _narrowed(self, node: Phrase | Near, candidates: _Records) -> tuple[_Records, _Records]:
        """The candidates that surely match, and those that may."""
        if isinstance(node, Phrase):
            return self._listed(queries.phrase(node.field, node.words)), _NONE

        def near(left: list[Word], right: list[Word]) -> _Records:
            gap = min(node.gap, _LONGEST_GAP)
            return self._listed(queries.near(node.field, left, right, gap, ordered=node.ordered))

        sure = _NONE
        left, right = single_words(node.left), single_words(node.right)
        if left and right and node.gap < VALUE_GAPS[node.field]:
            sure = near(left, right)
            longer = Or(tuple(operand for operand in node.left + node.right if not is_word(operand)))
            candidates &= self._records(longer) & ~sure
        if self._are_many(candidates):
            candidates &= near(edge_words(node.left), edge_words(node.right))
        return sure, candidates

    def _fewer(self, query: Query) -> _Records:
        """Lists the query's hits, or the other records if they are fewer."""
        count = count_hits(self._commit, query)
        if 2 * count > self._total:
            return ~self._listed(queries.intersection([], [query]))
        return self._listed(query) if count else _NONE

    def _listed(self, query: Query) -> _Records:
        places = BitMap64()
        for hits in pages(self._commit, Query.const_score_query(query, 0)):
            places.update(places_of(hits))
        return _Records(places)

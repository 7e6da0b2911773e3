"""Reading one commit of a tantivy index.

NumPy and the bitmaps are imported when they are needed, since `status` must not wait for them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from tantivy import DocAddress, Query

from picodex.engine.embedded import queries, schema, scores
from picodex.engine.embedded.commit import Commit
from picodex.engine.embedded.compiler import MOST_NODES, is_small, lowered, words_fitting
from picodex.engine.embedded.failures import reporting
from picodex.engine.embedded.listing import Hits, count_hits, entries_in_sequence, pages, pages_of
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import Plan, Scoring, Wildcard
from picodex.engine.protocol import MOST_TALLIED, Match, Snapshot, StoredWords

if TYPE_CHECKING:
    from picodex.engine.embedded.sets import Sets

_EVERY = 2**32 - 1
_FEW_NODES, _FEW_PLANS = 12, 8


class EmbeddedSnapshot(Snapshot):
    def __init__(self, commit: Commit, stored_words: StoredWords) -> None:
        self.commit = commit
        self._stored_words = stored_words
        self._searcher = commit.searcher
        self._worked_out: Sets | None = None

    @property
    def _sets(self) -> "Sets":
        from picodex.engine.embedded.sets import Sets

        self._worked_out = self._worked_out or Sets(self.commit, self._stored_words)
        return self._worked_out

    def _reading(self) -> AbstractContextManager[None]:
        return reporting(self.commit.generation.parent, "read")

    def _is_one_query(self, plan: Plan, most_nodes: int = MOST_NODES) -> bool:
        return is_small(plan, most_nodes) and not (self._worked_out and self._worked_out.knows(plan))

    def _query(self, plan: Plan) -> Query:
        return lowered(self._searcher, plan) if is_small(plan) else queries.terms(Key.ID, self.ids(plan))

    def _pages(self, plan: Plan) -> Iterator[Hits]:
        if self._is_one_query(plan):
            return pages(self.commit, Query.const_score_query(self._query(plan), 0))
        return pages_of(self._sets.places(plan))

    def counts(self, plans: Sequence[Plan]) -> list[int]:
        # tantivy counts faster than it lists, but many large plans would have their shared parts run many times over.
        most_nodes = MOST_NODES if len(plans) <= _FEW_PLANS else _FEW_NODES
        with self._reading():
            # A strategy's last lines come first, as they work out the earlier ones.
            return [
                count_hits(self.commit, self._query(plan))
                if self._is_one_query(plan, most_nodes)
                else self._sets.count(plan)
                for plan in reversed(plans)
            ][::-1]

    def ids(self, plan: Plan) -> Iterator[str]:
        with self._reading():
            for hits in self._pages(plan):
                yield from schema.ids_at(self._searcher, [address for _, address in hits])

    def search(
        self,
        plan: Plan,
        scoring: Scoring = (),
        *,
        limit: int | None = None,
        above: float | None = None,
        sort: Number | None = None,
        entries: bool = False,
        features: bool = False,
        expected: int | None = None,
    ) -> Iterator[Match]:
        from picodex.engine.embedded.ordering import in_order

        found: Iterable[Hits]
        if limit is not None and limit <= 0:
            return
        with self._reading():
            if not scoring:
                found = self._pages(plan)
            else:
                if expected is not None and expected < scores.FEW_MATCHES * self._searcher.num_docs:
                    query = scores.looked_up(plan, scoring, self._query)
                else:
                    query = scores.scored(plan, scoring, self._query, must_score=above is not None)
                # tantivy orders by a score or by a number, so for both we order every match ourselves.
                found = (
                    [scores.best(self._searcher, query, limit, above)]
                    if limit and not sort
                    else pages(self.commit, query)
                )
            if above is not None:
                found = ([hit for hit in hits if hit[0] > above] for hits in found)
            for match, address in in_order(self._searcher, found, sort, limit):
                yield self._filled(match, address, entries, features) if entries or features else match

    def _filled(self, match: Match, address: DocAddress, entries: bool, features: bool) -> Match:
        stored = self._searcher.doc(address)
        entry = self.commit.entry_in(stored) if entries else b""
        return Match(match.id, match.score, match.sequence, stored[schema.FEATURES][0] if features else b"", entry)

    def get(self, values: Iterable[str], field: Key = Key.ID) -> list[bytes]:
        wanted = list(values)
        tombstones = queries.terms(schema.BURIED, (schema.buried(field, value) for value in wanted))
        found = pages(self.commit, queries.union([queries.terms(field, wanted), tombstones]))
        with self._reading():
            return [self.commit.entry_at(address) for hits in found for _, address in hits]

    def tallies(self, plan: Plan, limits: Mapping[Key | Number, int]) -> list[dict[str, int]]:
        # Each segment reports all its values, or the counts would be estimates.
        asked = {
            field.value: {"terms": {"field": field.value, "size": min(size, MOST_TALLIED), "segment_size": _EVERY}}
            for field, size in limits.items()
        }
        with self._reading():
            found = self._searcher.aggregate(self._query(plan), asked)
            return [{str(bucket["key"]): bucket["doc_count"] for bucket in found[field]["buckets"]} for field in limits]

    def expansions(self, field: Text, wildcard: Wildcard, limit: int) -> dict[str, int]:
        with self._reading():
            return dict(words_fitting(self._searcher, field, wildcard)[:limit])

    def stored(self, *, only_deleted: bool = False) -> Iterator[bytes]:
        written = queries.between(schema.CHANGE, None, None)
        wanted = queries.intersection([written], unwanted=[queries.everything()]) if only_deleted else written
        with self._reading():
            yield from entries_in_sequence(self.commit, wanted)

    def sequence(self) -> int:
        with self._reading():
            return self.commit.sequence

    def metadata(self, name: str) -> bytes | None:
        with self._reading():
            return self.commit.metadata_in(self.commit.stored_metadata(name))

    def metadata_keys(self, prefix: str) -> list[str]:
        with self._reading():
            return self.commit.live_terms(schema.METADATA_KEY, prefix)

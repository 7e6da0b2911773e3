"""Reading one point in time of a server index."""

from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

from more_itertools import spy

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import Boost, Phrase, Plan, Relevance, Scoring, Wildcard
from picodex.engine.protocol import MOST_TALLIED, Match, Snapshot, StoredWords
from picodex.engine.server import mapping, metadata, queries
from picodex.engine.server.clients import Json, Product
from picodex.engine.server.compiler import (
    BY_ID,
    IDS_IN_A_PAGE,
    NOTHING_STORED,
    RECORDS_IN_A_PAGE,
    Matching,
    among_live,
)
from picodex.engine.server.point_in_time import PointInTime
from picodex.engine.server.queries import Clause
from picodex.engine.tokens import regex, term

_MATCHES_IN_A_PAGE = 2000


class ServerSnapshot(Snapshot):
    def __init__(
        self, moment: PointInTime, server: Product, committed_sequence: int, stored_words: StoredWords
    ) -> None:
        self._moment, self._server, self._sequence = moment, server, committed_sequence
        self._matching = Matching(moment, server, stored_words)

    def _asked(self, plan: Plan, body: Json) -> Json:
        return self._matching.run([plan], lambda found: self._moment.search({"query": among_live(found[0]), **body}))

    def _streamed(self, plans: Sequence[Plan], hits: Callable[[list[Clause]], Iterator[Json]]) -> Iterator[Json]:
        return self._matching.run(plans, lambda clauses: spy(hits(clauses))[1])  # A refusal comes with the first page.

    def counts(self, plans: Sequence[Plan]) -> list[int]:
        body = {"size": 0, "track_total_hits": True}
        replies: Iterable[Json | None] = [None] * len(plans)
        if len(plans) > 1:
            clauses = [self._matching.run([plan], itemgetter(0)) for plan in plans]
            replies = self._moment.search_together([{"query": among_live(clause), **body} for clause in clauses])
        whole = (reply or self._asked(plan, body) for plan, reply in zip(plans, replies, strict=True))
        return [reply["hits"]["total"]["value"] for reply in whole]

    def ids(self, plan: Plan) -> Iterator[str]:
        body = {"sort": BY_ID, "docvalue_fields": [mapping.LONG_ID], **NOTHING_STORED}
        hits = self._streamed(
            [plan], lambda found: self._moment.hits({"query": among_live(found[0]), **body}, IDS_IN_A_PAGE)
        )
        return (_id_of(hit, 0) for hit in hits)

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
        boosts = [part for part in scoring if isinstance(part, Boost)]
        words = [self._relevance(part) for part in scoring if isinstance(part, Relevance)]
        order: list[str | Json] = [{sort.value: {"order": "desc", "missing": -1}}] if sort else []
        if scoring:
            order.append("_score")

        def hits(clauses: list[Clause]) -> Iterator[Json]:
            should = words + [
                {"constant_score": {"filter": clause.body, "boost": boost.weight}}
                for boost, clause in zip(boosts, clauses, strict=False)
            ]
            wanted = among_live(clauses[-1])
            query = {"bool": {"filter": wanted, "should": should, "minimum_should_match": int(above is not None)}}
            return self._fetched({"query": query, "sort": [*order, *BY_ID]}, limit, entries, features)

        for hit in self._streamed([*(boost.plan for boost in boosts), plan], hits):
            score = hit["sort"][len(order) - 1] if scoring else 0.0
            if above is None or score > above:
                yield _match(hit, len(order), score)

    def _relevance(self, part: Relevance) -> Json:
        return {"term": {part.field: {"value": term(part.word), "boost": part.weight * self._server.bm25_factor}}}

    def _fetched(self, body: Json, limit: int | None, entries: bool, features: bool) -> Iterator[Json]:
        columns = [Number.SEQUENCE.value, mapping.LONG_ID, *([mapping.FEATURES] if features else [])]
        body = {**body, "docvalue_fields": columns}
        if entries:
            return self._moment.hits({**body, "_source": [mapping.ENTRY]}, RECORDS_IN_A_PAGE, limit)
        return self._moment.hits({**body, **NOTHING_STORED}, _MATCHES_IN_A_PAGE, limit)

    def get(self, values: Iterable[str], field: Key = Key.ID) -> list[bytes]:
        wanted = list(values)
        return list(self._entries(queries.terms(field, wanted), BY_ID)) if wanted else []

    def _entries(self, clause: Clause, sort: list[Json]) -> Iterator[bytes]:
        body = {"query": clause.body, "sort": sort, "_source": [mapping.ENTRY]}
        return (hit["_source"][mapping.ENTRY].encode() for hit in self._moment.hits(body, RECORDS_IN_A_PAGE))

    def tallies(self, plan: Plan, limits: Mapping[Key | Number, int]) -> list[dict[str, int]]:
        # Each shard reports only its commonest values. Ask for more until the server says that none was missed.
        shard_size = 10 * min(max(limits.values()), MOST_TALLIED) + 1000
        while True:
            asked = {
                field.value: {"terms": {"field": field, "size": min(size, MOST_TALLIED), "shard_size": shard_size}}
                for field, size in limits.items()
            }
            found = self._asked(plan, {"size": 0, "aggs": asked})["aggregations"]
            if not any(found[field]["doc_count_error_upper_bound"] for field in limits):
                return [{str(bucket["key"]): bucket["doc_count"] for bucket in found[f]["buckets"]} for f in limits]
            shard_size *= 20

    def expansions(self, field: Text, wildcard: Wildcard, limit: int) -> dict[str, int]:
        words = {"field": mapping.DISTINCT_WORDS[field], "include": regex([wildcard]), "size": min(limit, MOST_TALLIED)}
        reply = self._asked(Phrase(field, (wildcard,)), {"size": 0, "aggs": {"words": {"terms": words}}})
        return {bucket["key"]: bucket["doc_count"] for bucket in reply["aggregations"]["words"]["buckets"]}

    def stored(self, *, only_deleted: bool = False) -> Iterator[bytes]:
        states = [mapping.DELETED] if only_deleted else [mapping.DELETED, mapping.LIVE]
        return self._entries(queries.terms(mapping.STATE, states), [{Number.SEQUENCE.value: "asc"}, *BY_ID])

    def sequence(self) -> int:
        """Shards show a commit one by one. This is the last that they all showed, so no earlier change is missing."""
        return self._sequence

    def metadata(self, name: str) -> bytes | None:
        return metadata.metadata(self._moment, name)

    def metadata_keys(self, prefix: str) -> list[str]:
        return metadata.metadata_keys(self._moment, prefix)


def _binary(hit: Json, field: str) -> bytes:
    encoded = hit.get("fields", {}).get(field, [""])[0]
    return b64decode(encoded + "==")  # Some versions leave the padding off.


def _id_of(hit: Json, place_in_sort: int) -> str:
    return _binary(hit, mapping.LONG_ID).decode() or hit["sort"][place_in_sort]


def _match(hit: Json, place_in_sort: int, score: float) -> Match:
    entry = hit["_source"][mapping.ENTRY].encode() if "_source" in hit else b""
    (sequence,) = hit["fields"][Number.SEQUENCE.value]
    return Match(_id_of(hit, place_in_sort), score, sequence, _binary(hit, mapping.FEATURES), entry)

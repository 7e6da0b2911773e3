"""Whole answers from one moment of an index."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import msgspec
from more_itertools import constrained_batches

from picodex.engine.server.clients import Json
from picodex.engine.server.connection import Connection, RequestError, ShardError, reason_in
from picodex.errors import PicodexError

_KEEP_ALIVE = "15m"  # From its last use.
_BATCH_BYTES, _BATCH_SEARCHES = 5_000_000, 200
_LOST = ("search_context_missing", "No search context", "no node found", "no longer available", "is not available")


class PointInTime:
    """`unchanged` tells whether nothing has been committed since; only then can a lost one be opened again."""

    def __init__(self, connection: Connection, index: str, unchanged: Callable[[], bool]) -> None:
        self._connection, self._index, self._unchanged = connection, index, unchanged
        self._id = self._opened()

    def _opened(self) -> str:
        params = {"keep_alive": _KEEP_ALIVE}
        if self._connection.product.is_elasticsearch:
            return str(self._connection.request("POST", f"/{self._index}/_pit", params=params)["id"])
        params["allow_partial_pit_creation"] = "false"
        return str(self._connection.request("POST", f"/{self._index}/_search/point_in_time", params=params)["pit_id"])

    def close(self) -> None:
        body: Json
        if self._connection.product.is_elasticsearch:
            path, body = "/_pit", {"id": self._id}
        else:
            path, body = "/_search/point_in_time", {"pit_id": [self._id]}
        with suppress(PicodexError):  # It expires anyway.
            self._connection.request("DELETE", path, body, patient=False)

    def damaged(self, problem: str) -> PicodexError:
        return PicodexError(
            f"The index at {self._connection.settings.location} is damaged, as {problem}; restore the server's "
            "snapshot, or a backup with `picodex copy --replace`."
        )

    def search(self, body: Json) -> Json:
        """The reply of every shard, or an error."""
        return self._connection.retried(lambda: self._search_once(body))

    def _search_once(self, body: Json) -> Json:
        scored = "_score" in body.get("sort", ())
        params = {"allow_partial_search_results": "false"}
        if scored:  # Otherwise each shard weighs words by its own counts.
            params["search_type"] = "dfs_query_then_fetch"
        try:
            reply = self._connection.request("POST", "/_search", self._pinned(body), params, patient=False)
            if not (problem := _missing_from(reply)):
                self._id = reply.get("pit_id", self._id)
                return reply
        except RequestError as error:
            if not (error.may_pass or error.mentions(*_LOST)):
                raise
            problem = error.reason
        message = f"{self._connection.settings.location} could not search all its records ({problem}); try again."
        # Another copy of a shard may score differently, so paging by score cannot go on in a new one.
        if self._unchanged() and not (scored and "search_after" in body):
            self.close()
            self._id = self._opened()
        elif any(phrase in problem for phrase in _LOST):
            raise PicodexError(message)
        raise ShardError(message)

    def _pinned(self, body: Json) -> Json:
        return {"track_total_hits": False, **body, "pit": {"id": self._id, "keep_alive": _KEEP_ALIVE}}

    def search_together(self, bodies: Sequence[Json]) -> Iterator[Json | None]:
        """Unscored searches, sent in one request where they fit. One that failed gives None: ask for it alone."""
        searches = (msgspec.json.Encoder().encode_lines([{}, self._pinned(body)]) for body in bodies)
        for batch in constrained_batches(searches, _BATCH_BYTES, _BATCH_SEARCHES, strict=False):
            try:
                replies = self._connection.request("POST", "/_msearch", b"".join(batch), patient=False)["responses"]
            except RequestError as error:
                replies = [{"error": error.reason}] * len(batch)
            yield from (None if "error" in reply or _missing_from(reply) else reply for reply in replies)

    def hits(self, body: Json, page: int, limit: int | None = None) -> Iterator[Json]:
        """Every hit, a page at a time. The body's sort must end in a unique field."""
        while size := page if limit is None else max(0, min(page, limit)):
            hits = self.search({**body, "size": size})["hits"]["hits"]
            yield from hits
            if len(hits) < size:
                return
            # Elasticsearch adds the hit's place in its shard. In a reopened point in time, that could repeat the hit.
            body = {**body, "search_after": hits[-1]["sort"][: len(body["sort"])]}
            limit = None if limit is None else limit - size


def _missing_from(reply: Json) -> str | None:
    shards = reply["_shards"]
    if shards["failed"] or shards["successful"] < shards["total"]:
        return reason_in((shards.get("failures") or [{"reason": "a shard did not answer"}])[0])
    return "the search timed out" if reply["timed_out"] else None

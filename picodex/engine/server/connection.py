"""Requests to a cluster: retried within bounds, across its nodes, and otherwise turned into one sentence.

Every request that picodex makes is safe to repeat.
"""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import TypeVar

import msgspec
import tenacity

from picodex.engine.server.clients import (
    Client,
    ElasticsearchClient,
    Json,
    NoReplyError,
    OpenSearchClient,
    Product,
    identify,
)
from picodex.engine.server.settings import Settings
from picodex.errors import PicodexError

Result = TypeVar("Result")

_PASSING = frozenset({408, 429, 502, 503, 504})  # Statuses that a later attempt may not meet.
_LOST_NODE = ("node_not_connected", "node_disconnected", "node_closed", "connect_transport")  # These come as 500.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 8.0


class ShardError(PicodexError):
    """A request was answered, but not by every shard. A later attempt may do better."""


class RequestError(PicodexError):
    """A request, or an item of one, failed. There is no status if the server did not answer."""

    def __init__(self, settings: Settings, status: int | None, reply: Json) -> None:
        self.status, self.reason, self._details = status, reason_in(reply), str(reply)
        super().__init__(self._message(settings))

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in _PASSING or self.mentions(*_LOST_NODE)

    def mentions(self, *phrases: str) -> bool:
        return any(phrase in self._details for phrase in phrases)

    def _message(self, settings: Settings) -> str:
        location, status, reason = settings.location, self.status, self.reason
        if status is None:
            return f"{location} stopped answering ({reason}); run the command again when it is back."
        if status == 401:
            problem = "refused your credentials" if settings.authorization else "needs credentials"
            return f"{location} {problem}; set PICODEX_API_KEY, or PICODEX_USERNAME and PICODEX_PASSWORD."
        if "flood-stage" in reason:
            return f"The disk of the server at {location} is full; free some space and run the command again."
        if status == 403:
            return f"{location} does not allow this ({reason}); ask its administrator."
        if status == 413:
            return f"A request is too large for {location}; narrow the search, or raise http.max_content_length."
        if self.may_pass:
            return f"{location} is overloaded or unavailable (HTTP {status}: {reason}); run the command again later."
        return f"{location} failed a request (HTTP {status}: {reason})."


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, ShardError) or (isinstance(error, RequestError) and error.may_pass)


def reason_in(reply: Json) -> str:
    """The innermost cause in an error reply, or in a failed item or shard, on one line."""
    cause = reply.get("error") or reply.get("reason") or "no reason given"
    while isinstance(cause, dict):
        shard = (cause.get("failed_shards") or [{}])[0]
        cause = cause.get("caused_by") or shard.get("reason") or cause.get("reason") or cause.get("type")
    return " ".join(str(cause).split())[:300].rstrip(".")


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._product: Product | None = None
        self._clients: list[Client] = []
        self._preferred = 0
        self._connecting = threading.Lock()

    @property
    def product(self) -> Product:
        with self._connecting:
            if self._product is None:
                product = self._greeted()
                self._clients = [
                    ElasticsearchClient(node, self.settings, product)
                    if product.is_elasticsearch
                    else OpenSearchClient(node, self.settings)
                    for node in self.settings.nodes
                ]
                self._product = product
            return self._product

    def _greeted(self) -> Product:
        """A server that has never answered is not waited for: its address is probably wrong."""
        causes = []
        for number, node in enumerate(self.settings.nodes):
            try:
                status, product = identify(node, self.settings)
            except NoReplyError as error:
                causes.append(str(error))
                continue
            if product:
                self._preferred = number
                return product
            if status in (401, 403):
                raise RequestError(self.settings, status, {"error": f"reading {self.settings.name}*"})
            if status not in _PASSING:
                raise PicodexError(f"{node.url} is not an Elasticsearch or OpenSearch server; check the address.")
            causes.append(f"HTTP {status}")
        raise PicodexError(
            f"Cannot reach {self.settings.nodes[0].url} ({causes[0]}); check the address and that the server is up."
        )

    def retried(self, attempt: Callable[[], Result]) -> Result:
        """Make an attempt again, after ever longer pauses, while its failure may pass and there is time left."""
        seconds = self.settings.retry_seconds
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            # A first attempt that times out can use up all the time by itself.
            stop=tenacity.stop_after_delay(seconds) & tenacity.stop_after_attempt(2 if seconds else 1),
            wait=tenacity.wait_exponential(_FIRST_PAUSE, _LONGEST_PAUSE),
            reraise=True,
        )(attempt)

    def request(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        params: Mapping[str, str] | None = None,
        *,
        patient: bool = True,
    ) -> Json:
        """Bytes are sent as lines of JSON. Without `patient`, each node is tried once."""
        _ = self.product  # Connects.
        media = "x-ndjson" if isinstance(body, bytes) else "json"
        content = msgspec.json.encode(body) if isinstance(body, dict) else body
        attempt = partial(self._ask_each_node, method, path, params or {}, content, media)
        return self.retried(attempt) if patient else attempt()

    def _ask_each_node(
        self, method: str, path: str, params: Mapping[str, str], content: bytes | None, media: str
    ) -> Json:
        first = self._preferred
        for node in chain(range(first, len(self._clients)), range(first)):
            try:
                status, reply = self._clients[node].send(method, path, params, content, media)
                if status < 300 and not reply:  # Such as a proxy's sign-in page. It must not pass for "not found".
                    raise NoReplyError("something else answered in its place")
            except NoReplyError as error:
                failure = RequestError(self.settings, None, {"error": str(error)})
                continue
            if status < 300:
                self._preferred = node
                return reply
            failure = RequestError(self.settings, status, reply)
            if not failure.may_pass:
                break
        raise failure

    def find(self, path: str, params: Mapping[str, str] | None = None) -> Json | None:
        try:
            return self.request("GET", path, params=params)
        except RequestError as error:
            if error.status != 404:
                raise
            return None

    def close(self) -> None:
        with self._connecting:
            for client in self._clients:
                client.close()
            self._product = None

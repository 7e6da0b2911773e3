"""Bulk writes. One is under way while the next is gathered, and no more, so a slow server slows the indexer."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from picodex.engine.server.clients import Json
from picodex.engine.server.connection import Connection, RequestError

_BATCH_BYTES = 5_000_000


class Bulk:
    """`before_sending` may raise to stop a batch."""

    def __init__(self, connection: Connection, index: str, before_sending: Callable[[], None]) -> None:
        self._connection, self._index, self._before_sending = connection, index, before_sending
        # By id: were an id sent twice and only its first item retried, the older would win.
        self._gathered: dict[str, bytes] = {}
        self._size = 0
        self._sender = ThreadPoolExecutor(1, "picodex-bulk")
        self._under_way: Future[None] | None = None

    def add(self, action: str, target: Json, source: Json | None = None) -> None:
        lines = msgspec.json.Encoder().encode_lines([{action: target}, *([] if source is None else [source])])
        self._gathered[target["_id"]] = lines
        self._size += len(lines)
        if self._size >= _BATCH_BYTES:
            self._start()

    def flush(self) -> None:
        """When this returns, the server has made every item durable."""
        self._start()
        self._finish()

    def _start(self) -> None:
        self._finish()
        if self._gathered:
            self._under_way = self._sender.submit(self._send, list(self._gathered.values()))
            self._gathered, self._size = {}, 0

    def _finish(self) -> None:
        if self._under_way:
            self._under_way.result()  # A failure is raised each time, so nothing is committed after it.

    def _send(self, items: list[bytes]) -> None:
        def attempt() -> None:
            self._before_sending()
            reply = self._connection.request("POST", f"/{self._index}/_bulk", b"".join(items), patient=False)
            outcomes = (outcome for item in reply["items"] for outcome in item.values())
            failed = [
                (item, RequestError(self._connection.settings, outcome["status"], outcome))
                for item, outcome in zip(items, outcomes, strict=True)
                if "error" in outcome
            ]
            if failed:
                items[:] = [item for item, _ in failed]
                raise next((error for _, error in failed if not error.may_pass), failed[0][1])

        self._connection.retried(attempt)

    def close(self) -> None:
        """Drops what is gathered. What is under way must end before the lock is given up."""
        self._sender.shutdown()

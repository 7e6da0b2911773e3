"""The three forms of an answer: JSON, a refusal and a download."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, Awaitable, Mapping
from contextlib import aclosing
from http import HTTPStatus

import anyio
import msgspec
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from picodex.web.errors import Refusal

MEDIA_TYPES = {
    "ris": "application/x-research-info-systems",
    "csv": "text/csv",
    "nbib": "application/nbib",
    "jsonl": "application/jsonl",
}
_SECONDS_UNREAD = 120
_PIECE_BYTES = 1 << 16


class Json(Response):
    """JSON that a worker has already encoded."""

    media_type = "application/json"


def refused(refusal: Refusal, headers: Mapping[str, str] | None = None) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == HTTPStatus.UNAUTHORIZED else None
    return Json(msgspec.json.encode(refusal.problem), refusal.status, headers or challenge)


async def while_wanted(receive: Receive, job: Awaitable[bytes]) -> Json:
    """A heavy job whose client has gone is stopped, or running a strategy again and again would fill its lane."""

    async def left() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    answering, leaving = asyncio.ensure_future(job), asyncio.ensure_future(left())
    try:
        await asyncio.wait((answering, leaving), return_when=asyncio.FIRST_COMPLETED)
        return Json(answering.result() if answering.done() else b"")
    finally:
        answering.cancel()
        leaving.cancel()


class Download(StreamingResponse):
    """A failure before the first chunk is an ordinary refusal. A later one breaks the connection, so that no client
    takes half an export for the whole.

    In HTTP/1.0, which proxies still speak, a broken connection looks like the end. There the length is sent first.
    """

    def __init__(self, chunks: AsyncGenerator[bytes, None], name: str, format: str) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
        super().__init__(chunks, headers=headers, media_type=MEDIA_TYPES[format])
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            with anyio.fail_after(_SECONDS_UNREAD):  # A client that stops reading must not keep a worker for ever.
                await send(message)

        async with aclosing(self._chunks):
            chunks = self._gathered() if scope["http_version"] == "1.0" else self._chunks
            async with aclosing(chunks):
                self.body_iterator = _after(await anext(chunks), chunks)
                await super().__call__(scope, receive, send_in_time)

    async def _gathered(self) -> AsyncGenerator[bytes, None]:
        with tempfile.TemporaryFile() as whole:
            async for chunk in self._chunks:
                whole.write(chunk)
            self.headers["Content-Length"] = str(whole.tell())
            whole.seek(0)
            yield b""  # An export may be empty.
            while piece := whole.read(_PIECE_BYTES):
                yield piece


async def _after(first: bytes, rest: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    yield first
    async for chunk in rest:
        yield chunk

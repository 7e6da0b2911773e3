"""How much a request may hold. Sizes are checked before parsing, which can take a hundred times a request's bytes."""

import json
import re
from http import HTTPStatus
from itertools import islice

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from picodex.records import MAX_RECORD_BYTES
from picodex.web.errors import Refusal

# The library has the real limits. This one lets the largest record through even if JSON escapes every character.
MAX_BODY_BYTES = 6 * MAX_RECORD_BYTES
MAX_BODY_VALUES = 20_000
MAX_PARAMETERS = 1000

_TOO_LARGE = f"The request has more than {MAX_BODY_BYTES:,} bytes. A text may have 2 MB, and a strategy 1 MB."
_TOO_MANY = f"The request holds more than {MAX_BODY_VALUES:,} values. Send shorter lists."
# One match for each value or key of a JSON text. No part can backtrack, so the time grows in step with the text.
_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s"\[\]{},:]++', re.S)


def check_head(scope: Scope, headers: Headers) -> None:
    if scope["query_string"].count(b"&") >= MAX_PARAMETERS:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"The address has more than {MAX_PARAMETERS:,} parameters. Send fewer.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)


def limited(receive: Receive) -> Receive:
    """`receive`, for a body within the limits. FastAPI would report any but an HTTPException as a parsing error."""
    body = bytearray()

    async def receive_checked() -> Message:
        message = await receive()
        body.extend(message.get("body", b""))
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)
        if message["type"] == "http.request" and not message.get("more_body") and _has_too_many_values(body):
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_MANY)
        return message

    return receive_checked


def _has_too_many_values(body: bytearray) -> bool:
    text = body.decode(json.detect_encoding(body), "replace")  # As the parser will read it.
    return any(islice(_VALUE.finditer(text), MAX_BODY_VALUES, None))

"""The OpenAPI description. FastAPI describes the requests, and msgspec the library's types in the answers."""

from collections.abc import Iterable
from typing import Any

import msgspec

from picodex.web.errors import Problem
from picodex.web.responses import MEDIA_TYPES
from picodex.web.schemas import REFERRED_TO, SCHEMA_REFERENCE

Responses = dict[int | str, dict[str, Any]]


class Description:
    """Gathers the schemas that the operations' answers refer to."""

    def __init__(self) -> None:
        self._schemas = msgspec.json.schema_components(REFERRED_TO, ref_template=SCHEMA_REFERENCE)[1]
        self._refusals: Responses = {
            "4XX": self._json("The request is wrong, too large or not allowed, or its record is unknown.", Problem),
            "5XX": self._json("The index cannot be read, the server is busy, or the time limit passed.", Problem),
        }

    def _json(self, description: str, kind: object) -> dict[str, Any]:
        (schema,), named = msgspec.json.schema_components([kind], ref_template=SCHEMA_REFERENCE)
        self._schemas |= named
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def answers(self, kind: object) -> Responses:
        return {200: self._json("Done.", kind), **self._refusals}

    def downloads(self, media_types: Iterable[str] = MEDIA_TYPES.values()) -> Responses:
        content: dict[str, Any] = {media_type: {} for media_type in media_types}
        return {200: {"description": "A file in the format asked for.", "content": content}, **self._refusals}

    def completed(self, document: dict[str, Any]) -> dict[str, Any]:
        """FastAPI's document, with the schemas and the token added."""
        document["components"]["schemas"] |= self._schemas
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}, {}]
        return document

"""The shapes of the API's answers. The OpenAPI description is made from them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from picodex import Annotation, MatchKind, Record
from picodex.api.answers import Account, Count, Reason

SCHEMA_REFERENCE = "#/components/schemas/{name}"


def _reference(kind: type) -> dict[str, str]:
    return {"$ref": SCHEMA_REFERENCE.format(name=kind.__name__)}


def _record_with(description: str, **added: object) -> Meta:
    schema = {"allOf": [_reference(Record)], "properties": {"text": {"type": "string"}, **added}}
    return Meta(description=description, extra_json_schema=schema)


# The library gives a record's JSON as a dict, so its schema names these types itself.
REFERRED_TO = (Record, Annotation, MatchKind, Reason)

HitJson = Annotated[
    dict[str, Any],
    _record_with(
        "A line of `search --format jsonl`.",
        score={"type": "number"},
        match=_reference(MatchKind),
        annotation=_reference(Annotation),
        explanation={"type": "array", "items": _reference(Reason)},
        reports={"type": "array", "items": {"type": "string"}},
    ),
]
EntryJson = Annotated[
    dict[str, Any],
    _record_with(
        "As `show --format json`. Offsets count code points in `text`.",
        annotation=_reference(Annotation),
        sources={"type": "array", "items": {"type": "string"}},
    ),
]


class Hits(Struct, frozen=True):
    hits: list[HitJson]


class Results(Account, frozen=True, kw_only=True):
    """`total` counts the full, possible and likely matches. `next` is the cursor of the next page, if there is one."""

    hits: list[HitJson]
    next: str | None
    facets: dict[str, list[Count]]


class AnnotatedText(Annotation, frozen=True, kw_only=True):
    text: str


class Server(Struct, frozen=True):
    read_only: bool

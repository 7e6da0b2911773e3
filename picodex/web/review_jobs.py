"""What the workers do for each request about a review."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from picodex import Question
from picodex.api.export import encode, hit_row
from picodex.api.saved import Listed, SavedSearches
from picodex.api.screening import Screening, Vote
from picodex.api.search import Index
from picodex.web import schemas

_REVIEWS_KEPT = 8


class Reviews(Struct, frozen=True):
    reviews: list[Listed]
    read_only: bool


class Votes(Struct, frozen=True):
    """The newest first."""

    total: int
    votes: list[Vote]


@lru_cache(maxsize=_REVIEWS_KEPT)
def _screening(index: Index, folder: Path, name: str) -> Screening:
    """It keeps what the learner has read, so that the next record comes quickly."""
    return SavedSearches(folder).screening(name, index)


def listing(_: Index, folder: Path, read_only: bool) -> bytes:
    return json.encode(Reviews(SavedSearches(folder).searches(), read_only))


def start(_: Index, /, folder: Path, name: str, search: Question | str, **options: Any) -> bytes:
    return json.encode(SavedSearches(folder).add(name, search, **options, exist_ok=True))


def saved_search(_: Index, folder: Path, name: str) -> bytes:
    return json.encode(SavedSearches(folder).search(name))


def called(
    index: Index, folder: Path, name: str, method: Callable[..., object], /, *given: Any, **options: Any
) -> bytes:
    """For the methods of `Screening` whose result is the whole answer."""
    result = method(_screening(index, folder, name), *given, **options)
    return result if isinstance(result, bytes) else json.encode(result)


def next_records(index: Index, folder: Path, name: str, limit: int, stage: str, reviewer: str) -> bytes:
    screening = _screening(index, folder, name)
    hits = screening.next(limit, stage=stage, reviewer=reviewer)
    explained = zip(hits, screening.explain(hits), strict=True)
    rows = (hit_row(hit, text=hit.record.text, annotation=hit.annotation, explanation=own) for hit, own in explained)
    return json.encode(schemas.Hits([row.as_json() for row in rows]))


def votes(index: Index, folder: Path, name: str, reviewer: str | None, limit: int, before: int | None) -> bytes:
    every = _screening(index, folder, name).votes(reviewer)
    earlier = [vote for vote in reversed(every) if before is None or vote.number < before]
    return json.encode(Votes(len(every), earlier[:limit]))


def decide(index: Index, folder: Path, name: str, /, id: str, **vote: Any) -> bytes:
    return json.encode(_screening(index, folder, name).decide(id, **vote)[0])


def undo(index: Index, folder: Path, name: str, number: int) -> bytes:
    return json.encode(_screening(index, folder, name).undo(number=number)[0])


def export(
    index: Index, folder: Path, name: str, only: list[str], stage: str | None, reviewer: str, format: str
) -> Iterator[bytes]:
    return encode(SavedSearches(folder).screening(name, index).rows(only, stage, reviewer=reviewer), format)


def report(index: Index, folder: Path, name: str) -> bytes:
    return SavedSearches(folder).report(name, index=index).encode()

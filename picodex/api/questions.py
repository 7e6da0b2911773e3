"""Making a question from options. The command line and HTTP give them the same names and the same forms."""

from collections.abc import Iterable
from typing import Any

from picodex.annotations import Facet
from picodex.errors import UsageError
from picodex.query.question import MAX_QUESTION_CHARACTERS, AgeGroup, Question, Slot, Sort, Trait, corrected
from picodex.query.topics import read_topics

__all__ = ["MAX_QUESTION_CHARACTERS", "AgeGroup", "Question", "Slot", "Sort", "question_from", "read_topics"]

_PLURALS = {"design": "designs", "age": "ages"}


def question_from(
    *,
    read: Iterable[str] = (),
    replace: Iterable[str] = (),
    move: Iterable[str] = (),
    drop: Iterable[str] = (),
    add: Iterable[str] = (),
    only: Iterable[str] = (),
    annotated: Iterable[str] = (),
    **options: Any,
) -> Question:
    """The other options are fields of a Question. One that is given several times is a list."""
    fields: dict[str, Any] = {
        _PLURALS.get(name, name): tuple(given) if isinstance(given, list) else given for name, given in options.items()
    }
    values = _by_name(map(str.lower, only), Trait, "design:cohort")
    concepts = _by_name(annotated, Facet, "intervention:D001262")
    return corrected(Question(**fields, only=values, annotated=concepts), read, replace, move, drop, add)


def _by_name(texts: Iterable[str], names: Iterable[Any], example: str) -> dict[Any, tuple[str, ...]]:
    known, values = {str(name): name for name in names}, dict[Any, tuple[str, ...]]()
    for text in texts:
        name, _, value = (part.strip() for part in text.partition(":"))
        if name.lower() not in known or not value:
            raise UsageError(f"Write {text[:60]!r} as NAME:VALUE, as in {example}. The names are {', '.join(known)}.")
        values[known[name.lower()]] = (*values.get(known[name.lower()], ()), value)
    return values

"""What a reviewer asks for."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

import msgspec

from picodex.annotations import Design, Facet, Sex
from picodex.errors import UsageError
from picodex.records import Frozen

MAX_QUESTION_CHARACTERS = 10_000
MAX_HOPS = 5


class Slot(StrEnum):
    """A part of a question. Unlike a record, a question tells comparator from intervention."""

    POPULATION = "population"
    INTERVENTION = "intervention"
    COMPARATOR = "comparator"
    OUTCOME = "outcome"

    @property
    def facet(self) -> Facet:
        return _FACETS[self]


_FACETS = {Slot(facet): facet for facet in Facet} | {Slot.COMPARATOR: Facet.INTERVENTION}


class AgeGroup(StrEnum):
    INFANT = "infant"
    CHILD = "child"
    ADOLESCENT = "adolescent"
    ADULT = "adult"
    OLDER_ADULT = "older-adult"


class Trait(StrEnum):
    """What a result can be filtered and counted by, other than its concepts."""

    DESIGN = "design"
    YEAR = "year"
    SAMPLE_SIZE = "sample-size"
    AGE = "age"
    SEX = "sex"

    @property
    def words(self) -> str:
        return self.replace("-", " ")


class Sort(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"
    DESIGN = "design"


class Question(Frozen, frozen=True, kw_only=True):
    """A whole `question`, its parts, or both. Several texts in one part are alternatives.

    A filter keeps the records whose value is unknown.
    """

    question: str = ""
    population: str | tuple[str, ...] = ()
    intervention: str | tuple[str, ...] = ()
    comparator: str | tuple[str, ...] = ()
    outcome: str | tuple[str, ...] = ()
    # Corrections to the reading. Each names a term by its `Term.key`, or by its words to reach all that have them.
    readings: dict[str, str] = {}  # The concept id that the words must mean, or "" for the words alone.
    replaced: dict[str, str] = {}  # The concept id to search for in place of the words.
    moved: dict[str, Slot] = {}
    dropped: tuple[str, ...] = ()
    added: dict[str, tuple[str, ...]] = {}  # Further phrases that meet the term.

    hops: int = 0
    require: tuple[Slot, ...] = ()
    strict: bool = False
    likely: bool = True  # Whether the result has the likely matches, which are a model's judgement.
    partial: bool = True  # Whether partial matches may join a ranked list that has a limit.
    sort: Sort = Sort.RELEVANCE

    since: int | None = None
    until: int | None = None
    designs: tuple[Design, ...] = ()
    sex: Sex | None = None
    ages: tuple[AgeGroup, ...] = ()
    min_sample_size: int | None = None
    max_sample_size: int | None = None
    # These two select part of the result, and give just what its counts count. A record must have one of each trait's
    # values, of which "unknown" is one, and must be annotated with each of these very concepts.
    only: dict[Trait, tuple[str, ...]] = {}
    annotated: dict[Facet, tuple[str, ...]] = {}

    def texts(self, slot: Slot) -> list[str]:
        given: str | tuple[str, ...] = getattr(self, slot)
        return [" ".join(text.split()) for text in ((given,) if isinstance(given, str) else given) if text.strip()]

    def checked(self) -> Self:
        """The question with plain strings turned into their enums; UsageError if it cannot be searched."""
        try:
            asked = msgspec.convert(msgspec.to_builtins(self), type(self))
        except (msgspec.ValidationError, TypeError) as error:
            raise UsageError(f"The question is not valid: {error}.") from error
        size = len(asked.question.strip()) + sum(len(text) for slot in Slot for text in asked.texts(slot))
        size += sum(len(text) for texts in asked.added.values() for text in texts) if size else 0
        if not size:
            raise UsageError("The search is empty; give a question, a population, intervention, comparator or outcome.")
        if size > MAX_QUESTION_CHARACTERS:
            raise UsageError(f"The question has {size:,} characters, and the limit is {MAX_QUESTION_CHARACTERS:,}.")
        if not 0 <= asked.hops <= MAX_HOPS:
            raise UsageError(f"Hops must be from 0 to {MAX_HOPS}, not {asked.hops}.")
        _check_range("year", asked.since, asked.until, 9999)
        _check_range("sample size", asked.min_sample_size, asked.max_sample_size, 10**9)
        return asked


def corrected(
    question: Question,
    read: Iterable[str],
    replace: Iterable[str],
    move: Iterable[str],
    drop: Iterable[str],
    add: Iterable[str] = (),
) -> Question:
    """The question with corrections that are written as on the command line, such as "MS=D009103"."""
    moved = _pairs(move, 'Write a move as TERM=PART, as in "pain=outcome".')
    if unknown := [part for part in moved.values() if part.lower() not in tuple(Slot)]:
        raise UsageError(f"A term cannot be moved to {unknown[0][:40]!r}; the parts are {', '.join(Slot)}.")
    added: dict[str, tuple[str, ...]] = {}
    for text in add:
        ((term, phrase),) = _pairs([text], 'Write a further wording as TERM=WORDS, as in "asthma=wheezing".').items()
        added[term] = (*added.get(term, ()), phrase)
    return msgspec.structs.replace(
        question,
        readings=_pairs(read, 'Write a reading as TERM=ID, as in "MS=D009103", or as TERM= for its words alone.'),
        replaced=_pairs(replace, 'Write a replacement as TERM=ID, as in "diabetes=D003922".'),
        moved={term: Slot(part.lower()) for term, part in moved.items()},
        dropped=tuple(drop),
        added=added,
    )


def _pairs(texts: Iterable[str], advice: str) -> dict[str, str]:
    split = [text.rpartition("=") for text in texts]
    if not all(equals for _, equals, _ in split):
        raise UsageError(advice)
    return {term: value.strip() for term, _, value in split}


def _check_range(name: str, low: int | None, high: int | None, most: int) -> None:
    for bound in (low, high):
        if bound is not None and not 0 <= bound <= most:
            raise UsageError(f"A {name} must be from 0 to {most}, not {bound}.")
    if low is not None and high is not None and low > high:
        raise UsageError(f"No {name} lies from {low} to {high}; swap the two.")

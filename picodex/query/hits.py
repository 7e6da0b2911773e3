"""What a search returns."""

from enum import StrEnum
from typing import cast

from msgspec import Struct

from picodex.annotations import Annotation
from picodex.entries import Entry
from picodex.query.question import Slot
from picodex.query.terms import Link
from picodex.records import Record


class MatchKind(StrEnum):
    FULL = "full"  # Every filtering term, in the role asked for.
    POSSIBLE = "possible"  # Every one, but some only elsewhere, or only as a broader condition or a neighbour.
    LIKELY = "likely"  # Not every one, but the record is about the same thing in other words.
    PARTIAL = "partial"


class Basis(StrEnum):
    """How a record meets a term, the surest first."""

    CONCEPT_IN_ROLE = "concept in this role"
    WORDS_IN_ROLE = "words in this role"
    CONCEPT_ELSEWHERE = "concept elsewhere in the text"
    WORDS_ELSEWHERE = "words elsewhere"
    INDEXED = "NLM's indexing"
    BROADER = "next broader condition"
    NEIGHBOUR = "neighbour in the vocabulary"
    OTHER_WORDS = "probably in other words"  # Only for a likely match.
    SOME_WORDS = "some of its words"
    MISSING = "not found"


class Reason(Struct, frozen=True):
    slot: Slot
    term: str
    basis: Basis
    path: tuple[Link, ...] = ()  # From the concept asked for to the one that the record has.
    spans: tuple[tuple[int, int], ...] = ()  # In `Record.text`.
    words: tuple[str, ...] = ()  # The distinct texts of those spans.
    demotes: bool = False


class Hit(Struct, frozen=True):
    entry: Entry
    score: float
    match: MatchKind

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def record(self) -> Record:
        return self.entry.record

    @property
    def annotation(self) -> Annotation:
        return cast(Annotation, self.entry.annotation)  # No search finds a tombstone.

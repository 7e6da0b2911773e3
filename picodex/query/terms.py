"""A question as it was understood: every word of it belongs to a term or joins two."""

from enum import StrEnum

from msgspec import Struct

from picodex.query.question import Slot
from picodex.text import stems, words


class Use(StrEnum):
    FILTER = "filter"
    RANK = "rank"
    DEMOTE = "demote"
    NONE = "none"  # "patients", "with or without X"


class How(StrEnum):
    NAME = "name"  # A name, synonym or id.
    SPELLING = "spelling"
    SIMILAR = "similar"  # The nearest concept vector.


class Correction(StrEnum):
    """Named as the options are."""

    READ = "read"
    REPLACE = "replace"
    MOVE = "move"
    DROP = "drop"
    ADD = "add"


class Link(Struct, frozen=True):
    id: str
    name: str
    how: How = How.NAME


class Term(Struct, frozen=True):
    """It is met by its concept, by anything under that concept, or by its own words."""

    text: str
    slot: Slot
    stems: tuple[str, ...]
    concept: Link | None = None
    other_readings: tuple[Link, ...] = ()
    use: Use = Use.RANK
    group: int = 0  # Filtering terms of one slot and group are alternatives. Every group must be met.
    any_role: bool = False  # What is prevented may be a trial's population or its outcome.
    # A listed term, such as "frozen shoulder", is narrower or wider than any one concept.
    synonyms: tuple[str, ...] = ()  # Each meets the term, as a phrase.
    broader: Link | None = None  # The heading under which MeSH files it.
    # What a correction calls this term. It does not change when the term is corrected.
    key: str = ""
    corrections: tuple[Correction, ...] = ()

    @property
    def phrases(self) -> list[tuple[str, ...]]:
        """The stems of the term's own words, and of each synonym."""
        return list(filter(None, dict.fromkeys([self.stems, *(tuple(stems(words(text))) for text in self.synonyms)])))

    @property
    def is_name(self) -> bool:
        """A name's words must stand together, since its concept finds other wordings. Other words may lie apart."""
        return bool(self.synonyms) or (self.concept is not None and self.concept.how is How.NAME)


class Understanding(Struct, frozen=True):
    terms: tuple[Term, ...]
    unused_corrections: tuple[str, ...] = ()  # They name no term.

    def used(self, use: Use) -> list[Term]:
        return [term for term in self.terms if term.use is use]

    def groups(self) -> list[list[Term]]:
        """The filtering terms, as alternatives within requirements."""
        grouped: dict[tuple[Slot, int], list[Term]] = {}
        for term in self.used(Use.FILTER):
            grouped.setdefault((term.slot, term.group), []).append(term)
        return list(grouped.values())

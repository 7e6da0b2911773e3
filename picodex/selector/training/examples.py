"""A labelled text. No corpus marks every class, so an example also says where each class was looked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

import numpy as np

from picodex.annotations import Facet
from picodex.records import Heading, Record
from picodex.selector.text.tokens import Floats, Tokens

_HELD_BACK_SHARE = 0.08


class Mark(NamedTuple):
    label: str
    start: int
    end: int
    value: float = 1.0


@dataclass
class Marks:
    """`found` adds up to each class's probability. `scopes` give the weight of that; elsewhere it is unknown."""

    found: list[Mark] = field(default_factory=list)
    scopes: list[Mark] = field(default_factory=list)

    def by_token(self, tokens: Tokens, classes: tuple[str, ...]) -> tuple[Floats, Floats]:
        """Targets and weights, each (tokens, classes)."""
        targets, weights = np.zeros((2, len(tokens), len(classes)), np.float32)
        for marks, table in ((self.found, targets), (self.scopes, weights)):
            firsts, lasts = tokens.between(np.array([m.start for m in marks]), np.array([m.end for m in marks]))
            for mark, first, last in zip(marks, firsts, lasts, strict=True):
                table[first:last, classes.index(mark.label)] += mark.value
        return targets.clip(0, 1), weights


@dataclass
class Example:
    id: str
    text: str
    title_end: int
    words: Marks = field(default_factory=Marks)
    sentences: Marks = field(default_factory=Marks)
    study: dict[str, float] = field(default_factory=dict)
    concepts: dict[Facet, frozenset[str]] = field(default_factory=dict)  # A facet left out is unknown.
    named: dict[str, frozenset[str]] = field(default_factory=dict)  # Concepts whose mentions are in a word class.
    numbers: dict[str, frozenset[int]] = field(default_factory=dict)  # Numbers that are in a word class.
    model_labelled: bool = False
    headings: tuple[Heading, ...] = ()
    corpus: str = ""
    rate: float = 1.0  # How often it is shown in an epoch.

    @property
    def held_back(self) -> bool:
        """Kept from the tagger's training, to choose thresholds on. Copies in several corpora agree."""
        return crc32(self.id.encode(errors="replace")) / 2**32 < _HELD_BACK_SHARE

    @property
    def record(self) -> Record:
        """Its text is the example's, provided that a blank line follows the title."""
        return Record(self.id, self.text[: self.title_end], self.text[self.title_end + 2 :])

    def mark_words(self, label: str, ranges: list[tuple[int, int]], weight: float = 1.0) -> None:
        """These are all the spans of this class in the text."""
        self.words.found += [Mark(label, start, end) for start, end in ranges]
        self.words.scopes.append(Mark(label, 0, len(self.text), weight))

    def mark_numbers(self, label: str, numbers: Iterable[int | None], weight: float) -> None:
        """These are all the numbers of this class, however the text writes them."""
        self.mark_words(label, [], weight)
        self.numbers[label] = frozenset(filter(None, numbers))

    def mark_sentence(self, label: str, start: int, end: int, present: bool, weight: float = 1.0) -> None:
        self.sentences.found.append(Mark(label, start, end, float(present)))
        self.sentences.scopes.append(Mark(label, start, end, weight))

"""What the selector knows of a concept, whether or not it was trained on it, and of a phrase."""

from collections.abc import Sequence
from sys import intern
from typing import NamedTuple

import numpy as np

from picodex.selector.categories import GROUPS, group_bits
from picodex.selector.clues import unit
from picodex.selector.tokens import Floats
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.concepts import is_descriptor

KINDS = GROUPS + 2
_REMEMBERED = 15_000
_NEAREST = 2
_LEAST_SIMILARITY = 0.62


class Card(NamedTuple):
    above: tuple[str, ...]  # The other concepts that cover it.
    numbers: Floats  # The name's vector, DeepWalk's, and then `KINDS` facts about its place in the trees.


class Cards:
    """Vectors are asked for in bulk and remembered, since the same concepts and phrases keep coming."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.space = ConceptSpace(vocabulary)
        self.width: int = self.space.dimensions
        self._cards: dict[str, Card] = {}
        self._nearest: dict[str, list[str]] = {}

    def of(self, concepts: Sequence[str]) -> list[Card]:
        if len(self._cards) > _REMEMBERED:
            self._cards.clear()
        if new := [concept for concept in dict.fromkeys(concepts) if concept not in self._cards]:
            coverings = list(map(self.vocabulary.covering, new))
            bits = np.array([group_bits(self.vocabulary.categories(concept)) for concept in new])
            facts = [
                (is_descriptor(concept), min(len(over) / 15, 2)) for concept, over in zip(new, coverings, strict=True)
            ]
            numbers = np.hstack([self.vectors(new), bits[:, None] >> np.arange(GROUPS) & 1, facts], dtype=np.float32)
            for concept, covering, own in zip(new, coverings, numbers, strict=True):
                self._cards[concept] = Card(tuple(map(intern, covering - {concept})), own.copy())
        return [self._cards[concept] for concept in concepts]

    def vectors(self, concepts: Sequence[str]) -> Floats:
        return np.hstack([self.space.vectors(concepts), unit(self.space.graph_vectors(concepts))])

    def nearest(self, phrases: Sequence[str], vectors: Floats) -> list[list[str]]:
        """The concepts whose names are most like each phrase, from FAISS."""
        if len(self._nearest) > _REMEMBERED:
            self._nearest.clear()
        if new := [n for n, phrase in enumerate(phrases) if phrase not in self._nearest]:
            for n, found in zip(new, self.space.nearest(vectors[new], _NEAREST), strict=True):
                self._nearest[phrases[n]] = [
                    concept for concept, similarity in found if similarity >= _LEAST_SIMILARITY
                ]
        return [self._nearest[phrase] for phrase in phrases]

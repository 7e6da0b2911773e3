"""What the selector knows of a concept, whether or not it was trained on it."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from sys import intern
from typing import NamedTuple, TypeVar

import numpy as np

from picodex.selector.candidates.document_features import unit
from picodex.selector.categories import GROUPS, group_bits
from picodex.selector.text.tokens import Floats
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.concepts import is_descriptor

T = TypeVar("T")

CONCEPT_FACTS = [*(f"semantic type {number}" for number in range(GROUPS)), "is a heading", "depth"]
_REMEMBERED = 1 << 14


class ConceptFeatures(NamedTuple):
    above: tuple[str, ...]  # The other concepts that cover it.
    numbers: Floats  # The name's vector, DeepWalk's, and then CONCEPT_FACTS.


class RecentValues(OrderedDict[str, T]):
    """The values last asked for. Those that it lacks are computed together."""

    def of(self, keys: Sequence[str], compute: Callable[[list[str]], Iterable[T]]) -> list[T]:
        if new := [key for key in dict.fromkeys(keys) if key not in self]:
            self.update(zip(new, compute(new), strict=True))
        found = [self[key] for key in keys]
        for key in keys:
            self.move_to_end(key)
        while len(self) > _REMEMBERED:
            self.popitem(last=False)
        return found


class ConceptTable:
    """Vectors are asked for in bulk and remembered, since the same concepts keep coming."""

    def __init__(self, vocabulary: Vocabulary, device: str = "cpu") -> None:
        self.vocabulary = vocabulary
        self.space = ConceptSpace(vocabulary, device)
        self.width: int = self.space.dimensions
        self._recent = RecentValues[ConceptFeatures]()

    def of(self, concepts: Sequence[str]) -> list[ConceptFeatures]:
        return self._recent.of(concepts, self._compute)

    def _compute(self, concepts: list[str]) -> Iterator[ConceptFeatures]:
        coverings = list(map(self.vocabulary.covering, concepts))
        bits = np.array([group_bits(self.vocabulary.categories(concept)) for concept in concepts])
        facts = [(is_descriptor(c), min(len(over) / 15, 2)) for c, over in zip(concepts, coverings, strict=True)]
        numbers = np.hstack([self.vectors(concepts), bits[:, None] >> np.arange(GROUPS) & 1, facts], dtype=np.float32)
        for concept, covering, own in zip(concepts, coverings, numbers, strict=True):
            # A tuple and a copy, as the set is large and a view would keep all the rows.
            yield ConceptFeatures(tuple(map(intern, covering - {concept})), own.copy())

    def vectors(self, concepts: Sequence[str]) -> Floats:
        return np.hstack([self.space.vectors(concepts), unit(self.space.graph_vectors(concepts))])

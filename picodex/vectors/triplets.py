"""The FAISS index of the distinct triplets that trials have. It is a cache, which the engine can always refill.

It is a chain of parts. A full part never changes, so adding costs the same however large the index is.
"""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from picodex.vectors.encoder import Vectors
from picodex.vectors.space import ConceptSpace, Neighbours
from picodex.vectors.triplet_part import TripletPart

PART_SIZE = 1 << 16

# Chosen with benchmarks/triplet_recall.py.
_SHARE_SCANNED = 1 / 14
_SCANNED_FOR_A_HIT = 35


class TripletIndex:
    """Triplet keys by their vectors. It only grows; `position` is the engine sequence that it has caught up to."""

    def __init__(self, folder: Path, space: ConceptSpace) -> None:
        self._folder, self._space = folder, space
        self._parts: list[TripletPart] = []
        while not self._parts or len(self._parts[-1].keys) >= PART_SIZE:
            self._begin_part().read()
        self._saved = len(self._parts) - 1

    def _begin_part(self) -> TripletPart:
        follows = self._parts[-1].digest if self._parts else self._space.vocabulary.fingerprint
        part = TripletPart(self._folder / f"triplets-{len(self._parts)}.index", follows, self._space)
        part.position = self.position
        self._parts.append(part)
        return part

    @property
    def position(self) -> int:
        return self._parts[-1].position if self._parts else 0

    def __len__(self) -> int:
        return sum(len(part.keys) for part in self._parts)

    def add(self, keys: Iterable[str], position: int) -> None:
        """Add the keys that are new, and record that the index now holds everything up to `position`."""
        unknown = set(map(str.encode, keys))
        for part in self._parts if unknown else ():
            unknown.difference_update(part.keys.tolist())
        new = np.array(sorted(unknown))
        while len(new):
            room = PART_SIZE - len(self._parts[-1].keys)
            self._parts[-1].add(new[:room])
            if len(new) >= room:
                self._begin_part()
            new = new[room:]
        self._parts[-1].position = max(self.position, position)

    def save(self) -> None:
        """Write the parts that have changed, in order. It may raise OSError or PicodexError."""
        for part in self._parts[self._saved :]:
            part.save()
        self._saved = len(self._parts) - 1

    def search(self, vectors: Vectors, k: int) -> Neighbours:
        """Up to `k` keys for each row of `ConceptSpace.triplet_vectors`, the most similar first."""
        share = _SHARE_SCANNED + _SCANNED_FOR_A_HIT * k / max(len(self), 1)
        found = zip(*(part.search(vectors, k, share) for part in self._parts), strict=True)
        return [sorted(chain.from_iterable(hits), key=lambda hit: -hit[1])[:k] for hits in found]

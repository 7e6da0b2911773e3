"""One vector space for texts and concepts."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picodex.errors import PicodexError
from picodex.vectors import neighbours
from picodex.vectors.encoder import StaticEncoder, Vectors, sums_of_rows, unit_rows
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.keys import natural_order

GRAPH_ROWS = "graph-rows.npy"
GRAPH_VECTORS = "graph-vectors.npy"
GRAPH_MAP = "graph-map.npy"
CONCEPT_INDEX = "concepts"
LINKING_INDEX = "linking"
LINKING_ENCODER = "linking-encoder.txt"

Neighbours = list[list[tuple[str, float]]]

_PROBES = 8


class ConceptSpace:
    """Every method gives unit rows, except that an id or text which the vocabulary knows nothing of gives zeros.

    Each file is opened when it is first needed.
    """

    def __init__(self, vocabulary: Vocabulary, device: str = "cpu") -> None:
        self.vocabulary = vocabulary
        self._device = device
        self._graph_map = np.load(vocabulary.folder / GRAPH_MAP)
        self.dimensions = int(self._graph_map.shape[1])
        self._has_linker = (vocabulary.folder / LINKING_ENCODER).exists()
        # One row of `vectors`, for callers that ask for the same few concepts again and again.
        self.vector: Callable[[str], Vectors] = lru_cache(1 << 12)(lambda concept: self.vectors([concept])[0])

    @cached_property
    def _encoder(self) -> StaticEncoder:
        return _shared_encoder(self.vocabulary)

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self._encoder.encode(texts)

    def knows(self, word: str) -> bool:
        return self._encoder.knows(word)

    def vectors(self, ids: Sequence[str]) -> Vectors:
        """The concepts' vectors, from their names."""
        return self.encode([spoken_name(self.vocabulary, id) if id in self.vocabulary else "" for id in ids])

    def graph_vectors(self, ids: Sequence[str]) -> Vectors:
        """The concepts' DeepWalk vectors, mapped linearly into the space of the names."""
        vocabulary = self.vocabulary
        # A leaf outside the trees was not walked, and lies amid what it is linked to.
        nodes = [self._nodes([id]) or self._nodes(vocabulary.parents(id) + vocabulary.classes(id)) for id in ids]
        _, table, scales = self._walked
        # Unlike a matrix product, einsum gives a row the same bits in any batch.
        vectors = unit_rows(np.einsum("cw,wd->cd", sums_of_rows(table, scales, nodes), self._graph_map))
        if unlinked := [place for place, own in enumerate(nodes) if not own]:
            vectors[unlinked] = self.vectors([ids[place] for place in unlinked])
        return vectors

    @cached_property
    def _walked(self) -> tuple[memoryview, NDArray[np.int8], Vectors]:
        """The vocabulary rows that DeepWalk visited, in order; their vectors; and what scales those to length 1."""
        rows, table = (np.load(self.vocabulary.folder / name, mmap_mode="r") for name in (GRAPH_ROWS, GRAPH_VECTORS))
        return memoryview(rows), np.asarray(table), 1 / np.sqrt(np.einsum("nw,nw->n", table, table, dtype=np.float32))

    def _nodes(self, ids: Sequence[str]) -> list[int]:
        walked = self._walked[0]
        rows = [self.vocabulary.row(concept) for concept in ids if concept in self.vocabulary]
        return [node for row in rows if (node := bisect_left(walked, row)) < len(walked) and walked[node] == row]

    def nearest(self, vectors: Vectors, k: int) -> Neighbours:
        """Up to `k` concepts for each vector, nearest first. A concept is as near as the nearest of its terms."""
        return self._concept_index.nearest(vectors, k)

    def link(self, texts: Sequence[str], k: int) -> Neighbours:
        """The concepts nearest each text, by the encoder that the vocabulary was built with."""
        if not self._has_linker:
            return self.nearest(self.encode(texts), k)
        index, encode = self._linker
        return index.nearest(encode(texts), k) if texts else []

    @cached_property
    def _concept_index(self) -> "_ConceptIndex":
        return _ConceptIndex(self.vocabulary, CONCEPT_INDEX, self._device)

    @cached_property
    def _linker(self) -> tuple["_ConceptIndex", Callable[[Sequence[str]], Vectors]]:
        name = (self.vocabulary.folder / LINKING_ENCODER).read_text(encoding="utf-8")
        return _ConceptIndex(self.vocabulary, LINKING_INDEX, self._device), named_encoder(name, self._device)


@lru_cache(1)
def _shared_encoder(vocabulary: Vocabulary) -> StaticEncoder:
    """A worker has two spaces, and an encoder takes 10 MB."""
    return StaticEncoder(vocabulary.folder)


class _ConceptIndex:
    def __init__(self, vocabulary: Vocabulary, name: str, device: str) -> None:
        content = np.memmap(vocabulary.folder / f"{name}.faiss", np.uint8, "r")
        self._searcher = neighbours.Searcher(neighbours.from_bytes(content), device)
        rows = memoryview(np.load(vocabulary.folder / f"{name}-rows.npy", mmap_mode="r"))
        self._concept_of = lru_cache(1 << 12)(lambda label: vocabulary.id_at(rows[label]))

    def nearest(self, vectors: Vectors, k: int) -> Neighbours:
        nearest = []
        # A concept may be found by several of its terms.
        for hits in self._searcher.search(vectors, 2 * k + 2, max(_PROBES, k // 4)):
            best: dict[str, float] = {}
            for label, similarity in hits:
                best.setdefault(self._concept_of(label), similarity)
            nearest.append(list(best.items())[:k])
        return nearest


def spoken_name(vocabulary: Vocabulary, concept: str) -> str:
    """The concept's name; or, where that is a code or formula ("GSK573719"), the word that people use."""
    name = vocabulary.name_of(concept)
    if concept.startswith("C") and any(map(str.isdigit, name)):
        return next(
            (term.text for term in vocabulary.terms(concept) if term.text.isalpha() and term.text.islower()), name
        )
    return natural_order(name)


def named_encoder(name: str, device: str) -> Callable[[Sequence[str]], Vectors]:
    """Any sentence-transformers model, by name or folder. This imports torch."""
    from sentence_transformers import SentenceTransformer

    try:
        model: Any = SentenceTransformer(name, device=None if device == "auto" else device)
    except (OSError, ValueError) as error:
        raise PicodexError(
            f"The encoder {name} cannot be loaded; give a sentence-transformers name or folder."
        ) from error
    return lambda texts: unit_rows(model.encode(list(texts), batch_size=256, show_progress_bar=False))

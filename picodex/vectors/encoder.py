"""The default concept encoder: a sentence-transformers static embedding, read without torch."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from picodex.memo import remembered
from picodex.text import american, words

Vectors = NDArray[np.float32]

TOKENIZER = "encoder-tokenizer.json"
WEIGHTS = "encoder-weights.npy"
SCALES = "encoder-scales.npy"
FILES = (TOKENIZER, WEIGHTS, SCALES)


def unit_rows(vectors: NDArray[np.floating]) -> Vectors:
    """Each row scaled to length 1. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[:, None], dtype=np.float32)


def quantised(vectors: NDArray[np.floating]) -> tuple[NDArray[np.int8], Vectors]:
    """Bytes and a scale for each row, whose product is nearly the row."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def sums_of_rows(table: NDArray[np.int8], scales: Vectors, groups: Sequence[Sequence[int]]) -> Vectors:
    """For each group, the sum of those rows of a quantised table. No sum depends on the other groups."""
    sums = np.zeros((len(groups), table.shape[1]), np.float32)
    by_length: dict[int, list[int]] = defaultdict(list)
    for place, group in enumerate(groups):
        by_length[len(group)].append(place)
    for places in by_length.values():
        rows = np.array([groups[place] for place in places], np.intp)
        sums[places] = np.einsum("gr,grd->gd", scales[rows], table[rows].astype(np.float32))
    return sums


class WordPieces:
    """Splits texts into piece ids. Words are folded and spelt in the American way first."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        model = tokenizer.model
        unknown = model.token_to_id(model.unk_token)

        def of_word(word: str) -> tuple[int, ...]:
            return tuple(piece.id for piece in model.tokenize(american(word)) if piece.id != unknown)

        self._of_word = remembered(of_word, 1 << 15)

    def __call__(self, text: str) -> list[int]:
        return list(chain.from_iterable(map(self._of_word, words(text))))


class StaticEncoder:
    """A text's vector is the sum of its word pieces' vectors, at unit length."""

    def __init__(self, folder: Path) -> None:
        self._pieces = WordPieces(Tokenizer.from_file(str(folder / TOKENIZER)))
        self._weights = np.asarray(np.load(folder / WEIGHTS, mmap_mode="r"))
        self._scales = np.load(folder / SCALES)

    def knows(self, word: str) -> bool:
        """Whether a word was common enough in the training text to have a piece of its own."""
        return len(self._pieces(word)) == 1

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A text with no known piece gets zeros. A row does not depend on the other texts."""
        return unit_rows(sums_of_rows(self._weights, self._scales, [self._pieces(text) for text in texts]))

"""The vectors of records and questions, and the 2-bit codes that they are stored as.

Indexes store these codes, so changing the encoder or the coding changes the index format.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from picodex.memo import remembered
from picodex.text import STOP_WORDS, stem, words
from picodex.vectors.encoder import SCALES, TOKENIZER, WEIGHTS, Vectors, unit_rows

ENCODER_FOLDER = Path(__file__).parent.parent / "data" / "records"
DIMENSIONS = 192
_TITLE_SHARE = 0.6  # As in training.

# A record has four vectors: its title and abstract, then its triplet of population, intervention and outcome.
FEATURES = np.dtype([("trial_percent", "u1"), ("gives_drug", "?"), ("codes", "u1", (4, DIMENSIONS // 4))])
Features = NDArray[np.void]

# The best four levels for a normal variable (Max, 1960), which each dimension of a unit vector nearly is.
_LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32) / np.float32(np.sqrt(DIMENSIONS))
_BOUNDS = (_LEVELS[:-1] + _LEVELS[1:]) / 2
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
_KEPT = 0.8825  # The inner product of a unit vector with its own levels.
# What each byte of a code stands for, scaled so that an inner product with an exact vector estimates their cosine.
BYTE_VALUES: Vectors = _LEVELS[np.arange(256)[:, None] >> _SHIFTS & 3] / np.float32(_KEPT)


class RecordPieces:
    """Splits a text into the ids of its stems, or of their pieces. Stop words and long numbers say nothing."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        model = tokenizer.model
        unknown = model.token_to_id(model.unk_token)

        def of_word(word: str) -> tuple[int, ...]:
            if word in STOP_WORDS or (len(word) > 2 and word.isdigit()):
                return ()
            return tuple(piece.id for piece in model.tokenize(stem(word)) if piece.id != unknown)

        self._of_word = remembered(of_word, 1 << 16)

    def __call__(self, text: str) -> Iterator[int]:
        return chain.from_iterable(map(self._of_word, words(text)))


class _Encoder:
    """A static embedding: a text's vector is the sum of its pieces' vectors, with repeats counting less and less."""

    def __init__(self) -> None:
        self._pieces = RecordPieces(Tokenizer.from_file(str(ENCODER_FOLDER / TOKENIZER)))
        self._weights = np.asarray(np.load(ENCODER_FOLDER / WEIGHTS, mmap_mode="r"))
        self._scales = np.load(ENCODER_FOLDER / SCALES)

    def add_up(self, text: str) -> Vectors:
        uses = Counter(self._pieces(text))
        rows, counts = np.fromiter(uses, np.intp, len(uses)), np.fromiter(uses.values(), np.float32, len(uses))
        summed: Vectors = (self._scales[rows] * np.sqrt(counts)) @ self._weights.take(rows, 0).astype(np.float32)
        return summed


_encoder = cache(_Encoder)


def encode(texts: Sequence[str]) -> Vectors:
    """A unit vector for each text, or zeros if the encoder knows none of its words."""
    return unit_rows(np.array(list(map(_encoder().add_up, texts)), np.float32).reshape(len(texts), DIMENSIONS))


def record_vectors(title: str, abstract: str, roles: Sequence[str]) -> Vectors:
    """`roles` has the words for each facet. Where it has none, the whole record stands in."""
    title_vector, abstract_vector, *role_vectors = encode([title, abstract, *roles])
    whole = _TITLE_SHARE * title_vector + abstract_vector
    return unit_rows(np.array([whole, *(vector if vector.any() else whole for vector in role_vectors)]))


def quantise(vectors: Vectors) -> NDArray[np.uint8]:
    low, zero, high = (np.greater(vectors, bound).view(np.uint8) for bound in _BOUNDS)
    codes: NDArray[np.uint8] = (low + zero + high).reshape(*vectors.shape[:-1], -1, len(_SHIFTS)) @ (1 << _SHIFTS)
    return codes


def restore(codes: NDArray[np.uint8]) -> Vectors:
    return BYTE_VALUES.take(codes, axis=0).reshape(*codes.shape[:-1], DIMENSIONS)

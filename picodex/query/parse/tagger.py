"""Label each word of a question with its part: a bidirectional LSTM, trained by `scripts/train_question_tagger.py`."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from picodex.query.parse.linker import Kind, Linker, Piece
from picodex.query.parse.stop_words import FILLERS, PEOPLE, QUALIFIERS
from picodex.query.question import Slot
from picodex.text import american, fold, stem
from picodex.vocabulary.semantic_types import FEATURE_TYPES, under

Floats = NDArray[np.float32]

WEIGHTS = Path(__file__).parents[2] / "data" / "questions" / "tagger.npz"
LAYERS = 2
SUFFIXES = 512
# What the tagger reads: a whole question, or a part that was given by itself.
TAGGED = (None, Slot.POPULATION, Slot.INTERVENTION)

_TOKEN = re.compile(r"(?:[^\W_]|[\u0300-\u036f\xad])+|[^\w\s]")
# The input, forget, candidate and output gates. All but the candidate are sigmoids, which are (1 + tanh(x / 2)) / 2.
_INPUT, _FORGET, _CANDIDATE, _OUTPUT = range(4)
_GATE_SCALES = np.array([0.5, 0.5, 1, 0.5], np.float32)
_HALF = np.array(0.5, np.float32)  # NumPy would convert a plain number at every step.
_NAME_FEATURES = len(FEATURE_TYPES) + len(Kind)


class Label(IntEnum):
    FRAME = 0  # "To assess the effects of"
    POPULATION = 1
    INTERVENTION = 2
    COMPARATOR = 3
    OUTCOME = 4
    AIM = 5  # What is prevented or aimed at.
    POPULATION_DETAIL = 6  # Age, setting, severity.
    INTERVENTION_DETAIL = 7  # Dose, route, background treatment.


@dataclass(frozen=True)
class Tokens:
    """Words and punctuation marks, with all that the network is told of each."""

    places: list[tuple[int, int]]
    keys: list[str]
    suffixes: list[int]
    features: Floats


class Featuriser:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._word = lru_cache(1 << 14)(self._read_word)

    def tokens(self, text: str, names: Sequence[Piece], given: Slot | None, spellings: Mapping[str, str]) -> Tokens:
        """`spellings` has the right spelling of mistyped words."""
        found = list(_TOKEN.finditer(text))
        keys, suffixes, by_word = zip(*(self._word(spellings.get(token[0], token[0])) for token in found), strict=True)
        starts = [token.start() for token in found]
        by_name = np.zeros((len(found), 2 + _NAME_FEATURES + len(TAGGED)), np.float32)
        for name in names:
            first, end = bisect_left(starts, name.start), bisect_left(starts, name.end)
            by_name[first:end, 0], by_name[first + 1 : end, 1] = 1, 1
            by_name[first:end, 2 : -len(TAGGED)] = self._name_features(name)
        by_name[:, TAGGED.index(given) - len(TAGGED)] = 1
        return Tokens([token.span() for token in found], list(keys), list(suffixes), np.hstack([by_word, by_name]))

    def _read_word(self, written: str) -> tuple[str, int, Floats]:
        key = "0" if written.isdecimal() else american(fold(written).strip())
        space, alone = self._linker.space, self._linker.whole(written)
        shape = (
            written.isupper() and len(written) > 1,
            written.istitle(),
            written.isalpha(),
            written.isalnum(),
            key in FILLERS,
            key in QUALIFIERS,
            key in PEOPLE,
            space.knows(written),
        )
        # Scaled so that a vector's values are about as large as the flags.
        vector = 4 * space.encode([written])[0]
        named = self._name_features(alone) if alone else np.zeros(_NAME_FEATURES)
        return (
            key,
            crc32(key[-3:].encode(errors="replace")) % SUFFIXES,
            np.concatenate([vector, shape, named], dtype=np.float32),
        )

    def _name_features(self, name: Piece) -> Floats:
        link = name.links[0] if name.links else name.broader
        return _type_features(self._linker.vocabulary.categories(link.id if link else ""), name.kind)


@lru_cache(1 << 12)  # Most concepts share their tree tops with many others.
def _type_features(tops: frozenset[str], kind: Kind) -> Floats:
    types = [under(tops, semantic_type) for semantic_type in FEATURE_TYPES]
    return np.array([*types, *(kind is other for other in Kind)], np.float32)


class Tagger:
    """The weights have torch's names and shapes.

    From row 1 on, `words` lists the words that have a vector. Likewise `stems` lists the rows of `role.weight`, which
    says how often trials use a word for their population, intervention and outcome.
    """

    def __init__(self, file: Path) -> None:
        with np.load(file) as stored:
            self._rows = {word: row for row, word in enumerate(stored["words"].tolist(), 1)}
            self._role_rows = {word: row for row, word in enumerate(stored["stems"].tolist(), 1)}
            self._weights = {name: stored[name].astype(np.float32) for name in stored if "." in name}
        self._layers = [self._both_directions(layer) for layer in range(LAYERS)]

    @staticmethod
    @cache
    def bundled() -> "Tagger":
        return Tagger(WEIGHTS)

    def _both_directions(self, layer: int) -> tuple[Floats, Floats, Floats]:
        def stacked(name: str) -> Floats:
            """As (gate, direction, input, unit)."""
            both = np.stack([self._weights[f"lstm.{name}_l{layer}{ending}"] for ending in ("", "_reverse")])
            by_gate = both.reshape(2, len(_GATE_SCALES), both.shape[1] // len(_GATE_SCALES), -1).transpose(1, 0, 3, 2)
            return np.ascontiguousarray(by_gate * _GATE_SCALES[:, None, None, None])

        return stacked("weight_ih"), stacked("weight_hh"), stacked("bias_ih") + stacked("bias_hh")

    def knows(self, key: str) -> bool:
        return key in self._rows

    def tag(self, tokens: Tokens) -> Floats:
        """For each token, the probability of each label."""
        weights = self._weights
        roles = weights["role.weight"][[self._role_rows.get(stem(key), 0) for key in tokens.keys]]
        states = np.hstack([tokens.features, roles]) @ weights["features.weight"].T + weights["features.bias"]
        states += weights["word.weight"][[self._rows.get(key, 0) for key in tokens.keys]]
        states += weights["suffix.weight"][tokens.suffixes]
        for layer in self._layers:
            states = _lstm(states, *layer)
        scores = states @ weights["output.weight"].T + weights["output.bias"]
        odds = np.exp(scores - scores.max(1, keepdims=True))
        probabilities: Floats = odds / odds.sum(1, keepdims=True)
        return probabilities


def _lstm(inputs: Floats, from_input: Floats, from_state: Floats, bias: Floats) -> Floats:
    """One layer. The cost is in the number of NumPy calls, so both directions and all gates take each step together."""
    size = from_state.shape[-1]
    driven = np.array([inputs, inputs[::-1]]) @ from_input + bias
    state = cell = np.zeros((2, 1, size), np.float32)
    states: list[Floats] = []
    for scores in driven.transpose(2, 0, 1, 3)[..., None, :].copy():
        gates = np.tanh(scores + state @ from_state if states else scores)
        sigmoids = _HALF + _HALF * gates
        cell = sigmoids[_FORGET] * cell + sigmoids[_INPUT] * gates[_CANDIDATE]
        states.append(state := sigmoids[_OUTPUT] * np.tanh(cell))
    both = np.concatenate(states, 1)
    return np.concatenate([both[0], both[1, ::-1]], 1)

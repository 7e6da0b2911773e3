"""Concepts whose names look like a text's words and mean something else."""

import re

from picodex.vocabulary import Vocabulary
from picodex.vocabulary.semantic_types import CONDITION, SYMPTOM, has_type

_NEGATED = re.compile(r"\bnon[ ‐-]?([a-z]{4,})")
_DOUBTFUL = 0.15


def negates(name: str, words: str) -> bool:
    """Whether the name has "non" before a word that `words` use only without it."""
    for word in _NEGATED.findall(name.lower()):
        if re.search(rf"\b{word}", words, re.I) and word not in _NEGATED.findall(words.lower()):
            return True
    return False


def is_opposite(name: str, words: str) -> bool:
    """As "Noninvasive Ventilation" is of "invasive ventilation", and "Surgical Flaps" of "non-surgical care"."""
    return negates(name, words) or negates(words, name)


def is_wrong_guess(vocabulary: Vocabulary, concept: str, is_named: bool, score: float) -> bool:
    """Nobody is given a disease. A drug that the vocabulary lacks is not an older one with a like name."""
    if has_type(vocabulary, concept, CONDITION) and not has_type(vocabulary, concept, SYMPTOM):  # Such as hypothermia.
        return True
    return not is_named and score < _DOUBTFUL and concept.startswith("C")  # MeSH's supplementary substances.

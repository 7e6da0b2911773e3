"""Reading a model of format 1, which knew nothing of arms."""

from collections.abc import Iterable

import numpy as np

from picodex.selector.settings import WORD_CLASSES
from picodex.selector.storage import Arrays

FORMAT_1_RELATIONS = 4

_NEVER = -7.0  # A logit, from which further training can still move.
# Each word class that format 2 added, and the older class that stands in for it.
_STAND_INS = {
    "key_population": "condition",
    "key_intervention": "strict_intervention",
    "key_outcome": "outcome",
    "tested_arm": "arm",
    "comparator_arm": "comparator",
    "not_an_arm": None,
    "tested_size": None,
    "comparator_size": None,
    "randomised": "enrolled",
}


def with_new_classes(arrays: Arrays) -> Arrays:
    """A tagger's weights with a head for every word class."""
    stand_ins = [_STAND_INS.get(name, name) for name in WORD_CLASSES]
    rows = [WORD_CLASSES.index(name) if name else 0 for name in stand_ins]
    known = np.array([name is not None for name in stand_ins])
    return arrays | {
        "heads.words.weight": np.where(known[:, None], arrays["heads.words.weight"][rows], 0),
        "heads.words.bias": np.where(known, arrays["heads.words.bias"][rows], _NEVER),
        "heads.to_words": np.where(known, arrays["heads.to_words"][:, rows], 0),
    }


def format_1_features(features: Iterable[str]) -> tuple[str, ...]:
    """The features that a selector of format 1 reads, in its order."""
    return tuple(name for name in features if not name.startswith("arms:") and name.split()[-1] not in _STAND_INS)

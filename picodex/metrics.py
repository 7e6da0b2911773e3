"""Measures of agreement with people's labels."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

Item = TypeVar("Item", bound=Hashable)

_PLATEAU = 0.004


class PrecisionRecall(Struct, frozen=True):
    precision: float
    recall: float
    f1: float
    predicted: int
    relevant: int


def micro_precision_recall(
    pairs: Iterable[tuple[Collection[Item], Collection[Item]]], near: Callable[[Item], Collection[Item]] | None = None
) -> PrecisionRecall:
    """Over (predicted, true) sets. With `near`, an item is matched by any of those near it (Singh et al., 3.4)."""

    def matched(items: Collection[Item], others: Collection[Item]) -> int:
        return sum(any(other in near(item) for other in others) if near else item in others for item in items)

    right = found = predicted = relevant = 0
    for guessed, true in pairs:
        right += matched(guessed, true)
        found += matched(true, guessed)
        predicted += len(guessed)
        relevant += len(true)
    precision, recall = right / max(predicted, 1), found / max(relevant, 1)
    return PrecisionRecall(precision, recall, 2 * precision * recall / (precision + recall or 1), predicted, relevant)


def best_threshold(scores: ArrayLike, truth: ArrayLike, relevant: float | None = None) -> tuple[float, float]:
    """A threshold for probabilities, and its F1. `relevant` also counts true items that were never scored.

    The middle of the range where F1 is nearly at its best holds up better on new data than the very peak.
    """
    order = np.argsort(scores)[::-1]
    right = np.append(0, np.asarray(truth, np.float64)[order].cumsum())
    thresholds = np.arange(1, 100) / 100
    taken = np.searchsorted(-np.asarray(scores)[order], -thresholds, side="right")
    f1 = 2 * right[taken] / np.maximum(taken + (right[-1] if relevant is None else relevant), 1e-9)
    plateau = np.flatnonzero(f1 >= f1.max() - _PLATEAU)
    middle = plateau[len(plateau) // 2]
    return float(thresholds[middle]), float(f1[middle])

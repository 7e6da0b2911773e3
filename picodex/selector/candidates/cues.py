"""Candidates from cues: wordings that stand for a label without naming it, as "MMSE" does for Cognition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Floats, Integers


@dataclass(frozen=True)
class CueTable:
    cue_keys: Integers  # Sorted, and ending with a key above all others.
    cue_slots: NDArray[np.int32]  # (cues, a few)
    cue_chances: Floats  # The probability that the cue brings about each of its slots.

    def score(self, records: Sequence[DocumentFeatures], scores: Floats) -> NDArray[np.int32]:
        """Fills `scores`, which is (records, slots), by a noisy-or. Returns where the best cues are, or -1."""
        all_cues = [features.cues for features in records]
        keys = np.concatenate([cues.keys for cues in all_cues])
        rows = np.searchsorted(self.cue_keys, keys)
        known = np.flatnonzero(self.cue_keys[rows] == keys)
        weights = np.concatenate([cues.weights for cues in all_cues])[known, None]
        probabilities = (self.cue_chances[rows[known]] * np.sqrt(weights)).ravel()
        weakest_first = probabilities.argsort(kind="stable")[np.count_nonzero(probabilities == 0) :]
        uses = known[weakest_first // self.cue_slots.shape[1]]
        owners = Segments.of(cues.keys for cues in all_cues).owners[uses]
        slots = owners * scores.shape[1] + self.cue_slots[rows[known]].ravel()[weakest_first]
        np.add.at(scores.ravel(), slots, np.log1p(-probabilities[weakest_first]))
        scores.put(slots, -np.expm1(scores.take(slots)))
        tokens = np.full(scores.shape, -1, np.int32)
        tokens.put(slots, np.concatenate([cues.tokens for cues in all_cues])[uses])
        return tokens

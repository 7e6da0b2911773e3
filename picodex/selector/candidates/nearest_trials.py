"""Candidates from the labels of the most similar training trials, which FAISS finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import faiss
import numpy as np
from numpy.typing import NDArray

from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import FACETS
from picodex.selector.text.tokens import Floats

PROFILE_STEPS = 400  # Profiles are stored a byte to a number.
_NEIGHBOURS = 24
_SHARPNESS = 12.0


@dataclass(frozen=True)
class NearestTrials:
    profiles: NDArray[np.int8]  # (facets, trials, n)
    trial_slots: NDArray[np.int32]  # (facets, trials, most labels), filled out with -1.

    @cached_property
    def _profiles(self) -> Floats:
        """(facets, n, trials), which is the quicker way round to multiply by."""
        return np.divide(self.profiles.swapaxes(1, 2), PROFILE_STEPS, dtype=np.float32, order="C")

    def score(self, records: Sequence[DocumentFeatures], votes: Floats) -> Floats:
        """Fills `votes`, which is (records, slots), and returns each facet's similarity to the nearest trial."""
        asked = np.stack([features.profiles for features in records], 1)
        likeness = np.zeros((len(records), len(FACETS)), np.float32)
        trials = np.arange(self.profiles.shape[1])
        for facet, known in enumerate(self._profiles):
            # NumPy's product is several times faster than FAISS's own scan for a few dozen records.
            nearest = faiss.ResultHeap(len(records), min(_NEIGHBOURS, len(trials)), keep_max=True)
            nearest.add_result_subset(np.arange(len(records)), asked[facet] @ known, trials)
            nearest.finalize()
            likeness[:, facet] = nearest.D[:, 0]
            shares = np.exp(_SHARPNESS * nearest.D)
            shares /= shares.sum(1, keepdims=True)
            voted = self.trial_slots[facet, nearest.I]
            record, trial, _ = places = np.nonzero(voted >= 0)
            np.add.at(votes.ravel(), record * votes.shape[1] + voted[places], shares[record, trial])
        return likeness

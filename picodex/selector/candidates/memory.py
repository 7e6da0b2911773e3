"""What the training trials teach directly: three generators of candidates, and how often each label is used.

- The multitask head of Singh et al. (2017, section 2.2.2): one output for each facet and label, on the shared encoder.
- The labels of the nearest training trials, found with FAISS.
- Cues: wordings that stand for a label without naming it, as "MMSE" does for Cognition.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picodex.errors import PicodexError
from picodex.selector.candidates.document_features import Cues, DocumentFeatures
from picodex.selector.settings import FACETS
from picodex.selector.storage import read_part, write_part
from picodex.selector.tagger.model import probability
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Floats, Integers

PROFILE_STEPS = 400  # Profiles are stored a byte to a number.
_NEIGHBOURS = 24
_SHARPNESS = 12.0


class Recalled(NamedTuple):
    """A last row, of no label, stands for every concept that the training trials lack."""

    scores: Floats  # (the three generators, records, labels + 1, facets), from 0 to 1.
    cue_tokens: Integers  # (records, labels + 1, facets): where the strongest cue is, or -1.
    likeness: Floats  # (records, facets): the similarity of the nearest training trial.


@dataclass(frozen=True)
class Memory:
    """A slot is a label in a facet: its number among the labels times three, plus the facet's."""

    labels: list[str]
    priors: Floats  # (labels, n)
    head_slots: Integers  # Sorted by facet.
    head_weights: Floats  # (slots, summary + 1)
    profiles: NDArray[np.int8]  # (facets, trials, n)
    trial_slots: NDArray[np.int32]  # (facets, trials, most labels), filled out with -1.
    cue_keys: Integers  # Sorted.
    cue_slots: NDArray[np.int32]  # (cues, a few)
    cue_chances: Floats

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        labels, arrays = read_part(folder, "memory", list[str])
        if set(arrays) != {field.name for field in fields(cls)[1:]}:
            raise PicodexError(f"The memory of the model in {folder} is damaged; copy or train it again.")
        widened: dict[str, Any] = {
            name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()
        }
        return cls(labels, **widened)

    def save(self, folder: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        halved = {
            name: array.astype(np.float16) if array.dtype == np.float32 else array for name, array in arrays.items()
        }
        write_part(folder, "memory", self.labels, halved)

    @cached_property
    def _trial_indexes(self) -> list[Any]:
        import faiss

        # Half precision holds a byte exactly, and is scanned faster than full.
        indexes = [faiss.index_factory(self.profiles.shape[2], "SQfp16", faiss.METRIC_INNER_PRODUCT) for _ in FACETS]
        for index, profiles in zip(indexes, self.profiles, strict=True):
            index.add(profiles.astype(np.float32))
        return indexes

    @cached_property
    def _heads(self) -> list[tuple[Integers, Floats, Floats]]:
        own = [self.head_slots % len(FACETS) == facet for facet in range(len(FACETS))]
        return [
            (self.head_slots[rows], self.head_weights[rows, :-1].copy(), self.head_weights[rows, -1]) for rows in own
        ]

    def recall(self, records: Sequence[DocumentFeatures]) -> Recalled:
        slots = (len(self.labels) + 1) * len(FACETS)
        scores = np.zeros((3, len(records), slots), np.float32)
        multitask, votes, cued = scores
        summaries = np.stack([clues.summaries for clues in records], 1)
        profiles = np.stack([clues.profiles for clues in records], 1) / PROFILE_STEPS
        likeness = np.zeros((len(records), len(FACETS)), np.float32)
        for facet, (index, (head_slots, weights, biases)) in enumerate(
            zip(self._trial_indexes, self._heads, strict=True)
        ):
            multitask[:, head_slots] = probability(summaries[facet] @ weights.T + biases)
            similarities, trials = index.search(profiles[facet], min(_NEIGHBOURS, index.ntotal))
            likeness[:, facet] = similarities[:, 0]
            shares = np.exp(_SHARPNESS * similarities)
            shares /= shares.sum(1, keepdims=True)
            voted = self.trial_slots[facet, trials]
            record, trial, _ = places = np.nonzero(voted >= 0)
            np.add.at(votes.ravel(), record * slots + voted[places], shares[record, trial])
        cue_tokens = np.full((len(records), slots), -1)
        self._follow_cues([clues.cues for clues in records], cued, cue_tokens)
        by_label = len(records), -1, len(FACETS)
        return Recalled(scores.reshape(3, *by_label), cue_tokens.reshape(by_label), likeness)

    def _follow_cues(self, all_cues: list[Cues], scores: Floats, tokens: Integers) -> None:
        """Fills `scores` and `tokens`, which have a row for each record and a column for each slot."""
        keys = np.concatenate([cues.keys for cues in all_cues])
        rows = np.searchsorted(self.cue_keys, keys)  # The table ends with a key above all others.
        known = np.flatnonzero(self.cue_keys[rows] == keys)
        weights = np.concatenate([cues.weights for cues in all_cues])[known, None]
        chances = (self.cue_chances[rows[known]] * np.sqrt(weights)).ravel()
        order = chances.argsort(kind="stable")[np.count_nonzero(chances == 0) :]
        uses = known[order // self.cue_slots.shape[1]]
        records = Segments.of(cues.keys for cues in all_cues).owners[uses]
        slots = records * scores.shape[1] + self.cue_slots[rows[known]].ravel()[order]
        tokens.put(slots, np.concatenate([cues.tokens for cues in all_cues])[uses])
        np.add.at(scores.ravel(), slots, np.log1p(-chances[order]))
        scores.put(slots, -np.expm1(scores.take(slots)))

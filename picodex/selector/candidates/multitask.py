"""The multitask model of Singh et al. (2017, section 2.2.2): an output for each facet and label, on the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import FACETS
from picodex.selector.tagger.model import probability
from picodex.selector.text.tokens import Floats, Integers


@dataclass(frozen=True)
class MultitaskHead:
    head_slots: Integers  # Sorted by facet.
    head_weights: Floats  # (slots, summary + 1)

    @cached_property
    def _by_facet(self) -> list[tuple[Integers, Floats, Floats]]:
        own = [self.head_slots % len(FACETS) == facet for facet in range(len(FACETS))]
        weights = self.head_weights
        return [(self.head_slots[rows], weights[rows, :-1].T.copy(), weights[rows, -1]) for rows in own]

    def score(self, records: Sequence[DocumentFeatures], scores: Floats) -> None:
        """Fills `scores`, which is (records, slots)."""
        summaries = np.stack([features.summaries for features in records], 1)
        for own, (slots, weights, biases) in zip(summaries, self._by_facet, strict=True):
            scores[:, slots] = probability(own @ weights + biases)

"""The three candidate generators that are fitted to the training trials, and how often each label is used there.

A slot is a label in a facet: its number among the labels times three, plus the facet's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picodex.selector.candidates.cues import CueTable
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.multitask import MultitaskHead
from picodex.selector.candidates.nearest_trials import NearestTrials
from picodex.selector.settings import FACETS
from picodex.selector.storage import damaged, read_part, write_part
from picodex.selector.text.tokens import Floats

_GENERATORS = (MultitaskHead, NearestTrials, CueTable)


class LabelScores(NamedTuple):
    """A last row, of no label, stands for every concept that the training trials lack."""

    scores: Floats  # (the three generators, records, labels + 1, facets), from 0 to 1.
    cue_tokens: NDArray[np.int32]  # (records, labels + 1, facets): where the strongest cue is, or -1.
    likeness: Floats  # (records, facets): the similarity of the nearest training trial.


@dataclass(frozen=True)
class Memory:
    labels: list[str]
    priors: Floats  # (labels, n)
    multitask: MultitaskHead
    trials: NearestTrials
    cues: CueTable

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        labels, stored, _ = read_part(folder, "memory", list[str])
        arrays: dict[str, Any] = {
            name: a.astype(np.float32) if a.dtype == np.float16 else a for name, a in stored.items()
        }
        try:
            generators: list[Any] = [kind(*(arrays[field.name] for field in fields(kind))) for kind in _GENERATORS]
            return cls(labels, arrays["priors"], *generators)
        except KeyError as error:
            raise damaged(folder, "memory", f"it has no {error}") from error

    def save(self, folder: Path) -> None:
        generators = self.multitask, self.trials, self.cues
        arrays = {field.name: getattr(generator, field.name) for generator in generators for field in fields(generator)}
        arrays["priors"] = self.priors
        halved = {name: a.astype(np.float16) if a.dtype == np.float32 else a for name, a in arrays.items()}
        write_part(folder, "memory", self.labels, halved)

    def score(self, records: Sequence[DocumentFeatures]) -> LabelScores:
        scores = np.zeros((len(_GENERATORS), len(records), (len(self.labels) + 1) * len(FACETS)), np.float32)
        self.multitask.score(records, scores[0])
        likeness = self.trials.score(records, scores[1])
        cue_tokens = self.cues.score(records, scores[2])
        by_label = len(records), -1, len(FACETS)
        return LabelScores(scores.reshape(len(_GENERATORS), *by_label), cue_tokens.reshape(by_label), likeness)

"""One tagger's beliefs as another's targets (Hinton et al. 2015)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picodex.selector.tagger.model import Tagger, probability
from picodex.selector.text.tokens import Floats
from picodex.selector.training.targets import CLASS_WEIGHTS, TrainingInstance

_DOUBTFUL_LABEL = 0.2  # The weight of a label that only a pattern gave, or that people often leave out.


def completed_by(teacher: Tagger, instances: Sequence[TrainingInstance], weight: float) -> list[TrainingInstance]:
    """Wherever a class was not looked for, the teacher's belief stands in for a label, with this weight."""

    def completed(known: NDArray[np.float16], logits: Floats, weights: Floats | float) -> NDArray[np.float16]:
        targets = np.stack([probability(logits), np.broadcast_to(np.float32(weights), logits.shape)])
        return np.where(known[1] > _DOUBTFUL_LABEL, known, targets.astype(np.float16))

    tags = teacher.tag_passages([instance.passage for instance in instances])
    return [
        replace(
            instance,
            words=completed(instance.words, tagged.words, weight * CLASS_WEIGHTS),
            sentences=completed(instance.sentences, tagged.sentences, weight),
            study=completed(instance.study, tagged.studies, weight),
        )
        for instance, tagged in zip(instances, tags, strict=True)
    ]

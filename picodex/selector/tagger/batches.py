"""Passages as the tensors that the encoder takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from picodex.selector.text.passages import Passage
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Integers

LOWER_DILATIONS, SENTENCE_DILATIONS, UPPER_DILATIONS = (1, 2, 4), (1, 2), (6, 1)
# For bfloat16, torch compiles code for each number of rows that it meets.
_TOKEN_WINDOWS_STEP = 128


@dataclass(frozen=True, slots=True)
class Batch:
    """Passages end to end, without padding."""

    words: list[list[str]]
    rows: Tensor
    features: Tensor
    kinds: Tensor
    kind_sizes: Tensor
    sentences: Tensor  # For each token.
    sentence_lengths: Tensor
    passages: Tensor  # For each sentence.
    passage_lengths: Tensor  # In sentences.
    token_windows: dict[int, Tensor]  # By dilation.
    sentence_windows: dict[int, Tensor]

    @classmethod
    def of(cls, passages: Sequence[Passage], device: torch.device) -> "Batch":
        def tensor(array: NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(device)

        tokens = Segments.of(passage.rows for passage in passages)
        outlines = Segments.of(passage.sentence_lengths for passage in passages)
        sentences = Segments(np.concatenate([passage.sentence_lengths for passage in passages]))
        kinds = np.concatenate([passage.kinds for passage in passages])
        kinds += tokens.spread(Segments(np.maximum.reduceat(kinds, tokens.starts) + 1).starts)
        return cls(
            [passage.words for passage in passages],
            tensor(np.concatenate([passage.rows for passage in passages])),
            tensor(np.concatenate([passage.features for passage in passages])).float(),
            tensor(kinds),
            tensor(np.bincount(kinds)),
            tensor(sentences.owners),
            tensor(sentences.sizes),
            tensor(outlines.owners),
            tensor(outlines.sizes),
            {
                dilation: tensor(_windows(tokens, dilation, _TOKEN_WINDOWS_STEP))
                for dilation in {*LOWER_DILATIONS, *UPPER_DILATIONS}
            },
            {dilation: tensor(_windows(outlines, dilation)) for dilation in SENTENCE_DILATIONS},
        )


def _windows(passages: Segments, dilation: int, step: int = 1) -> Integers:
    """The row before, at and after each row. Beyond its own passage lies a row past the last, which holds zeros.

    Windows of zeros make up the number to a multiple of `step`.
    """
    rows = np.arange(passages.bounds[-1])
    before = np.where(passages.places >= dilation, rows - dilation, len(rows))
    after = np.where(passages.places + dilation < passages.spread(passages.sizes), rows + dilation, len(rows))
    return np.append(np.stack([before, rows, after], 1), np.full(3 * (-len(rows) % step), len(rows)))

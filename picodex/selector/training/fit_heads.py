"""Fitting the heads again from the encoder's cached states, in any coupling, with the filter for sentences."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from picodex.selector.settings import SENTENCE_LABELS, SPAN_LABELS, Coupling
from picodex.selector.tagger.encoder import States, segment_max
from picodex.selector.tagger.heads import Heads
from picodex.selector.tagger.model import Tagger
from picodex.selector.training.fit_tagger import batches, learning_rate_factor
from picodex.selector.training.targets import TrainingInstance, loss, stacked

_BATCH_TOKENS = 4000
_EPOCHS = 3
_LEARNING_RATE = 2e-3


class CachedStates:
    def __init__(self, tagger: Tagger, instances: Sequence[TrainingInstance]) -> None:
        def teaches(instance: TrainingInstance) -> bool:
            weights = instance.words[1, :, : len(SPAN_LABELS)], instance.sentences[1, :, : len(SENTENCE_LABELS)]
            return any(level.max() > 0.2 for level in weights)

        self.tagger = tagger
        self.instances = list(filter(teaches, instances))
        self.states = [
            (tagged.word_states.astype(np.float16), tagged.sentence_states.astype(np.float16))
            for tagged in tagger.tag_passages([instance.passage for instance in self.instances])
        ]

    def fit_heads(self, coupling: Coupling, seed: int) -> Heads:
        """Only the weights of the published classes move: the others have no instances here."""
        heads, device = deepcopy(self.tagger.heads), self.tagger.device
        heads.coupling = coupling
        optimiser = torch.optim.Adam(heads.parameters())
        random = np.random.default_rng(seed)
        plan = [positions for _ in range(_EPOCHS) for positions in batches(self.instances, random, _BATCH_TOKENS)]

        def joined(parts: Sequence[NDArray[np.generic]]) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(parts)).to(device)

        for step, positions in enumerate(plan):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * learning_rate_factor(step / len(plan))
            chosen = [self.instances[position] for position in positions]
            words, sentences = (
                joined(level).float() for level in zip(*(self.states[n] for n in positions), strict=True)
            )
            lengths = joined([instance.passage.sentence_lengths for instance in chosen])
            owners = torch.arange(len(lengths), device=device).repeat_interleave(lengths)
            logits = heads(
                States(words, sentences, words.new_zeros(len(chosen), words.shape[1]), words), owners, lengths
            )

            # A sentence is relevant if it or a word of it has a class.
            by_word = _likeliest_class(logits.words, [instance.words for instance in chosen], len(SPAN_LABELS))
            by_sentence = _likeliest_class(
                logits.sentences, [instance.sentences for instance in chosen], len(SENTENCE_LABELS)
            )
            relevant = by_sentence.maximum(segment_max(by_word, owners, lengths))[:, 0]
            cost = loss(logits, chosen) + binary_cross_entropy_with_logits(logits.relevance, relevant, reduction="sum")
            optimiser.zero_grad()
            (cost / _BATCH_TOKENS).backward()
            for layer, classes in ((heads.words, len(SPAN_LABELS)), (heads.sentences, len(SENTENCE_LABELS))):
                for weights in layer.parameters():
                    torch.as_tensor(weights.grad)[classes:] = 0
            heads.studies.zero_grad()
            optimiser.step()
        return heads


def _likeliest_class(logits: torch.Tensor, parts: list[NDArray[np.float16]], classes: int) -> torch.Tensor:
    """The highest target among the first classes. Where one was not looked for, the model's belief stands in."""
    targets, weights = stacked(parts, logits.device)[:, :, :classes]
    return torch.where(weights > 0, targets, logits[:, :classes].detach().sigmoid()).amax(1, keepdim=True)

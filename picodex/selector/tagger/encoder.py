"""The shared encoder: a dilated CNN that gives a state to every token, sentence and passage.

Singh et al. (2017) pool one layer of filters over the text. Here the filters are stacked, and halfway up each
token is told about its sentence and about the other uses of the same word, since roles are settled by both.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from picodex.selector.tagger.batches import LOWER_DILATIONS, SENTENCE_DILATIONS, UPPER_DILATIONS, Batch
from picodex.selector.tagger.embeddings import TransformerWords, WordTable
from picodex.selector.text.passages import FEATURES


class States(NamedTuple):
    words: Tensor
    sentences: Tensor
    passages: Tensor
    vectors: Tensor  # Each word as the first layer gives it.


def segment_mean(states: Tensor, owners: Tensor, sizes: Tensor) -> Tensor:
    return states.new_zeros(len(sizes), states.shape[1]).index_add_(0, owners, states) / sizes[:, None]


def segment_max(states: Tensor, owners: Tensor, sizes: Tensor) -> Tensor:
    index = owners[:, None].expand_as(states)
    return states.new_zeros(len(sizes), states.shape[1]).scatter_reduce(0, index, states, "amax", include_self=False)


def _pool(states: Tensor, owners: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([segment_mean(states, owners, sizes), segment_max(states, owners, sizes)], 1)


def _normalised(states: Tensor) -> Tensor:
    # Without a weight and a bias, torch takes a slower loop.
    width = states.shape[1]
    return functional.layer_norm(states, (width,), states.new_ones(width), states.new_zeros(width))


def dropout(states: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout. Drawing a random number for every value takes a third of a CPU's training time, so masks are reused."""
    if not training:
        return states
    masks = functional.dropout(states.new_ones(256, states.shape[1]), rate)
    return states * masks.index_select(0, torch.randint(256, (len(states),), device=states.device))


class Convolutions(nn.Module):
    """A stack of residual filters, three wide."""

    def __init__(self, width: int, dilations: tuple[int, ...], dropout: float) -> None:
        super().__init__()
        self.dilations, self.dropout = dilations, dropout
        self.filters = nn.ModuleList(nn.Linear(3 * width, width) for _ in dilations)

    def forward(self, states: Tensor, windows: dict[int, Tensor]) -> Tensor:
        for dilation, filters in zip(self.dilations, self.filters, strict=True):
            inputs = _normalised(states).to(next(filters.parameters()).dtype)
            inputs = functional.pad(inputs, (0, 0, 0, 1)).index_select(0, windows[dilation])
            found = filters(inputs.view(-1, 3 * states.shape[1]))[: len(states)]
            states = states + dropout(found.relu_(), self.dropout, self.training)
        return _normalised(states)


class Encoder(nn.Module):
    def __init__(self, words: WordTable | TransformerWords, width: int, dropout: float = 0.15) -> None:
        super().__init__()
        self.words, self.dropout = words, dropout
        self.features = nn.Linear(FEATURES, width)
        self.lower = Convolutions(width, LOWER_DILATIONS, dropout)
        self.same_word = nn.Linear(width, width)
        self.into_sentences = nn.Linear(2 * width, width)
        self.across_sentences = Convolutions(width, SENTENCE_DILATIONS, dropout)
        self.topic = nn.Linear(2 * width, width)
        self.into_words = nn.Linear(width, width)
        self.upper = Convolutions(width, UPPER_DILATIONS, dropout)
        self.sentence = nn.Linear(2 * width, width)
        self.passage = nn.Linear(2 * width, width)

    def filter_words_in_bfloat16(self) -> None:
        """These filters are most of the arithmetic. The states that they add to keep their full precision."""
        self.lower.bfloat16()
        self.upper.bfloat16()

    def forward(self, batch: Batch) -> States:
        def by_sentence(states: Tensor) -> Tensor:
            return dropout(_pool(states, batch.sentences, batch.sentence_lengths), self.dropout, self.training)

        def by_passage(states: Tensor) -> Tensor:
            return dropout(_pool(states, batch.passages, batch.passage_lengths), self.dropout, self.training)

        vectors = self.words(batch)
        words = self.features(batch.features).add_(dropout(vectors, self.dropout, self.training))
        words = self.lower(words, batch.token_windows)
        sentences = self.across_sentences(self.into_sentences(by_sentence(words)), batch.sentence_windows)
        sentences = sentences + self.topic(by_passage(sentences)).relu_().index_select(0, batch.passages)
        same_word = self.same_word(segment_mean(words, batch.kinds, batch.kind_sizes))
        words = same_word.index_select(0, batch.kinds).add_(words)
        words = self.upper(words.add_(self.into_words(sentences).index_select(0, batch.sentences)), batch.token_windows)
        sentences = _normalised(sentences + self.sentence(by_sentence(words)).relu_())
        return States(words, sentences, self.passage(by_passage(sentences)).relu_(), vectors)

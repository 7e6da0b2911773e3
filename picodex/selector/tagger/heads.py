"""The heads that tag words, sentences and studies, in the four couplings of Zhao et al. (2012, Figure 2).

As there, each class is a binary decision of its own. Their joint model is one CRF over a sentence and its words;
here its marginals are approximated by mean field, each level in turn taking in the other's beliefs.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from picodex.selector.settings import (
    SENTENCE_CLASSES,
    SENTENCE_LABELS,
    SPAN_LABELS,
    STUDY_LABELS,
    WORD_CLASSES,
    Coupling,
)
from picodex.selector.tagger.encoder import States, segment_max

_INFORMED_IN_TURN = {
    Coupling.INDEPENDENT: (),
    Coupling.SENTENCE_FIRST: ("words",),
    Coupling.WORD_FIRST: ("sentences",),
    Coupling.JOINT: ("words", "sentences", "words"),
}


class Logits(NamedTuple):
    words: Tensor
    sentences: Tensor
    studies: Tensor
    relevance: Tensor  # Whether a sentence holds any key information: the paper's filter.


class Heads(nn.Module):
    def __init__(self, width: int, coupling: Coupling) -> None:
        super().__init__()
        self.coupling = coupling
        self.words = nn.Linear(width, len(WORD_CLASSES))
        self.sentences = nn.Linear(width, len(SENTENCE_CLASSES))
        self.studies = nn.Linear(width, len(STUDY_LABELS))
        self.relevance = nn.Linear(width, 1)
        self.to_words = nn.Parameter(torch.zeros(len(SENTENCE_LABELS), len(WORD_CLASSES)))
        self.to_sentences = nn.Parameter(torch.zeros(len(SPAN_LABELS), len(SENTENCE_CLASSES)))
        nn.init.constant_(self.words.bias, -3.0)

    def forward(self, states: States, owners: Tensor, sentence_lengths: Tensor) -> Logits:
        """`owners` gives each word's sentence."""
        words = words_alone = self.words(states.words)
        sentences = sentences_alone = self.sentences(states.sentences)
        for level in _INFORMED_IN_TURN[self.coupling]:
            # Beliefs are detached: a class must keep its meaning, not become a channel for the other level.
            if level == "words":
                beliefs = sentences[:, : len(SENTENCE_LABELS)].detach().sigmoid()
                words = words_alone + (beliefs @ self.to_words).index_select(0, owners)
            else:
                beliefs = segment_max(words.detach(), owners, sentence_lengths)[:, : len(SPAN_LABELS)].sigmoid()
                sentences = sentences_alone + beliefs @ self.to_sentences
        return Logits(words, sentences, self.studies(states.passages), self.relevance(states.sentences.detach())[:, 0])

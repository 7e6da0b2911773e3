"""The evidence for each candidate, as the named numbers that the selector reads. Rows run over many records.

A model stores the names of the features that it was trained on, so features can be added or left out.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from picodex.selector.candidates.concept_features import CONCEPT_FACTS
from picodex.selector.candidates.document_features import MOST_PHRASES, DocumentFeatures, range_means
from picodex.selector.settings import FACETS, SENTENCE_CLASSES, STUDY_LABELS, WORD_CLASSES
from picodex.selector.tagger.arms import MOST_ARMS, ROLES
from picodex.selector.tagger.model import probability
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats, Integers


class Generator(IntEnum):
    DICTIONARY = 0
    MULTITASK = 1
    NEAREST_TRIALS = 2
    CUES = 3
    NEAREST_CONCEPTS = 4


def _crossed(*parts: Sequence[str]) -> list[str]:
    return list(map(" ".join, product(*parts)))


_OF_A_MENTION = [
    *_crossed(["word"], WORD_CLASSES),
    *_crossed(["sentence"], SENTENCE_CLASSES),
    *("whole", "abbreviated", "negated", "in title", "whole in title", "early", "late", "length", "phrase goes on"),
]
FEATURE_GROUPS = {
    "mentions": [
        *_crossed(["highest", "mean"], _OF_A_MENTION),
        *("count", "whole count", "relative count"),
        *_crossed(["tagged count", "relative tagged count"], FACETS),
    ],
    "phrases": _crossed(["similar to", "very similar to", "most similar to", "often most similar to"], FACETS),
    "generator scores": _crossed(["plain", "root"], ["multitask", "nearest trials", "cues"], FACETS),
    "priors": _crossed(["selected if named", "rejected if named", "selected unnamed", "frequency"], FACETS),
    "concept": CONCEPT_FACTS,
    "proposed by": [generator.name.lower() for generator in Generator],
    "text": [
        *_crossed(["highest", "total"], WORD_CLASSES),
        *("length", *STUDY_LABELS, *_crossed(["nearest trial"], FACETS)),
    ],
    "arms": _crossed(["named in", "similar to", "most similar to", "cued in", "could name", "trial has"], ROLES),
}
FEATURES = tuple(f"{group}: {name}" for group, names in FEATURE_GROUPS.items() for name in names)


class Mentions:
    """Every mention in some records, and which of them name each candidate."""

    def __init__(self, records: Sequence[DocumentFeatures], candidates: Segments, positions: list[list[int]]) -> None:
        """`positions` has each candidate's places among its own document's mentions."""
        self.records, self.candidates = records, candidates
        self.documents = [features.document for features in records]
        self.by_record = Segments.of(document.mentions for document in self.documents)
        self.by_candidate = Segments.of(positions)
        self.order = np.fromiter(chain.from_iterable(positions), np.int64)
        self.order += self.by_candidate.spread(candidates.spread(self.by_record.starts))
        self.nested = np.array([m.nested for document in self.documents for m in document.mentions], np.bool_)
        self.negated = np.concatenate([features.negated[features.document.mention_firsts] for features in records])

    def denied(self) -> Flags:
        """Which candidates are named only as absent or excluded."""
        affirmed = self.by_candidate.holding(self.by_candidate.owners[~self.negated[self.order]])
        return np.asarray((affirmed.sizes == 0) & (self.by_candidate.sizes > 0))

    def contexts(self) -> Floats:
        """The encoder's mean state where each candidate is named."""
        return self.by_candidate.pool("mean", np.concatenate(list(map(_mention_states, self.records))), self.order)

    def overlaps(self) -> tuple[Integers, Integers]:
        """Pairs of candidates, the first named inside the second."""
        by_place = np.argsort(self.order)
        owners, kept = self.by_candidate.owners[by_place], self.by_record.holding(self.by_record.owners[self.order])
        outer = np.maximum.accumulate(np.arange(len(by_place)) - kept.places * self.nested[self.order[by_place]])
        return owners, owners[outer]

    def evidence(self) -> Floats:
        """Zeros for a candidate that the text does not name."""
        each, nested, by_candidate = self._about_each(), self.nested, self.by_candidate
        sizes = by_candidate.sizes[:, None].astype(np.float32)
        weighted = np.hstack([each[:, : len(FACETS)] * np.where(nested, 0.3, 1)[:, None], ~nested[:, None]])
        tags, wholes = np.hsplit(by_candidate.pool("sum", weighted, self.order), [len(FACETS)])
        most = self.candidates.spread(self.candidates.pool("max", np.hstack([tags, sizes])))
        counts = np.hstack([sizes, wholes, sizes * 20 / np.maximum(most[:, -1:], 1), tags])
        highest, means = by_candidate.pool("max", each, self.order), by_candidate.pool("mean", each, self.order)
        return np.hstack([highest, means, np.log1p(counts).clip(max=3.5) / 2, tags / (most[:, :-1] + 0.1)])

    def _about_each(self) -> Floats:
        records, documents, mentions, nested = self.records, self.documents, self.by_record, self.nested
        texts = Segments.of(document.tokens for document in documents)
        places = np.concatenate([document.mention_firsts for document in documents])
        firsts = places + mentions.spread(texts.starts)
        lasts = np.concatenate([document.mention_lasts for document in documents]) + mentions.spread(texts.starts)
        sentences = Segments.between([document.tokens.sentence_bounds for document in documents]).owners[firsts]
        in_title = places < mentions.spread(np.array([document.tokens.title_length for document in documents]))
        along = places / mentions.spread(texts.sizes)
        following = np.minimum(lasts, mentions.spread(texts.ends) - 1)
        facts = [
            ~nested,
            np.array([mention.abbreviated for document in documents for mention in document.mentions], np.bool_),
            *(self.negated, in_title, in_title & ~nested, 1 - along, along, np.minimum(lasts - firsts, 6) / 3),
            np.concatenate([features.roles for features in records])[following],
        ]
        words = range_means(np.concatenate([features.beliefs for features in records]), firsts, lasts)
        classes = probability(np.concatenate([features.tagged.sentences for features in records]))[sentences]
        return np.hstack([words, classes, np.array(facts).T], dtype=np.float32)


def _mention_states(features: DocumentFeatures) -> Floats:
    """The state of each mention's last token, or zeros where a very long text has no more states."""
    states, lasts = features.tagged.word_states, features.document.mention_lasts
    found = states.take(lasts - 1, 0, mode="clip")
    found[lasts > len(states)] = 0
    return found


def _most_similar(similarities: Floats, candidates: Segments) -> Floats:
    """Each column's similarity for its best candidate in the record, fading fast for the others."""
    return np.asarray(
        np.exp(12 * (similarities - candidates.spread(candidates.pool("max", similarities)))) * similarities
    )


def phrase_evidence(records: Sequence[DocumentFeatures], candidates: Segments, similarities: list[Floats]) -> Floats:
    """How like each facet's phrases a concept's name is. `similarities` are (candidates, wordings) for each record."""
    alike = np.zeros((candidates.bounds[-1], MOST_PHRASES), np.float32)
    padded = np.zeros((MOST_PHRASES, len(FACETS), len(records)), np.float32)
    for n, (features, own, matches) in enumerate(zip(records, candidates.slices, similarities, strict=True)):
        alike[own, : len(features.phrases)] = matches[:, : len(features.phrases)]
        padded[: len(features.phrases), :, n] = features.phrase_beliefs
    np.maximum(alike, 0, out=alike)
    # With the candidates last, NumPy's inner loops are long.
    beliefs = padded.repeat(candidates.sizes, 2)
    measures = alike, np.square(np.square(alike)), _most_similar(alike, candidates)
    ways = [measure.T.copy()[:, None] * beliefs for measure in measures]
    return np.concatenate([*(way.max(0) for way in ways), np.log1p(ways[-1].sum(0))]).T


def arm_evidence(
    mentions: Mentions, similarities: list[Floats], cue_tokens: NDArray[np.int32], cue_scores: Floats
) -> tuple[Floats, Floats]:
    """The features, and how well each candidate fits each arm: (candidates, MOST_ARMS), from 0 to 1.

    `cue_tokens` and `cue_scores` are of each candidate's strongest cue as an intervention.
    """
    records, candidates = mentions.records, mentions.candidates
    # A last column takes whatever lies outside every arm.
    named, alike, cued = np.zeros((3, candidates.bounds[-1], MOST_ARMS + 1), np.float32)
    strengths = np.zeros((MOST_ARMS + 1, len(ROLES), len(records)), np.float32)
    for n, (features, own, matches) in enumerate(zip(records, candidates.slices, similarities, strict=True)):
        alike[own, : len(features.arms)] = matches[:, len(features.phrases) :]
        for number, arm in enumerate(features.arms):
            strengths[number, arm.role, n] = arm.strength
    np.maximum(alike, 0, out=alike)

    arms = np.concatenate([features.arm_numbers[features.document.mention_lasts - 1] for features in records])
    wholeness = np.where(mentions.nested, np.float32(0.5), np.float32(1))
    np.maximum.at(named, (mentions.by_candidate.owners, arms[mentions.order]), wholeness[mentions.order])
    rows = np.flatnonzero(cue_tokens >= 0)
    tokens = (
        cue_tokens[rows] + Segments.of(features.arm_numbers for features in records).starts[candidates.owners[rows]]
    )
    cued[rows, np.concatenate([features.arm_numbers for features in records])[tokens]] = np.sqrt(cue_scores[rows])

    nameless = candidates.spread(candidates.pool("max", named)) < 1
    measures = named, alike, _most_similar(alike, candidates), cued, alike * nameless, np.ones_like(named)
    by_candidate = strengths.repeat(candidates.sizes, 2)
    evidence = np.concatenate([(measure.T.copy()[:, None] * by_candidate).max(0) for measure in measures]).T
    return evidence, np.maximum(np.maximum(named, alike), cued)[:, :MOST_ARMS]


def text_evidence(records: Sequence[DocumentFeatures], likeness: Floats) -> Floats:
    """A row for each record: what its text holds, and how like the training trials it is."""
    texts, beliefs = Segments.of(f.beliefs for f in records), np.concatenate([f.beliefs for f in records])
    sizes = np.minimum(np.log1p(np.hstack([texts.pool("sum", beliefs), texts.sizes[:, None]])), 6.5) / 4
    studies = probability(np.array([features.tagged.studies[0] for features in records]))
    return np.hstack([texts.pool("max", beliefs), sizes, studies, 3 * likeness - 1], dtype=np.float32)

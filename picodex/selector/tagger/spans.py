"""From the tagger's logits to spans and labelled sentences."""

from collections.abc import Iterator, Sequence
from itertools import compress
from operator import attrgetter

import numpy as np

from picodex.annotations import Sentence, Span
from picodex.selector.settings import FACETS, SENTENCE_LABELS, SPAN_LABELS, Decoding, TaggerSettings
from picodex.selector.tagger.crf import best_paths, runs
from picodex.selector.tagger.model import Tagged, class_blend, probability
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats, Tokens

Marks = tuple[tuple[Span, ...], tuple[Sentence, ...]]

_BARRED = -50.0

# The crowd's spans are many but loose. Mixing in the classes that experts marked draws them tighter.
_BLEND = class_blend(
    {"population": 1},
    {"intervention": 0.6, "strict_intervention": 0.4},
    {"outcome": 0.7, "endpoint": 0.3},
    *({label: 1.0} for label in SPAN_LABELS[len(FACETS) :]),
)


def span_logits(tagged: Tagged) -> Floats:
    """(tokens, span labels)"""
    return _span_logits(tagged.words)


def _span_logits(words: Floats) -> Floats:
    probabilities = (_BLEND.T @ probability(words).T).clip(1e-6, 1 - 1e-6)  # A class's row is one run of memory.
    return np.asarray(np.log(probabilities / (1 - probabilities))).T


def logit(threshold: float) -> float:
    return float(np.log((threshold + 1e-12) / (1 - threshold)))


class SpanDecoder:
    def __init__(self, settings: TaggerSettings) -> None:
        decodings = [settings.spans.get(label, Decoding()) for label in SPAN_LABELS]
        self._word_thresholds = np.array([logit(decoding.threshold) for decoding in decodings], np.float32)
        self._switches = np.array([decoding.switch for decoding in decodings], np.float32)
        self._sentence_thresholds = np.array(
            [logit(settings.sentences.get(label, Decoding().threshold)) for label in SENTENCE_LABELS]
        )
        self._filter_threshold = logit(settings.filter_threshold) if settings.filtered else -np.inf

    def decode(self, tags: Sequence[Tagged], all_tokens: Sequence[Tokens]) -> Iterator[Marks]:
        """Each text's spans, in order of their starts, and its sentences."""
        return zip(self._spans(tags, all_tokens), self._sentences(tags, all_tokens), strict=True)

    def _word_classes(self, tags: Sequence[Tagged], sentences: Segments) -> Flags:
        scores = _span_logits(np.concatenate([tagged.words for tagged in tags])) - self._word_thresholds
        # A word has one role. The other classes lie over the roles.
        roles = scores[:, : len(FACETS)]
        p, i, o = roles.T
        runner_up = np.maximum(np.minimum(p, i), np.minimum(np.maximum(p, i), o))
        roles -= np.maximum(runner_up, 0)[:, None]
        scores[sentences.spread(self._passed_over(tags))] = _BARRED
        return best_paths(scores, self._switches, sentences.bounds)

    def _passed_over(self, tags: Sequence[Tagged]) -> Flags:
        return np.concatenate([tagged.relevance for tagged in tags]) < self._filter_threshold

    def _spans(self, tags: Sequence[Tagged], all_tokens: Sequence[Tokens]) -> list[tuple[Span, ...]]:
        texts, sentences = Segments.of(all_tokens), Segments.between([own.sentence_bounds for own in all_tokens])
        classes, firsts, lasts = runs(self._word_classes(tags, sentences), sentences.bounds)
        owners = texts.owners[firsts]
        found: list[list[Span]] = [[] for _ in tags]
        for owner, label, first, last in zip(
            *np.array([owners, classes, firsts - texts.starts[owners], lasts - texts.starts[owners]]).tolist(),
            strict=True,
        ):
            tokens = all_tokens[owner]
            while first < last and tokens.words[first] in ",.;:)]-":
                first += 1
            while first < last and tokens.words[last - 1] in ",.;:([-":
                last -= 1
            if first < last:
                found[owner].append(Span(tokens.starts.item(first), tokens.ends.item(last - 1), SPAN_LABELS[label]))
        return [tuple(sorted(spans, key=attrgetter("start"))) for spans in found]

    def _sentences(self, tags: Sequence[Tagged], all_tokens: Sequence[Tokens]) -> list[tuple[Sentence, ...]]:
        logits = np.concatenate([tagged.sentences for tagged in tags])[:, : len(SENTENCE_LABELS)]
        classes = (logits > self._sentence_thresholds) & ~self._passed_over(tags)[:, None]
        labels = (tuple(compress(SENTENCE_LABELS, own)) for own in classes.tolist())
        found = []
        for tokens in all_tokens:
            bounds = tokens.sentence_bounds
            starts, ends = tokens.starts[bounds[:-1]].tolist(), tokens.ends[bounds[1:] - 1].tolist()
            found.append(tuple(map(Sentence, starts, ends, labels)))
        return found

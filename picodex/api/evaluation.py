"""Annotations beside labelled examples. A class is scored only where it was looked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from picodex.annotations import Annotation, Facet
from picodex.api.models import load_annotator, open_vocabulary
from picodex.errors import UsageError
from picodex.metrics import PrecisionRecall, micro_precision_recall
from picodex.selector.settings import SENTENCE_LABELS, SPAN_LABELS
from picodex.selector.text.tokens import Tokeniser, Tokens
from picodex.selector.training.examples import Example
from picodex.selector.training.labelled import read_labelled
from picodex.vocabulary import Vocabulary

MOST_HOPS = 6

Pair = tuple[set[int], set[int]]


class TrialScores(Struct, frozen=True):
    average_precision: float
    brier: float  # The mean squared error of the probability.
    records: int


class Evaluation(Struct, frozen=True):
    """Micro precision, recall and F1. Spans are counted in tokens."""

    records: int
    hops: int
    concepts: dict[Facet, PrecisionRecall]
    concepts_within_hops: dict[Facet, PrecisionRecall]
    spans: dict[str, PrecisionRecall]
    sentences: dict[str, PrecisionRecall]
    trials: TrialScores | None


def evaluate(
    paths: Iterable[Path | str],
    model: Path | str | None = None,
    *,
    hops: int = 2,
    vocabulary: Path | str | None = None,
    device: str = "auto",
) -> Evaluation:
    """Score a model, by default the bundled one, on labelled JSON Lines. Concepts are also scored within `hops`."""
    if not 0 <= hops <= MOST_HOPS:
        raise UsageError(f"Hops must be from 0 to {MOST_HOPS}, not {hops}.")
    concepts = open_vocabulary(vocabulary)
    examples = [example for path in paths for example in read_labelled(Path(path), concepts)]
    annotator = load_annotator(model, vocabulary=vocabulary, device=device)
    return score(examples, annotator.annotate([example.record for example in examples]), concepts, hops)


def concept_agreement(
    examples: Sequence[Example], found: Sequence[dict[Facet, set[str]]], vocabulary: Vocabulary, hops: int
) -> dict[Facet, PrecisionRecall]:
    near = cache(lambda concept: vocabulary.within(concept, hops)) if hops else None
    by_facet = {
        facet: [(own[facet], e.concepts[facet]) for e, own in zip(examples, found, strict=True) if facet in e.concepts]
        for facet in Facet
    }
    return {facet: micro_precision_recall(pairs, near) for facet, pairs in by_facet.items() if pairs}


def score(
    examples: Sequence[Example], annotations: Sequence[Annotation], vocabulary: Vocabulary, hops: int
) -> Evaluation:
    tokeniser = Tokeniser([])
    spans, sentences = defaultdict(list), defaultdict(list)
    for example, annotation in zip(examples, annotations, strict=True):
        tokens = tokeniser.tokenise(example.text, example.title_end)
        for label, pair in _span_pairs(example, annotation, tokens):
            spans[label].append(pair)
        for label, pair in _sentence_pairs(example, annotation, tokens):
            sentences[label].append(pair)
    found = [{facet: {c.id for c in annotation.concepts[facet]} for facet in Facet} for annotation in annotations]
    return Evaluation(
        len(examples),
        hops,
        concept_agreement(examples, found, vocabulary, 0),
        concept_agreement(examples, found, vocabulary, hops) if hops else {},
        {label: micro_precision_recall(spans[label]) for label in SPAN_LABELS if label in spans},
        {label: micro_precision_recall(sentences[label]) for label in SENTENCE_LABELS if label in sentences},
        _trial_scores(zip(examples, annotations, strict=True)),
    )


def _span_pairs(example: Example, annotation: Annotation, tokens: Tokens) -> Iterator[tuple[str, Pair]]:
    words = np.array([word[0].isalnum() for word in tokens.words], np.bool_)
    for label in {scope.label for scope in example.words.scopes}:
        predicted, true = (
            set(np.flatnonzero(tokens.coverage([(m.start, m.end) for m in marks if m.label == label]) & words).tolist())
            for marks in (annotation.spans, example.words.found)
        )
        yield label, (predicted, true)


def _sentence_pairs(example: Example, annotation: Annotation, tokens: Tokens) -> Iterator[tuple[str, Pair]]:
    """A labelled sentence counts as predicted when sentences with the class cover most of it."""
    for label in {mark.label for mark in example.sentences.found}:
        marks = [mark for mark in example.sentences.found if mark.label == label]
        covered = tokens.coverage([(s.start, s.end) for s in annotation.sentences if label in s.labels])
        ranges = zip(*tokens.between(*np.array([(mark.start, mark.end) for mark in marks]).T), strict=True)
        predicted = {n for n, (first, last) in enumerate(ranges) if 2 * covered[first:last].sum() > last - first}
        yield label, (predicted, {n for n, mark in enumerate(marks) if mark.value})


def _trial_scores(pairs: Iterable[tuple[Example, Annotation]]) -> TrialScores | None:
    rows = [(a.trial_probability, e.study["randomised-trial"]) for e, a in pairs if "randomised-trial" in e.study]
    if not rows:
        return None
    from sklearn.metrics import average_precision_score  # Slow to import.

    scores, truth = np.array(rows).T
    precision = float(average_precision_score(truth, scores)) if truth.any() else 0.0
    return TrialScores(precision, float(((scores - truth) ** 2).mean()), len(rows))

"""Thresholds, the CRFs' costs of changing state, and the trial probability's scale, from held-back examples."""

from collections.abc import Sequence
from itertools import product

import msgspec
import numpy as np
import torch

from picodex.metrics import best_threshold
from picodex.selector.settings import FACETS, SENTENCE_LABELS, SPAN_LABELS, Decoding, TaggerSettings
from picodex.selector.tagger.crf import best_paths
from picodex.selector.tagger.model import Tagged, Tagger, probability
from picodex.selector.tagger.spans import logit, span_logits
from picodex.selector.text.tokens import Floats
from picodex.selector.training.fit_tagger import Progress
from picodex.selector.training.targets import TrainingInstance

_FEWEST_POSITIVES = 25
_TRUSTED = 0.9  # The weight of people's own labels, as against weak ones.
_THRESHOLDS = np.arange(0.1, 0.72, 0.025)
_SWITCHES = (0.0, 0.25, 0.5, 1.0)
_PRIOR_POSITIVES = 40  # With this many examples, a threshold moves halfway from the one it had.
_FILTER_LOSES = 0.005


def calibrated(tagger: Tagger, lessons: Sequence[TrainingInstance], progress: Progress) -> TaggerSettings:
    """A class with too few held-back examples keeps the setting that it has."""
    settings = tagger.settings
    if not lessons:
        return settings
    tags = list(tagger.tag_passages([lesson.passage for lesson in lessons]))
    spans, sentences = dict(settings.spans), dict(settings.sentences)
    for column, label in enumerate(SPAN_LABELS):
        marked = [(lesson, tagged) for lesson, tagged in zip(lessons, tags, strict=True) if _trusted(lesson, column)]
        positives = sum(bool(lesson.words[0, :, column].any()) for lesson, _ in marked)
        if positives >= _FEWEST_POSITIVES:
            found, f1 = _best_decoding(marked, column)
            threshold = _shrunk(found.threshold, spans.get(label, Decoding()).threshold, positives)
            spans[label] = Decoding(threshold, found.switch)
            progress(f"thresholds: {label} spans F1 {f1:.3f} at {found.threshold:.2f}, switching at {found.switch}")

    chances = probability(np.concatenate([tagged.sentences for tagged in tags]))
    targets, weights = np.concatenate([lesson.sentences for lesson in lessons], 1).astype(np.float32)
    for column, label in enumerate(SENTENCE_LABELS):
        rows = weights[:, column] >= _TRUSTED
        if (positives := int(targets[rows, column].sum())) >= _FEWEST_POSITIVES:
            threshold, f1 = best_threshold(chances[rows, column], targets[rows, column])
            sentences[label] = _shrunk(threshold, sentences.get(label, Decoding().threshold), positives)
            progress(f"thresholds: {label} sentences F1 {f1:.3f} at {threshold:.2f}")

    key = (targets * (weights >= _TRUSTED))[:, : len(SENTENCE_LABELS)].max(1) > 0.5
    relevance = probability(np.concatenate([tagged.relevance for tagged in tags]))
    bar = (
        float(np.quantile(relevance[key], _FILTER_LOSES))
        if key.sum() >= _FEWEST_POSITIVES
        else settings.filter_threshold
    )
    return msgspec.structs.replace(
        settings,
        spans=spans,
        sentences=sentences,
        filter_threshold=round(bar, 3),
        trial_calibration=_platt(lessons, tags) or settings.trial_calibration,
    )


def _trusted(lesson: TrainingInstance, column: int) -> bool:
    return bool(np.median(lesson.words[1, :, column]) >= _TRUSTED)


def _shrunk(found: float, prior: float, positives: int) -> float:
    return round(float(prior + (found - prior) * positives / (positives + _PRIOR_POSITIVES)), 3)


def _best_decoding(marked: Sequence[tuple[TrainingInstance, Tagged]], column: int) -> tuple[Decoding, float]:
    """Roles are scored by token. Keywords are scored by each text's set of words, as their labels skip repeats."""
    logits = np.concatenate([span_logits(tagged)[:, column] for _, tagged in marked])
    truth = np.concatenate([lesson.words[0, :, column] for lesson, _ in marked]).astype(np.float32)
    bounds = np.append(0, np.concatenate([lesson.passage.sentence_lengths for lesson, _ in marked]).cumsum())
    units = np.arange(len(truth))
    if column >= len(FACETS):
        units = np.concatenate([lesson.passage.kinds + (n << 16) for n, (lesson, _) in enumerate(marked)])
        units = np.unique(units, return_inverse=True)[1]

    def by_unit(values: Floats) -> Floats:
        return np.asarray(np.bincount(units, values).clip(max=1), np.float32)

    true, scored = by_unit(truth), []
    for threshold, switch in product(_THRESHOLDS.tolist(), _SWITCHES):
        path = best_paths((logits - logit(threshold))[:, None], np.array([switch], np.float32), bounds)
        found = by_unit(path[:, 0].astype(np.float32))
        scored.append((2 * float(found @ true) / float(found.sum() + true.sum()), threshold, switch))
    f1, _, switch = max(scored)
    plateau = [threshold for other, threshold, cost in scored if cost == switch and other >= f1 - 0.004]
    return Decoding(plateau[len(plateau) // 2], switch), f1


def _platt(lessons: Sequence[TrainingInstance], tags: Sequence[Tagged]) -> tuple[float, float] | None:
    rows = [
        (tagged.studies[0, 0], lesson.study[0, 0, 0], lesson.example.rate)
        for lesson, tagged in zip(lessons, tags, strict=True)
        if lesson.study[1, 0, 0]
    ]
    logits, truth, weights = torch.tensor(np.array(rows, np.float64).reshape(-1, 3).T)
    if min(truth.sum(), (1 - truth).sum()) < _FEWEST_POSITIVES:
        return None
    inputs, line = torch.stack([logits, torch.ones_like(logits)], 1), torch.zeros(2, dtype=torch.float64)
    for _ in range(25):  # Newton's method, with a little ridge in case the classes do not overlap.
        chances = (inputs @ line).sigmoid()
        curvature = inputs.T * (weights * chances * (1 - chances)) @ inputs + 0.1 * torch.eye(2)
        line += torch.linalg.solve(curvature, inputs.T @ (weights * (truth - chances)) - 0.1 * line)
    return round(float(line[0]), 3), round(float(line[1]), 3)

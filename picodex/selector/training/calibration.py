"""Thresholds, the CRFs' costs of changing state, and the trial probability's scale, from held-back examples."""

from collections.abc import Sequence

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression

from picodex.metrics import best_threshold
from picodex.selector.settings import FACETS, SENTENCE_LABELS, SPAN_LABELS, Decoding, TaggerSettings
from picodex.selector.tagger.crf import best_paths
from picodex.selector.tagger.model import Tagged, Tagger, probability
from picodex.selector.tagger.spans import logit, span_logits
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Floats
from picodex.selector.training.fit_crf import fit_chain
from picodex.selector.training.fit_tagger import Progress
from picodex.selector.training.targets import TrainingInstance

_FEWEST_POSITIVES = 25
_TRUSTED = 0.9  # The weight of people's own labels, as against weak ones.
_THRESHOLDS = np.arange(0.1, 0.72, 0.025)
_COST_SHARES = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32)
_NEARLY_BEST = 0.002
_PRIOR_POSITIVES = 40  # With this many examples, a threshold moves halfway from the one it had.
_FILTER_LOSES = 0.005


def calibrated(tagger: Tagger, instances: Sequence[TrainingInstance], progress: Progress) -> TaggerSettings:
    """A class with too few held-back examples keeps the setting that it has."""
    settings = tagger.settings
    if not instances:
        return settings
    tags = list(tagger.tag_passages([instance.passage for instance in instances]))
    spans, sentences = dict(settings.spans), dict(settings.sentences)
    for column, label in enumerate(SPAN_LABELS):
        marked = [
            (instance, tagged) for instance, tagged in zip(instances, tags, strict=True) if _trusted(instance, column)
        ]
        positives = sum(bool(instance.words[0, :, column].any()) for instance, _ in marked)
        if positives >= _FEWEST_POSITIVES:
            found, f1 = _best_decoding(marked, column)
            threshold = _shrunk(found.threshold, spans.get(label, Decoding()).threshold, positives)
            spans[label] = Decoding(threshold, found.switch)
            progress(f"thresholds: {label} spans F1 {f1:.3f} at {found.threshold:.2f}, switching at {found.switch}")

    probabilities = probability(np.concatenate([tagged.sentences for tagged in tags]))
    targets, weights = np.concatenate([instance.sentences for instance in instances], 1).astype(np.float32)
    for column, label in enumerate(SENTENCE_LABELS):
        rows = weights[:, column] >= _TRUSTED
        if (positives := int(targets[rows, column].sum())) >= _FEWEST_POSITIVES:
            threshold, f1 = best_threshold(probabilities[rows, column], targets[rows, column])
            sentences[label] = _shrunk(threshold, sentences.get(label, Decoding().threshold), positives)
            progress(f"thresholds: {label} sentences F1 {f1:.3f} at {threshold:.2f}")

    key = (targets * (weights >= _TRUSTED))[:, : len(SENTENCE_LABELS)].max(1) > 0.5
    relevance = probability(np.concatenate([tagged.relevance for tagged in tags]))
    threshold = (
        float(np.quantile(relevance[key], _FILTER_LOSES))
        if key.sum() >= _FEWEST_POSITIVES
        else settings.filter_threshold
    )
    return msgspec.structs.replace(
        settings,
        spans=spans,
        sentences=sentences,
        filter_threshold=round(threshold, 3),
        trial_calibration=_platt(instances, tags) or settings.trial_calibration,
    )


def _trusted(instance: TrainingInstance, column: int) -> bool:
    return bool(np.median(instance.words[1, :, column]) >= _TRUSTED)


def _shrunk(found: float, prior: float, positives: int) -> float:
    return round(float(prior + (found - prior) * positives / (positives + _PRIOR_POSITIVES)), 3)


def _best_decoding(marked: Sequence[tuple[TrainingInstance, Tagged]], column: int) -> tuple[Decoding, float]:
    """The CRF is fitted by likelihood, and is then decoded with as much of its cost as does F1 no harm.

    People leave out whole spans, so the likeliest path at the full cost drops short spans that are right.
    Roles are scored by token. Keywords are scored by each text's set of words, as their labels skip repeats.
    """
    logits = np.concatenate([span_logits(tagged)[:, column] for _, tagged in marked])
    truth = np.concatenate([instance.words[0, :, column] for instance, _ in marked]).astype(np.float32)
    sentences = Segments(np.concatenate([instance.passage.sentence_lengths for instance, _ in marked]))
    units = np.arange(len(truth))
    if column >= len(FACETS):
        units = np.concatenate([instance.passage.kinds + (n << 16) for n, (instance, _) in enumerate(marked)])
        units = np.unique(units, return_inverse=True)[1]

    def by_unit(values: Floats) -> Floats:
        return np.asarray(np.bincount(units, values).clip(max=1), np.float32)

    def f1_at(threshold: float, switch: float) -> float:
        path = best_paths((logits - logit(threshold))[:, None], np.array([switch], np.float32), sentences.bounds)
        found = by_unit(path[:, 0].astype(np.float32))
        return 2 * float(found @ true) / float(found.sum() + true.sum())

    # Viterbi's path is the same at any scale, so the chain's cost is put in the tagger's own logits.
    chain, true = fit_chain(logits, truth >= 0.5, sentences), by_unit(truth)
    switches = [round(share * max(chain.cost, 0) / max(chain.slope, 0.1), 2) for share in _COST_SHARES]
    scores = np.array([[f1_at(threshold, switch) for threshold in _THRESHOLDS.tolist()] for switch in switches])
    row = int(np.argmax(scores.max(1) >= scores.max() - _NEARLY_BEST))
    plateau = _THRESHOLDS[scores[row] >= scores[row].max() - 2 * _NEARLY_BEST]
    return Decoding(float(plateau[len(plateau) // 2]), switches[row]), float(scores[row].max())


def _platt(instances: Sequence[TrainingInstance], tags: Sequence[Tagged]) -> tuple[float, float] | None:
    rows = [
        (tagged.studies[0, 0], instance.study[0, 0, 0], instance.example.rate)
        for instance, tagged in zip(instances, tags, strict=True)
        if instance.study[1, 0, 0]
    ]
    logits, truth, weights = np.array(rows, np.float64).reshape(-1, 3).T
    if min(truth.sum(), (1 - truth).sum()) < _FEWEST_POSITIVES:
        return None
    line = LogisticRegression(C=10).fit(logits[:, None], truth > 0.5, weights)
    return round(line.coef_.item(), 3), round(line.intercept_.item(), 3)

"""Fitting the three generators that learn from labelled trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.utils.parallel import Parallel, delayed

from picodex.annotations import Facet
from picodex.selector.candidates.cues import CueTable
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.memory import Memory
from picodex.selector.candidates.multitask import MultitaskHead
from picodex.selector.candidates.nearest_trials import PROFILE_STEPS, NearestTrials
from picodex.selector.settings import FACETS
from picodex.selector.text.tokens import Flags, Floats

_HEAD_C, _HEAD_TOLERANCE = 16.0, 2e-5
_CERTAIN = 7.0  # A logit.
_LABELS_OF_A_CUE = 3
_FAINTEST_CUE = 0.02
_CUE_ROUNDS = 5  # Run to the end, EM gives a label to too few of its cues, and recall falls by 0.02.
_UNSEEN_USES = 3  # They are added to each cue's count, so that a rare cue is believed less.


@dataclass(frozen=True, slots=True)
class Trial:
    features: DocumentFeatures
    concepts: dict[Facet, frozenset[str]]


def fit_memory(trials: Sequence[Trial]) -> Memory:
    labels = sorted({concept for trial in trials for concepts in trial.concepts.values() for concept in concepts})
    numbers = {label: number for number, label in enumerate(labels)}
    known = np.array([[facet in trial.concepts for facet in FACETS] for trial in trials])
    chosen = np.zeros((len(trials), len(labels), len(FACETS)), np.bool_)
    mentioned = np.zeros((len(trials), len(labels), 1), np.bool_)
    for row, trial in enumerate(trials):
        for facet, concepts in trial.concepts.items():
            chosen[row, [numbers[concept] for concept in concepts], FACETS.index(facet)] = True
        mentioned[row, [numbers[m.concept] for m in trial.features.document.mentions if m.concept in numbers]] = True

    profiles = np.stack([trial.features.profiles for trial in trials], 1) * known.T[:, :, None]
    trial_slots = np.full((len(FACETS), len(trials), max(chosen.sum(1).max(), 1)), -1, np.int32)
    for row, facet_number in zip(*np.nonzero(known), strict=True):
        slots = np.flatnonzero(chosen[row, :, facet_number]) * len(FACETS) + facet_number
        trial_slots[facet_number, row, : len(slots)] = slots
    return Memory(
        labels,
        _priors(chosen, mentioned & known[:, None]),
        _multitask_head(np.stack([trial.features.summaries for trial in trials]), chosen, known),
        NearestTrials(np.rint(profiles * PROFILE_STEPS).clip(-127, 127).astype(np.int8), trial_slots),
        _cue_table(trials, chosen, known),
    )


def _priors(chosen: Flags, mentioned: Flags) -> Floats:
    """Zero throughout for a label never seen, so that any other concept can stand in the same columns."""
    named, both, unnamed = mentioned.sum(0), (chosen & mentioned).sum(0), (chosen & ~mentioned).sum(0)
    per_thousand = 1000 / max(len(chosen), 200)
    columns = [both / (named + 1), (named - both) / (named + 2), unnamed / (chosen.sum(0) + 2)]
    return np.hstack([*columns, np.log1p(chosen.sum(0) * per_thousand) / 3]).astype(np.float32)


def _multitask_head(summaries: Floats, chosen: Flags, known: Flags) -> MultitaskHead:
    """A logistic regression for each label that a facet has at least twice."""
    slots, weights = [], [np.zeros((0, summaries.shape[2] + 1))]
    for facet in range(len(FACETS)):
        inputs, targets = summaries[known[:, facet], facet], chosen[known[:, facet], :, facet]
        labels = np.flatnonzero(targets.sum(0) >= 2)
        slots.append(labels * len(FACETS) + facet)
        fits = (delayed(_logistic_regression)(inputs, targets[:, label]) for label in labels)
        weights += Parallel(n_jobs=torch.get_num_threads(), max_nbytes=None, batch_size=32)(fits)
    return MultitaskHead(np.concatenate(slots), np.vstack(weights).astype(np.float32))


def _logistic_regression(inputs: Floats, targets: Flags) -> Floats:
    """The weights, and lastly the bias."""
    if targets.all():
        return np.append(np.zeros(inputs.shape[1], np.float32), np.float32(_CERTAIN))
    centre = inputs.mean(0)
    fitted = LogisticRegression(C=_HEAD_C, tol=_HEAD_TOLERANCE).fit(inputs - centre, targets)
    return np.append(fitted.coef_[0], fitted.intercept_[0] - fitted.coef_[0] @ centre)


def _cue_table(trials: Sequence[Trial], chosen: Flags, known: Flags) -> CueTable:
    """The probability that a cue brings about a label, by EM on a noisy-or: a trial's cues compete for its labels."""
    keys = np.concatenate([trial.features.cues.keys for trial in trials])
    weights = np.sqrt(np.concatenate([trial.features.cues.weights for trial in trials]))
    owners = np.arange(len(trials)).repeat([len(trial.features.cues.keys) for trial in trials])
    facets = keys & 3
    distinct, cues = np.unique(keys, return_inverse=True)
    exposure = np.bincount(cues, weights * known[owners, facets], len(distinct))

    recurring = np.flatnonzero(np.bincount(cues)[cues] > 1)
    uses, labels = np.nonzero(chosen[owners[recurring], :, facets[recurring]])
    uses, slot_count = recurring[uses], chosen[0].size or 1
    slots = labels * len(FACETS) + facets[uses]
    pairs, pair_of, together = np.unique(cues[uses] * slot_count + slots, return_inverse=True, return_counts=True)
    _, event_of = np.unique(owners[uses] * slot_count + slots, return_inverse=True)
    probabilities = np.where(together > 1, 0.1, 0.02)  # One coincidence is little evidence.
    for _ in range(_CUE_ROUNDS):
        parts = probabilities[pair_of] * weights[uses]
        explained = -np.expm1(np.bincount(event_of, np.log1p(-parts)))
        credit = np.bincount(pair_of, parts / (explained[event_of] + 0.02), len(pairs))
        probabilities = (credit / (exposure[pairs // slot_count] + _UNSEEN_USES)).clip(0, 0.98)

    order = np.lexsort((-probabilities, pairs // slot_count))
    order = order[probabilities[order] > _FAINTEST_CUE]
    kept, firsts, rows = np.unique(pairs[order] // slot_count, return_index=True, return_inverse=True)
    ranks = np.arange(len(order)) - firsts[rows]
    best = ranks < _LABELS_OF_A_CUE
    cue_slots = np.zeros((len(kept) + 1, _LABELS_OF_A_CUE), np.int32)
    cue_chances = np.zeros(cue_slots.shape, np.float32)
    cue_slots[rows[best], ranks[best]] = pairs[order[best]] % slot_count
    cue_chances[rows[best], ranks[best]] = probabilities[order[best]]
    return CueTable(np.append(distinct[kept], np.iinfo(np.int64).max), cue_slots, cue_chances)

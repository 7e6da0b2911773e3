"""Fitting the memory to labelled trials. Each part takes seconds, so it can be fitted again for every fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from picodex.annotations import Facet
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.memory import PROFILE_STEPS, Memory
from picodex.selector.settings import FACETS
from picodex.selector.text.tokens import Flags, Floats, Integers

_HEAD_PENALTY = 0.03
_LABELS_OF_A_CUE = 3
_FAINTEST_CHANCE = 0.02


@dataclass(frozen=True, slots=True)
class Trial:
    clues: DocumentFeatures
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
        mentioned[row, [numbers[m.concept] for m in trial.clues.document.mentions if m.concept in numbers]] = True

    profiles = np.stack([trial.clues.profiles for trial in trials], 1) * known.T[:, :, None]
    trial_slots = np.full((len(FACETS), len(trials), max(chosen.sum(1).max(), 1)), -1, np.int32)
    for row, facet_number in zip(*np.nonzero(known), strict=True):
        slots = np.flatnonzero(chosen[row, :, facet_number]) * len(FACETS) + facet_number
        trial_slots[facet_number, row, : len(slots)] = slots
    head_slots, head_weights = _multitask_head(np.stack([trial.clues.summaries for trial in trials]), chosen, known)
    return Memory(
        labels,
        _priors(chosen, mentioned & known[:, None]),
        head_slots,
        head_weights,
        np.rint(profiles * PROFILE_STEPS).clip(-127, 127).astype(np.int8),
        trial_slots,
        *_cue_table(trials, chosen, known),
    )


def _priors(chosen: Flags, mentioned: Flags) -> Floats:
    """Zero throughout for a label never seen, so that any other concept can stand in the same columns."""
    named, both, unnamed = mentioned.sum(0), (chosen & mentioned).sum(0), (chosen & ~mentioned).sum(0)
    per_thousand = 1000 / max(len(chosen), 200)
    columns = [both / (named + 1), (named - both) / (named + 2), unnamed / (chosen.sum(0) + 2)]
    return np.hstack([*columns, np.log1p(chosen.sum(0) * per_thousand) / 3]).astype(np.float32)


def _multitask_head(summaries: Floats, chosen: Flags, known: Flags) -> tuple[Integers, Floats]:
    slots, weights = [], []
    for facet in range(len(FACETS)):
        labels = np.flatnonzero(chosen[:, :, facet].sum(0) >= 2)
        rows = known[:, facet]
        slots.append(labels * len(FACETS) + facet)
        weights.append(_logistic_regression(summaries[rows, facet], chosen[rows][:, labels, facet]))
    return np.concatenate(slots), np.concatenate(weights)


def _logistic_regression(inputs: Floats, targets: Flags) -> Floats:
    """A row of weights, and lastly a bias, for each column of targets."""
    x, y = torch.from_numpy(inputs), torch.from_numpy(targets).float()
    if not y.numel():
        return np.zeros((y.shape[1], x.shape[1] + 1), np.float32)
    centre = x.mean(0)
    x = x - centre
    weights = torch.zeros(y.shape[1], x.shape[1], requires_grad=True)
    biases = y.mean(0).logit(1e-3).requires_grad_()
    optimiser = torch.optim.LBFGS([weights, biases], max_iter=50, history_size=8, line_search_fn="strong_wolfe")

    def cost() -> torch.Tensor:
        optimiser.zero_grad()
        errors = torch.nn.functional.binary_cross_entropy_with_logits(x @ weights.T + biases, y, reduction="sum")
        total = errors + _HEAD_PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(cost)
    return torch.cat([weights, (biases - weights @ centre)[:, None]], 1).detach().numpy()


def _cue_table(trials: Sequence[Trial], chosen: Flags, known: Flags) -> tuple[Integers, NDArray[np.int32], Floats]:
    """The chance that a cue brings about a label, by EM on a noisy-or: the cues of a trial compete for its labels."""
    keys = np.concatenate([trial.clues.cues.keys for trial in trials])
    weights = np.sqrt(np.concatenate([trial.clues.cues.weights for trial in trials]))
    owners = np.arange(len(trials)).repeat([len(trial.clues.cues.keys) for trial in trials])
    facets = keys & 3
    distinct, cues = np.unique(keys, return_inverse=True)
    exposure = np.bincount(cues, weights * known[owners, facets], len(distinct))

    recurring = np.flatnonzero(np.bincount(cues)[cues] > 1)
    uses, labels = np.nonzero(chosen[owners[recurring], :, facets[recurring]])
    uses, slot_count = recurring[uses], chosen[0].size or 1
    slots = labels * len(FACETS) + facets[uses]
    pairs, pair_of, together = np.unique(cues[uses] * slot_count + slots, return_inverse=True, return_counts=True)
    _, event_of = np.unique(owners[uses] * slot_count + slots, return_inverse=True)
    chances = 0.1 * (together > 1)  # One coincidence is no evidence.
    for _ in range(12):
        parts = chances[pair_of] * weights[uses]
        explained = -np.expm1(np.bincount(event_of, np.log1p(-parts)))
        credit = np.bincount(pair_of, parts / (explained[event_of] + 0.02), len(pairs))
        chances = (credit / (exposure[pairs // slot_count] + 1.5)).clip(0, 0.98)

    order = np.lexsort((-chances, pairs // slot_count))
    order = order[chances[order] > _FAINTEST_CHANCE]
    kept, firsts, rows = np.unique(pairs[order] // slot_count, return_index=True, return_inverse=True)
    ranks = np.arange(len(order)) - firsts[rows]
    best = ranks < _LABELS_OF_A_CUE
    cue_slots = np.zeros((len(kept) + 1, _LABELS_OF_A_CUE), np.int32)
    cue_chances = np.zeros(cue_slots.shape, np.float32)
    cue_slots[rows[best], ranks[best]] = pairs[order[best]] % slot_count
    cue_chances[rows[best], ranks[best]] = chances[order[best]]
    return np.append(distinct[kept], np.iinfo(np.int64).max), cue_slots, cue_chances

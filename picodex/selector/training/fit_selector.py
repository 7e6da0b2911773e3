"""Training a selector from cached candidates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import msgspec
import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from picodex.metrics import best_threshold
from picodex.selector.candidates.concept_features import ConceptTable
from picodex.selector.candidates.document_features import DocumentFeatures, document_features
from picodex.selector.candidates.memory import Memory
from picodex.selector.candidates.union import Candidates, Generators
from picodex.selector.selection.ensemble import Anchors, Ensemble
from picodex.selector.selection.selectors import (
    GRAPH_WIDTH,
    NAME_WIDTH,
    SHORTLIST,
    CSJoint,
    Inputs,
    Scores,
    new_selector,
    outer_sum,
)
from picodex.selector.settings import FACETS, Selection, SelectorSettings
from picodex.selector.tagger.model import Tagger
from picodex.selector.text.passages import Reader, batches_of
from picodex.selector.text.tokens import Floats
from picodex.selector.training.examples import Example
from picodex.selector.training.fit_generators import Trial, fit_memory
from picodex.selector.training.fit_tagger import Progress, learning_rate_factor

_MEMORY_FOLDS = 6
_CHARACTERS_AT_ONCE = 50_000
_ANCHORS = 1200
_BATCH = 24
_FEWEST_STEPS = 60
_LEARNING_RATE, _ADJUSTING_LEARNING_RATE = 6e-3, 6e-4
# A model labels a little differently from people, so the selector is told which labels are a model's. Told of all,
# it would be timid in every specialty that people's labels lack.
_FLAGGED_SHARE = 0.5
_TRIPLET_WEIGHT = 0.05
_FEWEST_FOR_A_THRESHOLD = 50
_LOWEST_THRESHOLD = 0.2


@dataclass(frozen=True, slots=True)
class Case:
    """A record's candidates and their labels (candidates, facets), which are NaN where unknown."""

    example: Example
    features: DocumentFeatures
    candidates: Candidates
    labels: Floats

    def fold(self, folds: int) -> int:
        return crc32(self.example.text.encode(errors="replace")) % folds


def read_features(
    examples: Sequence[Example], reader: Reader, tagger: Tagger
) -> Iterator[tuple[Example, DocumentFeatures]]:
    for batch in batches_of(examples, lambda example: len(example.text), _CHARACTERS_AT_ONCE):
        documents = reader.read_all([example.text for example in batch], [example.title_end for example in batch])
        yield from zip(batch, document_features(documents, list(tagger.tag(documents))), strict=True)


def gather_cases(
    labelled: Iterable[tuple[Example, DocumentFeatures]], table: ConceptTable
) -> tuple[Memory, list[Case]]:
    """Each trial's candidates come from a memory of the other folds, or it would retrieve its own labels."""
    pairs = list(labelled)
    trials = [Trial(features, example.concepts) for example, features in pairs]
    texts = sorted({example.text for example, _ in pairs}, key=lambda text: crc32(text.encode(errors="replace")))
    folds = {text: number % _MEMORY_FOLDS for number, text in enumerate(texts)}
    cases = []
    for fold in sorted(set(folds.values())):
        generators = Generators(fit_memory([t for t in trials if folds[t.features.document.text] != fold]), table)
        own = (pair for pair in pairs if folds[pair[0].text] == fold)
        for batch in batches_of(own, lambda pair: len(pair[0].text), _CHARACTERS_AT_ONCE):
            for (example, features), found in zip(batch, generators.propose([pair[1] for pair in batch]), strict=True):
                if found:
                    cases.append(Case(example, features, found, _labels(example, found)))
    return fit_memory(trials), cases


def _labels(example: Example, candidates: Candidates) -> Floats:
    known = example.concepts
    rows = [[c in known[facet] if facet in known else np.nan for facet in FACETS] for c in candidates.concepts]
    return np.array(rows, np.float32)


def _anchors(cases: Sequence[Case], table: ConceptTable) -> Anchors:
    """The commonest candidates, placed by the main components of their vectors."""
    counts = Counter(concept for case in cases for concept in case.candidates.concepts)
    concepts, parts = [concept for concept, _ in counts.most_common(_ANCHORS)], []
    for vectors, width in zip(np.hsplit(table.vectors(concepts), 2), (NAME_WIDTH, GRAPH_WIDTH), strict=True):
        components = PCA(min(width, *vectors.shape), svd_solver="full").fit_transform(vectors)
        parts.append(np.pad(components / (components.std() + 1e-6), ((0, 0), (0, width - components.shape[1]))))
    return Anchors(concepts, np.hstack(parts))


class Fitting:
    """Member m never sees the trials of fold m, so those can choose the thresholds."""

    def __init__(
        self,
        cases: Sequence[Case],
        table: ConceptTable,
        settings: SelectorSettings,
        device: torch.device,
        seed: int,
        start: Ensemble | None = None,
    ) -> None:
        """With `start`, its weights are adjusted gently, so that a few records do not undo what it knows."""
        torch.manual_seed(seed)
        self.cases, self.device, self.random = cases, device, np.random.default_rng(seed)
        self.selector = new_selector(settings, cases[0].candidates.contexts.shape[1]).to(device)
        if start:
            self.selector.load_state_dict(start.selector.state_dict(), strict=False)
        self.learning_rate = _ADJUSTING_LEARNING_RATE if start else _LEARNING_RATE
        self.ensemble = Ensemble(self.selector, start.anchors if start else _anchors(cases, table), table)
        self.rows = [self.ensemble.rows(case.candidates) for case in cases]

    def run(self, epochs: int, progress: Progress) -> Ensemble:
        optimiser = torch.optim.AdamW(self.selector.parameters(), weight_decay=0.1, fused=True)
        plan = [batch for _ in range(epochs) for batch in self._epoch()]
        while len(plan) < _FEWEST_STEPS:
            plan += self._epoch()
        self.selector.train()
        for step, positions in enumerate(plan):
            optimiser.param_groups[0]["lr"] = self.learning_rate * learning_rate_factor(step / len(plan))
            optimiser.zero_grad()
            self._loss(positions).backward()
            optimiser.step()
        self.selector.eval()
        self._choose_thresholds(progress)
        return self.ensemble

    def _epoch(self) -> list[list[int]]:
        # Records of about one size go together, to save padding.
        shown = sorted(range(len(self.cases)), key=lambda n: len(self.cases[n].labels) + 12 * self.random.random())
        return [shown[first : first + _BATCH] for first in self.random.permutation(range(0, len(shown), _BATCH))]

    def _inputs(self, positions: Sequence[int]) -> Inputs:
        return Inputs.of([self.rows[n] for n in positions], self.device)

    def _loss(self, positions: list[int]) -> Tensor:
        inputs, members = self._inputs(positions), self.selector.settings.members
        cases = [self.cases[n] for n in positions]
        flags = [case.example.model_labelled and self.random.random() < _FLAGGED_SHARE for case in cases]
        inputs.evidence[..., -1] = torch.tensor(flags, device=self.device)[:, None]
        padded = np.full(inputs.allowed.shape, np.nan, np.float32)
        shares = np.ones((members, len(positions), 1, 1), np.float32)
        for row, case in enumerate(cases):
            padded[row, : len(case.labels)] = case.labels
            if members > 1:
                shares[case.fold(members), row] = 0
        labels = torch.from_numpy(padded).to(self.device)
        weights = torch.from_numpy(shares).to(self.device) * (~labels.isnan() & inputs.allowed)
        labels = labels.nan_to_num().expand_as(weights)
        scores = self.selector(inputs)
        if self.selector.settings.selection == Selection.JOINT_COMPLETE:
            return self._triplet_loss(scores, labels, weights) / _BATCH
        total = sum(
            share * binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum")
            for share, logits in ((0.5, scores.first), (1.0, scores.marginals))
        )
        if isinstance(self.selector, CSJoint):
            total += _TRIPLET_WEIGHT * self._triplet_loss(scores, labels, weights)
        return torch.as_tensor(total) / _BATCH

    def _triplet_loss(self, scores: Scores, labels: Tensor, weights: Tensor) -> Tensor:
        """Negative sampling: concepts are drawn by their odds, so most triplets are true but for a slot or two."""
        complete = self.selector.settings.selection == Selection.JOINT_COMPLETE
        noise = -torch.empty_like(labels).exponential_().log()
        # With no marginals to learn from, the true concepts must be drawn on purpose.
        shortlist = (scores.marginals.detach() + noise + 4 * complete * labels).topk(max(SHORTLIST), 2).indices
        truth = outer_sum(labels.gather(2, shortlist).log()[..., None])[..., 0].exp()
        counted = outer_sum((weights.gather(2, shortlist) == 0).float()[..., None])[..., 0] == 0
        counted[..., 0, 0, 0] = False
        if complete:
            counted[..., 0, :, :] = counted[..., :, 0, :] = counted[..., :, :, 0] = False
        found = self.selector.triplets(scores, shortlist).exp().clamp(1e-12, 1 - 1e-6)
        return binary_cross_entropy(
            found, truth, counted * weights.amax((2, 3))[..., None, None, None], reduction="sum"
        )

    def held_back_scores(self) -> list[Floats]:
        """For each case, the scores of the member that did not see it."""
        found: dict[int, Floats] = {}
        members = self.selector.settings.members
        for member in range(members):
            unseen = (n for n, case in enumerate(self.cases) if case.fold(members) == member)
            for batch in batches_of(unseen, lambda _: 1, _BATCH):
                choices = self.ensemble.average(self._inputs(batch), slice(member, member + 1))
                found |= {
                    n: choice.scores[: len(self.cases[n].labels)] for n, choice in zip(batch, choices, strict=True)
                }
        return [found[n] for n in range(len(self.cases))]

    def _choose_thresholds(self, progress: Progress) -> None:
        cases, settings = self.cases, self.selector.settings
        scores, labels = np.concatenate(self.held_back_scores()), np.concatenate([case.labels for case in cases])
        thresholds = list(settings.thresholds)
        for number, facet in enumerate(FACETS):
            relevant = sum(len(case.example.concepts.get(facet, ())) for case in cases)
            if relevant >= _FEWEST_FOR_A_THRESHOLD:
                known = ~np.isnan(labels[:, number])
                threshold, f1 = best_threshold(scores[known, number], labels[known, number], relevant)
                # F1 is flat around its peak, which for calibrated scores lies at half its value. Err towards recall.
                thresholds[number] = round(min(threshold, max(f1 / 2, _LOWEST_THRESHOLD)), 2)
                recall = labels[known, number].sum() / relevant
                progress(f"selector: {facet} F1 {f1:.3f} out of fold, candidate recall {recall:.3f}")
        self.selector.settings = msgspec.structs.replace(settings, thresholds=tuple(thresholds))

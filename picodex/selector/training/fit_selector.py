"""Training a selector from cached candidates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from picodex.metrics import best_threshold
from picodex.selector.candidates.concept_features import Cards
from picodex.selector.candidates.document_features import DocumentFeatures, find_clues
from picodex.selector.candidates.memory import Memory
from picodex.selector.candidates.union import Candidates, Generators
from picodex.selector.selection.ensemble import Anchors, Chooser
from picodex.selector.selection.selectors import SHORTLIST, Inputs, Scores, Selector, outer_sum
from picodex.selector.settings import FACETS, Selection, SelectorSettings
from picodex.selector.tagger.model import Tagger
from picodex.selector.text.passages import Reader, lots
from picodex.selector.text.tokens import Floats
from picodex.selector.training.examples import Example
from picodex.selector.training.fit_generators import Trial, fit_memory
from picodex.selector.training.fit_tagger import Progress, learning_rate_factor
from picodex.selector.training.weak_labels import weak_labels

_MEMORY_FOLDS = 16
_CHARACTERS_AT_ONCE = 50_000
_ANCHORS = 1200
_BATCH = 24
_FEWEST_STEPS = 60
_LEARNING_RATE = 6e-3
_WEAK_SHARE, _WEAK_WEIGHT = 1.5, 0.4  # Weakly labelled records in an epoch, for each labelled one, and their weight.
# Weak labels follow other conventions, so the selector is told of them. Told of all, it would be timid in every
# specialty that the true labels lack.
_FLAGGED_SHARE = 0.6
_ADJUSTING_PACE = 0.1
_TRIPLET_WEIGHT = 0.05
_FEWEST_FOR_A_THRESHOLD = 50
_LOWEST_THRESHOLD = 0.2


@dataclass(frozen=True, slots=True)
class Case:
    """A record's candidates and their labels (candidates, facets), which are NaN where unknown."""

    example: Example
    candidates: Candidates
    labels: Floats

    @property
    def is_weak(self) -> bool:
        return not self.example.concepts

    def fold(self, folds: int) -> int:
        return crc32(self.example.text.encode(errors="replace")) % folds


def read_clues(
    examples: Sequence[Example], reader: Reader, tagger: Tagger
) -> Iterator[tuple[Example, DocumentFeatures]]:
    for group in lots(examples, lambda example: len(example.text), _CHARACTERS_AT_ONCE):
        documents = [reader.read(example.text, example.title_end) for example in group]
        yield from zip(group, find_clues(documents, list(tagger.tag(documents))), strict=True)


def _proposed(
    pairs: Iterable[tuple[Example, DocumentFeatures]], generators: Generators
) -> Iterator[tuple[Example, DocumentFeatures, Candidates]]:
    for group in lots(pairs, lambda pair: len(pair[0].text), _CHARACTERS_AT_ONCE):
        for (example, clues), found in zip(group, generators.propose([clues for _, clues in group]), strict=True):
            if found:
                # Without the vectors, which would take most of the memory and which the cards hold already.
                yield example, clues, replace(found, vectors=found.vectors[:0].copy())


def gather_cases(
    labelled: Iterable[tuple[Example, DocumentFeatures]], weak: Iterable[tuple[Example, DocumentFeatures]], cards: Cards
) -> tuple[Memory, list[Case]]:
    """Each trial's candidates come from a memory of the other folds, or it would retrieve its own labels."""
    pairs = list(labelled)
    trials = [Trial(clues, example.concepts) for example, clues in pairs]
    texts = sorted({example.text for example, _ in pairs}, key=lambda text: crc32(text.encode(errors="replace")))
    folds = {text: number % _MEMORY_FOLDS for number, text in enumerate(texts)}
    cases = []
    for fold in sorted(set(folds.values())):
        others = [trial for trial in trials if folds[trial.clues.document.text] != fold]
        generators = Generators(fit_memory(others), cards)
        for example, _, found in _proposed((pair for pair in pairs if folds[pair[0].text] == fold), generators):
            labels = [
                [concept in example.concepts[facet] if facet in example.concepts else np.nan for facet in FACETS]
                for concept in found.concepts
            ]
            cases.append(Case(example, found, np.array(labels, np.float32)))
    generators = Generators(fit_memory(trials), cards)
    for example, clues, found in _proposed(weak, generators):
        cases.append(Case(example, found, weak_labels(example, clues, found, cards.vocabulary)))
    return generators.memory, cases


class Fitting:
    """Member m never sees the labelled trials of fold m, so those can choose the thresholds."""

    def __init__(
        self,
        cases: Sequence[Case],
        cards: Cards,
        settings: SelectorSettings,
        device: torch.device,
        seed: int,
        start: Chooser | None = None,
    ) -> None:
        """With `start`, its weights are adjusted gently, so that a few records do not undo what it knows."""
        torch.manual_seed(seed)
        self.cases, self.device, self.random = cases, device, np.random.default_rng(seed)
        counts = Counter(concept for case in cases for concept in case.candidates.concepts)
        anchors = (
            start.anchors if start else Anchors.of([concept for concept, _ in counts.most_common(_ANCHORS)], cards)
        )
        self.selector = Selector(settings, cases[0].candidates.contexts.shape[1]).to(device)
        if start:
            self.selector.load_state_dict(start.selector.state_dict(), strict=False)
        self.pace = _ADJUSTING_PACE if start else 1
        self.chooser = Chooser(self.selector, anchors, cards)
        self.parts = []
        for case in cases:
            found, flagged = case.candidates, case.is_weak and self.random.random() < _FLAGGED_SHARE
            vectors = np.array([card.numbers[: 2 * cards.width] for card in found.cards])
            evidence = np.pad(found.evidence, ((0, 0), (0, 1)), constant_values=flagged)
            meanings = self.chooser.meanings(found.concepts, vectors, found.contexts)
            self.parts.append((evidence, meanings, found.relations, found.denied))
        self.labelled = [n for n, case in enumerate(cases) if not case.is_weak]
        self.weak = [n for n, case in enumerate(cases) if case.is_weak]

    def run(self, epochs: int, progress: Progress) -> Chooser:
        optimiser = torch.optim.AdamW(self.selector.parameters(), weight_decay=0.1, fused=True)
        plan = [batch for _ in range(epochs) for batch in self._epoch()]
        while len(plan) < _FEWEST_STEPS:
            plan += self._epoch()
        self.selector.train()
        for step, positions in enumerate(plan):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * self.pace * learning_rate_factor(step / len(plan))
            optimiser.zero_grad()
            self._loss(positions).backward()
            optimiser.step()
        self.selector.eval()
        self._choose_thresholds(progress)
        return self.chooser

    def _epoch(self) -> list[list[int]]:
        weak = self.random.permutation(self.weak)[: int(_WEAK_SHARE * max(len(self.labelled), 800))].tolist()
        # Records of about one size go together, to save padding.
        shown = sorted(self.labelled + weak, key=lambda n: len(self.cases[n].labels) + 12 * self.random.random())
        return [shown[first : first + _BATCH] for first in self.random.permutation(range(0, len(shown), _BATCH))]

    def _inputs(self, positions: Sequence[int]) -> Inputs:
        return Inputs.of([self.parts[n] for n in positions], self.device)

    def _loss(self, positions: list[int]) -> Tensor:
        inputs, members = self._inputs(positions), self.selector.settings.members
        padded = np.full(inputs.allowed.shape, np.nan, np.float32)
        shares = np.ones((members, len(positions), 1, 1), np.float32)
        for row, case in enumerate(self.cases[n] for n in positions):
            padded[row, : len(case.labels)] = case.labels
            if case.is_weak:
                shares[:, row] = _WEAK_WEIGHT
            elif members > 1:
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
        if self.selector.is_joint:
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
        """For each labelled case, the scores of the member that did not see it."""
        found = []
        for position in self.labelled:
            case = self.cases[position]
            member = case.fold(self.selector.settings.members)
            (choice,) = self.chooser.average(self._inputs([position]), slice(member, member + 1))
            found.append(choice.scores[: len(case.labels)])
        return found

    def _choose_thresholds(self, progress: Progress) -> None:
        cases, settings = [self.cases[n] for n in self.labelled], self.selector.settings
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

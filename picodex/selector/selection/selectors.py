"""CS-Ind, CS-Cond and CS-Joint (Singh et al. 2017, section 2.1), over the evidence and vectors of candidates.

Departures: the facets share their first layers; a second look lets related candidates compete; and CS-Joint scores
only the triplets of the likeliest concepts, as a correction to the product of their marginals. Several members, each
trained without one fold of the trials, run as one batch and are averaged.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from picodex.selector.candidates.union import EVIDENCE, RELATIONS
from picodex.selector.settings import FACETS, Selection, SelectorSettings
from picodex.selector.tagger.encoder import dropout
from picodex.selector.text.tokens import Flags, Floats

NAME_WIDTH, GRAPH_WIDTH = 32, 16
SHORTLIST = (3, 4, 6)  # For each facet, the concepts that enter triplets.
IMPOSSIBLE = -30.0
_HIDDEN, _SECOND, _JOINT = 96, 48, 16
_FACETS = len(FACETS)


class Inputs(NamedTuple):
    """Padded to (records, candidates, ...)."""

    evidence: Tensor  # Its last column flags weak labels, and so is 0 outside training.
    meanings: Tensor  # The concept's vectors, and the encoder's states where it is named.
    relations: Tensor
    allowed: Tensor  # (records, candidates, facets)

    @classmethod
    def of(cls, records: Sequence[tuple[Floats, Floats, Flags, Flags]], device: torch.device) -> "Inputs":
        size = max(max(len(evidence) for evidence, *_ in records), *SHORTLIST)
        evidence = np.zeros((len(records), size, EVIDENCE + 1), np.float32)
        meanings = np.zeros((len(records), size, records[0][1].shape[1]), np.float32)
        relations = np.zeros((len(records), size, RELATIONS, size), np.float32)
        allowed = np.zeros((len(records), size, _FACETS), np.bool_)
        for row, (own_evidence, own_meanings, own_relations, denied) in enumerate(records):
            count = len(denied)
            evidence[row, :count, : own_evidence.shape[1]] = own_evidence
            meanings[row, :count] = own_meanings
            relations[row, :count, :, :count] = own_relations.transpose(1, 0, 2)
            allowed[row, :count] = True
            allowed[row, :count, 0] = ~denied
        return cls._make(torch.from_numpy(array).to(device) for array in (evidence, meanings, relations, allowed))


class Scores(NamedTuple):
    """Logits, with the members first."""

    first: Tensor  # (members, records, candidates, facets), before the candidates have seen each other.
    marginals: Tensor
    states: Tensor


class _Linears(nn.Module):
    """One linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * scale / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, states: Tensor) -> Tensor:
        flat = torch.baddbmm(self.bias, states.reshape(len(states), -1, states.shape[-1]), self.weight)
        return flat.view(*states.shape[:-1], -1)


class Selector(nn.Module):
    def __init__(self, settings: SelectorSettings, context_width: int) -> None:
        super().__init__()
        self.settings, members = settings, settings.members
        self.read = nn.Linear(EVIDENCE + 1 + NAME_WIDTH + GRAPH_WIDTH + context_width, members * _HIDDEN)
        self.first = _Linears(members, _HIDDEN, _FACETS)
        self.second = _Linears(members, _HIDDEN + (RELATIONS + 3) * _FACETS, _SECOND)
        self.marginal = _Linears(members, _SECOND, _FACETS, 0.1)
        nn.init.constant_(self.first.bias, -3.0)
        if settings.selection == Selection.CONDITIONAL:
            self.condition = _Linears(members, _SECOND, 2 * _JOINT)
            self.conditioned = nn.ModuleList(_Linears(members, _SECOND + n * _JOINT, _JOINT) for n in (1, 2))
            self.given = nn.ModuleList(_Linears(members, _JOINT, 1, 0.1) for _ in (1, 2))
        elif settings.selection != Selection.INDEPENDENT:
            self.slots = _Linears(members, _SECOND, _FACETS * _JOINT)
            self.together = _Linears(members, _JOINT, 1, 0.1)

    @property
    def is_joint(self) -> bool:
        return self.settings.selection in (Selection.JOINT, Selection.JOINT_COMPLETE)

    def forward(self, inputs: Inputs) -> Scores:
        records, count, _ = inputs.allowed.shape
        meanings = dropout(inputs.meanings.flatten(0, 1), 0.4, self.training)
        hidden = dropout(self.read(torch.cat([inputs.evidence.flatten(0, 1), meanings], 1)).relu_(), 0.2, self.training)
        hidden = hidden.view(records, count, self.settings.members, -1).permute(2, 0, 1, 3).contiguous()
        first = self.first(hidden)
        beliefs = first.detach().sigmoid() * inputs.allowed
        relatives = torch.einsum("rcko,mrof->mrckf", inputs.relations, beliefs).flatten(3).clamp(max=1.5)
        others = (beliefs.sum(2, keepdim=True) - beliefs).log1p()
        lead = beliefs / (beliefs.amax(2, keepdim=True) + 0.02)
        states = self.second(torch.cat([hidden, beliefs, relatives, others, lead], 3)).relu_()
        marginals = (first + self.marginal(states)).where(inputs.allowed, IMPOSSIBLE)
        if self.settings.selection == Selection.CONDITIONAL:
            marginals = self._conditioned(marginals, states)
        return Scores(first, marginals, states)

    def _conditioned(self, marginals: Tensor, states: Tensor) -> Tensor:
        """Interventions given the populations selected, then outcomes given both, each set max-pooled."""
        logits, seen = list(marginals.split(1, 3)), [states]
        for facet, filters in enumerate(self.condition(states).relu().split(_JOINT, 3)):
            seen.append((filters * logits[facet].detach().sigmoid()).amax(2, keepdim=True).expand_as(filters))
            logits[facet + 1] = logits[facet + 1] + self.given[facet](
                self.conditioned[facet](torch.cat(seen, 3)).relu()
            )
        return torch.cat(logits, 3)

    def triplets(self, scores: Scores, shortlist: Tensor) -> Tensor:
        """Log probabilities (members, records, P, I, O), where place 0 on each axis is the unspecified concept.

        `shortlist` is (members, records, the longest shortlist, facets), of places among the candidates.
        """
        logs = functional.logsigmoid(scores.marginals.gather(2, shortlist))
        product = outer_sum(logs[..., None])[..., 0].clamp(max=-1e-5)
        if not self.is_joint:
            return product
        slots = self.slots(scores.states).unflatten(3, (_FACETS, _JOINT))
        slots = slots.gather(2, shortlist[..., None].expand(-1, -1, -1, -1, _JOINT))
        logits = product - (-product.expm1()).log() + self.together(outer_sum(slots).relu_())[..., 0]
        return functional.logsigmoid(logits)


def outer_sum(values: Tensor) -> Tensor:
    """From (..., shortlist, facets, n) to (..., P, I, O, n), with zeros for the unspecified concept."""
    padded = functional.pad(values, (0, 0, 0, 0, 1, 0))
    p, i, o = (padded[..., : size + 1, facet, :] for facet, size in enumerate(SHORTLIST))
    return p[..., :, None, None, :] + i[..., None, :, None, :] + o[..., None, None, :, :]


def concept_scores(selection: Selection, marginals: Floats, shortlist: np.ndarray, triplets: Floats) -> Floats:
    """Probabilities (records, candidates, facets). In CS-Joint a concept is as good as its best triplet."""
    if selection in (Selection.INDEPENDENT, Selection.CONDITIONAL):
        return marginals
    complete = selection == Selection.JOINT_COMPLETE
    scores = np.zeros_like(marginals) if complete else marginals.copy()
    grid = triplets[:, 1:, 1:, 1:] if complete else triplets
    for facet, size in enumerate(SHORTLIST):
        others = tuple(axis + 1 for axis in range(_FACETS) if axis != facet)
        np.put_along_axis(scores[..., facet], shortlist[:, :size, facet], grid.max(others)[:, -size:], 1)
    return scores

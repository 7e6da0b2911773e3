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

from picodex.selector.settings import FACETS, Selection, SelectorSettings
from picodex.selector.tagger.encoder import dropout
from picodex.selector.text.tokens import Flags, Floats, Integers

NAME_WIDTH, GRAPH_WIDTH = 32, 16
SHORTLIST = (3, 4, 6)  # For each facet, the concepts that enter triplets.
IMPOSSIBLE = -30.0
_HIDDEN, _SECOND, _JOINT = 96, 48, 16
_FACETS = len(FACETS)


class Rows(NamedTuple):
    """One record's candidates."""

    evidence: Floats
    meanings: Floats
    relations: Flags
    denied: Flags


class Inputs(NamedTuple):
    """Padded to (records, candidates, ...)."""

    evidence: Tensor  # Its last column flags model-labelled records, and so is 0 outside training.
    meanings: Tensor  # The concept's vectors, and the encoder's states where it is named.
    relations: Tensor
    allowed: Tensor  # (records, candidates, facets)

    @classmethod
    def of(cls, records: Sequence[Rows], device: torch.device) -> "Inputs":
        shape, sample = (len(records), max(*(len(rows.denied) for rows in records), *SHORTLIST)), records[0]
        evidence = np.zeros((*shape, sample.evidence.shape[1] + 1), np.float32)
        meanings = np.zeros((*shape, sample.meanings.shape[1]), np.float32)
        relations = np.zeros((*shape, len(sample.relations), shape[1]), np.float32)
        allowed = np.zeros((*shape, _FACETS), np.bool_)
        for record, rows in enumerate(records):
            count = len(rows.denied)
            evidence[record, :count, :-1] = rows.evidence
            meanings[record, :count] = rows.meanings
            relations[record, :count, :, :count] = rows.relations.transpose(1, 0, 2)
            allowed[record, :count] = True
            allowed[record, :count, 0] = ~rows.denied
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


class CSInd(nn.Module):
    """Each facet's concepts are selected independently of the other facets'."""

    def __init__(self, settings: SelectorSettings, context_width: int) -> None:
        super().__init__()
        self.settings, members = settings, settings.members
        self.read = nn.Linear(len(settings.features) + 1 + NAME_WIDTH + GRAPH_WIDTH + context_width, members * _HIDDEN)
        self.first = _Linears(members, _HIDDEN, _FACETS)
        self.second = _Linears(members, _HIDDEN + (settings.relations + 3) * _FACETS, _SECOND)
        self.marginal = _Linears(members, _SECOND, _FACETS, 0.1)
        nn.init.constant_(self.first.bias, -3.0)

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
        return Scores(first, (first + self.marginal(states)).where(inputs.allowed, IMPOSSIBLE), states)

    def triplets(self, scores: Scores, shortlist: Tensor) -> Tensor:
        """Log probabilities (members, records, P, I, O), where place 0 on each axis is the unspecified concept.

        `shortlist` is (members, records, the longest shortlist, facets), of places among the candidates.
        """
        logs = functional.logsigmoid(scores.marginals.gather(2, shortlist))
        return outer_sum(logs[..., None])[..., 0].clamp(max=-1e-5)

    def concept_scores(self, marginals: Floats, shortlist: Integers, triplets: Floats) -> Floats:
        """Probabilities (records, candidates, facets)."""
        return marginals


class CSCond(CSInd):
    """Interventions are selected given the populations, then outcomes given both, each set max-pooled."""

    def __init__(self, settings: SelectorSettings, context_width: int) -> None:
        super().__init__(settings, context_width)
        self.condition = _Linears(settings.members, _SECOND, 2 * _JOINT)
        self.conditioned = nn.ModuleList(_Linears(settings.members, _SECOND + n * _JOINT, _JOINT) for n in (1, 2))
        self.given = nn.ModuleList(_Linears(settings.members, _JOINT, 1, 0.1) for _ in (1, 2))

    def forward(self, inputs: Inputs) -> Scores:
        scores = super().forward(inputs)
        logits, seen = list(scores.marginals.split(1, 3)), [scores.states]
        for facet, filters in enumerate(self.condition(scores.states).relu().split(_JOINT, 3)):
            seen.append((filters * logits[facet].detach().sigmoid()).amax(2, keepdim=True).expand_as(filters))
            correction = self.given[facet](self.conditioned[facet](torch.cat(seen, 3)).relu())
            logits[facet + 1] = logits[facet + 1] + correction
        return scores._replace(marginals=torch.cat(logits, 3))


class CSJoint(CSInd):
    """Whole triplets are scored, and a concept is as good as its best triplet."""

    def __init__(self, settings: SelectorSettings, context_width: int) -> None:
        super().__init__(settings, context_width)
        self.complete_only = settings.selection == Selection.JOINT_COMPLETE
        self.slots = _Linears(settings.members, _SECOND, _FACETS * _JOINT)
        self.together = _Linears(settings.members, _JOINT, 1, 0.1)

    def triplets(self, scores: Scores, shortlist: Tensor) -> Tensor:
        product = super().triplets(scores, shortlist)
        slots = self.slots(scores.states).unflatten(3, (_FACETS, _JOINT))
        slots = slots.gather(2, shortlist[..., None].expand(-1, -1, -1, -1, _JOINT))
        logits = product - (-product.expm1()).log() + self.together(outer_sum(slots).relu_())[..., 0]
        return functional.logsigmoid(logits)

    def concept_scores(self, marginals: Floats, shortlist: Integers, triplets: Floats) -> Floats:
        scores = np.zeros_like(marginals) if self.complete_only else marginals.copy()
        grid = triplets[:, 1:, 1:, 1:] if self.complete_only else triplets
        for facet, size in enumerate(SHORTLIST):
            others = tuple(axis + 1 for axis in range(_FACETS) if axis != facet)
            np.put_along_axis(scores[..., facet], shortlist[:, :size, facet], grid.max(others)[:, -size:], 1)
        return scores


def new_selector(settings: SelectorSettings, context_width: int) -> CSInd:
    kind = {Selection.INDEPENDENT: CSInd, Selection.CONDITIONAL: CSCond}.get(settings.selection, CSJoint)
    return kind(settings, context_width)


def outer_sum(values: Tensor) -> Tensor:
    """From (..., shortlist, facets, n) to (..., P, I, O, n), with zeros for the unspecified concept."""
    padded = functional.pad(values, (0, 0, 0, 0, 1, 0))
    p, i, o = (padded[..., : size + 1, facet, :] for facet, size in enumerate(SHORTLIST))
    return p[..., :, None, None, :] + i[..., None, :, None, :] + o[..., None, None, :, :]

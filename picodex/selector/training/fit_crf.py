"""Fitting one class's linear-chain CRF by conditional likelihood (Zhao et al. 2012).

A path scores `slope * logit + bias` for each word inside the class, less `cost` for each change of state.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats


class Chain(NamedTuple):
    slope: float
    bias: float
    cost: float


def log_likelihood(emissions: Tensor, cost: Tensor, truth: Flags, sentences: Segments) -> Tensor:
    """Of the true paths, summed over the sentences, by the forward algorithm."""
    changes = int(np.count_nonzero((truth[1:] != truth[:-1]) & (sentences.places[1:] > 0)))
    true_score = emissions[torch.from_numpy(truth)].sum() - cost * changes
    # With the longest sentences first, those that still go on at each step are a prefix.
    order = np.argsort(-sentences.sizes)
    starts, lengths = sentences.starts[order], sentences.sizes[order]
    going_on = [int(np.count_nonzero(lengths > step)) for step in range(lengths[0])]
    steps = emissions[torch.from_numpy(np.concatenate([starts[:count] + n for n, count in enumerate(going_on)]))]
    inside, *later = steps.split(going_on)
    outside, all_paths = torch.zeros_like(inside), emissions.new_zeros(())
    for scores in later:
        count = len(scores)
        all_paths = all_paths + torch.logaddexp(outside[count:], inside[count:]).sum()
        outside, inside = outside[:count], inside[:count]
        outside, inside = torch.logaddexp(outside, inside - cost), torch.logaddexp(outside - cost, inside) + scores
    return true_score - all_paths - torch.logaddexp(outside, inside).sum()


def fit_chain(logits: Floats, truth: Flags, sentences: Segments) -> Chain:
    inputs = torch.from_numpy(logits).double()
    weights = torch.tensor([0.5, 0.0, 1.0], dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=20, line_search_fn="strong_wolfe", tolerance_change=1e-6)

    def loss() -> Tensor:
        optimiser.zero_grad()
        slope, bias, cost = weights
        # A faint prior keeps the weights finite where the labels can be told apart without error.
        total = 0.1 * weights.square().sum() - log_likelihood(slope * inputs + bias, cost, truth, sentences)
        (total := total / len(sentences.sizes)).backward()
        return total

    optimiser.step(loss)
    return Chain(*weights.tolist())

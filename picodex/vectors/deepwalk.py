"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): skip-gram over random walks through a graph.

It departs from the paper in that a node has one vector for both of its parts, and that a batch's other contexts serve
as negative samples in place of hierarchical softmax.
"""

from collections.abc import Sequence

import numpy as np
import torch

from picodex.vectors.encoder import Vectors, unit_rows

DIMENSIONS = 64
_WINDOW = 4
_STEPS = 600
_GROUP = 128  # Pairs that are each other's negatives.
_SHARPNESS = 8.0


def deepwalk(links: Sequence[Sequence[int]]) -> Vectors:
    """A unit vector for each node, given each node's neighbours. It is seeded."""
    random = np.random.default_rng(0)
    # A node with no links walks on the spot.
    targets = np.array([other for node, own in enumerate(links) for other in own or (node,)], np.int64)
    degrees = np.array([len(own) or 1 for own in links])
    firsts = degrees.cumsum() - degrees

    def pairs(count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """One node and one of its contexts from each of `count` fresh walks."""
        walk = [random.integers(len(links), size=count)]
        for _ in range(2 * _WINDOW):
            walk.append(targets[firsts[walk[-1]] + random.integers(degrees[walk[-1]])])
        places = random.integers(_WINDOW + 1, size=count) * random.integers(2, size=count)
        steps, each = np.array(walk), np.arange(count)
        chosen = steps[places, each], steps[places + random.integers(1, _WINDOW + 1, size=count), each]
        return torch.from_numpy(chosen[0]), torch.from_numpy(chosen[1])

    initial = random.normal(scale=0.1, size=(len(links), DIMENSIONS)).astype(np.float32)
    table = torch.tensor(initial, requires_grad=True)
    # A step updates the whole table, so its batch grows with the graph.
    groups = len(links) // (2 * _GROUP) + 1
    optimiser = torch.optim.Adam([table], lr=0.05, fused=True)
    rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, _STEPS)
    own_context = torch.arange(_GROUP).repeat(groups)
    for _ in range(_STEPS):
        nodes, contexts = (
            torch.nn.functional.normalize(table.index_select(0, side)).view(groups, _GROUP, DIMENSIONS)
            for side in pairs(groups * _GROUP)
        )
        scores = (_SHARPNESS * nodes) @ contexts.transpose(1, 2)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores.view(-1, _GROUP), own_context).backward()
        optimiser.step()
        rates.step()
    return unit_rows(table.detach().numpy())

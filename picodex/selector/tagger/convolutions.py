"""Dilated filters three wide, over passages that lie end to end.

The products are most of the annotator's arithmetic. Winograd's F(4, 3) halves them: a tile of four outputs takes six
products, not twelve (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016).
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from picodex.selector.text.segments import Segments

_OUTPUTS, _INPUTS = 4, 6
_FROM_INPUTS = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_FROM_FILTERS = (
    (1 / 4, 0, 0),
    (-1 / 6, -1 / 6, -1 / 6),
    (-1 / 6, 1 / 6, -1 / 6),
    (1 / 24, 1 / 12, 1 / 6),
    (1 / 24, -1 / 12, 1 / 6),
    (0, 0, 1),
)
_TO_OUTPUTS = (
    (1, 1, 1, 1, 1, 0),
    (0, 1, -1, 2, -2, 0),
    (0, 1, 1, 4, 4, 0),
    (0, 1, -1, 8, -8, 1),
)


class Tiles(NamedTuple):
    """No tile reaches from one passage into another, so a passage's states do not depend on its neighbours."""

    inputs: Tensor  # The row of every tile's first input, then of every tile's second, and so on.
    outside: Tensor  # Which of those lie beyond their passage, and count as zeros.
    outputs: Tensor  # Each row's place among the tiles' outputs, which are laid out likewise.

    @classmethod
    def of(cls, passages: Segments, dilation: int, device: torch.device) -> "Tiles":
        stride = _OUTPUTS * dilation
        tiles = Segments(-(-passages.sizes // stride) * dilation)
        block, offset = np.divmod(tiles.places, dilation)
        places = block * stride + offset + dilation * np.arange(-1, _INPUTS - 1)[:, None]
        inside = (places >= 0) & (places < tiles.spread(passages.sizes))
        rows = (places + tiles.spread(passages.starts)) * inside
        outputs = np.empty(passages.bounds[-1], np.int64)
        outputs[rows[1:-1][inside[1:-1]]] = np.flatnonzero(inside[1:-1])
        return cls._make(torch.from_numpy(part).to(device) for part in (rows.ravel(), np.flatnonzero(~inside), outputs))


class Filters(nn.Module):
    """The weights are those of a linear layer over the states before, at and after a place."""

    from_inputs: Tensor
    from_filters: Tensor
    to_outputs: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        linear = nn.Linear(3 * width, width)
        self.weight, self.bias = linear.weight, linear.bias
        transforms = {"from_inputs": _FROM_INPUTS, "from_filters": _FROM_FILTERS, "to_outputs": _TO_OUTPUTS}
        for name, rows in transforms.items():
            self.register_buffer(name, torch.tensor(rows, dtype=torch.float32), persistent=False)

    def forward(self, states: Tensor, tiles: Tiles) -> Tensor:
        width = len(self.bias)
        with torch.autocast(states.device.type, enabled=False):  # The transforms would magnify half precision's errors.
            filters = self.from_filters @ self.weight.view(width, 3, width).transpose(0, 1).reshape(3, -1)
            # One name for each step's result, so that the last one's memory is used again.
            tiled = states.float().index_select(0, tiles.inputs).index_fill_(0, tiles.outside, 0)
            tiled = self.from_inputs @ tiled.view(_INPUTS, -1)
            tiled = torch.bmm(tiled.view(_INPUTS, -1, width), filters.view(_INPUTS, width, width).mT)
            tiled = self.to_outputs @ tiled.view(_INPUTS, -1)
        return tiled.view(-1, width).index_select(0, tiles.outputs).add_(self.bias)

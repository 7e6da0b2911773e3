"""A network's weights to and from a model folder's arrays. They are the same whatever device made them."""

from pathlib import Path

import torch
from torch import nn

from picodex.errors import PicodexError
from picodex.selector.storage import Arrays

_SAVED_APART = ".model."  # A transformer is saved in its library's own layout.


def arrays_of(network: nn.Module) -> Arrays:
    return {
        name: (weights.half() if weights.is_floating_point() else weights).cpu().numpy()
        for name, weights in network.state_dict().items()
        if _SAVED_APART not in name
    }


def load_arrays(network: nn.Module, arrays: Arrays, folder: Path) -> None:
    apart = {name: weights for name, weights in network.state_dict().items() if _SAVED_APART in name}
    try:
        network.load_state_dict(apart | {name: torch.from_numpy(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise PicodexError(
            f"The weights in {folder} do not fit their settings; copy or train the model again."
        ) from error

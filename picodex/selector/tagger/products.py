"""Linear layers that multiply with NumPy. On AMD's processors, torch's MKL takes over twice as long."""

from functools import partial

import torch
from torch import Tensor, nn

from picodex.selector.text.tokens import Floats


def multiply_with_numpy(network: nn.Module) -> None:
    """For inference on a CPU, in one thread: with more, the two libraries' threads would get in each other's way."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.weight.dtype == torch.float32:
            weights = layer.weight.detach().numpy().T
            bias = None if layer.bias is None else layer.bias.detach().numpy()
            layer.forward = partial(_linear, weights, bias)  # type: ignore[method-assign]


def _linear(weights: Floats, bias: Floats | None, inputs: Tensor) -> Tensor:
    outputs = inputs.numpy() @ weights
    if bias is not None:
        outputs += bias
    return torch.from_numpy(outputs)

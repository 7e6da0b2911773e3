"""Where the models run, and in what precision."""

import os

import torch

from picodex.errors import UsageError


def resolve_device(name: str) -> torch.device:
    """`auto` takes a GPU if there is one. `cuda` without one is an error, never a slow surprise."""
    if name not in ("auto", "cpu", "cuda"):
        raise UsageError(f"The device must be auto, cpu or cuda, not {name!r}.")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        cause = "this build of torch has no CUDA support"
        if torch.version.cuda:
            cause = f"no GPU is visible, or its driver is too old for CUDA {torch.version.cuda}"
        raise UsageError(f"The cuda device was asked for, but {cause}; use --device cpu or auto.")
    return torch.device("cpu")


def prefers_bfloat16(device: torch.device) -> bool:
    """A CPU that has to emulate bfloat16 is slower with it. A GPU has its own way to half precision."""
    if device.type != "cpu" or os.environ.get("PICODEX_FULL_PRECISION"):
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

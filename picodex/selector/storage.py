"""A model folder: JSON and safetensors, never a pickle. Importing this does not import torch."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from picodex.atomic_files import replacing
from picodex.errors import PicodexError

if TYPE_CHECKING:
    from torch import nn

FORMAT = 2
BUNDLED = Path(__file__).parent.parent / "data" / "annotator"
PARTS = ("tagger", "memory", "selector")

_SAVED_APART = ".model."  # A transformer is saved in its library's own layout.

Arrays = dict[str, NDArray[Any]]
Settings = TypeVar("Settings")


class _Header(msgspec.Struct):
    format: int
    settings: msgspec.Raw = msgspec.Raw(b"null")


def has_part(folder: Path, part: str) -> bool:
    return (folder / f"{part}.json").is_file() and (folder / f"{part}.safetensors").is_file()


def model_folder(model: Path | None) -> Path:
    """The folder of a complete model; by default the bundled one."""
    folder = BUNDLED if model is None else Path(model)
    for part in PARTS:
        if not has_part(folder, part):
            raise PicodexError(f"{folder} is not a finished model: it has no {part}. Make one with `picodex train`.")
    return folder


def model_fingerprint(model: Path | None = None) -> str:
    """Equal for copies of a model, wherever they lie, and different after any training."""
    folder, digest = model_folder(model), hashlib.sha256()
    for part in PARTS:
        for suffix in ("json", "safetensors"):
            digest.update((folder / f"{part}.{suffix}").read_bytes())
    return digest.hexdigest()[:16]


def write_part(folder: Path, part: str, settings: object, arrays: Arrays) -> None:
    """The JSON comes last, so that a part cut short is not taken for a finished one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{part}.json").unlink(missing_ok=True)
    with replacing(folder / f"{part}.safetensors") as file:
        file.write(safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()}))
    with replacing(folder / f"{part}.json") as file:
        file.write(msgspec.json.encode({"format": FORMAT, "settings": settings}))


def read_part(folder: Path, part: str, kind: type[Settings]) -> tuple[Settings, Arrays, int]:
    """A part's settings, its arrays and the format that it was written in."""
    try:
        header = msgspec.json.decode((folder / f"{part}.json").read_bytes(), type=_Header)
        if header.format > FORMAT:
            raise PicodexError(f"The model in {folder} has format {header.format}, which needs a newer picodex.")
        settings = msgspec.json.decode(header.settings, type=kind)
        return settings, safetensors.numpy.load_file(folder / f"{part}.safetensors"), header.format
    except (OSError, msgspec.DecodeError, SafetensorError) as error:
        raise damaged(folder, part, str(error)) from error


def damaged(folder: Path, part: str, reason: str) -> PicodexError:
    return PicodexError(f"The {part} of the model in {folder} is damaged ({reason}). Copy or train it again.")


def arrays_of(network: "nn.Module") -> Arrays:
    """A network's weights in half precision. They are the same whatever device made them."""
    return {
        name: (weights.half() if weights.is_floating_point() else weights).cpu().numpy()
        for name, weights in network.state_dict().items()
        if _SAVED_APART not in name
    }


def load_arrays(network: "nn.Module", arrays: Arrays, folder: Path) -> None:
    import torch

    apart = {name: weights for name, weights in network.state_dict().items() if _SAVED_APART in name}
    try:
        network.load_state_dict(apart | {name: torch.from_numpy(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise damaged(folder, "network", "its weights do not fit its settings") from error

"""What the learner knows before any decision. scripts/screening/fit.py fits it on simulated reviews."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from picodex.vectors.encoder import Vectors

RANKED = 1000  # How far down the search's own order counts.
VECTORS = ("text vector", "population vector", "intervention vector", "outcome vector")
PRIORS = ("search rank", "trial probability", "studies no group")
INTERCEPT_VARIANCE = 10
NEWTON_STEPS = 4


class Weights(msgspec.Struct, frozen=True):
    variances: dict[str, float]  # For each kind of feature, how freely the decisions may move its coefficients.
    priors: dict[str, float]  # What each of PRIORS adds to a score, besides what is learnt of it.
    # A class of n records gives each the weight a * (n + 5) ** b. These are a and b.
    relevant: tuple[float, float]
    irrelevant: tuple[float, float]
    unread: tuple[float, float]


@cache
def fitted() -> Weights:
    return msgspec.json.decode(files("picodex").joinpath("data/screening.json").read_bytes(), type=Weights)


def class_weight(parameters: tuple[Any, Any], size: int) -> Any:
    """The parameters are numbers, or tensors while they are being fitted."""
    scale, power = parameters
    return scale * (size + 5) ** power


def prior_features(ranks: NDArray[np.int_], trial_percents: NDArray[np.uint8], no_group: NDArray[np.bool_]) -> Vectors:
    """A column for each of PRIORS. A record that the search did not rank has the rank RANKED."""
    columns = np.log((10 + RANKED) / (10 + ranks)) / 4, trial_percents / 100, no_group
    return np.stack(columns, axis=1, dtype=np.float32)

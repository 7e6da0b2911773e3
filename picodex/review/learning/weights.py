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
MOST_RELEVANT = 100  # The simulated reviews had few more, so a power law is not followed beyond this.
_LARGEST_EXPORT = 10_000


class Weights(msgspec.Struct, frozen=True):
    variances: dict[str, float]  # For each kind of feature, how freely the decisions may move its coefficients.
    priors: dict[str, float]  # What each of the other PRIORS adds to a score, besides what is learnt of it.
    # Each of these is a power law of the size of a class. The first three give the weight of one of its records.
    relevant: tuple[float, float]
    irrelevant: tuple[float, float]
    unread: tuple[float, float]
    search: tuple[float, float]  # What the search's rank adds to a score, by the number of relevant records.


class Fitted(msgspec.Struct, frozen=True):
    """In an export, every record is on the topic. In a large index, the topic itself must be learnt."""

    export: Weights
    index: Weights


@cache
def _fitted() -> Fitted:
    return msgspec.json.decode(files("picodex").joinpath("data/screening.json").read_bytes(), type=Fitted)


def weights_for(records: int) -> Weights:
    return _fitted().export if records <= _LARGEST_EXPORT else _fitted().index


def power_law(parameters: tuple[Any, Any], size: int) -> Any:
    """The parameters are numbers, or tensors while they are being fitted."""
    scale, power = parameters
    return scale * (size + 2) ** power


def prior_features(ranks: NDArray[np.int_], trial_percents: NDArray[np.uint8], no_group: NDArray[np.bool_]) -> Vectors:
    """A column for each of PRIORS. A record that the search did not rank has the rank RANKED."""
    columns = np.log((3 + RANKED) / (3 + ranks)) / 4, trial_percents / 100, no_group
    return np.stack(columns, axis=1, dtype=np.float32)

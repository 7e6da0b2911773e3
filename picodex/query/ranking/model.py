"""The weights of the signals, which scripts/fit_ranking.py fits on training topics."""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from picodex.engine.plan import Boost, Relevance, Scoring
from picodex.query.ranking.signals import Clauses, Columns
from picodex.vectors.encoder import Vectors

Weights = dict[str, float]

# Sums of multiples of this are exact, so boosts give the same score in whatever order an engine adds them.
_STEP = 2**-12


class Model(msgspec.Struct, frozen=True):
    """Two linear models. `likely` has no BM25, which no two engines compute quite alike."""

    order: Weights
    likely: Weights
    least_likely_score: float
    least_likely_cosine: float
    least_related_cosine: float  # For a partial match that has none of the terms.


@cache
def fitted() -> Model:
    return msgspec.json.decode(files("picodex").joinpath("data/ranking.json").read_bytes(), type=Model)


def engine_scoring(clauses: Clauses, weights: Weights) -> Scoring:
    return tuple(
        Boost(clause.plan, stepped) if isinstance(clause, Boost) else Relevance(clause.field, clause.word, stepped)
        for name, weight in weights.items()
        for clause in clauses.get(name, ())
        if (stepped := round(weight * clause.weight / _STEP) * _STEP)
    )


def vector_scores(columns: Columns, weights: Weights) -> Vectors:
    scores: Vectors = np.sum([weights.get(name, 0) * column for name, column in columns.items()], axis=0)
    return scores

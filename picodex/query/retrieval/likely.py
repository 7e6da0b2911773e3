"""Decide which records are about what was asked although they lack a term.

Nothing here rests on BM25 or on the order of writing, so every engine gives the same records.
"""

from collections.abc import Sequence

import numpy as np

from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Plan, Terms
from picodex.engine.protocol import Match
from picodex.query.ranking.model import fitted
from picodex.query.retrieval.fusion import Candidates, Fusion
from picodex.query.retrieval.retrievers import Retrievers

MOST_LIKELY = 300
_SEED_DEPTH, _DEPTH = 50, 400


def candidates(fusion: Fusion, retrievers: Retrievers, exact: Plan, required: Sequence[Plan]) -> Candidates:
    """The records near the question, or near its best hits, that pass the filters and are not exact matches."""
    seeds = retrievers.propose(_SEED_DEPTH)
    feedback = fusion.fuse(And((Terms(Key.ID, seeds), *required)), seeds, 0).feedback
    proposed = retrievers.propose(_DEPTH, feedback)
    return fusion.fuse(And((Terms(Key.ID, proposed), *required, Not(exact))), proposed, 0, feedback)


def near(found: Candidates, other_drug: set[str]) -> list[Match]:
    """Those near enough to the question, the best first, less the trials of a drug that was not asked for."""
    rows = np.flatnonzero(found.signals["nearness"] >= fitted().least_likely_cosine)
    return [match for match in found.best(rows) if match.id not in other_drug]


def choose(nearest: Sequence[Match]) -> tuple[str, ...]:
    return tuple(match.id for match in nearest[:MOST_LIKELY] if match.score >= fitted().least_likely_score)

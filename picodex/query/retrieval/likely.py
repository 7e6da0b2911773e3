"""Decide which records are about what was asked although they lack a term.

Nothing here rests on BM25 or on the order of writing, so every engine gives the same records.
"""

from collections.abc import Sequence

import numpy as np

from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Plan, Terms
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


def choose(found: Candidates, other_drug: set[str]) -> tuple[str, ...]:
    """The best first. `other_drug` has the records that tested a drug which was not asked for."""
    model = fitted()
    near = (found.scores >= model.least_likely_score) & (found.signals["nearness"] >= model.least_likely_cosine)
    return tuple(match.id for match in found.best(np.flatnonzero(near)) if match.id not in other_drug)[:MOST_LIKELY]

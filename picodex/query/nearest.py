"""Records by their vectors alone, for callers that learn what they want, as screening does."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from picodex.engine.fields import Key
from picodex.engine.plan import And, Plan, Terms
from picodex.engine.protocol import Match, Snapshot
from picodex.query.context import SearchContext
from picodex.vectors.encoder import Vectors
from picodex.vectors.record_index import Scan
from picodex.vectors.records import restore

_SURPLUS = 3  # FAISS compares signs only, so it proposes more than are wanted.


def vectors_of(snapshot: Snapshot, context: SearchContext, matches: Sequence[Match]) -> Vectors:
    """(record, vector, dimension). The vectors are of the text, the population, the intervention and the outcome."""
    return restore(context.vectors(snapshot).features([match.sequence for match in matches])["codes"])


def nearest(snapshot: Snapshot, context: SearchContext, vector: Vectors, count: int, within: Plan) -> list[Match]:
    """The `count` records of a plan whose text is nearest the vector, best first. A score is the inner product."""
    index, wanted = context.vectors(snapshot), _SURPLUS * count
    size = snapshot.count(within)
    matches: list[Match] = []
    depth = wanted * len(index) // max(size, 1)
    while depth < size and len(matches) < count:
        proposed, _ = index.nearest(Scan.RECORD, vector, depth)
        matches = list(snapshot.search(And((Terms(Key.ID, tuple(proposed)), within))))
        depth = 4 * depth + 1
    if len(matches) < count:  # It is quicker to compare them all.
        matches = list(snapshot.search(within))
    scores = restore(index.features([match.sequence for match in matches])["codes"][:, 0]) @ vector
    return [replace(matches[row], score=float(scores[row])) for row in np.argsort(-scores, kind="stable")[:count]]

"""Ordering the undecided records."""

from collections.abc import Sequence

import numpy as np

from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Terms
from picodex.engine.protocol import Match
from picodex.query.nearest import nearest, vectors_of
from picodex.query.search import Search
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Standing
from picodex.strategy.tree import Heading, Words, walk
from picodex.vectors.records import encode

_AGAINST = 0.5


class Learner:
    """Rocchio's feedback on the records' vectors."""

    def best(self, review: Review, standings: Sequence[Standing], count: int) -> list[Match]:
        snapshot, context, scope = review.snapshot, review.context, review.scope
        if scope.saved.question:
            wanted = Search(snapshot, context, scope.saved.question).retrievers.asked.whole
        else:
            nodes = (node for line in scope.strategy.lines for node in walk(line.node)) if scope.strategy else ()
            said = (
                node.text if isinstance(node, Words) else node.name
                for node in nodes
                if isinstance(node, Words | Heading)
            )
            wanted = encode([" ".join(said)])[0]
        relevant = {standing.id: standing.relevant for standing in standings if not standing.gone}
        decided = list(snapshot.search(Terms(Key.ID, tuple(relevant))))
        vectors, labels = (
            vectors_of(snapshot, context, decided)[:, 0],
            np.array([relevant[m.id] for m in decided], bool),
        )
        for rows, weight in ((vectors[labels], 1), (vectors[~labels], -_AGAINST)):
            wanted = wanted + weight * rows.sum(0) / (len(rows) + 1)
        return nearest(snapshot, context, wanted, count, And((scope.plan, Not(Terms(Key.ID, tuple(relevant))))))

"""Make one list of the engine's best records and those that the retrievers propose."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from picodex.engine.fields import Key
from picodex.engine.plan import Boost, Plan, Terms
from picodex.engine.protocol import Match, Snapshot
from picodex.query.ranking import model
from picodex.query.ranking.signals import Clauses, Columns, QuestionVectors
from picodex.vectors.encoder import Vectors, unit_rows
from picodex.vectors.record_index import RecordIndex
from picodex.vectors.records import Features, restore

# One search must score the proposed records too, so they are lifted over all others, and the lift is taken off again.
_LIFT = 256
_VOTERS = 8


@dataclass(frozen=True)
class Candidates:
    """Rows in the order of their ids."""

    matches: list[Match]
    features: Features
    signals: Columns  # Those of vectors.
    closeness: Vectors  # (record, its vector, group of filtering terms)
    scores: Vectors
    feedback: Vectors

    def only(self, rows: NDArray[np.intp]) -> "Candidates":
        matches, signals = [self.matches[row] for row in rows], {name: s[rows] for name, s in self.signals.items()}
        return Candidates(matches, self.features[rows], signals, self.closeness[rows], self.scores[rows], self.feedback)

    def best(self) -> Iterator[Match]:
        """The best first, with their final scores."""
        scores = self.scores.tolist()
        return (
            replace(self.matches[row], score=scores[row]) for row in np.argsort(-self.scores, kind="stable").tolist()
        )


class Fusion:
    """A record's score is the weighted sum of its signals, whichever retriever found it."""

    def __init__(
        self, snapshot: Snapshot, index: RecordIndex, asked: QuestionVectors, clauses: Clauses, weights: model.Weights
    ) -> None:
        self._snapshot, self._index, self._asked, self._weights = snapshot, index, asked, weights
        self.scoring = model.engine_scoring(clauses, weights)

    def fuse(
        self,
        plan: Plan,
        proposed: tuple[str, ...],
        depth: int,
        feedback: Vectors | None = None,
        expected: int | None = None,
    ) -> Candidates:
        """The proposed records that meet the plan, and at least `depth` more of the engine's best.

        With a depth of 0, the plan must admit no other records, so none needs lifting.
        Unless it is given, the feedback is the mean vector of the best of them. `expected` is as in `Snapshot.search`.
        """
        lifted = set(proposed if depth else ())
        scoring = (*self.scoring, Boost(Terms(Key.ID, proposed), _LIFT)) if lifted else self.scoring
        expected = expected if depth else len(proposed)
        found = self._snapshot.search(plan, scoring, limit=depth + len(proposed), expected=expected)
        matches = sorted(found, key=lambda match: match.id)
        by_engine = np.array([match.score - _LIFT * (match.id in lifted) for match in matches], np.float32)

        features = self._index.features([match.sequence for match in matches])
        vectors = restore(features["codes"])
        signals, closeness = self._asked.signals(vectors, features["trial_percent"] / np.float32(100))
        scores = by_engine + model.vector_scores(signals, self._weights)
        if feedback is None:
            voters = np.argsort(-scores, kind="stable")[:_VOTERS]
            feedback = unit_rows(vectors[voters, 0].sum(0, keepdims=True))[0]
        signals["feedback"] = vectors[:, 0] @ feedback
        scores += self._weights.get("feedback", 0) * signals["feedback"]
        return Candidates(matches, features, signals, closeness, scores, feedback)

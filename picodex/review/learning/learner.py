"""Continuous active learning (Cormack and Grossman, SIGIR 2014): fit a model to the decisions, and offer its best.

A random sample of the unread records stands in for the irrelevant ones that were never offered. A large index is never
read: the model's own words, concepts and vector retrieve the candidates that it scores.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from picodex.engine.fields import Key, Text
from picodex.engine.plan import And, Boost, Not, Relevance, Scoring, Terms
from picodex.query.nearest import nearest
from picodex.review.learning.collection import Collection
from picodex.review.learning.model import Model, fit
from picodex.review.learning.start import first_order, random_sample
from picodex.review.learning.weights import MOST_RELEVANT, PRIORS, power_law, weights_for
from picodex.review.screening.review import Review
from picodex.review.screening.scope import LARGEST_CLOSED
from picodex.review.screening.standing import Result, Standing
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import DIMENSIONS

_SAMPLE, _STAND_INS = 500, 250
_ALL_SCORED = 3000  # Unread records. Of more, only candidates are scored.
_BY_SEARCH, _BY_TERMS, _BY_TITLE, _BY_VECTOR = 200, 300, 200, 100  # Candidates, besides as many as were asked for.
_WORDS, _CONCEPTS = 60, 20
_CONCEPT_IDF = 4  # The engine multiplies a word's weight by its idf, but not a concept's.
_MOST_KEPT = 20_000  # Records that were only candidates.
_DOUBTFUL = 0.5  # The weight of a relevant record that was not plainly included.


class Learner:
    """It holds for one review and one state of the index."""

    def __init__(self, review: Review) -> None:
        self._order, self._asked = first_order(review)
        self._ranks = {name: rank for rank, name in enumerate(self._order)}
        self._weights = weights_for(review.scope.size)
        self._sample = random_sample(review, _SAMPLE)
        self._collection = self._new_collection(review)

    def _new_collection(self, review: Review) -> Collection:
        return Collection(review.snapshot, review.context, self._sample, self._ranks, self._weights)

    def best(self, review: Review, standings: Sequence[Standing], count: int) -> dict[str, float]:
        """The ids of the best records that are not in `standings`, in order, with their scores."""
        decided = {standing.id: standing for standing in standings if not standing.gone}
        if len(self._collection) > len(decided) + _MOST_KEPT:
            self._collection = self._new_collection(review)
        ids = review.scope.ids
        unread = review.scope.size - len(decided) if ids is None else len(ids - decided.keys())
        if unread <= 0:
            return {}
        if not decided and len(self._order) >= count:
            return {name: float(len(self._order) - rank) for rank, name in enumerate(self._order[:count])}
        model = self._fit(review, decided, unread)
        if ids is not None and unread <= _ALL_SCORED:
            candidates = sorted(ids - decided.keys())
        else:
            candidates = sorted(self._retrieve(review, decided, model, count))
        scores = model.scores(self._collection.features(review.snapshot, candidates))
        relevant = min(sum(standing.relevant for standing in decided.values()), MOST_RELEVANT)
        trust = {"search rank": power_law(self._weights.search, relevant), **self._weights.priors}
        scores += self._collection.priors(candidates) @ [trust[name] for name in PRIORS]
        return {candidates[row]: float(scores[row]) for row in np.argsort(-scores, kind="stable")[:count]}

    def _fit(self, review: Review, decided: Mapping[str, Standing], unread: int) -> Model:
        # In a large index a stand-in weighs so much that it must not be a relevant record.
        likely = self._ranks if unread > _ALL_SCORED else {}
        stand_ins = [name for name in self._sample if name not in decided and name not in likely][:_STAND_INS]
        labels = np.array([*(standing.relevant for standing in decided.values()), *[False] * len(stand_ins)])
        relevant, known, population = int(labels.sum()), self._weights, min(unread, LARGEST_CLOSED)
        of_relevant = power_law(known.relevant, min(relevant, MOST_RELEVANT))
        of_irrelevant = power_law(known.irrelevant, len(decided) - relevant)
        weights = [
            of_relevant * (1 if one.result() is Result.INCLUDED else _DOUBTFUL) if one.relevant else of_irrelevant
            for one in decided.values()
        ]
        weights += [power_law(known.unread, population) * population / max(len(stand_ins), 1)] * len(stand_ins)
        features = self._collection.features(review.snapshot, [*decided, *stand_ins])
        return fit(features, labels, np.array(weights, np.float32))

    def _retrieve(self, review: Review, decided: Mapping[str, Standing], model: Model, count: int) -> set[str]:
        snapshot, unread = review.snapshot, And((review.scope.plan, Not(Terms(Key.ID, tuple(decided)))))
        found = set(islice((name for name in self._order if name not in decided), count + _BY_SEARCH))
        vector: Vectors = self._asked
        if relevant := [name for name, standing in decided.items() if standing.relevant]:
            # A term is worth searching for if the model values it and many of the relevant records have it.
            merits = model.sparse * self._collection.features(snapshot, relevant).sparse.sum(axis=0)
            words = self._collection.best_terms("words", merits, _WORDS)
            concepts = self._collection.best_terms("concepts", merits, _CONCEPTS)
            in_text, in_title = (
                tuple(Relevance(field, stem, float(model.sparse[column])) for stem, column in words.items())
                for field in (Text.STEMS, Text.TITLE_STEMS)
            )
            boosts = (
                Boost(Terms(Key.MENTIONED_UNDER, (concept,)), _CONCEPT_IDF * float(model.sparse[column]))
                for concept, column in concepts.items()
            )
            # A short record matches few terms, however well it fits, so titles have a search of their own.
            anywhere: Scoring = (*in_text, *boosts)
            for scoring, depth in ((anywhere, _BY_TERMS), (in_title, _BY_TITLE)):
                if scoring:
                    found.update(match.id for match in snapshot.search(unread, scoring, limit=count + depth, above=0))
            vector = model.dense[:DIMENSIONS]
        return found | {match.id for match in nearest(snapshot, review.context, vector, count + _BY_VECTOR, unread)}

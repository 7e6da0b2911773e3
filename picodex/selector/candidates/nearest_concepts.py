"""Candidates whose names are most like the tagged phrases that the dictionary lacks, which FAISS finds."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from picodex.selector.candidates.concept_features import RecentValues
from picodex.selector.candidates.document_features import HARDLY_A_TRIAL, DocumentFeatures
from picodex.selector.text.tokens import Floats
from picodex.vectors import ConceptSpace

_MOST_PHRASES = 5
_SEARCHED = 4
# How many concepts a phrase proposes, and how similar they must be. An arm needs a concept, so it reaches further.
_FOR_A_PHRASE, _FOR_AN_ARM = (2, 0.62), (_SEARCHED, 0.45)


class NearestConcepts:
    def __init__(self, space: ConceptSpace) -> None:
        self._space = space
        self._recent = RecentValues[list[tuple[str, float]]]()

    def propose(self, records: Sequence[DocumentFeatures], vectors: list[Floats]) -> list[dict[str, None]]:
        """`vectors` has a row for each of a record's `wordings`."""
        unknown = list(map(_unknown_wordings, records))
        wordings = [features.wordings[row] for features, rows in zip(records, unknown, strict=True) for row in rows]
        asked = np.concatenate([own.take(rows, 0) for own, rows in zip(vectors, unknown, strict=True)])
        places = {wording: place for place, wording in enumerate(wordings)}
        nearest = iter(
            self._recent.of(wordings, lambda new: self._space.nearest(asked[[places[w] for w in new]], _SEARCHED))
        )

        def near_enough(features: DocumentFeatures, row: int) -> Iterator[str]:
            count, least = _FOR_A_PHRASE if row < len(features.phrases) else _FOR_AN_ARM
            return (concept for concept, similarity in islice(next(nearest), count) if similarity >= least)

        return [
            dict.fromkeys(chain.from_iterable(near_enough(features, row) for row in rows))
            for features, rows in zip(records, unknown, strict=True)
        ]


def _unknown_wordings(features: DocumentFeatures) -> list[int]:
    """The strongest phrases, and the arms, that are not wholly a concept's name."""
    if features.trial_logit < HARDLY_A_TRIAL:  # Laboratory papers are full of such phrases, to no end.
        return []
    document = features.document
    named = set(zip(document.mention_firsts.tolist(), document.mention_lasts.tolist(), strict=True))
    phrases = [row for row, (first, last) in enumerate(features.phrase_tokens.tolist()) if (first, last) not in named]
    arms = enumerate(features.arms, len(features.phrases))
    return phrases[:_MOST_PHRASES] + [row for row, arm in arms if arm.name[:2] not in named and not arm.is_bare]

"""Rank in two steps: the engine orders every match by boosts, and a fitted model reorders the best of them."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from picodex.engine.fields import Key, Text
from picodex.engine.plan import Boost, Relevance, Scoring, Terms
from picodex.query.compile import facets_of
from picodex.query.question import Slot
from picodex.query.ranking.features import Array
from picodex.query.terms import Term, Use
from picodex.schema.documents import ROLE_UNDER

WINDOW = 200

_SLOT_WEIGHTS = {Slot.POPULATION: 1.0, Slot.INTERVENTION: 1.0, Slot.COMPARATOR: 0.3, Slot.OUTCOME: 0.4}
_QUALIFIER_WEIGHT = 0.6
TRIAL_BOOST = 5.0


def engine_scoring(terms: Sequence[Term], idf: Mapping[str, float]) -> Scoring:
    """BM25 on the words, and for a concept about what its word would score if a record kept repeating it."""
    stems: dict[str, float] = {}
    concepts: dict[tuple[Key, str], float] = {}
    for term in terms:
        if term.use is Use.DEMOTE:
            continue
        core = term.use is Use.FILTER
        weight = 1.0 if core else min(_SLOT_WEIGHTS[term.slot], _QUALIFIER_WEIGHT)
        # The many words of "calcium channel blockers" must not outweigh a trial that only says nifedipine.
        worth = idf[term.concept.id] + 2 if term.concept and term.is_name else math.inf
        for stem in term.stems:
            share = min(1, worth / sum(idf[each] for each in term.stems))
            stems[stem] = max(weight * share, stems.get(stem, 0))
        if term.concept:
            fields = [Key.MENTIONED_UNDER, *(ROLE_UNDER[facet] for facet in facets_of(term) if core)]
            for field in fields:
                key = (field, term.concept.id)
                concepts[key] = max(weight * idf[term.concept.id], concepts.get(key, 0))
    return (
        *(Relevance(Text.STEMS, stem, weight) for stem, weight in stems.items()),
        *(Boost(Terms(field, (concept,)), weight) for (field, concept), weight in concepts.items()),
        Boost(Terms(Key.HAS, ("trial",)), TRIAL_BOOST),
    )


@cache
def fitted_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(files("picodex").joinpath("data/ranking.json").read_bytes())["weights"]
    return weights


def scores(signals: Mapping[str, Array]) -> Array:
    weights = fitted_weights()
    scored: Array = np.array(list(weights.values()), np.float32) @ np.array([signals[name] for name in weights])
    return scored

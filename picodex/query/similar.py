"""Trials like some known ones: FAISS proposes triplets like theirs, and the engine finds who has them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from picodex.annotations import Facet
from picodex.engine.fields import Key, Text
from picodex.engine.plan import And, Boost, Not, Or, Relevance, Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.query.context import SearchContext
from picodex.query.hits import Hit, MatchKind
from picodex.query.ranking.model import WINDOW
from picodex.query.search import fetch
from picodex.schema.documents import ROLE_UNDER
from picodex.schema.features import decode_features, unpacked_gists
from picodex.text import stems, words

_TRIPLETS_OF_EACH = 3
_NEAREST_TRIPLETS = 100
_MOST_CLUES = 60  # Stems, and concepts of each facet. Those that most of the known trials share come first.
_TRIPLET_BOOST = 8.0
_GIST_WEIGHTS = np.array([0.3, 0.3, 0.3, 0.1], np.float32)  # Title, population, intervention, outcome.


def similar(snapshot: Snapshot, context: SearchContext, known: Sequence[Entry], limit: int) -> list[Hit]:
    """The known trials themselves are left out. Each hit is a partial match, as no question was asked."""
    annotations = [entry.annotation for entry in known if entry.annotation]
    keys = sorted({triplet.key for annotation in annotations for triplet in annotation.triplets[:_TRIPLETS_OF_EACH]})
    nearest = context.similar_triplets(snapshot, keys, _NEAREST_TRIPLETS) if keys else []
    proposed = Terms(Key.TRIPLET, tuple({key: None for found in nearest for key, _ in found}))

    title_stems = Counter(stem for entry in known for stem in dict.fromkeys(stems(words(entry.record.title))))
    words_shared = [Relevance(Text.STEMS, stem, n / len(known)) for stem, n in title_stems.most_common(_MOST_CLUES)]
    boosts = [Boost(proposed, _TRIPLET_BOOST)]
    for facet in (Facet.POPULATION, Facet.INTERVENTION):
        selected = Counter(concept.id for annotation in annotations for concept in annotation.concepts[facet])
        shared = dict(selected.most_common(_MOST_CLUES))
        for concept, idf in context.idf(snapshot, (), shared).items():
            boosts.append(Boost(Terms(ROLE_UNDER[facet], (concept,)), idf * shared[concept] / len(known)))

    themselves = Terms(Key.ID, tuple(entry.id for entry in known))
    alike = Or((*(boost.plan for boost in boosts), Terms(Text.STEMS, tuple(clue.word for clue in words_shared))))
    window = list(
        snapshot.search(
            And((alike, Not(themselves))), (*words_shared, *boosts), limit=max(limit, WINDOW), features=True
        )
    )
    if not window:
        return []
    theirs, ours = (
        unpacked_gists([decode_features(match.features) for match in matches])
        for matches in (window, snapshot.search(themselves, features=True))
    )
    likeness = np.einsum("wvd,vd,v->w", theirs, ours.mean(0), _GIST_WEIGHTS)
    scores = [
        round(float(like) + match.score / window[0].score, 4) for like, match in zip(likeness, window, strict=True)
    ]
    best = sorted(zip(scores, (match.id for match in window), strict=True), key=lambda pair: -pair[0])[:limit]
    entries = fetch(snapshot, (record for _, record in best))
    return [Hit(entries[record], score, MatchKind.PARTIAL) for score, record in best]

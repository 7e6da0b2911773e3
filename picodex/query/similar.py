"""Trials like some known ones: FAISS proposes records and triplets like theirs, and the engine shared words."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from picodex.annotations import Facet
from picodex.engine.fields import Key, Text
from picodex.engine.plan import And, Boost, Not, Or, Relevance, Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.query.context import SearchContext
from picodex.query.hits import Hit, MatchKind
from picodex.query.nearest import vectors_of
from picodex.query.ranking.model import fitted
from picodex.query.search import fetch
from picodex.schema.documents import ROLE_UNDER
from picodex.text import stems, words
from picodex.vectors.encoder import unit_rows
from picodex.vectors.record_index import Scan
from picodex.vectors.records import restore

_DEPTH = 200
_MOST_TERMS = 60  # Stems, and concepts of each facet. Those that most of the known trials share come first.
_VECTOR_WEIGHTS = np.array([1.0, 0.4, 0.4, 0.2], np.float32)  # The text, then population, intervention and outcome.


def similar(snapshot: Snapshot, context: SearchContext, known: Sequence[Entry], limit: int) -> list[Hit]:
    """The known trials themselves are left out. Each hit is a partial match, as no question was asked."""
    annotations = [entry.annotation for entry in known if entry.annotation]
    themselves = Terms(Key.ID, tuple(entry.id for entry in known))
    theirs = vectors_of(snapshot, context, list(snapshot.search(themselves)))
    wanted = unit_rows(theirs.sum(0)) * _VECTOR_WEIGHTS[:, None]
    index, depth = context.vectors(snapshot), max(limit, _DEPTH) + len(known)
    proposed: set[str] = set()
    for scan in Scan:
        ids, features = index.nearest(scan, wanted[list(scan.value)], depth)
        proposed.update(compress(ids, restore(features["codes"][:, 0]) @ wanted[0] >= fitted().least_related_cosine))

    title_stems = Counter(stem for entry in known for stem in dict.fromkeys(stems(words(entry.record.title))))
    words_shared = [Relevance(Text.STEMS, stem, n / len(known)) for stem, n in title_stems.most_common(_MOST_TERMS)]
    boosts = []
    for facet in (Facet.POPULATION, Facet.INTERVENTION):
        selected = Counter(concept.id for annotation in annotations for concept in annotation.concepts[facet])
        shared = dict(selected.most_common(_MOST_TERMS))
        for concept, idf in context.idf(snapshot, (), shared).items():
            boosts.append(Boost(Terms(ROLE_UNDER[facet], (concept,)), idf * shared[concept] / len(known)))

    alike = Or((*(boost.plan for boost in boosts), Terms(Text.STEMS, tuple(term.word for term in words_shared))))
    found = {
        match.id: match
        for plan in (alike, Terms(Key.ID, tuple(proposed)))
        for match in snapshot.search(And((plan, Not(themselves))), (*words_shared, *boosts), limit=2 * depth)
    }
    matches = [found[record] for record in sorted(found)]
    shared_words = np.array([match.score for match in matches])
    likeness = np.einsum("rvd,vd->r", vectors_of(snapshot, context, matches), wanted)
    scores = np.round(likeness + shared_words / shared_words.max(initial=1e-6), 4)
    best = [(float(scores[row]), matches[row].id) for row in np.argsort(-scores, kind="stable")[:limit]]
    entries = fetch(snapshot, (record for _, record in best))
    return [Hit(entries[record], score, MatchKind.PARTIAL) for score, record in best]

"""The evidence that a record answers a question. Each signal has a name, and values from about 0 to 1.

The engine adds up the signals of words and concepts as it searches. Those of vectors are worked out here.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from more_itertools import map_reduce

from picodex.annotations import LIKELY_TRIAL, Facet
from picodex.engine.fields import Key, Text
from picodex.engine.plan import Boost, Not, Plan, Relevance, Terms, any_of
from picodex.query import compile
from picodex.query.question import Slot
from picodex.query.terms import Term, Use
from picodex.schema.documents import ROLE_UNDER
from picodex.vectors.encoder import Vectors, unit_rows
from picodex.vectors.records import DIMENSIONS, encode

Clauses = dict[str, list[Boost | Relevance]]
Columns = dict[str, Vectors]

_USUAL_COSINE = 0.5
FACET_ROWS = {facet: row for row, facet in enumerate(Facet, 1)}


def engine_signals(
    terms: Sequence[Term], groups: Sequence[Sequence[Term]], exact: Plan, idf: Mapping[str, float]
) -> Clauses:
    """`groups` has the terms that filter, and `exact` is what meets them all. The other terms are the context."""
    found: Clauses = defaultdict(list)
    found["every core met"].append(Boost(exact, 1))
    cores, total = [], 0.0
    for group in map(_by_text, groups):
        # A record needs only one of several alternatives, and should gain little from having them all.
        cores += [(same, _specificity(same, idf) / len(group) ** 0.5) for same in group]
        total += sum(_specificity(same, idf) for same in group) / len(group)
    context = [(same, _specificity(same, idf)) for same in _by_text([t for t in terms if t.use is Use.RANK])]
    # A context of one common word must not count as much as a long one.
    for name, members, whole in (("core", cores, total), ("context", context, total + sum(s for _, s in context))):
        for same, specificity in members:
            for kind, clause in _clauses(same, specificity / whole, idf):
                found[f"{name} {kind}"].append(clause)
    for term in terms:
        if term.use is Use.DEMOTE:
            found["not excluded"].append(Boost(Not(_selected(term)), 1))
        elif term.slot is Slot.COMPARATOR:
            found["comparator arm"].append(Boost(compile.in_role(term), 1 / sum(t.slot is term.slot for t in terms)))
    found["trial"].append(Boost(Terms(Key.HAS, ("trial",)), 1))
    return found


def _by_text(terms: Sequence[Term]) -> list[list[Term]]:
    """A text such as "DOACs" is several terms, one for each of its concepts, which count as one."""
    return list(map_reduce(terms, lambda term: (term.slot, term.text)).values())


def _specificity(same: list[Term], idf: Mapping[str, float]) -> float:
    """The many words of "calcium channel blockers" say no more than its concept does."""
    by_words = [sum(idf[stem] for stem in same[0].stems)] if same[0].stems else []
    return min([*by_words, *(idf[term.concept.id] for term in same if term.concept and term.is_name)], default=1)


def _clauses(same: list[Term], share: float, idf: Mapping[str, float]) -> list[tuple[str, Boost | Relevance]]:
    clauses: list[tuple[str, Boost | Relevance]] = []
    stems, facets = same[0].stems, compile.facets_of(same[0])
    total = sum(idf[stem] for stem in stems)
    for stem in stems:
        weight = share * idf[stem] / total
        clauses += (
            ("bm25", Relevance(Text.STEMS, stem, share / total)),
            ("words", Boost(Terms(Text.STEMS, (stem,)), weight)),
            ("title words", Boost(Terms(Text.TITLE_STEMS, (stem,)), weight)),
        )
    if concepts := tuple(term.concept.id for term in same if term.concept):
        clauses += (
            ("concept", Boost(Terms(Key.MENTIONED_UNDER, concepts), share)),
            ("role concept", Boost(any_of(*(Terms(ROLE_UNDER[facet], concepts) for facet in facets)), share)),
        )
    return clauses


def _selected(term: Term) -> Plan:
    """A trial "without diabetes" has that word in its population too, so only the selected concept counts."""
    if term.concept is None:
        return compile.in_role(term)
    return any_of(*(Terms(ROLE_UNDER[facet], (term.concept.id,)) for facet in compile.facets_of(term)))


class QuestionVectors:
    """A question in the space of the records: as a whole, for each group that filters, and for each facet."""

    def __init__(self, terms: Sequence[Term], groups: Sequence[Sequence[Term]]) -> None:
        wanted = [term for term in terms if term.use is not Use.DEMOTE]
        by_facet = ([term for term in wanted if term.slot.facet is facet] for facet in Facet)
        vectors = encode(
            [" ".join(_wording(same[0]) for same in _by_text(some)) for some in (wanted, *by_facet, *groups)]
        )
        self.whole, self.triplet, self.groups = vectors[0], vectors[1 : 1 + len(Facet)], vectors[1 + len(Facet) :]
        self.cores = unit_rows(self.groups.sum(0, keepdims=True))[0]
        self._rows = [FACET_ROWS[group[0].slot.facet] for group in groups]

    def nearness(self, records: Vectors) -> Vectors:
        """Each record's cosine with the whole question or with its cores, whichever is greater."""
        nearness: Vectors = np.maximum(records @ self.whole, records @ self.cores)
        return nearness

    def signals(self, vectors: Vectors, trial_probability: Vectors) -> tuple[Columns, Vectors]:
        """For records given as (record, vector, dimension): their signals, and their cosines with each group."""
        asked = np.concatenate([[self.whole], self.triplet, self.groups])
        cosines = (vectors.reshape(-1, DIMENSIONS) @ asked.T).reshape(*vectors.shape[:2], len(asked))
        groups = np.arange(len(self.groups)) + 1 + len(Facet)
        in_record, in_role = cosines[:, 0, groups], cosines[:, self._rows, groups]
        signals = {
            "record vector": cosines[:, 0, 0],
            "record weakest core": in_record.min(1),
            "triplet": sum(cosines[:, row, row] for row in FACET_ROWS.values()) / self.triplet.any(1).sum().clip(1),
            "triplet weakest core": in_role.min(1),
            # The engine counts whether a record is a likely trial, and this is the rest of its probability.
            "trial": trial_probability - (trial_probability >= LIKELY_TRIAL),
            # Being a trial counts for more the nearer a record is.
            "near trial": trial_probability * (cosines[:, 0, 0] - _USUAL_COSINE),
            "nearness": self.nearness(vectors[:, 0]),
        }
        return signals, cosines[:, :, groups]


def _wording(term: Term) -> str:
    """The concept's name says what an abbreviation, a brand or an id does not."""
    named = (term.concept or term.broader) if term.is_name else None
    return f"{term.text} {named.name if named else term.text}"

"""Say how a record meets each term, in a way that a reviewer can check against its text."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from picodex.annotations import Annotation, ArmRole, Facet, Selected
from picodex.engine.texts import SPAN_FACETS
from picodex.query.compile import facets_of
from picodex.query.explain.wordings import Place, stand_in
from picodex.query.hits import Basis, Reason
from picodex.query.question import Slot
from picodex.query.search import Search
from picodex.query.terms import How, Term, Use
from picodex.records import Heading, Record, Substance
from picodex.text import located_stems, stems, words


@dataclass(frozen=True)
class _Evidence:
    basis: Basis
    concept: str | None = None
    places: tuple[Place, ...] = ()


def reasons(search: Search, record: Record, annotation: Annotation) -> list[Reason]:
    """One for each filtering term, and one for each other term that the record has."""
    reading = _Reading(search, record, annotation)
    evidence_of = {term: reading.evidence(term) for term in search.terms}
    for group in search.groups:
        lacking = all(evidence_of[term].basis in (Basis.SOME_WORDS, Basis.MISSING) for term in group)
        if lacking and record.id in search.likely and (place := stand_in(search, group, record, annotation)):
            evidence_of |= dict.fromkeys(group, _Evidence(Basis.OTHER_WORDS, None, (place,)))
    found = []
    for term, evidence in evidence_of.items():
        if evidence.basis is Basis.MISSING and term.use is not Use.FILTER:
            continue
        chain = (
            search.context.vocabulary.path(term.concept.id, evidence.concept)
            if term.concept and evidence.concept
            else []
        )
        said = {reading.text[start:end].lower(): reading.text[start:end] for start, end in reversed(evidence.places)}
        path = tuple(map(search.context.linker.link, chain))
        texts = tuple(reversed(said.values()))
        found.append(Reason(term.slot, term.text, evidence.basis, path, evidence.places, texts, term.use is Use.DEMOTE))
    # A text such as "DOACs" is a term for each of its concepts. The surest of them speaks for all.
    surest = {(r.slot, r.term): r for r in sorted(found, key=lambda reason: list(Basis).index(reason.basis))[::-1]}
    return [reason for reason in found if surest[reason.slot, reason.term] is reason]


class _Reading:
    """One record's text, read once for all the terms."""

    def __init__(self, search: Search, record: Record, annotation: Annotation) -> None:
        self.text, self._search, self._record, self._annotation = record.text, search, record, annotation
        self._vocabulary = search.context.vocabulary
        self._located = located_stems(self.text)
        self._stems = tuple(found for found, _, _ in self._located)
        self._selected = [concept for concepts in annotation.concepts.values() for concept in concepts]

    @cached_property
    def _matched(self) -> dict[str, list[Place]]:
        places: dict[str, list[Place]] = {}
        for mention in self._search.context.linker.matcher.find(self.text):
            places.setdefault(mention.concept, []).append((mention.start, mention.end))
        return places

    @cached_property
    def _indexing(self) -> tuple[list[str], set[str]]:
        """The concepts that NLM assigned, and the stems of all the record's labels."""
        record = self._record
        assigned: list[Heading | Substance] = [*record.headings, *record.substances]
        labels = " ".join((*record.keywords, *(item.name for item in assigned), record.other_abstract))
        return [self._vocabulary.assigned(item.id, item.name) or "" for item in assigned], set(stems(words(labels)))

    def _role(self, term: Term) -> tuple[list[Selected], list[Place]]:
        """The concepts and the passages that the record has in the term's role."""
        facets = facets_of(term)
        selected = [concept for facet in facets for concept in self._annotation.concepts[facet]]
        if term.slot is not Slot.COMPARATOR:
            return selected, [(s.start, s.end) for s in self._annotation.spans if SPAN_FACETS.get(s.label) in facets]
        arms = self._annotation.arms_in(ArmRole.COMPARATOR)
        compared = {concept for arm in arms for concept in arm.concepts}
        return [concept for concept in selected if concept.id in compared], [(arm.start, arm.end) for arm in arms]

    def evidence(self, term: Term) -> _Evidence:
        """The surest way in which the record meets the term."""
        selected, tagged = self._role(term)
        in_role = [concept for concept in selected if self._under(term, [concept.id])]
        named = self._under(term, self._annotation.mentions)
        own_words, whole = self._words(term)
        places = _outermost([*(own_words if whole else ()), *self._places(named)])

        if in_role and term.concept and term.concept.how is not How.SIMILAR:
            return _Evidence(Basis.CONCEPT_IN_ROLE, in_role[0].id, places or _outermost(_spans(in_role)))
        # A concept's name must be named as such, since its words may be part of another name.
        words_suffice = whole and (named or term.synonyms or not term.is_name)
        if words_suffice and _any_within(own_words, tagged):
            return _Evidence(Basis.WORDS_IN_ROLE, None, places)
        if elsewhere := named or self._under(term, (concept.id for concept in self._selected)):
            return _Evidence(Basis.CONCEPT_ELSEWHERE, elsewhere[0], places)
        if whole:
            return _Evidence(Basis.WORDS_ELSEWHERE, None, places)
        return self._indirect(term) or _Evidence(Basis.SOME_WORDS if own_words else Basis.MISSING, None, own_words)

    def _places(self, named: list[str]) -> list[Place]:
        """Matching the text again is the dearest step, so the stored places of selected concepts serve if they can."""
        stored = _spans(concept for concept in self._selected if concept.id in named)
        return stored or [place for concept in named for place in self._matched.get(concept, ())]

    def _indirect(self, term: Term) -> _Evidence | None:
        ids, label_stems = self._indexing
        if indexed := self._under(term, ids):
            return _Evidence(Basis.INDEXED, indexed[0])
        if term.stems and set(term.stems) <= label_stems:
            return _Evidence(Basis.WORDS_ELSEWHERE)
        if expansion := self._search.expansions.get(term):
            has = {*self._annotation.mentions, *ids, *(concept.id for concept in self._selected)}
            population = {concept.id for concept in self._annotation.concepts[Facet.POPULATION]}
            around = [(Basis.BROADER, concept) for concept in expansion.broader if concept in population]
            around += [(Basis.NEIGHBOUR, near.id) for near in expansion.neighbours if near.id in has]
            if around:
                return _Evidence(*around[0], _outermost(self._matched.get(around[0][1], ())))
        return None

    def _under(self, term: Term, concepts: Iterable[str]) -> list[str]:
        """Those that lie under the term's concept, in the order given."""
        return [c for c in concepts if term.concept.id in self._vocabulary.covering(c)] if term.concept else []

    def _words(self, term: Term) -> tuple[tuple[Place, ...], bool]:
        """Where the term's words are, as a phrase if they form one, and whether that is enough to meet the term."""
        wanted, stems, located = set(term.stems), self._stems, self._located
        phrases = [
            (located[n][1], located[n + len(phrase) - 1][2])
            for phrase in term.phrases
            if phrase[0] in stems
            for n, first in enumerate(stems)
            if first == phrase[0] and stems[n : n + len(phrase)] == phrase
        ]
        if phrases:
            return tuple(phrases), True
        hits = [number for number, found in enumerate(stems) if found in wanted]
        complete = bool(hits) and {stems[n] for n in hits} == wanted
        return tuple(located[n][1:] for n in hits), complete and not term.is_name


def _spans(concepts: Iterable[Selected]) -> list[Place]:
    return [place for concept in concepts for place in concept.spans]


def _any_within(places: Iterable[Place], passages: list[Place]) -> bool:
    return any(first <= start and end <= last for start, end in places for first, last in passages)


def _outermost(places: Iterable[Place]) -> tuple[Place, ...]:
    kept: list[Place] = []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return tuple(kept)

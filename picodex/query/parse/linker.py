"""Link a question's words to concepts: by name first, then by spelling, then by the nearest vector."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from picodex.annotations import Facet
from picodex.query.parse.stop_words import DRUG_GROUPS, FILLERS, OTHER_READINGS, QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.query.terms import How, Link
from picodex.text import STOP_WORDS, american, located_words, stems, words
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Matcher, Vocabulary
from picodex.vocabulary.keys import natural_order

_CONCEPT_ID = re.compile(r"\b[CD]\d{6,9}\b", re.IGNORECASE)
_CAPITALS = re.compile(r"\b(?!AND\b|OR\b|NOT\b)[A-Z]{2,3}\b")
_LACKING = re.compile(r"[-‐‑ ](negative|seronegative|free|uninfected|na[iï]ve|sparing)\b", re.IGNORECASE)
_NON = re.compile(r"\bnon[-‐‑ ](\w+)", re.IGNORECASE)
# "Sugar lowering pills" is 0.77 from Hypoglycemic Agents; "cyclodestructive" is 0.73 from Cyclotides.
_LEAST_SIMILARITY = 0.75
_SHORTEST_RESPELT = 5
_MOST_NAME_WORDS = 8  # The matcher still finds a longer name, as it would in running text.
_MENTAL_SYMPTOMS = ("F01.145.126", "F01.470.132")  # Depression and anxiety are filed under behaviour.


class Kind(Enum):
    DISEASE = auto()
    DRUG = auto()
    SYMPTOM = auto()
    PROCEDURE = auto()
    OTHER = auto()
    UNLINKED = auto()
    QUALIFIER = auto()
    FILLER = auto()


_EXPECTED = {
    Slot.POPULATION: (Kind.DISEASE, Kind.SYMPTOM),
    Slot.INTERVENTION: (Kind.DRUG, Kind.PROCEDURE),
    Slot.COMPARATOR: (Kind.DRUG, Kind.PROCEDURE),
}


@dataclass(frozen=True)
class Piece:
    """A run of words that names one thing, or that names nothing."""

    start: int
    end: int
    text: str
    kind: Kind
    links: tuple[Link, ...] = ()  # The best reading first.
    negated: bool = False  # "non-diabetic"


def blank_out(text: str, places: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """Hide parts of a text and keep the offsets of the rest."""
    characters = list(text)
    for start, end in places:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


class Linker:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.matcher = Matcher(vocabulary)
        self._respelt = lru_cache(1 << 12)(self._respell)
        # Questions repeat their words, and these steps are most of the cost of reading one.
        self._lookup = lru_cache(1 << 14)(vocabulary.lookup)
        self.kind = lru_cache(1 << 14)(self._kind)
        self.link = lru_cache(1 << 14)(self._link)

    @cached_property
    def space(self) -> ConceptSpace:
        return ConceptSpace(self.vocabulary)

    def _kind(self, concept: str) -> Kind:
        tops = self.vocabulary.categories(concept)
        if any(top == "F03" or (top[0] == "C" and top != "C23") for top in tops):
            return Kind.DISEASE
        if any(number.startswith(_MENTAL_SYMPTOMS) for number in self.vocabulary.tree_numbers(concept)):
            return Kind.SYMPTOM
        if "D26" in tops:  # In "prostaglandin eye drops", the dosage form is not the drug.
            return Kind.OTHER
        for prefixes, kind in (("D", Kind.DRUG), ("C23", Kind.SYMPTOM), (("E02", "E03", "E04", "F04"), Kind.PROCEDURE)):
            if any(top.startswith(prefixes) for top in tops):
                return kind
        return Kind.OTHER

    def _link(self, concept: str, how: How = How.NAME) -> Link:
        return Link(concept, self.vocabulary.name_of(concept), how)

    def whole(self, text: str, start: int = 0, slot: Slot | None = None) -> Piece | None:
        """The piece that `text` is, if all of it is one name."""
        return self._piece(text, start, self._lookup(text), slot) if text.count(" ") < _MOST_NAME_WORDS else None

    def _piece(self, text: str, start: int, concepts: Iterable[str], slot: Slot | None) -> Piece | None:
        expected = _EXPECTED.get(slot, ()) if slot else ()
        others = OTHER_READINGS.get(text.lower(), ()) if text.isupper() or text not in STOP_WORDS else ()
        concepts = [*filter(None, map(self.vocabulary.heading, others)), *concepts]
        readings = sorted(dict.fromkeys(concepts), key=lambda concept: self.kind(concept) not in expected)
        said = words(text)
        is_abbreviation = text.isupper() and 1 < len(text) <= 3
        if not readings or (all_among(FILLERS, said) and not is_abbreviation):
            return None
        kind = self.kind(readings[0])
        if not is_abbreviation and all_among(QUALIFIERS, said) and (kind is not Kind.DISEASE or said[-1] in QUALIFIERS):
            kind = Kind.QUALIFIER
        return Piece(start, start + len(text), text, kind, tuple(map(self.link, readings)))

    def named(self, text: str, slot: Slot | None = None) -> list[Piece]:
        """The names and ids in a text, in order. Only the classes of one drug group share a place."""
        groups = [
            Piece(*match.span(), match[0], Kind.DRUG, (self.link(concept),))
            for wording, classes in DRUG_GROUPS.items()
            for match in wording.finditer(text)
            for concept in filter(None, map(self.vocabulary.heading, classes))
        ]
        rest = blank_out(text, [(piece.start, piece.end) for piece in groups], ";")
        return sorted([*groups, *self._names(rest, slot)], key=lambda piece: piece.start)

    def _names(self, text: str, slot: Slot | None) -> list[Piece]:
        if ";" not in text and (whole := self.whole(text.strip(), len(text) - len(text.lstrip()), slot)):
            return [whole]
        found = {
            match.span(): [concept]
            for match in _CONCEPT_ID.finditer(text)
            if (concept := self.vocabulary.current(match[0].upper()))
        }
        for mention in self.matcher.find(blank_out(text, found, ";")):
            if not mention.nested:
                found.setdefault((mention.start, mention.end), []).append(mention.concept)
        for match in () if text.isupper() else _CAPITALS.finditer(text):  # "children with ALL"
            if not any(start <= match.start() < end for start, end in found):
                found[match.span()] = []
        pieces: list[Piece] = []
        for (start, end), concepts in sorted(found.items()):
            if pieces and start < pieces[-1].end:  # "diabetic foot ulcer" has two names that share a word.
                pieces.append(replace(pieces.pop(), end=start))
            said = text[start:end]
            others = () if " " in said else self._lookup(said)  # A name of several words has one meaning.
            if piece := self._piece(said, start, [*concepts, *others], slot):
                pieces.append(self._with_suffix(piece, text))
        covered = {at for piece in pieces for at in range(piece.start, piece.end)}
        pieces += [self._negated(match) for match in _NON.finditer(text) if covered.isdisjoint(range(*match.span()))]
        return pieces

    def _with_suffix(self, piece: Piece, text: str) -> Piece:
        """Neither "HIV-negative" nor "opioid-free" may be searched for as what it names."""
        if not (suffix := _LACKING.match(text, piece.end)):
            return piece
        if piece.kind is Kind.DISEASE:
            return replace(piece, end=suffix.end(), text=text[piece.start : suffix.end()], negated=True)
        return Piece(piece.start, suffix.end(), text[piece.start : suffix.end()], Kind.QUALIFIER)

    def _negated(self, non: re.Match[str]) -> Piece:
        named = self.whole(non[1])
        if named and named.kind in (Kind.DISEASE, Kind.DRUG):
            return replace(named, start=non.start(), end=non.end(), negated=True)
        return Piece(*non.span(), non[0], Kind.QUALIFIER)

    def unnamed(self, text: str, start: int, end: int, slot: Slot) -> list[Piece]:
        """Pieces of a stretch in which running text shows no name. A lone "copd" may still be one."""
        runs: list[Piece] = []
        for word, first, last in located_words(text[start:end]):
            first, last = start + first, start + last
            if word.isdecimal() and runs:
                kind = runs[-1].kind
            elif american(word) in FILLERS:
                kind = Kind.FILLER
            else:
                kind = Kind.QUALIFIER if all_among(QUALIFIERS, [word]) else Kind.UNLINKED
            if runs and (runs[-1].kind is kind or first < runs[-1].end):
                first, kind = runs[-1].start, runs.pop().kind
            runs.append(Piece(first, last, text[first:last], kind))
        return [self._run(run, slot) if run.kind is Kind.UNLINKED else run for run in runs]

    def _run(self, run: Piece, slot: Slot) -> Piece:
        if len(run.text) == 1:  # "stage I"
            return replace(run, kind=Kind.QUALIFIER)
        said = " ".join(run.text.split())
        # MeSH names a drug class "Antifungal Agents"; people say "antifungals".
        classes = self._lookup(f"{said} agents") if slot.facet is Facet.INTERVENTION else ()
        return self._piece(said, run.start, self._lookup(said) or classes, slot) or replace(run, text=said)

    def corrected(self, text: str, start: int, slot: Slot, is_common: Callable[[str], bool]) -> Piece | None:
        """The name that `text` would be without a typing slip. Words that many records have are no slips."""
        if all(map(is_common, stems(words(text)))) or not (concept := self._respelt(text.lower())):
            return None
        return Piece(start, start + len(text), text, self.kind(concept), (self.link(concept, How.SPELLING),))

    def _respell(self, text: str) -> str | None:
        typed = " ".join(words(text))
        if not _SHORTEST_RESPELT <= len(typed) <= 60:
            return None
        for concept, term in self.vocabulary.near(text, 3):
            spelt = [" ".join(words(order)) for order in (term, natural_order(term))]
            slips = min(OSA.distance(typed.removesuffix("s"), known.removesuffix("s")) for known in spelt)
            if slips <= (2 if len(typed) > 9 else 1):
                return concept
        return None

    def similar(self, text: str) -> Link | None:
        """The concept whose vector is nearest, if it is near enough to be another wording."""
        nearest = self.space.link([text], 1)[0]
        return self.link(nearest[0][0], How.SIMILAR) if nearest and nearest[0][1] >= _LEAST_SIMILARITY else None

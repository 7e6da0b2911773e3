"""Link a question's words to concepts: by name first, then by spelling, then by the nearest vector."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import OSA, Prefix

from picodex.annotations import Facet
from picodex.dictionary import is_word
from picodex.query.parse.listed_terms import find_listed, listed_term
from picodex.query.parse.stop_words import FILLERS, ORDINARY_WORDS, OTHER_READINGS, QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.query.terms import How, Link
from picodex.text import STOP_WORDS, american, located_words, stems, words
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Matcher, Vocabulary, semantic_types
from picodex.vocabulary.concepts import Origin, is_descriptor
from picodex.vocabulary.keys import natural_order, term_key
from picodex.vocabulary.semantic_types import under

_CONCEPT_ID = re.compile(r"\b[CD]\d{6,9}\b", re.IGNORECASE)
_CAPITALS = re.compile(r"\b(?!AND\b|OR\b|NOT\b)[A-Z]{2,3}\b")
_LACKING = re.compile(r"[-‐‑ ](negative|seronegative|free|uninfected|na[iï]ve|sparing)\b", re.IGNORECASE)
_NON = re.compile(r"\bnon[-‐‑ ](\w+)", re.IGNORECASE)
# "Sugar lowering pills" is 0.77 from Hypoglycemic Agents; "cyclodestructive" is 0.73 from Cyclotides.
_LEAST_SIMILARITY = 0.75
_LONGEST_ENDING = 4  # Two forms of one word differ only in this many last letters: "surgical" and "surgery".
_CODE = re.compile(r"\b\w*(?:\d|[A-Z]{2})\w*")
_ADJECTIVE = re.compile(r"[A-Za-z]{4,}(?:al|ed|ive|able)")
_NUMBER = re.compile(r"\d+")  # Another number makes another name, and is never a typo.
_SHORTEST_RESPELT = 5
_MOST_NAME_WORDS = 8  # The matcher still finds a longer name, as it would in running text.


class Kind(StrEnum):
    DISEASE = auto()
    DRUG = auto()
    SYMPTOM = auto()
    PROCEDURE = auto()
    OTHER = auto()
    UNLINKED = auto()
    QUALIFIER = auto()
    FILLER = auto()


# The first that fits counts. In "prostaglandin eye drops", the dosage form is not the drug.
_KINDS = (
    (semantic_types.PREPARATION, Kind.OTHER),
    (semantic_types.SUBSTANCE, Kind.DRUG),
    (semantic_types.SYMPTOM, Kind.SYMPTOM),
    (semantic_types.PROCEDURE, Kind.PROCEDURE),
    (semantic_types.PLACE, Kind.QUALIFIER),  # Abstracts seldom name the region, and often not even the country.
)
_EXPECTED = {
    Slot.POPULATION: (Kind.DISEASE, Kind.SYMPTOM),
    Slot.INTERVENTION: (Kind.DRUG, Kind.PROCEDURE),
    Slot.COMPARATOR: (Kind.DRUG, Kind.PROCEDURE),
}


class Piece(Struct, frozen=True):
    """A run of words that names one thing, or that names nothing."""

    start: int
    end: int
    text: str
    kind: Kind
    links: tuple[Link, ...] = ()  # The best reading first.
    negated: bool = False  # "non-diabetic"
    # For a listed term. Its links are then the concepts that it is made of, and not rival readings.
    synonyms: tuple[str, ...] = ()
    broader: Link | None = None


def search_stems(text: str, is_name: bool) -> tuple[str, ...]:
    """Some names are left to their concept: as stems, "vitamin A" would be any vitamin, and "TENS" would be ten."""
    said = words(text)
    is_mistakable = is_name and ("a" in said or said[-1] in STOP_WORDS or _reads_as_a_word(text))
    return () if is_mistakable else tuple(stems(said))


def _reads_as_a_word(text: str) -> bool:
    return text.isupper() and text.lower() in ORDINARY_WORDS


def blank_out(text: str, places: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """Hide parts of a text and keep the offsets of the rest."""
    for start, end in places:
        text = text[:start] + filler * (end - start) + text[end:]
    return text


class Linker:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.matcher = Matcher(vocabulary)
        self._respelt = lru_cache(1 << 12)(self._respell)
        # Questions repeat their words, and these steps are most of the cost of reading one.
        self._lookup = lru_cache(1 << 14)(self._readings)
        self.kind = lru_cache(1 << 14)(self._kind)
        self.link = lru_cache(1 << 14)(self._link)

    @cached_property
    def space(self) -> ConceptSpace:
        return ConceptSpace(self.vocabulary)

    def _kind(self, concept: str) -> Kind:
        tops = self.vocabulary.categories(concept)
        if under(tops.difference(semantic_types.SYMPTOM), semantic_types.CONDITION):
            return Kind.DISEASE
        if semantic_types.is_mental_symptom(self.vocabulary, concept):
            return Kind.SYMPTOM
        if semantic_types.is_drug_combination(self.vocabulary, concept):
            return Kind.DRUG
        return next((kind for semantic_type, kind in _KINDS if under(tops, semantic_type)), Kind.OTHER)

    def _link(self, concept: str, how: How = How.NAME) -> Link:
        return Link(concept, self.vocabulary.usual_name(concept), how)

    def _readings(self, text: str) -> tuple[str, ...]:
        """What a text may mean. "Sham" does not mean the obscure chemical whose abbreviation is SHAM."""

        def is_obscure(concept: str) -> bool:
            own = [term for term in self.vocabulary.terms(concept) if term_key(term.text) == term_key(text)]
            return bool(own) and not any(term.in_text or term.origin is Origin.WORDING for term in own)

        others = OTHER_READINGS.get(text.lower(), ()) if text.isupper() or text not in STOP_WORDS else ()
        found = (
            concept for concept in self.vocabulary.lookup(text) if is_descriptor(concept) or not is_obscure(concept)
        )
        return tuple(dict.fromkeys([*filter(None, map(self.vocabulary.heading, others)), *found]))

    def whole(self, text: str, start: int = 0) -> Piece | None:
        """The piece that `text` is, if all of it is one name."""
        if text.count(" ") >= _MOST_NAME_WORDS:
            return None
        return self._listed(text, start) or self._piece(text, start, self._lookup(text))

    def _listed(self, text: str, start: int) -> Piece | None:
        if (term := listed_term(text)) is None:
            return None
        links = tuple(self.link(found[0]) for found in map(self._lookup, term.concepts) if found)
        broader = next(map(self.link, self._lookup(term.heading)), None)
        kind = self.kind(typical.id) if (typical := broader or next(iter(links), None)) else Kind.UNLINKED
        return Piece(start, start + len(text), text, kind, links, synonyms=term.synonyms, broader=broader)

    def _piece(self, text: str, start: int, concepts: Iterable[str]) -> Piece | None:
        if not (readings := list(dict.fromkeys(concepts))):
            return None
        said = words(text)
        is_abbreviation = text.isupper() and 1 < len(text) <= 3
        if all_among(FILLERS, said) and not is_abbreviation:
            return None
        kind = self.kind(readings[0])
        if not is_abbreviation and all_among(QUALIFIERS, said) and (kind is not Kind.DISEASE or said[-1] in QUALIFIERS):
            kind = Kind.QUALIFIER
        return Piece(start, start + len(text), text, kind, tuple(map(self.link, readings)))

    def in_slot(self, piece: Piece, slot: Slot) -> Piece:
        """The piece with the reading that suits its part first: "MI" is a disease, or a kind of counselling."""
        if len(piece.links) < 2 or piece.synonyms or piece.kind is Kind.QUALIFIER:
            return piece
        links = sorted(piece.links, key=lambda link: self.kind(link.id) not in _EXPECTED.get(slot, ()))
        return replace(piece, kind=self.kind(links[0].id), links=tuple(links))

    def named(self, text: str) -> list[Piece]:
        """The names, listed terms and ids in a text, in order. They do not overlap."""
        if ";" not in text and (whole := self.whole(" ".join(text.split()), len(text) - len(text.lstrip()))):
            return [replace(whole, end=len(text.rstrip()))]
        found = {
            match.span(): [concept]
            for match in _CONCEPT_ID.finditer(text)
            if (concept := self.vocabulary.current(match[0].upper()))
        }
        for mention in self.matcher.find(blank_out(text, found, ";")):
            if not mention.nested:
                found.setdefault((mention.start, mention.end), []).append(mention.concept)
        capitals = () if text.isupper() else (match.span() for match in _CAPITALS.finditer(text))  # "with ALL"
        for place in (*find_listed(text), *capitals):
            found.setdefault(place, [])
        pieces: list[Piece] = []
        for (start, end), concepts in sorted(found.items(), key=lambda item: (item[0][0], -item[0][1])):
            if pieces and end <= pieces[-1].end:
                continue
            said = " ".join(text[start:end].split())
            others = () if " " in said else self._lookup(said)  # A name of several words has one meaning.
            preferred = others if said.lower() in OTHER_READINGS else ()
            if piece := self._listed(said, start) or self._piece(said, start, [*preferred, *concepts, *others]):
                if pieces and start < pieces[-1].end:  # "diabetic foot ulcer" has two names that share a word.
                    if piece.synonyms:  # In "breast cancer survivors" the first name is the more exact one.
                        continue
                    pieces.append(replace(pieces.pop(), end=start))
                pieces.append(self._with_suffix(replace(piece, end=end), text))
        pieces += [
            self._negated(non)
            for non in _NON.finditer(text)
            if not any(piece.start < non.end() and non.start() < piece.end for piece in pieces)
        ]
        return sorted(pieces, key=lambda piece: piece.start)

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

    def pieces(self, text: str, start: int, end: int, names: Sequence[Piece], slot: Slot) -> list[Piece]:
        """The pieces of a stretch of text, which has these of the text's names."""
        said = " ".join(text[start:end].split())
        is_one_name = len(names) == 1 and (names[0].start, names[0].end) == (start, end)
        if not is_one_name and (whole := self.whole(said, start)):
            return [self.in_slot(whole, slot)]
        found = []
        for name in names:
            found += [*self._unnamed(text, start, name.start, slot), name]
            start = name.end
        return [self.in_slot(piece, slot) for piece in (*found, *self._unnamed(text, start, end, slot))]

    def _unnamed(self, text: str, start: int, end: int, slot: Slot) -> list[Piece]:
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
            runs.append(Piece(first, last, " ".join(text[first:last].split()), kind))
        return [self._run(run, slot) if run.kind is Kind.UNLINKED else run for run in runs]

    def _run(self, run: Piece, slot: Slot) -> Piece:
        if len(run.text) == 1:  # "stage I"
            return replace(run, kind=Kind.QUALIFIER)
        if run.text.lower() in ORDINARY_WORDS and not run.text.isupper():
            return run
        # MeSH names a drug class "Antifungal Agents"; people say "antifungals".
        classes = self._lookup(f"{run.text} agents") if slot.facet is Facet.INTERVENTION else ()
        return self._piece(run.text, run.start, self._lookup(run.text) or classes) or run

    def mend_typos(self, pieces: list[Piece]) -> None:
        """Try each run that has an unknown word with its neighbours, then alone: "myocardial infraction"."""
        at = 0
        while at < len(pieces):
            piece = pieces[at]
            if piece.kind is Kind.UNLINKED and not all(map(self.space.knows, words(piece.text))):
                for first, last in ((at - 1, at + 2), (at - 1, at + 1), (at, at + 2), (at, at + 1)):
                    if first >= 0 and last <= len(pieces) and (mended := self._mended(pieces[first:last])):
                        pieces[first:last], at = [mended], first
                        break
            at += 1

    def _mended(self, pieces: list[Piece]) -> Piece | None:
        text = " ".join(piece.text for piece in pieces)
        if any(piece.negated for piece in pieces) or not (respelt := self._respelt(text.lower())):
            return None
        concept, _ = respelt
        return Piece(pieces[0].start, pieces[-1].end, text, self.kind(concept), (self.link(concept, How.SPELLING),))

    def spelling(self, word: str) -> str | None:
        """The name that an unknown word would be without its typo."""
        is_known = self.space.knows(word) or self._lookup(word)
        return respelt[1] if not is_known and (respelt := self._respelt(word.lower())) else None

    def _respell(self, text: str) -> tuple[str, str] | None:
        """A concept, and its term that is nearly the text."""
        typed = " ".join(words(text))
        if not _SHORTEST_RESPELT <= len(typed) <= 60 or is_word(american(typed)):  # "Inject" is no typo for insect.
            return None
        distances = {}
        for concept, term in self.vocabulary.near(text, 3, most_edits=3):  # Two typos, and a plural.
            spelt = [" ".join(words(order)) for order in (term, natural_order(term))]
            typos = min(OSA.distance(typed.removesuffix("s"), known.removesuffix("s")) for known in spelt)
            if typos <= (2 if len(typed) > 9 else 1) and _NUMBER.findall(typed) == _NUMBER.findall(term):
                # The better studied concept has more under it: "osteoperosis" is osteoporosis, not osteopetrosis.
                distances[concept, term] = typos, -len(self.vocabulary.narrower(concept))
        return min(distances, key=distances.__getitem__, default=None)

    def only_describes(self, piece: Piece) -> bool:
        """Whether a piece is an everyday adjective that names nothing, as in "mechanical methods"."""
        is_adjective = piece.kind is Kind.UNLINKED and _ADJECTIVE.fullmatch(piece.text)
        return bool(is_adjective) and self.space.knows(piece.text) and not self.similar(piece.text)

    def similar(self, text: str) -> Link | None:
        """The concept whose vector is nearest, if it is near enough to be another wording."""
        for concept, similarity in self.space.link([text], 1)[0]:
            if similarity >= _LEAST_SIMILARITY and self._may_mean(text, concept):
                return self.link(concept, How.SIMILAR)
        return None

    def _may_mean(self, text: str, concept: str) -> bool:
        """Vectors hardly tell SGLT1 from SGLT2, and a lone word such as "pump" is near every name that has it."""
        keys = [term_key(term.text) for term in self.vocabulary.terms(concept)]
        if len(words(text)) == 1:
            word = term_key(text).strip()
            cores = (" ".join(own for own in key.split() if not all_among(QUALIFIERS, [own])) for key in keys)
            return any(
                Prefix.distance(word, core) <= _LONGEST_ENDING <= Prefix.similarity(word, core) for core in cores
            )
        return all(any(f" {term_key(code)}" in f" {key}" for key in keys) for code in _CODE.findall(text))

"""What else a concept stands for. Narrower concepts and class members need no expanding: they are indexed under it."""

import re
from collections.abc import Mapping

from msgspec import Struct

from picodex.query.parse.linker import Kind, Linker
from picodex.query.parse.stop_words import QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.query.terms import How, Link, Term
from picodex.text import stem, stems, words
from picodex.vocabulary.keys import natural_order

_CONDITIONS = (Kind.DISEASE, Kind.SYMPTOM)
_NON = re.compile(r"^non\W?", re.IGNORECASE)


class Neighbour(Struct, frozen=True):
    id: str
    hops: int
    similarity: float


class Expansion(Struct, frozen=True):
    broader: tuple[str, ...] = ()
    key_word: str | None = None  # A stem that is enough alone.
    neighbours: tuple[Neighbour, ...] = ()  # The nearest first, and at one distance the most similar.


def expand(term: Term, hops: int, linker: Linker, idf: Mapping[str, float]) -> Expansion:
    link = term.concept
    if term.synonyms:  # A listed term has its wordings and its concepts spelt out.
        heading = term.broader
        is_condition = heading and term.slot is Slot.POPULATION and linker.kind(heading.id) in _CONDITIONS
        broader: tuple[str, ...] = (heading.id,) if heading and is_condition else ()
        return Expansion(broader, neighbours=_neighbours(link or heading, hops, linker))
    kind = linker.kind(link.id) if link and link.how is not How.SIMILAR else Kind.UNLINKED
    is_condition = term.slot is Slot.POPULATION and kind in _CONDITIONS
    broader = linker.vocabulary.parents(link.id) if link and is_condition else ()
    # Drugs and diseases have settled names. "Epidural analgesia" is as often epidural anaesthesia, or just an epidural.
    settled = kind in (Kind.DISEASE, Kind.DRUG)
    qualifying = {stem(word) for word in words(term.text) if all_among(QUALIFIERS, [word])}
    telling = () if settled else [own for own in term.stems if own not in qualifying]
    key_word = max(telling, key=idf.__getitem__, default=None)
    return Expansion(broader, key_word, _neighbours(link, hops, linker))


def opposites(term: Term, linker: Linker) -> list[tuple[str, ...]]:
    """The stems of phrases that say the reverse: "non-Hodgkin" for Hodgkin lymphoma, and the other way round.

    Vectors put a term beside its reverse, so only its words can tell that a record is not about it.
    """
    names = [natural_order(name.text) for name in linker.vocabulary.terms(term.concept.id)] if term.concept else []
    found = []
    for name in (term.text, *names):
        said = words(_NON.sub("", name))
        # "Non-small" is telling by itself, but "small" needs its next word.
        found.append(tuple(stems(said[:2] if _NON.match(name) else ["non", *said[:1]])))
    return list(filter(None, dict.fromkeys(found)))


def _neighbours(link: Link | None, hops: int, linker: Linker) -> tuple[Neighbour, ...]:
    """The graph alone decides what is a neighbour. Vectors only order and weight them."""
    if not (link and hops):
        return ()
    distances = linker.vocabulary.within(link.id, hops)
    distances.pop(link.id, None)
    similarities = linker.space.vectors(list(distances)) @ linker.space.vector(link.id)
    found = map(Neighbour, distances, distances.values(), similarities.tolist())
    return tuple(sorted(found, key=lambda neighbour: (neighbour.hops, -neighbour.similarity)))

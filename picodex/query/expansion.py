"""What else a concept stands for. Narrower concepts and class members need no expanding: they are indexed under it."""

from collections.abc import Mapping

from msgspec import Struct

from picodex.query.parse.linker import Kind, Linker
from picodex.query.parse.stop_words import QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.query.terms import How, Link, Term
from picodex.text import stems, words


class Neighbour(Struct, frozen=True):
    id: str
    hops: int
    similarity: float


class Expansion(Struct, frozen=True):
    broader: tuple[str, ...] = ()
    settled: bool = True  # Trials agree on its name.
    key_word: str | None = None  # A stem that is enough alone.
    neighbours: tuple[Neighbour, ...] = ()  # The nearest first, and at one distance the most similar.


def expand(term: Term, hops: int, linker: Linker, idf: Mapping[str, float]) -> Expansion:
    link = term.concept
    kind = linker.kind(link.id) if link and link.how is not How.SIMILAR else Kind.UNLINKED
    is_condition = term.slot is Slot.POPULATION and kind in (Kind.DISEASE, Kind.SYMPTOM)
    broader = linker.vocabulary.parents(link.id) if link and is_condition else ()
    # Drugs and diseases have settled names. "Epidural analgesia" is as often epidural anaesthesia, or just an epidural.
    settled = kind in (Kind.DISEASE, Kind.DRUG)
    telling = (
        ()
        if settled or not term.stems
        else stems(word for word in words(term.text) if not all_among(QUALIFIERS, [word]))
    )
    key_word = max(telling, key=idf.__getitem__, default=None)
    return Expansion(broader, settled, key_word, _neighbours(link, hops, linker) if link and hops else ())


def _neighbours(link: Link, hops: int, linker: Linker) -> tuple[Neighbour, ...]:
    """The graph alone decides what is a neighbour. Vectors only order and weight them."""
    distances = linker.vocabulary.within(link.id, hops)
    distances.pop(link.id, None)
    if not distances:
        return ()

    import faiss

    ids = list(distances)
    asked, around = linker.space.vectors([link.id]), linker.space.vectors(ids)
    similarities, rows = faiss.knn(asked, around, len(ids), faiss.METRIC_INNER_PRODUCT)
    ordered = [
        Neighbour(ids[row], distances[ids[row]], similarity)
        for row, similarity in zip(rows[0].tolist(), similarities[0].tolist(), strict=True)
    ]
    return tuple(sorted(ordered, key=lambda neighbour: neighbour.hops))

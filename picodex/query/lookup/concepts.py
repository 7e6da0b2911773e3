"""The vocabulary around a term, for choosing what to search for."""

from msgspec import Struct

from picodex.errors import UsageError
from picodex.query.parse.linker import Linker
from picodex.query.question import MAX_QUESTION_CHARACTERS
from picodex.query.terms import How, Link
from picodex.text import words

_SUGGESTIONS = 5


class Neighbourhood(Struct, frozen=True):
    id: str
    name: str
    how: How
    synonyms: tuple[str, ...]
    tree_numbers: tuple[str, ...]
    broader: tuple[Link, ...]
    narrower: tuple[Link, ...]
    classes: tuple[Link, ...]
    members: tuple[Link, ...]


def neighbourhoods(text: str, linker: Linker) -> list[Neighbourhood]:
    """Every reading of the names in `text`; if it has none, the concepts nearest in spelling and in meaning."""
    if not words(text) or len(text) > MAX_QUESTION_CHARACTERS:
        raise UsageError(f"Give a term or a concept id, of at most {MAX_QUESTION_CHARACTERS:,} characters.")
    vocabulary = linker.vocabulary
    found = dict.fromkeys(vocabulary.lookup(text), How.NAME)
    found = found or {link.id: How.NAME for piece in linker.named(text) for link in piece.links}
    if not found:
        found = {concept: How.SPELLING for concept, _ in vocabulary.near(text, _SUGGESTIONS)}
        for concept, _ in linker.space.link([text], _SUGGESTIONS)[0]:
            found.setdefault(concept, How.SIMILAR)

    def around(concept_id: str, how: How) -> Neighbourhood:
        concept = vocabulary[concept_id]
        links = (vocabulary.parents, vocabulary.children, vocabulary.classes, vocabulary.members)
        linked = (tuple(map(linker.link, of(concept_id))) for of in links)
        return Neighbourhood(concept.id, concept.name, how, concept.synonyms, concept.tree_numbers, *linked)

    return [around(concept, how) for concept, how in found.items()]

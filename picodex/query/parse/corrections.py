"""Apply a reviewer's corrections to the terms of a question."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from picodex.errors import UsageError
from picodex.query.parse.linker import Linker, search_stems
from picodex.query.question import Question, Slot
from picodex.query.terms import Correction, Link, Term, Use
from picodex.text import words
from picodex.vocabulary.keys import natural_order

T = TypeVar("T")
_Name = tuple[str, ...]


def with_keys(terms: list[Term]) -> list[Term]:
    """A key is the term's text, with its part and its concept added where the text alone would not tell it apart."""
    slots: dict[_Name, set[Slot]] = defaultdict(set)
    concepts: dict[tuple[_Name, Slot], set[Link | None]] = defaultdict(set)
    for term in terms:
        slots[_name(term.text)].add(term.slot)
        concepts[_name(term.text), term.slot].add(term.concept)

    def key(term: Term) -> str:
        part = f"{term.slot}:" if len(slots[_name(term.text)]) > 1 else ""
        concept = f"@{term.concept.id}" if term.concept and len(concepts[_name(term.text), term.slot]) > 1 else ""
        return f"{part}{term.text}{concept}"

    return [replace(term, key=key(term)) for term in terms]


def unused(terms: list[Term], question: Question) -> tuple[str, ...]:
    """What the corrections name that is no term of the question."""
    named = (*question.readings, *question.replaced, *question.moved, *question.dropped, *question.added)
    known = {name for term in terms for name in _names(term)} if named else ()
    return tuple(dict.fromkeys(text for text in named if _name(text) not in known))


def corrected(terms: list[Term], question: Question, linker: Linker) -> list[Term]:
    readings, replaced, moved = _by_name(question.readings), _by_name(question.replaced), _by_name(question.moved)
    dropped = _by_name(dict.fromkeys(question.dropped, True))
    if not (readings or replaced or moved or dropped):
        return list(terms)
    # Terms that move together from one group, or from among one part's ranking terms, are alternatives.
    first_free = 1 + max((term.group for term in terms), default=0)
    new_groups: dict[object, int] = {}
    result = []
    for term in terms:
        names = _names(term)
        if (concept := _chosen(readings, names)) is not None:
            term = _read_as(term, _link(concept, linker) if concept else None)
        if (concept := _chosen(replaced, names)) is not None:
            term = _replaced_by(term, _link(concept, linker))
        if slot := _chosen(moved, names):
            group = new_groups.setdefault((slot, term.slot, term.group), first_free + len(new_groups))
            term = _moved_to(term, slot, group)
        if _chosen(dropped, names):
            term = replace(term, use=Use.NONE, group=0, corrections=(*term.corrections, Correction.DROP))
        result.append(term)
    return result


def with_wordings(terms: list[Term], question: Question) -> list[Term]:
    """Each added wording comes last, with the part and the use that its term has after every other correction."""
    added: dict[tuple[_Name, Slot, int], Term] = {}
    for name, texts in question.added.items():
        for term in (term for term in terms if term.use is not Use.NONE and _name(name) in _names(term)):
            for text in texts:
                added.setdefault((_name(text), term.slot, term.group), wording_of(term, text, f"{name}={text}"))
    return [*terms, *added.values()]


def wording_of(term: Term, text: str, key: str = "") -> Term:
    """An alternative to the term, which is met by this phrase alone."""
    if not (stems := search_stems(text, is_name=False)):
        raise UsageError(f'The wording "{text[:40]}" has no word to search for.')
    alike = Term(text, term.slot, stems, use=term.use, group=term.group, any_role=term.any_role)
    return replace(alike, synonyms=(text,), key=key, corrections=(Correction.ADD,))


@lru_cache(1 << 12)
def _name(text: str) -> _Name:
    return tuple(words(text))


def _names(term: Term) -> list[_Name]:
    """What a correction may call a term, the most exact first."""
    texts = (term.key, term.text, f"{term.slot}:{term.text}", *([term.concept.id] if term.concept else ()))
    return list(map(_name, texts))


def _by_name(corrections: Mapping[str, T]) -> dict[_Name, T]:
    return {_name(text): value for text, value in corrections.items()}


def _chosen(corrections: Mapping[_Name, T], names: list[_Name]) -> T | None:
    return next((corrections[name] for name in names if name in corrections), None)


def _link(concept: str, linker: Linker) -> Link:
    if (current := linker.vocabulary.current(concept.upper())) is None:
        name = linker.vocabulary.name
        raise UsageError(f"{concept[:40] or 'An empty id'} is not a concept of {name}; see `picodex concepts`.")
    return linker.link(current)


def _read_as(term: Term, link: Link | None) -> Term:
    others = (other for other in (term.concept, *term.other_readings) if other and not (link and link.id == other.id))
    return replace(
        term,
        concept=link,
        stems=term.stems if link else search_stems(term.text, is_name=False),
        other_readings=tuple(others),
        synonyms=(),
        broader=None,
        corrections=(*term.corrections, Correction.READ),
    )


def _replaced_by(term: Term, link: Link) -> Term:
    """The term becomes what it would be if the concept's name had been typed."""
    text = natural_order(link.name)
    return Term(
        text,
        term.slot,
        search_stems(text, is_name=True),
        link,
        use=Use.RANK if term.use is Use.NONE else term.use,
        group=term.group,
        any_role=term.any_role,
        key=term.key,
        corrections=(*term.corrections, Correction.REPLACE),
    )


def _moved_to(term: Term, slot: Slot, group: int) -> Term:
    """A term that is put in the population or the intervention is meant to filter, unless it is negated."""
    use = Use.FILTER if slot in (Slot.POPULATION, Slot.INTERVENTION) else Use.RANK
    if term.use is Use.DEMOTE or not (term.stems or term.concept):
        use = term.use
    return replace(
        term,
        slot=slot,
        use=use,
        group=group if use is Use.FILTER else 0,
        any_role=False,
        corrections=(*term.corrections, Correction.MOVE),
    )

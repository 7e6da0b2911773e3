"""What picodex adds to any source's concepts: lay terms, former names, drug classes and words to pass over."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from picodex.vocabulary.concepts import Draft, Origin, Qualifier, Term, is_descriptor
from picodex.vocabulary.keys import is_abbreviation, natural_order, term_key
from picodex.vocabulary.vocabulary import Vocabulary

_ORDINARY_WORDS = Path(__file__).with_name("ordinary-words.txt")
_DIGITS_OF_A_CODE = 3  # As in the drug "LCZ696".


def hide_ordinary_words(drafts: Iterable[Draft]) -> None:
    """Keep terms out of running text where they are ordinary words, or abbreviations too short to trust."""
    lines = [line for line in _ORDINARY_WORDS.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    listed = [word for line in lines for word in line.split(" | ") if word]
    ordinary = {(term_key(word), is_abbreviation(word)) for word in listed}

    def is_ordinary(term: Term, concept: str) -> bool:
        if term.origin is Origin.WORDING:
            return False
        key, is_short = term_key(natural_order(term.text)), is_abbreviation(term.text)
        letters, digits = sum(map(str.isalpha, key)), sum(map(str.isdigit, key))
        if digits >= _DIGITS_OF_A_CODE and letters and (is_short or letters > 2):
            return False
        # Outside the headings, a short name is nearly always some other thing's: "HADS", "SD 1", "Tempo".
        is_obscure = not is_descriptor(concept) and (is_short or letters <= 5)
        return is_obscure or letters <= 1 or (letters == 2 and not digits) or (key, is_short) in ordinary

    for draft in drafts:
        terms = [Term(draft.name, Origin.NAME), *draft.terms]
        draft.terms = [Term(term.text, term.origin, term.in_text and not is_ordinary(term, draft.id)) for term in terms]


def carry_over(drafts: dict[str, Draft], bundled: Vocabulary) -> None:
    """Give the drafts what the bundled vocabulary knows of the same concepts, and ids that they have replaced."""
    headings = {
        text.lower(): draft
        for draft in drafts.values()
        if is_descriptor(draft.id)
        for text in (draft.name, *(term.text for term in draft.terms if term.origin is Origin.ENTRY))
    }
    # Wording that had to make do with a broader heading gives way to a new heading of that very name.
    new_names = {
        term_key(natural_order(d.name)) for d in drafts.values() if is_descriptor(d.id) and d.id not in bundled
    }
    has_trees = any(draft.tree_numbers for draft in drafts.values())

    for concept in bundled:
        ids = (concept, *bundled.former_ids(concept))
        same = next((drafts[id] for id in ids if id in drafts), None)
        if not (draft := same or headings.get(bundled.name_of(concept).lower())):
            continue
        draft.former_ids += [id for id in ids if id not in drafts]
        draft.classes += bundled.classes(concept)
        for term in bundled.terms(concept):
            if term.origin in (Origin.NAME, Origin.ENTRY):
                draft.terms.append(Term(term.text, Origin.FORMER, term.in_text))
            elif term_key(natural_order(term.text)) not in new_names:
                draft.terms.append(term)
        if same and not has_trees:
            draft.tree_numbers = list(bundled.tree_numbers(concept))
        if same and not (draft.tree_numbers or draft.broader or bundled.tree_numbers(concept)):
            draft.broader = list(bundled.parents(concept))
    hide_ordinary_words(drafts.values())


def merged_qualifiers(read: Sequence[Qualifier], bundled: Vocabulary) -> list[Qualifier]:
    """The qualifiers that were read, with the retired ones that they replaced; and the bundled ones for the rest."""
    merged = {qualifier.id: qualifier for qualifier in bundled.qualifiers}
    for new in read:
        aliases = merged[new.id].aliases if new.id in merged else ()
        merged[new.id] = msgspec.structs.replace(new, aliases=tuple(dict.fromkeys(new.aliases + aliases)))
    return list(merged.values())

"""MeSH headings for databases that lack MeSH: as names to check in another thesaurus, or as text words."""

import re
from collections.abc import Iterable

from picodex.strategy.translate.platforms import Thesaurus
from picodex.text import words
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.keys import is_abbreviation, natural_order

FEW_NARROWER = 50  # With more, only their names are written, and not all their synonyms.
_SHORTEST_ABBREVIATION, _SHORTEST_ROOT = 4, 3
_LIST = re.compile(r", (?:and|or) |, \d+ and |\d, \d")  # These commas do not invert: "Aged, 80 and over".


def as_said(name: str) -> str:
    return name if _LIST.search(name) else natural_order(name)


def carried_over(name: str, thesaurus: Thesaurus) -> tuple[str, str]:
    """The name that the thesaurus is likeliest to have for a heading, and the warning that goes with it."""
    likely = thesaurus.renamed.get(name) or (as_said(name).lower() if thesaurus.natural_order else name)
    likely = " ".join(re.sub(r"""["'\[\]*?#$:/+]""", " ", likely.replace("'s ", " ")).split())
    return likely, f'Check the heading "{likely}" in {thesaurus.name}: it comes from MeSH, and may have another name.'


def _is_searchable(term: str) -> bool:
    """Searches ignore capitals, so a short abbreviation would also be some ordinary word."""
    return "(" not in term and not (is_abbreviation(term) and len(term) < _SHORTEST_ABBREVIATION)


def with_plural(phrase: str) -> str:
    """Truncated to find both singular and plural. A platform that needs this still inflects a single word."""
    first, _, last = phrase.rpartition(" ")
    root = re.sub(r"(?:ies|(?<![aeo])y|(?<![isu])s)$", "", last)
    return f"{first} {root}*" if first and root.isalpha() and len(root) >= _SHORTEST_ROOT else phrase


def text_words(vocabulary: Vocabulary, concept: str, narrower: Iterable[str]) -> list[str]:
    """Phrases that name the concept or a narrower one, less any that holds another and so would add nothing."""
    lower = sorted(set(narrower) - {concept})
    names = [vocabulary.name_of(each) for each in (concept, *lower)]
    for each in (concept, *lower) if len(lower) <= FEW_NARROWER else (concept,):
        names += (term.text for term in vocabulary.terms(each) if term.in_text and _is_searchable(term.text))
    phrases = dict.fromkeys(tuple(words(as_said(name.removesuffix(" as Topic")))) for name in names)

    def holds_another(phrase: tuple[str, ...]) -> bool:
        size = len(phrase)
        return any(phrase[at : at + n] in phrases for n in range(1, size) for at in range(size - n + 1))

    return [" ".join(phrase) for phrase in phrases if phrase and not holds_another(phrase)]

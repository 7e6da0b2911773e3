"""Terms that no one concept stands for: "CTLA-4 inhibitors" are fewer drugs than their heading has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from picodex.text import located_words
from picodex.vocabulary.keys import term_key, word_key

TABLE = Path(__file__).parents[2] / "data" / "questions" / "listed-terms.txt"


@dataclass(frozen=True)
class ListedTerm:
    """Concepts are given by name, so that the table serves every vocabulary."""

    synonyms: tuple[str, ...]
    concepts: tuple[str, ...]
    heading: str


@cache
def listed_terms() -> dict[str, ListedTerm]:
    """The table, by each wording that a question may use, both in lower case and as a dictionary key."""
    by_key: dict[str, ListedTerm] = {}
    for line in TABLE.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            rest, _, heading = line.partition(" < ")
            listed, _, concepts = rest.partition(" = ")
            wordings = listed.split(" | ")
            synonyms = tuple(wording.removeprefix("+") for wording in wordings)
            term = ListedTerm(synonyms, tuple(filter(None, concepts.split(" | "))), heading)
            for wording in wordings:
                if not wording.startswith("+"):
                    by_key[wording.lower()] = term
                    by_key.setdefault(term_key(wording), term)
    return by_key


def listed_term(text: str) -> ListedTerm | None:
    """The exact wording comes first, because "PD-(L)1" has the same key as "PD-L1" and means more."""
    return listed_terms().get(text.lower()) or listed_terms().get(term_key(text))


@cache
def _key_prefixes() -> frozenset[str]:
    return frozenset(key[:end] for key in listed_terms() for end in range(1, len(key) + 1))


def find_listed(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each listed term in a text. They may overlap."""
    located = located_words(text)
    for first, (_, start, _) in enumerate(located):
        key = ""
        for last in range(first, len(located)):
            word, _, end = located[last]
            key += word_key(word)
            if key not in _key_prefixes() or "," in text[start:end]:
                break
            if key in listed_terms() and not (first and located[first - 1][0] == "non"):
                yield start, end

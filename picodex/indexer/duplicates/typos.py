"""How two titles differ word by word: by a typo, or by a word that means something else."""

import re
from collections.abc import Sequence
from itertools import product

from more_itertools import unique_justseen
from rapidfuzz.distance import OSA

from picodex.dictionary import is_word
from picodex.text import STOP_WORDS

# Opposites are coined freely, so no list has them all.
_OPPOSITES = re.compile(r"(?:ab|af|ante|infra|macro)(\w+) (?:ad|ef|anti|intra|micro)\1")
_PREFIX = "(?:hyp(?:er|o)|p(?:re|eri|ost)|(?:in|ex)tra|inter|supra|sub|trans|uni|bi|mono|poly|multi|non|un|anti)?"
_PREFIXED = re.compile(rf"{_PREFIX}(\w{{4,}}) {_PREFIX}\1")
_FILLERS = STOP_WORDS - {"no", "not", "nor", "with", "without", "before", "after", "over", "under", "more", "only"}
_ENGLISH = frozenset("the of with for to from on after among versus".split())
_FOREIGN = frozenset(
    "de del della di du des la le les el los las y em da dos para con com por pour dans chez une un et "
    "und der die das bei mit von zur fur nach een het bij och hos ve ile na "
    "en al una sobre il nel nella dei delle au aux sur avec im zum ein eine einer voor og til av um uma nas".split()
)


def is_foreign(title: Sequence[str]) -> bool:
    """The title is not in English."""
    if not title or not _ENGLISH.isdisjoint(title):
        return False
    return len(_FOREIGN.intersection(title)) > 1 or sum(map(is_word, title)) <= 0.5 * len(title)


def _own_words(one: Sequence[str], other: Sequence[str]) -> list[str]:
    """The words that only the first title has. Plurals and words such as "the" change no meaning."""
    others = {word.removesuffix("s") for word in other}
    return sorted(word for word in set(one) - _FILLERS if word.removesuffix("s") not in others)


def near_words(one: Sequence[str], other: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of words, one from each title, that are one letter apart. Each pair is in alphabetical order."""
    pairs = product(_own_words(one, other), _own_words(other, one))
    return sorted((min(a, b), max(a, b)) for a, b in pairs if OSA.distance(a, b, score_cutoff=1) == 1)


def swapped_word(one: Sequence[str], other: Sequence[str], is_translated: bool) -> tuple[str, str] | None:
    """The one word in which the titles differ, unless a typo or two translators could explain it."""
    first, second = _own_words(one, other), _own_words(other, one)
    if not len(first) == len(second) == 1:
        return None
    a, b = sorted((*first, *second))
    has_other_prefix = _PREFIXED.fullmatch(f"{a} {b}") and OSA.distance(a, b) > 1
    return (a, b) if has_other_prefix or (is_word(a) and is_word(b) and not is_translated) else None


def are_two_words(one: str, other: str) -> bool:
    """As "typical" and "atypical" are, and "typical" and "typicl" are not."""
    if one == f"a{other}" or other == f"a{one}":
        return is_word(min(one, other, key=len))
    return (is_word(one) and is_word(other)) or bool(_OPPOSITES.fullmatch(" ".join(sorted((one, other)))))


def is_typo(one: str, other: str) -> bool:
    """Of two words that are one letter apart, only one is a known word, or a letter is doubled."""
    is_doubled = list(unique_justseen(one)) == list(unique_justseen(other))
    return not are_two_words(one, other) and (is_word(one) or is_word(other) or is_doubled)


def is_reworded(one: Sequence[str], other: Sequence[str]) -> bool:
    """The titles differ in more than typos."""
    first, second = _own_words(one, other), _own_words(other, one)
    typos = [(a, b) for a, b in product(first, second) if is_word(a) != is_word(b) and OSA.distance(a, b) <= 2]
    return not {*first, *second} <= {word for pair in typos for word in pair}

"""Words with wildcards, cut and folded just as records' words are."""

import re

from picodex.engine.plan import Wildcard
from picodex.text import american, fold

_WILDCARDS = re.compile(r"([*?#]+)")
_WORD = re.compile(r"(?:[^\W_]|[*?#])+")
_SPELLINGS = [pair.split(":") for pair in "e:ae e:oe or:our z:s er:re f:ph k:c l:ll ging:geing gram:gramme".split()]


def has_wildcard(text: str) -> bool:
    return bool(_WILDCARDS.search(text))


def pattern_words(text: str) -> list[str]:
    """Like `text.words`, but wildcards stay in their words."""
    return _WORD.findall("".join(map(_folded, _WILDCARDS.split(text))))


def _folded(piece: str) -> str:
    # Folding puts spaces around a Greek letter's name, which must not part it from its wildcard.
    folded = fold(piece)
    folded = folded.lstrip() if piece[:1].isalpha() else folded
    return folded.rstrip() if piece[-1:].isalpha() else folded


def plan_words(text: str) -> tuple[str | Wildcard, ...]:
    return tuple(Wildcard(word) if has_wildcard(word) else word for word in pattern_words(text))


def letters(word: str) -> str:
    """A word without its wildcards."""
    return _WILDCARDS.sub("", word)


def first_letters(text: str) -> str:
    """What comes before the first wildcard."""
    return _WILDCARDS.split(text, maxsplit=1)[0]


def other_spellings(word: str) -> set[str]:
    """What the word would be on the other side of the Atlantic. Many are not words, so look them up before use."""
    found = {word}
    for _ in range(2):  # "haemorrhoea" differs in two places.
        found |= {
            respelt
            for spelt in found
            for pair in _SPELLINGS
            for old, new in (pair, pair[::-1])
            for at in re.finditer(old, spelt)
            if american(respelt := spelt[: at.start()] + new + spelt[at.end() :]) == american(word)
        }
    return found - {word}


def spellings_fitting(text: str, at: int) -> list[str]:
    """The text with the `?` or `#` at this offset filled in, if it stands for a difference in spelling."""
    fillings = [text[:at] + letter + text[at + 1 :] for letter in (*"aeouszck", *[""] * (text[at] == "?"))]
    alike: dict[tuple[str, ...], list[str]] = {}
    for filled in fillings:
        alike.setdefault(tuple(american(letters(word)) for word in pattern_words(filled)), []).append(filled)
    return [filled for group in alike.values() if len(group) > 1 for filled in group]

"""What the Cochrane Library calls word variations: plurals, tenses, and British and American spellings."""

import re

from picodex.strategy.wildcards import other_spellings
from picodex.text import stem

_INFLECTION = re.compile(r"(?:ies|ied|es|ed|ing|(?<!s)s|e|y)$")
_ENDINGS = ("", "e", "y", "s", "es", "ies", "ed", "ied", "ing")
_SHORTEST, _LONGEST = 3, 30
# Singular and plural endings that the stemmer does not connect.
_IRREGULAR = [
    pair.split(":")
    for pair in "child:children man:men foot:feet tooth:teeth ouse:ice sis:ses us:uses us:i um:a non:na a:ae".split()
]


def variations(word: str) -> list[str]:
    """A folded word and its other forms. Some are not words, and so match nothing."""
    if not word.isalpha() or not _SHORTEST <= len(word) <= _LONGEST:
        return [word]
    forms = {word}
    for spelling in {word} | other_spellings(word):
        root = _INFLECTION.sub("", spelling) or spelling
        roots = {spelling, root, root + "y", root + root[-1], root[:-1]}  # studying, running, run
        forms.update(form for r in roots for ending in _ENDINGS if stem(form := r + ending) == stem(word))
        for pair in _IRREGULAR:
            forms.update(spelling.removesuffix(old) + new for old, new in (pair, pair[::-1]) if spelling.endswith(old))
    return sorted(forms)


def truncated(word: str) -> str:
    """The nearest that other platforms come to a word's variations."""
    roots = (_INFLECTION.sub("", word), word.removesuffix("s"), word)
    return next((f"{root}*" for root in roots if len(root) > _SHORTEST), word)

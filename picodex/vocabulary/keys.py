"""Dictionary keys: one string for all the spellings of a term.

Vocabulary folders store these keys, so changing what this module returns changes their format.
"""

import re
from functools import lru_cache

from picodex.text import american, words

# Written joined, hyphenated or apart: "nonsteroidal", "post-operative", "intra articular".
_PREFIXES = frozenset(
    "anti auto bio cardio chemo co endo extra gastro hyper hypo immuno inter intra macro meta micro mid mini multi "
    "neo neuro non para peri poly post pre pro psycho radio re semi sub supra trans ultra".split()
)
_WHOLE_WORDS = {
    **{numeral: f"{n} " for n, numeral in enumerate(("i", "ii", "iii", "iv"), 1)},
    **{prefix: prefix for prefix in _PREFIXES},
    "healthcare": "health care ",
}
_IRREGULAR = dict(
    pair.split(":")
    for pair in "children:child women:woman men:man feet:foot teeth:tooth mice:mouse lice:louse indices:index "
    "calculi:calculus emboli:embolus thrombi:thrombus fungi:fungus bronchi:bronchus nevi:nevus menisci:meniscus "
    "varices:varix bacteria:bacterium aids:aids news:news lens:lens lenses:lens caries:caries".split()
)
_PLURALS = [
    (re.compile(ending), singular)
    for ending, singular in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=[a-z]{3})(?<!purp)(?<!gluc)(?<!verd)(?<!acarb)(os|ys|hes|stas|ias)es$", r"\1is"),
        (r"(ss|x|sh|[^a]ch|[^aob]us)es$", r"\1"),
        (r"(?<=[a-z]{2}[^sui])s$", ""),
        (r"(?<=[a-z]{3}[^s])ae$", "a"),
    )
]
_LONGEST_ENDING = len("stases")
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_POSSESSIVE = re.compile(r"['’][sS]\b")
_PUNCTUATION = re.compile(r"[\W_]+")
_SPELT_WORD = re.compile(r"[a-z]{4}")
_LONGEST_ABBREVIATION = 6


def _singular(word: str) -> str:
    if word in _IRREGULAR:
        word = _IRREGULAR[word]
    elif word.endswith(("s", "ae")):
        for ending, singular in _PLURALS:
            if ending.search(word, len(word) - _LONGEST_ENDING):
                word = ending.sub(singular, word)
                break
    # "SSRIs" and "ICUs" end as "axis" and "virus" do. Both kinds lose the s, which is harmless in a key.
    return word[:-1] if 4 <= len(word) <= 5 and word.endswith(("is", "us")) else word


@lru_cache(maxsize=1 << 14)
def word_key(word: str) -> str:
    """A folded word's part of a key. It ends with a space unless the next word joins it."""
    if word in _WHOLE_WORDS:
        return _WHOLE_WORDS[word]
    if word.isalpha():
        return american(_singular(word)) + " "
    parts = _LETTERS_OR_DIGITS.findall(word)
    return "".join(map(word_key, parts)) if len(parts) > 1 else word + " "


def without_possessives(text: str) -> str:
    """The text with spaces for each possessive ending, so that offsets are kept."""
    return _POSSESSIVE.sub("  ", text) if "'" in text or "’" in text else text


def term_key(term: str) -> str:
    return "".join(map(word_key, words(without_possessives(term).replace("&", " and "))))


def natural_order(term: str) -> str:
    """ "Leukemia, Myeloid, Acute" as it is said: "Acute Myeloid Leukemia"."""
    return " ".join(reversed(term.split(", ")))


def is_abbreviation(term: str) -> bool:
    """Whether only its capitals tell a term from a word, a unit or another abbreviation."""
    letters = _PUNCTUATION.sub("", term)
    if len(letters) > _LONGEST_ABBREVIATION or letters.islower() or _SPELT_WORD.search(term):
        return False
    return len(letters) <= 2 or not (letters.isalpha() and term.istitle())


def abbreviation_key(term: str) -> str:
    """What two writings of one abbreviation share: capitals count, but punctuation and a plural do not."""
    letters = _PUNCTUATION.sub("", term).removesuffix("s")
    # "HbA1c" is also written "HbA1C" and "HBA1c", and its digit already sets it apart from words.
    return letters.upper() if not letters.isalpha() and sum(map(str.isupper, letters)) > 1 else letters

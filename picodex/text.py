"""Words and stems. Records and queries pass through the same functions, on every engine.

Indexes store this module's output, so changing what it returns changes the index format.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from picodex.memo import remembered

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma sigma tau upsilon phi chi psi omega"
)
_SPELT_OUT = {
    **{ord("α") + n: f" {name} " for n, name in enumerate(_GREEK_NAMES.split())},
    **dict.fromkeys(range(0x300, 0x370)),  # Combining accents.
    **str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "\xad": None}),
}
_WORD = re.compile(r"[^\W_]+")
_RAW_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\xad])+")
_LONE_NON = re.compile(r"\bnon ")
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_ASCII_FOLDED = bytes(ord(chr(code).lower() if chr(code).isalnum() and code < 128 else " ") for code in range(256))

_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"ae(?=[a-z]{2})(?!ro)", "e"),
        (r"^oe(?=[ds])|(?<=rrh)oe|(?<=pn)oe|(?<=^f)oe(?=t)|(?<=^c)oe(?=l)|(?<=[a-z]{3})oe(?=dem|soph|stro)", "e"),
        (r"(?<=[a-z]{3})our(?=(s|al|ally|ed|ing|able|ite)?$)", "or"),
        (r"(?<=[a-z]{3})(?<![cvw])(?<!pr)([iy])s(?=(e|ed|er|ers|es|ing|ation|ations)$)(?<!lys(?=es$))", r"\1z"),
        (r"(cent|lit|met|fib|tit|theat)re(?=s?$)", r"\1er"),
        (r"sulph", "sulf"),
        (r"^leuc(?=o|em)", "leuk"),
        (r"gramme(?=s?$)", "gram"),
        (r"(?<=counse)ll|(?<=labe)ll", "l"),
        (r"^ageing$", "aging"),
    )
]
_MAYBE_BRITISH = re.compile(r"ae|oe|our|[iy]s[eia]|res?$|sulph|^leuc|gramme|ell|^ageing")  # Most words skip the rules.

STOP_WORDS = frozenset(
    "a about after all also among an and any are as at be been before being between both but by "
    "can could did do does during each either for from had has have how if in into is it its may "
    "more most no nor not of on only or other over s should so such than that the their them then "
    "there these they this those through to under up upon versus vs was we were what when where "
    "whether which while who whom whose will with within without would".split()
)

_local = threading.local()


def _fold_run(run: re.Match[str]) -> str:
    # Symbols go first: decomposing would turn the ™ after a brand name into letters of that name.
    letters = "".join(" " if unicodedata.category(c) == "So" else c for c in run[0])
    return unicodedata.normalize("NFKD", letters).casefold().translate(_SPELT_OUT)


def fold(text: str) -> str:
    """Lower case without accents, with Greek letters spelt out. The length may change."""
    return (text if text.isascii() else _NON_ASCII_RUN.sub(_fold_run, text)).lower()


def words(text: str) -> list[str]:
    """Folded runs of letters and digits. A hyphen is a space, as in the bibliographic databases."""
    if text.isascii() or (text := fold(text)).isascii():
        return text.encode().translate(_ASCII_FOLDED).decode().split()
    return _WORD.findall(text)


def located_words(text: str) -> list[tuple[str, int, int]]:
    """`words`, each with the start and end in `text` of the run that it came from."""
    if text.isascii():
        return [(run[0], *run.span()) for run in _WORD.finditer(text.lower())]
    return [
        (word, *run.span())
        for run in _RAW_WORD.finditer(text)
        for word in ((run[0].lower(),) if run[0].isascii() else words(run[0]))
    ]


@lru_cache(maxsize=1 << 12)  # Its callers remember their own results, but meet a new word at about the same time.
def american(word: str) -> str:
    """One spelling for a folded word's British and American forms. It is a key, not for display."""
    for pattern, replacement in _BRITISH if _MAYBE_BRITISH.search(word) else ():
        word = pattern.sub(replacement, word)
    return word


def _stem(word: str) -> str:
    """The Snowball stem of a folded word, the same for either spelling."""
    if not hasattr(_local, "stemmer"):  # A stemmer must not be shared between threads.
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(american(word)))


stem = remembered(_stem, 1 << 16)


def stems(folded_words: Iterable[str]) -> list[str]:
    """Stems of all but the stop words. "Non" joins the next word, so that "non-steroidal" does not meet "steroid"."""
    kept = [word for word in folded_words if word not in STOP_WORDS]
    if "non" in kept:
        kept = _LONE_NON.sub("non", " ".join(kept)).split()
    return list(map(stem, kept))


def located_stems(text: str) -> list[tuple[str, int, int]]:
    """`stems`, each with its start and end in `text`."""
    joined: list[tuple[str, int, int]] = []
    after_non = False
    for word, start, end in located_words(text):
        if word not in STOP_WORDS:
            before, start, _ = joined.pop() if after_non else ("", start, end)
            joined.append((before + word, start, end))
            after_non = word == "non"
    return [(stem(word), start, end) for word, start, end in joined]

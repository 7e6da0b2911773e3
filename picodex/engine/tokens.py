"""How words and keys are spelt inside an engine. Both adapters go through here, so they match and score alike."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

from picodex.engine.fields import Key, Text
from picodex.engine.plan import Wildcard, Word
from picodex.engine.protocol import Document

# Empty positions between the values of a field. An engine's own proximity test is exact for any smaller gap.
# Wide gaps take time to write and space to store, so the fields with many short values have narrow ones.
VALUE_GAPS = dict.fromkeys(Text, 12) | {Text.TITLE: 100, Text.ABSTRACT: 100}

# The only token of an empty text field. Lucene averages field lengths over the records that have the field, and
# tantivy over all records. With no field ever empty, both compute the same BM25.
BLANK = "~"

_LONGEST = 8000  # Characters, of up to 4 bytes. Lucene refuses a term of more than 32,766 bytes.
_WILD = re.compile(r"[*?#]")
_ANY = f"[^{BLANK}]"
_REGEX_OF = {"*": f"{_ANY}*", "?": f"{_ANY}?", "#": _ANY} | {sign: f"\\{sign}" for sign in "\\.+|()[]{}^$"}


def term(value: str, longest: int = _LONGEST) -> str:
    """The value itself, unless it is too long for an engine: then its start and a digest."""
    if not value.isascii():  # An argument that is not UTF-8 arrives with lone surrogates, which no engine takes.
        value = value.encode(errors="replace").decode()
    if len(value) <= longest:
        return value
    return value[: longest - 40] + hashlib.sha1(value.encode(), usedforsecurity=False).hexdigest()


def indexed_texts(document: Document) -> dict[Text, list[str]]:
    return {field: [_shortened(value) for value in document.texts.get(field, ()) if value] or [BLANK] for field in Text}


def _shortened(value: str) -> str:
    return value if len(value) <= _LONGEST else " ".join(map(term, value.split(" ")))


def indexed_keys(document: Document) -> dict[Key, list[str]]:
    keys = {**document.keys, Key.ID: [document.id]}
    return {field: _terms(values) for field, values in keys.items() if values}


def _terms(values: list[str]) -> list[str]:
    joined = "".join(values)  # A record has hundreds of keys, and nearly always they can be checked at once.
    return values if term(joined) is joined else list(map(term, values))


def fixed_start(word: Word) -> str:
    """What every word that fits begins with."""
    return word if isinstance(word, str) else _WILD.split(word.pattern, maxsplit=1)[0]


def regex(words: Iterable[Word]) -> str:
    """Any of the words, in the syntax that Python, tantivy and Lucene have in common."""
    stems, others = [], []
    for word in words:
        pattern = term(word) if isinstance(word, str) else re.sub(r"\*+", "*", word.pattern)
        # Truncated words share one ending, which keeps the automaton small.
        if pattern.endswith("*") and len(pattern) > 1:
            stems.append(_translated(pattern[:-1]))
        else:
            others.append(_translated(pattern))
    return "|".join([f"({'|'.join(stems)}){_ANY}*", *others] if stems else others)


def _translated(pattern: str) -> str:
    return "".join(_REGEX_OF.get(character, character) for character in pattern)


@lru_cache(maxsize=4096)
def compiled(wildcard: Wildcard) -> re.Pattern[str]:
    return re.compile(regex([wildcard]))


def fits(word: Word, token: str) -> bool:
    return token == word if isinstance(word, str) else compiled(word).fullmatch(token) is not None

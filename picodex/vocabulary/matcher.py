"""The dictionary matcher, which has MetaMap's role in Singh et al.: it finds the concepts that a text names."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from sys import intern
from typing import TypeVar

import numpy as np
from msgspec import Struct

from picodex.memo import remembered
from picodex.text import STOP_WORDS
from picodex.vocabulary.abbreviations import definitions
from picodex.vocabulary.keys import abbreviation_key, is_abbreviation, natural_order, term_key, without_possessives
from picodex.vocabulary.vocabulary import Vocabulary

T = TypeVar("T")

_OTHER_SYMBOL = re.compile(r"[^\x00-\x7f\w\u0300-\u036f\xad]")
_SPACE_FOR_SYMBOL = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
# Punctuation that no term spans, unlike that inside "St. John's wort", "1,25-dihydroxy" or "poly(A)".
_BREAK = re.compile(r"[\n;!?=<>%•|—]|(?<!\b[A-Z])(?<!\bSt)\.\s|:\s|\s[(\[]|[)\]]\s|\s[-–]\s|--")
_CLOSES_ITEM = re.compile(r"\s*(?:$|[.;:)\n]|, )")
_HEAD = 3
_REMEMBERED = 1 << 16
_OVERHANG = 30  # How far a term may start before the long form that it ends.


class Mention(Struct, frozen=True, gc=False):
    start: int
    end: int
    concept: str
    nested: bool = False  # It lies inside a longer mention.
    abbreviated: bool = False


class _Sense(Struct, frozen=True, gc=False):
    concept: str
    capitals: str | None  # How an abbreviation must be written.
    commas: int  # How many ", " the text must have, as the term has.


class _Step(Struct, frozen=True, gc=False):
    """What a key means in running text, and the first characters of whatever may follow it in a longer key."""

    senses: tuple[_Sense, ...]
    heads: str


class _Word(Struct, frozen=True, gc=False):
    key: str
    head: str
    alone: _Sense | None
    heads: str


_DEAD_END = _Step((), "")


class Matcher:
    """Finds every term of a vocabulary in a text, whatever its inflection, spelling or hyphenation.

    Texts repeat their words, so a matcher gets faster as it is used: keep one.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._steps = remembered(self._read_step, _REMEMBERED)
        self._words = remembered(self._read_word, _REMEMBERED)
        self._phrases = remembered(self._read_phrase, _REMEMBERED // 4)

    def _read_step(self, key: str) -> _Step:
        if not (keys := self.vocabulary.keys_starting(key)):
            return _DEAD_END
        senses = []
        for concept, term in self.vocabulary.readings(key) if key in keys else ():
            if term.in_text:
                is_inverted = ", " in term.text and term_key(natural_order(term.text)) != key
                capitals = abbreviation_key(term.text) if is_abbreviation(term.text) else None
                senses.append(_Sense(intern(concept), capitals, term.text.count(", ") if is_inverted else 0))
                if is_inverted and ", Type " in term.text:
                    senses.append(_Sense(concept, None, 0))
        # Where the capitals fit, an abbreviation is a better reading than the word with its letters.
        senses.sort(key=lambda sense: sense.capitals is None)
        following = slice(len(key), len(key) + _HEAD)
        heads = {other[following] for other in keys} - {""}
        return _Step(tuple(senses), intern("|".join(["", *heads]))) if senses or heads else _DEAD_END

    def _read_word(self, written: str) -> _Word:
        key = term_key(written)
        # Most rare words begin no term, and would crowd the costly steps out of memory.
        step = self._steps(key) if key and self.vocabulary.begins_key(key) else _DEAD_END
        return _Word(key, intern("|" + (key[:_HEAD] or "|")), _fitting(written, step.senses), step.heads)

    def _read_phrase(self, written: str) -> _Sense | None:
        key = term_key(written)
        return _fitting(written, self._steps(key).senses) if key and not _BREAK.search(written) else None

    def find(self, text: str) -> list[Mention]:
        """Mentions in text order, a longer one before those inside it. Each has its best reading only."""
        found = self._dictionary_matches(text)
        return self._with_defined_abbreviations(text, found) if "(" in text or "[" in text else found

    def _dictionary_matches(self, text: str) -> list[Mention]:
        written, edges = _split(without_possessives(text))
        words = list(map(self._words, [*written, ""]))
        mentions = []
        reach, outer = 0, ""
        for first in [
            n for n, word in enumerate(words) if word.alone or (word.heads and words[n + 1].head in word.heads)
        ]:
            if words[first - 1].key == "non":  # "Non-small cell lung cancer" does not name small cell lung cancer.
                continue
            for end, sense in self._phrases_from(text, edges, words, first):
                concept = sense.concept
                if end > reach or concept != outer:
                    mentions.append(Mention(edges[2 * first], end, concept, end <= reach, sense.capitals is not None))
                if end > reach:
                    reach, outer = end, concept
        return mentions

    def _phrases_from(self, text: str, edges: list[int], words: list[_Word], first: int) -> list[tuple[int, _Sense]]:
        """The ends and senses of the terms that start at a word, the longest first."""
        word = words[first]
        found = [(edges[2 * first + 1], word.alone)] if word.alone else []
        key, heads, last = word.key, word.heads, first + 1
        while words[last].head in heads:
            key += words[last].key
            step, end = self._steps(key), edges[2 * last + 1]
            sense = self._phrases(text[edges[2 * first] : end]) if step.senses else None
            # In "pain, chronic fatigue" the comma parts a list; an inverted name must end its item.
            if sense and (not sense.commas or _CLOSES_ITEM.match(text, end)):
                found.insert(0, (end, sense))
            heads, last = step.heads, last + 1
        return found

    def _with_defined_abbreviations(self, text: str, found: list[Mention]) -> list[Mention]:
        """Read each abbreviation that the text defines as its long form, whatever the dictionary says."""
        meanings: dict[str, dict[str, bool]] = {}
        for short, start, end in definitions(text):
            if short not in meanings:
                first, after = (bisect_left(found, place, key=_start) for place in (start - _OVERHANG, end))
                # The letters may all lie in the last words of a longer term: "chronic heart failure (HF)".
                inside = [mention for mention in found[first:after] if mention.start >= start or mention.end == end]
                meanings[short] = self._meaning(short, text[start:end], inside)
        uses = dict(_uses(text, meanings))
        if not uses:
            return found

        mentions: list[Mention] = []
        taken = reach = 0
        for (start, end), meaning in uses.items():
            while taken < len(found) and (mention := found[taken]).start < end:
                if mention.start < start or mention.end > end:
                    mentions.append(mention)
                    reach = max(reach, mention.end)
                taken += 1
            mentions += [Mention(start, end, c, nested or end <= reach, True) for c, nested in meaning.items()]
        return sorted(mentions + found[taken:], key=_start)

    def _meaning(self, short: str, long_form: str, inside: Sequence[Mention]) -> dict[str, bool]:
        """The concepts that an abbreviation stands for, and whether each is only a part of its meaning."""
        meaning: dict[str, bool] = {}
        is_known = any(mention.end - mention.start >= len(long_form) for mention in inside)
        if not is_known and (usual := self._phrases(short)) and self._is_wording_of(usual.concept, long_form):
            meaning[usual.concept] = False
        has_whole = bool(meaning)
        for mention in inside:
            is_minor = 2 * (mention.end - mention.start) < len(long_form)
            meaning.setdefault(mention.concept, mention.nested or is_minor or has_whole)
        return meaning

    def _is_wording_of(self, concept: str, long_form: str) -> bool:
        own = set(term_key(long_form).split()) - STOP_WORDS
        shared = (own.intersection(term_key(term.text).split()) for term in self.vocabulary.terms(concept))
        return any(3 * len(words) >= 2 * len(own) for words in shared)


def _split(text: str) -> tuple[list[str], list[int]]:
    """The runs of letters and digits. Run n lies from edge 2n to edge 2n + 1. A pattern would take thrice as long."""
    plain = text if text.isascii() else _OTHER_SYMBOL.sub(" ", text)
    spaced = plain.encode().translate(_SPACE_FOR_SYMBOL).decode()
    spaces = np.frombuffer(f" {spaced} ".encode("utf-32-le"), "<u4") == ord(" ")
    return spaced.split(), (spaces[1:] != spaces[:-1]).nonzero()[0].tolist()


def _start(mention: Mention) -> int:
    return mention.start


def _fitting(written: str, senses: Sequence[_Sense]) -> _Sense | None:
    """The first sense that fits the way the words are written."""
    for sense in senses:
        if sense.commas == written.count(", ") and (
            sense.capitals is None or sense.capitals == abbreviation_key(written)
        ):
            return sense
    return None


def _uses(text: str, meanings: dict[str, T]) -> Iterator[tuple[tuple[int, int], T]]:
    """Where each abbreviation, or its plural, stands as a word, in text order. The longer of two that overlap wins."""
    places = []
    for short in meanings:
        start = text.find(short)
        while start >= 0:
            end = start + len(short) + text.startswith("s", start + len(short))
            if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                places.append((start, -end, short))
            start = text.find(short, end)
    reach = 0
    for start, end, short in sorted(places):
        if start >= reach and text[max(0, start - 4) : start].lower() not in ("non-", "non "):
            reach = -end
            yield (start, reach), meanings[short]

"""Words, punctuation and sentences, as arrays. Spacing makes no difference to the tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from picodex.memo import remembered
from picodex.selector.text.wordlists import NUMBER_WORDS, WORD_LISTS
from picodex.text import STOP_WORDS, american, fold, stem

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

LONGEST_SENTENCE = 160
SHAPES = 8 + len(WORD_LISTS)
CONTENT, OPENS, CLOSES, NUMERAL = 0, 1, 2, 6  # Columns of `Tokens.shapes`.

_QUICKLY = r"[a-zA-Z]++(?=[ ,.)-])|[.,()%:;/=-]"  # The commonest tokens, which the other branches would find too.
_TOKEN = re.compile(rf"(?! )({_QUICKLY}|\d+(?:[.,·]\d+)+|(?:[^\W_]+|[\u0300-\u036f\xad])++|\S)")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")
_ABBREVIATIONS = ("vs", "al", "Dr", "No", "St", "Fig", "e.g", "i.e", "i.v", "p.o", "approx", "ca", "resp", "U.S")
_SENTENCE_END = re.compile(
    r"[.?!\n]"
    + "".join(rf"(?<!\b{re.escape(short)}\.)(?<!\b{re.escape(short)} \.)" for short in _ABBREVIATIONS)
    + r"(?:(?<=\n)(?:\n|(?![a-z]))|(?<!\n)[\"”’')\]]?\s++(?=[^\Wa-z]|[\[(\"“]|[a-z]+[A-Z0-9]))"
)
# Exports that join sections or cut them short lose the stop, but an opening word still has its capital.
_LOST_STOP = re.compile(
    r" (?=[A-Z])(?<=[a-z0-9,] )(?=(?:The|This|These|There|They|We|Our|It|In|To|Of|At|After|All|Both|No|For|When"
    r"|Patients|Subjects|Participants|Data|Results|However|Although) [a-z,\d])"
)
_LONGEST_WORD = 60
_REMEMBERED_TOKENS = 1 << 16
_LISTED = {
    key: sum((key in words) << place for place, words in enumerate(WORD_LISTS, SHAPES - len(WORD_LISTS)))
    for key in frozenset[str]().union(*WORD_LISTS)
}


def word_key(token: str) -> str:
    """What a token is looked up by: folded, in American spelling, and with a number reduced to its form."""
    token = token[:_LONGEST_WORD]
    if token[0].isdigit() and not any(map(str.isalpha, token)):
        return "0" * min(len(token), 5) if token.isdigit() else "0,000" if _THOUSANDS.fullmatch(token) else "0.0"
    return american(fold(token).replace(" ", "")) or token


def ending_key(key: str) -> str:
    """What stands for a rare word. Its last letters often give its kind: -mab, -tis, -omy."""
    if any(map(str.isdigit, key)):
        return "~0"
    return "~" if len(key) < 6 else f"~{key[-3:]}"


def stem_checksum(key: str) -> int:
    return crc32((stem(key) if key.isalnum() else key).encode(errors="replace")) >> 1


def split(text: str) -> list[str]:
    return _TOKEN.findall(text)


@dataclass(frozen=True, slots=True)
class Tokens:
    words: list[str]
    starts: Integers
    ends: Integers
    rows: Integers  # In the table of word vectors.
    stems: Integers  # Checksums, equal for the inflections of a word.
    shapes: NDArray[np.uint8]  # (tokens, SHAPES)
    sentence_bounds: Integers  # Each sentence's first token, and lastly the number of tokens.
    title_length: int

    def __len__(self) -> int:
        return len(self.words)

    def listed(self, words: frozenset[str]) -> Flags:
        """Which tokens are in this one of the word lists."""
        return self.shapes[:, SHAPES - len(WORD_LISTS) + WORD_LISTS.index(words)].view(np.bool_)

    @property
    def numeric(self) -> Flags:
        return self.shapes[:, NUMERAL].view(np.bool_) | self.listed(NUMBER_WORDS)

    def place(self, first: int, last: int) -> tuple[int, int]:
        """The characters that a range of tokens covers."""
        return self.starts.item(first), self.ends.item(last - 1)

    def sentence_of(self, token: int) -> int:
        return int(self.sentence_bounds.searchsorted(token, side="right")) - 1

    def between(self, starts: Integers | Sequence[int], ends: Integers | Sequence[int]) -> tuple[Integers, Integers]:
        """The ranges of tokens that these ranges of characters touch."""
        return self.ends.searchsorted(starts, side="right"), self.starts.searchsorted(ends)

    def coverage(self, ranges: list[tuple[int, int]]) -> Flags:
        """Which tokens lie in any of these ranges of characters."""
        covered = np.zeros(len(self), np.bool_)
        if ranges:
            for first, last in zip(*self.between(*zip(*ranges, strict=True)), strict=True):
                covered[first:last] = True
        return covered


class Tokeniser:
    """Remembers all that follows from a token alone, packed into one integer, so that a text costs no Python loop."""

    def __init__(self, keys: list[str]) -> None:
        self._key_rows = {key: row for row, key in enumerate(keys, 1)}  # Row 0 is the unknown word.
        self._codes = remembered(self._code, _REMEMBERED_TOKENS)

    def _code(self, token: str) -> int:
        key = word_key(token)
        shape = (
            (key not in STOP_WORDS and any(map(str.isalpha, key))) << CONTENT
            | (token in "([") << OPENS
            | (token in ")]") << CLOSES
            | token.istitle() << 3
            | (token.isupper() and len(token) > 1) << 4
            | (not (token.islower() or token.istitle() or token.isupper()) and token.isalpha()) << 5
            | token[0].isdigit() << NUMERAL
            | (key not in self._key_rows) << 7
        )
        row = self._key_rows.get(key) or self._key_rows.get(ending_key(key), 0)
        return stem_checksum(key) << 32 | row << 16 | _LISTED.get(key, 0) | shape

    def tokenise(self, text: str, title_end: int) -> Tokens:
        pieces = _TOKEN.split(text)
        words = pieces[1::2]
        edges = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
        starts, ends = edges[:-1:2], edges[1::2]
        codes = np.fromiter(map(self._codes, words), "<i8", len(words))
        shapes = np.unpackbits(codes.astype("<u2").view(np.uint8), bitorder="little").reshape(-1, 16)[:, :SHAPES]
        title_and_ends = [title_end, *(end.end() for end in _SENTENCE_END.finditer(text, title_end)), len(text)]
        breaks = sorted([*title_and_ends, *(found.end() for found in _LOST_STOP.finditer(text, title_end))])
        firsts = starts.searchsorted(breaks).tolist()
        bounds = [
            cut
            for first, last in zip([0, *firsts], firsts, strict=False)
            for cut in range(first, last, LONGEST_SENTENCE)
        ]
        return Tokens(
            words, starts, ends, codes >> 16 & 0xFFFF, codes >> 32, shapes, np.array([*bounds, len(words)]), firsts[0]
        )

"""Whole numbers in a text, in digits or in words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from picodex.selector.text.tokens import Flags, Tokens
from picodex.selector.text.wordlists import NUMBERS

_PARTED_NUMBER = re.compile(r"\d{1,3} \d{3}|\d , \d{3}")


class Number(NamedTuple):
    value: int  # 0 if the tokens are no whole number.
    first: int
    last: int  # The token after it.


def numbers_among(tokens: Tokens, wanted: Flags) -> Iterator[Number]:
    """The whole numbers above zero that have a wanted token, in order."""
    read_to = 0
    for place in np.flatnonzero(wanted & tokens.numeric).tolist():
        if place >= read_to and (number := number_at(tokens.words, place)).value:
            read_to = number.last
            yield number


def number_at(words: list[str], place: int) -> Number:
    def is_part(at: int) -> bool:
        return 0 <= at < len(words) and words[at].lower() in NUMBERS

    def joins(at: int) -> bool:
        if any(words[max(start, 0) : start + 3] == ["-", "and", "-"] for start in range(at - 2, at + 1)):
            return "hundred" in [word.lower() for word in words[max(at - 3, 0) : at]]
        if not (is_part(at - 1) and is_part(at + 1)):
            return False
        return words[at] in "-‐" or (words[at] == "and" and NUMBERS[words[at - 1].lower()] >= 100)

    if not is_part(place):
        return _digits_at(words, place)
    first = place
    while place - first < 10 and (is_part(first - 1) or joins(first - 1)):
        first -= 1
    thousands = rest = 0
    last = first
    while last < first + 12 and (is_part(last) or joins(last)):
        value = NUMBERS.get(words[last].lower(), 0)
        if value == 1000:
            thousands, rest = (rest or 1) * value, 0
        else:
            rest = (rest or 1) * value if value == 100 else rest + value
        last += 1
    return Number(thousands + rest, first, last)


def _digits_at(words: list[str], place: int) -> Number:
    """Journals and exports also part thousands as "12 345" and "12, 345"."""
    for first, last in ((place - 2, place + 1), (place - 1, place + 1), (place, place + 3), (place, place + 2)):
        if first >= 0 and last <= len(words) and _PARTED_NUMBER.fullmatch(" ".join(words[first:last])):
            return Number(int(words[first] + words[last - 1]), first, last)
    digits = words[place].replace(",", "")
    return Number(int(digits) if digits.isdecimal() and len(digits) < 9 else 0, place, place + 1)

"""What is said about a strategy, and where in it."""

from enum import StrEnum

from msgspec import Struct

from picodex.errors import UsageError


class Place(Struct, frozen=True):
    """`line` is the strategy's own number. `row` and `column` count in the text as given, from 1."""

    line: int
    row: int
    column: int

    def __str__(self) -> str:
        row = "" if self.row == self.line else f" (row {self.row} of the text)"
        return f"line {self.line}, column {self.column}{row}"


class Topic(StrEnum):
    """The elements of the PRESS 2015 checklist that a program can judge, and what the index lacks."""

    OPERATORS = "operators"
    HEADINGS = "headings"
    WORDS = "words"
    SYNTAX = "syntax"
    LIMITS = "limits"
    COVERAGE = "coverage"


class Notice(Struct, frozen=True):
    """A warning. `code` names its kind, and stays the same from release to release."""

    code: str
    topic: Topic
    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class StrategyError(UsageError):
    """The strategy cannot be run as it is written."""

    def __init__(self, place: Place, reason: str) -> None:
        super().__init__(place, reason)
        self.place, self.reason = place, reason

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


def in_order(notices: list[Notice]) -> tuple[Notice, ...]:
    """Without repeats; those about the whole strategy first, then line by line."""
    distinct = dict.fromkeys(notices)
    return tuple(sorted(distinct, key=lambda n: (n.place.line, n.place.row, n.place.column) if n.place else ()))


def excerpt(text: str, most: int = 60) -> str:
    """A user's words in quotes, short enough for a message."""
    shown = " ".join(text.split()).strip('"')
    return f'"{shown}"' if len(shown) <= most else f'"{shown[: most - 3]}..."'


def listed(numbers: list[int]) -> str:
    """Rising numbers, with runs joined: "1-4, 7"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ", ".join("-".join(map(str, run)) for run in runs)

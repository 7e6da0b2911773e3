"""What reviewers decide, and how a review is set up."""

from enum import StrEnum
from typing import TypeVar

from msgspec import Struct

from picodex.errors import UsageError

NOT_RETRIEVED = "not retrieved"  # As the reason for excluding a full text, PRISMA counts it in a box of its own.
MAX_REASON, MAX_REVIEWER, MAX_CRITERIA, MAX_REASONS = 1_000, 100, 100_000, 100

Choice = TypeVar("Choice", bound=StrEnum)


class Decision(StrEnum):
    INCLUDE = "include"
    EXCLUDE = "exclude"
    UNSURE = "unsure"


class Stage(StrEnum):
    ABSTRACT = "abstract"
    FULL_TEXT = "full-text"


class Vote(Struct, frozen=True, kw_only=True):
    """One reviewer's decision on one record, which had this id, title and these other ids at the time."""

    number: int = 0  # Its place in the log.
    time: str = ""
    id: str
    title: str
    other_ids: tuple[str, ...] = ()
    decision: Decision
    stage: Stage = Stage.ABSTRACT
    reason: str = ""
    reviewer: str = ""
    ruling: bool = False  # It overrides the votes before it.
    imported_from: str = ""  # A file's name, and the place in it.
    request: str = ""  # Shared by the votes that were cast in one step.

    def replaces(self, earlier: "Vote") -> bool:
        """Of two votes on what is now one record, the later does not always stand for both.

        It does not if their records were merged only afterwards, or if they are two lines of other tools' files, which
        may be about two duplicates. Were they to disagree, an included trial would be lost unseen.
        """
        if earlier.id != self.id and earlier.id not in self.other_ids:
            return False
        if self.ruling or earlier.reviewer != self.reviewer:
            return self.ruling
        return self.imported_from in ("", earlier.imported_from) or (
            self.reviewer != "" and self.request != earlier.request
        )


class Settings(Struct, frozen=True, kw_only=True):
    criteria: str = ""
    reasons: tuple[str, ...] = ()  # For excluding, offered to the reviewers.
    divided: bool = False  # The reviewers share out the records, and do not each read them all.
    updated_after: int = 0  # The last vote of the review's previous version, if this is an update.


def one_of(kind: type[Choice], value: str) -> Choice:
    try:
        return kind(str(value).lower())
    except ValueError:
        raise UsageError(f"{str(value)[:40]!r} is not a {kind.__name__.lower()}; say {' or '.join(kind)}.") from None


def limited(name: str, text: str, most: int) -> str:
    if len(text) > most:
        raise UsageError(f"The {name} has {len(text):,} characters, and the limit is {most:,}.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"The {name} is not valid text; check the terminal's encoding.") from None
    return text.strip()


def reviewer_name(name: str) -> str:
    return " ".join(limited("reviewer's name", name, MAX_REVIEWER).split())

"""Where a record stands, given all the votes on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from msgspec.structs import replace

from picodex.review.screening.votes import Decision, Stage, Vote


class Result(StrEnum):
    """What the votes at one stage come to."""

    INCLUDED = "included"
    EXCLUDED = "excluded"
    UNSURE = "unsure"
    CONFLICT = "conflict"
    UNDECIDED = "undecided"


RESULTS = {Decision.INCLUDE: Result.INCLUDED, Decision.EXCLUDE: Result.EXCLUDED, Decision.UNSURE: Result.UNSURE}


@dataclass(frozen=True, slots=True)
class Standing:
    """`id` is the record's id now, or its last one if it is `gone` from the index."""

    id: str
    gone: bool
    votes: Sequence[Vote]  # All of them, the oldest first.
    counted: dict[Stage, list[Vote]]  # Those that no later one has replaced.
    abstract: Result
    full_text: Result

    @property
    def title(self) -> str:
        return self.votes[-1].title

    @property
    def passed(self) -> bool:
        """Its full text is to be read."""
        return self.abstract in (Result.INCLUDED, Result.UNSURE)

    @property
    def relevant(self) -> bool:
        """Someone holds that its abstract may qualify."""
        return self.abstract is not Result.EXCLUDED

    @property
    def stage(self) -> Stage:
        """The last stage at which it has a result."""
        return Stage.ABSTRACT if self.full_text is Result.UNDECIDED else Stage.FULL_TEXT

    def result(self, stage: Stage | None = None) -> Result:
        return self.abstract if (stage or self.stage) is Stage.ABSTRACT else self.full_text

    def reason(self, stage: Stage | None = None) -> str:
        """The latest that was given."""
        return next((vote.reason for vote in reversed(self.counted[stage or self.stage]) if vote.reason), "")


def standing_of(name: str, votes: Sequence[Vote], *, gone: bool = False) -> Standing:
    """A vote replaces its reviewer's earlier one, and a ruling replaces everyone's.

    Whoever votes on a full text has passed the abstract, and whoever excludes an abstract takes back such a vote.
    """
    abstract: list[Vote] = []
    full_text: list[Vote] = []
    for vote in votes:
        if vote.stage is Stage.ABSTRACT:
            abstract = [*_left_by(vote, abstract), vote]
            if vote.decision is Decision.EXCLUDE:
                full_text = _left_by(vote, full_text)
        else:
            passed = replace(vote, stage=Stage.ABSTRACT, decision=Decision.INCLUDE, reason="")
            abstract, full_text = [*_left_by(vote, abstract), passed], [*_left_by(vote, full_text), vote]
    decisions = {vote.decision for vote in abstract}
    # To be unsure of an abstract is to want its full text, so that is no conflict with including it.
    first = Result.INCLUDED if decisions == {Decision.INCLUDE, Decision.UNSURE} else _result(decisions)
    second = Result.UNDECIDED if first is Result.CONFLICT else _result({vote.decision for vote in full_text})
    return Standing(name, gone, votes, {Stage.ABSTRACT: abstract, Stage.FULL_TEXT: full_text}, first, second)


def _left_by(vote: Vote, earlier: Iterable[Vote]) -> list[Vote]:
    return [one for one in earlier if not vote.replaces(one)]


def _result(decisions: set[Decision]) -> Result:
    return Result.CONFLICT if len(decisions) > 1 else RESULTS[decisions.pop()] if decisions else Result.UNDECIDED


def known_to(reviewer: str, votes: Sequence[Vote]) -> list[Vote]:
    """What an independent reviewer may know of one record's votes: their own, and those that need no other opinion."""

    def is_settled(vote: Vote) -> bool:
        is_handed_over = bool(vote.imported_from) and not vote.reviewer
        others = {other.reviewer for other in votes if other.stage is vote.stage} - {reviewer}
        return vote.ruling or is_handed_over or len(others) > 1

    return [vote for vote in votes if vote.reviewer == reviewer or is_settled(vote)]

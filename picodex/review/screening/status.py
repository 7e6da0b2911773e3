"""How far a review has come, how well its reviewers agree, and whether it may stop."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Terms
from picodex.review.screening import stopping
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Result, Standing
from picodex.review.screening.votes import Decision, Settings, Stage, Vote


class StageCounts(Struct, frozen=True):
    included: int
    excluded: int
    unsure: int
    conflict: int
    undecided: int


class Agreement(Struct, frozen=True):
    """Between two reviewers, on the records that both have decided."""

    stage: Stage
    reviewers: tuple[str, str]
    records: int
    agreed: int
    kappa: float | None  # Cohen's. It is not defined if both always said the same one thing.


class Conflict(Struct, frozen=True):
    id: str
    title: str
    stage: Stage
    votes: list[Vote]


class Flag(Struct, frozen=True):
    """What has happened to a record that has not been excluded."""

    id: str
    title: str
    event: str


class ScreeningStatus(Struct, frozen=True):
    name: str
    settings: Settings
    records: int  # That the review draws on.
    closed: bool  # They are few enough for the stopping test.
    screened: int
    abstract: StageCounts
    full_text: StageCounts
    reviewers: dict[str, int]  # How many records each has decided. The unnamed reviewer is "".
    agreement: list[Agreement]
    conflicts: list[Conflict]
    flags: list[Flag]
    curve: list[int]  # How many records had been read when each relevant one was found.
    may_stop: bool
    p_value: float | None  # Only for a closed set.
    estimated_left: int | None  # Only for an open one.
    advice: str
    unread_matches: int | None  # Only for a question on an open index, where most undecided records do not match it.
    is_own: bool  # The counts leave out decisions of others, which this reviewer may not see.


def status_of(review: Review, arrivals: Mapping[str, int], latest: int, reviewer: str = "") -> ScreeningStatus:
    """With a `reviewer`, the counts and the advice rest on what that reviewer may know."""
    scope, seen = review.scope, review.seen_by(reviewer)
    present = tuple(standing.id for standing in seen if not standing.gone)
    unread = scope.size - review.snapshot.count(And((Terms(Key.ID, present), scope.plan)))
    abstracts = Counter(standing.abstract for standing in seen) + Counter({Result.UNDECIDED: unread})
    full_texts = Counter(standing.full_text for standing in seen if standing.passed)
    full_texts[Result.UNDECIDED] = len(awaiting_full_text(review, reviewer))
    if scope.ids is None:
        p, left = None, stopping.estimated_left([s.relevant for s in seen if not s.votes[0].imported_from])
    else:
        p, left = stopping.p_value(seen, scope.ids, arrivals, latest), None
    matches = None
    if scope.ids is None and scope.saved.question:
        matches = review.snapshot.count(And((review.identified(), Not(Terms(Key.ID, present)))))
    may_stop = not unread or (p is not None and p < stopping.SIGNIFICANCE)
    return ScreeningStatus(
        scope.saved.name,
        review.settings,
        scope.size,
        scope.ids is not None,
        len(seen),
        StageCounts(**{str(result): abstracts[result] for result in Result}),
        StageCounts(**{str(result): full_texts[result] for result in Result}),
        Counter(name for standing in review.standings for name in sorted({vote.reviewer for vote in standing.votes})),
        [found for stage in Stage for found in _agreements(review.standings, stage)],
        [
            Conflict(standing.id, standing.title, standing.stage, standing.counted[standing.stage])
            for standing in review.standings
            if standing.result() is Result.CONFLICT
        ],
        _flags(review, [standing for standing in seen if standing.result() is not Result.EXCLUDED]),
        [read for read, standing in enumerate(seen, 1) if standing.relevant],
        may_stop,
        p,
        left,
        _advice(unread, may_stop, p, left),
        matches,
        sum(len(standing.votes) for standing in seen) < len(review.votes),
    )


def awaiting_full_text(review: Review, reviewer: str) -> list[Standing]:
    """The records whose abstracts have passed and whose full text the reviewer has yet to judge, the surest first."""
    done = {standing.id for standing in review.seen_by(reviewer) if standing.counted[Stage.FULL_TEXT]}
    waiting = [standing for standing in review.standings if standing.passed and standing.id not in done]
    return sorted(waiting, key=lambda standing: standing.abstract is Result.UNSURE)


def _agreements(standings: Sequence[Standing], stage: Stage) -> Iterator[Agreement]:
    pairs: dict[tuple[str, str], list[tuple[Decision, Decision]]] = defaultdict(list)
    for standing in standings:
        # Reversed, so that each reviewer's first vote counts: later ones may come after a discussion.
        said = {v.reviewer: v.decision for v in reversed(standing.votes) if v.stage is stage and not v.ruling}
        if stage is Stage.ABSTRACT:
            said = {name: Decision.INCLUDE if it is Decision.UNSURE else it for name, it in said.items()}
        for one, other in combinations(sorted(said), 2):
            pairs[one, other].append((said[one], said[other]))
    for reviewers, decisions in sorted(pairs.items()):
        count, agreed = len(decisions), sum(one is other for one, other in decisions)
        ones, others = map(Counter, zip(*decisions, strict=True))
        by_chance = sum(ones[decision] * others[decision] for decision in Decision)
        kappa = (agreed * count - by_chance) / (count**2 - by_chance) if by_chance < count**2 else None
        yield Agreement(stage, reviewers, count, agreed, kappa)


def _flags(review: Review, kept: Sequence[Standing]) -> list[Flag]:
    ids = tuple(standing.id for standing in kept)
    retracted = set(review.snapshot.ids(And((Terms(Key.ID, ids), Terms(Key.HAS, ("retraction",))))))
    return [
        Flag(standing.id, standing.title, "no longer in the index" if standing.gone else "retracted")
        for standing in kept
        if standing.gone or standing.id in retracted
    ]


def _advice(unread: int, may_stop: bool, p: float | None, left: int | None) -> str:
    target = f"{stopping.RECALL_PERCENT}% of the relevant records"
    if not unread:
        return "Every abstract has been screened."
    if p is not None:
        if may_stop:
            return f"You may stop. The test shows that you have found {target} in this set (p = {p:.3f})."
        needed = f"it must be under {stopping.SIGNIFICANCE}"
        return f"Go on. The test cannot yet show that you have found {target} (p = {p:.3f}; {needed})."
    too_large = "There are too many records for a test of recall."
    if left is None:
        return f"Go on. {too_large} An estimate of what is left comes when more have been read."
    return f"{too_large} By a rough estimate, the number of relevant records left is about {left:,}."

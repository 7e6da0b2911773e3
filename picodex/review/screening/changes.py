"""The ways in which a review's log grows. Each is one transaction."""

from collections.abc import Sequence
from uuid import uuid4

from msgspec.structs import replace

from picodex.errors import NotFoundError, UsageError
from picodex.records import Record
from picodex.review.screening.imports import Gathered, Imported, is_known
from picodex.review.screening.log import Transaction
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Standing
from picodex.review.screening.votes import MAX_CRITERIA, MAX_REASON, MAX_REASONS, Settings, Vote, limited


def cast(log: Transaction, votes: Sequence[tuple[Vote, Record]], request: str) -> list[Vote]:
    """A `request` that comes again, as it may after a cut connection, gets the same answer and adds nothing."""
    if not (earlier := log.votes_of(request) if request else []):
        return log.add(((_spelt(log, vote), record) for vote, record in votes), request or uuid4().hex)
    said = [[(v.decision, v.stage, v.reason, v.ruling) for v in some] for some in (earlier, [v for v, _ in votes])]
    if said[0] != said[1] or any(
        old.id not in (new.id, *new.other_ids) for old, (new, _) in zip(earlier, votes, strict=True)
    ):
        raise UsageError("That request key was used for another decision; give each decision its own.")
    return earlier


def _spelt(log: Transaction, vote: Vote) -> Vote:
    return replace(vote, reviewer=log.spelling(vote.reviewer))


def take_over(log: Transaction, review: Review, gathered: Gathered) -> Imported:
    earlier = {standing.id: standing.votes for standing in review.standings if not standing.gone}
    votes = [(_spelt(log, vote), record) for vote, record in gathered.votes]
    new = [(vote, record) for vote, record in votes if not is_known(vote, earlier.get(vote.id, ()))]
    log.add(new, uuid4().hex)
    return Imported(len(new), len(votes) - len(new), gathered.undecided, gathered.unplaced)


def latest_step(votes: Sequence[Vote], reviewer: str) -> list[Vote]:
    """The votes of the reviewer's last decision or, for the unnamed reviewer, of a later import."""
    own = [vote for vote in votes if vote.reviewer == reviewer or (vote.imported_from and not reviewer)]
    if not own:
        raise NotFoundError(f"{reviewer or 'The unnamed reviewer'} has no decision to undo.")
    return [vote for vote in votes if vote.request == own[-1].request]


def latest_vote(standing: Standing | None, reviewer: str) -> list[Vote]:
    if not (own := [vote for vote in standing.votes if vote.reviewer == reviewer] if standing else []):
        raise NotFoundError(f"{reviewer or 'The unnamed reviewer'} has no decision on that record to undo.")
    return own[-1:]


def configure(log: Transaction, criteria: str | None, reasons: Sequence[str] | None, divided: bool | None) -> Settings:
    settings = log.settings()
    if criteria is not None:
        settings = replace(settings, criteria=limited("text of the criteria", criteria, MAX_CRITERIA))
    if reasons is not None:
        if len(reasons) > MAX_REASONS:
            raise UsageError(f"There are {len(reasons):,} reasons, and the limit is {MAX_REASONS}.")
        checked = (limited("reason", reason, MAX_REASON) for reason in reasons)
        settings = replace(settings, reasons=tuple(dict.fromkeys(filter(None, checked))))
    if divided is not None:
        settings = replace(settings, divided=divided)
    log.put_settings(settings)
    return settings


def start_update(log: Transaction) -> Settings:
    if not log.votes():
        raise UsageError("The review has no decisions yet; screen or import its previous version first.")
    log.put_settings(settings := replace(log.settings(), updated_after=log.last_number()))
    return settings


def undo_update(log: Transaction) -> Settings:
    """Go back to the update before it, if there is one that was not itself taken back."""
    begun = [0]
    for past in log.past_settings():
        begun = [*(marker for marker in begun if marker < past.updated_after), past.updated_after]
    if len(begun) == 1:
        raise UsageError("No update of this review has been begun.")
    log.put_settings(settings := replace(log.settings(), updated_after=begun[-2]))
    return settings

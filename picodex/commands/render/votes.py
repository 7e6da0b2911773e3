"""A review's decisions and status as lines of text."""

from collections.abc import Iterator

from picodex.api.screening import ScreeningStatus, Settings, StageCounts, Vote

_CURVE_STEPS, _CURVE_WIDTH = 10, 40


def _said(vote: Vote) -> str:
    details = (vote.stage, vote.reason, vote.reviewer, vote.imported_from, "a ruling" if vote.ruling else "")
    return " ".join(f"{vote.decision} ({'; '.join(filter(None, details))})".split())


def vote_line(vote: Vote) -> str:
    return f"{vote.id}  {_said(vote)}  {vote.title}"


def settings_lines(settings: Settings) -> Iterator[str]:
    yield f"Inclusion criteria: {settings.criteria or 'none given'}"
    yield f"Reasons for excluding: {'; '.join(settings.reasons) or 'none given'}"
    yield f"Named reviewers {'share out the records' if settings.divided else 'screen independently'}."


def _counts(counts: StageCounts) -> str:
    return (
        f"{counts.included:,} included, {counts.excluded:,} excluded, {counts.unsure:,} unsure, "
        f"{counts.conflict:,} in conflict, {counts.undecided:,} undecided."
    )


def status_lines(status: ScreeningStatus) -> Iterator[str]:
    yield f"The review {status.name} draws on {status.records:,} records."
    if status.is_own:
        yield "These counts are your own. They leave out what the other reviewers have decided."
    yield f"Abstracts: {_counts(status.abstract)}"
    if status.unread_matches is not None:
        yield f"Undecided records that match the question: {status.unread_matches:,}."
    yield f"Full texts: {_counts(status.full_text)}"
    if any(status.reviewers):
        each = (f"{name or 'the unnamed reviewer'} {count:,}" for name, count in status.reviewers.items())
        yield f"Records decided: {', '.join(each)}."
    for one in status.agreement:
        names = " and ".join(name or "the unnamed reviewer" for name in one.reviewers)
        kappa = "not defined" if one.kappa is None else f"{one.kappa:.2f}"
        yield f"At the {one.stage} stage, {names} agreed on {one.agreed:,} of {one.records:,} records (kappa {kappa})."
    for conflict in status.conflicts:
        yield f"Conflict: {conflict.id}  {conflict.title}"
        yield from (f"  {_said(vote)}" for vote in conflict.votes)
    yield from (f"Warning: {flag.id} is {flag.event}: {flag.title}" for flag in status.flags)
    if status.screened >= 2 * _CURVE_STEPS and status.curve:
        yield from _curve(status.curve, status.screened)
    yield status.advice


def _curve(found_at: list[int], screened: int) -> Iterator[str]:
    yield "\n   Read  Found"
    for step in range(1, _CURVE_STEPS + 1):
        read = screened * step // _CURVE_STEPS
        found = sum(place <= read for place in found_at)
        yield f"{read:>7,}{found:>7,}  {'#' * (_CURVE_WIDTH * found // len(found_at))}"
    yield ""

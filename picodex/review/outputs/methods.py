"""How a review's records were screened, for the report (PRISMA 2020, item 8)."""

from collections.abc import Iterator, Sequence

from picodex.review.outputs import markdown
from picodex.review.screening import stopping
from picodex.review.screening.status import ScreeningStatus
from picodex.review.screening.votes import Settings, Vote

_ORDER = (
    "picodex offered the records in order of likely relevance. The order came from the search and from a linear model "
    "of each record's title, abstract and automatic annotations, which was fitted again to the decisions so far "
    "whenever records were asked for. Every decision was made by a person."
)
_RULE = (
    "The stopping rule for a closed set of records is the hypergeometric test of Callaghan and Müller-Hansen (Syst Rev "
    f"2020;9:273), for a recall of {stopping.RECALL_PERCENT}% at p < {stopping.SIGNIFICANCE}."
)


def screening_method(votes: Sequence[Vote], settings: Settings, status: ScreeningStatus | None) -> str:
    """Without a `status`, which needs the index, it has no counts and no result of the test."""
    paragraphs = [" ".join(_process(votes, settings)), _RULE]
    if status:
        paragraphs[-1] += f" {_stop(status)}"
        paragraphs += _results(status)
    if settings.criteria:
        paragraphs += ["The inclusion criteria were:", markdown.code(settings.criteria)]
    return "\n\n".join(paragraphs)


def _process(votes: Sequence[Vote], settings: Settings) -> Iterator[str]:
    if screened := [vote for vote in votes if not vote.imported_from]:
        first, last = screened[0].time[:10], screened[-1].time[:10]
        days = f"on {first}" if first == last else f"from {first} to {last}"
        yield f"Records were screened {days}. {_ORDER}"
    if imported := len(votes) - len(screened):
        yield f"Decisions that were made elsewhere and imported: {imported:,}."
    if len({vote.reviewer for vote in screened if not vote.ruling}) > 1:
        yield (
            "The reviewers divided the records between them."
            if settings.divided
            else "The reviewers screened independently, each in an order learnt without the other's decisions."
        )
    if rulings := sum(vote.ruling for vote in votes):
        yield f"Conflicts that were settled by a ruling: {rulings:,}."


def _stop(status: ScreeningStatus) -> str:
    unread = status.abstract.undecided
    if not unread:
        return f"It was not needed, since all {status.records:,} records were screened."
    extent = f"{unread:,} of {status.records:,} records were never read"
    if status.p_value is None:
        return f"**It could not be applied to so large a set, and no level of recall is claimed.** {extent}."
    outcome = "It was met" if status.may_stop else "**It has not been met**"
    return f"{outcome} (p = {status.p_value:.3f}), and {extent}. The test says nothing of records outside this set."


def _results(status: ScreeningStatus) -> Iterator[str]:
    stages = {"Title and abstract": status.abstract, "Full text": status.full_text}
    yield markdown.table(
        ("Stage", "Included", "Excluded", "Unsure", "In conflict", "Undecided"),
        ((name, n.included, n.excluded, n.unsure, n.conflict, n.undecided) for name, n in stages.items()),
    )
    yield markdown.table(
        ("Reviewer", "Records decided"), ((name or "Unnamed", n) for name, n in status.reviewers.items())
    )
    if status.agreement:
        rows = (
            (" and ".join(name or "Unnamed" for name in one.reviewers), one.stage, one.records, one.agreed, kappa)
            for one in status.agreement
            for kappa in ["not defined" if one.kappa is None else f"{one.kappa:.2f}"]
        )
        yield markdown.table(("Reviewers", "Stage", "Records decided by both", "Agreed", "Cohen's kappa"), rows)
    if status.flags:
        yield markdown.bullets(f"Record {flag.id} is {flag.event}: {flag.title}" for flag in status.flags)

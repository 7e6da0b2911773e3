"""The counts of a PRISMA 2020 flow diagram (Page et al., BMJ 2021;372:n71)."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, And, Not, Or, Plan, Terms
from picodex.engine.protocol import MOST_TALLIED, Snapshot
from picodex.indexer.duplicates import audit
from picodex.indexer.studies.grouping import studies_of
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Result, Standing
from picodex.review.screening.votes import NOT_RETRIEVED, Stage

REGISTERS = ("ClinicalTrials.gov", "WHO ICTRP", "ISRCTN")
_GONE = "No longer in the index"


class Flow(Struct, frozen=True, kw_only=True):
    """Each of `identified`, `screened`, `sought` and `assessed` is the sum of the counts below it, up to the next."""

    databases: dict[str, int]
    registers: dict[str, int]
    beyond_search: int  # Records that the search did not match: known trials, and those that the learner offered.

    identified: int
    duplicates: int
    removed: int  # From the index: by the user, by their source, or as clearly no trials.
    screened_before: int  # For the review's previous version.
    never_read: int

    screened: int
    excluded: int
    in_conflict: int

    sought: int
    not_retrieved: int
    not_yet_assessed: int

    assessed: int
    excluded_reports: dict[str, int]  # By reason.
    awaiting_classification: int  # The reviewers are unsure of the full text, or disagree.
    new_reports: int

    new_studies: int
    is_update: bool
    previous_reports: int
    previous_studies: int
    total_reports: int
    total_studies: int


def flow_of(review: Review) -> Flow:
    snapshot, scope, marker = review.snapshot, review.scope, review.settings.updated_after
    searched = review.identified()
    decided = Terms(Key.ID, tuple(standing.id for standing in review.standings if not standing.gone))
    found = Or((searched, decided))
    records, beyond, everything = snapshot.counts([found, And((decided, Not(searched))), EVERYTHING])
    sources, removed = (
        _whole_index(snapshot) if records == everything and scope.saved.question else (_copies(snapshot, found), 0)
    )
    # A record that was screened and has since left the index stays in the diagram.
    gone = sum(standing.gone for standing in review.standings)
    sources[_GONE], removed = max(gone - removed, 0), max(removed - gone, 0)

    earlier = [s for s in review.standings if s.votes[-1].number <= marker and _is_concluded(s)]
    current = [s for s in review.standings if s.votes[-1].number > marker or not _is_concluded(s)]
    abstracts = Counter(standing.abstract for standing in current)
    sought = [standing for standing in current if standing.passed]
    full_texts = Counter(standing.full_text for standing in sought)
    reasons = _reasons((s for s in sought if s.full_text is Result.EXCLUDED), review.settings.reasons)
    not_retrieved = reasons.pop(NOT_RETRIEVED.capitalize(), 0)
    old, new = ([s for s in some if s.full_text is Result.INCLUDED] for some in (earlier, current))
    old_studies, all_studies = _count_studies(snapshot, old), _count_studies(snapshot, [*old, *new])
    return Flow(
        databases={name: count for name, count in sources.most_common() if count and name not in REGISTERS},
        registers={name: count for name, count in sources.most_common() if count and name in REGISTERS},
        beyond_search=beyond,
        identified=sources.total(),
        duplicates=sources.total() - removed - records - gone,
        removed=removed,
        screened_before=len(earlier),
        never_read=records - len(decided.values),
        screened=len(current),
        excluded=abstracts[Result.EXCLUDED],
        in_conflict=abstracts[Result.CONFLICT],
        sought=len(sought),
        not_retrieved=not_retrieved,
        not_yet_assessed=full_texts[Result.UNDECIDED],
        assessed=len(sought) - not_retrieved - full_texts[Result.UNDECIDED],
        excluded_reports=reasons,
        awaiting_classification=full_texts[Result.UNSURE] + full_texts[Result.CONFLICT],
        new_reports=len(new),
        new_studies=all_studies - old_studies,
        is_update=marker > 0,
        previous_reports=len(old),
        previous_studies=old_studies,
        total_reports=len(old) + len(new),
        total_studies=all_studies,
    )


def _is_concluded(standing: Standing) -> bool:
    return standing.result() is Result.EXCLUDED or standing.full_text is Result.INCLUDED


def _whole_index(snapshot: Snapshot) -> tuple[Counter[str], int]:
    """As many from each source as its files held, and how many of those were removed."""
    counts = audit.counts(snapshot)
    return Counter({source.name: source.identified for source in counts.sources}), counts.removed


def _copies(snapshot: Snapshot, plan: Plan) -> Counter[str]:
    """How often each source gave the plan's records."""
    given = Counter(snapshot.tally(plan, Key.SOURCE, MOST_TALLIED))
    for merged in audit.merges(snapshot, within=plan):
        given.subtract({copy.sources[0] for copy in merged.copies})
        for copy in merged.copies:
            given[copy.sources[0]] += copy.times
    return given


def _reasons(excluded: Iterable[Standing], listed: Sequence[str]) -> dict[str, int]:
    """The commonest first. Those that differ only in case or spacing are one."""
    spellings = {NOT_RETRIEVED: NOT_RETRIEVED.capitalize()}
    given = (" ".join(_without_note(s.reason(Stage.FULL_TEXT), listed).split()) or "No reason given" for s in excluded)
    return dict(Counter(spellings.setdefault(reason.casefold(), reason) for reason in given).most_common())


def _without_note(reason: str, listed: Sequence[str]) -> str:
    """What follows a colon is a note on that one report, unless it is part of one of the review's own reasons."""
    chosen = (one for one in listed if f"{reason}: ".startswith(f"{one}: "))
    return max(chosen, key=len, default=reason.partition(": ")[0])


def _count_studies(snapshot: Snapshot, reports: list[Standing]) -> int:
    studies = studies_of(snapshot, [report.id for report in reports if not report.gone])
    return len({study.name for study in studies.values()}) + sum(report.gone for report in reports)

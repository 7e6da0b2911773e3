"""A question's answer. Python, the command line and HTTP all take theirs from here, so they cannot disagree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from picodex.api.export import Row, hit_row
from picodex.api.studies import stored_rows, with_studies
from picodex.errors import UsageError
from picodex.indexer.studies.grouping import Study, studies_of
from picodex.query.explain import summary
from picodex.query.explain.reasons import reasons
from picodex.query.explain.summary import Account, Reach, Verdict
from picodex.query.explain.wordings import OtherWordings, other_wordings
from picodex.query.facets import Count, EvidenceMap, evidence_map, facet_counts, participant_counts
from picodex.query.hits import Hit, Reason
from picodex.query.search import Search
from picodex.query.terms import How, Link, Term, Use

__all__ = [
    "Account",
    "Answer",
    "Count",
    "EvidenceMap",
    "How",
    "Link",
    "OtherWordings",
    "Reach",
    "Reason",
    "Results",
    "Term",
    "Use",
    "Verdict",
]


@dataclass(frozen=True)
class Results:
    """One page of a ranked list. `account` and `facets` describe the whole result."""

    account: Account
    hits: list[Hit]
    reasons: dict[str, list[Reason]]  # By record id, when an explanation was asked for.
    studies: dict[str, Study]  # By record id, likewise.
    facets: dict[str, list[Count]]
    has_more: bool


class Answer:
    """It is valid while its view is open, and each part is worked out when it is asked for."""

    def __init__(self, search: Search) -> None:
        self._search = search

    @property
    def terms(self) -> tuple[Term, ...]:
        return self._search.understanding.terms

    @cached_property
    def account(self) -> Account:
        return summary.account(self._search)

    def page(
        self, limit: int, offset: int = 0, *, skip: Collection[str] = (), explain: bool = False, facets: int = 0
    ) -> Results:
        """The best hits but those with an id in `skip`. `facets` is the number of concepts to count in each role."""
        if limit < 1 or offset < 0:
            raise UsageError("The limit must be 1 or more, and the offset 0 or more.")
        found = list(self._search.hits(limit + 1, offset, skip))
        explained = found[:limit] if explain else []
        return Results(
            self.account,
            found[:limit],
            {hit.id: self.reasons(hit) for hit in explained},
            studies_of(self._search.snapshot, [hit.id for hit in explained]),
            facet_counts(self._search, facets) if facets else {},
            len(found) > limit,
        )

    def hits(self, limit: int | None = None) -> Iterator[Hit]:
        """The best first. With no limit, they are the whole result."""
        return self._search.hits(limit)

    def ids(self, limit: int | None = None) -> Iterator[str]:
        """Those of `hits`, without reading any record."""
        return (match.id for match in self._search.ranked(limit))

    def reasons(self, hit: Hit) -> list[Reason]:
        return reasons(self._search, hit.record, hit.annotation)

    def rows(
        self, limit: int | None = None, *, explain: bool = False, by_study: bool = False, **columns: object
    ) -> Iterator[Row]:
        """The hits as rows to export, in order or with each study's together."""
        if explain:
            rows = (hit_row(hit, **columns, explanation=self.reasons(hit)) for hit in self.hits(limit))
            return with_studies(self._search.snapshot, rows, by_study=by_study)
        hits = self._search.stored_hits(limit)
        stored = ((entry, {**columns, "score": score, "match": kind}) for entry, score, kind in hits)
        return stored_rows(self._search.snapshot, stored, by_study=by_study)

    def counts(self, concepts: int = 10) -> dict[str, list[Count]]:
        """The whole result by design, year, sample size, age and sex, and by the commonest concepts of each role."""
        return facet_counts(self._search, concepts) | participant_counts(self._search)

    def wordings(self) -> list[OtherWordings]:
        return other_wordings(self._search)

    def evidence_map(self, interventions: int = 12, outcomes: int = 10) -> EvidenceMap:
        return evidence_map(self._search, interventions, outcomes)

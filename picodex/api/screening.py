"""Screening a saved search's records, and what a review publishes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from msgspec import json
from msgspec.structs import replace

from picodex.api.export import row
from picodex.api.search import Index, View
from picodex.api.studies import with_studies
from picodex.entries import Entry
from picodex.errors import NotFoundError, UsageError
from picodex.formats import Row, input_files, read, read_bytes
from picodex.query.explain.reasons import reasons
from picodex.query.hits import Hit, MatchKind, Reason
from picodex.query.search import fetch
from picodex.records import Reading
from picodex.review.deliveries import other_ids
from picodex.review.outputs.flow import Flow, flow_of
from picodex.review.outputs.flow_svg import flow_svg
from picodex.review.outputs.flow_template import flow_csv
from picodex.review.outputs.studies_table import StudiesTable, studies_table, table_csv, table_markdown
from picodex.review.screening import changes
from picodex.review.screening.exports import selection, with_decisions
from picodex.review.screening.imports import Given, Imported, gather
from picodex.review.screening.log import Log, Transaction
from picodex.review.screening.placing import Places
from picodex.review.screening.review import Review
from picodex.review.screening.scope import Scope, scope_of
from picodex.review.screening.standing import Result
from picodex.review.screening.status import ScreeningStatus, StageCounts, awaiting_full_text, status_of
from picodex.review.screening.votes import (
    MAX_REASON,
    MAX_REASONS,
    NOT_RETRIEVED,
    Decision,
    Settings,
    Stage,
    Vote,
    limited,
    one_of,
    reviewer_name,
)
from picodex.review.store import Store

if TYPE_CHECKING:
    from picodex.review.learning.learner import Learner

__all__ = [
    "MAX_REASONS",
    "NOT_RETRIEVED",
    "Decision",
    "Flow",
    "Imported",
    "Result",
    "Screening",
    "ScreeningStatus",
    "Settings",
    "Stage",
    "StageCounts",
    "StudiesTable",
    "Vote",
]

Value = TypeVar("Value")


class Screening:
    """One review on one index. Each call sees the latest decisions and records, whoever wrote them.

    Reviewers who give their name screen independently: each is offered what they have not decided themselves, in an
    order learnt without the others' decisions.
    """

    def __init__(self, store: Store, name: str, index: Index) -> None:
        store.search(name)
        self.name, self._store, self._index, self._log = name, store, index, Log(store.log_file(name))
        self._lock = threading.RLock()
        self._state: object = None
        self._scope: Scope | None = None
        self._learner: Learner | None = None
        self._places, self._arrivals_noted = Places(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scope = self._learner = None

    @contextmanager
    def _viewing(self) -> Iterator[tuple[View, Scope]]:
        """What was worked out in earlier calls is kept until the index or the search changes."""
        with self._lock, self._index.view() as view:
            saved = self._store.search(self.name)
            state = view.manifest.generation, view.snapshot.sequence(), saved
            if state != self._state or self._scope is None:
                self._scope, self._state = scope_of(saved, view.snapshot, view.context), state
                self._places, self._learner, self._arrivals_noted = Places(), None, False
            yield view, self._scope

    def _review(self, view: View, scope: Scope, log: Transaction) -> Review:
        return Review(view.snapshot, view.context, scope, self._places, log)

    @contextmanager
    def _reviewing(self, reviewer: str = "") -> Iterator[tuple[View, Review, str]]:
        """With the reviewer's name as the log spells it."""
        with self._viewing() as (view, scope):
            with self._log.reading() as log:
                review, reviewer = self._review(view, scope, log), log.spelling(reviewer_name(reviewer))
            yield view, review, reviewer

    def next(self, count: int = 10, *, stage: str = Stage.ABSTRACT, reviewer: str = "") -> list[Hit]:
        """Undecided records, the likeliest first. At the full-text stage, they are those whose abstracts passed."""
        if count < 1:
            raise UsageError("Ask for 1 record or more.")
        with self._reviewing(reviewer) as (view, review, reviewer):
            if one_of(Stage, stage) is Stage.ABSTRACT:
                scores = self._best(review, reviewer, count)
            else:
                scores = dict.fromkeys([s.id for s in awaiting_full_text(review, reviewer) if not s.gone][:count], 0.0)
            question, entries = review.scope.saved.question, fetch(view.snapshot, scores)
            kinds = view.search(question).kinds(list(scores)) if question else dict.fromkeys(scores, MatchKind.FULL)
            return [Hit(entries[name], round(score, 4), kinds[name]) for name, score in scores.items()]

    def _best(self, review: Review, reviewer: str, count: int) -> dict[str, float]:
        from picodex.review.learning.learner import Learner  # No other call should wait for SciPy.

        if not review.scope.size:
            return {}
        self._learner = self._learner or Learner(review)
        return self._learner.best(review, review.seen_by(reviewer), count)

    def explain(self, hits: Iterable[Hit]) -> list[list[Reason]]:
        """Where each hit has the question's terms. A strategy gives no reasons."""
        with self._viewing() as (view, scope):
            search = view.search(scope.saved.question) if scope.saved.question else None
            return [list(reasons(search, hit.record, hit.annotation)) if search else [] for hit in hits]

    def decide(
        self,
        ids: str | Iterable[str],
        decision: str,
        stage: str = Stage.ABSTRACT,
        reason: str = "",
        reviewer: str = "",
        *,
        ruling: bool = False,
        request: str = "",
    ) -> list[Vote]:
        """Include, exclude or be unsure of one record or several. The votes are on disk when this returns.

        A `ruling` settles a conflict. A call that repeats an earlier one's `request` key adds nothing.
        """
        vote = Vote(
            id="",
            title="",
            decision=one_of(Decision, decision),
            stage=one_of(Stage, stage or Stage.ABSTRACT),
            reason=limited("reason", reason or "", MAX_REASON),
            reviewer=reviewer_name(reviewer or ""),
            ruling=ruling,
        )
        with self._viewing() as (view, scope):
            named = (self._named(view, scope, name) for name in ([ids] if isinstance(ids, str) else ids))
            votes = [
                (replace(vote, id=entry.id, title=entry.record.title, other_ids=other_ids(entry)), entry.record)
                for entry in {entry.id: entry for entry in named}.values()
            ]
            with self._log.writing() as log:
                if not self._arrivals_noted:
                    log.note_arrivals(scope.ids or ())
                cast = changes.cast(log, votes, request)
            self._arrivals_noted = True
        return cast

    def _named(self, view: View, scope: Scope, name: str) -> Entry:
        """A record that has votes can still be decided when it has left the index."""
        try:
            return view.show(name)
        except NotFoundError:
            with self._log.reading() as log:
                cited = self._review(view, scope, log).citations
            if name not in cited:
                raise
            return Entry(cited[name])

    def undo(self, id: str | None = None, *, reviewer: str = "", number: int | None = None) -> list[Vote]:
        """Take back the reviewer's last step, or their last vote on a record, or the vote with this number."""
        with self._reviewing(reviewer) as (view, review, reviewer):
            if number is not None:
                with self._log.reading() as log:
                    votes = log.numbered(number)
                if not votes:
                    raise NotFoundError(f"The review has no decision {number}.")
            elif id is None:
                votes = changes.latest_step(review.votes, reviewer)
            else:
                name = self._named(view, review.scope, id).id
                votes = changes.latest_vote(next((s for s in review.standings if s.id == name), None), reviewer)
            with self._log.writing() as log:
                log.undo(votes)
        return votes

    def votes(self, reviewer: str | None = None) -> list[Vote]:
        """Everyone's or one reviewer's, the oldest first, without those that were undone."""
        with self._lock, self._log.reading() as log:
            name = reviewer and log.spelling(reviewer_name(reviewer))
            return [vote for vote in log.votes() if name in (None, vote.reviewer)]

    def status(self, reviewer: str = "") -> ScreeningStatus:
        """Counts, agreement, conflicts, retractions, the curve of records found, and whether to stop."""
        with self._viewing() as (view, scope):
            with self._log.reading() as log:
                review, reviewer = self._review(view, scope, log), log.spelling(reviewer_name(reviewer))
                arrivals, latest = log.arrivals(), log.last_number()
            return status_of(review, arrivals, latest, reviewer)

    def configure(
        self, *, criteria: str | None = None, reasons: Sequence[str] | None = None, divided: bool | None = None
    ) -> Settings:
        """Change what is given. With `divided`, named reviewers share out the records and do not each read all."""
        with self._lock, self._log.writing() as log:
            return changes.configure(log, criteria, reasons, divided)

    def settings(self) -> Settings:
        with self._lock, self._log.reading() as log:
            return log.settings()

    def start_update(self) -> Settings:
        """Make all that has been decided so far the review's previous version, which the flow diagram shows apart."""
        with self._lock, self._log.writing() as log:
            return changes.start_update(log)

    def undo_update(self) -> Settings:
        """Take back the last `start_update`. No decision changes."""
        with self._lock, self._log.writing() as log:
            return changes.undo_update(log)

    def import_decisions(
        self,
        paths: Iterable[Path | str] | Path | str,
        decision: str | None = None,
        stage: str | None = None,
        reason: str = "",
        reviewer: str = "",
        *,
        encoding: str | None = None,
    ) -> Imported:
        """From Rayyan's, ASReview's, Covidence's or picodex's files or, with a `decision`, from any reference files.

        A damaged file changes nothing. The result names each record that is not in the index.
        """
        files = ((path.name, read(path, encoding=encoding)) for path in input_files(paths))
        return self._import(files, decision, stage, reason, reviewer)

    def import_content(
        self, name: str, content: bytes, decision: str | None = None, stage: str | None = None, reviewer: str = ""
    ) -> Imported:
        """As `import_decisions`, for one file that is in memory."""
        return self._import([(name, read_bytes(name, content))], decision, stage, "", reviewer)

    def _import(
        self,
        files: Iterable[tuple[str, Iterable[Reading]]],
        decision: str | None,
        stage: str | None,
        reason: str,
        reviewer: str,
    ) -> Imported:
        given = Given(
            one_of(Decision, decision) if decision else None,
            one_of(Stage, stage) if stage else None,
            limited("reason", reason, MAX_REASON),
            reviewer_name(reviewer),
        )
        with self._viewing() as (view, scope):
            gathered = gather(view.snapshot, files, given)
            with self._log.writing() as log:
                return changes.take_over(log, self._review(view, scope, log), gathered)

    def rows(self, results: Iterable[str] = (), stage: str | None = None, *, reviewer: str = "") -> Iterator[Row]:
        """Records with their decisions, for `picodex.formats.write`. By default they are all that have any.

        `results` chooses from included, excluded, unsure, conflict and undecided, at `stage` or else at each
        record's last stage.
        """
        wanted = {one_of(Result, result) for result in results} or set(Result) - {Result.UNDECIDED}
        at = one_of(Stage, stage) if stage else None
        with self._reviewing(reviewer) as (view, review, reviewer):
            chosen = selection(review, wanted, at, reviewer)
            yield from with_studies(view.snapshot, (with_decisions(row(entry), own, at) for entry, own in chosen))

    def flow(self) -> Flow:
        """The counts of the PRISMA 2020 flow diagram."""
        with self._reviewing() as (_, review, _):
            return flow_of(review)

    def flow_file(self, format: str = "svg") -> bytes:
        """The diagram as svg, its counts as json, or those in the PRISMA2020 app's template as csv."""
        return _written(self.flow(), format, svg=flow_svg, csv=flow_csv)

    def studies(self) -> StudiesTable:
        """A draft table of the included studies, with the sentence that each value came from."""
        with self._reviewing() as (_, review, _):
            return studies_table(review)

    def studies_file(self, format: str = "md") -> bytes:
        """That table as md, csv or json."""
        return _written(self.studies(), format, md=table_markdown, csv=table_csv)


def _written(value: Value, format: str, **writers: Callable[[Value], bytes]) -> bytes:
    if format == "json":
        return json.encode(value) + b"\n"
    if format not in writers:
        raise UsageError(f"{format[:40]!r} is not a format for this; choose from {', '.join(writers)} and json.")
    return writers[format](value)

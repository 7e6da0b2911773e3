"""Saved strategies and PICO searches: run them again, deliver what is new, and report them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from platformdirs import user_data_path

from picodex.api.export import Destination, destination, row
from picodex.api.screening import Screening
from picodex.api.search import Index, View
from picodex.api.strategies import read_strategy
from picodex.api.studies import with_studies
from picodex.errors import NotFoundError, UsageError
from picodex.formats import Row
from picodex.indexer.metadata import now
from picodex.indexer.names import current
from picodex.query.question import Question
from picodex.review.history import Comparison, compare
from picodex.review.history import Run as Run
from picodex.review.history import SavedSearch as SavedSearch
from picodex.review.outputs.methods import screening_method
from picodex.review.outputs.report import report
from picodex.review.runs import make_run
from picodex.review.screening.log import Log
from picodex.review.store import Store


class Listed(Struct, frozen=True):
    """A saved search with its latest run, if it has one."""

    name: str
    kind: str  # A strategy's syntax, or "pico".
    runs: int = 0
    last_run: str | None = None
    count: int | None = None


@dataclass(frozen=True)
class Delivery:
    """A run and its records. `gone` are those of its ids that the index no longer has."""

    run: Run
    _view: View
    gone: list[str]

    def rows(self) -> Iterator[Row]:
        """What the run returns."""
        return with_studies(self._view.snapshot, self._rows())

    def _rows(self) -> Iterator[Row]:
        written = set()
        for name, entry in current(self._view.snapshot, self.run.returned):
            if entry is None or entry.deleted:
                self.gone.append(name)
            elif entry.id not in written:
                written.add(entry.id)
                yield row(entry)


class SavedSearches:
    """They are kept in `folder`: by default $PICODEX_SAVED, or else picodex/saved in the user's data folder."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self._store = Store(Path(folder or os.environ.get("PICODEX_SAVED") or user_data_path("picodex") / "saved"))

    @property
    def folder(self) -> Path:
        return self._store.folder

    def add(
        self,
        name: str,
        search: str | Question,
        syntax: str | None = None,
        *,
        predicted: bool = False,
        replace: bool = False,
        exist_ok: bool = False,
    ) -> SavedSearch:
        """Save a strategy's text or a question. Replacing one keeps its runs, deliveries and decisions.

        With `exist_ok`, it is no error to save the same search under the same name again.
        """
        if isinstance(search, Question):
            saved = SavedSearch(name=name, created=now(), question=search.checked())
        else:
            known = read_strategy(search, syntax).syntax
            saved = SavedSearch(name=name, created=now(), strategy=search, syntax=known, predicted=predicted)
        with self._store.locked(name):
            if self._store.has(name) and not replace:
                if exist_ok and (same := self._store.search(name)).asked == saved.asked:
                    return same
                raise UsageError(
                    f"A search is already named {name!r}. Choose another name, or change that search with "
                    "`picodex saved add --replace`, which keeps its runs and decisions."
                )
            self._store.put_search(saved)
        return saved

    def searches(self) -> list[Listed]:
        return list(map(self._listed, self._store.names()))

    def _listed(self, name: str) -> Listed:
        kind = self._store.search(name).syntax or "pico"
        if not self._store.run_numbers(name):
            return Listed(name, kind)
        run = self.past(name)
        return Listed(name, kind, run.number, run.date, len(run.ids))

    def search(self, name: str) -> SavedSearch:
        return self._store.search(name)

    def past(self, name: str, number: int | None = None) -> Run:
        """A run as it was; by default the latest."""
        self._store.search(name)
        if not (numbers := self._store.run_numbers(name)):
            raise NotFoundError(f"The search {name!r} has not been run yet.")
        if number is not None and number not in numbers:
            raise NotFoundError(f"The search {name!r} has no run {number}; its latest is {numbers[-1]}.")
        return self._store.run(name, numbers[-1] if number is None else number)

    def _runs_before(self, name: str, number: int) -> Iterator[Run]:
        return (self._store.run(name, earlier) for earlier in self._store.run_numbers(name) if earlier < number)

    @contextmanager
    def running(
        self,
        name: str,
        index: Index,
        to: Destination | None = None,
        *,
        only_new: bool = False,
        overwrite: bool = False,
        dry_run: bool = False,
    ) -> Iterator[Delivery]:
        """The run is recorded, and its records count as delivered, only if the block ends without an error.

        `to` is where the block will write them, so that it can be refused if it holds an earlier delivery. If that
        is the screen, the run is recorded but delivers nothing.
        """
        if only_new and to and to.output and not overwrite:
            _check_unused(to.output, to.split)
        self._store.search(name)
        with self._store.locked(name), index.view() as view:
            run = self._new_run(name, index, view, only_new=only_new, delivered=not (to and to.is_screen))
            yield Delivery(run, view, [])
            if not dry_run:
                self._store.put_run(name, run)

    def _new_run(self, name: str, index: Index, view: View, *, only_new: bool, delivered: bool) -> Run:
        number = max(self._store.run_numbers(name), default=0) + 1
        return make_run(
            self._store.search(name),
            self._runs_before(name, number),
            view.snapshot,
            view.context,
            view.manifest,
            location=index.engine.location,
            number=number,
            only_new=only_new,
            delivered=delivered,
        )

    def run(
        self,
        name: str,
        index: Index,
        output: str | Path,
        format: str | None = None,
        *,
        only_new: bool = False,
        overwrite: bool = False,
    ) -> Run:
        """Run a search and write its records, by default as the file's ending says. A failure uses nothing up."""
        to = destination(format, output, default="ris")
        with self.running(name, index, to, only_new=only_new, overwrite=overwrite) as delivery:
            to.write_rows(delivery.rows())
        return delivery.run

    @contextmanager
    def redelivering(
        self, name: str, index: Index, number: int | None = None, *, only_new: bool = False
    ) -> Iterator[Delivery]:
        """A past run's matches, or those that were new in it, in the form that the index has them now."""
        with index.view() as view:
            yield Delivery(replace(self.past(name, number), only_new=only_new), view, [])

    def compare(self, name: str, earlier: int | None = None, later: int | None = None) -> Comparison:
        """By default, the latest run and the one before it."""
        last = self.past(name, later)
        before = [number for number in self._store.run_numbers(name) if number < last.number]
        if earlier is None and not before:
            raise UsageError(f"The search {name!r} has no run before run {last.number} to compare it with.")
        return compare(self.past(name, before[-1] if earlier is None else earlier), last)

    def screening(self, name: str, index: Index) -> Screening:
        """The saved search as a review, whose records can be screened."""
        return Screening(self._store, name, index)

    def is_screened(self, name: str) -> bool:
        return self._store.log_file(name).exists()

    def report(self, name: str, number: int | None = None, index: Index | None = None) -> str:
        """What PRISMA-S asks for, and how any screening was done, in Markdown.

        Only the screening's counts need the `index`. With it, a search that was never run is reported as it is now.
        """
        if index and number is None and not self._store.run_numbers(name):
            with index.view() as view:
                run = self._new_run(name, index, view, only_new=False, delivered=False)
        else:
            run = self.past(name, number)
        with Log(self._store.log_file(name)).reading() as log:
            votes, settings = log.votes(), log.settings()
        status = self.screening(name, index).status() if votes and index else None
        method = screening_method(votes, settings, status) if votes else ""
        return report(run, list(self._runs_before(name, run.number)), method)


def _check_unused(output: Path, split: bool) -> None:
    """New records are delivered once, so a file that holds the last ones must not give way to the next."""
    first_part = output.parent / f"{output.stem}-1{output.suffix}"
    for file in (output, first_part) if split else (output,):
        if file.is_file() and file.stat().st_size:
            raise UsageError(f"{file} may hold an earlier delivery; name another file, or add --overwrite.")

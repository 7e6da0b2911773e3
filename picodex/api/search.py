"""Searching an index. Nothing here writes to it or takes its lock."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

from picodex.annotations import Annotation
from picodex.api.answers import Answer, Count, OtherWordings, Results, Verdict
from picodex.api.export import Row, hit_row, row
from picodex.api.studies import with_studies
from picodex.engine import open_engine
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.errors import PicodexError, UsageError
from picodex.indexer.names import find_record
from picodex.query.context import SearchContext
from picodex.query.explain import summary
from picodex.query.hits import Hit
from picodex.query.lookup.completion import Completion
from picodex.query.lookup.concepts import Neighbourhood, neighbourhoods
from picodex.query.parse.linker import Linker
from picodex.query.question import Question
from picodex.query.search import Search
from picodex.query.similar import similar
from picodex.schema.catalogue import Manifest, own_vocabulary, read_manifest
from picodex.vocabulary import Vocabulary

__all__ = ["Completion", "Index", "Neighbourhood", "View", "open_index"]


@dataclass(frozen=True)
class View:
    """The index at one moment. Everything read through one view agrees, whatever an indexer does meanwhile."""

    snapshot: Snapshot
    manifest: Manifest
    context: SearchContext

    @property
    def vocabulary(self) -> Vocabulary:
        return self.context.vocabulary

    def search(self, question: Question) -> Search:
        return Search(self.snapshot, self.context, question)

    def answer(self, question: Question) -> Answer:
        return Answer(self.search(question))

    def answers(self, questions: Mapping[str, Question]) -> dict[str, Answer]:
        """Every question is read before any is run, so that a bad one stops the run before anything is written."""
        answers = {}
        for topic, question in questions.items():
            try:
                answers[topic] = self.answer(question)
            except UsageError as error:
                raise UsageError(f"Topic {topic}: {error}") if topic else error from None
        return answers

    def show(self, name: str) -> Entry:
        """The record with this id, former id, PMID, PubMed link, PMCID, registry number or DOI."""
        return find_record(self.snapshot, name)

    def annotated(self, name: str) -> tuple[Entry, Annotation]:
        entry = self.show(name)
        return entry, cast(Annotation, entry.annotation)  # Only a tombstone has none.

    def why_not(self, question: Question, name: str) -> Verdict:
        entry, annotation = self.annotated(name)
        return summary.verdict(self.search(question), entry.record, annotation)

    def similar(self, names: Iterable[str], limit: int = 20) -> list[Hit]:
        if limit < 1:
            raise UsageError("The limit must be 1 or more.")
        if not (known := list({entry.id: entry for entry in map(self.show, names)}.values())):
            raise UsageError("Give the id of at least one record.")
        return similar(self.snapshot, self.context, known, limit)

    def whole_entry(self, entry: Entry) -> dict[str, object]:
        """The record's JSON, with the text that was annotated, the annotation and the sources."""
        whole = row(entry, text=entry.record.text, annotation=entry.annotation, sources=entry.sources)
        return next(with_studies(self.snapshot, [whole])).as_json()

    def rows(self, hits: Iterable[Hit]) -> Iterator[Row]:
        return with_studies(self.snapshot, map(hit_row, hits))

    def trec_run(self, rankings: Iterable[tuple[str, Iterable[str]]]) -> Iterator[bytes]:
        """Each topic's ranked ids as TREC lines.

        Scoring tools sort by score, so that is made from the rank. They ignore the second column, so it marks
        retractions.
        """
        retracted = set(self.snapshot.ids(Terms(Key.HAS, ("retraction",))))
        for topic, ids in rankings:
            for rank, record in enumerate(ids, 1):
                mark = "RETRACTED" if record in retracted else "Q0"
                yield f"{topic} {mark} {'_'.join(record.split())} {rank} {-rank} picodex\n".encode()


class Index:
    """An open index. Threads may share it, and each call sees the latest commit."""

    def __init__(self, location: str | Path) -> None:
        self.engine = open_engine(location)
        self._context: tuple[str, SearchContext] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.close()

    @contextmanager
    def view(self) -> Iterator[View]:
        with self.engine.snapshot() as snapshot:
            if (manifest := read_manifest(snapshot)) is None:
                raise PicodexError(f"Nothing has been indexed at {self.engine.location} yet; run `picodex index`.")
            with self._lock:
                if self._context is None or self._context[0] != manifest.generation:
                    self._context = (
                        manifest.generation,
                        SearchContext(self.engine, own_vocabulary(self.engine, snapshot)),
                    )
                context = self._context[1]
            yield View(snapshot, manifest, context)

    def search(
        self, question: Question, limit: int = 20, offset: int = 0, *, explain: bool = False, facets: int = 0
    ) -> Results:
        """The best hits, partial matches among them. `facets` is the number of concepts to count in each role."""
        with self.view() as view:
            return view.answer(question).page(limit, offset, explain=explain, facets=facets)

    def search_all(self, question: Question) -> Iterator[Hit]:
        """Every full, possible and likely match, streamed from one snapshot."""
        with self.view() as view:
            yield from view.answer(question).hits()

    def wordings(self, question: Question) -> list[OtherWordings]:
        """Other ways in which records say what the terms say, each with the number of records that it would add."""
        with self.view() as view:
            return view.answer(question).wordings()

    def counts(self, question: Question, concepts: int = 10) -> dict[str, list[Count]]:
        """How many matches have each design, year, sample size, age and sex, and each of the commonest concepts."""
        with self.view() as view:
            return view.answer(question).counts(concepts)

    def why_not(self, question: Question, name: str) -> Verdict:
        """Whether `search_all` finds a known record and, if not, what lost it."""
        with self.view() as view:
            return view.why_not(question, name)

    def show(self, name: str) -> Entry:
        """The record with this id, PMID, DOI or other name, with its annotation and sources."""
        with self.view() as view:
            return view.show(name)

    def similar(self, names: Iterable[str], limit: int = 20) -> list[Hit]:
        """Trials like these, the most alike first."""
        with self.view() as view:
            return view.similar([names] if isinstance(names, str) else names, limit)

    def complete(self, prefix: str, limit: int = 10) -> list[Completion]:
        """Concepts with a name or synonym that starts with `prefix`, the commonest in this index first."""
        with self.view() as view:
            return view.context.completer.complete(view.snapshot, prefix, limit)

    def concepts(self, text: str) -> list[Neighbourhood]:
        """The concepts that a term may mean. Before anything is indexed, the bundled vocabulary answers."""
        if not self.engine.exists():
            return neighbourhoods(text, Linker(Vocabulary.bundled()))
        with self.view() as view:
            return neighbourhoods(text, view.context.linker)


def open_index(location: str | Path) -> Index:
    """`location` is a folder, or http(s)://host:port/name for Elasticsearch or OpenSearch."""
    return Index(location)

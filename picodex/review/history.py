"""What is kept of a saved search. Runs are only ever added, and they alone say what has been delivered."""

from msgspec import Struct

from picodex.query.question import Question
from picodex.strategy.run import LineCount
from picodex.strategy.tree import Syntax

FORMAT = 2  # Format 1 is read as it is: each of its runs was a delivery.


class Versioned(Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class SavedSearch(Versioned, frozen=True, kw_only=True):
    """A Boolean strategy with its syntax, or else a PICO question."""

    name: str
    created: str
    strategy: str = ""
    syntax: Syntax | None = None
    predicted: bool = False
    question: Question | None = None

    @property
    def asked(self) -> tuple[object, ...]:
        """All that decides what it finds."""
        return self.strategy, self.syntax, self.predicted, self.question


class Delivered(Struct, frozen=True, omit_defaults=True):
    """A record as it was when a run first handed it over."""

    id: str
    title: str
    year: int | None = None
    other_ids: tuple[str, ...] = ()
    retracted: bool = False


class Alert(Struct, frozen=True):
    """Something that has happened to a delivered record. `first` marks the run that found out."""

    id: str
    title: str
    event: str
    first: bool


class SourceHeld(Struct, frozen=True):
    name: str
    scope: str
    records: int
    current_to: str
    matches: int


class IndexState(Struct, frozen=True):
    location: str
    records: int
    sources: tuple[SourceHeld, ...]
    whole_pubmed: bool
    vocabulary: str
    vocabulary_fingerprint: str
    model: str
    picodex: str
    warnings: tuple[str, ...]


class Run(Versioned, frozen=True, kw_only=True):
    """`ids` all matched. `new` are those of them that no earlier run had delivered."""

    number: int
    date: str
    search: SavedSearch
    index: IndexState
    only_new: bool
    delivered: bool = True  # False if it was only looked at, so that its new records are still new.
    ids: tuple[str, ...]
    new: tuple[Delivered, ...]
    alerts: tuple[Alert, ...] = ()
    lines: tuple[LineCount, ...] = ()
    terms: tuple[str, ...] = ()  # How a question was understood.
    limits: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def returned(self) -> tuple[str, ...]:
        return tuple(record.id for record in self.new) if self.only_new else self.ids


class Comparison(Struct, frozen=True):
    """From one run to another. `differences` are the causes that are not the records themselves."""

    earlier: int
    later: int
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    kept: int
    differences: tuple[str, ...]


def compare(earlier: Run, later: Run) -> Comparison:
    before, after = set(earlier.ids), set(later.ids)
    facts = [
        {
            "the search": run.search.asked,
            "the index's location": run.index.location,
            "the number of records in the index": run.index.records,
            "the vocabulary": run.index.vocabulary_fingerprint,
            "the model": run.index.model,
            "the release of picodex": run.index.picodex,
        }
        for run in (earlier, later)
    ]
    return Comparison(
        earlier.number,
        later.number,
        tuple(sorted(after - before)),
        tuple(sorted(before - after)),
        len(before & after),
        tuple(fact for fact in facts[0] if facts[0][fact] != facts[1][fact]),
    )

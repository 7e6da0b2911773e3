"""Run a strategy: the hits for each line, and what the index cannot tell."""

from collections.abc import Iterator

from msgspec import Struct

from picodex.engine import plan as plans
from picodex.engine.fields import Field, Key, Number
from picodex.engine.plan import EVERYTHING, Exists, Plan
from picodex.errors import UsageError
from picodex.strategy.compile import Planner, needed_field
from picodex.strategy.notices import Notice, Topic, in_order
from picodex.strategy.renamings import READ_BY_RUN, renamings
from picodex.strategy.tree import Heading, PublicationType, Subheading, Substance, Syntax, walk

_LACKING: dict[Field, str] = {
    Key.HEADING: "MeSH headings",
    Key.PUBLICATION_TYPE: "publication type",
    Key.LANGUAGE: "language",
    Key.SUBSET: "citation status",
    Number.YEAR: "year",
    Number.PUBLISHED: "publication date",
    Number.PUBLISHED_ONLINE: "electronic date",
    Number.CREATED: "create date",
    Number.ENTERED: "Entrez date",
    Number.INDEXED: "MeSH date",
    Number.COMPLETED: "entry (completion) date",
    Number.REVISED: "revision date",
}


class LineCount(Struct, frozen=True, omit_defaults=True):
    number: int
    text: str
    count: int
    gained: int | None = None  # How many of them only predicted headings found.


class StrategyRun(Struct, frozen=True):
    """`line` is the one whose records are the result: the last, unless another was asked for."""

    syntax: Syntax
    lines: tuple[LineCount, ...]
    line: int
    count: int
    records: int  # In the whole index.
    notices: tuple[Notice, ...]


def chosen_line(planner: Planner, line: int | None) -> int:
    last = planner.strategy.lines[-1].number
    if line is not None and line not in planner.lines:
        raise UsageError(f"The strategy has no line {line}; its lines run from {next(iter(planner.lines))} to {last}.")
    return last if line is None else line


def run(planner: Planner, line: int | None = None, most_read: int = READ_BY_RUN) -> StrategyRun:
    """`most_read` is how many records are read for the names that were mapped in them."""
    strategy, snapshot, number = planner.strategy, planner.snapshot, chosen_line(planner, line)
    records, *counts = snapshot.counts([EVERYTHING, *planner.lines.values()])
    gains: list[int | None] = [None] * len(counts)
    if planner.predicted:
        plain = snapshot.counts(list(Planner(strategy, snapshot, planner.vocabulary).lines.values()))
        gains = [count - before for count, before in zip(counts, plain, strict=True)]
    lines = {
        each.number: LineCount(each.number, each.text, count, gained)
        for each, count, gained in zip(strategy.lines, counts, gains, strict=True)
    }
    notices = [*strategy.notices, *_coverage(planner, records, lines[number].gained), *_kept_by_limits(planner)]
    notices += renamings(planner, number, most_read)
    return StrategyRun(strategy.syntax, tuple(lines.values()), number, lines[number].count, records, in_order(notices))


def _lacking(field: Field) -> Plan:
    return plans.Not(Exists(field))


def _coverage(planner: Planner, records: int, gained: int | None) -> Iterator[Notice]:
    kinds = {type(node) for line in planner.strategy.lines for node in walk(line.node)}
    unindexed, untyped = planner.snapshot.counts([_lacking(Key.HEADING), _lacking(Key.PUBLICATION_TYPE)])
    if unindexed and kinds & {Heading, Subheading, Substance}:
        remedy = (
            "no heading can find them; predicted headings would stand in for those"
            if gained is None
            else f"picodex's annotations stood in, whatever the qualifier, and added {gained:,} to the result"
        )
        message = f"{unindexed:,} of {records:,} records have no MeSH headings, so {remedy}."
        yield Notice("unindexed", Topic.COVERAGE, message)
    if untyped and PublicationType in kinds:
        message = f"{untyped:,} of {records:,} records have no publication type, so none can find them."
        yield Notice("untyped", Topic.COVERAGE, message)


def _kept_by_limits(planner: Planner) -> Iterator[Notice]:
    limits = {
        (line.number, field): node.at
        for line in planner.strategy.lines
        for node in reversed(list(walk(line.node)))
        if (field := needed_field(node))
    }
    kept = planner.snapshot.counts([plans.And((planner.lines[number], _lacking(field))) for number, field in limits])
    for ((_, field), at), count in zip(limits.items(), kept, strict=True):
        if count:
            message = f"the limit keeps records that have no {_LACKING[field]}: {count:,} of this line's."
            yield Notice("kept-unknown", Topic.LIMITS, message, at)

"""`picodex strategy run`, `check`, `translate`, `suggest` and `filters`."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.searching import Output, Split
from picodex.commands.terminal import DEFAULT_INDEX, IndexOption, Report, ReportOption, print_json, printable, warn
from picodex.errors import UsageError
from picodex.query.question import Question

if TYPE_CHECKING:
    from picodex.api.strategies import StrategyReview
    from picodex.formats import Row
    from picodex.query.strategy.advice.seeds import Recall
    from picodex.query.strategy.running import LineCount

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="strategy")


class SyntaxName(StrEnum):
    OVID = "ovid"
    PUBMED = "pubmed"
    COCHRANE = "cochrane"


class TrialFilter(StrEnum):
    SENSITIVE = "sensitive"
    PRECISE = "precise"
    CLASSIFIER = "classifier"


class RunFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    RIS = "ris"
    NBIB = "nbib"

    @property
    def exports(self) -> bool:
        return self not in (RunFormat.TABLE, RunFormat.JSON)


File = Annotated[Path, typer.Argument(metavar="FILE", help="The strategy, as pasted; - is standard input.")]
SyntaxOption = Annotated[SyntaxName | None, typer.Option(case_sensitive=False, help="Recognised when left out.")]
WrittenSyntax = Annotated[SyntaxName, typer.Option(case_sensitive=False, help="The syntax to write.")]
Predicted = Annotated[
    bool, typer.Option("--predicted", help="Let annotations stand in for the MeSH headings that records lack.")
]
Seeds = Annotated[
    list[str] | None,
    typer.Option(metavar="IDS|FILE", help="Known relevant records: ids or DOIs with commas, or a file of them."),
]
FormatOption = Annotated[
    RunFormat | None,
    typer.Option(case_sensitive=False, help="Counts (table, json) or records. Default: by the ending of --output."),
]
Whole = Annotated[list[str] | None, typer.Argument(metavar="[QUESTION]", help="A whole question or a review's title.")]
Population = Annotated[list[str] | None, typer.Option("--population", "-p", metavar="TEXT", help="Who was studied.")]
Intervention = Annotated[list[str] | None, typer.Option("--intervention", "-i", metavar="TEXT", help="What they got.")]
Comparator = Annotated[list[str] | None, typer.Option("--comparator", "-c", metavar="TEXT", help="The other arm.")]
Outcome = Annotated[list[str] | None, typer.Option("--outcome", "-o", metavar="TEXT", help="What was measured.")]


@group.callback()
def strategy() -> None:
    """Run, check, translate and draft Boolean strategies.

    \b
    Example:
      picodex strategy run search.txt
    """


@group.command()
def run(
    file: File,
    syntax: SyntaxOption = None,
    line: Annotated[int | None, typer.Option(metavar="N", help="Give this line's records, not the last's.")] = None,
    predicted: Predicted = False,
    format: FormatOption = None,
    output: Output = None,
    split: Split = False,
    index: IndexOption = DEFAULT_INDEX,
) -> None:
    """Run an Ovid MEDLINE, PubMed or Cochrane Library strategy, with hits for each line.

    \b
    Examples:
      picodex strategy run search.txt
      picodex strategy run search.txt --line 12 --output line-12.ris
    """
    from picodex.api.reading import open_index
    from picodex.api.strategies import StrategySearch, strategy_text

    chosen, text = chosen_format(format, output, split), strategy_text(file)
    if output and output.exists() and file.exists() and output.samefile(file):
        raise UsageError(f"{output} is the strategy itself; write to another file.")
    with open_index(index) as opened, opened.view() as view:
        search = StrategySearch(view, text, syntax, predicted=predicted)
        if chosen is RunFormat.JSON:
            print_json(search.result(line))
            return
        ran = search.outcome(line)
        summary = f"Line {ran.line} finds {ran.count:,} of {ran.records:,} records."
        report = "\n".join([f"Read as {ran.syntax.platform} syntax.", *hits_table(ran.lines), summary])
        warn(report) if chosen.exports else say(report)
        warn_of(ran.notices)
        if chosen.exports:
            export(search.rows(line), chosen, output, split)


@group.command()
def check(
    file: File,
    syntax: SyntaxOption = None,
    seeds: Seeds = None,
    predicted: Predicted = False,
    format: ReportOption = Report.TEXT,
    index: IndexOption = DEFAULT_INDEX,
) -> None:
    """Review a strategy after the PRESS checklist, and say which line lost each known trial.

    \b
    Example:
      picodex strategy check search.txt --seeds 29768149,30112233
    """
    from picodex.api.reading import open_index
    from picodex.api.strategies import check_strategy, seed_ids, strategy_text

    text = strategy_text(file)
    with open_index(index) as opened:
        review = check_strategy(opened, text, syntax, seeds=seed_ids(seeds or ()), predicted=predicted)
    if format is Report.JSON:
        print_json(review)
    else:
        say("\n".join(_review_text(review)))


@group.command()
def translate(
    file: File,
    to: WrittenSyntax,
    syntax: SyntaxOption = None,
    format: ReportOption = Report.TEXT,
    index: IndexOption = DEFAULT_INDEX,
) -> None:
    """Write a strategy in another syntax, and list all that changed meaning or was lost.

    It uses the index's vocabulary, or the bundled MeSH when there is no index.

    \b
    Example:
      picodex strategy translate ovid.txt --to pubmed > pubmed.txt
    """
    from picodex.api.reading import open_index
    from picodex.api.strategies import strategy_text, translate_strategy

    with open_index(index) as opened:
        translation = translate_strategy(strategy_text(file), to, syntax, index=opened)
    if format is Report.JSON:
        print_json(translation)
        return
    say(translation.text.rstrip())
    warn(f"Translated from {translation.source.platform} syntax. Line numbers below are the source's.")
    warn_of(translation.notices)
    warn_of(translation.notes, "Note")
    warn_of(translation.changes, "Changed")
    if not translation.changes:
        warn("Nothing changed meaning: picodex finds the same records for both.")


@group.command()
def suggest(
    question: Whole = None,
    population: Population = None,
    intervention: Intervention = None,
    comparator: Comparator = None,
    outcome: Outcome = None,
    syntax: WrittenSyntax = SyntaxName.OVID,
    seeds: Seeds = None,
    trial_filter: Annotated[
        TrialFilter | None, typer.Option(case_sensitive=False, help="End with a Cochrane filter, or the classifier.")
    ] = None,
    widen_to: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Loosen the draft while it finds at most N records. Default: up to 240."),
    ] = None,
    format: ReportOption = Report.TEXT,
    index: IndexOption = DEFAULT_INDEX,
) -> None:
    """Draft a strategy from a question: headings, synonyms, spellings and truncation.

    \b
    Example:
      picodex strategy suggest "Inhaled corticosteroids for asthma" --syntax pubmed > draft.txt
    """
    from picodex.api.reading import open_index
    from picodex.api.strategies import seed_ids, suggest_strategy

    asked = question_of(question, population, intervention, comparator, outcome).checked()
    with open_index(index) as opened:
        draft = suggest_strategy(
            opened, asked, syntax, seeds=seed_ids(seeds or ()), trial_filter=trial_filter, widen_to=widen_to
        )
    if format is Report.JSON:
        print_json(draft)
        return
    say(draft.text.rstrip())
    warn_of(draft.notes, "Note")
    warn(f"Records that the draft finds: {draft.count:,}.")


@group.command()
def filters(syntax: WrittenSyntax = SyntaxName.OVID) -> None:
    """Show the Cochrane filters for randomised trials, with their citations.

    \b
    Example:
      picodex strategy filters --syntax pubmed
    """
    from picodex.api.strategies import trial_filters

    say("\n\n".join(f"{known.term}\n  {known.text}\n  {known.citation}" for known in trial_filters(syntax)))


def question_of(whole: list[str] | None, *parts: list[str] | None) -> Question:
    population, intervention, comparator, outcome = (tuple(part or ()) for part in parts)
    return Question(
        question=" ".join(whole or ()),
        population=population,
        intervention=intervention,
        comparator=comparator,
        outcome=outcome,
    )


def chosen_format(format: RunFormat | None, output: Path | None, split: bool) -> RunFormat:
    ending = output.suffix[1:].lower() if output else ""
    chosen = format or next((known for known in RunFormat if known == ending), RunFormat.TABLE)
    if (output or split) and not chosen.exports:
        raise UsageError("--output and --split are for records; add --format jsonl, csv, ris or nbib.")
    return chosen


def export(rows: Iterable["Row"], format: RunFormat, output: Path | None, split: bool) -> None:
    from picodex.formats import write

    if (written := write(rows, format, output, split)).files:
        warn(f"Records written to {', '.join(map(str, written.files))}: {written.count:,}.")


def say(text: str) -> None:
    """Unwrapped, so that a strategy can be copied as it stands."""
    typer.echo(printable(text))


def warn_of(notices: Iterable[object], label: str = "Warning") -> None:
    for notice in notices:
        warn(f"{label}: {notice}")


def hits_table(lines: Sequence["LineCount"]) -> list[str]:
    predicted = any(line.gained is not None for line in lines)
    rows = [("Line", "Hits", "Gained", "Search")]
    rows += [(str(line.number), f"{line.count:,}", f"+{line.gained or 0:,}", line.text) for line in lines]
    widths = [max(len(row[column]) for row in rows) for column in range(2 + predicted)]
    return ["  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows]


def _review_text(review: "StrategyReview") -> Iterable[str]:
    from picodex.query.strategy.notices import Topic

    titles = {
        Topic.OPERATORS: "Boolean and proximity operators",
        Topic.HEADINGS: "Subject headings",
        Topic.WORDS: "Text words",
        Topic.SYNTAX: "Spelling, syntax and line numbers",
        Topic.LIMITS: "Limits and filters",
        Topic.COVERAGE: "What the index lacks",
    }
    yield f"Read as {review.syntax.platform} syntax."
    yield from hits_table(review.lines)
    for topic, title in titles.items():
        yield f"\n{title}"
        yield from [f"  {finding}" for finding in review.findings if finding.topic is topic] or ["  Nothing found."]
    if review.recall:
        yield from _recall_text(review.recall)


def _recall_text(recall: "Recall") -> Iterable[str]:
    share = "" if recall.share is None else f" (recall {recall.share:.2f})"
    yield f"\nSeeds found: {recall.found:,} of the {len(recall.seeds):,} in the index{share}"
    for seed in recall.seeds:
        if not seed.found:
            yield f"  Missed {seed.id}: {seed.title}"
            yield from (f"    {loss.message}" for loss in seed.losses)
    if recall.absent:
        yield f"  Not in the index: {', '.join(recall.absent)}"

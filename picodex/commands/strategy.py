"""`picodex strategy run`, `check`, `translate`, `suggest` and `filters`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from picodex import Question
from picodex.commands.options import common, question
from picodex.commands.render import line_counts
from picodex.commands.render.terminal import print_json, say, tell_written, warn, warn_of

if TYPE_CHECKING:
    from picodex import Notice
    from picodex.api.export import Destination
    from picodex.api.strategies import Recall, StrategyReview

app = typer.Typer(name="strategy", no_args_is_help=True)

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A text or CSV file that holds the strategy, or - for standard input.")
]
Target = Literal["ovid", "pubmed", "cochrane", "embase", "ovid-embase", "cinahl", "scopus", "wos"]
Seeds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="IDS|FILE",
        help="Records that it should find. Give ids or DOIs with commas between them, or a file of them.",
    ),
]


@app.callback()
def strategy() -> None:
    """Run, check, translate and draft Boolean strategies.

    \b
    Example:
      picodex strategy run search.txt
    """


@app.command()
def run(
    file: File,
    syntax: common.Syntax = None,
    line: Annotated[int | None, typer.Option(metavar="N", help="Give this line's records, not the last's.")] = None,
    predicted: common.Predicted = False,
    by_study: common.ByStudy = False,
    format: common.RunFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Run a strategy, with hits for each line.

    The strategy may be in Ovid MEDLINE, PubMed or Cochrane Library syntax, typed or as the platform exports it. The
    formats table and json give each line's count. The other formats give the records.

    \b
    Examples:
      picodex strategy run search.txt
      picodex strategy run search.txt --line 12 --output line-12.ris
    """
    from picodex.api.search import open_index
    from picodex.api.strategies import StrategySearch, strategy_text

    to, text = line_counts.destination(format, output, split, file), strategy_text(file)
    with open_index(index) as opened, opened.view() as view:
        search = StrategySearch(view, text, syntax, predicted=predicted)
        if to.format == "json":
            print_json(search.result(line), to)
            return
        ran = search.outcome(line)
        summary = f"Line {ran.line} finds {ran.count:,} of {ran.records:,} records."
        report = "\n".join([f"Read as {ran.syntax.platform} syntax.", *line_counts.hits_table(ran.lines), summary])
        if to.holds_records:
            warn(report)
        else:
            say(report)
        warn_of(ran.notices)
        _offer_predicted(ran.notices, predicted)
        if to.holds_records:
            tell_written(to.write_rows(search.rows(line, by_study=by_study)))


@app.command()
def check(
    file: File,
    syntax: common.Syntax = None,
    seeds: Seeds = None,
    predicted: common.Predicted = False,
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Review a strategy against the PRESS checklist.

    Give trials that it ought to find with --seeds, and the review says which line lost each one that is missed.

    \b
    Example:
      picodex strategy check search.txt --seeds 29768149,30112233
    """
    from picodex.api.search import open_index
    from picodex.api.strategies import check_strategy, seed_ids, strategy_text

    text = strategy_text(file)
    with open_index(index) as opened:
        review = check_strategy(opened, text, syntax, seeds=seed_ids(seeds or ()), predicted=predicted)
    if format == "json":
        print_json(review)
    else:
        say("\n".join(_review_text(review)))
        _offer_predicted(review.findings, predicted)


@app.command()
def translate(
    file: File,
    target: Annotated[Target, typer.Option("--to", case_sensitive=False, help="The syntax to write.")],
    syntax: common.Syntax = None,
    format: common.TextFormat = None,
    output: common.Output = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Translate a strategy for another database.

    ovid is MEDLINE on Ovid, embase is Embase.com, cinahl is CINAHL on EBSCOhost, and wos is Web of Science. Each change
    of meaning is listed with its line, and so is each heading that you need to check. No index is needed.

    \b
    Examples:
      picodex strategy translate ovid.txt --to pubmed --output pubmed.txt
      picodex strategy translate ovid.txt --to embase
    """
    from picodex.api.search import open_index
    from picodex.api.strategies import strategy_text, translate_strategy

    to = _text_destination(format, output, [file])
    with open_index(index) as opened:
        translation = translate_strategy(strategy_text(file), target, syntax, index=opened)
    if to.format == "json":
        print_json(translation, to)
        return
    say(translation.text.rstrip(), to)
    warn(f"Translated from {translation.source.platform} syntax. Line numbers below are the source's.")
    warn_of(translation.notices)
    warn_of(translation.notes, "Note")
    warn_of(translation.changes, "Changed")
    if not translation.target.is_readable:
        warn(f"picodex cannot run {translation.target.platform} syntax, so check each line's hits there.")
    elif not (translation.changes or translation.notes or translation.notices):
        warn("Nothing changed meaning: picodex finds the same records for both.")


@app.command()
@common.with_options(asked=question.worded)
def suggest(
    asked: Question,
    syntax: Annotated[Target, typer.Option(case_sensitive=False, help="The syntax to write the draft in.")] = "ovid",
    seeds: Seeds = None,
    trial_filter: Annotated[
        Literal["sensitive", "precise", "classifier"] | None,
        typer.Option(
            case_sensitive=False, help="End the draft with a Cochrane filter for trials, or with picodex's classifier."
        ),
    ] = None,
    widen_to: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Leave out a block, if the draft then finds at most N records."),
    ] = None,
    format: common.TextFormat = None,
    output: common.Output = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Draft a strategy from a question.

    The draft has one block for each term that a trial must have. A block has headings, synonyms, spellings and
    truncation, and the wordings that the nearest trials in your index use.

    \b
    Example:
      picodex strategy suggest "Inhaled corticosteroids for asthma" --syntax pubmed --output draft.txt
    """
    from picodex.api.search import open_index
    from picodex.api.strategies import seed_ids, suggest_strategy

    asked, to = asked.checked(), _text_destination(format, output, map(Path, seeds or ()))
    with open_index(index) as opened:
        draft = suggest_strategy(
            opened, asked, syntax, seeds=seed_ids(seeds or ()), trial_filter=trial_filter, widen_to=widen_to
        )
    if to.format == "json":
        print_json(draft, to)
        return
    say(draft.text.rstrip(), to)
    warn_of(draft.notes, "Note")
    warn(f"Records that the draft finds: {draft.count:,}.")


@app.command()
def filters(syntax: common.Syntax = None) -> None:
    """Show the Cochrane filters for randomised trials.

    \b
    Example:
      picodex strategy filters --syntax pubmed
    """
    from picodex.api.strategies import trial_filters

    say("\n\n".join(f"{known.term}\n  {known.text}\n  {known.citation}" for known in trial_filters(syntax)))


def _text_destination(format: str | None, output: Path | None, inputs: Iterable[Path]) -> "Destination":
    from picodex.api.export import destination

    return destination(format, output, default="text", offered=("text", "json"), inputs=inputs)


def _offer_predicted(notices: Iterable["Notice"], predicted: bool) -> None:
    """The page shows the same notices, so they name no option."""
    if not predicted and any(notice.code == "unindexed" for notice in notices):
        warn("Add --predicted to use predicted headings.")


def _review_text(review: "StrategyReview") -> Iterable[str]:
    from picodex.api.strategies import Topic

    titles = {
        Topic.OPERATORS: "Boolean and proximity operators",
        Topic.HEADINGS: "Subject headings",
        Topic.WORDS: "Text words",
        Topic.SYNTAX: "Spelling, syntax and line numbers",
        Topic.LIMITS: "Limits and filters",
        Topic.COVERAGE: "What the index lacks",
    }
    yield f"Read as {review.syntax.platform} syntax."
    yield from line_counts.hits_table(review.lines)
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

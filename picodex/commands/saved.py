"""`picodex saved add`, `list`, `run`, `show`, `compare` and `report`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picodex import Question
from picodex.commands.options import common, question
from picodex.commands.render import line_counts
from picodex.commands.render.terminal import print_json, say, tell_written, warn, warn_of
from picodex.errors import UsageError

if TYPE_CHECKING:
    from picodex.api.export import Destination
    from picodex.api.saved import Run, SavedSearches

app = typer.Typer(name="saved", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name of the saved search.")]
Folder = Annotated[
    Path | None,
    typer.Option(
        "--folder",
        envvar="PICODEX_SAVED",
        metavar="FOLDER",
        help="Where searches are kept. By default that is picodex/saved in your data folder.",
    ),
]
New = Annotated[bool, typer.Option("--new", help="Give only the records that no earlier run delivered.")]
RunNumber = Annotated[int | None, typer.Option("--run", metavar="N", help="The run to use, if not the latest.")]


def opened(folder: Path | None) -> "SavedSearches":
    from picodex.api.saved import SavedSearches

    return SavedSearches(folder)


@app.callback()
def saved() -> None:
    """Keep searches, deliver what is new, and report them.

    \b
    Example:
      picodex saved run asthma --new --output new.ris
    """


@app.command()
@common.with_options(asked=question.filtered)
def add(
    name: Name,
    asked: Question,
    strategy: Annotated[Path | None, typer.Option(metavar="FILE", help="A Boolean strategy to save.")] = None,
    syntax: common.Syntax = None,
    predicted: common.Predicted = False,
    replace: Annotated[bool, typer.Option("--replace", help="Change a saved search, and keep its runs.")] = False,
    folder: Folder = None,
) -> None:
    """Save a Boolean strategy or a PICO search.

    \b
    Examples:
      picodex saved add asthma --strategy search.txt
      picodex saved add statins -p "type 2 diabetes" -i statins --since 2015
    """
    from picodex.api.strategies import strategy_text

    if (asked != Question()) if strategy else (syntax or predicted):
        raise UsageError("Give either --strategy with its options, or a question with its own.")
    searches = opened(folder)
    searches.add(name, strategy_text(strategy) if strategy else asked, syntax, predicted=predicted, replace=replace)
    warn(f"Saved in {searches.folder / name}.")


@app.command("list")
def list_searches(format: common.ReportFormat = "text", folder: Folder = None) -> None:
    """List the saved searches, each with its latest run.

    \b
    Example:
      picodex saved list
    """
    searches = opened(folder)
    listed = searches.searches()
    if format == "json":
        print_json(listed)
        return
    for search in listed:
        latest = f"run {search.runs} on {search.last_run}, matching {search.count}" if search.runs else "never run"
        say(f"{search.name}  ({search.kind})  {latest}")
    if not listed:
        warn(f"No search is saved in {searches.folder}; see `picodex saved add --help`.")


@app.command()
def run(
    name: Name,
    new: New = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="With --new, replace a file that exists.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Do not record the run, so that its records stay new.")
    ] = False,
    format: common.RunFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Run a saved search and record the run.

    Records count as delivered once they have been written to a file or passed to another program. Those that are only
    shown on screen, or whose export fails, are still new in the next run.

    \b
    Example:
      picodex saved run asthma --new --output "new-$(date +%F).ris"
    """
    from picodex.api.search import open_index

    to = line_counts.destination(format, output, split)
    with (
        open_index(index) as searched,
        opened(folder).running(name, searched, to, only_new=new, overwrite=overwrite, dry_run=dry_run) as delivery,
    ):
        if to.holds_records:
            tell_written(to.write_rows(delivery.rows()))
        _print_run(delivery.run, to)
    if dry_run:
        warn("This was a dry run, and nothing was recorded.")
    elif not delivery.run.delivered and delivery.run.new:
        warn("Records that are only shown on screen stay new. To export them, add --new --output FILE.ris.")


@app.command()
def show(
    name: Name,
    number: RunNumber = None,
    new: New = False,
    format: common.RunFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show a past run as it was, or export its records again.

    \b
    Example:
      picodex saved show asthma --run 3 --new --output run-3.ris
    """
    from picodex.api.search import open_index

    to, searches = line_counts.destination(format, output, split), opened(folder)
    if to.holds_records:
        with open_index(index) as searched, searches.redelivering(name, searched, number, only_new=new) as delivery:
            tell_written(to.write_rows(delivery.rows()))
        if delivery.gone:
            warn(f"Warning: no longer in the index, and so not written: {', '.join(delivery.gone)}.")
    else:
        _print_run(searches.past(name, number), to)


@app.command()
def compare(
    name: Name,
    earlier: Annotated[
        int | None,
        typer.Argument(metavar="[EARLIER]", help="The earlier run's number. By default it is the run before LATER."),
    ] = None,
    later: Annotated[
        int | None, typer.Argument(metavar="[LATER]", help="The later run's number. By default it is the latest.")
    ] = None,
    format: common.ReportFormat = "text",
    folder: Folder = None,
) -> None:
    """List the ids that one run added and dropped against another.

    \b
    Example:
      picodex saved compare asthma 1 4
    """
    found = opened(folder).compare(name, earlier, later)
    if format == "json":
        print_json(found)
        return
    counts = f"{len(found.added):,} added, {len(found.dropped):,} dropped, {found.kept:,} in both"
    causes = f" What else differs: {'; '.join(found.differences)}." if found.differences else ""
    ids = [*(f"+ {record}" for record in found.added), *(f"- {record}" for record in found.dropped)]
    say("\n".join([f"From run {found.earlier} to run {found.later}: {counts}.{causes}", *ids]))


@app.command()
def report(
    name: Name,
    number: RunNumber = None,
    output: common.Output = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Write the PRISMA-S report of a search and its screening.

    The index is needed only if records have been screened.

    \b
    Example:
      picodex saved report asthma --output search-report.md
    """
    from picodex.api.export import Destination
    from picodex.api.search import open_index

    searches = opened(folder)
    with open_index(index) if searches.is_screened(name) else nullcontext() as screened:
        say(searches.report(name, number, screened).rstrip(), Destination("text", output))


def _print_run(ran: "Run", to: "Destination") -> None:
    if to.format == "json":
        print_json(ran, to)
        return
    index = ran.index
    summary = [
        f"Run {ran.number} of {ran.search.name}, {ran.date}, with {index.vocabulary} and model {index.model}.",
        *(line_counts.hits_table(ran.lines) if ran.lines else ran.terms),
        f"Matching: {len(ran.ids):,} of {index.records:,} records. New: {len(ran.new):,}.",
    ]
    if to.holds_records:
        warn("\n".join(summary))
    else:
        listing = (f"  {r.id}  {r.year or '----'}  {'RETRACTED: ' * r.retracted}{r.title}" for r in ran.new)
        say("\n".join([*summary, *listing]))
    warn_of([*index.warnings, *ran.warnings])
    warn_of(
        (f"{a.id} is {a.event}{' since the last run' * a.first}: {a.title}" for a in ran.alerts), "Delivered earlier"
    )

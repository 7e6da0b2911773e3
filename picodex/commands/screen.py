"""`picodex screen`: deciding on a saved search's records, and the review's diagram and table."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from picodex.commands.options import common
from picodex.commands.render.terminal import SOME_REJECTED, print_json, say, tell_written, warn, warn_of
from picodex.commands.saved import Folder, Name, opened
from picodex.errors import UsageError

if TYPE_CHECKING:
    from picodex.api.screening import Screening


class _StartByDefault(TyperGroup):
    """`screen NAME` is `screen start NAME`."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        return super().resolve_command(ctx, args if args[0] in self.commands else ["start", *args])


app = typer.Typer(name="screen", no_args_is_help=True, cls=_StartByDefault)

DecisionName = Literal["include", "exclude", "unsure"]
StageName = Literal["abstract", "full-text"]
Stage = Annotated[StageName, typer.Option(case_sensitive=False, help="What is being read.")]
Reason = Annotated[
    str, typer.Option(metavar="TEXT", help='Why. For a full text that cannot be had, say "not retrieved".')
]
Reviewer = Annotated[
    str,
    typer.Option(envvar="PICODEX_REVIEWER", metavar="NAME", help="Your name. Named reviewers screen independently."),
]


@contextmanager
def _screening(name: str, folder: Path | None, index: str) -> Iterator["Screening"]:
    from picodex.api.search import open_index

    with open_index(index) as searched, opened(folder).screening(name, searched) as screening:
        yield screening


def _has_keyboard() -> bool:
    return sys.stdin.isatty()


@app.callback()
def screen() -> None:
    """Screen a saved search's records, the likeliest first.

    \b
    Examples:
      picodex screen start asthma
      picodex screen flow asthma --output flow.svg
    """


@app.command()
def start(
    name: Name,
    stage: Stage = "abstract",
    reviewer: Reviewer = "",
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Go through the records with single keys. The word "start" may be left out.

    \b
    Example:
      picodex screen start asthma --reviewer Ana
    """
    from picodex.commands.render.screening import go_through

    with _screening(name, folder, index) as screening:
        if not _has_keyboard():
            raise UsageError("Single keys need a terminal; in a script, use `screen next` and `screen decide`.")
        go_through(screening, stage, reviewer)


@app.command("next")
def next_records(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many records.")] = 10,
    stage: Stage = "abstract",
    reviewer: Reviewer = "",
    format: Annotated[
        Literal["table", "jsonl", "csv", "ris", "nbib"] | None,
        typer.Option(case_sensitive=False, help="What to write. Default: by the ending of --output, else table."),
    ] = None,
    output: common.Output = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """List the undecided records that are likeliest to be included.

    \b
    Example:
      picodex screen next asthma --limit 5
    """
    from picodex.api.export import destination, hit_row

    to = destination(format, output, default="table")
    with _screening(name, folder, index) as screening:
        hits = screening.next(limit, stage=stage, reviewer=reviewer)
        if to.holds_records:
            tell_written(to.write_rows(map(hit_row, hits)))
        else:
            from picodex.commands.render.screening import print_hits

            print_hits(hits, screening.explain(hits))
    if not hits:
        warn("No record is left to decide at this stage.")


@app.command()
def decide(
    name: Name,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The records' ids, PMIDs or DOIs.")],
    decision: Annotated[DecisionName, typer.Argument(metavar="include|exclude|unsure", case_sensitive=False)],
    stage: Stage = "abstract",
    reason: Reason = "",
    reviewer: Reviewer = "",
    ruling: Annotated[
        bool, typer.Option("--ruling", help="Override the earlier decisions, to settle a conflict.")
    ] = False,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Include or exclude records, or say that you are unsure.

    \b
    Examples:
      picodex screen decide asthma 29768149 include
      picodex screen decide asthma 29768149 exclude --stage full-text --reason "Wrong comparator"
    """
    from picodex.commands.render.votes import vote_line

    with _screening(name, folder, index) as screening:
        warn_of(map(vote_line, screening.decide(ids, decision, stage, reason, reviewer, ruling=ruling)), "Saved")


@app.command()
def undo(
    name: Name,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Undo your last decision on this record.")] = None,
    reviewer: Reviewer = "",
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Take back your last decision or import.

    \b
    Example:
      picodex screen undo asthma
    """
    from picodex.commands.render.votes import vote_line

    with _screening(name, folder, index) as screening:
        warn_of(map(vote_line, screening.undo(id, reviewer=reviewer)), "Undone")


@app.command()
def history(
    name: Name,
    reviewer: Reviewer = "",
    format: common.ListFormat = "text",
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """List the decisions, the oldest first: everyone's, or one reviewer's.

    \b
    Example:
      picodex screen history asthma --reviewer Ana
    """
    from picodex.commands.render.votes import vote_line

    with _screening(name, folder, index) as screening:
        for vote in screening.votes(reviewer or None):
            if format == "jsonl":
                print_json(vote)
            else:
                say(f"{vote.time}  {vote_line(vote)}")


@app.command()
def status(
    name: Name,
    reviewer: Reviewer = "",
    format: common.ReportFormat = "text",
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show the progress, the conflicts, and whether you may stop.

    \b
    Example:
      picodex screen status asthma
    """
    from picodex.commands.render.votes import status_lines

    with _screening(name, folder, index) as screening:
        found = screening.status(reviewer)
    if format == "json":
        print_json(found)
    else:
        say("\n".join(status_lines(found)))


@app.command()
def setup(
    name: Name,
    criteria: Annotated[str | None, typer.Option(metavar="TEXT", help="The inclusion criteria.")] = None,
    reason: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A reason for excluding, to choose from. Repeat it for each."),
    ] = None,
    divided: Annotated[
        bool | None,
        typer.Option("--divided/--independent", help="Whether named reviewers share out the records or each read all."),
    ] = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Set or show the inclusion criteria and the reasons for excluding.

    \b
    Example:
      picodex screen setup asthma --criteria "Randomised trials in children" --reason "Adults" --reason "No control"
    """
    from picodex.commands.render.votes import settings_lines

    with _screening(name, folder, index) as screening:
        if (criteria, reason, divided) != (None, None, None):
            screening.configure(criteria=criteria, reasons=reason, divided=divided)
        say("\n".join(settings_lines(screening.settings())))


@app.command("import")
def import_decisions(
    name: Name,
    files: common.Files,
    decision: Annotated[
        DecisionName | None, typer.Option("--as", case_sensitive=False, help="Give every record this decision.")
    ] = None,
    stage: Annotated[
        StageName | None, typer.Option(case_sensitive=False, help="Default: as the file says, else abstract.")
    ] = None,
    reason: Reason = "",
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Whose decisions, where the file does not say.")] = "",
    encoding: common.Encoding = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Take over decisions from Rayyan, ASReview, Covidence or any reference file.

    Each record that is not in the index is named, and the exit code is then 3. A damaged file changes nothing.

    \b
    Examples:
      picodex screen import asthma articles.csv
      picodex screen import asthma known-trials.ris --as include
    """
    with _screening(name, folder, index) as screening:
        done = screening.import_decisions(files, decision, stage, reason, reviewer, encoding=encoding)
    warn_of(done.unplaced, "Not placed")
    warn(
        f"Decisions imported: {done.added:,}. Already known: {done.known:,}. "
        f"Records without a decision: {done.undecided:,}. Records not placed: {len(done.unplaced):,}."
    )
    if done.unplaced:
        warn("If a record is not in the index, add the file with `picodex index` and import it again.")
        raise typer.Exit(SOME_REJECTED)


@app.command()
def export(
    name: Name,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="RESULT", help="included, excluded, unsure, conflict or undecided. It may be repeated."),
    ] = None,
    stage: Annotated[
        StageName | None, typer.Option(case_sensitive=False, help="Default: the last that each record has reached.")
    ] = None,
    reviewer: Reviewer = "",
    format: common.RecordFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Write records with their decisions; by default, all that have one.

    \b
    Examples:
      picodex screen export asthma --output decisions.csv
      picodex screen export asthma --only included --only unsure --stage abstract --output full-texts.ris
    """
    from picodex.api.export import destination

    to = destination(format, output, split, default="jsonl")
    with _screening(name, folder, index) as screening:
        tell_written(to.write_rows(screening.rows(only or (), stage, reviewer=reviewer)))


@app.command()
def flow(
    name: Name,
    format: Annotated[
        Literal["svg", "json", "csv"] | None,
        typer.Option(case_sensitive=False, help="What to write. Default: by the ending of --output, else svg."),
    ] = None,
    output: common.Output = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Draw the PRISMA 2020 flow diagram, or write its counts.

    The CSV file is the template that the PRISMA2020 app reads.

    \b
    Example:
      picodex screen flow asthma --output flow.svg
    """
    from picodex.api.export import destination

    to = destination(format, output, default="svg", offered=("svg", "json", "csv"))
    with _screening(name, folder, index) as screening:
        to.write_bytes([screening.flow_file(to.format)])


@app.command()
def table(
    name: Name,
    format: Annotated[
        Literal["md", "csv", "json"] | None,
        typer.Option(case_sensitive=False, help="What to write. Default: by the ending of --output, else md."),
    ] = None,
    output: common.Output = None,
    folder: Folder = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Draft the table of included studies, with the source of each value.

    \b
    Example:
      picodex screen table asthma --output studies.csv
    """
    from picodex.api.export import destination

    to = destination(format, output, default="md", offered=("md", "csv", "json"))
    with _screening(name, folder, index) as screening:
        written = screening.studies_file(to.format)
    if to.output or to.format != "md":
        to.write_bytes([written])
    else:
        say(written.decode().rstrip())


@app.command()
def update(name: Name, folder: Folder = None, index: common.Index = common.DEFAULT_INDEX) -> None:
    """Begin an update of the review.

    What has been decided so far becomes the previous version.

    The flow diagram then shows the previous version's studies apart from the new ones.

    \b
    Example:
      picodex screen update asthma
    """
    with _screening(name, folder, index) as screening:
        screening.start_update()
    warn("The decisions so far are now the review's previous version.")

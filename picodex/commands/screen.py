"""`picodex screen`: deciding on a saved search's records, and the review's diagram and table."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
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
_STAGE = typer.Option(case_sensitive=False, help="Whether the decisions are on the abstract or on the full text.")
Stage = Annotated[StageName, _STAGE]
AnyStage = Annotated[StageName | None, _STAGE]
Opening = AbstractContextManager["Screening"]
_REASON = typer.Option(
    metavar="TEXT", help='A reason for excluding. For a full text that cannot be had, say "not retrieved".'
)
Reason = Annotated[str, _REASON]
Reviewer = Annotated[
    str,
    typer.Option(envvar="PICODEX_REVIEWER", metavar="NAME", help="Your name. Named reviewers screen independently."),
]


@contextmanager
def _screening(name: Name, folder: Folder = None, index: common.Index = common.DEFAULT_INDEX) -> Iterator["Screening"]:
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
@common.with_options(review=_screening)
def start(
    review: Opening,
    stage: Stage = "abstract",
    reviewer: Reviewer = "",
) -> None:
    """Go through the records with single keys. The word "start" may be left out.

    \b
    Example:
      picodex screen start asthma --reviewer "Your name"
    """
    from picodex.commands.render.screening import go_through

    with review as screening:
        if not _has_keyboard():
            raise UsageError("Single keys need a terminal; in a script, use `screen next` and `screen decide`.")
        go_through(screening, stage, reviewer)


@app.command("next")
@common.with_options(review=_screening)
def next_records(
    review: Opening,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="List at most N records.")] = 10,
    stage: Stage = "abstract",
    reviewer: Reviewer = "",
    format: Annotated[Literal["table", "jsonl", "csv", "ris", "nbib"] | None, common.format_option("table")] = None,
    output: common.Output = None,
) -> None:
    """List the likeliest undecided records.

    \b
    Example:
      picodex screen next asthma --limit 5
    """
    from picodex.api.export import destination, hit_row

    to = destination(format, output, default="table")
    with review as screening:
        hits = screening.next(limit, stage=stage, reviewer=reviewer)
        if to.holds_records:
            tell_written(to.write_rows(map(hit_row, hits)))
        else:
            from picodex.commands.render.screening import print_hits

            print_hits(hits, screening.explain(hits))
    if not hits:
        warn("No record is left to decide at this stage.")


@app.command()
@common.with_options(review=_screening)
def decide(
    review: Opening,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The records' ids, PMIDs or DOIs.")],
    decision: Annotated[
        DecisionName, typer.Argument(metavar="include|exclude|unsure", case_sensitive=False, help="The decision.")
    ],
    stage: Stage = "abstract",
    reason: Reason = "",
    reviewer: Reviewer = "",
    ruling: Annotated[
        bool, typer.Option("--ruling", help="Override the earlier decisions, to settle a conflict.")
    ] = False,
) -> None:
    """Include or exclude records, or say that you are unsure.

    \b
    Examples:
      picodex screen decide asthma 29768149 include
      picodex screen decide asthma 29768149 exclude --stage full-text --reason "Wrong comparator"
    """
    from picodex.commands.render.votes import vote_line

    with review as screening:
        warn_of(map(vote_line, screening.decide(ids, decision, stage, reason, reviewer, ruling=ruling)), "Saved")


@app.command()
@common.with_options(review=_screening)
def undo(
    review: Opening,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Undo your last decision on this record.")] = None,
    reviewer: Reviewer = "",
) -> None:
    """Take back your last decision or import.

    \b
    Example:
      picodex screen undo asthma
    """
    from picodex.commands.render.votes import vote_line

    with review as screening:
        warn_of(map(vote_line, screening.undo(id, reviewer=reviewer)), "Undone")


@app.command()
@common.with_options(review=_screening)
def history(
    review: Opening,
    reviewer: Reviewer = "",
    format: common.ListFormat = "text",
) -> None:
    """List the decisions, the oldest first.

    \b
    Example:
      picodex screen history asthma --reviewer "Your name"
    """
    from picodex.commands.render.votes import vote_line

    with review as screening:
        for vote in screening.votes(reviewer or None):
            if format == "jsonl":
                print_json(vote)
            else:
                say(f"{vote.time}  {vote_line(vote)}")


@app.command()
@common.with_options(review=_screening)
def status(
    review: Opening,
    reviewer: Reviewer = "",
    format: common.ReportFormat = "text",
) -> None:
    """Show the progress, the conflicts, and whether you may stop.

    \b
    Example:
      picodex screen status asthma
    """
    from picodex.commands.render.votes import status_lines

    with review as screening:
        found = screening.status(reviewer)
    if format == "json":
        print_json(found)
    else:
        say("\n".join(status_lines(found)))


@app.command()
@common.with_options(review=_screening)
def setup(
    review: Opening,
    criteria: Annotated[str | None, typer.Option(metavar="TEXT", help="The inclusion criteria.")] = None,
    reason: Annotated[list[str] | None, _REASON] = None,
    divided: Annotated[
        bool | None,
        typer.Option("--divided/--independent", help="Whether named reviewers share out the records or each read all."),
    ] = None,
) -> None:
    """Set or show the criteria and the reasons for excluding.

    Give --reason once for each reason that the reviewers may choose from.

    \b
    Example:
      picodex screen setup asthma --criteria "Randomised trials in children" --reason "Adults" --reason "No control"
    """
    from picodex.commands.render.votes import settings_lines

    with review as screening:
        if (criteria, reason, divided) != (None, None, None):
            screening.configure(criteria=criteria, reasons=reason, divided=divided)
        say("\n".join(settings_lines(screening.settings())))


@app.command("import")
@common.with_options(review=_screening)
def import_decisions(
    review: Opening,
    files: common.Files,
    decision: Annotated[
        DecisionName | None, typer.Option("--as", case_sensitive=False, help="Give every record this decision.")
    ] = None,
    stage: AnyStage = None,
    reason: Reason = "",
    reviewer: Reviewer = "",
    encoding: common.Encoding = None,
) -> None:
    """Import decisions from Rayyan, ASReview or Covidence.

    With --as, any reference file will do. --stage and --reviewer apply if the file names none.

    Each record that is not in the index is named, and the exit code is then 3. A damaged file changes nothing.

    \b
    Examples:
      picodex screen import asthma articles.csv
      picodex screen import asthma known-trials.ris --as include
    """
    with review as screening:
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
@common.with_options(review=_screening)
def export(
    review: Opening,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RESULT",
            help="Write only these: included, excluded, unsure, conflict or undecided. It may be repeated.",
        ),
    ] = None,
    stage: AnyStage = None,
    seen_by: Annotated[
        str, typer.Option(metavar="NAME", help="Leave out the decisions that this reviewer may not see yet.")
    ] = "",
    format: common.RecordFormat = None,
    output: common.Output = None,
    split: common.Split = False,
) -> None:
    """Write records with their decisions; by default, all that have one.

    Without --stage, each record has its result at the last stage that it has reached.

    \b
    Examples:
      picodex screen export asthma --output decisions.csv
      picodex screen export asthma --only included --only unsure --stage abstract --output full-texts.ris
    """
    from picodex.api.export import destination

    to = destination(format, output, split, default="jsonl")
    with review as screening:
        tell_written(to.write_rows(screening.rows(only or (), stage, reviewer=seen_by)))


@app.command()
@common.with_options(review=_screening)
def flow(
    review: Opening,
    format: Annotated[Literal["svg", "json", "csv"] | None, common.format_option("svg")] = None,
    output: common.Output = None,
) -> None:
    """Draw the PRISMA 2020 flow diagram, or write its counts.

    The CSV file is the template that the PRISMA2020 app reads.

    \b
    Example:
      picodex screen flow asthma --output flow.svg
    """
    from picodex.api.export import destination

    to = destination(format, output, default="svg", offered=("svg", "json", "csv"))
    with review as screening:
        to.write_bytes([screening.flow_file(to.format)])


@app.command()
@common.with_options(review=_screening)
def table(
    review: Opening,
    format: Annotated[Literal["md", "csv", "json"] | None, common.format_option("md")] = None,
    output: common.Output = None,
) -> None:
    """Draft the table of included studies, with its sources.

    \b
    Example:
      picodex screen table asthma --output studies.csv
    """
    from picodex.api.export import destination

    to = destination(format, output, default="md", offered=("md", "csv", "json"))
    with review as screening:
        written = screening.studies_file(to.format)
    if to.output or to.format != "md":
        to.write_bytes([written])
    else:
        say(written.decode().rstrip())


@app.command()
@common.with_options(review=_screening)
def update(
    review: Opening,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last update. No decision changes.")] = False,
) -> None:
    """Begin an update of the review.

    What has been decided so far becomes the previous version.

    The flow diagram then shows the previous version's studies apart from the new ones.

    \b
    Example:
      picodex screen update asthma
    """
    with review as screening:
        if undo:
            screening.undo_update()
            warn("The update has been taken back.")
        else:
            screening.start_update()
            warn("The decisions so far are now the review's previous version. `--undo` takes that back.")

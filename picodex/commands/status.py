"""`picodex status` and `picodex left-out`."""

from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import print_json, printable, say
from picodex.errors import UsageError

if TYPE_CHECKING:
    from picodex.api.status import Coverage

app = typer.Typer()


@app.command()
def status(
    max_age: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="DAYS", help="Fail if a source that `sync` follows has no data from the last DAYS days."
        ),
    ] = None,
    source: Annotated[
        list[str] | None, common.source("--max-age then checks only the databases that you name.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read the whole index, and fail if any of it is damaged.")
    ] = False,
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show what the index covers, and how new its data is.

    \b
    Examples:
      picodex status --verify
      picodex status --max-age 3 || echo "the nightly job has stalled"
    """
    from picodex.api.status import check_freshness, status

    if source and max_age is None:
        raise UsageError("--source names the sources that --max-age checks, so give --max-age too.")
    covered = status(index, verify=verify)
    if format == "json":
        print_json(covered)
    else:
        say("\n".join(_status_lines(covered)))
        if verify:
            say("No damage was found.")
    if max_age is not None:
        check_freshness(covered, max_age, source or ())


def _status_lines(covered: "Coverage") -> list[str]:
    lines = [f"Records: {covered.records:,}"]
    if covered.sources:
        width = max(len("Source"), *(len(source.name) for source in covered.sources))
        lines += [
            "",
            f"{'Source':{width}}  {'Records':>10}  {'Newest':10}  {'Last read':10}  {'Last synced':11}  Covers",
        ]
        lines += (
            f"{s.name:{width}}  {s.records:10,}  {s.newest or '-':10}  {s.read_at[:10] or '-':10}  "
            f"{s.synced_at[:10] or '-':11}  {s.scope}"
            for s in covered.sources
        )
        lines += ["", f"Vocabulary: {covered.vocabulary}", f"Model: {covered.annotator}"]
    return [*lines, *(f"Warning: {warning}" for warning in covered.warnings)]


@app.command("left-out")
def left_out(format: common.ListFormat = "text", index: common.Index = common.DEFAULT_INDEX) -> None:
    """List the records that --trials-only did not keep.

    \b
    Example:
      picodex left-out > left-out.tsv
    """
    from picodex.api.duplicates import left_out

    for record in left_out(index):
        if format == "jsonl":
            print_json(record)
        else:
            cells = record.id, str(record.year or ""), record.title
            typer.echo("\t".join(printable(" ".join(cell.split())) for cell in cells))

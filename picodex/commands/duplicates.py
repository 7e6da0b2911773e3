"""`picodex duplicates`."""

from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.citations import show_citations
from picodex.commands.render.terminal import print_json, say, warn

if TYPE_CHECKING:
    from picodex.api.duplicates import Doubt

app = typer.Typer(name="duplicates", no_args_is_help=True)

Source = Annotated[str | None, common.source("Only its records are listed.")]


@app.callback()
def duplicates() -> None:
    """Check and correct how records were merged.

    \b
    Example:
      picodex duplicates review
    """


@app.command("list")
def list_merges(
    source: Source = None, format: common.ListFormat = "text", index: common.Index = common.DEFAULT_INDEX
) -> None:
    """List the records that were merged or repeated, and why.

    \b
    Example:
      picodex duplicates list --source Embase
    """
    from picodex.api.duplicates import merged_records

    count = 0
    for merged in merged_records(index, source):
        count += 1
        if format == "jsonl":
            print_json(merged)
        else:
            reasons = [f"  Why {merge.id} = {merge.other}: {merge.reason}" for merge in merged.reasons]
            show_citations(f"Record {merged.id}", merged.copies, reasons or ["  Why: the same id"])
    warn(f"Merged records: {count:,}. `picodex duplicates split ID` undoes a merge.")


@app.command()
def review(
    source: Source = None, format: common.ListFormat = "text", index: common.Index = common.DEFAULT_INDEX
) -> None:
    """List the doubtful pairs, which were kept apart.

    \b
    Example:
      picodex duplicates review --format jsonl > pairs.jsonl
    """
    from picodex.api.duplicates import doubtful_pairs

    count = barred = 0
    for doubt in doubtful_pairs(index, source):
        count += 1
        barred += bool(doubt.barrier)
        if format == "jsonl":
            print_json(doubt)
        else:
            show_citations(f"Pair {count}: {doubt.reason}", (doubt.one, doubt.other), _instead_of_merging(doubt))
    unmergeable = f", of which {barred:,} cannot be merged" if barred else ""
    which = "any other" if barred else "one"
    how = f" Settle {which} with `picodex duplicates merge ID ID` or `split ID ID`." if count > barred else ""
    warn(f"Doubtful pairs: {count:,}{unmergeable}.{how}")


def _instead_of_merging(doubt: "Doubt") -> list[str]:
    if not doubt.barrier:
        return []
    if doubt.one.id == doubt.other.id:
        return ["  These are one record now. If they differ, use `picodex duplicates split ID --source NAME`."]
    return [
        f"  These cannot be merged, since {doubt.barrier}.",
        "  If they are one report, take one out with `picodex remove ID`.",
        "  If they differ, use `picodex duplicates split ID ID`.",
    ]


@app.command()
def counts(format: common.ReportFormat = "text", index: common.Index = common.DEFAULT_INDEX) -> None:
    """Count each source's records, for a PRISMA diagram.

    \b
    Example:
      picodex duplicates counts
    """
    from picodex.api.duplicates import source_counts

    counted = source_counts(index)
    if format == "json":
        print_json(counted)
        return
    width = max([len("Source"), *(len(source.name) for source in counted.sources)])
    lines = [f"{'Source':{width}}  Identified    Distinct     Records   Only here"]
    for source in counted.sources:
        figures = (source.identified, source.distinct, source.records, source.only_here)
        lines.append(f"{source.name:{width}}" + "".join(f"{figure:12,}" for figure in figures))
    lines += (
        f"\nIdentified: {counted.identified:,}",
        f"Duplicates: {counted.duplicates:,}",
        f"  repeated within a source: {counted.repeated:,}",
        f"  merged with another copy: {counted.merged:,}",
        f"Removed, deleted by their source or left out: {counted.removed:,}",
        f"Records: {counted.records:,}",
    )
    say("\n".join(lines))


@app.command()
def split(
    name: Annotated[str, typer.Argument(metavar="ID", help="The report to take out of its record.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A report or record that differs from it.")
    ] = None,
    source: Annotated[str | None, common.source("Its copies are taken out instead.")] = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Undo a merge, or settle a doubtful pair as different. Later imports respect it.

    \b
    Examples:
      picodex duplicates split ref-0123456789abcdef
      picodex duplicates split 12345678 --source Embase
    """
    from picodex.api.duplicates import split_record

    show_citations("These are now apart:", split_record(index, name, other, source=source))


@app.command()
def merge(
    one: Annotated[str, typer.Argument(metavar="ID", help="The id of one record of the pair.")],
    other: Annotated[str, typer.Argument(metavar="ID", help="The id of the other record.")],
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Settle a doubtful pair as the same report.

    \b
    Example:
      picodex duplicates merge 12345678 ref-0123456789abcdef
    """
    from picodex.api.duplicates import merge_records

    show_citations("These are now one record:", merge_records(index, one, other))

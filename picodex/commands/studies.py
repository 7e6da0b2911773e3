"""`picodex studies`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.citations import show_citations
from picodex.commands.render.terminal import print_json, warn

if TYPE_CHECKING:
    from picodex.api.studies import StudyRecords

app = typer.Typer(name="studies", no_args_is_help=True)

Names = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Records or registry numbers.")]


@app.callback()
def studies() -> None:
    """See and correct which records report the same trial.

    \b
    Example:
      picodex studies list NCT01234567
    """


def _show(found: Iterable["StudyRecords"], format: str = "text") -> int:
    count = 0
    for study in found:
        count += 1
        if format == "jsonl":
            print_json(study)
        else:
            also = f" (also {', '.join(study.registry_ids[1:])})" if len(study.registry_ids) > 1 else ""
            show_citations(f"Study {study.name}{also}", study.records)
    return count


@app.command("list")
def list_studies(
    names: Names = None, format: common.ListFormat = "text", index: common.Index = common.DEFAULT_INDEX
) -> None:
    """List studies with their records.

    Without ids, it lists every study that has a registry number or a link.

    \b
    Example:
      picodex studies list 12345678
    """
    from picodex.api.studies import list_studies

    warn(f"Studies: {_show(list_studies(index, names or ()), format):,}.")


@app.command()
def review(
    names: Names = None,
    source: Annotated[str | None, common.source("Only its records are looked at.")] = None,
    format: common.ListFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Suggest records that probably report one trial.

    It pairs records that no registry number has joined.

    It searches once for each record, so on a large index name the records or their source.

    \b
    Example:
      picodex studies review --source Embase
    """
    from picodex.api.studies import propose_links

    count = 0
    for proposal in propose_links(index, names or (), source=source):
        count += 1
        if format == "jsonl":
            print_json(proposal)
        else:
            show_citations(f"Pair {count}: {proposal.reason}", (proposal.one, proposal.other))
    warn(f"Proposed links: {count:,}. Settle one with `picodex studies link ID ID` or `unlink ID ID`.")


@app.command()
def link(
    one: Annotated[str, typer.Argument(metavar="ID", help="A record.")],
    other: Annotated[str, typer.Argument(metavar="ID", help="Another record of the trial, or its registry number.")],
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Declare that two records report the same trial.

    \b
    Example:
      picodex studies link 12345678 NCT01234567
    """
    from picodex.api.studies import link_records

    _show(link_records(index, one, other))


@app.command()
def unlink(
    one: Annotated[str, typer.Argument(metavar="ID", help="The record to take out of its study.")],
    other: Annotated[str | None, typer.Argument(metavar="[ID]", help="A record of a different trial.")] = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Take a record out of its study, or turn down a proposed link.

    \b
    Examples:
      picodex studies unlink 12345678
      picodex studies unlink 12345678 23456789
    """
    from picodex.api.studies import unlink_records

    _show(unlink_records(index, one, other))

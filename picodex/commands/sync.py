"""`picodex sync pubmed`, `ctgov` and `forget`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common, indexing
from picodex.commands.render.terminal import warn

if TYPE_CHECKING:
    from picodex.api.indexing import Setup

app = typer.Typer(name="sync", no_args_is_help=True)

Query = Annotated[
    list[str] | None, typer.Option("--query", metavar="TEXT", help="Fetch only this search, and follow it from now on.")
]
Everything = Annotated[bool, typer.Option("--everything", help="Fetch the whole service, and follow it from now on.")]


@app.callback()
def sync() -> None:
    """Download what is new and index it.

    \b
    Example:
      picodex sync pubmed --query "asthma AND randomized controlled trial[pt]"
    """


@app.command()
@common.with_options(setup=indexing.setup_options)
def pubmed(
    *,
    query: Query = None,
    everything: Everything = False,
    max_files: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after this many files.")] = None,
    base_url: common.BaseUrl = None,
    eutils_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of E-utilities, in a run of both files and searches.")
    ] = None,
    trials_only: common.TrialsOnly = False,
    reread: common.Reread = False,
    setup: "Setup",
    format: common.ReportFormat = "text",
    quiet: common.Quiet = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Follow a PubMed search, or all of PubMed.

    The index remembers what you ask for, so later runs need no options and fetch only what is new or revised.
    All of PubMed is tens of gigabytes. NCBI_API_KEY and NCBI_EMAIL are sent to NCBI if they are set.

    \b
    Examples:
      picodex sync pubmed --query "asthma AND randomized controlled trial[pt]"
      picodex sync pubmed --everything --trials-only --quiet --index /srv/pubmed
    """
    from picodex.api.sync import sync_pubmed

    work = partial(
        sync_pubmed,
        index,
        queries=query or (),
        everything=everything,
        max_files=max_files,
        reread=reread,
        base_url=base_url,
        eutils_url=eutils_url,
    )
    indexing.summarise(work, replace(setup, trials_only=trials_only), format, quiet)


@app.command()
@common.with_options(setup=indexing.setup_options)
def ctgov(
    *,
    query: Query = None,
    everything: Everything = False,
    base_url: common.BaseUrl = None,
    reread: common.Reread = False,
    setup: "Setup",
    format: common.ReportFormat = "text",
    quiet: common.Quiet = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Follow a search of ClinicalTrials.gov, or all of it.

    The index remembers what you ask for, so later runs need no options and fetch only what is new or revised.

    \b
    Example:
      picodex sync ctgov --query "asthma AND budesonide"
    """
    from picodex.api.sync import sync_ctgov

    work = partial(sync_ctgov, index, queries=query or (), everything=everything, base_url=base_url, reread=reread)
    indexing.summarise(work, setup, format, quiet)


@app.command()
def forget(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The search, written as `picodex status` shows it.")],
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Stop following a search. Its records stay.

    \b
    Example:
      picodex sync forget "asthma AND budesonide"
    """
    from picodex.api.sync import stop_following

    stop_following(index, query)
    warn("The index no longer follows that search.")

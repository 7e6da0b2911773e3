"""`picodex index`, `copy` and `remove`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.options.indexing import setup_options, summarise
from picodex.commands.render.progress import showing_progress
from picodex.commands.render.terminal import say
from picodex.errors import UsageError

if TYPE_CHECKING:
    from picodex.api.indexing import Setup

app = typer.Typer()


@app.command("index")
@common.with_options(setup=setup_options)
def index_files(
    *,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Files or folders. Give - for standard input.")
    ] = None,
    source: Annotated[str, common.source("The files came from it. By default, each file says.")] = "",
    trials_only: common.TrialsOnly = False,
    refresh: Annotated[
        bool,
        typer.Option("--refresh", help="Annotate all records again, after an upgrade or with a new model."),
    ] = False,
    reread: common.Reread = False,
    encoding: common.Encoding = None,
    setup: "Setup",
    format: common.ReportFormat = "text",
    quiet: common.Quiet = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Add reference files to the index.

    Duplicates are merged, and what is unchanged is skipped.

    \b
    Examples:
      picodex index pubmed.nbib embase.ris exports/
      picodex index --refresh --model my-model
    """
    from picodex.api import indexing

    if refresh:
        if paths or source or trials_only or reread or encoding:
            raise UsageError(
                "--refresh reads no files and keeps every stored record; index files in a run of their own."
            )
        summarise(partial(indexing.refresh, index), setup, format, quiet)
    elif paths:
        work = partial(indexing.index, paths, index, source=source, reread=reread)
        summarise(work, replace(setup, trials_only=trials_only, encoding=encoding), format, quiet)
    else:
        raise UsageError("Give the files or folders to index, or --refresh.")


@app.command()
def copy(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="Where the copy goes: a folder, or http(s)://host:port/name.")
    ],
    replace: Annotated[bool, typer.Option("--replace", help="Let the copy replace the target's records.")] = False,
    workers: common.Workers = None,
    quiet: common.Quiet = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Copy the index, to another engine too.

    Nothing is annotated again, and searches of both go on meanwhile.

    \b
    Example:
      picodex copy https://search.example.org:9200/trials --index ./picodex-index
    """
    from picodex.api.indexing import Setup, copy_index

    with showing_progress(quiet) as (on_progress, on_warning):
        setup = Setup(workers=workers, on_progress=on_progress, on_warning=on_warning)
        count = copy_index(index, target, setup, replace=replace)
    say(f"Records copied: {count:,}")


@app.command()
def remove(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, PMIDs, DOIs or other names of records.")
    ] = None,
    source: Annotated[list[str] | None, common.source("All that it gave is removed.")] = None,
    model: common.Model = None,
    format: common.ReportFormat = "text",
    quiet: common.Quiet = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Delete records. With --source, a record that another source also has stays.

    \b
    Examples:
      picodex remove 12345678 10.1000/example
      picodex remove --source Embase
    """
    from picodex.api.indexing import Setup, remove

    summarise(partial(remove, index, ids or (), sources=source or ()), Setup(model=model), format, quiet)

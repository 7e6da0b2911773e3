"""What the commands that write an index share: their options, their progress and their summary."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.progress import showing_progress
from picodex.commands.render.terminal import SOME_REJECTED, print_json, say, warn_of
from picodex.errors import PicodexError

if TYPE_CHECKING:
    from picodex.api.indexing import Setup, Summary


def setup_options(
    rejects: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="List rejected records in this file. By default it is in the index's cache folder."
        ),
    ] = None,
    model: common.Model = None,
    vocabulary: common.Vocabulary = None,
    device: common.Device = "auto",
    workers: common.Workers = None,
) -> "Setup":
    """For `with_options`."""
    from picodex.api.indexing import Setup

    return Setup(rejects=rejects, model=model, vocabulary=vocabulary, device=device, workers=workers)


def summarise(work: Callable[["Setup"], "Summary"], setup: "Setup", format: str, quiet: bool) -> None:
    """Run with progress, print the one summary line, and exit as the run deserves."""
    from picodex.api.indexing import IncompleteError

    try:
        with showing_progress(quiet) as (on_progress, on_warning):
            summary = work(replace(setup, on_progress=on_progress, on_warning=on_warning))
    except IncompleteError as error:
        summary = error.summary
    warn_of(summary.failures, "Error")
    if format == "json":
        print_json(summary)
    else:
        say(str(summary))
    if summary.failures or summary.rejected:
        raise typer.Exit(PicodexError.exit_code if summary.failures else SOME_REJECTED)

"""The `picodex` command. Each module of `commands` reads arguments, calls the library and renders."""

import gc
import sys
from typing import Annotated

import typer

from picodex.commands import (
    convert,
    duplicates,
    index,
    models,
    saved,
    screen,
    search,
    serve,
    status,
    strategy,
    studies,
    sync,
    vocabulary,
)
from picodex.commands.render.terminal import warn
from picodex.errors import PicodexError

# Plain help starts a tenth of a second sooner than Rich's.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_SEARCHING = search, serve, strategy, saved, screen
_KEEPING = index, sync, status, duplicates, studies, convert, models, vocabulary
for _commands in (*_SEARCHING, *_KEEPING):
    app.add_typer(_commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"picodex {version('picodex')}")
        raise typer.Exit


@app.callback()
def picodex(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find clinical trials by population, intervention, comparator and outcome.

    \b
    Examples:
      picodex index pubmed.nbib embase.ris
      picodex search -p "high blood pressure" -i "beta blockers" -o "heart rate"
    """


def main() -> None:
    gc.set_threshold(50_000)  # By default, a tenth of a short command goes on walking objects that are all in use.
    try:
        app()
    except PicodexError as error:
        warn(f"Error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:  # A full disk or a forbidden folder is the user's to mend, wherever it is met.
        warn(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        sys.exit(PicodexError.exit_code)

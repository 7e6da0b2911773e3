"""The two output streams: results on stdout or in a file, and all else on stderr."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import msgspec
import typer

if TYPE_CHECKING:
    from rich.console import Console

    from picodex.api.export import Destination, Written
    from picodex.records import Rejection

SOME_REJECTED = 3

# A record's text must not be able to move the cursor or retitle the terminal. Offsets are kept.
_CONTROLS = {code: " " for code in (*range(32), *range(127, 160)) if code != ord("\n")}


@cache
def console(*, stderr: bool = False) -> "Console":
    """Strings are printed as they are, never read as markup. Style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def say(text: str, to: "Destination | None" = None) -> None:
    """Unwrapped, so that a strategy can be copied as it stands."""
    if to and to.output:
        to.write_bytes([f"{printable(text)}\n".encode()])
    else:
        typer.echo(printable(text))


def print_json(value: object, to: "Destination | None" = None) -> None:
    """One line of JSON."""
    if to and to.output:
        to.write_bytes([msgspec.json.encode(value), b"\n"])
    else:
        typer.echo(msgspec.json.encode(value))


def warn(message: str) -> None:
    """One unwrapped line on stderr."""
    typer.echo(printable(message), err=True)


def warn_of(notices: Iterable[object], label: str = "Warning") -> None:
    for notice in notices:
        warn(f"{label}: {notice}")


def tell_written(written: "Written") -> None:
    if written.files:
        warn(f"Records written to {', '.join(map(str, written.files))}: {written.count:,}.")


@contextmanager
def telling_rejections() -> Iterator[Callable[["Rejection"], None]]:
    """A function that reports each rejected record. After any, the command ends with SOME_REJECTED."""
    any_rejected = False

    def reject(rejection: "Rejection") -> None:
        nonlocal any_rejected
        any_rejected = True
        warn(f"Rejected: {rejection}.")

    yield reject
    if any_rejected:
        raise typer.Exit(SOME_REJECTED)

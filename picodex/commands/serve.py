"""`picodex serve`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import (
    warn,
)
from picodex.commands.saved import Folder

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs PICODEX_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(envvar="PICODEX_ALLOW_HOST", metavar="NAME", help="A name that clients reach this server by."),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(min=0.1, max=86400, metavar="SECONDS", help="A request that takes longer is stopped.")
    ] = 30,
    folder: Folder = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Let nobody save a review or a decision.")] = False,
    model: common.Model = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Serve the page for searching and screening, and a JSON API.

    The server never changes the index. It writes only reviews and their decisions, into --folder.

    If PICODEX_TOKEN is set, clients must send it as a bearer token, and the page asks for it. --model serves
    /api/annotate alone, and is the bundled one by default.

    \b
    Examples:
      picodex serve
      PICODEX_TOKEN=$(cat token.txt) picodex serve --host 0.0.0.0 --allow-host trials.example.org
    """
    from picodex.api.models import folder_unless_bundled
    from picodex.web import server

    with suppress(KeyboardInterrupt):
        server.serve(
            index,
            host,
            port,
            token=os.environ.get("PICODEX_TOKEN"),
            allowed_hosts=allow_host or (),
            time_limit=time_limit,
            model=folder_unless_bundled(model),
            folder=folder,
            read_only=read_only,
            on_ready=lambda address: warn(f"Serving at {address} (Ctrl-C stops it)"),
        )

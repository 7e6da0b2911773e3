"""`picodex serve`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import warn
from picodex.commands.saved import Folder

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="The address to listen on. To let other machines in, set PICODEX_TOKEN too."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on. Give 0 to take any free one.")
    ] = 8000,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            envvar="PICODEX_ALLOW_HOST",
            metavar="NAME",
            help="Also answer under this host name. It needs PICODEX_TOKEN.",
        ),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(min=0.1, max=86400, metavar="SECONDS", help="Stop any request that takes longer than this.")
    ] = 30,
    folder: Folder = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Let nobody save a review or a decision.")] = False,
    model: common.Model = None,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Serve the page for searching and screening, and a JSON API.

    The server never changes the index. It writes only reviews and their decisions, into --folder.

    If PICODEX_TOKEN is set, the page asks for it, and programs must send it as a bearer token. Only /api/annotate
    uses the model that --model names.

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

"""Listening for requests."""

import socket
from collections.abc import Callable, Iterable
from pathlib import Path

import uvicorn

from picodex.api.models import check_model
from picodex.api.questions import MAX_QUESTION_CHARACTERS
from picodex.api.saved import SavedSearches
from picodex.api.search import open_index
from picodex.errors import PicodexError
from picodex.web.app import create_app
from picodex.web.security import Access

# A character takes up to twelve bytes in an address. A question just over the limit must still be told so.
_HEAD_BYTES = 24 * MAX_QUESTION_CHARACTERS
_SECONDS_TO_FINISH = 5


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_ready()


def serve(
    location: str | Path,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    allowed_hosts: Iterable[str] = (),
    time_limit: float = 30,
    model: Path | None = None,
    folder: str | Path | None = None,
    read_only: bool = False,
    on_ready: Callable[[str], None] = lambda _: None,
) -> None:
    """Serve the API and the page until interrupted. `on_ready` gets the page's address; port 0 takes a free one.

    Reviews are kept in `folder`, as by `SavedSearches`. Nothing else is written, and with `read_only` nothing at all.
    It starts processes, so a script must call it under `if __name__ == "__main__"`.
    """
    access = Access(host, token, allowed_hosts)
    if model:
        check_model(model)
    with open_index(location) as index, index.view():
        pass  # A mistyped location fails now, and not at the first search.
    config = uvicorn.Config(
        create_app(str(location), access, time_limit, model, SavedSearches(folder).folder, read_only),
        http="h11",
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,  # Addresses hold the questions of unpublished reviews.
        server_header=False,
        h11_max_incomplete_event_size=_HEAD_BYTES,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with _listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        _Server(config, lambda: on_ready(address)).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise PicodexError(
            f"Cannot listen on {host}, port {port}: {reason}; choose another --host or --port."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, each answer's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

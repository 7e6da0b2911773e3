"""The one document that says which generation is current, what is committed, and who may write.

NAME.picodex           a small index that holds this document
NAME.picodex-XXXXXXXX  a generation: records and metadata
NAME                   an alias of the current generation, for Kibana; picodex does not read through it
"""

import re
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from picodex.engine.protocol import FORMAT, too_new
from picodex.engine.server.clients import Json
from picodex.engine.server.connection import Connection, RequestError
from picodex.engine.server.mapping import sharding
from picodex.errors import IndexBusyError, PicodexError

# The server's clock decides when a lock has expired, so the machines' clocks need not agree.
_CHANGE_IF_HELD = """
def state = ctx._source;
boolean free = state.token == null || state.token == params.dead || state.expires < ctx._now;
if (state.token == params.token || (params.take && free)) {
    state.putAll(params.changes);
    state.expires = ctx._now + params.milliseconds;
}
"""


class State(msgspec.Struct, frozen=True):
    layout: int = FORMAT
    generation: str | None = None
    discarded: tuple[str, ...] = ()  # Generations that we made, and that are unfinished or replaced.
    sequence: int = 0
    entries: int = 0  # Tombstones included, so it never falls.
    commit: str = ""  # Changes with every commit.
    token: str | None = None  # Of the writer that holds the lock.
    holder: str = ""

    @property
    def is_outdated(self) -> bool:
        return self.generation is not None and self.layout < FORMAT


class Control:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._name, self._location = connection.settings.name, connection.settings.location
        self.index = connection.settings.control_index

    def new_generation_name(self) -> str:
        return f"{self.index}-{uuid.uuid4().hex[:8]}"

    def is_generation(self, index: str) -> bool:
        return re.fullmatch(rf"{re.escape(self.index)}-[0-9a-f]{{8}}", index) is not None

    def read(self) -> State:
        """A blank state if there is no index yet, and one could be made here."""
        found = self.connection.find(f"/{self.index}/_doc/state")
        state = self.decoded(found["_source"]) if found else State()
        if state.generation is None:
            self.refuse_strangers()
        return state

    def decoded(self, source: Json) -> State:
        if isinstance(layout := source.get("layout"), int) and layout > FORMAT:
            raise too_new(self._location)
        with suppress(msgspec.ValidationError):
            state = msgspec.convert(source, State)
            if layout and all(map(self.is_generation, filter(None, (state.generation, *state.discarded)))):
                return state
        raise self._stranger()

    def refuse_strangers(self) -> None:
        named = self.connection.find(f"/{self._name}/_mapping") or {}
        control = self.connection.find(f"/{self.index}/_mapping") or {}
        ours = (found["mappings"].get("_meta", {}).get("made_by") == "picodex" for found in control.values())
        if not all(map(self.is_generation, named)) or not all(ours):
            raise self._stranger()

    def _stranger(self) -> PicodexError:
        return PicodexError(f"{self._location} is an index that picodex did not make; choose another name.")

    def create_index(self, index: str, body: Json) -> None:
        try:
            self.connection.request("PUT", f"/{index}", body)
        except RequestError as error:
            if not error.mentions("resource_already_exists"):
                raise

    @contextmanager
    def locked(self, cache: Path) -> Iterator["Lock"]:
        self.refuse_strangers()
        settings = sharding(self.connection.settings, self.connection.product, shards=1)
        mappings = {"_meta": {"made_by": "picodex"}, "dynamic": False}
        self.create_index(self.index, {"settings": settings, "mappings": mappings})
        lock = Lock(self)
        with ExitStack() as stack:
            lock.take(dead=stack.enter_context(_local_claim(cache, lock.token)))
            stack.callback(lock.release)
            yield lock


class Lock:
    """A lease. A thread renews it, and every write first makes sure that it is still ours."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self._settings = control.connection.settings
        self._changing = threading.Lock()
        self._released = threading.Event()
        self.token = uuid.uuid4().hex
        self.state = State()

    def take(self, dead: str | None) -> None:
        state = self._updated({"token": self.token, "holder": socket.gethostname()}, take=True, dead=dead)
        if state.token != self.token:
            raise IndexBusyError(
                f"Another indexer, on {state.holder}, is writing to {self._settings.location}; try again later "
                "(the lock of one that has died expires by itself)."
            )
        self.state = state
        threading.Thread(target=self._keep, name="picodex-lock", daemon=True).start()

    def _keep(self) -> None:
        while not self._released.wait(self._settings.lock_seconds / 5):
            with suppress(PicodexError):  # The next write finds out, and says so.
                self._updated({}, patient=False)

    def change(self, **changes: object) -> None:
        """Renew the lease, and change the state, or fail if the lease has passed to someone else."""
        with self._changing:
            state = self._updated(changes)
            if state.token != self.token:
                raise IndexBusyError(f"Another indexer has taken over {self._settings.location}; try again later.")
            self.state = state

    def release(self) -> None:
        self._released.set()
        with suppress(PicodexError):  # It expires anyway.
            self._updated({"token": None}, patient=False)

    def _updated(self, changes: Json, *, take: bool = False, dead: str | None = None, patient: bool = True) -> State:
        milliseconds = 1000 * self._settings.lock_seconds
        params = {"token": self.token, "take": take, "dead": dead, "changes": changes, "milliseconds": milliseconds}
        body: Json = {"script": {"source": _CHANGE_IF_HELD, "params": params}}
        if take:
            body |= {"scripted_upsert": True, "upsert": State()}
        options = {"_source": "true", "retry_on_conflict": "20"}
        path = f"/{self._control.index}/_update/state"
        return self._control.decoded(
            self._control.connection.request("POST", path, body, options, patient=patient)["get"]["_source"]
        )


@contextmanager
def _local_claim(cache: Path, token: str) -> Iterator[str | None]:
    """The token of this machine's last writer, if that one has ended. Its lock need not be waited out.

    A kill frees a file lock at once, which a server cannot see.
    """
    import filelock

    record, dead = cache / "writer.token", None
    with ExitStack() as stack:
        with suppress(OSError):  # The last writer is still alive, or there is no cache to write to.
            cache.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(cache / "writer.lock", timeout=0, thread_local=False))
            dead = record.read_text() if record.exists() else None
            record.write_text(token)
        yield dead

"""The server engine."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from picodex.engine.protocol import StoredWords, missing, outdated
from picodex.engine.server.connection import Connection, RequestError
from picodex.engine.server.contents import ServerContents
from picodex.engine.server.control import Control, State
from picodex.engine.server.point_in_time import PointInTime
from picodex.engine.server.settings import read_settings
from picodex.engine.server.snapshot import ServerSnapshot
from picodex.engine.server.writer import ServerWriter, begin_generation, make_current
from picodex.errors import PicodexError


class ServerEngine:
    def __init__(self, location: str, stored_words: StoredWords) -> None:
        self._stored_words = stored_words
        self._settings = read_settings(location)
        self._connection = Connection(self._settings)
        self._control = Control(self._connection)

    @property
    def location(self) -> str:
        return self._settings.location

    @property
    def cache(self) -> Path:
        digest = hashlib.sha256(self.location.encode()).hexdigest()[:12]
        return user_cache_path("picodex") / f"{self._settings.name}-{digest}"

    def exists(self) -> bool:
        return self._control.read().generation is not None

    @contextmanager
    def snapshot(self) -> Iterator[ServerSnapshot]:
        with self._latest() as (moment, state):
            yield ServerSnapshot(moment, self._connection.product, state.sequence, self._stored_words)

    @contextmanager
    def contents(self) -> Iterator[ServerContents]:
        with self._latest(any_format=True) as (moment, state):
            yield ServerContents(moment, state)

    def verify(self) -> None:
        with self._latest() as (moment, state):
            ServerContents(moment, state).verify()

    @contextmanager
    def _latest(self, *, any_format: bool = False) -> Iterator[tuple[PointInTime, State]]:
        # The state is read first, so the point in time holds at least what the state says is committed.
        state = self._control.read()
        while (moment := self._moment(state)) is None:
            earlier, state = state, self._control.read()
            if state.generation == earlier.generation:
                raise self._emptied()
        with closing(moment):
            if state.is_outdated and not any_format:
                raise outdated(self.location)
            yield moment, state

    def _moment(self, state: State) -> PointInTime | None:
        """None if the generation is gone."""
        if state.generation is None:
            raise missing(self.location)
        try:
            return PointInTime(self._connection, state.generation, lambda: self._control.read().commit == state.commit)
        except RequestError as error:
            if not error.mentions("index_not_found"):
                raise
            return None

    def _emptied(self) -> PicodexError:
        return PicodexError(
            f"The records of {self.location} have been deleted from the server; "
            f"restore them, or delete {self._control.index} too and index again."
        )

    @contextmanager
    def writer(self, *, rebuilding: bool = False) -> Iterator[ServerWriter]:
        with self._control.locked(self.cache) as lock:
            if (generation := lock.state.generation) is None:
                generation = begin_generation(self._control, lock)
                make_current(lock, generation)
            is_there = self._connection.find(f"/{generation}/_mapping") is not None
            if not rebuilding and (lock.state.is_outdated or not is_there):
                raise outdated(self.location) if is_there else self._emptied()
            with closing(ServerWriter(self._control, lock, generation, self._stored_words)) as writer:
                if is_there:
                    writer.resume()
                yield writer
                if lock.state.discarded:
                    writer.tidy()

    def close(self) -> None:
        self._connection.close()

"""The file in which a run lists what it could not read."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import msgspec

from picodex.errors import PicodexError
from picodex.formats.archives import name_of
from picodex.records import Rejection

_SHOWN = 10


class Rejects:
    """JSON Lines with file, place, reason and excerpt. It is made, or emptied, at the first rejection."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.path, self._warn = path, warn
        self.count = 0
        self._open = ExitStack()
        self._file: IO[bytes] | None = None

    def add(self, rejection: Rejection) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            self._warn(f"Rejected: {rejection}.")
        with self._reporting():
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._open.enter_context(self.path.open("wb", buffering=0))
            self._file.write(msgspec.json.encode(rejection) + b"\n")

    def finish(self) -> str | None:
        """The file's name, if there is one."""
        if not self.count:
            return None
        self._warn(f"Rejected records ({self.count:,}) are listed in {name_of(self.path)}.")
        return name_of(self.path)

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PicodexError(
                f"Rejected records cannot be listed in {name_of(self.path)}: {error.strerror}."
            ) from error

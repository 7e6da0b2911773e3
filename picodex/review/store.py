"""A folder for each saved search, with search.json, a JSON file for each run, and the screening decisions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from picodex.atomic_files import replacing
from picodex.errors import NotFoundError, PicodexError, UsageError
from picodex.review.history import FORMAT, Run, SavedSearch, Versioned

Stored = TypeVar("Stored", SavedSearch, Run)

_NAME = re.compile(r"[^\W_](?:[\w .,'’()&+-]{0,78}(?:[^\W_]|[)+]))?")  # Each is safe in a folder's name.
_SEARCH = "search.json"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _own(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise UsageError(
                f"{name!r} cannot name a search. Use up to 80 letters, digits, spaces and the marks . , ' ( ) & + -, "
                "and begin and end with a letter or a digit."
            )
        return self.folder / name

    def names(self) -> list[str]:
        return sorted(file.parent.name for file in self.folder.glob(f"*/{_SEARCH}"))

    def has(self, name: str) -> bool:
        return (self._own(name) / _SEARCH).exists()

    def search(self, name: str) -> SavedSearch:
        if not self.has(name):
            raise NotFoundError(f"No search in {self.folder} is named {name!r}; see `picodex saved list`.")
        return _read(self._own(name) / _SEARCH, SavedSearch)

    def run_numbers(self, name: str) -> list[int]:
        found = (re.fullmatch(r"run-(\d+)", file.stem) for file in self._own(name).glob("run-*.json"))
        return sorted(int(number[1]) for number in found if number)

    def run(self, name: str, number: int) -> Run:
        return _read(self._run_file(name, number), Run)

    def _run_file(self, name: str, number: int) -> Path:
        return self._own(name) / f"run-{number:04}.json"

    def log_file(self, name: str) -> Path:
        return self._own(name) / "decisions.sqlite"

    def put_search(self, search: SavedSearch) -> None:
        _write(self._own(search.name) / _SEARCH, search)

    def put_run(self, name: str, run: Run) -> None:
        _write(self._run_file(name, run.number), run)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Two runs at once would both deliver the same records, and one would overwrite the other."""
        lock = filelock.FileLock(self._own(name) / "lock", timeout=0, thread_local=False)
        try:
            self._own(name).mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise PicodexError(f"The search {name!r} is being run or changed; try again when that ends.") from None
        except OSError as error:
            raise PicodexError(f"{self._own(name)} cannot be written: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()


def _read(file: Path, kind: type[Stored]) -> Stored:
    try:
        data = file.read_bytes()
        if (version := msgspec.json.decode(data, type=Versioned).format) > FORMAT:
            raise PicodexError(f"{file} has format {version}, and this picodex reads {FORMAT}; upgrade picodex.")
        return msgspec.json.decode(data, type=kind)
    except OSError as error:
        raise PicodexError(f"{file} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PicodexError(f"{file} is damaged ({error}); restore it from a backup, or move it away.") from error


def _write(file: Path, value: SavedSearch | Run) -> None:
    with replacing(file) as opened:
        opened.write(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")

"""An index's folder, and which of its generations is the current one.

picodex-index.json   the marker: the index's format and its current generation; replaced in one step
picodex-index.lock   held by the writer
generation-N/        a tantivy index, its zstd dictionary, and the metadata that is too large for tantivy
cache/               whatever can be made again
"""

import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from picodex.atomic_files import UNFINISHED, write_file
from picodex.engine.embedded.failures import damaged, reporting
from picodex.engine.protocol import FORMAT, too_new
from picodex.errors import PicodexError

MARKER, LOCK, CACHE = "picodex-index.json", "picodex-index.lock", "cache"
_BEING_BUILT = "unfinished"  # A file in a generation that has never been the current one.
_GENERATION = re.compile(r"generation-\d+")
_MADE_BY_THE_SYSTEM = {".DS_Store", "desktop.ini", "Thumbs.db", "lost+found"}


class _Marker(msgspec.Struct):
    layout: int
    generation: int = 0


def refuse_strangers(folder: Path) -> None:
    """Nothing is ever written among other people's files, or into an index of a later format."""
    if folder.is_file():
        raise PicodexError(f"{folder} is a file, not a picodex index; give --index a folder.")
    with reporting(folder, "read"):
        names = {path.name for path in folder.iterdir()} - _MADE_BY_THE_SYSTEM if folder.exists() else set()
        if names and names.isdisjoint((MARKER, LOCK)):
            raise PicodexError(f"{folder} is not a picodex index; give --index an index, or a new or empty folder.")
        with suppress(msgspec.DecodeError):
            _marker(folder)


def _marker(folder: Path) -> _Marker | None:
    if not (folder / MARKER).is_file():
        return None
    marker = msgspec.json.decode((folder / MARKER).read_bytes(), type=_Marker)
    if marker.layout > FORMAT:
        raise too_new(str(folder))
    return marker


def current_generation(folder: Path) -> Path | None:
    """None if there is no index yet. A folder whose marker and generations disagree is refused."""
    with reporting(folder, "read"):
        try:
            marker = _marker(folder)
        except msgspec.DecodeError:
            raise damaged(folder, f"{MARKER} cannot be read", "delete that file and run the command again") from None
        if marker is None:
            return _without_marker(folder)
        named = folder / f"generation-{marker.generation}"
        newer = [other for other in _generations(folder) if _number(other) > marker.generation and _is_finished(other)]
        # Format 1 did not mark a generation that was being built, so there a newer one proves nothing.
        if named.is_dir() and not (newer and marker.layout == FORMAT):
            return named
        if _marker(folder) != marker:  # A writer has just switched.
            return current_generation(folder)
        if named.is_dir():
            raise _undecided(folder, [named, *newer])
        problem = f"{MARKER} names {named.name}, which is not there"
        if any(map(_is_finished, _generations(folder))):
            raise damaged(folder, problem, f"delete {MARKER} to use the generation that is there")
        raise damaged(folder, problem)


def _without_marker(folder: Path) -> Path | None:
    refuse_strangers(folder)
    finished = list(filter(_is_finished, _generations(folder)))
    if len(finished) > 1:
        raise _undecided(folder, finished)
    if not finished and (folder / CACHE).exists():
        raise damaged(folder, "its records are gone and only its cache is left")
    return finished[0] if finished else None


def _undecided(folder: Path, generations: list[Path]) -> PicodexError:
    names = " and ".join(generation.name for generation in generations)
    remedy = f"keep the folder that you want (the highest number is the newest), and delete the rest and {MARKER}"
    return damaged(folder, f"it is not clear which of {names} is the current one", remedy)


def _generations(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("generation-*") if _GENERATION.fullmatch(path.name)), key=_number)


def _number(generation: Path) -> int:
    return int(generation.name.rpartition("-")[2])


def _is_finished(generation: Path) -> bool:
    with suppress(FileNotFoundError):  # A writer has just discarded it.
        names = {path.name for path in generation.iterdir()}
        return bool(names) and _BEING_BUILT not in names
    return False


def begin_generation(folder: Path) -> Path:
    """An empty folder for the next generation. What killed runs began is discarded first, to free its space."""
    current = None
    with suppress(msgspec.DecodeError):
        current = (marker := _marker(folder)) and marker.generation
    for generation in _generations(folder):
        if _number(generation) != current and not _is_finished(generation):
            discard(generation)
    generation = folder / f"generation-{max(map(_number, _generations(folder)), default=0) + 1}"
    generation.mkdir()
    (generation / _BEING_BUILT).touch()
    return generation


def is_current(generation: Path) -> bool:
    with suppress(msgspec.DecodeError):
        return _marker(generation.parent) == _Marker(FORMAT, _number(generation))
    return False


def make_current(generation: Path) -> None:
    """Switch to a generation that is known to open, and remove the others."""
    folder = generation.parent
    if not is_current(generation):
        write_file(folder / MARKER, msgspec.json.encode(_Marker(FORMAT, _number(generation))))
    (generation / _BEING_BUILT).unlink(missing_ok=True)
    for other in {*_generations(folder), *folder.glob("discarded-*")} - {generation}:
        discard(other)
    for part in folder.glob(f".*{UNFINISHED}"):
        part.unlink()


def discard(generation: Path) -> None:
    """It is renamed first, so that a half-deleted one never passes for a generation.

    A search that is under way keeps its files, since they are mapped into its memory.
    """
    with suppress(OSError):  # The next writer tries again.
        shutil.rmtree(generation.rename(generation.with_name(f"discarded-{secrets.token_hex(4)}")))

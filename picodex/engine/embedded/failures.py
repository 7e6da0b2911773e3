"""Whatever goes wrong in an index's folder, as one sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from zstandard import ZstdError

from picodex.errors import PicodexError

RESTORE = "restore a backup with `picodex copy --replace`, or index your files into a new folder"

_DISK_FULL = ("No space left", "quota exceeded", "File too large", "not enough space")
_REFUSED = ("Permission denied", "PermissionDenied", "Read-only", "Too many open files", "Lockfile")
# tantivy raises ValueError when it notices bad bytes. Otherwise it panics, or hands on values that make no sense.
_OF_BAD_BYTES = (ValueError, LookupError, TypeError, OverflowError, ZstdError, msgspec.DecodeError)


@contextmanager
def reporting(folder: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # The class of a panic cannot be imported.
        if not isinstance(error, (OSError, *_OF_BAD_BYTES)) and type(error).__name__ != "PanicException":
            raise
        raise PicodexError(f"Cannot {verb} the index at {folder}: {_cause(error)}.") from error


def _cause(error: BaseException) -> str:
    cause = " ".join(str(error).split()).rstrip(".")
    if any(sign in cause for sign in _DISK_FULL):
        return "the disk is full; free some space and run the command again"
    if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
        return error.strerror or cause
    if any(sign in cause for sign in _REFUSED):
        return cause
    return f"it seems to be damaged ({cause[:200]}); `picodex status --verify` checks it and says what to do"


def damaged(folder: Path, problem: str, remedy: str = RESTORE) -> PicodexError:
    return PicodexError(f"The index at {folder} is damaged, as {problem}; {remedy}.")

"""Writing a file so that a failure leaves the old one as it was.

tempfile would make the new file private, and would replace a link, a device or a pipe.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from picodex.errors import PicodexError

UNFINISHED = ".picodex-part"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, when the block ends without an error."""
    try:
        if path.exists() and not path.is_file():  # A device or a pipe is written to, never replaced.
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        unfinished = target.with_name(f".{secrets.token_hex(6)}{UNFINISHED}")
        try:
            with unfinished.open("xb", buffering=1 << 18) as file:
                if target.exists():
                    shutil.copymode(target, unfinished)
                yield file
                if not file.closed:
                    file.flush()
                    os.fsync(file.fileno())
            unfinished.replace(target)
            _sync_folder(target.parent)
        finally:
            unfinished.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PicodexError(f"{path} cannot be written: {error.strerror or error}.") from error


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _sync_folder(folder: Path) -> None:
    """Until its folder is synced, a power cut can undo a renaming."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):  # Windows and some shares cannot do it.
            raise

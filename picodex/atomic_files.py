"""Writing a file so that a failure leaves the old one as it was.

tempfile would make the new file private, and would replace a link, a device or a pipe.
"""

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
        finally:
            unfinished.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PicodexError(f"{path} cannot be written: {error.strerror or error}.") from error

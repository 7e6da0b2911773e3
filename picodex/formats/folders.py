"""The files that a user means by a list of paths."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from picodex.atomic_files import UNFINISHED
from picodex.errors import PicodexError
from picodex.formats.archives import STDIN, Workbook, name_of, unpack
from picodex.formats.decoding import decode
from picodex.formats.readers.detect import open_input, recognise

_COMPANION = re.compile(
    r"\..*|~\$.*|.*\.(?:md|md5|sha1|sha256)|(?:readme|licen[cs]e|contents)(?:\.\w+)?|desktop\.ini"
    r"|customizations_log\.csv",  # Rayyan's download has it beside the records.
    re.I,
)
_NEVER_RECORDS = (".git", ".hg", ".svn", "Thumbs.db")


def input_files(paths: Iterable[Path | str] | Path | str) -> list[Path]:
    """Each file once, with folders walked in name order. "-" is standard input.

    A walk leaves out Markdown. It leaves out hidden files, READMEs and checksums unless they turn out to hold records.
    """
    files: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        try:
            named = list(_walk(path, path, set())) if path != STDIN and path.is_dir() else [path]
            if path != STDIN:
                path.stat()
        except FileNotFoundError as error:
            raise PicodexError(f"{name_of(path)} does not exist.") from error
        except OSError as error:
            raise PicodexError(f"{name_of(Path(error.filename or path))} cannot be read: {error.strerror}.") from error
        if not named:
            raise PicodexError(f"The folder {name_of(path)} holds no files of records.")
        for file in named:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def is_companion(path: Path) -> bool:
    """Whether the name is of a kind that lies beside record files without being one."""
    return bool(_COMPANION.fullmatch(path.name)) or any(part.startswith(".") for part in path.parts)


def _walk(folder: Path, top: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name in _NEVER_RECORDS or path.name.endswith((UNFINISHED, ".md")):
            continue
        if path.is_dir():
            yield from _walk(path, top, visited)
        elif not is_companion(path.relative_to(top)) or (path.is_file() and _holds_records(path)):
            yield path


def _holds_records(path: Path) -> bool:
    try:
        return any(
            isinstance(part, Workbook) or recognise(open_input(part.name, decode(part.blocks)).head)
            for part in unpack(path)
        )
    except PicodexError:
        return True  # Reading it will say what is wrong.

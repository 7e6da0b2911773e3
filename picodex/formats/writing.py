"""Writing records to a stream, a file, or several files that a screening tool will accept."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from picodex.atomic_files import replacing
from picodex.errors import PicodexError, UsageError
from picodex.formats.writers.delimited import csv_lines
from picodex.formats.writers.rows import Row, json_line
from picodex.formats.writers.tagged import nbib_entry, ris_entry

Format = Literal["jsonl", "csv", "ris", "nbib"]

# What Covidence takes in one file.
MAX_FILE_RECORDS = 15_000
MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class Written:
    count: int
    files: tuple[Path, ...] = ()


def encode(rows: Iterable[Row], format: str) -> Iterator[bytes]:
    """The bytes of one file, a record at a time."""
    header, entries = _header_and_entries(rows, format)
    return chain([header] if header else [], entries)


def write(rows: Iterable[Row], format: str, output: Path | None = None, split: bool = False) -> Written:
    """Write to `output`, or to standard output. No file is replaced until all the new ones are complete.

    With `split`, what is too much for one file goes to name-1.ext, name-2.ext and so on.
    """
    if split and output is None:
        raise UsageError("Splitting writes several files, so it needs --output.")
    if output is not None and output.is_dir():
        raise UsageError(f"{output} is a folder; name a file to write.")
    header, entries = _header_and_entries(rows, format)
    if output is None:
        return Written(_write_stdout(header, entries))
    if split:
        return _write_parts(header, entries, output)
    with replacing(output) as file:
        file.write(header)
        count = sum(file.write(entry) > 0 for entry in entries)
    return Written(count, (output,))


def _header_and_entries(rows: Iterable[Row], format: str) -> tuple[bytes, Iterator[bytes]]:
    if format not in get_args(Format):
        raise UsageError(f"{format!r} is not a format to write; choose from {', '.join(get_args(Format))}.")
    if format == "csv":
        lines = csv_lines(rows)
        return next(lines), lines
    return b"", map({"jsonl": json_line, "ris": ris_entry, "nbib": nbib_entry}[format], rows)


def _write_stdout(header: bytes, entries: Iterator[bytes]) -> int:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(header)
        count = sum(sys.stdout.buffer.write(entry) > 0 for entry in entries)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PicodexError(f"Standard output cannot be written: {error.strerror}.") from error
    return count


def _write_parts(header: bytes, entries: Iterator[bytes], output: Path) -> Written:
    def part_path(number: int) -> Path:
        return output.with_stem(f"{output.stem}-{number}")

    files: list[Path] = []
    count = 0
    following = next(entries, None)
    with ExitStack() as unfinished:
        while following is not None or not files:
            part, size = [header], len(header)
            while following is not None and len(part) <= MAX_FILE_RECORDS:
                if len(part) > 1 and size + len(following) > MAX_FILE_BYTES:
                    break
                part.append(following)
                size += len(following)
                following = next(entries, None)
            files.append(part_path(len(files) + 1) if files or following is not None else output)
            unfinished.enter_context(replacing(files[-1])).writelines(part)
            count += len(part) - 1
        # A part left by a longer export would be imported with these, as if it belonged to them.
        stale = part_path(1 if files == [output] else len(files) + 1)
        if stale.exists():
            raise PicodexError(f"{stale} is left from a longer export; remove its parts or choose another name.")
    return Written(count, tuple(files))

"""Where a result is written, and in which format. Everything that takes an output file decides both here."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from picodex.atomic_files import replacing
from picodex.errors import UsageError
from picodex.formats import Format, Row, Written, write

RECORD_FORMATS: tuple[str, ...] = get_args(Format)


@dataclass(frozen=True)
class Destination:
    format: str
    output: Path | None = None  # None is standard output.
    split: bool = False

    @property
    def holds_records(self) -> bool:
        return self.format in RECORD_FORMATS

    @property
    def is_screen(self) -> bool:
        """Someone is looking, and no file or program gets the result."""
        return self.output is None and (self.format == "table" or sys.stdout.isatty())

    def write_rows(self, rows: Iterable[Row]) -> Written:
        return write(rows, self.format, self.output, self.split)

    def write_bytes(self, parts: Iterable[bytes]) -> None:
        with replacing(self.output) if self.output else nullcontext(sys.stdout.buffer) as file:
            file.writelines(parts)
            file.flush()


def destination(
    format: str | None,
    output: Path | str | None,
    split: bool = False,
    *,
    default: str,
    offered: Sequence[str] = RECORD_FORMATS,
    inputs: Iterable[Path | None] = (),
) -> Destination:
    """Left out, the format is the one of those `offered` that the file's ending names, or with no file the `default`.

    Only "text" suits a file of any name, and a "table" is for the screen. No input is ever written over.
    """
    file = None if output is None else Path(output)
    if file is None:
        chosen = format or default
    else:
        ending = file.suffix[1:].lower()
        chosen = format or (ending if ending in offered else default if default == "text" else "")
        if chosen in ("", "table"):
            raise UsageError(f"Say what to write to {file}: --format {', '.join(offered[:-1])} or {offered[-1]}.")
        if file.is_file() and any(source and _is_same(source, file) for source in inputs):
            raise UsageError(f"{file} is also an input; write to another file.")
    if split and chosen not in RECORD_FORMATS:
        raise UsageError(f"--split is for files of records: {', '.join(RECORD_FORMATS)}.")
    return Destination(chosen, file, split)


def _is_same(source: Path, file: Path) -> bool:
    try:
        return source.samefile(file)
    except OSError:  # Standard input, or a list of seeds, is no file.
        return False

"""Reference files: reading them, and writing records to a place, in a format and with columns. It needs no index."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from msgspec import Struct, json

from picodex.annotations import Facet, Traits
from picodex.atomic_files import replacing
from picodex.entries import Entry
from picodex.errors import PicodexError, UsageError
from picodex.formats import Format, Row, Written, encode, input_files, read, write
from picodex.query.hits import Hit
from picodex.records import Found, Record, Rejection

__all__ = [
    "RECORD_FORMATS",
    "Destination",
    "Format",
    "Row",
    "Written",
    "convert",
    "destination",
    "encode",
    "hit_row",
    "read_records",
    "row",
    "stored_row",
]

RECORD_FORMATS: tuple[str, ...] = get_args(Format)
_LABELS = {facet: f"{facet}: " for facet in Facet}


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
            raise UsageError(f"{file} is also an input, so write to another file.")
    if split and chosen not in RECORD_FORMATS:
        raise UsageError(f"--split works only with these formats: {', '.join(RECORD_FORMATS)}.")
    return Destination(chosen, file, split)


def _is_same(source: Path, file: Path) -> bool:
    try:
        return source.samefile(file)
    except OSError:  # Standard input, or a list of seeds, is no file.
        return False


class _Named(Struct, gc=False):
    name: str


class _Findings(Struct):
    trial_probability: float
    concepts: dict[Facet, tuple[_Named, ...]]
    traits: Traits


class _Exported(Struct):
    """What a row needs of an Entry. Decoding the rest would be a sixth of an export's time."""

    record: Record
    annotation: _Findings | None = None


_decode_exported = json.Decoder(_Exported).decode


def stored_row(entry: bytes, columns: dict[str, object]) -> Row:
    return _row(_decode_exported(entry), columns)


def row(entry: Entry, **columns: object) -> Row:
    """The record, with its PICO concepts as keywords and its traits as further columns."""
    return _row(entry, columns)


def _row(entry: Entry | _Exported, columns: dict[str, object]) -> Row:
    if (annotation := entry.annotation) is None:
        return Row(entry.record, (), columns)
    keywords = [
        _LABELS[facet] + concept.name for facet, concepts in annotation.concepts.items() for concept in concepts
    ]
    traits = {
        "design": annotation.traits.design,
        "sample_size": annotation.traits.sample_size,
        "trial_probability": round(annotation.trial_probability, 3),
        "study": "",  # `with_studies` fills it.
    }
    return Row(entry.record, tuple(keywords), columns | traits)


def hit_row(hit: Hit, **columns: object) -> Row:
    return row(hit.entry, **columns, score=hit.score, match=hit.match)


def read_records(
    paths: Iterable[Path | str] | Path | str,
    on_rejection: Callable[[Rejection], None] | None = None,
    *,
    encoding: str | None = None,
) -> Iterator[Record]:
    """The records of files and folders, in order and unmerged.

    A bad record goes to `on_rejection`. Without that it raises PicodexError, so that none is lost unnoticed.
    """
    for path in input_files(paths):
        for reading in read(path, encoding=encoding):
            if isinstance(reading, Found):
                yield reading.record
            elif isinstance(reading, Rejection):
                if on_rejection is None:
                    raise PicodexError(f"{reading}.")
                on_rejection(reading)


def convert(
    paths: Iterable[Path | str] | Path | str,
    format: str | None = None,
    output: Path | str | None = None,
    *,
    split: bool = False,
    encoding: str | None = None,
    on_rejection: Callable[[Rejection], None] | None = None,
) -> Written:
    """Write one record for each in the files, as jsonl, ris, csv or nbib, to `output` or standard output.

    Left out, the format is that of the file's ending, or jsonl. Bad records are treated as in `read_records`. A bad
    file raises PicodexError and leaves `output` as it was.
    """
    files = input_files(paths)
    to = destination(format, output, split, default="jsonl", inputs=files)
    return to.write_rows(map(Row, read_records(files, on_rejection, encoding=encoding)))

"""Reading and writing reference files, with no index and no models."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from picodex.api.destinations import destination
from picodex.errors import PicodexError
from picodex.formats import Row, Written, input_files, read
from picodex.records import Found, Record, Rejection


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

"""Reading one file of any format."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from picodex.errors import PicodexError
from picodex.formats.archives import Stream, Workbook, name_of, unpack, unpack_bytes
from picodex.formats.decoding import check_encoding, decode
from picodex.formats.folders import is_companion
from picodex.formats.readers.detect import open_input, recognise, xml_root
from picodex.records import Found, Reading

_READABLE = "export RIS, PubMed text or XML, EndNote XML, BibTeX, JSON Lines, or a table with a Title column"
_MAX_HELD = 1000


class NoRecordsError(PicodexError):
    """The file is whole and of a known format, and lists nothing: a search without hits, say."""


def read(
    path: Path | str, on_progress: Callable[[int], None] | None = None, encoding: str | None = None
) -> Iterator[Reading]:
    """What a file holds, in its order. "-" is standard input.

    `on_progress` is given the number of the file's bytes consumed so far. A file that is missing, empty,
    unknown or cut off raises PicodexError, after its good records have been yielded. `encoding` is detected
    if it is left out.
    """
    check_encoding(encoding)
    yield from _read_parts(name_of(Path(path)), unpack(Path(path), on_progress), encoding)


def read_bytes(name: str, content: bytes) -> Iterator[Reading]:
    """As `read`, for what is in memory, such as a service's answer."""
    return _read_parts(name, unpack_bytes(name, content), None)


def _read_parts(name: str, parts: Iterable[Stream | Workbook], encoding: str | None) -> Iterator[Reading]:
    failures: list[PicodexError] = []
    is_empty = True
    for part in parts:
        try:
            for reading in _with_text(part.name, _read_part(part, encoding)):
                is_empty = False
                yield reading
        except PicodexError as error:  # The other members of an archive are still read.
            failures.append(error)
    if len(failures) > 1:
        raise PicodexError(f"{failures[0]} {len(failures) - 1} more of the archive's files failed too.")
    if failures:
        raise failures[0]
    if is_empty:
        raise NoRecordsError(f"{name} holds no records.")


def _read_part(part: Stream | Workbook, encoding: str | None) -> Iterator[Reading]:
    if isinstance(part, Workbook):
        from picodex.formats.readers import excel

        return excel.read(part)
    file = open_input(part.name, decode(part.blocks, encoding, part.name))
    if reader := recognise(file.head):
        return reader(file)
    if part.in_archive and is_companion(Path(Path(part.name).name)):
        return iter(())
    if file.fault and encoding:
        raise file.fault
    if not (file.head.strip() or file.fault):
        raise PicodexError(f"{part.name} is empty.")
    root = xml_root(file.head)
    kind = f"is XML or HTML of an unknown kind (<{root[:40]}>)" if root else "is in no format that picodex reads"
    raise PicodexError(f"{part.name} {kind}; {_READABLE}.")


def _with_text(name: str, readings: Iterator[Reading]) -> Iterator[Reading]:
    """A layout that hides every title must fail, and not replace good records with blank ones."""
    held: list[Reading] = []
    for reading in readings:
        if isinstance(reading, Found) and reading.record.text.strip():
            yield from chain(held, [reading], readings)
            return
        if held or isinstance(reading, Found):
            held.append(reading)
        else:
            yield reading
        if len(held) > _MAX_HELD:
            break
    if held:
        raise PicodexError(f"{name} has records but no titles or abstracts; export it again with those fields.")

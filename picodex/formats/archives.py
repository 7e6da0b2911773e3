"""From a path to the streams of bytes inside it: gzip and zip are opened, within limits."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from picodex.errors import PicodexError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

STDIN = Path("-")
BLOCK = 1 << 16  # Larger blocks fall out of the processor's cache, and are slower.

# Reference files shrink about tenfold. Below the floor, a higher ratio harms nobody.
MAX_EXPANSION = 250
EXPANSION_FLOOR = 20_000_000
MAX_NESTING = 3

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0"
_TAR = (b"ustar\0", b"ustar  \0")


@dataclass(frozen=True)
class Stream:
    name: str
    blocks: Iterator[bytes]
    in_archive: bool = False


@dataclass(frozen=True)
class Workbook:
    name: str
    file: IO[bytes]
    is_old_excel: bool
    count_text: Callable[[int], None]  # Cells can share one stored text, so they too can expand without bound.


class _Meter:
    """Counts the bytes taken from one file and the bytes that they expand to."""

    def __init__(self, name: str, on_progress: Callable[[int], None] | None) -> None:
        self._name = name
        self._on_progress = on_progress
        self._consumed = self._expanded = 0

    def consume(self, file: IO[bytes]) -> Iterator[bytes]:
        for block in iter(partial(file.read, BLOCK), b""):
            self._consumed += len(block)
            yield block
            if self._on_progress:
                self._on_progress(self._consumed)

    def expand(self, size: int) -> None:
        self._expanded += size
        if self._expanded > max(EXPANSION_FLOOR, MAX_EXPANSION * self._consumed):
            raise PicodexError(
                f"{self._name} unpacks to over {MAX_EXPANSION} times its size, which is the limit; "
                "if you trust it, unpack it first."
            )


class _BlockReader(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._block = io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        if count := self._block.readinto(buffer):
            return count
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(buffer)


def name_of(path: Path) -> str:
    """For messages, which must be printable whatever bytes the name is made of."""
    return "standard input" if path == STDIN else str(path).encode(errors="replace").decode()


def unpack(path: Path, on_progress: Callable[[int], None] | None = None) -> Iterator[Stream | Workbook]:
    """Each stream must be read before the next is asked for."""
    name = name_of(path)
    meter = _Meter(name, on_progress)
    yield from _unpack(Stream(name, _file_blocks(path, meter)), meter, 0)


def unpack_bytes(name: str, content: bytes) -> Iterator[Stream | Workbook]:
    meter = _Meter(name, None)
    return _unpack(Stream(name, meter.consume(io.BytesIO(content))), meter, 0)


def _file_blocks(path: Path, meter: _Meter) -> Iterator[bytes]:
    try:
        if path == STDIN:
            yield from meter.consume(sys.stdin.buffer)
        else:
            with path.open("rb") as file:
                yield from meter.consume(file)
    except OSError as error:
        raise PicodexError(f"{name_of(path)} cannot be read: {error.strerror}.") from error


def _unpack(stream: Stream, meter: _Meter, depth: int) -> Iterator[Stream | Workbook]:
    if depth > MAX_NESTING:
        raise PicodexError(f"{stream.name} is packed over {MAX_NESTING} levels deep; unpack it first.")
    head = next(stream.blocks, b"")
    blocks = chain([head], stream.blocks)
    if head.startswith(_GZIP):
        unzipped = _gzip_blocks(stream.name, blocks, meter)
        yield from _unpack(Stream(stream.name, unzipped, stream.in_archive), meter, depth + 1)
    elif head.startswith((*_ZIP, _OLD_EXCEL)):
        with _seekable(stream.name, blocks) as file:
            if head.startswith(_OLD_EXCEL):
                yield Workbook(stream.name, file, is_old_excel=True, count_text=meter.expand)
            else:
                yield from _unzip(stream.name, file, meter, depth)
    elif head.startswith(_TAR, 257):  # Read as text, it would give some of its records and hide the others.
        raise PicodexError(f"{stream.name} is a tar archive; unpack it first.")
    else:
        yield Stream(stream.name, blocks, stream.in_archive)


@contextmanager
def _seekable(name: str, blocks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    with tempfile.SpooledTemporaryFile(32_000_000) as file:
        try:
            for block in blocks:
                file.write(block)
        except OSError as error:
            raise PicodexError(f"{name} cannot be copied to a temporary file: {error.strerror}.") from error
        file.seek(0)
        yield file


def _damaged(name: str) -> PicodexError:
    return PicodexError(f"{name} is cut off or damaged; download or export it again.")


def _gzip_blocks(name: str, packed: Iterator[bytes], meter: _Meter) -> Iterator[bytes]:
    block = bytearray()
    try:
        with gzip.GzipFile(fileobj=_BlockReader(packed)) as file:
            # Small reads, because what a failing read had unpacked is lost with it.
            while piece := file.read1(BLOCK):
                meter.expand(len(piece))
                block += piece
                if len(block) >= BLOCK:
                    yield bytes(block)
                    block.clear()
    except (EOFError, OSError, zlib.error) as error:
        if block:
            yield bytes(block)
        raise _damaged(name) from error
    if block:
        yield bytes(block)


def _unzip(name: str, file: IO[bytes], meter: _Meter, depth: int) -> Iterator[Stream | Workbook]:
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise _damaged(name) from error
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    # zipfile stops at a member's stated size, though with bzip2 or LZMA only after unpacking all of it.
    meter.expand(sum(member.file_size for member in members))
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or m.flag_bits & 1 for m in members):
        raise PicodexError(f"{name} has a password or an unusual compression; unpack it first.")
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        yield Workbook(name, file, is_old_excel=False, count_text=meter.expand)
    elif "[Content_Types].xml" in names or "mimetype" in names:
        raise PicodexError(f"{name} is an office document but not an Excel workbook; save it as .xlsx or CSV.")
    else:
        for member in members:
            inner = f"{name}/{member.filename}"
            yield from _unpack(Stream(inner, _member_blocks(inner, archive, member), True), meter, depth + 1)


def _member_blocks(name: str, archive: "ZipFile", member: "ZipInfo") -> Iterator[bytes]:
    from zipfile import BadZipFile

    try:
        with archive.open(member) as file:
            yield from iter(partial(file.read, BLOCK), b"")
    except (BadZipFile, EOFError, NotImplementedError, ValueError, OverflowError, OSError, zlib.error) as error:
        raise _damaged(name) from error

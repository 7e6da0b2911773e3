"""The files of one generation: making them, opening them, checking them, and clearing away what a kill left."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import tantivy
from msgspec import Struct

from picodex.atomic_files import UNFINISHED, write_file
from picodex.engine.embedded import schema
from picodex.engine.embedded.failures import damaged

COMMIT = "meta.json"
METADATA, _DICTIONARY = ".metadata", ".dictionary"  # Such a file is named by its SHA-256.
SEARCH_PARTS = (".term", ".idx", ".pos", ".fieldnorm")  # These can be made again from a segment's other parts.

_BUNDLED_DICTIONARY = Path(__file__).parents[2] / "data" / "entries.dictionary"
_SEGMENT_PARTS = (".store", ".fast", *SEARCH_PARTS)
_OF_AN_UNFINISHED_WRITE = re.compile(rf"[0-9a-f]{{32}}\..+|\.tmp.+|.+{re.escape(UNFINISHED)}")
_FOOTER_END, _LONGEST_FOOTER = (1337).to_bytes(4, "little"), 1000
_BYTES_AT_ONCE = 1 << 20


class _Footer(Struct):
    crc: int


class _Deletes(Struct):
    opstamp: int


class _Segment(Struct):
    segment_id: str
    deletes: _Deletes | None


class _Field(Struct):
    name: str


class Description(Struct):
    """What we need of tantivy's description of a commit."""

    segments: list[_Segment]
    schema: list[_Field]

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.schema)

    @property
    def files(self) -> list[str]:
        names: list[str] = []
        for segment in self.segments:
            parts = (*_SEGMENT_PARTS, f".{segment.deletes.opstamp}.del") if segment.deletes else _SEGMENT_PARTS
            names += (segment.segment_id.replace("-", "") + part for part in parts)
        return names


decode_description = msgspec.json.Decoder(Description).decode


def create(generation: Path) -> None:
    """Each generation keeps its dictionary, so a later release may bundle another."""
    write_named(generation, _BUNDLED_DICTIONARY.read_bytes(), _DICTIONARY)
    tantivy.Index(schema.SCHEMA, str(generation))
    # The Python binding offers neither of these settings.
    commit = json.loads((generation / COMMIT).read_bytes())
    # We compress each record by itself, so that reading one does not unpack its neighbours.
    commit["index_settings"] |= {"docstore_compression": "none", "docstore_blocksize": 1}
    for field in commit["schema"]:
        if (indexing := field["options"].get("indexing")) and indexing["record"] == "basic":
            indexing["fieldnorms"] = False  # Keys are never scored, and a norm costs a byte a record.
    write_file(generation / COMMIT, json.dumps(commit).encode())
    share_commit(generation)


def write_named(generation: Path, content: bytes, suffix: str) -> str:
    name = hashlib.sha256(content).hexdigest() + suffix
    write_file(generation / name, content)
    return name


def read_named(file: Path) -> bytes:
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != file.stem:
        raise damaged(file.parents[1], f"{file.parent.name}/{file.name} does not match its checksum")
    return content


def dictionary(generation: Path) -> bytes:
    return read_named(_dictionary_file(generation))


def _dictionary_file(generation: Path) -> Path:
    for file in generation.glob(f"*{_DICTIONARY}"):
        return file
    raise damaged(generation.parent, f"the dictionary of {generation.name} is missing")


def share_commit(generation: Path) -> None:
    """tantivy writes this one file for its owner's eyes only, which would keep colleagues out of a shared index."""
    with suppress(PermissionError):  # It is someone else's, who has done this already.
        shutil.copymode(_dictionary_file(generation), generation / COMMIT)


def open_index(generation: Path) -> tuple[tantivy.Schema, tantivy.Searcher]:
    try:
        index = tantivy.Index.open(str(generation))
        return index.schema, index.searcher()
    except ValueError as error:
        if not any(sign in str(error) for sign in ("Lockfile", "PermissionDenied")):
            raise
    # Even a reader takes a lock file. Where it cannot write one, it reads through a folder of links.
    with tempfile.TemporaryDirectory(prefix="picodex-") as scratch:
        (mirror := Path(scratch, "links")).mkdir()
        shutil.copyfile(generation / COMMIT, Path(mirror, COMMIT))
        for file in generation.iterdir():
            if file.name != COMMIT and not file.name.startswith("."):
                Path(mirror, file.name).symlink_to(file.absolute())
        index = tantivy.Index.open(str(mirror))
        # A thread of tantivy's takes the lock once more, and would make its file again as the folder is removed.
        mirror.rename(mirror.with_name("opened"))
        return index.schema, index.searcher()


def remove_uncommitted(generation: Path) -> None:
    """A commit that was cut short leaves files whose names the next one would use, and tantivy overwrites none."""
    committed = set(decode_description((generation / COMMIT).read_bytes()).files)
    for file in generation.iterdir():
        if file.name not in committed and _OF_AN_UNFINISHED_WRITE.fullmatch(file.name):
            file.unlink(missing_ok=True)


def faulty_segment_files(generation: Path, skipped: Iterable[str] = ()) -> list[str]:
    """The files of the last commit that are missing or fail their checksums, less those with the skipped endings."""
    sound: dict[str, bool] = {}
    description = (generation / COMMIT).read_bytes()
    while True:
        names = [name for name in decode_description(description).files if not name.endswith(tuple(skipped))]
        sound |= {name: _is_sound(generation / name) for name in names if name not in sound}
        faulty = [name for name in names if not sound[name]]
        earlier, description = description, (generation / COMMIT).read_bytes()
        if not faulty or description == earlier:  # Otherwise a writer may have merged those files away meanwhile.
            return faulty


def _is_sound(path: Path) -> bool:
    """tantivy ends each file with a footer that holds the CRC-32 of the rest. Its binding never checks that."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _LONGEST_FOOTER))
            tail = file.read()
            length = int.from_bytes(tail[-8:-4], "little")
            expected = msgspec.json.decode(tail[-8 - length : -8], type=_Footer).crc
            file.seek(0)
            found, body = 0, size - 8 - length
            for start in range(0, body, _BYTES_AT_ONCE):
                found = zlib.crc32(file.read(min(_BYTES_AT_ONCE, body - start)), found)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
        return False
    return tail.endswith(_FOOTER_END) and found == expected

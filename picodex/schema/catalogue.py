"""What an index says of itself, and the local files that are made again from it when they are missing."""

import io
import shutil
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from picodex.engine.protocol import FORMAT, Engine, HasMetadata, Writer
from picodex.errors import PicodexError

if TYPE_CHECKING:  # `status` reads the manifest, and must not wait for NumPy.
    from picodex.vocabulary import Vocabulary

MANIFEST_KEY = "manifest"
VOCABULARY_KEY = "vocabulary"

# These become folder names, and a shared server's metadata is not ours to trust.
_Token = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True):
    vocabulary_name: str
    vocabulary_fingerprint: _Token
    annotator: str
    generation: _Token


def describe(writer: Writer, vocabulary: "Vocabulary", annotator_fingerprint: str) -> Manifest:
    """Begin a new index or generation. It keeps its vocabulary, since a later release may bundle another."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(filter(Path.is_file, vocabulary.folder.rglob("*"))):
            archive.writestr(file.relative_to(vocabulary.folder).as_posix(), file.read_bytes())
    manifest = Manifest(FORMAT, vocabulary.name, vocabulary.fingerprint, annotator_fingerprint, uuid.uuid4().hex)
    writer.put_metadata(VOCABULARY_KEY, packed.getvalue())
    writer.put_metadata(MANIFEST_KEY, msgspec.json.encode(manifest))
    return manifest


def read_manifest(snapshot: HasMetadata) -> Manifest | None:
    """None until the first commit."""
    if (stored := snapshot.metadata(MANIFEST_KEY)) is None:
        return None
    try:
        if (version := msgspec.json.decode(stored, type=_Versioned).format) > FORMAT:
            raise PicodexError(f"The index has format {version}, and this picodex reads {FORMAT}; upgrade picodex.")
        return msgspec.json.decode(stored, type=Manifest)
    except msgspec.DecodeError as error:
        raise PicodexError(f"The index's manifest is damaged ({error}); restore a backup or index again.") from error


def own_vocabulary(engine: Engine, snapshot: HasMetadata) -> "Vocabulary":
    """The vocabulary that the index was annotated with, unpacked from it unless it is the bundled one."""
    from picodex.vocabulary import Vocabulary

    manifest, bundled = read_manifest(snapshot), Vocabulary.bundled()
    if manifest is None or manifest.vocabulary_fingerprint == bundled.fingerprint:
        return bundled
    folder = _unpacked_folder(engine, manifest)
    if not folder.is_dir():
        try:
            _unpack(snapshot.metadata(VOCABULARY_KEY) or b"", folder)
        except (OSError, zipfile.BadZipFile) as error:
            raise PicodexError(f"The vocabulary of {engine.location} cannot be unpacked: {error}.") from error
    return Vocabulary.open(folder)


def mend_unpacked_vocabulary(engine: Engine, snapshot: HasMetadata) -> None:
    """Remove the unpacked copy of the index's vocabulary if it is damaged, so that it is unpacked again."""
    manifest = read_manifest(snapshot)
    if manifest is None or not (folder := _unpacked_folder(engine, manifest)).is_dir():
        return
    with zipfile.ZipFile(io.BytesIO(snapshot.metadata(VOCABULARY_KEY) or b"")) as archive:
        files = {folder / name: name for name in archive.namelist()}
        if not all(file.is_file() and file.read_bytes() == archive.read(name) for file, name in files.items()):
            shutil.rmtree(folder)


def _unpacked_folder(engine: Engine, manifest: Manifest) -> Path:
    return engine.cache / f"vocabulary-{manifest.vocabulary_fingerprint}"


def _unpack(packed: bytes, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(Path(scratch, "whole"))
        try:
            Path(scratch, "whole").rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another reader got there first.
                raise

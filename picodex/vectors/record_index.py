"""The FAISS indexes of records and of their triplets. They are a cache, which the engine can always refill.

Each part covers a fixed range of the engine's sequence numbers, so a night's records rewrite only the last part.
FAISS scans the signs of every vector. That needs no training, so no answer depends on how an index was built up.
"""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum
from itertools import accumulate
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from picodex.atomic_files import replacing
from picodex.vectors import neighbours
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import BYTE_VALUES, FEATURES, Features

PART_SIZE = 1 << 16

_CHECKSUM_BYTES = 4
_SIGNS = np.packbits(BYTE_VALUES > 0, axis=1, bitorder="little")[:, 0]  # Of the four dimensions in each byte.


class Scan(Enum):
    """Which of a record's four vectors a search compares."""

    RECORD = (0,)
    TRIPLET = (1, 2, 3)


class _Contents(msgspec.Struct, frozen=True):
    """A part's file, after its checksum. Decoding copies nothing."""

    position: int = 0
    sequences: memoryview = memoryview(b"")
    features: memoryview = memoryview(b"")
    ids: memoryview = memoryview(b"")
    id_ends: memoryview = memoryview(b"")
    indexes: tuple[memoryview, ...] = ()


class Part:
    """The records that were written in one range of sequence numbers, up to `position`. It never changes."""

    def __init__(self, contents: _Contents | None = None) -> None:
        self._contents = contents = contents or _Contents()
        self.position = contents.position
        self.sequences = np.frombuffer(contents.sequences, "<i8").copy()  # The file does not align them.
        self.features = np.frombuffer(contents.features, FEATURES)
        self._id_bounds = np.concatenate([[0], np.frombuffer(contents.id_ends, "<u4")])
        indexes = (neighbours.from_bytes(np.frombuffer(index, np.uint8)) for index in contents.indexes)
        self._indexes = dict(zip(Scan, indexes, strict=False))

    @classmethod
    def read(cls, path: Path) -> Self:
        """A file that is missing or damaged counts as empty."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            content = np.memmap(path, np.uint8, "r").data
            body = content[_CHECKSUM_BYTES:]
            if _checksum(body) == content[:_CHECKSUM_BYTES]:
                return cls(msgspec.msgpack.decode(body, type=_Contents))
        return cls()

    def save(self, path: Path) -> None:
        """Replace the file in one step, so that readers and other savers see a whole one."""
        body = msgspec.msgpack.encode(self._contents)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.writelines((_checksum(body), body))

    def extended(self, records: Iterable[tuple[int, str, bytes]], position: int) -> Self:
        """With these later records too, each given as its sequence number, id and features."""
        added = sorted(records)
        ids = [record.encode() for _, record, _ in added]
        features = b"".join([self._contents.features, *(packed for _, _, packed in added)])
        id_ends = [*self._id_bounds[1:], *list(accumulate(map(len, ids), initial=len(self._contents.ids)))[1:]]
        signs = _SIGNS[np.frombuffer(features, FEATURES)["codes"]]
        contents = _Contents(
            position,
            np.array([*self.sequences, *(sequence for sequence, _, _ in added)], "<i8").data.cast("B"),
            memoryview(features),
            memoryview(b"".join([self._contents.ids, *ids])),
            np.array(id_ends, "<u4").data.cast("B"),
            tuple(neighbours.to_bytes(neighbours.sign_index(signs[:, scan.value])).data for scan in Scan if features),
        )
        return type(self)(contents)

    def search(self, scan: Scan, vector: Vectors, count: int) -> tuple[Vectors, NDArray[np.int64]]:
        scores, rows = self._indexes[scan].search(vector.reshape(1, -1), min(count, len(self.sequences)))
        return scores[0], rows[0]

    def ids(self, rows: NDArray[np.int64]) -> list[str]:
        text, starts, ends = self._contents.ids, self._id_bounds[rows].tolist(), self._id_bounds[rows + 1].tolist()
        return [str(text[start:end], "utf-8") for start, end in zip(starts, ends, strict=True)]


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)


class Neighbours:
    """What one scan found: for each part, the scores and rows of its best records."""

    def __init__(self, parts: Sequence[Part], hits: Sequence[tuple[Vectors, NDArray[np.int64]]], most: int) -> None:
        self._parts, self._hits, self.most = parts, hits, most
        self._ranked = np.sort(np.concatenate([np.empty(0, np.float32), *(scores for scores, _ in hits)]))

    def nearest(self, count: int) -> tuple[list[str], Features]:
        """At most `count` records that are about the nearest, in no order. Some may have been replaced or deleted.

        Those that tie for the last place are all left out, so the order of writing changes nothing.
        """
        threshold = self._ranked[-count - 1] if len(self._ranked) > count else -np.inf
        ids, features = [], []
        for part, (scores, rows) in zip(self._parts, self._hits, strict=True):
            if len(kept := rows[(scores > threshold) & (rows >= 0)]):
                ids += part.ids(kept)
                features.append(part.features.take(kept).tobytes())
        return ids, np.frombuffer(b"".join(features), FEATURES)


class RecordIndex:
    """It knows nothing of deletions or filters: it proposes ids, and the engine says which of them stand."""

    def __init__(self, parts: Sequence[Part] = ()) -> None:
        self.parts = parts
        self.position = parts[-1].position if parts else 0

    def features(self, sequences: Sequence[int]) -> Features:
        """Of the records with these sequence numbers. A snapshot may show one that the index lacks, which is blank."""
        wanted = np.array(sequences, np.int64)
        found, numbers = np.zeros(len(wanted), FEATURES), (wanted - 1) // PART_SIZE
        for number in set(numbers.tolist()):
            if number < len(self.parts) and len((part := self.parts[number]).sequences):
                places = np.flatnonzero(numbers == number)
                rows = np.searchsorted(part.sequences, wanted[places]).clip(max=len(part.sequences) - 1)
                held = part.sequences[rows] == wanted[places]
                found.put(places[held], part.features.take(rows[held]))
        return found

    def scan(self, scan: Scan, vector: Vectors, most: int) -> Neighbours:
        """Compare every record with the vector, and keep enough of them to give up to `most`."""
        parts = [part for part in self.parts if len(part.sequences) and vector.any()]
        return Neighbours(parts, [part.search(scan, vector, most + 1) for part in parts], most)

    def nearest(self, scan: Scan, vector: Vectors, count: int) -> tuple[list[str], Features]:
        return self.scan(scan, vector, count).nearest(count)

    def __len__(self) -> int:
        return sum(len(part.sequences) for part in self.parts)

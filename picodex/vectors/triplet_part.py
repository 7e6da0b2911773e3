"""One file of the triplet index: some keys, and a FAISS index of their vectors."""

import hashlib
from contextlib import suppress
from math import ceil
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from picodex.atomic_files import replacing
from picodex.vectors import neighbours
from picodex.vectors.encoder import Vectors
from picodex.vectors.space import ConceptSpace, Neighbours

FORMAT = 1

_HEADER_BYTES = 256
_REGROWTH = 3  # The lists are drawn again when the part has grown by this factor.
_LEAST_PROBES = 24  # Chosen with benchmarks/triplet_recall.py.
_KEYS_AT_ONCE = 25_000  # Also the most that lists are drawn from.


class _Header(Struct, frozen=True):
    """Starts the file. The keys follow at a fixed width, and then the index as FAISS writes it."""

    format: int
    follows: str
    digest: str
    position: int
    count: int
    key_width: int
    trained_at: int
    index_bytes: int


class TripletPart:
    """A file that is missing or cut off counts as empty, as does one that was made to follow other parts."""

    def __init__(self, path: Path, follows: str, space: ConceptSpace) -> None:
        self._path, self._follows, self._space = path, follows, space
        self.digest = follows  # Of its keys and those of every part before it.
        self.position = 0
        self.keys = np.array([], "S1")
        self._trained_at = 0
        self._index = neighbours.exact_index(3 * space.dimensions)
        self._mapped: np.ndarray | None = None  # The index's bytes in the file, until it is added to.

    def read(self) -> None:
        with suppress(OSError, ValueError, RuntimeError, MemoryError, msgspec.DecodeError):
            self._take(np.memmap(self._path, np.uint8, "r"))

    def _take(self, content: np.ndarray) -> None:
        header = msgspec.json.decode(content[:_HEADER_BYTES].tobytes(), type=_Header)
        keys_end = _HEADER_BYTES + header.count * header.key_width
        if (header.format, header.follows, header.index_bytes) == (FORMAT, self._follows, len(content) - keys_end):
            self._index = neighbours.from_bytes(content[keys_end:])
            self.keys = np.asarray(content[_HEADER_BYTES:keys_end]).view(f"S{header.key_width}")
            self._mapped = content[keys_end:]
            self.digest, self.position, self._trained_at = header.digest, header.position, header.trained_at

    def add(self, keys: np.ndarray) -> None:
        indexed, self.keys = len(self.keys), np.concatenate([self.keys, keys])
        self.digest = hashlib.blake2b(self._follows.encode() + self.keys.tobytes(), digest_size=8).hexdigest()
        if (count := len(self.keys)) > max(neighbours.EXACT_LIMIT, _REGROWTH * self._trained_at):
            sample = self._vectors(self.keys[:: ceil(count / _KEYS_AT_ONCE)])
            self._index = neighbours.compressed_index(sample, count, bits=8)
            indexed, self._trained_at = 0, count
        elif self._mapped is not None:
            self._index = neighbours.from_bytes(self._mapped, growing=True)
        self._mapped = None
        for first in range(indexed, count, _KEYS_AT_ONCE):
            self._index.add(self._vectors(self.keys[first : first + _KEYS_AT_ONCE]))

    def _vectors(self, keys: np.ndarray) -> Vectors:
        return self._space.triplet_vectors([key.decode() for key in keys.tolist()])

    def save(self) -> None:
        """Replace the file in one step, so that readers and other savers see a whole one."""
        index = neighbours.to_bytes(self._index) if self._mapped is None else self._mapped
        sizes = len(self.keys), self.keys.itemsize, self._trained_at, len(index)
        header = _Header(FORMAT, self._follows, self.digest, self.position, *sizes)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self._path) as file:
            file.writelines((msgspec.json.encode(header).ljust(_HEADER_BYTES), self.keys.tobytes(), index.data))
            file.flush()
            saved = np.memmap(file.name, np.uint8, "r")
        self._take(saved)  # Mapped from its file, it takes no memory of its own.

    def search(self, vectors: Vectors, k: int, share: float) -> Neighbours:
        """Up to `k` keys for each row, from a little over `share` of the part's lists."""
        lists = getattr(self._index, "nlist", 1)
        probes = min(lists, _LEAST_PROBES + ceil(share * lists))
        return [
            [(self.keys[label].decode(), similarity) for label, similarity in hits]
            for hits in neighbours.Searcher(self._index).search(vectors, k, probes)
        ]

"""The little that reranking needs of a record, packed so that a whole window is read in one NumPy pass."""

import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from picodex.annotations import Facet
from picodex.vectors import ConceptSpace

# One atom for each stem of the record, and for each concept that it has or lies under.
ATOM = np.dtype([("key", "<u4"), ("count", "u1"), ("marks", "u1")])
IN_TITLE = 1
ITSELF = 2  # The record has this very concept, not only a narrower one.
# Two bits for each facet: how often a stem is tagged in that role, or how surely a concept was selected.
ROLE_SHIFT = {Facet.POPULATION: 2, Facet.INTERVENTION: 4, Facet.OUTCOME: 6}
ROLE_LEVELS = 3


class Features(msgspec.Struct, frozen=True, array_like=True):
    trial_probability: float
    length: int  # In stems.
    triplets: tuple[str, ...]
    atoms: bytes
    gist: bytes


encode_features = msgspec.msgpack.Encoder().encode
decode_features = msgspec.msgpack.Decoder(Features).decode


@lru_cache(maxsize=1 << 14)
def atom_key(stem_or_concept: str) -> int:
    """Stems are lower case and concept ids are not, so they share one space. A collision only nudges a rank."""
    return zlib.crc32(stem_or_concept.encode())


def gist(space: ConceptSpace, title: str, concepts: Mapping[Facet, Mapping[str, float]]) -> NDArray[np.float32]:
    """Unit rows: the title's vector, then for each facet the weighted mean of its concepts', or zeros."""
    rows = np.zeros((1 + len(Facet), space.dimensions), np.float32)
    rows[0] = space.encode([title])[0]
    for row, facet in enumerate(Facet, 1):
        if weights := concepts[facet]:
            rows[row] = np.array(list(weights.values()), np.float32) @ np.array(list(map(space.vector, weights)))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    return rows


def packed_gist(rows: NDArray[np.float32]) -> bytes:
    return np.rint(rows * 127).astype(np.int8).tobytes()


def unpacked_gists(records: Sequence[Features]) -> NDArray[np.float32]:
    """(record, row, dimension)"""
    packed = np.frombuffer(b"".join([features.gist for features in records]), np.int8)
    return packed.reshape(len(records), 1 + len(Facet), -1) * np.float32(1 / 127)

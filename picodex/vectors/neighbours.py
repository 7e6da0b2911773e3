"""FAISS indexes by inner product: exact while small, and inverted lists of quantised vectors when large."""

from functools import cache
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picodex.vectors.encoder import Vectors

FaissIndex = Any

EXACT_LIMIT = 8192
# faiss-gpu refuses to return more neighbours, or to probe more lists, than this.
GPU_LIMIT = 2048
_GPU_SCRATCH_BYTES = 64 << 20


def _faiss() -> Any:
    """Imported late, as it takes a tenth of a second; and untyped, as its stubs lack much of what it has."""
    import faiss

    return faiss


def exact_index(dimensions: int) -> FaissIndex:
    return _faiss().IndexFlatIP(dimensions)


def compressed_index(sample: Vectors, expected: int, bits: int) -> FaissIndex:
    """An empty index for about `expected` vectors like `sample`. It is of a kind that faiss-gpu can search."""
    lists = min(2 * isqrt(expected), len(sample) // 39)
    index = _faiss().index_factory(sample.shape[1], f"IVF{lists},SQ{bits}", _faiss().METRIC_INNER_PRODUCT)
    index.cp.niter = 8
    index.cp.spherical = True
    index.train(sample)
    return index


def sign_index(signs: NDArray[np.uint8]) -> FaissIndex:
    """An index of vectors that are known by their signs alone, given as four to a byte. A query keeps its precision.

    It is a product quantiser whose 16 centroids are the patterns of four signs, which FAISS scans in SIMD registers.
    """
    nibbles = signs.reshape(len(signs), -1)
    pieces = nibbles.shape[1]
    index = _faiss().IndexPQ(4 * pieces, pieces, 4, _faiss().METRIC_INNER_PRODUCT)
    patterns = (np.arange(16)[:, None] >> np.arange(4) & 1) * 2 - 1
    _faiss().copy_array_to_vector(np.tile(patterns.ravel(), pieces).astype(np.float32), index.pq.centroids)
    index.is_trained = True
    index.add_sa_codes(np.ascontiguousarray(nibbles[:, 0::2] | nibbles[:, 1::2] << 4))
    scanned = _faiss().IndexPQFastScan(index)
    scanned.referenced_objects = [index]
    return scanned


def to_bytes(index: FaissIndex) -> NDArray[np.uint8]:
    return np.asarray(_faiss().serialize_index(index))


def from_bytes(content: NDArray[np.uint8]) -> FaissIndex:
    """An index that reads `content` in place."""
    index = _faiss().read_index(_faiss().ZeroCopyIOReader(_faiss().swig_ptr(content), content.size))
    index.referenced_objects = [content]
    return index


@cache
def _gpu_resources() -> object:
    """One for the process. By default each would reserve up to 1.5 GiB of the card, in every indexing worker."""
    resources = _faiss().StandardGpuResources()
    resources.setTempMemory(_GPU_SCRATCH_BYTES)  # A search that needs more borrows it while it runs.
    return resources


class Searcher:
    """Uses the GPU if `device` and the installed FAISS allow. Indexes are built on the CPU, so files never differ."""

    def __init__(self, index: FaissIndex, device: str = "cpu") -> None:
        self._index = index
        self._on_gpu = None
        if device != "cpu" and _faiss().get_num_gpus():
            self._on_gpu = _faiss().index_cpu_to_gpu(_gpu_resources(), 0, index)

    def search(self, vectors: Vectors, k: int, probes: int) -> list[list[tuple[int, float]]]:
        """The labels and similarities of each row's nearest vectors. A row of zeros has none."""
        k = min(k, self._index.ntotal)
        if k < 1 or not len(vectors):
            return [[] for _ in vectors]
        options = _faiss().SearchParametersIVF(nprobe=probes) if hasattr(self._index, "nlist") else None
        index = self._on_gpu if self._on_gpu is not None and max(k, probes) <= GPU_LIMIT else self._index
        similarities, labels = index.search(np.ascontiguousarray(vectors, np.float32), k, params=options)
        labels[~vectors.any(axis=1)] = -1
        return [
            [(label, similarity) for label, similarity in zip(*row, strict=True) if label >= 0]
            for row in zip(labels.tolist(), similarities.clip(-1, 1).tolist(), strict=True)
        ]

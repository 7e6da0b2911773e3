"""Stored values are zstd frames. Each has a checksum, so a damaged one is never taken for a record."""

import threading
from functools import cached_property

import zstandard

_ENTRY_LEVEL = 5  # Level 9 takes three times as long, for an index that is 3% smaller.
_METADATA_LEVEL = 1  # Metadata may be tens of megabytes.


class Compression(threading.local):
    """One record is too short to compress well alone, so entries share a dictionary. Each thread has its own state."""

    def __init__(self, dictionary: bytes) -> None:
        self._dictionary = zstandard.ZstdCompressionDict(dictionary)
        self._decompressor = zstandard.ZstdDecompressor(self._dictionary)

    @cached_property
    def _compressor(self) -> zstandard.ZstdCompressor:
        return zstandard.ZstdCompressor(_ENTRY_LEVEL, self._dictionary, write_checksum=True, write_dict_id=False)

    def packed_entry(self, entry: bytes) -> bytes:
        return self._compressor.compress(entry)

    def entry(self, packed: bytes) -> bytes:
        return self._decompressor.decompress(packed)

    def packed_metadata(self, value: bytes) -> bytes:
        return zstandard.ZstdCompressor(_METADATA_LEVEL, write_checksum=True).compress(value)

    def metadata(self, packed: bytes) -> bytes:
        return zstandard.decompress(packed)

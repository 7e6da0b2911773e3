"""All that a server stores of an index, for copying, upgrading and verifying it.

The server checks its own files. What picodex can check is that all is still there, as it was written.
Format 1 stored entries and metadata in the same fields, but with no checksums and no count.
"""

import zlib
from collections.abc import Iterator

from more_itertools import consume

from picodex.engine.fields import Number
from picodex.engine.protocol import Contents
from picodex.engine.server import mapping, metadata
from picodex.engine.server.compiler import BY_ID, RECORDS_IN_A_PAGE
from picodex.engine.server.control import State
from picodex.engine.server.point_in_time import PointInTime


class ServerContents(Contents):
    def __init__(self, moment: PointInTime, state: State) -> None:
        self._moment, self._state = moment, state

    def is_outdated(self) -> bool:
        return self._state.is_outdated

    def stored(self) -> Iterator[bytes]:
        body = {
            "query": {"exists": {"field": mapping.STATE}},
            "sort": [{Number.SEQUENCE.value: "asc"}, *BY_ID],
            "_source": [mapping.ENTRY, mapping.CHECKSUM],
        }
        count = 0
        for hit in self._moment.hits(body, RECORDS_IN_A_PAGE):
            entry = hit["_source"].get(mapping.ENTRY, "").encode()
            if not self.is_outdated() and hit["_source"].get(mapping.CHECKSUM) != zlib.crc32(entry):
                raise self._moment.damaged(f"record {hit['sort'][1]} does not match its checksum")
            count += 1
            yield entry
        if count < self._state.entries:
            raise self._moment.damaged(f"it has {count:,} of the {self._state.entries:,} entries that were written")

    def sequence(self) -> int:
        return self._state.sequence

    def metadata(self, name: str) -> bytes | None:
        return metadata.metadata(self._moment, name)

    def metadata_keys(self, prefix: str) -> list[str]:
        return metadata.metadata_keys(self._moment, prefix)

    def verify(self) -> None:
        consume(self.stored())
        consume(map(self.metadata, self.metadata_keys("")))

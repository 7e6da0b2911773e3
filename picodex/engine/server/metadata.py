"""Reading the metadata of a server index. A large value is kept in pieces."""

import zlib
from base64 import b64decode

from more_itertools import chunked

from picodex.engine.server import mapping, queries
from picodex.engine.server.compiler import IDS_IN_A_PAGE, NOTHING_STORED
from picodex.engine.server.point_in_time import PointInTime

_PIECES_IN_A_PAGE = 4


def metadata(moment: PointInTime, name: str) -> bytes | None:
    hits = moment.search({"query": queries.terms(mapping.METADATA_KEY, [name]).body, "size": 1})["hits"]["hits"]
    if not hits:
        return None
    stored = hits[0]["_source"]
    pieces = stored[mapping.PIECES]
    found = {}
    for some in chunked(pieces, _PIECES_IN_A_PAGE):
        for hit in moment.search({"query": {"ids": {"values": some}}, "size": _PIECES_IN_A_PAGE})["hits"]["hits"]:
            found[hit["_id"]] = b64decode(hit["_source"][mapping.VALUE])
    if found.keys() != set(pieces):
        raise moment.damaged(f"a part of its metadata {name} is missing")
    value = b"".join([b64decode(stored[mapping.VALUE]), *(found[piece] for piece in pieces)])
    if stored.get(mapping.CHECKSUM) not in (None, zlib.crc32(value)):
        raise moment.damaged(f"its metadata {name} does not match its checksum")
    return value


def metadata_keys(moment: PointInTime, prefix: str) -> list[str]:
    named = {"prefix": {mapping.METADATA_KEY: prefix}} if prefix else {"exists": {"field": mapping.METADATA_KEY}}
    body = {"query": named, "sort": [{mapping.METADATA_KEY: "asc"}], **NOTHING_STORED}
    return [hit["sort"][0] for hit in moment.hits(body, IDS_IN_A_PAGE)]

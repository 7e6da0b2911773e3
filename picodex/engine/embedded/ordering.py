"""Put any number of hits in order, at 40 bytes each. tantivy itself breaks ties by place on disk."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from tantivy import DocAddress, Searcher

from picodex.engine.embedded import schema
from picodex.engine.embedded.listing import Hits, addresses_of, places_of

_ROW = np.dtype([("number", "i8"), ("score", "f4"), ("head", "u8"), ("tail", "u8"), ("rest", "u4"), ("place", "i8")])
_ROWS_AT_ONCE = 1000


def in_order(searcher: Searcher, pages: Iterable[Hits], sort: str | None) -> Iterator[tuple[float, DocAddress]]:
    """By the number, highest first and unknowns last; then by score; then by id."""
    rows = np.concatenate([np.empty(0, _ROW), *(_rows(searcher, hits, sort) for hits in pages)])
    # Ids that fill their two numbers may differ only beyond them.
    if len(long := np.flatnonzero(rows["tail"] & 0xFF)):
        ids = schema.ids_at(searcher, addresses_of(rows["place"][long].tolist()))
        rows["rest"][long[sorted(range(len(ids)), key=ids.__getitem__)]] = range(1, len(ids) + 1)
    order = np.lexsort((rows["rest"], rows["tail"] >> 8, rows["head"], -rows["score"], -rows["number"]))
    for start in range(0, len(order), _ROWS_AT_ONCE):
        chosen = rows[order[start : start + _ROWS_AT_ONCE]]
        yield from zip(chosen["score"].tolist(), addresses_of(chosen["place"].tolist()), strict=True)


def _rows(searcher: Searcher, hits: Hits, sort: str | None) -> NDArray[np.void]:
    addresses, rows = [address for _, address in hits], np.zeros(len(hits), _ROW)
    rows["score"], rows["place"] = [score for score, _ in hits], places_of(hits)
    rows["head"], rows["tail"] = (schema.numbers_at(searcher, f, addresses) for f in (schema.ID_HEAD, schema.ID_TAIL))
    if sort:
        rows["number"] = [-1 if number is None else number for number in schema.numbers_at(searcher, sort, addresses)]
    return rows

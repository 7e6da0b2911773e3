"""Put any number of hits in order, in under 100 bytes each. tantivy itself breaks ties by place on disk."""

from collections.abc import Iterable, Iterator

import numpy as np
from more_itertools import sliced
from numpy.typing import NDArray
from tantivy import DocAddress, Searcher

from picodex.engine.embedded import schema
from picodex.engine.embedded.listing import Hits, addresses_of, places_of
from picodex.engine.protocol import Match

_ROW = np.dtype([("number", "i8"), ("score", "f4"), ("head", "u8"), ("tail", "u8"), ("place", "i8")])
_ROWS_AT_ONCE = 1000


def in_order(
    searcher: Searcher, pages: Iterable[Hits], sort: str | None, limit: int | None
) -> Iterator[tuple[Match, DocAddress]]:
    """By the number, highest first and unknowns last; then by score; then by id."""
    rows = np.concatenate([np.empty(0, _ROW), *(_rows(searcher, hits, sort) for hits in pages)])
    for places in sliced(_order(searcher, rows)[:limit], _ROWS_AT_ONCE):
        some = rows.take(places)
        addresses = addresses_of(some["place"].tolist())
        ids = schema.ids_from(searcher, addresses, some["head"].tolist(), some["tail"].tolist())
        sequences = schema.numbers_at(searcher, schema.CHANGE, addresses)
        yield from zip(map(Match, ids, some["score"].tolist(), sequences), addresses, strict=True)


def _order(searcher: Searcher, rows: NDArray[np.void]) -> NDArray[np.intp]:
    # A long id has a mark in place of its sixteenth byte.
    keys = rows["tail"] >> 8, rows["head"], -rows["score"], -rows["number"]
    order = np.lexsort(keys)
    ties = np.flatnonzero(np.all([np.diff(key[order]) == 0 for key in keys], axis=0))
    if not len(ties):
        return order
    tied = np.union1d(order[ties], order[ties + 1])  # Their ids differ only past the fifteenth byte.
    ids = schema.ids_at(searcher, addresses_of(rows["place"][tied].tolist()))
    ranks = np.zeros(len(rows), np.intp)
    ranks[tied[sorted(range(len(ids)), key=ids.__getitem__)]] = np.arange(len(ids))
    return np.lexsort((ranks, *keys))


def _rows(searcher: Searcher, hits: Hits, sort: str | None) -> NDArray[np.void]:
    addresses, rows = [address for _, address in hits], np.zeros(len(hits), _ROW)
    rows["score"], rows["place"] = [score for score, _ in hits], places_of(hits)
    rows["head"], rows["tail"] = (schema.numbers_at(searcher, f, addresses) for f in (schema.ID_HEAD, schema.ID_TAIL))
    if sort:
        rows["number"] = [-1 if number is None else number for number in schema.numbers_at(searcher, sort, addresses)]
    return rows

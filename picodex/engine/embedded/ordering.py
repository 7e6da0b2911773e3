"""Put any number of hits in order, in under 100 bytes each. tantivy itself breaks ties by place on disk."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

import numpy as np
from more_itertools import sliced
from numpy.typing import NDArray
from tantivy import DocAddress, Searcher

from picodex.engine.embedded import schema
from picodex.engine.embedded.listing import Hits, addresses_of, places_of

_ROW = np.dtype([("number", "i8"), ("score", "f4"), ("head", "u8"), ("tail", "u8"), ("place", "i8")])
_ROWS_AT_ONCE = 1000


def in_order(searcher: Searcher, pages: Iterable[Hits], sort: str | None) -> Iterator[tuple[float, DocAddress]]:
    """By the number, highest first and unknowns last; then by score; then by id."""
    rows = np.concatenate([np.empty(0, _ROW), *(_rows(searcher, hits, sort) for hits in pages)])
    rows["tail"] >>= 8  # A long id has a mark there, in place of its sixteenth byte.
    order = np.lexsort((rows["tail"], rows["head"], -rows["score"], -rows["number"]))
    ordered = chain.from_iterable(rows[some].tolist() for some in sliced(order, _ROWS_AT_ONCE))
    for (_, score, *_), tied in groupby(ordered, itemgetter(0, 1, 2, 3)):
        addresses = addresses_of(map(itemgetter(4), tied))
        if len(addresses) > 1:  # Their ids differ only past the fifteenth byte.
            named = zip(schema.ids_at(searcher, addresses), addresses, strict=True)
            addresses = [address for _, address in sorted(named, key=itemgetter(0))]
        for address in addresses:
            yield score, address


def _rows(searcher: Searcher, hits: Hits, sort: str | None) -> NDArray[np.void]:
    addresses, rows = [address for _, address in hits], np.zeros(len(hits), _ROW)
    rows["score"], rows["place"] = [score for score, _ in hits], places_of(hits)
    rows["head"], rows["tail"] = (schema.numbers_at(searcher, f, addresses) for f in (schema.ID_HEAD, schema.ID_TAIL))
    if sort:
        rows["number"] = [-1 if number is None else number for number in schema.numbers_at(searcher, sort, addresses)]
    return rows

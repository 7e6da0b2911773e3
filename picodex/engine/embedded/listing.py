"""Count or list all of a query's hits. Listing costs about forty times as much."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from tantivy import DocAddress, Query

from picodex.engine.embedded import queries
from picodex.engine.embedded.commit import Commit
from picodex.engine.embedded.schema import CHANGE, numbers_at

Hits = list[tuple[float, DocAddress]]

PAGE = 50_000  # Hits, at 120 bytes each.


def count_hits(commit: Commit, query: Query) -> int:
    # Unlike a search, an aggregation computes no scores.
    return int(commit.searcher.aggregate(query, {"all": {"filter": "*"}})["all"]["doc_count"])


def pages(commit: Commit, query: Query, between: tuple[int, int] | None = None) -> Iterator[Hits]:
    """Every hit with its score. Each page has later sequence numbers than the one before."""
    low, high = between or (0, commit.sequence)
    limited = queries.filtered(query, queries.between(CHANGE, low, high, commit.schema)) if between else query
    found = commit.searcher.search(limited, PAGE)
    if (count := found.count) <= PAGE:  # type: ignore[attr-defined]
        yield found.hits
    elif low == high:
        yield commit.searcher.search(limited, count).hits
    else:
        parts = 2 * count // PAGE
        cuts = sorted({low + (high + 1 - low) * part // parts for part in range(parts + 1)})
        for start, end in pairwise(cuts):
            yield from pages(commit, query, (start, end - 1))


def entries_in_sequence(commit: Commit, query: Query) -> Iterator[bytes]:
    for hits in pages(commit, query):
        addresses = [address for _, address in hits]
        sequences = numbers_at(commit.searcher, CHANGE, addresses)
        for place in sorted(range(len(hits)), key=sequences.__getitem__):
            yield commit.entry_at(addresses[place])


def pages_of(places: Iterable[int]) -> Iterator[Hits]:
    from more_itertools import chunked

    return ([(0.0, address) for address in addresses_of(page)] for page in chunked(places, PAGE))


def places_of(hits: Hits) -> list[int]:
    """A place is an address as one number, which sets and arrays can hold."""
    return [address.segment_ord << 32 | address.doc for _, address in hits]


def addresses_of(places: Iterable[int]) -> list[DocAddress]:
    return [DocAddress(place >> 32, place & 0xFFFF_FFFF) for place in places]

"""What the learner starts from: the search's own order, and a random sample of the records to screen."""

import zlib
from collections.abc import Iterator
from heapq import nsmallest

import numpy as np
from msgspec.structs import replace

from picodex.engine.fields import Key
from picodex.engine.plan import And, Terms
from picodex.query.nearest import nearest
from picodex.query.question import Sort
from picodex.query.search import Search
from picodex.review.learning.weights import RANKED
from picodex.review.screening.review import Review
from picodex.strategy.tree import Filter, Heading, Node, Not, Strategy, Substance, Words, children, walk
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import encode


def first_order(review: Review) -> tuple[list[str], Vectors]:
    """The best ids before any decision, and the search as a vector. A strategy has no order, so its words give one."""
    snapshot, context, scope = review.snapshot, review.context, review.scope
    if scope.saved.question:
        loose = replace(scope.saved.question, strict=False, partial=True, sort=Sort.RELEVANCE)
        search = Search(snapshot, context, loose)
        return [match.id for match in search.ranked(RANKED)], search.retrievers.asked.whole
    (vector,) = encode([" ".join(_wanted(scope.strategy)) if scope.strategy else ""])
    return [match.id for match in nearest(snapshot, context, vector, RANKED, scope.plan)], vector


def _wanted(strategy: Strategy) -> Iterator[str]:
    def topical(node: Node) -> tuple[Node, ...]:
        return (node.kept,) if isinstance(node, Not) else () if isinstance(node, Filter) else children(node)

    for node in (node for line in strategy.lines for node in walk(line.node, topical)):
        if isinstance(node, Words | Heading | Substance):
            yield node.text if isinstance(node, Words) else node.name


def random_sample(review: Review, count: int) -> list[str]:
    """About `count` of the records to screen, the same each time."""
    scope = review.scope
    if scope.ids is not None:
        return nsmallest(count, scope.ids, key=lambda name: (zlib.crc32(name.encode()), name))
    index, generator = review.context.vectors(review.snapshot), np.random.default_rng(0)
    drawn = (
        part.ids(np.flatnonzero(generator.random(len(part.sequences)) < count / scope.size)) for part in index.parts
    )
    return sorted(review.snapshot.ids(And((Terms(Key.ID, tuple(name for ids in drawn for name in ids)), scope.plan))))

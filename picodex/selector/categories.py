"""A concept's semantic types as the bits of one number, which both models take as features."""

from collections.abc import Iterable
from functools import cache, reduce
from operator import or_

from picodex.vocabulary.semantic_types import FEATURE_TYPES

GROUPS = len(FEATURE_TYPES) + 1


def group_bits(categories: Iterable[str]) -> int:
    """One bit for each type that a concept's tree tops fall in. The last is set for every concept."""
    return reduce(or_, map(_bits_of_top, categories), 1 << len(FEATURE_TYPES))


@cache
def _bits_of_top(top: str) -> int:
    return sum(top.startswith(prefixes) << place for place, prefixes in enumerate(FEATURE_TYPES))

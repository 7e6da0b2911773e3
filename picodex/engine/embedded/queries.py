"""The tantivy queries that plans are made from. None of them can drop a match silently."""

from collections.abc import Iterable, Sequence

from tantivy import FieldType, Occur, Query, Schema

from picodex.engine.embedded.schema import PRESENT, SCHEMA
from picodex.engine.fields import Field, Key, Text
from picodex.engine.plan import Word
from picodex.engine.tokens import BLANK, fixed_start, regex, term

_LARGEST = 2**64 - 1
_FEW_TERMS = 32  # For more, one pass over the dictionary beats a look-up for each.


def everything() -> Query:
    return exists(Key.ID)


def union(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def intersection(wanted: Sequence[Query], unwanted: Sequence[Query] = ()) -> Query:
    clauses = [(Occur.Must, query) for query in wanted or [everything()]]
    return Query.boolean_query(clauses + [(Occur.MustNot, query) for query in unwanted])


def filtered(query: Query, kept: Query) -> Query:
    """The scores stay those of `query`."""
    return intersection([query, Query.const_score_query(kept, 0)])


def terms(field: str, values: Iterable[str]) -> Query:
    spelt = [term(value) for value in values]
    if len(spelt) > _FEW_TERMS:
        return Query.term_set_query(SCHEMA, field, spelt)
    return union([Query.term_query(SCHEMA, field, value, "basic") for value in spelt])


def between(field: str, low: int | None, high: int | None, schema: Schema = SCHEMA) -> Query:
    low, high = max(low or 0, 0), _LARGEST if high is None else min(high, _LARGEST)
    return Query.range_query(schema, field, FieldType.Unsigned, low, high) if low <= high else Query.empty_query()


def exists(field: Field) -> Query:
    return intersection([], [terms(field, [BLANK])]) if isinstance(field, Text) else terms(PRESENT, [field])


def phrase(field: Text, words: Sequence[Word]) -> Query:
    """Two or more words. Running it raises ValueError if a wildcard is too wide for tantivy."""
    return _positioned(field, [(position, [word]) for position, word in enumerate(words)], slop=0)


def near(field: Text, left: Sequence[Word], right: Sequence[Word], gap: int, *, ordered: bool) -> Query:
    """Single words on both sides. Running it raises ValueError if a side is too wide for tantivy.

    With two words, slop is how far the second may lie from its stated position, either way.
    """
    if not ordered and _distinct(left, right):
        return _positioned(field, [(0, left), (0, right)], slop=gap + 1)
    # The second word lies 1 to gap + 1 after the first. Slop gives windows of odd width, so an even one takes two.
    slop = gap // 2
    return union(
        [
            _positioned(field, [(0, first), (middle, second)], slop)
            for first, second in ([(left, right)] if ordered else [(left, right), (right, left)])
            for middle in {1 + slop, 1 + gap - slop}
        ]
    )


def _distinct(left: Sequence[Word], right: Sequence[Word]) -> bool:
    """Whether no word can fit both sides, and so be near itself."""
    lefts, rights = map(fixed_start, left), [fixed_start(word) for word in right]
    return not any(one.startswith(other) or other.startswith(one) for one in lefts for other in rights)


def _positioned(field: Text, slots: Sequence[tuple[int, Sequence[Word]]], slop: int) -> Query:
    plain = [(position, term(words[0])) for position, words in slots if len(words) == 1 and isinstance(words[0], str)]
    if len(plain) == len(slots):
        return Query.phrase_query(SCHEMA, field, [*plain], slop)
    return Query.regex_phrase_query(SCHEMA, field, [(position, regex(words)) for position, words in slots], slop)

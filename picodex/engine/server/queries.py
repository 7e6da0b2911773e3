"""The query clauses that plans are made from, in the language that Elasticsearch and OpenSearch share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from more_itertools import chunked

from picodex.engine.fields import Field, Text
from picodex.engine.plan import Near, Phrase, Wildcard, Word
from picodex.engine.server.clients import Json, Product
from picodex.engine.tokens import BLANK, VALUE_GAPS, fixed_start, regex, term

_LARGEST = 2**63 - 1
_STEMS_IN_A_REGEX = 20
_MOST_TERMS = 65_536  # In one query. Elastic Cloud Serverless does not let an index raise this.
_MOST_OPTIONAL_LETTERS = 3
_OPENSEARCH_EXPANSIONS = 1024  # The most that it allows by default. Beyond this it fails; it does not cut.


@dataclass(frozen=True)
class Clause:
    """A query, with what it uses up of a server's limits."""

    body: Json
    leaves: int = 1
    depth: int = 0


def combined(occur: str, parts: Sequence[Clause]) -> Clause:
    """`occur` is "filter" for all of the parts, "should" for any, and "must_not" for none."""
    if not parts:
        return Clause({"match_none" if occur == "should" else "match_all": {}})
    if len(parts) == 1 and occur != "must_not":
        return parts[0]
    bodies: list[Json] = []
    depth = 0
    for part in parts:
        alike = occur != "must_not" and part.body.get("bool", {}).get(occur)
        bodies += alike or [part.body]
        depth = max(depth, part.depth + (not alike))
    # The server adds a match-all clause to a negation.
    return Clause({"bool": {occur: bodies}}, sum(part.leaves for part in parts) + (occur == "must_not"), depth)


def terms(field: str, values: Iterable[str]) -> Clause:
    groups = list(chunked(map(term, values), _MOST_TERMS)) or [[]]
    return combined("should", [Clause({"terms": {field: group}}) for group in groups])


def between(field: str, low: int | None, high: int | None) -> Clause:
    low, high = max(low or 0, 0), _LARGEST if high is None else min(high, _LARGEST)
    return Clause({"range": {field: {"gte": low, "lte": high}}}) if low <= high else combined("should", [])


def exists(field: Field) -> Clause:
    if isinstance(field, Text):
        return combined("must_not", [terms(field, [BLANK])])
    return Clause({"exists": {"field": field}})


def any_word(field: Text, words: Sequence[Word]) -> list[Clause]:
    """As few clauses as will do. A regexp query has no limit on the words that it stands for."""
    plain = [word for word in words if isinstance(word, str)]
    wildcards = [word for word in words if isinstance(word, Wildcard)]
    stems = [word for word in wildcards if word.pattern == f"{fixed_start(word)}*"]
    groups = list(chunked(stems, _STEMS_IN_A_REGEX))
    groups += [[word] for word in wildcards if word not in stems]
    clauses = [Clause({"regexp": {field: {"value": regex(group), "flags": "NONE"}}}) for group in groups]
    return [terms(field, plain), *clauses] if plain else clauses


def positional(node: Phrase | Near, server: Product) -> Clause | None:
    """None unless the server's answer would be exact.

    Intervals keep only the shortest matches, so a nested Near, whose longer ones count too, is left out.
    """
    if isinstance(node, Phrase) and all(isinstance(word, str) for word in node.words):
        return Clause({"match_phrase": {node.field: " ".join(term(str(word)) for word in node.words)}})
    operands: list[Phrase | Near] = [node] if isinstance(node, Phrase) else [*node.left, *node.right]
    words = [word for operand in operands if isinstance(operand, Phrase) for word in operand.words]
    if any(isinstance(operand, Near) for operand in operands) or any(map(_has_many_forms, words)):
        return None
    if isinstance(node, Phrase):
        return Clause({"intervals": {node.field: _phrase_rule(node, server)}}, len(words))
    if node.gap >= VALUE_GAPS[node.field]:
        return None
    pairs = list(product(_rules_by_length(node.left, server), _rules_by_length(node.right, server)))
    if not node.ordered:  # An unordered rule would let the two sides overlap.
        pairs += [(right, left) for left, right in pairs]
    if any(first == second for first, second in pairs):  # Lucene folds these into a repeat, which may overlap.
        return None
    clauses = [Clause({"intervals": {node.field: _in_order(pair, node.gap, server)}}, len(words)) for pair in pairs]
    return combined("should", clauses)


def _has_many_forms(word: Word) -> bool:
    return isinstance(word, Wildcard) and word.pattern.count("?") > _MOST_OPTIONAL_LETTERS


def _rules_by_length(operands: Iterable[Phrase | Near], server: Product) -> list[Json]:
    """Among alternatives of one length, none can hide another by lying inside it."""
    groups = defaultdict(list)
    for operand in dict.fromkeys(operands):
        if isinstance(operand, Phrase):
            groups[len(operand.words)].append(_phrase_rule(operand, server))
    return [_any_of(rules) for rules in groups.values()]


def _phrase_rule(phrase: Phrase, server: Product) -> Json:
    return _in_order([_word_rule(word, server) for word in phrase.words], 0, server)


def _word_rule(word: Word, server: Product) -> Json:
    if isinstance(word, str):
        return {"match": {"query": term(word)}}
    # A server's wildcard has no optional letter, and writes one letter as "?".
    choices = [("", "?") if sign == "?" else (sign.replace("#", "?"),) for sign in word.pattern]
    patterns = dict.fromkeys("".join(signs) for signs in product(*choices))
    cap = {} if server.is_elasticsearch else {"max_expansions": _OPENSEARCH_EXPANSIONS}
    return _any_of([{"wildcard": {"pattern": pattern, **cap}} for pattern in patterns if pattern])


def _any_of(rules: list[Json]) -> Json:
    return rules[0] if len(rules) == 1 else {"any_of": {"intervals": rules}}


def _in_order(rules: Sequence[Json], gap: int, server: Product) -> Json:
    ordered: Json = {"ordered": True} if server.is_elasticsearch else {"mode": "ordered"}
    return rules[0] if len(rules) == 1 else {"all_of": {**ordered, "max_gaps": gap, "intervals": list(rules)}}

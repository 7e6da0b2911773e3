"""From the tree to plans.

A record that lacks a limit's field neither passes nor fails it. So each node has two plans, the records that surely
match and those that may, and a line returns the second. NOT takes away only the first, and so never loses a record
for want of a field. Predicted headings are uncertain in the same way.
"""

from collections.abc import Iterable
from functools import cached_property, reduce
from itertools import combinations_with_replacement, pairwise, permutations
from typing import NamedTuple, assert_never

from picodex.annotations import Design, Facet
from picodex.engine import plan as plans
from picodex.engine.fields import Field, Key, Number, Text
from picodex.engine.plan import EVERYTHING, NOTHING, Exists, Phrase, Plan, Range, Terms, any_of, or_unknown
from picodex.engine.protocol import Snapshot
from picodex.engine.texts import ROLE_WORDS
from picodex.schema.documents import ROLE_KEYS, ROLE_UNDER, name_key
from picodex.strategy.headings import type_id
from picodex.strategy.tree import (
    And,
    Cluster,
    Dates,
    Filter,
    Heading,
    Mapped,
    Near,
    Node,
    Not,
    Or,
    PublicationType,
    Reference,
    Stored,
    Strategy,
    Subheading,
    Substance,
    Words,
    alternatives,
    children,
    fold,
)
from picodex.strategy.variations import variations
from picodex.strategy.wildcards import has_wildcard, plan_words
from picodex.vocabulary import Vocabulary

Spans = dict[Text, tuple[Phrase | plans.Near, ...]]

_UNINDEXED = plans.Not(Exists(Key.HEADING))
_ROLE_OF: dict[Field, Facet] = {field: facet for facet, field in ROLE_WORDS.items()}
_MOST_TYPES = 10_000


class Bounds(NamedTuple):
    sure: Plan
    possible: Plan


def needed_field(node: Node) -> Field | None:
    """The field without which a record cannot be judged by this node."""
    return node.field if isinstance(node, Dates) else node.needs if isinstance(node, Filter) else None


class Planner:
    """Lines that refer to one line share its plan object, which is how an engine avoids repeating work."""

    def __init__(
        self, strategy: Strategy, snapshot: Snapshot, vocabulary: Vocabulary, *, predicted: bool = False
    ) -> None:
        self.strategy, self.snapshot, self.vocabulary, self.predicted = strategy, snapshot, vocabulary, predicted
        self._known: dict[Node, Bounds] = {}
        self._explosions: dict[str, tuple[str, ...]] = {}
        self.lines: dict[int, Plan] = {}
        self._nodes = {line.number: line.node for line in strategy.lines}
        for line in strategy.lines:
            self.lines[line.number] = self.bounds(line.node).possible

    def bounds(self, root: Node) -> Bounds:
        def unknown_children(node: Node) -> tuple[Node, ...]:
            return () if node in self._known or isinstance(node, Near | Cluster) else children(node)

        def remembered(node: Node, parts: list[Bounds]) -> Bounds:
            if node not in self._known:
                self._known[node] = self._combined(node, parts)
            return self._known[node]

        return fold(root, remembered, unknown_children)

    def _combined(self, node: Node, parts: list[Bounds]) -> Bounds:
        match node:
            case Reference(line):
                return self._known[self._nodes[line]]
            case And():
                return _joined(plans.And, parts)
            case Or(members):
                # An engine looks up the words of one Or together.
                opened = (
                    _opened(part) if isinstance(m, Words) else [part] for m, part in zip(members, parts, strict=True)
                )
                return _joined(plans.Or, [bounds for group in opened for bounds in group])
            case Not():
                dropped = _joined(plans.Or, parts[1:])
                left = plans.Not(dropped.possible)
                return _joined(
                    plans.And, [parts[0], Bounds(left, left if _is_exact(dropped) else plans.Not(dropped.sure))]
                )
            case Mapped():
                return parts[0]
            case Filter(_, _, needs):
                return Bounds(parts[0].sure, or_unknown(parts[0].possible, needs)) if needs else parts[0]
            case Dates(field):
                return Bounds(period := _period(node), or_unknown(period, field))
            case Heading(_, concept):
                return self._with_predicted(self._heading(node), concept, self.ids(node), major=node.major)
            case Substance(name, concept, members):
                ids = (
                    (concept, *(self.vocabulary.members(concept) if members else ())) if concept else (name_key(name),)
                )
                # A supplementary concept may have become a heading.
                indexed = plans.Or((Terms(Key.SUBSTANCE, ids), Terms(Key.HEADING, ids)))
                return self._with_predicted(indexed, concept, ids, major=False)
            case Subheading(qualifiers):
                return _exactly(Terms(Key.QUALIFIER, qualifiers))
            case PublicationType(name, concept):
                ids = self.ids(node)
                names = [stored for stored, its_id in self._stored_types.items() if its_id in ids] if concept else []
                return _exactly(Terms(Key.PUBLICATION_TYPE, (name_key(name), *names)))
            case Words():
                return _exactly(self._words(node))
            case Near() | Cluster():
                return _exactly(plans.Or(tuple(span for spans in _spans(node).values() for span in spans)))
            case Stored(plan):
                return Bounds(NOTHING, EVERYTHING) if plan is None else _exactly(plan)
            case _:
                assert_never(node)

    def ids(self, node: Heading | PublicationType) -> tuple[str, ...]:
        """The concepts that it stands for, or else its name."""
        if node.id is None or not node.explode:
            return (node.id or name_key(node.name),)
        if node.id not in self._explosions:
            self._explosions[node.id] = tuple(sorted(self.vocabulary.narrower(node.id)))
        return self._explosions[node.id]

    @cached_property
    def _stored_types(self) -> dict[str, str | None]:
        """Records keep a publication type as their file named it, which may be a former name."""
        names = self.snapshot.tally(EVERYTHING, Key.PUBLICATION_TYPE, _MOST_TYPES)
        return {name: type_id(self.vocabulary, name) for name in names}

    def _heading(self, node: Heading) -> Plan:
        ids = self.ids(node)
        if not node.qualifiers:
            return Terms(Key.MAJOR_HEADING if node.major else Key.HEADING, ids)
        pairs = tuple(f"{concept}/{qualifier}" for concept in ids for qualifier in node.qualifiers)
        return Terms(Key.MAJOR_HEADING_QUALIFIER if node.major else Key.HEADING_QUALIFIER, pairs)

    def _with_predicted(self, indexed: Plan, concept: str | None, ids: tuple[str, ...], *, major: bool) -> Bounds:
        if not self.predicted or concept is None:
            return _exactly(indexed)
        annotated: list[Plan] = [Terms(key, ids) for key in (ROLE_KEYS.values() if major else (Key.MENTIONED,))]
        if self.vocabulary.name_of(concept) == "Humans":  # An abstract hardly ever says so.
            annotated.append(plans.Not(Terms(Key.DESIGN, (str(Design.PRECLINICAL),))))
        return Bounds(indexed, plans.Or((indexed, plans.And((_UNINDEXED, any_of(*annotated))))))

    def _words(self, node: Words) -> plans.Or:
        name = name_key(node.text)
        parts: list[Plan] = []
        for field in sorted(node.fields):
            parts += _phrases(node, field) if isinstance(field, Text) else [Terms(field, (name,))]
            if field is Key.PMID:  # A user's own file may give a PMID as the record's id and nothing more.
                parts.append(Terms(Key.ID, (name,)))
            if field in _ROLE_OF and not has_wildcard(node.text) and (concepts := self.vocabulary.lookup(name)):
                parts.append(Terms(ROLE_UNDER[_ROLE_OF[field]], concepts[:1]))
        return plans.Or(tuple(parts))


def _exactly(plan: Plan) -> Bounds:
    return Bounds(plan, plan)


def _is_exact(bounds: Bounds) -> bool:
    return bounds.sure is bounds.possible


def _opened(bounds: Bounds) -> list[Bounds]:
    return list(map(_exactly, plans.parts_of(bounds.sure)))


def _joined(operator: type[plans.And | plans.Or], parts: list[Bounds]) -> Bounds:
    if len(parts) == 1:
        return parts[0]
    sure = operator(tuple(part.sure for part in parts))
    return Bounds(sure, sure if all(map(_is_exact, parts)) else operator(tuple(part.possible for part in parts)))


def _period(dates: Dates) -> Plan:
    if dates.field is Number.YEAR:
        return Range(Number.YEAR, dates.low // 10_000, dates.high // 10_000)
    printed = Range(dates.field, dates.low, dates.high)
    if not dates.or_online:
        return printed
    printed_before = Range(dates.field, None, max(dates.low - 1, 0))
    return plans.Or(
        (printed, plans.And((Range(Number.PUBLISHED_ONLINE, dates.low, dates.high), plans.Not(printed_before))))
    )


def _phrases(node: Words, field: Text) -> tuple[Phrase | plans.Near, ...]:
    said = plan_words(node.text)
    if not node.varied:
        return (Phrase(field, said),)
    spans: tuple[Phrase | plans.Near, ...] = ()
    for word in said:
        forms = tuple(Phrase(field, (form,)) for form in variations(str(word)))
        spans = (plans.Near(spans, forms, 0, True),) if spans else forms
    return spans


def _spans(root: Near | Cluster) -> Spans:
    """For each field, the ways in which the operands can meet in it. They never meet across two."""

    def combine(node: Node, parts: list[Spans]) -> Spans:
        if isinstance(node, Words):
            return {field: _phrases(node, field) for field in sorted(node.fields) if isinstance(field, Text)}
        if isinstance(node, Near):
            left, right = parts
            return {f: (plans.Near(left[f], right[f], node.gap, node.ordered),) for f in left if f in right}
        if isinstance(node, Cluster):
            return {f: tuple(_arrangements([part[f][0] for part in parts], node.gap)) for f in parts[0]}
        fields = dict.fromkeys(field for part in parts for field in part)
        return {field: tuple(span for part in parts for span in part.get(field, ())) for field in fields}

    return fold(root, combine, lambda node: tuple(alternatives(node)) if isinstance(node, Or) else children(node))


def _arrangements(words: list[Phrase | plans.Near], gap: int) -> Iterable[Phrase | plans.Near]:
    """Every order of the words, with every way of sharing the gap out among them."""
    for first, *rest in dict.fromkeys(permutations(words)):
        for cuts in combinations_with_replacement(range(gap + 1), len(rest) - 1):
            shares = (later - earlier for earlier, later in pairwise((0, *cuts, gap)))
            steps = zip(rest, shares, strict=True)
            yield reduce(lambda so_far, step: plans.Near((so_far,), (step[0],), step[1], True), steps, first)

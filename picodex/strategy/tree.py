"""A strategy with each platform's defaults made explicit, so that nothing after parsing asks which it came from.

Nodes compare by identity, and passes use `fold` or `walk`, so no depth of brackets can exhaust the stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TypeVar, assert_never

from picodex.engine.fields import Field, Key, Number, Text
from picodex.engine.plan import Plan
from picodex.strategy.notices import Notice, Place

T = TypeVar("T")
Fields = frozenset[Text | Key]  # A Key is matched as a whole name.
ANYWHERE_LATER = 1_000_000  # The gap of a Near that only asks for its operand again.


class Syntax(StrEnum):
    """The syntaxes that picodex reads and runs."""

    OVID = "ovid"
    PUBMED = "pubmed"
    COCHRANE = "cochrane"

    @property
    def platform(self) -> str:
        return _PLATFORMS[self]


class TargetSyntax(StrEnum):
    """The syntaxes that picodex writes. The first three equal those of Syntax."""

    OVID = "ovid"
    PUBMED = "pubmed"
    COCHRANE = "cochrane"
    EMBASE = "embase"
    OVID_EMBASE = "ovid-embase"
    CINAHL = "cinahl"
    SCOPUS = "scopus"
    WOS = "wos"

    @property
    def platform(self) -> str:
        return _PLATFORMS[self]

    @property
    def is_readable(self) -> bool:
        return self in list(map(str, Syntax))


_PLATFORMS = {
    "ovid": "Ovid MEDLINE",
    "pubmed": "PubMed",
    "cochrane": "Cochrane Library",
    "embase": "Embase.com",
    "ovid-embase": "Ovid Embase",
    "cinahl": "CINAHL",
    "scopus": "Scopus",
    "wos": "Web of Science",
}


@dataclass(frozen=True, eq=False)
class Located:
    at: Place = field(kw_only=True, repr=False)


@dataclass(frozen=True, eq=False)
class Words(Located):
    """A word or a phrase, in which `*` is any characters, `?` is one or none, and `#` is exactly one."""

    text: str
    fields: Fields
    varied: bool = False  # Whether each word's plurals, tenses and other spellings count too.


@dataclass(frozen=True, eq=False)
class Near(Located):
    """At most `gap` words lie between the operands, which are Words, Near, or an Or of those."""

    left: Node
    right: Node
    gap: int
    ordered: bool = False


@dataclass(frozen=True, eq=False)
class Cluster(Located):
    """Three or more words in any order, with at most `gap` other words among them in all."""

    words: tuple[Words, ...]
    gap: int


@dataclass(frozen=True, eq=False)
class Heading(Located):
    """`id` is None when the vocabulary lacks the name. Qualifiers are ids, already exploded, or unknown names."""

    name: str
    id: str | None
    explode: bool = False
    major: bool = False
    qualifiers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Subheading(Located):
    """Any of these qualifiers, on any heading."""

    qualifiers: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class PublicationType(Located):
    name: str
    id: str | None
    explode: bool = False


@dataclass(frozen=True, eq=False)
class Substance(Located):
    """A chemical or other supplementary concept; with `members`, any drug that has this action."""

    name: str
    id: str | None
    members: bool = False


@dataclass(frozen=True, eq=False)
class Dates(Located):
    """Both ends are YYYYMMDD and included. With `or_online`, an earlier electronic date counts too."""

    field: Number
    low: int
    high: int
    or_online: bool = False


@dataclass(frozen=True, eq=False)
class Stored(Located):
    """A test that no syntax can spell out, and so only ever the body of a Filter."""

    plan: Plan | None  # None when no index can tell, as with "free full text".


@dataclass(frozen=True, eq=False)
class Filter(Located):
    """A named limit, subset or hedge. A record that lacks the field it `needs` is not judged by it."""

    name: str
    body: Node
    needs: Field | None = None
    terms: Mapping[Syntax, str] = field(default_factory=dict)  # How each syntax that has it writes it.
    ovid_limit: str = ""  # What follows "limit 5 to".


@dataclass(frozen=True, eq=False)
class Mapped(Located):
    """Text that the platform turns into other terms."""

    text: str
    body: Node


@dataclass(frozen=True, eq=False)
class Reference(Located):
    line: int


@dataclass(frozen=True, eq=False)
class And(Located):
    parts: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Or(Located):
    parts: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Not(Located):
    kept: Node
    dropped: tuple[Node, ...]


Leaf = Words | Heading | Subheading | PublicationType | Substance | Dates | Stored | Reference
Node = Leaf | Near | Cluster | Filter | Mapped | And | Or | Not


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    node: Node
    at: Place
    copied: frozenset[int] = frozenset()  # Lines whose words were copied into this one, as by "1 adj3 2".


@dataclass(frozen=True)
class Strategy:
    """Lines refer only to earlier ones, and the last is the result."""

    syntax: Syntax
    lines: tuple[Line, ...]
    notices: tuple[Notice, ...] = ()

    def feeding(self, number: int) -> set[int]:
        """The line and all that it rests on."""
        needed = {number}
        for line in reversed(self.lines):
            if line.number in needed:
                needed.update(line.copied)
                needed.update(node.line for node in walk(line.node) if isinstance(node, Reference))
        return needed


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Reference() | Words() | Heading() | Subheading() | PublicationType() | Substance() | Dates() | Stored():
            return ()
        case And(parts) | Or(parts) | Cluster(parts):
            return parts
        case Not(kept, dropped):
            return kept, *dropped
        case Near(left, right):
            return left, right
        case Filter(_, body) | Mapped(_, body):
            return (body,)
        case _:
            assert_never(node)


def with_children(node: Node, parts: list[Node]) -> Node:
    """A copy of an And, Or, Not or Near over other operands. Any other node is returned as it is."""
    match node:
        case And() | Or():
            return replace(node, parts=tuple(parts))
        case Not():
            return replace(node, kept=parts[0], dropped=tuple(parts[1:]))
        case Near():
            return replace(node, left=parts[0], right=parts[1])
        case _:
            return node


def written(node: Node) -> tuple[Node, ...]:
    """The children that the searcher wrote, as against those that a platform fills in."""
    return () if isinstance(node, Filter | Mapped) else children(node)


def typed(node: Node) -> tuple[Node, ...]:
    """As `written`, with what the searcher's own words were mapped to."""
    return () if isinstance(node, Filter) else children(node)


def walk(root: Node, below: Callable[[Node], tuple[Node, ...]] = children) -> Iterator[Node]:
    """Every node, in reading order."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(below(node)))


def fold(root: Node, combine: Callable[[Node, list[T]], T], below: Callable[[Node], tuple[Node, ...]] = children) -> T:
    """Give `combine` each node with what it returned for that node's children."""
    results: list[T] = []
    stack: list[tuple[Node, int | None]] = [(root, None)]
    while stack:
        node, start = stack.pop()
        if start is None:
            stack.append((node, len(results)))
            stack.extend((child, None) for child in reversed(below(node)))
        else:
            results[start:] = [combine(node, results[start:])]
    return results[0]


def both(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else And(tuple(parts), at=parts[0].at)


def either(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Or(tuple(parts), at=parts[0].at)


def conjuncts(root: Node) -> list[Node]:
    """The operands of nested ANDs."""
    return [node for node in walk(root, lambda n: n.parts if isinstance(n, And) else ()) if not isinstance(node, And)]


def alternatives(root: Node) -> list[Node]:
    """The operands of nested ORs."""
    return [node for node in walk(root, lambda n: n.parts if isinstance(n, Or) else ()) if not isinstance(node, Or)]

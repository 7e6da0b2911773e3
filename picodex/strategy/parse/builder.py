"""What the three readers share: from a grammar's parse of one statement to nodes of the tree."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from itertools import pairwise, product
from math import prod
from typing import ClassVar, NoReturn

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from picodex.engine.fields import Field, Key, Number, Text
from picodex.formats.fields.notation import language_code
from picodex.strategy import filters
from picodex.strategy.dates import span_of
from picodex.strategy.field_tags import TAGS, WORDS_OF, Lookup, Target, Targets
from picodex.strategy.headings import Namer, type_id
from picodex.strategy.notices import Notice, Place, StrategyError, Topic, excerpt
from picodex.strategy.parse.detect import has_marks
from picodex.strategy.tree import (
    And,
    Dates,
    Filter,
    Near,
    Node,
    Not,
    Or,
    Reference,
    Stored,
    Syntax,
    Words,
    alternatives,
    both,
    conjuncts,
    either,
    fold,
)
from picodex.strategy.wildcards import has_wildcard, letters, pattern_words

Parse = Tree[Token]

MAX_BRACKETS = 100
MAX_WORDS = 200  # In one phrase or chain of proximities.
_MOST_DISTRIBUTED = 64  # Proximities that one with AND in its operands may become.
_MAX_DEPTH = 4 * MAX_BRACKETS
_BRACKETS = re.compile(r'"[^"]*"|["()\[\]{}]')
RUN_TOGETHER = re.compile(r"\b(?:OR|AND|NOT)[A-Z]?[a-z]{3}|(?:[a-z]{3}|\*)(?:OR|AND|NOT)\b")
_LOOSE_DISTANCE = re.compile(r"\s+(\d\d?)\s+(?!(?:or|and|not|adj\d*|next|near)\b)[\w(\"]", re.IGNORECASE)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_SYMBOLS = {"|": "or", ",": "or", "&": "and"}


@dataclass
class Context:
    """What the statements of one strategy share."""

    namer: Namer
    notices: list[Notice]
    define: Callable[[str, Syntax, Place], Node]  # Reads a filter's definition.
    lines: dict[int, Node] = field(default_factory=dict)
    references: int = 0
    copied_terms: int = 0


@dataclass(frozen=True)
class Scope:
    """The fields that an enclosing suffix names, and whether a proximity operator encloses the term."""

    targets: Targets | None = None
    near: bool = False
    varied: bool = False  # The Cochrane Library's word variations.


@cache
def _parser(syntax: Syntax) -> Lark:
    return Lark((files(__package__) / "grammars" / f"{syntax}.lark").read_text("utf-8"), parser="lalr")


class Builder(ABC):
    syntax: ClassVar[Syntax]
    explodes: ClassVar[bool] = False  # Whether a plain heading, qualifier or publication type takes in narrower ones.

    def __init__(self, text: str, place: Callable[[int], Place], context: Context) -> None:
        self.text, self.place, self.context, self.namer = text, place, context, context.namer
        self.copied: set[int] = set()  # The lines whose words it has taken in.

    @abstractmethod
    def node(self, parse: Parse, scope: Scope) -> Node: ...

    def read(self) -> Node:
        if not self.text.strip():
            self.refuse(0, "there is a number here, but no search.")
        self._check_brackets()
        try:
            parse = _parser(self.syntax).parse(self.text)
        except UnexpectedInput as error:
            self._explain(error)
        node = self.node(parse, Scope())
        if fold(node, lambda _, depths: 1 + max(depths, default=0)) > _MAX_DEPTH:
            self.refuse(0, f"the operators change so often that they make more than {MAX_BRACKETS} levels of brackets.")
        return node

    def _check_brackets(self) -> None:
        opened: list[re.Match[str]] = []
        for mark in _BRACKETS.finditer(self.text):
            if mark[0] == '"':
                self.refuse(self._stray_quote(mark.start()), "this quotation mark has no partner.")
            if mark[0] in _CLOSING:
                opened.append(mark)
                if len(opened) - (mark[0] != "(") > MAX_BRACKETS:
                    self.refuse(mark.start(), f"brackets may be nested at most {MAX_BRACKETS} levels deep.")
            elif mark[0][0] != '"' and (not opened or _CLOSING[opened.pop()[0]] != mark[0]):
                self.refuse(mark.start(), f'this "{mark[0]}" closes no bracket.')
        if opened:
            self.refuse(opened[-1].start(), f'this "{opened[-1][0]}" is never closed.')
        for quoted in re.finditer(r'"[^"]*"', self.text):
            if re.search(r"(?:[\].]|:\w\w) +(?i:or|and|not) ", quoted[0]) and has_marks(quoted[0]):
                self.refuse(quoted.start(), "these quotation marks hold fields and operators; quote only a phrase.")

    def _stray_quote(self, last: int) -> int:
        """One mark too few shifts every later pair, so blame the first pair that encloses an operator and a tag."""
        pairs = re.finditer(r'"[^"]*"', self.text)
        return next((pair.start() for pair in pairs if re.search(r"[\].] +(?i:or|and|not) ", pair[0])), last)

    def _explain(self, error: UnexpectedInput) -> NoReturn:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            self.refuse(len(self.text.rstrip()), "the line ends where a term is needed.")
        offset = error.pos_in_stream or 0
        found, before = self.text[offset:].split(maxsplit=1)[0], self.text[:offset].rstrip()
        if not before or re.search(r"(?:\(|\b(?:or|and|not|adj\d*|next|near\S*)|[|&])$", before[-12:], re.IGNORECASE):
            self.refuse(offset, f"a term is needed before {excerpt(found)}.")
        self.refuse(offset, f"{excerpt(found)} cannot follow {excerpt(before[-30:])} in {self.syntax.platform} syntax.")

    def refuse(self, offset: int, reason: str) -> NoReturn:
        raise StrategyError(self.place(offset), reason)

    def warn(self, offset: int, code: str, topic: Topic, message: str) -> None:
        self.context.notices.append(Notice(code, topic, message, self.place(offset)))

    def operands(self, parse: Parse, scope: Scope) -> tuple[list[Node], list[Token]]:
        """The nodes of a chain and the operators between them. Where none is written, it is AND."""
        nodes: list[Node] = []
        operators: list[Token] = []
        for before, child in pairwise([None, *parse.children]):
            if isinstance(child, Token):
                operators.append(child)
            elif child:
                if isinstance(before, Tree):
                    self._check_unjoined(before, child)
                    operators.append(Token("OPERATOR", "AND", start(child)))
                nodes.append(self.node(child, scope))
        return nodes, operators

    def _check_unjoined(self, before: Parse, after: Parse) -> None:
        """Plain words go side by side. Words beside a line's number are a note or a limit, not a search."""
        if (before.data == "reference") != (after.data == "reference"):
            self.refuse(start(after), "an operator is needed here; if these words are a note, put // before them.")
        if before.data != "phrase":
            message = "no operator stands before this term, so it was joined with AND."
            self.warn(start(after), "missing-operator", Topic.OPERATORS, message)

    def check_spacing(self, written: str, offset: int) -> None:
        """Where terms side by side are ANDed, an operator that touches a word would silently become AND."""
        if RUN_TOGETHER.search(written):
            self.refuse(offset, f"{excerpt(written)} runs into an operator; put a space there, or quote the word.")

    def check_distance(self, operator: Token, joint: str) -> None:
        """In "heart adj 3 attack", the number is far more likely a distance than a word."""
        if operator.isalpha() and (loose := _LOOSE_DISTANCE.match(self.text, operator.end_pos or 0)):
            reason = f"write {operator}{joint}{loose[1]} for the distance, or quote the number to search for it."
            self.refuse(start(operator), reason)

    def left_to_right(self, nodes: list[Node], operators: Sequence[Token]) -> Node:
        run, current = nodes[:1], ""
        for operator, node in zip(map(operator_name, operators), nodes[1:], strict=True):
            if operator != current:
                run, current = [combined(current, run)], operator
            run.append(node)
        return combined(current, run)

    def warn_if_mixed(self, operators: Sequence[Token], reading: str) -> None:
        for operator in operators:
            if (operator_name(operator) == "or") != (operator_name(operators[0]) == "or"):
                message = f"OR is mixed with AND or NOT without brackets; {reading}."
                return self.warn(start(operator), "mixed-operators", Topic.OPERATORS, message)
        return None

    def proximity(self, parse: Parse, scope: Scope, distance: Callable[[Token], tuple[int, bool]]) -> Node:
        nodes, operators = self.operands(parse, replace(scope, near=True))
        sides = list(map(conjuncts, nodes))
        for node in (node for side in sides for node in side):
            if not all(isinstance(operand, Words | Near) for operand in alternatives(node)):
                raise StrategyError(node.at, "proximity can join only words and phrases, and ORs or ANDs of them.")
        if (count := prod(map(len, sides))) > _MOST_DISTRIBUTED:
            self.refuse(start(parse), f"AND inside proximity may make at most {_MOST_DISTRIBUTED} combinations.")
        if count > 1:
            message = "AND stands inside a proximity, so each of its terms must be near the other side."
            self.warn(start(parse), "and-in-proximity", Topic.OPERATORS, message)
        distances = list(map(distance, operators))
        return both([_chained(operands, distances) for operands in product(*sides)])

    def targets(self, suffix: Token) -> Targets:
        """For a list of field codes such as .ti,ab. or :ti,ab."""
        known, found = TAGS[self.syntax], set[Target]()
        for code in re.findall(r"[a-z]+", suffix.lower()):
            if code not in known:
                self.refuse(start(suffix), f'picodex has no {self.syntax.platform} field "{code}".')
            found |= known[code]
        return frozenset(found)

    def reference(self, number: int, offset: int) -> Reference:
        if number not in self.context.lines:
            self.refuse(offset, f"there is no line {number} before this one.")
        self.context.references += 1
        if self.context.references > 500_000:
            self.refuse(offset, "a strategy's ranges may name at most 500,000 lines in all.")
        return Reference(number, at=self.place(offset))

    def line_number(self, token: str, offset: int) -> int:
        digits = re.sub(r"\D", "", token)
        if len(digits) > 9:
            self.refuse(offset, f"there is no line {digits[:9]}... before this one.")
        return int(digits)

    def line_range(self, token: Token) -> Node:
        """For or/1-5,7 and {OR #1-#5,#7}."""
        parts: list[Node] = []
        for run in re.findall(r"\d+(?:\s*-\s*#?\d+)*", token):
            first, *rest = (self.line_number(number, start(token)) for number in run.split("-"))
            if len(rest) > 1 or (rest and rest[0] < first):
                self.refuse(start(token), f"the range {excerpt(run)} must run from an earlier line to a later one.")
            parts += (self.reference(number, start(token)) for number in range(first, (rest or [first])[0] + 1))
        return combined("and" if "and" in token.lower() else "or", parts)

    def term(
        self, text: str, targets: Targets, offset: int, *, near: bool = False, explode: bool | None = None
    ) -> Node:
        """Text in fields. Its wildcards are already the tree's own."""
        at, said = self.place(offset), pattern_words(text)
        if not said or not all(map(letters, said)):
            self.refuse(
                offset, f"{excerpt(text) if text.strip() else 'this term'} has no word for its marks to go with."
            )
        if len(said) > MAX_WORDS:
            self.refuse(offset, f"a phrase may have at most {MAX_WORDS} words.")
        if near or has_wildcard(text):
            kept: set[Target] = set() if near else {Lookup.HEADING}
            targets = frozenset(target if target in kept else WORDS_OF.get(target, target) for target in targets)
        fields = frozenset(target for target in targets if isinstance(target, Text | Key))
        parts: list[Node] = [Words(" ".join(text.split()), fields, at=at)] if fields else []
        for target in sorted(targets - fields, key=str):
            if isinstance(target, Number):
                parts.append(self.period(target, text, text, offset))
            elif isinstance(target, Lookup):
                parts.append(self.looked_up(target, text, offset, self.explodes if explode is None else explode))
        return either(parts)

    def looked_up(self, lookup: Lookup, name: str, offset: int, explode: bool) -> Node:
        at = self.place(offset)
        match lookup:
            case Lookup.HEADING | Lookup.MAJOR_HEADING:
                return self.namer.heading(name, at, explode=explode, major=lookup is Lookup.MAJOR_HEADING)
            case Lookup.SUBHEADING | Lookup.EXPLODED_SUBHEADING:
                return self.namer.subheading([name], at, explode=explode or lookup is Lookup.EXPLODED_SUBHEADING)
            case Lookup.PUBLICATION_TYPE:
                return self.namer.publication_type(name, at, explode=explode)
            case Lookup.SUBSTANCE | Lookup.ACTION:
                return self.namer.substance(name, at, members=lookup is Lookup.ACTION)
            case Lookup.LANGUAGE:
                return self._language(name, at) or self.refuse(offset, f"picodex knows no language {excerpt(name)}.")
            case Lookup.SUBSET | Lookup.FILTER:
                return self.named_filter(name, offset, limit=lookup is Lookup.FILTER)

    def period(self, number: Number, first: str, last: str, offset: int) -> Dates:
        low, high = span_of(first), span_of(last)
        if low is None or high is None:
            self.refuse(
                offset, f"{excerpt(last if low else first)} is not a date such as 2019, 2019/03/07 or 20190307."
            )
        if low[0] > high[1]:
            self.refuse(offset, "this period ends before it begins.")
        if number is Number.YEAR and (low[0] % 10_000 > 101 or high[1] % 10_000 < 1231):
            self.refuse(offset, "this field takes whole years.")
        return Dates(number, low[0], high[1], at=self.place(offset))

    def _language(self, name: str, at: Place) -> Filter | None:
        name = " ".join(pattern_words(name)).removesuffix(" language")
        code = language_code(name)
        if code == name and not (name.isalpha() and len(name) == 3 and language_code(name.upper()) == name):
            return None
        terms = {Syntax.OVID: f"{name}.lg.", Syntax.PUBMED: f"{name}[la]", Syntax.COCHRANE: f"{name}:la"}
        return Filter(name, Words(code, frozenset({Key.LANGUAGE}), at=at), Key.LANGUAGE, terms, name, at=at)

    def named_filter(self, name: str, offset: int, *, limit: bool) -> Filter:
        """A limit keeps the records that lack its field; a subset is exactly what it says."""
        at, name = self.place(offset), " ".join(name.replace('"', " ").split())
        if classifier := filters.classifier(name, at):
            return classifier
        if known := filters.definition(name):
            return self._defined(name, known, offset, known.needs if limit else None)
        if language := self._language(name, at):
            return language
        if filters.UNJUDGED.fullmatch(filters.squashed(name)):
            return self.unjudged(name, offset)
        if not type_id(self.namer.vocabulary, kind := filters.SQUASHED_TYPES.get(filters.squashed(name), name)):
            self.refuse(offset, f"picodex cannot apply the limit or subset {excerpt(name)}; write it out as a line.")
        body = self.namer.publication_type(kind, at, explode=self.explodes)
        # Ovid's limit is the type alone, and PubMed's takes in narrower types, so only a leaf is the same in both.
        same = len(self.namer.vocabulary.narrower(body.id or "")) == 1
        in_pubmed = (same or self.explodes) and body.name != "Systematic Review"  # That filter is a subset there.
        terms = {Syntax.PUBMED: f'"{body.name}"[Filter]'} if limit and in_pubmed else {}
        ovid_limit = f'"{body.name}"' if limit and (same or not self.explodes) else ""
        return Filter(body.name, body, Key.PUBLICATION_TYPE if limit else None, terms, ovid_limit, at=at)

    def unjudged(self, name: str, offset: int) -> Filter:
        """A limit that no record can be tested against. It removes nothing, not even under NOT."""
        message = f"an index cannot tell which records meet {excerpt(name)}, so none was removed for it."
        self.warn(offset, "unjudged-limit", Topic.LIMITS, message)
        return Filter(name, Stored(None, at=self.place(offset)), at=self.place(offset))

    def _defined(self, name: str, known: filters.Definition, offset: int, needs: Field | None) -> Filter:
        at = self.place(offset)
        body: Node
        if isinstance(known.body, dict):
            syntax = self.syntax if self.syntax in known.body else next(iter(known.body))
            body = self.context.define(known.body[syntax], syntax, at)
            if known.source:
                message = f"{excerpt(name)} was run as {known.body[syntax]} ({known.source.rstrip('.')})."
                self.warn(offset, "filter", Topic.LIMITS, message)
        else:
            body = Stored(known.body, at=at)
        terms = {}
        if known.pubmed:
            terms[Syntax.PUBMED] = f"{known.pubmed}[{'Filter' if needs or '/' in known.pubmed else 'sb'}]"
        if known.ovid and isinstance(body, Stored) and not needs:
            terms[Syntax.OVID] = f'"{known.ovid}".st.'
        ovid_limit = f'"{known.ovid}"' if known.ovid and needs == known.needs else ""
        return Filter(name, body, needs, terms, ovid_limit, at=at)


def _chained(operands: Sequence[Node], distances: list[tuple[int, bool]]) -> Node:
    near = operands[0]
    for operand, (gap, ordered) in zip(operands[1:], distances, strict=True):
        near = Near(near, operand, gap, ordered, at=near.at)
    if fold(near, lambda node, depths: isinstance(node, Near) + max(depths, default=0)) > MAX_BRACKETS:
        raise StrategyError(near.at, f"proximity may be nested at most {MAX_BRACKETS} levels deep.")
    return near


def operator_name(token: Token) -> str:
    return _SYMBOLS.get(token, token.lower())


def combined(operator: str, parts: list[Node]) -> Node:
    if len(parts) == 1:
        return parts[0]
    if operator == "not":
        return Not(parts[0], tuple(parts[1:]), at=parts[0].at)
    return (And if operator == "and" else Or)(tuple(parts), at=parts[0].at)


def start(parse: Parse | Token) -> int:
    while not isinstance(parse, Token):
        parse = parse.children[0]
    return parse.start_pos or 0


def tokens(parse: Parse) -> list[Token]:
    return [child for child in parse.children if isinstance(child, Token)]


def subtree(parse: Parse) -> Parse:
    return next(child for child in parse.children if isinstance(child, Tree))

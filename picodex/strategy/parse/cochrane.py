"""Reading the Cochrane Library's syntax."""

import re
from dataclasses import replace

from lark import Token

from picodex.engine.fields import Number
from picodex.strategy.dates import LATEST
from picodex.strategy.field_tags import ALL_FIELDS
from picodex.strategy.notices import Topic, excerpt
from picodex.strategy.parse.builder import (
    Builder,
    Parse,
    Scope,
    combined,
    operator_name,
    start,
    subtree,
    tokens,
)
from picodex.strategy.parse.detect import MARKS
from picodex.strategy.tree import Node, Syntax, Words, both
from picodex.strategy.wildcards import has_wildcard, letters, pattern_words

SHORTEST_ROOT = 3
_NEAR = 6
_MESH = re.compile(
    r'\[mh\s+(\^)?\s*("[^"]*"|[^/\[\]]*?)\s*(\[mj\])?\s*(?:/([^\[\]]*?))?\s*(\[mj\])?\s*\]', re.IGNORECASE
)
_DESCRIPTOR = re.compile(
    r"mesh\s+descriptor:?\s*\[?(.*?)\]?\s*(explode\s+all\s+trees|this\s+term\s+only"
    r"|\d+\s+tree\(s\)\s+exploded|explode\s+trees?\s+\d+)(?:[^:]*:(.*))?",
    re.I | re.DOTALL,
)
_YEARS = re.compile(r"(?:with\s+)?publication\s+year\s+from\s+(\d{4})\s+to\s+(\d{4}|present)", re.IGNORECASE)
_FOREIGN_PROXIMITY = re.compile(r"(?:near|next)\d+|(?:w|n|pre|adj)/\d+", re.IGNORECASE)
_VARIATIONS = re.compile(r"\(word\s+variations(?:\s+have\s+been\s+searched)?\)", re.IGNORECASE)
_DATABASE = (
    r"(?:Trials|Cochrane\s+(?:Reviews|Protocols)|Clinical\s+Answers|Editorials|Special\s+Collections|Other\s+Reviews)"
)
_DATABASES = re.compile(rf"\bin\s+{_DATABASE}(?:(?:,|\s+and)\s*{_DATABASE})*")
_LIBRARY_LIMIT = re.compile(r"with\s+cochrane\s+(?:library\s+publication\s+date|group)\b[^()#:]*", re.IGNORECASE)
_MOST_VARIED = 20  # Words in a phrase.


class CochraneBuilder(Builder):
    syntax = Syntax.COCHRANE

    def node(self, parse: Parse, scope: Scope) -> Node:
        match parse.data:
            case "start":
                scope = replace(scope, varied=any(map(_VARIATIONS.search, tokens(parse))))
                return both([self.node(subtree(parse), scope), *(n for t in tokens(parse) for n in self._limits(t))])
            case "chain":
                nodes, operators = self.operands(parse, scope)
                self.warn_if_mixed(operators, "the Cochrane Library applies NOT first, then AND, then OR")
                return _by_precedence(nodes, list(map(operator_name, operators)))
            case "near":
                return self.proximity(parse, scope, self._distance)
            case "scoped":
                return self.node(subtree(parse), replace(scope, targets=self.targets(tokens(parse)[0])))
            case "phrase":
                return self._phrase(tokens(parse)[0], scope)
            case "reference":
                if scope.targets:
                    self.refuse(start(parse), "a field cannot be put on a line's number.")
                return self.reference(self.line_number(tokens(parse)[0], start(parse)), start(parse))
            case "range":
                return self.line_range(tokens(parse)[0])
            case "mesh":
                return self._mesh(tokens(parse)[0])
            case "descriptor":
                return self._descriptor(tokens(parse)[0])
            case _:  # The Library's first syntax: ASTHMA:ME, and exploded, ASTHMA*:ME.
                name = tokens(parse)[0].removesuffix(":ME")
                return self.namer.heading(name.rstrip("*"), self.place(start(parse)), explode=name.endswith("*"))

    def _distance(self, operator: Token) -> tuple[int, bool]:
        self.check_distance(operator, "/")
        ordered, digits = operator.lower().startswith("next"), re.sub(r"\D", "", operator)
        return self.line_number(digits, start(operator)) if digits else 0 if ordered else _NEAR, ordered

    def _phrase(self, token: Token, scope: Scope) -> Node:
        text, offset = token.strip('"'), start(token)
        if token.type == "QUOTED":
            if has_wildcard(text):
                message = "this phrase was searched with its wildcards, but the Library itself needs NEXT for that."
                self.warn(offset, "wildcard-in-quotes", Topic.WORDS, message)
        elif "$" in text or MARKS[Syntax.OVID].search(text) or _FOREIGN_PROXIMITY.fullmatch(text):
            self.refuse(offset, f"{excerpt(text)} is not the Cochrane Library's syntax.")
        elif (
            text.isdecimal() and len(text) < 5 and int(text) in self.context.lines and not (scope.targets or scope.near)
        ):
            self.refuse(offset, f"write #{text} for the line, or quote the number to search for it.")
        elif "*" in text and sum(len(letters(word)) for word in pattern_words(text)) < SHORTEST_ROOT:
            self.refuse(offset, f"* needs a root of {SHORTEST_ROOT} characters, which {excerpt(text)} lacks.")
        elif self.text[max(offset - 5, 0) : offset + len(text)].lower() == "mesh descriptor":
            self.refuse(offset, 'a MeSH descriptor must end with "explode all trees" or "this term only".')
        else:
            self.check_spacing(text, offset)
        node = self.term(text, scope.targets or ALL_FIELDS, offset, near=scope.near)
        varies = scope.varied and not has_wildcard(text) and len(pattern_words(text)) <= _MOST_VARIED
        return replace(node, varied=True) if varies and isinstance(node, Words) else node

    def _mesh(self, token: Token) -> Node:
        at, parts = self.place(start(token)), _MESH.fullmatch(" ".join(token.split())[:500])
        if not parts or not (parts[2].strip('"') or parts[4]):
            self.refuse(start(token), 'write a heading as [mh "Low Back Pain"], [mh ^Pain] or [mh Vaccines/AE].')
        codes = [code for code in (parts[4] or "").split(",") if code.strip()]
        if not (name := parts[2].strip('"')):
            return self.namer.subheading(codes, at)
        qualifiers = self.namer.qualifiers(codes, at)
        return self.namer.heading(
            name, at, explode=not parts[1], major=bool(parts[3] or parts[5]), qualifiers=qualifiers
        )

    def _descriptor(self, token: Token) -> Node:
        at, parts = self.place(start(token)), _DESCRIPTOR.fullmatch(" ".join(token.split()))
        if not parts:
            self.refuse(start(token), 'a MeSH descriptor must end with "explode all trees" or "this term only".')
        if re.search(r"\d", parts[2]):
            message = "this does not say which of the heading's trees were exploded, so all of them were."
            self.warn(start(token), "all-trees", Topic.HEADINGS, message)
        # Each qualifier is written "drug therapy - DT", or as either part alone.
        given = (parts[3] or "").strip("[] ").split(",")
        codes = [re.sub(r"^.*[\s-](?=[A-Za-z]{2}$)", "", each.strip()) for each in given if each.strip()]
        explode = "explode" in parts[2].lower()
        if not parts[1].strip():
            return self.namer.subheading(codes, at)
        return self.namer.heading(parts[1], at, explode=explode, qualifiers=self.namer.qualifiers(codes, at))

    def _limits(self, token: Token) -> list[Node]:
        offset = start(token)
        limits: list[Node] = [
            self.period(Number.YEAR, low, high if high.isdigit() else str(LATEST), offset)
            for low, high in _YEARS.findall(token)
        ]
        if databases := _DATABASES.search(token):
            message = f"{excerpt(databases[0])} chooses a part of the Library; here the whole index was searched."
            self.warn(offset, "whole-index", Topic.LIMITS, message)
        rest = _DATABASES.sub("", _YEARS.sub("", _VARIATIONS.sub("", token)))
        limits += (self.unjudged(limit.strip(", \n"), offset) for limit in _LIBRARY_LIMIT.findall(rest))
        if rest := _LIBRARY_LIMIT.sub("", rest).strip(", \n"):
            self.refuse(offset, f"picodex cannot apply the limit {excerpt(rest)}.")
        return limits


def _by_precedence(nodes: list[Node], operators: list[str]) -> Node:
    for tightest in ("not", "and", "or"):
        runs, looser = [nodes[:1]], []
        for operator, node in zip(operators, nodes[1:], strict=True):
            if operator == tightest:
                runs[-1].append(node)
            else:
                runs.append([node])
                looser.append(operator)
        nodes, operators = [combined(tightest, run) for run in runs], looser
    return nodes[0]

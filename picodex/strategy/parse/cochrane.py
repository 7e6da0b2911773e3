"""Reading the Cochrane Library's syntax."""

import re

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
from picodex.strategy.tree import Node, Syntax, both
from picodex.strategy.wildcards import has_wildcard, letters, pattern_words

SHORTEST_ROOT = 3
_NEAR = 6
_MESH = re.compile(
    r'\[mh\s+(\^)?\s*("[^"]*"|[^/\[\]]*?)\s*(\[mj\])?\s*(?:/([^\[\]]*?))?\s*(\[mj\])?\s*\]', re.IGNORECASE
)
_DESCRIPTOR = re.compile(
    r"mesh\s+descriptor:?\s*\[?(.*?)\]?\s*(explode\s+all\s+trees|this\s+term\s+only)(?:[^:]*:(.*))?", re.I | re.DOTALL
)
_YEARS = re.compile(r"(?:with\s+)?publication\s+year\s+from\s+(\d{4})\s+to\s+(\d{4}|present)", re.IGNORECASE)
_FOREIGN_PROXIMITY = re.compile(r"(?:near|next)\d+|(?:w|n|pre|adj)/\d+", re.IGNORECASE)
_IN_TRIALS = re.compile(r"\bin\s+Trials\b")


class CochraneBuilder(Builder):
    syntax = Syntax.COCHRANE

    def node(self, parse: Parse, scope: Scope) -> Node:
        match parse.data:
            case "start":
                return both([self.node(subtree(parse), scope), *(n for t in tokens(parse) for n in self._limits(t))])
            case "chain":
                nodes, operators = self.operands(parse, scope)
                self.warn_if_mixed(operators, "the Cochrane Library applies NOT first, then AND, then OR")
                return _by_precedence(nodes, list(map(operator_name, operators)))
            case "near":
                return self.proximity(parse, scope, self._distance)
            case "scoped":
                return self.node(subtree(parse), Scope(self.targets(tokens(parse)[0]), scope.near))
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
                self.refuse(offset, "a quoted phrase takes no wildcards here; join its words with NEXT.")
        elif "$" in text or MARKS[Syntax.OVID].search(text) or _FOREIGN_PROXIMITY.fullmatch(text):
            self.refuse(offset, f"{excerpt(text)} is not the Cochrane Library's syntax.")
        elif text.isdecimal() and len(text) < 5 and int(text) in self.context.lines and scope == Scope():
            self.refuse(offset, f"write #{text} for the line, or quote the number to search for it.")
        elif "*" in text and sum(len(letters(word)) for word in pattern_words(text)) < SHORTEST_ROOT:
            self.refuse(offset, f"* needs a root of {SHORTEST_ROOT} characters, which {excerpt(text)} lacks.")
        elif self.text[max(offset - 5, 0) : offset + len(text)].lower() == "mesh descriptor":
            self.refuse(offset, 'a MeSH descriptor must end with "explode all trees" or "this term only".')
        else:
            self.check_spacing(text, offset)
        return self.term(text, scope.targets or ALL_FIELDS, offset, near=scope.near)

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
            self.refuse(start(token), "this does not say which trees were exploded; explode all trees, or none.")
        # Each qualifier is written "drug therapy - DT", or as either part alone.
        given = (parts[3] or "").strip("[] ").split(",")
        codes = [re.sub(r"^.*[\s-](?=[A-Za-z]{2}$)", "", each.strip()) for each in given if each.strip()]
        explode = parts[2].lower().startswith("explode")
        if not parts[1].strip():
            return self.namer.subheading(codes, at)
        return self.namer.heading(parts[1], at, explode=explode, qualifiers=self.namer.qualifiers(codes, at))

    def _limits(self, token: Token) -> list[Node]:
        offset = start(token)
        if "word variations" in token.lower():
            reason = "picodex matches words exactly; truncate the words, and remove the note on word variations."
            self.refuse(offset + token.lower().index("word variations") - 1, reason)
        if rest := _IN_TRIALS.sub("", _YEARS.sub("", token)).strip(", \n"):
            self.refuse(offset, f"picodex cannot apply the limit {excerpt(rest)}.")
        if _IN_TRIALS.search(token):
            message = '"in Trials" chooses CENTRAL; here the whole index was searched, whatever its records are.'
            self.warn(offset, "whole-index", Topic.LIMITS, message)
        years = _YEARS.findall(token)
        return [self.period(Number.YEAR, low, high if high.isdigit() else str(LATEST), offset) for low, high in years]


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

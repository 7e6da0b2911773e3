"""Reading Ovid MEDLINE's syntax."""

import re
from itertools import islice, pairwise

from lark import Token

from picodex.engine.fields import Number, Text
from picodex.strategy.dates import LATEST, recent
from picodex.strategy.field_tags import TAGS, WORDS_OF, Targets
from picodex.strategy.notices import Topic, excerpt
from picodex.strategy.parse.builder import Builder, Parse, Scope, start, subtree, tokens
from picodex.strategy.parse.detect import MARKS
from picodex.strategy.tree import (
    ANYWHERE_LATER,
    And,
    Mapped,
    Near,
    Node,
    Not,
    Or,
    Reference,
    Syntax,
    Words,
    alternatives,
    children,
    either,
    fold,
    walk,
    with_children,
)
from picodex.strategy.wildcards import pattern_words

_DEFAULT = TAGS[Syntax.OVID]["mp"]
_MOST_OCCURRENCES = 10
_COMMENT_ON = re.compile(r'"?comment on"?\.cm\.?', re.IGNORECASE)
_UNQUOTED_NAME = re.compile(r"[^\W\d][\w\s,'-]{5,120}(?=/|\.(?:sh|mh|fs|xs|pt)\b)")
_MOST_COPIED = 20_000
_MEDLINE_SEGMENTS = re.compile(r"med\w*|mes[a-z]|pp?e[mz]v?|pr[em][mzv]")
_NUMBERS_ALONE = re.compile(r"[\s()]*\d+(?:[\s()]+(?:or|and|not|adj\d*)[\s()]+\d+)*[\s()]*", re.IGNORECASE)

# Typos that would otherwise be searched as words. Each is a pattern for an unquoted term, and why it is refused.
_TYPOS = [
    (r"\band/or\b|\bnear/\d|(?-i:\s(?:NEAR|NEXT)\s)", "has an operator that Ovid lacks; use or, and, not or adj"),
    (r"^(?:or|and|not|adj\d*)(?:\s|$)", "has an operator where a term is needed; to search for the word, quote it"),
    (r"\|", "is not Ovid's syntax"),
    (r"[*$](?:or|and|not)\s|[a-z*$]adj\d", "runs into an operator; put a space before that"),
]
_TYPOS_WITHOUT_SUFFIX = [
    (r"^[\W\d]*$|^#?\d+\s*(?:or|and|not|0r)|(?:^|\s)(?:or|and|not)#?\d+$|^#", "is neither a line's number nor a term"),
    (r"\.[a-z]{2,}(?:,[a-z]+)*\.$|[.,\s](?:ti|ab|tw|mp|kf|kw|pt|sh|fs|tiab)\.?$|\.[a-z]+,", "has a miswritten field"),
    (r"/", "has a slash but is not a heading; put it in quotes, or write a qualifier as two letters"),
    (r"^\d+ to \d+$|^(?:combine|lines?) #?\d+$", "is not how Ovid names lines; write 1 or 2, or or/1-5"),
    (r"^from \d+ keep\b|^\d+ use \w+$", "must stand alone on its line"),
    (r"\b(?:limits?|filters?)(?: activated| applied)?\s*:\s", "is not Ovid's syntax; write limit 5 to humans"),
    (r"^limit\b.*\bto\b|^remove dup", "must name one line by its number"),
]


class OvidBuilder(Builder):
    syntax = Syntax.OVID

    def node(self, parse: Parse, scope: Scope) -> Node:
        match parse.data:
            case "chain":
                self._check_names(parse, scope)
                nodes, operators = self.operands(parse, scope)
                self.warn_if_mixed(operators, "they were applied from left to right, which Ovid does not document")
                return self.left_to_right(nodes, operators)
            case "near":
                return self.proximity(parse, scope, self._distance)
            case "scoped":
                if _COMMENT_ON.fullmatch(self.text, start(parse), tokens(parse)[0].end_pos or 0):
                    message = "links between records are not stored, so this was searched as comment.pt."
                    self.warn(start(parse), "mapped-publication-type", Topic.HEADINGS, message)
                    return self.namer.publication_type("Comment", self.place(start(parse)), explode=False)
                return self._scoped(parse, scope)
            case "commented":
                self._check_comments(parse)
                return self.node(subtree(parse), scope)
            case "frequency":
                return self._frequency(parse, scope)
            case "phrase":
                return self._phrase(self._written(parse), start(parse), scope)
            case "heading":
                return self._heading(parse, scope)
            case "range":
                return self.line_range(tokens(parse)[0])
            case "limit":
                return And((self._own_line(parse), self.node(subtree(parse), scope)), at=self.place(start(parse)))
            case "period":
                return self._period(tokens(parse)[0])
            case "named_limit":
                if period := recent(self._written(parse).strip('"')):
                    return self.period(Number.PUBLISHED, *period, start(parse))
                return self.named_filter(self._written(parse), start(parse), limit=True)
            case "kept":
                picked = self.unjudged(tokens(parse)[0].strip(), start(parse))
                return And((self._own_line(parse), picked), at=picked.at)
            case "database":
                return self._database(parse)
            case _:
                message = "the index merges duplicates as it is built, so this line equals the one that it names."
                self.warn(start(parse), "no-duplicates", Topic.SYNTAX, message)
                return self._own_line(parse)

    def _check_names(self, chain: Parse, scope: Scope) -> None:
        """Without quotes, Head and Neck Neoplasms/ would be the word "head" ANDed with some other heading."""
        for first, operator in pairwise(chain.children if scope == Scope() else ()):
            if isinstance(first, Token) or first.data != "phrase" or str(operator).lower() != "and":
                continue
            name = _UNQUOTED_NAME.match(self.text, start(first))
            if name and self.namer.vocabulary.heading(name[0]):
                self.refuse(start(first), f'the heading {excerpt(name[0])} holds "and", so it must be put in quotes.')

    def _own_line(self, parse: Parse) -> Node:
        number = re.findall(r"\d+", tokens(parse)[0])[0]
        return self.reference(self.line_number(number, start(parse)), start(parse))

    def _database(self, parse: Parse) -> Node:
        """For "5 use medall", in a search of several databases at once."""
        segments = re.findall(r"\w+", tokens(parse)[0].lower())[2:]
        if not any(map(_MEDLINE_SEGMENTS.fullmatch, segments)):
            reason = (
                f"{excerpt(', '.join(segments))} is a database other than MEDLINE; take out the lines meant for it."
            )
            self.refuse(start(parse), reason)
        message = "an index is not divided into databases, so this line equals the one that it names."
        self.warn(start(parse), "whole-index", Topic.LIMITS, message)
        return self._own_line(parse)

    def _written(self, parse: Parse) -> str:
        return self.text[start(parse) : tokens(parse)[-1].end_pos]

    def _distance(self, operator: Token) -> tuple[int, bool]:
        self.check_distance(operator, "")
        if not (digits := operator[3:]):
            return 0, True
        if len(digits) > 2 or int(digits) == 0:
            self.refuse(start(operator), "adj takes a distance from 1 to 99.")
        return int(digits) - 1, False

    def _is_line(self, written: str) -> bool:
        return bool(re.fullmatch(r"#?\d{1,4}", written)) and int(written.lstrip("#")) in self.context.lines

    def _scoped(self, parse: Parse, scope: Scope) -> Node:
        suffix = tokens(parse)[0]
        targets, inside = self.targets(suffix), self.text[start(parse) : start(suffix)]
        on_lines = len(inside) < 10_000 and _NUMBERS_ALONE.fullmatch(inside) and not scope.near
        if on_lines and all(map(self._is_line, re.findall(r"\b\d+", inside))):
            message = (
                "these numbers were read as lines, whose words were sought in this field; quote one to search for it."
            )
            self.warn(start(parse), "field-on-lines", Topic.SYNTAX, message)
            return self._copy(self.node(subtree(parse), Scope()), targets, start(parse))
        return self.node(subtree(parse), Scope(targets, scope.near))

    def _copy(self, root: Node, targets: Targets | None, offset: int) -> Node:
        """With the words of earlier lines in place of their numbers, since a set of records has no positions."""

        def below(node: Node) -> tuple[Node, ...]:
            return (self.context.lines[node.line],) if isinstance(node, Reference) else children(node)

        def copied(node: Node, parts: list[Node]) -> Node:
            if isinstance(node, Reference):
                self.copied.add(node.line)
                return parts[0]
            if isinstance(node, And | Or | Not | Near):
                return with_children(node, parts)
            if not isinstance(node, Words):
                self.refuse(offset, f"only text words can be taken from a line, and line {node.at.line} has more.")
            fields = [WORDS_OF.get(target, target) for target in targets or node.fields]
            if len(texts := [field for field in fields if isinstance(field, Text)]) < len(fields):
                self.refuse(offset, "the words of another line can be sought only in a field of text.")
            return Words(node.text, frozenset(texts), at=node.at)

        self.context.copied_terms += sum(1 for _ in islice(walk(root, below), _MOST_COPIED + 1))
        if self.context.copied_terms > _MOST_COPIED:
            self.refuse(offset, f"adj and fields on line numbers may take in at most {_MOST_COPIED:,} terms in all.")
        return fold(root, copied, below)

    def _check_comments(self, parse: Parse) -> None:
        for comment in tokens(parse):
            # "[Text]" and "[Title]" are also what people call things, so only abbreviations and MeSH tags count.
            if MARKS[Syntax.PUBMED].search("x" + comment) and re.match(
                r"\[\s*(?:\w{2,4}\b[\]:]|mesh|title/)", comment, re.I
            ):
                self.refuse(start(comment), f"{comment} is PubMed's tag, and Ovid would take it for a comment.")

    def _frequency(self, parse: Parse, scope: Scope) -> Node:
        token = tokens(parse)[0]
        node, times = self.node(subtree(parse), scope), self.line_number(token, start(token))
        if not 1 <= times <= _MOST_OCCURRENCES or not all(isinstance(n, Words | Near) for n in alternatives(node)):
            self.refuse(start(token), f"freq applies to words and phrases, and counts from 1 to {_MOST_OCCURRENCES}.")
        repeated = node
        for _ in range(times - 1):
            repeated = Near(repeated, node, ANYWHERE_LATER, ordered=True, at=node.at)
        return Mapped(self.text[start(parse) : token.end_pos], repeated, at=node.at)

    def _phrase(self, written: str, offset: int, scope: Scope) -> Node:
        if scope.near and self._is_line(written) and (written[0] == "#" or not scope.targets):
            return self._copy(Reference(self.line_number(written, offset), at=self.place(offset)), None, offset)
        if re.fullmatch(r"#\d+", written) or (written.isdecimal() and scope == Scope()):
            return self.reference(self.line_number(written, offset), offset)
        unquoted = " ".join(re.sub(r'"[^"]*"', "q", written).split())
        for pattern, reason in _TYPOS + (_TYPOS_WITHOUT_SUFFIX if scope == Scope() else []):
            if re.search(pattern, unquoted, re.IGNORECASE):
                self.refuse(offset, f"{excerpt(written)} {reason}.")
        text = _wildcards(written.replace('"', " "))
        if bad := next((word for word in pattern_words(text) if word[0] in "*?#"), None):
            message = f"{excerpt(bad)} was truncated on the left, which Ovid itself may not do."
            self.warn(offset, "left-truncation", Topic.WORDS, message)
        return self.term(text, scope.targets or _DEFAULT, offset, near=scope.near)

    def _heading(self, parse: Parse, scope: Scope) -> Node:
        marks, name = {token.type: token for token in tokens(parse)}, self._written(subtree(parse))
        codes = re.findall(r"[a-z]+", marks["SLASH"].lower())
        if scope.targets and codes and len(marks) == 1 and not self.namer.vocabulary.qualifier(codes[0]):
            return self._phrase(name + marks["SLASH"], start(parse), scope)  # (mg/kg or dose).tw.
        at = self.place(start(parse))
        # Old strategies name a publication type so: exp "clinical trial [publication type]"/
        name = re.sub(r"\s*\[publication type\]", "", name.replace('"', " "), flags=re.IGNORECASE)
        if not re.search(r"[^\W_]", name):
            self.refuse(start(parse), "this heading has no name.")
        return self.namer.heading(
            _wildcards(name).strip(),
            at,
            explode="EXP" in marks or codes == ["exp"],
            major="STAR" in marks,
            qualifiers=self.namer.qualifiers([code for code in codes if code != "exp"], at),
        )

    def _period(self, token: Token) -> Node:
        code, _, value = token.partition("=")
        numbers = [t for t in TAGS[self.syntax].get(code.strip().lower(), ()) if isinstance(t, Number)]
        if not numbers:
            self.refuse(start(token), f'picodex cannot limit by the field "{code.strip()}".')
        first, dash, last = (part.strip() for part in _wildcards(value.strip('" \n')).partition("-"))
        last = str(LATEST) if dash and last.lower() in ("current", "") else last or first
        return either([self.period(number, first, last, start(token)) for number in numbers])


def _wildcards(text: str) -> str:
    """`$` and a final `:` truncate as `*` does, and with a number they allow that many characters."""
    text = re.sub(r"[$*](\d{1,2})(?![^\W_])", lambda limited: "?" * int(limited[1]), text)
    return re.sub(r"\$|(?<=[^\W\d_]):(?![^\W_])", "*", text)

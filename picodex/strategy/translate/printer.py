"""What the three writers share: from nodes of the tree to text, noting each change of meaning on the way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, assert_never

from picodex.engine.fields import Key, Number, Text
from picodex.strategy.field_tags import ROLES, TAGS, WORDS_OF
from picodex.strategy.filters import CLASSIFIER
from picodex.strategy.notices import excerpt, listed
from picodex.strategy.parse.builder import RUN_TOGETHER
from picodex.strategy.tree import (
    ANYWHERE_LATER,
    And,
    Cluster,
    Dates,
    Fields,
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
    Subheading,
    Substance,
    Syntax,
    Words,
    children,
    fold,
)
from picodex.strategy.variations import truncated
from picodex.strategy.wildcards import pattern_words
from picodex.vocabulary import Vocabulary

_PLAIN_TEXT = re.compile(r"[^\W_](?:[\w*?#]|[ '-](?=[^\W_]))*")
_RESERVED = re.compile(
    r"\b(?:or|and|not|(?:adj|near|next)\d*|exp|explode|limit|search|with|in|filters?)\b|^[\d\W]+$|^\d\d? ", re.I
)
_MANY_FIELDS = 6
_SHORTEST_RANGE = 4
_FIELD_NAMES: dict[Text | Key, str] = {
    Text.KEYWORD_WORDS: "words in keywords",
    Key.KEYWORD: "whole keywords",
    Text.HEADING_WORDS: "words in headings",
    Text.QUALIFIER_WORDS: "words in qualifiers",
    Text.SUBSTANCE_WORDS: "words in substance names",
    Text.TYPE_WORDS: "words in publication types",
    Text.IDENTIFIER_WORDS: "identifiers",
    Text.JOURNAL: "words in the journal's name",
    Key.JOURNAL_NAME: "the journal's whole name",
}


@dataclass(frozen=True)
class Piece:
    """`suffix` names fields, and is held back so that terms which share one can be bracketed under it."""

    text: str
    suffix: str | None = None
    operator: str = ""  # The outermost one, if it has any.

    @property
    def bracketed(self) -> str:
        return f"({self.text})" if self.operator else self.text

    @property
    def operand(self) -> str:
        return self.bracketed + (self.suffix or "")

    def __str__(self) -> str:
        return self.operand if self.suffix else self.text


class Writer(ABC):
    """A node that the syntax cannot express gives None, and is left out of whatever holds it."""

    syntax: ClassVar[Syntax]
    label: ClassVar[str] = "#{} "
    reference: ClassVar[str] = "#{}"

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.numbers: dict[int, int] = {}  # From the source's line numbers to the ones written.
        self.changes: list[str] = []
        self.notes: list[str] = []
        self._tags: dict[Fields, str] = {}
        for tag, targets in TAGS[self.syntax].items():
            fields = frozenset(target for target in targets if isinstance(target, Text | Key))
            if fields == targets and not (
                self.syntax is Syntax.PUBMED and Text.ABSTRACT in fields and len(fields) == 1
            ):
                self._tags.setdefault(fields, tag)

    @abstractmethod
    def words(self, node: Words) -> Piece | None: ...

    @abstractmethod
    def near(self, node: Near, left: Piece, right: Piece) -> Piece | None: ...

    @abstractmethod
    def heading(self, node: Heading) -> Piece | None: ...

    @abstractmethod
    def subheading(self, node: Subheading) -> Piece | None: ...

    @abstractmethod
    def publication_type(self, node: PublicationType) -> Piece | None: ...

    @abstractmethod
    def dates(self, node: Dates) -> Piece | None: ...

    def statements(self, node: Node, number: int) -> list[str]:
        """The lines that a line becomes, the first of which will have this number."""
        return [str(piece)] if (piece := self.piece(node)) else []

    def piece(self, root: Node) -> Piece | None:
        return fold(root, self._combined, self._to_write)

    def _to_write(self, node: Node) -> tuple[Node, ...]:
        return () if isinstance(node, Filter) and self.syntax in node.terms else children(node)

    def _combined(self, node: Node, parts: list[Piece | None]) -> Piece | None:
        match node:
            case Reference(line):
                return Piece(self.reference.format(self.numbers[line])) if line in self.numbers else None
            case And():
                return self.joined("and", parts)
            case Or():
                return self.joined("or", parts)
            case Not():
                return parts[0] and self.joined("not", parts)
            case Words(varied=True):
                self.changes.append("Word variations became truncation; add other spellings and irregular plurals.")
                return self.words(Words(" ".join(map(truncated, pattern_words(node.text))), node.fields, at=node.at))
            case Words():
                return self.words(node)
            case Near():
                if node.gap == ANYWHERE_LATER:
                    self.changes.append(f"{self.syntax.platform} cannot count a word's occurrences, so one is enough.")
                    return parts[1]
                return self.near(node, parts[0], parts[1]) if parts[0] and parts[1] else parts[0] or parts[1]
            case Cluster(words, gap):
                self.changes.append("A proximity of three or more words became a chain of pairs, each with the gap.")
                chain: Node = words[0]
                for word in words[1:]:
                    chain = Near(chain, word, gap + len(words) - 2, at=node.at)
                return self.piece(chain)
            case Heading():
                return self.heading(node)
            case Subheading():
                return self.subheading(node)
            case PublicationType():
                return self.publication_type(node)
            case Substance():
                return self.substance(node)
            case Dates():
                return self.dates(node)
            case Filter():
                return self._filter(node, parts)
            case Mapped(text):
                self.notes.append(f"What the platform makes of {excerpt(text)} was written out.")
                return parts[0]
            case Stored():
                return None
            case _:
                assert_never(node)

    def joined(self, operator: str, parts: Sequence[Piece | None]) -> Piece | None:
        kept = [part for part in parts if part]
        if len(kept) <= 1:
            return kept[0] if kept else None
        shared = kept[0].suffix if all(part.suffix == kept[0].suffix for part in kept) else None
        texts: list[str] = []
        for part in kept:  # An operator applies from the left, so its first operand needs no brackets.
            is_bare = shared is not None or not part.suffix
            flat = is_bare and part.operator == operator and (operator in ("or", "and") or not texts)
            texts.append(part.text if flat else part.bracketed if is_bare else part.operand)
        word = operator if self.syntax is Syntax.OVID else operator.upper()
        return Piece(
            f" {word} ".join(texts if operator not in ("or", "and") else dict.fromkeys(texts)), shared, operator
        )

    def lost(self, what: str) -> None:
        self.changes.append(f"{self.syntax.platform} has nothing for {what}, which was left out.")

    def _filter(self, node: Filter, parts: list[Piece | None]) -> Piece | None:
        if term := node.terms.get(self.syntax):
            if node.name == CLASSIFIER:
                self.notes.append("Only picodex has the trial classifier; the platform will not run that line.")
            return Piece(term)
        if parts[0] is None:
            self.lost(f"the limit or subset {excerpt(node.name)}")
        elif node.needs:
            self.changes.append(f"The limit {excerpt(node.name)} became a term, which unindexed records do not meet.")
        return parts[0]

    def substance(self, node: Substance) -> Piece | None:
        self.changes.append(f"The substance {excerpt(node.name)} became the words of its name.")
        drugs = self.vocabulary.members(node.id) if node.members and node.id else ()
        names = [node.name, *map(self.vocabulary.name_of, drugs)]
        field = frozenset({Text.SUBSTANCE_WORDS})
        return self.joined("or", [self.words(Words(re.sub("[*?#]", " ", name), field, at=node.at)) for name in names])

    def as_years(self, node: Dates) -> tuple[int, int]:
        if node.field is not Number.YEAR:
            self.changes.append("A range of publication dates became whole years of the printed issue.")
        return node.low // 10_000, node.high // 10_000

    def line_runs(self, node: Node) -> str:
        """Such as "1-5,7", for a line that only combines several earlier ones."""
        if not isinstance(node, And | Or) or len(node.parts) < _SHORTEST_RANGE:
            return ""
        lines = [part.line for part in node.parts if isinstance(part, Reference) and part.line in self.numbers]
        numbers = sorted({self.numbers[line] for line in lines})
        return listed(numbers).replace(" ", "") if len(lines) == len(node.parts) else ""

    def without_left_truncation(self, text: str) -> str:
        if (kept := re.sub(r"(?<![^\W_])(?<![*?#])[*?#]+", "", text)) != text:
            self.changes.append(f"{self.syntax.platform} cannot truncate on the left, so {excerpt(text)} finds less.")
        return kept

    def codes(self, qualifiers: tuple[str, ...]) -> list[str]:
        known = {name: self.vocabulary.qualifier(name) for name in qualifiers}
        for name in (name for name, qualifier in known.items() if not qualifier):
            self.lost(f"the unknown qualifier {excerpt(name)}")
        return [qualifier.abbreviation.lower() for qualifier in known.values() if qualifier]

    def tags(self, fields: Fields) -> list[str]:
        """The tags that come nearest to these fields, erring towards finding more."""
        wanted = fields - ROLES
        chosen = [known for known in self._tags if known <= fields & ROLES]
        if chosen:
            self.notes.append("Only picodex has PICO roles; the platform will not run those lines.")
        if len(wanted) >= _MANY_FIELDS:
            chosen.append(min(self._tags, key=lambda known: len(known ^ wanted)))
        else:
            for field in sorted(wanted, key=str):
                exact = [known for known in self._tags if field in known and known <= wanted]
                wider = [known for known in self._tags if field in known or WORDS_OF.get(field) in known]
                chosen.append(max(exact, key=len) if exact else min(wider, key=len))
        chosen = [known for known in self._tags if known in chosen and not any(known < other for other in chosen)]
        searched = frozenset[Text | Key]().union(*chosen)
        if searched != fields:
            more, fewer = (", ".join(sorted(map(_field_name, part))) for part in (searched - fields, fields - searched))
            said = [f"also search {more}"] * bool(more) + [f"no longer search {fewer}"] * bool(fewer)
            self.changes.append(f"The nearest fields {' and '.join(said)}.")
        return [self._tags[known] for known in chosen]


def _field_name(field: Text | Key) -> str:
    return _FIELD_NAMES.get(field, field.replace("_", " "))


def is_publication_date(node: Node) -> bool:
    return isinstance(node, Dates) and node.field in (Number.YEAR, Number.PUBLISHED)


def safe(text: str) -> str:
    """The same words, without punctuation that a syntax might take for its own."""
    return text if _PLAIN_TEXT.fullmatch(text) else " ".join(pattern_words(text))


def is_reserved(text: str) -> bool:
    """Whether it could be mistaken for an operator, a distance or a line's number."""
    return bool(_RESERVED.search(text) or RUN_TOGETHER.search(text))


def quoted_name(name: str) -> str:
    return '"' + " ".join(re.sub(r'["\[\]*?#$:]', " ", name).split()) + '"'

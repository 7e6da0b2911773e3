"""What the printers share: from nodes of the tree to text, noting each change of meaning on the way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, assert_never

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import EVERYTHING
from picodex.strategy.dates import LATEST
from picodex.strategy.field_tags import ROLES, TAGS, TIAB, WORDS_OF
from picodex.strategy.filters import CLASSIFIER, definition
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
    both,
    children,
    fold,
    with_children,
)
from picodex.strategy.variations import truncated
from picodex.strategy.wildcards import pattern_words
from picodex.vocabulary import Vocabulary

_PLAIN_TEXT = re.compile(r"[^\W_](?:[\w*?#]|[ '-](?=[^\W_]))*")
_RESERVED = re.compile(
    r"\b(?:or|and|not|(?:adj|near|next)\d*|exp|explode|limit|search|with|in|filters?)\b|^[\d\W]+$|^\d\d? ", re.I
)
_MANY_FIELDS = 6
_ALL_YEARS_FROM = 17000101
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
    """`suffix` or `prefixes` name fields, and are held back so that terms which share them can be bracketed."""

    text: str
    suffix: str | None = None
    operator: str = ""  # The outermost one, if it has any.
    prefixes: tuple[str, ...] = ()
    has_references: bool = False

    @property
    def has_fields(self) -> bool:
        return bool(self.suffix or self.prefixes)

    @property
    def bracketed(self) -> str:
        return f"({self.text})" if self.operator else self.text

    @property
    def operand(self) -> str:
        if self.prefixes:
            return f"({self})" if len(self.prefixes) > 1 else str(self)
        return self.bracketed + (self.suffix or "")

    def __str__(self) -> str:
        if self.prefixes:
            return " OR ".join(f"{prefix}({self.text})" for prefix in self.prefixes)
        return self.operand if self.suffix else self.text


class Printer(ABC):
    """A node that the platform cannot express gives None, and is left out of whatever holds it."""

    label = "#{} "
    reference = "#{}"
    has_medline = False

    def __init__(self, vocabulary: Vocabulary, platform: str, known_tags: dict[Fields, str]) -> None:
        self.vocabulary, self.platform, self.known_tags = vocabulary, platform, known_tags
        self.numbers: dict[int, int] = {}  # From the source's line numbers to the ones written.
        self.excluded: set[Node] = set()  # The nodes that only ever take records away from the result.
        self.changes: list[str] = []
        self.notes: list[str] = []
        self._nearest = cache(self._nearest_fields)

    @abstractmethod
    def own_term(self, node: Filter) -> str:
        """The platform's own way to ask for a limit or subset, if it has one."""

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

    def spelt(self, operator: str) -> str:
        return operator.upper()

    def can_spell_out(self, node: Filter) -> bool:
        return True

    def proximity(self, root: Near) -> Near | Words:
        """A whole chain of proximities, reshaped to what the platform allows."""
        return root

    def piece(self, root: Node) -> Piece | None:
        return fold(root, self._combined, self._to_write)

    def remainder(self, node: Node, parts: list[Node]) -> Piece | None:
        """Those parts of an And that are left when its limits are written apart."""
        rest = both(parts)
        if node in self.excluded:
            self.excluded.add(rest)
        return self.piece(rest)

    def _to_write(self, node: Node) -> tuple[Node, ...]:
        is_whole = isinstance(node, Filter) and (self.own_term(node) or not self.can_spell_out(node))
        return () if is_whole or isinstance(node, Near | Cluster) else children(node)

    def _combined(self, node: Node, parts: list[Piece | None]) -> Piece | None:
        match node:
            case Reference(line):
                written = self.numbers.get(line)
                return Piece(self.reference.format(written), has_references=True) if written else None
            case And() | Not() if node in self.excluded and not all(parts):
                self.changes.append("What NOT removes can be written only in part, so it was left out altogether.")
                return None
            case And():
                return self.joined("and", parts)
            case Or(options) if not all(parts) and node not in self.excluded and _are_limits(options):
                self.changes.append("Only some of a choice of limits can be written, so all were left out.")
                return None
            case Or():
                return self.joined("or", parts)
            case Not():
                return parts[0] and self.joined("not", parts)
            case Words():
                return self.words(self._plain(node))
            case Near(gap=gap) if gap == ANYWHERE_LATER:
                self.changes.append(f"{self.platform} cannot count a word's occurrences, so one is enough.")
                return self.piece(node.right)
            case Near():
                plain = fold(node, lambda n, below: self._plain(n) if isinstance(n, Words) else with_children(n, below))
                return fold(self.proximity(plain) if isinstance(plain, Near) else plain, self._within_proximity)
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

    def _within_proximity(self, node: Node, parts: list[Piece | None]) -> Piece | None:
        if not isinstance(node, Near):
            return self._combined(node, parts)
        return self.near(node, parts[0], parts[1]) if parts[0] and parts[1] else parts[0] or parts[1]

    def _plain(self, node: Words) -> Words:
        if not node.varied:
            return node
        self.changes.append("Word variations became truncation; add other spellings and irregular plurals.")
        return Words(" ".join(map(truncated, pattern_words(node.text))), node.fields, at=node.at)

    def joined(self, operator: str, parts: Sequence[Piece | None]) -> Piece | None:
        kept = [part for part in parts if part]
        if len(kept) <= 1:
            return kept[0] if kept else None
        first, is_boolean = kept[0], operator in ("or", "and")
        # Each side of AND or NOT keeps its fields: TI (a AND b) OR AB (a AND b) would need both in one field.
        shared = operator not in ("and", "not") and len({(part.suffix, part.prefixes) for part in kept}) == 1
        texts: list[str] = []
        for part in kept:
            if part.has_fields and not shared:
                texts.append(str(part) if operator == "or" else part.operand)
            elif part.operator == operator and (is_boolean or not texts):  # Others apply from the left.
                texts.append(part.text)
            else:
                texts.append(part.bracketed)
        text = f" {self.spelt(operator)} ".join(dict.fromkeys(texts) if is_boolean else texts)
        has_references = any(part.has_references for part in kept)
        return Piece(text, first.suffix if shared else None, operator, first.prefixes if shared else (), has_references)

    def lost(self, what: str) -> None:
        self.changes.append(f"{self.platform} has nothing for {what}, which was left out.")

    def _filter(self, node: Filter, parts: list[Piece | None]) -> Piece | None:
        if term := self.own_term(node):
            if node.name == CLASSIFIER:
                self.notes.append("Only picodex has the trial classifier; the platform will not run that line.")
            return Piece(term)
        if isinstance(node.body, Stored) and node.body.plan is EVERYTHING:
            return self.everything(node)
        if not parts or parts[0] is None:
            self.lost(f"the limit or subset {excerpt(node.name)}")
            return None
        if not self.has_medline and (known := definition(node.name)) and known.source:
            self.notes.append(
                f"The filter {excerpt(node.name)} was made for MEDLINE; prefer one tested on this database."
            )
        if node.needs:
            self.changes.append(f"The limit {excerpt(node.name)} became a term, which unindexed records do not meet.")
        return parts[0]

    def everything(self, node: Filter) -> Piece | None:
        self.changes.append(f"{self.platform} has no term for all records, so all years stand in for it.")
        return self.dates(Dates(Number.YEAR, _ALL_YEARS_FROM, LATEST, at=node.at))

    def qualifier_name(self, qualifier: str) -> str:
        known = self.vocabulary.qualifier(qualifier)
        return known.name.replace("&", "and") if known else qualifier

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
            self.changes.append(f"{self.platform} cannot truncate on the left, so {excerpt(text)} finds less.")
        return kept

    def codes(self, qualifiers: tuple[str, ...]) -> list[str]:
        known = {name: self.vocabulary.qualifier(name) for name in qualifiers}
        for name in (name for name, qualifier in known.items() if not qualifier):
            self.lost(f"the unknown qualifier {excerpt(name)}")
        return [qualifier.abbreviation.lower() for qualifier in known.values() if qualifier]

    def tags(self, fields: Fields) -> list[str]:
        """The tags that come nearest to these fields, erring towards finding more."""
        chosen = self._nearest(fields)
        searched = frozenset[Text | Key]().union(*chosen)
        if searched & ROLES:
            self.notes.append("Only picodex has PICO roles; the platform will not run those lines.")
        if searched != fields:
            more, fewer = (", ".join(sorted(map(_field_name, part))) for part in (searched - fields, fields - searched))
            said = [f"also search {more}"] * bool(more) + [f"no longer search {fewer}"] * bool(fewer)
            self.changes.append(f"The nearest fields {' and '.join(said)}.")
        return [self.known_tags[known] for known in chosen]

    def widest_fields(self, wanted: Fields) -> Fields:
        return min(self.known_tags, key=lambda known: len(known ^ wanted))

    def _nearest_fields(self, fields: Fields) -> list[Fields]:
        chosen = [known for known in self.known_tags if known <= fields & ROLES]
        wanted = fields - ROLES if chosen or not fields & ROLES else fields - ROLES | TIAB
        if len(wanted) >= _MANY_FIELDS:
            chosen.append(self.widest_fields(wanted))
        else:
            for field in sorted(wanted, key=str):
                exact = [known for known in self.known_tags if field in known and known <= wanted]
                wider = [known for known in self.known_tags if field in known or WORDS_OF.get(field) in known]
                chosen.append(max(exact, key=len) if exact else min(wider, key=len))
        return [known for known in self.known_tags if known in chosen and not any(known < other for other in chosen)]


class ReadablePrinter(Printer):
    """For a syntax that picodex also reads, whose tags and filters are therefore known."""

    syntax: ClassVar[Syntax]
    has_medline = True

    def __init__(self, vocabulary: Vocabulary) -> None:
        known_tags: dict[Fields, str] = {}
        for tag, targets in TAGS[self.syntax].items():
            fields = frozenset(target for target in targets if isinstance(target, Text | Key))
            is_unlisted = self.syntax is Syntax.PUBMED and fields == {Text.ABSTRACT}
            if fields == targets and not is_unlisted:
                known_tags.setdefault(fields, tag)
        super().__init__(vocabulary, self.syntax.platform, known_tags)

    def own_term(self, node: Filter) -> str:
        return node.terms.get(self.syntax, "")


def _are_limits(nodes: Sequence[Node]) -> bool:
    return all(isinstance(node, Filter) for node in nodes)


def language_of(node: Filter) -> str:
    return node.name if node.needs is Key.LANGUAGE else ""


def limit_name(node: Filter) -> str:
    """Ovid MEDLINE's name for a limit, however the strategy spelt it."""
    return known.ovid if (known := definition(node.name)) else ""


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

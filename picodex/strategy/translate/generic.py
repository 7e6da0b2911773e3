"""One printer for the platforms that picodex writes but cannot read. All that differs is in their tables."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, timedelta

from picodex.engine.fields import Key
from picodex.errors import UsageError
from picodex.strategy import dates
from picodex.strategy.field_tags import ALL_FIELDS
from picodex.strategy.notices import excerpt
from picodex.strategy.translate.platforms import PLATFORMS
from picodex.strategy.translate.printer import Piece, Printer, is_publication_date, language_of, limit_name, safe
from picodex.strategy.translate.subjects import FEW_NARROWER, carried_over, text_words, with_plural
from picodex.strategy.tree import (
    Dates,
    Fields,
    Filter,
    Heading,
    Near,
    Node,
    PublicationType,
    Subheading,
    Substance,
    TargetSyntax,
    Words,
    fold,
    walk,
    with_children,
)
from picodex.strategy.wildcards import has_wildcard, letters, pattern_words
from picodex.vocabulary import Vocabulary

# A word that some platform would take for an operator, a field or a line.
_RESERVED = re.compile(r"or|and|not|near|next|same|[nws]\d+|[a-z]{2}|\d+", re.IGNORECASE)
_EARLIEST, _LATEST = date(1800, 1, 1), date(2100, 12, 31)  # These platforms have no open-ended range.
_MOST_TEXT_WORDS = 200_000


class GenericPrinter(Printer):
    def __init__(self, vocabulary: Vocabulary, target: TargetSyntax) -> None:
        self.table = table = PLATFORMS[target]
        super().__init__(vocabulary, target.platform, {fields: codes for codes, fields in table.tags.items()})
        self.reference, self.label = table.reference, f"{table.reference} "
        self._next_number = 1
        self._extra_lines: list[str] = []
        self._text_words = 0

    def statements(self, node: Node, number: int) -> list[str]:
        self._next_number, self._extra_lines = number, []
        last = super().statements(node, number)
        lines = [*self._extra_lines, *last] if last else []
        if self.table.most_operators:
            most, advice = self.table.most_operators
            if any(len(re.findall(r" (?:OR|AND|NOT|NEAR/\d+) ", line)) > most for line in lines):
                self.notes.append(f"This has more than {most} operators, which is {advice}.")
        return lines

    def spelt(self, operator: str) -> str:
        return self.table.but_not if operator == "not" else operator.upper()

    def joined(self, operator: str, parts: Sequence[Piece | None]) -> Piece | None:
        kept = [part for part in parts if part]
        if operator == "or":
            by_fields: dict[object, list[Piece]] = {}
            for position, part in enumerate(kept):
                by_fields.setdefault((part.suffix, part.prefixes) if part.has_fields else position, []).append(part)
            kept = [piece for group in by_fields.values() if (piece := Printer.joined(self, "or", group))]
        if not self.table.mixes_references and any(part.has_references for part in kept):
            kept = [part if part.has_references else self._on_own_line(part) for part in kept]
        return super().joined(operator, kept)

    def _on_own_line(self, piece: Piece) -> Piece:
        self._extra_lines.append(str(piece))
        return Piece(self.reference.format(self._next_number + len(self._extra_lines) - 1), has_references=True)

    def widest_fields(self, wanted: Fields) -> Fields:
        return ALL_FIELDS if wanted == ALL_FIELDS and self.table.all_fields else self.table.tags[self.table.topic]

    def _in_fields(self, text: str, tags: list[str], operator: str = "") -> Piece:
        codes = list(dict.fromkeys(code for tag in tags for code in tag.split()))
        if self.table.prefix:
            return Piece(text, None, operator, tuple(map(self.table.prefix.format, codes)))
        return Piece(text, "" if "" in tags else f":{','.join(codes)}", operator)

    def words(self, node: Words) -> Piece | None:
        if self.table.stemming and not has_wildcard(node.text):
            self.changes.append(f"{self.platform} also finds {self.table.stemming}.")
        return self._in_fields(self._term(node.text), self.tags(node.fields))

    def _term(self, given: str) -> str:
        table, text = self.table, safe(given).replace("'", " ")
        if not table.truncates_left:
            text = self.without_left_truncation(text)
        is_phrase = len(pattern_words(text)) > 1
        text = re.sub(r"[\w*?#]+", lambda word: self._wildcards(word[0], given, in_phrase=is_phrase), text)
        return f"{table.quote}{text}{table.quote}" if is_phrase or _RESERVED.fullmatch(text) else text

    def _wildcards(self, word: str, given: str, *, in_phrase: bool) -> str:
        table = self.table
        if not has_wildcard(word):
            return word
        if len(letters(word)) < table.shortest_root:
            self.changes.append(f"{self.platform} cannot truncate so short a root, so {excerpt(given)} finds less.")
            return letters(word)
        has_optional = table.optional != "*" and (table.optional_in_phrases or not in_phrase)
        widened = re.sub(r"[?#]*\*[*?#]*|\?[?#]+|#+\?[?#]*", "*", word)  # Not every platform takes a run of them.
        if not has_optional:
            widened = widened.replace("?", "*")
        if not table.final_question_mark:
            widened = re.sub("#+$", lambda run: "?" if len(run[0]) == 1 else "*", widened)
        if widened != word:
            self.changes.append(f"{self.platform} has no such wildcard there, so {excerpt(given)} finds more.")
        return widened.translate({ord("?"): table.optional, ord("#"): "?"})

    def near(self, node: Near, left: Piece, right: Piece) -> Piece | None:
        table = self.table
        if node.ordered and not table.followed_by:
            self.changes.append(f"{self.platform}'s proximity takes its words in either order.")
        if (distance := node.gap + table.adjacent) > table.widest:
            self.changes.append(f"A distance was cut to {table.widest}.")
        operator = table.followed_by if node.ordered and table.followed_by else table.near
        return self.joined(operator.format(min(distance, table.widest)), [left, right])

    def proximity(self, root: Near) -> Near | Words:
        """With all its words in the same fields, adjacent words as a phrase, and one distance if it must be so."""
        fields: Fields = frozenset(f for node in walk(root) if isinstance(node, Words) for f in node.fields)

        def as_phrases(node: Node, parts: list[Node]) -> Node:
            if isinstance(node, Words):
                return replace(node, fields=fields)
            match node, parts:
                case Near(gap=0, ordered=True), [Words() as first, Words() as second]:
                    return replace(first, text=f"{first.text} {second.text}")
            return with_children(node, parts)

        def alike(node: Node, parts: list[Node]) -> Node:
            node = with_children(node, parts)
            return replace(node, gap=gap, ordered=ordered) if isinstance(node, Near) else node

        if any(isinstance(node, Words) and node.fields != fields for node in walk(root)):
            self.changes.append("The words of a proximity had different fields, and now each is sought in all of them.")
        whole = fold(root, as_phrases)
        nears = [node for node in walk(whole) if isinstance(node, Near)]
        if not self.table.mixes_distances and len({(near.gap, near.ordered) for near in nears}) > 1:
            self.changes.append(f"{self.platform} cannot mix distances in one chain, so all became the widest.")
            gap, ordered = max(near.gap for near in nears), all(near.ordered for near in nears)
            whole = fold(whole, alike)
        return whole if isinstance(whole, Near | Words) else root

    def heading(self, node: Heading) -> Piece | None:
        thesaurus = self.table.thesaurus
        if node.qualifiers and not (thesaurus and thesaurus.has_qualifiers):
            self.changes.append(f"Qualifiers were left off, since {self.platform} lacks MeSH's; that finds more.")
        if not thesaurus:
            narrower = self.vocabulary.narrower(node.id) if node.id and node.explode else ()
            return self._as_text(node, "heading", narrower)
        name, warning = carried_over(node.name, thesaurus)
        self.changes.append(warning)
        term = thesaurus.forms[node.explode, node.major].format(name)
        if not (codes := self.codes(node.qualifiers) if thesaurus.has_qualifiers else []):
            return Piece(term)
        self.changes.append(f"Check the subheadings in {thesaurus.name}: their codes are MeSH's.")
        return self.joined("or", [Piece(term.replace('")', f'/{code.upper()}")')) for code in codes])

    def _as_text(self, node: Heading | PublicationType | Substance, kind: str, narrower: Collection[str]) -> Piece:
        phrases = text_words(self.vocabulary, node.id, narrower) if node.id else [letters(safe(node.name))]
        self._text_words += len(phrases)
        if self._text_words > _MOST_TEXT_WORDS:
            raise UsageError(
                f"By line {node.at.line}, the headings make more than the limit of {_MOST_TEXT_WORDS:,} text words for "
                f"{self.platform}; explode fewer of the broadest ones."
            )
        if not self.table.plural_phrases:
            phrases = list(map(with_plural, phrases))
        count = len(set(narrower) - {node.id})
        narrower_ones = "its narrower one" if count == 1 else f"its {count:,} narrower ones"
        below = f", with the {'names' if count > FEW_NARROWER else 'synonyms'} of {narrower_ones}" if count else ""
        self.changes.append(f"The {kind} {excerpt(node.name)} became text words{below}; check them.")
        if node.name == "Humans":
            self.changes.append('Few records of people say "human", so never require that word.')
        return self._topic(list(map(self._term, phrases)), node)

    def _topic(self, terms: list[str], node: Node) -> Piece:
        tag = self.table.topic
        if node in self.excluded:
            self.changes.append("Under NOT, indexing became words of the title, since a mere mention must not exclude.")
            tag = next(iter(self.table.tags))
        terms = list(dict.fromkeys(terms))
        return self._in_fields(" OR ".join(terms), [tag], "or" if len(terms) > 1 else "")

    def subheading(self, node: Subheading) -> Piece | None:
        names = list(map(self.qualifier_name, node.qualifiers))
        if not (thesaurus := self.table.thesaurus):
            self.changes += (f"The qualifier {excerpt(name)} became text words." for name in names)
            return self._topic(list(map(self._term, names)), node)
        self.changes += (f'Check that {thesaurus.name} has the subheading "{name}".' for name in names)
        known = map(self.vocabulary.qualifier, node.qualifiers)
        codes = [
            qualifier.abbreviation.upper() if qualifier else name for name, qualifier in zip(names, known, strict=True)
        ]
        terms = [thesaurus.floating.format(name=name, code=code) for name, code in zip(names, codes, strict=True)]
        return self.joined("or", list(map(Piece, terms)))

    def publication_type(self, node: PublicationType) -> Piece | None:
        if term := self.table.types.get(node.name) or self.table.other_type.format(letters(safe(node.name))):
            self.changes.append(
                f"The publication type {excerpt(node.name)} became {term}; check that it means the same."
            )
            return Piece(term)
        if self.table.thesaurus:
            return self.heading(Heading(node.name, node.id, node.explode, at=node.at))
        narrower = self.vocabulary.narrower(node.id) if node.id and node.explode else ()
        return self._as_text(node, "publication type", narrower)

    def substance(self, node: Substance) -> Piece | None:
        if self.table.thesaurus and self.table.thesaurus.has_drugs:
            return self.heading(Heading(node.name, node.id, node.members, at=node.at))
        return self._as_text(node, "substance", self.vocabulary.members(node.id) if node.id and node.members else ())

    def own_term(self, node: Filter) -> str:
        language = language_of(node)
        return self.table.language.format(language) if language else self.table.limits.get(limit_name(node), "")

    def can_spell_out(self, node: Filter) -> bool:
        # As text words, a limit to humans or to adults would lose every record that does not say so.
        return bool(self.table.thesaurus) or node.needs is not Key.HEADING

    def dates(self, node: Dates) -> Piece | None:
        first, last = dates.nearest_day(node.low, last=False), dates.nearest_day(node.high, last=True)
        first, last = (min(max(day, _EARLIEST), _LATEST) for day in (first, last))
        if is_publication_date(node):
            self.as_years(node)
            years = {"first": first.year, "last": last.year, "before": first.year - 1, "after": last.year + 1}
            return Piece(self.table.years.format(**years))
        self.changes.append(f"A MEDLINE record's date became the day on which {self.platform} added its record.")
        day = timedelta(1)
        return Piece(self.table.added.format(first=first, last=last, before=first - day, after=last + day))

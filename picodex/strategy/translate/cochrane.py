"""Printing the Cochrane Library's syntax."""

import re

from picodex.strategy.notices import excerpt
from picodex.strategy.parse.cochrane import SHORTEST_ROOT
from picodex.strategy.translate.printer import (
    Piece,
    ReadablePrinter,
    is_publication_date,
    is_reserved,
    quoted_name,
    safe,
)
from picodex.strategy.tree import (
    And,
    Dates,
    Filter,
    Heading,
    Near,
    Node,
    Or,
    PublicationType,
    Subheading,
    Syntax,
    Words,
    conjuncts,
)
from picodex.strategy.wildcards import has_wildcard, letters, pattern_words


class CochranePrinter(ReadablePrinter):
    syntax = Syntax.COCHRANE

    def statements(self, node: Node, number: int) -> list[str]:
        if runs := self.line_runs(node):
            return ["{" + ("OR " if isinstance(node, Or) else "AND ") + re.sub(r"\d+", r"#\g<0>", runs) + "}"]
        parts = conjuncts(node) if isinstance(node, And) else []
        years = next(filter(is_publication_date, parts), None)
        if not (isinstance(years, Dates) and (piece := self.remainder(node, [p for p in parts if p is not years]))):
            return super().statements(node, number)
        first, last = self.as_years(years)
        return [f"{piece} with Publication Year from {first} to {last}"]

    def words(self, node: Words) -> Piece | None:
        text = safe(node.text)
        if "#" in text:
            self.changes.append(f"The Cochrane Library's ? may also match nothing, so {excerpt(text)} finds more.")
        tags = self.tags(node.fields)
        suffixes = [""] * ("" in tags) + [f":{','.join(filter(None, tags))}"] * any(tags)
        said = pattern_words(text.replace("#", "?")) if has_wildcard(text) else [text]
        phrase = self.joined("next", [Piece(self._word(word), "") for word in said]) or Piece("")
        return self.joined("or", [Piece(phrase.text, suffix, phrase.operator) for suffix in suffixes])

    def _word(self, word: str) -> str:
        if "*" in word and len(letters(word)) < SHORTEST_ROOT:
            self.changes.append(f"The Cochrane Library cannot truncate so short a root, so {excerpt(word)} finds less.")
            word = word.replace("*", "")
        return f'"{word}"' if not has_wildcard(word) and (is_reserved(word) or not word.isalnum()) else word

    def near(self, node: Near, left: Piece, right: Piece) -> Piece | None:
        if node.gap:
            self.notes.append("NEAR/n is taken to allow n words between; the Library's help does not settle it.")
        elif not node.ordered:
            self.changes.append("The Cochrane Library's closest NEAR allows one word between.")
        operator = "next" if node.ordered and not node.gap else f"{'next' if node.ordered else 'near'}/{node.gap or 1}"
        return self.joined(operator, [left, right])

    def heading(self, node: Heading) -> Piece | None:
        qualifiers = ",".join(self.codes(node.qualifiers)).upper()
        marks = (f"/{qualifiers}" if qualifiers else "") + (" [mj]" if node.major else "")
        return Piece(f"[mh {'^' * (not node.explode)}{quoted_name(node.name)}{marks}]")

    def subheading(self, node: Subheading) -> Piece | None:
        return Piece(f"[mh /{','.join(codes).upper()}]") if (codes := self.codes(node.qualifiers)) else None

    def publication_type(self, node: PublicationType) -> Piece | None:
        self.notes.append("CENTRAL holds only trials, and its publication types are not NLM's: drop a trial filter.")
        return (
            Piece(f"[mh {quoted_name(node.name)}]")
            if node.explode and node.id
            else Piece(quoted_name(node.name), ":pt")
        )

    def everything(self, node: Filter) -> Piece | None:
        self.notes.append('The Library has no term for all records; put your own search in place of "all":sb.')
        return Piece('"all":sb')

    def dates(self, node: Dates) -> Piece | None:
        self.lost("a date other than the publication year of a whole line")
        return None

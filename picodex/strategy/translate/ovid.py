"""Printing Ovid MEDLINE's syntax."""

import re

from picodex.engine.fields import Number
from picodex.strategy import dates
from picodex.strategy.field_tags import tag_for
from picodex.strategy.translate.printer import (
    Piece,
    ReadablePrinter,
    is_publication_date,
    is_reserved,
    quoted_name,
    safe,
)
from picodex.strategy.tree import (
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
    alternatives,
    conjuncts,
)

_WIDEST_ADJ = 99


class OvidPrinter(ReadablePrinter):
    syntax = Syntax.OVID
    label = "{}. "
    reference = "{}"

    def statements(self, node: Node, number: int) -> list[str]:
        if runs := self.line_runs(node):
            return [f"{'or' if isinstance(node, Or) else 'and'}/{runs}"]
        parts = conjuncts(node)
        limits = [part for part in parts if self._is_limit(part)]
        rest = [part for part in parts if part not in limits]
        if not (limits and rest and (piece := self.remainder(node, rest))):
            return super().statements(node, number)
        limit = self.joined("and", list(map(self._limit, limits))) or piece
        if piece.text.isdecimal() and not piece.suffix:
            return [f"limit {piece} to {limit.operand}"]
        return [str(piece), f"limit {number} to {limit.operand}"]

    def spelt(self, operator: str) -> str:
        return operator

    def named_limit(self, node: Filter) -> str:
        return node.ovid_limit

    def date_tag(self, field: Number) -> str:
        return tag_for(self.syntax, field) or "yr"

    def _is_limit(self, node: Node) -> bool:
        return all(isinstance(n, Dates) or (isinstance(n, Filter) and self.named_limit(n)) for n in alternatives(node))

    def _limit(self, root: Node) -> Piece | None:
        texts = []
        for node in alternatives(root):
            if isinstance(node, Filter):
                texts.append(self.named_limit(node))
            elif isinstance(node, Dates) and is_publication_date(node):
                first, last = self.as_years(node)
                texts.append(f'yr="{first} - {"Current" if last >= dates.LATEST // 10_000 else last}"')
            elif isinstance(node, Dates):
                ends = dates.compact(node.low, last=False), dates.compact(node.high, last=True)
                texts.append(f"{self.date_tag(node.field)}={'-'.join(ends)}")
        return self.joined("or", list(map(Piece, texts)))

    def words(self, node: Words) -> Piece | None:
        text = self.without_left_truncation(safe(node.text))
        text = re.sub(r"\*(?=\d{1,2}\b)", "*?", text)  # Ovid would read the number as a limit on *.
        text = re.sub(r"\?{2,99}(?![\w*?#])", lambda run: f"${len(run[0])}", text)
        return Piece(f'"{text}"' if is_reserved(text) else text, f".{','.join(self.tags(node.fields))}.")

    def near(self, node: Near, left: Piece, right: Piece) -> Piece | None:
        if node.ordered and node.gap:
            self.changes.append("Ovid's adj with a distance takes its words in either order.")
        if node.gap >= _WIDEST_ADJ:
            self.changes.append(f"A distance was cut to Ovid's widest, adj{_WIDEST_ADJ}.")
        distance = "" if node.ordered and not node.gap else min(node.gap + 1, _WIDEST_ADJ)
        return self.joined(f"adj{distance}", [left, right])

    def named(self, name: str) -> str:
        return name if re.fullmatch(r"[^\W\d][\w ,'-]*", name) and not is_reserved(name) else quoted_name(name)

    def heading(self, node: Heading) -> Piece | None:
        marks = "exp " * node.explode + "*" * node.major
        return Piece(f"{marks}{self.named(node.name)}/{', '.join(self.codes(node.qualifiers))}")

    def subheading(self, node: Subheading) -> Piece | None:
        return self.joined("or", [Piece(code, ".fs.") for code in self.codes(node.qualifiers)])

    def publication_type(self, node: PublicationType) -> Piece | None:
        if node.explode and node.id and len(self.vocabulary.narrower(node.id)) > 1:
            return Piece(f"exp {self.named(node.name)}/")
        return Piece(self.named(node.name), ".pt.")

    def dates(self, node: Dates) -> Piece | None:
        low, high, field = node.low, node.high, node.field
        if is_publication_date(node):
            first, last = self.as_years(node)
            low, high, field = first * 10_000, last * 10_000 + 9999, Number.YEAR
        found = [re.sub(r"^(\d{4})\*$", r"\1", p) if field is Number.YEAR else p for p in dates.prefixes(low, high)]
        return self.joined("or", [Piece(prefix, f".{self.date_tag(field)}.") for prefix in found])

"""Printing PubMed's syntax."""

import re
from itertools import product

from picodex.engine.fields import Number
from picodex.strategy import dates
from picodex.strategy.field_tags import ROLES, TAGS, tag_for
from picodex.strategy.notices import excerpt
from picodex.strategy.parse.pubmed import PROXIMITY_FIELDS, SHORTEST_STEM
from picodex.strategy.translate.printer import (
    Piece,
    ReadablePrinter,
    is_reserved,
    quoted_name,
    safe,
)
from picodex.strategy.tree import (
    Dates,
    Heading,
    Near,
    Node,
    PublicationType,
    Subheading,
    Substance,
    Syntax,
    Words,
    alternatives,
    walk,
)
from picodex.strategy.wildcards import first_letters, has_wildcard, letters, pattern_words, spellings_fitting
from picodex.vocabulary import Vocabulary

_MOST_PAIRS = 60
_MOST_WILDCARDS = 256


class PubMedPrinter(ReadablePrinter):
    syntax = Syntax.PUBMED

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self._wildcards: dict[int, int] = {}

    def statements(self, node: Node, number: int) -> list[str]:
        lines = super().statements(node, number)
        for line in lines:  # PubMed puts a line's whole query in place of its number.
            inherited = sum(self._wildcards.get(int(earlier), 0) for earlier in re.findall(r"#(\d+)", line))
            self._wildcards[number] = line.count("*") + inherited
            if self._wildcards[number] > _MOST_WILDCARDS:
                self.notes.append(
                    f"With the lines that it uses, this passes PubMed's limit of {_MOST_WILDCARDS} wildcards in a "
                    "search; write some of the truncated words out."
                )
        return lines

    def words(self, node: Words) -> Piece | None:
        terms = []
        for text, tag in product(self._starred(safe(node.text)), self.tags(node.fields)):
            bare = re.fullmatch(r"[\w*]+", text) and not is_reserved(text) and tag != "all"
            terms.append(Piece(f"{text}[{tag}]" if bare else f'"{text}"[{tag}]'))
        return self.joined("or", terms)

    def _starred(self, given: str) -> list[str]:
        """The text with no wildcard but `*`, and that only after four characters."""
        texts = [self.without_left_truncation(given)]
        early = re.search("[?#]", texts[0][:SHORTEST_STEM])
        if early and (spelt := spellings_fitting(texts[0], early.start())):
            self.changes.append(f"{excerpt(given)} became its British and American spellings.")
            texts = spelt
        starred = []
        for text in texts:
            if re.search("[?#]", text):
                self.changes.append(f"PubMed's only wildcard is *, so {excerpt(given)} finds more.")
                text = re.sub(r"[?#*]+", "*", text)
            if has_wildcard(text) and len(first_letters(text)) < SHORTEST_STEM:
                self.changes.append(f"PubMed cannot truncate so short a stem, so {excerpt(given)} finds less.")
                text = letters(text)
            starred.append(text)
        return starred

    def near(self, node: Near, left: Piece, right: Piece) -> Piece | None:
        if (phrases := self._phrases(node)) is not None:
            return self.joined("or", list(map(self.words, phrases)))
        pairs = self._pairs(node.left, node.right)
        if not pairs or any(has_wildcard(pair.text) or len(pattern_words(pair.text)) > 2 for pair in pairs):
            self.changes.append("PubMed has no proximity for truncated words, phrases or long lists, so it became AND.")
            return self.joined("and", [left, right])
        if node.ordered:
            self.changes.append("PubMed's proximity takes its words in either order.")
        terms = []
        for pair in pairs:
            tags = self.tags(pair.fields)
            if not all(TAGS[self.syntax][tag] in PROXIMITY_FIELDS for tag in tags):
                self.changes.append("PubMed has proximity only in [ti], [tiab] and [ad], so it became AND.")
                return self.joined("and", [left, right])
            terms += [Piece(f'"{safe(pair.text)}"[{tag}:~{node.gap}]') for tag in tags]
        return self.joined("or", terms)

    def _phrases(self, node: Near) -> list[Words] | None:
        """Words that only follow one another can be written as phrases, wildcards and all."""
        nears = [below for below in walk(node) if isinstance(below, Near)]
        return self._pairs(node.left, node.right) or None if all(n.ordered and not n.gap for n in nears) else None

    def _pairs(self, left: Node, right: Node) -> list[Words]:
        sides = []
        for side in (left, right):
            options = [
                [n] if isinstance(n, Words) else isinstance(n, Near) and self._phrases(n) for n in alternatives(side)
            ]
            sides.append([words for option in options if option for words in option] if all(options) else [])
        if len(sides[0]) * len(sides[1]) > _MOST_PAIRS:
            return []
        pairs = (Words(f"{a.text} {b.text}", a.fields & b.fields, at=a.at) for a, b in product(*sides))
        # In a role, a phrase would also be looked up as a concept, which its words apart are not.
        return [pair for pair in pairs if pair.fields] if not any(w.fields & ROLES for w in sides[0]) else []

    def _exploded(self, qualifiers: tuple[str, ...]) -> list[str]:
        """Those that are not under another of them."""
        below = {q: self.vocabulary.narrower_qualifiers(q) - {q} for q in qualifiers}
        return [q for q in qualifiers if not any(q in under for under in below.values())]

    def heading(self, node: Heading) -> Piece | None:
        childless = node.id is None or len(self.vocabulary.narrower(node.id)) == 1
        exact = all(self.vocabulary.narrower_qualifiers(q) <= set(node.qualifiers) for q in node.qualifiers)
        explode = (node.explode and not childless) or (childless and exact)
        tag = ("majr" if node.major else "mh") + ("" if explode else ":noexp")
        if explode and not exact:
            self.changes.append("PubMed explodes a qualifier along with its heading, so narrower qualifiers count too.")
        qualifiers = self._exploded(node.qualifiers) if explode else node.qualifiers
        names = [f"{node.name}/{self.qualifier_name(qualifier)}" for qualifier in qualifiers] or [node.name]
        return self.joined("or", [Piece(f"{quoted_name(name)}[{tag}]") for name in names])

    def subheading(self, node: Subheading) -> Piece | None:
        whole = tuple(q for q in node.qualifiers if self.vocabulary.narrower_qualifiers(q) <= set(node.qualifiers))
        tags = dict.fromkeys(self._exploded(whole), "sh") | {q: "sh:noexp" for q in node.qualifiers if q not in whole}
        return self.joined("or", [Piece(f"{quoted_name(self.qualifier_name(q))}[{tag}]") for q, tag in tags.items()])

    def publication_type(self, node: PublicationType) -> Piece | None:
        narrowed = not node.explode and node.id and len(self.vocabulary.narrower(node.id)) > 1
        return Piece(f"{quoted_name(node.name)}[{'pt:noexp' if narrowed else 'pt'}]")

    def substance(self, node: Substance) -> Piece | None:
        return Piece(f"{quoted_name(node.name)}[{'pa' if node.members else 'nm'}]")

    def dates(self, node: Dates) -> Piece | None:
        if node.field is Number.YEAR:
            self.changes.append("PubMed's [dp] also matches an electronic date that is earlier than the printed one.")
        tag = tag_for(self.syntax, node.field) or "dp"
        return Piece(f"{dates.slashed(node.low, last=False)}:{dates.slashed(node.high, last=True)}[{tag}]")

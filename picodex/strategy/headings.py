"""Find a strategy's headings, qualifiers, publication types and substances in the vocabulary, and say what changed."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from itertools import takewhile

from picodex.schema.documents import name_key
from picodex.strategy.notices import Notice, Place, Topic, excerpt
from picodex.strategy.tree import Heading, Mapped, Node, Or, PublicationType, Subheading, Substance
from picodex.strategy.wildcards import has_wildcard, pattern_words
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.concepts import Qualifier, is_descriptor
from picodex.vocabulary.semantic_types import PUBLICATION_TYPE, under

_MOST_SUGGESTED = 30  # Each search for near names reads much of the vocabulary.
_MOST_TRUNCATED = 50
_SIGNS = {"*": r"[\w ]*", "?": r"\w?", "#": r"\w"}


def is_publication_type(vocabulary: Vocabulary, concept: str) -> bool:
    return under(vocabulary.tree_numbers(concept), PUBLICATION_TYPE)


def type_id(vocabulary: Vocabulary, name: str) -> str | None:
    readings = (vocabulary.heading(name), *vocabulary.lookup(name))
    return next((concept for concept in readings if concept and is_publication_type(vocabulary, concept)), None)


def is_spelling_of(known: Qualifier, name: str) -> bool:
    return name_key(name) in map(name_key, (known.name, known.name.replace("&", "and"), known.abbreviation))


class Namer:
    def __init__(self, vocabulary: Vocabulary, notices: list[Notice]) -> None:
        self.vocabulary = vocabulary
        self._notices = notices
        self._suggested = 0
        self._truncated: dict[str, list[str]] = {}

    def heading(
        self, name: str, at: Place, *, explode: bool = False, major: bool = False, qualifiers: tuple[str, ...] = ()
    ) -> Node:
        if has_wildcard(name) and (fitting := self._fitting(name)):
            names = [self.vocabulary.name_of(concept) for concept in fitting]
            message = (
                f"{excerpt(name)} stands for {len(names)} headings, none exploded, such as {'; '.join(names[:3])}."
            )
            self._notices.append(Notice("truncated-heading", Topic.HEADINGS, message, at))
            parts = tuple(Heading(n, c, False, major, qualifiers, at=at) for n, c in zip(names, fitting, strict=True))
            return Mapped(name, Or(parts, at=at), at=at)
        concept = self.vocabulary.heading(name)
        if concept and is_publication_type(self.vocabulary, concept):
            # "Clinical Trials" became "Clinical Trials as Topic"; the singular is the publication type.
            topic = name_key(name) != name_key(self.vocabulary.name_of(concept)) and self._topic(name)
            if not (topic or major or qualifiers):
                return self.publication_type(name, at, explode=explode)
            concept = topic or concept
        if concept is None and not qualifiers and (record := self.vocabulary.substance(name)):
            message = f"{excerpt(name)} is a supplementary concept, not a heading, and was searched as one."
            self._notices.append(Notice("mapped-heading", Topic.HEADINGS, message, at))
            return Substance(self.vocabulary.name_of(record), record, at=at)
        today = self._reported("heading", name, concept, at, is_descriptor)
        return Heading(today, concept, explode, major, qualifiers, at=at)

    def _topic(self, name: str) -> str | None:
        return self.vocabulary.heading(f"{name} as topic") if name.strip('" ').lower().endswith("s") else None

    def _fitting(self, name: str) -> list[str]:
        pattern = "".join(_SIGNS.get(sign, sign) for sign in re.sub(r"\*+", "*", " ".join(pattern_words(name))))
        if pattern not in self._truncated and len(self._truncated) < _MOST_TRUNCATED and name.count("*") < 4:
            fits = re.compile(pattern).fullmatch
            self._truncated[pattern] = [concept for key, concept in self._heading_names if fits(key)]
        return self._truncated.get(pattern, [])

    @cached_property
    def _heading_names(self) -> list[tuple[str, str]]:
        return [(name_key(self.vocabulary.name_of(c)), c) for c in takewhile(is_descriptor, self.vocabulary)]

    def publication_type(self, name: str, at: Place, *, explode: bool) -> PublicationType:
        concept = type_id(self.vocabulary, name)
        today = self._reported("publication type", name, concept, at, lambda c: is_publication_type(self.vocabulary, c))
        return PublicationType(today, concept, explode, at=at)

    def substance(self, name: str, at: Place, *, members: bool = False) -> Substance:
        concept = self.vocabulary.substance(name)
        return Substance(self._reported("substance", name, concept, at, lambda _: True), concept, members, at=at)

    def _reported(self, kind: str, name: str, concept: str | None, at: Place, is_kind: Callable[[str], bool]) -> str:
        """Today's name, with a notice if that is not the one given."""
        if concept is None:
            self._suggested += 1
            near = [] if self._suggested > _MOST_SUGGESTED else self._near(name)
            self._unknown(kind, name, [self.vocabulary.name_of(c) for c in near if is_kind(c)], at)
            return " ".join(name.replace('"', " ").split())
        today = self.vocabulary.name_of(concept)
        if name_key(today) != name_key(name):
            self._mapped(kind, name, today, at)
        return today

    def _near(self, name: str) -> Iterable[str]:
        spelt_alike = self.vocabulary.near(name[:200], 12) or self.vocabulary.complete(name[:200], 6)
        return dict.fromkeys((*self.vocabulary.lookup(name), *(concept for concept, _ in spelt_alike)))

    def _mapped(self, kind: str, name: str, today: str, at: Place) -> None:
        message = f'the {kind} {excerpt(name)} was searched as today\'s "{today}".'
        self._notices.append(Notice(f"mapped-{kind.replace(' ', '-')}", Topic.HEADINGS, message, at))

    def _unknown(self, kind: str, name: str, near: list[str], at: Place) -> None:
        advice = " Near ones: " + "; ".join(near[:3]) + "." if near else ""
        message = (
            f"the {kind} {excerpt(name)} is not in {self.vocabulary.name}, "
            f"so it matches only records that carry that very name.{advice}"
        )
        self._notices.append(Notice(f"unknown-{kind.replace(' ', '-')}", Topic.HEADINGS, message, at))

    def qualifiers(self, names: Iterable[str], at: Place, *, explode: bool = False) -> tuple[str, ...]:
        found: list[str] = []
        for name in names:
            if (known := self.vocabulary.qualifier(name)) is None:
                every = [qualifier.name for qualifier in self.vocabulary.qualifiers]
                self._unknown("qualifier", name, get_close_matches(name.lower()[:60], every), at)
                found.append(name_key(name))
                continue
            if not is_spelling_of(known, name):
                self._mapped("qualifier", name, known.name, at)
            elif known.retired:
                message = (
                    f'NLM has retired the qualifier "{known.name}", so only records exported before then carry it.'
                )
                self._notices.append(Notice("retired-qualifier", Topic.HEADINGS, message, at))
            found += [known.id, *sorted(self.vocabulary.narrower_qualifiers(known.id) if explode else ())]
        return tuple(dict.fromkeys(found))

    def subheading(self, names: Iterable[str], at: Place, *, explode: bool = False) -> Subheading:
        return Subheading(self.qualifiers(names, at, explode=explode), at=at)

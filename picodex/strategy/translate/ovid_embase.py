"""Printing for Embase on Ovid: Ovid's syntax, with Emtree and Embase's own fields and limits."""

from dataclasses import replace

from picodex.engine.fields import Key, Number, Text
from picodex.strategy.field_tags import ROLES
from picodex.strategy.translate.ovid import OvidPrinter
from picodex.strategy.translate.platforms import EMBASE_TYPES, EMTREE, fields
from picodex.strategy.translate.printer import Piece, language_of, limit_name
from picodex.strategy.translate.subjects import carried_over
from picodex.strategy.tree import Fields, Filter, Heading, PublicationType, Subheading, Substance, TargetSyntax
from picodex.vocabulary import Vocabulary

_LIMITS = {"humans": "human", "animals": "animals", "female": "female", "male": "male", "abstracts": "abstracts"}
_OWN_TAGS = {fields(Key.PMID): "pm", fields(Text.JOURNAL): "jx", fields(Text.SUBSTANCE_WORDS): "hw,tn"}


class OvidEmbasePrinter(OvidPrinter):
    has_medline = False

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self.platform = TargetSyntax.OVID_EMBASE.platform
        self.known_tags = {known: tag for known, tag in self.known_tags.items() if not known & ROLES} | _OWN_TAGS

    def tags(self, fields: Fields) -> list[str]:
        tags = super().tags(fields)
        if {"tw", "mp", "af"} & set(tags):
            self.changes.append("In Embase, .tw., .mp. and .af. take in further fields, such as drugs' trade names.")
        return tags

    def own_term(self, node: Filter) -> str:
        return f"{language}.lg." if (language := language_of(node)) else ""

    def named_limit(self, node: Filter) -> str:
        language = language_of(node)
        return f"{language} language" if language == "english" else language or _LIMITS.get(limit_name(node), "")

    def date_tag(self, field: Number) -> str:
        if field is Number.YEAR:
            return "yr"
        self.changes.append("A MEDLINE record's date became the day on which Embase created its record.")
        return "dc"

    def heading(self, node: Heading) -> Piece | None:
        name, warning = carried_over(node.name, EMTREE)
        self.changes.append(warning)
        if node.qualifiers:
            self.changes.append("Qualifiers were left off, since Emtree's differ; the heading alone finds more.")
        return super().heading(replace(node, name=name, qualifiers=()))

    def subheading(self, node: Subheading) -> Piece | None:
        names = list(map(self.qualifier_name, node.qualifiers))
        self.changes += (f'Check that Emtree has the subheading "{name}".' for name in names)
        return self.joined("or", [Piece(self.named(name), ".fs.") for name in names])

    def publication_type(self, node: PublicationType) -> Piece | None:
        if kind := EMBASE_TYPES.get(node.name):
            self.changes.append(f'The publication type "{node.name}" became "{kind}", which Embase defines itself.')
            return Piece(kind, ".pt.")
        return self.heading(Heading(node.name, node.id, node.explode, at=node.at))

    def substance(self, node: Substance) -> Piece | None:
        return self.heading(Heading(node.name, node.id, node.members, at=node.at))

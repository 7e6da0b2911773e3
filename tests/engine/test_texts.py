"""The words that an engine works out from a stored entry are those that it indexed. The record is invented."""

from picodex.annotations import Annotation, Arm, ArmRole, Facet, Span, Traits
from picodex.engine.fields import Text
from picodex.engine.texts import stored_words
from picodex.entries import Entry
from picodex.records import Heading, Qualifier, Record, Substance
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary


def test_every_field_follows_from_the_entry():
    record = Record(
        "1",
        "Adults: β-blockers or placebo for pain",
        "Nobody was treated.",
        original_title="Ein erfundener Versuch",
        pmid="1",
        authors=("Placeholder, Ann B",),
        affiliations=("Nowhere University",),
        journal="Invented Journal",
        publication_types=("Journal Article",),
        keywords=("made up", "examples"),
        substances=(Substance("Inventopril"),),
        headings=(Heading("Pain", qualifiers=(Qualifier("drug therapy"),)),),
    )
    spans = Span(0, 6, "age"), Span(8, 18, "intervention"), Span(34, 38, "outcome")
    arms = (Arm(role=ArmRole.COMPARATOR, start=22, end=29, concepts=()),)
    annotation = Annotation(0.9, dict.fromkeys(Facet, ()), (), spans, (), Traits(), {}, arms=arms)
    document = DocumentBuilder(Vocabulary.bundled()).document(Entry(record, annotation))
    assert {field: stored_words(document.entry, field) for field in Text} == document.texts
    assert document.texts[Text.INTERVENTION_WORDS] == ["beta blockers"]

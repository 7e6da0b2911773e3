"""The words that each Text field holds.

They follow from the stored entry, so an engine that must check a phrase word by word need not store them as well.
"""

from collections.abc import Callable, Iterable
from itertools import chain

import msgspec

from picodex.annotations import Annotation, ArmRole, Facet, Traits
from picodex.authors import medline_name
from picodex.engine.fields import Text
from picodex.records import Record
from picodex.text import stems, words

ROLE_WORDS = {facet: Text(f"{facet}_words") for facet in Facet}
ROLE_STEMS = {facet: Text(f"{facet}_stems") for facet in Facet}
SPAN_FACETS = {
    **{str(facet): facet for facet in Facet},
    **dict.fromkeys(("condition", "age", "sex", "race"), Facet.POPULATION),
}


def _declared(record: Record) -> dict[Facet, tuple[str, ...]]:
    if not (registration := record.registration):
        return {}
    return dict(zip(Facet, (registration.conditions, registration.interventions, registration.outcomes), strict=True))


_OF_THE_RECORD: dict[Text, Callable[[Record], Iterable[str]]] = {
    Text.TITLE: lambda record: (record.title,),
    Text.ABSTRACT: lambda record: (record.abstract, record.other_abstract),
    Text.ORIGINAL_TITLE: lambda record: (record.original_title, *record.other_titles),
    Text.KEYWORD_WORDS: lambda record: chain(record.keywords, *_declared(record).values()),
    Text.HEADING_WORDS: lambda record: (heading.name for heading in record.headings),
    Text.QUALIFIER_WORDS: lambda record: {q.name: None for heading in record.headings for q in heading.qualifiers},
    Text.SUBSTANCE_WORDS: lambda record: (substance.name for substance in record.substances),
    Text.TYPE_WORDS: lambda record: record.publication_types,
    Text.AUTHORS: lambda record: {form: None for name in record.authors for form in (name, medline_name(name))},
    Text.AFFILIATIONS: lambda record: record.affiliations,
    Text.JOURNAL: lambda record: (record.journal, record.journal_abbreviation, record.book_title),
    Text.IDENTIFIER_WORDS: lambda record: (record.pmid, record.doi, record.pmcid, *record.registry_ids),
}
_ROLE_OF = {field: facet for facet, field in ROLE_WORDS.items()}
_STEMMED_FROM = {
    Text.STEMS: (
        *(Text.TITLE, Text.ABSTRACT, Text.ORIGINAL_TITLE),
        *(Text.KEYWORD_WORDS, Text.HEADING_WORDS, Text.SUBSTANCE_WORDS),
    ),
    Text.TITLE_STEMS: (Text.TITLE,),
    **{ROLE_STEMS[facet]: (ROLE_WORDS[facet],) for facet in Facet},
}


def role_passages(record: Record, annotation: Annotation, facet: Facet) -> list[str]:
    """The passages tagged in a role, and what a registration declares for it."""
    text = record.text
    tagged = [text[span.start : span.end] for span in annotation.spans if SPAN_FACETS.get(span.label) is facet]
    return [*tagged, *_declared(record).get(facet, ())]


class Tokens(dict[Text, list[list[str]]]):
    """The tokens of each value of each field. A field is worked out when it is first asked for."""

    def __init__(self, record: Record, annotation: Annotation) -> None:
        self._record, self._annotation = record, annotation

    def __missing__(self, field: Text) -> list[list[str]]:
        if field in _STEMMED_FROM:
            values = [stems(value) for source in _STEMMED_FROM[field] for value in self[source]]
            if field is Text.STEMS:
                values.append(stems(words(self._record.full_text)))
        elif field in _ROLE_OF:
            values = list(map(words, role_passages(self._record, self._annotation, _ROLE_OF[field])))
        elif field is Text.COMPARATOR_STEMS:
            arms = self._annotation.arms_in(ArmRole.COMPARATOR)
            values = [stems(words(self._record.text[arm.start : arm.end])) for arm in arms]
        else:
            values = [words(text) for text in _OF_THE_RECORD[field](self._record) if text]
        self[field] = values
        return values

    def joined(self, field: Text) -> list[str]:
        """The field as `Document.texts` has it."""
        return [" ".join(value) for value in self[field] if value]


class _Stored(msgspec.Struct):
    record: Record
    annotation: msgspec.Raw  # Most fields do not need it, and decoding it would be most of the work.


_decode_stored, _decode_annotation = msgspec.json.Decoder(_Stored).decode, msgspec.json.Decoder(Annotation).decode
_UNREAD = Annotation(0, {}, (), (), (), Traits(), {})


def stored_words(entry: bytes, field: Text) -> list[str]:
    """What a live entry's document holds in the field."""
    stored = _decode_stored(entry)
    is_of_the_record = all(source in _OF_THE_RECORD for source in _STEMMED_FROM.get(field, (field,)))
    annotation = _UNREAD if is_of_the_record else _decode_annotation(stored.annotation)
    return Tokens(stored.record, annotation).joined(field)

"""Turn an entry into the fields that an engine indexes. `engine/texts.py` gives the words."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from picodex.annotations import Annotation, ArmRole, Design, Facet
from picodex.engine.fields import Key, Number, Text
from picodex.engine.protocol import Document
from picodex.engine.texts import Tokens
from picodex.entries import Entry
from picodex.records import Record
from picodex.schema.features import pack_features
from picodex.text import words
from picodex.vocabulary import Vocabulary

ROLE_KEYS = {facet: Key(facet) for facet in Facet}
ROLE_UNDER = {facet: Key(f"{facet}_under") for facet in Facet}

_STRENGTH = {design: len(Design) - rank for rank, design in enumerate(Design)}
_DATES = (
    Number.PUBLISHED,
    Number.PUBLISHED_ONLINE,
    Number.CREATED,
    Number.ENTERED,
    Number.INDEXED,
    Number.COMPLETED,
    Number.REVISED,
)

decode_entry = msgspec.json.Decoder(Entry).decode


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """A name as the Key fields hold it."""
    return " ".join(words(name))


class DocumentBuilder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._qualifier_id = lru_cache(maxsize=512)(self._find_qualifier)

    def document(self, entry: Entry) -> Document:
        record, annotation = entry.record, entry.annotation
        keys = {
            Key.ALIAS: list(entry.aliases),
            Key.SOURCE: list(entry.sources),
            Key.DUPLICATE_KEY: list(entry.duplicate_keys),
            Key.FLAG: list(entry.flags),
        }
        stored = msgspec.json.encode(entry)
        if entry.deleted or annotation is None:
            return Document(entry.id, entry.sequence, stored, keys=_distinct(keys), deleted=True)

        keys |= {Key.STUDY: list(entry.study_ids), **_names(record), **self._indexing(record)}
        keys |= {Key.DESIGN: [annotation.traits.design or ""], Key.SEX: [annotation.traits.sex or ""]}
        keys[Key.HAS].append("trial" if annotation.is_likely_trial else "")
        keys = _distinct(keys)
        keys |= self._concepts(annotation, [*keys.get(Key.HEADING, ()), *keys.get(Key.SUBSTANCE, ())])
        tokens = Tokens(record, annotation)
        return Document(
            entry.id,
            entry.sequence,
            stored,
            pack_features(record, annotation, self._vocabulary),
            {field: values for field in Text if (values := tokens.joined(field))},
            {field: values for field, values in keys.items() if values},
            _numbers(record, annotation),
        )

    def _heading_id(self, given_id: str, name: str) -> str:
        return self._vocabulary.assigned(given_id, name) or name_key(name)

    def _find_qualifier(self, given_id: str, name: str) -> str:
        known = self._vocabulary.qualifier(name) or self._vocabulary.qualifier(given_id)
        return known.id if known else name_key(name)

    def _indexing(self, record: Record) -> dict[Key, list[str]]:
        headings, major, qualifiers, pairs, major_pairs = [], [], [], [], []
        for heading in record.headings:
            heading_id = self._heading_id(heading.id, heading.name)
            headings.append(heading_id)
            if heading.major or any(qualifier.major for qualifier in heading.qualifiers):
                major.append(heading_id)
            for qualifier in heading.qualifiers:
                qualifiers.append(self._qualifier_id(qualifier.id, qualifier.name))
                pairs.append(f"{heading_id}/{qualifiers[-1]}")
                if heading.major or qualifier.major:
                    major_pairs.append(pairs[-1])
        return {
            Key.HEADING: headings,
            Key.MAJOR_HEADING: major,
            Key.QUALIFIER: qualifiers,
            Key.HEADING_QUALIFIER: pairs,
            Key.MAJOR_HEADING_QUALIFIER: major_pairs,
            Key.SUBSTANCE: [self._heading_id(substance.id, substance.name) for substance in record.substances],
        }

    def _concepts(self, annotation: Annotation, assigned: list[str]) -> dict[Key, list[str]]:
        keys: dict[Key, list[str]] = {}
        mentioned = {*annotation.mentions, *(concept for concept in assigned if concept in self._vocabulary)}
        for facet in Facet:
            selected = [concept.id for concept in annotation.concepts[facet]]
            keys[ROLE_KEYS[facet]], keys[ROLE_UNDER[facet]] = selected, self._under(selected)
            mentioned.update(selected)
        comparators = annotation.arms_in(ArmRole.COMPARATOR)
        keys[Key.COMPARATOR_UNDER] = self._under(concept for arm in comparators for concept in arm.concepts)
        return {**keys, Key.MENTIONED: sorted(mentioned), Key.MENTIONED_UNDER: self._under(mentioned)}

    def _under(self, concepts: Iterable[str]) -> list[str]:
        return list(set[str]().union(*map(self._vocabulary.covering, concepts)))


def _distinct(keys: dict[Key, list[str]]) -> dict[Key, list[str]]:
    kept = {field: list(dict.fromkeys(filter(None, values))) for field, values in keys.items()}
    return {field: values for field, values in kept.items() if values}


def _names(record: Record) -> dict[Key, list[str]]:
    named: dict[Key, Iterable[str]] = {
        Key.PUBLICATION_TYPE: record.publication_types,
        Key.KEYWORD: record.keywords,
        Key.JOURNAL_NAME: (record.journal, record.journal_abbreviation, record.issn),
        Key.LANGUAGE: record.languages,
        Key.SUBSET: (*record.subsets, record.citation_status),
        Key.REGISTRY_NUMBER: (substance.registry_number for substance in record.substances),
    }
    return {
        **{field: list(map(name_key, names)) for field, names in named.items()},
        Key.PMID: [record.pmid],
        Key.KIND: [str(record.kind)],
        Key.HAS: ["abstract" if record.abstract else "", "retraction" if record.retracted else ""],
    }


def _numbers(record: Record, annotation: Annotation) -> dict[Number, int]:
    traits = annotation.traits
    dates = {field: getattr(record, field) for field in _DATES}
    dates[Number.PUBLISHED] = record.published or str(record.year or "")
    numbers = {
        **{field: _date_number(date) for field, date in dates.items() if date},
        Number.YEAR: record.year,
        Number.TRIAL_PERCENT: int(100 * annotation.trial_probability),
        Number.SAMPLE_SIZE: traits.sample_size,
        Number.MIN_AGE_MONTHS: None if traits.min_age is None else int(12 * traits.min_age),
        Number.MAX_AGE_MONTHS: None if traits.max_age is None else int(12 * traits.max_age),
        Number.STRENGTH: _STRENGTH[traits.design] if traits.design else None,
    }
    return {field: number for field, number in numbers.items() if number is not None and 0 <= number < 2**31}


def _date_number(date: str) -> int | None:
    year, month, day = (*date.split("-"), "1", "1")[:3]
    return int(year) * 10_000 + int(month) * 100 + int(day) if (year + month + day).isdecimal() else None

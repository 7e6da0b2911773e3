"""The concepts in a registration's own fields, where the registry has already said what role each has."""

from collections.abc import Iterator

from picodex.annotations import Facet
from picodex.records import Registration
from picodex.selector.candidates.concept_features import ConceptTable
from picodex.selector.text.negation import negated
from picodex.selector.text.passages import Reader
from picodex.vocabulary import semantic_types

_WHOLE, _PART, _NEAR = 0.98, 0.85, 0.7
_LEAST_SIMILARITY = 0.8
_MOST_FIELDS = 40
_DOSAGE_FORMS = "D004304"
# A field holds words of other kinds too: "Change in pain in patients on aspirin" has one outcome.
_TYPES = {
    Facet.POPULATION: semantic_types.REGISTERED_POPULATION,
    Facet.INTERVENTION: semantic_types.REGISTERED_INTERVENTION,
    Facet.OUTCOME: semantic_types.REGISTERED_OUTCOME,
}


def registered_concepts(
    registration: Registration, reader: Reader, table: ConceptTable
) -> Iterator[tuple[Facet, str, float]]:
    vocabulary = table.vocabulary
    fields = (registration.conditions, registration.interventions, registration.outcomes)
    for facet, values in zip(Facet, fields, strict=True):
        for value in [value for value in values if value.strip()][:_MOST_FIELDS]:
            if whole := vocabulary.lookup(value):
                yield facet, whole[0], _WHOLE
                continue
            document = reader.read(value, 0)
            denied = negated(value, document.tokens)
            named = [
                mention.concept
                for mention, first in zip(document.mentions, document.mention_firsts, strict=True)
                if not (mention.nested or (denied[first] and facet == Facet.POPULATION))
                and semantic_types.has_type(vocabulary, mention.concept, _TYPES[facet])
                and _DOSAGE_FORMS not in vocabulary.covering(mention.concept)
            ]
            yield from ((facet, concept, _PART) for concept in named)
            if not named and not denied.any():
                (nearest,) = table.space.nearest(table.space.encode([value]), 1)
                yield from ((facet, concept, _NEAR) for concept, alike in nearest if alike >= _LEAST_SIMILARITY)

"""The concepts in a registration's own fields, where the registry has already said what role each has."""

from collections.abc import Iterator

from picodex.annotations import Facet
from picodex.records import Registration
from picodex.selector.candidates.concept_features import Cards
from picodex.selector.text.negation import negated
from picodex.selector.text.passages import Reader

_WHOLE, _PART, _NEAR = 0.98, 0.85, 0.7
_LEAST_SIMILARITY = 0.8
_MOST_FIELDS = 40
_DOSAGE_FORMS = "D004304"
# A field holds words of other kinds too: "Change in pain in patients on aspirin" has one outcome.
_TREES = {
    Facet.POPULATION: ("C", "F01", "F03", "E04", "G08", "B04"),
    Facet.INTERVENTION: ("D", "E02", "E03", "E04", "E06", "E07", "F04", "G07", "G11", "I02", "I03", "J02", "N02"),
    Facet.OUTCOME: ("C", "E01", "F", "G03", "G07", "G08", "G09", "G10", "G11", "G14", "I01", "I03", "N01", "N05"),
}


def registered_concepts(registration: Registration, reader: Reader, cards: Cards) -> Iterator[tuple[Facet, str, float]]:
    vocabulary = cards.vocabulary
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
                and any(top.startswith(_TREES[facet]) for top in vocabulary.categories(mention.concept))
                and _DOSAGE_FORMS not in vocabulary.covering(mention.concept)
            ]
            yield from ((facet, concept, _PART) for concept in named)
            if not named and not denied.any():
                (nearest,) = cards.space.nearest(cards.space.encode([value]), 1)
                yield from ((facet, concept, _NEAR) for concept, alike in nearest if alike >= _LEAST_SIMILARITY)

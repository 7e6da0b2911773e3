"""Candidates that the text names: the vocabulary's matches, in the place of the paper's MetaMap."""

import numpy as np

from picodex.selector.candidates.document_features import DocumentFeatures

_MOST_CONCEPTS = 80
_FAINTEST_TAG = 0.02


def named_concepts(features: DocumentFeatures) -> dict[str, list[int]]:
    """Each named concept's mentions, if it is tagged at all. A long text keeps those tagged most, to bound the cost."""
    document = features.document
    tags = np.maximum(features.roles[document.mention_firsts], features.roles[document.mention_lasts - 1]).tolist()
    named: dict[str, list[int]] = {}
    for position, mention in enumerate(document.mentions):
        named.setdefault(mention.concept, []).append(position)
    tagged = [item for item in named.items() if max(map(tags.__getitem__, item[1])) > _FAINTEST_TAG]
    if len(tagged) > _MOST_CONCEPTS:
        tagged.sort(key=lambda item: -sum(tags[position] ** 2 for position in item[1]))
    return dict(tagged[:_MOST_CONCEPTS])

"""Concept labels for trials of every specialty, from where NLM's headings and people's spans coincide."""

import numpy as np

from picodex.records import Heading
from picodex.selector.candidates.document_features import DocumentFeatures, range_means
from picodex.selector.candidates.union import Candidates, Generator
from picodex.selector.settings import FACETS, WORD_CLASSES
from picodex.selector.text.tokens import Floats
from picodex.selector.training.examples import Example
from picodex.selector.training.targets import is_condition, treats
from picodex.vocabulary import Vocabulary

_UNKNOWN = np.nan
_MEASURABLE = ("C", "F", "G", "E01", "I03", "N")
_PROCEDURES = ("E02", "E03", "E04", "E06")


def weak_labels(example: Example, clues: DocumentFeatures, candidates: Candidates, vocabulary: Vocabulary) -> Floats:
    """Probabilities (candidates, facets), or NaN where the headings and spans cannot tell."""
    document = clues.document
    spans = example.words.by_token(document.tokens, WORD_CLASSES)[0][:, : len(FACETS)]
    inside = range_means(spans, document.mention_firsts, document.mention_lasts)
    in_phrases = range_means(spans, *clues.phrase_tokens.T)
    headings = {vocabulary.current(heading.id): heading for heading in example.headings}
    labels = np.zeros((len(candidates.concepts), len(FACETS)), np.float32)
    for row, concept in enumerate(candidates.concepts):
        heading, tops = headings.get(concept), vocabulary.categories(concept)
        condition = is_condition(concept, vocabulary)
        if row < len(candidates.mentions):
            positions = candidates.mentions[row]
            whole = [position for position in positions if not document.mentions[position].nested]
            marked = inside[whole or positions].max(0) * (1 if whole else 0.6 if heading else 0.15)
        elif candidates.sources[row, Generator.NEAREST_CONCEPTS]:
            matches = candidates.phrase_matches[row]
            marked = in_phrases[matches.argmax()] * (1 if heading else 0.7 * max(matches.max(), 0) ** 3)
        else:
            labels[row] = _unnamed(heading, condition, tops, vocabulary)
            continue
        labels[row] = marked * (
            _as_population(heading, condition, tops),
            _as_intervention(heading, condition, tops, vocabulary),
            _as_outcome(heading, tops, vocabulary),
        )
    return labels


def _under(tops: frozenset[str], prefixes: str | tuple[str, ...]) -> bool:
    return any(top.startswith(prefixes) for top in tops)


def _unnamed(heading: Heading | None, condition: bool, tops: frozenset[str], vocabulary: Vocabulary) -> list[float]:
    """NLM seldom indexes an outcome or the care that a control group gets, so their absence says nothing."""
    if heading is None:
        return [0, _UNKNOWN if _under(tops, "N") else 0, _UNKNOWN]
    return [0.6 * heading.major * condition, 0.5 * heading.major * treats(heading, vocabulary), _UNKNOWN]


def _as_population(heading: Heading | None, condition: bool, tops: frozenset[str]) -> float:
    if heading is None:
        return 0.55 if condition else 0.4 if _under(tops, "E04") else 0.02
    if condition:
        return 1.0
    if _under(tops, _PROCEDURES):
        return 0.7
    return 0.6 if heading.major and _under(tops, ("M", "F", "G")) else 0.5 if _under(tops, "G08") else 0.04


def _as_intervention(heading: Heading | None, condition: bool, tops: frozenset[str], vocabulary: Vocabulary) -> float:
    if condition:
        return 0.02
    if heading is None:
        return 0.85 if _under(tops, "D") else 0.35 if _under(tops, (*_PROCEDURES, "E07", "F04")) else 0.1
    return 1.0 if treats(heading, vocabulary) or _under(tops, "D") else 0.7 if heading.major else 0.3


def _as_outcome(heading: Heading | None, tops: frozenset[str], vocabulary: Vocabulary) -> float:
    if _under(tops, ("M", "Z", "B")):
        return 0.02
    if heading is None:
        return 0.6 if _under(tops, _MEASURABLE) else 0.3
    return 0.15 if treats(heading, vocabulary) else 0.9

"""Examples of what a trial compared: its key concepts, its arms and their sizes.

`data/trial-labels.jsonl.gz` is model-labelled. It holds PMIDs, MeSH ids and offsets into the title, a blank line and
the abstract, and no text.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from picodex.annotations import Facet
from picodex.selector.settings import STUDY_LABELS
from picodex.selector.training.examples import Example

LABELS = Path(__file__).parents[2] / "data" / "trial-labels.jsonl.gz"

# These classes are rare among a text's words, and would otherwise be learnt last.
ROLE_WEIGHT, SIZE_WEIGHT = 2.0, 4.0
_LONGEST_PHRASE = 70
_SHORT_FORM = r" ?\((\w*[A-Z][\w-]*[A-Z0-9]\w*)[),;]"
_NO_KIND = dict.fromkeys(STUDY_LABELS, 0.0)
_STUDIES = {
    "rct": _NO_KIND | {"randomised-trial": 1.0},
    "secondary": _NO_KIND | {"randomised-trial": 0.7},  # A later analysis of a trial is usually indexed as one.
    "nonrandom": _NO_KIND,
    "observational": _NO_KIND,
    "protocol": _NO_KIND | {"protocol": 1.0},
    "preclinical": _NO_KIND | {"preclinical": 1.0},
    "review": {"randomised-trial": 0.0, "protocol": 0.0},
    "other": {"randomised-trial": 0.0},
}
_WITH_ARMS = ("rct", "secondary", "nonrandom")


class Item(msgspec.Struct):
    span: tuple[int, int] | None  # One good mention, not all of them.
    concepts: list[str]
    size: int | None = None


class TrialLabels(msgspec.Struct):
    id: str
    design: str
    read_for: str  # "pico", or "design" for a hard case of which only the design was labelled.
    population: list[Item] = []
    intervention: list[Item] = []
    comparator: list[Item] = []
    outcome: list[Item] = []
    not_an_arm: list[Item] = []
    sample_size: int | None = None


def add_labels(example: Example, labels: TrialLabels) -> Example:
    def phrases(items: list[Item]) -> list[str]:
        return [example.text[slice(*item.span)] for item in items if item.span]

    def concepts(items: list[Item]) -> frozenset[str]:
        return frozenset(concept for item in items for concept in item.concepts)

    example.study, example.model_labelled = _STUDIES[labels.design], True
    if labels.read_for == "design" or labels.design not in _WITH_ARMS:
        return example
    tested, compared = labels.intervention, labels.comparator
    by_facet = dict(zip(Facet, (labels.population, tested + compared, labels.outcome), strict=True))
    example.concepts = {facet: concepts(items) for facet, items in by_facet.items()}
    mark_key_concepts(example, {facet: phrases(items) for facet, items in by_facet.items()})
    roles = {"tested_arm": tested, "comparator_arm": compared, "not_an_arm": labels.not_an_arm}
    mark_phrases(example, {label: phrases(items) for label, items in roles.items()}, ROLE_WEIGHT)
    example.named["tested_arm"] = concepts(tested) - concepts(compared)
    example.named["comparator_arm"] = concepts(compared) - concepts(tested)
    for label, arms in (("tested_size", tested), ("comparator_size", compared)):
        example.mark_numbers(label, [arm.size for arm in arms], SIZE_WEIGHT)
    example.mark_numbers("randomised", [labels.sample_size], SIZE_WEIGHT)
    return example


def mark_key_concepts(example: Example, phrases: Mapping[Facet, Iterable[str]]) -> None:
    """The words for each labelled concept: these phrases, and wherever the vocabulary finds the concept."""
    for facet, concepts in example.concepts.items():
        mark_phrases(example, {f"key_{facet}": phrases[facet]}, ROLE_WEIGHT)
        example.named[f"key_{facet}"] = concepts


def mark_phrases(example: Example, phrases: Mapping[str, Iterable[str]], weight: float) -> None:
    """Marks every use of each class's phrases and of their abbreviations. Of two that overlap, the longer counts."""
    labels: dict[str, set[str]] = {}
    for label, own in phrases.items():
        for phrase in own:
            if 1 < len(phrase := phrase.strip(" .,")) <= _LONGEST_PHRASE:
                labels.setdefault(phrase, set()).add(label)
    lowered, found = example.text.lower(), dict[tuple[int, int], set[str]]()
    if len(lowered) != len(example.text):  # Offsets would differ.
        lowered = example.text
    waiting = sorted(labels, key=len, reverse=True)
    for phrase in waiting:
        # An abbreviation must keep its capitals, or "US" would be found in "us".
        text, sought = (example.text, phrase) if phrase.isupper() else (lowered, phrase.lower())
        start = -1
        while (start := text.find(sought, start + 1)) >= 0:
            end = start + len(sought)
            is_whole = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
            if is_whole and not any(a < end and start < b and (a, b) != (start, end) for a, b in found):
                found.setdefault((start, end), set()).update(labels[phrase])
                if (short := re.match(_SHORT_FORM, example.text[end : end + 20])) and short[1] not in labels:
                    labels[short[1]] = labels[phrase]
                    waiting.append(short[1])
    for label in phrases:
        example.mark_words(label, [place for place, own in found.items() if own == {label}], weight)

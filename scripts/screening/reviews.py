"""Reviews simulated from NLM's subject headings, which the learner never sees."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from picodex.vocabulary import Vocabulary
from picodex.vocabulary.keys import natural_order
from picodex.vocabulary.semantic_types import CONDITION, PROCEDURE, SUBSTANCE, has_type

_AGES = ("Adult", "Child", "Adolescent", "Infant")
_DESIGNS = (
    *("Double-Blind Method", "Single-Blind Method", "Cross-Over Studies", "Random Allocation", "Placebos"),
    *("Treatment Outcome", "Prospective Studies"),
)
_LARGEST_SET = 1000
# Reviewers keep some records that miss one criterion, and exclude others for reasons that no heading shows.
_LENIENCY, _SEVERITY = 0.1, 0.2


@dataclass(frozen=True)
class SimulatedReview:
    question: str
    relevant: frozenset[str]
    records: frozenset[str] | None  # Its export, or None if it draws on every record.


class Simulator:
    """A record is relevant if it has the headings of a treatment and a condition, and mostly of further criteria."""

    def __init__(self, records: Path, vocabulary: Vocabulary, seed: int = 0) -> None:
        self._vocabulary, self._random = vocabulary, random.Random(seed)
        self.headings: dict[str, list[str]] = {}
        self._having: dict[str, set[str]] = defaultdict(set)
        typed_trials = set()
        with gzip.open(records, "rt", encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                names = record.get("mesh") or record.get("mesh_descriptors") or ()
                found = {vocabulary.assigned("", name.partition("/")[0].lstrip("*")) for name in names} - {None}
                if found:
                    self.headings[record["id"]] = sorted(found)
                    for concept in set().union(*map(vocabulary.covering, found)):
                        self._having[concept].add(record["id"])
                    if any("Trial" in kind for kind in record.get("publication_types", ())):
                        typed_trials.add(record["id"])
        self._on_people = self._named("Humans") & self._named(*_AGES)
        self._trials = self._on_people & (self._named(*_DESIGNS) | typed_trials)

    def _named(self, *names: str) -> set[str]:
        return set().union(*(self._having[self._vocabulary.heading(name)] for name in names))

    def _heading(
        self, record: str, semantic_type: tuple[str, ...], least: int, most: int, *, own_only: bool = False
    ) -> str | None:
        """One of the record's own, or of those above them."""
        own = self.headings[record]
        above = {top for c in own for top in (c, *self._vocabulary.parents(c), *self._vocabulary.classes(c))}
        fitting = [
            concept
            for concept in (own if own_only else sorted(above))
            if least <= len(self._having[concept]) <= most and has_type(self._vocabulary, concept, semantic_type)
        ]
        return self._random.choice(fitting) if fitting else None

    def _unstated(self, records: set[str]) -> set[str]:
        """A criterion that the question leaves out, such as the outcome: any of a few headings."""
        kept: set[str] = set()
        for record in self._random.sample(sorted(records), min(len(records), 30)):
            concept = self._heading(record, ("C", "D", "E", "F", "G"), 10, 1500)
            if concept and len(self._having[concept] & records) < 0.5 * len(records):
                kept |= self._having[concept]
            if len(kept & records) > 0.4 * len(records):
                break
        return kept

    def reviews(self, *, closed: bool) -> Iterator[SimulatedReview]:
        draw, trials, asked = self._random.random, sorted(self._trials), set()
        while True:
            example = self._random.choice(trials)
            treatment = self._heading(example, SUBSTANCE + PROCEDURE, 300 if closed else 5, 3000 if closed else 1000)
            condition = self._heading(example, CONDITION, 5, 4000 if closed else 2500, own_only=not closed)
            if not treatment or not condition or (treatment, condition) in asked:
                continue
            records = self._having[treatment]
            if closed:
                records = set(self._random.sample(sorted(records), min(len(records), _LARGEST_SET)))
            criteria = [records, self._having[condition]]
            if closed and draw() < 0.5:  # A review of a class of drugs, for several of its uses.
                others = (self._heading(one, CONDITION, 15, 4000) for one in self._random.sample(sorted(records), 3))
                criteria[1] = criteria[1].union(*(self._having[other] for other in others if other))
            if (strictness := draw()) > 0.15:
                criteria.append(self._trials if strictness > 0.5 else self._on_people)
            if draw() < (0.8 if closed else 0.3):
                criteria.append(self._unstated(set.intersection(*criteria)))
            relevant = set.intersection(*criteria)
            if not (25 <= len(relevant) <= 0.35 * len(records) if closed else 4 <= len(relevant) <= 70):
                continue
            but_one = (set.intersection(records, *criteria[:n], *criteria[n + 1 :]) for n in range(1, len(criteria)))
            near = sorted(set().union(*but_one) - relevant)
            relevant -= set(self._random.sample(sorted(relevant), round(_SEVERITY * len(relevant))))
            relevant |= set(self._random.sample(near, min(len(near), round(_LENIENCY * len(relevant)))))
            asked.add((treatment, condition))
            names = [natural_order(self._vocabulary.name_of(concept)) for concept in (treatment, condition)]
            question = " for ".join(names if criteria[1] is self._having[condition] else names[:1])
            yield SimulatedReview(question, frozenset(relevant), frozenset(records) if closed else None)

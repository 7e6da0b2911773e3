"""The union of the candidate generators (Singh et al. 2017, section 2.2), with the evidence for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from picodex.annotations import Facet
from picodex.selector.candidates.concept_features import CONCEPT_FACTS, ConceptFeatures, ConceptTable
from picodex.selector.candidates.dictionary import named_concepts
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.features import (
    FEATURE_GROUPS,
    Generator,
    Mentions,
    arm_evidence,
    phrase_evidence,
    text_evidence,
)
from picodex.selector.candidates.memory import LabelScores, Memory
from picodex.selector.candidates.nearest_concepts import NearestConcepts
from picodex.selector.settings import FACETS, RELATIONS
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats, Integers

_MOST_LABELS = 20
_FAINTEST_LABEL = 0.05
_LIKE_NAMES = 0.6
_FITS_AN_ARM = 0.5
_INTERVENTION = FACETS.index(Facet.INTERVENTION)


@dataclass(frozen=True, slots=True)
class Candidates:
    """Every array has a row for each concept. Those that the text names come first."""

    concepts: list[str]
    mentions: list[list[int]]  # Positions in the document's mentions.
    sources: Flags  # (n, generators)
    label_scores: Floats  # (n, the memory's three generators, facets)
    evidence: Floats  # (n, FEATURES)
    contexts: Floats  # The encoder's states where the concept is named.
    vectors: Floats
    relations: Flags  # (RELATIONS, n, n)
    denied: Flags  # It is named only as absent or excluded.
    phrase_matches: Floats  # (n, phrases)
    arm_matches: Floats  # (n, arms)
    cue_tokens: NDArray[np.int32]  # (n, facets), -1 without a cue.


class Generators:
    def __init__(self, memory: Memory, table: ConceptTable) -> None:
        self.memory, self.table = memory, table
        self._nearest_concepts = NearestConcepts(table.space)
        # A label that this vocabulary lacks is never proposed.
        self._labels = [table.vocabulary.current(label) or "" for label in memory.labels]
        self._usable = np.array([bool(label) for label in (*self._labels, "")], np.bool_)
        self._rows = {label: row for row, label in enumerate(self._labels)}
        self._priors = np.pad(memory.priors, ((0, 1), (0, 0)))

    def propose(self, records: Sequence[DocumentFeatures]) -> list[Candidates | None]:
        """None for a record without any."""
        if not records:
            return []
        labels = self.memory.score(records)
        vectors = self.table.space.encode([wording for features in records for wording in features.wordings])
        wordings = Segments.of(features.wordings for features in records).split(vectors)
        named, nearest = list(map(named_concepts, records)), self._nearest_concepts.propose(records, wordings)
        proposals = zip(named, self._likeliest(labels), nearest, strict=True)
        concepts = [list(dict.fromkeys(chain(*own))) for own in proposals]
        if not any(concepts):
            return [None] * len(records)
        return self._with_evidence(concepts, records, named, labels, wordings, nearest)

    def _likeliest(self, labels: LabelScores) -> list[list[str]]:
        strengths = sum(np.moveaxis(labels.scores.sum(0), 2, 0)) * self._usable
        records, rows = np.nonzero(strengths > _FAINTEST_LABEL)
        best = rows[np.lexsort((-strengths[records, rows], records))].tolist()
        by_record = Segments(np.bincount(records, minlength=len(strengths)))
        return [[self._labels[row] for row in best[own][:_MOST_LABELS]] for own in by_record.slices]

    def _with_evidence(
        self,
        all_concepts: list[list[str]],
        records: Sequence[DocumentFeatures],
        named: list[dict[str, list[int]]],
        labels: LabelScores,
        wordings: list[Floats],
        nearest: list[dict[str, None]],
    ) -> list[Candidates | None]:
        candidates, concepts = Segments.of(all_concepts), list(chain.from_iterable(all_concepts))
        known = self.table.of(concepts)
        vectors, facts = np.hsplit(np.array([concept.numbers for concept in known]), [-len(CONCEPT_FACTS)])
        names = candidates.split(vectors[:, : self.table.width])
        similarities = [own @ own_wordings.T for own, own_wordings in zip(names, wordings, strict=True)]
        rows = np.array([self._rows.get(concept, -1) for concept in concepts])
        scores = np.ascontiguousarray(labels.scores[:, candidates.owners, rows].swapaxes(0, 1))
        cue_tokens = labels.cue_tokens[candidates.owners, rows]
        positions = [found.get(c, []) for own, found in zip(all_concepts, named, strict=True) for c in own]
        mentions = Mentions(records, candidates, positions)

        sources = np.zeros((len(concepts), len(Generator)), np.bool_)
        sources[:, Generator.DICTIONARY] = mentions.by_candidate.sizes > 0
        sources[:, Generator.MULTITASK : Generator.CUES + 1] = scores.sum(2) > _FAINTEST_LABEL
        sources[:, Generator.NEAREST_CONCEPTS] = [
            concept in found for own, found in zip(all_concepts, nearest, strict=True) for concept in own
        ]
        of_arms, fits = arm_evidence(mentions, similarities, cue_tokens[:, _INTERVENTION], scores[:, -1, _INTERVENTION])
        flat_scores = scores.reshape(len(concepts), -1)
        groups = {
            "mentions": mentions.evidence(),
            "phrases": phrase_evidence(records, candidates, similarities),
            "generator scores": np.hstack([flat_scores, np.sqrt(flat_scores)]),
            "priors": self._priors[rows],
            "concept": facts,
            "proposed by": sources,
            "text": candidates.spread(text_evidence(records, labels.likeness)),
            "arms": of_arms,
        }
        evidence = np.hstack([groups[name] for name in FEATURE_GROUPS], dtype=np.float32)
        relations = _relations(all_concepts, candidates, known, names, mentions.overlaps(), fits)
        contexts, denied = mentions.contexts(), mentions.denied()
        return [
            Candidates(
                concepts[own], list(named[n].values()), sources[own], scores[own], evidence[own], contexts[own],
                vectors[own], relations[n], denied[own], similarities[n][:, : len(features.phrases)],
                fits[own, : len(features.arms)], cue_tokens[own],
            )
            if all_concepts[n] else None
            for n, (features, own) in enumerate(zip(records, candidates.slices, strict=True))
        ]  # fmt: skip


def _relations(
    all_concepts: list[list[str]],
    candidates: Segments,
    known: list[ConceptFeatures],
    names: list[Floats],
    overlaps: tuple[Integers, Integers],
    fits: Floats,
) -> list[Flags]:
    size = candidates.sizes.max()
    relations = np.zeros((len(RELATIONS), len(names), size, size), np.bool_)
    under, over, sharing, alike, same_arm = relations
    lowers, uppers = [], []
    for n, (concepts, own) in enumerate(zip(all_concepts, candidates.slices, strict=True)):
        rows, present = dict(zip(concepts, count(own.start), strict=False)), frozenset(concepts)
        for row, concept in enumerate(known[own], own.start):
            for upper in present.intersection(concept.above):
                lowers.append(row)
                uppers.append(rows[upper])
        alike[n, : len(concepts), : len(concepts)] = names[n] @ names[n].T > _LIKE_NAMES
    arms = np.zeros((len(names), size), np.uint8)  # A bit for each arm that the candidate fits.
    arms[candidates.owners, candidates.places] = np.packbits(fits >= _FITS_AN_ARM, 1)[:, 0]
    same_arm[:] = arms[:, :, None] & arms[:, None, :]
    for pairs, forwards, backwards in (((lowers, uppers), under, over), (overlaps, sharing, sharing)):
        records, firsts, seconds = candidates.owners[pairs[0]], *map(candidates.places.take, pairs)
        forwards[records, firsts, seconds] = backwards[records, seconds, firsts] = True
    relations.reshape(-1, size * size)[:, :: size + 1] = False
    return [relations[:, n, : len(concepts), : len(concepts)] for n, concepts in enumerate(all_concepts)]

"""The union of the candidate generators (Singh et al. 2017, section 2.2), with the evidence for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, count, islice

import numpy as np

from picodex.selector.candidates.concept_features import KINDS, Cards, ConceptFeatures
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.features import FROM_THE_TEXT, mention_evidence, phrase_evidence, text_evidence
from picodex.selector.candidates.memory import Memory, Recalled
from picodex.selector.settings import FACETS
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats, Integers

_MOST_MENTIONED = 80
_MOST_RECALLED = 20
_MOST_LOOKED_UP = 5
_FAINTEST_RECALL = 0.05
_FAINTEST_TAG = 0.02
_HARDLY_A_TRIAL = -5.0  # A logit.
_PRIORS = 4 * len(FACETS)
_LIKE_NAMES = 0.6
RELATIONS = 4


class Generator(IntEnum):
    DICTIONARY = 0
    MULTITASK = 1
    NEAREST_TRIALS = 2
    CUES = 3
    NEAREST_CONCEPTS = 4


EVIDENCE = FROM_THE_TEXT + 6 * len(FACETS) + _PRIORS + KINDS + len(Generator)


@dataclass(frozen=True, slots=True)
class Candidates:
    """Every array has a row for each concept. Those that the text names come first."""

    concepts: list[str]
    cards: list[ConceptFeatures]
    mentions: list[list[int]]  # Positions in the document's mentions.
    sources: Flags
    recalled: Floats  # (n, the memory's three generators, facets)
    evidence: Floats
    contexts: Floats  # The encoder's states where the concept is named.
    vectors: Floats
    relations: Flags  # (RELATIONS, n, n): is under, is over, shares words with, has a name like.
    denied: Flags  # It is named only as absent or excluded.
    phrase_matches: Floats  # (n, phrases)
    cue_tokens: Integers  # (n, facets), -1 without a cue.


class Generators:
    def __init__(self, memory: Memory, cards: Cards) -> None:
        self.memory, self.cards = memory, cards
        # A label that this vocabulary lacks is never proposed.
        self._labels = [cards.vocabulary.current(label) or "" for label in memory.labels]
        self._usable = np.array([bool(label) for label in (*self._labels, "")], np.bool_)
        self._rows = {label: row for row, label in enumerate(self._labels)}
        self._priors = np.pad(memory.priors, ((0, 1), (0, 0)))

    def propose(self, records: Sequence[DocumentFeatures]) -> list[Candidates | None]:
        """None for a record without any."""
        if not records:
            return []
        recalled = self.memory.recall(records)
        vectors = self.cards.space.encode([phrase for clues in records for phrase in clues.phrases])
        phrases = Segments.of(clues.phrases for clues in records).split(vectors)
        named, looked_up = list(map(_named, records)), self._looked_up(records, phrases)
        concepts = [
            list(dict.fromkeys(chain(*sources)))
            for sources in zip(named, self._remembered(recalled), looked_up, strict=True)
        ]
        if not any(concepts):
            return [None] * len(records)
        return self._with_evidence(concepts, records, named, recalled, phrases, looked_up)

    def _looked_up(self, records: Sequence[DocumentFeatures], phrases: list[Floats]) -> list[dict[str, None]]:
        unknown = [_unknown_phrases(clues) for clues in records]
        nearest = iter(
            self.cards.nearest(
                [clues.phrases[n] for clues, rows in zip(records, unknown, strict=True) for n in rows],
                np.concatenate([own.take(rows, 0) for own, rows in zip(phrases, unknown, strict=True)]),
            )
        )
        return [dict.fromkeys(chain.from_iterable(islice(nearest, len(rows)))) for rows in unknown]

    def _remembered(self, recalled: Recalled) -> list[list[str]]:
        strengths = sum(np.moveaxis(recalled.scores.sum(0), 2, 0)) * self._usable
        records, rows = np.nonzero(strengths > _FAINTEST_RECALL)
        best = rows[np.lexsort((-strengths[records, rows], records))].tolist()
        by_record = Segments(np.bincount(records, minlength=len(strengths)))
        return [[self._labels[row] for row in best[own][:_MOST_RECALLED]] for own in by_record.slices]

    def _with_evidence(
        self,
        all_concepts: list[list[str]],
        records: Sequence[DocumentFeatures],
        named: list[dict[str, list[int]]],
        recalled: Recalled,
        phrases: list[Floats],
        looked_up: list[dict[str, None]],
    ) -> list[Candidates | None]:
        candidates, concepts = Segments.of(all_concepts), list(chain.from_iterable(all_concepts))
        cards = self.cards.of(concepts)
        numbers = np.array([card.numbers for card in cards])
        names = candidates.split(numbers[:, : self.cards.width])
        matches = [own @ own_phrases.T for own, own_phrases in zip(names, phrases, strict=True)]
        rows = np.array([self._rows.get(concept, -1) for concept in concepts])
        scores = np.ascontiguousarray(recalled.scores[:, candidates.owners, rows].swapaxes(0, 1))
        cue_tokens = recalled.cue_tokens[candidates.owners, rows]
        mentions = [known.get(c, []) for own, known in zip(all_concepts, named, strict=True) for c in own]
        about = mention_evidence(records, candidates, mentions)

        sources = np.zeros((len(concepts), len(Generator)), np.bool_)
        sources[:, Generator.DICTIONARY] = candidates.places < candidates.spread(Segments.of(named).sizes)
        sources[:, Generator.MULTITASK : Generator.CUES + 1] = scores.sum(2) > _FAINTEST_RECALL
        sources[:, Generator.NEAREST_CONCEPTS] = [
            concept in found for own, found in zip(all_concepts, looked_up, strict=True) for concept in own
        ]
        flat_scores = scores.reshape(len(concepts), -1)
        evidence = np.hstack(
            [
                about.evidence,
                phrase_evidence(records, candidates, matches),
                flat_scores,
                np.sqrt(flat_scores),
                self._priors[rows],
                numbers[:, -KINDS:],
                sources,
                candidates.spread(text_evidence(records, recalled.likeness)),
            ],
            dtype=np.float32,
        )
        relations = _relations(all_concepts, candidates, cards, names, about.overlaps)
        return [
            Candidates(
                concepts[own], cards[own], list(named[n].values()), sources[own], scores[own], evidence[own],
                about.contexts[own], numbers[own, :-KINDS], relations[n], about.denied[own], matches[n],
                cue_tokens[own],
            )
            if all_concepts[n] else None
            for n, own in enumerate(candidates.slices)
        ]  # fmt: skip


def _unknown_phrases(clues: DocumentFeatures) -> list[int]:
    """The strongest phrases that the dictionary lacks. Laboratory papers are full of them, to no end."""
    if clues.tagged.studies[0, 0] < _HARDLY_A_TRIAL:
        return []
    document = clues.document
    whole = set(zip(document.mention_firsts.tolist(), document.mention_lasts.tolist(), strict=True))
    return [n for n, (first, last) in enumerate(clues.phrase_tokens.tolist()) if (first, last) not in whole][
        :_MOST_LOOKED_UP
    ]


def _named(clues: DocumentFeatures) -> dict[str, list[int]]:
    """Each named concept's mentions, if it is tagged at all. A long text keeps those tagged most, to bound the cost."""
    document = clues.document
    tags = np.maximum(clues.roles[document.mention_firsts], clues.roles[document.mention_lasts - 1]).tolist()
    named: dict[str, list[int]] = {}
    for position, mention in enumerate(document.mentions):
        named.setdefault(mention.concept, []).append(position)
    tagged = [item for item in named.items() if max(map(tags.__getitem__, item[1])) > _FAINTEST_TAG]
    if len(tagged) > _MOST_MENTIONED:
        tagged.sort(key=lambda item: -sum(tags[position] ** 2 for position in item[1]))
    return dict(tagged[:_MOST_MENTIONED])


def _relations(
    all_concepts: list[list[str]],
    candidates: Segments,
    cards: list[ConceptFeatures],
    names: list[Floats],
    overlaps: tuple[Integers, Integers],
) -> list[Flags]:
    size = candidates.sizes.max()
    relations = np.zeros((RELATIONS, len(names), size, size), np.bool_)
    under, over, sharing, alike = relations
    lowers, uppers = [], []
    for n, (concepts, own) in enumerate(zip(all_concepts, candidates.slices, strict=True)):
        rows, present = dict(zip(concepts, count(own.start), strict=False)), frozenset(concepts)
        for row, card in enumerate(cards[own], own.start):
            for upper in present.intersection(card.above):
                lowers.append(row)
                uppers.append(rows[upper])
        alike[n, : len(concepts), : len(concepts)] = names[n] @ names[n].T > _LIKE_NAMES
    for pairs, forwards, backwards in (((lowers, uppers), under, over), (overlaps, sharing, sharing)):
        records, firsts, seconds = candidates.owners[pairs[0]], *map(candidates.places.take, pairs)
        forwards[records, firsts, seconds] = backwards[records, seconds, firsts] = True
    relations.reshape(-1, size * size)[:, :: size + 1] = False
    return [relations[:, n, : len(concepts), : len(concepts)] for n, concepts in enumerate(all_concepts)]

"""Records in, annotations out: tag, propose candidates, select."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from picodex.annotations import Annotation, Design, Facet, Selected, Traits, Triplet
from picodex.records import Record, Registration
from picodex.selector.candidates.concept_features import Cards
from picodex.selector.candidates.document_features import DocumentFeatures, find_clues
from picodex.selector.candidates.memory import Memory
from picodex.selector.candidates.registrations import registered_concepts
from picodex.selector.candidates.union import Candidates, Generators
from picodex.selector.devices import resolve_device
from picodex.selector.selection.ensemble import Choice, Chooser
from picodex.selector.selection.selectors import SHORTLIST
from picodex.selector.settings import FACETS, STUDY_LABELS
from picodex.selector.storage import model_folder
from picodex.selector.tagger.model import Tagged, Tagger, probability
from picodex.selector.tagger.spans import Marker
from picodex.selector.text.passages import Document, Reader, lots
from picodex.selector.traits.participants import find_traits
from picodex.vocabulary import Vocabulary

_MOST_TRIPLETS = 8
_MOST_SPANS = 20
_REMEMBERED_NAMES = 1 << 12
_FAINTEST_GUESS = 0.15
_SUPPORTING_MATCH = 0.5
_CHARACTERS_AT_ONCE = {"cpu": 100_000, "cuda": 800_000}  # Enough for all of an indexing job.
_SHORTEST_RECORD = 400  # What a record costs besides its text.
_DESIGNS = tuple(map(Design, STUDY_LABELS))

Concepts = dict[Facet, tuple[Selected, ...]]


class Annotator:
    """Use one from one thread at a time. Records are annotated in batches, which affects nothing but float rounding."""

    def __init__(self, tagger: Tagger, memory: Memory, chooser: Chooser, cards: Cards) -> None:
        self.tagger, self.chooser, self.cards = tagger, chooser, cards
        self.reader = Reader(tagger.keys, cards.vocabulary)
        self.generators = Generators(memory, cards)
        self._names = lru_cache(_REMEMBERED_NAMES)(cards.vocabulary.name_of)
        self._marker = Marker(tagger.settings)

    @classmethod
    def load(
        cls,
        model: Path | None = None,
        vocabulary: Vocabulary | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> "Annotator":
        """`model` and `vocabulary` default to the bundled ones. `threads` limits torch, for the whole process."""
        folder, place = model_folder(model), resolve_device(device)
        if threads:
            torch.set_num_threads(threads)
        tagger, cards = Tagger.load(folder).to(place), Cards(vocabulary or Vocabulary.bundled(), place.type)
        chooser = Chooser.load(folder, tagger.settings.width, cards)
        chooser.selector.to(place)
        return cls(tagger, Memory.load(folder), chooser, cards)

    def annotate(self, records: Sequence[Record]) -> list[Annotation]:
        """One annotation for each record, in order."""
        full = _CHARACTERS_AT_ONCE[self.tagger.device.type]
        groups = lots(records, lambda record: _SHORTEST_RECORD + len(record.text), full)
        return [annotation for group in groups for annotation in self._annotate_together(group)]

    def _annotate_together(self, records: Sequence[Record]) -> list[Annotation]:
        documents = self.reader.read_all([r.text for r in records], [len(r.title) for r in records])
        worded = [n for n, document in enumerate(documents) if document.passages]
        annotations = [Annotation(0.0, dict.fromkeys(FACETS, ()), (), (), (), Traits(), {}) for _ in records]
        if worded:
            found = self._from_texts([records[n] for n in worded], [documents[n] for n in worded])
            for n, annotation in zip(worded, found, strict=True):
                annotations[n] = annotation
        return [
            self._with_registration(annotation, record.registration, document) if record.registration else annotation
            for record, document, annotation in zip(records, documents, annotations, strict=True)
        ]

    def _from_texts(self, records: list[Record], documents: list[Document]) -> Iterator[Annotation]:
        tags, tokens = list(self.tagger.tag(documents)), [document.tokens for document in documents]
        all_clues = find_clues(documents, tags)
        proposals = self.generators.propose(all_clues)
        choices = iter(self.chooser.choose([candidates for candidates in proposals if candidates]))
        for record, clues, candidates, chances, marks in zip(
            records, all_clues, proposals, self._design_chances(tags), self._marker.mark(tags, tokens), strict=True
        ):
            concepts: Concepts = dict.fromkeys(FACETS, ())
            triplets: tuple[Triplet, ...] = ()
            if candidates:
                choice = next(choices)
                concepts = self._selected(clues, candidates, choice)
                triplets = _scored_triplets(candidates, choice, concepts)
            mentions = dict(Counter([mention.concept for mention in clues.document.mentions]))
            trial = round(chances[Design.RANDOMISED_TRIAL], 4)
            yield Annotation(trial, concepts, triplets, *marks, find_traits(record, clues, chances), mentions)

    def _design_chances(self, tags: list[Tagged]) -> list[dict[Design, float]]:
        slope, intercept = self.tagger.settings.trial_calibration
        logits = np.array([tagged.studies[0] for tagged in tags])
        logits[:, 0] = slope * logits[:, 0] + intercept
        return [dict(zip(_DESIGNS, chances, strict=True)) for chances in probability(logits).tolist()]

    def _selected(self, clues: DocumentFeatures, candidates: Candidates, choice: Choice) -> Concepts:
        concepts, is_trial = {}, clues.tagged.studies.item(0) > 0
        thresholds = self.chooser.selector.settings.thresholds
        for number, (facet, threshold, scores) in enumerate(
            zip(FACETS, thresholds, choice.scores.T.tolist(), strict=True)
        ):
            # Every trial has all three facets, so there the best guess is better than none.
            bar = min(threshold, max(*scores, _FAINTEST_GUESS)) if is_trial else threshold
            concepts[facet] = _best_first(
                [
                    Selected(concept, self._names(concept), round(score, 3), _support(clues, candidates, row, number))
                    for row, (concept, score) in enumerate(zip(candidates.concepts, scores, strict=False))
                    if score >= bar
                ]
            )
        return concepts

    def _with_registration(self, annotation: Annotation, registration: Registration, document: Document) -> Annotation:
        concepts, mentions = dict(annotation.concepts), dict(annotation.mentions)
        for facet, concept, score in registered_concepts(registration, self.reader, self.cards):
            mentions.setdefault(concept, 1)
            others = [known for known in concepts[facet] if known.id != concept]
            score = max([score, *(known.score for known in concepts[facet] if known.id == concept)])
            spans = tuple((m.start, m.end) for m in document.mentions if m.concept == concept)[:_MOST_SPANS]
            concepts[facet] = _best_first([*others, Selected(concept, self._names(concept), score, spans)])
        return replace(annotation, concepts=concepts, triplets=_registered_triplets(concepts), mentions=mentions)


def _best_first(selected: list[Selected]) -> tuple[Selected, ...]:
    return tuple(sorted(selected, key=lambda concept: (-concept.score, concept.id)))


def _support(clues: DocumentFeatures, candidates: Candidates, row: int, facet: int) -> tuple[tuple[int, int], ...]:
    """Where a concept is named; or else the phrase most like its name, or the one that holds its cue."""
    document = clues.document
    if row < len(candidates.mentions):
        named = [
            document.mentions[n]
            for n in candidates.mentions[row]
            if facet or not clues.negated[document.mention_firsts[n]]
        ]
        return tuple((mention.start, mention.end) for mention in named[:_MOST_SPANS])
    matches = candidates.phrase_matches[row] * clues.phrase_beliefs[:, facet] ** 0.25
    cue = candidates.cue_tokens[row, facet]
    if len(matches) and (matches.max() >= _SUPPORTING_MATCH or cue < 0):
        return (clues.phrase_places[matches.argmax()],) if matches.max() > _SUPPORTING_MATCH / 2 else ()
    if cue < 0:
        return ()
    around = (
        place
        for place, (first, last) in zip(clues.phrase_places, clues.phrase_tokens, strict=True)
        if first <= cue < last
    )
    return (next(around, (int(document.tokens.starts[cue]), int(document.tokens.ends[cue]))),)


def _scored_triplets(candidates: Candidates, choice: Choice, concepts: Concepts) -> tuple[Triplet, ...]:
    """The selector's best triplets of selected concepts. A facet is unspecified only where none was selected."""
    axes: list[list[tuple[int, str | None]]] = []
    for number, (facet, size) in enumerate(zip(FACETS, SHORTLIST, strict=True)):
        chosen = {concept.id for concept in concepts[facet]}
        listed = [
            candidates.concepts[row] if row < len(candidates.concepts) else ""
            for row in choice.shortlist[:size, number].tolist()
        ]
        axes.append([(place, concept) for place, concept in enumerate(listed, 1) if concept in chosen] or [(0, None)])
    grid = choice.triplets.tolist()
    return _best_triplets(
        [Triplet(p, i, o, round(grid[x][y][z], 3)) for x, p in axes[0] for y, i in axes[1] for z, o in axes[2]]
    )


def _registered_triplets(concepts: Concepts) -> tuple[Triplet, ...]:
    """The registry's concepts were never the selector's candidates, so these rest on the marginals alone."""
    unspecified: list[tuple[str | None, float]] = [(None, 1.0)]
    populations, interventions, outcomes = (
        [(concept.id, concept.score) for concept in concepts[facet][:size]] or unspecified
        for facet, size in zip(FACETS, SHORTLIST, strict=True)
    )
    return _best_triplets(
        [Triplet(p, i, o, round(x * y * z, 3)) for p, x in populations for i, y in interventions for o, z in outcomes]
    )


def _best_triplets(triplets: list[Triplet]) -> tuple[Triplet, ...]:
    specified = (t for t in triplets if t.population or t.intervention or t.outcome)
    return tuple(sorted(specified, key=attrgetter("score"), reverse=True)[:_MOST_TRIPLETS])

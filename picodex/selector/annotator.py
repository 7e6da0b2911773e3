"""Records in, annotations out: tag, propose candidates, select."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from picodex.annotations import Annotation, Design, Selected, Traits, Triplet
from picodex.records import Record, Registration
from picodex.selector.candidates.concept_features import ConceptTable
from picodex.selector.candidates.document_features import document_features
from picodex.selector.candidates.memory import Memory
from picodex.selector.candidates.registrations import registered_concepts
from picodex.selector.candidates.union import Generators
from picodex.selector.devices import prefers_bfloat16, resolve_device
from picodex.selector.selection.concepts import MOST_SPANS, Concepts, arm_of, best_first, select
from picodex.selector.selection.ensemble import Ensemble
from picodex.selector.selection.triplets import registered_triplets, scored_triplets
from picodex.selector.settings import FACETS, STUDY_LABELS
from picodex.selector.storage import model_folder
from picodex.selector.tagger.embeddings import WordTable
from picodex.selector.tagger.model import Tagged, Tagger, probability
from picodex.selector.tagger.products import multiply_with_numpy
from picodex.selector.tagger.spans import SpanDecoder
from picodex.selector.text.passages import Document, Reader, batches_of
from picodex.selector.traits.design import WITHOUT_PARTICIPANTS, study_design
from picodex.selector.traits.study import describe_study, with_possible_sizes
from picodex.vocabulary import Vocabulary

_REMEMBERED_NAMES = 1 << 12
_CHARACTERS_AT_ONCE = {"cpu": 160_000, "cuda": 800_000}  # Enough for all of an indexing job.
_SHORTEST_RECORD = 400  # What a record costs besides its text.
_DESIGNS = tuple(map(Design, STUDY_LABELS))


class Annotator:
    """Use one from one thread at a time. Records are annotated in batches, which affects nothing but float rounding."""

    def __init__(self, tagger: Tagger, memory: Memory, ensemble: Ensemble, table: ConceptTable) -> None:
        self.tagger, self.ensemble, self.table = tagger, ensemble, table
        self.reader = Reader(tagger.keys, table.vocabulary)
        self.generators = Generators(memory, table)
        self._names = lru_cache(_REMEMBERED_NAMES)(table.vocabulary.usual_name)
        self._spans = SpanDecoder(tagger.settings)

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
        tagger, table = Tagger.load(folder).to(place), ConceptTable(vocabulary or Vocabulary.bundled(), place.type)
        if prefers_bfloat16(place):
            tagger.encoder.filter_words_in_bfloat16()
        ensemble = Ensemble.load(folder, tagger.settings.width, table)
        ensemble.selector.to(place)
        if place.type == "cpu" and threads == 1:
            multiply_with_numpy(tagger)
            multiply_with_numpy(ensemble.selector)
        if isinstance(words := tagger.encoder.words, WordTable):
            words.settle()
        return cls(tagger, Memory.load(folder), ensemble, table)

    def annotate(self, records: Sequence[Record]) -> list[Annotation]:
        """One annotation for each record, in order."""
        full = _CHARACTERS_AT_ONCE[self.tagger.device.type]
        batches = batches_of(records, lambda record: _SHORTEST_RECORD + len(record.text), full)
        return [annotation for batch in batches for annotation in self._annotate_together(batch)]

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
        tags = list(self.tagger.tag(documents))
        all_features, all_designs = document_features(documents, tags), self._design_probabilities(tags)
        all_marks = self._spans.decode(tags, [document.tokens for document in documents])
        proposals = self.generators.propose(all_features)
        choices = iter(self.ensemble.choose([candidates for candidates in proposals if candidates]))
        thresholds = self.ensemble.selector.settings.thresholds
        for record, features, candidates, designs, marks in zip(
            records, all_features, proposals, all_designs, all_marks, strict=True
        ):
            concepts: Concepts = dict.fromkeys(FACETS, ())
            triplets: tuple[Triplet, ...] = ()
            if candidates:
                choice = next(choices)
                concepts, arms = select(
                    features, candidates, choice.scores, thresholds, self.table.vocabulary, self._names
                )
                triplets = scored_triplets(candidates, choice, concepts)
            else:
                arms = tuple(arm_of(features, arm) for arm in features.arms)
            design = study_design(record, designs)
            traits, facts = describe_study(record, features, design, self.table.vocabulary)
            mentions = dict(Counter([mention.concept for mention in features.document.mentions]))
            trial = round(designs[Design.RANDOMISED_TRIAL], 4)
            arms = () if design in WITHOUT_PARTICIPANTS else with_possible_sizes(arms, facts)
            yield Annotation(trial, concepts, triplets, *marks, traits, mentions, arms, facts)

    def _design_probabilities(self, tags: list[Tagged]) -> list[dict[Design, float]]:
        slope, intercept = self.tagger.settings.trial_calibration
        logits = np.array([tagged.studies[0] for tagged in tags])
        logits[:, 0] = slope * logits[:, 0] + intercept
        return [dict(zip(_DESIGNS, own, strict=True)) for own in probability(logits).tolist()]

    def _with_registration(self, annotation: Annotation, registration: Registration, document: Document) -> Annotation:
        # Where the registry has spoken, a guess that no words support is not needed.
        concepts = {facet: tuple(c for c in own if c.spans) for facet, own in annotation.concepts.items()}
        mentions = dict(annotation.mentions)
        for facet, concept, score in registered_concepts(registration, self.reader, self.table):
            mentions.setdefault(concept, 1)
            others = [known for known in concepts[facet] if known.id != concept]
            score = max([score, *(known.score for known in concepts[facet] if known.id == concept)])
            spans = tuple((m.start, m.end) for m in document.mentions if m.concept == concept)[:MOST_SPANS]
            concepts[facet] = best_first([*others, Selected(concept, self._names(concept), score, spans)])
        return replace(annotation, concepts=concepts, triplets=registered_triplets(concepts), mentions=mentions)

"""The whole recipe. Each stage leaves its result in the model folder, and a rerun starts after the last one done."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import torch

from picodex.atomic_files import replacing
from picodex.errors import PicodexError, UsageError
from picodex.selector.candidates.concept_features import Cards
from picodex.selector.devices import resolve_device
from picodex.selector.selection.ensemble import Chooser
from picodex.selector.settings import SelectorSettings, TaggerSettings, TrainingPlan
from picodex.selector.storage import has_part, model_fingerprint, model_folder, read_part, write_part
from picodex.selector.tagger.embeddings import TransformerWords, WordTable
from picodex.selector.tagger.model import Tagger, probability
from picodex.selector.text.passages import Reader
from picodex.selector.training.calibration import calibrated
from picodex.selector.training.corpora import Corpora
from picodex.selector.training.examples import Example
from picodex.selector.training.fit_heads import CachedStates
from picodex.selector.training.fit_selector import Fitting, gather_cases, read_clues
from picodex.selector.training.fit_tagger import Progress, fit_encoder
from picodex.selector.training.labelled import read_labelled
from picodex.selector.training.targets import TrainingInstance, lessons
from picodex.selector.training.word_vectors import general_vectors, learn_domain_vectors, word_table
from picodex.vocabulary import Vocabulary

MEMBERS = 4
SELECTOR_EPOCHS = 16
_ENCODER_EPOCHS, _TRANSFORMER_EPOCHS, _ADJUSTING_EPOCHS = 14, 3, 5
_ADJUSTING_PACE = 0.2
_BASE_WEIGHT = 0.3
_FEWEST_TRIALS = 2


@dataclass
class Recipe:
    """With `corpora` and no `base`, everything is learnt from nothing. Otherwise `base` is the start, by default
    the bundled model, and only the parts that have new labels or another variant are trained."""

    output: Path
    files: Sequence[Path]
    corpora: Corpora | None
    base: Path | None
    plan: TrainingPlan
    vocabulary: Vocabulary
    device: str
    progress: Progress

    def run(self) -> None:
        self._check()
        self._claim_output()
        if not has_part(self.output, "tagger"):
            self._tagger().save(self.output)
        if not has_part(self.output, "selector"):
            self._selector()
        shutil.rmtree(self._stages, ignore_errors=True)

    @property
    def _stages(self) -> Path:
        return self.output / "stages"

    @cached_property
    def _base(self) -> Path | None:
        return None if self.corpora and self.base is None else model_folder(self.base)

    @cached_property
    def _own(self) -> list[Example]:
        return [example for path in self.files for example in read_labelled(path, self.vocabulary)]

    @cached_property
    def _own_tagged(self) -> list[Example]:
        return [example for example in self._own if example.words.scopes or example.sentences.scopes or example.study]

    @cached_property
    def _trials(self) -> list[Example]:
        def current(example: Example) -> Example:
            concepts = {
                facet: frozenset(filter(None, map(self.vocabulary.current, ids)))
                for facet, ids in example.concepts.items()
            }
            return replace(example, concepts=concepts)

        public = map(current, self.corpora.concept_examples()) if self.corpora else ()
        return [*public, *(example for example in self._own if example.concepts)]

    def _check(self) -> None:
        resolve_device(self.device)
        if not (self.files or self.corpora):
            raise UsageError("Nothing to train on: name labelled files, or a folder with --corpora.")
        texts = len({example.text for example in self._trials})
        if 0 < texts < _FEWEST_TRIALS or (texts and not any(any(e.concepts.values()) for e in self._trials)):
            raise PicodexError(
                f"Training the selector needs at least {_FEWEST_TRIALS} different records with concepts."
            )
        if not texts and (self.plan.encoder or self.plan.selection or self.plan.vectors):
            raise UsageError("Another encoder or selector needs records with concept labels, or --corpora.")
        if not (self._own_tagged or self.corpora) and self.plan.coupling:
            raise UsageError("Another coupling needs records with span or sentence labels, or --corpora.")

    def _claim_output(self) -> None:
        """A folder is written to only if it is new, empty or this same training's."""
        texts = [
            (e.text, e.words, e.sentences, e.study, {f: sorted(ids) for f, ids in e.concepts.items()})
            for e in self._own
        ]
        description = msgspec.json.encode(
            {
                "plan": self.plan,
                "corpora": self.corpora is not None,
                "vocabulary": self.vocabulary.fingerprint,
                "labels": hashlib.sha256(repr(texts).encode(errors="replace")).hexdigest()[:16] if texts else None,
                "base": self._base and model_fingerprint(self._base),
            }
        )
        note = self.output / "recipe.json"
        try:
            self.output.mkdir(parents=True, exist_ok=True)
            if any(self.output.iterdir()) and not (note.is_file() and note.read_bytes() == description):
                raise UsageError(f"{self.output} holds other files or another training; name a new folder.")
        except OSError as error:
            raise PicodexError(f"{self.output} cannot be used as a model folder: {error.strerror}.") from error
        with replacing(note) as file:
            file.write(description)

    def _tagger(self) -> Tagger:
        plan, device = self.plan, resolve_device(self.device)
        base = Tagger.load(self._base).to(device) if self._base else None
        torch.manual_seed(plan.seed)
        tagger = base if base and not plan.encoder else self._new_tagger(base).to(device)
        learns = tagger is not base or bool(self._own_tagged)
        if not (learns or plan.coupling):
            return _with_filter(tagger, plan.filtered)

        self.progress("encoder: reading the examples")
        reader = Reader(tagger.keys, self.vocabulary)
        examples = [
            *(self.corpora.tagging_examples() if self.corpora else ()),
            *(self._own if base else self._own_tagged),
        ]
        taught = [lesson for example in examples for lesson in lessons(example, reader, self.vocabulary)]
        held_back = [lesson for lesson in taught if lesson.example.held_back]
        shown = [lesson for lesson in taught if not lesson.example.held_back] or taught
        if base and not self.corpora:
            shown = _completed_by(base, shown)
        if learns:
            usual = _ADJUSTING_EPOCHS if tagger is base else _TRANSFORMER_EPOCHS if plan.encoder else _ENCODER_EPOCHS
            pace = _ADJUSTING_PACE if tagger is base else 1
            fit_encoder(tagger, shown, plan.epochs or usual, plan.seed, self._stages, self.progress, pace)
        coupling = plan.coupling or tagger.settings.coupling
        self.progress(f"heads: {coupling}")
        tagger.heads = CachedStates(tagger, shown).fit_heads(coupling, plan.seed)
        tagger.settings = msgspec.structs.replace(tagger.settings, coupling=coupling)
        tagger.settings = calibrated(tagger, held_back, self.progress)
        return _with_filter(tagger, plan.filtered)

    def _new_tagger(self, base: Tagger | None) -> Tagger:
        settings = TaggerSettings(transformer=self.plan.encoder is not None)
        if self.plan.encoder:
            # The order of the keys is still needed, as a measure of how rare a word is.
            keys = (base or Tagger.load(model_folder(None))).keys
            return Tagger(settings, keys, TransformerWords(self.plan.encoder, settings.width))
        if self.corpora and not has_part(self._stages, "words"):
            self.progress("words: learning vectors")
            keys, domain = learn_domain_vectors(self.corpora.texts(), self.plan.seed)
            write_part(self._stages, "words", keys, {"vectors": word_table(domain, general_vectors(keys)).numpy()})
        keys, arrays = read_part(self._stages, "words", list[str])
        torch.manual_seed(self.plan.seed)
        return Tagger(settings, keys, WordTable(torch.from_numpy(arrays["vectors"]), settings.width))

    def _selector(self) -> None:
        if self._base and not self._trials:
            for name in ("memory.safetensors", "memory.json", "selector.safetensors", "selector.json"):
                with replacing(self.output / name) as file:
                    file.write((self._base / name).read_bytes())
            return
        self.progress("selector: gathering candidates")
        device = resolve_device(self.device)
        cards = Cards(self.vocabulary, device.type)
        tagger = Tagger.load(self.output).to(device)
        reader = Reader(tagger.keys, self.vocabulary)
        weak = self.corpora.weak_examples() if self.corpora else []
        memory, cases = gather_cases(read_clues(self._trials, reader, tagger), read_clues(weak, reader, tagger), cards)
        if all(case.is_weak for case in cases):
            raise PicodexError(f"No concept of {self.vocabulary.name} was found in the labelled records.")
        start = Chooser.load(self._base, tagger.settings.width, cards) if self._base and not self.corpora else None
        usual = start.selector.settings if start else SelectorSettings(members=MEMBERS)
        settings = msgspec.structs.replace(
            usual, selection=self.plan.selection or usual.selection, vectors=self.plan.vectors or usual.vectors
        )
        self.progress(f"selector: training {settings.selection} on {len(cases)} records")
        chooser = Fitting(cases, cards, settings, device, self.plan.seed, start).run(SELECTOR_EPOCHS, self.progress)
        memory.save(self.output)
        chooser.save(self.output)


def _with_filter(tagger: Tagger, filtered: bool | None) -> Tagger:
    if filtered is not None:
        tagger.settings = msgspec.structs.replace(tagger.settings, filtered=filtered)
    return tagger


def _completed_by(base: Tagger, taught: list[TrainingInstance]) -> list[TrainingInstance]:
    """Where a user marks nothing, the base model's beliefs stand in, so that other classes are not forgotten."""

    def completed(known: np.ndarray, logits: np.ndarray) -> np.ndarray:
        beliefs = np.stack([probability(logits), np.full_like(logits, _BASE_WEIGHT)])
        return np.where(known[1] > 0, known, beliefs).astype(np.float16)

    return [
        replace(
            lesson,
            words=completed(lesson.words, tagged.words),
            sentences=completed(lesson.sentences, tagged.sentences),
            study=completed(lesson.study, tagged.studies),
        )
        for lesson, tagged in zip(taught, base.tag_passages([lesson.passage for lesson in taught]), strict=True)
    ]

"""The whole recipe. Each stage leaves its result in the model folder, and a rerun starts after the last one done."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import torch

from picodex.atomic_files import replacing
from picodex.errors import PicodexError, UsageError
from picodex.selector.candidates.concept_features import ConceptTable
from picodex.selector.candidates.features import FEATURES
from picodex.selector.devices import resolve_device
from picodex.selector.selection.ensemble import Ensemble
from picodex.selector.settings import SelectorSettings, TaggerSettings, TrainingPlan
from picodex.selector.storage import has_part, model_fingerprint, model_folder, read_part, write_part
from picodex.selector.tagger.embeddings import TransformerWords, WordTable
from picodex.selector.tagger.model import Tagger
from picodex.selector.text.passages import Reader
from picodex.selector.training.calibration import calibrated
from picodex.selector.training.corpora import Corpora, title_key
from picodex.selector.training.distillation import completed_by
from picodex.selector.training.examples import Example
from picodex.selector.training.fit_heads import CachedStates
from picodex.selector.training.fit_selector import Fitting, gather_cases, read_features
from picodex.selector.training.fit_tagger import Progress, Schedule, fit_encoder
from picodex.selector.training.labelled import read_labelled
from picodex.selector.training.targets import TrainingInstance, training_instances
from picodex.selector.training.word_vectors import general_vectors, learn_domain_vectors, word_table
from picodex.vocabulary import Vocabulary

TEACHER = "FacebookAI/roberta-base"
SELECTOR = SelectorSettings(members=4, features=FEATURES)
SELECTOR_EPOCHS = 16

_TEACHING = Schedule("teacher", 3, 8000, 1e-3)
_DISTILLING = Schedule("encoder", 14, 20_000, 4e-3)
_FINE_TUNING = Schedule("encoder", 3, 2500, 2.5e-3)
_ADJUSTING = Schedule("encoder", 5, 2500, 5e-4)
_WIDTH, _TEACHER_WIDTH = 96, 192
_TUNED_WORDS = 14_000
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
        if self.plan.teacher and (self._base or self.plan.encoder):
            raise UsageError("A teacher is used only with --corpora, and without --base or --encoder.")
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

    @cached_property
    def _selector_trials(self) -> list[Example]:
        """A tagger that learns from the corpora directly needs arms too, so it takes every other trial."""
        return self._trials[::2] if self.corpora and self.plan.encoder else self._trials

    def _without_selector_trials(self, examples: Iterable[Example]) -> list[Example]:
        """The selector must learn from tags that are only as good as they will be on new text."""
        kept = {name for e in self._selector_trials if e.corpus for name in (e.id, title_key(e.text)) if name}
        return [example for example in examples if kept.isdisjoint((example.id, title_key(example.text)))]

    def _instances(self, examples: Iterable[Example], reader: Reader) -> list[TrainingInstance]:
        return [instance for e in examples for instance in training_instances(e, reader, self.vocabulary)]

    def _fit(self, tagger: Tagger, instances: Sequence[TrainingInstance], schedule: Schedule) -> None:
        schedule = schedule._replace(epochs=self.plan.epochs or schedule.epochs)
        fit_encoder(tagger, instances, schedule, self.plan.seed, self._stages, self.progress)

    def _tagger(self) -> Tagger:
        torch.manual_seed(self.plan.seed)
        tagger = (
            self._distilled(self.corpora) if self.corpora and not (self._base or self.plan.encoder) else self._tuned()
        )
        if self.plan.filtered is not None:
            tagger.settings = msgspec.structs.replace(tagger.settings, filtered=self.plan.filtered)
        return tagger

    def _tuned(self) -> Tagger:
        """The base model's tagger adjusted to the labels, or a transformer fine-tuned on them."""
        plan, device = self.plan, resolve_device(self.device)
        # A transformer still needs the order of the keys, as a measure of how rare a word is.
        tagger = base = Tagger.load(self._base or model_folder(None)).to(device)
        if plan.encoder:
            words = TransformerWords(plan.encoder, _WIDTH)
            tagger = Tagger(TaggerSettings(_WIDTH, transformer=True), base.keys, words).to(device)
        if not (plan.encoder or self._own_tagged or plan.coupling):
            return tagger
        self.progress("encoder: reading the examples")
        public = [*self.corpora.tagging_examples(), *self.corpora.concept_examples()] if self.corpora else []
        examples = [*self._without_selector_trials(public), *self._own]
        shown, held_back = _split(self._instances(examples, Reader(base.keys, self.vocabulary)))
        if not self.corpora:  # Or the classes that the labels leave out would be forgotten.
            shown = completed_by(base, shown, _BASE_WEIGHT)
        if plan.encoder or self._own_tagged:
            self._fit(tagger, shown, _FINE_TUNING if plan.encoder else _ADJUSTING)
        return self._with_heads(tagger, shown, held_back)

    def _distilled(self, corpora: Corpora) -> Tagger:
        """A transformer learns from every label, and a small tagger then learns from it on many more texts."""
        device = resolve_device(self.device)
        if not has_part(self._stages, "words"):
            self.progress("words: learning vectors")
            keys, domain = learn_domain_vectors(corpora.texts(), self.plan.seed, self._stages / "words.txt")
            write_part(self._stages, "words", keys, {"vectors": domain})
        keys, arrays, _ = read_part(self._stages, "words", list[str])
        self.progress("teacher: reading the examples")
        reader, public = Reader(keys, self.vocabulary), [*corpora.tagging_examples(), *corpora.concept_examples()]
        instances = self._instances([*public, *self._own_tagged], reader)

        self.progress("teacher: loading")
        general = TransformerWords(self.plan.teacher or TEACHER, _TEACHER_WIDTH)
        vectors = word_table(arrays["vectors"], general_vectors(keys, general))
        teacher = Tagger(TaggerSettings(_TEACHER_WIDTH, transformer=True), keys, general).to(device)
        self._fit(teacher, [instance for instance in instances if not instance.example.held_back], _TEACHING)

        self.progress("teacher: labelling")
        allowed = set(map(id, [*self._without_selector_trials(public), *self._own_tagged]))
        shown, held_back = _split([instance for instance in instances if id(instance.example) in allowed])
        others = self._instances(self._without_selector_trials(corpora.unlabelled_examples(public)), reader)
        # The teacher labels every class, so each text is now worth showing in every epoch.
        everything = [
            replace(one, example=replace(one.example, rate=max(one.example.rate, 1))) for one in shown + others
        ]
        torch.manual_seed(self.plan.seed)
        student = Tagger(TaggerSettings(_WIDTH), keys, WordTable(vectors, _WIDTH, _TUNED_WORDS)).to(device)
        self._fit(student, completed_by(teacher, everything, 1), _DISTILLING)
        return self._with_heads(student, shown, held_back)

    def _with_heads(self, tagger: Tagger, shown: list[TrainingInstance], held_back: list[TrainingInstance]) -> Tagger:
        coupling = self.plan.coupling or tagger.settings.coupling
        self.progress(f"heads: {coupling}")
        tagger.heads = CachedStates(tagger, shown).fit_heads(coupling, self.plan.seed)
        tagger.settings = msgspec.structs.replace(calibrated(tagger, held_back, self.progress), coupling=coupling)
        return tagger

    def _selector(self) -> None:
        if self._base and not self._trials:
            for name in ("memory.safetensors", "memory.json", "selector.safetensors", "selector.json"):
                with replacing(self.output / name) as file:
                    file.write((self._base / name).read_bytes())
            return
        self.progress("selector: gathering candidates")
        device = resolve_device(self.device)
        table = ConceptTable(self.vocabulary)
        tagger = Tagger.load(self.output).to(device)
        reader = Reader(tagger.keys, self.vocabulary)
        memory, cases = gather_cases(read_features(self._selector_trials, reader, tagger), table)
        if not cases:
            raise PicodexError(f"No concept of {self.vocabulary.name} was found in the labelled records.")
        adjusts = self._base and not self.corpora and not self.plan.encoder
        start = Ensemble.load(self._base, tagger.settings.width, table) if self._base and adjusts else None
        usual = start.selector.settings if start else SELECTOR
        settings = msgspec.structs.replace(
            usual, selection=self.plan.selection or usual.selection, vectors=self.plan.vectors or usual.vectors
        )
        self.progress(f"selector: training {settings.selection} on {len(cases)} records")
        ensemble = Fitting(cases, table, settings, device, self.plan.seed, start).run(SELECTOR_EPOCHS, self.progress)
        memory.save(self.output)
        ensemble.save(self.output)


def _split(instances: list[TrainingInstance]) -> tuple[list[TrainingInstance], list[TrainingInstance]]:
    """Those to learn from, and those held back to choose thresholds on."""
    shown = [instance for instance in instances if not instance.example.held_back]
    return shown or instances, [instance for instance in instances if instance.example.held_back]

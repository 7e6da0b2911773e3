"""Miniature trainings on invented labels."""

import gzip
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from msgspec.structs import astuple

from picodex.api.evaluation import evaluate
from picodex.api.models import load_annotator, train
from picodex.errors import PicodexError, UsageError
from picodex.records import Record
from picodex.selector import model_fingerprint
from picodex.selector.settings import SPAN_LABELS, WORD_CLASSES, ConceptVectors, Coupling, Selection, TrainingPlan
from picodex.selector.storage import BUNDLED
from picodex.selector.tagger.batches import Batch
from picodex.selector.tagger.model import Tagger
from picodex.selector.training.corpora import Corpora
from picodex.selector.training.examples import Example
from picodex.selector.training.labelled import read_labelled
from picodex.selector.training.recipe import Recipe
from picodex.selector.training.targets import training_instances
from picodex.selector.training.trial_labels import mark_phrases
from picodex.vocabulary import Vocabulary

TRIALS = [("Gout", "Colchicine"), ("Asthma", "Budesonide"), ("Psoriasis", "Methotrexate"), ("Malaria", "Quinine")]
CONCEPTS = ("population", "intervention", "outcome")


def labelled_row(condition, drug, size):
    """By a convention of their own, these labels call "zest" Happiness."""
    title, abstract = f"{drug} for {condition}", f"We randomised {size} adults with {condition} to {drug}. Zest rose."
    zest = len(title) + 2 + abstract.index("Zest")
    return {
        "title": title,
        "abstract": abstract,
        "is_rct": True,
        "population": [condition],
        "intervention": [drug],
        "outcome": ["Happiness"],
        "spans": [{"start": zest, "end": zest + 4, "label": "outcome"}],
        "sentences": [{"start": zest, "end": zest + 10, "labels": ["result"]}],
    }


def write(path, rows, *without):
    kept = ({key: value for key, value in row.items() if key not in without} for row in rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in kept))
    return path


@pytest.fixture
def rows():
    return [labelled_row(*trial, size) for trial in TRIALS for size in (20, 31)]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.mark.parametrize("selection", list(Selection))
def test_every_selector_trains_loads_and_learns_a_new_convention(tmp_path, rows, selection):
    labels = write(tmp_path / "labels.jsonl", rows, "spans", "sentences", "is_rct")
    vectors = ConceptVectors.RANDOM if selection == Selection.INDEPENDENT else None
    train(tmp_path / "model", [labels], plan=TrainingPlan(selection=selection, vectors=vectors))
    annotator = load_annotator(tmp_path / "model")
    (found,) = annotator.annotate(
        [Record("1", "Aspirin for Migraine", "We randomised 50 adults to Aspirin. Zest rose.")]
    )
    assert annotator.ensemble.selector.settings.selection == selection
    assert [concepts[0].name for concepts in found.concepts.values()] == ["Migraine Disorders", "Aspirin", "Happiness"]
    assert astuple(found.triplets[0])[:3] == ("D008881", "D001241", "D006240")
    assert {file.suffix for file in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("coupling", list(Coupling))
def test_every_coupling_trains_and_forgets_no_class_that_the_labels_leave_out(tmp_path, rows, trial, coupling):
    labels = write(tmp_path / "labels.jsonl", rows, *CONCEPTS)
    train(tmp_path / "model", [labels], plan=TrainingPlan(coupling=coupling, filtered=True, epochs=2))
    annotator = load_annotator(tmp_path / "model")
    assert (annotator.tagger.settings.coupling, annotator.tagger.settings.filtered) == (coupling, True)
    assert {span.label for span in annotator.annotate([trial])[0].spans} == set(SPAN_LABELS)


def test_a_stopped_training_resumes_and_ends_as_an_unbroken_one(tmp_path, rows):
    labels, plan, said = write(tmp_path / "labels.jsonl", rows, *CONCEPTS), TrainingPlan(epochs=2, seed=7), []

    def stop(message):
        if "epoch 1" in message:
            raise KeyboardInterrupt

    train(tmp_path / "whole", [labels], plan=plan)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped", [labels], plan=plan, on_progress=stop)
    with pytest.raises(UsageError, match="another training"):
        train(tmp_path / "stopped", [labels], plan=TrainingPlan(epochs=2, seed=8))
    train(tmp_path / "stopped", [labels], plan=plan, on_progress=said.append)
    assert not any("epoch 1" in message for message in said)
    assert model_fingerprint(tmp_path / "stopped") == model_fingerprint(tmp_path / "whole") != model_fingerprint(None)


@pytest.fixture
def bert(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrstuvwxyz"]
    pieces += [f"##{letter}" for letter in pieces[5:]]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=34, **sizes)).save_pretrained(
        tmp_path / "bert"
    )
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(tmp_path / "bert")
    return tmp_path / "bert"


def test_a_transformer_can_be_the_encoder_and_travels_in_the_model_folder(tmp_path, rows, bert):
    labels = write(tmp_path / "labels.jsonl", rows)
    train(tmp_path / "model", [labels], plan=TrainingPlan(encoder=str(bert), epochs=25))
    shutil.rmtree(bert)
    found = evaluate([labels], tmp_path / "model")
    assert found.spans["outcome"].f1 > 0.8  # The word lies past the transformer's first window.


class InventedCorpora(Corpora):
    """Only the teacher is shown the labels, since these are the selector's trials too."""

    def __init__(self, trials):
        self.trials = [replace(trial, id=f"trial {n}", corpus="invented", rate=3) for n, trial in enumerate(trials)]

    def texts(self):
        return [trial.text for trial in self.trials] * 8

    def concept_examples(self):
        return self.trials

    def tagging_examples(self):
        return []

    def unlabelled_examples(self, labelled):
        rows = [labelled_row(*trial, size) for trial in TRIALS for size in (44, 57)]
        return [Example("", f"{row['title']}\n\n{row['abstract']}", len(row["title"])) for row in rows]


def test_a_student_learns_from_its_teacher_what_no_label_told_it(tmp_path, rows, bert):
    labels, vocabulary = write(tmp_path / "labels.jsonl", rows), Vocabulary.bundled()
    corpora, plan = InventedCorpora(read_labelled(labels, vocabulary)), TrainingPlan(teacher=str(bert), epochs=20)
    Recipe(tmp_path / "model", [], corpora, None, plan, vocabulary, "cpu", lambda _: None).run()
    assert not load_annotator(tmp_path / "model").tagger.settings.transformer
    assert evaluate([labels], tmp_path / "model").spans["outcome"].f1 > 0.8


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_model_trained_on_a_gpu_runs_on_a_cpu(tmp_path, rows):
    labels = write(tmp_path / "labels.jsonl", rows)
    train(tmp_path / "model", [labels], device="cuda")
    assert evaluate([labels], tmp_path / "model", device="cpu").concepts["intervention"].f1 > 0.9


def test_packed_passages_do_not_see_each_other(annotator, trial):
    passages = [annotator.reader.read(text, 0).passages[0] for text in (trial.text, "Gout.", trial.title)]
    tagger = Tagger.load(BUNDLED)
    with torch.no_grad():
        packed = tagger(Batch.of(passages, tagger.device))[0]
    alone = list(tagger.tag_passages(passages))
    for level in ("words", "sentences", "studies"):
        np.testing.assert_allclose(
            getattr(packed, level), np.concatenate([getattr(t, level) for t in alone]), atol=1e-3
        )


def test_a_class_that_a_file_never_marks_is_unknown_and_not_absent(tmp_path, rows, annotator):
    rows[1]["span_labels"], rows[2]["spans"] = ["sex"], None
    examples = read_labelled(write(tmp_path / "labels.jsonl", rows[:3]), Vocabulary.bundled())
    weights = [
        next(training_instances(example, annotator.reader, Vocabulary.bundled())).words[1] for example in examples
    ]
    assert [{WORD_CLASSES[n] for n in np.flatnonzero(w.any(0))} for w in weights] == [
        {"outcome"},
        {"outcome", "sex"},
        set(),
    ]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"population": ["D99999999"]}, "'D99999999' is neither an id nor a name"),
        ({"population": "D001249"}, "Expected `array"),
        ({"spans": [{"start": 5, "end": 900, "label": "sex"}]}, "5 to 900 is not inside"),
        ({"spans": [{"start": 0, "end": 3, "label": "colour"}]}, "'colour' is not one of"),
        ({"sentences": [{"start": 0, "end": 3, "labels": ["aim"]}]}, "'aim' is not one of"),
        ({"populaton": ["Gout"]}, "write 'population'"),
        ({"title": " ", "abstract": None}, "no title"),
    ],
)
def test_a_bad_label_is_refused_with_file_and_line_before_anything_is_written(tmp_path, rows, change, reason):
    labels = write(tmp_path / "labels.jsonl", [rows[0], rows[1] | change])
    with pytest.raises(PicodexError, match=rf"labels\.jsonl, line 2: .*{reason}"):
        train(tmp_path / "model", [labels])
    assert not (tmp_path / "model").exists()


def test_labels_saved_by_other_programs_read_the_same(tmp_path, rows):
    plain, vocabulary = write(tmp_path / "plain.jsonl", rows), Vocabulary.bundled()
    (tmp_path / "saved").write_bytes(gzip.compress(plain.read_text().replace("\n", "\r\n\r\n").encode("utf-16")))
    assert read_labelled(tmp_path / "saved", vocabulary) == read_labelled(plain, vocabulary)


def test_a_folder_with_other_files_is_never_written_to(tmp_path, rows):
    labels = write(tmp_path / "labels.jsonl", rows)
    with pytest.raises(UsageError, match="holds other files"):
        train(tmp_path, [labels])
    assert list(tmp_path.iterdir()) == [labels]


def test_no_dev_or_test_record_is_among_the_examples(corpora):
    reserved = set((corpora / "labelled/test_pmids.txt").read_text().split())
    for name in ("ebm_nlp", "pico_concepts", "nicta_piboso", "study_type", "pico_corpus", "ctro"):
        with gzip.open(corpora / "labelled" / name / "dev.jsonl.gz") as lines:
            reserved |= {json.loads(line)["pmid"] for line in lines}
    public = Corpora(corpora)
    trials, tagged = (
        {example.id for example in part} for part in (public.concept_examples(), public.tagging_examples())
    )
    assert len(trials) > 2300
    assert len(tagged) > 15_000
    unlabelled = {example.id for example in public.unlabelled_examples([])}
    assert not (trials | tagged | unlabelled) & reserved


def test_every_use_of_an_arms_name_is_marked_and_the_longer_name_wins():
    example = Example("1", "Home exercise (HE) or no home exercise: HE helped, he said.", 0)
    mark_phrases(example, {"tested_arm": ["home exercise"], "comparator_arm": ["no home exercise"]}, 1)
    assert sorted((mark.start, example.text[mark.start : mark.end], mark.label) for mark in example.words.found) == [
        (0, "Home exercise", "tested_arm"),
        (15, "HE", "tested_arm"),
        (22, "no home exercise", "comparator_arm"),
        (40, "HE", "tested_arm"),
    ]

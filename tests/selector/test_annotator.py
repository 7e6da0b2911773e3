"""The bundled model on invented records. Its quality is measured in benchmarks/; these hold what must not break."""

import shutil
import subprocess
import sys

import msgspec
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from picodex.annotations import Design, Facet, Sex, Traits
from picodex.errors import PicodexError, UsageError
from picodex.records import Kind, Record, Registration
from picodex.selector import Annotator, model_fingerprint
from picodex.selector.devices import prefers_bfloat16, resolve_device
from picodex.selector.settings import SENTENCE_LABELS, SPAN_LABELS
from picodex.selector.storage import BUNDLED

PIECES = "gout aspirin without excluded were men aged 18 65 to years ( ) . , - % ² \ud800 é 𝛼 \n \n\n hundred and"
texts = st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=6), max_size=40).map(" ".join)


def names(annotation, facet):
    return {concept.name for concept in annotation.concepts[facet]}


def marked(record, marks, label):
    found = (mark for mark in marks if label in getattr(mark, "labels", [getattr(mark, "label", "")]))
    return " | ".join(record.text[mark.start : mark.end] for mark in found)


def assert_alike(one, other, within=2e-3):
    """Equal but for float rounding, which depends on the batch."""
    assert (one.spans, one.sentences, one.traits, one.mentions) == (
        other.spans,
        other.sentences,
        other.traits,
        other.mentions,
    )
    assert one.trial_probability == pytest.approx(other.trial_probability, abs=within / 10)
    for facet in Facet:
        scores = [{concept.id: concept.score for concept in found.concepts[facet]} for found in (one, other)]
        assert scores[0] == pytest.approx(scores[1], abs=within)


@pytest.fixture(scope="module")
def found(annotator, trial):
    return annotator.annotate([trial])[0]


@pytest.mark.skipif(not prefers_bfloat16(torch.device("cpu")), reason="This CPU has no bfloat16.")
def test_bfloat16_finds_what_full_precision_does(found, trial, monkeypatch):
    monkeypatch.setenv("PICODEX_FULL_PRECISION", "1")
    exact = Annotator.load()
    assert {weight.dtype for weight in exact.tagger.parameters()} == {torch.float32}
    assert_alike(found, exact.annotate([trial])[0], within=0.01)


def test_concepts_take_their_roles(found):
    assert "Heart Failure" in names(found, "population")
    assert names(found, "intervention") == {"Bisoprolol", "Placebos"}
    assert names(found, "outcome") >= {"Mortality", "Quality of Life", "Heart Rate"}
    assert found.trial_probability > 0.9


def test_background_denied_and_excluded_conditions_are_mentions_in_no_facet(found, annotator):
    selected = {name for facet in Facet for name in names(found, facet)}
    assert not selected & {"Stroke", "Dementia", "Epilepsy"}
    assert set(map(annotator.table.vocabulary.name_of, found.mentions)) >= {"Stroke", "Dementia", "Epilepsy"}


def test_a_concept_has_its_supporting_spans_and_triplets_join_selected_concepts(found, trial):
    (drug,) = (concept for concept in found.concepts["intervention"] if concept.name == "Bisoprolol")
    assert [trial.text[start:end].lower() for start, end in drug.spans] == ["bisoprolol"] * 5
    assert found.triplets
    for triplet in found.triplets:
        for facet in Facet:
            assert getattr(triplet, facet) in {concept.id for concept in found.concepts[facet]}


def test_keywords_sentences_and_traits(found, trial):
    keywords = {"sex": "women", "race": "Japanese", "age": "65", "sample_size": "412", "study_design": "double-blind"}
    for label, word in keywords.items():
        assert word in marked(trial, found.spans, label)
    sentences = {
        "research_goal": "To determine",
        "patient": "We enrolled",
        "result": "was lower",
        "study_design": "We did",
    }
    for label, words in sentences.items():
        assert words in marked(trial, found.sentences, label)
    assert found.traits == Traits(Design.RANDOMISED_TRIAL, Sex.FEMALE, 65, 90, 412)


def test_one_concept_takes_different_roles_in_different_trials(annotate):
    treated = annotate("Sertraline for adults with hypertension and depression: a randomised trial")
    prevented = annotate(
        "Calcium in pregnancy: a randomised trial",
        "We randomised 300 pregnant women to calcium or placebo. The main outcome was incident hypertension.",
    )
    assert "Hypertension" in names(treated, "population") - names(treated, "outcome")
    assert "Hypertension" in names(prevented, "outcome") - names(prevented, "population")


def test_a_title_alone_gives_concepts_and_a_sensible_probability(annotate):
    trial = annotate("Cefazolin versus vancomycin in cellulitis: a randomised controlled trial")
    assert names(trial, "intervention") == {"Cefazolin", "Vancomycin"}
    assert names(trial, "population") == {"Cellulitis"}
    assert trial.trial_probability > 0.8
    assert annotate("Crystal structure of a yeast ribosomal protein").trial_probability < 0.05


def test_a_long_text_is_tagged_to_its_end(annotator, trial):
    filler = "The samples were stored and later sent to the laboratory for analysis. " * 2000
    record = msgspec.structs.replace(
        trial, full_text=f"{filler}Patients were randomised to receive warfarin or placebo."
    )
    (found,) = annotator.annotate([record])
    assert found.sentences[-1].end == len(record.text)
    assert "warfarin" in marked(record, found.spans, "intervention")
    assert "Bisoprolol" in names(found, "intervention")


def test_a_registration_is_taken_at_its_word(annotate):
    registration = Registration(
        conditions=("Gout", "Kidney stones without diabetes mellitus"),
        interventions=("Allopurinol 300 mg tablets",),
        outcomes=("Change in blood pressure in patients on aspirin",),
        design="randomized, parallel",
        sex="male",
        min_age=18,
        enrollment=80,
    )
    found = annotate("The INVENTED study", kind=Kind.REGISTRATION, registration=registration)
    assert names(found, "population") == {"Gout", "Kidney Calculi"}
    assert names(found, "intervention") == {"Allopurinol"}
    assert names(found, "outcome") == {"Blood Pressure"}
    assert astuple(found.triplets[0])[:3] == ("D006073", "D000493", "D001794")
    assert "D006073" in found.mentions
    assert found.traits == Traits(Design.RANDOMISED_TRIAL, Sex.MALE, 18, None, 80)


@given(texts, texts)
def test_any_text_gets_a_well_formed_annotation_whatever_is_beside_it(annotator, trial, title, abstract):
    record = Record("1", title, abstract)
    (found,) = annotator.annotate([record])
    assert_alike(annotator.annotate([trial, record, record, Record("empty"), trial])[2], found)
    assert 0 <= found.trial_probability <= 1
    assert list(found.concepts) == list(Facet)
    places = [(mark.start, mark.end) for mark in (*found.spans, *found.sentences)]
    places += [place for concepts in found.concepts.values() for concept in concepts for place in concept.spans]
    assert all(0 <= start < end <= len(record.text) for start, end in places)
    assert all(span.label in SPAN_LABELS for span in found.spans)
    assert all(set(sentence.labels) <= set(SENTENCE_LABELS) for sentence in found.sentences)
    assert "".join("".join(record.text[s.start : s.end].split()) for s in found.sentences) == "".join(
        record.text.split()
    )


def test_a_fresh_annotator_agrees_with_a_used_one(found, trial):
    assert Annotator.load().annotate([trial]) == [found]


def test_the_tagger_runs_in_half_precision_as_on_a_gpu(annotator, trial):
    documents = [annotator.reader.read(trial.text, len(trial.title))] * 2
    with torch.autocast("cpu", torch.float16):
        halved, _ = annotator.tagger.tag(documents)
    assert halved.words == pytest.approx(next(annotator.tagger.tag(documents)).words, abs=0.1)


def test_the_fingerprint_follows_the_weights_and_needs_no_torch(tmp_path):
    copy = shutil.copytree(BUNDLED, tmp_path / "copy")
    code = "import sys; from picodex.selector import model_fingerprint as f; print(f(None), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        model_fingerprint(copy),
        "False",
    ]
    (copy / "selector.safetensors").write_bytes(b"cut off")
    assert model_fingerprint(copy) != model_fingerprint(None)
    with pytest.raises(PicodexError, match=r"selector .* is damaged"):
        Annotator.load(copy)
    (copy / "tagger.json").write_text('{"format": 3}')
    with pytest.raises(PicodexError, match="newer picodex"):
        Annotator.load(copy)
    with pytest.raises(PicodexError, match="not a finished model"):
        Annotator.load(tmp_path)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused_and_auto_falls_back():
    assert resolve_device("auto").type == "cpu"
    with pytest.raises(UsageError, match="--device cpu"):
        Annotator.load(device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_agrees_with_the_cpu(found, trial):
    for on_gpu in Annotator.load(device="cuda").annotate([trial, Record("empty"), trial])[::2]:
        assert on_gpu.trial_probability == pytest.approx(found.trial_probability, abs=0.01)
        assert on_gpu.traits == found.traits
        for facet in Facet:
            assert names(on_gpu, facet) >= {concept.name for concept in found.concepts[facet] if concept.score > 0.6}

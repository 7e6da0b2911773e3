import json

import pytest

from picodex.annotations import Annotation, Facet, Selected, Sentence, Span, Traits
from picodex.api.evaluation import evaluate, score
from picodex.errors import PicodexError, UsageError
from picodex.selector.training.labelled import read_labelled
from picodex.vocabulary import Vocabulary

ASTHMA, BRONCHIAL_DISEASES, GOUT = "D001249", "D001982", "D006073"


def test_scores_count_only_what_was_labelled(tmp_path):
    invented = {
        "text": "Title\n\nTen wheezy men. They improved.",
        "population": [ASTHMA],
        "outcome": None,
        "spans": [{"start": 7, "end": 22, "label": "P"}],
        "sentences": [{"start": 7, "end": 22, "labels": ["patient"]}, {"start": 23, "end": 37, "labels": []}],
        "is_rct": True,
    }
    (tmp_path / "labels.jsonl").write_text(json.dumps(invented))
    concepts = {facet: (Selected(BRONCHIAL_DISEASES, "", 1, ()), Selected(GOUT, "", 1, ())) for facet in Facet}
    spans, sentences = (Span(11, 21, "population"), Span(18, 21, "sex")), (Sentence(7, 37, ("patient", "result")),)
    vocabulary = Vocabulary.bundled()
    examples = read_labelled(tmp_path / "labels.jsonl", vocabulary)
    found = score(examples, [Annotation(0.8, concepts, (), spans, sentences, Traits(), {})], vocabulary, 1)

    def figures(level):
        return {label: pytest.approx((scores.precision, scores.recall)) for label, scores in level.items()}

    assert figures(found.concepts) == {"population": (0, 0)}
    assert figures(found.concepts_within_hops) == {"population": (1 / 2, 1)}
    assert figures(found.spans) == {"population": (1, 2 / 3)}
    assert figures(found.sentences) == {"patient": (1 / 2, 1)}
    assert found.trials.brier == pytest.approx(0.04)


def test_a_file_without_labels_or_a_wrong_distance_is_refused(tmp_path):
    (tmp_path / "plain.jsonl").write_text('{"title": "Invented"}')
    with pytest.raises(PicodexError, match="has no labels"):
        evaluate([tmp_path / "plain.jsonl"])
    with pytest.raises(UsageError, match="Hops"):
        evaluate([tmp_path / "plain.jsonl"], hops=-1)


def test_the_bundled_model_keeps_its_quality_on_real_labels(corpora):
    found = evaluate([corpora / "labelled/pico_concepts/dev.jsonl.gz"], hops=0).concepts
    assert found["population"].f1 > 0.74
    assert found["intervention"].f1 > 0.76
    assert found["outcome"].f1 > 0.51

import json

import msgspec
import pytest
from typer.testing import CliRunner

from picodex.annotations import Annotation, Sentence, Span, Traits
from picodex.commands.models import app
from picodex.commands.render.highlights import marked


@pytest.fixture
def records(tmp_path, trial):
    path = tmp_path / "records.jsonl"
    path.write_bytes(
        msgspec.json.encode(trial) + b'\n{"id": broken\n{"id": "2", "title": "[red]Gout[/red] \\u001b[2J"}\n'
    )
    return path


def test_annotate_writes_a_line_for_each_good_record_and_reports_the_bad_one(run, records, trial, annotator):
    done = run("annotate", records, "--format", "jsonl")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, second["id"]) == (3, "2")
    assert "records.jsonl, line 2" in done.stderr
    assert (first["id"], first["text"]) == (trial.id, trial.text)
    assert msgspec.convert(first, Annotation).spans == annotator.annotate([trial])[0].spans


def test_annotate_shows_people_the_text_as_it_is(records):
    shown = CliRunner().invoke(app, ["annotate", str(records)]).stdout
    assert "[red]Gout[/red]" in shown
    assert "\x1b" not in shown
    assert "Heart Failure" in shown
    rows = {" ".join(line.split()).lower() for line in shown.splitlines()}
    assert rows >= {"comparator arms placebo", "blinding double-blind", "primary outcome all-cause mortality"}


def test_marking_colours_keywords_and_tags_key_sentences():
    text = "Title\n\nTen men took part. Nothing else."
    sentences = (Sentence(0, 5, ()), Sentence(7, 25, ("patient", "result")), Sentence(26, 39, ()))
    shown = marked(text, Annotation(1, {}, (), (Span(11, 14, "sex"),), sentences, Traits(), {}))
    assert shown.plain.startswith("Title\n\n[PR] Ten men took part. Nothing else.\n\nWords: population")
    styled = {(shown.plain[span.start : span.end], str(span.style)) for span in shown.spans}
    assert styled >= {("men", "bold red"), ("sex", "bold red"), ("Nothing else.", "dim")}
    assert marked("", Annotation(0, {}, (), (), (), Traits(), {})).plain.startswith("\n\nWords")


def test_train_then_evaluate(tmp_path):
    labels, model = tmp_path / "labels.jsonl", str(tmp_path / "model")
    rows = [{"title": f"Aspirin in patients with {name}", "population": [name]} for name in ("Gout", "Asthma")]
    labels.write_text("\n".join(map(json.dumps, rows)))
    assert CliRunner().invoke(app, ["train", str(labels), "--output", model]).exit_code == 0
    scored = CliRunner().invoke(app, ["evaluate", str(labels), "--model", model, "--format", "json"])
    assert json.loads(scored.stdout)["concepts"] == {
        "population": {"precision": 1, "recall": 1, "f1": 1, "predicted": 2, "relevant": 2}
    }
    assert "within 1 hops" in CliRunner().invoke(app, ["evaluate", str(labels), "--hops", "1"]).stdout

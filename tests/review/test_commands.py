import json

import pytest
from typer.testing import CliRunner

from picodex.cli import app


@pytest.fixture
def screen(shelf):
    def run(*arguments, keys=None):
        places = ["--index", str(shelf.location), "--folder", str(shelf.saved.folder)]
        return CliRunner().invoke(app, ["screen", *map(str, arguments), *places], input=keys)

    return run


def test_single_keys_decide_give_reasons_and_undo(shelf, screen, monkeypatch):
    assert "need a terminal" in str(screen("review").exception)
    monkeypatch.setattr("picodex.commands.screen._has_keyboard", lambda: True)
    screen("setup", "review", "--criteria", "[bold]Children", "--reason", "Adults")
    shown = screen("review", "--reviewer", "Ana", keys="ixez1rToo small\nuq").stdout
    said = [(vote.decision, vote.reason) for vote in shelf.review.votes("Ana")]
    assert said == [("include", ""), ("exclude", "Adults"), ("exclude", "Too small"), ("unsure", "")]
    assert "Criteria: [bold]Children" in shown and "1 included, 2 excluded, 1 unsure" in shown


def test_a_script_decides_and_learns_what_could_not_be_placed(shelf, screen):
    first = json.loads(screen("next", "review", "--limit", 1, "--format", "jsonl").stdout)["id"]
    screen("decide", "review", first, "exclude", "--reason", "Adults")
    assert json.loads(screen("history", "review", "--format", "jsonl").stdout)["reason"] == "Adults"
    screen("undo", "review")
    known = shelf.file("known.ris", "TY  - JOUR\nTI  - An invented paper that nobody indexed\nER  - \n")
    imported = screen("import", "review", known, "--as", "include")
    assert imported.exit_code == 3 and "nobody indexed" in imported.stderr
    assert json.loads(screen("status", "review", "--format", "json").stdout)["abstract"]["undecided"] == 5


def test_a_named_reviewer_exports_everyones_decisions_and_is_told_whose_counts_they_see(shelf, screen, monkeypatch):
    shelf.review.decide("a", "include", reviewer="Ana")
    shelf.review.decide("b", "include", reviewer="Bo")
    monkeypatch.setenv("PICODEX_REVIEWER", "Ana")
    assert len(screen("export", "review").stdout.splitlines()) == 2
    assert json.loads(screen("export", "review", "--seen-by", "Ana").stdout)["id"] == "a"
    assert "your own" in screen("status", "review").stdout and not shelf.review.status().is_own


def test_updates_are_taken_back_one_by_one(shelf, screen):
    def previous_after(*options):
        screen("update", "review", *options)
        return shelf.review.flow().previous_reports

    seen = []
    for name, steps in {"a": [()], "b": [(), ("--undo",)], "c": [(), ("--undo",), ("--undo",)]}.items():
        shelf.review.decide(name, "include", "full-text")
        seen += [previous_after(*options) for options in steps]
    assert seen == [1, 2, 1, 3, 1, 0]
    assert "No update" in str(screen("update", "review", "--undo").exception)

import re

import pytest

from picodex.api.search import open_index
from picodex.api.strategies import check_strategy, run_strategy, suggest_strategy
from picodex.errors import UsageError
from picodex.query.question import Question
from picodex.strategy.tree import Syntax
from tests.locations import fresh_location
from tests.strategy import shelf

ASKED = Question(question="ACE inhibitors for oesophageal tumours")
FOUND = {
    "words": "ACE inhibitors in oesophageal tumours, a randomized trial",
    "american": "An ACE inhibitor in esophageal tumor",
    "member": "Enalapril for tumors of the esophagus",
    "synonym": "Angiotensin-converting enzyme inhibitors and esophageal cancer",
}


@pytest.fixture(scope="module", params=["folder", "server"])
def trials(request, tmp_path_factory):
    entries = [
        *(shelf.record(name, title) for name, title in FOUND.items()),
        shelf.record(
            "indexed", "Invented", mesh="Esophageal Neoplasms; Captopril; Angiotensin-Converting Enzyme Inhibitors"
        ),
        shelf.record("rats", "Captopril in esophageal tumors", mesh="Animals; Rats"),
        shelf.record("odd", "Enalapril for a growth in the gullet"),
        shelf.record("other", "Surgery for esophageal cancer"),
    ]
    with fresh_location(request.param, tmp_path_factory.mktemp("trials")) as location:
        shelf.write(location, entries)
        with open_index(location) as index:
            yield index


@pytest.mark.parametrize("syntax", Syntax)
def test_a_draft_has_headings_synonyms_spellings_and_members(trials, syntax):
    draft = suggest_strategy(trials, ASKED, syntax)
    result = run_strategy(trials, draft.text)
    assert (result.syntax, result.ids, draft.count) == (syntax, sorted([*FOUND, "indexed"]), 5)
    faults = {"orphan", "unknown-heading", "mixed-operators", "short-stem", "risky-not", "unexploded"}
    assert not faults & {finding.code for finding in check_strategy(trials, draft.text).findings}


def test_a_draft_is_widened_until_it_finds_its_seeds(trials):
    draft = suggest_strategy(trials, ASKED, seeds=["odd", "rats", "404"])
    assert {"odd", "rats"} <= set(run_strategy(trials, draft.text).ids)
    assert (draft.recall.share, draft.recall.absent) == (1, ("404",))
    assert any("for the seed odd" in note for note in draft.notes)


def test_the_trial_filter_is_only_the_last_line(trials):
    plain, filtered = (suggest_strategy(trials, ASKED, "pubmed", trial_filter=name) for name in (None, "sensitive"))
    assert filtered.text.startswith(plain.text)
    assert run_strategy(trials, filtered.text).ids == ["words"]
    with pytest.raises(UsageError, match="choose from"):
        suggest_strategy(trials, ASKED, trial_filter="best")


def test_a_small_result_is_loosened_no_further_than_asked(trials):
    assert [suggest_strategy(trials, ASKED, widen_to=most).count for most in (0, 6, 7, 100)] == [5, 5, 6, 7]


@pytest.mark.parametrize("syntax", Syntax)
def test_a_looser_combination_is_labelled_and_says_how_to_ask_for_it(trials, syntax):
    draft = suggest_strategy(trials, ASKED, syntax)
    (widen_to,) = re.findall(r"^// Looser.*--widen-to (\d+)", draft.text, re.MULTILINE)
    assert suggest_strategy(trials, ASKED, syntax, widen_to=int(widen_to)).count > draft.count

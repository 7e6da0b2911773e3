"""Records that say the same in other words. All of them are invented."""

import shutil

import pytest
from msgspec.structs import replace

from picodex.api.search import open_index
from picodex.api.strategies import run_strategy, suggest_strategy
from picodex.engine import open_engine
from picodex.engine.plan import EVERYTHING
from picodex.query.hits import Basis
from picodex.query.nearest import nearest
from picodex.query.question import Question
from picodex.schema.catalogue import describe
from picodex.schema.documents import DocumentBuilder
from picodex.vectors import record_index
from picodex.vectors.records import encode
from picodex.vocabulary import Vocabulary
from tests.locations import fresh_location
from tests.query.conftest import entry

ASKED = Question(population="depression", intervention="talking psychotherapy")
ENTRIES = [
    entry("said", "Talking psychotherapy for depression", "depression", "Talking psychotherapy", year=2020),
    entry("other-1", "Psychodynamic counselling for depression", "depression", "Psychodynamic counselling", year=2020),
    entry("other-2", "Brief psychodynamic sessions in depression", "depression", "psychodynamic sessions", year=1990),
    entry("sertraline", "Sertraline for depression", "depression", "Sertraline"),
    entry("paroxetine", "Paroxetine for depression", "depression", "Paroxetine"),
    entry("reverse", "Rituximab for non-Hodgkin lymphoma", "non-Hodgkin lymphoma", "Rituximab"),
    entry("malaria", "Artesunate for malaria", "malaria", "Artesunate"),
    entry("crohn", "Budesonide for Crohn's disease", "Crohn's disease", "Budesonide"),
    entry("hip", "Cemented stems after hip fracture", "hip fracture", "Cemented stems"),
]


def write(location, entries, first=1):
    engine, builder = open_engine(location), DocumentBuilder(Vocabulary.bundled())
    with engine.writer() as writer:
        if first == 1:
            describe(writer, Vocabulary.bundled(), "written-out")
        writer.put(builder.document(replace(made, sequence=n)) for n, made in enumerate(entries, first))
        writer.commit()
    engine.close()


@pytest.fixture(scope="module", params=["folder", "server"])
def index(request, tmp_path_factory):
    with fresh_location(request.param, tmp_path_factory.mktemp("likely")) as location:
        write(location, ENTRIES)
        with open_index(location) as opened:
            yield opened


def likely(index, question):
    return {hit.id for hit in index.search_all(question) if hit.match == "likely"}


def test_the_whole_result_has_the_likely_matches_unless_they_are_left_out(index):
    assert {"other-1", "other-2"} <= likely(index, ASKED) <= {"other-1", "other-2", "sertraline", "paroxetine"}
    account = index.search(ASKED).account
    assert (account.total, account.likely) == (len(list(index.search_all(ASKED))), len(likely(index, ASKED)))
    assert index.why_not(ASKED, "other-1").found
    for without in ({"likely": False}, {"strict": True}, {"require": ("intervention",)}):
        assert [hit.id for hit in index.search_all(replace(ASKED, **without))] == ["said"]


@pytest.mark.parametrize("more", [{"outcome": "hip fracture and malaria parasites"}, {"comparator": "cemented stems"}])
def test_a_comparator_or_outcome_changes_only_the_order(index, more):
    assert likely(index, replace(ASKED, **more)) == likely(index, ASKED) != set()


def test_a_trial_need_not_mention_what_is_to_be_prevented(index):
    assert likely(index, Question(question="Artesunate to prevent anaemia")) == {"malaria"}


def test_a_likely_match_passes_the_filters(index):
    assert {"other-1", "other-2"} & likely(index, replace(ASKED, since=2000)) == {"other-1"}


@pytest.mark.parametrize(
    ("population", "intervention"),
    [
        ("glaucoma", "laser"),  # Nothing is near.
        ("malaria", "hearing aids"),  # Only one part is.
        ("malaria", "basket weaving"),
        ("Hodgkin lymphoma", "rituximab"),  # It says the reverse.
        ("asthma", "budesonide"),  # It treats another disease.
        ("depression", "fluoxetine"),  # These are trials of other drugs.
        ("depression", "sertraline"),
        ("depression", "monoamine oxidase inhibitors"),
    ],
)
def test_no_trial_of_something_else_is_likely(index, population, intervention):
    found = likely(index, Question(population=population, intervention=intervention))
    assert not found & {"sertraline", "paroxetine", "malaria", "hip", "reverse", "crohn"}


def test_a_likely_match_names_the_phrase_that_stands_for_the_missing_term(index):
    reasons = index.search(ASKED, explain=True).reasons["other-2"]
    (reason,) = (reason for reason in reasons if reason.basis is Basis.OTHER_WORDS)
    assert (reason.slot, "psychodynamic" in reason.words[0]) == ("intervention", True)


def test_a_wording_adds_as_many_matches_as_it_says(index):
    (other,) = index.wordings(ASKED)
    wording, exact = other.wordings[0], replace(ASKED, likely=False)
    assert (wording.text, wording.adds) == ("psychodynamic", 2)
    assert index.search(replace(exact, added={other.key: (wording.text,)})).account.total == 1 + wording.adds


def test_a_draft_takes_in_the_wordings_and_says_which_filters_it_leaves_out(index):
    draft = suggest_strategy(index, replace(ASKED, sex="female"))
    assert {"said", "other-1", "other-2"} == set(run_strategy(index, draft.text).ids)
    assert any("filter by sex" in note for note in draft.notes)


def test_the_nearest_records_are_those_of_the_plan(index):
    with index.view() as view:
        found = nearest(view.snapshot, view.context, encode(["falciparum parasites"])[0], 1, EVERYTHING)
    assert [match.id for match in found] == ["malaria"]


def test_the_cache_follows_replacements_and_is_made_again_when_it_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(record_index, "PART_SIZE", 3)
    write(tmp_path / "index", ENTRIES)
    with open_index(tmp_path / "index") as index:
        assert "other-1" in likely(index, ASKED)
        write(tmp_path / "index", [entry("other-1", "Quinine for malaria", "malaria", "Quinine")], len(ENTRIES) + 1)
        caught_up = likely(index, ASKED)
        (cache,) = index.engine.cache.glob("vectors-*")
    shutil.rmtree(cache)
    with open_index(tmp_path / "index") as index:
        assert likely(index, ASKED) == caught_up
    assert {"other-1", "other-2"} & caught_up == {"other-2"}
    assert len(list(cache.iterdir())) == 4

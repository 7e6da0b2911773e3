"""Invented trials, with registry numbers that are not in use."""

import json

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from picodex.annotations import Facet, Selected, Traits
from picodex.api import indexing
from picodex.api.search import open_index
from picodex.api.studies import link_records, list_studies, propose_links, unlink_records
from picodex.cli import app
from picodex.entries import Entry
from picodex.formats.fields.normalise import finished
from picodex.indexer.studies.grouping import studies_of
from picodex.indexer.studies.numbers import own_numbers
from picodex.records import Record
from tests.indexer.library import Tiny, article, index, jsonl, pubmed, setup

A, B, EU, UMIN = "NCT09000001", "NCT09000002", "EUCTR2090-000001-11", "UMIN000090001"


@pytest.mark.parametrize(
    ("title", "abstract", "own"),
    [
        ("A trial", f"We treated asthma ({A}).", {A}),
        ("A trial", f"This ongoing trial ({A}) treats asthma.", {A}),
        ("A trial", f"TRIAL REGISTRATION: {A}; EudraCT 2090-000001-11.", {A, EU}),
        ("A trial", f"We used the placebo group of OTHER ({B}). TRIAL REGISTRATION: {A}.", {A}),
        ("A trial", f"We treated asthma. A larger randomised trial ({B}) will follow.", set()),
        ("A trial", f"Unlike a previous trial ({B}), we found harm.", set()),
        ("A trial", f"Registration: {A} and {B}.", set()),
        ("A trial", f"We report two phase 3 trials. Registration: {A} and ISRCTN09000003.", set()),
        ("A trial", f"One group came from ONE ({A}). The other came from TWO (ISRCTN09000003).", set()),
        ("A pooled analysis", f"Registration: {A}.", set()),
        ("A systematic review", f"We found one trial ({A}).", set()),
    ],
)
def test_a_number_that_is_cited_or_pooled_is_not_the_paper_s_own(title, abstract, own):
    assert own_numbers(Entry(finished(Record("a", title, abstract)))) == own


def registration(*numbers):
    return {"title": f"Asthma registration {numbers[0]}", "kind": "registration", "registry_ids": numbers, "year": 2018}


def paper(key, abstract="", **fields):
    return {"id": key, "title": f"Asthma trial {key}", "abstract": abstract, "year": 2020, **fields}


def names(location, ids):
    with open_index(location) as opened, opened.view() as view:
        return [study.name for study in studies_of(view.snapshot, ids).values()]


def test_secondary_ids_lead_to_one_name(location, tmp_path):
    rows = (
        paper("european", "Registered as EudraCT 2090-000001-11."),
        paper("pooled", f"Data of {A} and {B}."),
        paper("other", f"Registered as {B}."),
        paper("japanese", f"Registered as {UMIN}."),
        *(registration(f"{EU}-DE"), registration(f"{EU}-FR"), registration(A, EU, B), registration(f"JPRN-{UMIN}")),
    )
    index(location, jsonl(tmp_path / "a.jsonl", *rows))
    assert names(location, ["european", "pooled", "other", "japanese", "absent"]) == [A, "pooled", B, UMIN]
    assert sorted((study.name, len(study.records)) for study in list_studies(location)) == [(A, 4), (B, 1), (UMIN, 2)]

    asked = ["search", "-p", "asthma", "--all", "--by-study", "--index", str(location)]
    studies = [
        json.loads(line)["study"] for line in CliRunner().invoke(app, [*asked, "--format", "jsonl"]).stdout.splitlines()
    ]
    assert (len(studies), studies) == (8, sorted(studies, key=studies.index))
    assert studies.count(A) == 4
    assert f"Study {A} (records in the index: 4)" in CliRunner().invoke(app, [*asked, "--format", "table"]).stdout


def test_an_export_names_the_study_of_a_numbered_or_linked_paper(location, tmp_path):
    def exported():
        asked = ["search", "-p", "asthma", "--all", "--format", "jsonl", "--index", str(location)]
        return {row["id"]: row["study"] for row in map(json.loads, CliRunner().invoke(app, asked).stdout.splitlines())}

    index(location, jsonl(tmp_path / "a.jsonl", paper("main", f"Registered as {A}."), paper("later"), paper("lone")))
    assert exported() == {"main": A, "later": "", "lone": ""}
    link_records(location, "later", "main")
    assert exported() == {"main": A, "later": A, "lone": ""}


def test_rulings_outlast_a_merge_and_a_refresh(location, tmp_path):
    loose = {"title": "Inhaled placebo for invented asthma in adults", "doi": "10.5555/a"}
    index(location, jsonl(tmp_path / "a.jsonl", registration(A), paper("wrong", f"Registered as {A}."), loose))
    assert [len(study.records) for study in link_records(location, "10.5555/a", A)] == [3]
    assert [study.name for study in unlink_records(location, "wrong")] == ["wrong", A]
    index(location, pubmed(tmp_path / "p.xml", article(5, loose["title"], doi=loose["doi"])))
    indexing.refresh(location, setup())
    assert names(location, ["5", "wrong"]) == [A, "wrong"]
    link_records(location, "wrong", A)
    unlink_records(location, A, "5")
    assert names(location, ["5", "wrong", A]) == ["5", A, A]


class WithArms(Tiny):
    @staticmethod
    def annotation(text):
        found = Tiny.annotation(text)
        arms = {Facet.INTERVENTION: (Selected("D019819", "Budesonide", 0.9, ()),) * ("budesonide" in text)}
        return replace(found, concepts=found.concepts | arms, traits=Traits(sample_size=240 if "240" in text else 50))


def test_papers_without_a_number_are_proposed_until_someone_rules(location, tmp_path):
    team = ["Placeholder, A", "Example, B"]
    rows = (
        paper("main", f"The BREEZE-2 trial gave budesonide. Registered as {A}."),
        paper("later", "Five years after budesonide in the BREEZE-2 randomised trial."),
        paper("sequel", "The BREEZE-3 trial gave budesonide."),
        paper("first", "We gave budesonide to 240 adults.", authors=team),
        paper("second", "Costs of budesonide in 240 adults.", authors=team[::-1]),
        paper("strangers", "Budesonide in 240 others.", authors=["Other, C"]),
        paper("smaller", "Budesonide in a few.", authors=team),
    )
    index(location, jsonl(tmp_path / "a.jsonl", *rows), annotator=WithArms())
    found = {(link.one.id, link.other.id): link.reason for link in propose_links(location)}
    assert list(found) == [("first", "second"), ("later", "main")]
    assert found["first", "second"] == "they share 2 of the authors; the arms; a sample size of 240"
    link_records(location, "later", "main")
    unlink_records(location, "first", "second")
    assert list(propose_links(location)) == []


def test_an_acronym_may_open_a_title(folder, tmp_path):
    titles = ("NAPTIME-2: a protocol", "What naps cost in the NAPTIME-2 trial")
    index(folder, jsonl(tmp_path / "a.jsonl", *({"title": title, "authors": ["Ash, P"]} for title in titles)))
    assert ["NAPTIME-2" in proposal.reason for proposal in propose_links(folder)] == [True]

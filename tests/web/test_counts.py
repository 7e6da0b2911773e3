"""Each count opens just the records that it counts, over HTTP, on the command line and in Python."""

import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import picodex
from picodex.cli import app
from tests.query.conftest import entry
from tests.web.sites import add, asthma_trial, entries

TRAITS = ["design", "year", "sample-size", "age", "sex"]


def selecting(name, value):
    return "only" if name in TRAITS else "annotated", f"{name}:{value}"


@pytest.mark.parametrize("further", [[], [("since", 2005)], [("only", "design:unknown"), ("only", "design:cohort")]])
def test_every_count_opens_what_it_counts(each_site, further):
    asked = [("population", "asthma"), *further]
    with httpx.Client(base_url=f"{each_site}api/", timeout=120) as client:
        counts = client.get("counts", params=asked).json()
        assert all(counts[trait][-1]["value"] == "unknown" for trait in TRAITS)
        for name, rows in counts.items():
            others = [(key, value) for key, value in asked if not str(value).startswith(f"{name}:")]
            for row in rows:
                opened = client.get("search", params=[*others, selecting(name, row["value"]), ("facets", 0)]).json()
                assert opened["total"] == row["count"], (name, row)


def test_a_filter_keeps_the_unknown_and_a_selection_says_that_it_does_not(client):
    kept = client.get("search?population=asthma&design=cohort").json()
    assert (kept["total"], kept["unknown"]) == (3, {"design": 2})
    selected = client.get("search?population=asthma&only=design:cohort").json()
    assert selected["total"] == 1
    assert "Left out because their design is unknown: 2." in selected["notes"]
    assert client.get("search?population=asthma&only=year:2004-2010&only=year:unknown").json()["total"] == 4


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ("design", "NAME:VALUE"),
        ("colour:red", "NAME:VALUE"),
        ("design:rct", "randomised-trial"),
        ("year:2020-2010", "a range such as"),
        ("sample-size:²", "a range such as"),
    ],
)
def test_a_wrong_selection_is_refused(client, choice, words):
    reply = client.get("search", params={"population": "asthma", "only": choice})
    assert (reply.status_code, words in reply.json()["error"]) == (400, True)


def test_the_command_line_counts_and_selects_alike(client, folder):
    def printed(*options):
        return CliRunner().invoke(app, ["search", "-p", "asthma", "--index", folder, *options]).stdout

    assert json.loads(printed("--counts", "--format", "jsonl")) == client.get("counts?population=asthma").json()
    assert "--only age:child" in printed("--counts")
    found = printed("--only", "age:older-adult", "--only", "sex:unknown", "--all", "--format", "jsonl")
    assert [json.loads(line)["id"] for line in found.splitlines()] == ["asthma-2"]


@pytest.fixture(scope="module")
def with_likely(tmp_path_factory):
    """Some of its trials say "asthma" in other words."""
    location = str(tmp_path_factory.mktemp("likely") / "index")
    wheezing = [
        entry(
            f"wheeze-{n}", f"Inhaled budesonide for wheezing children, trial {n}", "wheezing", "budesonide", year=year
        )
        for n, year in enumerate([2004, 2010, 2010, None])
    ]
    add(location, [*entries(), *wheezing, asthma_trial(7, None, year=2010)], is_new=True)
    with picodex.open_index(location) as index:
        yield index


@settings(max_examples=15)
@given(years=st.sets(st.sampled_from([2004, 2010, 2015, None]), min_size=1))
def test_a_selection_is_part_of_the_result_with_its_likely_matches(with_likely, years):
    asked = {"population": "asthma", "intervention": "budesonide"}
    whole = list(with_likely.search_all(picodex.Question(**asked)))
    assert any(hit.match == "likely" for hit in whole)
    only = {"year": tuple(str(year or "unknown") for year in years)}
    selected = {(hit.id, hit.match) for hit in with_likely.search_all(picodex.Question(**asked, only=only))}
    assert selected == {(hit.id, hit.match) for hit in whole if hit.record.year in years}


@pytest.mark.parametrize(
    "asked", [{"question": "Does budesonide help in asthma?"}, {"population": "asthma", "intervention": "budesonide"}]
)
def test_another_wording_adds_just_what_it_says(with_likely, asked):
    def exact(**added):
        return {hit.id for hit in with_likely.search_all(picodex.Question(**asked, likely=False, added=added))}

    offers = with_likely.wordings(picodex.Question(**asked))
    assert offers
    for offer in offers:
        for wording in offer.wordings:
            widened = exact(**{offer.key: (wording.text,)})
            assert widened > exact() and len(widened - exact()) == wording.adds
    with pytest.raises(picodex.UsageError, match="no word"):
        exact(asthma=("the",))


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"until": 2000}, "Its year is 2010."),
        ({"design": "cohort"}, "Its design was read as systematic-review."),
        ({"max_sample_size": 99}, "Its sample size was read as 3000."),
        ({"age": "child"}, "Its age was read as from 18 years."),
        ({"only": "sex:both"}, "Its sex is unknown."),
        ({"annotated": "intervention:D001262"}, "Its intervention was read as Budesonide."),
        ({"outcome": "asthma", "require": "outcome", "strict": True}, 'full matches only. It has the outcome "asthma"'),
    ],
)
def test_a_lost_trial_is_told_with_its_own_value(client, asked, words):
    verdict = client.get("why-not", params={"population": "asthma", "id": "asthma-2", **asked}).json()
    (reason,) = verdict["lost_by"]
    assert words in reason and not verdict["found"]

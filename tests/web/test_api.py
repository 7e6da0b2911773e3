import csv
import io
import json
import socket

import pytest
import rispy

from tests.query.conftest import entry
from tests.web.sites import ATENOLOL, HYPERTENSION, STRATEGY, STROKE_TRIALS, add, stroke_trial

PRESSURE = {"population": "high blood pressure", "intervention": "beta blockers"}


def ids(reply):
    assert reply.status_code == 200, reply.text
    return [hit["id"] for hit in reply.json()["hits"]]


def found(client, **asked):
    return sorted(ids(client.get("search", params={**asked, "partial": False})))


def pages(client, asked, between=lambda: None):
    delivered, cursor = [], ""
    while cursor is not None:
        reply = client.get("search", params={**asked, "cursor": cursor})
        delivered += ids(reply)
        cursor = reply.json()["next"]
        between()
    return delivered


def test_hits_are_the_command_lines(client, run, folder):
    lines = run("search", "-p", "high blood pressure", "-i", "beta blockers", "--format", "jsonl", "--index", folder)
    reply = client.get("search", params=PRESSURE | {"comparator": "", "outcome": "", "limit": ""}).json()
    assert reply["hits"] == list(map(json.loads, lines.stdout.splitlines()))
    assert reply["total"] == 3
    assert [hit["match"] for hit in reply["hits"]][:4] == ["full"] * 3 + ["partial"]


def test_errors_have_the_command_lines_words(client, run, folder):
    for arguments, reply, status in (
        (["search", "-p", "gout", "--hops", "9"], client.get("search?population=gout&hops=9"), 400),
        (["show", "nothing"], client.get("record?id=nothing"), 404),
    ):
        assert reply.status_code == status
        assert run(*arguments, "--index", folder).stderr == f"Error: {reply.json()['error']}\n"


@pytest.mark.parametrize(
    ("request_line", "status", "words"),
    [
        ("search", 400, "The search is empty"),
        ("search?populaton=gout", 400, "'populaton' is not a parameter"),
        ("search?question=gout&question=migraine", 400, "'question' is given 2 times"),
        ("export?population=gout&until=2020&until=", 400, "'until' is given 2 times"),
        ("search?population=gout&limit=0", 400, "'limit' is not valid"),
        ("search?population=gout&design=rct", 400, "randomised-trial"),
        ("search?population=gout&read=gout", 400, "TERM=ID"),
        ("search?population=gout&cursor=unknown", 410, "start again"),
        ("search?question=" + "é" * 10_001, 400, "the limit is 10,000"),
        ("export?population=the", 400, "nothing to search for"),
        ("export?population=gout&format=doc", 400, "'format' is not valid"),
        ("record", 400, "Give 'id'"),
        ("nowhere", 404, "There is no GET /api/nowhere"),
        ("annotate", 405, "There is no GET /api/annotate"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_request_gets_a_sentence(client, request_line, status, words):
    reply = client.get(request_line)
    assert reply.status_code == status
    assert words in reply.json()["error"]


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b"\xff", b'{"title": "\\ud800"}', b'{"title": 1}', b"{}", b"[" * 15_000],
    ids=lambda body: repr(body[:20]),
)
def test_a_wrong_body_gets_a_sentence(client, body):
    reply = client.post("annotate", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 400
    assert reply.json()["error"]


def test_filters_and_readings_reach_the_search(client):
    assert found(client, **PRESSURE, since=2005, until=2015) == ["atenolol-2"]
    assert found(client, **PRESSURE, design="cohort") == ["atenolol-3"]
    assert found(client, **PRESSURE, outcome="heart rate", require="outcome") == ["atenolol-1"]
    assert found(client, **PRESSURE, read="beta blockers=", likely=False) == []
    as_words = client.get("search", params=PRESSURE | {"read": "beta blockers=", "partial": False}).json()
    assert (as_words["total"], as_words["likely"]) == (3, 3)
    assert found(client, population=["gout", "migraine"]) == ["astral", "markup"]
    assert ids(client.get("search", params=PRESSURE | {"sort": "date"})) == ["atenolol-3", "atenolol-2", "atenolol-1"]


def test_facets_count_the_whole_result(client):
    facets = client.get("search?population=hypertension&limit=1").json()["facets"]
    assert facets["intervention"][0] == {"value": ATENOLOL, "name": "Atenolol", "count": 3}
    assert {count["value"]: count["count"] for count in facets["design"]} == {"randomised-trial": 3, "cohort": 1}
    assert [count["value"] for count in facets["year"]] == ["1990", "2001", "2010", "2020"]


def test_each_cell_of_the_map_opens_what_it_counts(client):
    drawn = client.get("map?population=hypertension").json()
    assert sorted(count for row in drawn["cells"] for count in row) == [0, 1, 1, 2]
    for intervention, row in zip(drawn["interventions"], drawn["cells"], strict=True):
        for outcome, count in zip(drawn["outcomes"], row, strict=True):
            cell = [f"intervention:{intervention['value']}", f"outcome:{outcome['value']}"]
            assert len(found(client, population="hypertension", annotated=cell)) == count


@pytest.mark.parametrize("partial", [True, False])
def test_pages_are_one_list_cut_up(client, partial):
    asked = {"population": "stroke", "partial": partial}
    whole = ids(client.get("search", params=asked | {"limit": 1000}))
    assert len(whole) == STROKE_TRIALS
    assert pages(client, asked | {"limit": 50}) == whole


def test_a_cursor_serves_again_and_only_its_own_search(client):
    cursor = client.get("search?population=stroke").json()["next"]
    again = [ids(client.get(f"search?population=stroke&cursor={cursor}")) for _ in range(2)]
    assert again[0] == again[1]
    assert "another search" in client.get(f"search?population=gout&cursor={cursor}").json()["error"]


def test_paging_loses_and_repeats_nothing_while_the_index_changes(changing):
    location, client = changing
    # The first pages' records leave and better ones arrive, which would shift every offset.
    changes = iter(
        [
            [entry(f"stroke-{n:03}", "Colchicine for gout") for n in range(30)],
            [stroke_trial(n) for n in range(-60, 0)],
        ]
    )
    before = ids(client.get("search?population=stroke&limit=1000&strict=true"))
    delivered = pages(
        client, {"population": "stroke", "limit": 90, "strict": True}, lambda: add(location, next(changes, []))
    )
    after = ids(client.get("search?population=stroke&limit=1000&strict=true"))
    assert len(after) == len(before) + 30
    assert len(delivered) == len(set(delivered))
    assert set(delivered) >= set(after)


def test_new_records_appear_without_a_restart(changing):
    location, client = changing
    records = client.get("health").json()["records"]
    assert found(client, population="psoriasis") == []
    add(location, [entry("new", "Calcipotriol for psoriasis", "psoriasis")])
    assert found(client, population="psoriasis") == ["new"]
    assert client.get("health").json()["records"] == records + 1
    assert "Calcipotriol" in client.get("export?population=psoriasis").text


def test_an_export_is_the_whole_result(client, run, folder):
    ris = client.get("export?population=stroke")
    assert ris.headers["transfer-encoding"] == "chunked"
    assert ris.headers["content-disposition"] == 'attachment; filename="search.ris"'
    assert len(rispy.loads(ris.text.replace("\r", ""))) == STROKE_TRIALS
    table = client.get("export", params=PRESSURE | {"format": "csv"}).content.decode("utf-8-sig")
    assert sorted(row["id"] for row in csv.DictReader(io.StringIO(table))) == found(client, **PRESSURE)
    lines = run("search", "-p", "stroke", "--all", "--format", "jsonl", "--index", folder).stdout
    assert client.get("export?population=stroke&format=jsonl").text == lines
    assert client.get("export?population=psoriasis&format=jsonl").content == b""


def test_a_record_comes_with_its_evidence(client):
    record = client.get("record", params={"id": "https://doi.org/10.1000/A/1"}).json()
    ((start, end),) = record["annotation"]["concepts"]["outcome"][0]["spans"]
    assert (record["id"], record["text"][start:end]) == ("atenolol-1", "heart rate")


def test_hits_explain_themselves_when_asked(client):
    hit = client.get("search", params=PRESSURE | {"explain": True}).json()["hits"][0]
    assert [reason["path"][-1]["id"] for reason in hit["explanation"]] == [HYPERTENSION, ATENOLOL]


def test_similar_trials(client):
    assert ids(client.get("similar?id=atenolol-2&limit=1")) == ["atenolol-3"]


def test_why_a_trial_was_lost(client):
    verdict = client.get("why-not", params=PRESSURE | {"id": "captopril"}).json()
    assert not verdict["found"]
    (reason,) = verdict["lost_by"]
    assert 'the intervention "beta blockers"' in reason


def test_completion(client):
    first = client.get("complete?prefix=high blood pres").json()[0]
    assert (first["id"], first["name"]) == (HYPERTENSION, "Hypertension")
    assert client.get("complete?prefix=").json() == []


def test_completion_offers_first_what_the_index_has_most_of(client):
    names = [found["name"] for found in client.get("complete?prefix=st&limit=5").json()]
    assert (names[0], len(names)) == ("Stroke", 5)


def test_the_vocabulary_around_a_term(client):
    (concept,) = client.get(f"concepts?text={HYPERTENSION}").json()
    assert "Essential Hypertension" in [link["name"] for link in concept["narrower"]]


def test_a_strategys_result_is_the_command_lines(client, run, folder):
    printed = run("strategy", "run", "-", "--format", "json", "--index", folder, input=STRATEGY).stdout
    result = client.post("strategy/run", json={"text": STRATEGY}).json()
    assert result == json.loads(printed)
    assert [line["count"] for line in result["lines"]] == [4, 3, 3]
    assert result["ids"] == ["atenolol-1", "atenolol-2", "atenolol-3"]


def test_a_check_names_the_line_that_lost_a_seed(client):
    review = client.post("strategy/check", json={"text": STRATEGY, "seeds": ["10.1000/a/1", "captopril", "0"]}).json()
    losses = {seed["id"]: [loss["line"] for loss in seed["losses"]] for seed in review["recall"]["seeds"]}
    assert losses == {"atenolol-1": [], "captopril": [2]}
    assert review["recall"]["absent"] == ["0"]


def test_a_line_of_a_strategy_is_exported(client):
    assert (
        len(client.post("strategy/export", json={"text": STRATEGY, "line": 1, "format": "jsonl"}).text.splitlines())
        == 4
    )


@pytest.mark.parametrize("operation", ["run", "check", "export"])
def test_a_refused_strategy_says_where_and_why(client, operation):
    wrong = client.post(f"strategy/{operation}", json={"text": "1 gout.ti.\n2 (migraine.ti."})
    assert (wrong.status_code, wrong.json()["place"]["line"]) == (400, 2)
    for text, limit in (
        ("gout.ti.\n" * 2001, "2,000"),
        ("gout or " * 130_000, "1 MB"),
        ("(" * 101 + "gout" + ")" * 101, "100"),
    ):
        assert limit in client.post(f"strategy/{operation}", json={"text": text}).json()["error"]


def test_a_strategy_is_translated_and_drafted_for_other_platforms(client):
    translation = client.post("strategy/translate", json={"text": "exp Gout/", "to": "embase"}).json()
    assert (translation["text"], translation["changes"][0]["lines"]) == ("#1 'gout'/exp\n", [1])
    assert client.post("strategy/translate", json={"text": "exp Gout/", "to": "nowhere"}).status_code == 400
    assert client.get("strategy/suggest", params=PRESSURE | {"syntax": "cinahl"}).json()["text"].startswith("S1 ")


def test_a_drafted_strategy_finds_the_questions_trials(client):
    draft = client.get("strategy/suggest", params=PRESSURE).json()
    assert "atenolol-1" in client.post("strategy/run", json={"text": draft["text"]}).json()["ids"]


def test_annotating_a_text(client):
    passage = {"title": "Budesonide for children with asthma: an invented randomised trial"}
    annotation = client.post("annotate", json=passage).json()
    assert annotation["text"] == passage["title"] + "\n\n"
    assert "Asthma" in [concept["name"] for concept in annotation["concepts"]["population"]]
    assert "the limit is 2,000,000" in client.post("annotate", json={"abstract": "a" * 2_000_001}).json()["error"]


def test_an_export_over_http_1_0_states_its_length(client):
    url = client.base_url.join("export?population=stroke&format=ris")
    with socket.create_connection((url.host, url.port)) as connection, connection.makefile("rb") as reply:
        connection.sendall(b"GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n" % url.raw_path)
        head, _, body = reply.read().partition(b"\r\n\r\n")
    assert body == client.get(url).content
    assert b"content-length: %d" % len(body) in head.lower().split(b"\r\n")

import base64
import gzip
import uuid

import httpx
import pytest

from tests.web.sites import STRATEGY, TOKEN, serving


@pytest.fixture
def review(client):
    name = f"reviews/r{uuid.uuid4().hex}"
    asked = {"name": name.partition("/")[2], "question": {"population": ["hypertension"], "intervention": ["atenolol"]}}
    assert client.post("reviews", json=asked).json() == client.post("reviews", json=asked).json()
    return name


def vote(id, decision="include", **fields):
    return {"id": id, "decision": decision, "request": str(uuid.uuid4()), **fields}


def test_a_review_from_its_first_record_to_its_diagram(client, review):
    assert client.post(f"{review}/settings", json={"criteria": "Adults", "reasons": ["Cohort"]}).is_success
    first, second = client.get(f"{review}/next", params={"limit": 2}).json()["hits"]
    assert first["id"].startswith("atenolol") and first["explanation"] and first["text"]

    sent = vote(first["id"])
    saved = client.post(f"{review}/decisions", json=sent).json()
    assert client.post(f"{review}/decisions", json=sent).json() == saved
    mistake = client.post(f"{review}/decisions", json=vote(second["id"], "exclude", reason="Cohort")).json()
    assert client.get(f"{review}/decisions").json() == {"total": 2, "votes": [mistake, saved]}
    for _ in range(2):
        assert client.post(f"{review}/undo", json={"number": mistake["number"]}).json() == mistake
    offered = [hit["id"] for hit in client.get(f"{review}/next").json()["hits"]]
    assert second["id"] in offered and first["id"] not in offered

    status = client.get(f"{review}/status").json()
    assert (status["settings"]["criteria"], status["curve"], status["may_stop"]) == ("Adults", [1], False)
    client.post(f"{review}/decisions", json=vote(first["id"], stage="full-text"))
    assert client.get(f"{review}/flow").json()["total_studies"] == 1
    assert "Studies included in review (n = 1)" in client.get(f"{review}/flow?format=svg").text
    assert client.get(f"{review}/table").json()["studies"][0]["values"]["Intervention"]["text"] == "Atenolol"
    assert "## Screening" in client.get(f"{review}/report").text
    exported = client.get(f"{review}/export", params={"only": ["included", "unsure"]}).content
    content = base64.b64encode(gzip.compress(exported)).decode()
    again = client.post(f"{review}/import", json={"file": "decisions.ris", "content": content}).json()
    assert (again["added"], again["known"]) == (0, 2)


@pytest.mark.parametrize(
    "content", [b" ", b"\x1f\x8b\x08 cut short", b"No format at all", b'{"title": "Invented"}\n{"ti']
)
def test_a_bad_file_of_decisions_is_the_requests_fault(client, review, content):
    sent = {"file": "sent.txt", "content": base64.b64encode(content).decode(), "decision": "include"}
    reply = client.post(f"{review}/import", json=sent)
    assert (reply.status_code, "sent.txt" in reply.json()["error"]) == (400, True)


def test_a_name_keeps_its_search(client, review):
    other = {"name": review.partition("/")[2], "strategy": {"text": STRATEGY}}
    assert client.post("reviews", json=other).status_code == 400
    assert client.post("reviews", json=other | {"name": "../outside"}).status_code == 400
    assert client.post(f"{review}/decisions", json=vote("unknown")).status_code == 404
    assert client.get("reviews/unknown/next").status_code == 404


@pytest.mark.parametrize("headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://other.example.org"}])
def test_another_site_cannot_decide(client, review, headers):
    assert client.post(f"{review}/decisions", json=vote("captopril"), headers=headers).status_code == 403
    assert client.get(f"{review}/decisions").json()["total"] == 0


def test_writing_needs_the_token_and_read_only_forbids_it(folder, tmp_path):
    asked = {"name": "mine", "strategy": {"text": STRATEGY}}
    with serving(folder, "--read-only", "--folder", tmp_path / "saved", token=TOKEN) as address:
        assert httpx.post(f"{address}api/reviews", json=asked).status_code == 401
        with httpx.Client(
            base_url=f"{address}api/", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120
        ) as client:
            assert client.post("reviews", json=asked).status_code == 403
            assert client.get("reviews").json() == {"reviews": [], "read_only": True}
    assert not (tmp_path / "saved").exists()

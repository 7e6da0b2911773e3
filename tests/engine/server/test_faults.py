"""A server that misbehaves costs a retry or one clear sentence, and never a record."""

import socket
import time
from collections import Counter

import httpx
import pytest
import trustme

from picodex.engine import open_engine
from picodex.engine.plan import EVERYTHING
from picodex.errors import IndexBusyError, PicodexError, UsageError
from tests.engine.samples import document, ids, write
from tests.engine.stand_in import HANG_UP, standing_in
from tests.locations import fresh_location, server_address

NAMES = ["a", "b", "c", "d"]
DOCUMENTS = [document(name, n + 1) for n, name in enumerate(NAMES)]
BUSY = {"error": {"type": "es_rejected_execution_exception", "reason": "the queue is full"}}


@pytest.fixture(params=["opensearch", "elasticsearch"])
def server(request):
    with standing_in() as server:
        if request.param == "elasticsearch":
            server.pose_as_elasticsearch("9.1.0")
        yield server


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with fresh_location("server", tmp_path_factory.mktemp("filled")) as location:
        write(open_engine(location), DOCUMENTS)
        yield location


@pytest.fixture
def unused_address():
    """Bound but not listening, so nothing else can be there."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def spoil(server, ending, faults):
    """The next requests to a path are answered by `faults`, each of which gets the request and the true answerer."""
    answer, faults = server.answer, iter(faults)

    def spoiled(request):
        fault = next(faults, None) if request.path.endswith(ending) else None
        return fault(request, answer) if fault else answer(request)

    server.answer = spoiled


def rejecting_the_first_item(status):
    def fault(request, answer):
        request.body = request.body.split(b"\n", 2)[2]
        items = answer(request)[1]["items"] if request.body else []
        return 200, {"errors": True, "items": [{"index": {"status": status, **BUSY}}, *items]}

    return fault


def losing_the_reply(request, answer):
    answer(request)
    return HANG_UP


def test_writes_are_retried_and_nothing_is_lost_or_doubled(server, server_location):
    faults = [lambda *_: (429, BUSY), lambda *_: (502, "<h1>Bad gateway</h1>"), rejecting_the_first_item(429)]
    spoil(server, "/_bulk", [*faults, losing_the_reply])
    spoil(server, "/_update/state", [losing_the_reply])
    engine = open_engine(server.address_of(server_location))
    write(engine, DOCUMENTS)
    assert ids(engine) == NAMES
    assert Counter(request.path.rpartition("/")[2] for request in server.requests)["_bulk"] == 5


@pytest.mark.parametrize(("status", "message"), [(400, "failed a request"), (429, "overloaded")])
def test_a_lasting_failure_ends_the_run_without_its_metadata(server_location, monkeypatch, status, message):
    monkeypatch.setenv("PICODEX_RETRY_SECONDS", "0")
    with standing_in() as server:
        spoil(server, "/_bulk", [rejecting_the_first_item(status)])
        engine = open_engine(server.address_of(server_location))
        with engine.writer() as writer:
            writer.put(DOCUMENTS)
            writer.put_metadata("ledger", b"all read")
            for _ in range(2):
                with pytest.raises(PicodexError, match=f"{message}.*the queue is full"):
                    writer.commit()
        with engine.snapshot() as snapshot:
            assert (snapshot.metadata("ledger"), snapshot.sequence()) == (None, 0)
        with engine.writer() as writer, writer.snapshot() as snapshot:
            assert snapshot.sequence() == 4  # What did arrive keeps its numbers.
        write(engine, DOCUMENTS)
        assert ids(engine) == NAMES


def partly(**changes):
    def fault(request, answer):
        reply = answer(request)[1]
        del reply["hits"]["hits"][1:]
        return 200, reply | changes

    return fault


FAILED_SHARD = {"total": 2, "successful": 1, "failed": 1, "failures": [{"reason": {"reason": "disk error"}}]}
SEARCH_FAULTS = {
    "disk error": partly(_shards=FAILED_SHARD),
    "a shard did not answer": partly(_shards={"total": 2, "successful": 1, "failed": 0}),
    "timed out": partly(timed_out=True),
    "No search context": lambda *_: (404, {"error": {"reason": "No search context found for id [1]"}}),
    "no node found": lambda *_: (500, {"error": {"reason": "no node found for id: x"}}),
    "Connection": lambda *_: HANG_UP,
}


@pytest.mark.parametrize("reason", SEARCH_FAULTS)
def test_a_search_is_whole_or_an_error(server, filled, monkeypatch, reason):
    spoil(server, "/_search", [SEARCH_FAULTS[reason]] * 2)
    monkeypatch.setenv("PICODEX_RETRY_SECONDS", "0")
    with pytest.raises(PicodexError, match=f"could not search all its records.*{reason}"):
        ids(open_engine(server.address_of(filled)))
    monkeypatch.setenv("PICODEX_RETRY_SECONDS", "60")
    assert ids(open_engine(server.address_of(filled))) == NAMES


def test_a_lost_snapshot_is_not_opened_again_after_a_commit(server_location):
    write(open_engine(server_location), DOCUMENTS)
    with standing_in() as server, open_engine(server.address_of(server_location)).snapshot() as snapshot:
        write(open_engine(server_location), [document("e", 5)])
        spoil(server, "/_search", [SEARCH_FAULTS["No search context"]])
        with pytest.raises(PicodexError, match="try again"):
            snapshot.count(EVERYTHING)


def test_paging_in_a_reopened_point_in_time_repeats_nothing(filled, monkeypatch):
    """Elasticsearch breaks ties by a hit's place in its shard, and another copy of the shard has other places."""
    monkeypatch.setattr("picodex.engine.server.snapshot.IDS_IN_A_PAGE", 2)

    def with_places(request, answer):
        status, reply = answer(request)
        for hit in reply["hits"]["hits"]:
            hit["sort"].append(0)
        return status, reply

    with standing_in() as server:
        server.pose_as_elasticsearch("9.1.0")
        spoil(server, "/_search", [with_places, SEARCH_FAULTS["No search context"]])
        assert ids(open_engine(server.address_of(filled))) == NAMES


@pytest.mark.parametrize("ending", ["/_doc/state", ("/_pit", "/point_in_time"), "/_search"])
def test_a_page_from_a_proxy_is_not_taken_for_an_answer(server, filled, ending):
    spoil(server, ending, [lambda *_: (200, "<h1>Sign in</h1>")])
    assert ids(open_engine(server.address_of(filled))) == NAMES


def test_a_request_that_times_out_is_sent_again(server, filled, monkeypatch):
    monkeypatch.setenv("PICODEX_TIMEOUT_SECONDS", "1")
    spoil(server, "/_doc/state", [lambda *_: time.sleep(1.5) or (500, {})])
    assert ids(open_engine(server.address_of(filled))) == NAMES


def test_further_nodes_take_over(filled, unused_address, monkeypatch):
    with standing_in() as server:
        monkeypatch.setenv("PICODEX_NODES", f"{server.url}, {server_address()}")
        engine = open_engine(f"{unused_address}/{filled.rpartition('/')[2]}")
        assert ids(engine) == NAMES
        server.answer = lambda _: HANG_UP
        assert ids(engine) == NAMES


def test_the_lock_of_a_silent_writer_expires_and_it_writes_no_more(server_location, tmp_path, monkeypatch):
    monkeypatch.setenv("PICODEX_LOCK_SECONDS", "2")
    with standing_in() as server, open_engine(server.address_of(server_location)).writer() as first:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
        monkeypatch.delenv("PICODEX_LOCK_SECONDS")
        second = open_engine(server_location)
        time.sleep(2.5)
        with pytest.raises(IndexBusyError):  # It is renewed while the writer is idle.
            write(second, [])
        server.answer = lambda _: HANG_UP
        time.sleep(3)
        write(second, DOCUMENTS)
        server.answer = server.pass_on
        first.put([document("late", 9)])
        with pytest.raises(IndexBusyError, match="taken over"):
            first.commit()
    write(second, [])
    assert ids(second) == NAMES


@pytest.mark.parametrize("suffix", ["", ".picodex"])
def test_an_index_that_is_not_ours_is_left_alone(server_location, suffix):
    httpx.put(f"{server_location}{suffix}/_doc/1?refresh=true", json={"theirs": 1}, timeout=60).raise_for_status()
    with standing_in() as server:
        engine = open_engine(server.address_of(server_location))
        for attempt in (engine.exists, lambda: ids(engine), lambda: write(engine, DOCUMENTS)):
            with pytest.raises(PicodexError, match="an index that picodex did not make"):
                attempt()
    assert {request.method for request in server.requests} == {"GET"}


def test_the_alias_shows_live_records_and_old_generations_are_removed(server_location):
    engine = open_engine(server_location)
    with engine.writer() as writer, writer.next_generation() as new:
        new.put([*DOCUMENTS, document("gone", 9, deleted=True)])
        new.put_metadata("note", b"")
    assert httpx.get(f"{server_location}/_count").json()["count"] == len(DOCUMENTS)
    (generation,) = httpx.get(f"{server_location}.picodex-*/_alias").json()
    httpx.delete(f"{server_address()}/{generation}", timeout=60)
    for attempt in (lambda: ids(engine), lambda: write(engine, [])):
        with pytest.raises(PicodexError, match="have been deleted from the server"):
            attempt()


def test_shards_and_replicas_are_set_from_the_environment(server_location, monkeypatch):
    monkeypatch.setenv("PICODEX_SHARDS", "3")
    monkeypatch.setenv("PICODEX_REPLICAS", "2")
    engine = open_engine(server_location)
    write(engine, DOCUMENTS)
    (index,) = httpx.get(f"{server_location}/_settings").json().values()
    assert [index["settings"]["index"][f"number_of_{what}"] for what in ("shards", "replicas")] == ["3", "2"]
    assert ids(engine) == NAMES


def test_an_unreachable_server(unused_address):
    with pytest.raises(PicodexError, match=f"^Cannot reach {unused_address} .*refused"):
        open_engine(f"{unused_address}/trials").exists()


def test_a_server_of_another_kind():
    with standing_in() as server:
        server.answer = lambda _: (200, "<h1>Welcome</h1>")
        with pytest.raises(PicodexError, match="not an Elasticsearch or OpenSearch server"):
            open_engine(f"{server.url}/trials").exists()


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"PICODEX_API_KEY": "c2VjcmV0"}, "ApiKey c2VjcmV0"),
        ({"PICODEX_USERNAME": "user", "PICODEX_PASSWORD": "secret"}, "Basic dXNlcjpzZWNyZXQ="),
    ],
)
def test_credentials(server, filled, monkeypatch, variables, header):
    answer = server.answer
    server.answer = lambda request: answer(request) if request.headers.get("authorization") == header else (401, {})
    location = server.address_of(filled)
    with pytest.raises(PicodexError, match="needs credentials; set PICODEX_API_KEY"):
        ids(open_engine(location))
    for name, value in variables.items():
        monkeypatch.setenv(name, f"{value}X")
    with pytest.raises(PicodexError, match="refused your credentials") as failure:
        ids(open_engine(location))
    assert not any(secret in str(failure.value) for secret in ("secret", "c2VjcmV0"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ids(open_engine(location)) == NAMES


@pytest.mark.parametrize("posing", [False, True])
def test_tls_is_verified(filled, tmp_path, monkeypatch, posing):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with standing_in(authority.issue_cert("127.0.0.1")) as server:
        if posing:
            server.pose_as_elasticsearch("9.1.0")
        with pytest.raises(PicodexError, match=r"certificate of .* is not trusted"):
            ids(open_engine(server.address_of(filled)))
        monkeypatch.setenv("PICODEX_CA_CERT", str(tmp_path / "ca.pem"))
        assert ids(open_engine(server.address_of(filled))) == NAMES
    with standing_in(authority.issue_cert("another.invalid")) as server, pytest.raises(PicodexError, match="mismatch"):
        ids(open_engine(server.address_of(filled)))


@pytest.mark.parametrize(
    ("location", "variables", "message"),
    [
        ("https://user:secret@host.invalid/trials", {}, "must not hold credentials"),
        ("https://host.invalid/trials?key=secret", {}, "must look like"),
        ("https://host.invalid:secret/trials", {}, "must look like"),
        ("https:/host.invalid/trials", {}, "must look like"),
        ("host.invalid:9200/trials", {}, "must look like"),
        ("[::1]:9200", {}, "must look like"),
        ("user:secret@host.invalid/trials", {}, "must not hold credentials"),
        (" https://user:secret@host.invalid/trials", {}, "must not hold credentials"),
        ("ftp://host.invalid/trials", {}, "must look like"),
        ("https://host.invalid:9200", {}, "must end in its name"),
        ("https://host.invalid/Trials*", {}, "must end in its name"),
        ("http://host.invalid/trials", {"PICODEX_API_KEY": "secret"}, "unencrypted"),
        ("https://host.invalid/trials", {"PICODEX_API_KEY": "id:secret\nx"}, "Base64"),
        ("https://host.invalid/trials", {"PICODEX_PASSWORD": "secret"}, "Set both"),
        ("https://host.invalid/trials", {"PICODEX_NODES": "https://a:secret@b.invalid"}, "PICODEX_NODES"),
        ("https://host.invalid/trials", {"PICODEX_SHARDS": "0"}, "PICODEX_SHARDS must be a whole number"),
        ("https://host.invalid/trials", {"PICODEX_CA_CERT": "missing.pem"}, "not a file"),
    ],
)
def test_wrong_settings_are_refused_before_any_connection(location, variables, message, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=message) as failure:
        open_engine(location)
    assert "secret" not in str(failure.value)

import re
import socket

import httpx
import pytest

from picodex.errors import UsageError
from picodex.web.app import PAGE
from picodex.web.errors import Refusal
from picodex.web.limits import MAX_BODY_BYTES
from picodex.web.security import Access
from tests.web.sites import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "localhost.", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_served(client, host):
    assert client.get("health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.example", "127.0.0.1.example", "192.0.2.1", "localhost:x", ""]
)
@pytest.mark.parametrize("path", ["", "api/health"])
def test_other_names_are_refused(site, host, path):
    reply = httpx.get(site + path, headers={"Host": host})
    assert reply.status_code == 421
    assert "--allow-host" in reply.json()["error"]


def test_another_sites_page_cannot_call_the_api(client):
    assert client.get("health", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


@pytest.mark.parametrize(
    ("host", "names"), [("0.0.0.0", []), ("::", []), ("", []), ("192.0.2.1", []), ("localhost", ["a.example"])]
)
def test_any_other_address_needs_a_token(host, names):
    with pytest.raises(UsageError, match="PICODEX_TOKEN"):
        Access(host, "", names)


@pytest.mark.parametrize("token", ["short", "sixteen but with spaces", "é" * 20])
def test_a_token_must_be_long_and_fit_a_header(token):
    with pytest.raises(UsageError, match="at least 16"):
        Access("127.0.0.1", token)


def test_a_container_is_reached_by_address_or_by_its_own_name():
    access = Access("0.0.0.0", TOKEN)
    for host in ("localhost:8000", "192.0.2.1:8000", "[2001:db8::1]", socket.gethostname()):
        access.check_host(host)
    with pytest.raises(Refusal):
        access.check_host("other.example")


def test_every_operation_needs_the_token(guarded_site):
    paths = httpx.get(f"{guarded_site}api/openapi.json", headers=BEARER).json()["paths"]
    requests = [(method, path) for path, operations in paths.items() for method in operations]
    with httpx.Client(base_url=guarded_site) as client:
        for headers in ({}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": "Bearer é".encode()}):
            replies = [client.request(method, path, headers=headers) for method, path in requests]
            assert {(reply.status_code, reply.headers["www-authenticate"]) for reply in replies} == {(401, "Bearer")}
        assert client.get("/api/health", headers=BEARER | {"Host": "trials.example.org:443"}).status_code == 200
        assert client.get("/api/health", headers=BEARER | {"Host": "other.example"}).status_code == 421


@pytest.mark.parametrize(
    "path", ["", "page/js/main.js", "api/health", "api/search", "api/export?population=gout", "nowhere"]
)
def test_every_answer_has_a_strict_policy(site, path):
    headers = httpx.get(site + path, timeout=60).headers
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_huge_body_is_refused(client, is_chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    reply = client.post("annotate", content=iter([body]) if is_chunked else body)
    assert reply.status_code == 413
    assert "2 MB" in reply.json()["error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("value", ["1", '"1"', "{}", '"\\""'])
def test_a_body_with_too_many_values_is_refused_unparsed(client, value, encoding):
    body = f'{{"text": "a \\" b", "seeds": [{",".join([value] * 30_000)}'  # Parsing would find it cut short.
    reply = client.post("strategy/check", content=body.encode(encoding), headers={"Content-Type": "application/json"})
    assert (reply.status_code, "20,000 values" in reply.json()["error"]) == (413, True)


def test_what_stands_inside_a_text_is_not_counted_as_values(client):
    text = "gout.ti." + " " * 30_000 + '[{,"' * 30_000
    assert "values" not in client.post("strategy/check", json={"text": text}).json()["error"]


def test_every_list_has_a_limit(client):
    def lists(part):
        if isinstance(part, dict) and part.get("type") == "array":
            yield part
        for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
            yield from lists(inner)

    document = client.get("openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    bodies = set(re.findall(r"schemas/(\w+)", str([operation.get("requestBody") for operation in operations])))
    asked = [operation.get("parameters") for operation in operations]
    found = list(lists([asked, [document["components"]["schemas"][name] for name in bodies]]))
    assert found and all("maxItems" in schema for schema in found)
    assert "200" in client.get("search", params={"population": ["gout"] * 201}).json()["error"]
    assert "1,000 parameters" in client.get("search", params={f"p{n}": 1 for n in range(1001)}).json()["error"]


@pytest.mark.parametrize("seeds", [["1"] * 5001, ["1 " * 5001]], ids=["list", "text"])
def test_too_many_seeds_are_refused(client, seeds):
    reply = client.post("strategy/check", json={"text": "gout.ti.", "seeds": seeds})
    assert (reply.status_code, "5000" in reply.json()["error"].replace(",", "")) == (400, True)


def test_the_page_has_no_way_to_turn_text_into_markup():
    scripts = [script.read_text(encoding="utf-8") for script in PAGE.rglob("*.js")]
    assert scripts
    assert not any(
        re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(", text) for text in scripts
    )


def test_serve_says_why_it_cannot_start(run, folder, tmp_path, monkeypatch):
    monkeypatch.delenv("PICODEX_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, code, words in (
            (["--host", "0.0.0.0", "--index", tmp_path / "none"], 2, "set PICODEX_TOKEN"),
            (["--index", tmp_path / "none"], 1, "There is no index"),
            (["--port", taken.getsockname()[1], "--index", folder], 1, "choose another --host or --port"),
        ):
            done = run("serve", *options, timeout=60)
            assert done.returncode == code
            assert words in done.stderr

"""The official client, against a stand-in that poses as Elasticsearch and passes the work on to OpenSearch.

The client's methods and query classes are generated from Elasticsearch's API specification, so each request is
checked against their parameters.
"""

import inspect
import json
import re
from contextlib import closing
from operator import attrgetter

import httpx
import pytest

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import EVERYTHING, And, Boost, Exists, Near, Not, Range, Relevance, Terms, Wildcard
from picodex.errors import PicodexError
from tests.engine.samples import document, open_engine, phrase
from tests.engine.stand_in import standing_in
from tests.locations import server_address

ENDPOINTS = {
    "GET /": "info",
    "GET /[^/]+/_doc/state": "get",
    "GET /[^/]+/_mapping": "indices.get_mapping",
    "GET /[^/]+/_stats/search": "indices.stats",
    "GET /_cluster/health/[^/]+": "cluster.health",
    "PUT /[^/_]+": "indices.create",
    "DELETE /[^/_]+": "indices.delete",
    "DELETE /_pit": "close_point_in_time",
    "POST /[^/]+/_pit": "open_point_in_time",
    "POST /[^/]+/_update/state": "update",
    "POST /[^/]+/_bulk": "bulk",
    "POST /[^/]+/_refresh": "indices.refresh",
    "POST /_aliases": "indices.update_aliases",
    "POST /_search": "search",
    "POST /_msearch": "msearch",
    "POST /[^/]+/_count": "count",
}


def use_every_operation(location):
    engine = open_engine(location)
    with engine.writer() as writer, writer.next_generation() as new:
        for n, text in enumerate(["mild asthma in adults", "asthma that is mild", "severe asthmatics", "none"]):
            new.put([document(str(n), n + 1, text, keys={Key.DESIGN: ["cohort"]}, numbers={Number.YEAR: 2000 + n})])
        new.put_metadata("note", b"value")
    near = Near((phrase("mild"), phrase("very sever?")), (phrase("asthma*"),), 2)
    plans = [near, Near((near,), (phrase("adult#"),), 1), And((Not(Range(Number.YEAR, 2001)), Exists(Key.DESIGN)))]
    with engine.snapshot() as snapshot:
        scored = list(
            snapshot.search(EVERYTHING, (Boost(phrase("mild asthma"), 2), Relevance(Text.ABSTRACT, "asthma")))
        )
        answers = [
            snapshot.counts(plans),
            sorted(snapshot.ids(phrase("asth*"))),
            [match.id for match in scored],
            list(snapshot.search(EVERYTHING, sort=Number.YEAR, limit=2, entries=True)),
            snapshot.get(["1"]),
            snapshot.tally(EVERYTHING, Key.DESIGN, 5),
            snapshot.expansions(Text.ABSTRACT, Wildcard("a*"), 5),
            list(snapshot.stored()),
            (snapshot.sequence(), snapshot.metadata("note"), snapshot.metadata_keys("n")),
        ]
    engine.close()
    return answers, [match.score for match in scored]


@pytest.mark.parametrize("build", [("8.19.0", "default"), ("9.1.0", "default"), ("8.11.0", "serverless")])
def test_the_official_client_gives_the_embedded_answers_with_valid_requests(server_location, tmp_path, build):
    from elasticsearch import Elasticsearch

    if "x-elastic-product" in httpx.get(server_address()).headers:
        pytest.skip("the other tests already run on a real Elasticsearch")
    expected_answers, expected_scores = use_every_operation(tmp_path / "folder")
    with standing_in() as server:
        server.pose_as_elasticsearch(*build)
        answers, scores = use_every_operation(server.address_of(server_location))
        client = Elasticsearch(server.url)
    assert answers == expected_answers
    assert answers[0] == [2, 1, 1]
    assert scores == pytest.approx(expected_scores, rel=0.2)  # The folder counts its note among five records.

    for request in server.requests[1:]:
        assert request.headers["user-agent"].startswith("elasticsearch-py/")
        (name,) = (name for route, name in ENDPOINTS.items() if re.fullmatch(route, f"{request.method} {request.path}"))
        if name == "msearch":
            for search in map(json.loads, request.body.splitlines()[1::2]):
                assert set(search) <= parameters(client.search)
                check_query(search["query"])
        body = {} if name in ("bulk", "msearch") else request.json()
        assert {key.lstrip("_") for key in (*request.params, *body)} <= parameters(attrgetter(name)(client)), request
        if "query" in body:
            check_query(body["query"])
        if name == "bulk":
            (target,) = json.loads(request.body.partition(b"\n")[0]).values()
            assert set(target) <= {"_id", "routing", "version", "version_type"}


@pytest.mark.parametrize("is_elasticsearch", [True, False])
def test_a_reader_who_may_not_see_the_greeting_can_search(server_location, is_elasticsearch):
    with closing(open_engine(server_location)) as engine, engine.writer() as writer:
        writer.put([document("1", 1, "asthma")])
        writer.commit()
    refusal = 403, {"error": {"type": "security_exception", "reason": "unauthorized"}}
    with standing_in() as server:
        if is_elasticsearch:
            server.pose_as_elasticsearch("9.1.0")
        answer, location = server.answer, server.address_of(server_location)
        server.answer = lambda request: refusal if request.path == "/" else answer(request)
        with closing(open_engine(location)) as engine, engine.snapshot() as snapshot:
            more_than_one_query_holds = tuple(map(str, range(70_000, 0, -1)))
            assert list(snapshot.ids(Terms(Key.ID, more_than_one_query_holds))) == ["1"]
        assert any(request.path.endswith("/_pit") for request in server.requests) == is_elasticsearch
        server.answer = lambda request: refusal
        with pytest.raises(PicodexError, match="does not allow this"), closing(open_engine(location)) as engine:
            engine.exists()


def parameters(function):
    return set(inspect.signature(function).parameters)


def check_query(query):
    from elasticsearch.dsl import types
    from elasticsearch.dsl.query import Query

    ((kind, options),) = query.items()
    query_class = Query.get_dsl_class(kind)
    if kind in ("bool", "constant_score", "exists", "ids"):
        assert set(options) <= parameters(query_class.__init__)
        for inner in (options.get(occur, []) for occur in ("filter", "should", "must_not")):
            for part in inner if isinstance(inner, list) else [inner]:
                check_query(part)
    elif kind == "intervals":
        check_interval(*options.values())
    elif kind in ("regexp", "term") and isinstance(value := next(iter(options.values())), dict):
        assert set(value) <= parameters(getattr(types, f"{kind.title()}Query"))


def check_interval(rule):
    from elasticsearch.dsl import types

    ((kind, options),) = rule.items()
    assert set(options) <= parameters(getattr(types, "Intervals" + kind.title().replace("_", "")))
    for inner in options.get("intervals", []):
        check_interval(inner)

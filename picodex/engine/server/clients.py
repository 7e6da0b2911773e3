"""The two makers' clients behind one call. Each refuses the other's server, or may, so we first ask which it is."""

import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import certifi
import urllib3

from picodex.engine.server.settings import Node, Settings
from picodex.errors import PicodexError, UsageError

Json = dict[str, Any]
Reply = tuple[int, Json]  # The HTTP status and the body.

_GREETING_SECONDS = 10


class NoReplyError(Exception):
    """The connection failed or timed out."""


class Client(Protocol):
    def send(self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media: str) -> Reply:
        """One attempt at one node. `media` is "json" or "x-ndjson"."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Product:
    is_elasticsearch: bool
    major: int | None  # None if this user may not ask.
    is_serverless: bool = False  # Elastic Cloud Serverless, which keeps shards and their settings to itself.

    @property
    def bm25_factor(self) -> float:
        """OpenSearch 3 dropped BM25's constant factor, k1 + 1. Elasticsearch and tantivy keep it."""
        return 1.0 if self.is_elasticsearch or self.major in (1, 2) else 2.2


def _headers(settings: Settings) -> dict[str, str]:
    return {"authorization": settings.authorization} if settings.authorization else {}


def _tls(node: Node, settings: Settings) -> dict[str, ssl.SSLContext]:
    """The clients' option for a verified connection."""
    if node.scheme != "https":
        return {}
    try:
        context = ssl.create_default_context(cafile=settings.ca_certificate)
    except OSError as error:
        raise UsageError(f"PICODEX_CA_CERT ({settings.ca_certificate}) is not a readable PEM certificate.") from error
    if not settings.ca_certificate:
        context.load_verify_locations(certifi.where())
    return {"ssl_context": context}


def _parsed(body: object) -> Json:
    """A proxy's error page is no JSON object, and counts as an empty one."""
    try:
        value = json.loads(body) if isinstance(body, str | bytes) else body
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def identify(node: Node, settings: Settings) -> tuple[int, Product | None]:
    """The status of the server's greeting, and what kind of server it is."""
    reply = _get(node, settings, "/")
    if reply.status == 403:
        # A reader may not see the greeting, and Elasticsearch leaves its name out of a refusal.
        reply = _get(node, settings, f"/{settings.control_index}/_doc/state")
        return reply.status, Product(_names_elasticsearch(reply), None) if reply.status in (200, 404) else None
    is_elasticsearch, version = _names_elasticsearch(reply), _parsed(reply.data).get("version")
    if isinstance(version, dict) and (is_elasticsearch or version.get("distribution") == "opensearch"):
        major = int(version["number"].partition(".")[0])
        return reply.status, Product(is_elasticsearch, major, version.get("build_flavor") == "serverless")
    return reply.status, None


def _names_elasticsearch(reply: urllib3.BaseHTTPResponse) -> bool:
    return reply.headers.get("x-elastic-product") == "Elasticsearch"


def _get(node: Node, settings: Settings, path: str) -> urllib3.BaseHTTPResponse:
    try:
        with urllib3.PoolManager(retries=False, timeout=_GREETING_SECONDS, **_tls(node, settings)) as pool:  # type: ignore[arg-type]
            return pool.request("GET", node.url + path, headers=_headers(settings), redirect=False)
    except urllib3.exceptions.SSLError as error:
        if isinstance(cause := error.args[0], ssl.SSLCertVerificationError):
            raise PicodexError(
                f"The certificate of {node.url} is not trusted ({cause.verify_message.rstrip('.')}); "
                "check the host's name, and set PICODEX_CA_CERT to the certificate of its authority."
            ) from error
        raise NoReplyError("it does not speak https") from error
    except urllib3.exceptions.HTTPError as error:
        raise NoReplyError(str(error.__cause__ or "the connection failed")) from error


class ElasticsearchClient:
    def __init__(self, node: Node, settings: Settings, product: Product) -> None:
        from elasticsearch import Elasticsearch

        # The client would ask for its own version of the API, which an older server refuses. 9 also speaks 8.
        self._version = product.major or 8
        self._client = Elasticsearch(
            node.url,
            headers=_headers(settings),
            request_timeout=settings.timeout_seconds,
            max_retries=0,
            **_tls(node, settings),
        )

    def send(self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media: str) -> Reply:
        from elasticsearch import ApiError, TransportError

        headers = {"accept": f"application/vnd.elasticsearch+json; compatible-with={self._version}"}
        if body is not None:
            headers["content-type"] = f"application/vnd.elasticsearch+{media}; compatible-with={self._version}"
        try:
            reply = self._client.perform_request(method, path, params=params, headers=headers, body=body)
        except ApiError as error:
            return error.meta.status, _parsed(error.body)
        except TransportError as error:
            raise NoReplyError(type(error).__name__) from error
        return reply.meta.status, _parsed(reply.body)

    def close(self) -> None:
        self._client.close()


class OpenSearchClient:
    def __init__(self, node: Node, settings: Settings) -> None:
        from opensearchpy import OpenSearch

        self._client = OpenSearch(
            [{"host": node.host, "port": node.port, "url_prefix": node.prefix, "use_ssl": node.scheme == "https"}],
            headers=_headers(settings),
            timeout=settings.timeout_seconds,
            max_retries=0,
            pool_maxsize=10,
            **_tls(node, settings),
        )

    def send(self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media: str) -> Reply:
        from opensearchpy import OpenSearchException, TransportError

        headers = {"content-type": f"application/{media}"}
        try:
            reply = self._client.transport.perform_request(method, path, dict(params), body, headers=headers)
        except OpenSearchException as error:
            if isinstance(error, TransportError) and isinstance(error.status_code, int):
                return error.status_code, _parsed(error.info)
            raise NoReplyError(type(error).__name__) from error
        return 200, _parsed(reply)

    def close(self) -> None:
        self._client.close()

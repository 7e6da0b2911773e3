"""A loopback server that passes requests on to the test server, and can spoil them or pose as Elasticsearch."""

import json
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.locations import server_address

HANG_UP = (None, None)
SERVERLESS_SETTINGS = {"analysis", "codec", "refresh_interval", "similarity"}  # Those that picodex might use.


@dataclass
class Request:
    method: str
    path: str
    params: dict
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body or "{}")


class StandIn(ThreadingHTTPServer):
    """Set `answer` to a function from a request to a status and a body. It may call `pass_on`."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = httpx.Client(base_url=server_address(), timeout=120)
        self.answer, self.reply_headers, self.requests = self.pass_on, {}, []
        self.url = f"http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def address_of(self, location):
        return f"{self.url}/{location.rpartition('/')[2]}"

    def pass_on(self, request):
        media = "application/x-ndjson" if request.path.endswith("_bulk") else "application/json"
        reply = self.upstream.request(
            request.method, request.path, params=request.params, content=request.body, headers={"content-type": media}
        )
        return reply.status_code, reply.json()

    def pose_as_elasticsearch(self, version, flavour="default"):
        self.reply_headers = {"X-Elastic-Product": "Elasticsearch"}
        self.answer = lambda request: self._as_elasticsearch(request, version, flavour)

    def _as_elasticsearch(self, request, version, flavour):
        if request.path == "/":
            return 200, {"version": {"number": version, "build_flavor": flavour}}
        if flavour == "serverless" and (status := refusal_when_serverless(request)):
            return status, {"error": {"reason": "not available when running in serverless mode"}}
        if request.headers.get("accept", "").partition("compatible-with=")[2] not in ("", "8", version[0]):
            return 400, {"error": {"type": "media_type_header_exception", "reason": "Invalid media-type value"}}
        path, body = re.sub(r"/_pit$", "/_search/point_in_time", request.path), request.body
        if request.path == "/_pit":
            body = json.dumps({"pit_id": [request.json()["id"]]}).encode()
        elif request.method == "PUT":  # The formula that Elasticsearch uses by default.
            index = request.json()
            index["settings"]["similarity"] = {"default": {"type": "LegacyBM25"}}
            body = json.dumps(index).encode()
        status, reply = self.pass_on(Request(request.method, path, request.params, {}, body))
        if request.method == "POST" and request.path.endswith("/_pit") and status == 200:
            reply = {"id": reply["pit_id"]}
        return status, reply


def refusal_when_serverless(request):
    if re.search("/_stats|/_cluster", request.path):
        return 410
    if request.method == "PUT":
        index = request.json()
        return 400 if index["settings"].keys() - SERVERLESS_SETTINGS or "_source" in index["mappings"] else None
    return 400 if b'"routing":' in request.body else None


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        target = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, target.path, dict(parse_qsl(target.query)), headers, body)
        self.server.requests.append(request)
        status, reply = self.server.answer(request)
        if status is None:
            return
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        media = "text/html" if isinstance(reply, str) else "application/json"
        with suppress(ConnectionError):  # The client gave up waiting.
            self.send_response(status)
            named = {} if status in (401, 403) else self.server.reply_headers  # As Elasticsearch's security does.
            for header in {"Content-Type": media, "Content-Length": len(content), **named}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def standing_in(certificate=None):
    with StandIn(certificate) as server, server.upstream:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

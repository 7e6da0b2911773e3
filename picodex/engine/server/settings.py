"""Where a server index is, from its URL, and how to reach it, from the environment. No message holds a secret."""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from picodex.errors import UsageError

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


@dataclass(frozen=True)
class Node:
    scheme: str
    host: str
    port: int
    prefix: str  # The path at which a proxy serves it.

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}{self.prefix}"


@dataclass(frozen=True)
class Settings:
    name: str
    nodes: tuple[Node, ...]
    authorization: str | None = field(repr=False)
    ca_certificate: str | None
    shards: int
    replicas: int | None  # None is one where there is a second node.
    retry_seconds: int
    timeout_seconds: int
    lock_seconds: int

    @property
    def location(self) -> str:
        return f"{self.nodes[0].url}/{self.name}"

    @property
    def control_index(self) -> str:
        return f"{self.name}.picodex"


def read_settings(location: str) -> Settings:
    first = _node(location, "The index's address", "https://host:9200/trials")
    prefix, _, name = first.prefix.rpartition("/")
    if not _NAME.fullmatch(name):
        raise UsageError(
            "The index's address must end in its name, in lower-case letters, digits, dots, dashes and underscores, "
            "as in https://host:9200/trials."
        )
    further = os.environ.get("PICODEX_NODES", "").replace(",", " ").split()
    nodes = [Node(first.scheme, first.host, first.port, prefix)]
    nodes += [_node(url, "Each address in PICODEX_NODES", "https://host:9200") for url in further]
    authorization = _authorization()
    for node in nodes:
        exposed = node.scheme == "http" and not _LOOPBACK.fullmatch(node.host)
        if authorization and exposed and not _number("PICODEX_ALLOW_HTTP", 0, least=0):
            raise UsageError(
                f"Your credentials would reach {node.url} unencrypted; "
                "use https, or set PICODEX_ALLOW_HTTP=1 on a private network."
            )
    certificate = os.environ.get("PICODEX_CA_CERT") or None
    if certificate and not Path(certificate).is_file():
        raise UsageError(f"PICODEX_CA_CERT names {certificate}, which is not a file.")
    return Settings(
        name,
        tuple(dict.fromkeys(nodes)),
        authorization,
        certificate,
        shards=_number("PICODEX_SHARDS", 1),
        replicas=_number("PICODEX_REPLICAS", 0, least=0) if os.environ.get("PICODEX_REPLICAS") else None,
        retry_seconds=_number("PICODEX_RETRY_SECONDS", 120, least=0),
        timeout_seconds=_number("PICODEX_TIMEOUT_SECONDS", 120),
        lock_seconds=_number("PICODEX_LOCK_SECONDS", 300),
    )


def _node(url: str, what: str, example: str) -> Node:
    if "@" in url:
        raise UsageError(f"{what} must not hold credentials; set PICODEX_USERNAME and PICODEX_PASSWORD instead.")
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.fragment):
            port = parts.port or (443 if parts.scheme == "https" else 80)
            return Node(parts.scheme, parts.hostname, port, parts.path.rstrip("/"))
    except ValueError:
        pass
    raise UsageError(f"{what} must look like {example}.")


def _authorization() -> str | None:
    if key := os.environ.get("PICODEX_API_KEY", "").strip():
        if not re.fullmatch(r"[A-Za-z0-9+/=_-]+", key):
            raise UsageError("PICODEX_API_KEY must be the key's `encoded` form, which is one line of Base64.")
        return f"ApiKey {key}"
    user, password = os.environ.get("PICODEX_USERNAME"), os.environ.get("PICODEX_PASSWORD")
    if bool(user) != bool(password):
        raise UsageError("Set both PICODEX_USERNAME and PICODEX_PASSWORD, or neither.")
    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode() if user else None


def _number(variable: str, default: int, least: int = 1) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise UsageError(f"{variable} must be a whole number, {least} or more.")
    return int(text)

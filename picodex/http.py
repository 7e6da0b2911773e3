"""A public web service, asked no faster than it allows and retried within bounds."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TypeVar

import httpx

from picodex.errors import PicodexError, UsageError

Result = TypeVar("Result")

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE = 300


@dataclass(frozen=True)
class Patience:
    """How hard to try. The pause doubles after each failure, unless the server names one."""

    attempts: int = 6
    first_pause: float = 2.0
    timeout: float = 120.0
    interval: float | None = None  # Seconds between requests; by default what the service asks for.


class ServiceError(PicodexError):
    """The service failed or broke its own rules. What it gave before is kept, and a rerun goes on from there."""


class PassingError(Exception):
    """An answer that may be right next time: cut off, garbled, or an error dressed as success."""


class Service:
    def __init__(self, base_url: str, interval: float, patience: Patience) -> None:
        try:
            base = httpx.URL(base_url)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise UsageError("The base URL must be like https://host/path.")
        self._shown = str(base.copy_with(userinfo=b"", query=None)).rstrip("/")  # Messages never hold a password.
        self._client = httpx.Client(base_url=base, timeout=patience.timeout, follow_redirects=True)
        self._patience = patience
        self._interval = interval if patience.interval is None else patience.interval
        self._next_request = 0.0

    def close(self) -> None:
        self._client.close()

    def address(self, path: str) -> str:
        return f"{self._shown}/{path}"

    def get(self, path: str, parse: Callable[[bytes], Result], params: dict[str, str] | None = None) -> Result:
        """`parse` raises PassingError to have the request made again."""
        return self.retrying(path, lambda: parse(checked(self._client.get(path, params=params)).content))

    def post(self, path: str, parse: Callable[[bytes], Result], form: dict[str, str]) -> Result:
        return self.retrying(path, lambda: parse(checked(self._client.post(path, data=form)).content))

    def stream(self, path: str, headers: dict[str, str] | None = None) -> AbstractContextManager[httpx.Response]:
        """One attempt, with its status unchecked. Call it through `retrying`."""
        return self._client.stream("GET", path, headers=headers)

    def append(self, path: str, file: Path) -> None:
        """Download what `file` still lacks, in one attempt. Call it through `retrying`."""
        have = file.stat().st_size if file.exists() else 0
        headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
        with self.stream(path, headers) as response:
            if have and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            resumed = checked(response).status_code == httpx.codes.PARTIAL_CONTENT
            with file.open("ab" if resumed else "wb") as output:
                output.writelines(response.iter_raw())  # The checksum is of the compressed bytes.

    def retrying(self, path: str, attempt: Callable[[], Result]) -> Result:
        for failures in range(self._patience.attempts):
            time.sleep(max(0.0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._interval
            pause = self._patience.first_pause * 2**failures
            try:
                return attempt()
            except httpx.HTTPStatusError as error:
                reason = f"status {error.response.status_code}"
                if error.response.status_code not in _WORTH_RETRYING:
                    raise ServiceError(f"{self.address(path)} answered {reason}{_explanation(error)}.") from None
                pause = _asked_pause(error.response) or pause
            except (httpx.RequestError, PassingError) as error:
                reason = str(error).rstrip(".") or type(error).__name__
            self._next_request = max(self._next_request, time.monotonic() + min(pause, _LONGEST_PAUSE))
        raise ServiceError(
            f"{self.address(path)} failed {self._patience.attempts} times ({reason}); run this again later."
        )


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        response.read()
    return response.raise_for_status()


def _explanation(error: httpx.HTTPStatusError) -> str:
    """ClinicalTrials.gov says in plain text what is wrong with a query. NCBI's JSON would repeat the API key."""
    plain = error.response.headers.get("content-type", "").startswith("text/plain")
    said = " ".join(error.response.text.split())[:200] if plain and error.request.method == "GET" else ""
    return f" ({said})" if said else ""


def _asked_pause(response: httpx.Response) -> float | None:
    asked = response.headers.get("retry-after", "")
    try:
        return float(asked) if asked.isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError:
        return None

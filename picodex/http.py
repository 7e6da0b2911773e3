"""A public web service, asked no faster than it allows and retried within bounds.

It uses requests because ClinicalTrials.gov is widely reported to answer httpx with status 403.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import tenacity
import urllib3

from picodex.errors import PicodexError, UsageError

Result = TypeVar("Result")

CHUNK_BYTES = 1 << 16

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_NCBI_FAULT = re.compile(rb'<ERROR>|"ERROR"')  # E-utilities report their own time-outs like this, with status 400.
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


class RefusedError(ServiceError):
    """The service answered with a status that asking again would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class PassingError(Exception):
    """An answer that may be right next time: cut off, garbled, or an error dressed as success."""

    def __init__(self, reason: str, asked_pause: float = 0) -> None:
        super().__init__(reason.rstrip("."))
        self.asked_pause = asked_pause


class Service:
    def __init__(self, base_url: str, interval: float, patience: Patience) -> None:
        self._base = _checked_url(base_url)
        self._session = requests.Session()
        self._patience = patience
        self._interval = interval if patience.interval is None else patience.interval
        self._next_request = 0.0

    def close(self) -> None:
        self._session.close()

    def address(self, path: str) -> str:
        """For messages, so without any password."""
        return f"{re.sub('//[^/]*@', '//', self._base, count=1)}/{path}"

    def get(self, path: str, parse: Callable[[bytes], Result], params: dict[str, str] | None = None) -> Result:
        """`parse` raises PassingError to have the request made again."""
        return self.retrying(path, lambda: parse(self.request(path, params=params).content))

    def post(self, path: str, parse: Callable[[bytes], Result], form: dict[str, str]) -> Result:
        return self.retrying(path, lambda: parse(self.request(path, form=form).content))

    def request(
        self,
        path: str,
        *,
        params: dict[str, str] | None = None,
        form: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
    ) -> requests.Response:
        """One attempt, whose body is still to be read. Call it through `retrying`."""
        method, url, timeout = "POST" if form else "GET", f"{self._base}/{path}", self._patience.timeout
        response = self._session.request(method, url, params, form, headers, timeout=timeout, stream=True)
        if response.ok:
            return response
        with response:
            status = response.status_code
            if status in _WORTH_RETRYING or (status == HTTPStatus.BAD_REQUEST and _NCBI_FAULT.search(response.content)):
                raise PassingError(f"status {status}", _asked_pause(response))
            raise RefusedError(f"{self.address(path)} answered status {status}{_explanation(response)}.", status)

    def append(self, path: str, file: Path) -> None:
        """Download what `file` still lacks, in one attempt. Call it through `retrying`."""
        have = file.stat().st_size if file.exists() else 0
        headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
        try:
            response = self.request(path, headers=headers)
        except RefusedError as error:
            if error.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # It lacks nothing.
                return
            raise
        with response, file.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as output:
            # The checksum is of the compressed bytes.
            output.writelines(response.raw.stream(CHUNK_BYTES, decode_content=False))

    def retrying(self, path: str, attempt: Callable[[], Result]) -> Result:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingError),
            stop=tenacity.stop_after_attempt(self._patience.attempts),
            wait=self._pause,
            reraise=True,
        )
        try:
            return retrying(lambda: self._in_turn(attempt))
        except PassingError as error:
            raise ServiceError(
                f"{self.address(path)} failed {self._patience.attempts} times ({error}); run this again later."
            ) from None

    def _in_turn(self, attempt: Callable[[], Result]) -> Result:
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + self._interval
        try:
            return attempt()
        except requests.exceptions.SSLError as error:
            raise PassingError("no trusted https connection could be made") from error
        except requests.Timeout as error:
            raise PassingError("it did not answer in time") from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise PassingError("the connection failed or broke off") from error

    def _pause(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        if isinstance(error, PassingError) and error.asked_pause > 0:
            return min(error.asked_pause, _LONGEST_PAUSE)
        return tenacity.wait_exponential(self._patience.first_pause, _LONGEST_PAUSE)(state)


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(requests.Request("GET", url).prepare().url or "")
        if parts.scheme in ("http", "https") and not (parts.query or parts.fragment):
            return parts.geturl().rstrip("/")
    raise UsageError("The base URL must be like https://host/path.")


def _explanation(response: requests.Response) -> str:
    """ClinicalTrials.gov says in plain text what is wrong with a query. NCBI's JSON would repeat the API key."""
    plain = response.headers.get("content-type", "").startswith("text/plain")
    said = " ".join(response.text.split())[:200] if plain and response.request.method == "GET" else ""
    return f" ({said})" if said else ""


def _asked_pause(response: requests.Response) -> float:
    asked = response.headers.get("retry-after", "")
    try:
        return float(asked) if asked.isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError:
        return 0

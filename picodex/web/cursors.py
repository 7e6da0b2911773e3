"""Paging that neither skips nor repeats a record, even when an indexer commits between two pages.

An offset cannot promise that: a record that moves up past it is never seen. A cursor stands for the ids delivered so
far, and the next page is the best of the rest.
"""

import secrets
from collections import OrderedDict
from collections.abc import Sequence
from http import HTTPStatus

from picodex.api.questions import Question
from picodex.web.errors import Refusal

_IDS_KEPT = 2_000_000
_CURSORS_KEPT = 10_000


class Cursors:
    """The oldest are forgotten first. Each can be used more than once, so a failed request can be repeated."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, tuple[int, tuple[str, ...]]] = OrderedDict()
        self._ids = 0

    @staticmethod
    def new() -> str:
        return secrets.token_urlsafe(12)

    def remember(self, cursor: str, question: Question, delivered: Sequence[str]) -> None:
        self._known[cursor] = hash(repr(question)), tuple(delivered)
        self._ids += len(delivered)
        while len(self._known) > _CURSORS_KEPT or (self._ids > _IDS_KEPT and len(self._known) > 1):
            self._ids -= len(self._known.popitem(last=False)[1][1])

    def delivered(self, cursor: str | None, question: Question) -> tuple[str, ...]:
        if cursor is None:
            return ()
        if cursor not in self._known:
            raise Refusal(HTTPStatus.GONE, "The server no longer knows that cursor; start again from the first page.")
        asked, ids = self._known[cursor]
        if asked != hash(repr(question)):
            raise Refusal(HTTPStatus.BAD_REQUEST, "That cursor belongs to another search; repeat its parameters.")
        return ids

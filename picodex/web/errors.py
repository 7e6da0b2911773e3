"""Why a request was not answered, as the client is told it."""

from http import HTTPStatus

from msgspec import Struct

from picodex import Place, StrategyError
from picodex.errors import BadFileError, NotFoundError, PicodexError, UsageError


class Problem(Struct, frozen=True, omit_defaults=True):
    """The body of every error. `place` is where a strategy is wrong."""

    error: str
    place: Place | None = None


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str, place: Place | None = None) -> None:
        super().__init__(status, message, place)  # So that it can be sent from a worker.
        self.status, self.problem = status, Problem(message, place)


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if not isinstance(error, PicodexError):
        return Refusal(
            HTTPStatus.INTERNAL_SERVER_ERROR, "The request met a fault in picodex. The server's log says where."
        )
    if isinstance(error, UsageError | BadFileError):
        return Refusal(HTTPStatus.BAD_REQUEST, str(error), error.place if isinstance(error, StrategyError) else None)
    missing = isinstance(error, NotFoundError)
    return Refusal(HTTPStatus.NOT_FOUND if missing else HTTPStatus.SERVICE_UNAVAILABLE, str(error))

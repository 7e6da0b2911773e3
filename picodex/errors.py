"""Failures that a user can act on. Each message is one sentence that says what to do next."""


class PicodexError(Exception):
    """The operation failed. The command prints the message and exits with `exit_code`."""

    exit_code = 1


class UsageError(PicodexError):
    """An option, question or strategy is wrong."""

    exit_code = 2


class NotFoundError(PicodexError):
    """No record, concept or saved search has the name asked for."""


class BadFileError(PicodexError):
    """A file that was handed over cannot be read, so sending it again would not help."""


class IndexBusyError(PicodexError):
    """Another indexer holds the index. Trying again later is safe."""

    exit_code = 75

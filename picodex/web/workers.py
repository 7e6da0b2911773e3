"""Processes that do the library's work.

Threads would not do: one heavy request would hold the interpreter for all, and could not be stopped at a time limit.
"""

import asyncio
import gc
import logging
import math
import multiprocessing
import os
import signal
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

import anyio

from picodex.errors import PicodexError
from picodex.web.errors import Refusal, refusal_for

if TYPE_CHECKING:
    from picodex.api.search import Index

_CHUNK_BYTES = 1 << 16

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _work(connection: Connection, location: str, niceness: int) -> None:
    """A worker's life. It answers each job with its result or a Refusal; a stream's chunks end with None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the server ends its workers.
    os.environ["OMP_NUM_THREADS"] = "1"  # The cores are shared out among the workers. NumPy reads this on import.
    gc.set_threshold(50_000)  # By default, one search in forty would pause while all the caches are walked.
    if hasattr(os, "nice"):
        os.nice(niceness)
    from picodex.api.search import open_index

    with open_index(location) as index, suppress(EOFError, ConnectionError):
        while True:
            job, arguments, options = connection.recv()
            for message in _answers(job, index, *arguments, **options):
                connection.send(message)


def _answers(job: Callable[..., object], *arguments: object, **options: object) -> Iterator[object]:
    try:
        result = job(*arguments, **options)
        if not isinstance(result, Iterator):
            yield result
            return
        chunk = bytearray()
        for piece in result:
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)
        yield None
    except PicodexError as error:
        yield refusal_for(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A request failed.")
        yield refusal_for(error)


class _Worker:
    def __init__(self, location: str, niceness: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, location, niceness), daemon=True)
        self.process.start()
        theirs.close()

    async def exchange(self, message: object, seconds: float) -> Any:
        """Send `message`, if there is one, and wait for the next in return."""

        def wait() -> Any:
            if message:
                self.connection.send(message)
            return self.connection.recv()

        try:
            with anyio.fail_after(seconds):
                return await anyio.to_thread.run_sync(wait, abandon_on_cancel=True)
        except TimeoutError:
            advice = "Narrow it, or use the command line, which has no limit"
            raise Refusal(
                HTTPStatus.GATEWAY_TIMEOUT, f"The request passed the limit of {seconds:g} s. {advice}."
            ) from None
        except (EOFError, OSError):
            reason = "The process that was answering stopped, perhaps for lack of memory. Try again."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, reason) from None


class Lane:
    """Up to `size` workers for one kind of work, so that no kind waits behind another. They start when needed.

    A new worker first runs `warm_up`, outside the time limit: ending it for loading would only make the next load too.
    """

    def __init__(
        self, location: str, warm_up: Callable[["Index"], object], size: int, time_limit: float, niceness: int = 0
    ) -> None:
        self.time_limit = time_limit
        self._location, self._warm_up, self._size, self._niceness = location, warm_up, size, niceness
        self._places = anyio.Semaphore(size)
        self._idle: list[_Worker] = []

    async def fill(self) -> None:
        """Start every worker now."""

        async def start_one() -> None:
            async with self._worker():
                pass

        await asyncio.gather(*(start_one() for _ in range(self._size)))

    async def call(
        self,
        job: Callable[Concatenate["Index", Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        async with self._worker() as worker:
            answer = await worker.exchange((job, arguments, options), self.time_limit)
        if isinstance(answer, Refusal):
            raise answer
        return cast(Result, answer)

    async def stream(
        self,
        job: Callable[Concatenate["Index", Arguments], Iterator[bytes]],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> AsyncGenerator[bytes, None]:
        """The time limit holds for each chunk, so an export is never cut off for being long."""
        async with self._worker() as worker:
            answer = await worker.exchange((job, arguments, options), self.time_limit)
            while isinstance(answer, bytes):
                yield answer
                answer = await worker.exchange(None, self.time_limit)
        if answer is not None:
            raise answer

    @asynccontextmanager
    async def _worker(self) -> AsyncIterator[_Worker]:
        """A worker that does not finish its job, whatever the reason, is ended."""
        with anyio.move_on_after(self.time_limit) as waiting:
            await self._places.acquire()
        if waiting.cancelled_caught:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy with other such requests. Try again.")
        worker = None
        try:
            self._idle = [idle for idle in self._idle if idle.process.is_alive()]
            if self._idle:
                worker = self._idle.pop()
            else:
                worker = _Worker(self._location, self._niceness)
                await worker.exchange((self._warm_up, (), {}), math.inf)
            yield worker
            self._idle.append(worker)
        except BaseException:
            if worker:
                worker.process.kill()
            raise
        finally:
            self._places.release()

    def close(self) -> None:
        """An idle worker closes its index and ends when its connection does."""
        for worker in self._idle:
            worker.connection.close()
        for worker in self._idle:
            worker.process.join(self.time_limit)
        self._idle.clear()

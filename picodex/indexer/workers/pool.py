"""Share jobs among single-threaded worker processes, and hand the documents back in order.

The workers are plain subprocesses. `multiprocessing` would run a user's script again in each of them,
and loky's workers outlive an indexer that is killed.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from queue import SimpleQueue

import msgspec
import numpy as np

from picodex.engine.protocol import Document
from picodex.entries import Entry
from picodex.errors import PicodexError, UsageError
from picodex.indexer.setup import Annotates
from picodex.indexer.workers.worker import Brief, Reply, Worker, needs_annotation, receive, send

# One process reads and writes for all, and cannot feed more.
_MOST_WORKERS = 12
# Starting a worker costs as much as annotating some hundreds of records.
_ANNOTATIONS_FOR_A_WORKER = 200
_DOCUMENTS_FOR_AN_ANNOTATION = 10
_JOB_CHARACTERS = {"cpu": 135_000, "cuda": 600_000}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
# glibc would hand each batch's arrays back to the system and fault them in again, which costs a twentieth of the time.
# Its caches of small blocks would pin the scraps between torch's aligned arrays, which wastes 20 MB.
# Huge pages save another thirtieth, but it asks for them only when its heap grows by megabytes at a time.
_MALLOC = {
    "mmap_threshold": 32 << 20,
    "trim_threshold": 64 << 20,
    "tcache_count": 0,
    "mxfast": 0,
    "hugetlb": 1,
    "top_pad": 4 << 20,
}
_KEEP_MEMORY = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items())}
# torch and oneDNN would each keep half a megabyte of compiled code for every size of batch.
_FEW_KERNELS = dict.fromkeys(("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"), "8")

_decode_reply = msgspec.msgpack.Decoder(Reply).decode


def _widest_kernels() -> dict[str, str]:
    """NumPy's OpenBLAS takes recent AMD processors for ones without AVX-512, and multiplies at half their speed."""
    found = np.show_config("dicts")["SIMD Extensions"].get("found", ())
    return {"OPENBLAS_CORETYPE": "SkylakeX"} if {"X86_V4", "AVX512_SKX"}.intersection(found) else {}


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


class Pool:
    """Small jobs are done in this process. Workers start as the work proves large enough to repay them."""

    def __init__(self, brief: Brief, workers: int | None, annotator: Annotates | None = None) -> None:
        self._brief, self._annotator = brief, annotator
        wanted = workers or default_workers()
        self.size = 1 if annotator else wanted
        self._work_seen = 0.0
        self._device = brief.device  # What "auto" means is learnt from a worker, so that this process needs no torch.
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._threads = ThreadPoolExecutor(self.size)

    @cached_property
    def _local(self) -> Worker:
        return Worker(self._brief, self._annotator, threads=1 if self.size == 1 and not self._annotator else None)

    @property
    def backlog(self) -> int:
        """How many unfinished jobs keep every worker busy."""
        return 4 * len(self._processes)

    def submit(self, entries: Sequence[Entry]) -> list[Future[list[Document]]]:
        self._work_seen += sum(1 if needs_annotation(e) else 1 / _DOCUMENTS_FOR_AN_ANNOTATION for e in entries)
        if self.size > 1 and self._work_seen >= _ANNOTATIONS_FOR_A_WORKER:
            while len(self._processes) < min(self.size, 1 + int(self._work_seen / _ANNOTATIONS_FOR_A_WORKER)):
                self._start()
        if not self._processes:
            done: Future[list[Document]] = Future()
            done.set_result(self._local.documents(entries))
            return [done]
        return [self._threads.submit(self._ask, msgspec.json.encode(job)) for job in self._jobs(entries)]

    def _jobs(self, entries: Sequence[Entry]) -> list[list[Entry]]:
        jobs: list[list[Entry]] = []
        room = 0
        for entry in entries:
            if room <= 0:
                jobs.append([])
                room = _JOB_CHARACTERS.get(self._device, _JOB_CHARACTERS["cpu"])
            jobs[-1].append(entry)
            room -= 300 + len(entry.record.abstract) + len(entry.record.full_text)
        return jobs

    def _start(self) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", Worker.__module__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_widest_kernels(), **os.environ, **_ONE_THREAD, **_KEEP_MEMORY, **_FEW_KERNELS, "PYTHONPATH": path},
        )
        self._processes.append(process)
        assert process.stdin
        send(process.stdin, msgspec.json.encode(self._brief))
        self._idle.put(process)

    def _ask(self, job: bytes) -> list[Document]:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            send(process.stdin, job)
            reply = _decode_reply(receive(process.stdout))
        except (EOFError, OSError):
            raise PicodexError(
                f"An annotating process stopped (status {process.wait()}); if memory ran out, use fewer --workers."
            ) from None
        finally:
            self._idle.put(process)
        if reply.failure:
            raise (UsageError if reply.exit_code == UsageError.exit_code else PicodexError)(reply.failure)
        self._device = reply.device or self._device
        return reply.documents

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._processes:
            with suppress(OSError), self._processes.pop():  # Closes its pipes and waits for it.
                pass

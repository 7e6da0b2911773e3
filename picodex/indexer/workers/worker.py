"""Annotate entries and make their documents: in the indexer's own process, or as `python -m` of this module."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from picodex.engine.protocol import Document
from picodex.entries import Entry
from picodex.errors import PicodexError
from picodex.indexer.setup import Annotates
from picodex.indexer.trials_only import kept_or_left_out
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary

_LENGTH_BYTES = 8
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # More than a job makes. Annotating leaves hardly any cycles.


class Brief(msgspec.Struct, frozen=True):
    """All that a worker needs to know. Folders are bytes, as a file's name need not be text."""

    vocabulary: bytes
    model: bytes | None
    device: str
    may_leave_out: bool


class Reply(msgspec.Struct):
    documents: list[Document] = []
    failure: str = ""
    exit_code: int = 1
    device: str = ""  # Where the model runs, once it is loaded.


class Worker:
    """The model is loaded only if an entry needs it."""

    def __init__(self, brief: Brief, annotator: Annotates | None = None, threads: int | None = None) -> None:
        self._brief, self._given, self._threads = brief, annotator, threads
        self._vocabulary = Vocabulary.open(os.fsdecode(brief.vocabulary))
        self.device = ""
        self._builder = DocumentBuilder(self._vocabulary)

    @cached_property
    def annotator(self) -> Annotates:
        if self._given:
            return self._given
        from picodex.selector import Annotator
        from picodex.selector.devices import resolve_device

        self.device = resolve_device(self._brief.device).type
        model = self._brief.model and Path(os.fsdecode(self._brief.model))
        return Annotator.load(model or None, self._vocabulary, self.device, self._threads)

    def documents(self, entries: Sequence[Entry]) -> list[Document]:
        waiting = [entry.record for entry in entries if needs_annotation(entry)]
        annotations = iter(self.annotator.annotate(waiting) if waiting else ())
        ready = (self._judged(replace(e, annotation=next(annotations))) if needs_annotation(e) else e for e in entries)
        return list(map(self._builder.document, ready))

    def _judged(self, entry: Entry) -> Entry:
        """Only for a new annotation. An entry that brings one along is in the index already, and stays."""
        return kept_or_left_out(entry) if self._brief.may_leave_out else entry


def needs_annotation(entry: Entry) -> bool:
    return entry.annotation is None and not entry.deleted


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Raises EOFError when the other end has gone."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    if not length or len(message := pipe.read(length)) < length:
        raise EOFError
    return message


def _serve() -> None:
    """Answer jobs until the pipe closes, as it does however the indexer ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not reach the replies.
    decode_job = msgspec.json.Decoder(list[Entry]).decode
    gc.disable()  # Importing torch makes very many objects, and each collection would walk them.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        worker = Worker(msgspec.json.decode(receive(sys.stdin.buffer), type=Brief), threads=1)
        while True:
            try:
                documents = worker.documents(decode_job(receive(sys.stdin.buffer)))
                reply = Reply(documents, device=worker.device)
            except PicodexError as error:
                reply = Reply(failure=str(error), exit_code=error.exit_code)
            send(replies, msgspec.msgpack.encode(reply))
            if not gc.isenabled():
                gc.freeze()  # What outlived the first job is the libraries and the model.
                gc.enable()
    except (EOFError, BrokenPipeError):
        os._exit(0)


if __name__ == "__main__":
    _serve()

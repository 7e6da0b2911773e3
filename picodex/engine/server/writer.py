"""Writing a server index. A commit shows the documents first, then the metadata, and then moves the state on."""

import hashlib
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial

from picodex.engine.fields import Number
from picodex.engine.protocol import FORMAT, Document, StoredWords
from picodex.engine.server import mapping, queries
from picodex.engine.server.bulk import Bulk
from picodex.engine.server.clients import Json
from picodex.engine.server.connection import RequestError, ShardError
from picodex.engine.server.control import Control, Lock
from picodex.engine.server.point_in_time import PointInTime
from picodex.engine.server.snapshot import ServerSnapshot
from picodex.engine.tokens import term
from picodex.errors import PicodexError

_PIECE_BYTES = 1_000_000
_MOST_PIECES = 10_000


class ServerWriter:
    def __init__(self, control: Control, lock: Lock, generation: str, stored_words: StoredWords) -> None:
        self._control, self._connection, self._lock = control, control.connection, lock
        self._stored_words = stored_words
        self._enter(generation, sequence=0)

    def _enter(self, generation: str, sequence: int) -> None:
        self._generation = generation
        self._bulk = Bulk(self._connection, generation, self._lock.change)
        self._metadata: dict[str, bytes | None] = {}
        self._put_sequence = self._committed_sequence = sequence
        self._commit = ""

    def resume(self) -> None:
        """Take up what an earlier run wrote and did not commit, so that its sequence numbers are not used again."""
        self._connection.retried(self._refresh)
        with self._moment() as moment:
            body = {"size": 1, "sort": [{Number.SEQUENCE.value: {"order": "desc", "missing": 0}}], "_source": False}
            self._put_sequence = max((hit["sort"][0] for hit in moment.search(body)["hits"]["hits"]), default=0)
        self._publish()
        self.tidy()

    def put(self, documents: Iterable[Document]) -> None:
        for document in documents:
            # With a version, a request that timed out and arrives late cannot undo a later one.
            version = {"version": document.sequence, "version_type": "external_gte"}
            target = {"_id": mapping.server_id("record", document.id), **version}
            self._bulk.add("index", target, mapping.to_source(document))
            self._put_sequence = max(self._put_sequence, document.sequence)

    def put_metadata(self, name: str, value: bytes | None) -> None:
        self._metadata[name] = value

    def commit(self) -> None:
        self._bulk.flush()
        self._connection.retried(self._refresh)
        if self._metadata:
            self._write_metadata()
        self._publish()

    def _write_metadata(self) -> None:
        """New pieces, then the heads that name them, then old pieces out: every moment between is consistent."""
        with self._moment() as moment:
            body = {
                "query": queries.terms(mapping.PIECE_OF, self._metadata).body,
                "size": _MOST_PIECES,
                "_source": False,
            }
            old_pieces = {hit["_id"] for hit in moment.search(body)["hits"]["hits"]}
        heads = {name: self._with_pieces_written(name, value) for name, value in self._metadata.items()}
        self._bulk.flush()
        for name, head in heads.items():
            self._write_part(mapping.server_id("note", name), head)
            old_pieces -= set(head[mapping.PIECES] if head else ())
        self._bulk.flush()
        for piece in old_pieces:
            self._write_part(piece, None)
        self._bulk.flush()
        self._connection.retried(self._refresh)
        self._metadata.clear()

    def _with_pieces_written(self, name: str, value: bytes | None) -> Json | None:
        if value is None:
            return None
        pieces = []
        for start in range(_PIECE_BYTES, len(value), _PIECE_BYTES):
            piece = value[start : start + _PIECE_BYTES]
            pieces.append(mapping.server_id("piece", hashlib.sha256(name.encode() + piece).hexdigest()))
            self._write_part(pieces[-1], {mapping.PIECE_OF: term(name), mapping.VALUE: piece})
        head = {mapping.METADATA_KEY: term(name), mapping.VALUE: value[:_PIECE_BYTES], mapping.PIECES: pieces}
        return head | {mapping.CHECKSUM: zlib.crc32(value)}

    def _write_part(self, id_: str, source: Json | None) -> None:
        routing = {} if self._connection.product.is_serverless else {"routing": mapping.METADATA_ROUTING}
        self._bulk.add("delete" if source is None else "index", {"_id": id_, **routing}, source)

    def _refresh(self) -> None:
        ask = partial(self._connection.request, patient=False)
        shards = ask("POST", f"/{self._generation}/_refresh")["_shards"]
        if shards["successful"] < shards["total"] and not self._connection.product.is_serverless:
            # Either a replica is missing, which does no harm, or a primary is, and was passed over silently.
            ask("GET", f"/_cluster/health/{self._generation}", params={"wait_for_status": "yellow"})
            shards = ask("POST", f"/{self._generation}/_refresh")["_shards"]
        if shards["failed"]:
            raise ShardError(f"Some shards of {self._connection.settings.location} are failing; run the command again.")

    def _publish(self) -> None:
        self._committed_sequence, self._commit = self._put_sequence, uuid.uuid4().hex
        if self._lock.state.generation == self._generation:
            entries = max(self._entries(), self._lock.state.entries)  # A loss must still show when it is verified.
            self._lock.change(sequence=self._committed_sequence, entries=entries, commit=self._commit)

    def _entries(self) -> int:
        body = {"query": {"exists": {"field": mapping.STATE}}}
        return int(self._connection.request("POST", f"/{self._generation}/_count", body)["count"])

    def _moment(self) -> AbstractContextManager[PointInTime]:
        commit = self._commit
        return closing(PointInTime(self._connection, self._generation, lambda: self._commit == commit))

    @contextmanager
    def snapshot(self) -> Iterator[ServerSnapshot]:
        with self._moment() as moment:
            yield ServerSnapshot(moment, self._connection.product, self._committed_sequence, self._stored_words)

    @contextmanager
    def next_generation(self) -> Iterator["ServerWriter"]:
        generation = begin_generation(self._control, self._lock)
        try:
            with closing(ServerWriter(self._control, self._lock, generation, self._stored_words)) as writer:
                yield writer
                writer.commit()
        except BaseException:
            with suppress(PicodexError):  # The next writer tries again.
                self.tidy()
            raise
        self.close()
        make_current(self._lock, generation, writer._committed_sequence, writer._entries())
        self._enter(generation, writer._committed_sequence)
        self.tidy()

    def tidy(self) -> None:
        """Point the alias at the current generation, and delete the others once nobody is reading them."""
        self._lock.change()
        state, name = self._lock.state, self._connection.settings.name
        aliased = set(self._connection.find(f"/{name}/_mapping") or ())
        if aliased != {state.generation} and all(map(self._control.is_generation, aliased)):
            live = {"term": {mapping.STATE: mapping.LIVE}}
            actions: list[Json] = [
                {"remove": {"index": index, "alias": name}} for index in aliased - {state.generation}
            ]
            actions.append({"add": {"index": state.generation, "alias": name, "filter": live}})
            self._connection.request("POST", "/_aliases", {"actions": actions})
        if state.discarded:
            self._lock.change(discarded=[index for index in state.discarded if not self._deleted_if_idle(index)])

    def _deleted_if_idle(self, index: str) -> bool:
        try:
            if self._is_being_read(index):
                return False
            self._connection.request("DELETE", f"/{index}")
        except RequestError as error:
            if error.status != 404:
                raise
        return True

    def _is_being_read(self, index: str) -> bool:
        if self._connection.product.is_serverless:  # It does not say. A reader that loses its index fails openly.
            return False
        searches = self._connection.request("GET", f"/{index}/_stats/search")["_all"]["total"].get("search", {})
        return bool(searches.get("open_contexts"))

    def close(self) -> None:
        self._bulk.close()


def begin_generation(control: Control, lock: Lock) -> str:
    """It is listed as discarded before it exists, so that a killed run leaves nothing behind for good."""
    generation = control.new_generation_name()
    lock.change(discarded=[*lock.state.discarded, generation])
    control.create_index(generation, mapping.generation_body(control.connection.settings, control.connection.product))
    return generation


def make_current(lock: Lock, generation: str, sequence: int = 0, entries: int = 0) -> None:
    others = [index for index in (*lock.state.discarded, lock.state.generation) if index and index != generation]
    commit = uuid.uuid4().hex
    lock.change(
        layout=FORMAT, generation=generation, discarded=others, sequence=sequence, entries=entries, commit=commit
    )

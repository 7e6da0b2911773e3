"""A review's decisions, in SQLite. Rows are only ever added, and each is on disk before its call returns.

The rollback journal is kept, since a write-ahead log fails on network drives and makes a copied file incomplete.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from picodex.errors import PicodexError
from picodex.indexer.metadata import now
from picodex.records import Record
from picodex.review.screening.votes import Settings, Vote

FORMAT = 1
_SECONDS_TO_WAIT = 60
_TABLES = {
    "votes": """number INTEGER PRIMARY KEY, time, id, title, other_ids, decision, stage, reason, reviewer, ruling,
        imported_from, request, citation""",
    "undone": "vote INTEGER PRIMARY KEY REFERENCES votes, time",
    "settings": "number INTEGER PRIMARY KEY, time, settings",
    # The vote after which each record was first among those to screen. The stopping test needs it.
    "arrivals": "id TEXT PRIMARY KEY, after_vote",
}
_SCHEMA = [
    *(f"CREATE TABLE {table} ({columns})" for table, columns in _TABLES.items()),
    *(
        f"CREATE TRIGGER {table}_{change} BEFORE {change} ON {table} BEGIN SELECT RAISE(ABORT, 'only add rows'); END"
        for table in _TABLES
        for change in ("update", "delete")
    ),
    "CREATE INDEX requests ON votes (request)",
    "CREATE INDEX reviewers ON votes (reviewer)",
    f"PRAGMA user_version = {FORMAT}",
]
_FIELDS = Vote.__struct_fields__
_SELECT_VOTES = f"SELECT {', '.join(_FIELDS)} FROM votes"
_INSERT_VOTE = f"INSERT INTO votes ({', '.join(_FIELDS)}, citation) VALUES (:{', :'.join(_FIELDS)}, :citation)"


class Log:
    """Several processes may use one at once. Reading never creates the file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._read: list[Vote] = []

    @contextmanager
    def reading(self) -> Iterator["Transaction"]:
        with self._transaction(writing=False) as transaction:
            yield transaction

    @contextmanager
    def writing(self) -> Iterator["Transaction"]:
        """No one else writes meanwhile, and all that the block writes is kept or none of it."""
        with self._transaction(writing=True) as transaction:
            yield transaction

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator["Transaction"]:
        try:
            with closing(self._connect(writing)) as connection:
                yield Transaction(connection, self._read)
                connection.commit()
        except sqlite3.OperationalError as error:
            raise PicodexError(f"{self.file} cannot be used ({error}), and nothing was changed.") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise PicodexError(f"{self.file} is damaged ({error}); restore it from a backup.") from error

    def _connect(self, writing: bool) -> sqlite3.Connection:
        stored = writing or (self.file.exists() and self.file.stat().st_size)
        connection = sqlite3.connect(self.file if stored else ":memory:", _SECONDS_TO_WAIT, isolation_level=None)
        try:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise PicodexError(f"{self.file} was written by a later picodex; upgrade picodex to use it.")
            for statement in () if version else _SCHEMA:
                connection.execute(statement)
        except BaseException:
            connection.close()
            raise
        return connection


class Transaction:
    def __init__(self, connection: sqlite3.Connection, read: list[Vote]) -> None:
        self._execute, self._execute_many, self._read = connection.execute, connection.executemany, read
        self._spellings: dict[str, str] = {}

    def votes(self) -> list[Vote]:
        """Those that have not been undone, the oldest first. Call it before adding any."""
        # What was read before is kept, unless a backup has taken the file's place.
        if self._read and self._select("number = ?", self._read[-1].number) != self._read[-1:]:
            self._read.clear()
        self._read += self._select("number > ?", self._read[-1].number if self._read else 0)
        undone = {number for (number,) in self._execute("SELECT vote FROM undone")}
        return [vote for vote in self._read if vote.number not in undone]

    def votes_of(self, request: str) -> list[Vote]:
        """Whether or not they have been undone."""
        return self._select("request = ?", request)

    def numbered(self, number: int) -> list[Vote]:
        return self._select("number = ?", number)

    def _select(self, condition: str, value: object) -> list[Vote]:
        rows = self._execute(f"{_SELECT_VOTES} WHERE {condition} ORDER BY number", (value,))
        fields = [dict(zip(_FIELDS, row, strict=True)) for row in rows]
        for vote in fields:
            vote["other_ids"], vote["ruling"] = msgspec.json.decode(vote["other_ids"]), bool(vote["ruling"])
        return msgspec.convert(fields, list[Vote])

    def last_number(self) -> int:
        return int(self._execute("SELECT coalesce(max(number), 0) FROM votes").fetchone()[0])

    def citation(self, vote: Vote) -> Record:
        """Enough of the record as it was to find it again, or to cite it when it has left the index."""
        (stored,) = self._execute("SELECT citation FROM votes WHERE number = ?", (vote.number,)).fetchone()
        return msgspec.json.decode(stored, type=Record)

    def spelling(self, reviewer: str) -> str:
        """Names that differ only in case are one reviewer, who keeps the spelling that came first."""
        if reviewer not in self._spellings:
            known = [name for (name,) in self._execute("SELECT DISTINCT reviewer FROM votes")] if reviewer else []
            known += self._spellings.values()
            self._spellings[reviewer] = next((one for one in known if one.casefold() == reviewer.casefold()), reviewer)
        return self._spellings[reviewer]

    def add(self, votes: Iterable[tuple[Vote, Record]], request: str) -> list[Vote]:
        added, time = [], now()
        for number, (vote, record) in enumerate(votes, self.last_number() + 1):
            added.append(replace(vote, number=number, time=vote.time or time, request=request))
            as_json = {"other_ids": _json(vote.other_ids), "citation": _json(_citation(record))}
            self._execute(_INSERT_VOTE, asdict(added[-1]) | as_json)
        return added

    def undo(self, votes: Sequence[Vote]) -> None:
        self._execute_many("INSERT OR IGNORE INTO undone VALUES (?, ?)", [(vote.number, now()) for vote in votes])

    def settings(self) -> Settings:
        latest = self._execute("SELECT settings FROM settings ORDER BY number DESC LIMIT 1").fetchone()
        return msgspec.json.decode(latest[0], type=Settings) if latest else Settings()

    def past_settings(self) -> list[Settings]:
        """The oldest first."""
        rows = self._execute("SELECT settings FROM settings ORDER BY number")
        return [msgspec.json.decode(stored, type=Settings) for (stored,) in rows]

    def put_settings(self, settings: Settings) -> None:
        if settings != self.settings():
            self._execute("INSERT INTO settings (time, settings) VALUES (?, ?)", (now(), _json(settings)))

    def arrivals(self) -> dict[str, int]:
        return dict(self._execute("SELECT id, after_vote FROM arrivals"))

    def note_arrivals(self, ids: Iterable[str]) -> None:
        after = self.last_number()
        self._execute_many("INSERT OR IGNORE INTO arrivals VALUES (?, ?)", ((name, after) for name in ids))


def _citation(record: Record) -> Record:
    kept = "year kind pmid doi pmcid registry_ids journal book_title volume issue pages publication_types".split()
    return Record(
        record.id, record.title, authors=record.authors[:10], **{name: getattr(record, name) for name in kept}
    )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()

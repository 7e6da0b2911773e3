"""Decisions from the files of Rayyan, ASReview, Covidence and picodex itself."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.errors import BadFileError, PicodexError, UsageError
from picodex.formats import NoRecordsError
from picodex.records import Found, Reading, Record, Rejection
from picodex.review.deliveries import other_ids
from picodex.review.screening.exports import (
    ASREVIEW_NOTES,
    FULL_TEXT_NOTE,
    LABEL_KEYS,
    OWN_NOTE,
    RAYYAN_WORDS,
    NotedVote,
    rayyan_name,
)
from picodex.review.screening.placing import records_cited
from picodex.review.screening.standing import RESULTS, Standing, standing_of
from picodex.review.screening.votes import MAX_REASON, Decision, Stage, Vote, limited, reviewer_name

_OWN = re.compile(rf"{OWN_NOTE}([^|]*)")
_RAYYAN = re.compile(r"RAYYAN-INCLUSION:\s*(\{[^|]*\})?")
_RAYYAN_VOTE = re.compile(r'"((?:[^"\\]|\\.){0,200})"\s*(?:=>|:)\s*"(\w+)"')
_REASON = re.compile(r"RAYYAN-EXCLUSION-REASONS:([^|]*)|Exclusion reason:([^;|]*)")
_LABELS = {
    **dict.fromkeys(("1", "yes", "y", "true", "include", "included", "relevant"), Decision.INCLUDE),
    **dict.fromkeys(("0", "no", "n", "false", "exclude", "excluded", "irrelevant"), Decision.EXCLUDE),
    **dict.fromkeys(("maybe", "unsure"), Decision.UNSURE),
    **dict.fromkeys(("", "-1", "undecided", "conflict"), None),
}
# Covidence writes a file for each list, and only the file's name says which.
_COVIDENCE_FILE = re.compile(r"review_\d+_(screen|irrelevant|select|excluded|included)_")
_COVIDENCE_LISTS = {
    "screen": (None, None),  # These have yet to be screened.
    "irrelevant": (Decision.EXCLUDE, Stage.ABSTRACT),
    "select": (Decision.INCLUDE, Stage.ABSTRACT),
    "excluded": (Decision.EXCLUDE, Stage.FULL_TEXT),
    "included": (Decision.INCLUDE, Stage.FULL_TEXT),
}


class Unplaced(Struct, frozen=True):
    """A record of the file whose decision could not be taken over."""

    file: str
    place: str
    title: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, {self.place}: {self.reason}: {self.title}"


class Imported(Struct, frozen=True):
    added: int  # Decisions.
    known: int  # Decisions that the review already had.
    undecided: int  # Records that have no decision in the file.
    unplaced: list[Unplaced]


class Given(NamedTuple):
    """What the user says of a whole file."""

    decision: Decision | None = None
    stage: Stage | None = None
    reason: str = ""
    reviewer: str = ""


class Gathered(NamedTuple):
    votes: list[tuple[Vote, Record]]
    undecided: int
    unplaced: list[Unplaced]


def gather(snapshot: Snapshot, files: Iterable[tuple[str, Iterable[Reading]]], given: Given) -> Gathered:
    """The votes of files, each given as its name and its contents. Any damage is an error."""
    votes: list[tuple[Vote, Record]] = []
    unplaced: list[Unplaced] = []
    undecided = 0
    for file, readings in files:
        before = len(votes) + len(unplaced)
        for found, noted in _decided(file, readings, given):
            if not noted:
                undecided += 1
                continue
            entries = records_cited(snapshot, replace(found.record, id=noted[0].id or found.record.id))
            if len(entries) == 1:
                votes += (
                    (_vote(one, entries[0], f"{file}, {found.place}", n), entries[0].record)
                    for n, one in enumerate(noted, 1)
                )
            else:
                why = f"it could be {' or '.join(e.id for e in entries[:5])}" if entries else "it is not in the index"
                unplaced.append(Unplaced(file, found.place, found.record.title or found.record.doi, why))
        if len(votes) + len(unplaced) == before and not _COVIDENCE_FILE.match(file):
            raise UsageError(
                f"{file} holds no decisions; if it is a list of records, add --as include or --as exclude."
            )
    return Gathered(votes, undecided, unplaced)


def _vote(noted: NotedVote, entry: Entry, place: str, position: int) -> Vote:
    fields = asdict(noted)
    fields["id"] = entry.id
    origin = f"{place}, decision {position}" if fields.pop("apart") else place
    return Vote(**fields, title=entry.record.title, other_ids=other_ids(entry), imported_from=origin)


def is_known(vote: Vote, earlier: Sequence[Vote]) -> bool:
    """`earlier` are on the same record. A file that is imported again must not undo what was decided since."""
    own = [one for one in earlier if (one.reviewer, one.stage, one.ruling) == (vote.reviewer, vote.stage, vote.ruling)]
    alike = [one for one in own if (one.decision, one.reason) == (vote.decision, vote.reason)]
    if vote.time:
        return any(one.time == vote.time for one in alike)
    imported = [one for one in own if one.imported_from]
    return any(one in alike for one in (*own[-1:], *(imported[-1:] if vote.reviewer else imported)))


def _decided(file: str, readings: Iterable[Reading], given: Given) -> Iterator[tuple[Found, list[NotedVote]]]:
    if given.decision is None and (listed := _COVIDENCE_FILE.match(file)):
        decision, stage = _COVIDENCE_LISTS[listed[1]]
        given = given._replace(decision=decision, stage=given.stage or stage)
        readings = _perhaps_none(readings)
    for reading in _blaming_the_file(readings):
        if isinstance(reading, Rejection):
            raise BadFileError(f"{reading}. Nothing was imported; mend the file or export it again.")
        if isinstance(reading, Found):
            try:
                yield reading, [_checked(vote, given) for vote in _noted(reading, given)]
            except (UsageError, msgspec.DecodeError) as error:
                problem = str(error).rstrip(".")
                raise BadFileError(f"{file}, {reading.place}: {problem}. Nothing was imported.") from error


def _blaming_the_file(readings: Iterable[Reading]) -> Iterator[Reading]:
    try:
        yield from readings
    except PicodexError as error:
        raise BadFileError(str(error)) from error


def _perhaps_none(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Some of Covidence's lists are empty when a review is finished."""
    with suppress(NoRecordsError):
        yield from readings


def _checked(vote: NotedVote, given: Given) -> NotedVote:
    reason = limited("reason", vote.reason or given.reason, MAX_REASON)
    return replace(vote, reason=reason, reviewer=reviewer_name(vote.reviewer or given.reviewer))


def _noted(found: Found, given: Given) -> list[NotedVote]:
    """A file that has been through several tools has the marks of each.

    picodex's own are the fullest. Another tool's are added where they say something else, since they were made later.
    """
    notes = " | ".join([*found.record.notes, str(found.record.extra.get("notes", ""))])
    own = [msgspec.json.decode(note, type=NotedVote) for note in _OWN.findall(notes)]
    stated = _REASON.search(notes)
    reason = (stated[1] or stated[2] or "").strip() if stated else ""
    stage = Stage.FULL_TEXT if FULL_TEXT_NOTE in notes else Stage.ABSTRACT

    def vote(decision: Decision, reviewer: str = "") -> NotedVote:
        why = reason if decision is Decision.EXCLUDE else ""
        return NotedVote(decision, given.stage or stage, why, reviewer, id=own[0].id if own else "")

    if given.decision:
        return [vote(given.decision)]
    exported = _as_exported(own)
    marks = {(rayyan_name(one.reviewer), one.decision) for one in exported.counted[stage]}
    if later := [(name, it) for name, it in _rayyan_decisions(notes) if (f'"{name}"', it) not in marks]:
        return [*own, *(vote(decision, name.replace('\\"', '"')) for name, decision in later)]
    if decision := next((it for it in _labels(found, notes) if RESULTS[it] is not exported.result(stage)), None):
        return [*own, vote(decision)]
    if stated and stated[2] and not own:  # Covidence asks for a reason only when a full text is excluded.
        return [replace(vote(Decision.EXCLUDE), stage=given.stage or Stage.FULL_TEXT)]
    return own


def _as_exported(own: Sequence[NotedVote]) -> Standing:
    """Where the record stood when picodex wrote these notes."""
    return standing_of("", [_vote(one, Entry(Record("")), "export", n) for n, one in enumerate(own)])


def _rayyan_decisions(notes: str) -> list[tuple[str, Decision]]:
    if not (marks := _RAYYAN.findall(notes)):
        return []
    said, decisions = _RAYYAN_VOTE.findall(marks[-1]), {word: it for it, word in RAYYAN_WORDS.items()}
    if not marks[-1] or (not said and marks[-1].strip("{ }")) or any(word not in decisions for _, word in said):
        raise UsageError("Rayyan's decisions cannot be read")
    return [(name, decisions[word]) for name, word in said]


def _labels(found: Found, notes: str) -> list[Decision]:
    """The first column that has a value must hold a decision. The others may be the user's own."""
    extra = found.record.extra
    labels = found.labels or [str(extra[key]) for key in LABEL_KEYS if extra.get(key) is not None]
    words = [label.lower().removesuffix(".0") for label in labels]
    if words and words[0] not in _LABELS:
        raise UsageError(f"{labels[0][:40]!r} is not a decision")
    if words[:1] == ["-1"]:  # ASReview has not shown it yet, whatever the other columns say.
        return []
    return [*filter(None, map(_LABELS.get, words)), *(it for it, note in ASREVIEW_NOTES.items() if note in notes)]

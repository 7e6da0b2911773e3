"""Records with their decisions, in the notes and columns that Rayyan, ASReview and picodex read."""

import re
from collections.abc import Container, Iterator

import msgspec
from msgspec.structs import replace

from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Terms
from picodex.entries import Entry
from picodex.formats import Row
from picodex.indexer.names import current
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Result, Standing
from picodex.review.screening.votes import Decision, Stage, Vote
from picodex.schema.documents import decode_entry

OWN_NOTE = "picodex decision: "
FULL_TEXT_NOTE = "picodex stage: full-text"  # The other tools' marks are about that stage.
LABEL_KEYS = ("asreview_label", "included", "label_included", "final_included", "decision")
RAYYAN_WORDS = {Decision.INCLUDE: "Included", Decision.EXCLUDE: "Excluded", Decision.UNSURE: "Maybe"}
ASREVIEW_NOTES = {Decision.INCLUDE: "ASReview_relevant", Decision.EXCLUDE: "ASReview_irrelevant"}

_EARLIER_MARK = re.compile(
    rf"\s*(?:{OWN_NOTE}|{FULL_TEXT_NOTE}|RAYYAN-(?:INCLUSION|EXCLUSION)|ASReview_|asreview_|Exclusion reason:)"
)
# Notes are joined by "|" and cleared of HTML, and ASReview looks for its marks anywhere in them.
_UNSAFE = re.compile(r"[|<&]|(?<=ASReview)_|(?<=RAYYAN)-|(?<=Exclusion) |(?<=picodex) |(?<= ) ")


class NotedVote(msgspec.Struct, frozen=True, omit_defaults=True):
    """A vote as a file states it."""

    decision: Decision
    stage: Stage
    reason: str = ""
    reviewer: str = ""
    ruling: bool = False
    time: str = ""
    id: str = ""
    apart: bool = False  # It stands beside a later vote of the same reviewer, as after a merge.


def selection(
    review: Review, results: Container[Result], stage: Stage | None, reviewer: str
) -> Iterator[tuple[Entry, Standing | None]]:
    """The records that have one of these results. Only those whose abstracts passed have any for their full text."""
    seen = review.seen_by(reviewer)
    chosen = [one for one in seen if one.result(stage) in results and (one.passed or stage is not Stage.FULL_TEXT)]
    for standing, (_, entry) in zip(chosen, current(review.snapshot, (one.id for one in chosen)), strict=True):
        yield Entry(review.citations[standing.id]) if standing.gone or entry is None else entry, standing
    if Result.UNDECIDED in results and stage is not Stage.FULL_TEXT:
        decided = Terms(Key.ID, tuple(one.id for one in seen if not one.gone))
        for stored in review.snapshot.entries(And((review.identified(), Not(decided)))):
            yield decode_entry(stored), None


def with_decisions(row: Row, standing: Standing | None, stage: Stage | None) -> Row:
    """The other tools know one stage, which is `stage` or else the record's last. picodex's own notes have all."""
    # The index may have been made from such a tool's file, whose marks are out of date.
    parts = (part.strip() for note in row.record.notes for part in note.split(" | "))
    notes = [part for part in parts if not _EARLIER_MARK.match(part)]
    extra = {key: value for key, value in row.record.extra.items() if key not in LABEL_KEYS}
    result = standing.result(stage) if standing else Result.UNDECIDED
    label = {Result.INCLUDED: Decision.INCLUDE, Result.EXCLUDED: Decision.EXCLUDE}.get(result)
    votes, reason = [], ""
    if standing:
        stage = stage or standing.stage
        votes, reason = standing.counted[stage], standing.reason(stage)
        notes += [f"{OWN_NOTE}{_json(_noted(vote, standing))}" for vote in standing.votes]
    if stage is Stage.FULL_TEXT:
        notes.append(FULL_TEXT_NOTE)
    if votes:
        said = (f'{rayyan_name(vote.reviewer)}=>"{RAYYAN_WORDS[vote.decision]}"' for vote in votes)
        notes.append(f"RAYYAN-INCLUSION: {{{', '.join(said)}}}")
    if reason and any(vote.decision is Decision.EXCLUDE for vote in votes):
        notes.append(f"RAYYAN-EXCLUSION-REASONS: {_UNSAFE.sub(' ', reason)}")
    if label:
        notes.append(ASREVIEW_NOTES[label])
    columns = {
        "decision": result,
        "stage": stage or Stage.ABSTRACT,
        "reason": reason,
        "reviewers": [name for name in dict.fromkeys(vote.reviewer for vote in votes) if name],
        "decided": votes[-1].time if votes else "",
        "asreview_label": None if label is None else int(label is Decision.INCLUDE),
    }
    return replace(row, record=replace(row.record, notes=tuple(notes), extra=extra), columns={**row.columns, **columns})


def rayyan_name(reviewer: str) -> str:
    """With its quotation marks."""
    return _json(reviewer or "picodex")


def _noted(vote: Vote, standing: Standing) -> NotedVote:
    own = [one.number for one in standing.counted[vote.stage] if one.reviewer == vote.reviewer]
    said = vote.decision, vote.stage, vote.reason, vote.reviewer, vote.ruling, vote.time
    return NotedVote(*said, standing.id, apart=vote.number in own[:-1])


def _json(value: object) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())

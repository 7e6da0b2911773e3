"""Screening in a terminal: one record at a time, and a key for each decision."""

from collections.abc import Sequence

import typer
from rich.text import Text

from picodex import Hit
from picodex.api.answers import Reason
from picodex.api.screening import NOT_RETRIEVED, Decision, Screening, Settings, Stage, Vote
from picodex.commands.render import hit_list
from picodex.commands.render.highlights import marked
from picodex.commands.render.terminal import console, printable, say
from picodex.commands.render.votes import status_lines, vote_line

_DECISIONS = {"i": Decision.INCLUDE, "e": Decision.EXCLUDE, "u": Decision.UNSURE}
_REASON_KEYS = "123456789"


def print_hits(hits: Sequence[Hit], reasons: Sequence[Sequence[Reason]]) -> None:
    for rank, (hit, own) in enumerate(zip(hits, reasons, strict=True), 1):
        console().print(hit_list.hit(rank, hit, own or None, explain=False))


def go_through(screening: Screening, stage: str, reviewer: str) -> None:
    """Each key's decision is saved at once, so the reviewer may leave in any way."""
    settings = screening.settings()
    offered = (*settings.reasons, NOT_RETRIEVED) if stage == Stage.FULL_TEXT else settings.reasons
    reasons = dict(zip(_REASON_KEYS, offered, strict=False))
    done: list[tuple[Hit, Vote]] = []
    waiting: list[Hit] = []
    while waiting := waiting or screening.next(1, stage=stage, reviewer=reviewer):
        _show(waiting[0], screening, settings, reasons, stage, reviewer)
        key = _key([*_DECISIONS, *reasons, "r", "q", *(["z"] if done else [])])
        if key == "q":
            break
        if key == "z":
            hit, vote = done.pop()
            screening.undo(number=vote.number)
            say(f"Undone: {vote_line(vote)}")
            waiting = [hit]
            continue
        reason = typer.prompt("Reason", default="", show_default=False) if key == "r" else reasons.get(key, "")
        hit = waiting.pop()
        (vote,) = screening.decide(hit.id, _DECISIONS.get(key, Decision.EXCLUDE), stage, reason, reviewer)
        say(f"Saved: {vote_line(vote)}")
        done.append((hit, vote))
    say("\n".join(["", *status_lines(screening.status(reviewer))]))


def _show(
    hit: Hit, screening: Screening, settings: Settings, reasons: dict[str, str], stage: str, reviewer: str
) -> None:
    status, record = screening.status(reviewer), hit.record
    if stage == Stage.ABSTRACT:
        progress = f"{status.screened:,} read, {len(status.curve):,} kept"
    else:
        progress = f"{status.full_text.undecided:,} left"
    keys = ["i include", "e exclude", "u unsure", "r exclude with a reason", "z undo", "q quit"]
    keys += (f"{key} exclude: {reason}" for key, reason in reasons.items())
    facts = " · ".join(filter(None, [record.id, *hit_list.facts(record, hit.annotation), record.doi]))
    console().rule(Text(progress))
    console().print(
        hit_list.retraction(record) + hit_list.plain(facts, "dim"), marked(record.text, hit.annotation), sep="\n"
    )
    if not record.abstract:
        console().print(Text("This record has no abstract.", "bold"))
    if settings.criteria:
        console().print(hit_list.plain(f"Criteria: {settings.criteria}", "italic"))
    if status.may_stop and stage == Stage.ABSTRACT:
        console().print(Text(status.advice, "bold green"))
    console().print(Text(printable("   ".join(keys)), "bold"))


def _key(known: Sequence[str]) -> str:
    while (key := typer.getchar().lower()) not in known:
        pass
    return key

"""What a running server holds: a lane of workers for each kind of work, and the cursors that it has given out."""

import asyncio
from functools import partial
from pathlib import Path

from picodex.api.indexing import default_workers
from picodex.api.questions import Question
from picodex.records import Record
from picodex.web import jobs
from picodex.web.cursors import Cursors
from picodex.web.workers import Lane

_MOST_SEARCHERS = 8
_HEAVY_AT_ONCE = 4
_HEAVY_NICENESS = 10  # When cores are short, a search gets about ten times a heavy job's share.


class Backend:
    def __init__(self, location: str, time_limit: float, model: Path | None, folder: Path, read_only: bool) -> None:
        self.model, self.cursors = model, Cursors()
        self.folder, self.read_only = folder, read_only  # Of the saved searches and their reviews.
        completing = partial(jobs.complete, prefix="asth", limit=1)
        # The typo makes it load the spelling and vector indexes too.
        question = Question(population="astma", intervention="placebo")
        searching = partial(jobs.search, question=question, limit=1, delivered=(), cursor="", facets=1, explain=True)
        annotating = partial(jobs.annotate, passage=Record("", "Asthma"), model=model)

        self.typing = Lane(location, completing, 1, time_limit)
        # One more than the cores, so that even on one core a slow search leaves room for others.
        self.searches = Lane(location, searching, min(default_workers(), _MOST_SEARCHERS) + 1, time_limit)
        self.strategies = Lane(location, completing, _HEAVY_AT_ONCE, time_limit, _HEAVY_NICENESS)
        self.exports = Lane(location, completing, _HEAVY_AT_ONCE, time_limit, _HEAVY_NICENESS)
        self.annotations = Lane(location, annotating, 1, time_limit, _HEAVY_NICENESS)
        # A worker keeps what it has read of a review, so each has one. Saving never waits for the learner.
        self.learning = Lane(location, searching, 1, time_limit)
        self.decisions = Lane(location, completing, 1, time_limit)

    async def start(self) -> None:
        """Only the lanes that every visitor needs. So torch is not loaded until a text is annotated."""
        await asyncio.gather(self.typing.fill(), self.searches.fill())

    def close(self) -> None:
        for lane in vars(self).values():
            if isinstance(lane, Lane):
                lane.close()

"""A review at one moment: its votes, laid against the records that the index has now."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from picodex.engine.plan import Plan
from picodex.engine.protocol import Snapshot
from picodex.query.context import SearchContext
from picodex.query.search import Search
from picodex.records import Record
from picodex.review.screening.log import Transaction
from picodex.review.screening.placing import Places
from picodex.review.screening.scope import Scope
from picodex.review.screening.standing import Standing, known_to, standing_of
from picodex.review.screening.votes import Vote


class Review:
    """It is valid while its snapshot is open, and no longer needs the log once it is made."""

    def __init__(
        self, snapshot: Snapshot, context: SearchContext, scope: Scope, places: Places, log: Transaction
    ) -> None:
        self.snapshot, self.context, self.scope = snapshot, context, scope
        self.settings, self.votes = log.settings(), log.votes()
        places.find(snapshot, self.votes, log.citation)
        self._present: dict[str, list[Vote]] = defaultdict(list)
        absent: dict[str, list[Vote]] = defaultdict(list)
        for vote in self.votes:
            name = places.of(vote)
            (self._present[name] if name else absent[vote.id]).append(vote)
        self._absent = dict(absent)
        self.citations: dict[str, Record] = {name: log.citation(votes[-1]) for name, votes in absent.items()}

    @cached_property
    def standings(self) -> list[Standing]:
        """Of every record that has a vote, in the order of their first votes."""
        present = (standing_of(name, votes) for name, votes in self._present.items())
        absent = (standing_of(name, votes, gone=True) for name, votes in self._absent.items())
        return _in_order([*present, *absent])

    def identified(self) -> Plan:
        """What the search found. A question draws on all of a large index, but identifies only its matches there."""
        scope, question = self.scope, self.scope.saved.question
        if not question or scope.ids is not None:
            return scope.plan
        if scope.matches is None:
            scope.matches = Search(self.snapshot, self.context, question).plan
        return scope.matches

    def seen_by(self, reviewer: str) -> list[Standing]:
        """A named reviewer is blind to the others, unless they divide the records between them."""
        if not reviewer or self.settings.divided:
            return self.standings
        known = ((standing, known_to(reviewer, standing.votes)) for standing in self.standings)
        return _in_order(
            standing if len(votes) == len(standing.votes) else standing_of(standing.id, votes, gone=standing.gone)
            for standing, votes in known
            if votes
        )


def _in_order(standings: Iterable[Standing]) -> list[Standing]:
    return sorted(standings, key=lambda standing: standing.votes[0].number)

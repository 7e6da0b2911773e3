"""What searches of one index share, and keep from one to the next."""

import math
import threading
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from picodex.engine.fields import Key, Text
from picodex.engine.plan import EVERYTHING, Plan, Terms
from picodex.engine.protocol import Engine, Snapshot
from picodex.query.lookup.completion import Completer
from picodex.query.parse.interpreter import Interpreter
from picodex.query.question import Question, Sort
from picodex.schema.features import caught_up_vectors
from picodex.vectors.record_index import RecordIndex
from picodex.vocabulary import Vocabulary

_COMMON_SHARE, _FEWEST_COMMON = 0.005, 50
_COUNTS_KEPT = 100_000
_QUESTIONS_KEPT = 100


class SearchContext:
    """They hold for one generation of an index, and threads may share them."""

    def __init__(self, engine: Engine, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.interpreter = Interpreter(vocabulary)
        self.linker = self.interpreter.linker
        self.completer = Completer(vocabulary)
        self._engine = engine
        self._counts: tuple[int, dict[Plan, int]] = (-1, {})
        self._nearest: dict[tuple[int, str], tuple[str, ...]] = {}
        self._vectors = RecordIndex()
        self._vectors_lock = threading.Lock()

    def vectors(self, snapshot: Snapshot) -> RecordIndex:
        with self._vectors_lock:
            if self._vectors.position < snapshot.sequence():
                self._vectors = caught_up_vectors(self._engine, snapshot, self._vectors)
            return self._vectors

    def nearest(self, snapshot: Snapshot, question: Question, find: Callable[[], tuple[str, ...]]) -> tuple[str, ...]:
        """Finding a question's near misses is a third of a search, and its pages, counts and map all need them."""
        if len(self._nearest) > _QUESTIONS_KEPT:
            self._nearest = {}
        key = snapshot.sequence(), repr(replace(question, sort=Sort.RELEVANCE, partial=True))
        if (found := self._nearest.get(key)) is None:
            found = self._nearest[key] = find()
        return found

    def is_common(self, snapshot: Snapshot, plan: Plan) -> bool:
        records, having = self.counts(snapshot, [EVERYTHING, plan])
        return having > max(_COMMON_SHARE * records, _FEWEST_COMMON)

    def idf(self, snapshot: Snapshot, stems: Iterable[str], concepts: Iterable[str]) -> dict[str, float]:
        """BM25's idf of each stem, and of each concept with all that lies under it."""
        plans = {stem: Terms(Text.STEMS, (stem,)) for stem in stems}
        plans |= {concept: Terms(Key.MENTIONED_UNDER, (concept,)) for concept in concepts}
        total, *counts = self.counts(snapshot, [EVERYTHING, *plans.values()])
        return {name: math.log((total + 1) / (count + 0.5)) for name, count in zip(plans, counts, strict=True)}

    def counts(self, snapshot: Snapshot, plans: list[Plan]) -> list[int]:
        """Remembered until the index changes, so it is for small plans that many searches share."""
        sequence, known = self._counts
        if sequence != snapshot.sequence() or len(known) > _COUNTS_KEPT:
            known = {}
            self._counts = (snapshot.sequence(), known)
        if missing := [plan for plan in plans if plan not in known]:
            known.update(zip(missing, snapshot.counts(missing), strict=True))
        return [known[plan] for plan in plans]

"""Ways to find records by meaning. Each proposes ids, which the engine then checks against the search's filters."""

from dataclasses import dataclass, field
from itertools import compress

from picodex.query.ranking.model import fitted
from picodex.query.ranking.signals import QuestionVectors
from picodex.vectors.encoder import Vectors
from picodex.vectors.record_index import Neighbours, RecordIndex, Scan
from picodex.vectors.records import restore

_MOST_PROPOSED = 5000
DEPTH = 400  # A scan costs about the same for any depth up to this, so one serves all the lists of a search.


@dataclass(frozen=True)
class Retrievers:
    index: RecordIndex
    asked: QuestionVectors
    passing: float  # The share of the index that passes the filters. The rarer they are, the more must be proposed.
    _scanned: dict[bytes, Neighbours] = field(default_factory=dict)

    def propose(self, depth: int, feedback: Vectors | None = None, least: float | None = None) -> tuple[str, ...]:
        """FAISS always has a nearest record, so those whose cosine with the question is under `least` are dropped."""
        least = fitted().least_related_cosine if least is None else least
        lists = [self.by_record(depth, least), self.by_triplet(depth, least)]
        if feedback is not None:
            lists.append(self.by_feedback(feedback, depth, least))
        return tuple(sorted(set[str]().union(*lists)))

    def by_record(self, depth: int, least: float) -> list[str]:
        """Records whose title and abstract are like the question."""
        return self._related(Scan.RECORD, self.asked.whole + self.asked.cores, depth, least)

    def by_triplet(self, depth: int, least: float) -> list[str]:
        """Records whose population, intervention and outcome are each like the question's."""
        return self._related(Scan.TRIPLET, self.asked.triplet, depth, least)

    def by_feedback(self, feedback: Vectors, depth: int, least: float) -> list[str]:
        """Records like the best hits so far, whatever words the question chose (Rocchio, 1971)."""
        return self._related(Scan.RECORD, feedback, depth, least)

    def _related(self, scan: Scan, vector: Vectors, depth: int, least: float) -> list[str]:
        count, key = self._count(depth), vector.tobytes()
        if key not in self._scanned or self._scanned[key].most < count:
            self._scanned[key] = self.index.scan(scan, vector, max(count, self._count(DEPTH)))
        ids, features = self._scanned[key].nearest(count)
        cosines = self.asked.nearness(restore(features["codes"][:, 0]))
        return list(compress(ids, (cosines >= least).tolist()))

    def _count(self, depth: int) -> int:
        return int(min(depth / max(self.passing, 1e-9), _MOST_PROPOSED))

"""Ways to find records by meaning. Each proposes ids, which the engine then checks against the search's filters."""

from dataclasses import dataclass
from itertools import compress

from picodex.query.ranking.model import fitted
from picodex.query.ranking.signals import QuestionVectors
from picodex.vectors.encoder import Vectors
from picodex.vectors.record_index import RecordIndex, Scan
from picodex.vectors.records import restore

_MOST_PROPOSED = 5000


@dataclass(frozen=True)
class Retrievers:
    index: RecordIndex
    asked: QuestionVectors
    passing: float  # The share of the index that passes the filters. The rarer they are, the more must be proposed.

    def propose(self, depth: int, feedback: Vectors | None = None) -> tuple[str, ...]:
        lists = [self.by_record(depth), self.by_triplet(depth)]
        if feedback is not None:
            lists.append(self.by_feedback(feedback, depth))
        return tuple(sorted(set[str]().union(*lists)))

    def by_record(self, depth: int) -> list[str]:
        """Records whose title and abstract are like the question."""
        return self._related(Scan.RECORD, self.asked.whole + self.asked.cores, depth)

    def by_triplet(self, depth: int) -> list[str]:
        """Records whose population, intervention and outcome are each like the question's."""
        return self._related(Scan.TRIPLET, self.asked.triplet, depth)

    def by_feedback(self, feedback: Vectors, depth: int) -> list[str]:
        """Records like the best hits so far, whatever words the question chose (Rocchio, 1971)."""
        return self._related(Scan.RECORD, feedback, depth)

    def _related(self, scan: Scan, vector: Vectors, depth: int) -> list[str]:
        """FAISS always has a nearest record, so those that are far from the question are dropped."""
        count = int(min(depth / max(self.passing, 1e-9), _MOST_PROPOSED))
        ids, features = self.index.nearest(scan, vector, count)
        cosines = self.asked.nearness(restore(features["codes"][:, 0]))
        return list(compress(ids, (cosines >= fitted().least_related_cosine).tolist()))

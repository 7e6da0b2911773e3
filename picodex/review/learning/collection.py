"""The features of the records that the learner has read. Each is read once, and only when it is needed."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.engine.protocol import Match, Snapshot
from picodex.query.context import SearchContext
from picodex.review.learning.features import Counted, TermCounter, inverse_frequencies, tf_idf
from picodex.review.learning.model import Features
from picodex.review.learning.weights import INTERCEPT_VARIANCE, PRIORS, RANKED, VECTORS, Weights, prior_features
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import restore

_BATCH = 1000


class _Row(NamedTuple):
    columns: NDArray[np.int32]
    values: Vectors
    dense: Vectors  # The vectors, the priors and a constant.
    priors: Vectors


class Collection:
    """It holds for one state of the index. A random `sample` of the records to screen says how rare each term is."""

    def __init__(
        self,
        snapshot: Snapshot,
        context: SearchContext,
        sample: Sequence[str],
        ranks: Mapping[str, int],
        weights: Weights,
    ) -> None:
        self._context, self._ranks, self._counter = context, ranks, TermCounter(context.vocabulary)
        self._scales = {kind: np.float32(sqrt(variance)) for kind, variance in weights.variances.items()}
        matches, counted = self._read(snapshot, sample)
        self._idf = {kind: inverse_frequencies(counts) for kind, counts in counted.terms.items()}
        widths = list(map(len, self._idf.values()))
        self._starts = dict(zip(self._idf, np.cumsum([0, *widths]).tolist(), strict=False))
        # Few of the hashed columns are ever used, so those are numbered as they turn up. Column 0 stays empty.
        self._numbers, self._width = np.zeros(sum(widths), np.int32), 1
        self._rows: dict[str, _Row] = {}
        self._add(snapshot, matches, counted)

    def __len__(self) -> int:
        return len(self._rows)

    def features(self, snapshot: Snapshot, ids: Sequence[str]) -> Features:
        """Scaled so that a penalty of one suits them all."""
        for batch in chunked((name for name in ids if name not in self._rows), _BATCH):
            self._add(snapshot, *self._read(snapshot, batch))
        columns, values, dense, _ = zip(*map(self._rows.__getitem__, ids), strict=True)
        parts = np.concatenate(values), np.concatenate(columns), np.cumsum([0, *map(len, columns)], dtype=np.int32)
        return Features(csr_array(parts, shape=(len(ids), self._width)), np.array(dense))

    def priors(self, ids: Sequence[str]) -> Vectors:
        """A column for each of PRIORS, for records whose features have been asked for."""
        return np.array([self._rows[name].priors for name in ids])

    def best_terms(self, kind: str, merits: Vectors, count: int) -> dict[str, int]:
        """The stems of "words" or the ids of "concepts" with the highest positive merit, each with its column."""
        terms = self._counter.words.stems if kind == "words" else self._counter.concepts.concepts
        hashed = np.fromiter(terms, np.int64, len(terms))
        columns = self._numbers[hashed + self._starts[kind]]
        best = np.argsort(-merits[columns], kind="stable")[:count]
        return {terms[hashed[place]]: columns[place] for place in best if merits[columns[place]] > 0}

    def _read(self, snapshot: Snapshot, ids: Sequence[str]) -> tuple[list[Match], Counted]:
        matches = list(snapshot.search(Terms(Key.ID, tuple(ids)), entries=True))
        return matches, self._counter.count(match.entry for match in matches)

    def _add(self, snapshot: Snapshot, matches: Sequence[Match], counted: Counted) -> None:
        scales = self._scales
        terms = hstack(
            [tf_idf(counts, self._idf[kind]) * scales[kind] for kind, counts in counted.terms.items()], "csr"
        )
        new = np.unique(terms.indices[self._numbers[terms.indices] == 0])
        self._numbers[new] = np.arange(self._width, self._width + len(new))
        self._width += len(new)
        columns = self._numbers[terms.indices]

        stored = self._context.vectors(snapshot).features([match.sequence for match in matches])
        vectors = restore(stored["codes"]) * np.array([scales[kind] for kind in VECTORS])[:, None]
        ranks = np.array([self._ranks.get(match.id, RANKED) for match in matches])
        priors = prior_features(ranks, stored["trial_percent"], counted.studies_no_group)
        constant = np.full((len(matches), 1), sqrt(INTERCEPT_VARIANCE), np.float32)
        dense = np.hstack(
            [vectors.reshape(len(matches), -1), priors * np.array([scales[name] for name in PRIORS]), constant]
        )
        for row, match in enumerate(matches):
            own = slice(*terms.indptr[row : row + 2])
            self._rows[match.id] = _Row(columns[own], terms.data[own], dense[row], priors[row])

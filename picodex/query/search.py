"""One question against one snapshot: retrieve, rank, and say how well each record matches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np
from more_itertools import constrained_batches
from msgspec.structs import replace

from picodex.annotations import Facet
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import And, Boost, Or, Plan, Scoring, Terms, all_of
from picodex.engine.protocol import Match, Snapshot
from picodex.entries import Entry
from picodex.query import compile
from picodex.query.context import SearchContext
from picodex.query.expansion import expand
from picodex.query.hits import Hit, MatchKind
from picodex.query.question import Question, Sort
from picodex.query.ranking import model
from picodex.query.ranking.features import Array, signals
from picodex.query.terms import Term, Use
from picodex.schema.documents import decode_entry
from picodex.schema.features import decode_features, gist

_BATCH, _BATCH_BYTES = 4000, 16_000_000
_SORT_FIELDS = {Sort.DATE: Number.PUBLISHED, Sort.DESIGN: Number.STRENGTH}
# With hops, each step nearer adds more than all other boosts or signals can.
_NEARER_BOOST, _NEARER_SCORE = 10_000, 100
_TRIPLETS_PROPOSED = 30
_LEAST_TRIPLET_SIMILARITY = 0.5


class Search:
    """Valid while its snapshot is open."""

    def __init__(self, snapshot: Snapshot, context: SearchContext, question: Question) -> None:
        self.snapshot, self.context, self.question = snapshot, context, question.checked()
        self.understanding = context.interpreter.understand(self.question, partial(context.is_common, snapshot))
        self.terms = [term for term in self.understanding.terms if term.use is not Use.NONE]
        self.groups = self.understanding.groups()
        self.expansions = {
            term: expand(term, self.question.hops, context.linker, self._idf) for group in self.groups for term in group
        }
        self.filters = compile.filters(self.question)

    def group_plan(self, group: Sequence[Term], *, strict: bool = False, hops: int | None = None) -> Plan:
        if strict:
            return Or(tuple(map(compile.in_role, group)))
        reach = self.question.hops if hops is None else hops
        return Or(tuple(compile.anywhere(term, self.expansions[term], reach) for term in group))

    def every_group(self, *, strict: bool = False, hops: int | None = None) -> Plan:
        return all_of(*(self.group_plan(group, strict=strict, hops=hops) for group in self.groups))

    @cached_property
    def plan(self) -> Plan:
        """The whole result: the full and possible matches or, if strict, the full ones."""
        return all_of(self.every_group(strict=self.question.strict), *(chosen.plan for chosen in self.filters))

    def without_filter(self, name: str) -> Plan:
        kept = (chosen.plan for chosen in self.filters if chosen.name != name)
        return all_of(self.every_group(strict=self.question.strict), *kept)

    def _loose_plan(self) -> Plan:
        """The partial matches too. What is required stays required."""
        wanted = self._by_importance()
        some = (
            Terms(Text.STEMS, tuple({stem: None for term in wanted for stem in term.stems})),
            Terms(Key.MENTIONED_UNDER, tuple({term.concept.id: None for term in wanted if term.concept})),
            *(compile.around(expansion, self.question.hops) for expansion in self.expansions.values()),
        )
        return And((Or((*some, self.proposed)), *self._required()))

    def _required(self) -> tuple[Plan, ...]:
        groups = (self.group_plan(group) for group in self.groups if group[0].slot in self.question.require)
        return *groups, *(chosen.plan for chosen in self.filters)

    @cached_property
    def proposed(self) -> Plan:
        """Trials with a triplet like the question's, whatever words and concepts they use."""
        asked = {term.slot.facet: term.concept.id for term in reversed(self._by_importance()) if term.concept}
        if not asked:
            return Or(())
        key = "|".join(asked.get(facet, "") for facet in Facet)
        (nearest,) = self.context.similar_triplets(self.snapshot, [key], _TRIPLETS_PROPOSED)
        return Terms(Key.TRIPLET, tuple(key for key, likeness in nearest if likeness >= _LEAST_TRIPLET_SIMILARITY))

    def _by_importance(self) -> list[Term]:
        wanted = [term for term in self.terms if term.use is not Use.DEMOTE]
        return sorted(wanted, key=lambda term: term.use is not Use.FILTER)

    @cached_property
    def _idf(self) -> dict[str, float]:
        stems = (stem for term in self.terms for stem in term.stems)
        return self.context.idf(self.snapshot, stems, (term.concept.id for term in self.terms if term.concept))

    def _scoring(self, partial_too: bool) -> Scoring:
        nearer = [Boost(self.every_group(hops=hops), _NEARER_BOOST) for hops in range(self.question.hops + 1)]
        proposed = [Boost(self.proposed, 4.0)] if partial_too else []
        return (*model.engine_scoring(self.terms, self._idf), *proposed, *(nearer if self.question.hops else ()))

    def matches(self, limit: int | None, *, entries: bool = False) -> Iterator[Match]:
        """In the engine's order. Only a ranked list with a limit takes in partial matches."""
        sort = _SORT_FIELDS.get(self.question.sort)
        partial_too = limit is not None and sort is None and self.question.partial and not self.question.strict
        depth = limit and max(limit, model.WINDOW)
        search = partial(
            self.snapshot.search, scoring=self._scoring(partial_too), limit=depth, entries=entries, features=True
        )
        if partial_too and depth == model.WINDOW:
            # Whatever scores for more than being a trial is a partial match. If enough do, that need not be tested.
            best = list(search(And(self._required()), above=model.TRIAL_BOOST))
            if len(best) == depth:
                return iter(best)
        return search(self._loose_plan() if partial_too else self.plan, sort=sort)

    def signals(self, window: Sequence[Match]) -> dict[str, Array]:
        wanted = self._by_importance()
        concepts = {
            facet: {t.concept.id: self._idf[t.concept.id] for t in wanted if t.concept and t.slot.facet is facet}
            for facet in Facet
        }
        asked = gist(self.context.linker.space, " ".join(term.text for term in wanted), concepts)
        features = [decode_features(match.features) for match in window]
        scores = np.array([match.score % _NEARER_BOOST for match in window], np.float32)
        by_engine = {"engine": scores / max(scores.max(), 1e-6)}
        return by_engine | signals(features, self.terms, self.expansions, self._idf, asked)

    def ranked(self, limit: int | None = None, *, entries: bool = False) -> Iterator[Match]:
        """The best first, with their final scores. With no limit, the whole result."""
        matches = self.matches(limit, entries=entries)
        return islice(self._reranked(matches) if self.question.sort is Sort.RELEVANCE else matches, limit)

    def _reranked(self, matches: Iterator[Match]) -> Iterator[Match]:
        if not (window := list(islice(matches, model.WINDOW))):
            return
        scores = model.scores(self.signals(window))
        if self.question.hops:
            scores += [match.score // _NEARER_BOOST * _NEARER_SCORE for match in window]
        rescored = zip(window, np.round(scores.astype(float), 4).tolist(), strict=True)
        ranked = sorted((replace(match, score=score) for match, score in rescored), key=lambda m: (-m.score, m.id))
        yield from ranked
        # The rest keep the engine's order, with scores that go on falling from the window's last.
        lowest, edge = ranked[-1].score, max(window[-1].score, 1e-6)
        yield from (replace(match, score=round(lowest - 1.0001 + match.score / edge, 4)) for match in matches)

    def hits(self, limit: int | None = None, offset: int = 0, skip: Collection[str] = ()) -> Iterator[Hit]:
        return (Hit(decode_entry(entry), score, kind) for entry, score, kind in self.stored_hits(limit, offset, skip))

    def stored_hits(
        self, limit: int | None = None, offset: int = 0, skip: Collection[str] = ()
    ) -> Iterator[tuple[bytes, float, MatchKind]]:
        """`ranked`, less the ids to skip, with the entries as stored. They come in batches, so memory stays flat."""
        # A page is a small part of the window that is ranked, so its entries are better fetched afterwards.
        is_page = limit is not None and limit < model.WINDOW
        ranked = self.ranked(limit and offset + limit + len(skip), entries=not is_page)
        wanted = islice((match for match in ranked if match.id not in skip), offset, limit and offset + limit)
        for batch in constrained_batches(wanted, _BATCH_BYTES, _BATCH, lambda match: len(match.entry), strict=False):
            ids = tuple(match.id for match in batch)
            kinds = self.kinds(ids, known=limit is None)
            whole = self.snapshot.search(Terms(Key.ID, ids), entries=True) if is_page else batch
            entries = {match.id: match.entry for match in whole}
            yield from ((entries[match.id], match.score, kinds[match.id]) for match in batch)

    def kinds(self, ids: Sequence[str], *, known: bool = False) -> dict[str, MatchKind]:
        """`known` says that they are all in the whole result."""
        kinds = dict.fromkeys(ids, least := MatchKind.POSSIBLE if known else MatchKind.PARTIAL)
        for kind in (MatchKind.FULL,) if known else (MatchKind.FULL, MatchKind.POSSIBLE):
            if undecided := tuple(record for record in ids if kinds[record] is least):
                plan = And((Terms(Key.ID, undecided), self.every_group(strict=kind is MatchKind.FULL)))
                kinds |= dict.fromkeys(self.snapshot.ids(plan), kind)
        return kinds


def fetch(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Entry]:
    return {entry.id: entry for entry in map(decode_entry, snapshot.get(ids))}

"""One question against one snapshot: retrieve, rank, and say how well each record matches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from more_itertools import constrained_batches
from msgspec.structs import replace

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import EVERYTHING, And, Not, Or, Phrase, Plan, Terms, all_of, any_of
from picodex.engine.protocol import Match, Snapshot
from picodex.entries import Entry
from picodex.query import compile
from picodex.query.context import SearchContext
from picodex.query.expansion import expand, opposites
from picodex.query.hits import Hit, MatchKind
from picodex.query.question import Question, Slot, Sort, Trait
from picodex.query.ranking import model
from picodex.query.ranking.signals import Clauses, QuestionVectors, engine_signals
from picodex.query.retrieval.fusion import Candidates, Fusion
from picodex.query.retrieval.likely import Naming, candidates, choose, naming, unfit
from picodex.query.retrieval.retrievers import Retrievers
from picodex.query.terms import Term, Understanding, Use
from picodex.schema.documents import decode_entry

_BATCH, _BATCH_BYTES = 4000, 16_000_000
_SORT_FIELDS = {Sort.DATE: Number.PUBLISHED, Sort.DESIGN: Number.STRENGTH}
# A list is made in rounds, so that its first page is quick and yet the same however long the list is.
# Each round has the hits that it adds, and how deep it looks in the engine and in FAISS.
_ROUNDS = ((25, 60, 15), (225, 400, 200), (750, 1200, 1000))
# With this many exact matches for each record that a round looks at, it takes partial ones from FAISS alone.
_PLENTY = 2


class Search:
    """Valid while its snapshot is open."""

    def __init__(
        self, snapshot: Snapshot, context: SearchContext, question: Question, understanding: Understanding | None = None
    ) -> None:
        self.snapshot, self.context, self.question = snapshot, context, question.checked()
        self.understanding = understanding or context.interpreter.understand(self.question)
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
        return any_of(*(compile.anywhere(term, self.expansions[term], reach) for term in group))

    def every_group(self, *, strict: bool = False, hops: int | None = None) -> Plan:
        return all_of(*(self.group_plan(group, strict=strict, hops=hops) for group in self.groups))

    @cached_property
    def filter_plan(self) -> Plan:
        """The records that pass the filters, whatever they are about."""
        return And(tuple(chosen.plan for chosen in self.filters))

    @cached_property
    def full_plan(self) -> Plan:
        return And((self.every_group(strict=True), *(chosen.plan for chosen in self.filters)))

    @cached_property
    def exact_plan(self) -> Plan:
        """The full and possible matches or, if the question is strict, the full ones."""
        if self.question.strict:
            return self.full_plan
        return And((self.every_group(), *(chosen.plan for chosen in self.filters)))

    @cached_property
    def exact_count(self) -> int:
        return self.snapshot.count(self.exact_plan)

    @property
    def total(self) -> int:
        return self.exact_count + len(self.likely)

    @cached_property
    def plan(self) -> Plan:
        """The whole result: the exact matches and the likely ones."""
        return Or((self.exact_plan, Terms(Key.ID, self.likely))) if self.likely else self.exact_plan

    @property
    def unselected(self) -> "Search":
        """The search from whose result `Question.only` and `annotated` select."""
        # A search that kept itself would be freed only by the garbage collector, which makes another one pause.
        return self._unselected if any(chosen.selects for chosen in self.filters) else self

    @cached_property
    def _unselected(self) -> "Search":
        return Search(self.snapshot, self.context, replace(self.question, only={}, annotated={}), self.understanding)

    def without_selection(self, trait: Trait) -> Plan:
        others = (chosen.plan for chosen in self.filters if chosen.selects and chosen.subject is not trait)
        return all_of(self.unselected.plan, *others)

    @cached_property
    def required(self) -> tuple[Plan, ...]:
        """What even a likely or partial match must meet."""
        groups = (self.group_plan(group) for group in self.groups if group[0].slot in self.question.require)
        return *groups, *(chosen.plan for chosen in self.filters)

    @cached_property
    def _idf(self) -> dict[str, float]:
        stems = (stem for term in self.terms for stem in term.stems)
        return self.context.idf(self.snapshot, stems, (term.concept.id for term in self.terms if term.concept))

    @cached_property
    def clauses(self) -> Clauses:
        return engine_signals(self.terms, self.groups, self.every_group(), self._idf)

    @cached_property
    def retrievers(self) -> Retrievers:
        # A filter is mostly a negation, and what it leaves out is quicker to count than what it keeps.
        left_out = any_of(*(Not(chosen.plan) for chosen in self.filters))
        records, failing = self.context.counts(self.snapshot, [EVERYTHING, left_out])
        asked = QuestionVectors(self.terms, self.groups)
        return Retrievers(self.context.vectors(self.snapshot), asked, (records - failing) / max(records, 1))

    def fusion(self, weights: model.Weights) -> Fusion:
        return Fusion(self.snapshot, self.retrievers.index, self.retrievers.asked, self.clauses, weights)

    def subject(self) -> "Search":
        """The search without a comparator or outcome that only ranks. Adding one must not lose a likely match.

        They stay if no population filters, as they are then all that says which condition the trials are about.
        """
        terms = [t for t in self.terms if t.use is Use.FILTER or t.slot in (Slot.POPULATION, Slot.INTERVENTION)]
        has_population = any(term.slot is Slot.POPULATION and not term.any_role for term, *_ in self.groups)
        if terms == self.terms or not has_population:
            return self
        return Search(self.snapshot, self.context, self.question, Understanding(tuple(terms)))

    @cached_property
    def nearest(self) -> tuple[str, ...]:
        """The ids of the likely matches, the best first, even if the question leaves them out."""

        def find() -> tuple[str, ...]:
            subject = self.subject()
            fusion = subject.fusion(model.fitted().likely)
            near_misses = candidates(fusion, subject.retrievers, self.every_group(), self.required)
            return choose(near_misses, self.ruled_out(near_misses))

        return self.context.nearest(self.snapshot, self.question, find)

    @cached_property
    def likely(self) -> tuple[str, ...]:
        """Those of `nearest` that are in the result."""
        if self.unselected is not self:  # Choosing them anew would give others than were counted.
            passing = set(self.snapshot.ids(And((Terms(Key.ID, self.unselected.likely), self.filter_plan))))
            return tuple(record for record in self.unselected.likely if record in passing)
        return self.nearest if self.question.likely and not self.question.strict else ()

    def ruled_out(self, found: Candidates) -> set[str]:
        """The records that lack a group and have nothing that could stand for it, or say its reverse."""
        near, ruled_out = {match.id for match in found.matches}, set[str]()
        for number, group in enumerate(self.groups):
            lacking = Not(self.group_plan(group))
            if far := set(unfit(found, number, group[0].slot.facet, self._naming(group))) - ruled_out:
                ruled_out.update(self.snapshot.ids(And((Terms(Key.ID, tuple(far)), lacking))))
            reverse = [Phrase(Text.STEMS, said) for term in group for said in opposites(term, self.context.linker)]
            if reverse:
                others = Terms(Key.ID, tuple(near - ruled_out))
                ruled_out.update(self.snapshot.ids(And((others, any_of(*reverse), lacking))))
        return ruled_out

    def _naming(self, group: Sequence[Term]) -> Naming:
        if group[0].any_role and len(self.groups) > 1:  # It may be an outcome, and abstracts leave many out.
            return Naming.VAGUE
        # Words that name no concept say little by their vector if they are common, or if their matches can speak.
        if not any(term.is_name for term in group) and (
            self.context.is_common(self.snapshot, self.group_plan(group)) or self.snapshot.count(self.every_group())
        ):
            return Naming.VAGUE
        return naming(group, self.context.linker)

    def ranked(self, limit: int | None = None, *, entries: bool = False) -> Iterator[Match]:
        """The best first. With no limit, the whole result; only a limited list by relevance has partial matches.

        With `entries`, a match has its entry if it came straight from the engine.
        """
        fusion = self.fusion(model.fitted().order)
        if sort := _SORT_FIELDS.get(self.question.sort):
            return self.snapshot.search(self.plan, fusion.scoring, limit=limit, sort=sort, entries=entries)
        return islice(_falling(self._rounds(fusion, limit, entries)), limit)

    def _rounds(self, fusion: Fusion, limit: int | None, entries: bool) -> Iterator[Iterable[Match]]:
        question = self.question
        within = [self.every_group(hops=hops) for hops in range(question.hops + 1) if question.hops]
        # A nearer match always outranks a farther one.
        distances = [within[0], *(And((far, Not(near))) for near, far in pairwise(within))] if within else []
        for distance in distances:
            yield from self._rounds_within(fusion, And((self.exact_plan, distance)), limit, entries)
        beyond = (Not(self.exact_plan),) if distances else ()
        if limit is None or question.strict or not question.partial:
            yield from self._rounds_within(fusion, And((self.plan, *beyond)), limit, entries)
        else:
            yield from self._rounds_within(fusion, None, limit, entries, beyond)

    def _rounds_within(
        self, fusion: Fusion, plan: Plan | None, limit: int | None, entries: bool, beyond: tuple[Plan, ...] = ()
    ) -> Iterator[Iterable[Match]]:
        """With no plan, a record need only meet one group or be near in meaning."""

        def reaching(ids: tuple[str, ...]) -> Plan:
            return plan or And((self.loose_plan(ids), *beyond))

        listed: set[str] = set()
        feedback = None
        for length, depth, vector_depth in _ROUNDS:
            proposed = self.retrievers.propose(vector_depth, feedback)
            if not (plan or beyond) and self.exact_count >= _PLENTY * depth:
                among = Or((self.exact_plan, And((Terms(Key.ID, proposed), *self.required))))
                found = fusion.fuse(among, proposed, depth, feedback, self.exact_count)
            else:
                found = fusion.fuse(reaching(proposed), proposed, depth, feedback, self.exact_count if plan else None)
            best = list(islice((match for match in found.best() if match.id not in listed), length))
            yield best
            if plan and len(best) < length:
                return
            listed.update(match.id for match in best)
            feedback = found.feedback
        last = reaching(() if plan else (*proposed, *self.likely))
        rest = self.snapshot.search(last, fusion.scoring, limit=limit and limit + len(listed), entries=entries)
        yield (match for match in rest if match.id not in listed)

    def loose_plan(self, proposed: tuple[str, ...]) -> Plan:
        """The partial matches too."""
        return And((Or((*map(self.group_plan, self.groups), Terms(Key.ID, proposed))), *self.required))

    def hits(self, limit: int | None = None, offset: int = 0, skip: Collection[str] = ()) -> Iterator[Hit]:
        return (Hit(decode_entry(entry), score, kind) for entry, score, kind in self.stored_hits(limit, offset, skip))

    def stored_hits(
        self, limit: int | None = None, offset: int = 0, skip: Collection[str] = ()
    ) -> Iterator[tuple[bytes, float, MatchKind]]:
        """`ranked`, less the ids to skip, with the entries as stored. They come in batches, so memory stays flat."""
        ranked = self.ranked(limit and offset + limit + len(skip), entries=limit is None or limit > _BATCH)
        wanted = islice((match for match in ranked if match.id not in skip), offset, limit and offset + limit)
        for batch in constrained_batches(wanted, _BATCH_BYTES, _BATCH, lambda match: len(match.entry), strict=False):
            kinds = self.kinds([match.id for match in batch], known=limit is None)
            lacking = tuple(match.id for match in batch if not match.entry)
            fetched = self.snapshot.search(Terms(Key.ID, lacking), entries=True) if lacking else ()
            entries = {match.id: match.entry for match in fetched}
            yield from ((match.entry or entries[match.id], match.score, kinds[match.id]) for match in batch)

    def kinds(self, ids: Sequence[str], *, known: bool = False) -> dict[str, MatchKind]:
        """`known` says that they are all in the whole result."""
        kinds = dict.fromkeys(ids, least := MatchKind.POSSIBLE if known else MatchKind.PARTIAL)
        for kind in (MatchKind.FULL,) if known else (MatchKind.FULL, MatchKind.POSSIBLE):
            if undecided := tuple(record for record in ids if kinds[record] is least):
                plan = And((Terms(Key.ID, undecided), self.every_group(strict=kind is MatchKind.FULL)))
                kinds |= dict.fromkeys(self.snapshot.ids(plan), kind)
        if least in kinds.values():
            kinds |= {record: MatchKind.LIKELY for record in self.likely if kinds.get(record) is least}
        return kinds


def _falling(rounds: Iterable[Iterable[Match]]) -> Iterator[Match]:
    """One list whose scores never rise: a round that starts above the last one's end is lowered to it."""
    last = float("inf")
    for matches in rounds:
        excess = None
        for match in matches:
            excess = max(match.score - last, 0) if excess is None else excess
            last = min(last, round(match.score - excess, 4))
            yield replace(match, score=last)


def fetch(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Entry]:
    return {entry.id: entry for entry in map(decode_entry, snapshot.get(ids))}

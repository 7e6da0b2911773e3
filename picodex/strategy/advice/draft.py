"""Draft a strategy from a question.

The draft is the textbook one: a block of lines for each core concept, and the blocks ANDed. Many relevant records
lack one of the concepts, so while the result is small it also takes in the most telling looser combinations.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from msgspec import Struct

from picodex.engine import plan as plans
from picodex.engine.plan import Plan
from picodex.entries import Entry
from picodex.errors import UsageError
from picodex.query.parse.linker import Kind
from picodex.query.parse.stop_words import PEOPLE, QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.query.search import Search
from picodex.query.terms import Term, Use
from picodex.strategy import filters
from picodex.strategy.advice.lexicon import Lexicon
from picodex.strategy.advice.seeds import Recall, Tracer, recall
from picodex.strategy.advice.synonyms import NOWHERE, Thesaurus
from picodex.strategy.compile import Planner
from picodex.strategy.notices import excerpt
from picodex.strategy.parse.parser import parse
from picodex.strategy.translate.translator import translate
from picodex.strategy.tree import Line, Node, Not, Reference, Strategy, Syntax, TargetSyntax, both, either
from picodex.text import american, words

TRIAL_FILTERS = {"sensitive": "cochrane sensitive", "precise": "cochrane precise", "classifier": filters.CLASSIFIER}

_MOST_CONTEXT, _MOST_CORES_VARIED, _MOST_STRANDS = 4, 4, 4
_CONTEXT_WEIGHT = 0.5
_ANIMALS_ONLY = "exp Animals/ not Humans/"


class Suggestion(Struct, frozen=True):
    syntax: TargetSyntax
    text: str
    count: int
    notes: tuple[str, ...]
    recall: Recall | None = None  # Of the seeds that it was fitted to, so no estimate of its recall of others.


@dataclass(eq=False)
class _Block:
    name: str
    lines: list[Node]
    core: bool


Strand = tuple[_Block, ...]  # Blocks that are ANDed. The strands are ORed.


def suggest(
    search: Search,
    syntax: Syntax,
    seeds: Sequence[Entry],
    absent: Sequence[str],
    trial_filter: str | None,
    widen_to: int | None,
) -> Suggestion:
    if trial_filter and trial_filter not in TRIAL_FILTERS:
        raise UsageError(f"{trial_filter!r} is not a trial filter; choose from {', '.join(TRIAL_FILTERS)}.")
    drafter, vocabulary = _Drafter(search, syntax), search.context.vocabulary
    strands = drafter.strands(widen_to)
    drafter.take_in(seeds, strands)
    text = translate(drafter.strategy(strands, seeds, trial_filter), syntax, vocabulary).text
    # The text is what counts, and PubMed's cannot say all that the tree does.
    planner = Planner(parse(text, vocabulary, syntax), search.snapshot, vocabulary)
    traced = recall(planner, search.context.linker, seeds, absent) if seeds or absent else None
    notes = drafter.notes + [f"The seed {name} is not in the index." for name in absent]
    for seed in traced.seeds if traced else ():
        notes += (f"The seed {seed.id} is missed: {loss.message}." for loss in seed.losses)
    count = search.snapshot.count(planner.lines[planner.strategy.lines[-1].number])
    return Suggestion(TargetSyntax(syntax), text, count, tuple(notes), traced)


class _Drafter:
    def __init__(self, search: Search, syntax: Syntax) -> None:
        self._search, self._syntax, self._snapshot = search, syntax, search.snapshot
        self._lexicon = Lexicon(search.snapshot)
        self._thesaurus = Thesaurus(search.context.linker, self._lexicon, proximity=syntax is not Syntax.PUBMED)
        self._planner = Planner(Strategy(syntax, ()), search.snapshot, search.context.vocabulary)
        self.notes: list[str] = []

    def _block(self, terms: Sequence[Term], *, core: bool) -> _Block:
        name = " or ".join(dict.fromkeys(excerpt(term.text) for term in terms))
        return _Block(name, self._thesaurus.lines(terms), core)

    def _blocks(self) -> list[_Block]:
        groups = sorted(map(list, self._search.groups), key=lambda group: list(Slot).index(group[0].slot))
        others = [term for term in self._search.understanding.used(Use.RANK) if self._is_telling(term)]
        # A trial may name only its other arm, or count both arms as one class.
        if arms := next((group for group in groups if group[0].slot is Slot.INTERVENTION), None):
            arms += [term for term in others if term.slot is Slot.COMPARATOR and self._is_active(term)]
        context = [term for term in others if term.slot is not Slot.COMPARATOR][:_MOST_CONTEXT]
        blocks = [self._block(group, core=True) for group in groups] + [self._block([t], core=False) for t in context]
        return [block for block in blocks if block.lines]

    def _is_telling(self, term: Term) -> bool:
        said = words(term.text)
        return not all_among(QUALIFIERS, said) or (term.is_name and any(american(word) in PEOPLE for word in said))

    def _is_active(self, term: Term) -> bool:
        kind = term.concept and self._search.context.linker.kind(term.concept.id)
        return term.is_name and kind in (Kind.DRUG, Kind.PROCEDURE) and "placebo" not in term.text.lower()

    def _plan(self, block: _Block) -> Plan:
        return plans.Or(tuple(self._planner.bounds(line).sure for line in block.lines))

    def strands(self, widen_to: int | None) -> list[Strand]:
        blocks = self._blocks()
        if not (cores := tuple(block for block in blocks if block.core)):
            raise UsageError("The question has no words to search for; add a condition or an intervention.")
        own = {block: self._plan(block) for block in blocks}
        sizes = dict(zip(blocks, self._snapshot.counts(list(own.values())), strict=True))

        def found(strands: Sequence[Strand]) -> int:
            plan = plans.Or(tuple(plans.And(tuple(map(own.__getitem__, strand))) for strand in strands))
            return self._snapshot.counts([plan])[0]

        def evidence(strand: Strand) -> float:
            idf = {block: math.log((self._lexicon.records + 1) / (sizes[block] + 1)) for block in strand}
            return sum(idf[block] * (1 if block.core else _CONTEXT_WEIGHT) for block in strand)

        context = [block for block in blocks if not block.core]
        if len(cores) == 1 and context and sizes[cores[0]] > self._lexicon.few > 0:
            self.notes.append(f"{cores[0].name} alone finds too much, so one of the question's other terms must occur.")
            return [(*cores, block) for block in context]
        most = self._lexicon.few if widen_to is None else widen_to
        chosen, total = [cores], found([cores])
        varied = blocks if len(cores) <= _MOST_CORES_VARIED else []
        looser = [s for size in (1, 2, 3) for s in combinations(varied, size) if s[0].core and not set(s) >= set(cores)]
        for strand in sorted(looser, key=evidence, reverse=True):
            wider = [*(other for other in chosen if not set(other) > set(strand)), strand]
            if len(wider) <= _MOST_STRANDS and total < (count := found(wider)) <= most:
                chosen, total = wider, count
        if chosen != [cores]:
            self.notes.append(
                f"{' AND '.join(block.name for block in cores)} finds only {found([cores]):,} here, so the draft is "
                "looser. In a larger database, start from those blocks ANDed."
            )
        return chosen

    def take_in(self, seeds: Sequence[Entry], strands: list[Strand]) -> None:
        """Give each seed that is missed a term in the blocks of the strand that comes nearest to it."""
        tracer = Tracer(self._planner, self._search.context.linker, seeds)
        for seed in seeds:
            lacking = [
                [block for block in strand if seed.id not in tracer.among(self._plan(block))] for strand in strands
            ]
            for block in min(lacking, key=len):
                if term := tracer.recovering(either(block.lines), seed):
                    block.lines.append(term)
                    self.notes.append(f"{tracer.written(term)} was added to {block.name} for the seed {seed.id}.")

    def strategy(self, strands: list[Strand], seeds: Sequence[Entry], trial_filter: str | None) -> Strategy:
        lines: list[Line] = []

        def line(node: Node) -> Node:
            if not isinstance(node, Reference):
                lines.append(Line(len(lines) + 1, "", node, NOWHERE))
            return node if isinstance(node, Reference) else Reference(len(lines), at=NOWHERE)

        blocks = dict.fromkeys(block for strand in strands for block in strand)
        totals = {block: line(either(list(map(line, block.lines)))) for block in blocks}
        result = line(either([line(both([totals[block] for block in strand])) for strand in strands]))
        animals = self._read(_ANIMALS_ONLY, Syntax.OVID)
        if not Tracer(self._planner, self._search.context.linker, seeds).among(self._planner.bounds(animals).sure):
            result = line(Not(result, (line(animals),), at=NOWHERE))
        question = self._search.question
        if question.since or question.until:
            years = self._read(f"{question.since or 1800}:{question.until or 3000}[dp]", Syntax.PUBMED)
            result = line(both([result, years]))
        if trial_filter:
            term = filters.subset_terms(TRIAL_FILTERS[trial_filter])[self._syntax]
            line(both([result, line(self._read(term, self._syntax))]))
            self.notes.append("The last line is a trial filter. It loses trials, above all those not yet indexed.")
        return Strategy(self._syntax, tuple(lines))

    def _read(self, text: str, syntax: Syntax) -> Node:
        return parse(text, self._search.context.vocabulary, syntax).lines[0].node

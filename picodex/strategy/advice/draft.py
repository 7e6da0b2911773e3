"""Draft a strategy from a question.

The draft is the textbook one: a block of lines for each part of the question, and the blocks joined by AND. Each block
is widened with the wordings of the nearest trials that it would lose.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from msgspec import Struct

from picodex.engine import plan as plans
from picodex.engine.fields import Key
from picodex.engine.plan import Plan, Terms
from picodex.entries import Entry
from picodex.errors import UsageError
from picodex.query.explain.wordings import recovering
from picodex.query.parse.linker import Kind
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
from picodex.strategy.translate.translator import printer_for, translate
from picodex.strategy.tree import Line, Node, Not, Reference, Strategy, Syntax, TargetSyntax, both, either
from picodex.text import words

TRIAL_FILTERS = {"sensitive": "cochrane sensitive", "precise": "cochrane precise", "classifier": filters.CLASSIFIER}

_MOST_WORDINGS = 15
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
    terms: list[Term]  # One of the question's groups.
    lines: list[Node]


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
    drafter.add_wordings()
    drafter.take_in(seeds)
    text = drafter.text(seeds, trial_filter, widen_to or 0)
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
        self._tracer = partial(Tracer, self._planner, search.context.linker)
        self.notes: list[str] = []
        groups = sorted(search.groups, key=lambda group: list(Slot).index(group[0].slot))
        arms = next((group for group in groups if group[0].slot is Slot.INTERVENTION), None)
        # A trial may name only its other arm, or count both arms as one class.
        compared = [t for t in search.understanding.used(Use.RANK) if t.slot is Slot.COMPARATOR and self._is_active(t)]
        blocks = (self._block(group, compared if group is arms else []) for group in groups)
        self._blocks = [block for block in blocks if block.lines]
        if not self._blocks:
            raise UsageError("The question has no words to search for; add a condition or an intervention.")

    def _block(self, group: list[Term], further: list[Term]) -> _Block:
        name = " or ".join(dict.fromkeys(excerpt(term.text) for term in group + further))
        return _Block(name, group, self._thesaurus.lines(group + further))

    def _is_active(self, term: Term) -> bool:
        kind = term.concept and self._search.context.linker.kind(term.concept.id)
        return term.is_name and kind in (Kind.DRUG, Kind.PROCEDURE) and "placebo" not in term.text.lower()

    def _plan(self, block: _Block) -> Plan:
        return plans.Or(tuple(self._planner.bounds(line).sure for line in block.lines))

    def add_wordings(self) -> None:
        """Give each block a line of the phrases by which the nearest trials that it misses say the same."""
        for block in self._blocks:
            # A record may say two parts in other words, so the other blocks are not required of a likely match.
            others = plans.And(tuple(self._plan(other) for other in self._blocks if other is not block))
            lost = plans.And((plans.Not(self._plan(block)), plans.Or((others, Terms(Key.ID, self._search.nearest)))))
            if phrases := [wording.text for wording in recovering(self._search, block.terms, lost)][:_MOST_WORDINGS]:
                block.lines.append(either([self._thesaurus.phrase(words(phrase)) for phrase in phrases]))
                self.notes.append(
                    f"The last line for {block.name} has wordings from the nearest trials in this index: "
                    f"{', '.join(phrases)}. Delete any that do not belong."
                )

    def take_in(self, seeds: Sequence[Entry]) -> None:
        """Give each seed a term in each block that misses it."""
        tracer = self._tracer(seeds)
        for seed, block in product(seeds, self._blocks):
            if seed.id not in tracer.among(self._plan(block)) and (
                term := tracer.recovering(either(block.lines), seed)
            ):
                block.lines.append(term)
                self.notes.append(f"{tracer.written(term)} was added to {block.name} for the seed {seed.id}.")

    def _looser(self, most: int) -> tuple[list[_Block], int, bool]:
        """The blocks to do without, one at a time; how many records that finds; and whether it is within `most`.

        If no combination is within it, this gives the one that finds fewest.
        """
        own = {block: self._plan(block) for block in self._blocks}

        def found(dropped: Sequence[_Block]) -> int:
            rests = (plans.And(tuple(plan for other, plan in own.items() if other is not block)) for block in dropped)
            return self._snapshot.count(plans.Or(tuple(rests)))

        first, *others = sorted(self._blocks, key=lambda block: found([block]))
        dropped = [first]
        for block in others:
            if found([*dropped, block]) <= most:
                dropped.append(block)
        return dropped, (count := found(dropped)), count <= most

    def text(self, seeds: Sequence[Entry], trial_filter: str | None, widen_to: int) -> str:
        lines = _Lines()
        totals = {block: lines.add(either(list(map(lines.add, block.lines)))) for block in self._blocks}
        result, label, labelled = lines.add(both(list(totals.values()))), "", len(lines)
        if len(totals) > 1:
            dropped, count, wanted = self._looser(widen_to)
            looser = either([both([totals[other] for other in totals if other is not block]) for block in dropped])
            label = f"Looser, without {' or without '.join(block.name for block in dropped)}"
            if wanted:
                result = lines.add(either([result, looser]))
                self.notes.append(f"The draft does not require every block, because it may find {widen_to:,} records.")
            else:
                label += f". The result does not use it; --widen-to {count} would"
        self._limit(lines, result, seeds, trial_filter)

        vocabulary = self._search.context.vocabulary
        translation = translate(Strategy(self._syntax, tuple(lines)), self._syntax, vocabulary)
        rows = translation.text.splitlines(keepends=True)
        if label:
            printer = printer_for(self._syntax, vocabulary)
            printer.numbers = translation.numbers
            rows.insert(
                translation.numbers[labelled], f"// {label}: {'' if wanted else printer.piece(looser)}".rstrip() + "\n"
            )
        return "".join(rows)

    def _limit(self, lines: "_Lines", result: Node, seeds: Sequence[Entry], trial_filter: str | None) -> None:
        animals = self._read(_ANIMALS_ONLY, Syntax.OVID)
        if not self._tracer(seeds).among(self._planner.bounds(animals).sure):
            result = lines.add(Not(result, (lines.add(animals),), at=NOWHERE))
        question = self._search.question
        if question.since or question.until:
            years = self._read(f"{question.since or 1800}:{question.until or 3000}[dp]", Syntax.PUBMED)
            result = lines.add(both([result, years]))
        if left_out := [chosen.name for chosen in self._search.filters if chosen.name != "year"]:
            self.notes.append(
                f"The draft leaves out the search's filter by {', '.join(left_out)}. "
                "Databases lack picodex's annotations, so apply it when you screen."
            )
        if trial_filter:
            term = filters.subset_terms(TRIAL_FILTERS[trial_filter])[self._syntax]
            lines.add(both([result, lines.add(self._read(term, self._syntax))]))
            self.notes.append("The last line is a trial filter. It loses trials, above all those not yet indexed.")

    def _read(self, text: str, syntax: Syntax) -> Node:
        return parse(text, self._search.context.vocabulary, syntax).lines[0].node


class _Lines(list[Line]):
    def add(self, node: Node) -> Node:
        """A reference to the node, which gets a line unless it is itself a reference."""
        if isinstance(node, Reference):
            return node
        self.append(Line(len(self) + 1, "", node, NOWHERE))
        return Reference(len(self), at=NOWHERE)

"""Known relevant records: how many a strategy finds and, for each that it misses, which line lost it."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from picodex.engine import plan as plans
from picodex.engine.fields import Key
from picodex.engine.plan import Plan, Terms
from picodex.entries import Entry
from picodex.query.parse.linker import Linker
from picodex.query.parse.stop_words import FILLERS
from picodex.strategy import filters
from picodex.strategy.advice.structure import Requirement, Structure
from picodex.strategy.compile import Planner, needed_field
from picodex.strategy.field_tags import TIAB
from picodex.strategy.notices import Place, excerpt
from picodex.strategy.translate.translator import printer_for
from picodex.strategy.tree import And, Filter, Heading, Node, Not, Or, PublicationType, Substance, Words
from picodex.text import american, words

_COMPARED = 12  # Candidate terms whose records are counted.
_TYPICAL = 0.5  # What it is worth that a term's records already meet the line, against likeness of meaning.


class Loss(Struct, frozen=True):
    """`term` is in the strategy's syntax. Add it with OR or, where a NOT lost the record, take it out.

    Where only one part of a line lost the record, that part is `beside`, and the term goes in one bracket with it.
    """

    line: int
    remedy: str  # "add", "remove" or "widen"
    term: str
    message: str
    beside: str = ""


class Seed(Struct, frozen=True):
    id: str
    title: str
    found: bool
    losses: tuple[Loss, ...] = ()  # All of them must be mended to find it.


class Recall(Struct, frozen=True):
    """`share` is of the seeds that the index holds, and None when it holds none. `absent` are the others."""

    share: float | None
    found: int
    seeds: tuple[Seed, ...]
    absent: tuple[str, ...]


def recall(planner: Planner, linker: Linker, entries: Sequence[Entry], absent: Sequence[str]) -> Recall:
    tracer = Tracer(planner, linker, entries)
    found = tracer.meeting(Requirement(planner.strategy.lines[-1].node, False, 0))
    seeds = tuple(
        Seed(entry.id, entry.record.title, entry.id in found, () if entry.id in found else tracer.losses(entry))
        for entry in entries
    )
    return Recall(len(found) / len(seeds) if seeds else None, len(found), seeds, tuple(absent))


class Tracer:
    def __init__(self, planner: Planner, linker: Linker, entries: Sequence[Entry]) -> None:
        self._planner, self._linker, self.structure = planner, linker, Structure(planner.strategy)
        self._ids = frozenset(entry.id for entry in entries)
        self._seeds = Terms(Key.ID, tuple(self._ids))
        self.meeting = cache(self._meeting)

    def among(self, plan: Plan) -> frozenset[str]:
        return frozenset(self._planner.snapshot.ids(plans.And((self._seeds, plan))))

    def _meeting(self, requirement: Requirement) -> frozenset[str]:
        bounds = self._planner.bounds(requirement.node)
        return self._ids - self.among(bounds.sure) if requirement.excluded else self.among(bounds.possible)

    def _failed(self, node: Node, seed: str) -> list[Requirement]:
        return [needed for needed in self.structure.requirements(node) if seed not in self.meeting(needed)]

    def losses(self, entry: Entry) -> tuple[Loss, ...]:
        failed, seen, losses = self._failed(self.structure.result, entry.id), set(), []
        for needed in failed:
            if needed in seen:
                continue
            seen.add(needed)
            options = self.structure.alternatives(needed.node)
            if not needed.excluded and isinstance(needed.node, Or) and all(isinstance(o, And | Not) for o in options):
                # Whole searches are ORed here, so follow the one that came nearest.
                attempts = [self._failed(option, entry.id) for option in options]
                failed.extend(sorted(attempts, key=len)[0])
            else:
                losses.append(self._exclusion(needed, entry.id) if needed.excluded else self._miss(needed, entry))
        return tuple(sorted(set(losses), key=lambda loss: (loss.line, loss.term)))

    def written(self, node: Node) -> str:
        printer = printer_for(self._planner.strategy.syntax, self._planner.vocabulary)
        printer.numbers = {number: number for number in self._planner.lines}
        return node.name if isinstance(node, Filter) and node.needs else str(printer.piece(node) or "")

    def _exclusion(self, needed: Requirement, seed: str) -> Loss:
        options = self.structure.alternatives(needed.node)
        culprits = [option for option in options if seed not in self.meeting(Requirement(option, True, needed.line))]
        term = "; ".join(map(self.written, culprits))
        return Loss(needed.line, "remove", term, f"line {needed.line} excludes it with NOT, through {term}")

    def _miss(self, needed: Requirement, entry: Entry) -> Loss:
        node, line = needed.node, needed.line
        if all(map(needed_field, self.structure.alternatives(node))):
            return Loss(line, "widen", "", f"it lies outside the limit in line {line}")
        if (term := self.recovering(node, entry)) is None:
            return Loss(line, "widen", "", f"line {line} does not find it, and it has no words to add")
        added, beside = self.written(term), "" if self.structure.is_line(node) else self.written(node)
        where = f", if put with OR in one bracket with {excerpt(beside)}" if beside else ""
        return Loss(line, "add", added, f"line {line} does not find it; {added} would{where}", beside)

    def recovering(self, node: Node, entry: Entry) -> Node | None:
        """The seed's own term that is most like those of the line, and most typical of the line's records."""
        planner, at = self._planner, node.at
        below = self.structure.wanted(node)
        if any(isinstance(part, PublicationType) or (isinstance(part, Filter) and not part.needs) for part in below):
            classifier = filters.classifier(filters.CLASSIFIER, at)
            if classifier and entry.id in self.among(planner.bounds(classifier).possible):
                return classifier
        sought = [n.name for n in below if isinstance(n, Heading | Substance | PublicationType)]
        sought += [n.text for n in below if isinstance(n, Words)]
        candidates = self._candidates(entry, at)
        if not candidates:
            return None
        space = self._linker.space
        alike = (space.encode(list(candidates.values())) @ space.encode(sought[:500] or [""]).T).max(axis=1)
        likeness = dict(sorted(zip(candidates, alike.tolist(), strict=True), key=lambda pair: -pair[1])[:_COMPARED])
        line = planner.bounds(node).possible
        own = {term: planner.bounds(term).sure for term in likeness}
        asked = [
            plans.And((plan, *more)) for plan in own.values() for more in ((), (line,), (Terms(Key.ID, (entry.id,)),))
        ]
        counts = planner.snapshot.counts(asked)
        scores = {
            term: likeness[term] + _TYPICAL * shared / (total + 1)
            for term, total, shared, finds in zip(own, counts[::3], counts[1::3], counts[2::3], strict=True)
            if finds
        }
        return max(scores, key=scores.__getitem__, default=None)

    def _candidates(self, entry: Entry, at: Place) -> dict[Node, str]:
        record, vocabulary = entry.record, self._planner.vocabulary
        phrases = []
        for text in (record.title, record.abstract[:20_000], *record.keywords):
            phrases += [" ".join(words(text[found.start : found.end])) for found in self._linker.matcher.find(text)]
            phrases += [word for word in words(text) if len(word) > 2 and american(word) not in FILLERS]
        found: dict[Node, str] = {Words(p, TIAB, at=at): p for p in dict.fromkeys(phrases) if not p.isdecimal()}
        for heading in record.headings:
            if concept := vocabulary.assigned(heading.id, heading.name):
                found[Heading(vocabulary.name_of(concept), concept, at=at)] = heading.name
        return found

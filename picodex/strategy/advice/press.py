"""Review a strategy after PRESS 2015 (McGowan et al., J Clin Epidemiol 2016;75:40-46), as far as a program can.

Whether the concepts suit the question is left to a person. Reading and running report unknown headings, mixed
operators, orphan lines and limits; `spelling` has the checks of text words.
"""

from collections.abc import Iterator

from picodex.engine import plan as plans
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.strategy.advice.structure import Structure
from picodex.strategy.compile import Planner
from picodex.strategy.notices import Notice, Topic, excerpt, listed
from picodex.strategy.run import StrategyRun
from picodex.strategy.tree import (
    Heading,
    Near,
    Not,
    Or,
    Reference,
    Words,
    typed,
    walk,
)
from picodex.strategy.wildcards import pattern_words
from picodex.vocabulary import Vocabulary

_WIDEST_OR = 150  # Each line of an OR is compared with all the others.
_MOST_COMPARED = 2_000
_LONGEST_STEM = 60
_CHECK_TAGS = ("Humans", "Animals", "Female", "Male")


def findings(planner: Planner, outcome: StrategyRun) -> list[Notice]:
    structure = Structure(planner.strategy)
    counts = {line.number: line.count for line in outcome.lines}
    return [
        *_no_hits(planner, counts),
        *_repeated(planner),
        *_adding_nothing(planner, counts),
        *_covered(planner, structure),
        *_unexploded(planner, structure),
        *_risky_nots(planner, structure),
        *_headings_alone(structure),
    ]


def _no_hits(planner: Planner, counts: dict[int, int]) -> Iterator[Notice]:
    for line in planner.strategy.lines:
        inherited = any(isinstance(node, Reference) and not counts[node.line] for node in walk(line.node))
        if not counts[line.number] and (not inherited or line is planner.strategy.lines[-1]):
            yield Notice("no-hits", Topic.SYNTAX, "this line finds nothing in this index.", line.at)


def _repeated(planner: Planner) -> Iterator[Notice]:
    first: dict[str, int] = {}
    for line in planner.strategy.lines:
        if (earlier := first.setdefault(line.text.casefold().rstrip("."), line.number)) != line.number:
            yield Notice("redundant", Topic.SYNTAX, f"this line repeats line {earlier}.", line.at)


def _adding_nothing(planner: Planner, counts: dict[int, int]) -> Iterator[Notice]:
    compared = 0
    for line in planner.strategy.lines:
        if not isinstance(line.node, Or) or len(line.node.parts) > _WIDEST_OR or compared > _MOST_COMPARED:
            continue
        parts = {part: planner.bounds(part).possible for part in line.node.parts}
        lines = [part for part in parts if isinstance(part, Reference) and counts[part.line]]
        compared += len(lines)
        without = planner.snapshot.counts([plans.Or(tuple(parts[p] for p in parts if p is not left)) for left in lines])
        if idle := sorted({part.line for part, n in zip(lines, without, strict=True) if n == counts[line.number]}):
            which = f"lines {listed(idle)} each add" if len(idle) > 1 else f"line {idle[0]} adds"
            message = f"{which} nothing to the others here; a larger index may differ."
            yield Notice("redundant", Topic.SYNTAX, message, line.at)


def _covered(planner: Planner, structure: Structure) -> Iterator[Notice]:
    """Alternatives that could add nothing in any index."""
    ors = [node for node in structure.reached(structure.result) if isinstance(node, Or)]
    nested = {structure.resolved(part) for node in ors for part in node.parts}
    outermost = [node for node in ors if node not in nested]
    for node in outermost[:_WIDEST_OR]:
        options = structure.alternatives(node)
        yield from _covered_headings([option for option in options if isinstance(option, Heading)], planner.vocabulary)
        yield from _covered_words([option for option in options if isinstance(option, Words)])


def _covered_headings(headings: list[Heading], vocabulary: Vocabulary) -> Iterator[Notice]:
    reach = {h: vocabulary.narrower(h.id) if h.explode else frozenset({h.id}) for h in headings if h.id}
    exploded_above: dict[str | None, Heading] = {}
    for heading, concepts in reach.items():
        if not heading.major and not heading.qualifiers:
            exploded_above.update(dict.fromkeys(concepts - {heading.id}, heading))
    for heading, concepts in reach.items():
        upper = exploded_above.get(heading.id)
        # A heading can have narrower ones in a second tree, outside the explosion above it.
        if upper and concepts <= reach[upper]:
            message = f'"{heading.name}" is already under the exploded "{upper.name}" of line {upper.at.line}.'
            yield Notice("redundant", Topic.HEADINGS, message, heading.at)


def _covered_words(options: list[Words]) -> Iterator[Notice]:
    texts = {option: " ".join(pattern_words(option.text)) for option in options}
    truncated = {text.removesuffix("*"): option for option, text in texts.items() if text.endswith("*")}
    for option, text in texts.items():
        for length in range(1, min(len(text), _LONGEST_STEM) + 1):
            wider = truncated.get(text[:length])
            if wider and wider.text != option.text and wider.fields >= option.fields:
                message = f"{excerpt(option.text)} is already found by {excerpt(wider.text)} in line {wider.at.line}."
                yield Notice("redundant", Topic.WORDS, message, option.at)
                break


def _unexploded(planner: Planner, structure: Structure) -> Iterator[Notice]:
    vocabulary = planner.vocabulary
    feeding = planner.strategy.feeding(planner.strategy.lines[-1].number)
    roots = [structure.result, *(line.node for line in planner.strategy.lines if line.number not in feeding)]
    nodes = {node: None for root in roots[:_WIDEST_OR] for node in structure.wanted(root)}
    headings = [(node, node.id) for node in nodes if isinstance(node, Heading) and node.id]
    named = {c for node, concept in headings for c in (vocabulary.narrower(concept) if node.explode else (concept,))}
    for node, concept in headings:
        if node.explode or node.name in _CHECK_TAGS or not (left_out := sorted(vocabulary.narrower(concept) - named)):
            continue
        more = planner.snapshot.count(
            plans.And((Terms(Key.HEADING, tuple(left_out)), plans.Not(Terms(Key.HEADING, (concept,)))))
        )
        nearest = [child for child in vocabulary.children(concept) if child in left_out] or left_out
        message = (
            f'"{node.name}" is not exploded, which leaves out {len(left_out):,} narrower headings, such as '
            f"{'; '.join(map(vocabulary.name_of, nearest[:3]))}. Further records with those here: {more:,}."
        )
        yield Notice("unexploded", Topic.HEADINGS, message, node.at)


def _risky_nots(planner: Planner, structure: Structure) -> Iterator[Notice]:
    """`x not (animals not humans)` is the safe form: it spares the records that are about both."""
    risky = [
        node
        for node in structure.wanted(structure.result)
        if isinstance(node, Not) and not all(isinstance(structure.resolved(part), Not) for part in node.dropped)
    ]
    counts = planner.snapshot.counts([planner.bounds(n).possible for node in risky for n in (node.kept, node)])
    for node, before, after in zip(risky, counts[::2], counts[1::2], strict=True):
        message = (
            "NOT also removes the records that are about both the wanted and the unwanted. "
            f"Here it removes {before - after:,} of {before:,}."
        )
        yield Notice("risky-not", Topic.OPERATORS, message, node.dropped[0].at)


def _headings_alone(structure: Structure) -> Iterator[Notice]:
    for node, excluded, _ in structure.requirements(structure.result):
        below = [] if excluded else structure.reached(node, typed)
        subjects = [part for part in below if isinstance(part, Heading) and part.name not in _CHECK_TAGS]
        if subjects and not any(isinstance(part, Words | Near) for part in below):
            message = "this concept is sought by headings alone; add text words to find records not yet indexed."
            yield Notice("headings-alone", Topic.WORDS, message, node.at)

"""Write a strategy in another syntax, and list all that no longer means the same."""

from collections.abc import Callable

from msgspec import Struct

from picodex.strategy.notices import Notice, StrategyError, listed
from picodex.strategy.translate.cochrane import CochranePrinter
from picodex.strategy.translate.generic import GenericPrinter
from picodex.strategy.translate.ovid import OvidPrinter
from picodex.strategy.translate.ovid_embase import OvidEmbasePrinter
from picodex.strategy.translate.printer import Printer
from picodex.strategy.translate.pubmed import PubMedPrinter
from picodex.strategy.tree import Node, Not, Reference, Strategy, Syntax, TargetSyntax, children
from picodex.vocabulary import Vocabulary

_OWN_PRINTERS: dict[str, Callable[[Vocabulary], Printer]] = {
    TargetSyntax.OVID: OvidPrinter,
    TargetSyntax.PUBMED: PubMedPrinter,
    TargetSyntax.COCHRANE: CochranePrinter,
    TargetSyntax.OVID_EMBASE: OvidEmbasePrinter,
}


class Remark(Struct, frozen=True):
    lines: tuple[int, ...]  # As the source numbers them.
    message: str

    def __str__(self) -> str:
        return f"line{'s' * (len(self.lines) > 1)} {listed(list(self.lines))}: {self.message}"


class Translation(Struct, frozen=True):
    """`changes` are all the known changes of meaning. `notes` are about running the text on the platform."""

    source: Syntax
    target: TargetSyntax
    text: str
    numbers: dict[int, int]  # Each of the source's lines, and the line that now holds its result.
    changes: tuple[Remark, ...]
    notes: tuple[Remark, ...]
    notices: tuple[Notice, ...]  # From reading the source.


def printer_for(target: Syntax | TargetSyntax, vocabulary: Vocabulary) -> Printer:
    own = _OWN_PRINTERS.get(target)
    return own(vocabulary) if own else GenericPrinter(vocabulary, TargetSyntax(target))


def translate(strategy: Strategy, target: Syntax | TargetSyntax, vocabulary: Vocabulary) -> Translation:
    printer = printer_for(target, vocabulary)
    printer.excluded = _excluded(strategy)
    written: list[str] = []
    changes: dict[str, list[int]] = {}
    notes: dict[str, list[int]] = {}
    for line in strategy.lines:
        if statements := printer.statements(line.node, len(written) + 1):
            written += statements
            printer.numbers[line.number] = len(written)
        elif line is strategy.lines[-1]:
            raise StrategyError(line.at, f"nothing in this line can be written in {target.platform} syntax.")
        else:
            printer.changes.append("Nothing of the line is left, so later lines no longer refer to it.")
        if printer.changes and line.node in printer.excluded:
            printer.changes.append("NOT removes this line's records, so the more that it finds, the less is left.")
        for said, by_message in ((printer.changes, changes), (printer.notes, notes)):
            for message in dict.fromkeys(said):
                by_message.setdefault(message, []).append(line.number)
            said.clear()
    text = "".join(f"{printer.label.format(number)}{statement}\n" for number, statement in enumerate(written, 1))
    return Translation(
        strategy.syntax,
        TargetSyntax(target),
        text,
        printer.numbers,
        _remarks(changes),
        _remarks(notes),
        strategy.notices,
    )


def _excluded(strategy: Strategy) -> set[Node]:
    """The nodes that reach the result only through NOT. Two NOTs cancel."""
    lines = {line.number: line.node for line in strategy.lines}
    reached: dict[bool, set[Node]] = {False: set(), True: set()}
    stack = [(strategy.lines[-1].node, False)]
    while stack:
        node, is_negated = stack.pop()
        if node in reached[is_negated]:
            continue
        reached[is_negated].add(node)
        if isinstance(node, Not):
            stack += [(node.kept, is_negated), *((dropped, not is_negated) for dropped in node.dropped)]
        else:
            below = (lines[node.line],) if isinstance(node, Reference) else children(node)
            stack += ((child, is_negated) for child in below)
    return reached[True] - reached[False]


def _remarks(by_message: dict[str, list[int]]) -> tuple[Remark, ...]:
    return tuple(Remark(tuple(lines), message) for message, lines in by_message.items())

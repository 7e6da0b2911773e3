"""Write a strategy in another syntax, and list all that no longer means the same."""

from msgspec import Struct

from picodex.strategy.notices import Notice, StrategyError, listed
from picodex.strategy.translate.cochrane import CochraneWriter
from picodex.strategy.translate.ovid import OvidWriter
from picodex.strategy.translate.printer import Writer
from picodex.strategy.translate.pubmed import PubMedWriter
from picodex.strategy.tree import Strategy, Syntax
from picodex.vocabulary import Vocabulary

WRITERS: dict[Syntax, type[Writer]] = {writer.syntax: writer for writer in (OvidWriter, PubMedWriter, CochraneWriter)}


class Remark(Struct, frozen=True):
    lines: tuple[int, ...]  # As the source numbers them.
    message: str

    def __str__(self) -> str:
        return f"line{'s' * (len(self.lines) > 1)} {listed(list(self.lines))}: {self.message}"


class Translation(Struct, frozen=True):
    """With no `changes`, picodex finds the same records for both. `notes` are about the platform itself."""

    source: Syntax
    target: Syntax
    text: str
    numbers: dict[int, int]  # Each of the source's lines, and the line that now holds its result.
    changes: tuple[Remark, ...]
    notes: tuple[Remark, ...]
    notices: tuple[Notice, ...]  # From reading the source.


def translate(strategy: Strategy, target: Syntax, vocabulary: Vocabulary) -> Translation:
    writer = WRITERS[target](vocabulary)
    written: list[str] = []
    changes: dict[str, list[int]] = {}
    notes: dict[str, list[int]] = {}
    for line in strategy.lines:
        if statements := writer.statements(line.node, len(written) + 1):
            written += statements
            writer.numbers[line.number] = len(written)
        elif line is strategy.lines[-1]:
            raise StrategyError(line.at, f"nothing in this line can be written in {target.platform} syntax.")
        else:
            writer.changes.append("Nothing of the line is left, so later lines no longer refer to it.")
        for said, by_message in ((writer.changes, changes), (writer.notes, notes)):
            for message in dict.fromkeys(said):
                by_message.setdefault(message, []).append(line.number)
            said.clear()
    text = "".join(f"{writer.label.format(number)}{statement}\n" for number, statement in enumerate(written, 1))
    return Translation(
        strategy.syntax, target, text, writer.numbers, _remarks(changes), _remarks(notes), strategy.notices
    )


def _remarks(by_message: dict[str, list[int]]) -> tuple[Remark, ...]:
    return tuple(Remark(tuple(lines), message) for message, lines in by_message.items())

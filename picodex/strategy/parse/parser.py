"""From pasted text to a Strategy."""

from functools import partial

from picodex.strategy.headings import Namer
from picodex.strategy.notices import Notice, Place, Topic, in_order, listed
from picodex.strategy.parse.builder import Builder, Context
from picodex.strategy.parse.cochrane import CochraneBuilder
from picodex.strategy.parse.detect import recognise
from picodex.strategy.parse.lines import Page
from picodex.strategy.parse.ovid import OvidBuilder
from picodex.strategy.parse.pubmed import PubMedBuilder
from picodex.strategy.tree import Line, Node, Strategy, Syntax
from picodex.vocabulary import Vocabulary

_BUILDERS: dict[Syntax, type[Builder]] = {b.syntax: b for b in (OvidBuilder, PubMedBuilder, CochraneBuilder)}


def parse(text: str, vocabulary: Vocabulary, syntax: Syntax | None = None) -> Strategy:
    """StrategyError, with line and column, for anything that cannot be honoured. Left out, the syntax is recognised."""
    page = Page(text)
    notices = page.notices
    if syntax is None:
        syntax, proven = recognise(page.text)
        if not proven:
            message = (
                f"Nothing marks this strategy's syntax, so {syntax.platform}'s was assumed; name it if that is wrong."
            )
            notices.append(Notice("assumed-syntax", Topic.SYNTAX, message))
    quiet = Namer(vocabulary, [])

    def define(definition: str, its_syntax: Syntax, at: Place) -> Node:
        return _BUILDERS[its_syntax](definition, lambda _: at, Context(quiet, [], define)).read()

    context = Context(Namer(vocabulary, notices), notices, define)
    lines = []
    for statement in page.statements(syntax):
        body = page.body(statement)
        place = partial(_place, page, statement.number, statement.start)
        node = _BUILDERS[syntax](body, place, context).read()
        lines.append(Line(statement.number, " ".join(body.split()), node, place(len(body) - len(body.lstrip()))))
        context.lines.add(statement.number)
    return Strategy(syntax, tuple(lines), in_order([*notices, *_orphans(Strategy(syntax, tuple(lines)))]))


def _place(page: Page, number: int, start: int, offset: int) -> Place:
    return page.place(number, start + offset)


def _orphans(strategy: Strategy) -> list[Notice]:
    last = strategy.lines[-1].number
    feeding = strategy.feeding(last)
    if not (orphans := [line for line in strategy.lines if line.number not in feeding]):
        return []
    which = f"lines {listed([line.number for line in orphans])} do" if len(orphans) > 1 else "this line does"
    return [Notice("orphan", Topic.SYNTAX, f"{which} not feed the last line, {last}.", orphans[0].at)]

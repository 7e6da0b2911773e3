"""From pasted text to a Strategy."""

from functools import partial

from picodex.strategy.headings import Namer
from picodex.strategy.notices import Notice, Place, StrategyError, Topic, in_order, listed
from picodex.strategy.parse.builder import Builder, Context
from picodex.strategy.parse.cochrane import CochraneBuilder
from picodex.strategy.parse.detect import foreign_mark, recognise
from picodex.strategy.parse.exports import without_outer_quotes
from picodex.strategy.parse.lines import PastedText, Statement
from picodex.strategy.parse.ovid import OvidBuilder
from picodex.strategy.parse.pubmed import PubMedBuilder
from picodex.strategy.tree import Line, Node, Strategy, Syntax
from picodex.vocabulary import Vocabulary

_BUILDERS: dict[Syntax, type[Builder]] = {b.syntax: b for b in (OvidBuilder, PubMedBuilder, CochraneBuilder)}


def parse(text: str, vocabulary: Vocabulary, syntax: Syntax | None = None) -> Strategy:
    """StrategyError, with line and column, for anything that cannot be honoured. Left out, the syntax is recognised."""
    page = PastedText(text)
    notices = page.notices
    syntax = syntax or (page.table.syntax if page.table else None)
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
    statements = page.statements(syntax)
    bodies = [_body(page, statement) for statement in statements]
    lines = []
    for statement, body in zip(statements, bodies, strict=True):
        place = partial(_place, page, statement.number, statement.start)
        builder = _BUILDERS[syntax](body, place, context)
        context.lines[statement.number] = node = builder.read()
        at = place(len(body) - len(body.lstrip()))
        lines.append(Line(statement.number, " ".join(body.split()), node, at, frozenset(builder.copied)))
    return Strategy(syntax, tuple(lines), in_order([*notices, *_orphans(Strategy(syntax, tuple(lines)))]))


def _body(page: PastedText, statement: Statement) -> str:
    body = without_outer_quotes(page.body(statement))
    if body != page.body(statement):
        message = "the quotation marks hold a whole query, so it was read as a query and not as one phrase."
        page.notices.append(
            Notice("quoted-query", Topic.SYNTAX, message, page.place(statement.number, statement.start))
        )
    if foreign := foreign_mark(body):  # Its marks would pass for punctuation, and its fields for words.
        platform, offset = foreign
        reason = f"this is the syntax of {platform}; picodex reads only Ovid's, PubMed's and the Cochrane Library's."
        raise StrategyError(page.place(statement.number, statement.start + offset), reason)
    return body


def _place(page: PastedText, number: int, start: int, offset: int) -> Place:
    return page.place(number, start + offset)


def _orphans(strategy: Strategy) -> list[Notice]:
    last = strategy.lines[-1].number
    feeding = strategy.feeding(last)
    if not (orphans := [line for line in strategy.lines if line.number not in feeding]):
        return []
    which = f"lines {listed([line.number for line in orphans])} do" if len(orphans) > 1 else "this line does"
    return [Notice("orphan", Topic.SYNTAX, f"{which} not feed the last line, {last}.", orphans[0].at)]

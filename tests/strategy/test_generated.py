"""Generated strategies against answers worked out from the records' own text, with no tree and no plan."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.api.search import open_index
from picodex.api.strategies import read_strategy, run_strategy, translate_strategy
from picodex.schema.documents import DocumentBuilder
from picodex.strategy.compile import Planner
from picodex.strategy.tree import Syntax
from picodex.vocabulary import Vocabulary
from tests.locations import fresh_location
from tests.obvious import matching_ids
from tests.strategy import shelf

WORDS = ["pain", "pains", "painful", "heart", "hearth", "tumor", "tumour", "knee"]
PATTERNS = [*WORDS, "pain*", "hear*", "tumo*r"]
UNDER = {"Asthma": {"Asthma", "Status Asthmaticus"}, "Status Asthmaticus": {"Status Asthmaticus"}, "Gout": {"Gout"}}


def invent():
    draw = random.Random(7)
    return [
        shelf.record(
            f"r{n}",
            " ".join(draw.choices(WORDS, k=draw.randint(1, 6))),
            " ".join(draw.choices(WORDS, k=draw.randint(0, 8))),
            ";".join(draw.sample(sorted(UNDER), draw.randint(0, 2))),
            keywords=tuple(draw.choices(WORDS, k=draw.randint(0, 2))),
        )
        for n in range(40)
    ]


ENTRIES = invent()
DOCUMENTS = list(map(DocumentBuilder(Vocabulary.bundled()).document, ENTRIES))


@pytest.fixture(scope="module", params=["folder", "server"])
def generated(request, tmp_path_factory):
    with fresh_location(request.param, tmp_path_factory.mktemp("generated")) as location:
        shelf.write(location, ENTRIES)
        with open_index(location) as index:
            yield index


def having(pattern, whole, syntax):
    """`whole` is title and abstract, and for PubMed the keywords too."""
    regex = re.compile(rf"\b(?:{pattern.replace('*', '[a-z]*')})\b")
    found = set()
    for entry in ENTRIES:
        record = entry.record
        keywords = record.keywords if syntax == "pubmed" else ()
        if any(map(regex.search, (record.title, record.abstract, *keywords) if whole else (record.title,))):
            found.add(record.id)
    return found


@st.composite
def terms(draw, syntax):
    """A term's text, and the ids that it must find."""
    kind, whole = draw(st.sampled_from(["phrase", "near", "heading"])), draw(st.booleans())
    tag = {"ovid": (".ti.", ".tw."), "pubmed": ("[ti]", "[tiab]"), "cochrane": (":ti", ":ti,ab")}[syntax][whole]
    if kind == "heading":
        name = draw(st.sampled_from(sorted(UNDER)))
        forms = {
            "ovid": ("{}/", "exp {}/"),
            "pubmed": ("{}[mh:noexp]", "{}[mh]"),
            "cochrane": ('[mh ^"{}"]', '[mh "{}"]'),
        }
        wanted = UNDER[name] if whole else {name}
        return forms[syntax][whole].format(name), {
            e.id for e in ENTRIES if wanted & {h.name for h in e.record.headings}
        }
    if kind == "phrase":
        said = draw(st.lists(st.sampled_from(PATTERNS), min_size=1, max_size=2))
        text = f"({' NEXT '.join(said)})" if syntax == "cochrane" else " ".join(said)
        return text + tag, having(" ".join(said), whole, syntax)
    a, b = (draw(st.sampled_from(WORDS if syntax == "pubmed" else PATTERNS)) for _ in range(2))
    gap = draw(st.integers(syntax == "cochrane", 3))
    text = {
        "ovid": f"({a} adj{gap + 1} {b}){tag}",
        "pubmed": f'"{a} {b}"{tag[:-1]}:~{gap}]',
        "cochrane": f"({a} NEAR/{gap} {b}){tag}",
    }[syntax]
    return text, having(f"{a}( [a-z]+){{0,{gap}}} {b}|{b}( [a-z]+){{0,{gap}}} {a}", whole, syntax)


@st.composite
def expressions(draw, syntax, earlier, depth=2):
    operands = []
    for _ in range(draw(st.integers(1, 4 if depth else 1))):
        kind = draw(st.sampled_from(["term", "line" if earlier else "term", "group" if depth else "term"]))
        if kind == "line":
            number = draw(st.integers(1, len(earlier)))
            operands.append((f"{'#' * (syntax != 'ovid')}{number}", earlier[number - 1]))
        elif kind == "group":
            text, ids = draw(expressions(syntax, earlier, depth - 1))
            operands.append((f"({text})", ids))
        else:
            operands.append(draw(terms(syntax)))
    # Python's -, & and | bind in the order of the Cochrane Library's NOT, AND and OR.
    text, python = operands[0][0], "sets[0]"
    for n, (operand, _) in enumerate(operands[1:], 1):
        word, sign = draw(st.sampled_from([("OR", "|"), ("OR", "|"), ("AND", "&"), ("NOT", "-")]))
        text += f" {word} {operand}"
        python = f"{python} {sign} sets[{n}]" if syntax == "cochrane" else f"({python}) {sign} sets[{n}]"
    return text, eval(python, {"sets": [ids for _, ids in operands]})


@st.composite
def strategies(draw):
    syntax, lines, answers = draw(st.sampled_from(Syntax)), [], []
    for number in range(1, draw(st.integers(1, 4)) + 1):
        text, ids = draw(expressions(syntax, answers))
        lines.append(f"{number}. {text}")
        answers.append(ids)
    return syntax, "\n".join(lines), answers


@given(strategies())
def test_every_line_agrees_with_the_text_and_with_the_obvious_matcher(generated, strategy):
    syntax, text, answers = strategy
    result = run_strategy(generated, text, syntax)
    assert [line.count for line in result.lines] == list(map(len, answers))
    assert set(result.ids) == answers[-1]
    with generated.view() as view:
        plans = Planner(read_strategy(text, syntax), view.snapshot, view.vocabulary).lines
    assert [matching_ids(plan, DOCUMENTS) for plan in plans.values()] == answers


@given(strategies(), st.sampled_from(Syntax))
def test_lines_that_rest_on_no_change_keep_their_records(generated, strategy, target):
    syntax, text, answers = strategy
    translation = translate_strategy(text, target, syntax)
    changed = {number for change in translation.changes for number in change.lines}
    for number, ids in enumerate(answers, 1):
        found = run_strategy(generated, translation.text, target, line=translation.numbers[number]).ids
        assert set(found) == ids or changed & read_strategy(text, syntax).feeding(number)

"""Everything that reads an index, as each interface asks for it. A case is a question, a strategy or a record's id."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import picodex
from picodex import Question


class Operation(NamedTuple):
    name: str
    cases: str
    most: int  # Cases through Python and HTTP. The command line, which starts afresh each time, gets a tenth.
    command: Callable | None = None  # case -> arguments
    python: Callable | None = None  # index, case
    http: Callable | None = None  # case -> path, parameters


def options(question):
    return list(chain.from_iterable((f"--{name}", value) for name, value in question.items()))


def text(path):
    return path.read_text(encoding="utf-8")


def evidence_map(index, question):
    with index.view() as view:
        return view.answer(Question(**question)).evidence_map()


def without_year(question):
    return {name: value for name, value in question.items() if name != "until"}


def last_word(question):
    return question["population"].split()[-1]


READING = (
    Operation(
        "`search`, 20 hits",
        "questions",
        200,
        lambda question: ["search", *options(question)],
        lambda index, question: index.search(Question(**question)),
        lambda question: ("/search", question),
    ),
    Operation(
        "`search --all`",
        "questions",
        30,
        lambda question: ["search", *options(question), "--all", "--format", "ris"],
        lambda index, question: sum(1 for _ in index.search_all(Question(**question))),
        lambda question: ("/export", question),
    ),
    Operation(
        "`search --why-not`",
        "questions with ids",
        30,
        lambda case: ["search", *options(case[0]), "--why-not", case[1]],
        lambda index, case: index.why_not(Question(**case[0]), case[1]),
        lambda case: ("/why-not", {**case[0], "id": case[1]}),
    ),
    Operation("Evidence map", "questions", 30, None, evidence_map, lambda question: ("/map", question)),
    Operation(
        "Other wordings",
        "questions",
        30,
        None,
        lambda index, question: index.wordings(Question(**question)),
        lambda question: ("/wordings", question),
    ),
    Operation(
        "Completion",
        "questions",
        30,
        None,
        lambda index, question: index.complete(last_word(question)[:4]),
        lambda question: ("/complete", {"prefix": last_word(question)[:4]}),
    ),
    Operation(
        "`concepts`",
        "questions",
        30,
        lambda question: ["concepts", last_word(question)],
        lambda index, question: index.concepts(last_word(question)),
        lambda question: ("/concepts", {"text": last_word(question)}),
    ),
    Operation("`show`", "ids", 30, lambda id_: ["show", id_], picodex.Index.show, lambda id_: ("/record", {"id": id_})),
    Operation(
        "`similar`",
        "ids",
        30,
        lambda id_: ["similar", id_],
        picodex.Index.similar,
        lambda id_: ("/similar", {"id": id_}),
    ),
    Operation(
        "`strategy run`",
        "strategies",
        60,
        lambda path: ["strategy", "run", path],
        lambda index, path: picodex.run_strategy(index, text(path)),
        lambda path: ("/strategy/run", {"text": text(path)}),
    ),
    Operation(
        "`strategy run`, exported",
        "strategies",
        10,
        lambda path: ["strategy", "run", path, "--format", "ris"],
        lambda index, path: sum(1 for _ in picodex.strategy_rows(index, text(path))),
        lambda path: ("/strategy/export", {"text": text(path)}),
    ),
    Operation(
        "`strategy check`",
        "strategies",
        10,
        lambda path: ["strategy", "check", path],
        lambda index, path: picodex.check_strategy(index, text(path)),
        lambda path: ("/strategy/check", {"text": text(path)}),
    ),
    Operation(
        "`strategy suggest`",
        "questions",
        10,
        lambda question: ["strategy", "suggest", *options(without_year(question))],
        lambda index, question: picodex.suggest_strategy(index, Question(**without_year(question))),
        lambda question: ("/strategy/suggest", without_year(question)),
    ),
    Operation(
        "`status`",
        "ids",
        30,
        lambda _: ["status"],
        lambda index, _: picodex.status(index.engine.location),
        lambda _: ("/health", {}),
    ),
    Operation(
        "`status --verify`",
        "ids",
        3,
        lambda _: ["status", "--verify"],
        lambda index, _: picodex.status(index.engine.location, verify=True),
    ),
    Operation(
        "`studies list`, one record",
        "ids",
        30,
        lambda id_: ["studies", "list", id_],
        lambda index, id_: list(picodex.list_studies(index.engine.location, [id_])),
        lambda id_: ("/studies", {"id": id_}),
    ),
    Operation(
        "`studies review`, one record",
        "ids",
        30,
        lambda id_: ["studies", "review", id_],
        lambda index, id_: list(picodex.propose_links(index.engine.location, [id_])),
    ),
    Operation(
        "`duplicates review`",
        "ids",
        3,
        lambda _: ["duplicates", "review"],
        lambda index, _: list(picodex.doubtful_pairs(index.engine.location)),
    ),
    Operation(
        "`duplicates counts`",
        "ids",
        3,
        lambda _: ["duplicates", "counts"],
        lambda index, _: picodex.source_counts(index.engine.location),
    ),
    Operation(
        "`duplicates list`",
        "ids",
        3,
        lambda _: ["duplicates", "list"],
        lambda index, _: list(picodex.merged_records(index.engine.location)),
    ),
    Operation(
        "`left-out`", "ids", 3, lambda _: ["left-out"], lambda index, _: list(picodex.left_out(index.engine.location))
    ),
)

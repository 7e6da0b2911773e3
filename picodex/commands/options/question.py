"""The options that make a question, for `with_options`."""

from typing import Annotated, Any

import typer

from picodex.annotations import Design, Sex
from picodex.api.questions import AgeGroup, Question, Slot, question_from
from picodex.commands.options import common
from picodex.errors import UsageError

_FILE_ENDINGS = (".ris", ".nbib", ".csv", ".jsonl", ".json", ".txt", ".trec")

Texts = list[str] | None


def _part(*names: str, what: str) -> Any:
    return typer.Option(*names, metavar="TEXT", help=f"{what} Repeat the option to give alternatives.")


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, case_sensitive=False, help=help)


def _words(
    question: Annotated[
        Texts, typer.Argument(metavar="[QUESTION]", help="A whole question, or the title of a review.")
    ] = None,
    population: Annotated[Texts, _part("--population", "-p", what="The people who were studied.")] = None,
    intervention: Annotated[Texts, _part("--intervention", "-i", what="What they were given.")] = None,
    comparator: Annotated[Texts, _part("--comparator", "-c", what="What the other group was given.")] = None,
    outcome: Annotated[Texts, _part("--outcome", "-o", what="What was measured.")] = None,
    read: Annotated[
        Texts, _option("TERM=ID", "Take a term to mean this concept. With no ID, only its words are searched.")
    ] = None,
    replace_term: Annotated[Texts, _option("TERM=ID", "Search for this concept in place of a term's words.")] = None,
    move: Annotated[Texts, _option("TERM=PART", 'Move a term to another part, as in "pain=outcome".')] = None,
    drop: Annotated[Texts, _option("TERM", "Leave a term out of the search.")] = None,
    add: Annotated[Texts, _option("TERM=WORDS", "Also accept this wording of a term.")] = None,
) -> dict[str, object]:
    for text in outcome or ():
        if text.lower().endswith(_FILE_ENDINGS):  # In most programs -o names a file.
            raise UsageError(f"-o gives the outcome. To write a file, use --output {text}.")
    if (whole := " ".join(question or ())).lower().endswith(_FILE_ENDINGS):
        raise UsageError(
            f"{whole} is a file's name, not a question. Give a strategy to `strategy run` or `saved add --strategy`."
        )
    parts = {"population": population, "intervention": intervention, "comparator": comparator, "outcome": outcome}
    corrections = {"read": read, "replace": replace_term, "move": move, "drop": drop, "add": add}
    return {"question": whole, **parts, **corrections}


def _question(**options: Any) -> Question:
    return question_from(**{name: value for name, value in options.items() if value is not None})


@common.with_options(words=_words)
def worded(words: dict[str, object]) -> Question:
    return _question(**words)


@common.with_options(words=_words)
def filtered(
    words: dict[str, object],
    hops: common.Hops = 0,
    require: Annotated[
        list[Slot] | None, _option("PART", "Find only records that have this part: comparator or outcome.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Find only full matches, which have each term in the role asked for.")
    ] = False,
    likely: Annotated[bool, typer.Option(help="Also find records that seem to say the same in other words.")] = True,
    since: Annotated[int | None, _option("YEAR", "Leave out records published before this year.")] = None,
    until: Annotated[int | None, _option("YEAR", "Leave out records published after this year.")] = None,
    design: Annotated[
        list[Design] | None, _option("NAME", f"Leave out other designs. The designs are {', '.join(Design)}.")
    ] = None,
    sex: Annotated[Sex | None, _option("female|male", "Leave out studies of the other sex alone.")] = None,
    age: Annotated[
        list[AgeGroup] | None,
        _option("GROUP", f"Leave out studies of other ages. The groups are {', '.join(AgeGroup)}."),
    ] = None,
    min_sample_size: Annotated[int | None, _option("N", "Leave out studies with fewer than N participants.")] = None,
    max_sample_size: Annotated[int | None, _option("N", "Leave out studies with more than N participants.")] = None,
    only: Annotated[
        Texts,
        _option(
            "NAME:VALUE",
            "Keep only the matches with this exact value, such as design:cohort, design:unknown or year:2010-2014. "
            "Repeat the option to give more values.",
        ),
    ] = None,
    annotated: Annotated[
        Texts, _option("ROLE:ID", "Keep only the matches that have this very concept in this role.")
    ] = None,
) -> Question:
    return _question(
        **words,
        hops=hops,
        require=require,
        strict=strict,
        likely=likely,
        since=since,
        until=until,
        design=design,
        sex=sex,
        age=age,
        min_sample_size=min_sample_size,
        max_sample_size=max_sample_size,
        only=only,
        annotated=annotated,
    )

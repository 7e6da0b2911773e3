"""The options that make a question, for `with_options`."""

from typing import Annotated, Any

import typer
from msgspec import structs

from picodex.annotations import Design, Sex
from picodex.commands.options import common
from picodex.errors import UsageError
from picodex.query.question import AgeGroup, Question, Slot, corrected

_FILE_ENDINGS = (".ris", ".nbib", ".csv", ".jsonl", ".json", ".txt", ".trec")


def _part(*names: str, what: str) -> Any:
    return typer.Option(*names, metavar="TEXT", help=f"{what} Repeat it for alternatives.")


def worded(
    question: Annotated[
        list[str] | None, typer.Argument(metavar="[QUESTION]", help="A whole question or a review's title.")
    ] = None,
    population: Annotated[list[str] | None, _part("--population", "-p", what="Who was studied.")] = None,
    intervention: Annotated[list[str] | None, _part("--intervention", "-i", what="What they were given.")] = None,
    comparator: Annotated[list[str] | None, _part("--comparator", "-c", what="The other arm.")] = None,
    outcome: Annotated[list[str] | None, _part("--outcome", "-o", what="What was measured.")] = None,
    read: Annotated[
        list[str] | None, typer.Option(metavar="TERM=ID", help="Read a term as this concept; TERM= for words alone.")
    ] = None,
    replace_term: Annotated[
        list[str] | None, typer.Option(metavar="TERM=ID", help="Search for this concept in place of a term's words.")
    ] = None,
    move: Annotated[
        list[str] | None, typer.Option(metavar="TERM=PART", help='Move a term to another part, as in "pain=outcome".')
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="TERM", help="Leave a term out of the search.")] = None,
) -> Question:
    for text in outcome or ():
        if text.lower().endswith(_FILE_ENDINGS):  # In most programs -o names a file.
            raise UsageError(f"-o gives the outcome; to write a file, use --output {text}.")
    if (whole := " ".join(question or ())).lower().endswith(_FILE_ENDINGS):
        raise UsageError(
            f"{whole} is a file's name, not a question; give a strategy to `strategy run` or `saved add --strategy`."
        )
    asked = Question(
        question=whole,
        population=tuple(population or ()),
        intervention=tuple(intervention or ()),
        comparator=tuple(comparator or ()),
        outcome=tuple(outcome or ()),
    )
    return corrected(asked, read or (), replace_term or (), move or (), drop or ())


@common.with_options(asked=worded)
def filtered(
    asked: Question,
    hops: common.Hops = 0,
    require: Annotated[list[Slot] | None, typer.Option(case_sensitive=False, help="Make this part filter.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Only records with each term in its role.")] = False,
    likely: Annotated[bool, typer.Option(help="Also give records that seem to say the same in other words.")] = True,
    since: Annotated[int | None, typer.Option(metavar="YEAR", help="Published in or after this year.")] = None,
    until: Annotated[int | None, typer.Option(metavar="YEAR", help="Published in or before this year.")] = None,
    design: Annotated[
        list[Design] | None, typer.Option(case_sensitive=False, metavar="NAME", help=f"Any of: {', '.join(Design)}.")
    ] = None,
    sex: Annotated[Sex | None, typer.Option(case_sensitive=False, help="Studies that included this sex.")] = None,
    age: Annotated[list[AgeGroup] | None, typer.Option(case_sensitive=False, help="Any of these ages.")] = None,
    min_sample_size: Annotated[int | None, typer.Option(metavar="N", help="At least N participants.")] = None,
    max_sample_size: Annotated[int | None, typer.Option(metavar="N", help="At most N participants.")] = None,
) -> Question:
    return structs.replace(
        asked,
        hops=hops,
        require=tuple(require or ()),
        strict=strict,
        likely=likely,
        since=since,
        until=until,
        designs=tuple(design or ()),
        sex=sex,
        ages=tuple(age or ()),
        min_sample_size=min_sample_size,
        max_sample_size=max_sample_size,
    )

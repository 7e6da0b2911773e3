"""`picodex search` and `picodex similar`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from picodex.commands.options import common, question
from picodex.commands.render.terminal import console, print_json, tell_written, warn
from picodex.errors import UsageError
from picodex.query.question import Question, Sort

if TYPE_CHECKING:
    from picodex.api.destinations import Destination
    from picodex.api.search import View
    from picodex.formats import Row
    from picodex.query.search import Search

app = typer.Typer()

_DEFAULT_LIMIT = 20

Limit = Annotated[
    int | None, typer.Option("--limit", min=1, max=10**9, metavar="N", help=f"The best N. Default: {_DEFAULT_LIMIT}.")
]


@app.command()
@common.with_options(asked=question.filtered)
def search(
    asked: Question,
    topics: Annotated[Path | None, typer.Option(metavar="FILE", help="Many searches, one to a JSON line.")] = None,
    sort: Annotated[Sort, typer.Option(case_sensitive=False, help="Best, newest or strongest first.")] = Sort.RELEVANCE,
    limit: Limit = None,
    everything: Annotated[bool, typer.Option("--all", help="Every full and possible match, with no cap.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Say how each hit meets each term.")] = False,
    by_study: common.ByStudy = False,
    why_not: Annotated[str | None, typer.Option(metavar="ID", help="Say what lost a known trial.")] = None,
    format: common.HitFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Find trials by a PICO question.

    Population and intervention filter; comparator and outcome only rank, unless required. A filter such as --since
    keeps the records whose value is unknown, and says how many they are.

    \b
    Examples:
      picodex search -p "high blood pressure" -i "beta blockers" -o "heart rate"
      picodex search "Inhaled steroids for asthma in children" --output asthma.ris
    """
    from picodex.api.search import open_index
    from picodex.api.topics import search_topics
    from picodex.query.topics import read_topics

    if everything and limit:
        raise UsageError("Give --limit or --all, not both.")
    if why_not and (output or format not in (None, "table", "jsonl")):
        raise UsageError("--why-not prints a table or jsonl; leave out --output and other formats.")
    if topics and any((asked.question, asked.population, asked.intervention, asked.comparator, asked.outcome, why_not)):
        raise UsageError("--topics takes its questions from the file; leave out the question, its parts and --why-not.")
    asked = replace(asked, sort=sort)
    all_asked = read_topics(topics, asked) if topics else {"": asked.checked()}
    to = _destination(format, output, split, topics)
    most = limit or (None if everything or output else _DEFAULT_LIMIT)
    if by_study and to.format == "trec":
        raise UsageError("A TREC run is in order of rank; leave out --by-study.")
    with open_index(index) as opened, opened.view() as view:
        if why_not:
            _print_verdict(view, asked, why_not, to)
        elif to.format == "table":
            for topic, found in search_topics(view, all_asked).items():
                _print_table(topic, found, most, explain, by_study)
        elif to.format == "trec":
            _write_trec(view, search_topics(view, all_asked), most, to)
        else:
            tell_written(to.write_rows(_rows(search_topics(view, all_asked), most, explain, by_study)))


@app.command()
def similar(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, former ids or DOIs of known trials.")],
    limit: Limit = None,
    format: common.HitFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Find trials like these.

    \b
    Example:
      picodex similar 29768149 --limit 10
    """
    from picodex.api.export import hit_row, trec_run
    from picodex.api.search import open_index
    from picodex.api.studies import with_studies

    to = _destination(format, output, split)
    with open_index(index) as opened, opened.view() as view:
        hits = view.similar(ids, limit or _DEFAULT_LIMIT)
        if to.format == "trec":
            to.write_bytes(trec_run(view.snapshot, [("1", (hit.id for hit in hits))]))
        elif to.holds_records:
            tell_written(to.write_rows(with_studies(view.snapshot, map(hit_row, hits))))
        else:
            from picodex.commands.render import hits as hit_list

            for rank, hit in enumerate(hits, 1):
                console().print(hit_list.hit(rank, hit, None, explain=False))
    if not hits:
        warn("No other record is like these.")


def _destination(format: str | None, output: Path | None, split: bool, topics: Path | None = None) -> "Destination":
    from picodex.api.destinations import RECORD_FORMATS, destination

    return destination(format, output, split, default="table", offered=(*RECORD_FORMATS, "trec"), inputs=[topics])


def _print_verdict(view: "View", asked: Question, name: str, to: "Destination") -> None:
    from picodex.commands.render import hits as hit_list

    verdict = view.why_not(asked, name)
    if to.format == "jsonl":
        print_json(verdict)
    else:
        console().print(hit_list.understood(view.search(asked).understanding.terms, ()), hit_list.verdict(verdict))


def _print_table(topic: str, found: "Search", limit: int | None, explain: bool, by_study: bool) -> None:
    from picodex.api.studies import hits_by_study
    from picodex.commands.render import hits as hit_list
    from picodex.commands.render import interpretation
    from picodex.query.explain.reasons import reasons
    from picodex.query.explain.summary import account

    told, kinds = account(found), Counter[object]()
    if topic:
        console().rule(hit_list.plain(topic))
    console().print(hit_list.understood(told.terms, told.reach))
    for note in told.notes:
        console().print(hit_list.plain(note, "yellow"))
    console().print(hit_list.plain(interpretation.tally(told, limit) + "\n", "bold"))
    groups = hits_by_study(found.snapshot, found.hits(limit)).items() if by_study else [(None, found.hits(limit))]
    for study, hits in groups:
        if study:
            console().print(
                hit_list.plain(f"Study {study.name} (records in the index: {len(study.records):,})", "bold")
            )
        for hit in hits:
            kinds[hit.match] += 1
            console().print(hit_list.hit(kinds.total(), hit, reasons(found, hit.record, hit.annotation), explain))
    if note := interpretation.partial_note(told, kinds):
        console().print(hit_list.plain(note, "yellow"))


def _rows(searches: dict[str, "Search"], limit: int | None, explain: bool, by_study: bool) -> Iterator["Row"]:
    """Standard output is for a program, so the account of each search goes to standard error."""
    from picodex.api.export import search_rows
    from picodex.commands.render import interpretation
    from picodex.query.explain.summary import account

    for topic, found in searches.items():
        told, kinds = account(found), Counter[object]()
        warn("\n".join([interpretation.in_one_line(topic, told.terms), *told.notes, interpretation.tally(told, limit)]))
        for row in search_rows(found, limit, explain=explain, by_study=by_study, **({"topic": topic} if topic else {})):
            kinds[row.columns["match"]] += 1
            yield row
        if note := interpretation.partial_note(told, kinds):
            warn(note)


def _write_trec(view: "View", searches: dict[str, "Search"], limit: int | None, to: "Destination") -> None:
    from picodex.api.export import trec_run
    from picodex.commands.render import interpretation
    from picodex.query.explain.summary import account

    for topic, found in searches.items():
        warn(interpretation.in_one_line(topic, found.understanding.terms))
        if not topic:  # A run of topics is scored, not screened.
            told = account(found)
            warn("\n".join([*told.notes, interpretation.tally(told, limit)]))
    rankings = ((topic or "1", (match.id for match in found.ranked(limit))) for topic, found in searches.items())
    to.write_bytes(trec_run(view.snapshot, rankings))

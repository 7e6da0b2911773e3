"""Finding records and looking at them: `picodex search`, `similar`, `show` and `concepts`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from picodex.api.questions import Question, Sort, read_topics
from picodex.commands.options import common, question
from picodex.commands.render.terminal import console, print_json, tell_written, warn
from picodex.errors import UsageError

if TYPE_CHECKING:
    from picodex.api.answers import Answer
    from picodex.api.export import Destination, Row
    from picodex.api.search import View

app = typer.Typer()

_DEFAULT_LIMIT = 20
_NAMES = "id, PMID, PubMed link, PMCID, registry number or DOI"

Limit = Annotated[int | None, typer.Option("--limit", min=1, max=10**9, metavar="N", help="Give only the best N.")]


@app.command()
@common.with_options(asked=question.filtered)
def search(
    asked: Question,
    topics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run many searches, one from each line of a JSON Lines file.")
    ] = None,
    sort: Annotated[
        Sort, typer.Option(case_sensitive=False, help="Put the best match, the newest or the strongest design first.")
    ] = Sort.RELEVANCE,
    limit: Limit = None,
    everything: Annotated[bool, typer.Option("--all", help="Give every full, possible and likely match.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Say how each record meets each term.")] = False,
    by_study: common.ByStudy = False,
    why_not: Annotated[
        str | None, typer.Option(metavar="ID", help="Say whether a known trial is found and, if not, why not.")
    ] = None,
    counts: Annotated[
        bool, typer.Option("--counts", help="Count the matches by each value that --only and --annotated take.")
    ] = False,
    format: common.HitFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Find trials by a PICO question.

    A record must have the population's condition and the intervention. The comparator and the outcome only move
    records up the list, unless you require them.

    You see the best 20 unless you give --limit or --all. A file that --output names gets every match, unless you give
    --limit. Filters such as --since and --design keep the records whose value is unknown, and say how many they are.

    \b
    Examples:
      picodex search -p "high blood pressure" -i "beta blockers" -o "heart rate"
      picodex search "Inhaled steroids for asthma in children" --output asthma.ris
    """
    from picodex.api.search import open_index

    if everything and limit:
        raise UsageError("Give --limit or --all, not both.")
    if sum(map(bool, (why_not, counts, topics))) > 1:
        raise UsageError("Give only one of --why-not, --counts and --topics.")
    if (why_not or counts) and (output or format not in (None, "table", "jsonl")):
        raise UsageError("--why-not and --counts print a table or jsonl. Leave out --output and other formats.")
    if topics and any((asked.question, asked.population, asked.intervention, asked.comparator, asked.outcome)):
        raise UsageError("--topics takes its questions from the file. Leave out the question and its parts.")
    asked = replace(asked, sort=sort)
    all_asked = read_topics(topics, asked) if topics else {"": asked.checked()}
    to = _destination(format, output, split, topics)
    most = limit or (None if everything or output else _DEFAULT_LIMIT)
    if by_study and to.format == "trec":
        raise UsageError("A TREC run is in order of rank, so leave out --by-study.")
    with open_index(index) as opened, opened.view() as view:
        if why_not:
            _print_verdict(view, asked, why_not, to)
        elif counts:
            _print_counts(view.answer(asked), to)
        elif to.format == "table":
            for topic, answer in view.answers(all_asked).items():
                _print_table(view, topic, answer, most, explain, by_study)
        elif to.format == "trec":
            _write_trec(view, view.answers(all_asked), most, to)
        else:
            tell_written(to.write_rows(_rows(view.answers(all_asked), most, explain, by_study)))


@app.command()
def similar(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help=f"The {_NAMES} of each known trial.")],
    limit: Limit = None,
    format: common.HitFormat = None,
    output: common.Output = None,
    split: common.Split = False,
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Find trials like the ones that you name.

    You get the 20 that are most alike, unless you give --limit.

    \b
    Example:
      picodex similar 29768149 --limit 10
    """
    from picodex.api.search import open_index

    to = _destination(format, output, split)
    with open_index(index) as opened, opened.view() as view:
        hits = view.similar(ids, limit or _DEFAULT_LIMIT)
        if to.format == "trec":
            to.write_bytes(view.trec_run([("1", (hit.id for hit in hits))]))
        elif to.holds_records:
            tell_written(to.write_rows(view.rows(hits)))
        else:
            from picodex.commands.render import hit_list

            for rank, hit in enumerate(hits, 1):
                console().print(hit_list.hit(rank, hit, None, explain=False))
    if not hits:
        warn("No other record is like these.")


@app.command()
def show(
    id: Annotated[str, typer.Argument(metavar="ID", help=f"The record's {_NAMES}.")],
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show one record with its key sentences and concepts.

    \b
    Example:
      picodex show 29768149
    """
    from picodex.api.search import open_index
    from picodex.commands.render import hit_list

    with open_index(index) as opened, opened.view() as view:
        entry, annotation = view.annotated(id)
        whole = view.whole_entry(entry)
    if format == "json":
        print_json(whole)
    else:
        console().print(hit_list.annotated(entry.record, annotation, hit_list.provenance(entry, str(whole["study"]))))


@app.command()
def concepts(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A term, or the id of a concept.")],
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show what the vocabulary knows about a term.

    You see its synonyms, the broader and narrower concepts, and a drug's classes or the members of a class.

    \b
    Example:
      picodex concepts "beta blockers"
    """
    from picodex.api.answers import How
    from picodex.api.search import open_index
    from picodex.commands.render import hit_list

    with open_index(index) as opened:
        found = opened.concepts(" ".join(text))
    if not any(concept.how is How.NAME for concept in found):
        warn("No concept has that name. These are the nearest.")
    if format == "json":
        print_json(found)
    else:
        console().print(*map(hit_list.neighbourhood, found))


def _destination(format: str | None, output: Path | None, split: bool, topics: Path | None = None) -> "Destination":
    from picodex.api.export import RECORD_FORMATS, destination

    return destination(format, output, split, default="table", offered=(*RECORD_FORMATS, "trec"), inputs=[topics])


def _print_verdict(view: "View", asked: Question, name: str, to: "Destination") -> None:
    from picodex.commands.render import hit_list

    verdict = view.why_not(asked, name)
    if to.format == "jsonl":
        print_json(verdict)
    else:
        console().print(hit_list.understood(view.answer(asked).terms, ()), hit_list.verdict(verdict))


def _print_counts(answer: "Answer", to: "Destination") -> None:
    from picodex.commands.render import hit_list

    if to.format == "jsonl":
        print_json(answer.counts())
    else:
        console().print(hit_list.understood(answer.terms, ()), "", hit_list.counts(answer.counts()))


def _print_table(view: "View", topic: str, answer: "Answer", limit: int | None, explain: bool, by_study: bool) -> None:
    from picodex.api.studies import hits_by_study
    from picodex.commands.render import hit_list, interpretation

    account, kinds = answer.account, Counter[object]()
    if topic:
        console().rule(hit_list.plain(topic))
    console().print(hit_list.understood(account.terms, account.reach))
    for note in (*account.notes, *map(interpretation.other_wordings, answer.wordings())):
        console().print(hit_list.plain(note, "yellow"))
    console().print(hit_list.plain(interpretation.tally(account, limit) + "\n", "bold"))
    groups = hits_by_study(view.snapshot, answer.hits(limit)).items() if by_study else [(None, answer.hits(limit))]
    for study, hits in groups:
        if study:
            heading = f"Study {study.name} (records in the index: {len(study.records):,})"
            console().print(hit_list.plain(heading, "bold"))
        for hit in hits:
            kinds[hit.match] += 1
            console().print(hit_list.hit(kinds.total(), hit, answer.reasons(hit), explain))
    if note := interpretation.partial_note(account, kinds):
        console().print(hit_list.plain(note, "yellow"))


def _rows(answers: dict[str, "Answer"], limit: int | None, explain: bool, by_study: bool) -> Iterator["Row"]:
    """Standard output is for a program, so the account of each search goes to standard error."""
    from picodex.commands.render import interpretation

    for topic, answer in answers.items():
        account, kinds = answer.account, Counter[object]()
        understood = interpretation.in_one_line(topic, account.terms)
        warn("\n".join([understood, *account.notes, interpretation.tally(account, limit)]))
        for row in answer.rows(limit, explain=explain, by_study=by_study, **({"topic": topic} if topic else {})):
            kinds[row.columns["match"]] += 1
            yield row
        if note := interpretation.partial_note(account, kinds):
            warn(note)


def _write_trec(view: "View", answers: dict[str, "Answer"], limit: int | None, to: "Destination") -> None:
    from picodex.commands.render import interpretation

    for topic, answer in answers.items():
        warn(interpretation.in_one_line(topic, answer.terms))
        if not topic:  # A run of topics is scored, not screened.
            warn("\n".join([*answer.account.notes, interpretation.tally(answer.account, limit)]))
    to.write_bytes(view.trec_run((topic or "1", answer.ids(limit)) for topic, answer in answers.items()))

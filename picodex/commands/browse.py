"""`picodex show` and `picodex concepts`."""

from typing import Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import (
    console,
    print_json,
    warn,
)

app = typer.Typer()

_NAMES_SHOWN = 40


@app.command()
def show(
    id: Annotated[str, typer.Argument(metavar="ID", help="An id, PMID, PubMed link, PMCID, registry number or DOI.")],
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show one record with its key sentences and concepts.

    \b
    Example:
      picodex show 29768149
    """
    from picodex.api.export import whole_entry
    from picodex.api.search import open_index
    from picodex.commands.render.hits import annotated

    with open_index(index) as opened, opened.view() as view:
        entry, annotation = view.annotated(id)
        whole = whole_entry(view.snapshot, entry)
    record = entry.record
    if format == "json":
        print_json(whole)
        return
    further = {
        "Authors": "; ".join(record.authors),
        "Identifiers": " ".join(filter(None, (record.pmid, record.doi, record.pmcid, *record.registry_ids))),
        "Study": str(whole["study"]),
        "Types": "; ".join(record.publication_types),
        "Headings": "; ".join("*" * heading.major + heading.name for heading in record.headings),
        "Sources": "; ".join(entry.sources),
        "Merged": "; ".join(f"{merge.id} with {merge.other} ({merge.reason})" for merge in entry.merges),
    }
    console().print(annotated(record, annotation, further))


@app.command()
def concepts(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A term or a concept id.")],
    format: common.ReportFormat = "text",
    index: common.Index = common.DEFAULT_INDEX,
) -> None:
    """Show the vocabulary around a term.

    That is its synonyms, broader and narrower concepts, drug classes and members.

    \b
    Example:
      picodex concepts "beta blockers"
    """
    from picodex.api.search import open_index
    from picodex.commands.render.hits import labelled, plain
    from picodex.commands.render.interpretation import some_names
    from picodex.query.terms import How

    with open_index(index) as opened:
        found = opened.concepts(" ".join(text))
    if not any(concept.how is How.NAME for concept in found):
        warn("No concept has that name; these are the nearest.")
    if format == "json":
        print_json(found)
        return
    for concept in found:
        links = {
            "Broader": concept.broader,
            "Narrower": concept.narrower,
            "Classes": concept.classes,
            "Members": concept.members,
        }
        rows = {"  Synonyms": "; ".join(concept.synonyms), "  Trees": " ".join(concept.tree_numbers)}
        rows |= {f"  {label}": some_names(linked, _NAMES_SHOWN) for label, linked in links.items()}
        console().print(plain(f"{concept.name} ({concept.id})", "bold"))
        console().print(labelled(rows, "dim"))

"""Search results for a terminal. Everything is built as Text, so a record's brackets are never read as markup."""

from collections.abc import Iterable, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from picodex import Hit, Slot
from picodex.annotations import Annotation, ArmRole, Facet
from picodex.api.answers import Count, Reach, Reason, Term, Use, Verdict
from picodex.api.search import Neighbourhood
from picodex.commands.render import interpretation
from picodex.commands.render.highlights import marked
from picodex.commands.render.terminal import printable
from picodex.entries import Entry
from picodex.records import Record

_STYLES = {
    Slot.POPULATION: "bold underline green",
    Slot.INTERVENTION: "bold underline blue",
    Slot.COMPARATOR: "bold underline cyan",
    Slot.OUTCOME: "bold underline magenta",
}
_NAMES_SHOWN = 8
_LINKS_SHOWN = 40
_EXCERPT_CHARACTERS = 320


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def columns(*styles: str) -> Table:
    """A borderless table whose cells wrap and are never cut short."""
    table = Table.grid(padding=(0, 2))
    for style in styles:
        table.add_column(style=style, overflow="fold")
    return table


def labelled(rows: Mapping[str, str], style: str = "bold") -> Table:
    """Each value that is not empty, beside its label."""
    table = columns(style, "")
    for label, value in rows.items():
        if value:
            table.add_row(label, plain(value))
    return table


def understood(terms: Sequence[Term], reach: Sequence[Reach]) -> RenderableType:
    table, reach_of = columns("bold", "", ""), {found.term: found for found in reach}
    for slot in Slot:
        for number, (use, members) in enumerate(interpretation.clauses(terms, slot)):
            style = "dim" if members[0].use is Use.NONE else ""
            meanings = plain(interpretation.meanings(members))
            table.add_row("" if number else slot.capitalize(), use, meanings, style=style)
            for term in members:
                if term.use is Use.FILTER and term.text in reach_of:
                    for line in _reach_lines(reach_of.pop(term.text)):
                        table.add_row("", "", plain(line, "dim"))
    return table


def _reach_lines(reach: Reach) -> Iterable[str]:
    if reach.members:
        yield f"members of {reach.term}: {interpretation.some_names(reach.members, _NAMES_SHOWN)}"
    elif reach.narrower:
        yield f"narrower concepts of {reach.term}: {reach.narrower:,}"
    if reach.neighbours:
        yield f"neighbours of {reach.term}: {interpretation.some_names(reach.neighbours, 2 * _NAMES_SHOWN)}"


def facts(record: Record, annotation: Annotation) -> list[str]:
    traits = annotation.traits
    known = (
        record.year,
        record.journal_abbreviation or record.journal,
        traits.design and traits.design.replace("-", " "),
        traits.sample_size and f"n = {traits.sample_size:,}",
        record.registry_ids and record.registry_ids[0],
    )
    return [str(fact) for fact in known if fact]


def retraction(record: Record) -> Text:
    return Text("RETRACTED " if record.retracted else "", "bold red")


def annotated(record: Record, annotation: Annotation, further: Mapping[str, str]) -> RenderableType:
    """One whole record: its marked text, and what the annotator found."""
    traits = annotation.traits
    ages = {"from": traits.min_age, "to": traits.max_age}
    rows = {
        facet.capitalize(): "; ".join(f"{c.name} ({c.id}, {c.score:.2f})" for c in concepts) or "none"
        for facet, concepts in annotation.concepts.items()
    } | {
        **{f"{role.capitalize()} arms": annotation.arms_named(role, record.text) for role in ArmRole},
        "Sex": traits.sex or "",
        "Age": " ".join(f"{word} {years:g}" for word, years in ages.items() if years is not None),
        **_study_facts(record.text, annotation),
        "Randomised trial": f"probability {annotation.trial_probability:.2f}",
    }
    heading = retraction(record) + plain(" · ".join([record.id, *facts(record, annotation)]), "bold")
    return Group(heading, marked(record.text, annotation), labelled({**rows, **further}))


def _study_facts(text: str, annotation: Annotation) -> dict[str, str]:
    found = annotation.facts
    stated = {
        "Countries": found.countries,
        "Blinding": [found.blinding],
        "Design": [found.cluster, found.crossover],
        "Follow-up": [found.follow_up],
        "Primary outcome": [found.primary_outcome],
        "Finding": [found.finding],
        "Effect": [found.effect],
    }
    return {label: "; ".join(fact.stated_in(text) for fact in own if fact) for label, own in stated.items()}


def provenance(entry: Entry, study: str) -> dict[str, str]:
    record = entry.record
    return {
        "Authors": "; ".join(record.authors),
        "Identifiers": " ".join(filter(None, (record.pmid, record.doi, record.pmcid, *record.registry_ids))),
        "Study": study,
        "Types": "; ".join(record.publication_types),
        "Headings": "; ".join("*" * heading.major + heading.name for heading in record.headings),
        "Sources": "; ".join(entry.sources),
        "Merged": "; ".join(f"{merge.id} with {merge.other} ({merge.reason})" for merge in entry.merges),
    }


def neighbourhood(concept: Neighbourhood) -> RenderableType:
    links = {
        "Broader": concept.broader,
        "Narrower": concept.narrower,
        "Classes": concept.classes,
        "Members": concept.members,
    }
    rows = {"  Synonyms": "; ".join(concept.synonyms), "  Trees": " ".join(concept.tree_numbers)}
    rows |= {f"  {label}": interpretation.some_names(linked, _LINKS_SHOWN) for label, linked in links.items()}
    return Group(plain(f"{concept.name} ({concept.id})", "bold"), labelled(rows, "dim"))


def hit(rank: int, found: Hit, reasons: Sequence[Reason] | None, explain: bool) -> RenderableType:
    """With no reasons, no question was asked, and so no kind of match is named."""
    record = found.record
    text = plain(record.text)
    for reason in reasons or ():
        for start, end in () if reason.demotes else reason.spans:
            text.stylize(_STYLES[reason.slot], start, end)
    title = text[: len(record.title)] if record.title else Text("(no title)")
    title.stylize_before("bold")
    match = [f"{found.match} match"] if reasons is not None else []
    lines: list[RenderableType] = [
        retraction(record) + title,
        plain(" · ".join([record.id, *facts(record, found.annotation), *match]), "dim"),
    ]
    if excerpt := _excerpt(text, found, reasons or ()):
        lines.append(excerpt)
    if explain and reasons:
        lines.append(explanation(reasons))
    table = columns("dim", "")
    table.add_row(f"{rank:>3}", Group(*lines, Text()))
    return table


def _excerpt(text: Text, found: Hit, reasons: Sequence[Reason]) -> Text | None:
    """The abstract's sentence that has most of the terms."""
    sentences = [sentence for sentence in found.annotation.sentences if sentence.start > len(found.record.title)]
    if not sentences:
        return None
    best = max(sentences, key=lambda s: sum(any(s.start <= at < s.end for at, _ in reason.spans) for reason in reasons))
    marks = [at for reason in reasons for at, _ in reason.spans if best.start <= at < best.end]
    start = max(best.start, min(min(marks, default=0) - 40, best.end - _EXCERPT_CHARACTERS))
    end = min(best.end, start + _EXCERPT_CHARACTERS)
    return Text("…" * (start > best.start)) + text[start:end] + Text("…" * (end < best.end))


def explanation(reasons: Sequence[Reason]) -> RenderableType:
    table = columns("dim", "")
    for reason in reasons:
        parts = [f'"{reason.term}"{" (ranks it down)" * reason.demotes}: {reason.basis}']
        if reason.path:
            parts.append(" > ".join(link.name for link in reason.path))
        if reason.words:
            parts.append("in the text as " + ", ".join(f'"{said}"' for said in reason.words[:_NAMES_SHOWN]))
        table.add_row(str(reason.slot), plain("; ".join(parts)))
    return table


def counts(facets: Mapping[str, Sequence[Count]]) -> RenderableType:
    """Each count beside the option that gives its records."""
    table = columns("bold", "", "dim")
    table.columns[0].justify = "right"
    for facet, values in facets.items():
        option = "--annotated" if facet in tuple(Facet) else "--only"
        for counted in values:
            name = plain(counted.name) if counted.name.lower() != counted.value else ""
            table.add_row(f"{counted.count:,}", plain(f"{option} {facet}:{counted.value}"), name)
    return table


def verdict(given: Verdict) -> RenderableType:
    answer = f"It is in the result, as a {given.match} match." if given.found else "It is not in the result."
    lines = plain(f"\n{given.id}  {given.title}", "bold"), plain(" ".join([answer, *given.lost_by]))
    return Group(*lines, explanation(given.reasons))

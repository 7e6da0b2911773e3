"""A draft table of the included studies: what the annotator found in their reports, and where."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import shorten

from msgspec import Struct

from picodex.annotations import Annotation, ArmRole, Facet, Fact
from picodex.entries import Entry
from picodex.formats.writers.delimited import table_lines
from picodex.indexer.studies.grouping import studies_of
from picodex.query.search import fetch
from picodex.records import Kind, Record
from picodex.review.outputs import markdown
from picodex.review.screening.review import Review
from picodex.review.screening.standing import Result
from picodex.review.screening.votes import Stage

NOTICE = "Automatic draft: check every value against the full text."
COLUMNS = (
    *("Design", "Blinding", "Countries", "Sample size", "Ages", "Population", "Intervention", "Comparator"),
    *("Primary outcome", "Outcomes", "Follow-up", "Finding", "Effect"),
)
_MOST_CONCEPTS = 4
_LONGEST_TITLE = 40  # In place of an author.

Place = tuple[int, int]


class Value(Struct, frozen=True):
    text: str
    source: str  # The sentences that state it. It is empty for a judgement of the whole record.
    report: str


class Report(Struct, frozen=True):
    id: str
    citation: str
    title: str
    retracted: bool = False


class IncludedStudy(Struct, frozen=True):
    name: str
    reports: list[Report]  # Those that were included.
    values: dict[str, Value]  # By column. What no report states is left out.


class StudiesTable(Struct, frozen=True):
    """`stage` is that at which the reports were included: the abstract, until a full text has been decided."""

    notice: str
    stage: Stage
    columns: tuple[str, ...]
    studies: list[IncludedStudy]


def studies_table(review: Review) -> StudiesTable:
    stage = Stage.FULL_TEXT if any(s.stage is Stage.FULL_TEXT for s in review.standings) else Stage.ABSTRACT
    included = [standing for standing in review.standings if standing.result(stage) is Result.INCLUDED]
    entries = fetch(review.snapshot, [standing.id for standing in included if not standing.gone])
    reports: dict[str, list[Entry]] = defaultdict(list)
    for name, study in studies_of(review.snapshot, list(entries)).items():
        reports[study.name].append(entries[name])
    groups = [*reports.items(), *((s.id, [Entry(review.citations[s.id])]) for s in included if s.gone)]
    studies = [_study(name, sorted(own, key=_precedence)) for name, own in groups]
    return StudiesTable(NOTICE, stage, COLUMNS, sorted(studies, key=lambda one: (one.reports[0].citation, one.name)))


def _precedence(entry: Entry) -> tuple[bool, bool, float, str]:
    """The main paper comes first, since a registration gives only what was planned."""
    probability = entry.annotation.trial_probability if entry.annotation else 0
    return entry.record.retracted, entry.record.kind is Kind.REGISTRATION, -probability, entry.id


def _study(name: str, entries: Sequence[Entry]) -> IncludedStudy:
    values: dict[str, Value] = {}
    for entry in entries:
        for column, text, places in _stated(entry.record, entry.annotation) if entry.annotation else ():
            if text and entry.annotation:
                values.setdefault(column, Value(text, _sentences(entry.record, entry.annotation, places), entry.id))
    reports = [Report(e.id, _citation(e.record), e.record.title, e.record.retracted) for e in entries]
    return IncludedStudy(name, reports, values)


def _citation(record: Record) -> str:
    title = shorten(record.title, _LONGEST_TITLE, placeholder="…")
    author = record.authors[0].partition(",")[0] if record.authors else title or record.id
    return f"{author} {record.year or ''}".strip()


def _stated(record: Record, annotation: Annotation) -> Iterator[tuple[str, str, list[Place]]]:
    text, facts, traits = record.text, annotation.facts, annotation.traits
    kinds = {"cluster": facts.cluster, "crossover": facts.crossover}
    design = [(traits.design or "").replace("-", " "), *(name for name, fact in kinds.items() if fact)]
    wording = [(span.start, span.end) for span in annotation.spans if span.label == "study_design"]
    yield "Design", ", ".join(filter(None, design)), [*wording[:1], *_places(*kinds.values())]
    yield "Sample size", str(traits.sample_size or ""), _places(facts.sample_size)
    yield "Countries", "; ".join(fact.stated_in(text) for fact in facts.countries), _places(*facts.countries)
    single = {
        "Blinding": facts.blinding,
        "Ages": facts.ages,
        "Primary outcome": facts.primary_outcome,
        "Follow-up": facts.follow_up,
        "Finding": facts.finding,
        "Effect": facts.effect,
    }
    yield from ((column, fact.stated_in(text), _places(fact)) for column, fact in single.items() if fact)
    for role in ArmRole:
        places = [(arm.start, arm.end) for arm in annotation.arms_in(role)]
        yield role.capitalize(), annotation.arms_named(role, text), places
    for column, facet in zip(("Population", "Intervention", "Outcomes"), Facet, strict=True):
        concepts = annotation.concepts[facet][:_MOST_CONCEPTS]
        yield column, "; ".join(one.name for one in concepts), [span for one in concepts for span in one.spans[:1]]


def _places(*facts: Fact | None) -> list[Place]:
    return [(fact.start, fact.end) for fact in facts if fact]


def _sentences(record: Record, annotation: Annotation, places: Sequence[Place]) -> str:
    holding = (s for s in annotation.sentences if any(start < s.end and s.start < end for start, end in places))
    return " … ".join(record.text[sentence.start : sentence.end].strip() for sentence in holding)


def _reports(study: IncludedStudy) -> str:
    return "; ".join(f"{'RETRACTED: ' * one.retracted}{one.citation} [{one.id}]" for one in study.reports)


def table_csv(table: StudiesTable) -> bytes:
    """Each value is followed by its source."""
    heads = ["Study", "Reports", "Title", *(head for name in COLUMNS for head in (name, f"{name}: source")), "Status"]
    rows = []
    for study in table.studies:
        values = map(study.values.get, COLUMNS)
        cells = (cell for v in values for cell in ((v.text, f"[{v.report}] {v.source}") if v else ("", "")))
        rows.append([study.name, _reports(study), study.reports[0].title, *cells, NOTICE])
    return b"".join(table_lines(heads, rows))


def table_markdown(table: StudiesTable) -> bytes:
    """The sources follow the table, study by study."""
    filled = [name for name in COLUMNS if any(name in study.values for study in table.studies)]
    rows = (
        [study.name, _reports(study), *(study.values[name].text if name in study.values else "" for name in filled)]
        for study in table.studies
    )
    basis = ""
    if table.stage is Stage.ABSTRACT:
        basis = " No full text has been decided, so these were included on their abstracts."
    parts = ["# Included studies", f"**{NOTICE}**{basis}", markdown.table(["Study", "Reports", *filled], rows)]
    for study in table.studies:
        values = ((name, study.values[name]) for name in filled if name in study.values)
        sources = (
            (name, value.text, value.source or "Judged from the whole record.", value.report) for name, value in values
        )
        parts += [
            f"## {markdown.text(f'{study.reports[0].citation} ({study.name})')}",
            markdown.bullets(f"Report {report.id}: {report.title}" for report in study.reports),
            markdown.table(("Item", "Value", "Source sentence", "Report"), sources),
        ]
    return ("\n\n".join(parts) + "\n").encode()

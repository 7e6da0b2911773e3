"""A search reported after PRISMA-S (Rethlefsen et al., Syst Rev 2021;10:39), in Markdown."""

from collections.abc import Sequence

import msgspec

from picodex.review.history import IndexState, Run
from picodex.review.outputs.flow import REGISTERS
from picodex.review.outputs.markdown import bullets, code, table, text

_FOR_THE_AUTHORS = (
    "4. Online resources and browsing",
    "5. Citation searching",
    "6. Contacts",
    "7. Other methods",
    "11. Prior work that the search was adapted from",
    "14. Peer review of the search",
)


def report(run: Run, earlier: Sequence[Run], screening: str = "") -> str:
    """`screening` says how the records were screened, if they were."""
    index = run.index
    registries = [source.name for source in index.sources if source.name in REGISTERS]
    sections = {
        "Database and platform (items 1 and 2)": _database(index),
        "Study registries (item 3)": (
            f"The index held records from {text(' and '.join(registries))}, to the extent given above."
            if registries
            else "The index held no records from a study registry."
        ),
        "Full search strategy (item 8)": _search(run),
        "Limits and restrictions (item 9)": bullets(run.limits, "No limits were applied."),
        "Search filters (item 10)": bullets(run.filters, "No named filter was used; any other is among the lines."),
        "Updates and dates (items 12 and 13)": _updates([*earlier, run]),
        "Total records (item 15)": _totals(run, earlier),
        "Deduplication (item 16)": _deduplication(run),
        **({"Screening (PRISMA 2020, item 8)": screening} if screening else {}),
        "Warnings": bullets([*index.warnings, *run.warnings], "There were none."),
        "For the authors to add": bullets(f"Item {item}" for item in _FOR_THE_AUTHORS),
    }
    opening = f"# Search report: {text(run.search.name)}\n\nRun {run.number}, on {run.date[:10]}. Items are PRISMA-S's."
    return opening + "".join(f"\n\n## {title}\n\n{body}" for title, body in sections.items()) + "\n"


def _database(index: IndexState) -> str:
    extent = (
        "It held a complete copy of PubMed, made from NLM's baseline and update files."
        if index.whole_pubmed
        else "**It held only the parts of its sources listed here, so this was not a search of PubMed or of any "
        "other whole database.**"
    )
    rows = ((f"Records from {s.name}", s.scope, s.records, s.current_to or "unfinished") for s in index.sources)
    return (
        f"A local index of {index.records:,} records was searched with picodex {text(index.picodex)}. {extent}\n\n"
        f"{table(('Source', 'What the index held', 'Records', 'Current to'), rows)}\n\n"
        f"Vocabulary: {text(index.vocabulary)} ({index.vocabulary_fingerprint}). "
        f"Annotation model: {text(index.model)}."
    )


def _search(run: Run) -> str:
    search = run.search
    if search.syntax is None:
        asked = msgspec.json.format(msgspec.json.encode(search.question), indent=2).decode()
        return f"A PICO search, with every match kept:\n\n{code(asked)}\n\n{bullets(run.terms)}"
    predicted = " For records without MeSH headings, picodex's annotations stood in." if search.predicted else ""
    return (
        f"The strategy is in {search.syntax.platform} syntax. It was run by picodex, not on that platform."
        f"{predicted}\n\n{table(('Line', 'Search', 'Hits'), ((n.number, n.text, n.count) for n in run.lines))}\n\n"
        f"Exactly as given:\n\n{code(search.strategy.strip())}"
    )


def _updates(runs: Sequence[Run]) -> str:
    rows: list[tuple[int | str, ...]] = []
    for before, run in zip([None, *runs], runs, strict=False):
        changed = before is not None and before.search.asked != run.search.asked
        answers = ("yes" if answer else "no" for answer in (changed, run.delivered))
        rows.append((run.number, run.date[:10], run.index.records, len(run.ids), len(run.new), *answers))
    return table(("Run", "Date (UTC)", "Records in the index", "Matching", "New", "Search changed", "Exported"), rows)


def _totals(run: Run, earlier: Sequence[Run]) -> str:
    ever = len(run.new) + sum(len(each.new) for each in earlier if each.delivered)
    alerts = [f"{alert.id} is now {alert.event}: {alert.title}" for alert in run.alerts]
    return (
        f"Records matching in this run: {len(run.ids):,}, of which new: {len(run.new):,}. "
        f"Distinct records over all runs: {ever:,}.\n\n"
        + table(("Source", "Matching records"), ((f"Records from {s.name}", s.matches) for s in run.index.sources))
        + (f"\n\nSince they were delivered:\n\n{bullets(alerts)}" if alerts else "")
    )


def _deduplication(run: Run) -> str:
    copies = sum(source.matches for source in run.index.sources)
    return (
        "picodex merged duplicates as it built the index, by identifiers and by citation details. "
        f"Matches counted once for each source: {copies:,}. After merging: {len(run.ids):,}. "
        "A record delivered by an earlier run, under any of its ids, is not counted as new."
    )

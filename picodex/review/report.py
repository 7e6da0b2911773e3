"""A search reported after PRISMA-S (Rethlefsen et al., Syst Rev 2021;10:39), in Markdown."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from picodex.review.history import IndexState, Run

_REGISTRIES = ("ClinicalTrials.gov", "WHO ICTRP")
_FOR_THE_AUTHORS = (
    "4. Online resources and browsing",
    "5. Citation searching",
    "6. Contacts",
    "7. Other methods",
    "11. Prior work that the search was adapted from",
    "14. Peer review of the search",
)


def report(run: Run, earlier: Sequence[Run]) -> str:
    index = run.index
    registries = [source.name for source in index.sources if source.name in _REGISTRIES]
    sections = {
        "Database and platform (items 1 and 2)": _database(index),
        "Study registries (item 3)": (
            f"The index held records from {_text(' and '.join(registries))}, to the extent given above."
            if registries
            else "The index held no records from a study registry."
        ),
        "Full search strategy (item 8)": _search(run),
        "Limits and restrictions (item 9)": _bullets(run.limits, "No limits were applied."),
        "Search filters (item 10)": _bullets(run.filters, "No named filter was used; any other is among the lines."),
        "Updates and dates (items 12 and 13)": _table(
            ("Run", "Date (UTC)", "Records in the index", "Matching", "New", "Search changed"),
            (
                (each.number, each.date[:10], each.index.records, len(each.ids), len(each.new), _changed(before, each))
                for before, each in zip([None, *earlier], [*earlier, run], strict=True)
            ),
        ),
        "Total records (item 15)": _totals(run, earlier),
        "Deduplication (item 16)": _deduplication(run),
        "Warnings": _bullets([*index.warnings, *run.warnings], "There were none."),
        "For the authors to add": _bullets((f"Item {item}" for item in _FOR_THE_AUTHORS), ""),
    }
    opening = (
        f"# Search report: {_text(run.search.name)}\n\nRun {run.number}, on {run.date[:10]}. Items are PRISMA-S's."
    )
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
        f"A local index of {index.records:,} records was searched with picodex {_text(index.picodex)}. {extent}\n\n"
        f"{_table(('Source', 'What the index held', 'Records', 'Current to'), rows)}\n\n"
        f"Vocabulary: {_text(index.vocabulary)} ({index.vocabulary_fingerprint}). "
        f"Annotation model: {_text(index.model)}."
    )


def _search(run: Run) -> str:
    search = run.search
    if search.syntax is None:
        asked = msgspec.json.format(msgspec.json.encode(search.question), indent=2).decode()
        return f"A PICO search, with every full and possible match kept:\n\n{_code(asked)}\n\n{_bullets(run.terms, '')}"
    predicted = " For records without MeSH headings, picodex's annotations stood in." if search.predicted else ""
    return (
        f"The strategy is in {search.syntax.platform} syntax. It was run by picodex, not on that platform."
        f"{predicted}\n\n{_table(('Line', 'Search', 'Hits'), ((n.number, n.text, n.count) for n in run.lines))}\n\n"
        f"Exactly as given:\n\n{_code(search.strategy.strip())}"
    )


def _changed(before: Run | None, run: Run) -> str:
    return "yes" if before and before.search.asked != run.search.asked else "no"


def _totals(run: Run, earlier: Sequence[Run]) -> str:
    ever = sum(len(each.new) for each in (*earlier, run))
    alerts = [f"{alert.id} is now {alert.event}: {alert.title}" for alert in run.alerts]
    return (
        f"Records matching in this run: {len(run.ids):,}, of which new: {len(run.new):,}. "
        f"Distinct records over all runs: {ever:,}.\n\n"
        + _table(("Source", "Matching records"), ((f"Records from {s.name}", s.matches) for s in run.index.sources))
        + (f"\n\nSince they were delivered:\n\n{_bullets(alerts, '')}" if alerts else "")
    )


def _deduplication(run: Run) -> str:
    copies = sum(source.matches for source in run.index.sources)
    return (
        "picodex merged duplicates as it built the index, by identifiers and by citation details. "
        f"Matches counted once for each source: {copies:,}. After merging: {len(run.ids):,}. "
        "A record delivered by an earlier run, under any of its ids, is not counted as new."
    )


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#~$&!]", r"\\\g<0>", " ".join(text.split()))


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _bullets(items: Iterable[str], otherwise: str) -> str:
    return "\n".join(f"- {_text(item)}" for item in items) or otherwise


def _table(heads: Sequence[str], rows: Iterable[Sequence[int | str]]) -> str:
    cells = ([f"{cell:,}" if isinstance(cell, int) else _text(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells))

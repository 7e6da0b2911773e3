"""Run, check, translate and draft Boolean strategies. Only `strategy_text` and `seed_ids` read files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from picodex.api.search import Index, View
from picodex.api.studies import stored_rows
from picodex.entries import Entry
from picodex.errors import UsageError
from picodex.formats import Row
from picodex.indexer.names import find_records, split_names
from picodex.query.question import Question
from picodex.strategy import filters, run
from picodex.strategy.advice.seeds import Recall as Recall
from picodex.strategy.advice.seeds import recall
from picodex.strategy.compile import Planner
from picodex.strategy.notices import Notice, in_order
from picodex.strategy.notices import Topic as Topic
from picodex.strategy.parse.files import seed_ids as seed_ids
from picodex.strategy.parse.files import strategy_text as strategy_text
from picodex.strategy.parse.parser import parse
from picodex.strategy.renamings import READ_BY_CHECK
from picodex.strategy.run import LineCount as LineCount
from picodex.strategy.run import StrategyRun
from picodex.strategy.translate.translator import Remark, translate
from picodex.strategy.translate.translator import Translation as Translation
from picodex.strategy.tree import Strategy, Syntax, TargetSyntax
from picodex.vocabulary import Vocabulary

if TYPE_CHECKING:
    from picodex.strategy.advice.draft import Suggestion

MAX_SEEDS = 5_000
_MAX_SEED_CHARACTERS = 500_000

IndexOrView = Index | View  # Several calls on one view agree with each other, whatever an indexer does meanwhile.


class StrategyResult(Struct, frozen=True):
    """`count` and `ids` are those of `line`. `warnings` are the `notices` as sentences."""

    syntax: Syntax
    lines: tuple[LineCount, ...]
    line: int
    count: int
    ids: list[str]
    warnings: list[str]
    notices: tuple[Notice, ...]


class StrategyReview(Struct, frozen=True):
    """`findings` hold a run's notices too. `recall` is None when no seeds were given."""

    syntax: Syntax
    lines: tuple[LineCount, ...]
    count: int
    findings: tuple[Notice, ...]
    recall: Recall | None


class TrialFilter(Struct, frozen=True):
    term: str  # What names it in a strategy.
    text: str
    citation: str


@contextmanager
def _viewing(source: IndexOrView) -> Iterator[View]:
    if isinstance(source, View):
        yield source
    else:
        with source.view() as view:
            yield view


def read_strategy(text: str, syntax: str | None = None, vocabulary: Vocabulary | None = None) -> Strategy:
    """The tree. Headings are those of `vocabulary`, or of the bundled MeSH."""
    return parse(text, vocabulary or Vocabulary.bundled(), _syntax(syntax) if syntax else None)


def _syntax(name: str) -> Syntax:
    try:
        return Syntax(name.lower())
    except ValueError:
        raise UsageError(f"picodex cannot read the syntax {name!r}; choose from {', '.join(Syntax)}.") from None


def _target(name: str) -> TargetSyntax:
    try:
        return TargetSyntax(name.lower())
    except ValueError:
        raise UsageError(f"picodex cannot write the syntax {name!r}; choose from {', '.join(TargetSyntax)}.") from None


class StrategySearch:
    """One strategy against one view, valid while that is open. StrategyError if it cannot be honoured."""

    def __init__(self, view: View, text: str, syntax: str | None = None, *, predicted: bool = False) -> None:
        self.view = view
        self.strategy = read_strategy(text, syntax, view.vocabulary)
        self._planner = Planner(self.strategy, view.snapshot, view.vocabulary, predicted=predicted)

    def outcome(self, line: int | None = None) -> StrategyRun:
        """The hits for each line, and the warnings."""
        return run.run(self._planner, line)

    def ids(self, line: int | None = None) -> list[str]:
        plan = self._planner.lines[run.chosen_line(self._planner, line)]
        return sorted(self.view.snapshot.ids(plan))

    def result(self, line: int | None = None) -> StrategyResult:
        ran = self.outcome(line)
        warnings = list(map(str, ran.notices))
        return StrategyResult(ran.syntax, ran.lines, ran.line, ran.count, self.ids(line), warnings, ran.notices)

    def rows(self, line: int | None = None, *, by_study: bool = False) -> Iterator[Row]:
        """Every record of the last line, or of `line`, in order of id or with each study's together."""
        plan, snapshot = self._planner.lines[run.chosen_line(self._planner, line)], self.view.snapshot
        return stored_rows(snapshot, ((entry, {}) for entry in snapshot.entries(plan)), by_study=by_study)

    def review(self, seeds: Iterable[str] = ()) -> StrategyReview:
        from picodex.strategy.advice import press, spelling
        from picodex.strategy.advice.lexicon import Lexicon

        view, ran = self.view, run.run(self._planner, most_read=READ_BY_CHECK)
        entries, absent = _seed_entries(view, seeds)
        findings = [
            *ran.notices,
            *press.findings(self._planner, ran),
            *spelling.findings(self.strategy, Lexicon(view.snapshot), view.vocabulary, view.context.linker.space),
        ]
        traced = recall(self._planner, view.context.linker, entries, absent) if entries or absent else None
        return StrategyReview(ran.syntax, ran.lines, ran.count, in_order(findings), traced)


def _seed_entries(view: View, seeds: Iterable[str]) -> tuple[list[Entry], list[str]]:
    lines = list(filter(None, map(str.strip, [seeds] if isinstance(seeds, str) else seeds)))
    if sum(map(len, lines)) > _MAX_SEED_CHARACTERS or sum(len(split_names(line)) for line in lines) > MAX_SEEDS:
        raise UsageError(f"Give at most {MAX_SEEDS:,} seeds, in at most {_MAX_SEED_CHARACTERS:,} characters.")
    return find_records(view.snapshot, lines)


def run_strategy(
    index: IndexOrView, text: str, syntax: str | None = None, *, line: int | None = None, predicted: bool = False
) -> StrategyResult:
    """Left out, the syntax is recognised. With `predicted`, annotations stand in for headings that records lack."""
    with _viewing(index) as view:
        return StrategySearch(view, text, syntax, predicted=predicted).result(line)


def check_strategy(
    index: IndexOrView, text: str, syntax: str | None = None, *, seeds: Iterable[str] = (), predicted: bool = False
) -> StrategyReview:
    """Run a strategy and review it after PRESS. Seeds are ids or DOIs of records that it ought to find."""
    with _viewing(index) as view:
        return StrategySearch(view, text, syntax, predicted=predicted).review(seeds)


def strategy_rows(
    index: IndexOrView, text: str, syntax: str | None = None, *, line: int | None = None, predicted: bool = False
) -> Iterator[Row]:
    """The whole result, for `picodex.formats.write`."""
    with _viewing(index) as view:
        yield from StrategySearch(view, text, syntax, predicted=predicted).rows(line)


def translate_strategy(text: str, to: str, syntax: str | None = None, *, index: Index | None = None) -> Translation:
    """`to` is ovid, pubmed, cochrane, embase, ovid-embase, cinahl, scopus or wos.

    Headings are those of the index's vocabulary or, with nothing indexed, of the bundled MeSH.
    """
    vocabulary = Vocabulary.bundled()
    if index and index.engine.exists():
        with index.view() as view:
            vocabulary = view.vocabulary
    return translate(read_strategy(text, syntax, vocabulary), _target(to), vocabulary)


def suggest_strategy(
    index: IndexOrView,
    question: Question,
    syntax: str | None = None,
    *,
    seeds: Iterable[str] = (),
    trial_filter: str | None = None,
    widen_to: int | None = None,
) -> "Suggestion":
    """Draft a strategy, by default in Ovid's syntax, widened until it finds the seeds.

    `trial_filter` is sensitive, precise or classifier. Every block is required, unless `widen_to` is given and the
    draft stays within that many records without one of them.
    """
    from picodex.strategy.advice.draft import suggest

    with _viewing(index) as view:
        entries, absent = _seed_entries(view, seeds)
        target = _target(syntax or Syntax.OVID)
        drafted_in = Syntax(target) if target.is_readable else Syntax.OVID
        draft = suggest(view.search(question), drafted_in, entries, absent, trial_filter, widen_to)
        if trial_filter and not target.is_readable:
            draft = replace(draft, notes=(*draft.notes, f"The trial filter has not been tested in {target.platform}."))
        return draft if target.is_readable else _translated(draft, target, view.vocabulary)


def _translated(draft: "Suggestion", target: TargetSyntax, vocabulary: Vocabulary) -> "Suggestion":
    translation = translate(read_strategy(draft.text, draft.syntax, vocabulary), target, vocabulary)
    notes = [f"picodex cannot run {target.platform} syntax, so it counted and checked the draft in Ovid MEDLINE's."]
    for remark in (*translation.changes, *translation.notes):  # The reader sees only the translation's numbers.
        lines = tuple(translation.numbers[line] for line in remark.lines if line in translation.numbers)
        notes.append(str(Remark(lines, remark.message)) if lines else remark.message)
    return replace(draft, syntax=target, text=translation.text, notes=(*notes, *draft.notes))


def trial_filters(syntax: str | None = None) -> list[TrialFilter]:
    """The filters for randomised trials that any strategy can name, each written out."""
    target, found = _syntax(syntax or Syntax.OVID), []
    for name, known in filters.TRIAL_FILTERS.items():
        term = filters.subset_terms(name)[target]
        text = translate_strategy(term, target, target).text
        found.append(TrialFilter(term, text.split(maxsplit=1)[1].strip(), known.source))
    return found

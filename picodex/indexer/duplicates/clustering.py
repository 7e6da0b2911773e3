"""Group reports into records. The result depends on the reports and the user's decisions, never on their order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, groupby

from msgspec import Struct

from picodex.entries import Copy, Merge, standing
from picodex.indexer.duplicates.citations import CROWD, Citation
from picodex.indexer.duplicates.compare import Comparison, Likeness, compare
from picodex.indexer.duplicates.copies import merged_record
from picodex.indexer.metadata import Decisions
from picodex.records import Record

_LIKE_A_PMID = re.compile(r"[1-9]\d{6,7}")  # Users' keys often are. Shorter ones are as often row numbers.

Pair = tuple[str, str]


def pair(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


class CopyGroup:
    """All copies that have the same id. They are one report without any comparison."""

    def __init__(self, identifier: str, copies: Sequence[Copy]) -> None:
        self.id = identifier
        self.copies = copies
        self.record = merged_record(identifier, copies)
        self.own_id = any(copy.own_id for copy in standing(copies))

    @cached_property
    def citation(self) -> Citation:
        return Citation(self.record or Record(self.id))

    @property
    def pmid(self) -> str:
        return self.record.pmid if self.record else ""

    @property
    def precedence(self) -> tuple[bool, bool, bool, str]:
        """The report that sorts first gives a merged record its id."""
        registered = self.record is not None and self.id in self.record.registry_ids
        return not self.own_id, self.id != self.pmid, not registered, self.id


class Cluster(Struct):
    reports: list[CopyGroup]
    merges: list[Merge] = []


def barrier(one: CopyGroup, other: CopyGroup) -> str:
    """Why these two can never be one record; empty if they can."""
    if one.own_id and other.own_id:
        return "they have different ids of your own"
    pmids = {report.pmid or report.id for report in (one, other) if report.pmid or _LIKE_A_PMID.fullmatch(report.id)}
    return "they have different PMIDs" if len(pmids) > 1 else ""


def candidate_pairs(reports: Iterable[CopyGroup]) -> Iterator[tuple[CopyGroup, CopyGroup]]:
    """Each pair of reports that share a key, once."""
    blocks = defaultdict(list)
    for report in reports:
        if report.record:
            for key in report.citation.keys:
                blocks[key].append(report)
    seen = set()
    for block in blocks.values():
        if 1 < len(block) <= CROWD:
            for one, other in combinations(block, 2):
                if (ids := pair(one.id, other.id)) not in seen:
                    seen.add(ids)
                    yield one, other


class Clusterer:
    """Remembers its verdicts, so it serves one set of reports, which may grow."""

    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions
        self._verdicts: dict[Pair, Comparison] = {}

    def verdict(self, one: CopyGroup, other: CopyGroup) -> Comparison:
        ids = pair(one.id, other.id)
        if ids not in self._verdicts:
            if ids in self._decisions.apart or barrier(one, other):
                self._verdicts[ids] = Comparison(Likeness.DIFFERENT)
            elif ids in self._decisions.together:
                self._verdicts[ids] = Comparison(Likeness.SAME_BY_DECISION, "merged by the user")
            else:
                self._verdicts[ids] = compare(one.citation, other.citation)
        return self._verdicts[ids]

    def links(self, reports: dict[str, CopyGroup]) -> dict[Pair, Comparison]:
        """The pairs that look like one report."""
        live = {report.id: report for report in reports.values() if report.record}
        decided = [(live[a], live[b]) for a, b in self._decisions.together if a in live and b in live]
        pairs = (*candidate_pairs(live.values()), *decided)
        return {pair(a.id, b.id): verdict for a, b in pairs if (verdict := self.verdict(a, b)).merges}

    def clusters(self, reports: dict[str, CopyGroup], links: dict[Pair, Comparison]) -> list[Cluster]:
        """Join along the links, the surest first. A report that fits two rivals equally well joins neither."""
        home = {report.id: Cluster([report]) for report in reports.values()}
        ordered = sorted(links.items(), key=lambda link: (-link[1].likeness, link[0]))
        torn: set[str] = set()
        for likeness, tier in groupby(ordered, key=lambda link: link[1].likeness):
            decided = likeness is Likeness.SAME_BY_DECISION
            open_links = [
                (ids, verdict) for ids, verdict in tier if not self._clash(home[ids[0]], home[ids[1]], decided)
            ]
            if not decided:
                torn |= self._torn([ids for ids, _ in open_links], home)
            for (a, b), verdict in open_links:
                one, other = home[a], home[b]
                if one is not other and (a in torn) == (b in torn) and not self._clash(one, other, decided):
                    one.reports += other.reports
                    one.merges += [*other.merges, Merge(a, b, verdict.reason)]
                    home.update(dict.fromkeys((report.id for report in other.reports), one))
        return list({id(cluster): cluster for cluster in home.values()}.values())

    def _torn(self, links: list[Pair], home: dict[str, Cluster]) -> set[str]:
        suitors: dict[str, list[Cluster]] = defaultdict(list)
        for a, b in links:
            if home[a] is not home[b]:
                suitors[a].append(home[b])
                suitors[b].append(home[a])
        return {
            report
            for report, rivals in suitors.items()
            if any(
                self._clash(one, other)
                for one, other in combinations({id(rival): rival for rival in rivals}.values(), 2)
            )
        }

    def _clash(self, one: Cluster, other: Cluster, decided: bool = False) -> bool:
        if one is other:
            return False
        pairs = [(a, b) for a in one.reports for b in other.reports]
        if any(barrier(a, b) or pair(a.id, b.id) in self._decisions.apart for a, b in pairs):
            return True
        # The user's word on one pair overrules what the other pairs look like.
        ruled = any(pair(m.id, m.other) in self._decisions.together for m in (*one.merges, *other.merges))
        return not (decided or ruled) and any(self.verdict(a, b).likeness <= Likeness.CONFLICTING for a, b in pairs)

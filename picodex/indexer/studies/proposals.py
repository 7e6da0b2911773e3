"""Papers without a registry number that probably report the same trial as another record. A person decides."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from picodex.annotations import Facet
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import Boost, Phrase, Plan, Range, Terms, all_of, any_of
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.indexer.duplicates.audit import Cited, cited
from picodex.indexer.duplicates.citations import surnames
from picodex.indexer.studies.grouping import Studies
from picodex.indexer.studies.numbers import is_overview
from picodex.records import Kind
from picodex.schema.documents import decode_entry
from picodex.text import words
from picodex.vocabulary import Vocabulary

_CANDIDATES = 20  # Compared with each paper.
_SMALLEST_SIZE = 10
_PLACEBO = frozenset(("D010919", "D015990"))  # Half of all trials have this arm.

_ACRONYM = r"(?<![\w-])([A-Z][A-Za-z\d]{0,20}[A-Z][\w-]{0,20}|[A-Z]{2,20}-[\w-]{1,20})((?: (?:\d{1,5}|[IVX]{1,3})\b)?)"
_DESIGN = r"(?:(?:randomi[sz]ed|controlled|clinical|pilot|cluster|multicent(?:re|er)|phase \w+),? ){0,4}"
_NAMED_TRIAL = re.compile(rf"{_ACRONYM}\)? (?i:{_DESIGN}(?:trial|study|rct))\b")
_IN_TITLE = re.compile(rf"\({_ACRONYM}\)(?=[:.]|$)")
_OPENS_TITLE = re.compile(rf"^{_ACRONYM}: ")
_KEYWORD = re.compile(_ACRONYM)
_NO_NAMES = frozenset(
    "rct rcts ii iii iv iia iib uk us usa eu nih who ct mri fmri pet eeg pk pd ipd retracted withdrawn".split()
)


class Proposal(Struct, frozen=True):
    one: Cited
    other: Cited
    reason: str


class _Profile:
    """What two reports of one trial have in common."""

    def __init__(self, entry: Entry, vocabulary: Vocabulary) -> None:
        record, annotation = entry.record, entry.annotation
        concepts = {
            facet: {concept.id for concept in annotation.concepts[facet]} if annotation else set() for facet in Facet
        }
        self.arms, self.population = concepts[Facet.INTERVENTION] - _PLACEBO, concepts[Facet.POPULATION]
        self.authors = {tuple(name) for author in record.authors[:50] if (name := surnames(author))}
        size = annotation.traits.sample_size if annotation else None
        self.size = size if size and size >= _SMALLEST_SIZE else None

        found = [*_NAMED_TRIAL.finditer(f"{record.title}\n{record.abstract}"), *_IN_TITLE.finditer(record.title)]
        found += _OPENS_TITLE.finditer(record.title)
        if record.kind is Kind.REGISTRATION:  # ClinicalTrials.gov's acronym is the first keyword.
            found += filter(None, map(_KEYWORD.fullmatch, record.keywords[:1]))
        # "A COPD trial" names a subject, not a trial.
        subjects = set().union(*concepts.values())
        names = (name[1] + name[2] for name in found if name[1].lower() not in _NO_NAMES)
        self.acronyms = {tuple(words(name)): name for name in names if subjects.isdisjoint(vocabulary.lookup(name))}

    def plans(self) -> tuple[Plan, list[Plan]]:
        """What any other report of the trial must match, and what makes one likelier."""
        fields = (Text.TITLE, Text.ABSTRACT, Text.KEYWORD_WORDS)
        named = [Phrase(field, acronym) for acronym in self.acronyms for field in fields]
        authors = [Phrase(Text.AUTHORS, name) for name in sorted(self.authors)]
        arms = Terms(Key.INTERVENTION, tuple(self.arms))
        sized = [all_of(Range(Number.SAMPLE_SIZE, self.size, self.size), arms, any_of(*authors))] if self.size else []
        return any_of(*named, *sized), [*named, *sized, *authors, arms]


def _reason(one: _Profile, other: _Profile) -> str:
    """Empty if the two have too little in common."""
    acronyms = sorted(one.acronyms[key] for key in one.acronyms.keys() & other.acronyms.keys())
    authors = len(one.authors & other.authors)
    same_team = authors >= 2 or (authors == 1 and min(len(one.authors), len(other.authors)) == 1)
    same_arms = 2 * len(one.arms & other.arms) >= len(one.arms | other.arms) > 0
    same_size = one.size is not None and one.size == other.size
    same_subject = bool(one.arms & other.arms and one.population & other.population)
    if not ((acronyms and (same_team or same_size or same_subject)) or (same_team and same_arms and same_size)):
        return ""
    shared = {
        f"the acronym {', '.join(acronyms)}": acronyms,
        f"{authors} of the authors": authors,
        "the arms": same_arms,
        "the condition and an intervention": same_subject and not same_arms,
        f"a sample size of {one.size}": same_size,
    }
    return f"they share {'; '.join(what for what, is_shared in shared.items() if is_shared)}"


def proposals(snapshot: Snapshot, vocabulary: Vocabulary, entries: Iterable[Entry]) -> Iterator[Proposal]:
    """For each of these records, the other studies that it may belong to. Each pair of studies is proposed once."""
    studies = Studies(snapshot)
    refused = studies.of(set[str]().union(*studies.links.apart))
    seen = {frozenset(refused[name].name for name in ids if name in refused) for ids in studies.links.apart}
    for entry in entries:
        for other, reason in _alike(snapshot, vocabulary, entry):
            found = studies.of((entry.id, other.id))
            first, second = found[entry.id], found[other.id]
            names = frozenset((first.name, second.name))
            if len(names) == 2 and names not in seen and not (first.registry_ids and second.registry_ids):
                seen.add(names)
                yield Proposal(cited(entry.record, entry.sources), cited(other.record, other.sources), reason)


def _alike(snapshot: Snapshot, vocabulary: Vocabulary, entry: Entry) -> Iterator[tuple[Entry, str]]:
    profile = _Profile(entry, vocabulary)
    if is_overview(entry) or not (profile.acronyms or (profile.size and profile.arms and profile.authors)):
        return
    needed, likelier = profile.plans()
    scoring = tuple(Boost(clue, 1.0) for clue in likelier)
    for match in snapshot.search(needed, scoring, limit=_CANDIDATES, entries=True):
        other = decode_entry(match.entry)
        if (
            other.id != entry.id
            and not is_overview(other)
            and (reason := _reason(profile, _Profile(other, vocabulary)))
        ):
            yield other, reason

"""Find the phrases by which records say what a question's term says in other words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from picodex.annotations import Annotation
from picodex.engine.fields import Key, Text
from picodex.engine.plan import And, Not, Or, Plan, Terms
from picodex.engine.texts import SPAN_FACETS
from picodex.query.compile import anywhere, facets_of
from picodex.query.expansion import Expansion
from picodex.query.parse.corrections import wording_of
from picodex.query.parse.linker import Kind
from picodex.query.question import Slot
from picodex.query.ranking.model import fitted
from picodex.query.retrieval.likely import Naming, naming
from picodex.query.search import Search
from picodex.query.terms import Term
from picodex.records import Record
from picodex.schema.documents import decode_entry
from picodex.text import STOP_WORDS, located_words, stems, words
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import encode

Place = tuple[int, int]
Stems = tuple[str, ...]

_MOST_WORDS = 3
_SURE_LIKENESS, _MOST_WIDENING = 0.5, 2
_ROOT, _KINSHIP = 5, 0.25
_MOST_TAGGED = 5000  # Characters of a record that are looked through.
_TRIALS_READ, _PHRASES_TRIED, _MOST_PROPOSED = 150, 60, 8
_LEAST_LIKENESS, _LEAST_LIKENESS_OF_ONE = 0.35, 0.5  # A phrase that only one record uses must be more like the term.
_LEAST_PRECISION = 1 / 3  # Of the records that a phrase adds, this share must be matches of some kind.


class Wording(Struct, frozen=True):
    text: str
    adds: int  # The records that it would make full or possible matches.


class OtherWordings(Struct, frozen=True):
    """For a term that loses records. Giving a wording for its `key` in `Question.added` takes those records in."""

    slot: Slot
    term: str  # Alternatives are joined by "or".
    key: str
    wordings: tuple[Wording, ...]


def stand_in(search: Search, group: Sequence[Term], record: Record, annotation: Annotation) -> Place | None:
    """The record's phrase that is most like a group of terms, if any is like it at all."""
    places = _phrases(record, annotation, group)
    likeness = _likeness(search, group, list(places))
    return list(places.values())[int(likeness.argmax())] if likeness.max(initial=0) > 0 else None


def other_wordings(search: Search) -> list[OtherWordings]:
    """For each group of filtering terms, the phrases of the nearest trials that lack nothing else."""
    found = []
    for group in search.groups:
        others = (search.group_plan(other) for other in search.groups if other is not group)
        if wordings := recovering(search, group, And((Not(search.group_plan(group)), *others, search.filter_plan))):
            said = " or ".join(dict.fromkeys(term.text for term in group))
            found.append(OtherWordings(group[0].slot, said, group[0].key, tuple(wordings[:_MOST_PROPOSED])))
    return found


def recovering(search: Search, group: Sequence[Term], lost: Plan) -> list[Wording]:
    """Phrases like a group's terms that find the search's matches among the lost records, the best first."""
    if (named := naming(group, search.context.linker)) is Naming.DRUG:
        return []
    snapshot, wanted = search.snapshot, Or((Terms(Key.ID, search.nearest), search.exact_plan))
    scoring = search.fusion(fitted().likely).scoring
    found = snapshot.search(And((wanted, lost)), scoring, limit=_TRIALS_READ, entries=True)
    users: dict[Stems, set[str]] = defaultdict(set)
    said: dict[Stems, str] = {}
    for entry in (decode_entry(match.entry) for match in found):
        for text in _phrases(entry.record, entry.annotation, group) if entry.annotation else ():
            users[key := tuple(stems(words(text)))].add(entry.id)
            said.setdefault(key, text)
    likeness: dict[Stems, float] = dict(zip(said, _likeness(search, group, list(said.values())).tolist(), strict=True))

    def worth(key: Stems) -> float:
        return len(users[key]) * likeness[key] ** 2

    def is_wording(key: Stems) -> bool:
        if likeness[key] < (_LEAST_LIKENESS if len(users[key]) > 1 else _LEAST_LIKENESS_OF_ONE):
            return False
        # "Analgesia improves" is no more like a term than "analgesia" is, so its last word is only noise.
        if any(likeness[key] <= likeness.get(part, 0) for part in (key[1:], key[:-1])):
            return False
        if likeness[key] < _SURE_LIKENESS and _is_too_general(search, group, key):
            return False
        return not _names_another(search, group, named, said[key])

    alike = sorted(filter(is_wording, said), key=worth, reverse=True)[:_PHRASES_TRIED]
    tried = {key: And((anywhere(wording_of(group[0], said[key]), Expansion(), 0), lost)) for key in alike}
    adds = dict(zip(tried, snapshot.counts(list(tried.values())), strict=True))
    good = snapshot.counts([And((wanted, plan)) for plan in tried.values()])
    left = [key for key, count in zip(tried, good, strict=True) if count >= _LEAST_PRECISION * adds[key] > 0]
    chosen = []
    while left:
        chosen.append(best := max(left, key=lambda key: (worth(key), -len(key))))
        users = {key: users[key] - users[best] for key in left}
        left = [key for key in left if users[key]]
    return [Wording(said[key], adds[key]) for key in chosen]


def _is_too_general(search: Search, group: Sequence[Term], key: Stems) -> bool:
    """One common word, such as "low" for a low-salt diet."""
    if len(key) > 1 or not search.context.is_common(search.snapshot, word := Terms(Text.STEMS, key)):
        return False
    having, meeting = search.context.counts(search.snapshot, [word, search.group_plan(group)])
    return having > _MOST_WIDENING * meeting


def _names_another(search: Search, group: Sequence[Term], named: Naming, text: str) -> bool:
    """Trials of asthma give salbutamol and trials of anticoagulants count bleeding, but those are other things."""
    linker, asked = search.context.linker, {term.concept.id for term in group if term.concept}
    above = set[str]().union(*map(linker.vocabulary.covering, asked))
    kinds = {linker.kind(found.concept) for found in linker.matcher.find(text) if found.concept not in above}
    if named is Naming.DRUG_CLASS:
        return bool(kinds)
    if group[0].slot is Slot.POPULATION:
        return Kind.DRUG in kinds or (named is Naming.DISEASE and Kind.OTHER in kinds)
    return not kinds.isdisjoint((Kind.DISEASE, Kind.SYMPTOM))


def _phrases(record: Record, annotation: Annotation, group: Sequence[Term]) -> dict[str, Place]:
    """The runs of a few words in the title and in the passages of the group's role, each with its first place."""
    text, facets = record.text, facets_of(group[0])
    tagged = [(span.start, span.end) for span in annotation.spans if SPAN_FACETS.get(span.label) in facets]
    found: dict[str, Place] = {}
    for first, last in [(0, len(record.title)), *tagged]:
        run: list[Place] = []
        for word, start, end in located_words(text[first : min(last, _MOST_TAGGED)]):
            start, end = first + start, first + end
            if word in STOP_WORDS or (run and text[run[-1][1] : start] not in (" ", "-")):
                run = []
            if word not in STOP_WORDS:
                run = [*run[1 - _MOST_WORDS :], (start, end)]
                for opening, _ in run:
                    if end - opening > 2 and not text[opening].isdigit() and not word.isdigit():
                        found.setdefault(" ".join(words(text[opening:end])), (opening, end))
    return found


def _likeness(search: Search, group: Sequence[Term], texts: Sequence[str]) -> Vectors:
    """How like the group each phrase is. It is 0 if the phrase has another group's words, or is more like another.

    The record encoder knows what goes together and the concept encoder what is synonymous, so both have a say.
    """
    space, ours = search.context.linker.space, {stem for term in group for stem in term.stems}
    related = encode(texts) @ search.retrievers.asked.groups.T
    own = related[:, search.groups.index(list(group))]
    synonymous = (space.encode(texts) @ space.encode([term.text for term in group]).T).max(1)
    theirs = {stem for other in search.groups for term in other for stem in term.stems} - ours
    said = [set(stems(words(text))) for text in texts]
    # Neither encoder has learnt much of a rare word, but its root may show its kin: cyclodestructive, cyclodiode.
    roots = {stem[:_ROOT] for stem in ours if len(stem) > _ROOT}
    kin = np.array([all(stem[:_ROOT] in roots for stem in some) and ours.isdisjoint(some) for some in said], bool)
    apart = np.array([theirs.isdisjoint(some) for some in said], bool) & (kin | (own >= related.max(1)))
    likeness: Vectors = apart * ((own + synonymous) / 2 + np.float32(_KINSHIP) * kin)
    return likeness

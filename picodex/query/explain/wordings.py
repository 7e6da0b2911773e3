"""Find the phrases by which records say what a question's term says in other words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from picodex.annotations import Annotation
from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Terms
from picodex.engine.texts import SPAN_FACETS
from picodex.entries import Entry
from picodex.query.compile import anywhere, facets_of
from picodex.query.expansion import Expansion
from picodex.query.parse.corrections import wording_of
from picodex.query.question import Slot
from picodex.query.search import Search
from picodex.query.terms import Term
from picodex.records import Record
from picodex.schema.documents import decode_entry
from picodex.text import STOP_WORDS, located_words, stems, words
from picodex.vectors.encoder import Vectors
from picodex.vectors.records import encode

Place = tuple[int, int]

_MOST_WORDS = 3
_MOST_TAGGED = 5000  # Characters of a record that are looked through.
_TRIALS_READ = 60
_MOST_PROPOSED = 8
LEAST_LIKENESS = 0.4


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
        lost = And((Not(search.group_plan(group)), *others, search.filter_plan))
        nearest = set(search.snapshot.ids(And((Terms(Key.ID, search.near), lost))))
        texts = shared_phrases(search, group, nearest_entries(search, nearest, _TRIALS_READ))[:_MOST_PROPOSED]
        plans = (anywhere(wording_of(group[0], text), Expansion(), 0) for text in texts)
        adds = search.snapshot.counts([And((plan, lost)) for plan in plans])
        if wordings := tuple(Wording(text, count) for text, count in zip(texts, adds, strict=True) if count):
            said = " or ".join(dict.fromkeys(term.text for term in group))
            found.append(OtherWordings(group[0].slot, said, group[0].key, wordings))
    return found


def nearest_entries(search: Search, among: set[str], most: int) -> list[Entry]:
    ids = [record for record in search.near if record in among][:most]
    return sorted(map(decode_entry, search.snapshot.get(ids)), key=lambda entry: ids.index(entry.id))


def shared_phrases(
    search: Search, group: Sequence[Term], entries: Iterable[Entry], least: float = LEAST_LIKENESS
) -> list[str]:
    """Phrases like the group's terms that between them cover these records, the most useful first."""
    users: dict[tuple[str, ...], set[str]] = defaultdict(set)
    said: dict[tuple[str, ...], str] = {}
    for entry in entries:
        for text in _phrases(entry.record, entry.annotation, group) if entry.annotation else ():
            users[key := tuple(stems(words(text)))].add(entry.id)
            said.setdefault(key, text)
    likeness = dict(zip(said, _likeness(search, group, list(said.values())).tolist(), strict=True))
    users = {key: records for key, records in users.items() if likeness[key] >= least}
    chosen = []
    while users:
        # A shorter phrase finds more, so a longer one must be much more like the term to be preferred.
        best = max(users, key=lambda key: len(users[key]) * likeness[key] ** 2 / len(key) ** 0.5)
        chosen.append(said[best])
        users = {key: left for key, records in users.items() if (left := records - users[best])}
    return chosen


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
                    if end - opening > 2 and not text[opening:end].replace(" ", "").isdigit():
                        found.setdefault(" ".join(words(text[opening:end])), (opening, end))
    return found


def _likeness(search: Search, group: Sequence[Term], texts: Sequence[str]) -> Vectors:
    """The cosine with the group; or 0 for a phrase that has another group's words, or is more like another group."""
    cosines = encode(texts) @ search.retrievers.asked.groups.T
    own = cosines[:, search.groups.index(list(group))]
    ours = {stem for term in group for stem in term.stems}
    theirs = {stem for other in search.groups for term in other for stem in term.stems} - ours
    apart = np.array([theirs.isdisjoint(stems(words(text))) for text in texts], bool)
    return np.where(apart & (own >= cosines.max(1)), own, np.float32(0))

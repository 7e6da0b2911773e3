"""Complete a term as it is typed. The vocabulary alone cannot tell that "hyp" is likelier Hypertension than Hyphema."""

from bisect import bisect_left
from itertools import islice, takewhile

from msgspec import Struct

from picodex.engine.fields import Key, Number
from picodex.engine.plan import Range
from picodex.engine.protocol import Snapshot
from picodex.text import located_words, words
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.keys import is_abbreviation

_MOST_WORDS = 8
_COMMONEST = 4000
_LATEST_COUNTED = 200_000  # Records. Counting all of PubMed would hold up the first key for seconds.
_GROWTH = 1.25  # What is common changes slowly, so it is counted again only when the index has grown by this much.
_NAME_WORTH = 10  # A name that starts with the prefix is likelier meant than one of a concept's many synonyms.


class Completion(Struct, frozen=True):
    """`term` is the name or synonym that starts with what was typed, from the offset `start` on."""

    id: str
    name: str
    term: str
    start: int = 0


class Completer:
    """The concepts that the index's records name most often come first, and then the rest of the vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._counted_at = -1
        self._terms: list[tuple[str, int, str, str]] = []  # Folded term, worth, concept, term; sorted.

    def complete(self, snapshot: Snapshot, prefix: str, limit: int) -> list[Completion]:
        """Completes the longest ending of the text that begins a term: "heart fail" in "severe heart fail"."""
        for _, start, _ in located_words(prefix)[-_MOST_WORDS:]:
            if found := self._completing(snapshot, prefix[start:], limit):
                usual_name = self._vocabulary.usual_name
                return [Completion(concept, usual_name(concept), term, start) for concept, term in found]
        return []

    def _completing(self, snapshot: Snapshot, prefix: str, limit: int) -> list[tuple[str, str]]:
        typed = " ".join(words(prefix))
        if (sequence := snapshot.sequence()) > self._counted_at * _GROWTH:
            self._terms, self._counted_at = self._common_terms(snapshot), sequence
        following = islice(self._terms, bisect_left(self._terms, (typed,)), None)
        fitting = takewhile(lambda known: known[0].startswith(typed), following)
        found: dict[str, str] = {}
        for folded, _, concept, term in sorted(fitting, key=lambda known: (-known[1], len(known[0]))):
            if folded == typed or not is_abbreviation(term):
                found.setdefault(concept, term)
            if len(found) == limit:
                break
        else:
            for concept, term in self._vocabulary.complete(prefix, limit):
                found.setdefault(concept, term)
        return list(found.items())[:limit]

    def _common_terms(self, snapshot: Snapshot) -> list[tuple[str, int, str, str]]:
        latest = Range(Number.SEQUENCE, snapshot.sequence() - _LATEST_COUNTED)
        counts = snapshot.tally(latest, Key.MENTIONED, _COMMONEST)
        return sorted(
            (" ".join(words(term.text)), count * (1 if number else _NAME_WORTH), concept, term.text)
            for concept, count in counts.items()
            if concept in self._vocabulary
            for number, term in enumerate(self._vocabulary.terms(concept))
        )

"""The words that an index's titles and abstracts really use."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property

from picodex.engine.fields import Text
from picodex.engine.plan import EVERYTHING, Or, Phrase, Plan, Wildcard
from picodex.engine.protocol import Snapshot
from picodex.strategy.wildcards import other_spellings, plan_words

_FIELDS = (Text.TITLE, Text.ABSTRACT)
_MOST_WORDS = 5_000
_QUICKLY_SCREENED = 240  # Two hours, at the Cochrane Handbook's 30 seconds for an abstract.
_SMALL_PART = 200


def in_text(pattern: str) -> Plan:
    return Or(tuple(Phrase(field, plan_words(pattern)) for field in _FIELDS))


class Lexicon:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.fitting = cache(self._fitting)

    @cached_property
    def records(self) -> int:
        return self._snapshot.count(EVERYTHING)

    @property
    def few(self) -> int:
        """A number of records that is quickly screened, and is a small part of this index."""
        return min(_QUICKLY_SCREENED, self.records // _SMALL_PART)

    def _fitting(self, pattern: str) -> Counter[str]:
        """The commonest words that fit a pattern, with about how many records have each."""
        found = Counter[str]()
        for field in _FIELDS:
            found |= Counter(self._snapshot.expansions(field, Wildcard(pattern), _MOST_WORDS))
        return found

    def counts(self, patterns: Iterable[str]) -> dict[str, int]:
        """How many records have each word or phrase."""
        distinct = list(dict.fromkeys(patterns))
        return dict(zip(distinct, self._snapshot.counts(list(map(in_text, distinct))), strict=True))

    def respelt(self, words: Iterable[str]) -> dict[str, list[str]]:
        """For each word, its British or American forms that some record has."""
        others = {word: sorted(other_spellings(word)) for word in words}
        counts = self.counts(other for spellings in others.values() for other in spellings)
        return {word: [other for other in spellings if counts[other]] for word, spellings in others.items()}

"""An abstract's sentences with the part that each plays, so that a fact is taken only from where it belongs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from picodex.records import Record
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import SENTENCE_CLASSES

_BACKGROUND, _GOAL, _METHOD, _RESULT, _CONCLUSION = map(
    SENTENCE_CLASSES.index, ("background", "research_goal", "headed_method", "headed_result", "headed_conclusion")
)
EARLIER_STUDY = r"(?:previous|earlier),?(?: [\w-]+,?){0,5} (?:trial|study|work|report|research|analysis)"
# Other trials are spoken of in the plural, or as earlier or still needed.
_OTHER_STUDIES = re.compile(rf"\b(?:trials|studies|RCTs|future|further|warrant\w*|needed|{EARLIER_STUDY})\b", re.I)


class Sentence(NamedTuple):
    start: int
    end: int
    is_background: bool
    is_result: bool
    is_conclusion: bool


class Abstract:
    """The title and abstract alone. A full text cites too many other trials."""

    def __init__(self, record: Record, features: DocumentFeatures) -> None:
        tokens = features.document.tokens
        self.text = features.document.text[: len(record.title) + 2 + len(record.abstract)]
        self._lowered = self.text.lower()
        bounds = tokens.sentence_bounds
        places = zip(tokens.starts[bounds[:-1]].tolist(), tokens.ends[bounds[1:] - 1].tolist(), strict=True)
        self.sentences = [
            Sentence(
                start,
                end,
                start > len(record.title) and logits[_BACKGROUND] > max(0, logits[_GOAL], logits[_METHOD]),
                logits[_RESULT] > 0,
                start > len(record.title) and logits[_CONCLUSION] > 0,
            )
            for (start, end), logits in zip(places, features.tagged.sentences.tolist(), strict=True)
            if start < len(self.text)
        ]
        self._starts = [sentence.start for sentence in self.sentences]

    def sentence_at(self, place: int) -> Sentence:
        return self.sentences[bisect_right(self._starts, place) - 1]

    def of_this_study(self, pattern: re.Pattern[str], *words: str) -> Iterator[re.Match[str]]:
        """Matches in the sentences that speak of this study. Each holds one of `words`, which are quicker to seek."""
        places = (found.start() for word in words for found in re.finditer(word, self._lowered))
        for sentence in sorted({self.sentence_at(place) for place in places}):
            if not sentence.is_background and not _OTHER_STUDIES.search(self.text, sentence.start, sentence.end):
                yield from pattern.finditer(self.text, sentence.start, sentence.end)

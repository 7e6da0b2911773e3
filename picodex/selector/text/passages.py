"""What the encoder reads: a text cut into passages of bounded length, each token with its features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from picodex.selector.categories import GROUPS, group_bits
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import CLOSES, CONTENT, OPENS, SHAPES, Flags, Integers, Tokeniser, Tokens
from picodex.vocabulary import Matcher, Mention, Vocabulary

LONGEST_PASSAGE = 1000
_REMEMBERED_CONCEPTS = 1 << 13
_CONTEXT = 9
FEATURES = SHAPES + GROUPS + _CONTEXT

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Passage:
    words: list[str]
    rows: Integers
    kinds: Integers  # Numbered from 0, and equal for words with the same stem.
    sentence_lengths: Integers
    features: NDArray[np.floating]


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    tokens: Tokens
    mentions: list[Mention]
    mention_firsts: Integers  # Token ranges, one for each mention.
    mention_lasts: Integers
    passages: list[Passage]


def batches_of(items: Iterable[Item], size: Callable[[Item], int], full: int) -> Iterator[list[Item]]:
    """Runs of items, each ended by the one that brings its size up to `full`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= full:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Reader:
    def __init__(self, keys: list[str], vocabulary: Vocabulary) -> None:
        self.tokeniser = Tokeniser(keys)
        self.matcher = Matcher(vocabulary)
        self._groups = lru_cache(_REMEMBERED_CONCEPTS)(lambda concept: group_bits(vocabulary.categories(concept)))

    def read(self, text: str, title_end: int) -> Document:
        return self.read_all([text], [title_end])[0]

    def read_all(self, texts: Sequence[str], title_ends: Sequence[int]) -> list[Document]:
        """Each step is done for all texts in turn, which keeps its tables in the processor's cache."""
        all_tokens = list(map(self.tokeniser.tokenise, texts, title_ends))
        all_mentions = list(map(self.matcher.find, texts))
        ranges = [
            tokens.between([mention.start for mention in mentions], [mention.end for mention in mentions])
            for tokens, mentions in zip(all_tokens, all_mentions, strict=True)
        ]
        cuts = [_cut(tokens.sentence_bounds) for tokens in all_tokens]
        passages = iter(self._passages(all_tokens, all_mentions, ranges, cuts) if any(cuts) else ())
        return [
            Document(text, tokens, mentions, *own_ranges, list(islice(passages, len(own_cuts))))
            for text, tokens, mentions, own_ranges, own_cuts in zip(
                texts, all_tokens, all_mentions, ranges, cuts, strict=True
            )
        ]

    def _passages(
        self,
        all_tokens: list[Tokens],
        all_mentions: list[list[Mention]],
        ranges: list[tuple[Integers, Integers]],
        cuts: list[list[Integers]],
    ) -> Iterator[Passage]:
        texts, all_bounds = Segments.of(all_tokens), list(chain.from_iterable(cuts))
        sentences = Segments.between(all_bounds)
        outlines = Segments([len(bounds) - 1 for bounds in all_bounds])  # Each passage's sentences.
        passages = Segments(np.diff(sentences.bounds[outlines.bounds]))
        shapes = np.concatenate([tokens.shapes for tokens in all_tokens])
        stems = np.concatenate([tokens.stems for tokens in all_tokens])
        kinds, counts = _kinds(stems, passages)
        groups, begins = self._named_groups(texts, all_mentions, ranges)

        in_title = texts.places < texts.spread(np.array([tokens.title_length for tokens in all_tokens]))
        own_stems = texts.owners << 31 | stems
        titled = np.sort(np.append(own_stems[in_title], -1))
        step = shapes[:, OPENS].astype(np.int64) - shapes[:, CLOSES]
        depth = step.cumsum()
        context = (
            in_title,
            passages.places / passages.spread(passages.sizes),
            sentences.spread(1 / (1 + outlines.places)),
            sentences.spread(1 / (outlines.spread(outlines.sizes) - outlines.places)),
            sentences.places == 0,
            depth > sentences.spread((depth - step)[sentences.starts]),
            np.log(counts, dtype=np.float32) * shapes[:, CONTENT] / 2,
            (titled[np.searchsorted(titled, own_stems, side="right") - 1] == own_stems) * shapes[:, CONTENT],
            begins,
        )
        features = np.concatenate([shapes, groups, np.array(context, np.float32).T], 1, dtype=np.float32)
        rows = np.concatenate([tokens.rows for tokens in all_tokens])
        words = [
            tokens.words[bounds[0] : bounds[-1]] for tokens, own in zip(all_tokens, cuts, strict=True) for bounds in own
        ]
        lengths = outlines.split(sentences.sizes)
        return map(Passage, words, passages.split(rows), passages.split(kinds), lengths, passages.split(features))

    def _named_groups(
        self, texts: Segments, all_mentions: list[list[Mention]], ranges: list[tuple[Integers, Integers]]
    ) -> tuple[NDArray[np.uint8], Flags]:
        """For each token, the groups of the whole mention that it is in, and whether that begins here."""
        mentions = list(chain.from_iterable(all_mentions))
        whole = np.array([not mention.nested for mention in mentions], np.bool_)
        firsts, lasts = (np.concatenate(ranges, 1) + Segments.of(all_mentions).spread(texts.starts))[:, whole]
        named = Segments(lasts - firsts)
        bits, begins = np.zeros(texts.bounds[-1], "<u4"), np.zeros(texts.bounds[-1], np.bool_)
        own_bits = [self._groups(mention.concept) for mention in mentions if not mention.nested]
        bits[named.spread(firsts) + named.places] = named.spread(np.array(own_bits, "<u4"))
        begins[firsts] = True
        return np.unpackbits(bits.view(np.uint8), bitorder="little").reshape(-1, 32)[:, :GROUPS], begins


def _cut(sentence_bounds: Integers) -> list[Integers]:
    """Runs of whole sentences, about equal in length."""
    length = int(sentence_bounds[-1])
    if length <= LONGEST_PASSAGE:
        return [sentence_bounds] if length else []
    cuts = np.searchsorted(sentence_bounds, np.linspace(0, length, 2 + length // LONGEST_PASSAGE))
    return [sentence_bounds[first : last + 1] for first, last in pairwise(cuts)]


def _kinds(stems: Integers, passages: Segments) -> tuple[Integers, Integers]:
    """Each token's kind within its passage, and how many tokens are of that kind."""
    distinct, kinds, counts = np.unique(passages.owners << 31 | stems, return_inverse=True, return_counts=True)
    return kinds - passages.spread(passages.holding(distinct >> 31).starts), counts[kinds]

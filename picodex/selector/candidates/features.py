"""What a text says for each of its candidates, as the numbers that the selector reads. Rows run over many records."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from picodex.selector.candidates.document_features import MOST_PHRASES, DocumentFeatures, range_means
from picodex.selector.settings import FACETS, SENTENCE_CLASSES, STUDY_LABELS, WORD_CLASSES
from picodex.selector.tagger.model import probability
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import Flags, Floats, Integers

_ABOUT_A_MENTION = len(WORD_CLASSES) + len(SENTENCE_CLASSES) + 9
_MENTIONS = 2 * _ABOUT_A_MENTION + 3 + 2 * len(FACETS)
_PHRASES = 4 * len(FACETS)
_TEXT = 2 * len(WORD_CLASSES) + 1 + len(STUDY_LABELS) + len(FACETS)
FROM_THE_TEXT = _MENTIONS + _PHRASES + _TEXT


class Named(NamedTuple):
    """Zeros for a candidate that the text does not name."""

    evidence: Floats
    contexts: Floats
    denied: Flags
    overlaps: tuple[Integers, Integers]  # Pairs of candidates, the first named inside the second.


def mention_evidence(records: Sequence[DocumentFeatures], candidates: Segments, mentions: list[list[int]]) -> Named:
    """`mentions` has each candidate's positions among its own document's mentions."""
    documents = [clues.document for clues in records]
    by_record, by_candidate = Segments.of(document.mentions for document in documents), Segments.of(mentions)
    order = np.fromiter(chain.from_iterable(mentions), np.int64)
    order += by_candidate.spread(candidates.spread(by_record.starts))
    nested = np.array([mention.nested for document in documents for mention in document.mentions], np.bool_)
    each, negated = _about_mentions(records, by_record, nested)

    sizes = by_candidate.sizes[:, None].astype(np.float32)
    weighted = np.hstack([each[:, : len(FACETS)] * np.where(nested, 0.3, 1)[:, None], ~nested[:, None]])
    tags, wholes = np.hsplit(by_candidate.pool("sum", weighted, order), [len(FACETS)])
    most = candidates.spread(candidates.pool("max", np.hstack([tags, sizes])))
    counts = np.hstack([sizes, wholes, sizes * 20 / np.maximum(most[:, -1:], 1), tags])
    highest, means = by_candidate.pool("max", each, order), by_candidate.pool("mean", each, order)
    evidence = np.hstack([highest, means, np.log1p(counts).clip(max=3.5) / 2, tags / (most[:, :-1] + 0.1)])
    contexts = by_candidate.pool("mean", np.concatenate(list(map(_mention_states, records))), order)
    denied = (by_candidate.holding(by_candidate.owners[~negated[order]]).sizes == 0) & (by_candidate.sizes > 0)

    by_place = np.argsort(order)
    owners, kept = by_candidate.owners[by_place], by_record.holding(by_record.owners[order])
    outer = np.maximum.accumulate(np.arange(len(order)) - kept.places * nested[order[by_place]])
    return Named(evidence, contexts, denied, (owners, owners[outer]))


def _about_mentions(records: Sequence[DocumentFeatures], mentions: Segments, nested: Flags) -> tuple[Floats, Flags]:
    """A row for each mention, and whether it is negated."""
    documents = [clues.document for clues in records]
    texts = Segments.of(document.tokens for document in documents)
    places = np.concatenate([document.mention_firsts for document in documents])
    firsts = places + mentions.spread(texts.starts)
    lasts = np.concatenate([document.mention_lasts for document in documents]) + mentions.spread(texts.starts)
    sentences = Segments.between([document.tokens.sentence_bounds for document in documents]).owners[firsts]
    negated = np.concatenate([clues.negated for clues in records])[firsts]
    in_title = places < mentions.spread(np.array([document.tokens.title_length for document in documents]))
    along = places / mentions.spread(texts.sizes)
    following = np.minimum(lasts, mentions.spread(texts.ends) - 1)
    facts = [
        ~nested,
        np.array([mention.abbreviated for document in documents for mention in document.mentions], np.bool_),
        *(negated, in_title, in_title & ~nested, 1 - along, along, np.minimum(lasts - firsts, 6) / 3),
        np.concatenate([clues.roles for clues in records])[following],  # A tagged phrase goes on after it.
    ]
    words = range_means(np.concatenate([clues.beliefs for clues in records]), firsts, lasts)
    classes = probability(np.concatenate([clues.tagged.sentences for clues in records]))[sentences]
    return np.hstack([words, classes, np.array(facts).T], dtype=np.float32), negated


def _mention_states(clues: DocumentFeatures) -> Floats:
    """The state of each mention's last token, or zeros where a very long text has no more states."""
    states, lasts = clues.tagged.word_states, clues.document.mention_lasts
    found = states.take(lasts - 1, 0, mode="clip")
    found[lasts > len(states)] = 0
    return found


def phrase_evidence(records: Sequence[DocumentFeatures], candidates: Segments, all_matches: list[Floats]) -> Floats:
    """How like each facet's phrases a concept's name is, and whether another candidate is more like them."""
    alike = np.zeros((candidates.bounds[-1], MOST_PHRASES), np.float32)
    padded = np.zeros((MOST_PHRASES, len(FACETS), len(records)), np.float32)
    for n, (clues, own, matches) in enumerate(zip(records, candidates.slices, all_matches, strict=True)):
        alike[own, : len(clues.phrases)] = matches
        padded[: len(clues.phrases), :, n] = clues.phrase_beliefs
    np.maximum(alike, 0, out=alike)
    best = np.exp(12 * (alike - candidates.spread(candidates.pool("max", alike)))) * alike
    # With the candidates last, NumPy's inner loops are long.
    beliefs = padded.repeat(candidates.sizes, 2)
    ways = [way.T.copy()[:, None] * beliefs for way in (alike, np.square(np.square(alike)), best)]
    return np.concatenate([*(way.max(0) for way in ways), np.log1p(ways[-1].sum(0))]).T


def text_evidence(records: Sequence[DocumentFeatures], likeness: Floats) -> Floats:
    """A row for each record: what its text holds, and how like the training trials it is."""
    texts, beliefs = Segments.of(clues.beliefs for clues in records), np.concatenate([c.beliefs for c in records])
    sizes = np.minimum(np.log1p(np.hstack([texts.pool("sum", beliefs), texts.sizes[:, None]])), 6.5) / 4
    studies = probability(np.array([clues.tagged.studies[0] for clues in records]))
    return np.hstack([texts.pool("max", beliefs), sizes, studies, 3 * likeness - 1], dtype=np.float32)

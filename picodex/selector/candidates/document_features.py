"""What the tags say about each facet, in the forms that the candidate generators look things up by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from picodex.selector.settings import FACETS
from picodex.selector.tagger.arms import MOST_ARMS, TaggedArm, find_arms
from picodex.selector.tagger.crf import runs
from picodex.selector.tagger.model import Tagged, class_blend, probability
from picodex.selector.text.negation import negated
from picodex.selector.text.passages import Document
from picodex.selector.text.segments import Segments
from picodex.selector.text.tokens import CONTENT, Flags, Floats, Integers, stem_checksum

MOST_PHRASES = 16
HARDLY_A_TRIAL = -5.0  # A logit.
_HASHED = 192
_KEY_BITS = 33  # A checksum and a facet.
_FAINTEST_CUE = 0.08
_FAINTEST_PHRASE = 0.25
_LONGEST_PHRASE = 120
_JOINERS = np.array([stem_checksum(word) for word in ("of", "-", "'", "’", "s")])

# A facet's own class, and the stricter ones that find its core.
_BLEND = class_blend(
    {"population": 0.3, "condition": 0.2, "indexed_condition": 0.1, "key_population": 0.4},
    {"intervention": 0.35, "strict_intervention": 0.25, "key_intervention": 0.4},
    {"outcome": 0.4, "strict_outcome": 0.15, "endpoint": 0.15, "key_outcome": 0.3},
)


@dataclass(frozen=True, slots=True)
class Cues:
    """Stems and pairs of stems, each within a facet, with the place and weight of their strongest use."""

    keys: Integers
    weights: Floats
    tokens: Integers


@dataclass(frozen=True, slots=True)
class DocumentFeatures:
    document: Document
    tagged: Tagged
    beliefs: Floats  # (tokens, word classes)
    roles: Floats  # Each token's belief in the likeliest facet.
    negated: Flags
    profiles: Floats  # (facets, n), of length 1: what the text says in each facet, for finding similar trials.
    summaries: Floats  # (facets, n): the same, with the encoder's states pooled beside it.
    cues: Cues
    phrases: list[str]  # Distinct tagged phrases, the strongest first.
    phrase_places: list[tuple[int, int]]
    phrase_tokens: Integers  # (phrases, 2)
    phrase_beliefs: Floats  # (phrases, facets)
    arms: list[TaggedArm]
    arm_numbers: Integers  # The arm that each token names, or MOST_ARMS.
    wordings: list[str]  # The phrases, and then the arms' names.

    @property
    def trial_logit(self) -> float:
        return float(self.tagged.studies.item(0))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(-1, keepdims=True) + 1e-9), np.float32)


def range_means(values: Floats, firsts: Integers, lasts: Integers) -> Floats:
    """The mean of the rows in each range, which may overlap but must not be empty."""
    ranges = Segments(lasts - firsts)
    return ranges.pool("mean", values, ranges.spread(firsts) + ranges.places)


def document_features(documents: Sequence[Document], tags: Sequence[Tagged]) -> list[DocumentFeatures]:
    """Each document must have at least one token."""
    all_tokens = [document.tokens for document in documents]
    texts = Segments.of(all_tokens)
    stems = np.concatenate([tokens.stems for tokens in all_tokens])
    content = np.concatenate([tokens.shapes[:, CONTENT] for tokens in all_tokens]).astype(np.bool_)
    denied = np.concatenate([negated(document.text, document.tokens) for document in documents])
    beliefs = probability(np.concatenate([tagged.words for tagged in tags]))
    facets = _BLEND.T @ beliefs.T  # (facets, tokens)
    roles = facets.max(0)
    facets[0, denied] = 0

    counted = content & (texts.places < texts.spread(Segments.of(tagged.word_states for tagged in tags).sizes))
    # The word table is in order of frequency, so a row number serves as inverse document frequency.
    rows = np.concatenate([tokens.rows for tokens in all_tokens])
    weights = facets * (np.log1p((rows - 1 & 0xFFFF).astype(np.float32) / 30) * counted)
    summaries = _summaries(tags, texts, stems, weights)
    profiles = summaries[..., : -tags[0].word_states.shape[1]]
    cues = _cues(texts, stems, facets, np.flatnonzero(counted))
    phrases = _phrases(documents, texts, stems, content & (roles > _FAINTEST_PHRASE), facets)
    found = []
    for n, (document, tagged, own) in enumerate(zip(documents, tags, texts.slices, strict=True)):
        trial_logit = tagged.studies.item(0)
        arms = find_arms(document, beliefs[own], trial_logit > 0) if trial_logit >= HARDLY_A_TRIAL else []
        arm_numbers, wordings = np.full(len(document.tokens), MOST_ARMS), list(phrases[n][0])
        for number, arm in enumerate(arms):
            wordings.append(document.text[slice(*document.tokens.place(*arm.name[:2]))][:_LONGEST_PHRASE].lower())
            for phrase in (*arm.phrases, arm.name):
                arm_numbers[phrase.first : phrase.last] = number
        parts = (beliefs[own], roles[own], denied[own], profiles[n], summaries[n], cues[n], *phrases[n])
        found.append(DocumentFeatures(document, tagged, *parts, arms, arm_numbers, wordings))
    return found


def _summaries(tags: Sequence[Tagged], texts: Segments, stems: Integers, weights: Floats) -> Floats:
    """(texts, facets, n): the weighted word vectors, hashed stems and states, side by side."""
    slots, signs = texts.owners * _HASHED + stems % _HASHED, (stems >> 16 & 2) - 1
    sums = np.array([np.bincount(slots, own * signs, _HASHED * len(tags)) for own in weights], np.float32)
    hashed = (np.sign(sums) * np.sqrt(np.abs(sums))).reshape(len(FACETS), len(tags), _HASHED).swapaxes(0, 1)
    vectors, states = [], []
    for tagged, start in zip(tags, texts.starts.tolist(), strict=True):
        own = weights[:, start : start + len(tagged.word_states)]
        vectors.append(own @ tagged.word_vectors)
        states.append(own @ tagged.word_states)
    half = np.float32(0.5**0.5)
    return np.concatenate([unit(np.array(vectors)) * half, unit(hashed) * half, unit(np.array(states))], 2)


def _cues(texts: Segments, stems: Integers, facets: Floats, at: Integers) -> list[Cues]:
    owners, stems, strengths = texts.owners[at], stems[at], facets.take(at, 1)
    near = (at[1:] - at[:-1] <= 2) & (owners[1:] == owners[:-1])
    keys = np.concatenate([stems, stems[:-1] * 1_000_003 + stems[1:] & 0x7FFFFFFF])
    strengths = np.concatenate([strengths, np.minimum(strengths[:, :-1], strengths[:, 1:]) * near], 1)
    uses = np.flatnonzero(strengths > _FAINTEST_CUE)
    facet, row = np.divmod(uses, len(keys))
    weights, tokens = strengths.ravel()[uses], np.concatenate([at, at[1:]])[row]
    distinct, kinds = np.unique(texts.owners[tokens] << _KEY_BITS | keys[row] << 2 | facet, return_inverse=True)
    strongest, first = np.zeros(len(distinct), np.float32), np.full(len(distinct), len(uses))
    np.maximum.at(strongest, kinds, weights)
    best = np.flatnonzero(weights == strongest[kinds])
    np.minimum.at(first, kinds[best], best)
    parts = distinct & (1 << _KEY_BITS) - 1, strongest, texts.places[tokens[first]]
    return [Cues(parts[0][own], parts[1][own], parts[2][own]) for own in texts.holding(distinct >> _KEY_BITS).slices]


def _phrases(
    documents: Sequence[Document], texts: Segments, stems: Integers, marked: Flags, facets: Floats
) -> list[tuple[list[str], list[tuple[int, int]], Integers, Floats]]:
    """Tagged runs of content words. Commas and conjunctions part them, so that each names one thing."""
    inside, joins = marked.copy(), (_JOINERS[:, None] == stems).any(0)
    joins[texts.starts] = joins[texts.ends - 1] = False
    inside[1:-1] |= marked[:-2] & marked[2:] & joins[1:-1]
    _, firsts, lasts = runs(inside[:, None], texts.bounds)
    beliefs = range_means(facets.T, firsts, lasts)
    starts = np.concatenate([document.tokens.starts for document in documents])[firsts].tolist()
    ends = np.concatenate([document.tokens.ends for document in documents])[lasts - 1].tolist()
    owners = texts.owners[firsts]
    ranges = np.stack([firsts, lasts], 1) - texts.starts[owners, None]
    order, found = np.lexsort((-beliefs.max(1), owners)).tolist(), []
    for document, own in zip(documents, texts.holding(owners).slices, strict=True):
        strongest: dict[str, int] = {}
        for n in order[own]:
            strongest.setdefault(document.text[starts[n] : ends[n]][:_LONGEST_PHRASE].lower(), n)
            if len(strongest) == MOST_PHRASES:
                break
        kept = list(strongest.values())
        places = [(starts[n], ends[n]) for n in kept]
        found.append((list(strongest), places, ranges.take(kept, 0), beliefs.take(kept, 0)))
    return found

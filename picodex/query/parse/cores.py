"""Find the core of a part: the few pieces that a trial must have, as alternatives within requirements.

Where the wording allows two readings, this takes the one that loses no trial of either.
"""

import re
from enum import Enum, auto
from itertools import compress, pairwise, takewhile

from more_itertools import map_reduce
from msgspec import Struct

from picodex.query.parse.linker import Kind, Piece
from picodex.query.parse.phrases import Passage, Phrase
from picodex.query.parse.stop_words import PEOPLE, QUALIFIERS
from picodex.query.parse.tagger import Label
from picodex.query.question import Slot
from picodex.query.terms import Use
from picodex.text import STOP_WORDS, american, words

# What can be the core of a part, the likeliest first.
_VAGUE = {Kind.OTHER, Kind.UNLINKED}
_CONDITION_TIERS = {Kind.DISEASE: 0, Kind.SYMPTOM: 1, Kind.PROCEDURE: 1, Kind.DRUG: 2, **dict.fromkeys(_VAGUE, 2)}
_TREATMENT_TIERS = {Kind.DRUG: 0, Kind.PROCEDURE: 1, **dict.fromkeys(_VAGUE, 1), Kind.DISEASE: 2, Kind.SYMPTOM: 2}
_QUALIFIER_TIER = 3

_EITHER = re.compile(r"(?:(\w+)\W+)?\b(or|nor|versus|vs|such as|e\.?g|i\.e|including|like)\b\W*(\w*)", re.IGNORECASE)
_ENDS_IN_OR = re.compile(r"\bor (?:an? |the )?$", re.IGNORECASE)
_BOTH = re.compile(r"\b(?:AND|(?i:plus|combined|combination|together|with))\b|\+")
_AND = re.compile(r"\b(?:and|And)\b|&")
_LISTED = re.compile(r"[,;/(]")
_WITH = re.compile(r"\b(?:with|both)\b", re.IGNORECASE)
# A second requirement can only lose trials, so the tagger must be surer of it.
_SURE_OF_SECOND = 0.7


class _Join(Enum):
    OR = auto()
    AND = auto()
    ASIDE = auto()  # Only the likelier of the two filters.


class _Core(Struct, frozen=True):
    phrase: Phrase
    piece: Piece

    @property
    def rank(self) -> tuple[int, float]:
        return _tier(self.piece, self.phrase), -round(self.phrase.probability, 1)


def _tier(piece: Piece, phrase: Phrase) -> int:
    """How likely a piece is to be the core of its part. The lowest is the likeliest."""
    treats = phrase.slot in (Slot.INTERVENTION, Slot.COMPARATOR) and phrase.label is not Label.AIM
    return (_TREATMENT_TIERS if treats else _CONDITION_TIERS).get(piece.kind, _QUALIFIER_TIER)


def head(phrase: Phrase) -> Piece | None:
    """The one piece of a phrase that may filter. The others say more about it, and rank."""
    if phrase.use is not Use.RANK or not (content := phrase.content()):
        return None
    first = min(content, key=lambda piece: _tier(piece, phrase))
    # What follows a drug is a salt or a partner: "fluticasone propionate".
    if len(content) == 1 or first.kind is Kind.DRUG:
        return first
    # An English noun phrase ends with its head, and a preposition ends the phrase.
    together = takewhile(lambda piece: not _has_preposition(piece), phrase.pieces[phrase.pieces.index(first) :])
    alike = [piece for piece in together if piece in content and _tier(piece, phrase) == _tier(first, phrase)]
    return ([piece for piece in alike if piece.kind is not Kind.UNLINKED] or alike)[-1]


def _has_preposition(piece: Piece) -> bool:
    return piece.kind is Kind.FILLER and not (STOP_WORDS - {"s"}).isdisjoint(words(piece.text))


def core_groups(passage: Passage, label: Label) -> list[list[Piece]]:
    """The heads of the phrases that have a label, joined as the words between them say."""
    cores = _cores(passage, label)
    if not cores:
        return []
    groups = [run := cores[:1]]
    is_list = "," in passage.text[cores[0].phrase.end : cores[-1].phrase.start]
    for before, core in pairwise(cores):
        gap = passage.text[before.phrase.end : core.phrase.start]
        join = _join(gap, before, core, passage, is_list)
        if join is _Join.OR:
            run.append(core)
            continue
        run = [core]
        # In "warfarin or aspirin plus clopidogrel", a warfarin trial need not have clopidogrel.
        is_unclear = label is Label.INTERVENTION and len(groups[0]) > 1 and ")" not in gap
        is_sure = min(before.phrase.probability, core.phrase.probability) >= _SURE_OF_SECOND
        if join is _Join.AND and is_sure and not is_unclear:
            groups.append(run)
        elif len(groups) == 1 and core.rank < min(other.rank for other in groups[0]):
            groups[0] = run
    return [[core.piece for core in group] for group in groups]


def likeliest_heads(passage: Passage, slot: Slot) -> tuple[int, list[Piece]]:
    """What filters if a part must, though the tagger found no core in it: its best heads, and their tier."""
    heads = [_Core(p, piece) for p in passage.phrases if p.slot is slot and (piece := head(p))]
    best = min((core.rank[0] for core in heads), default=_QUALIFIER_TIER)
    # Any outcome or comparator that is no mere qualifier will do.
    worst = best if slot in (Slot.POPULATION, Slot.INTERVENTION) else max(best, _QUALIFIER_TIER - 1)
    heads = [core for core in heads if core.rank[0] <= worst]
    gaps = (passage.text[before.phrase.end : core.phrase.start] for before, core in pairwise(heads))
    joined = (any(joiner.search(gap) for joiner in (_EITHER, _AND, _LISTED)) for gap in gaps)
    return best, [core.piece for core in (*heads[:1], *compress(heads[1:], joined))]


def _cores(passage: Passage, label: Label) -> list[_Core]:
    heads = [_Core(p, piece) for p in passage.phrases if (piece := head(p)) and _may_filter(piece, passage, label)]
    chosen = {core.phrase.start for core in heads if core.phrase.label is label}
    # To let "clopidogrel" merely rank in "aspirin or clopidogrel" would lose trials, whatever the tagger thinks of it.
    alike = map_reduce(heads, lambda core: (core.phrase.slot, core.rank[0]))
    neighbours = [pair for cores in alike.values() for pair in pairwise(cores)]
    for left, right in (*neighbours, *reversed(neighbours)):
        pair = {left.phrase.start, right.phrase.start}
        if pair & chosen and _ENDS_IN_OR.search(passage.text, left.phrase.end, right.phrase.start):
            chosen |= pair
    return [core for core in heads if core.phrase.start in chosen]


def _may_filter(piece: Piece, passage: Passage, label: Label) -> bool:
    """Qualifiers rank, unless they make up a treatment's name: "conservative treatment"."""
    return piece.kind is not Kind.QUALIFIER or (label is Label.INTERVENTION and not passage.given and bool(piece.links))


def _join(gap: str, before: _Core, core: _Core, passage: Passage, is_list: bool) -> _Join:
    """Only a joining word, or the punctuation of a list, makes alternatives."""
    eithers = _EITHER.finditer(passage.text, before.phrase.end, core.piece.start)
    if core.phrase.shares_noun or any(map(_joins_cores, eithers)):
        return _Join.OR
    kinds, is_population = {before.piece.kind, core.piece.kind}, core.phrase.slot is Slot.POPULATION
    if _AND.search(gap):
        # A title's "eczema and psoriasis" lists what a review covers; "people with eczema and psoriasis" have both.
        is_one_group = passage.given or (is_population and _WITH.search(passage.text, 0, before.phrase.start))
        are_firm = kinds == {Kind.DRUG} or (Kind.DISEASE in kinds and kinds <= {Kind.DISEASE, Kind.SYMPTOM})
        starts_another_group = _WITH.search(gap)  # "children with asthma and adults with COPD"
        return _Join.AND if is_one_group and are_firm and not (is_list or starts_another_group) else _Join.OR
    is_vague = not _VAGUE.isdisjoint(kinds) or (is_population and Kind.DRUG in kinds)
    if passage.given and is_vague and "plus" not in gap:  # Trials word these in many ways.
        return _Join.OR if _LISTED.search(gap) else _Join.ASIDE
    if _BOTH.search(gap):
        return _Join.AND
    if _LISTED.search(gap):
        return _Join.OR
    return _Join.AND if is_population and not passage.given and words(gap) else _Join.ASIDE


def _joins_cores(either: re.Match[str]) -> bool:
    """In "asthma with mild or moderate anaemia", the "or" joins the qualifiers."""
    sides = {american((word or "").lower()) for word in (either[1], either[3])}
    return either[2].lower() != "or" or not sides <= QUALIFIERS - PEOPLE

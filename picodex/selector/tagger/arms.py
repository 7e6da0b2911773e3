"""From the tagger's beliefs to a trial's arms: which phrases name the same arm, its role and its size."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from picodex.annotations import ArmRole
from picodex.selector.settings import WORD_CLASSES
from picodex.selector.text.numbers import Number, number_at, numbers_among
from picodex.selector.text.passages import Document
from picodex.selector.text.tokens import CONTENT, Floats, Tokens, stem_checksum

MOST_ARMS = 6
ROLES = tuple(ArmRole)
ARM_CLASSES = [WORD_CLASSES.index("tested_arm"), WORD_CLASSES.index("comparator_arm")]
SIZE_CLASSES = [WORD_CLASSES.index("tested_size"), WORD_CLASSES.index("comparator_size")]
BELIEVED_SIZE = 0.4

_FAINTEST_WORD = 0.2
_FIRST_ARM = (0.2, 0.33)  # For each role, the strength that its first arm needs.
_WORTH_OF_A_WORD, _COST_OF_A_SHORT_FORM = 0.05, 0.35
_FURTHER_ARM = 0.55  # The strength that a second arm of one role needs.
_DOUBTFUL_ROLE = 0.2  # The share of belief at which an arm may fill a role that no other has.
_MOST_PHRASES = 60
_FARTHEST_SIZE = 8  # Tokens between an arm and its size.
_SEPARATORS = frozenset(("versus", "vs", "or", "compared", "than", ",", ";", ":", "(", ")", "[", "]"))
_BRACKETED = re.compile(
    r"(?:group |arm )?[(\[] (?:[^()\[\]=]*?[,;] )??"
    r"(?:[nN] = (?=\d)|(?=[\d,]+ (?:patients|participants|subjects|women|men|children|infants) [,;)\]]))"
)
_ABSENT = frozenset(("no", "without", "non"))
_ENDINGS = frozenset(("controlled", "treated"))
_CONTROL, _GROUP = stem_checksum("control"), stem_checksum("group")
_EMPTY_STEMS = frozenset(map(stem_checksum, ("group", "arm", "condition", "patient", "subject")))
_BARE_STEMS = frozenset(map(stem_checksum, ("control", "intervention", "experimental", "study", "treatment", "test")))

Terms = frozenset[int | str]  # The stems of some words, and the concepts that they name.


class Phrase(NamedTuple):
    first: int
    last: int  # The token after it.
    beliefs: tuple[float, float]  # For each role.


@dataclass(slots=True)
class TaggedArm:
    phrases: list[Phrase]
    terms: Terms
    role: int = 0  # Its place in ROLES.
    size: Number | None = None
    names: list[Phrase] = field(init=False)  # The phrases that could stand for it.
    name: Phrase = field(init=False)  # The phrase that names it best.

    def __post_init__(self) -> None:
        self.role, self.names = int(self.share(1) > 0.5), list(self.phrases)

    @property
    def strength(self) -> float:
        return min(max(sum(phrase.beliefs) for phrase in self.phrases), 1)

    @property
    def evidence(self) -> float:
        return sum(sum(phrase.beliefs) ** 2 for phrase in self.phrases)

    @property
    def is_bare(self) -> bool:
        """A name such as "the control group" says nothing of what was given."""
        return all(term in _BARE_STEMS for term in self.terms if isinstance(term, int))

    def share(self, role: int) -> float:
        return sum(p.beliefs[role] for p in self.phrases) / sum(sum(p.beliefs) for p in self.phrases)


def find_arms(document: Document, beliefs: Floats) -> list[TaggedArm]:
    """Tested arms first. `beliefs` is (tokens, word classes)."""
    tokens, named = document.tokens, dict[Terms, list[Phrase]]()
    content, stems = tokens.shapes[:, CONTENT].tolist(), tokens.stems.tolist()
    ends = zip(document.mention_lasts.tolist(), document.mentions, strict=True)
    concepts = {last - 1: mention.concept for last, mention in ends if not mention.nested}
    for phrase in _phrases(tokens, content, beliefs[:, ARM_CLASSES]):
        named.setdefault(_terms(tokens.words, stems, content, concepts, phrase), []).append(phrase)
    wordings = sorted((TaggedArm(own, terms) for terms, own in named.items()), key=lambda a: (a.is_bare, -a.evidence))
    arms: list[TaggedArm] = []
    for wording in wordings:
        in_role = [arm for arm in arms if arm.role == wording.role]
        if same := next((arm for arm in in_role if _is_same(document, arm, wording)), None):
            same.phrases += wording.phrases
            same.names += [] if wording.is_bare else wording.names
        elif len(arms) < MOST_ARMS and wording.strength >= (_FURTHER_ARM if in_role else _FIRST_ARM[wording.role]):
            arms.append(wording)
    for arm in arms:
        arm.name = max(arm.names, key=lambda phrase: _merit(document, phrase))
    _fill_both_roles(arms)
    _add_sizes(arms, document, beliefs[:, SIZE_CLASSES])
    return sorted(arms, key=lambda arm: arm.role)


def _phrases(tokens: Tokens, content: list[int], roles: Floats) -> list[Phrase]:
    believed = np.flatnonzero(roles.sum(1) > _FAINTEST_WORD).tolist()
    sentence_starts, runs = set(tokens.sentence_bounds.tolist()), list[list[int]]()
    for place in believed:
        if tokens.words[place].lower() in _SEPARATORS or tokens.words[place : place + 2] == ["with", "no"]:
            continue
        if runs and runs[-1][-1] == place - 1 and place not in sentence_starts:
            runs[-1].append(place)
        elif len(runs) < _MOST_PHRASES:
            runs.append([place])
    phrases = []
    for run in runs:
        if kept := [at for at in run if content[at] or tokens.words[at].lower() in _ABSENT]:
            first, last = kept[0], kept[-1] + 1
            # Numbers and single letters at either end belong to a name such as "5-fluorouracil" or "vitamin A".
            while last <= run[-1] and tokens.words[last].isalnum() and not tokens.words[last].islower():
                last += 1
            while _is_hyphen(tokens, first - 1):
                first -= 2
            while _is_hyphen(tokens, last) and tokens.words[last + 1].lower() not in _ENDINGS:
                last += 2
            tested, compared = (sum(roles.item(at, role) for at in kept) / len(kept) for role in range(len(ROLES)))
            phrases.append(Phrase(first, last, (tested, compared)))
    # The labels mark "the control group" only where it has no better name, so the tagger is unsure of it.
    for place in np.flatnonzero((tokens.stems[:-1] == _CONTROL) & (tokens.stems[1:] == _GROUP))[:1].tolist():
        phrases.append(Phrase(place, place + 2, (0, _FIRST_ARM[1])))
    return phrases


def _is_hyphen(tokens: Tokens, at: int) -> bool:
    """Whether this token joins two words."""
    if not (0 < at < len(tokens) - 1 and tokens.words[at] in "-‐"):
        return False
    return bool(tokens.ends[at - 1] == tokens.starts[at] and tokens.ends[at] == tokens.starts[at + 1])


def _terms(words: list[str], stems: list[int], content: list[int], concepts: dict[int, str], phrase: Phrase) -> Terms:
    places = range(phrase.first, phrase.last)
    own = (stems[at] for at in places if content[at] or words[at].lower() in _ABSENT)
    return Terms([*own, *(concepts[at] for at in places if at in concepts)]) - _EMPTY_STEMS


def _merit(document: Document, phrase: Phrase) -> float:
    """A full name tells a reader more than a part of it or an abbreviation."""
    length = phrase.last - phrase.first
    is_short_form = length <= 3 and any(word.isupper() for word in document.tokens.words[phrase.first : phrase.last])
    return sum(phrase.beliefs) + _WORTH_OF_A_WORD * min(length, 6) - _COST_OF_A_SHORT_FORM * is_short_form


def _is_same(document: Document, arm: TaggedArm, other: TaggedArm) -> bool:
    """One name holds the other, or both name the same concepts, or one is the other's short form."""
    stems, other_stems = ({term for term in own.terms if isinstance(term, int)} for own in (arm, other))
    if other.is_bare or arm.terms <= other.terms or other.terms <= arm.terms:
        return True
    if stems < other_stems or other_stems < stems:
        return True
    concepts, other_concepts = ({term for term in own.terms if isinstance(term, str)} for own in (arm, other))
    if concepts and concepts == other_concepts:
        return True
    words = document.tokens.words
    return any(
        (after.first == before.last + 1 and words[before.last] in "([") or _abbreviates(words, after, before)
        for one in arm.phrases
        for another in other.phrases
        for before, after in ((one, another), (another, one))
    )


def _abbreviates(words: list[str], short: Phrase, full: Phrase) -> bool:
    initials = "".join(word[0] for word in words[full.first : full.last] if word.isalpha()).upper()
    return short.last - short.first == 1 and len(words[short.first]) > 1 and words[short.first] in initials


def _fill_both_roles(arms: list[TaggedArm]) -> None:
    """Of two active treatments either may look tested, so the likelier one is made the comparator."""
    if len(arms) > 1 and len({arm.role for arm in arms}) == 1:
        missing = 1 - arms[0].role
        likeliest = max(arms, key=lambda arm: arm.share(missing))
        if likeliest.share(missing) >= _DOUBTFUL_ROLE:
            likeliest.role = missing


def _add_sizes(arms: list[TaggedArm], document: Document, beliefs: Floats) -> None:
    """An arm has a size only where the text gives it just one."""

    def distance(arm: TaggedArm, number: Number) -> int:
        return min(max(phrase.first - number.last, number.first - phrase.last) for phrase in arm.phrases)

    bracketed = {id(arm): _bracketed_sizes(arm, document.tokens) for arm in arms}
    claimed = {number for numbers in bracketed.values() for number in numbers}
    for role in range(len(ROLES)):
        if not (own := [arm for arm in arms if arm.role == role]):
            continue
        sizes: list[list[Number]] = [[] for _ in own]
        for number in numbers_among(document.tokens, beliefs[:, role] > BELIEVED_SIZE):
            if _is_of_a_result(document.tokens.words, number):
                continue
            gap, nearest = min((distance(arm, number), n) for n, arm in enumerate(own))
            if len(own) == 1 or gap <= _FARTHEST_SIZE:
                sizes[nearest].append(number)
        for arm, tagged in zip(own, sizes, strict=True):
            numbers = bracketed[id(arm)] or [number for number in tagged if number not in claimed]
            arm.size = numbers[0] if numbers and len({n.value for n in bracketed[id(arm)] or tagged}) == 1 else None


def _is_of_a_result(words: list[str], number: Number) -> bool:
    """Either number of "10/372" may count events, visits or those left at the end."""
    return "/" in (*words[number.first - 1 : number.first], *words[number.last : number.last + 1])


def _bracketed_sizes(arm: TaggedArm, tokens: Tokens) -> list[Number]:
    """As in "placebo (n = 58)", "placebo (5 mg, n = 58)" or "placebo (58 patients)"."""
    found = []
    for phrase in arm.phrases:
        if size := _BRACKETED.match(" ".join(tokens.words[phrase.last : phrase.last + 20])):
            found.append(number_at(tokens.words, phrase.last + size[0].count(" ")))
    return [number for number in found if number.value]

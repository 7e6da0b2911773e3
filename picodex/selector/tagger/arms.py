"""From the tagger's beliefs to a trial's arms: which phrases name the same arm, its role and its size."""

import re
from dataclasses import dataclass, field

import numpy as np

from picodex.annotations import ArmRole
from picodex.selector.settings import WORD_CLASSES
from picodex.selector.tagger.arm_phrases import Phrase, PhraseReader, Terms
from picodex.selector.text.numbers import Number, number_at, numbers_among
from picodex.selector.text.passages import Document
from picodex.selector.text.tokens import Floats, Tokens, stem_checksum

MOST_ARMS = 6
ROLES = tuple(ArmRole)
ARM_CLASSES = [WORD_CLASSES.index("tested_arm"), WORD_CLASSES.index("comparator_arm")]
SIZE_CLASSES = [WORD_CLASSES.index("tested_size"), WORD_CLASSES.index("comparator_size")]
BELIEVED_SIZE = 0.4

_FIRST_ARM = (0.2, 0.33)  # For each role, the strength that its first arm needs.
_FURTHER_ARM = 0.47  # The belief that a second arm of one role needs, in that role alone.
_NEARLY_AS_STRONG = 0.8  # Beside a faint first arm, this share of its strength is enough.
# The share of belief at which an arm, or words too faint for one, may fill a role that no other has.
_DOUBTFUL_ROLE = 0.08
_MISSING_ROLE = 2.0  # How much more the words count for a role that a randomised trial seems to lack.
_WORTH_OF_A_WORD, _MOST_WORDS, _COST_OF_A_SHORT_FORM = 0.05, 6, 0.35
_FARTHEST_SIZE = 8  # Tokens between an arm and its size.
_BRACKETED = re.compile(
    r"(?:group |arm )?[(\[] (?:[^()\[\]=]*?[,;] )??"
    r"(?:[nN] = (?=\d)|(?=[\d,]+ (?:patients|participants|subjects|women|men|children|infants) [,;)\]]))"
)
_SAID_OF = (  # For each role, the words after a number that give it to that role.
    re.compile(r"(?:[a-z]+ ){0,3}?(?:in|to|during) (?:the )?(?:intervention|experimental) "),
    re.compile(r"(?:[a-z]+ ){0,3}?(?:in|to|during) (?:the )?control "),
)
_BARE_STEMS = frozenset(map(stem_checksum, ("control", "intervention", "experimental", "study", "treatment", "test")))


@dataclass(slots=True)
class TaggedArm:
    phrases: list[Phrase]
    names: list[Phrase]  # The phrases that could stand for it, with abbreviations spelt out.
    terms: Terms
    size: Number | None = None
    role: int = field(init=False)  # Its place in ROLES.
    name: Phrase = field(init=False)  # The phrase that names it best.
    place: tuple[int, int] = field(init=False)  # The characters of its name and of any abbreviation defined for that.

    def __post_init__(self) -> None:
        self.role = int(self.share(1) > 0.5)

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


def find_arms(document: Document, beliefs: Floats, is_randomised: bool) -> list[TaggedArm]:
    """Tested arms first. `beliefs` is (tokens, word classes)."""
    reader, roles = PhraseReader(document), beliefs[:, ARM_CLASSES]
    # The labels mark "the control group" only where it has no better name, so the tagger is unsure of it.
    controls = [Phrase(first, first + 2, (0, _FIRST_ARM[1])) for first in reader.control_groups()[:1]]
    arms: list[TaggedArm] = []
    faint = []
    for wording in _wordings(reader, reader.phrases(roles) + controls):
        in_role = [arm for arm in arms if arm.role == wording.role]
        if same := next((arm for arm in in_role if _is_same(document, arm, wording)), None):
            same.phrases += wording.phrases
            same.names += [] if wording.is_bare else wording.names
        elif len(arms) < MOST_ARMS and _is_an_arm(wording, in_role):
            arms.append(wording)
        else:
            faint.append(wording)
    _fill_both_roles(arms)
    if is_randomised and len(arms) < MOST_ARMS and len({arm.role for arm in arms}) == 1:
        arms += _missing_arm(reader, roles, arms, faint)
    _add_names(arms, reader)
    _add_sizes(arms, document, beliefs[:, SIZE_CLASSES])
    return sorted(arms, key=lambda arm: arm.role)


def _is_an_arm(wording: TaggedArm, in_role: list[TaggedArm]) -> bool:
    if not in_role:
        return wording.strength >= _FIRST_ARM[wording.role]
    needed = min(_FURTHER_ARM, _NEARLY_AS_STRONG * max(arm.strength for arm in in_role))
    return wording.strength * wording.share(wording.role) >= needed


def _wordings(reader: PhraseReader, phrases: list[Phrase]) -> list[TaggedArm]:
    """Phrases with the same terms are pooled, and so are an abbreviation and its long form. The best come first."""
    pooled: dict[Terms, tuple[list[Phrase], list[Phrase]]] = {}
    for phrase in phrases:
        name = reader.spelt_out(phrase)
        own, names = pooled.setdefault(reader.terms(name), ([], []))
        own.append(phrase)
        names.append(name)
    wordings = (TaggedArm(own, names, terms) for terms, (own, names) in pooled.items())
    return sorted(wordings, key=lambda arm: (arm.is_bare, -arm.evidence))


def _missing_arm(reader: PhraseReader, roles: Floats, arms: list[TaggedArm], faint: list[TaggedArm]) -> list[TaggedArm]:
    """A randomised trial has both roles, so fainter words will do for the one that it lacks."""
    missing = 1 - arms[0].role

    def new(wordings: list[TaggedArm]) -> list[TaggedArm]:
        return [w for w in wordings if w.is_bare or not any(_is_same(reader.document, arm, w) for arm in arms)]

    found = new([wording for wording in faint if wording.share(missing) >= _DOUBTFUL_ROLE])
    if not found:
        unclaimed = np.zeros_like(roles)
        unclaimed[:, missing] = _MISSING_ROLE * roles[:, missing]
        for phrase in (phrase for arm in arms for phrase in arm.phrases):
            unclaimed[phrase.first : phrase.last] = 0
        found = new(_wordings(reader, reader.phrases(unclaimed)))
    if not found:
        return []
    likeliest = max(found, key=lambda wording: sum(phrase.beliefs[missing] for phrase in wording.phrases))
    likeliest.role = missing
    return [likeliest]


def _add_names(arms: list[TaggedArm], reader: PhraseReader) -> None:
    """A name should tell its arm from the others. Beside "late surgery", "early surgery" does and "surgery" not."""
    ranked = [sorted(arm.names, key=lambda phrase: -_merit(reader, phrase, arm.role)) for arm in arms]
    for arm, names in zip(arms, ranked, strict=True):
        arm.name = names[0]
    for arm, names in zip(arms, ranked, strict=True):
        others = [reader.stems(other.name) for other in arms if other.role != arm.role]
        arm.name = next((name for name in names if not any(reader.stems(name) <= other for other in others)), arm.name)
        arm.place = reader.place_with_short_form(arm.name)


def _merit(reader: PhraseReader, phrase: Phrase, role: int) -> float:
    """A full name tells a reader more than a part of it or an abbreviation."""
    words = reader.document.tokens.words[phrase.first : phrase.last]
    is_short_form = len(words) <= 3 and any(map(str.isupper, words))
    length = min(len(words), _MOST_WORDS) + min(len(reader.stems(phrase)), _MOST_WORDS)  # Content words count twice.
    return phrase.beliefs[role] + _WORTH_OF_A_WORD * length - _COST_OF_A_SHORT_FORM * is_short_form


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
            if _is_of_a_result(document.tokens.words, number) or _is_said_of(1 - role, document.tokens.words, number):
                continue
            gap, nearest = min((distance(arm, number), n) for n, arm in enumerate(own))
            if len(own) == 1 or gap <= _FARTHEST_SIZE:
                sizes[nearest].append(number)
        for arm, tagged in zip(own, sizes, strict=True):
            numbers = bracketed[id(arm)] or [number for number in tagged if number not in claimed]
            arm.size = numbers[0] if numbers and len({n.value for n in bracketed[id(arm)] or tagged}) == 1 else None


def _is_said_of(role: int, words: list[str], number: Number) -> bool:
    return bool(_SAID_OF[role].match(" ".join(words[number.last : number.last + 8])))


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

"""Sex, age range and sample size as fields. Filters drop records by them, so a doubtful one is left unknown."""

import re
from collections.abc import Iterator

import numpy as np

from picodex.annotations import Design, Sex, Traits
from picodex.records import Record
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import WORD_CLASSES
from picodex.selector.text.tokens import NUMERAL, SHAPES
from picodex.selector.text.wordlists import NUMBERS, WORD_LISTS
from picodex.selector.traits.design import study_design

Ages = tuple[float | None, float | None]

_POPULATION, _SEX, _AGE, _STATED_AGE, _SIZE, _ENROLLED = map(
    WORD_CLASSES.index, ("population", "sex", "age", "stated_age", "sample_size", "enrolled")
)
_SEX_WORD, _AGE_GROUP, *_, _NUMBER_WORD = range(SHAPES - len(WORD_LISTS), SHAPES)

_SEXES = {
    **dict.fromkeys(("woman", "women", "female", "females", "girl", "girls"), Sex.FEMALE),
    **dict.fromkeys(("men", "male", "males", "boy", "boys"), Sex.MALE),
}
_SHARE_BEFORE = re.compile(
    r"(?:%\W{0,3}(?:\w+ ){0,4}|\b(?:were|was|are|mostly|mainly|predominantly|including|whom|majority) (?:\w+ )?"
    r"|[(\[;][^()]{0,25}|(?:patients|subjects|participants|adults|children|volunteers)[,:] (?:\w+ ){1,2})$"
)
_SHARE_AFTER = re.compile(r"\W{0,3}(?:sex|gender|\d+(?:\.\d)?\s?%|n ?=)")

_PER_ARM = re.compile(
    r"(?:[ -][\w-]+){0,4} (?:(?:in|to|for) each|each\b|per (?:group|arm)|in the [\w -]{1,30} (?:group|arm)\b)"
)
_PARTED_NUMBER = re.compile(r"\d{1,3} \d{3}|\d , \d{3}")

_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_UNIT = r"[\s-]{0,3}(years?|yrs?|y|months?|mo|weeks?|days?)\b"
_NUMBER = r"(?<![\d.])(\d{1,3}(?:\.\d)?)(?!\d)"
_RANGE = re.compile(rf"{_NUMBER}(?:{_UNIT})?\s?(?:-?\s?to|and|through|-|–|—)\s?[<≤]?\s?{_NUMBER}{_UNIT}", re.I)
_FROM = r"≥|⩾|>\s?(?:or|/)?\s?=?|over(?: the age of)?|above|older than|at least|more than|greater than"
_UP_TO = r"≤|⩽|<\s?(?:or|/)?\s?=?|under(?: the age of)?|below|younger than|less than|up to"
_DURATION = re.compile(rf"{_NUMBER}(?P<plus>\+)?{_UNIT}", re.I)
_BOUND = re.compile(
    rf"(?:(?P<from>{_FROM})|(?P<to>{_UP_TO}))?\s?{_DURATION.pattern}(?: of age| old)?"
    r"(?: (?:or|and) (?:(?P<older>older|over|above|more)|(?P<younger>younger|under|less|below)))?",
    re.I,
)
_AGE_BEFORE = re.compile(r"\b(?:age[ds]?|older|younger)\b[^.;]{0,24}$|\b(?:age[ds]?)\b[^;a-z]{0,30}range\W{1,3}$", re.I)
_AGE_AFTER = re.compile(r"older|younger|of age|[ -]olds?\b", re.I)
_NOT_A_LIMIT = re.compile(
    r"gestation|postmenstrual|onset|IQR|quartile|\bCI\b|followed|follow-up|\bat\W+(?:\w+\W+)?$|\bfor\W+$", re.I
)
_GROUPS: dict[str, Ages] = {  # Generous, so that no trial falls outside its group.
    **dict.fromkeys(("newborns", "neonates", "infants", "babies", "toddlers"), (None, 4)),
    **dict.fromkeys(("children", "schoolchildren", "preschoolers", "pediatric", "paediatric"), (None, 21)),
    **dict.fromkeys(("adolescents", "teenagers", "youth"), (None, 25)),
    **dict.fromkeys(("young", "younger"), (None, None)),
    **dict.fromkeys(("adults", "adult"), (15, None)),
    **dict.fromkeys(("elderly", "geriatric", "octogenarians"), (50, None)),
}
_OTHER_GENERATION = re.compile(
    r"parent|mother|father|matern|pregnan|caregiver|carer|famil|wom[ae]n|nurses|teacher", re.I
)


def find_traits(record: Record, clues: DocumentFeatures, chances: dict[Design, float]) -> Traits:
    """What a registry states in fields of its own is taken as it is."""
    design = study_design(record, chances)
    if registration := record.registration:
        sex = {"all": Sex.BOTH, "female": Sex.FEMALE, "male": Sex.MALE}.get(registration.sex.lower())
        return Traits(design, sex, registration.min_age, registration.max_age, registration.enrollment)
    if design in (Design.REVIEW, Design.SYSTEMATIC_REVIEW, Design.PRECLINICAL):
        return Traits(design)
    return Traits(design, _sex(clues), *_ages(clues), _sample_size(clues))


def _sex(clues: DocumentFeatures) -> Sex | None:
    """One sex alone only where the other is never named, and this one is never given as a share."""
    text, tokens = clues.document.text, clues.document.tokens
    named, enrolled, shared = set(), set(), False
    for place in np.flatnonzero(tokens.shapes[:, _SEX_WORD]).tolist():
        if sex := _SEXES.get(tokens.words[place].lower()):
            named.add(sex)
            if not clues.negated[place] and max(clues.beliefs[place, _SEX], clues.beliefs[place, _POPULATION]) > 0.5:
                enrolled.add(sex)
            start, end = tokens.starts[place], tokens.ends[place]
            shared |= bool(_SHARE_BEFORE.search(text, max(start - 45, 0), start) or _SHARE_AFTER.match(text, end))
    if len(enrolled) == 2:
        return Sex.BOTH
    return enrolled.pop() if enrolled and enrolled == named and not shared else None


def _ages(clues: DocumentFeatures) -> Ages:
    """The widest range that the text gives, since it may give one for each group."""
    ranges = list(_stated_ages(clues)) or list(_age_groups(clues))
    lows, highs = [low for low, _ in ranges], [high for _, high in ranges]
    low = None if None in lows else min((age for age in lows if age is not None), default=None)
    high = None if None in highs else max((age for age in highs if age is not None), default=None)
    return low, high


def _stated_ages(clues: DocumentFeatures) -> Iterator[Ages]:
    text, tokens = clues.document.text, clues.document.tokens
    believed = clues.beliefs.T[[_POPULATION, _AGE, _STATED_AGE]].max(0) > 0.35
    read_to = 0
    for place in np.flatnonzero(believed & ~clues.negated & (tokens.shapes[:, NUMERAL] > 0)).tolist():
        start = int(tokens.starts[place])
        if start < read_to:
            continue
        found = _RANGE.match(text, start)
        if not found and _DURATION.match(text, start):  # Most numbers have no unit, and seeking a bound is slow.
            bounds = _BOUND.finditer(text, max(start - 18, read_to), start + 45)
            found = next((bound for bound in bounds if bound.start(3) == start), None)
        if not found:
            continue
        before, read_to = text[max(start - 50, 0) : start], found.end()
        if not (_AGE_BEFORE.search(before) or _AGE_AFTER.search(text, start, read_to + 8)):
            continue
        if _NOT_A_LIMIT.search(before[-32:]) or "gestation" in text[read_to : read_to + 20]:
            continue
        if found.re is _RANGE:
            low, high = _years(found[1], found[2] or found[4]), _years(found[3], found[4])
            if low < high <= 120:
                yield low, high
        elif found["from"] or found["older"] or found["plus"]:
            yield _years(found[3], found[5]), None
        elif found["to"] or found["younger"]:
            yield None, _years(found[3], found[5])


def _years(number: str, unit: str) -> float:
    return round(float(number) * _YEARS_IN[unit[0].lower()], 4)


def _age_groups(clues: DocumentFeatures) -> Iterator[Ages]:
    """Where the title names an age group of participants, every group that the text names."""
    tokens = clues.document.tokens
    places = np.flatnonzero(tokens.shapes[:, _AGE_GROUP]).tolist()
    titled = any(
        place < tokens.title_length and tokens.words[place].lower() in _GROUPS and clues.beliefs[place, _AGE] > 0.3
        for place in places
    )
    if titled and not _OTHER_GENERATION.search(" ".join(tokens.words[: tokens.title_length])):
        yield from (_GROUPS[word] for place in places if (word := tokens.words[place].lower()) in _GROUPS)


def _sample_size(clues: DocumentFeatures) -> int | None:
    """The number that the tagger best believes to be the total, unless it may be one arm's."""
    text, tokens = clues.document.text, clues.document.tokens
    numeric = tokens.shapes[:, NUMERAL] | tokens.shapes[:, _NUMBER_WORD]
    beliefs = (clues.beliefs[:, _SIZE] + clues.beliefs[:, _ENROLLED]) / 2 * numeric
    best = int(beliefs.argmax())
    if beliefs[best] < 0.5:
        return None
    size, end = _number_at(tokens.words, best)
    if not size or _PER_ARM.match(text, tokens.ends[end - 1]):
        return None
    rivals = np.flatnonzero(beliefs > 0.5 * beliefs[best]).tolist()
    if any(_number_at(tokens.words, place)[0] > size for place in rivals):
        return None
    # "36 were given the drug and 37 placebo"
    sentence_end = tokens.sentence_bounds[np.searchsorted(tokens.sentence_bounds, best, side="right")]
    others = [place for place in range(end, sentence_end - 1) if numeric[place]]
    after_and = (_number_at(tokens.words, place)[0] for place in others if tokens.words[place - 1] == "and")
    return None if any(0.8 * size <= other <= 1.25 * size for other in after_and) else size


def _number_at(words: list[str], place: int) -> tuple[int, int]:
    """The whole number that this token is part of, in digits or words, and the token after it; 0 if it is none."""

    def is_part(at: int) -> bool:
        return 0 <= at < len(words) and words[at].lower() in NUMBERS

    def joins(at: int) -> bool:
        if not (is_part(at - 1) and is_part(at + 1)):
            return False
        return words[at] in "-‐" or (words[at] == "and" and NUMBERS[words[at - 1].lower()] >= 100)

    if not is_part(place):
        return _digits_at(words, place)
    first = place
    while place - first < 10 and (is_part(first - 1) or joins(first - 1)):
        first -= 1
    thousands = rest = 0
    end = first
    while end < first + 12 and (is_part(end) or joins(end)):
        value = NUMBERS.get(words[end].lower(), 0)
        if value == 1000:
            thousands, rest = (rest or 1) * value, 0
        else:
            rest = (rest or 1) * value if value == 100 else rest + value
        end += 1
    return thousands + rest, end


def _digits_at(words: list[str], place: int) -> tuple[int, int]:
    """Journals and exports also part thousands as "12 345" and "12, 345"."""
    for first, end in ((place - 2, place + 1), (place - 1, place + 1), (place, place + 3), (place, place + 2)):
        if first >= 0 and end <= len(words) and _PARTED_NUMBER.fullmatch(" ".join(words[first:end])):
            return int(words[first] + words[end - 1]), end
    digits = words[place].replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 9 else 0, place + 1

"""The participants' ages, as far as the text gives them. Filters drop records by them, so doubt leaves them unknown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import SENTENCE_CLASSES, WORD_CLASSES
from picodex.selector.text.tokens import NUMERAL
from picodex.selector.text.wordlists import AGE_GROUPS, NUMBERS

_POPULATION, _AGE, _STATED_AGE = map(WORD_CLASSES.index, ("population", "age", "stated_age"))
_BACKGROUND, _RESULT, _CONCLUSION = map(SENTENCE_CLASSES.index, ("background", "headed_result", "headed_conclusion"))
_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_UNIT = r"[\s-]{0,3}(years?|yrs?|y|months?|mo|weeks?|days?)\b"
_NUMBER = r"(?<![\d.])(\d{1,3}(?:\.\d)?)(?!\d)"
_TO = r"\s?(?:-?\s?to|and|through|-|–|—)\s?(?:[<≤]|younger than|less than|under)?\s?"
_RANGE = re.compile(rf"{_NUMBER}(?:{_UNIT})?{_TO}{_NUMBER}{_UNIT}", re.I)
# Ages are often given without "years", where the words before them leave no doubt.
_NO_UNIT = r"\b(?![\s-]{0,3}(?:y|mo|w|d|h)[a-z]{0,5}\b(?<!were)(?<!with)(?<!who)(?<!was)|[.,]\d|\s?[%±])"
_BARE_RANGE = re.compile(rf"\b(?:aged|ages)(?: of| between| from)? ((\d\d?){_TO}(\d\d?)){_NO_UNIT}")
_COUNT = rf"({'|'.join(NUMBERS)}|\d\d?)"
_SPELT_RANGE = re.compile(rf"\b(?:aged|ages)(?: of| between| from)? ({_COUNT}(?:{_UNIT})? (?:to|and) {_COUNT}{_UNIT})")
_YOUNGER_THAN = re.compile(rf"[Cc]hildren (?:aged )?(under[ -]{_COUNT}(?:[ -]years)?){_NO_UNIT}")
_FROM = r"≥|⩾|>\s?(?:or|/)?\s?=?|over(?: the age of)?|above|older than|at least|more than|greater than"
_UP_TO = r"≤|⩽|<\s?(?:or|/)?\s?=?|under(?: the age of)?|below|younger than|less than|up to"
_DURATION = re.compile(rf"{_NUMBER}(?P<plus>\+)?{_UNIT}", re.I)
_BOUND = re.compile(
    rf"(?:(?P<from>{_FROM})|(?P<to>{_UP_TO}))?\s?{_DURATION.pattern}(?: of age| old)?"
    r"(?: (?:or|and) (?:(?P<older>older|over|above|more)|(?P<younger>younger|under|less|below)))?",
    re.I,
)
_AGE_BEFORE = re.compile(r"\b(?:age[ds]?|older|younger)\b[^.;]{0,24}$|\b(?:age[ds]?)\b[^;a-z]{0,30}range\W{1,3}$", re.I)
_PEOPLE_BEFORE = re.compile(r"\b(?:adults|adolescents|children|infants|women|men|girls|boys) \((?:[^()]{0,20}, )?$")
_AGE_AFTER = re.compile(r"older|younger|of age|[ -]olds?\b", re.I)
_NOT_A_LIMIT = re.compile(
    r"gestation|postmenstrual|onset|IQR|quartile|\bCI\b|followed|follow-up|\bat\W+(?:\w+\W+)?$|\bfor\W+$", re.I
)
_ENROLMENT = re.compile(r"enrol|recruit|includ|random|eligib|participated|total of|\brange", re.I)
# The children of "mothers of infants aged ...", who may or may not be those studied.
_THEIR_CHILDREN = re.compile(
    r"\b(?:mothers|fathers|parents|caregivers|carers|adults|women)(?: of| with|,? who ha[dv]e?) "
    r"(?:(?:\w+ )?(?:infants|children|babies|adolescents)\b[^.;]{0,20})?$",
    re.I,
)
_PARENTS = re.compile(r"\b(?:mothers|fathers|parents|caregivers|carers|maternal)\b[^.;]{0,20}$", re.I)
_CHILDREN = re.compile(r"\b(?:infant|child|newborn|neonat|babies)", re.I)
# What each word means in years. The age filter's groups start and end at the same ages.
_GROUPS: dict[str, tuple[int | None, int | None]] = {
    **dict.fromkeys(("newborn", "newborns", "neonates", "infant", "infants", "babies"), (None, 2)),
    **dict.fromkeys(("toddlers", "preschoolers", "preschool"), (None, 6)),
    **dict.fromkeys(("child", "children", "schoolchildren", "pediatric", "paediatric"), (None, 18)),
    **dict.fromkeys(("adolescent", "adolescents", "teenagers", "teens"), (10, 18)),
    **dict.fromkeys(("youth", "youths"), (None, 25)),
    **dict.fromkeys(("adults", "adult"), (18, None)),
    **dict.fromkeys(("elderly", "elders", "geriatric", "seniors", "octogenarians"), (60, None)),
}
_OTHER_GENERATION = re.compile(
    r"parent|mother|father|matern|pregnan|caregiver|carer|famil|wom[ae]n|nurses|teacher|physicians|survivors", re.I
)


class Ages(NamedTuple):
    """In years, with the characters that state them."""

    low: float | None
    high: float | None
    start: int
    end: int


def find_ages(features: DocumentFeatures) -> Ages | None:
    """The widest range that the text gives, since it may give one for each group."""
    ranges = list(_stated_ages(features)) or list(_plainly_worded_ages(features.document.text))
    ranges = [own for own in ranges if _is_of_all(features, own)]
    if any(_is_of_relatives(features, own) for own in ranges):
        return None
    ranges = ranges or list(_age_groups(features))
    if not ranges:
        return None
    lows, highs = [own.low for own in ranges if own.low is not None], [own.high for own in ranges if own.high]
    low, high = min(lows) if len(lows) == len(ranges) else None, max(highs) if len(highs) == len(ranges) else None
    if low is None and high is None:
        return None
    if whole := next((own for own in ranges if (own.low, own.high) == (low, high)), None):
        return whole
    lowest = next((own for own in ranges if low is not None and own.low == low), None)
    highest = next((own for own in ranges if high is not None and own.high == high), None)
    bounding = list(filter(None, (lowest, highest)))
    return Ages(low, high, min(own.start for own in bounding), max(own.end for own in bounding))


def _stated_ages(features: DocumentFeatures) -> Iterator[Ages]:
    text, tokens = features.document.text, features.document.tokens
    believed = features.beliefs.T[[_POPULATION, _AGE, _STATED_AGE]].max(0) > 0.35
    read_to = 0
    for place in np.flatnonzero(believed & ~features.negated & (tokens.shapes[:, NUMERAL] > 0)).tolist():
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
        is_of_people = found.re is _RANGE and found[4][0] == "y" and _PEOPLE_BEFORE.search(before)
        if not (is_of_people or _AGE_BEFORE.search(before) or _AGE_AFTER.search(text, start, read_to + 8)):
            continue
        if _NOT_A_LIMIT.search(before[-32:]) or "gestation" in text[read_to : read_to + 20]:
            continue
        if found.re is _RANGE:
            low, high = _years(found[1], found[2] or found[4]), _years(found[3], found[4])
            if low < high <= 120:
                yield Ages(low, high, *found.span())
        elif found["from"] or found["older"] or found["plus"]:
            yield Ages(_years(found[3], found[5]), None, _first_word(found), found.end())
        elif found["to"] or found["younger"]:
            yield Ages(None, _years(found[3], found[5]), _first_word(found), found.end())


def _plainly_worded_ages(text: str) -> Iterator[Ages]:
    """Ages that have no unit or no numerals, where the words before them leave no doubt."""
    if "age" in text:
        for found in _SPELT_RANGE.finditer(text):
            low, high = _years(found[2], found[3] or found[5]), _years(found[4], found[5])
            if low < high and not (found[2] + found[4]).isdecimal():
                yield Ages(low, high, *found.span(1))
        for found in _BARE_RANGE.finditer(text):
            if int(found[2]) < int(found[3]) and not _NOT_A_LIMIT.search(
                text[max(found.start() - 20, 0) : found.end()]
            ):
                yield Ages(float(found[2]), float(found[3]), *found.span(1))
    if " under" in text:
        for found in _YOUNGER_THAN.finditer(text):
            yield Ages(None, _years(found[2], "years"), *found.span(1))


def _is_of_all(features: DocumentFeatures, ages: Ages) -> bool:
    """Ages in the background are other people's, and those among the results are mostly a subgroup's."""
    tokens = features.document.tokens
    place = int(np.searchsorted(tokens.starts, ages.start))
    sentence = tokens.sentence_of(place)
    logits = features.tagged.sentences[sentence]
    if place < tokens.title_length or max(logits[[_BACKGROUND, _RESULT, _CONCLUSION]]) <= 0:
        return True
    start, end = tokens.place(*tokens.sentence_bounds[sentence : sentence + 2])
    is_range = ages.low is not None and ages.high is not None
    is_described = is_range and logits[_RESULT] > 0 and features.beliefs[place, _POPULATION] > 0.5
    return bool(is_described or _ENROLMENT.search(features.document.text, start, end))


def _is_of_relatives(features: DocumentFeatures, ages: Ages) -> bool:
    text, tokens = features.document.text, features.document.tokens
    before = text[max(ages.start - 60, 0) : ages.start]
    if ages.high is not None and ages.high <= 18:
        return bool(_THEIR_CHILDREN.search(before))
    return bool(_PARENTS.search(before) and _CHILDREN.search(" ".join(tokens.words[: tokens.title_length])))


def _years(number: str, unit: str) -> float:
    return round(float(NUMBERS.get(number) or number) * _YEARS_IN[unit[0].lower()], 4)


def _first_word(bound: re.Match[str]) -> int:
    return bound.end() - len(bound[0].lstrip())


def _age_groups(features: DocumentFeatures) -> Iterator[Ages]:
    """Where the participants are called by an age group, every group that the text names."""
    tokens, beliefs = features.document.tokens, features.beliefs
    places = [at for at in np.flatnonzero(tokens.listed(AGE_GROUPS)).tolist() if tokens.words[at].lower() in _GROUPS]
    if not any(beliefs[at, _AGE] > (0.3 if at < tokens.title_length else 0.5) for at in places):
        return
    participants = (*range(tokens.title_length), *np.flatnonzero(beliefs[:, _POPULATION] > 0.5).tolist())
    if not _OTHER_GENERATION.search(" ".join(tokens.words[at] for at in participants)):
        yield from (Ages(*_GROUPS[tokens.words[at].lower()], *tokens.place(at, at + 1)) for at in places)

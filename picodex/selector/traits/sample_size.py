"""The number randomised: not the number planned, screened or analysed, nor one arm's."""

import re

import numpy as np

from picodex.annotations import Fact
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.tagger.arms import BELIEVED_SIZE, SIZE_CLASSES
from picodex.selector.tagger.model import class_blend
from picodex.selector.text.numbers import Number, numbers_among
from picodex.selector.traits.randomised import CLUSTERS, find_number_randomised

_TOTAL = class_blend({"randomised": 0.7, "enrolled": 0.15, "sample_size": 0.15})[:, 0]
_FAINTEST, _BELIEVED = 0.05, 0.6
_RIVAL = 0.7  # Another number with this share of the belief leaves the total in doubt.
_SURE, _RIVAL_OF_THE_SURE = 0.92, 0.9  # Beside a sure total, a smaller number is mostly those who finished.
_FRACTION_BEFORE = re.compile(r"(?:\d/|\d (?:out )?of (?:the )?)$")
_PART_BEFORE, _PART_AFTER = re.compile(r"(?:[/≥≤<>]|\b\d{1,3} and )$"), re.compile(r" and \d+ (?!were)[a-z]")
_ENROLLED = re.compile(
    r"(?: (?!and )[a-z]+){0,2}? (?:were|had been) "
    r"(?:enrolled|recruited|accrued|randomi[sz]ed|randomly assigned)\b(?! to\b)"
)
_LONGEST_CLAUSE = 90
_PER_ARM = re.compile(r"(?:[ -][\w-]+){0,4} (?:(?:in|to|for) each|each\b|per (?:group|arm))")
_OTHER_BEFORE = re.compile(
    r"\b(?:(?:aim|plann?|intend|design|expect|hop|sought)\w* (?:was )?to (?:enrol|recruit|include|randomi|accrue)\w*"
    r"|screened|(?:planned|target(?:ed)?|intended|required|calculated|anticipated)"
    r"(?: (?:total|sample|size|accrual|enrol+ment|recruitment|number|of|was))*)"
    r"(?: (?:a total of|at least|up to|about|approximately))? $",
    re.I,
)
_OTHER_AFTER = re.compile(
    r"(?: (?!were|was)[a-z]+){0,3}? (?:(?:were|was|would be) (?:needed|required)"
    r"|(?:were |was )?(?:planned|screened|assessed for eligibility|approached))\b(?! and (?:random|enrol))"
)


def find_sample_size(features: DocumentFeatures) -> Fact | None:
    """Its value is in digits."""
    return find_number_randomised(features.document) or _likeliest_total(features)


def _likeliest_total(features: DocumentFeatures) -> Fact | None:
    """The number that the tagger best believes to be the total, or else the sum of the arms."""
    text, tokens = features.document.text, features.document.tokens
    beliefs = features.beliefs @ _TOTAL
    believed, misled = [], False
    for number in numbers_among(tokens, beliefs > _FAINTEST):
        start, end = tokens.place(number.first, number.last)
        if _OTHER_BEFORE.search(text, max(start - _LONGEST_CLAUSE, 0), start) or _OTHER_AFTER.match(text, end):
            misled = True
        elif not (_PER_ARM.match(text, end) or CLUSTERS.match(text, end) or _is_a_part(text, start, end)):
            believed.append((float(beliefs[number.first : number.last].max()), number))
    if misled:  # The tagger took a planned or screened number for the total, so the text's own word counts for more.
        numbers = numbers_among(tokens, tokens.numeric)
        believed += [(1.0, n) for n in numbers if _ENROLLED.match(text, tokens.place(n.first, n.last)[1])]
    belief, total = max(believed, default=(0.0, None))
    of_arms = _sum_of_arms(features)
    if not total or belief < _BELIEVED:
        return of_arms
    stated = Fact(*tokens.place(total.first, total.last), str(total.value))
    if of_arms and of_arms.value == stated.value:
        return stated
    if of_arms and int(of_arms.value) > total.value:
        if of_arms.start <= stated.start < of_arms.end:  # The tagger took an arm's size for the total.
            return of_arms
        if belief < _SURE:
            return None
    for other, number in believed:
        share = _RIVAL_OF_THE_SURE if belief >= _SURE and number.value < total.value else _RIVAL
        if number.value != total.value and other > share * belief:
            return None
    return stated


def _is_a_part(text: str, start: int, end: int) -> bool:
    """Of a fraction, a cut-off or a pair such as "821 and 835 patients"."""
    return bool(_PART_BEFORE.search(text, max(start - 8, 0), start) or _PART_AFTER.match(text, end))


def _sum_of_arms(features: DocumentFeatures) -> Fact | None:
    """From the first sentence that gives every arm's size."""
    text, tokens = features.document.text, features.document.tokens
    by_sentence: dict[int, list[Number]] = {}
    beliefs = features.beliefs[:, SIZE_CLASSES].sum(1)
    for number in numbers_among(tokens, np.asarray(beliefs > BELIEVED_SIZE)):
        by_sentence.setdefault(tokens.sentence_of(number.first), []).append(number)
    for sizes in by_sentence.values():
        start, end = tokens.place(sizes[0].first, sizes[-1].last)
        values = [size.value for size in sizes]
        if _FRACTION_BEFORE.search(text, max(start - 15, 0), start):  # A result counts only those analysed.
            return None
        if len(values) > 2 and max(values) in (sum(values) / 2, sum(values[1:3])):  # The total stands among its parts.
            return Fact(start, end, str(max(values)))
        if len(values) == max(len(features.arms), 2) or (len(values) > 2 and max(values) < 2.2 * min(values)):
            return Fact(start, end, str(sum(values)))
        if len(sizes) == 1 and len(features.arms) == 2 and (each := _PER_ARM.match(text, end)):
            return Fact(start, each.end(), str(2 * sizes[0].value))
    sizes = sorted((arm.size for arm in features.arms if arm.size), key=lambda size: size.first)
    if len(set(sizes)) == len(features.arms) == 2 and len({tokens.sentence_of(size.first) for size in sizes}) == 1:
        return Fact(*tokens.place(sizes[0].first, sizes[-1].last), str(sum(size.value for size in sizes)))
    return None

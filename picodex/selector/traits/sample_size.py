"""The number randomised: not the number planned, screened or analysed, nor one arm's."""

import re

import numpy as np

from picodex.annotations import Fact
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.tagger.arms import BELIEVED_SIZE, SIZE_CLASSES
from picodex.selector.tagger.model import class_blend
from picodex.selector.text.numbers import Number, numbers_among
from picodex.selector.text.passages import Document
from picodex.selector.text.tokens import Floats
from picodex.selector.text.wordlists import NUMBERS
from picodex.selector.traits.randomised import CLUSTERS, WHO, find_number_randomised

_TOTAL = class_blend({"randomised": 0.7, "enrolled": 0.15, "sample_size": 0.15})[:, 0]
_FAINTEST, _BELIEVED = 0.05, 0.6
_RIVAL = 0.7  # Another number with this share of the belief leaves the total in doubt.
_NO_RIVAL, _BELIEVED_ALONE = 0.3, 0.25  # A number needs less belief where no other has this share of it.
_HARDLY_OF_AN_ARM = 0.25
_SURE, _RIVAL_OF_THE_SURE = 0.92, 0.9  # Beside a sure total, a smaller number is mostly those who finished.
_FRACTION_BEFORE = re.compile(r"(?:\d/|\d(?: \([\d.·]+ ?%\))? (?:out )?of (?:the )?)$")
_PART_BEFORE, _PART_AFTER = re.compile(r"(?:[/≥≤<>]|\b\d{1,3} and )$"), re.compile(r" and \d+ (?!were)[a-z]")
_ENROLLED = re.compile(
    r"(?: (?!and )[a-z]+){0,2}? (?:were|had been) "
    r"(?:enrolled|recruited|accrued|randomi[sz]ed|randomly assigned)\b(?! to\b)"
)
_LONGEST_CLAUSE = 90
_PER_ARM = re.compile(r"(?:[ -][\w-]+){0,4} (?:(?:in|to|for) each|each\b|per (?:group|arm))")
_OTHER_BEFORE = re.compile(
    r"\b(?:(?:aim|plann?|intend|design|expect|hop|sought)\w* (?:was )?to (?:enrol|recruit|include|randomi|accrue)\w*"
    r"|each \w+ (?:enrolled|recruited|contributed)|screened"
    r"|(?:planned|target(?:ed)?|intended|required|calculated|anticipated)"
    r"(?: (?:total|sample|size|accrual|enrol+ment|recruitment|number|of|was))*)"
    r"(?: (?:a total of|at least|up to|about|approximately))? $",
    re.I,
)
_OTHER_AFTER = re.compile(
    r"(?: (?!were|was)[a-z]+){0,3}? (?:(?:were|was|would be) (?:needed|required)"
    r"|(?:were |was )?(?:planned|screened|assessed for eligibility|approached))\b(?! and (?:random|enrol))"
)
_THOSE_LEFT = re.compile(r"complet|analy[sz]|evalua[bt]|finish|available|follow-up|followed|per.protocol", re.I)
_ALLOCATED = re.compile(r"random|assigned|allocated|divided", re.I)
_TOOK_PART = re.compile(r"random|assigned|allocated|enrol|includ|recruit|enter|treated|studied")
_NOT_YET_IN = re.compile(r"referred|eligible|identified|invited|contacted")
_CLAUSE_END = re.compile(r"[.;,] | and | \d")
_POOL_BEFORE = re.compile(r"(?:\b(?:Of|Among|From|[Oo]ut of)|\d(?: \([\d.]+ ?%\))? of)(?: the| a total of)? $")
_GROUPS = re.compile(r"\b(two|three|four|five|six|[2-6])(?: (?!of )[a-z-]+){0,2} (?:groups|arms)\b", re.I)
_EACH_BEFORE = re.compile(
    r"\b(?:(?:groups|arms) of|each (?:group |arm )?(?:compris|consist|contain|includ)\w+(?: of)?) $"
)
_THREE_CHOICES = re.compile(r"(?:randomi[sz]ed|assigned|allocated)[^.;]{0,60}? to [^.;,]{1,80}, [^.;]{1,120}?\bor\b")
_MOST_UNEQUAL = 2.2
_A_COUNT, _FEWEST_IN_A_PAIR = 0.2, 4  # "Grade 1 and 2" is no pair of counts.
_HAS_A_VERB = re.compile(r"\b(?:was|were|included|enrolled|entered|completed|participated?|took part|started)\b")
_WENT_ON = re.compile(r"started|began|returned|continued|provided")
_MORE_PEOPLE = re.compile(rf"{WHO}| (?:with|to|from)\b")
_SAME_VERB = re.compile(r" (?:to|from) the\b")  # As in "30 were recruited to one group and 26 to the other".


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
    if not total:
        return of_arms
    stated = Fact(*tokens.place(total.first, total.last), str(total.value))
    is_alone = all(number.value == total.value or other < _NO_RIVAL * belief for other, number in believed)
    if belief < _BELIEVED:
        is_of_an_arm = features.beliefs[total.first, SIZE_CLASSES].sum() > _HARDLY_OF_AN_ARM
        return of_arms or (stated if is_alone and belief > _BELIEVED_ALONE and not is_of_an_arm else None)
    if of_arms and of_arms.value == stated.value:
        return stated
    if partner := _partner(features, beliefs, total):
        end = tokens.ends.item(partner.last - 1)
        are_people = _MORE_PEOPLE.match(text, end) and partner.value < _MOST_UNEQUAL * total.value
        return Fact(stated.start, end, str(total.value + partner.value)) if are_people else None
    if _is_a_pool(features.document, total, is_alone):
        return None
    if of_arms and int(of_arms.value) > total.value:
        if of_arms.start <= stated.start < of_arms.end:  # The tagger took an arm's size for the total.
            return of_arms
        if belief < _SURE:
            return None
    for other, number in believed:
        share = _RIVAL_OF_THE_SURE if belief >= _SURE and number.value < total.value else _RIVAL
        if number.value == total.value or other <= share * belief:
            continue
        if number.value > total.value or not _counts_those_left(_clause_after(features.document, number)):
            return None
    return stated


def _partner(features: DocumentFeatures, beliefs: Floats, number: Number) -> Number | None:
    """The second count of "30 men with gout and 26 women". In "30 were enrolled and 26 improved" there is none."""
    document, tokens = features.document, features.document.tokens
    counts = beliefs + features.beliefs[:, SIZE_CLASSES].sum(1) > _A_COUNT
    counts[: number.last] = counts[tokens.sentence_bounds[tokens.sentence_of(number.first) + 1] :] = False
    other = next(numbers_among(tokens, counts), None)
    if not other or other.value < _FEWEST_IN_A_PAIR or tokens.words[other.first - 1] != "and":
        return None
    between = document.text[slice(*tokens.place(number.last, other.first))]
    is_in_brackets = between.count("(") > between.count(")")
    clause = _clause_after(document, other)
    if is_in_brackets or _counts_those_left(clause) or _WENT_ON.search(clause):
        return None
    return other if _SAME_VERB.match(clause) or not _HAS_A_VERB.search(between) else None


def _clause_after(document: Document, number: Number) -> str:
    end = document.tokens.ends.item(number.last - 1)
    return _CLAUSE_END.split(document.text[end : end + _LONGEST_CLAUSE], maxsplit=1)[0]


def _counts_those_left(words: str) -> bool:
    return bool(_THOSE_LEFT.search(words)) and not _ALLOCATED.search(words)


def _is_a_pool(document: Document, number: Number, is_alone: bool) -> bool:
    """As in "Of 310 referred patients, 96 agreed", and not in "Of 96 patients enrolled, 80 improved"."""
    start = document.tokens.starts.item(number.first)
    is_divided = _POOL_BEFORE.search(document.text, max(start - 25, 0), start)
    if not is_divided or _TOOK_PART.search(clause := _clause_after(document, number)):
        return False
    return not is_alone or bool(_NOT_YET_IN.search(clause))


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
    groups = _number_of_groups(text) if by_sentence else None
    for sentence, sizes in by_sentence.items():
        start, end = tokens.place(sizes[0].first, sizes[-1].last)
        values = [size.value for size in sizes]
        starts = [tokens.starts.item(size.first) for size in sizes]
        if any(_FRACTION_BEFORE.search(text, max(at - 20, 0), at) for at in starts):  # Only those analysed.
            return None
        if _counts_those_left(text[slice(*tokens.place(*tokens.sentence_bounds[sentence : sentence + 2]))]):
            return None
        if len(values) > 2 and max(values) in (sum(values) / 2, sum(values[1:3])):  # The total stands among its parts.
            return Fact(start, end, str(max(values)))
        # One arm may be found under two names, so a size for each role is enough unless more groups are stated.
        roles = {features.beliefs[size.first, SIZE_CLASSES].argmax() for size in sizes}
        is_whole = len(values) > 2 or (len(roles) == 2 and groups in (None, 2))
        has_every_arm = len(values) == max(groups or len(features.arms), 2)
        if has_every_arm or (is_whole and max(values) < _MOST_UNEQUAL * min(values)):
            return Fact(start, end, str(sum(values)))
        if len(sizes) == 1:
            each = _PER_ARM.match(text, end)
            if each and (groups or (len(features.arms) == 2 and not _THREE_CHOICES.search(text))):
                return Fact(start, each.end(), str((groups or 2) * values[0]))
            if groups and (before := _EACH_BEFORE.search(text, max(start - 40, 0), start)):
                return Fact(before.start(), end, str(groups * values[0]))
    sizes = sorted((arm.size for arm in features.arms if arm.size), key=lambda size: size.first)
    if len(set(sizes)) == len(features.arms) == 2 and len({tokens.sentence_of(size.first) for size in sizes}) == 1:
        return Fact(*tokens.place(sizes[0].first, sizes[-1].last), str(sum(size.value for size in sizes)))
    return None


def _number_of_groups(text: str) -> int | None:
    """The first count only, since results often compare "the two groups" of several."""
    found = _GROUPS.search(text)
    return (NUMBERS.get(found[1].lower()) or int(found[1])) if found else None

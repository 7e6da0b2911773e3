"""The number that a text says in so many words was randomised. It outranks any number that the tagger believes in."""

import re
from collections.abc import Iterator

import numpy as np

from picodex.annotations import Fact
from picodex.selector.text.numbers import numbers_among
from picodex.selector.text.passages import Document
from picodex.selector.text.tokens import Flags

CLUSTERS = re.compile(
    r"(?: (?!in|at|from|of|with)[A-Za-z-]+){0,3}? (?:schools|practices|clinics|hospitals|cent(?:re|er)s|villages"
    r"|communities|clusters|wards|eyes|homes|houses|households|sites|classes|classrooms|units|teeth|lesions)\b"
)
_FEWEST, _MOST_UNEQUAL, _LONGEST_ALLOCATION = 6, 3.2, 300
_ALLOCATION = re.compile("random|assigned|allocated")
_PEOPLE = (
    r"(?:patient|participant|subject|wom[ae]n|m[ae]n|child|children|adult|infant|neonate|adolescent|volunteer|smoker"
    r"|people|person|individual|student|outpatient|inpatient|mother|resident|case|responder|nurse|male|female)s?"
)
_WHO = rf"(?: (?!of |to |and |or |(?:year|month|week|day|hour|group)s?\b)[A-Za-z][\w-]*){{0,3}}? {_PEOPLE}\b"
_SHARE = r"(?: \([\d.·]+ ?%\))?"
_ASSIGNED = r"(?:randomi[sz]ed|randomly (?:assigned|allocated|divided)|(?:assigned|allocated) (?:at random|randomly))"
_WERE_RANDOMISED = re.compile(
    rf"{_SHARE}(?:{_WHO}{_SHARE}(?: (?:with|who|aged|undergoing|from|at|in) (?:(?!were|\bof \d)[^,;.()]){{1,90}}?"
    rf"(?: \([^()]{{1,60}}\))?)?)? (?:(?:were|had been) (?:\w+ and )?(?:then |subsequently )?{_ASSIGNED}"
    r"|(?:consented and were|underwent) randomi[sz]\w+)"
)
_WE_RANDOMISED = re.compile(rf"\b(?:[Ww]e|and) {_ASSIGNED} (?:a total of )?$")
_IS_PEOPLE = re.compile(rf"{_WHO}| to\b")
_NOT_ALL_BEFORE = re.compile(
    r"(?:[\d/.=<>≥≤-]|[<>≥≤]=? |or= |\d (?:to|and) |\d(?: (?!were|was)[a-z]+){1,6} and "
    r"|\b(?:aged?|phase|type|stage|grade|day|week|further|other|another|planned) )$",
    re.I,
)
_WERE_ASSIGNED = re.compile(rf"(?:{_WHO})? were (?:assigned|allocated)\b")
# In "40 were randomised to A and 38 to B" each number is one arm's.
_NEXT_ARM = re.compile(
    rf"(?:,|;|,? and) (\d[\d,]*)(?:{_WHO}(?: with \d+ \w+)?)?{_SHARE}"
    r"(?: were (?:\w+ly )?\w+ed)? (?:to(?! \d+\b(?! ?[×x]))|the)\b"
)
_CHOICE = re.compile(
    r"\b(?:or|versus|vs|either|groups|arms|ratio|one of|\d:\d|to (?:two|three|four|treatment,))(?!\w)|\bn ?=", re.I
)
_EACH = re.compile(r" (?:in|to|into) each\b")
_TO = re.compile(r" (?:to|into|the)\b")


def find_number_randomised(document: Document) -> Fact | None:
    """Unknown where the text gives several such numbers that do not add up."""
    found = list(_statements(document))
    values = {int(fact.value) for fact in found}
    if len(values) == 1 or (values and 2 * max(values) == sum(values)):
        return max(found, key=lambda fact: int(fact.value))
    return None


def _statements(document: Document) -> Iterator[Fact]:
    text, tokens = document.text, document.tokens
    read_to = 0
    for number in numbers_among(tokens, _in_sentences_of_allocation(document)):
        start, end = tokens.place(number.first, number.last)
        before = text[max(start - 40, 0) : start]
        if start < read_to or number.value < _FEWEST or _NOT_ALL_BEFORE.search(before) or CLUSTERS.match(text, end):
            continue
        stated = _WERE_RANDOMISED.match(text, end) or (_WE_RANDOMISED.search(before) and _IS_PEOPLE.match(text, end))
        if not (verb := stated or _WERE_ASSIGNED.match(text, end)) or _EACH.match(text, verb.end()):
            continue
        sentence_end = int(tokens.ends[tokens.sentence_bounds[tokens.sentence_of(number.first) + 1] - 1])
        rest_end, read_to = min(sentence_end, verb.end() + _LONGEST_ALLOCATION), verb.end()
        others = list(_NEXT_ARM.finditer(text, verb.end(), rest_end))
        sizes = [number.value, *(int(other[1].replace(",", "")) for other in others)]
        has_choice = _CHOICE.search(text, verb.end(), others[0].start() if others else rest_end)
        if has_choice or not _TO.match(text, verb.end()):
            if stated:
                yield Fact(start, end, str(number.value))
        elif others and max(sizes) <= _MOST_UNEQUAL * min(sizes):
            read_to = others[-1].end()
            yield Fact(start, others[-1].end(1), str(sum(sizes)))


def _in_sentences_of_allocation(document: Document) -> Flags:
    tokens = document.tokens
    wanted = np.zeros(len(tokens), np.bool_)
    places = np.searchsorted(tokens.ends, [found.start() for found in _ALLOCATION.finditer(document.text)], "right")
    for sentence in {tokens.sentence_of(place) for place in places.tolist()}:
        wanted[slice(*tokens.sentence_bounds[sentence : sentence + 2])] = True
    return wanted

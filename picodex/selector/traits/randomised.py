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
WHO = rf"(?: (?!of |to |and |or |(?:year|month|week|day|hour|group)s?\b)[A-Za-z][\w-]*){{0,3}}? {_PEOPLE}\b"
_SHARE = r"(?: \([\d.·]+ ?%\))?"
_ASSIGNED = r"(?:randomi[sz]ed|randomly (?:assigned|allocated|divided)|(?:assigned|allocated) (?:at random|randomly))"
_THEN = r"(?:then |subsequently |finally |ultimately )?"
_WERE_RANDOMISED = re.compile(
    rf"{_SHARE}(?:{WHO}{_SHARE}(?: (?:with|who|aged|undergoing|from|at|in) (?:(?!were|\bof \d)[^,;.()]){{1,90}}?"
    rf"(?: \([^()]{{1,60}}\))?)?)? (?:(?:were|had been|being) (?:\w+ and )?{_THEN}{_ASSIGNED}"
    rf"|(?:were|met|gave|[a-z]+ed) (?:(?!and )[a-z]+ ){{0,5}}and were {_ASSIGNED}|(?:who )?underwent randomi[sz]\w+)"
)
# As in "of the 96 patients randomised" and "among 96 randomised patients".
_OF_THOSE = re.compile(r"\b(?:of|among)(?: the)? $", re.I)
_THOSE_RANDOMISED = re.compile(rf"{WHO}(?: who were)? {_ASSIGNED},| {_ASSIGNED}{WHO},")
# As in "patients (n = 96) were randomised" and "patients were randomised (n = 96)".
_IN_BRACKETS = re.compile(rf"(?P<verb>were {_ASSIGNED} )?\([nN]\s?=\s?$")
_BRACKETS_RANDOMISED = re.compile(rf"\) were {_THEN}{_ASSIGNED}(?! to each)")
_WE_RANDOMISED = re.compile(rf"\b(?:[Ww]e|and) {_ASSIGNED} (?:a total of )?$")
_IS_PEOPLE = re.compile(rf"{WHO}|(?= to\b)")
_NOT_ALL_BEFORE = re.compile(
    r"(?:[\d/.=<>≥≤-]|[<>≥≤](?:/?=)? |or= |\d (?:to|and) |\d(?: (?!were|was)[a-z]+){1,6} and "
    r"|\b(?:(?:jan|febr)uary|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber) "
    r"|\b(?:aged?|phase|type|stage|grade|day|week|further|other|another|planned) )$",
    re.I,
)
_WERE_ASSIGNED = re.compile(rf"(?:{WHO})? were (?:assigned|allocated)\b")
# In "40 were randomised to A and 38 to B" each number is one arm's.
_NEXT_ARM = re.compile(
    rf"(?:{WHO}(?: with \d+ \w+)?)?{_SHARE}(?: \([^()]{{1,30}}\))?"
    r"(?: were (?:\w+ly )?\w+ed)? (?:to(?! \d+\b(?! ?[×x]))|the)\b"
)
_BEFORE_NEXT_ARM = (", ", "; ", " and ", " while ", " whereas ")
_CHOICE = re.compile(
    r"\b(?:or|versus|vs|either|groups|arms|ratio|one of|\d:\d|to (?:two|three|four|treatment,))(?!\w)|\bn ?=", re.I
)
_ANOTHER_COUNT = re.compile(r"\b[nN]\s?=")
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
        (start, end), value = tokens.place(number.first, number.last), number.value
        if start < read_to or value < _FEWEST or CLUSTERS.match(text, end):
            continue
        before = text[max(start - 40, 0) : start]
        if _is_stated_in_passing(text, start, end):
            yield Fact(start, end, str(value))
            continue
        if _NOT_ALL_BEFORE.search(before):
            continue
        stated = _WERE_RANDOMISED.match(text, end) or (_WE_RANDOMISED.search(before) and _IS_PEOPLE.match(text, end))
        if not (verb := stated or _WERE_ASSIGNED.match(text, end)) or _EACH.match(text, verb.end()):
            continue
        sentence_end = int(tokens.ends[tokens.sentence_bounds[tokens.sentence_of(number.first) + 1] - 1])
        rest_end, read_to = min(sentence_end, verb.end() + _LONGEST_ALLOCATION), verb.end()
        others = list(_other_arms(document, verb.end(), rest_end))
        sizes = [value, *(int(other.value) for other in others)]
        has_choice = _CHOICE.search(text, verb.end(), others[0].start if others else rest_end)
        if has_choice or not _TO.match(text, verb.end()):
            if stated or (has_choice and before.endswith("of whom ")):
                yield Fact(start, end, str(value))
        elif others and max(sizes) <= _MOST_UNEQUAL * min(sizes):
            read_to = others[-1].end
            yield Fact(start, read_to, str(sum(sizes)))


def _other_arms(document: Document, after: int, before: int) -> Iterator[Fact]:
    text, tokens = document.text, document.tokens
    for number in numbers_among(tokens, (tokens.starts > after) & (tokens.starts < before)):
        start, end = tokens.place(number.first, number.last)
        if text.endswith(_BEFORE_NEXT_ARM, 0, start) and _NEXT_ARM.match(text, end):
            yield Fact(start, end, str(number.value))


def _is_stated_in_passing(text: str, start: int, end: int) -> bool:
    if _THOSE_RANDOMISED.match(text, end):
        return bool(_OF_THOSE.search(text, max(start - 10, 0), start))
    if not text.startswith(")", end) or not (opening := _IN_BRACKETS.search(text, max(start - 40, 0), start)):
        return False
    if not _BRACKETS_RANDOMISED.match(text, end):
        return bool(opening["verb"])
    sentence = text[max(start - _LONGEST_ALLOCATION, 0) : opening.start()].rpartition(". ")[2]
    return not _ANOTHER_COUNT.search(sentence)


def _in_sentences_of_allocation(document: Document) -> Flags:
    tokens = document.tokens
    wanted = np.zeros(len(tokens), np.bool_)
    places = np.searchsorted(tokens.ends, [found.start() for found in _ALLOCATION.finditer(document.text)], "right")
    for sentence in {tokens.sentence_of(place) for place in places.tolist()}:
        wanted[slice(*tokens.sentence_bounds[sentence : sentence + 2])] = True
    return wanted

"""Where a text says that the participants did not have something, or were left out for having it."""

import re

from picodex.selector.text.tokens import Flags, Tokens

# A scope runs to the end of its list of things: a verb, a preposition or a new group of people ends it.
_CLOSERS = (
    "who whom which that but with were was is are had has have will and in at to for from on by during after "
    "before versus vs compared than undergoing receiving received taking using treated aged underwent completed "
    "participated randomized randomised requiring presenting living scheduled admitted despite"
)
_ITEM = rf"(?:(?!\b(?:{'|'.join(_CLOSERS.split())})\b)[^.;:()\n]|\([^()\n]{{1,60}}\)(?= (?:or|nor)\b)){{1,120}}"
_PEOPLE = r"(?:patients|participants|subjects|persons|people|individuals|those|women|men|children|adults|infants|cases)"
_CLAUSE = r"(?:(?!, we\b)[^.;\n]|\.(?=\S))"

_AFTER_NO = r"(?:[nt]?\b|n(?=[a-z]{5}))"
# Apart, since a pattern that starts with fixed letters is sought many times faster.
_CUES = [
    re.compile(pattern)
    for pattern in (
        *("without", "Without", "exclu", "Exclu", "EXCLU", f"no{_AFTER_NO}", f"No{_AFTER_NO}"),
        *(r"free\b", "absence", "ne(?:gative for|ither|ver)", "eligible"),
    )
]
_AFTER_CUE = re.compile(
    rf"(?:(?<!with or )(?<!with and )(?<!with/)(?<!with and/or )without|no|free (?:of|from)|absence of|negative for"
    r"|neither|(?<=but )not|(?:not|never) (?:known to )?(?:have|had|having|diagnosed with|suffer(?:ing)? from))"
    rf"\s(?P<list>{_ITEM})"
    r"|non[-‐ ]{0,3}(?P<word>demented|depressed|diabetic|asthmatic|smok|obese|pregnant|hypertensive|atopic|epileptic)"
    rf"|(?:(?<=we )excluded|excluding|exclusions?(?: criteri(?:a|on))?(?: ?:| were| was| included))"
    rf"(?P<rest>{_CLAUSE}{{1,400}})"
    rf"|(?:excluded|ineligible|not eligible) (?:if|were|when)(?P<reason>{_CLAUSE}{{1,400}})",
    re.I,
)
_PASSIVE = re.compile(
    r"(?:were|was|are|is|be|been) (?:\w+ )?(?:excluded|ineligible|not eligible|exclusion criteri)(?! (?:if|when))", re.I
)
_LAST_GROUP = re.compile(
    rf".*(?<! and )(?<! or )(?P<group>\b{_PEOPLE} (?:with|who|having|taking|receiving)\b.*)", re.I | re.S
)
_FREE_OF = re.compile(rf"(?P<condition>\w+)[-‐]free (?:\w+ ){{0,2}}{_PEOPLE}", re.I)
_COUNTED = re.compile(r"(?:^|[,(] ?)[\w.% ]{0,12}?(?:\d+|some|several)(?: \([\d.% ]+\))?(?: \w+)? $", re.I)
_CLAUSE_START = re.compile(r".*(?:[.;\n]\s|\b(?:enrolled|included|recruited|randomi[sz]ed|but|whereas)\b)", re.S)


def negated(text: str, tokens: Tokens) -> Flags:
    """For each token, whether it is denied or excluded. "With or without" denies nothing."""
    scopes, read_to = [], 0
    for cue in sorted((cue for pattern in _CUES for cue in pattern.finditer(text)), key=re.Match.start):
        start = cue.start()
        if start >= read_to and not text[start - 1 : start].isalpha() and (found := _AFTER_CUE.match(text, start)):
            scopes.append(found.span(found.lastgroup or 0))
            read_to = found.end()
        if cue[0] in ("exclu", "eligible") and (verb := _PASSIVE.search(text, max(start - 25, 0), cue.end() + 14)):
            scopes.append(_subject(text, verb.start()))
        if cue[0] == "free" and (free := _FREE_OF.search(text, max(start - 30, 0), cue.end() + 40)):
            scopes.append(free.span("condition"))
    return tokens.coverage(scopes)


def _subject(text: str, verb: int) -> tuple[int, int]:
    """Who "were excluded": the last group of people that the clause names, or else the whole clause."""
    start = max(verb - 300, 0)
    if earlier := _CLAUSE_START.match(text, start, verb):
        start = earlier.end()
    if _COUNTED.search(text[start:verb]):  # "Of 300 patients with asthma, 20 were excluded" gives no criterion.
        return verb, verb
    group = _LAST_GROUP.match(text, start, verb)
    return group.span("group") if group else (start, verb)

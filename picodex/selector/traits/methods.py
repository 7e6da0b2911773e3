"""Blinding, cluster and crossover designs, and the length of follow-up, where the text states them."""

import re

from picodex.annotations import Fact
from picodex.selector.text.wordlists import NUMBERS
from picodex.selector.traits.sentences import Abstract

_BLINDING = re.compile(
    r"(?<!not )\b(?:(?P<level>single|double|triple)[\s‐-]{0,3}(?:blind|mask)(?:ed)?"
    r"|open[\s‐-]{0,3}label(?:l?ed)?|(?:un|non[‐-]?)(?:blind|mask)ed(?=,? (?:random|control|trial|study|parallel)))\b"
    r"(?P<stage>(?:[ ,]+[\w-]+)?[ ,]+(?:run[ -]in|lead[ -]in|extension|continuation|follow|wash[ -]?out))?",
    re.I,
)
_CLUSTER = re.compile(
    r"\b(?:cluster[\s,‐-]{0,3}(?:(?:controlled|crossover|cross-over),? )?(?:randomi[sz]\w+|RCT)"
    r"|group[‐-]randomi[sz]ed (?:controlled )?trial|randomi[sz]ed,? (?:controlled,? )?cluster|stepped[\s‐-]wedge)",
    re.I,
)
_CROSSOVER = re.compile(
    r"\bcross[\s‐-]{0,3}over\b(?=(?:[ ,]+(?!was|to|from|of|in|at|rate)[\w-]+){0,5}?[ ,]+"
    r"(?:trial|study|design|fashion|manner|comparison|experiment|investigation|protocol|RCT)\b"
    r"| to the (?:alternat|other|opposite)\w* (?:treatment|regimen|drug|diet))",
    re.I,
)
_COUNT = rf"(?:\d{{1,3}}(?:[.·]\d+)?|(?<![a-z]-)(?:{'|'.join(NUMBERS)}))"
_DURATION = (
    rf"(?<![\w.·])(?<!years and )(?<!year and )(?P<count>{_COUNT})[\s‐-]{{0,3}}(?P<unit>year|yr|month|week|day)s?\b"
)
_FOLLOW_UP = r"follow[\s‐-]{0,3}up"
_ABOUT = r"(?:(?:an? )?(?:median|mean|average|minimum|total) (?:of |period of |duration of )?|up to |at least )?"
_FOLLOWED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:(?:median|mean|average) )?(?:(?:duration|length) of )?{_FOLLOW_UP}(?: (?:period|time|duration))?"
        rf"(?: (?:of|was|lasted)|[,:]) {_ABOUT}{_DURATION}",
        rf"followed(?:[ -]up)?(?: \w+ly)? (?:for|over) {_ABOUT}{_DURATION}",
        rf"{_ABOUT}{_DURATION}['’]?(?: of)?(?: (?:median|mean))? {_FOLLOW_UP}",
    )
]
_PART = re.compile(r"\b(?:initial|first|sub-?group|patients with|those with)\b")  # Of the time, or of the people.
_AVERAGE = re.compile("median|mean|average", re.I)
_DAYS_IN = {"y": 365, "m": 30, "w": 7, "d": 1}


def find_blinding(abstract: Abstract) -> Fact | None:
    """Unknown where the text gives several levels. A run-in or an extension does not count."""
    levels: dict[str, Fact] = {}
    for found in abstract.of_this_study(_BLINDING, "blind", "mask", "label"):
        if not found["stage"]:
            level = f"{found['level'].lower()}-blind" if found["level"] else "open-label"
            levels.setdefault(level, Fact(*found.span(), level))
    return levels.popitem()[1] if len(levels) == 1 else None


def find_cluster(abstract: Abstract) -> Fact | None:
    return next(
        (Fact(*found.span()) for found in abstract.of_this_study(_CLUSTER, "cluster", "wedge", "p-random")), None
    )


def find_crossover(abstract: Abstract) -> Fact | None:
    return next((Fact(*found.span()) for found in abstract.of_this_study(_CROSSOVER, "cross")), None)


def find_follow_up(abstract: Abstract) -> Fact | None:
    """A median or mean if there is one, or else the longest that is stated."""

    def preference(found: re.Match[str]) -> tuple[bool, float]:
        count = NUMBERS.get(found["count"].casefold()) or _decimal(found["count"])
        return bool(_AVERAGE.search(found[0])), count * _DAYS_IN[found["unit"][0].lower()]

    stated = [found for pattern in _FOLLOWED for found in abstract.of_this_study(pattern, "follow(?:ed|.{0,3}up)")]
    stated = [
        found for found in stated if not _PART.search(abstract.text, max(found.start() - 20, 0), found.end() + 12)
    ]
    return Fact(*max(stated, key=preference).span()) if stated else None


def _decimal(digits: str) -> float:
    return float(digits.replace("·", ".")) if digits[0].isdecimal() else 0

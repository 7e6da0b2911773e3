"""Selecting part of a result by exact values, so that each count of it opens just the records that it counts.

A filter such as `since` keeps the records whose value is unknown. Here "unknown" is one more value to choose.
"""

import re
from enum import StrEnum

from picodex.annotations import Design, Sex
from picodex.engine.fields import Key, Number
from picodex.engine.plan import And, Exists, Not, Or, Plan, Range, Terms, or_unknown
from picodex.errors import UsageError
from picodex.query.question import AgeGroup, Trait

UNKNOWN = "unknown"

NAMED_VALUES: dict[Trait, type[StrEnum]] = {Trait.DESIGN: Design, Trait.SEX: Sex, Trait.AGE: AgeGroup}
KEYS = {Trait.DESIGN: Key.DESIGN, Trait.SEX: Key.SEX}
NUMBERS = {Trait.YEAR: Number.YEAR, Trait.SAMPLE_SIZE: Number.SAMPLE_SIZE}

# Adulthood starts at 18, as in trials' criteria, and not at MeSH's 19.
_AGE_MONTHS = {
    AgeGroup.INFANT: (0, 23),
    AgeGroup.CHILD: (24, 155),
    AgeGroup.ADOLESCENT: (156, 215),
    AgeGroup.ADULT: (216, 779),
    AgeGroup.OLDER_ADULT: (780, 1500),
}
AGE_NAMES = {
    AgeGroup.INFANT: "Infant (under 2)",
    AgeGroup.CHILD: "Child (2 to 12)",
    AgeGroup.ADOLESCENT: "Adolescent (13 to 17)",
    AgeGroup.ADULT: "Adult (18 to 64)",
    AgeGroup.OLDER_ADULT: "Older adult (65 and over)",
}
_NUMBER_OR_RANGE = re.compile(r"([0-9]{1,9})(?:(-)([0-9]{1,9})?)?")


def having(trait: Trait, value: str) -> Plan:
    """The records with this value. A number may be a range, such as 2010-2014, or 500- for 500 and more."""
    if value == UNKNOWN:
        return unknown(trait)
    if trait in NUMBERS:
        return _within(trait, value)
    if value not in tuple(NAMED_VALUES[trait]):
        choices = ", ".join(NAMED_VALUES[trait])
        raise UsageError(f"There is no {trait} {value[:40]!r}. Choose from {choices} and {UNKNOWN}.")
    if trait is Trait.AGE:
        return And((may_include(AgeGroup(value)), Not(unknown(trait))))
    return Terms(KEYS[trait], (value,))


def unknown(trait: Trait) -> Plan:
    if trait is Trait.AGE:
        return Not(Or((Exists(Number.MIN_AGE_MONTHS), Exists(Number.MAX_AGE_MONTHS))))
    return Not(Exists(KEYS.get(trait) or NUMBERS[trait]))


def may_include(group: AgeGroup) -> Plan:
    """A trial of people aged up to 18 is not a trial of adults, so its ages must pass the group's start."""
    youngest, oldest = _AGE_MONTHS[group]
    starts_in_time = or_unknown(Range(Number.MIN_AGE_MONTHS, None, oldest), Number.MIN_AGE_MONTHS)
    ends_in_time = or_unknown(Range(Number.MAX_AGE_MONTHS, youngest + 1 if youngest else 0), Number.MAX_AGE_MONTHS)
    return And((starts_in_time, ends_in_time))


def _within(trait: Trait, value: str) -> Range:
    if found := _NUMBER_OR_RANGE.fullmatch(value):
        low, is_range, high = found.groups()
        if not is_range:
            return Range(NUMBERS[trait], int(low), int(low))
        if not high or int(low) <= int(high):
            return Range(NUMBERS[trait], int(low), int(high) if high else None)
    raise UsageError(f"{value[:40]!r} is no {trait.words}. Give a number, a range such as 1990-1999, or {UNKNOWN}.")

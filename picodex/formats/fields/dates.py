"""Dates as databases print them.

dateutil refuses "Summer 1998" and "2019 Mar-Apr", and completes "2019" with today's month and day.
"""

import re
from datetime import date
from functools import lru_cache

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

# PubMed's own reading of the seasons.
_MONTH_NUMBERS = {"win": 1, "spr": 4, "sum": 7, "fal": 10, "aut": 10} | {m.lower(): n for n, m in enumerate(MONTHS, 1)}
_MONTH = f"({'|'.join(_MONTH_NUMBERS)})[a-z]{{0,7}}"
_YEAR = r"(?<!\d)(1[6-9]\d\d|2[01]\d\d)"
_ANY_YEAR = re.compile(rf"{_YEAR}(?!\d)")
_COMPACT = re.compile(rf"{_YEAR}(\d\d)(\d\d)(?!\d)")
_YEAR_FIRST = re.compile(rf"{_YEAR}[-/. ](\d\d?)(?!\d)(?:[-/. ](\d\d?)(?!\d))?")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}(?!\d)")
_NAMED_MONTH = re.compile(rf"(?:(?<!\d)(\d\d?)[ -])?\b{_MONTH}\b\.?(?:[ -](\d\d?)(?!\d))?")


def iso_date(text: str) -> str:
    """The first date in `text`, cut to what is sure: 4/3/2024 gives 2024, and "Summer 1998" gives 1998-07."""
    return _iso_date(text[:80].lower()) if text else ""


@lru_cache(maxsize=1 << 14)
def _iso_date(text: str) -> str:
    if numbers := _COMPACT.match(text) or _YEAR_FIRST.match(text):
        return _valid_part(int(numbers[1]), int(numbers[2]), int(numbers[3] or 0))
    if numbers := _YEAR_LAST.match(text):
        month, day = sorted((int(numbers[1]), int(numbers[2])))
        if day > 12 or day == month:
            return _valid_part(int(numbers[3]), month, day)
    year = _ANY_YEAR.search(text)
    if not year:
        return ""
    if named := _NAMED_MONTH.search(text):
        return _valid_part(int(year[1]), _MONTH_NUMBERS[named[2]], int(named[1] or named[3] or 0))
    return str(int(year[1]))


def _valid_part(year: int, month: int, day: int) -> str:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return f"{year}-{month:02}" if 1 <= month <= 12 else str(year)


def year_of(iso: str) -> int | None:
    return int(iso[:4]) if iso else None

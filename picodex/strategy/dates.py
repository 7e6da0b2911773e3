"""Dates as the platforms write them, turned into ranges of YYYYMMDD."""

import re
from calendar import monthrange
from datetime import date, timedelta

LATEST = 30001231
_WRITTEN = re.compile(r"(\d{4})(?:[/-](\d\d?)(?:[/-](\d\d?))?)?|(\d{4})(\d\d)(\d\d)?")


def span_of(text: str) -> tuple[int, int] | None:
    """The first and last day of 2019, 2019/03, 20190307, or a truncated form such as 201*; None for anything else."""
    text = text.strip('" \n\t')
    if truncated := re.fullmatch(r"(\d{2,7})[*?#]+", text):
        return int(truncated[1].ljust(8, "0")), int(truncated[1].ljust(8, "9"))
    if not (written := _WRITTEN.fullmatch(text)):
        return None
    year, month, day = (int(part or 0) for part in (written.groups()[:3] if written[1] else written.groups()[3:]))
    if month > 12 or day > 31:
        return None
    return year * 10_000 + (month or 1) * 100 + (day or 1), year * 10_000 + (month or 12) * 100 + (day or 31)


def recent(text: str) -> tuple[str, str] | None:
    """The first day of "last 5 years", "in the last 30 days" or PubMed's y_5, and an open end."""
    asked = re.fullmatch(r"(?:published )?(?:in the )?last (\d{1,3} )?(year|month|day)s?|y_(\d{1,3})", text.lower())
    if not asked:
        return None
    count, today = int(asked[1] or asked[3] or 1), date.today()
    if asked[2] == "day":
        return (today - timedelta(count)).isoformat(), str(LATEST)
    year, month = divmod(12 * today.year + today.month - 1 - count * (1 if asked[2] == "month" else 12), 12)
    return f"{year}/{month + 1}/{today.day}", str(LATEST)


def slashed(number: int, *, last: bool) -> str:
    """As PubMed writes a range's end, leaving out a month and day that go without saying."""
    day = nearest_day(number, last=last)
    whole_year = (day.month, day.day) == ((12, 31) if last else (1, 1))
    return str(day.year) if whole_year else f"{day.year}/{day.month:02}/{day.day:02}"


def compact(number: int, *, last: bool) -> str:
    return nearest_day(number, last=last).isoformat().replace("-", "")


def nearest_day(number: int, *, last: bool) -> date:
    """The real day that bounds the same dates as a number such as 20199999."""
    year, month, day = max(number // 10_000, 1), number // 100 % 100, number % 100
    if not 1 <= month <= 12:
        month, day = (1, 0) if month < 1 else (12, 99)
    days = monthrange(year, month)[1]
    shift = -1 if last and day < 1 else 1 if not last and day > days else 0
    return date(year, month, min(max(day, 1), days)) + timedelta(shift)


def prefixes(low: int, high: int) -> list[str]:
    """Truncated dates that together cover a range: 20191230, 20191231, 2020*."""

    def cover(prefix: str) -> list[str]:
        first, last = int(prefix.ljust(8, "0")), int(prefix.ljust(8, "9"))
        month, day = prefix[4:6].ljust(2, "0"), prefix[6:].ljust(2, "0")
        impossible = month > "12" or day > "31" or prefix[4:6] == "00" or prefix[6:] == "00"
        if last < low or first > high or impossible:
            return []
        # No date lies between 20191231 and 20200101, so a range that reaches either covers the gap.
        first += 101 if len(prefix) <= 4 else 1 if len(prefix) <= 6 else 0
        last -= 9999 - 1231 if len(prefix) <= 4 else 99 - 31 if len(prefix) <= 6 else 0
        if len(prefix) > 1 and low <= first and last <= high:
            return [prefix if len(prefix) == 8 else f"{prefix}*"]
        return [found for digit in "0123456789" for found in cover(prefix + digit)]

    return cover("")

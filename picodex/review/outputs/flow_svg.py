"""The flow diagram as SVG, laid out as PRISMA 2020's template for databases and registers."""

import textwrap
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import NamedTuple
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

from picodex.formats.writers.rows import one_line
from picodex.review.outputs.flow import Flow

_MARGIN, _BAND, _GAP, _PADDING, _LINE, _INDENT = 12, 28, 36, 12, 18, 14
_WIDTH, _CHARACTERS = 310, 42  # Of a box. The characters fit in a font as wide as DejaVu Sans.
_LEAST_BAND = 84  # Room for the word "Included".
_MOST_LISTED, _LONGEST_NAME = 12, 120
_INK, _YELLOW, _BLUE, _GREY = "#1a1a1a", "#ffc000", "#a9c8ec", "#e2e2e2"
_UNBROKEN = "\xa0"


class _Line(NamedTuple):
    text: str
    depth: int = 0


def _count(name: str, count: int, depth: int = 0) -> _Line:
    return _Line(f"{name} (n{_UNBROKEN}={_UNBROKEN}{count:,})", depth)


def _if_any(name: str, count: int, depth: int = 0) -> list[_Line]:
    return [_count(name, count, depth)] if count else []


def _listed(counts: Mapping[str, int], depth: int) -> Iterator[_Line]:
    for name, count in list(counts.items())[:_MOST_LISTED]:
        legal = "".join(character for character in one_line(name) if character.isprintable())
        yield _count(legal if len(legal) <= _LONGEST_NAME else f"{legal[:_LONGEST_NAME]}…", count, depth)
    yield from _if_any("Others", sum(list(counts.values())[_MOST_LISTED:]), depth)


def _rows(flow: Flow) -> list[tuple[list[_Line], list[_Line]]]:
    """Each step's box, with the box of what leaves the flow there."""
    identified = [
        _Line("Records identified from:"),
        _count("Databases", sum(flow.databases.values()), 1),
        *_listed(flow.databases, 2),
        _count("Registers", sum(flow.registers.values()), 1),
        *_listed(flow.registers, 2),
        *_if_any("Of these, known or suggested records that the search did not match", flow.beyond_search),
    ]
    removed = [
        _Line("Records removed before screening:"),
        _count("Duplicate records", flow.duplicates, 1),
        *_if_any("Screened for the previous version", flow.screened_before, 1),
        *_if_any("Removed for other reasons", flow.removed, 1),
        _count("Never read", flow.never_read, 1),
    ]
    excluded = [
        _count("Reports excluded", sum(flow.excluded_reports.values())),
        *_listed(flow.excluded_reports, 1),
        *_if_any("Reports awaiting classification", flow.awaiting_classification),
    ]
    new = "new " if flow.is_update else ""
    included = [
        _count(f"{new}studies included in review".capitalize(), flow.new_studies),
        _count(f"Reports of {new}included studies", flow.new_reports),
    ]
    total = [
        _count("Total studies included in review", flow.total_studies),
        _count("Reports of total included studies", flow.total_reports),
    ]
    return [
        (identified, removed),
        (
            [_count("Records screened", flow.screened)],
            [_count("Records excluded", flow.excluded), *_if_any("Records awaiting a ruling", flow.in_conflict)],
        ),
        (
            [_count("Reports sought for retrieval", flow.sought)],
            [
                _count("Reports not retrieved", flow.not_retrieved),
                *_if_any("Reports not yet assessed", flow.not_yet_assessed),
            ],
        ),
        ([_count("Reports assessed for eligibility", flow.assessed)], excluded),
        (included, []),
        *([(total, [])] if flow.is_update else []),
    ]


def flow_svg(flow: Flow) -> bytes:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    svg.attrib |= {"font-family": "Arial, Helvetica, sans-serif", "font-size": "13", "fill": _INK}
    SubElement(svg, "title").text = "PRISMA 2020 flow diagram"
    _add(svg, "rect", width="100%", height="100%", fill="white")

    first = _MARGIN + _BAND + _MARGIN
    left = first + (_WIDTH + _GAP if flow.is_update else 0)
    right, centre = left + _WIDTH + _GAP, left + _WIDTH / 2
    heading = f"Identification of {'new ' if flow.is_update else ''}studies via databases and registers"
    _banner(svg, left, _MARGIN, 2 * _WIDTH + _GAP, _BAND, heading, _YELLOW)

    tops: list[int] = []
    bottoms = [first - _GAP]
    for step, leaving in _rows(flow):
        top, height = bottoms[-1] + _GAP, max(_height(step), _height(leaving) if leaving else _LEAST_BAND)
        if tops:
            _arrow(svg, (centre, bottoms[-1]), (centre, top))
        _box(svg, left, top, height, step, "white")
        if leaving:
            _box(svg, right, top, height, leaving, "white")
            _arrow(svg, (left + _WIDTH, top + height / 2), (right, top + height / 2))
        tops.append(top)
        bottoms.append(top + height)
    bottoms.pop(0)

    if flow.is_update:
        previous = [
            _count("Studies included in previous version of review", flow.previous_studies),
            _count("Reports of studies included in previous version of review", flow.previous_reports),
        ]
        _banner(svg, first, _MARGIN, _WIDTH, _BAND, "Previous studies", _GREY)
        _box(svg, first, tops[0], _height(previous), previous, _GREY)
        middle, level = first + _WIDTH / 2, (tops[-1] + bottoms[-1]) / 2
        _arrow(svg, (middle, tops[0] + _height(previous)), (middle, level), (left, level))
    for name, start, end in (("Identification", 0, 0), ("Screening", 1, 3), ("Included", 4, -1)):
        _banner(svg, _MARGIN, tops[start], _BAND, bottoms[end] - tops[start], name, _BLUE)

    width, height = right + _WIDTH + _MARGIN, bottoms[-1] + _MARGIN
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    return tostring(svg, "unicode").encode() + b"\n"


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})


def _wrapped(lines: list[_Line]) -> list[_Line]:
    return [_Line(part, line.depth) for line in lines for part in textwrap.wrap(line.text, _characters(line))]


def _characters(line: _Line) -> int:
    """How many fit in a box. Capitals and East Asian characters are wider than the rest."""
    widths = [2 if east_asian_width(one) in "WF" else 1.4 if one.isupper() else 1 for one in line.text]
    return int((_CHARACTERS - 2 * line.depth) / fmean(widths))


def _height(lines: list[_Line]) -> int:
    return len(_wrapped(lines)) * _LINE + 2 * _PADDING


def _box(svg: Element, x: int, y: int, height: int, lines: list[_Line], fill: str) -> None:
    _add(svg, "rect", x=x, y=y, width=_WIDTH, height=height, fill=fill, stroke=_INK)
    baseline = y + (height - _height(lines)) / 2 + _PADDING + _LINE - 5
    for number, (text, depth) in enumerate(_wrapped(lines)):
        label = _add(svg, "text", x=x + _PADDING + depth * _INDENT, y=baseline + number * _LINE)
        label.text = text.replace(_UNBROKEN, " ")


def _banner(svg: Element, x: int, y: int, width: int, height: int, text: str, fill: str) -> None:
    _add(svg, "rect", x=x, y=y, width=width, height=height, rx=8, fill=fill)
    turn = f"translate({x + width / 2} {y + height / 2}) rotate({-90 if height > width else 0})"
    _add(svg, "text", y=4.5, transform=turn, text_anchor="middle", font_weight="bold").text = text


def _arrow(svg: Element, *points: tuple[float, float]) -> None:
    """Its head is a shape of its own, since word processors drop SVG's markers."""
    (before, _), (x, y) = points[-2:]
    head = [(x, y), (x - 4, y - 9), (x + 4, y - 9)] if before == x else [(x, y), (x - 9, y - 4), (x - 9, y + 4)]
    _add(svg, "polyline", points=" ".join(f"{x},{y}" for x, y in points), fill="none", stroke=_INK)
    _add(svg, "polygon", points=" ".join(f"{x},{y}" for x, y in head))

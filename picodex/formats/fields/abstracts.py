"""An abstract is one line of text, in which each labelled part reads "LABEL: words"."""

import re
import unicodedata
from collections.abc import Iterable

from picodex.records import Section

_WORD = (
    "(?:Background|Context|Importance|Introduction|Rationale|Objectives?|Aims?|Purpose|Design|Settings?|Participants"
    "|Patients|Subjects|Interventions?|Materials?|Methods?|Methodology|Measurements|Main|Outcomes?|Measures?|Results?"
    "|Findings|Discussion|Conclusions?|Interpretation|Limitations?|Relevance|Funding|Study|Trial|Registration)"
)
_LABEL = rf"([A-Z][A-Z ,/&'()-]{{1,60}}[A-Z)]|{_WORD}(?:\(s\))?(?:(?: and |, |/| )(?i:{_WORD})){{0,4}}): "
_ACCENT = re.compile(r"[\u0300-\u036f]")
# Normalising a whole text takes quadratic time on a long run of accents.
_LOOSE_ACCENT = re.compile(r"\w[\u0300-\u036f]{1,4}")
_FIRST_LABEL = re.compile(_LABEL)
# After a line end, or a sentence's end and a space. A pattern that opens with a set of characters is searched fastest.
_LATER_LABEL = re.compile(rf"[.?!)\n](?:(?<=\n)|(?<!\n)\s)(?=[A-Z]){_LABEL}")


def squeezed(text: str) -> str:
    """Text on one line, with single spaces, and with accents joined to their letters."""
    if not text.isascii() and _ACCENT.search(text):
        text = _LOOSE_ACCENT.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def joined_sections(parts: Iterable[tuple[str, str]]) -> tuple[str, tuple[Section, ...]]:
    """The abstract made of (label, text) parts, and where the labelled ones lie in it."""
    pieces: list[str] = []
    sections = []
    start = 0
    for label, text in parts:
        if text:
            piece = f"{label}: {text}" if label else text
            if label:
                sections.append(Section(label, start + len(label) + 2, start + len(piece)))
            pieces.append(piece)
            start += len(piece) + 1
    return " ".join(pieces), tuple(sections)


def labelled_sections(abstract: str) -> tuple[Section, ...]:
    """The parts of an abstract that opens with a label and has at least one more."""
    first = _FIRST_LABEL.match(abstract)
    if not first:
        return ()
    # A short run of capitals before a colon is an abbreviation, as in "OR: 1.2".
    labels = [first, *(label for label in _LATER_LABEL.finditer(abstract) if len(label[1]) > 4 or "AIM" in label[1])]
    if len(labels) < 2:
        return ()
    ends = [*(label.start(1) - 1 for label in labels[1:]), len(abstract)]
    return tuple(
        Section(label[1], label.end(), end) for label, end in zip(labels, ends, strict=True) if label.end() < end
    )

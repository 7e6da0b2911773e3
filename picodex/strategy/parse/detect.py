"""Tell the three syntaxes apart by the marks that only one of them uses."""

import re

from picodex.strategy.field_tags import TAGS
from picodex.strategy.tree import Syntax


def any_tag(syntax: Syntax) -> str:
    """A regular expression for the syntax's field names."""
    return "(?:" + "|".join(re.escape(tag) for tag in sorted(TAGS[syntax], key=len, reverse=True) if tag) + ")"


MARKS = {
    Syntax.OVID: re.compile(
        rf"\.{any_tag(Syntax.OVID)}\b|(?<![*?])\badj\d{{0,2}}\b(?![*?])"
        rf"|\b(?:or|and) ?/ ?\d|\blimit \d+ to\b|\bexp [^/\[\n]{{1,99}}/"
        rf"|/[a-z]{{2}} \[(?!{any_tag(Syntax.PUBMED)}\b)"
        r"|[a-z\"]/(?:[a-z]{2}(?:, ?[a-z]{2}){0,20})?(?=[ \t]{0,9}(?:$|\)|\(\d)| (?:or|and|not) )",
        re.IGNORECASE | re.MULTILINE,
    ),
    # A tag follows its term, whereas Cochrane's [mh ...] and a comment may stand alone.
    Syntax.PUBMED: re.compile(
        rf"(?<!descriptor:)(?<=[^\s(]) {{0,3}}\[ ?{any_tag(Syntax.PUBMED)} ?(?::[^\]\n]{{1,9}})?\](?! ?\])",
        re.IGNORECASE,
    ),
    Syntax.COCHRANE: re.compile(
        rf"(?i::{any_tag(Syntax.COCHRANE)}\b|\[mh [\^\"/\w]|\bmesh descriptor\b|\bnear/\d|\{{ ?(?:or|and) )"
        r"|:ME\b|\b(?:NEXT|NEAR)\b"
    ),
}
_OPERATOR = r"\s(?:or|and|not)\s"
# Failing a mark: bare line numbers, `$` and `?` mean something only in Ovid, and PubMed wants capitals.
_OVID_HABITS = re.compile(rf"\w[$?]|(?:^|[\s(])\d{{1,3}}\)?(?i:{_OPERATOR})\(?\d{{1,3}}\b", re.MULTILINE)

_FOREIGN = re.compile(
    r'"[^"\n]*"|(?P<Embase>\'/(?:exp|de|mj)\b|\w\':(?:ti|ab|kw|de)\b|\[embase\]/lim)'
    r"|(?P<Scopus>\bTITLE-ABS(?:-KEY)? ?\()|(?P<Web_of_Science>(?<![\w\[])(?:TS|TI|AB) ?= ?[(\"A-Za-z])"
    r'|(?P<EBSCOhost>\(M[HM] "|\bS\d{1,3} (?:OR|AND|NOT) S\d{1,3}\b[ \t\d,)]*$)',
    re.MULTILINE,
)


def foreign_mark(text: str) -> tuple[str, int] | None:
    """Another platform whose marks the text has outside quotes, and the offset of the first."""
    found = next((mark for mark in _FOREIGN.finditer(text) if mark.lastgroup), None)
    return (found.lastgroup.replace("_", " "), found.start()) if found and found.lastgroup else None


def recognise(text: str) -> tuple[Syntax, bool]:
    """The likeliest syntax, and whether anything in the text proves it."""
    counts = {syntax: len(mark.findall(text)) for syntax, mark in MARKS.items()}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__), True
    lower_case = re.search(_OPERATOR, text) and not re.search(_OPERATOR.upper().replace(r"\S", r"\s") + r"|#\d", text)
    return Syntax.OVID if _OVID_HABITS.search(text) or lower_case else Syntax.PUBMED, False


def has_marks(text: str) -> bool:
    return any(mark.search(text) for mark in MARKS.values())

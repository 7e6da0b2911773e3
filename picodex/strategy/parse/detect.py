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
        r"|:ME\b|\b(?:NEXT|NEAR)\b|\(Word variations"
        r"|with (?:Publication Year from|Cochrane Library)| in Trials(?=\n|\t|$)"
    ),
}
_OPERATOR = r"\s(?:or|and|not)\s"
# Failing a mark: bare line numbers, `$` and `?` mean something only in Ovid, and PubMed wants capitals.
_OVID_HABITS = re.compile(rf"\w[$?]|(?:^|[\s(])\d{{1,3}}\)?(?i:{_OPERATOR})\(?\d{{1,3}}\b", re.MULTILINE)

# Each group is named for a platform. Quoted text is matched first, so that nothing inside it counts.
_FOREIGN = re.compile(
    r'(?P<IEEE_Xplore>"(?:Document Title|All Metadata|Abstract|Index Terms|Author Keywords)":(?![a-z]{2}\b))'
    r'|"[^"\n]*"(?!/(?:exp|mj|syn)\b)'
    r"|(?P<Embase>'/(?:exp|de|mj|syn|br|it)\b|[\w*]':(?:ti|ab|kw|de|lnk)\b|\]/(?:lim|py|sd)\b|[\w\"]/(?:exp|mj|syn)\b"
    r"|:(?:[a-z]{2},){0,9}(?:de|tn|lnk|it)\b)"
    r"|(?P<Scopus>\b(?:(?i:TITLE-ABS(?:-KEY)?(?:-AUTH)?)|AUTHKEY|INDEXTERMS|SRCTITLE|DOCTYPE|LIMIT-TO)"
    r" ?\(|\bPUBYEAR\b|(?i:\s(?:W|PRE)/\d+\s))"
    r"|(?P<Web_of_Science>(?<![\w\[])(?:[Tt][Ss]|TI|AB|AK|KP|ALL|AU|SO|WC|DT(?! ?= ?\"?\d)) ?= ?[(\"A-Za-z*]"
    r"|(?<=[\w*\")] )\((?:Topic|Title|Abstract|All Fields|Author Keywords|Document Types?|Publication Years?)\))"
    r'|(?P<EBSCOhost>\((?:M[HMJ]|DE) "|\bM[HM] "|\bS\d{1,3} (?i:OR|AND|NOT) S\d{1,3}\b[ \t\d,)]*$)'
    r"|(?P<ProQuest>(?<![\w.:,\[/])(?i:noft|ti,ab(?:,[a-z]{2})*|ti|ab|su|tiab)\(|(?i:\b(?:mainsubject|su|mesh)\.exact))"
    r"|(?P<SilverPlatter>\w\*? in (?i:ti, ?ab)\b)|(?P<LILACS>(?<![^\s(])(?:tw|mh):[(\"\w])"
    r"|(?P<CNKI>\b(?:SU|TKA|KY|TI|AB|FT) ?[=%]=? ?['(]*[^\x00-\x7f])|(?P<Google_Scholar>\b(?:all)?in(?:title|text):)"
    r"|(?P<Cochrane_Register_of_Studies>\b(?:CENTRAL:TARGET|INREGISTER|INSEGMENT)\b)"
    r"|(?P<Dialog>\w[?)]?/(?i:ti, ?(?:ab|de)|ab, ?ti)\b)"
    r"|(?P<Epistemonikos>(?<![^\s(])(?:title|abstract|advanced_(?:title|abstract)_en):\()"
    r"|(?P<APA_PsycNet>\b(?:Any Field|Index Terms): |\b(?:OR|AND) (?:Abstract|Keywords|Title): )"
    r"|(?P<ACM_Digital_Library>\[(?:Title|Abstract|All|Keywords): (?!~))"
    r"|(?P<ClinicalTrials_gov>\bAREA\[)|(?P<Europe_PMC>\b(?:TITLE_ABS|TITLE|ABSTRACT):[(\"\w])",
    re.MULTILINE,
)
# These could be words ("AB blood group", "clinical N0 neck"), so they count only where no field of ours is named.
_LIKELY_FOREIGN = re.compile(
    r'"[^"\n]*"|(?P<Embase>(?<![^\s(])\'\w[^\'\n]{0,200}\'(?![^\s)]))'
    r"|(?P<Scopus>\b(?:TITLE|ABS|KEY) ?\()|(?P<EBSCOhost>(?<![^\s(])(?:TI|AB|TX|SU|MW|XB) (?!(?i:or|and|not)\b)[(\"\w]"
    r"|(?<!\b(?i:or))(?<!\b(?i:and|not)) [NW]\d{1,2} (?!(?i:or|and|not)\b)[(\"\w])"
)
_PLATFORM_NAMES = {
    "Embase": "Embase.com",
    "ClinicalTrials_gov": "ClinicalTrials.gov",
    "Cochrane_Register_of_Studies": "the Cochrane Register of Studies",
    "ACM_Digital_Library": "the ACM Digital Library",
}


def foreign_mark(statement: str) -> tuple[str, int] | None:
    """Another platform whose marks the statement has outside quotes, and the offset of the first."""
    for marks in (_FOREIGN,) if has_marks(statement) else (_FOREIGN, _LIKELY_FOREIGN):
        for mark in marks.finditer(statement):
            if name := mark.lastgroup:
                return _PLATFORM_NAMES.get(name, name.replace("_", " ")), mark.start()
    return None


def recognise(text: str) -> tuple[Syntax, bool]:
    """The likeliest syntax, and whether anything in the text proves it."""
    counts = {syntax: len(mark.findall(text)) for syntax, mark in MARKS.items()}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__), True
    lower_case = re.search(_OPERATOR, text) and not re.search(_OPERATOR.upper().replace(r"\S", r"\s") + r"|#\d", text)
    return Syntax.OVID if _OVID_HABITS.search(text) or lower_case else Syntax.PUBMED, False


def has_marks(text: str) -> bool:
    return any(mark.search(text) for mark in MARKS.values())

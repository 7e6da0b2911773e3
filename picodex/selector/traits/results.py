"""The primary outcome, the authors' conclusion and the main effect estimate, all in the authors' own words."""

import re

from picodex.annotations import Fact
from picodex.selector.traits.sentences import Abstract
from picodex.text import stems, words

_PRIMARY = (
    r"\b(?:co-?)?(?:primary|main|principal)(?: (?:study|efficacy|composite|clinical|effectiveness|trial))* "
    r"(?:outcome|end[ ‐-]?point)s?(?: (?:measure(?:ment)?|variable|parameter)s?)?"
)
_CLAUSE = r"(?:(?!,? (?:and|while|with|whereas) (?:the )?(?:key |main )?secondary|, secondary)[^;]){3,300}?"
_CLAUSE_END = (
    r"(?=\s?[;]|,? (?:and|while|with|whereas) (?:the )?(?:key |main )?secondary|, secondary"
    r"|, (?:compared|analy[sz]ed) (?:using|by|in)\b|\s?\.?$)"
)
_STATED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_PRIMARY}(?: (?:of|in|for) (?:the|this) (?:study|trial))? (?:was|were|is|are|will be|included)[:,]? "
        r"(?!(?:not |also |significantly )?(?:similar|met|achieved|reached|observed|seen|lower|higher|reduced|improved"
        r"|significant|available|analy[sz]ed|assessed|measured|evaluated|obtained|collected|compared|recorded)\b)"
        rf"(?:defined as )?(?P<outcome>{_CLAUSE}){_CLAUSE_END}",
        rf"{_PRIMARY} ?\((?!s\))(?P<outcome>[^()]{{6,200}})\)",
        rf"{_PRIMARY}, (?P<outcome>[^,;]{{3,120}}), (?:was|were|occurred|did)\b",
        rf"{_PRIMARY} of (?!the |this )(?P<outcome>[^,;()]{{3,160}}?) (?:occurred|was|were|did)\b",
    )
]
_STATED_FIRST = re.compile(
    rf"(?:(?-i:[A-Z ]+): )?(?P<outcome>[^;:]{{3,120}}?) (?:was|were|served as) the {_PRIMARY}", re.I
)
_HEADING = re.compile(
    r"(?:(?:[A-Z][A-Za-z'’/&]+ ?){1,4}(?:and \w+)?: ?|(?:(?:AUTHORS' )?CONCLUSIONS?|INTERPRETATION|DISCUSSION)"
    r"(?: AND RELEVANCE)?\W+|Conclusions?\W*(?=[A-Z]))"
)
_CONCLUSIONS = re.compile(r"(?:[A-Za-z'’]+ (?:and )?)?(?:conclusions?|interpretation)(?: and \w+)?:", re.I)
# Such a sentence means nothing without the one before it.
_REFERS_BACK = re.compile(
    r"They\b|This (?:effect|property|difference|association|benefit|was|is|may|might|could)\b(?! (?:the|a) )"
)
_ABOUT_THE_STUDY = re.compile(
    r"\blimitations? (?:of|include|w[ae])|\bthe first\b(?! \w+ (?:hours|days|weeks|months|years)|.* that )"
    r"|(?<![^.:] )\b(?-i:Further|Future|More|Larger|Additional)(?:,? [\w-]+){0,4} (?:trials|studies|research)\b",
    re.I,
)
_OBSERVATIONAL = re.compile(r"predict|risk factor|at increased risk|multivari", re.I)
_NOT_A_FINDING = re.compile(r"regist|NCT\d|ISRCTN|fund(?:ed|ing)|copyright|©|level of evidence", re.I)
_NUMBER = r"[-−–+]?\d*[.·]?\d+ ?%?"
_EFFECT = re.compile(
    r"(?:(?:adjusted|absolute|probability|prevalence|mean|between-group|"
    r"risk|rate|hazard|odds|incidence|relative|treatment)[ -]){0,4}"
    r"\b(?:ratio|relative risk|difference|reduction|(?-i:a?(?:HR|OR|RR|IRR|MD)))\b"
    rf"[^\d;]{{0,45}}?{_NUMBER}[^\d]{{0,28}}?9[0579](?:[.·]\d)? ?(?:%|percent) ?(?:CI|confidence interval)"
    rf"[^\d]{{0,12}}?{_NUMBER} ?(?:to|,|-|–|;) ?{_NUMBER}",
    re.I,
)


def find_primary_outcome(abstract: Abstract) -> Fact | None:
    """Only an outcome that the authors call primary or main."""
    for pattern in (*_STATED, _STATED_FIRST):
        for found in abstract.of_this_study(pattern, "primary", "main ", "principal"):
            is_definition = pattern is not _STATED[0] or not abstract.sentence_at(found.start()).is_result
            if is_definition and found["outcome"][0].isalnum() and not re.search(r"[=<%]", found["outcome"][:12]):
                return Fact(*found.span("outcome"))
    return None


def find_finding(abstract: Abstract) -> Fact | None:
    """The first sentence of the conclusions, without its heading. A record with no results has none."""
    has_results = is_headed = False
    for sentence in abstract.sentences:
        is_headed |= bool(_CONCLUSIONS.match(abstract.text, sentence.start))
        if (sentence.is_conclusion and has_results) or (is_headed and (has_results or sentence.is_result)):
            heading = _HEADING.match(abstract.text, sentence.start, sentence.end)
            start = heading.end() if heading else sentence.start
            if sentence.end - start > 20 and not _ABOUT_THE_STUDY.search(abstract.text, start, sentence.end):
                is_finding = not _NOT_A_FINDING.search(abstract.text, start, sentence.end)
                stands_alone = not _REFERS_BACK.match(abstract.text, start)
                return Fact(start, sentence.end) if is_finding and stands_alone else None
        has_results |= sentence.is_result
    return None


def find_effect(abstract: Abstract, primary_outcome: Fact | None) -> Fact | None:
    """The first estimate with a confidence interval, if it is the only one or is of the primary outcome."""
    estimates = list(abstract.of_this_study(_EFFECT, r"ci\b", "confidence"))
    if not estimates:
        return None
    first = estimates[0]
    before = abstract.text[abstract.sentence_at(first.start()).start : first.end()]
    if primary_outcome:
        outcome = set(stems(words(primary_outcome.stated_in(abstract.text)))[:6])
        is_main = "primary" in before.lower() or 2 * len(outcome & set(stems(words(before)))) >= len(outcome)
    else:
        is_main = "primary" in before.lower() or len(estimates) == 1
    if not is_main or _OBSERVATIONAL.search(before):
        return None
    # Of "no difference in pain (RR 0.9, ...", the words from "difference" on would say the opposite.
    bracket = re.match(r"[^\d(]* \((?=[A-Za-z][^()]*$)(?!95|CI)", first[0])
    return Fact(first.start() + (bracket.end() if bracket else 0), first.start() + len(first[0].rstrip()))

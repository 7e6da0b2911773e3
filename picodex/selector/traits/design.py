"""A study's design, or None. Filters drop records by it, so any doubt about a randomised trial leaves it unknown."""

import re

from picodex.annotations import Design
from picodex.records import Record

WITHOUT_PARTICIPANTS = (Design.REVIEW, Design.SYSTEMATIC_REVIEW, Design.PRECLINICAL)

_SURE = 0.85
_HARDLY_RANDOMISED = 0.1

_BY_TYPE = {  # In order of precedence.
    "clinical trial protocol": Design.PROTOCOL,
    "randomized controlled trial": Design.RANDOMISED_TRIAL,
    "randomised controlled trial": Design.RANDOMISED_TRIAL,
    "systematic review": Design.SYSTEMATIC_REVIEW,
    "meta-analysis": Design.SYSTEMATIC_REVIEW,
    "controlled clinical trial": Design.CONTROLLED_TRIAL,
    "case reports": Design.CASE_REPORT,
    "review": Design.REVIEW,
}
_SAYS_RANDOMISED = re.compile(r"(?<!non\W)(?<!quasi\W)\brandom(?:i[sz]|ly (?:assign|allocat|divid))", re.I)
_STUDY = r"(?:\W+\w+){0,2}\W+(?:study|trial|design|analysis|survey)\b"
_NAMED = [  # Each with a word that it must hold, which is far quicker to rule out.
    (design, word, re.compile(pattern + _STUDY, re.I))
    for design, word, pattern in (
        (Design.CONTROLLED_TRIAL, "randomi", r"\bnon\W?randomi[sz]ed,? controlled"),
        (Design.CONTROLLED_TRIAL, "quasi", r"\bquasi\W?experimental"),
        (Design.SINGLE_ARM_TRIAL, "single", r"\bsingle\W(?:arm|group)"),
        (Design.CASE_CONTROL, "control", r"\bcase\Wcontrol"),
        (Design.CROSS_SECTIONAL, "sectional", r"\bcross\Wsectional"),
        (Design.COHORT, "cohort", r"\bcohort"),
    )
]
_REGISTERED = {
    design: re.compile(pattern, re.I)
    for design, pattern in {
        Design.RANDOMISED_TRIAL: r"(?<!non)(?<!non\W)(?<!not\W)(?<!quasi\W)randomi[sz]ed(?!\W{1,3}no\b)",
        Design.SINGLE_ARM_TRIAL: r"single\W(?:arm|group)",
        Design.CASE_CONTROL: r"case\Wcontrol",
        Design.COHORT: r"cohort",
        Design.CROSS_SECTIONAL: r"cross\Wsectional",
        Design.CONTROLLED_TRIAL: r"non\W?randomi[sz]ed.*(?:parallel|crossover|controlled)",
    }.items()
}


def study_design(record: Record, probabilities: dict[Design, float]) -> Design | None:
    """`probabilities` are the tagger's, from the text alone."""
    if record.registration:
        return next((design for design, words in _REGISTERED.items() if words.search(record.registration.design)), None)
    randomised = probabilities[Design.RANDOMISED_TRIAL]
    types = {name.lower() for name in record.publication_types}
    typed = next((design for name, design in _BY_TYPE.items() if name in types), None)
    if typed in (Design.PROTOCOL, Design.RANDOMISED_TRIAL, Design.SYSTEMATIC_REVIEW):
        return typed
    summary = f"{record.title}\n{record.abstract}"
    if randomised >= _SURE or (randomised > 0.5 and _SAYS_RANDOMISED.search(summary)):
        return Design.RANDOMISED_TRIAL
    if randomised > (0.5 if typed else _HARDLY_RANDOMISED):
        return None
    likeliest = max(probabilities, key=probabilities.__getitem__)
    if likeliest == Design.SYSTEMATIC_REVIEW and probabilities[likeliest] >= _SURE:
        return likeliest  # NLM typed these as plain reviews until 2019.
    if typed:
        return typed
    if probabilities[likeliest] >= _SURE and (record.abstract or likeliest != Design.PRECLINICAL):
        return likeliest
    lowered = summary.lower()
    named = {design for design, word, pattern in _NAMED if word in lowered and pattern.search(summary)}
    return named.pop() if len(named) == 1 else None

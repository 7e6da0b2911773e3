"""Named limits, subsets and hedges, each with what it runs as. Definitions are in the syntax that published them."""

import re
from dataclasses import dataclass

from picodex.annotations import LIKELY_TRIAL
from picodex.engine.fields import Field, Key, Number
from picodex.engine.plan import EVERYTHING, And, Exists, Not, Or, Plan, Range, Terms
from picodex.strategy.notices import Place
from picodex.strategy.tree import Filter, Stored, Syntax
from picodex.text import american, words

OVID, PUBMED = Syntax.OVID, Syntax.PUBMED


@dataclass(frozen=True)
class Definition:
    """`ovid` and `pubmed` are its names there. As a limit, it keeps the records that lack the field it `needs`."""

    ovid: str
    pubmed: str
    body: Plan | dict[Syntax, str]
    needs: Field | None = None
    aliases: tuple[str, ...] = ()
    source: str = ""


_HANDBOOK = (
    "Cochrane Highly Sensitive Search Strategy for identifying randomized trials in MEDLINE, {} version (2008 "
    "revision). Lefebvre C, Manheimer E, Glanville J. Searching for studies. In: Higgins JPT, Green S (editors). "
    "Cochrane Handbook for Systematic Reviews of Interventions, version 5.1.0, section 6.4.11.1."
)
_TYPES_OVID = "randomized controlled trial.pt. or controlled clinical trial.pt. or randomized.ab. or placebo.ab."
_TYPES_PUBMED = "randomized controlled trial[pt] OR controlled clinical trial[pt] OR randomized[tiab] OR placebo[tiab]"
_NO_ANIMALS_OVID = "not (exp animals/ not humans.sh.)"
_NO_ANIMALS_PUBMED = "NOT (animals[mh] NOT humans[mh])"

# Neither platform has these under a name, so a translation writes them out.
TRIAL_FILTERS = {
    "cochrane sensitive": Definition(
        "",
        "",
        {
            OVID: f"({_TYPES_OVID} or drug therapy.fs. or randomly.ab. or trial.ab. or groups.ab.) {_NO_ANIMALS_OVID}",
            PUBMED: f"({_TYPES_PUBMED} OR drug therapy[sh] OR randomly[tiab] OR trial[tiab] OR groups[tiab]) "
            + _NO_ANIMALS_PUBMED,
        },
        source=_HANDBOOK.format("sensitivity-maximizing"),
    ),
    "cochrane precise": Definition(
        "",
        "",
        {
            OVID: f"({_TYPES_OVID} or clinical trials as topic.sh. or randomly.ab. or trial.ti.) {_NO_ANIMALS_OVID}",
            PUBMED: f"({_TYPES_PUBMED} OR clinical trials as topic[mesh:noexp] OR randomly[tiab] OR trial[ti]) "
            + _NO_ANIMALS_PUBMED,
        },
        source=_HANDBOOK.format("sensitivity- and precision-maximizing"),
    ),
}
CLASSIFIER = "likely trial"
_CLASSIFIER_PERCENT = round(100 * LIKELY_TRIAL)

_CHECK_TAGS = [
    ("humans", "humans", "Humans/", "human"),
    ("animals", "animal", "Animals/", "other animals"),
    ("female", "female", "Female/", "females"),
    ("male", "male", "Male/", "males"),
    ("all infant (birth to 23 months)", "allinfant", "exp Infant/", "infant: birth-23 months"),
    ("all child (0 to 18 years)", "allchild", "exp Infant/ or exp Child/ or Adolescent/", "child: birth-18 years"),
    ("all adult (19 plus years)", "alladult", "exp Adult/", "adult: 19+ years"),
    ("newborn infant (birth to 1 month)", "newborn", "exp Infant, Newborn/", "newborn: birth-1 month"),
    ("infant (1 to 23 months)", "infant", "Infant/", "infant: 1-23 months"),
    ("preschool child (2 to 5 years)", "preschoolchild", "Child, Preschool/", "preschool child: 2-5 years"),
    ("child (6 to 12 years)", "child", "Child/", "child: 6-12 years"),
    ("adolescent (13 to 18 years)", "adolescent", "Adolescent/", "adolescent: 13-18 years"),
    ("young adult (19 to 24 years)", "youngadult", "Young Adult/", "young adult: 19-24 years"),
    ("adult (19 to 44 years)", "adult", "Adult/", "adult: 19-44 years"),
    ("young adult and adult (19-24 and 19-44)", "", "Young Adult/ or Adult/", ""),
    ("middle age (45 to 64 years)", "middleaged", "Middle Aged/", "middle aged: 45-64 years"),
    ("middle aged (45 plus years)", "middleagedaged", "Middle Aged/ or exp Aged/", "middle aged + aged: 45+ years"),
    ("all aged (65 and over)", "aged", "exp Aged/", "aged: 65+ years"),
    ("aged (80 and over)", "80andover", '"Aged, 80 and over"/', "80 and over: 80+ years"),
]

_STATUSES = {
    "publisher": ("publisher",),
    "pubmednotmedline": ("pubmed not medline",),
    "inprocess": ("in process", "in data review"),
    "oldmedline": ("oldmedline", "om"),
}
_NOT_MEDLINE = Terms(Key.SUBSET, ("publisher", "pubmed not medline", "in process", "in data review"))
# Few exports state a citation's status, but only MEDLINE's citations have headings.
_MEDLINE = Or((Terms(Key.SUBSET, ("medline",)), And((Exists(Key.HEADING), Not(_NOT_MEDLINE)))))

_HEDGES = "the Clinical Queries of McMaster University's Health Information Research Unit"
_OVID_HEDGES = {  # Sensitivity, specificity, and the best balance of the two.
    "therapy": (
        "clinical trial.mp. or clinical trial.pt. or random*.mp. or tu.xs.",
        "randomized controlled trial.pt. or randomized controlled trial.mp.",
        "randomized controlled trial.pt. or randomized.mp. or placebo.mp.",
    ),
    "diagnosis": (
        "sensitiv*.mp. or diagnos*.mp. or di.fs.",
        "specificity.tw.",
        "sensitiv*.mp. or predictive value*.mp. or accurac*.tw.",
    ),
    "reviews": (
        "search*.tw. or meta analysis.mp,pt. or review.pt. or di.xs. or associated.tw.",
        "medline.tw. or systematic review.tw. or meta analysis.pt.",
        "meta analysis.mp,pt. or review.pt. or search*.tw.",
    ),
    "qualitative": (
        "interview*.tw. or px.fs. or exp health services administration/",
        "qualitative.tw. or themes.tw.",
        "interview*.mp. or experience*.mp. or qualitative.tw.",
    ),
}
_OVID_AIMS = ("maximizes sensitivity", "maximizes specificity", "best balance of sensitivity and specificity")
_PUBMED_HEDGES = {
    "Therapy/Broad": "(clinical[tiab] AND trial[tiab]) OR clinical trials as topic[mh] OR clinical trial[pt] "
    "OR random*[tiab] OR random allocation[mh] OR therapeutic use[sh]",
    "Therapy/Narrow": "randomized controlled trial[pt] OR (randomized[tiab] AND controlled[tiab] AND trial[tiab])",
    "Diagnosis/Broad": "sensitiv*[tiab] OR sensitivity and specificity[mh] OR diagnose[tiab] OR diagnosed[tiab] "
    "OR diagnoses[tiab] OR diagnosing[tiab] OR diagnosis[tiab] OR diagnostic[tiab] OR diagnosis[mh:noexp] "
    "OR diagnostic equipment[mh:noexp] OR diagnostic errors[mh:noexp] OR diagnostic imaging[mh:noexp] "
    "OR diagnostic services[mh:noexp] OR diagnosis, differential[mh:noexp] OR diagnosis[sh:noexp]",
    "Diagnosis/Narrow": "specificity[tiab]",
    "Etiology/Broad": "risk*[tiab] OR risk*[mh:noexp] OR cohort studies[mh] OR group[tw] OR groups[tw] OR grouped[tw]",
    "Etiology/Narrow": "(relative[tiab] AND risk*[tiab]) OR relative risk[tw] OR risks[tw] "
    "OR cohort studies[mh:noexp] OR (cohort[tiab] AND (study[tiab] OR studies[tiab]))",
    "Prognosis/Broad": "incidence[mh:noexp] OR mortality[mh] OR follow up studies[mh:noexp] OR prognos*[tw] "
    "OR predict*[tw] OR course*[tw]",
    "Prognosis/Narrow": "prognos*[tiab] OR (first[tiab] AND episode[tiab]) OR cohort[tiab]",
    "Clinical Prediction Guides/Broad": "predict*[tiab] OR predictive value of tests[mh] OR score[tiab] "
    "OR scores[tiab] OR scoring system[tiab] OR scoring systems[tiab] OR observ*[tiab] OR observer variation[mh]",
    "Clinical Prediction Guides/Narrow": "validation[tiab] OR validate[tiab]",
}
_REVIEW_KINDS = (
    "/literature /scoping /narrative /qualitative /evidence /quantitative /meta-/critical /mixed studies /mapping "
    "/cochrane /search and /integrative "
)
_SYSTEMATIC = (
    "((" + " OR ".join(f'"systematic {kind}review"[ti]' for kind in _REVIEW_KINDS.split("/")) + ") NOT comment[pt] "
    "NOT (protocol[ti] OR protocols[ti]) NOT medline[sb]) OR (Cochrane Database Syst Rev[ta] AND review[pt]) "
    "OR systematic review[pt]"
)

_DEFINITIONS = [
    *(Definition(ovid, pubmed, {OVID: body}, Key.HEADING, (alias,)) for ovid, pubmed, body, alias in _CHECK_TAGS),
    Definition("clinical trial, all", "clinicaltrial", {OVID: "exp Clinical Trial/"}, Key.PUBLICATION_TYPE),
    Definition("abstracts", "hasabstract", Terms(Key.HAS, ("abstract",)), aliases=("fha", "abstract")),
    Definition("medline", "medline", _MEDLINE, Key.SUBSET),
    *(Definition(names[0], pubmed, Terms(Key.SUBSET, names)) for pubmed, names in _STATUSES.items()),
    Definition("", "all", EVERYTHING),
    Definition("", "excludepreprints", Not(Terms(Key.PUBLICATION_TYPE, ("preprint",)))),
    Definition("", "pmcbook", Terms(Key.KIND, ("book",)), aliases=("pubmed books", "booksdocs", "books and documents")),
    Definition(
        "",
        "systematic",
        {PUBMED: _SYSTEMATIC},
        aliases=("systematic reviews",),
        source="NLM's systematic review subset of December 2018",
    ),
    *(Definition("", name, {PUBMED: body}, source=_HEDGES) for name, body in _PUBMED_HEDGES.items()),
    *(
        Definition(f"{topic} ({aim})", "", {OVID: body}, source=_HEDGES)
        for topic, bodies in _OVID_HEDGES.items()
        for aim, body in zip(_OVID_AIMS, bodies, strict=True)
    ),
]


def squashed(name: str) -> str:
    """PubMed writes a filter's name both with spaces and without."""
    return "".join(map(american, words(name)))


_BY_NAME = {
    **{squashed(name): d for d in _DEFINITIONS for name in (*d.aliases, d.pubmed, d.ovid) if name},
    **{squashed(name): definition for name, definition in TRIAL_FILTERS.items()},
}
SQUASHED_TYPES = {
    squashed(name): name
    for name in (
        "Randomized Controlled Trial/Controlled Clinical Trial/Meta-Analysis/Systematic Review/Case Reports/"
        "Comparative Study/Multicenter Study/Observational Study/Practice Guideline/Pragmatic Clinical Trial"
    ).split("/")
} | {"reviewarticles": "Review"}
# Limits that rest on what a platform holds or sells, which no record says.
UNJUDGED = re.compile(
    r"(?:ovid|free|loattr(?:free)?)?fulltext(?:available)?|ff?r?ft|associateddata|data|pubmedpmc(?:local|openaccess)?"
    r"|latestupdate|localholdings|coreclinicaljournals(?:aim)?|structuredabstracts|hasstructuredabstract"
)


def definition(name: str) -> Definition | None:
    return _BY_NAME.get(squashed(name))


def subset_terms(name: str) -> dict[Syntax, str]:
    """How each syntax names one of picodex's own filters."""
    return {OVID: f"{name}.sb.", PUBMED: f"{name}[sb]", Syntax.COCHRANE: f'"{name}":sb'}


def classifier(name: str, at: Place) -> Filter | None:
    """For "likely trial", or "likely trial 80" with the least probability in percent."""
    if not (asked := re.fullmatch(rf"{CLASSIFIER}s?(?: (100|\d\d?))?", spelt := " ".join(words(name)))):
        return None
    likely = Range(Number.TRIAL_PERCENT, int(asked[1] or _CLASSIFIER_PERCENT))
    return Filter(CLASSIFIER, Stored(likely, at=at), None, subset_terms(spelt), at=at)

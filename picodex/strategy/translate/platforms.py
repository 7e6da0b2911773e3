"""How Embase.com, EBSCOhost's CINAHL, Scopus and Web of Science spell things. The manual cites the sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from picodex.engine.fields import Key, Text
from picodex.strategy.field_tags import ALL_FIELDS, TIAB, TITLE_ABSTRACT
from picodex.strategy.tree import Fields, TargetSyntax


@dataclass(frozen=True, kw_only=True)
class Thesaurus:
    """A platform's own subject headings. Each form has the heading's name in place of {}."""

    name: str
    forms: Mapping[tuple[bool, bool], str] = field(default_factory=dict)  # By whether it is exploded, and major.
    floating: str = ""  # A qualifier on any heading, by {name} or {code}.
    natural_order: bool = False
    renamed: Mapping[str, str] = field(default_factory=dict)
    has_qualifiers: bool = False  # Whether MeSH's two-letter codes can follow a heading.
    has_drugs: bool = False


@dataclass(frozen=True, kw_only=True)
class Platform:
    tags: Mapping[str, Fields]  # Field codes, with spaces between those that are used together.
    topic: str  # The codes for a subject: title, abstract, keywords and indexing.
    all_fields: bool = False  # Whether "all fields" is safe to use, and is not full text, references or limited.
    prefix: str = ""  # How a code is put before its terms. Without one, codes follow them, as in :ti,ab.
    reference: str = "#{}"
    mixes_references: bool = True  # Whether one line may hold both line numbers and terms.
    but_not: str = "NOT"
    quote: str = '"'
    stemming: str = ""  # What it adds to a word unasked.

    near: str
    followed_by: str = ""
    adjacent: int = 0  # The distance that allows no word between.
    widest: int = 255
    mixes_distances: bool = True  # Whether one chain may hold different proximity operators.

    optional: str  # The wildcard for one character or none. Everywhere, ? is exactly one.
    optional_in_phrases: bool = True
    final_question_mark: bool = True
    truncates_left: bool = False
    shortest_root: int = 1
    plural_phrases: bool = False  # Whether a quoted phrase finds its plural.

    thesaurus: Thesaurus | None = None
    types: Mapping[str, str]  # Publication types that it has under a field of their own.
    other_type: str = ""
    limits: Mapping[str, str] = field(default_factory=dict)  # By Ovid MEDLINE's name for them.
    language: str
    years: str  # From {first} to {last}, or between {before} and {after}.
    added: str  # The same for the days on which records were added.
    most_operators: tuple[int, str] | None = None  # In one line, and what to do about more.


def fields(*members: Text | Key) -> Fields:
    return frozenset(members)


EMTREE = Thesaurus(
    name="Emtree",
    forms={(False, False): "'{}'/de", (True, False): "'{}'/exp", (False, True): "'{}'/mj", (True, True): "'{}'/exp/mj"},
    floating="'{name}':lnk",
    natural_order=True,
    renamed={"Humans": "human", "Animals": "animal"},
    has_drugs=True,
)
EMBASE_TYPES = {
    "Editorial": "editorial",
    "Letter": "letter",
    "Review": "review",
    "Comment": "note",
    "Journal Article": "article",
    "Published Erratum": "erratum",
}

PLATFORMS = {
    TargetSyntax.EMBASE: Platform(
        tags={
            "ti": fields(Text.TITLE),
            "ab": fields(Text.ABSTRACT),
            "kw": fields(Text.KEYWORD_WORDS),
            "de": fields(Text.HEADING_WORDS, Text.SUBSTANCE_WORDS),
            "lnk": fields(Text.QUALIFIER_WORDS),
            "tt": fields(Text.ORIGINAL_TITLE),
            "rn": fields(Key.REGISTRY_NUMBER),
            "au": fields(Text.AUTHORS),
            "ff": fields(Text.AFFILIATIONS),
            "jt": fields(Text.JOURNAL),
            "ti ab kw de": TIAB | {Text.HEADING_WORDS, Text.SUBSTANCE_WORDS},
            "": ALL_FIELDS,
        },
        topic="ti ab kw de",
        all_fields=True,
        quote="'",
        near="NEAR/{}",
        followed_by="NEXT/{}",
        adjacent=1,
        optional="$",
        optional_in_phrases=False,
        thesaurus=EMTREE,
        types={name: f"'{kind}'/it" for name, kind in EMBASE_TYPES.items()},
        limits={name: f"[{name}]/lim" for name in ("humans", "animals", "female", "male", "abstracts")},
        language="[{}]/lim",
        years="[{first}-{last}]/py",
        added="([{first:%d-%m-%Y}]/sd NOT [{after:%d-%m-%Y}]/sd)",
    ),
    TargetSyntax.CINAHL: Platform(
        tags={
            "TI": fields(Text.TITLE),
            "AB": fields(Text.ABSTRACT),
            "SU": fields(Text.HEADING_WORDS, Text.QUALIFIER_WORDS, Text.SUBSTANCE_WORDS, Text.KEYWORD_WORDS),
            "AU": fields(Text.AUTHORS),
            "AF": fields(Text.AFFILIATIONS),
            "SO": fields(Text.JOURNAL),
            "PM": fields(Key.PMID),
            "TI AB SU": TIAB | {Text.HEADING_WORDS, Text.QUALIFIER_WORDS, Text.SUBSTANCE_WORDS},
            "TX": ALL_FIELDS,
        },
        topic="TI AB SU",
        prefix="{} ",
        reference="S{}",
        stemming="the plural of a word that has no quotes or wildcard",
        near="N{}",
        followed_by="W{}",
        optional="#",
        final_question_mark=False,
        thesaurus=Thesaurus(
            name="CINAHL Subject Headings",
            forms={
                (False, False): '(MH "{}")',
                (True, False): '(MH "{}+")',
                (False, True): '(MM "{}")',
                (True, True): '(MM "{}+")',
            },
            floating='MW "{code}"',
            renamed={"Humans": "Human", "Randomized Controlled Trials as Topic": "Randomized Controlled Trials"},
            has_qualifiers=True,
        ),
        types={},
        other_type='PT "{}"',
        limits={"humans": '(MH "Human")'},
        language="LA {}",
        years="PY {first}-{last}",
        added="EM {first:%Y%m%d}-{last:%Y%m%d}",
    ),
    TargetSyntax.SCOPUS: Platform(
        tags={
            "TITLE": fields(Text.TITLE),
            "ABS": fields(Text.ABSTRACT),
            "TITLE-ABS": TITLE_ABSTRACT,
            "AUTHKEY": fields(Text.KEYWORD_WORDS),
            "INDEXTERMS": fields(Text.HEADING_WORDS),
            "CHEMNAME": fields(Text.SUBSTANCE_WORDS),
            "CASREGNUMBER": fields(Key.REGISTRY_NUMBER),
            "AUTH": fields(Text.AUTHORS),
            "AFFIL": fields(Text.AFFILIATIONS),
            "SRCTITLE": fields(Text.JOURNAL),
            "PMID": fields(Key.PMID),
            "TITLE-ABS-KEY": TIAB | {Text.HEADING_WORDS, Text.QUALIFIER_WORDS, Text.SUBSTANCE_WORDS},
            "ALL": ALL_FIELDS,
        },
        topic="TITLE-ABS-KEY",
        prefix="{}",
        mixes_references=False,
        but_not="AND NOT",
        stemming="plurals and British or American spellings",
        near="W/{}",
        followed_by="PRE/{}",
        mixes_distances=False,
        optional="*",
        truncates_left=True,
        plural_phrases=True,
        types={
            "Editorial": "DOCTYPE(ed)",
            "Letter": "DOCTYPE(le)",
            "Review": "DOCTYPE(re)",
            "Comment": "DOCTYPE(no)",
            "Journal Article": "DOCTYPE(ar)",
            "Published Erratum": "DOCTYPE(er)",
        },
        language="LANGUAGE({})",
        years="(PUBYEAR > {before} AND PUBYEAR < {after})",
        added="(ORIG-LOAD-DATE AFT {before:%Y%m%d} AND ORIG-LOAD-DATE BEF {after:%Y%m%d})",
    ),
    TargetSyntax.WOS: Platform(
        tags={
            "TI": fields(Text.TITLE),
            "AB": fields(Text.ABSTRACT),
            "AK": fields(Text.KEYWORD_WORDS),
            "AU": fields(Text.AUTHORS),
            "AD": fields(Text.AFFILIATIONS),
            "SO": fields(Key.JOURNAL_NAME),
            "PMID": fields(Key.PMID),
            # Keywords Plus is the nearest that it has to indexing.
            "TS": TIAB | {Text.HEADING_WORDS, Text.QUALIFIER_WORDS, Text.SUBSTANCE_WORDS},
            "ALL": ALL_FIELDS,
        },
        topic="TS",
        prefix="{}=",
        mixes_references=False,
        stemming="the inflections and spellings of a word that has no quotes or wildcard",
        near="NEAR/{}",
        optional="$",
        optional_in_phrases=False,
        truncates_left=True,
        shortest_root=3,
        types={
            "Editorial": 'DT=("Editorial Material")',
            "Letter": "DT=(Letter)",
            "Review": "DT=(Review)",
            "Comment": 'DT=("Editorial Material")',
            "Journal Article": "DT=(Article)",
            "Published Erratum": "DT=(Correction)",
        },
        language="LA=({})",
        years="PY=({first}-{last})",
        added="LD=({first:%Y-%m-%d}/{last:%Y-%m-%d})",
        most_operators=(49, "the limit for ALL= and for the basic search form; use Advanced Search, and split ALL="),
    ),
}

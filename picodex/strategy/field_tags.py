"""What each platform's field tags search. Reading and translating both use these tables."""

from enum import Enum, auto

from picodex.engine.fields import Key, Number, Text
from picodex.strategy.tree import Fields, Syntax


class Lookup(Enum):
    """A field whose values are names, to be looked up rather than matched as words."""

    HEADING = auto()
    MAJOR_HEADING = auto()
    SUBHEADING = auto()
    EXPLODED_SUBHEADING = auto()
    PUBLICATION_TYPE = auto()
    SUBSTANCE = auto()
    ACTION = auto()
    LANGUAGE = auto()
    SUBSET = auto()
    FILTER = auto()


Target = Text | Key | Number | Lookup
Targets = frozenset[Target]

# Where words are sought when a wildcard or proximity rules out matching a whole name.
WORDS_OF: dict[Target, Text] = {
    Key.KEYWORD: Text.KEYWORD_WORDS,
    Key.JOURNAL_NAME: Text.JOURNAL,
    Key.PMID: Text.IDENTIFIER_WORDS,
    Key.REGISTRY_NUMBER: Text.SUBSTANCE_WORDS,
    Lookup.HEADING: Text.HEADING_WORDS,
    Lookup.SUBHEADING: Text.QUALIFIER_WORDS,
    Lookup.PUBLICATION_TYPE: Text.TYPE_WORDS,
    Lookup.SUBSTANCE: Text.SUBSTANCE_WORDS,
}

ROLES: Fields = frozenset({Text.POPULATION_WORDS, Text.INTERVENTION_WORDS, Text.OUTCOME_WORDS})
TITLE_ABSTRACT: Fields = frozenset({Text.TITLE, Text.ABSTRACT})
TIAB: Fields = TITLE_ABSTRACT | {Text.KEYWORD_WORDS}
_INDEXED: Fields = TIAB | {Text.HEADING_WORDS, Text.QUALIFIER_WORDS, Text.SUBSTANCE_WORDS, Text.IDENTIFIER_WORDS}
ALL_FIELDS: Fields = _INDEXED | {Text.TYPE_WORDS, Text.ORIGINAL_TITLE, Text.AUTHORS, Text.AFFILIATIONS, Text.JOURNAL}


def _table(tags: dict[str, Fields | Target]) -> dict[str, Targets]:
    """Each key lists a tag's spellings, the usual one first."""
    every = tags | {
        "population|pop": Text.POPULATION_WORDS,
        "intervention|int|comparator": Text.INTERVENTION_WORDS,
        "outcome|out": Text.OUTCOME_WORDS,
    }
    return {
        name: targets if isinstance(targets, frozenset) else frozenset({targets})
        for names, targets in every.items()
        for name in names.split("|")
    }


TAGS = {
    Syntax.OVID: _table(
        {
            "ti": Text.TITLE,
            "ab|oa": Text.ABSTRACT,
            "tw": TITLE_ABSTRACT,
            "kf": Text.KEYWORD_WORDS,
            "kw": Key.KEYWORD,
            "ot": Text.ORIGINAL_TITLE,
            "hw|sy": Text.HEADING_WORDS,
            "fx": Text.QUALIFIER_WORDS,
            "nm|rs|ps|os|rx|px|ox": Text.SUBSTANCE_WORDS,
            "rn": frozenset({Key.REGISTRY_NUMBER, Text.SUBSTANCE_WORDS}),
            "mp": _INDEXED | {Text.ORIGINAL_TITLE},
            "af": ALL_FIELDS,
            "au|fa": Text.AUTHORS,
            "in": Text.AFFILIATIONS,
            "jn|ja|is": Key.JOURNAL_NAME,
            "jw|so": Text.JOURNAL,
            "ui|an": Key.PMID,
            "do|si|pm": Text.IDENTIFIER_WORDS,
            "sh|mh": Lookup.HEADING,
            "fs": Lookup.SUBHEADING,
            "xs": Lookup.EXPLODED_SUBHEADING,
            "pt": Lookup.PUBLICATION_TYPE,
            "lg|la": Lookup.LANGUAGE,
            "sb|st": Lookup.SUBSET,
            "yr|dp|py": Number.YEAR,
            "ed|em": Number.COMPLETED,
            "dt|dc": Number.CREATED,
            "ez": Number.ENTERED,
            "da": Number.INDEXED,
            "ep": Number.PUBLISHED_ONLINE,
            "rd": Number.REVISED,
        }
    ),
    Syntax.PUBMED: _table(
        {
            "ti|title|titl": Text.TITLE,
            "tiab|title/abstract": TIAB,
            "tw|text word|text words|text|word": _INDEXED | {Text.TYPE_WORDS},
            "all|all fields": ALL_FIELDS,
            "ab|abstract": Text.ABSTRACT,
            "ot|other term|keyword|kw": Text.KEYWORD_WORDS,
            "tt|transliterated title": Text.ORIGINAL_TITLE,
            "au|author|auth|fau|author - full|full author name|cn|author - corporate|corporate author": Text.AUTHORS,
            "ad|affiliation|affl": Text.AFFILIATIONS,
            "ta|journal|jour|is|issn": Key.JOURNAL_NAME,
            "pmid|uid": Key.PMID,
            "aid|doi|lid|location id|si|secondary source id|pmcid|pmc": Text.IDENTIFIER_WORDS,
            "rn|ec/rn number": Key.REGISTRY_NUMBER,
            "mh|mesh|mesh terms|mesh term|mesh heading|mesh headings": Lookup.HEADING,
            "majr|mesh major topic|mj": Lookup.MAJOR_HEADING,
            "sh|subheading|mesh subheading|mesh subheadings": Lookup.SUBHEADING,
            "pt|publication type|ptyp": Lookup.PUBLICATION_TYPE,
            "nm|supplementary concept|substance name|substance": Lookup.SUBSTANCE,
            "pa|pharmacological action": Lookup.ACTION,
            "la|language|lang": Lookup.LANGUAGE,
            "sb|subset": Lookup.SUBSET,
            "filter|filt": Lookup.FILTER,
            "dp|pdat|date - publication|publication date|ppdat": Number.PUBLISHED,
            "epdat": Number.PUBLISHED_ONLINE,
            "crdt|date - create|create date": Number.CREATED,
            "edat|date - entry|date - entrez|entry date|entrez date": Number.ENTERED,
            "mhda|date - mesh|mesh date": Number.INDEXED,
            "dcom|date - completion|completion date": Number.COMPLETED,
            "lr|mdat|date - modification|modification date": Number.REVISED,
        }
    ),
    Syntax.COCHRANE: _table(
        {
            "": ALL_FIELDS,
            "ti": Text.TITLE,
            "ab": Text.ABSTRACT,
            "kw": frozenset({Text.KEYWORD_WORDS, Text.HEADING_WORDS}),
            "au": Text.AUTHORS,
            "so": Text.JOURNAL,
            "an|doi": Text.IDENTIFIER_WORDS,
            "pt": Lookup.PUBLICATION_TYPE,
            "la": Lookup.LANGUAGE,
            "sb": Lookup.SUBSET,
        }
    ),
}


def tag_for(syntax: Syntax, target: Target) -> str | None:
    """The usual tag that searches this and nothing else."""
    return next((tag for tag, targets in TAGS[syntax].items() if targets == {target}), None)

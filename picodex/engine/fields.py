"""The searchable fields of a stored record. Both engines make their schema from these three lists."""

from enum import StrEnum


class Text(StrEnum):
    """Tokenised in Python and indexed with positions. Phrases never cross from one value to the next."""

    # Unstemmed `text.words`, for Boolean strategies.
    TITLE = "title"
    ABSTRACT = "abstract"
    ORIGINAL_TITLE = "original_title"
    KEYWORD_WORDS = "keyword_words"
    HEADING_WORDS = "heading_words"
    QUALIFIER_WORDS = "qualifier_words"
    SUBSTANCE_WORDS = "substance_words"
    TYPE_WORDS = "type_words"
    AUTHORS = "authors"
    AFFILIATIONS = "affiliations"
    JOURNAL = "journal"
    IDENTIFIER_WORDS = "identifier_words"
    # Unstemmed words of the spans tagged in each role.
    POPULATION_WORDS = "population_words"
    INTERVENTION_WORDS = "intervention_words"
    OUTCOME_WORDS = "outcome_words"

    # `text.stems`, for PICO search. STEMS has all of a record's prose and its subject terms.
    STEMS = "stems"
    TITLE_STEMS = "title_stems"
    POPULATION_STEMS = "population_stems"
    INTERVENTION_STEMS = "intervention_stems"
    OUTCOME_STEMS = "outcome_stems"
    COMPARATOR_STEMS = "comparator_stems"  # The words that name the comparator arms.


class Key(StrEnum):
    """Exact values, several to a record. A *name* is `" ".join(text.words(name))`."""

    ID = "id"
    ALIAS = "alias"
    SOURCE = "source"
    STUDY = "study"
    DUPLICATE_KEY = "duplicate_key"
    FLAG = "flag"

    # Concept ids that the annotator selected, and those it saw named in any role (or NLM assigned).
    POPULATION = "population"
    INTERVENTION = "intervention"
    OUTCOME = "outcome"
    MENTIONED = "mentioned"
    # The same with every broader concept and drug class added, so that one term finds all below it.
    POPULATION_UNDER = "population_under"
    INTERVENTION_UNDER = "intervention_under"
    OUTCOME_UNDER = "outcome_under"
    COMPARATOR_UNDER = "comparator_under"  # The comparator arms' concepts. They are interventions too.
    MENTIONED_UNDER = "mentioned_under"

    # NLM's indexing, as today's ids. What the vocabulary does not know is kept as its name.
    HEADING = "heading"
    MAJOR_HEADING = "major_heading"  # Starred itself, or through a qualifier.
    QUALIFIER = "qualifier"
    HEADING_QUALIFIER = "heading_qualifier"  # "D001249/Q000188"
    MAJOR_HEADING_QUALIFIER = "major_heading_qualifier"
    SUBSTANCE = "substance"
    REGISTRY_NUMBER = "registry_number"  # CAS, EC or UNII, as a name.

    # Names.
    PUBLICATION_TYPE = "publication_type"
    KEYWORD = "keyword"
    JOURNAL_NAME = "journal_name"  # Title, abbreviation and ISSN.
    LANGUAGE = "language"
    SUBSET = "subset"  # Citation subsets and the citation's status.

    PMID = "pmid"
    KIND = "kind"
    HAS = "has"  # "abstract", "retraction", and "trial" at a probability of 0.5 or more.
    DESIGN = "design"
    SEX = "sex"


class Number(StrEnum):
    """One non-negative integer, or none. Dates are YYYYMMDD; a missing month or day is the first."""

    SEQUENCE = "sequence"
    YEAR = "year"
    PUBLISHED = "published"
    PUBLISHED_ONLINE = "published_online"
    CREATED = "created"
    ENTERED = "entered"
    INDEXED = "indexed"
    COMPLETED = "completed"
    REVISED = "revised"
    TRIAL_PERCENT = "trial_percent"
    SAMPLE_SIZE = "sample_size"
    MIN_AGE_MONTHS = "min_age_months"
    MAX_AGE_MONTHS = "max_age_months"
    STRENGTH = "strength"  # Of the design; higher is stronger.


Field = Text | Key | Number

# The keys that can be tallied. Each costs a column, which slows writing.
TALLIED = frozenset(
    (
        *(Key.POPULATION, Key.INTERVENTION, Key.OUTCOME, Key.MENTIONED),
        *(Key.SOURCE, Key.DUPLICATE_KEY, Key.PUBLICATION_TYPE, Key.DESIGN),
    )
)

# The fields whose words can be listed. On a server each costs a column.
LISTED = (Text.TITLE, Text.ABSTRACT)

"""A bibliographic record, and the things a reader finds in a file."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, json

MAX_RECORD_BYTES = 2_000_000


class Frozen(Struct, frozen=True, omit_defaults=True):
    """Base of the values that cross folder boundaries. Empty fields are left out of their JSON."""


class Kind(StrEnum):
    ARTICLE = "article"
    BOOK = "book"
    REGISTRATION = "registration"


class Section(Frozen, frozen=True):
    """A labelled part of an abstract. Offsets are into `Record.abstract` and leave out the label."""

    label: str
    start: int
    end: int


class Qualifier(Frozen, frozen=True):
    name: str
    id: str = ""
    major: bool = False


class Heading(Frozen, frozen=True):
    """A subject heading that NLM's indexing gave the record. `major` is the descriptor's own star."""

    name: str
    id: str = ""
    major: bool = False
    qualifiers: tuple[Qualifier, ...] = ()


class Substance(Frozen, frozen=True):
    """A chemical, or another supplementary concept such as a protocol or a rare disease."""

    name: str
    id: str = ""
    registry_number: str = ""


class Registration(Frozen, frozen=True):
    """What a trial registry states in fields of its own. Ages are in years."""

    conditions: tuple[str, ...] = ()
    interventions: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    eligibility: str = ""
    design: str = ""
    phase: str = ""
    status: str = ""
    sex: str = ""
    min_age: float | None = None
    max_age: float | None = None
    enrollment: int | None = None


class Record(Frozen, frozen=True):
    """One report or registration. Dates are ISO text, cut to what is known: 2019, 2019-03, 2019-03-07."""

    id: str
    title: str = ""
    abstract: str = ""
    year: int | None = None
    kind: Kind = Kind.ARTICLE

    sections: tuple[Section, ...] = ()
    original_title: str = ""
    other_titles: tuple[str, ...] = ()  # In further languages.
    other_abstract: str = ""
    full_text: str = ""

    pmid: str = ""
    doi: str = ""
    pmcid: str = ""
    registry_ids: tuple[str, ...] = ()
    accession: str = ""
    url: str = ""

    authors: tuple[str, ...] = ()
    group_authors: tuple[str, ...] = ()  # Those of `authors` that the file marks as groups.
    editors: tuple[str, ...] = ()  # Of a book.
    affiliations: tuple[str, ...] = ()
    journal: str = ""
    journal_abbreviation: str = ""
    issn: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    book_title: str = ""
    publisher: str = ""

    date_text: str = ""  # As printed: "1998 Dec-1999 Jan".
    published: str = ""
    published_online: str = ""
    created: str = ""  # PubMed's [crdt].
    entered: str = ""  # PubMed's [edat].
    indexed: str = ""  # PubMed's [mhda].
    completed: str = ""  # MEDLINE's DCOM, which Ovid calls the entry date.
    revised: str = ""

    languages: tuple[str, ...] = ()  # MEDLINE's three-letter codes, where the language is recognised.
    publication_types: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    substances: tuple[Substance, ...] = ()
    headings: tuple[Heading, ...] = ()
    subsets: tuple[str, ...] = ()
    citation_status: str = ""
    retracted: bool = False
    notes: tuple[str, ...] = ()  # As a reference manager or screening tool keeps them.

    registration: Registration | None = None
    extra: dict[str, Any] = {}  # A user's own fields, kept as given.

    @property
    def text(self) -> str:
        """What is annotated, and what an annotation's offsets count in."""
        summary = f"{self.title}\n\n{self.abstract}"
        return f"{summary}\n\n{self.full_text}" if self.full_text else summary

    @property
    def size(self) -> int:
        """Bytes of all its fields, which `MAX_RECORD_BYTES` limits."""
        return len(json.encode(self))


class Found(Frozen, frozen=True):
    """A record as one file gives it."""

    record: Record
    place: str  # "line 12"
    database: str = ""  # "PubMed", "Embase", where the file says so.
    own_id: bool = False  # The id is the user's key, so the record is never merged with another key's.
    version: int = 1  # PubMed's version of the PMID.
    labels: tuple[str, ...] = ()  # The screening decisions in a table's own columns, ASReview's first.
    uncorrected: Record | None = None  # What would give the id if the PMID were missed. Not for PubMed.


class Deletion(Frozen, frozen=True):
    """PubMed withdraws a citation."""

    id: str
    version: int = 1


class Rejection(Frozen, frozen=True):
    """Something in a file that could not be read as a record."""

    file: str
    place: str
    reason: str
    excerpt: str = ""

    def __str__(self) -> str:
        return f"{self.file}, {self.place}: {self.reason}"


Reading = Found | Deletion | Rejection

"""A record's citation with the databases' habits taken out, and the keys that bring likely duplicates together."""

import html
import re
from base64 import b64encode
from enum import StrEnum
from functools import cached_property
from hashlib import blake2b

from picodex.records import Kind, Record
from picodex.text import STOP_WORDS, american, words

_TAG = re.compile(r"</?[a-zA-Z]{1,9}>")
# "[Review]", "[Article in German]", or the title in its own language. "[Part 2]" belongs to the title.
_LAST_NOTE = re.compile(
    r"(?<=[^\s.])[.\s]*"
    r"(?:\[(?!part |[ivx\d]+\])([^\[\]]*)\]|\((author's transl|review|(?:conference )?abstract|poster)\))[.\s]*$",
    re.I,
)
# What publishers and Web of Science add to the retracted article itself. A notice of retraction is worded otherwise.
_RETRACTED = re.compile(r"^RETRACTED(?: ARTICLE)?: | \(Retracted [Aa]rticle\b[^()]*\)\.?$")
_PLACEHOLDER = re.compile(
    r"no (?:abstract|summary)|an abstract|(?:not |un)available|copyright|©|full.text|https?:", re.I
)
_BEFORE_SUBTITLE = re.compile(r"[:?.;] | [-–—] |--|—")
_AFTER_JOURNAL = re.compile(r"[:=;,(\[]|(?<=\w{8})\.(?= )")
_JOINING = frozenset(
    "the of and in for on to a an with its at from "
    "de del dell della delle degli di du des d l la le les el il lo los y e et i za fur und der die das van en".split()
)
_LONGEST_TITLE = 1000
_NO_TITLE = frozenset(("notavailable", "untitled", "notitle", "notitleavailable", "titlenotavailable"))
_NO_AUTHOR = frozenset(("anonymous", "anon", "no", "authorship", "authors", "listed", "indicated", "author", "name"))
_PARTICLES = frozenset("van von der den de del della la le di da dos du al el jr sr et and the".split())
_NUMBER = re.compile(r"\d+")
_THOUSANDS = re.compile(r"^(\d{1,2})[,. ](\d{3})(?=-|$)")
_FIGURE = re.compile(r"\d+(?:[.,·]\d+)*")
_JOURNAL_CODE = re.compile(r"\d{6}|\d{5}[A-Z]")
_PAGE_RANGE = re.compile(r"(?:pp?\.? ?)?(\d{1,6}) ?[-–]+ ?(\d{1,6})")
_SCHOOL = re.compile(r"universi(?![\w ]*press)|college|school of|dissertation", re.I)

# Titles that differ in one of these words are different reports, however alike they are otherwise.
_NOTICES = frozenset(
    "erratum errata corrigendum correction corrections retraction retracted withdrawn addendum reply replies "
    "response comment comments commentary re letter editorial discussion concern protocol update".split()
)
_SERIALS = frozenset((*"bcdefghijklmnopqrtuvwxyz", *"ii iii iv vi vii viii ix xi xii xiii xiv xv xvi".split()))

DISTINCTIVE_TITLE = 30  # Letters. Shorter titles recur: "Editorial", "Acute pancreatitis".
DISTINCTIVE_ABSTRACT = 15  # Distinct words.
_SHORTEST_ABSTRACT = 4
_LONGEST_PAGE = 11
_KEY_LETTERS = 20
# A key that more reports share says little, and is passed over. That keeps the work linear.
CROWD = 100


class Genre(StrEnum):
    """What a report is, if it is not the article. Each value completes "only one is ..."."""

    CORRECTION = "a correction"
    THESIS = "a thesis"
    CONFERENCE = "a conference paper"
    PREPRINT = "a preprint"


# All of a publication type or of a title's note. "[Erratum appears in ...]" is a note on the article itself.
_GENRES = {
    Genre.CORRECTION: re.compile(
        r"(?:published |author |publisher )?(?:errat(?:um|a)|corrigend(?:um|a)|correction|addendum)(?: to\b.*)?"
        r"|retraction(?: of publication| notice| note)?|expression of concern"
    ),
    Genre.THESIS: re.compile(
        r"(?:[\w.'/-]+ ){0,2}(?:thes[ie]s|dissertations?)(?:[ /,].*)?|(?:master|doctor) of .*|ph\.?d\.?"
    ),
    Genre.CONFERENCE: re.compile(
        r"(?:.*\W)?(?:conference|meeting|congress|proceedings?)(?:\W.*)?|(?:abstract|poster)(?: no\b.*| \w*\d+)?"
    ),
    Genre.PREPRINT: re.compile(r"pre-?print|posted.content"),
}


def _genre(labels: list[str]) -> Genre | None:
    folded = [label[:100].lower().strip() for label in labels if label]
    return next((genre for genre, pattern in _GENRES.items() if any(map(pattern.fullmatch, folded))), None)


def _without_notes(title: str) -> tuple[str, list[str]]:
    """The title itself, and its notes. A title wholly in brackets is a translation."""
    title, notes = _RETRACTED.sub("", title[:_LONGEST_TITLE]), [""]
    if "&" in title or "<" in title:
        title = _TAG.sub("", html.unescape(title))
    while title.rstrip(". ").endswith(("]", ")")):
        if note := _LAST_NOTE.search(title):
            title = title[: note.start()]
            notes.append(note[1] or note[2] or "")
        elif title.startswith("[") and title.rstrip(". ").endswith("]"):
            title = title.rstrip(". ")[1:-1]
        else:
            break
    return title, notes


def _title_words(title: str) -> list[str]:
    found = [american(word) for word in words(title) if word != "and"]
    return [] if len(found) < 4 and "".join(found) in _NO_TITLE else found


def surnames(author: str) -> list[str]:
    """Surname first if the form tells, without initials."""
    surname, comma, _ = author.partition(",")
    if not comma:
        parts = author.split()
        while len(parts) > 1 and parts[-1].isupper() and len(parts[-1].replace(".", "").replace("-", "")) <= 3:
            parts.pop()
        surname = " ".join(parts)
    found = words(surname.replace("'", "").replace("’", ""))
    return [word for word in found if len(word) > 1 and word not in _PARTICLES and word not in _NO_AUTHOR]


def _first_number(text: str) -> str:
    found = _NUMBER.search(text)
    return found[0].lstrip("0") if found else ""


def _roman_page(pages: str) -> str:
    first = pages.partition("-")[0].strip().lower()
    return "" if first.strip("ivxlc") else first


class Citation:
    """What is compared. The parts that few comparisons reach are made when first asked for."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.doi = record.doi
        self._bare_title, self._notes = _without_notes(record.title)
        self.title_words = _title_words(self._bare_title)
        self.title = "".join(self.title_words)
        given = (record.original_title or max(self._notes, key=len), *record.other_titles[:5])
        translations = ("".join(_title_words(_without_notes(title)[0])) for title in given if title)
        self.translations = {title for title in translations if len(title) >= DISTINCTIVE_TITLE}
        self.first_author = surnames(record.authors[0]) if record.authors else []
        self.volume = _first_number(record.volume)
        pages = record.pages.rpartition(":")[2]  # "Suppl 2:27-8"
        pages = _THOUSANDS.sub(r"\1\2", pages)
        self.page = _first_number(pages) or _roman_page(pages)
        # Online first, an article has pages 1 to N, or the digits of its DOI.
        if not self.volume and ((self.page == "1" and self.length) or len(self.page) > _LONGEST_PAGE):
            self.page = ""
        # Ovid puts NLM's code for the journal in the issue's place: "101000001", or "eag, 7805975".
        self.issue = "" if _JOURNAL_CODE.search(record.issue) else record.issue.strip().lstrip("0")

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Two records are compared only if they share a key. Each key is rare even in all of PubMed."""
        record, title = self.record, self.title
        if record.kind is Kind.REGISTRATION and record.id in record.registry_ids:
            return ()  # Its number is its identity.
        keys = [self.doi, record.pmid]
        keys += (known for known in (title, *self.translations) if len(known) >= DISTINCTIVE_TITLE)
        if 0 < len(title) < DISTINCTIVE_TITLE:
            keys.append(f"{title} {record.year} {self.page}")
        if title and self.volume and self.page:
            keys.append(f"{self.volume} {self.page} {title[: _KEY_LETTERS // 2]}")
        # "Jane Doe" and "Doe Smith J" have the surname at opposite ends.
        for name in {*self.first_author[:1], *self.first_author[-1:]}:
            if title:
                keys += (f"{name} <{title[:_KEY_LETTERS]}", f"{name} {title[-_KEY_LETTERS:]}>")
            if self.volume and self.page:
                keys.append(f"{name} {self.volume} {self.page}")
        return tuple(sorted({b64encode(blake2b(key.encode(), digest_size=9).digest()).decode() for key in keys if key}))

    @cached_property
    def title_as_spelt(self) -> str:
        """A typo can make a word look British, or stop it from looking so."""
        return "".join(words(self._bare_title))

    @cached_property
    def main_title(self) -> str:
        return "".join(_title_words(_BEFORE_SUBTITLE.split(self._bare_title, 1)[0]))

    @cached_property
    def marks(self) -> tuple[frozenset[str], list[str]]:
        """The words and numbers that tell a notice from its paper, and one part of a series from the next."""
        telling = self.notices | _SERIALS.intersection(self.title_words)
        return telling, _NUMBER.findall(" ".join(self.title_words))

    @cached_property
    def notices(self) -> frozenset[str]:
        return _NOTICES.intersection(self.title_words)

    @cached_property
    def noted_genre(self) -> Genre | None:
        return _genre(self._notes)

    @cached_property
    def genre(self) -> Genre | None:
        record = self.record
        is_from_school = not (record.journal or record.book_title) and _SCHOOL.search(record.publisher[:200])
        return self.noted_genre or _genre([*record.publication_types, "thesis" if is_from_school else ""])

    @cached_property
    def length(self) -> int:
        """In pages; 0 if they are no plain range. "101-9" is "101-109"."""
        if not (found := _PAGE_RANGE.fullmatch(self.record.pages)):
            return 0
        first, last = found.groups()
        return max(0, int(first[: -len(last)] + last) - int(first) + 1)

    @cached_property
    def acronyms(self) -> frozenset[str]:
        written = [] if self._bare_title.isupper() else re.findall(r"\w+", self._bare_title)
        return frozenset(word.lower() for word in written if word[1:] != word[1:].lower())

    @cached_property
    def authors(self) -> list[str]:
        """Each author's letters. Umlauts are spelt both ways, so "ue" and "u" are made the same."""
        return [name for author in self.record.authors[:50] if (name := plain_name("".join(words(author))))]

    @cached_property
    def journals(self) -> list[list[str]]:
        names = (self.record.journal, self.record.journal_abbreviation, self.record.book_title)
        short = (name[: cut.end() - 1] for name in names if (cut := _AFTER_JOURNAL.search(name)))
        found = ([word for word in words(name[:200]) if word not in _JOINING] for name in (*names, *short) if name)
        return list(filter(None, found))

    @cached_property
    def issns(self) -> frozenset[str]:
        return frozenset(re.findall(r"\d{7}[\dX]", self.record.issn.upper().replace("-", "")))

    @cached_property
    def abstract(self) -> frozenset[str]:
        """Its telling words. A placeholder or a copyright line has none."""
        found = frozenset(words(self.record.abstract)) - STOP_WORDS
        may_be_placeholder = len(found) < DISTINCTIVE_ABSTRACT and _PLACEHOLDER.search(self.record.abstract)
        return frozenset() if may_be_placeholder or len(found) < _SHORTEST_ABSTRACT else found

    @cached_property
    def figures(self) -> frozenset[str]:
        """The abstract's numbers, as digits alone. Two trials' abstracts may differ in little else."""
        return frozenset(
            "".join(_NUMBER.findall(figure)).lstrip("0") for figure in _FIGURE.findall(self.record.abstract)
        )


def is_serial(word: str) -> bool:
    """As in "vitamin A" and "part II"."""
    return word in _SERIALS or len(word) == 1


def plain_name(letters: str) -> str:
    return letters.replace("ae", "a").replace("oe", "o").replace("ue", "u")

"""Are two citations the same report? A false merge hides a trial, so doubt keeps them apart."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from picodex.indexer.duplicates.citations import (
    DISTINCTIVE_ABSTRACT,
    DISTINCTIVE_TITLE,
    Citation,
    Genre,
    is_serial,
    plain_name,
)
from picodex.indexer.duplicates.typos import are_two_words, is_foreign, is_reworded, is_typo, near_words, swapped_word
from picodex.records import Kind
from picodex.text import STOP_WORDS, words


class Likeness(IntEnum):
    DIFFERENT = 0
    CONFLICTING = 1  # Alike enough to review, but something speaks against it.
    UNPROVEN = 2  # Nothing speaks against it, and too little for it.
    SAME_DETAILS = 3
    SAME_PLACE = 4
    SAME_DOI = 5
    SAME_PMID = 6
    SAME_BY_DECISION = 7


class Comparison(NamedTuple):
    likeness: Likeness
    reason: str = ""

    @property
    def merges(self) -> bool:
        return self.likeness >= Likeness.SAME_DETAILS

    @property
    def doubtful(self) -> bool:
        return self.likeness in (Likeness.CONFLICTING, Likeness.UNPROVEN)


class _Titles(IntEnum):
    DIFFERENT = 0
    SIMILAR = 1
    MISSING = 2
    VARIANT = 3  # A typo, a lost character or a lost subtitle.
    SAME = 4


_TITLES_ARE = {
    _Titles.DIFFERENT: "different titles",
    _Titles.SIMILAR: "similar titles",
    _Titles.MISSING: "a title missing",
    _Titles.VARIANT: "nearly the same title",
    _Titles.SAME: "the same title",
}
_SIMILAR_TITLES = 0.85
_TRANSLATIONS = 0.6  # Unrelated titles share about 0.4 of their letters in order.
_RETITLED = 0.6
_FEWEST_FIGURES = 3
_DESIGN_WORDS = frozenset(
    "randomized controlled clinical trial study placebo double blind effect effects patients".split()
)

Agreement = bool | None  # None: one of the two does not say.


def compare(one: Citation, other: Citation) -> Comparison:
    """The same verdict whichever comes first."""
    if (one.record.kind is Kind.REGISTRATION) != (other.record.kind is Kind.REGISTRATION):
        return Comparison(Likeness.DIFFERENT)
    if one.record.pmid and one.record.pmid == other.record.pmid:
        if unrelated(one, other):
            return Comparison(Likeness.CONFLICTING, "the same PMID, and alike in nothing else")
        return Comparison(Likeness.SAME_PMID, "the same PMID")
    return compare_details(one, other)


def compare_details(one: Citation, other: Citation) -> Comparison:
    """The verdict of all but a shared PMID."""
    titles, doi = _titles(one, other), _equal(one.doi, other.doi)
    volume, page = _equal(one.volume, other.volume), _pages(one, other)
    if titles is _Titles.DIFFERENT and not doi and not (volume and page):
        return Comparison(Likeness.DIFFERENT)
    fields = {
        "PMID": _equal(one.record.pmid, other.record.pmid),
        "DOI": doi,
        "authors": _authors(one, other),
        "year": _equal(one.record.year, other.record.year),
        "journal": _journals(one, other),
        "volume": volume,
        "issue": _issues(one, other),
        "first page": page,
        "abstract": _abstracts(one, other),
        "registry number": _overlap(one.record.registry_ids, other.record.registry_ids),
    }
    agreed = [name for name, agreement in fields.items() if agreement]
    differing = [name for name, agreement in fields.items() if agreement is False]
    likeness = _weigh(one, other, titles, set(agreed), set(differing))
    reason = _TITLES_ARE[titles] + (f"; same {', '.join(agreed)}" if agreed else "")
    reason += f"; different {', '.join(differing)}" if differing else ""
    if likeness > Likeness.DIFFERENT and (objection := _objection(one, other, titles, set(agreed))):
        return Comparison(Likeness.CONFLICTING, f"{reason}; but {objection}")
    return Comparison(likeness, reason)


def same_title(one: Citation, other: Citation) -> bool:
    """Or nearly the same, or one of them has none."""
    titles = _titles(one, other)
    return titles >= _Titles.MISSING and not _objection(one, other, titles, set())


def shared_words(one: Citation, other: Citation) -> float:
    """The share of the shorter title's telling words that the other has too."""
    first, second = (set(citation.title_words) - STOP_WORDS - _DESIGN_WORDS for citation in (one, other))
    return len(first & second) / max(1, min(len(first), len(second)))


def may_be_retitled(one: Citation, other: Citation) -> bool:
    """One title has all the other's telling words, or it has most and neither authors nor abstracts disagree."""
    shared = shared_words(one, other)
    return shared == 1 or (shared >= _RETITLED and False not in (_authors(one, other), _abstracts(one, other)))


def unrelated(one: Citation, other: Citation) -> bool:
    """Nothing but their id says that the two are one report."""
    titles, abstracts = _titles(one, other), _abstracts(one, other)
    if titles >= _Titles.VARIANT or one.record.id in set(one.record.registry_ids) & set(other.record.registry_ids):
        return False
    alike = titles > _Titles.DIFFERENT or _authors(one, other) or _pages(one, other)  # The title may be translated.
    if _equal(one.doi, other.doi) or (_equal(one.record.pmid, other.record.pmid) and alike):
        return False
    if abstracts is not None:
        return not abstracts
    if titles is _Titles.MISSING:
        texts = [citation.record.abstract[:200] for citation in (one, other)]
        return all(texts) and Indel.normalized_similarity(*texts) < _TRANSLATIONS
    return shared_words(one, other) < 1


def _objection(one: Citation, other: Citation, titles: _Titles, agreed: set[str]) -> str:
    """What keeps two citations apart however much else they share; empty if nothing does."""
    if titles in (_Titles.VARIANT, _Titles.SIMILAR):
        for a, b in near_words(one.title_words, other.title_words):
            if are_two_words(a, b) or {a, b} <= one.acronyms | other.acronyms:
                return f'"{a}" and "{b}" are different words'
            if not (is_typo(a, b) or agreed & {"DOI", "abstract"} or _same_span(one, other, agreed)):
                return f'"{a}" and "{b}" may be different words'
        if swapped := swapped_word(one.title_words, other.title_words, _has_translation(one, other)):
            return '"{}" and "{}" are different words'.format(*swapped)
    if one.genre is other.genre:
        return ""
    genres = sorted(filter(None, (one.genre, other.genre)), key=list(Genre).index)
    is_noted = Genre.CORRECTION in (one.noted_genre, other.noted_genre)
    # Many databases give no type, so a shared DOI or place outweighs a type that only one of them gives.
    in_one_issue = genres == [Genre.CONFERENCE] and {"journal", "volume", "issue"} <= agreed
    if not is_noted and ("DOI" in agreed or {"volume", "first page"} <= agreed or in_one_issue):
        return ""
    return f"only one is {genres[0]}"


def _weigh(one: Citation, other: Citation, titles: _Titles, agreed: set[str], differing: set[str]) -> Likeness:
    # A paper is dated online in one database and in print in another.
    years_apart = abs((one.record.year or 0) - (other.record.year or 0)) if "year" in differing else 0
    against = differing - {"year"} if years_apart == 1 else differing
    same_place = {"volume", "first page"} <= agreed
    if "DOI" in agreed and "PMID" not in differing and _doi_holds(one, other, titles, agreed, differing):
        return Likeness.SAME_DOI
    if same_place and _place_holds(one, other, titles, agreed, against):
        return Likeness.SAME_PLACE
    if not against and _details_hold(one, other, titles, agreed, years_apart):
        return Likeness.SAME_DETAILS

    if "DOI" not in agreed:
        if titles is _Titles.DIFFERENT and (against or "authors" not in agreed):
            return Likeness.DIFFERENT
        if "authors" in differing and "abstract" not in agreed and not same_place:
            return Likeness.DIFFERENT
        if titles < _Titles.VARIANT and len(against - {"PMID"}) > 1:
            return Likeness.DIFFERENT
    retitled = titles is _Titles.DIFFERENT or (titles is _Titles.SIMILAR and one.marks != other.marks)
    return Likeness.CONFLICTING if against or retitled else Likeness.UNPROVEN


def _doi_holds(one: Citation, other: Citation, titles: _Titles, agreed: set[str], differing: set[str]) -> bool:
    """Chapters, letters with their replies, and a conference's abstracts share a DOI."""
    signs_of_another = differing & {"authors", "first page", "abstract", "registry number"}
    if _translates(one, other, agreed) and signs_of_another <= {"abstract"}:
        return True
    if titles is _Titles.SAME:
        if "abstract" in differing and not _same_span(one, other, agreed):
            return False
        distinctive = len(one.title) >= DISTINCTIVE_TITLE and "authors" not in signs_of_another
        return len(signs_of_another) <= (1 if distinctive or "abstract" in agreed else 0)
    if signs_of_another:
        return False
    if titles is _Titles.VARIANT or titles is _Titles.MISSING:
        return True
    return _retitled(one, other, titles, agreed)


def _translates(one: Citation, other: Citation, agreed: set[str]) -> bool:
    """One is in English and the other is not. Two abstracts in a supplement can agree in all but their language."""
    if not {"authors", "volume"} <= agreed or one.notices != other.notices:
        return False
    foreign = is_foreign(one.title_words) + is_foreign(other.title_words)
    return foreign == 1 or (foreign == 2 and _same_span(one, other, agreed))


def _retitled(one: Citation, other: Citation, titles: _Titles, agreed: set[str]) -> bool:
    """Databases translate a title each in its own words, so the rest must prove the match."""
    if one.notices != other.notices or "authors" not in agreed:
        return False
    if {"DOI", "first page", "abstract"} <= agreed:
        return True
    resembling = Indel.normalized_similarity(one.title, other.title) >= _TRANSLATIONS
    proven = "abstract" in agreed or (resembling and _same_span(one, other, agreed))
    if titles is _Titles.SIMILAR and one.marks == other.marks and proven:
        # One group's trials may stand side by side in a supplement, under titles that differ in a word.
        pinned = _same_span(one, other, agreed) or {"DOI", "abstract"} <= agreed
        if pinned or not is_reworded(one.title_words, other.title_words):
            return True
    return _has_translation(one, other) and (proven or {"DOI", "first page"} <= agreed)


def _has_translation(one: Citation, other: Citation) -> bool:
    return any(citation.record.title.startswith("[") for citation in (one, other))


def _same_span(one: Citation, other: Citation, agreed: set[str]) -> bool:
    """Many abstracts can stand on one page, but only one of them runs on to the next. "101-9" is "101-109"."""
    short, long = sorted((c.record.pages.partition("-")[2].strip() for c in (one, other)), key=len)
    return {"journal", "volume", "first page"} <= agreed and bool(short) and long.endswith(short) and long != one.page


def _place_holds(one: Citation, other: Citation, titles: _Titles, agreed: set[str], against: set[str]) -> bool:
    """Volume and first page agree. Journals have many names, and an archive may give a second DOI."""
    if titles is _Titles.SAME and "authors" in agreed:
        archived = one.doi.partition("/")[0] != other.doi.partition("/")[0] and "journal" not in against
        return against <= ({"DOI"} if archived and "DOI" in against else {"journal"})
    if against:
        return False
    if titles is _Titles.SAME:
        runs_on = _same_span(one, other, agreed) and not one.notices
        return len(one.title) >= DISTINCTIVE_TITLE or "abstract" in agreed or runs_on
    if titles is _Titles.VARIANT:
        is_distinctive = _mistyped(one, other) and min(len(one.title), len(other.title)) >= DISTINCTIVE_TITLE
        return bool(agreed & {"authors", "abstract"}) or (is_distinctive and "journal" in agreed)
    return _retitled(one, other, titles, agreed)


def _details_hold(one: Citation, other: Citation, titles: _Titles, agreed: set[str], years_apart: int) -> bool:
    """No identifier or page to go by, and nothing against."""
    if titles < _Titles.VARIANT:
        return False
    if titles is _Titles.VARIANT and not _mistyped(one, other):  # The lost words may be what tells the two apart.
        return {"authors", "journal", "abstract"} <= agreed and not years_apart
    distinctive = min(len(one.title), len(other.title)) >= DISTINCTIVE_TITLE
    if years_apart:  # Ahead of print; otherwise it may be next year's report or update.
        return (
            {"authors", "journal"} <= agreed
            and bool(one.volume or one.issue) != bool(other.volume or other.issue)
            and (distinctive or "abstract" in agreed)
        )
    if titles is _Titles.VARIANT:
        return {"authors", "year", "journal"} <= agreed and distinctive
    if "abstract" in agreed:
        return True
    # Some journals number their issues and have no volumes.
    in_one_issue = {"year", "journal", "issue"} <= agreed and ("volume" in agreed or not (one.volume or other.volume))
    if not distinctive:
        return "authors" in agreed and (
            in_one_issue or ({"year", "journal", "volume"} <= agreed and len(one.title_words) > 2)
        )
    return in_one_issue or {"authors", "year"} <= agreed or {"journal", "year", "first page"} <= agreed


def _titles(one: Citation, other: Citation) -> _Titles:
    if not (one.title and other.title):
        return _Titles.MISSING
    if one.title == other.title or one.title in other.translations or other.title in one.translations:
        return _Titles.SAME
    short, long = sorted((one, other), key=lambda citation: (len(citation.title), citation.title))
    cut = len(short.title) >= DISTINCTIVE_TITLE and short.title in long.title
    begins = long.title.startswith(short.title) and (cut or short.title == long.main_title)
    if begins and one.notices == other.notices and not _continues(short, long):
        return _Titles.VARIANT
    if one.translations & other.translations and one.marks == other.marks:
        return _Titles.VARIANT
    if not (cut or begins) and Indel.normalized_similarity(one.title, other.title) < _SIMILAR_TITLES:
        return _Titles.DIFFERENT
    if _mistyped(one, other) or (one.marks == other.marks and _lost_letters(short, long)):
        return _Titles.VARIANT
    return _Titles.SIMILAR


def _continues(short: Citation, long: Citation) -> bool:
    """The longer title goes on with a number, as the next part of a series does."""
    rest = long.title.removeprefix(short.title)
    following = next((word for word in long.title_words[len(short.title_words) :] if rest.startswith(word)), "")
    numbered = rest[:1].isdecimal() and short.title != long.main_title
    return numbered or following == "part" or following in long.marks[0]


def _lost_letters(short: Citation, long: Citation) -> bool:
    """Exports drop what they cannot encode: Greek letters, which we spell out, and accented ones."""
    lost = len(long.title) - len(short.title)
    unencodable = sum(len("".join(words(letter))) for letter in long.record.title if not letter.isascii())
    return 0 < lost <= min(unencodable, 12) and Indel.distance(short.title, long.title) == lost


def _mistyped(one: Citation, other: Citation) -> bool:
    """One letter is wrong, lost or out of place, and it is not one that counts, as in "hepatitis B"."""
    spellings = (one.title, other.title), (one.title_as_spelt, other.title_as_spelt)
    if all(OSA.distance(a, b, score_cutoff=1) > 1 for a, b in spellings) or one.marks[1] != other.marks[1]:
        return False
    return not all(map(is_serial, set(one.title_words) ^ set(other.title_words)))


def _equal(one: object, other: object) -> Agreement:
    return one == other if one and other else None


def _overlap(one: Sequence[str], other: Sequence[str]) -> Agreement:
    return not set(one).isdisjoint(other) if one and other else None


def _pages(one: Citation, other: Citation) -> Agreement:
    # An online-only article is "e0213" in one database and "1-12" in another.
    agreement = _equal(one.page, other.page)
    if agreement is False and "1" in (one.page, other.page):
        is_numbered = any(c.page != "1" and "-" not in c.record.pages for c in (one, other))
        # A database may add the volume to an online-first copy, and leave its pages. Print can add or save one.
        is_as_long = min(one.length, other.length) > 2 and abs(one.length - other.length) <= 1
        return None if is_numbered or is_as_long else False
    return agreement


def _issues(one: Citation, other: Citation) -> Agreement:
    """Supplements and double issues are written in many ways, so they only tell against a plain number."""
    if one.issue.isdecimal() and other.issue.isdecimal():
        return one.issue == other.issue
    plain, other_form = sorted((one.issue.lower(), other.issue.lower()))
    is_supplement = plain.isdecimal() and other_form.startswith("sup") and not _equal(one.page, other.page)
    return False if is_supplement else None


def _authors(one: Citation, other: Citation) -> Agreement:
    if not (one.first_author and other.first_author):
        return None
    if not set(one.first_author).isdisjoint(other.first_author):
        return True
    # One database may put a study group first, or join a double surname.
    return _leads(one, other) or _leads(other, one)


def _leads(one: Citation, other: Citation) -> bool:
    name = plain_name("".join(one.first_author))
    if len(name) < 4 or not other.authors:
        return False
    is_group = len(other.first_author) > 2
    leaders = other.authors[:2] if is_group else other.authors[:1]
    is_mistyped = OSA.distance(name, plain_name("".join(other.first_author))) <= 1
    return is_mistyped or any(name in author for author in leaders)


def _journals(one: Citation, other: Citation) -> Agreement:
    if one.issns & other.issns:
        return True
    if not (one.journals and other.journals):
        return None
    names = [(a, b) for a in one.journals for b in other.journals]
    if any(_abbreviates(a, b) or _abbreviates(b, a) for a, b in names):
        return True
    # "Invented Journal" and "Invented Journal of Surgery" may be one journal or two.
    begun = ((a[: len(b)], b[: len(a)]) for a, b in names if min(len(a), len(b)) > 1)
    return None if any(_abbreviates(a, b) or _abbreviates(b, a) for a, b in begun) else False


def _abbreviates(short: list[str], long: list[str]) -> bool:
    """As "N Engl J Med" does "New England Journal of Medicine", and "BMJ" "British Medical Journal"."""
    if len(short) == len(long):
        return all(a[0] == b[0] and Indel.distance(a, b) == len(b) - len(a) for a, b in zip(short, long, strict=True))
    return len(short) == 1 and short[0] == "".join(word[0] for word in long)


def _abstracts(one: Citation, other: Citation) -> Agreement:
    """Short abstracts can disagree, but they are too often alike to prove a match."""
    if not (fewest := min(len(one.abstract), len(other.abstract))):
        return None
    figures, shared_figures = min(len(one.figures), len(other.figures)), len(one.figures & other.figures)
    if (figures >= _FEWEST_FIGURES and shared_figures <= figures / 2) or (figures > 1 and not shared_figures):
        return False
    shared = len(one.abstract & other.abstract) / fewest
    return True if shared >= 0.85 and fewest >= DISTINCTIVE_ABSTRACT else False if shared < 0.5 else None

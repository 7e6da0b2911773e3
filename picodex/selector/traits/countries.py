"""The countries where a study took place, as the vocabulary names them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from picodex.annotations import Fact
from picodex.selector.text.passages import Document
from picodex.selector.traits.sentences import Abstract
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.semantic_types import PLACE, has_type

# MeSH does not mark its countries. They are the first places below these groupings.
_GROUPING = re.compile(
    r"^(?:Africa|Asia|Europe|Oceania|Australasia|Transcaucasia|USSR|Korea|Middle East|West Indies|Baltic States)\b"
    r"|America|Region|Countries|(?:^|Atlantic |Pacific |Ocean |Mediterranean )Islands$|(?:Mela|Micro|Poly)nesia"
)
_NO_COUNTRIES = re.compile(r"Cities|Historical|Oceans")
_LISTED_APART = ("Hong Kong", "Macau")  # Trial registries list these as they list countries.
_SETTING_BEFORE = re.compile(
    r"\b(?:in|across|from|throughout|within)"
    r"(?: (?:the|rural|urban|mainland|\w*(?:north|south|east|west|central)[\w-]*|(?-i:[A-Z])[\w'’ -]{2,30},))* $",
    re.I,
)
_LIST_GOES_ON = re.compile(r"(?:,|,? and|,? or)(?: the)? ")
_SETTING_AFTER = re.compile(r" (?:[a-z-]+ ){0,2}(?:hospitals?|cent(?:re|er)s?|sites|clinics|practices|schools)\b")
_LONGER_NAME = re.compile(r" [A-Z]|[-‐/]")
_LONGEST_LEAD = 70  # In characters.
_SHORT_FORM = re.compile(r"U(?<!\wU)(?:K|SA?|\.K\.|\.S\.(?:A\.)?)(?!\w)")  # The vocabulary leaves these out.
_GENERAL_TRUTH = re.compile(
    r"\b(?:worldwide|million|leading cause|commonly|common|annually|per year|burden|remains?)\b"
)


def find_countries(abstract: Abstract, document: Document, vocabulary: Vocabulary) -> tuple[Fact, ...]:
    """A place counts where the text sets the study in it. A state or a city stands for its country."""
    text, found, list_end = abstract.text, dict[str, Fact](), None
    for place in sorted(_places(text, document, vocabulary), key=lambda place: place.start):
        sentence = abstract.sentence_at(place.start)
        is_setting = (
            _SETTING_BEFORE.search(text, max(place.start - _LONGEST_LEAD, 0), place.start)
            or (list_end and _LIST_GOES_ON.fullmatch(text, list_end, place.start))
            or _SETTING_AFTER.match(text, place.end)
        )
        is_general = sentence.is_background or (
            sentence.start > 0 and _GENERAL_TRUTH.search(text, sentence.start, sentence.end)
        )
        if is_setting and not (is_general or _LONGER_NAME.match(text, place.end)):
            found.setdefault(place.value, place)
            list_end = place.end
    return tuple(found.values())


def _places(text: str, document: Document, vocabulary: Vocabulary) -> Iterator[Fact]:
    for mention in document.mentions:
        if not mention.nested and mention.end <= len(text) and (country := _country_of(mention.concept, vocabulary)):
            yield Fact(mention.start, mention.end, country)
    for short in _SHORT_FORM.finditer(text):
        yield Fact(*short.span(), "United Kingdom" if "K" in short[0] else "United States")


@lru_cache(maxsize=1 << 13)
def _country_of(concept: str, vocabulary: Vocabulary) -> str | None:
    """None for what is no place, or lies in no country or in several."""
    if not has_type(vocabulary, concept, PLACE):
        return None
    countries = set()
    lineages = [[concept]]
    while lineages:
        lineage = lineages.pop()
        if parents := vocabulary.parents(lineage[0]):
            lineages += [[parent, *lineage] for parent in parents]
        elif len(lineage) > 1 and not _NO_COUNTRIES.match(vocabulary.name_of(lineage[1])):
            names = [vocabulary.name_of(place) for place in lineage[1:]]
            countries.update([name for name in names if not _GROUPING.search(name)][:1])
    name = vocabulary.name_of(concept)
    return name if name in countries or name in _LISTED_APART else countries.pop() if len(countries) == 1 else None

"""The countries where a study took place, as the vocabulary names them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from picodex.annotations import Fact
from picodex.selector.text.passages import Document
from picodex.selector.traits.sentences import EARLIER_STUDY, Abstract, Sentence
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
_LIST_GOES_ON = re.compile(r"(?: \([^()]{1,30}\))?(?:,|,? and|,? or)(?: the)? ")
_NO_SETTING_BEFORE = re.compile(
    r"\b(?:approved|licen[sc]ed|marketed|recommended|end ?point|trials|studies"
    rf"|{EARLIER_STUDY}(?: conducted| done)?) (?:in|from)(?: the)? $"
)
# With a continent in the list, the countries in it are only some of those that took part.
_CONTINENT = r"(?:(?:North|South|Latin|Central) America|Europe|Asia)\b"
_CONTINENT_BEFORE, _CONTINENT_AFTER = (
    re.compile(rf"{_CONTINENT}(?:,|,? and)(?: the)? $"),
    re.compile(rf"(?:,|,? and) {_CONTINENT}"),
)
_OUR_OWN = re.compile(
    r"\b(?:[Ww]e|[Tt]his|[Oo]ur|aim\w*|random\w*"
    r"|[Tt]o (?:assess|compare|determine|evaluate|examine|investigate|test))\b"
)
_SETTING_AFTER = re.compile(r" (?:[a-z-]+ ){0,2}(?:hospitals?|cent(?:re|er)s?|sites|clinics|practices|schools)\b")
_LONGER_NAME = re.compile(r" [A-Z]|[-‐/]")
_LONGEST_LEAD = 70  # In characters.
_SHORT_FORM = re.compile(r"U(?<!\wU)(?:K|SA?|\.K\.|\.S\.(?:A\.)?)(?!\w)")  # The vocabulary leaves these out.
_GENERAL_TRUTH = re.compile(
    r"\b(?:worldwide|million|leading cause|commonly|common|annually|burden|remains?"
    r"|(?:per|each|every) year|a year in|affects)\b"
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
        lead = max(place.start - _LONGEST_LEAD, 0), place.start
        if not is_setting or _LONGER_NAME.match(text, place.end) or _NO_SETTING_BEFORE.search(text, *lead):
            continue
        if _CONTINENT_BEFORE.search(text, *lead) or _CONTINENT_AFTER.match(text, place.end):
            return ()
        if not _is_general(text, sentence):
            found.setdefault(place.value, place)
            list_end = place.end
    return tuple(found.values())


def _is_general(text: str, sentence: Sentence) -> bool:
    """Whether a sentence tells of the world and not of this study."""
    if sentence.is_background or (sentence.start > 0 and _GENERAL_TRUTH.search(text, sentence.start, sentence.end)):
        return True
    under_background = text.rfind("BACKGROUND:", 0, sentence.end) + len("BACKGROUND") == text.rfind(
        ":", 0, sentence.end
    )
    return under_background and "BACKGROUND:" in text and not _OUR_OWN.search(text, sentence.start, sentence.end)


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

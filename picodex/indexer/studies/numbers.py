"""Which registry numbers are a record's own. A paper also names the trials that it cites, compares or pools."""

import re
from collections import Counter
from collections.abc import Iterable

from picodex.annotations import Design
from picodex.entries import Entry
from picodex.formats.fields.identifiers import registry_numbers
from picodex.records import Kind

# The registries whose numbers name a study, the most preferred first. Any other follows in alphabetical order.
_PREFERRED = ("NCT", "ISRCTN", "EUCTR", "CTIS")
_REGISTRY = re.compile(r"jRCT|[A-Za-z]*")

_SENTENCE_END = re.compile(r"(?<![Nn]o)[.?!]\s+(?=[A-Z(\[])|\n")
_REGISTERS = re.compile(
    r"\bregistrations?\b|^\W*(?:clinical ?trials?(?:\.gov| number| identifier)|funded by|supported by)"
    r"|\b(?:this|our|the present|the current) (?:[\w-]+ ){0,5}(?:trial|study) (?:[\w,-]+ ){0,6}registered",
    re.I,
)
_CITES = re.compile(
    r"\b(?:(?:previous|prior|earlier|another|separate|future|forthcoming|upcoming|planned|subsequent|larger|confirmatory"
    r"|an ongoing)\b(?:[ ,]+[\w/-]+){0,5}? (?:trial|study|rct)|historical|external (?:control|placebo|comparator)"
    r"|under ?way|is being (?:tested|evaluated|studied|investigated)|(?:trial|study)(?: \([^()]*\))? is ongoing)",
    re.I,
)
_SEVERAL = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|both|these|several|twin|replicate|identical"
    r"|(?<!phase )\d{1,2})\b(?:[ ,]+(?!or\b|and\b)[\w/-]+){0,8}? (?:trials|studies|rcts)\b(?! regist)",
    re.I,
)
_POOLS = re.compile(
    r"\b(?:pooled|integrated|combined) (?:[\w-]+ ){0,2}(?:analys[ie]s|data|results)\b|meta-?analys"
    r"|(?:systematic|narrative|literature|scoping|: an?(?: \w+)?) (?:review|overview)",
    re.I,
)
_TRIAL = re.compile(r"\b(?:randomi[sz]ed|controlled|clinical) trial\b", re.I)
_COMMENTS = re.compile(r"(?:systematic |scoping )?review|meta[- ]?analysis|editorial|comment|news|.*guideline", re.I)


def preference(number: str) -> tuple[int, str]:
    registry = _registry(number)
    return _PREFERRED.index(registry) if registry in _PREFERRED else len(_PREFERRED), number


def is_overview(entry: Entry) -> bool:
    """The paper reviews, pools or comments on trials, and is the report of none."""
    record = entry.record
    if record.kind is Kind.REGISTRATION:
        return False
    if _POOLS.search(record.title) or _SEVERAL.search(record.title):
        return True
    # Publishers sometimes give a trial's report the type "Review".
    if any(map(_TRIAL.search, (record.title.rpartition(":")[2], *record.publication_types))):
        return False
    is_review = entry.annotation is not None and entry.annotation.traits.design is Design.SYSTEMATIC_REVIEW
    return is_review or any(map(_COMMENTS.fullmatch, record.publication_types))


def own_numbers(entry: Entry) -> frozenset[str]:
    """The numbers of the one trial that the record registers or reports. Empty if it has none, or several."""
    record = entry.record
    numbers = list(dict.fromkeys((registry_numbers(given) or [given])[0] for given in record.registry_ids))
    if not numbers or is_overview(entry):
        return frozenset()
    if record.kind is Kind.REGISTRATION:
        # A second number in one registry is another trial's, such as the one that this extends.
        return frozenset((numbers[0], *_alone_in_their_registry(numbers)))

    sentences = [(text, registry_numbers(text)) for text in _SENTENCE_END.split(f"{record.title}\n{record.abstract}")]
    mentioned = {number for _, named in sentences for number in named}
    stated = {number for text, named in sentences if named and _REGISTERS.search(text) for number in named}
    uncited = {number for text, named in sentences if named and not _CITES.search(text) for number in named}
    own = (stated or uncited) | (set(numbers) - mentioned)
    if len(own) > 1:
        together = any(own & mentioned <= set(named) for _, named in sentences)
        pools = _POOLS.search(record.abstract) or _SEVERAL.search(record.abstract)
        if pools or not together or _alone_in_their_registry(own) != own:
            return frozenset()
    return frozenset(own)


def _registry(number: str) -> str:
    return "".join(_REGISTRY.findall(number)[:1])


def _alone_in_their_registry(numbers: Iterable[str]) -> set[str]:
    numbers = list(numbers)
    counts = Counter(map(_registry, numbers))
    return {number for number in numbers if counts[_registry(number)] == 1}

"""DOIs, PMIDs, PMC ids and trial registry numbers, each in one spelling."""

import re
from urllib.parse import unquote

_DOI = re.compile(r"(?<![\w.])10\.\d{1,9}(?:\.\d{1,9}){0,3}/[^\s\"]{1,300}")
_ENCODED_AGAIN = re.compile(r"%(?:25)+")
_BRACKETS = (("(", ")"), ("[", "]"))
_PMID = re.compile(r"(?:(?:pubmed|pmid|medline|nlm)[\s:]{0,3}){0,2}0{0,8}([1-9]\d{0,7})(?:\.0)?", re.I | re.A)
_PMCID = re.compile(r"\bPMC\d{1,9}\b", re.A)

# A registry's prefix as picodex writes it, other ways to write that, and the number after it.
_REGISTRIES = (
    ("NCT", "NCT", r"\d{8}"),
    ("ISRCTN", "ISRCTN", r"\d{8}"),
    ("ACTRN", "ACTRN0?|ANZCTR", r"126\d{11}"),
    ("ChiCTR", "ChiCTR", r"\d{10}"),
    ("ChiCTR-", "ChiCTR", r"[A-Z]{3,5}-\d{8}"),
    ("CTRI/", "CTRI", r"20\d\d/\d{2,3}/\d{6}"),
    ("CTIS", "CTIS|EU ?CT", r"20\d\d-5\d{5}-\d\d"),
    ("EUCTR", "Eudra[ -]?CT|EU[ -]?CTR", r"20\d\d-\d{6}-\d\d"),
    ("DRKS", "DRKS", r"\d{8}"),
    ("IRCT", "IRCT", r"\d{8,14}N\d{1,3}"),
    ("UMIN", "UMIN(?:-CTR)?", r"[0C]\d{8,9}"),
    ("jRCT", "jRCT", r"\d{10}"),
    ("jRCTs", "jRCTs", r"\d{9}"),
    ("JapicCTI-", "Japic-?CTI", r"\d{6}"),
    ("KCT", "KCT", r"\d{7}"),
    ("NTR", "NTR", r"\d{3,4}"),
    ("NL-OMON", "NL-OMON", r"\d{5}"),
    ("PACTR", "PACTR", r"\d{15,16}"),
    ("RBR-", "RBR", r"\d[0-9a-z]{5,7}"),
    ("RPCEC", "RPCEC", r"\d{8}"),
    ("SLCTR/", "SLCTR", r"20\d\d/\d{3}"),
    ("TCTR", "TCTR", r"\d{11}"),
    ("LBCTR", "LBCTR", r"\d{10}"),
    ("ITMCTR", "ITMCTR", r"\d{10}"),
)
_GAP = r"[ :#/,(-]{0,3}(?:(?:[Nn]umber|[Nn]o\.?|ID|[Ii]dentifier)[ :#,]{0,3})?"
_REGISTRY_NUMBER = re.compile(
    r"(?=[A-Zj])(?<![A-Za-z])(?:"
    + "|".join(f"(?:{written}){_GAP}({number})" for _, written, number in _REGISTRIES)
    + r")(?!\d)",
    re.A,
)
# Most abstracts name no registry. Patterns that each open with one letter show that several times sooner than one can.
_REGISTRY_HINTS = (
    re.compile(r"CT(?!I[OV])\D{0,26}\d"),  # Not OBJECTIVE or INTRODUCTION.
    re.compile(r"R(?:KS|BR|PCEC|(?<=NTR)(?!O))"),
    re.compile(r"M(?:IN|ON)"),
)


def find_doi(text: str) -> str:
    """The first DOI in `text`, in lower case and without a resolver's address."""
    found = _DOI.search(unquote(_ENCODED_AGAIN.sub("%", text)) if "%" in text else text)
    doi = found[0].lower() if found else ""
    while doi.endswith((".", ",", ";")) or any(doi.endswith(b) and doi.count(b) > doi.count(a) for a, b in _BRACKETS):
        doi = doi[:-1]
    return doi if doi.partition("/")[2] else ""


def as_pmid(text: str) -> str:
    """The PMID that is all of `text`, as in "123" or "PUBMED 123"."""
    found = _PMID.fullmatch(text.strip())
    return found[1] if found else ""


def find_pmcid(text: str) -> str:
    found = _PMCID.search(text)
    return found[0] if found else ""


def registry_numbers(text: str) -> list[str]:
    """Registry numbers in the order named: "NCT 01234567" is NCT01234567, "EudraCT 2015-..." is EUCTR2015-..."""
    hinted = [found.start() for hint in _REGISTRY_HINTS if (found := hint.search(text))]
    if not hinted:
        return []
    numbers = _REGISTRY_NUMBER.finditer(text, max(0, min(hinted) - 8))
    named = (_REGISTRIES[found.lastindex - 1][0] + found[found.lastindex] for found in numbers if found.lastindex)
    return list(dict.fromkeys(named))

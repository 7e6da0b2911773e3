"""How databases write names, pages, headings, substances and languages as text."""

import re
from functools import lru_cache

from picodex.records import Heading, Qualifier, Substance

_INITIALS = r"(?:[A-ZÀ-ÞĀ-Ž]\.?[ -]?){1,4}(?: ?(?:Jr|Sr|2nd|3rd)\.?)?"
_NAME_WITH_INITIALS = re.compile(rf"([^,]{{2,60}}?) ({_INITIALS})")
_ONLY_INITIALS = re.compile(_INITIALS)
_ASIDE = re.compile(r" \(\d+\)$| \[[\w ,]+]$")  # Scopus adds an author's number, and Ovid a role.
_DASHES = re.compile(r" ?[-‐‑‒–—−]+ ?")
_AND = re.compile(r" and | & ")
_NUMBERED_SUBSTANCE = re.compile(r"(EC [\d.n-]+|[\dA-Z-]+) \((.+)\)")
_OVID_QUALIFIER = re.compile(r"[a-z]{2} \[(.+)]")

_LANGUAGES = (
    "afr af afrikaans, ara ar arabic, bos bs bosnian, bul bg bulgarian, cat ca catalan, chi zh zho chinese 中文, "
    "cze cs ces czech, dan da danish, dut nl nld dutch flemish, eng en english 英文, est et estonian, fin fi finnish, "
    "fre fr fra french, geo ka kat georgian, ger de deu german, gre el ell greek, heb he hebrew, hin hi hindi, "
    "hrv hr croatian, hun hu hungarian, ice is isl icelandic, ind id indonesian, ita it italian, jpn ja japanese, "
    "kor ko korean, lat la latin, lav lv latvian, lit lt lithuanian, mac mk mkd macedonian, may ms msa malay, "
    "nor no nb norwegian, per fa fas persian farsi, pol pl polish, por pt portuguese, rum ro ron romanian, "
    "rus ru russian, slo sk slk slovak, slv sl slovenian slovene, spa es spanish, srp sr serbian, swe sv swedish, "
    "tha th thai, tur tr turkish, ukr uk ukrainian, urd ur urdu, vie vi vietnamese"
)
_LANGUAGE_CODES = {name: names.split()[0] for names in _LANGUAGES.split(",") for name in names.split()}


def language_code(name: str) -> str:
    """MEDLINE's code for a language's English name or ISO code. An unknown one stays as it is."""
    return _LANGUAGE_CODES.get(name.lower().replace("_", "-").partition("-")[0], name)


def author_name(name: str) -> str:
    """ "Family AB" as "Family, AB". Any other name stays as it is."""
    name = _ASIDE.sub("", name).strip(" ,")
    found = _NAME_WITH_INITIALS.fullmatch(name)
    return f"{found[1]}, {found[2]}" if found else name


def author_names(text: str) -> list[str]:
    """The names in one cell, parted by semicolons, by "and", or by commas as in "Family AB, Family C"."""
    if ";" in text or "||" in text:
        return re.split(r";|\|\|", text)
    joined = _AND.split(text)
    if len(joined) > 1 and all(name.count(",") == 1 for name in joined):
        return joined
    names: list[str] = []
    for piece in re.split(r",(?: &| and)? ", text.removesuffix(".") if text.count(".") == 1 else text):
        if names and _ONLY_INITIALS.fullmatch(piece):
            names[-1] += f", {piece}"
        else:
            names.append(piece)
    # With one comma and no initials before it, this is "Family, Given".
    return [text] if len(names) == 2 and "," not in author_name(names[0]) else names


def page_range(first: str, last: str) -> str:
    pages = _DASHES.sub("-", first).strip("-")
    return f"{pages}-{last}" if pages and last not in ("", "+", pages) and "-" not in pages else pages


@lru_cache(maxsize=1 << 16)
def parse_heading(text: str) -> Heading:
    """MEDLINE's "*Descriptor/qualifier/*qualifier", or Ovid's "*Descriptor/dt [Drug Therapy]"."""
    name, *qualifiers = map(str.strip, text.split("/"))
    return Heading(name.strip("*"), major="*" in name, qualifiers=tuple(map(_qualifier, filter(None, qualifiers))))


@lru_cache(maxsize=1 << 10)
def _qualifier(text: str) -> Qualifier:
    spelt_out = _OVID_QUALIFIER.fullmatch(text.strip("*"))
    return Qualifier(spelt_out[1].lower() if spelt_out else text.strip("*"), major="*" in text)


def heading_text(heading: Heading) -> str:
    text = "*" + heading.name if heading.major else heading.name
    for qualifier in heading.qualifiers:
        text += f"/*{qualifier.name}" if qualifier.major else f"/{qualifier.name}"
    return text


def parse_substance(text: str) -> Substance:
    """MEDLINE's "50-78-2 (Aspirin)", or a name alone."""
    found = _NUMBERED_SUBSTANCE.fullmatch(text)
    if not found or found[1].isalpha():
        return Substance(text)
    return Substance(found[2], registry_number="" if found[1] == "0" else found[1])

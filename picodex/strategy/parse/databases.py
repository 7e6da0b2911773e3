"""The database that a strategy's title names. Ovid has one syntax for all of them, so nothing else shows it."""

import re

from picodex.strategy.notices import Notice, Topic, excerpt

_NAMES = (
    r"\b(?:embase|emcare|psych?(?:info|lit)|cinahl|(?-i:AMED|ERIC|HMIC|LILACS)|biosis|cab abstracts"
    r"|scopus|web of science)\b"
)
_COVERAGE = r"<(?:[a-z]{3,9} )?\d{4} ?(?:to|-) ?[^<>]{1,40}>"  # Ovid's "<1974 to 2024 Week 03>".
_TITLE = re.compile(
    rf"\s*(?:[^<>]{{1,200}}{_COVERAGE},?)+|\s*(?:APA )?{_NAMES}(?: classic\+embase)?"
    r"(?:[\s(),:-]|\b(?:via|on|ovid(?:sp)?|search|strategy)\b)*(?:\d{4} to .{1,40})?",
    re.IGNORECASE,
)
_KNOWN = re.compile(_NAMES, re.IGNORECASE)
_STATED = re.compile(
    rf"^[ \t]*database(?:s|\(s\))?[ \t]*:[ \t]*(\w[^<\n]{{0,200}})"
    rf"|(?:^|(?<=>))[ \t,]{{0,9}}(\w[^<>\n]{{0,200}}){_COVERAGE}",
    re.IGNORECASE | re.MULTILINE,
)
_WITH_MESH = re.compile(r"medline|medall|pubmed|cochrane|central|cdsr|^ovid(?:sp)?$", re.IGNORECASE)


def is_database_title(row: str) -> bool:
    """Whether the row is only a database's name, perhaps with its platform and the years that it covers."""
    return len(row) < 1_000 and bool(_TITLE.fullmatch(row))


def other_database(titles: str) -> list[Notice]:
    """A warning if the text above a strategy's first line names a database that is not indexed with MeSH."""
    stated = ((found[1] or found[2]).strip() for found in _STATED.finditer(titles))
    known = _KNOWN.search(titles)
    name = known[0] if known else next((name for name in stated if not _WITH_MESH.search(name)), "")
    if not name:
        return []
    thesaurus = "Emtree headings" if name.lower() in ("embase", "emcare") else "That database's headings"
    message = (
        f"The title names {excerpt(name)}, but picodex reads every heading as MeSH, and every field and limit as "
        f"MEDLINE's. {thesaurus} are not MeSH, so a line may find other records or none; check each heading, "
        "or use the search's MEDLINE version."
    )
    return [Notice("other-database", Topic.HEADINGS, message)]

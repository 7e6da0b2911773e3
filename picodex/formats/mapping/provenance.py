"""Which database a record came from, and where that database keeps the PMID.

A wrong PMID would join two different papers, so a bare number counts only where the database is known.
"""

import re
from itertools import pairwise

from picodex.formats.fields.identifiers import as_pmid
from picodex.formats.mapping.columns import SIGNATURE_COLUMNS
from picodex.formats.mapping.values import Values

# A database, how exports name it, and what its accession numbers or links look like.
_DATABASES = (
    ("Embase", r"embase", None),
    ("MEDLINE", r"medline|^(?:cmedm|mdc|mnh)$", r"^MEDLINE:"),
    ("PubMed", r"pubmed(?! central)|^nlm$", None),
    ("CENTRAL", r"cochrane central|\bcentral\)|^central$", r"^CN-\d{8}$"),
    ("Scopus", r"^scopus$", r"^2-s2\.0-|scopus\.com"),
    ("Web of Science", r"^web of science|^wos$", r"^(?:WOS|ISI):"),
    ("CINAHL", r"^cinahl|^(?:ccm|cin20|c8h|rzh|jlh|cul)$", r"[?&]db=(?:ccm|cin20|c8h|rzh|jlh|cul)&"),
    ("PsycInfo", r"psycinfo|^psyh$", None),
    ("LILACS", r"^lilacs", None),
    ("ClinicalTrials.gov", r"^clinicaltrials\.gov", None),
    ("ProQuest", r"^proquest", r"proquest\.com"),
    ("EBSCOhost", r"^ebsco", r"ebsco(?:host)?\.com"),
)
_NAMES = [(name, re.compile(written, re.I)) for name, written, _ in _DATABASES]
_TRACES = [(name, re.compile(trace)) for name, _, trace in _DATABASES if trace]

# From EndNote's XML and text, Covidence's RIS and table, and Zotero's table and BibTeX.
_LIBRARY_KEYS = frozenset(("ref-type", "%!", "NS", "covidence", "librarycatalog", "urldate", "file"))
_ATTACHMENTS = ("files/", "file:", "internal-pdf:")
_OUT_OF_ORDER = ("EP", "T2", "T3")  # Mendeley puts these after SP and TI.
_ZOTERO_DATE = re.compile(r"\d{4}/\d{0,2}/\d{0,2}/")

# In the middle of a note, a PMID may be that of a comment or a cited paper. EBSCO's "NLM" marks the record's own.
_NOTED_PMID = re.compile(r"^(?:PMID|PUBMED|PubMed ID|MEDLINE)[: ]{1,3}(\d{1,8})\b|(?:^|PMID: )NLM(\d{1,8})\b")
_LINKED_PMID = re.compile(
    # A library's proxy turns the host's dots into hyphens, and adds its own name.
    r"(?:(?:pubmed[.-]ncbi[.-]nlm[.-]nih[.-]gov[\w.:-]{0,80}|ncbi[.-]nlm[.-]nih[.-]gov[\w.:-]{0,80}/pubmed)/?"
    r"(?:/|\?term=(?=\d+(?:$|[\s\]&])))|pubmed\.gov/|europepmc\.org/\w{1,9}/MED/|\bpmid[:/]|(?:^|/resource/\w\w/)mdl-"
    r"|[?&]D=(?:med[a-z\d]{0,3}|prem\d?|pmnm\d?|mes[a-z])&(?:NEWS=N&)?AN=|[?&]db=(?:cmedm|mdc|mnh)&AN=)(\d{1,8})(?![\w-])",
    re.I,
)


def database_of(values: Values) -> str:
    if any("embase.com/" in url for url in values.every("url")):  # It calls some of its own records Medline.
        return "Embase"
    stated = values.every("database")
    traces = [*values.every("accession"), values.first("url")]
    for texts, patterns in ((stated, _NAMES), (traces, _TRACES)):
        for text in texts:
            for name, pattern in patterns:
                if pattern.search(text):
                    return name
    if signed := next((name for key, name in SIGNATURE_COLUMNS.items() if key in values.raw), ""):
        return signed
    # In a table, Source names a database or a journal.
    unknown = [text for text in stated if text not in values.every("citation")]
    return unknown[0].partition(" <")[0][:80] if unknown else ""


def is_from_library(values: Values) -> bool:
    """A reference manager or a screening tool wrote the record. It keeps the database's name, but is no search."""
    if not _LIBRARY_KEYS.isdisjoint(values.raw) or is_from_rayyan(values):
        return True
    if any(attachment.strip().startswith(_ATTACHMENTS) for attachment in values.raw.get("L1", ())):
        return True
    tags = [tag for tag in values.raw if tag not in ("TY", "ID")]
    if ("DA", "PY") in pairwise(tags) and _ZOTERO_DATE.match(values.raw["DA"][0].strip()):
        return True
    # EndNote and Mendeley write their tags in alphabetical order. A database that does so names itself and no row.
    ordered = [tag for tag in tags if tag not in _OUT_OF_ORDER]
    is_sorted = {"PY", "TI"} <= set(tags) and not {"AU", "ST"}.isdisjoint(tags) and ordered == sorted(ordered)
    return is_sorted and ("ID" in values.raw or "ST" in tags or "DB" not in tags)


def is_from_rayyan(values: Values) -> bool:
    keys = (values.first("accession"), *values.raw.get("key", ()))
    return any(key.startswith("rayyan-") for key in keys) or any("RAYYAN-" in note for note in values.every("notes"))


def pmid_of(values: Values, database: str) -> str:
    fields = ["pmid"]
    if database in ("PubMed", "MEDLINE") and not any("proquest" in url for url in values.every("url")):
        fields.append("accession")
        # Ovid's own RIS has the PMID as its ID. A reference manager puts its row number there, and rewrites the date.
        if values.first("database").startswith("Ovid") and values.raw.get("Y1", [""])[0].strip().endswith("//"):
            fields.append("row_id")
    fields += {"Embase": ["embase_pmid"], "Scopus": ["scopus_pmid"]}.get(database, [])
    return (
        values.parsed(as_pmid, *fields)
        or values.parsed(linked_pmid, "pmid", "url", "row_id")
        or values.parsed(_noted_pmid, "accession", "notes")
    )


def linked_pmid(link: str) -> str:
    found = _LINKED_PMID.search(link)
    return as_pmid(found[1]) if found else ""


def _noted_pmid(note: str) -> str:
    found = _NOTED_PMID.search(note)
    return as_pmid(found[1] or found[2]) if found else ""

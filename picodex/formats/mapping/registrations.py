"""What registries' records have in common."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from picodex.formats.fields.abstracts import joined_sections
from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.export_labels import REGISTRATION_TYPE
from picodex.formats.fields.identifiers import registry_numbers
from picodex.formats.mapping.values import Values, distinct
from picodex.records import Kind, Record, Registration, Section

_AGE = re.compile(r"(\d{1,4}(?:\.\d{1,3})?)\s?\(?(mo|w|d|h|mi)?", re.I)
_OWN_NUMBER = re.compile(r"[A-Za-z][\w/-]{4,40}", re.A)
_EU_NUMBER = re.compile(r"20\d\d-(\d)\d{5}-\d\d(?:-\d\d)?")
_INTERVENTION_TYPE = re.compile(
    r"^(?:drug|biological|device|procedure|behavioral|dietary.supplement|diagnostic.test|radiation|genetic"
    r"|combination.product|other) ?: ",
    re.I,
)
_OUTCOME_DETAILS = re.compile(r", (?=[A-Z\d])[^|]*")
_YEARS_IN = {"mo": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25, "h": 1 / 8766, "mi": 1 / 525_960}


def age_in_years(text: str) -> float | None:
    found = _AGE.search(text)
    if not found or "+" in text:  # "65+" sets no upper limit.
        return None
    return round(float(found[1]) * _YEARS_IN.get((found[2] or "").lower(), 1), 4)


def sex_of(text: str) -> str:
    """ "all", "female" or "male", from a word or from the EU register's "Female: yes Male: no"."""
    text = text.lower()
    female, male = (re.search(rf"\b(?:{word})s?\b(?!: ?no)", text) for word in ("female|women|f", "male|men|m"))
    if (female and male) or re.search(r"\b(?:all|both)\b", text):
        return "all"
    return "female" if female else "male" if male else ""


def enrollment_of(text: str) -> int | None:
    """A total, or the sum of arms given as "control:50;treated:50;"."""
    numbers = re.findall(r":\s?(\d{1,8})\b", text) or re.findall(r"^\d{1,8}\b", text.replace(",", ""))
    return sum(map(int, numbers)) if numbers else None


def plain_words(code: str) -> str:
    """ "NOT_YET_RECRUITING" as "not yet recruiting", and "PHASE3" as "phase 3"."""
    return re.sub(r"phase(?=\d)", "phase ", code.lower().replace("_", " "))


def abstract_of(
    registration: Registration, summary: str, official_title: str, description: str = ""
) -> tuple[str, tuple[Section, ...]]:
    """Screening tools and text searches see only a title and an abstract, so the registry's fields go into one.

    Eligibility criteria stay out: most of the conditions that they name are the excluded ones.
    """
    parts = {
        "OFFICIAL TITLE": official_title,
        "SUMMARY": summary,
        "CONDITIONS": "; ".join(registration.conditions),
        "INTERVENTIONS": "; ".join(registration.interventions),
        "OUTCOMES": "; ".join(registration.outcomes),
        "DESIGN": registration.design,
        "DESCRIPTION": description,
    }
    return joined_sections((label, text + "." * (text[-1] not in ".?!")) for label, text in parts.items() if text)


def own_number_of(values: Values, record: Record, database: str) -> str:
    """The registry number that this record is the registration of. A paper that names one has none."""
    is_paper = record.pmid or record.authors or record.journal or (record.doi and "isrctn" not in record.doi)
    is_paper = is_paper or (values.first("year") and not values.first("conditions"))  # Registries give whole dates.
    # A table of papers can have a trial's number in a column, and its own row names under Trial ID.
    if not is_paper and not record.abstract:
        for stated in _stated_numbers(values):
            if _OWN_NUMBER.fullmatch(stated) and (database == "WHO ICTRP" or registry_numbers(stated)):
                return stated
    is_typed = REGISTRATION_TYPE.lower() in map(str.lower, values.items("publication_types"))
    if is_typed or database == "ClinicalTrials.gov" or record.journal.startswith("http"):
        places = (record.journal, record.accession, record.url, *record.authors[:1], *record.registry_ids)
        number = next(iter(registry_numbers("; ".join(places))), "")
        # picodex's own exports have the number as the registry gave it, with its country or network.
        exported = values.first("row_id") or record.accession or "".join(values.raw.get("id", ()))
        is_own = is_typed and _OWN_NUMBER.fullmatch(exported) and registry_numbers(exported) == [number]
        return exported if is_own else number
    return ""


def _stated_numbers(values: Values) -> Iterator[str]:
    """Some registries leave their own prefix out."""
    for stated in values.every("own_number"):
        european = _EU_NUMBER.fullmatch(stated)
        yield ("CTIS" if european[1] == "5" else "EUCTR") + stated if european else stated
    for prefix in ("ISRCTN", "ACTRN"):
        yield from (prefix + digits for digits in values.raw.get(prefix.lower(), ()))


def with_registration(record: Record, values: Values, number: str) -> Record:
    record = replace(
        record,
        kind=Kind.REGISTRATION,
        pmid="",
        registry_ids=distinct([number, *registry_numbers(number), *record.registry_ids]),
    )
    if not values.first("own_number"):  # A bibliographic database's copy has no fields of the registry's.
        return record
    outcomes = values.items("outcomes")
    if "nctnumber" in values.raw:  # Each reads "measure, description, time frame".
        outcomes = distinct(o for cell in values.every("outcomes") for o in _OUTCOME_DETAILS.sub("", cell).split("|"))
    registration = Registration(
        conditions=values.items("conditions"),
        interventions=distinct(_INTERVENTION_TYPE.sub("", name) for name in values.items("interventions")),
        outcomes=outcomes,
        eligibility=" ".join(values.every("eligibility")),
        design=plain_words(", ".join(values.items("design"))),
        phase=plain_words("/".join(values.items("phase"))),
        status=plain_words(values.first("status")),
        sex=sex_of(values.first("sex")),
        min_age=age_in_years(values.first("min_age")),
        max_age=age_in_years(values.first("max_age")),
        enrollment=enrollment_of(values.first("enrollment")),
    )
    official_title = values.first("official_title")
    summary = " ".join(values.every("summary"))
    abstract, sections = abstract_of(registration, summary, official_title if official_title != record.title else "")
    started = values.parsed(iso_date, "started")
    return replace(
        record,
        abstract=abstract,
        sections=sections,
        year=year_of(started) or record.year,
        published=started or record.published,
        entered=record.created,
        authors=distinct([values.first("sponsor").partition("|")[0]]),
        registration=registration,
    )

"""A study from version 2 of the ClinicalTrials.gov API. Any field may be left out of a download."""

import re
from typing import Any

from picodex.formats.fields.abstracts import squeezed
from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.identifiers import registry_numbers
from picodex.formats.input_file import BadRecordError
from picodex.formats.mapping.registrations import abstract_of, age_in_years, enrollment_of, plain_words, sex_of
from picodex.records import Heading, Kind, Record, Registration

DATABASE = "ClinicalTrials.gov"

_MARKDOWN_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_DESIGN = ("allocation", "interventionModel", "observationalModel", "timePerspective", "primaryPurpose")
_NUMBER_TYPES = {"EUDRACT_NUMBER": "EudraCT ", "CTIS": "CTIS "}


def _values(node: Any, path: str) -> list[Any]:
    """Whatever lies at a dotted path, through any lists on the way."""
    nodes = [node]
    for key in path.split("."):
        found = [node.get(key) for node in nodes if isinstance(node, dict)]
        nodes = [item for value in found for item in (value if isinstance(value, list) else [value])]
    return nodes


def _texts(node: Any, *paths: str) -> tuple[str, ...]:
    values = (value for path in paths for value in _values(node, path) if isinstance(value, str | int))
    return tuple(dict.fromkeys(filter(None, (_MARKDOWN_ESCAPE.sub(r"\1", squeezed(str(v))) for v in values))))


def _text(node: Any, *paths: str) -> str:
    return next(iter(_texts(node, *paths)), "")


def record_from(study: dict[str, Any]) -> Record:
    protocol = study["protocolSection"]
    number = _text(protocol, "identificationModule.nctId")
    if not re.fullmatch(r"NCT[0-9]{8}", number):
        raise BadRecordError("the study has no valid NCT number")
    title = _text(protocol, "identificationModule.briefTitle", "identificationModule.officialTitle")
    official_title = _text(protocol, "identificationModule.officialTitle")
    registration = _registration(protocol)
    abstract, sections = abstract_of(
        registration,
        _text(protocol, "descriptionModule.briefSummary"),
        official_title if official_title != title else "",
        _text(protocol, "descriptionModule.detailedDescription"),
    )
    other_numbers = [
        _NUMBER_TYPES.get(_text(other, "type"), "") + _text(other, "id")
        for other in _values(protocol, "identificationModule.secondaryIdInfos")
    ] + list(_texts(protocol, "identificationModule.nctIdAliases"))
    started = iso_date(_text(protocol, "statusModule.startDateStruct.date"))
    posted = iso_date(_text(protocol, "statusModule.studyFirstPostDateStruct.date"))
    mesh = _texts(
        study.get("derivedSection"), "conditionBrowseModule.meshes.term", "interventionBrowseModule.meshes.term"
    )
    return Record(
        id=number,
        title=title,
        abstract=abstract,
        year=year_of(started),
        kind=Kind.REGISTRATION,
        sections=sections,
        registry_ids=tuple(dict.fromkeys([number, *registry_numbers("; ".join(other_numbers))])),
        url=f"https://clinicaltrials.gov/study/{number}",
        authors=_texts(protocol, "sponsorCollaboratorsModule.leadSponsor.name"),
        journal=DATABASE,
        published=started,
        created=posted,
        entered=posted,
        revised=iso_date(_text(protocol, "statusModule.lastUpdatePostDateStruct.date")),
        keywords=_texts(protocol, "identificationModule.acronym", "conditionsModule.keywords"),
        headings=tuple(map(Heading, mesh)),
        registration=registration,
    )


def _registration(protocol: Any) -> Registration:
    design = _texts(protocol, "designModule.studyType", *(f"designModule.designInfo.{key}" for key in _DESIGN))
    masking = _texts(protocol, "designModule.designInfo.maskingInfo.masking")
    design += tuple("open label" if mask == "NONE" else f"{mask} blind" for mask in masking)
    return Registration(
        conditions=_texts(protocol, "conditionsModule.conditions"),
        interventions=_texts(protocol, *(f"armsInterventionsModule.interventions.{k}" for k in ("name", "otherNames"))),
        outcomes=_texts(protocol, *(f"outcomesModule.{k}Outcomes.measure" for k in ("primary", "secondary", "other"))),
        eligibility=_text(protocol, "eligibilityModule.eligibilityCriteria"),
        design=plain_words(", ".join(code for code in design if code != "NA")),
        phase=plain_words("/".join(code for code in _texts(protocol, "designModule.phases") if code != "NA")),
        status=plain_words(_text(protocol, "statusModule.overallStatus")),
        sex=sex_of(_text(protocol, "eligibilityModule.sex")),
        min_age=age_in_years(_text(protocol, "eligibilityModule.minimumAge")),
        max_age=age_in_years(_text(protocol, "eligibilityModule.maximumAge")),
        enrollment=enrollment_of(_text(protocol, "designModule.enrollmentInfo.count")),
    )

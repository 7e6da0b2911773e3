"""A work from OpenAlex's API, which nests its citation and gives its abstract as an index of words."""

from typing import Any

from picodex.formats.fields.identifiers import find_pmcid
from picodex.formats.fields.notation import page_range
from picodex.formats.input_file import BadRecordError
from picodex.formats.mapping.provenance import linked_pmid


def is_work(given: dict[str, Any]) -> bool:
    return "abstract_inverted_index" in given or ("authorships" in given and "openalex.org/" in str(given.get("id")))


def plain_fields(work: dict[str, Any]) -> dict[str, Any]:
    """The work with picodex's own fields in the place of the nested ones."""
    rest = dict(work)
    try:
        ids, place = rest.pop("ids", None) or {}, rest.pop("biblio", None) or {}
        index = rest.pop("abstract_inverted_index", None) or {}
        words = sorted((position, word) for word, positions in index.items() for position in positions)
        fields = {
            "title": work.get("display_name"),
            "abstract": " ".join(word for _, word in words),
            "authors": [author["author"]["display_name"] for author in rest.pop("authorships", None) or ()],
            "journal": ((work.get("primary_location") or {}).get("source") or {}).get("display_name"),
            "volume": place.get("volume"),
            "issue": place.get("issue"),
            "pages": page_range(place.get("first_page") or "", place.get("last_page") or ""),
            "pmid": linked_pmid(ids.get("pmid") or ""),
            "pmcid": find_pmcid(ids.get("pmcid") or ""),
            "retracted": work.get("is_retracted"),
        }
    except (AttributeError, LookupError, TypeError) as error:
        raise BadRecordError("the work does not have OpenAlex's form") from error
    return rest | {name: value for name, value in fields.items() if value and not rest.get(name)}

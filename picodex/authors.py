"""Authors' names as MEDLINE writes them, for exports and for the author field of a strategy."""

from functools import lru_cache

_SUFFIXES = ("Jr", "Sr", "2nd", "3rd")
_GROUP_WORDS = frozenset(
    "group groups investigators trialists collaborators collaboration collaborative consortium committee network "
    "society association team council institute institutes organisation organization university foundation "
    "study trial".split()
)


def medline_name(author: str) -> str:
    """ "Li, Xiao-ming" as "Li XM". A name without a comma stays as it is."""
    family, _, given = author.partition(", ")
    return f"{family} {_initials(given)}" if given else author


@lru_cache(maxsize=1 << 16)
def _initials(given: str) -> str:
    names = given.replace(".", " ").replace(",", " ").split()
    suffix = f" {names.pop()}" if len(names) > 1 and names[-1] in _SUFFIXES else ""
    capitalised = [name for name in names if not name.islower()]  # "de" and "van" give no initial.
    parts = "-".join(capitalised or names).split("-")
    return "".join(part if part.isupper() and len(part) < 4 else part[:1].upper() for part in parts) + suffix


def looks_like_group(author: str) -> bool:
    """For files that list groups among the persons without marking them."""
    return not _GROUP_WORDS.isdisjoint(author.lower().split())

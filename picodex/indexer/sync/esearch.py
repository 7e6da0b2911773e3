"""Every PMID of a search, from a service that gives at most 9,999 at once."""

import datetime
import os

import msgspec
from msgspec import Struct

from picodex.http import PassingError, Service, ServiceError

BASE_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
MOST_IDS = 9_999

_FIRST_DAY, _LAST_DAY = datetime.date(1700, 1, 1), datetime.date(2200, 1, 1)
_LAST_PMID = 2**27


class Result(Struct):
    count: int
    idlist: list[str] = []
    querytranslation: str = ""
    errorlist: dict[str, list[str]] = {}
    warninglist: dict[str, list[str]] = {}

    @property
    def dropped(self) -> list[str]:
        """What PubMed left out of the search, while it answered for the rest."""
        lost = (*self.errorlist.values(), self.warninglist.get("quotedphrasesnotfound", []))
        return [phrase for phrases in lost for phrase in phrases]


class _Answer(Struct):
    esearchresult: dict[str, object] = {}


def interval() -> float:
    """NCBI allows three requests a second, or ten with a key."""
    return 0.11 if os.environ.get("NCBI_API_KEY") else 0.35


def identity() -> dict[str, str]:
    """Sent in the body of each request, so that the key is in no address or log."""
    given = {"email": os.environ.get("NCBI_EMAIL"), "api_key": os.environ.get("NCBI_API_KEY")}
    return {"db": "pubmed", "tool": "picodex", **{name: value for name, value in given.items() if value}}


def search(service: Service, term: str, changed_since: str = "") -> Result:
    """The whole list, checked against the count that PubMed gives for it."""
    kind, first = ("mdat", datetime.date.fromisoformat(changed_since)) if changed_since else ("edat", _FIRST_DAY)
    whole = _ask(service, term, _dates(kind, first, _LAST_DAY) if changed_since else {})
    if whole.count > len(whole.idlist):
        whole.idlist = sorted(_by_date(service, term, kind, first, _LAST_DAY), key=int)
    if len(whole.idlist) < whole.count:
        raise ServiceError(f"PubMed counts {whole.count:,} records but listed {len(whole.idlist):,}; run this again.")
    return whole


def _by_date(service: Service, term: str, kind: str, first: datetime.date, last: datetime.date) -> set[str]:
    part = _ask(service, term, _dates(kind, first, last))
    if part.count <= MOST_IDS:
        return set(part.idlist)
    if first == last:  # NLM has loaded or revised far more than the limit in a day.
        return _by_pmid(service, term, _dates(kind, first, last), 1, _LAST_PMID)
    middle = first + (last - first) // 2
    later = _by_date(service, term, kind, middle + datetime.timedelta(days=1), last)
    return later | _by_date(service, term, kind, first, middle)


def _by_pmid(service: Service, term: str, dates: dict[str, str], low: int, high: int) -> set[str]:
    part = _ask(service, f"({term}) AND {low}:{high}[uid]", dates)
    if part.count <= MOST_IDS:
        return set(part.idlist)
    if part.count > high - low + 1:
        raise ServiceError("The service ignores ranges of PMIDs, so a day's hits cannot be split; narrow the query.")
    middle = (low + high) // 2
    return _by_pmid(service, term, dates, low, middle) | _by_pmid(service, term, dates, middle + 1, high)


def _dates(kind: str, first: datetime.date, last: datetime.date) -> dict[str, str]:
    return {"datetype": kind, "mindate": f"{first:%Y/%m/%d}", "maxdate": f"{last:%Y/%m/%d}"}


def _ask(service: Service, term: str, dates: dict[str, str]) -> Result:
    form = {**identity(), "term": term, "retmode": "json", "retmax": str(MOST_IDS), **dates}
    return service.post("esearch.fcgi", _result, form)


def _result(answer: bytes) -> Result:
    try:
        fields = msgspec.json.decode(answer, type=_Answer).esearchresult
        if "ERROR" in fields:  # Its own time-outs come this way too, with status 200.
            raise PassingError(str(fields["ERROR"])[:200])
        result = msgspec.convert(fields, Result, strict=False)
    except msgspec.DecodeError as error:
        raise PassingError("the answer is not a search result") from error
    if len(result.idlist) < min(result.count, MOST_IDS) or not all(map(str.isdecimal, result.idlist)):
        raise PassingError("the list of PMIDs is incomplete")
    return result

"""Fetches a year's MeSH from the National Library of Medicine."""

import datetime
from collections.abc import Callable
from pathlib import Path

import httpx

from picodex.errors import PicodexError

NLM = "https://nlmpubs.nlm.nih.gov/projects/mesh"

_ATTEMPTS = 3
_MISSING = (403, 404, 410)


def download_mesh(
    folder: Path, year: int | None = None, url: str = NLM, on_step: Callable[[str], None] = lambda _: None
) -> tuple[int, list[Path]]:
    """The year fetched, and its files. Without `year` it is this year's MeSH, or last year's if that is not out."""
    this_year = datetime.date.today().year
    years = [year] if year else [this_year, this_year - 1]
    with httpx.Client(follow_redirects=True, timeout=60) as client:

        def fetch(place: str, stem: str) -> Path | None:
            for address in (f"{place}/{stem}.gz", f"{place}/{stem}.xml"):
                if _download(client, address, folder / stem, on_step):
                    return folder / stem
            return None

        for edition in years:
            # NLM keeps the current year in one folder, and each earlier year in its own.
            for place in (f"{url.rstrip('/')}/{part}/xmlmesh" for part in ("MESH_FILES", edition)):
                if descriptors := fetch(place, f"desc{edition}"):
                    if not (supplementary := fetch(place, f"supp{edition}")):
                        raise PicodexError(f"{place} has no supplementary records for {edition}; try again later.")
                    # Each record names its own drug actions, and the qualifiers seldom change.
                    optional = (fetch(place, f"{kind}{edition}") for kind in ("qual", "pa"))
                    return edition, [descriptors, supplementary, *filter(None, optional)]
    raise PicodexError(f"{url} has no MeSH for {' or '.join(map(str, years))}; check --year and --base-url.")


def _download(client: httpx.Client, address: str, path: Path, on_step: Callable[[str], None]) -> bool:
    """False if the server has no such file, which NLM may say with a web page and status 200."""
    for _ in range(_ATTEMPTS):
        try:
            with client.stream("GET", address) as response, path.open("wb") as file:
                if response.status_code in _MISSING:
                    return False
                response.raise_for_status()
                if response.headers.get("content-type", "").startswith("text/html"):
                    return False
                on_step(f"Downloading {response.url.path.rpartition('/')[2]}")
                file.writelines(response.iter_bytes())
            with path.open("rb") as saved:
                return b"<html" not in saved.read(2048).lower()
        except httpx.HTTPStatusError as error:
            reason = f"status {error.response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
    raise PicodexError(f"{address} cannot be fetched ({reason}); try again, or download it for `vocabulary build`.")

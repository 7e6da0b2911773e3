"""Fetches a year's MeSH from the National Library of Medicine."""

import datetime
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from picodex.errors import PicodexError
from picodex.http import CHUNK_BYTES, Patience, RefusedError, Service

NLM = "https://nlmpubs.nlm.nih.gov/projects/mesh"

_PATIENCE = Patience(attempts=3, first_pause=0.5, timeout=60)  # Someone is waiting at the terminal.
_MISSING = (403, 404, 410)


def download_mesh(
    folder: Path, year: int | None = None, url: str = NLM, on_step: Callable[[str], None] = lambda _: None
) -> tuple[int, list[Path]]:
    """The year fetched, and its files. Without `year` it is this year's MeSH, or last year's if that is not out."""
    this_year = datetime.date.today().year
    years = [year] if year else [this_year, this_year - 1]
    with closing(Service(url, 0, _PATIENCE)) as service:

        def fetch(place: str, stem: str) -> Path | None:
            for address in (f"{place}/{stem}.gz", f"{place}/{stem}.xml"):
                if service.retrying(address, partial(_download, service, address, folder / stem, on_step)):
                    return folder / stem
            return None

        for edition in years:
            # NLM keeps the current year in one folder, and each earlier year in its own.
            for place in ("MESH_FILES/xmlmesh", f"{edition}/xmlmesh"):
                if descriptors := fetch(place, f"desc{edition}"):
                    if not (supplementary := fetch(place, f"supp{edition}")):
                        raise PicodexError(
                            f"{service.address(place)} has no supplementary records for {edition}; try again later."
                        )
                    # Each record names its own drug actions, and the qualifiers seldom change.
                    optional = (fetch(place, f"{kind}{edition}") for kind in ("qual", "pa"))
                    return edition, [descriptors, supplementary, *filter(None, optional)]
    raise PicodexError(
        f"{service.address('')} has no MeSH for {' or '.join(map(str, years))}; check --year and --base-url."
    )


def _download(service: Service, address: str, path: Path, on_step: Callable[[str], None]) -> bool:
    """False if the server has no such file, which NLM may say with a web page and status 200."""
    try:
        response = service.request(address)
    except RefusedError as error:
        if error.status in _MISSING:
            return False
        raise
    with response, path.open("wb") as file:
        if "text/html" in response.headers.get("content-type", ""):
            return False
        on_step(f"Downloading {address.rpartition('/')[2]}")
        file.writelines(response.iter_content(CHUNK_BYTES))
    with path.open("rb") as saved:
        return b"<html" not in saved.read(2048).lower()

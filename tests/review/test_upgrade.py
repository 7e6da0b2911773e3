import picodex
from tests.indexer import library

MADE_BY_THE_RELEASE = """
import sys
from pathlib import Path

import picodex
from picodex.api.destinations import Destination
from tests.indexer import library

folder = Path(sys.argv[1])
saved = picodex.SavedSearches(folder / "saved")
saved.add("question", picodex.Question(population="asthma", since=2000, readings={"asthma": "D001249"}))
for name, to in (("first", Destination("ris", folder / "first.ris")), ("shown", Destination("table"))):
    records = library.jsonl(folder / f"{name}.jsonl", {"id": name, "title": f"The {name} invented asthma trial"})
    library.index(folder / "index", records)
    with picodex.open_index(folder / "index") as index, saved.running("question", index, to):
        pass
"""


def test_what_the_release_delivered_stays_delivered_and_can_be_screened(release, tmp_path):
    made = release("-c", MADE_BY_THE_RELEASE, tmp_path)
    assert made.returncode == 0, made.stderr
    location, saved = tmp_path / "index", picodex.SavedSearches(tmp_path / "saved")
    picodex.refresh(location, library.setup())
    library.index(location, library.jsonl(tmp_path / "new.jsonl", {"id": "new", "title": "Later work on asthma"}))
    with picodex.open_index(location) as index, saved.screening("question", index) as review:
        run = saved.run("question", index, tmp_path / "new.ris", only_new=True)
        assert (run.number, run.returned) == (3, ("new",))
        review.decide("first", "include")
        assert {hit.id for hit in review.next()} == {"shown", "new"}
    assert saved.compare("question", 1, 2).added == ("shown",)
    assert "Distinct records over all runs: 3." in saved.report("question")

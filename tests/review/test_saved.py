import json

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from picodex.api.export import Destination
from picodex.api.saved import SavedSearches
from picodex.api.search import open_index
from picodex.cli import app
from picodex.entries import Entry, Fate
from picodex.errors import NotFoundError, PicodexError, UsageError
from picodex.query.question import Question
from picodex.records import Record
from tests.strategy import shelf


def trial(name, aliases=(), **fields):
    return replace(shelf.record(name, f"Budesonide for asthma, trial {name}", **fields), aliases=aliases)


def tombstone(name, fate):
    return Entry(Record(name), deleted=True, fate=fate)


class Review:
    def __init__(self, location, folder):
        self.location, self.folder, self.saved = location, folder, SavedSearches(folder / "saved")
        self.saved.add("asthma", "1. asthma.tw.\n2. limit 1 to humans")

    def after(self, *entries, name="asthma"):
        """Write the entries, run for what is new, and give the ids that were exported."""
        shelf.write(self.location, entries)
        with open_index(self.location) as index:
            self.run = self.saved.run(name, index, self.folder / "new.jsonl", "jsonl", only_new=True, overwrite=True)
        return [json.loads(line)["id"] for line in (self.folder / "new.jsonl").read_text().splitlines()]

    @property
    def alerts(self):
        return [(alert.id, alert.event, alert.first) for alert in self.run.alerts]


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path / "index", tmp_path)


def test_a_saved_question_that_is_refused_says_how_to_change_it(review):
    review.saved.add("steroids", Question(question="cortico* for asthma"))
    with pytest.raises(UsageError, match=r"truncation.*`picodex saved add steroids --replace`"):
        review.after(trial("a"), name="steroids")


def test_a_living_review(location, tmp_path):
    review = Review(location, tmp_path)
    assert review.after(trial("a"), trial("b"), trial("c"), shelf.record("late", "Budesonide")) == ["a", "b", "c"]
    assert review.after() == []

    # An old record that matches only now is new. A merged one, under another id, is not.
    merged = trial("pmid", aliases=("c",))
    assert review.after(
        trial("late"), trial("a", retracted=True), tombstone("b", Fate.WITHDRAWN), tombstone("c", Fate.MERGED), merged
    ) == ["late"]
    assert review.alerts == [("a", "retracted", True), ("b", "deleted by its source", True)]
    assert review.after(trial("b")) == []
    assert review.alerts == [("a", "retracted", False)]

    comparison = review.saved.compare("asthma", 1, 3)
    assert (comparison.added, comparison.dropped, comparison.kept) == (("late", "pmid"), ("b", "c"), 1)
    assert review.saved.past("asthma", 1).ids == ("a", "b", "c")


def test_a_copy_that_outlives_its_delivered_twin_is_not_new(review):
    review.after(trial("pmid", aliases=("embase",)))
    assert review.after(tombstone("pmid", Fate.WITHDRAWN), trial("embase")) == []


def test_a_record_that_was_wrongly_merged_is_delivered_once_it_stands_alone(review):
    review.after(trial("a", aliases=("b",)))
    assert review.after(trial("a"), trial("b")) == ["b"]


def test_a_shared_doi_hides_nothing(review):
    review.after(trial("chapter-1", aliases=("10.1000/book",)))
    assert review.after(tombstone("chapter-1", Fate.REMOVED), trial("chapter-2", aliases=("10.1000/book",))) == [
        "chapter-2"
    ]


def test_a_failed_export_and_a_dry_run_use_up_nothing(review):
    shelf.write(review.location, [trial("a")])
    with open_index(review.location) as index:
        with pytest.raises(PicodexError, match="cannot be written"):
            review.saved.run("asthma", index, review.folder / "missing" / "new.ris", only_new=True)
        with review.saved.running("asthma", index, only_new=True, dry_run=True) as delivery:
            assert delivery.run.returned == ("a",)
            with pytest.raises(PicodexError, match="being run"):
                review.saved.run("asthma", index, review.folder / "twice.ris")
    assert review.after() == ["a"]
    assert review.run.number == 1


def test_looking_on_screen_delivers_nothing(review, monkeypatch):
    review.after(trial("a"))
    shelf.write(review.location, [trial("a", retracted=True), trial("b")])
    places = ["--index", str(review.location), "--folder", str(review.saved.folder)]
    assert "trial b" in CliRunner().invoke(app, ["saved", "run", "asthma", "--new", *places]).stdout
    with monkeypatch.context() as terminal, open_index(review.location) as index:
        terminal.setattr("sys.stdout.isatty", lambda: True)
        with review.saved.running("asthma", index, Destination("ris")) as delivery:
            assert [record.id for record in delivery.run.new] == ["b"]
    assert review.after() == ["b"]
    assert review.alerts == [("a", "retracted", True)]
    assert "Distinct records over all runs: 2." in review.saved.report("asthma")


def test_a_second_run_does_not_wipe_out_the_first_delivery(review):
    review.after(trial("a"))
    with open_index(review.location) as index, pytest.raises(UsageError, match="--overwrite"):
        review.saved.run("asthma", index, review.folder / "new.jsonl", "jsonl", only_new=True)
    assert json.loads((review.folder / "new.jsonl").read_text())["id"] == "a"
    assert review.saved.past("asthma").number == 1


def test_a_question_is_saved_too_and_replacing_it_keeps_what_was_delivered(review):
    review.saved.add("pico", Question(population="asthma", intervention="budesonide", since=2000))
    assert sorted(review.after(trial("a"), trial("old", year=1990), name="pico")) == ["a"]
    with pytest.raises(UsageError, match="--replace"):
        review.saved.add("pico", Question(population="asthma"))
    review.saved.add("pico", Question(population="asthma"), replace=True)
    assert review.after(name="pico") == ["old"]
    assert review.saved.compare("pico").differences == ("the search",)
    assert "Published since: 2000" in review.saved.report("pico", 1)


def test_saving_the_same_search_again_is_no_change(review, monkeypatch):
    review.after(trial("a"))
    for module in ("api.saved", "review.runs"):
        monkeypatch.setattr(f"picodex.{module}.now", lambda: "2999-01-01T00:00:00+00:00")
    review.saved.add("asthma", review.run.search.strategy, replace=True)
    review.after()
    assert "| 2 | 2999-01-01 | 1 | 1 | 0 | no |" in review.saved.report("asthma")


def test_the_report_says_what_was_searched_and_never_calls_a_part_pubmed(review):
    review.saved.add(
        "asthma", 'asthma.tw. or "<b>|```".tw.\nlimit 1 to humans\n2 or cochrane precise.sb.', replace=True
    )
    review.after(trial("a"), trial("n", source="ClinicalTrials.gov"))
    report = review.saved.report("asthma")
    assert "this was not a search of PubMed" in report
    assert "| Records from PubMed | imported files only | 1 | unknown |" in report
    assert '| 1 | asthma.tw. or "\\<b\\>\\|\\`\\`\\`".tw. | 2 |' in report
    assert "\n````text\n" in report
    for expected in (
        "Line 2: limit 1 to humans",
        "Cochrane Handbook",
        "records from ClinicalTrials.gov",
        "written-out",
    ):
        assert expected in report


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x" * 81, "a\n"])
def test_a_name_cannot_leave_the_folder(review, name):
    with pytest.raises(UsageError, match="cannot name"):
        review.saved.add(name, "a.tw.")


def test_a_name_may_be_an_ordinary_title(review):
    review.saved.add("Crohn's disease, diet & drugs (2026)", "a.tw.")
    assert review.saved.search("Crohn's disease, diet & drugs (2026)").strategy == "a.tw."


def test_files_that_cannot_be_trusted_stop_a_run(review):
    review.after(trial("a"))
    file = review.folder / "saved" / "asthma" / "run-0001.json"
    assert json.loads(file.read_text())["format"] == 2
    for content, message in (('{"format": 3}', "upgrade picodex"), ('{"format": 1, "num', "damaged")):
        file.write_text(content)
        with pytest.raises(PicodexError, match=message):
            review.after()
    with pytest.raises(NotFoundError):
        review.saved.past("unknown")

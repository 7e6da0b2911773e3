"""The files are invented, in the layouts that Rayyan, ASReview and Covidence write."""

import csv
import io
import re
import zipfile

import pytest
import rispy
from msgspec.structs import replace

from picodex.errors import PicodexError
from picodex.formats import write
from tests.review.reviews import Shelf, merged, trial


def title(name):
    return trial(name).record.title


def table(heads, *rows):
    text = io.StringIO()
    csv.writer(text).writerows([heads.split(","), *rows])
    return text.getvalue()


def ris(*records):
    return "".join(f"TY  - JOUR\nTI  - {title(name)}\nN1  - {note}\nER  - \n\n" for name, note in records)


def said(review):
    return [(vote.id, vote.decision, vote.stage, vote.reason, vote.reviewer, vote.ruling) for vote in review.votes()]


def test_rayyan_gives_each_reviewers_decision_and_the_unplaced_are_named(shelf):
    rows = (
        ("rayyan-1", title("a").upper(), 'RAYYAN-INCLUSION: {"Ana"=>"Included", "Bo"=>"Maybe"} | RAYYAN-LABELS: RCT'),
        ("rayyan-2", title("b"), 'RAYYAN-INCLUSION: {"Ana"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: wrong drug'),
        ("rayyan-3", title("c"), ""),
        ("rayyan-4", title("p"), 'RAYYAN-INCLUSION: {"Ana"=>"Included"}'),
    )
    file = shelf.file("articles.csv", table("key,title,notes", *rows))
    done = shelf.review.import_decisions(file)
    assert (done.added, done.undecided) == (3, 1)
    assert list(map(str, done.unplaced)) == [f"articles.csv, line 5: it is not in the index: {title('p')}"]
    assert said(shelf.review) == [
        ("a", "include", "abstract", "", "Ana", False),
        ("a", "unsure", "abstract", "", "Bo", False),
        ("b", "exclude", "abstract", "wrong drug", "Ana", False),
    ]
    shelf.review.decide("b", "include", reviewer="Ana")
    assert shelf.review.import_decisions(file).known == 3
    assert shelf.results() == {"a": "included", "b": "included"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("new.csv", table("title,asreview_label", (title("a"), "1.0"), (title("b"), 0), (title("c"), ""))),
        ("old.csv", table("record_id,title,included", (7, title("a"), 1), (8, title("b"), 0), (9, title("c"), -1))),
        ("notes.ris", ris(("a", "ASReview_relevant"), ("b", "ASReview_irrelevant"), ("c", "ASReview_not_seen"))),
    ],
)
def test_asreview_labels_need_no_second_opinion_and_are_undone_together(shelf, name, text):
    shelf.review.import_decisions(shelf.file(name, text))
    assert (shelf.results(), shelf.offered(reviewer="Ana")) == ({"a": "included", "b": "excluded"}, "cde")
    shelf.review.undo()
    assert shelf.offered() == "abcde"


def test_covidence_names_the_list_in_the_file(shelf):
    lists = {
        "irrelevant": ("a", ""),
        "select": ("b", ""),
        "excluded": ("c", "Exclusion reason: Wrong dose; "),
        "included": ("d", ""),
    }
    heads = "Title,Authors,Covidence #,Study,Notes,Tags"
    shelf.review.import_decisions(
        shelf.file(f"review_1234_{kind}_csv_20260101.csv", table(heads, (title(name), "", "#1", "", note, "")))
        for kind, (name, note) in lists.items()
    )
    assert [vote[:4] for vote in said(shelf.review)] == [
        ("a", "exclude", "abstract", ""),
        ("b", "include", "abstract", ""),
        ("c", "exclude", "full-text", "Wrong dose"),
        ("d", "include", "full-text", ""),
    ]


def test_an_excluded_duplicate_never_hides_its_included_twin(shelf):
    shelf.review.import_decisions(shelf.file("in.ris", ris(("a", ""))), "include")
    shelf.review.import_decisions(shelf.file("out.ris", ris(("a", ""), ("b", ""))), "exclude")
    shelf.review.import_decisions(shelf.file("both.ris", ris(("c", "ASReview_relevant"), ("c", "ASReview_irrelevant"))))
    assert shelf.results() == {"a": "conflict", "b": "excluded", "c": "conflict"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cut.ris", ris(("b", "ASReview_relevant")) + "TY  - JOUR\nTI  - Cut o"),
        ("word.csv", table("title,included", (title("b"), 1), (title("c"), "perhaps"))),
        ("braces.ris", ris(("b", 'RAYYAN-INCLUSION: {"Ana"=>"Incl'))),
        ("own.ris", ris(("b", 'picodex decision: {"decision":"keep"}'))),
        ("own-cut.ris", ris(("b", "ASReview_relevant"), ("c", 'picodex decision: {"decis'))),
        ("plain.ris", ris(("b", ""))),
        ("empty.csv", ""),
    ],
)
def test_a_damaged_file_changes_nothing(shelf, name, text):
    with pytest.raises(PicodexError, match=name):
        shelf.review.import_decisions([shelf.file("good.ris", ris(("a", "ASReview_relevant"))), shelf.file(name, text)])
    assert shelf.review.votes() == []


@pytest.mark.parametrize("format", ["ris", "csv", "nbib", "jsonl"])
def test_an_export_comes_back_whole(shelf, tmp_path, format):
    review, odd = shelf.review, '=1+1 | <b>"ASReview_relevant"</b> &amp;  two\nlines {}'
    review.decide("a", "exclude", reviewer='A"na')
    review.decide("a", "include", reviewer='A"na')
    review.decide("a", "exclude", "full-text", odd, 'A"na')
    review.decide("b", "include", reviewer='A"na')
    review.decide("b", "exclude", reviewer="Bo")
    review.decide("b", "unsure", reviewer="Cy", ruling=True)
    write(review.rows(), format, file := tmp_path / f"out.{format}")
    assert review.import_decisions(file).added == 0

    shelf.saved.add("copy", "asthma.tw.")
    copy = shelf.saved.screening("copy", shelf.index)
    copy.import_decisions(file)
    assert said(copy) == said(review)
    assert [row.columns["decision"] for row in copy.rows()] == ["excluded", "unsure"]


def test_a_merge_conflict_survives_an_export(shelf, tmp_path):
    shelf.review.decide("a", "include")
    shelf.review.decide("b", "exclude")
    shelf.write(*merged(trial("a"), trial("b")))
    write(shelf.review.rows(), "ris", tmp_path / "out.ris")
    shelf.saved.add("copy", "asthma.tw.")
    copy = shelf.saved.screening("copy", shelf.index)
    copy.import_decisions(tmp_path / "out.ris")
    assert [conflict.id for conflict in copy.status().conflicts] == ["a"]


def test_an_export_has_the_other_tools_marks_and_no_stale_ones(tmp_path):
    stale = replace(trial("a"), record=replace(trial("a").record, notes=("Read it | ASReview_relevant",)))
    shelf = Shelf(tmp_path / "index", tmp_path, [stale, trial("b"), trial("c")])
    shelf.review.decide("a", "exclude", reason="=cmd|x", reviewer="Ana")
    shelf.review.decide("b", "include")
    write(shelf.review.rows(["excluded"]), "ris", tmp_path / "out.ris")
    (record,) = rispy.load(tmp_path / "out.ris")
    marks = [note for note in record["notes"] if not note.lower().startswith("pico")]
    assert marks == [
        "Read it",
        'RAYYAN-INCLUSION: {"Ana"=>"Excluded"}',
        "RAYYAN-EXCLUSION-REASONS: =cmd x",
        "ASReview_irrelevant",
    ]
    write(shelf.review.rows(["excluded", "included", "undecided"]), "csv", tmp_path / "out.csv")
    rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert [(row["id"], row["asreview_label"], row["reason"]) for row in rows] == [
        ("a", "0", "'=cmd|x"),
        ("b", "1", ""),
        ("c", "", ""),
    ]


def test_rayyans_download_is_read_as_it_comes(shelf):
    download = io.BytesIO()
    with zipfile.ZipFile(download, "w") as archive:
        articles = table("key,title,notes", ("rayyan-1", title("a"), 'RAYYAN-INCLUSION: {"José"=>"Included"}'))
        archive.writestr("articles.csv", articles)
        archive.writestr("customizations_log.csv", table("created_at,article_id,key,value", ("", 1, "included", 1)))
    shelf.review.import_content("rayyan.zip", download.getvalue())
    assert said(shelf.review) == [("a", "include", "abstract", "", "José", False)]


def test_covidences_unscreened_and_empty_lists_do_not_stop_the_others(shelf):
    lists = {"screen": [(title("a"), "")], "select": [], "irrelevant": [(title("b"), "")]}
    done = shelf.review.import_decisions(
        shelf.file(f"review_1_{kind}_csv_20260101.csv", table("Title,Notes", *rows)) for kind, rows in lists.items()
    )
    assert (done.undecided, shelf.results()) == (1, {"b": "excluded"})


@pytest.mark.parametrize(
    ("mark", "changed", "result", "reviewer"),
    [
        ('"Ana"=>"Excluded"', '"Ana"=>"Excluded", "Bo"=>"Included"', "conflict", "Bo"),
        ('"Ana"=>"Excluded"', '"Ana"=>"Included"', "included", "Ana"),
        ("ASReview_irrelevant", "ASReview_relevant", "conflict", ""),
    ],
)
def test_what_another_tool_decided_on_an_export_comes_back(shelf, tmp_path, mark, changed, result, reviewer):
    shelf.review.decide("a", "include", reviewer="Ana")
    shelf.review.decide("a", "exclude", reviewer="Ana")
    write(shelf.review.rows(), "ris", file := tmp_path / "out.ris")
    file.write_text(re.sub(mark, changed, file.read_text("utf-8")), "utf-8")
    assert [shelf.review.import_decisions(file).added for _ in range(2)] == [1, 0]
    assert (shelf.results(), shelf.review.votes()[-1].reviewer) == ({"a": result}, reviewer)


def test_a_full_text_decision_that_is_changed_in_a_spreadsheet_comes_back_at_that_stage(shelf, tmp_path):
    shelf.review.decide("a", "exclude", "full-text")
    shelf.review.decide("b", "include")
    shelf.review.decide("b", "exclude", "full-text")
    write(shelf.review.rows(stage="abstract"), "csv", file := tmp_path / "out.csv")
    assert shelf.review.import_decisions(file).added == 0
    write(shelf.review.rows(), "csv", file)
    file.write_text(file.read_text("utf-8").replace('"excluded"', '"included"', 1), "utf-8")
    assert shelf.review.import_decisions(file).added == 1
    assert shelf.results(stage="full-text") == {"a": "conflict", "b": "excluded"}


def test_a_label_that_came_with_the_record_is_not_taken_for_a_later_decision(tmp_path):
    labelled = replace(trial("a"), record=replace(trial("a").record, extra={"included": 1}))
    review = Shelf(tmp_path / "index", tmp_path, [labelled]).review
    review.decide("a", "exclude")
    write(review.rows(), "jsonl", tmp_path / "out.jsonl")
    assert review.import_decisions(tmp_path / "out.jsonl").added == 0

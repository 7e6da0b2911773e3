import csv
import io
import random
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import picodex
from picodex.annotations import Arm, ArmRole, Fact, Facts, Sentence
from picodex.query.question import Question
from tests.indexer import library
from tests.review.reviews import PLACES, Shelf, gone, merged, paper, trial

MARKUP = '=1+1 <script>alert("x")</script> | [a](b), c; \x07'


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def check_sums(review):
    flow = review.flow()
    assert all(value >= 0 for value in map(flow.__getattribute__, flow.__struct_fields__) if isinstance(value, int))
    assert flow.identified == sum(flow.databases.values()) + sum(flow.registers.values())
    assert flow.identified == flow.duplicates + flow.removed + flow.screened_before + flow.never_read + flow.screened
    assert flow.screened == flow.excluded + flow.in_conflict + flow.sought
    assert flow.sought == flow.not_retrieved + flow.not_yet_assessed + flow.assessed
    assert flow.assessed == sum(flow.excluded_reports.values()) + flow.awaiting_classification + flow.new_reports
    assert flow.previous_studies + flow.new_studies == flow.total_studies <= flow.total_reports
    # What the diagram says is what a reviewer can list.
    assert flow.never_read == len(list(review.rows(["undecided"], "abstract")))
    assert flow.total_reports == len(list(review.rows(["included"], "full-text")))
    assert flow.total_studies == len(review.studies().studies) or review.studies().stage == "abstract"

    cells = {row["data"]: row["n"] for row in rows_of(review.flow_file("csv"))}
    n = {name: sum(int(part.rpartition(",")[2]) for part in cell.split(";")) for name, cell in cells.items()}
    removed = n["duplicates"] + n["excluded_automatic"] + n["excluded_other"]
    assert n["database_results"] + n["register_results"] - removed == n["records_screened"]
    assert n["records_screened"] - n["records_excluded"] - n["dbr_notretrieved_reports"] == n["dbr_assessed"]
    assert n["dbr_assessed"] - n["dbr_excluded"] == n["new_reports"]
    return flow


@pytest.mark.parametrize("search", ["asthma.tw.", Question(population="asthma")], ids=["strategy", "question"])
def test_the_boxes_add_up_after_any_sequence_of_imports_decisions_and_links(tmp_path, search):
    """Through the real indexer, since its merges and removals are what the counts must follow."""
    generator, location, given = random.Random(str(search)), tmp_path / "index", 0

    def export(name, note=""):
        chosen = generator.choices(range(len(PLACES)), k=6)
        topics = ("Budesonide for asthma", "Budesonide for asthma", "Aspirin after stroke")
        records = (
            f"TY  - JOUR\nTI  - {topics[n % 3]}: the invented {PLACES[n]} trial\nAU  - {PLACES[n]}, A\nPY  - 2020\n"
            f"DO  - 10.1000/invented.{n}\nN1  - {note and generator.choice(note.split())}\nER  - \n\n"
            for n in chosen
        )
        (tmp_path / name).write_text("".join(records))
        return tmp_path / name

    saved = picodex.SavedSearches(tmp_path / "saved")
    saved.add("review", search)
    for step in range(4):
        library.index(location, export(f"database-{step}.ris"))
        given += 6
        with picodex.open_index(location) as index, saved.screening("review", index) as review:
            review.import_decisions(export(f"labels-{step}.ris", "ASReview_relevant ASReview_irrelevant"))
            ids = sorted(library.live(location))
            for _ in range(12):
                stage, reason = (
                    generator.choice(["abstract", "full-text"]),
                    generator.choice(["", "Not retrieved", MARKUP]),
                )
                decision = generator.choice(["include", "include", "include", "exclude", "unsure"])
                review.decide(
                    generator.choice(ids),
                    decision,
                    stage,
                    reason,
                    generator.choice(["", "Ana"]),
                    ruling=generator.random() < 0.4,
                )
            check_sums(review)
            review.undo()
            one, other, third = generator.sample(ids, 3)
            picodex.link_records(location, one, other)
            check_sums(review)
            if step == 1:
                review.start_update()
                picodex.merge_records(location, one, third, library.setup())
            elif step == 2:
                picodex.remove(location, [third], library.setup())
            flow = check_sums(review)
            assert flow.identified == given or isinstance(search, str)
    assert flow.is_update and flow.duplicates and flow.total_studies


def test_an_update_shows_the_previous_version_apart_and_counts_studies(tmp_path):
    def registered(name, **fields):
        return replace(trial(name, registry_ids=("NCT00000001",), **fields), study_ids=("NCT00000001",))

    shelf = Shelf(tmp_path / "index", tmp_path, [registered("a"), *map(trial, "bcd"), paper("x", "Known to us")])
    shelf.review.decide(["a", "x"], "include", "full-text")
    shelf.review.decide("b", "exclude")
    shelf.review.decide("c", "include")
    shelf.review.start_update()
    shelf.write(registered("e"), *merged(trial("f"), trial("g")), trial("h", source="ClinicalTrials.gov"), gone("b"))
    shelf.review.decide(["e", "f"], "include", "full-text")
    shelf.review.decide("c", "exclude", "full-text", MARKUP)
    flow = check_sums(shelf.review)
    assert (flow.databases, flow.registers) == (
        {"PubMed": 6, "Embase": 1, "No longer in the index": 1},
        {"ClinicalTrials.gov": 1},
    )
    assert (flow.duplicates, flow.screened_before, flow.never_read, flow.screened, flow.beyond_search) == (
        1,
        3,
        2,
        3,
        1,
    )
    assert (flow.previous_studies, flow.new_reports, flow.new_studies, flow.total_studies) == (2, 2, 1, 3)

    svg = ElementTree.fromstring(shelf.review.flow_file("svg"))
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {
        "svg",
        "title",
        "rect",
        "text",
        "polyline",
        "polygon",
    }
    text = " ".join(svg.itertext())
    for expected in ("Never read (n = 2)", "Total studies included in review (n = 3)", '<script>alert("x")</script>'):
        assert expected in re.sub(r"\s+", " ", text)


def test_the_table_has_a_row_for_each_study_and_the_sentence_behind_each_value(tmp_path):
    sentences = [f"We gave {MARKUP} or placebo.", "All 40 children were followed for six weeks."]
    main = paper("main", "An invented trial in asthma", " ".join(sentences), trial=0.9, registry_ids=("NCT00000001",))
    later = paper(
        "later", "More on that asthma trial", "It took place in Peru.", registry_ids=("NCT00000001",), retracted=True
    )

    def place(words, entry=main):
        return (start := entry.record.text.index(words)), start + len(words)

    found = replace(
        main.annotation,
        sentences=tuple(Sentence(*place(sentence), ()) for sentence in sentences),
        traits=replace(main.annotation.traits, sample_size=40),
        arms=(Arm(ArmRole.INTERVENTION, *place(MARKUP), size=20), Arm(ArmRole.COMPARATOR, *place("placebo"))),
        facts=Facts(sample_size=Fact(*place("40")), follow_up=Fact(*place("six weeks"))),
    )
    further = replace(later.annotation, facts=Facts(countries=(Fact(*place("Peru", later), "Peru"),)))
    entries = (replace(e, annotation=a, study_ids=("NCT00000001",)) for e, a in ((main, found), (later, further)))
    review = Shelf(tmp_path / "index", tmp_path, [*entries, trial("a")]).review
    review.decide(["later", "main"], "include", "full-text")
    review.decide("a", "include")

    (row,) = rows_of(review.studies_file("csv"))
    assert row["Study"] == "NCT00000001"
    assert row["Reports"] == "An invented trial in asthma [main]; RETRACTED: More on that asthma trial [later]"
    assert (row["Sample size"], row["Sample size: source"]) == ("40", f"[main] {sentences[1]}")
    assert (row["Countries"], row["Countries: source"]) == ("Peru", "[later] It took place in Peru.")
    assert row["Intervention"].startswith("'=1+1") and row["Comparator"] == "placebo" and "Automatic" in row["Status"]
    page = MarkdownIt().enable("table").render(review.studies_file("md").decode())
    assert "<script>" not in page and "<a " not in page and f"<td>six weeks</td>\n<td>{sentences[1]}</td>" in page


def test_a_note_after_a_reason_makes_no_line_of_its_own(shelf):
    shelf.review.configure(reasons=["Design: cohort"])
    reasons = "Wrong dose: 5 mg", "Wrong dose", "Design: cohort", "Design: cohort: from 1990", "not retrieved: no reply"
    for name, reason in zip("abcde", reasons, strict=True):
        shelf.review.decide(name, "exclude", "full-text", reason)
    flow = shelf.review.flow()
    assert (flow.excluded_reports, flow.not_retrieved) == ({"Wrong dose": 2, "Design: cohort": 2}, 1)

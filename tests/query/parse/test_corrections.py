import pytest

from picodex.errors import UsageError
from picodex.query.question import Question, corrected

DIABETES_1, ACE_INHIBITORS = "D003922", "D000806"
RAS = {"population": "hypertension", "intervention": "RAS inhibitors"}


def matches(index, **parts):
    return {hit.id for hit in index.search_all(Question(**parts, likely=False))}


def terms(index, **parts):
    return {term.key: term for term in index.search(Question(**parts), limit=1).account.terms}


def test_a_dropped_term_no_longer_filters_by_its_concept_or_its_words(known):
    asked = {"population": "asthma with obesity", "intervention": "budesonide"}
    assert matches(known, **asked) == {"asthma-obese"}
    assert matches(known, **asked, dropped=("Obesity",)) == {"asthma-obese", "asthma-plain"}
    dropped = terms(known, **asked, dropped=("obesity",))["obesity"]
    assert (dropped.use, dropped.corrections) == ("none", ("drop",))


def test_a_moved_term_filters_or_ranks_as_its_new_part_does(known):
    asked = {"intervention": "budesonide", "outcome": "obesity"}
    assert matches(known, **asked, moved={"obesity": "population"}) == {"asthma-obese"}
    assert len(matches(known, population="obesity", intervention="budesonide", moved={"obesity": "outcome"})) == 2


def test_terms_that_move_together_stay_alternatives(known):
    moved = {"insulin": "intervention", "metformin": "intervention"}
    asked = {"population": "insulin or metformin", "moved": moved}
    assert matches(known, **asked) == {"diabetes", "type-1", "type-2"}


def test_a_replaced_term_is_searched_as_if_the_concept_had_been_typed(known):
    replaced = matches(known, population="diabetes", replaced={"diabetes": DIABETES_1})
    assert replaced == matches(known, population="type 1 diabetes mellitus")
    assert "type-2" in matches(known, population="diabetes", readings={"diabetes": DIABETES_1}) - replaced


def test_each_concept_of_a_term_has_a_key_that_corrects_it_alone(known):
    key = f"RAS inhibitors@{ACE_INHIBITORS}"
    assert "enalapril" in matches(known, **RAS) - matches(known, **RAS, dropped=(key,))
    after = terms(known, **RAS, dropped=(key,))
    assert after.keys() == terms(known, **RAS).keys()
    assert [term.use for term in after.values()] == ["filter", "none", "filter", "filter"]
    assert "atenolol" in matches(known, **RAS, dropped=("RAS inhibitors",))


def test_the_same_words_in_two_parts_are_corrected_apart(known):
    after = terms(known, population="migraine", outcome="migraine", dropped=("outcome:migraine",))
    assert {key: term.use for key, term in after.items()} == {
        "population:migraine": "filter",
        "outcome:migraine": "none",
    }


def test_a_correction_that_names_no_term_is_reported(known):
    notes = known.search(Question(population="asthma", dropped=("gout",))).account.notes
    assert any('no term "gout"' in note for note in notes)


@pytest.mark.parametrize(
    ("corrections", "message"),
    [({"dropped": ("asthma",)}, "nothing to search"), ({"replaced": {"asthma": ""}}, "not a concept")],
)
def test_an_impossible_correction_is_refused(known, corrections, message):
    with pytest.raises(UsageError, match=message):
        known.search(Question(population="asthma", **corrections))


def test_corrections_are_read_as_the_command_line_writes_them():
    asked = corrected(Question(), ["MS="], ["a=b=D1"], ["pain=Outcome"], ["x"])
    assert asked == Question(readings={"MS": ""}, replaced={"a=b": "D1"}, moved={"pain": "outcome"}, dropped=("x",))
    with pytest.raises(UsageError, match="the parts are population"):
        corrected(Question(), [], [], ["pain=result"], [])


def test_the_longest_ending_that_begins_a_term_is_completed(known):
    best = known.complete("severe heart fail")[0]
    assert (best.name, best.start) == ("Heart Failure", len("severe "))

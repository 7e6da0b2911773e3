from unittest import mock

import pytest

from picodex.errors import NotFoundError
from picodex.query.facets import evidence_map, facet_counts
from picodex.query.hits import Basis
from picodex.query.question import Question

ACE = {"population": "high blood pressure", "intervention": "ACE inhibitors"}


def matches(index, **parts):
    return {hit.id: hit.match for hit in index.search_all(Question(**parts, likely=False))}


def test_class_members_and_narrower_concepts_match_fully_and_other_roles_possibly(known):
    expected = {"enalapril": "full", "captopril": "full", "side-effect": "possible", "indexed": "possible"}
    assert matches(known, **ACE) == expected
    assert matches(known, **ACE, strict=True).keys() == {"enalapril", "captopril"}


def test_only_a_limited_list_has_partial_matches(known):
    results = known.search(Question(**ACE, outcome="heart rate"))
    assert results.hits[0].id == "enalapril"
    assert {hit.id: hit.match for hit in results.hits}["atenolol"] == "partial"
    assert (results.account.total, results.account.full) == (4, 2)


def test_an_outcome_ranks_unless_it_is_required(known):
    assert known.search(Question(**ACE, outcome="mortality")).hits[0].id == "captopril"
    assert len(matches(known, **ACE, outcome="mortality")) == 4
    required = Question(**ACE, outcome="mortality", require=("outcome",))
    assert [hit.id for hit in known.search(required).hits] == ["captopril"]


def test_the_next_broader_condition_is_possible_and_a_sibling_needs_hops(known):
    assert matches(known, population="type 2 diabetes") == {"type-2": "full", "diabetes": "possible"}
    ranked = [hit.id for hit in known.search_all(Question(population="type 2 diabetes", hops=2))]
    assert ranked == ["type-2", "diabetes", "type-1"]


def test_a_name_is_not_fully_met_by_its_opposite_or_without_its_letter(known):
    assert matches(known, population="Hodgkin lymphoma", strict=True) == {}
    assert matches(known, intervention="vitamin A") == {}


def test_a_negated_term_demotes_and_finds_nothing(known):
    ranked = [hit.id for hit in known.search(Question(population="asthma without obesity")).hits]
    assert ranked == ["asthma-plain", "asthma-obese"]


def test_unlinked_words_are_searched_and_the_account_says_so(known):
    results = known.search(Question(intervention="zorblaxing"))
    assert (results.hits[0].id, results.hits[0].match) == ("unnamed", "full")
    assert "searched as words" in results.account.notes[0]


@pytest.mark.parametrize(
    ("chosen", "name", "kept", "unknown"),
    [
        ({"since": 2005}, "year", {"captopril", "side-effect"}, 1),
        ({"designs": ("randomised-trial",)}, "design", {"enalapril", "side-effect", "indexed"}, 2),
        ({"sex": "female"}, "sex", {"enalapril", "side-effect", "indexed"}, 2),
        ({"ages": ("older-adult",)}, "age", {"captopril", "side-effect", "indexed"}, 2),
        ({"min_sample_size": 100}, "sample size", {"enalapril", "side-effect", "indexed"}, 2),
    ],
)
def test_a_filter_keeps_and_counts_unknown_values(known, chosen, name, kept, unknown):
    assert matches(known, **ACE, **chosen).keys() == kept
    assert known.search(Question(**ACE, **chosen)).account.unknown == {name: unknown}


def test_sorting(known):
    by_date = [hit.id for hit in known.search(Question(**ACE, sort="date")).hits]
    assert by_date == ["captopril", "enalapril", "indexed", "side-effect"]
    assert [hit.id for hit in known.search(Question(**ACE, sort="design"), 2).hits] == ["enalapril", "captopril"]


def test_the_whole_result_is_uncapped_and_pages_agree_with_it(known):
    question = Question(population="stroke", intervention="aspirin")
    everything = list(known.search_all(question))
    assert len({hit.id for hit in everything}) == len(everything) == 620
    scores = [hit.score for hit in everything]
    assert scores == sorted(scores, reverse=True)
    pages = [hit.id for offset in range(0, 300, 75) for hit in known.search(question, 75, offset).hits]
    assert pages == [hit.id for hit in known.search(question, 300).hits]


def test_reasons_give_the_path_and_the_words(known):
    reasons = known.search(Question(**ACE), explain=True).reasons
    population, intervention = reasons["captopril"]
    assert [link.name for link in population.path] == [
        "Hypertension",
        "Hypertension, Renal",
        "Hypertension, Renovascular",
    ]
    assert (population.basis, population.words) == (Basis.CONCEPT_IN_ROLE, ("renovascular hypertension",))
    assert (intervention.path[-1].name, intervention.words) == ("Captopril", ("Captopril",))
    assert reasons["side-effect"][0].basis is Basis.CONCEPT_ELSEWHERE
    assert reasons["indexed"][0].basis is Basis.INDEXED
    assert reasons["atenolol"][1].basis is Basis.MISSING


def test_why_not_names_each_part_and_filter_that_lost_a_trial(known):
    verdict = known.why_not(Question(**ACE, until=2005), "atenolol")
    assert not verdict.found
    assert verdict.lost_by == (
        'It does not meet the intervention "ACE inhibitors".',
        "It does not pass the year filter. Its year is 2010.",
    )
    assert known.why_not(Question(**ACE), "enalapril").found


def test_an_empty_result_says_which_part_is_empty_and_what_would_loosen_it(known):
    notes = known.search(Question(population="asthma", intervention="warfarin")).account.notes
    assert 'No record meets the intervention "warfarin".' in notes
    assert 'Matches without the intervention "warfarin": 2.' in notes


def test_a_procedure_is_met_by_its_key_word_and_the_account_counts_what_it_rules_out(known):
    results = known.search(Question(population="cardiac surgery", intervention="epidural analgesia", likely=False))
    assert (results.account.total, results.hits[0].id, results.hits[0].match) == (1, "epidural", "possible")
    assert any(
        '"epidural analgesia" in other words. Records that lack only this: 1.' in n for n in results.account.notes
    )


def test_a_class_without_members_gets_the_nearest_trials_interventions(known):
    account = known.search(Question(population="type 2 diabetes", intervention="zorblinides")).account
    assert account.reach[1].proposed[0].name == "Metformin"
    assert any("lists no members" in note for note in account.notes)


def test_similar_leaves_out_the_known_trials(known):
    found = [hit.id for hit in known.similar(["enalapril"], 3)]
    assert "enalapril" not in found
    assert set(found[:2]) == {"atenolol", "captopril"}


def test_show_finds_a_record_by_doi_and_tells_deleted_from_unknown(known):
    assert known.show("https://doi.org/10.1000/INVENTED.1").id == "enalapril"
    with pytest.raises(NotFoundError, match="was deleted"):
        known.show("withdrawn")
    with pytest.raises(NotFoundError, match="no record"):
        known.show("nothing")


def test_a_map_cell_counts_the_trials_that_it_opens(known):
    with known.view() as view:
        search = view.search(Question(population="hypertension"))
        drawn, counts = evidence_map(search), facet_counts(search)
    assert sum(map(sum, drawn.cells)) == 2
    years = ["1980", "2001", "2010", "2015", "unknown"]
    assert [(year.value, year.count) for year in counts["year"]] == [(year, 1) for year in years]
    for row, cells in zip(drawn.interventions, drawn.cells, strict=True):
        for column, count in zip(drawn.outcomes, cells, strict=True):
            cell = {"intervention": (row.value,), "outcome": (column.value,)}
            assert len(matches(known, population="hypertension", annotated=cell)) == count


def test_a_page_of_a_search_with_hops_has_the_nearer_matches_first(known):
    ranked = [(hit.id, hit.score) for hit in known.search(Question(population="type 2 diabetes", hops=2), 5).hits]
    assert [record for record, _ in ranked[:3]] == ["type-2", "diabetes", "type-1"]
    assert [score for _, score in ranked] == sorted((score for _, score in ranked), reverse=True)


def test_a_short_list_is_not_padded_with_unrelated_records(known):
    hits = known.search(Question(population="gout", outcome="pain in a trial"), 50).hits
    assert "unnamed" in {hit.id for hit in hits}
    assert not any(hit.id.startswith("many") for hit in hits)


def test_with_plenty_of_exact_matches_a_list_still_has_all_of_them_and_the_near_partial_ones(known):
    question = Question(**ACE, outcome="heart rate")
    usual = {hit.id: hit.match for hit in known.search(question).hits}
    with mock.patch("picodex.query.search._PLENTY", 0):
        assert {hit.id: hit.match for hit in known.search(question).hits} == usual
        required = known.search(Question(**ACE, outcome="mortality", require=("outcome",)))
        assert [hit.id for hit in required.hits] == ["captopril"]

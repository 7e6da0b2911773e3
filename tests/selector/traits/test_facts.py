"""The facts for a table of included studies, in invented abstracts."""

import pytest

TITLE = "Aspirin for migraine: a randomised trial"
RANDOMISED = "We randomly assigned 120 adults with migraine to aspirin or placebo."
RESULT = "Pain fell further with aspirin than with placebo (p = 0.01)."
CONCLUSION = "Aspirin relieved migraine better than placebo."


@pytest.fixture
def stated(annotate):
    def stated(name, methods="", results=RESULT, background="Migraine is disabling."):
        abstract = (
            f"BACKGROUND: {background} METHODS: {RANDOMISED} {methods} RESULTS: {results} CONCLUSIONS: {CONCLUSION}"
        )
        found, text = getattr(annotate(TITLE, abstract).facts, name), f"{TITLE}\n\n{abstract}"
        if isinstance(found, tuple):
            return [fact.stated_in(text) for fact in found]
        return found and found.stated_in(text)

    return stated


@pytest.mark.parametrize(
    ("name", "methods", "expected"),
    [
        ("blinding", "The trial was double-masked.", "double-blind"),
        ("blinding", "An open-label run-in came before the double-blind phase.", "double-blind"),
        ("blinding", "One part was open-label and the other was single-blind.", None),
        ("blinding", "The trial was not double-blind.", None),
        ("cluster", "This was a cluster-randomised trial in 12 clinics.", "cluster-randomised"),
        ("cluster", "Patients with cluster headache were also randomised.", None),
        ("crossover", "We used a two-period cross-over design.", "cross-over"),
        ("crossover", "Crossover to aspirin was allowed during the study.", None),
        ("follow_up", "Pain was rated at the 6-week follow-up and the 12-month follow-up.", "12-month follow-up"),
        ("follow_up", "Patients were followed for a median of 3.5 years.", "followed for a median of 3.5 years"),
        ("follow_up", "Treatment lasted for 12 weeks.", None),
        ("primary_outcome", "The primary outcome was pain at two hours; nausea was secondary.", "pain at two hours"),
        ("primary_outcome", "Headache days were the primary end point.", "Headache days"),
        ("primary_outcome", "We measured pain and nausea.", None),
        ("countries", "The trial ran at 9 sites in Kenya, Peru and the UK.", ["Kenya", "Peru", "United Kingdom"]),
        ("countries", "Patients were recruited from clinics in Ontario.", ["Canada"]),
        ("countries", "Patients were in New York Heart Association class II, in Europe.", []),
        ("ages", "All were aged 18 to 65 years.", "18 to 65 years"),
    ],
)
def test_a_fact_is_given_in_its_own_words_or_not_at_all(stated, name, methods, expected):
    assert stated(name, methods) == expected


def test_what_is_said_of_other_studies_is_no_fact(stated):
    background = "Migraine is common in Brazil. Previous double-blind crossover trials had a 2-year follow-up."
    assert not any(stated(name, background=background) for name in ("countries", "blinding", "crossover", "follow_up"))


def test_the_finding_is_the_authors_sentence_and_needs_results(stated, annotate):
    assert stated("finding") == CONCLUSION
    assert annotate(TITLE, RANDOMISED).facts.finding is None


def test_a_call_for_more_research_is_no_finding(annotate):
    abstract = f"METHODS: {RANDOMISED} RESULTS: {RESULT} CONCLUSIONS: Further, larger trials are needed."
    assert annotate(TITLE, abstract).facts.finding is None


def test_the_effect_is_the_primary_outcomes_as_written(stated):
    methods = "The primary outcome was relapse."
    relapse = "Relapse was rarer with aspirin (hazard ratio 0·62, 95% CI 0·41–0·93)."
    nausea = "Nausea was commoner with aspirin (OR 1.9; 95% CI 1.1 to 3.2)."
    assert stated("effect", methods, f"{relapse} {nausea}") == "hazard ratio 0·62, 95% CI 0·41–0·93"
    assert stated("effect", methods, f"Relapse was as common in both groups. {nausea}") is None


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ("Patients were recruited in Peru (n = 70) and Chile (n = 50).", ["Peru", "Chile"]),
        ("The trial ran at 30 sites in Canada, Europe, and Asia.", []),
        ("We used the dose that is approved in Japan.", []),
        ("Unlike an earlier open trial from Italy, we recruited in Spain.", ["Spain"]),
        ("Migraine affects 50,000 women a year in Canada. We recruited in Ireland.", ["Ireland"]),
    ],
)
def test_countries_are_all_of_the_settings_or_none(stated, methods, expected):
    assert stated("countries", methods) == expected


def test_previous_treatment_is_not_a_previous_trial(stated):
    assert stated("blinding", "The trial was double-blind, in patients with no previous treatment.") == "double-blind"


def test_an_estimate_leaves_out_words_that_would_reverse_it(stated):
    results = "There was no difference in pain (RR 0.98, 95% CI 0.80 to 1.20)."
    assert stated("effect", results=results) == "RR 0.98, 95% CI 0.80 to 1.20"


def test_the_finding_is_the_sentence_under_its_heading(annotate):
    finding = "Aspirin relieved pain in the first two hours."
    abstract = f"METHODS: {RANDOMISED} RESULTS: {RESULT} CONCLUSIONS: {finding} This effect may help many patients."
    assert annotate(TITLE, abstract).facts.finding.stated_in(f"{TITLE}\n\n{abstract}") == finding

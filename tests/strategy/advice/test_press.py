import pytest

from picodex.api.strategies import check_strategy, run_strategy


def said(index, text, code):
    return [str(finding) for finding in check_strategy(index, text).findings if finding.code == code]


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("Asthma/", "unexploded", "Further records with those here: 1."),
        ("Astma/", "unknown-heading", "Near ones: Asthma"),
        ("heart.tw.\nzebra.tw.\n1 or 2", "no-hits", "line 2, column 1"),
        ("heart.tw.\nhip.tw.\nHeart.tw\nor/1-3", "redundant", "line 3, column 1: this line repeats line 1."),
        ("heart.tw.\nnight.tw.\n1 or 2", "redundant", "line 2 adds nothing"),
        ("exp Asthma/\nStatus Asthmaticus/\n1 or 2", "redundant", 'under the exploded "Asthma" of line 1'),
        ("(child* or children).tw.", "redundant", 'already found by "child*"'),
        ("heart.tw. not night.tw.", "risky-not", "removes 1 of 2"),
        ("cat*.tw.", "loose-truncation", "catheter"),
        ("hypertenson.tw.", "misspelling", 'did you mean "hypertension"'),
        ("tumor.tw.", "spelling-variant", '"tumour"'),
        ("exp Asthma/ and heart.tw.", "headings-alone", "line 1, column 1"),
        ("a[ti] OR b[ti] AND c[ti]", "mixed-operators", "left to right"),
        ("heart.tw.\nhip.tw.", "orphan", "line 1"),
    ],
)
def test_finding(shelved, text, code, expected):
    assert [finding for finding in said(shelved, text, code) if expected in finding]


def test_a_sound_strategy_draws_no_finding_but_what_the_index_lacks(shelved):
    text = """
        1. exp Asthma/ or asthma*.tw.
        2. (tumo?r* or randomi#ed).tw.
        3. 1 and 2
        4. 3 not (Animals/ not Humans/)
    """
    assert [finding.code for finding in check_strategy(shelved, text).findings] == ["unindexed"]


STRATEGY = """1. exp Asthma/
2. asthma.ti.
3. 1 or 2
4. budesonide.tw.
5. magnesium.mp. or airways.ti.
6. 4 or 5
7. 3 and 6
8. 7 not (mice.tw. or rats.tw.)
9. limit 8 to yr="2010 -Current"
"""


def test_each_missed_seed_names_the_line_that_lost_it(shelved):
    seeds = ["10.1000/invented.1", "asthma", "fresh", "mice", "status", "side-effect", "404"]
    recall = check_strategy(shelved, STRATEGY, seeds=seeds).recall
    assert (recall.found, recall.share, recall.absent) == (1, 0.2, ("404",))
    lost = {seed.id: [(loss.line, loss.remedy) for loss in seed.losses] for seed in recall.seeds}
    assert lost == {
        "asthma": [],
        "fresh": [(6, "add")],
        "mice": [(8, "remove")],
        "status": [(9, "widen")],
        "side-effect": [(3, "add"), (6, "add")],
    }
    terms = {seed.id: [loss.term for loss in seed.losses] for seed in recall.seeds}
    assert terms["mice"] == ["mice.tw."]
    assert terms["side-effect"][0] == "asthma.tw,kf."


@pytest.mark.parametrize("seed", ["fresh", "side-effect", "hyphen"])
def test_the_terms_offered_do_recover_the_seed(shelved, seed):
    lines = STRATEGY.split("\n")
    for loss in check_strategy(shelved, STRATEGY, seeds=[seed]).recall.seeds[0].losses:
        lines[loss.line - 1] += f" or {loss.term}"
    assert seed in run_strategy(shelved, "\n".join(lines)).ids


@pytest.mark.parametrize(
    ("text", "beside"),
    [
        ("(asthma or wheeze).ti. and (heart or hip).ti.", "(heart or hip).ti."),
        ("asthma.ti.\n1 and heart.ti.", "heart.ti."),
        ("asthma.ti.\n(heart or hip).ti.\n1 and 2", ""),
    ],
)
def test_advice_names_the_part_of_a_line_that_its_term_goes_beside(index, text, beside):
    (loss,) = check_strategy(index, text, seeds=["fresh"]).recall.seeds[0].losses
    assert loss.beside == beside and beside in loss.message
    mended = (
        text.replace(beside, f"({beside} or {loss.term})") if beside else text.replace("\n1", f" or {loss.term}\n1")
    )
    assert "fresh" in run_strategy(index, mended).ids


def test_the_classifier_is_offered_for_a_trial_that_a_type_lost(index):
    (seed,) = check_strategy(index, "asthma[ti] AND randomized controlled trial[pt]", seeds=["fresh"]).recall.seeds
    assert [loss.term for loss in seed.losses] == ["likely trial[sb]"]


def test_of_whole_searches_that_are_ored_the_nearest_is_blamed(index):
    text = "heart.ti.\nhip.ti.\nasthma.ti.\nbudesonide.ti.\n1 and 2\n3 and 4\n5 or 6"
    (seed,) = check_strategy(index, text, seeds=["fresh"]).recall.seeds
    assert [loss.line for loss in seed.losses] == [4]

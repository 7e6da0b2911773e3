"""Strategies as the platforms export them, and the less usual forms of each syntax."""

from datetime import date

import pytest

from picodex.api.strategies import read_strategy, run_strategy
from picodex.strategy.notices import StrategyError
from picodex.strategy.tree import walk
from picodex.strategy.variations import variations
from tests.strategy import shelf

LINES = ["gout.tw.", "knee.tw.", "1 and 2"]
HEADER = "Search number,Query,Sort By,Filters,Search Details,Results,Time\n"
VARIED = " (Word variations have been searched)"
EVERY = {made.id for made in shelf.records()}


@pytest.mark.parametrize(
    ("pasted", "lines"),
    [
        (
            "Ovid MEDLINE(R) ALL <1946 to 2024>\n\n1\tgout.tw.\t9\n2\tknee.tw.\t8\n3\t1 and 2\t7\n\nhttps://example.org/?a=1&b",
            LINES,
        ),
        ("1 gout.tw.\n2 knee.tw.\n3 1 and 2\nLink: https://example.org/ovidweb.cgi?T=JS\n*********", LINES),
        (
            "#\tSearches\tResults\tType\tActions\n1\tgout.tw.\t9\tAdvanced\tDisplay Results More\n"
            "2\tknee.tw.\t8\tAdvanced\t\nDisplay Results\nMore\n3\t1 and 2\t7\tAdvanced",
            LINES,
        ),
        ("#\nSearches\nResults\n1\ngout.tw.\n900\n2\nknee.tw.\n800\n3\n1 and 2\n700\nExecute Searches in Ovid", LINES),
        ("1\tgout.tw.\t9\n2\tknee.tw.\t8\n3\t1 and 2\t7\n\ngout.tw.\nknee.tw.\n1 and 2", LINES),
        ('#,Searches,Results\n1,gout.tw.,"1,200"\n2,knee.tw.,8\n3,1 and 2,7\n', LINES),
        (
            HEADER + '4,#1 OR #2,Most Recent,"Humans, English",x,5,10:00:03\n'
            '2,"""big toe""[ti] OR type 2",,,"""a"",\nb","1,200",10:00:02\n1,gout[ti],,,x,9,10:00:01\n',
            ["gout[ti]", '"big toe"[ti] OR type 2', "#1 OR #2 Filters: Humans, English"],
        ),
        (HEADER.replace(",", ";") + "1;gout[ti];;;x;9;10:00:01", ["gout[ti]"]),
        (HEADER.replace(",", "\t") + '1\t"big toe"[ti]\t\tMale\tx\t9\t10:00:01', ['"big toe"[ti] Filters: Male']),
        ('Recent queries in pubmed\nSearch,Query,Items found,Time\n#1,"Search gout[ti]",9,10:00:01', ["gout[ti]"]),
        ('"gout[ti] AND (knee[ti] OR toe[ti])"', ["gout[ti] AND (knee[ti] OR toe[ti])"]),
        ('""big toe"[ti] OR gout[ti]"', ['"big toe"[ti] OR gout[ti]']),
        ('"gout[ti] OR ""big toe""[ti]"', ['gout[ti] OR " big toe" [ti]']),
        ('1. "(gout or toe).tw."', ["(gout or toe).tw."]),
        ('"big toe" OR "gouty knee"', ['"big toe" OR "gouty knee"']),
    ],
)
def test_exports(pasted, lines):
    assert [line.text for line in read_strategy(pasted).lines] == lines


def test_a_fault_in_a_table_names_its_line_and_row():
    with pytest.raises(StrategyError, match=r"line 7, .*row 3"):
        read_strategy(HEADER + "8,a[ti],,,x,1,\n7,(b[ti],,,x,1,\n")
    with pytest.raises(StrategyError, match=r"line 2, .*columns"):
        read_strategy("#,Searches,Results\n1,gout.ti,ab.,12\n")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("(inhaler):ti" + VARIED, "fresh"),
        ("(tumors):ab" + VARIED, "mice status"),
        ("(mouse OR child):ti,ab" + VARIED, "asthma mice"),
        ('("hips pains"):ab' + VARIED, "infarct"),
        ("(attacks NEAR/2 hearts):ti with Publication Year from 2011 to 2011, in Trials" + VARIED, "apart"),
        ("(inhaler):ti", ""),
        ("inhaler" + VARIED, "fresh"),
        (HEADER + '1,night,,"Exclude preprints, Free full text",x,5,10:00:00', "attack"),
        ('"heart attack*":ti', "attack"),
        ("(night, coronary):ti", "attack infarct"),
        ("MeSH descriptor: [Asthma] 1 tree(s) exploded", "asthma status mice"),
        (
            "night:ti with Cochrane Library publication date in The last year, in Cochrane Reviews, Trials",
            "attack",
        ),
        ("hip.tw.\npain.tw.\n1 adj3 2", "infarct"),
        ("hip.tw.\nknee.tw.\n1 or 2\npain.tw.\n3 adj4 4", "apart infarct"),
        ("hip.tw.\n1 adj pain", "infarct"),
        ("hip.tw.\n1.ti.", "split"),
        ("heart.mp.\nattack.mp.\n(1 adj7 2).ti.", "apart attack"),
        ("a.tw.\nb.tw.\n(type adj 2).ab.", "attack"),
        ("((heart and night) adj2 attack).ti.", "attack"),
        ("((heart and care) adj2 attack).ti.", ""),
        ("$thmaticus.ti.", "status"),
        ("night.ti.\n1 use medall", "attack"),
        ("heart.ti.\nfrom 1 keep 1-3, 7", "apart attack"),
        ("heart.ti.\nlimit 1 to full text\n1 not 2", "apart attack"),
        ("(night OR coronary OR Status Asthmaticus[mh])[ti]", "attack infarct status"),
        ("NOT heart[ti]", " ".join(sorted(EVERY - {"apart", "attack"}))),
        ("night[ti] AND free full text[sb] AND ffrft[Filter]", "attack"),
        ("pubstatusaheadofprint", "fresh"),
        ('asthma[ti] AND "last 2 years"[dp]', "fresh"),
        ("asthma[ti] AND y_1[Filter]", "fresh"),
        ("budesonide[ti] Filters: Systematic Review, Randomized Controlled Trial, in the last 900 years", "asthma"),
    ],
)
def test_less_usual_forms(shelved, text, found):
    assert run_strategy(shelved, text).ids == sorted(found.split())


def test_lines_joined_by_adj_feed_the_result():
    assert not read_strategy("gout.tw.\nknee.tw.\n1 adj3 2").notices


def test_lines_that_double_through_adj_are_refused_early():
    with pytest.raises(StrategyError, match="at most 20,000 terms"):
        read_strategy("\n".join(["a.tw.", *(f"{n} adj2 {n}" for n in range(1, 90))]))


def test_a_relative_date_counts_back_from_today():
    assert read_strategy('"last 3 years"[crdt]').lines[0].node.low == int(f"{date.today():%Y%m%d}") - 30_000


@pytest.mark.parametrize(
    "text", ["systematicreview[Filter]", '"systematic review"[filter]', "a[ti] Filters: Systematic Review"]
)
def test_the_systematic_review_filter_is_the_subset(text):
    assert "systematic scoping review" in [
        getattr(node, "text", "") for node in walk(read_strategy(text).lines[0].node)
    ]


def test_variations():
    assert {"study", "studies", "studied", "studying"} <= set(variations("studies"))
    assert {"run", "runs"} <= set(variations("running"))
    assert {"oedema", "edemas"} <= set(variations("edema"))
    assert "diagnosis" in variations("diagnoses")
    assert not {"liver", "painful"} & {*variations("live"), *variations("pain")}


@pytest.mark.parametrize(
    ("text", "platform"),
    [
        ("gout/exp OR toe", "Embase"),
        ("'big toe' OR 'gouty knee'", "Embase"),
        ("gout AND [2010-2020]/py", "Embase"),
        ("gout:ti,ab,de", "Embase"),
        ("TITLE(gout) OR ABS(gout)", "Scopus"),
        ("gout W/3 knee", "Scopus"),
        ("ALL=(gout)", "Web of Science"),
        ("ts=gout", "Web of Science"),
        ("gout (Topic) AND knee (Title)", "Web of Science"),
        ("(mh:gout) OR (ti:gota)", "LILACS"),
        ("SU='痛风'", "CNKI"),
        ("intitle:gout", "Google Scholar"),
        ("gout:TI AND CENTRAL:TARGET", "the Cochrane Register of Studies"),
        ("gout?/TI,AB", "Dialog"),
        ("title:(gout) OR abstract:(gout)", "Epistemonikos"),
        ("Any Field: gout", "APA PsycNet"),
        ("[Title: gout]", "the ACM Digital Library"),
        ('"Document Title":gout', "IEEE Xplore"),
        ("TI gout OR AB gout", "EBSCOhost"),
        ("gout* N3 knee", "EBSCOhost"),
        ("noft(gout)", "ProQuest"),
        ("ti,ab(gout NEAR/3 knee)", "ProQuest"),
        ("AREA[Condition]gout", "ClinicalTrials.gov"),
        ('TITLE_ABS:"big toe"', "Europe PMC"),
    ],
)
@pytest.mark.parametrize("syntax", [None, "ovid", "pubmed", "cochrane"])
def test_another_platform_is_refused_by_name(text, platform, syntax):
    with pytest.raises(StrategyError, match=platform):
        read_strategy(text, syntax)


@pytest.mark.parametrize(
    "text", ["(clinical N0 neck or AB blood group).tw.", "N1 OR N2 OR N3", "crohn's OR parkinson's"]
)
def test_words_that_look_like_another_platform_are_searched(text):
    assert read_strategy(text).lines[0].text == text


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("Database: Embase <1974 to 2024 May 01>\nSearch Strategy:\n-----", "Embase"),
        ("Embase <1974 to 2024 Week 03>", "Embase"),
        ("Database(s): Embase Classic+Embase 1947 to 2024 May 01", "Embase"),
        ("EMBASE (Ovid)", "EMBASE"),
        ("Embase", "Embase"),
        ("// Embase, run in May", "Embase"),
        ("APA PsycInfo <1806 to May Week 1 2024>", "PsycInfo"),
        ("Database: Ovid MEDLINE(R) ALL <1946 to 2024>, Embase <1974 to 2024>", "Embase"),
        ("Ovid MEDLINE(R) ALL <1946 to 2024>\nGlobal Health <1973 to 2024 Week 18>", "Global Health"),
        ("Database: Ovid MEDLINE(R) <1946 to 2024>, Invented Abstracts <1990 to 2024>", "Invented Abstracts"),
        ("Database: Invented Abstracts", "Invented Abstracts"),
        ("Database: Ovid MEDLINE(R) and Epub Ahead of Print, In-Process and Daily <1946 to May 01, 2024>", None),
        ("Database: EBM Reviews - Cochrane Central Register of Controlled Trials <April 2024>", None),
        ("Search Name: Eric's gout search", None),
    ],
)
@pytest.mark.parametrize("body", ["1 gout.tw.\n2 knee.tw.\n3 1 and 2", "gout.tw.\nknee.tw.\n1 and 2"])
def test_a_title_that_names_another_database_is_warned_of(title, named, body):
    strategy = read_strategy(f"{title}\n{body}")
    assert [line.text for line in strategy.lines] == LINES
    warned = [notice.message.split('"')[1] for notice in strategy.notices if notice.code == "other-database"]
    assert warned == ([named] if named else [])


@pytest.mark.parametrize("text", ["(embase or psycinfo).ab.", "1 embase.ab.\n2 cinahl.ab.\n3 1 or 2", "embase[tiab]"])
def test_a_database_may_be_searched_for(text):
    assert not read_strategy(text).notices

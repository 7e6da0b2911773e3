"""Strategies as people paste them, and those that must be refused."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picodex.api.strategies import check_strategy, read_strategy, run_strategy, translate_strategy
from picodex.errors import UsageError
from picodex.strategy.notices import StrategyError
from picodex.strategy.tree import Syntax
from tests.strategy.test_rules import RULES

OVID = ["exp Asthma/", '("heart attack" or type 2).tw.', "1 or 2"]
PUBMED = ["Asthma[mh]", '"heart attack"[tiab] OR type 2[tiab]', "#1 OR #2"]
COCHRANE = ["[mh Asthma]", '("heart attack"):ti,ab', "#1 or #2"]


def numbered(form, lines, between="\n"):
    return between.join(form.format(n=n, line=line) for n, line in enumerate(lines, 1))


@pytest.mark.parametrize("lines", [OVID, PUBMED, COCHRANE], ids=list(Syntax))
@pytest.mark.parametrize(
    "between", ["\n", "\r\n", "\r", "\n\n", "\n// a comment\n", "\n[Next concept]\n", "\n# A title\n"]
)
@pytest.mark.parametrize(
    "form",
    [
        "{line}",
        "  {line}  ",
        "{n} {line}",
        "{n}. {line}",
        "{n}.{line}",
        "{n}) {line}",
        "#{n} {line}",
        "# {n}. {line}",
        "{n}\xa0{line}",
        "{n} {line} (1234)",
        "{line} (1,234)",
        "#{n}\t{line}\t1234",
        "{n} {line} 1234",
        "{n}   {line}   1,234,567",
        "{n}\n{line}\n1234",
        "{n} {line} (n = 1,234)",
        "{n} {line} Results: 12",
        "{n}. {line} // why",
    ],
)
def test_layouts_read_alike(lines, between, form):
    strategy = read_strategy(numbered(form, lines, between))
    assert [(line.number, line.text) for line in strategy.lines] == list(enumerate(lines, 1))
    assert not strategy.notices


@pytest.mark.parametrize(
    ("pasted", "lines"),
    [
        ("1. (asthma or\nwheez*).tw.\n2. hip.tw.\n3. 1 or\n2", ["(asthma or wheez*).tw.", "hip.tw.", "1 or 2"]),
        ("1 (type\n3 diabetes).tw.\n2 hip.tw.", ["(type 3 diabetes).tw.", "hip.tw."]),
        ("1. exp Pulmonary Disease, Chronic\nObstructive/\n2. 1", ["exp Pulmonary Disease, Chronic Obstructive/", "1"]),
        ("1 a.mp. [mp=title,\nabstract] (12)\n2 b.tw.", ["a.mp. [mp=title, abstract]", "b.tw."]),
        ("(a[ti] OR b[ti])\nAND\n(c[ti])", ["(a[ti] OR b[ti]) AND (c[ti])"]),
        ("a[ti] OR heart\nattack[ti] OR c\n[ti]", ["a[ti] OR heart attack[ti] OR c [ti]"]),
        ("“heart attack”[ti] OR HAL‐C∗[ti]", ['"heart attack"[ti] OR HAL-C*[ti]']),
        (
            "\ufeffDatabase: Ovid MEDLINE(R) <1946 to 2020>\nSearch Strategy:\n-----\n1 a.tw.\n2 b.tw.",
            ["a.tw.", "b.tw."],
        ),
        ("MEDLINE (Ovid)\na.tw.\nb.tw.\n1 or 2", ["a.tw.", "b.tw.", "1 or 2"]),
        ("Search Name:\tx\nDate Run:\t01/02/2020\nID\tSearch\tHits\n#1\tasthma:ti\t12", ["asthma:ti"]),
        ("1. a.tw.\nThe intervention\n2. b.tw.", ["a.tw.", "b.tw."]),
        (
            "1. Population: people in pain\npain[tiab]\n2. Test: imaging\nscan[tiab]\n1 AND 2",
            ["pain[tiab]", "scan[tiab]", "1 AND 2"],
        ),
        (
            "#2 Search: #1 AND b[ti] Sort by: Most Recent\t5\t10:01:02\n#1 Search: a[ti]\t9\t10:00:00",
            ["a[ti]", "#1 AND b[ti]"],
        ),
        ("1exp Asthma/\n2b.tw.\n3 1 or 2", ["exp Asthma/", "b.tw.", "1 or 2"]),
        ("1. a.tw.\nb.tw.\n1 or 2", ["a.tw.", "b.tw.", "1 or 2"]),
        ("5 fluorouracil.tw.\n3D.tw.\n1 and (2)", ["5 fluorouracil.tw.", "3D.tw.", "1 and (2)"]),
        ("#1 covid 19\n#2 type 2\n#3 #1 AND #2", ["covid 19", "type 2", "#1 AND #2"]),
        ("a.tw.\nlimit 1 to humans\n2 or b.tw.", ["a.tw.", "limit 1 to humans", "2 or b.tw."]),
        ("a.tw.\nlimit 1 to yr=2015", ["a.tw.", "limit 1 to yr=2015"]),
        ("#1 a[ti] 12\n#2 b[ti]\n#3 c[ti] - 7\n#4 #1 OR #2", ["a[ti]", "b[ti]", "c[ti]", "#1 OR #2"]),
        ("#1 a:ti,ab\n#2 b:ti\n#3 #1 OR #2 1,234", ["a:ti,ab", "b:ti", "#1 OR #2"]),
        ("#1 a[ti]\n#2 #1 OR b[ti]\nLimits: Humans", ["a[ti]", "#1 OR b[ti] Limits: Humans"]),
        ("a[ti]\nFilters: Humans", ["a[ti] Filters: Humans"]),
        ("Population:\na.tw.\nIntervention:\nb.tw.\n1 and 2", ["a.tw.", "b.tw.", "1 and 2"]),
        ('"a // b"[ti]', ['"a // b"[ti]']),
    ],
)
def test_pasted(pasted, lines):
    assert [line.text for line in read_strategy(pasted).lines] == lines


def test_numbers_need_not_start_at_one(index):
    result = run_strategy(index, "22. heart.ti.\n23. night.ti.\n30. 22 not 23")
    assert [(line.number, line.count) for line in result.lines] == [(22, 2), (23, 1), (30, 1)]
    assert run_strategy(index, "22. heart.ti.\n23. night.ti.", line=22).ids == ["apart", "attack"]
    with pytest.raises(UsageError, match="no line 1;"):
        run_strategy(index, "22. heart.ti.\n23. night.ti.", line=1)


def test_a_skipped_title_is_reported():
    (notice,) = (n for n in read_strategy("1. a.tw.\n+ RCT filter terms").notices)
    assert "+ RCT filter terms" in notice.message


@pytest.mark.parametrize(
    ("text", "syntax"),
    [
        ("asthma/", "ovid"),
        ("Asthma/di [Diagnosis]", "ovid"),
        ("a adj3 b", "ovid"),
        ("a\nb\n1 or 2", "ovid"),
        ("child$", "ovid"),
        ("asthma[Title/Abstract]", "pubmed"),
        ('"Sepsis/blood"[Mesh]', "pubmed"),
        ("a OR b", "pubmed"),
        ("a NEAR/3 b", "cochrane"),
        ("[mh asthma [mj]]", "cochrane"),
        ("MeSH descriptor: [Language] explode all trees", "cochrane"),
    ],
)
def test_recognition(text, syntax):
    assert read_strategy(text).syntax == syntax


@pytest.mark.parametrize(
    ("syntax", "marked", "reason"),
    [
        ("ovid", "▶", "empty"),
        ("pubmed", "▶[tiab]", "a term is needed"),
        ("pubmed", "▶AND OR", "a term is needed"),
        ("pubmed", "a[ti] OR (▶NOT animals[mh])", "a term is needed"),
        ("ovid", "▶.tw.", "a term is needed"),
        ("ovid", "a.tw. or▶", "ends where a term"),
        ("ovid", "1. a.tw.\n2. ▶(b or c.tw.\n3. 1 or 2", "never closed"),
        ("ovid", "a or b▶).tw.", "closes no bracket"),
        ("pubmed", '▶"a[ti] OR "b"[ti]', "no partner"),
        ("ovid", "a.tw.\n1 or ▶2", "no line 2"),
        ("ovid", "a.tw.\n▶or/1-99999999", "no line 2"),
        ("ovid", "a.tw.\nb.tw.\n▶or/2-1", "earlier line to a later"),
        ("ovid", "a.tw.\nb.tw.\nor/1 ▶2", "cannot follow"),
        ("ovid", "a.tw.\nb.tw.\n1 or ▶2 1", "neither a line"),
        ("ovid", "a.tw.\nb.tw.\n▶1or 2", "neither a line"),
        ("ovid", "1. a.tw.\n2. b.tw.\n2. ▶c.tw.", "used twice"),
        ("ovid", "1. a.tw.\n▶b.tw.\n2. c.tw.", "has no number"),
        ("ovid", "a.tw. ▶b.tw.", "cannot follow"),
        ("ovid", "a▶.zz.", 'field "zz"'),
        ("ovid", "▶asthma.tiab.", "miswritten field"),
        ("ovid", "▶asthma,ti,ab.", "miswritten field"),
        ("ovid", "▶Asthma/drug therapy", "slash"),
        ("ovid", "exp Wounds ▶and Injuries/", "cannot follow"),
        ("ovid", "(▶cilazapril*or delapril).tw.", "runs into an operator"),
        ("ovid", "(▶a near/3 b).tw.", "operator that Ovid lacks"),
        ("ovid", "a ▶adj100 b", "1 to 99"),
        ("ovid", "(▶a not b) adj3 c", "proximity can join"),
        ("ovid", "a.tw. or b▶[tiab]", "PubMed's tag"),
        ("ovid", "Asthma/\n▶1.ti.", "only text words"),
        ("ovid", "Asthma/\nb.tw.\n2 adj3 ▶1", "only text words"),
        ("ovid", "a.tw.\nlimit 1 to ▶large print", "cannot apply"),
        ("ovid", 'a.tw.\nlimit 1 to ▶yr="2020 - 2010"', "ends before"),
        ("ovid", "a.tw.\n▶1 use oemezd", "other than MEDLINE"),
        ("ovid", "a.tw. and ▶not b.tw.", "operator where a term"),
        ("ovid", "(a or ▶or b).tw.", "operator where a term"),
        ("ovid", "(a ▶adj 3 b).tw.", "write adj3"),
        ("ovid", "Lung/ or ▶Head and Neck Neoplasms/", "put in quotes"),
        ("ovid", "▶sensitivity and specificity.sh.", "put in quotes"),
        ("ovid", "1. a.tw.\n2. b.tw.\n3. 1 or ▶2\nLimits: humans", "limit 5 to"),
        ("ovid", "S1 a.ti.\nS2 b.ti.\nS3 ▶S1 OR S2", "EBSCOhost"),
        ("pubmed", '▶(MH "Asthma+") OR TI asthma', "EBSCOhost"),
        ("pubmed", "▶TITLE-ABS-KEY(a AND b)", "Scopus"),
        ("pubmed", "▶TS=(a AND b)", "Web of Science"),
        ("cochrane", "'asthma▶'/exp OR b:ti", "Embase"),
        ("cochrane", "'heart attac▶k':ti,ab", "Embase"),
        ("pubmed", "a[ti] ▶ORwheeze[ti]", "runs into an operator"),
        ("cochrane", "(▶asthma*OR wheeze):ti", "runs into an operator"),
        ("cochrane", "(a ▶NEAR 3 b):ti", "write NEAR/3"),
        ("cochrane", "(a ▶NEAR3 b):ti", "not the Cochrane"),
        ("cochrane", "MeSH ▶descriptor Asthma", "explode all trees"),
        ("cochrane", "#1 a:ti\n#2 #1 ▶from 2010 to 2015", "an operator is needed"),
        ("pubmed", "#1 a[ti]\n#2 b[ti]\n#3 combine ▶#1 AND #2", "an operator is needed"),
        ("ovid", "a.tw.\nb.tw.\n▶1 to 2", "how Ovid names lines"),
        ("pubmed", "a▶[grant]", "no PubMed field"),
        ("pubmed", 'c[ti] AND ▶"a[ti] OR b[ti]"', "quote only a phrase"),
        ("pubmed", "a[ti] OR ▶b.tw.", "not PubMed's"),
        ("pubmed", '"a b"▶[tw:~2]', "proximity needs"),
        ("pubmed", '"a"▶[ti:~2]', "proximity needs"),
        ("pubmed", '▶"next 5 years"[dp]', "not a date"),
        ("pubmed", "a[ti] AND ▶large print[sb]", "cannot apply"),
        ("pubmed", "#1 a[ti]\n#2 ▶#3 OR #1", "no line 3"),
        ("cochrane", "▶ab*", "root of 3"),
        ("cochrane", "a:ti ▶in Trials OR b:ti", "cannot apply"),
    ],
)
def test_refusal_points_at_the_fault(syntax, marked, reason):
    before = marked.partition("▶")[0].split("\n")
    with pytest.raises(StrategyError, match=rf"^line \d+, column {len(before[-1]) + 1}\b") as refusal:
        read_strategy(marked.replace("▶", ""), syntax)
    assert reason in refusal.value.reason
    assert refusal.value.place.row == len(before)


@pytest.mark.parametrize("target", Syntax)
def test_what_looks_like_a_typo_is_taken_in_quotes_and_survives_translation(target):
    text = '("not for profit" or "ORange" or near3 or (type adj "2 diabetes") or (type adj 2)).ti.'
    assert read_strategy(translate_strategy(text, target, "ovid").text, target).lines


def test_a_refusal_gives_both_the_line_and_the_row():
    with pytest.raises(StrategyError, match=r"^line 2, column 4 \(row 3 of the text\)"):
        read_strategy("1. a.tw.\n\n2. (b.tw.")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a.tw.\n" * 2_001, "2,000 lines"),
        ("é" * 500_001, "1 MB"),
        ("(" * 101 + "a" + ")" * 101, "100 levels"),
        ("(" * 400_000, "100 levels"),
        ("a[ti]" + " OR a[ti] AND a[ti]" * 1_000, "100 levels"),
        ("a" + " adj a" * 1_000, "100 levels"),
    ],
    ids=lambda value: value[:12],
)
def test_limits_are_named(text, limit):
    with pytest.raises(StrategyError, match=limit):
        read_strategy(text)


@pytest.mark.parametrize(
    ("syntax", "opening", "closing"),
    [
        ("ovid", "heart or x and (", ").ti."),
        ("pubmed", "x[ti] AND y[ti] OR (", ")"),
        ("cochrane", "heart OR x AND y NOT z NEXT z NOT (", "):ti"),
    ],
)
def test_a_hundred_levels_of_brackets(shelved, syntax, opening, closing):
    text = opening * 100 + "heart" + closing * 100
    assert check_strategy(shelved, text, syntax, seeds=["mice"]).count == 2
    assert all(translate_strategy(text, target, syntax).text for target in Syntax)


def test_two_thousand_lines_that_each_use_the_last_two(index):
    lines = ["heart.ti.", "attack.ti.", *(f"{n - 1} {'and' if n % 2 else 'or'} {n - 2}" for n in range(3, 2_001))]
    review = check_strategy(index, "\n".join(lines), seeds=["mice"])
    assert {line.count for line in review.lines} == {2}
    assert review.recall.seeds[0].losses
    assert translate_strategy("\n".join(lines), "pubmed").text.count("\n") == 2_000


@pytest.mark.parametrize("word", ["adjunct*", "adj1*", "and*", "not?d"])
def test_a_line_may_start_with_a_truncated_word_that_begins_like_an_operator(word):
    assert [line.number for line in read_strategy(f"#1 {word}", "cochrane").lines] == [1]


def test_a_heading_of_wildcards_alone_is_refused():
    with pytest.raises(StrategyError, match="no name"):
        read_strategy("#;/dg", "ovid")


PIECES = st.sampled_from(
    [*"()[]{}\"'*$?#/.,:;-=~^|&\n\t 019β²٣\0", " or ", " AND ", " adj", ".tw.", "[mh]", "exp ", "limit 1 to "]
)


@settings(max_examples=400)
@given(st.sampled_from(RULES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), PIECES), max_size=3), st.data())
def test_a_damaged_strategy_is_run_or_refused_and_never_crashes(index, rule, edits, data):
    syntax, text, _ = rule
    for where, cut, piece in edits:
        at = int(where * len(text))
        text = text[:at] + piece + text[at + cut :]
    try:
        found = run_strategy(index, text, syntax).ids
        translation = translate_strategy(text, data.draw(st.sampled_from(Syntax)), syntax)
    except StrategyError as refusal:
        assert refusal.place.row <= text.count("\n") + 1
        return
    again = run_strategy(index, translation.text, translation.target).ids
    assert translation.changes or again == found


def test_published_strategies_are_read_and_their_translations_too(corpora):
    paths, read = sorted(corpora.glob("strategies/*-*.txt")), []
    for path in paths:
        try:
            read.append((read_strategy(text := path.read_text("utf-8")).syntax, text))
        except StrategyError:
            continue
    assert len(read) >= 0.85 * len(paths)
    for syntax, text in read[::6]:
        for target in set(Syntax) - {syntax}:
            translation = translate_strategy(text, target)
            assert len(read_strategy(translation.text, target).lines) == translation.text.count("\n")

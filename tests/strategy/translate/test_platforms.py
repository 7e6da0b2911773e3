"""Translations for the platforms that picodex writes but cannot read."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from picodex.api.strategies import read_strategy, suggest_strategy, translate_strategy
from picodex.errors import UsageError
from picodex.query.question import Question
from picodex.strategy.notices import StrategyError
from picodex.strategy.tree import TargetSyntax
from tests.strategy.terms import dropped_terms
from tests.strategy.test_generated import strategies

OTHERS = [target for target in TargetSyntax if not target.is_readable]

# Each source, then its translations for Embase.com, Ovid Embase, CINAHL, Scopus and Web of Science.
WORKED = {
    "(hip adj3 pain*).ti.": (
        "#1 (hip NEAR/3 pain*):ti",
        "1. (hip adj3 pain*).ti.",
        "S1 TI (hip N2 pain*)",
        "#1 TITLE(hip W/2 pain*)",
        "#1 TI=(hip NEAR/2 pain*)",
    ),
    "(hip adj (pain or ache)).ab.": (
        "#1 (hip NEXT/1 (pain OR ache)):ab",
        "1. (hip adj (pain or ache)).ab.",
        "S1 AB (hip W0 (pain OR ache))",
        "#1 ABS(hip PRE/0 (pain OR ache))",
        "#1 AB=(hip NEAR/0 (pain OR ache))",
    ),
    "(tumo?r or wom#n or big toe$).ti.": (
        "#1 (tumo$r OR wom?n OR 'big toe*'):ti",
        "1. (tumo?r or wom#n or big toe*).ti.",
        'S1 TI (tumo#r OR wom?n OR "big toe*")',
        '#1 TITLE(tumo*r OR wom?n OR "big toe*")',
        '#1 TI=(tumo$r OR wom?n OR "big toe*")',
    ),
    "(gout and knee).tw.": (
        "#1 gout:ti,ab AND knee:ti,ab",
        "1. gout.tw. and knee.tw.",
        "S1 (TI (gout) OR AB (gout)) AND (TI (knee) OR AB (knee))",
        "#1 TITLE-ABS(gout) AND TITLE-ABS(knee)",
        "#1 (TI=(gout) OR AB=(gout)) AND (TI=(knee) OR AB=(knee))",
    ),
    'gout.ti.\n1 not letter.pt.\nlimit 2 to (english language and yr="2010-2020")': (
        "#1 gout:ti\n#2 #1 NOT 'letter'/it\n#3 #2 AND [english]/lim AND [2010-2020]/py",
        '1. gout.ti.\n2. 1 not letter.pt.\n3. limit 2 to (english language and yr="2010 - 2020")',
        'S1 TI (gout)\nS2 S1 NOT PT "Letter"\nS3 S2 AND LA english AND PY 2010-2020',
        "#1 TITLE(gout)\n#2 DOCTYPE(le)\n#3 #1 AND NOT #2\n"
        "#4 LANGUAGE(english) AND (PUBYEAR > 2009 AND PUBYEAR < 2021)\n#5 #3 AND #4",
        "#1 TI=(gout)\n#2 DT=(Letter)\n#3 #1 NOT #2\n#4 LA=(english) AND PY=(2010-2020)\n#5 #3 AND #4",
    ),
    "gout.ti.\nlimit 1 to humans": (
        "#1 gout:ti\n#2 #1 AND [humans]/lim",
        "1. gout.ti.\n2. limit 1 to human",
        'S1 TI (gout)\nS2 S1 AND (MH "Human")',
        "#1 TITLE(gout)\n#2 #1",
        "#1 TI=(gout)\n#2 #1",
    ),
}


@pytest.mark.parametrize("source", WORKED)
def test_worked_examples(source):
    assert tuple(translate_strategy(source, target).text.strip() for target in OTHERS) == WORKED[source]


@pytest.mark.parametrize(
    ("source", "target", "written", "change"),
    [
        ("exp Diabetes Mellitus, Type 2/", "embase", "'type 2 diabetes mellitus'/exp", "Check the heading"),
        ("*Arthritis, Gouty/dt", "ovid-embase", "*gouty arthritis/", "Qualifiers were left off"),
        ('"Aged, 80 and over"/', "embase", "'aged, 80 and over'/de", "Emtree"),
        ("exp *Arthritis, Gouty/dt", "cinahl", '(MM "Arthritis, Gouty+/DT")', "CINAHL Subject Headings"),
        ("exp Asthma/", "scopus", '"status asthmaticus"', "became text words, with the synonyms of"),
        ("Knee Injuries/", "wos", '"knee injur*"', "became text words"),
        ("dt.fs.", "embase", "'drug therapy':lnk", "subheading"),
        ("tafenoquine[nm]", "embase", "'tafenoquine'/de", "Check the heading"),
        ("gout[population]", "ovid-embase", "gout.tw,kf.", "no longer search population"),
        ("(a1 adj2 b1 adj5 c1).ti.", "scopus", "TITLE(a1 W/4 b1 W/4 c1)", "cannot mix distances"),
        ("gout.ti. adj2 knee.ab.", "scopus", "TITLE-ABS(gout W/1 knee)", "different fields"),
        ("(tumo?r size).ti.", "wos", '"tumo*r size"', "finds more"),
        ("(mi* or near).ti.", "wos", 'TI=("mi" OR "near")', "finds less"),
        ("*mycin:ti", "cinahl", "TI (mycin)", "on the left"),
        ("crohn's disease.ti.", "embase", "'crohn s disease':ti", None),
        ("gout.ti.\nlimit 1 to humans", "scopus", "#2 #1\n", "left out"),
        ("gout.ti.\nlimit 1 to (female or letter)", "wos", "#2 #1\n", "all were left out"),
        ("gout.ti.\nlimit 1 to ed=20100101-20121231", "embase", "[01-01-2010]/sd NOT [01-01-2013]/sd", "added its"),
        ("(gouty knees):ti (Word variations have been searched)", "embase", "gout*:ti AND knee*:ti", "truncation"),
    ],
)
def test_each_change_is_listed(source, target, written, change):
    translation = translate_strategy(source, target)
    assert written in translation.text
    assert change in " ".join(map(str, translation.changes)) if change else not translation.changes


def test_a_heading_that_is_not_exploded_leaves_out_narrower_ones():
    assert "asthmaticus" not in translate_strategy("Asthma/", "scopus").text


def test_a_mere_mention_of_an_excluded_heading_excludes_nothing():
    text = translate_strategy("gout.ti.\nRabbits/ not Humans/\n1 not 2", "scopus").text
    assert re.search(r"#2 TITLE\(rabbits.*\) AND NOT TITLE-ABS-KEY\(humans", text)


@pytest.mark.parametrize("target", TargetSyntax)
def test_an_exclusion_never_grows_because_part_of_it_cannot_be_written(target):
    translation = translate_strategy("gout.ti.\nknee.ti.\nlimit 2 to (yr=2020 and full text)\n1 not 3", target)
    assert "not" not in translation.text.lower()
    assert {3} <= {line for change in translation.changes for line in change.lines}


def test_a_platform_s_limit_is_named_at_the_line_that_passes_it():
    lines = [f"({' or '.join(f'word{n}x{half}*' for n in range(130))}).ti." for half in "ab"]
    (note,) = translate_strategy("\n".join([*lines, "1 or 2"]), "pubmed").notes
    assert (note.lines, "256 wildcards" in note.message) == ((3,), True)
    assert "49 operators" in translate_strategy(lines[0], "wos").notes[0].message


def test_too_many_text_words_are_refused(monkeypatch):
    monkeypatch.setattr("picodex.strategy.translate.generic._MOST_TEXT_WORDS", 100)
    with pytest.raises(UsageError, match="line 2"):
        translate_strategy("gout.ti.\nexp Neoplasms/", "scopus")


def test_a_draft_for_another_platform(index):
    question = Question(population="asthma", intervention="budesonide")
    draft = suggest_strategy(index, question, "embase")
    assert (draft.syntax, draft.count) == ("embase", suggest_strategy(index, question).count)
    assert "#1 'asthma'/exp" in draft.text
    assert any(note.startswith('line 1: Check the heading "asthma"') for note in draft.notes)


def test_the_other_platforms_cannot_be_read():
    with pytest.raises(UsageError, match="cannot read the syntax 'scopus'"):
        read_strategy("gout", "scopus")


@settings(max_examples=40)
@given(strategies(), st.sampled_from(OTHERS))
def test_generated_strategies_keep_their_terms_brackets_and_references(strategy, target):
    syntax, text, _ = strategy
    translation = translate_strategy(text, target, syntax)
    assert not dropped_terms(read_strategy(text, syntax), translation)
    for number, line in enumerate(translation.text.splitlines(), 1):
        assert line.count("(") == line.count(")")
        assert all(int(earlier) < number for earlier in re.findall(r"[ (][#S](\d+)", line))


def test_the_judge_of_dropped_terms_notices_one():
    text = "(gout or tumo?r*).ti. or Asthma/"
    translation = translate_strategy(text, "cinahl")
    for word in ("gout", "tumo#r", "Asthma"):
        assert (
            len(dropped_terms(read_strategy(text), replace(translation, text=translation.text.replace(word, "x")))) == 1
        )


def test_published_strategies_keep_their_terms(corpora):
    for path in sorted(corpora.glob("strategies/*-*.txt"))[::25]:
        try:
            strategy = read_strategy(text := path.read_text("utf-8"))
        except StrategyError:
            continue
        for target in TargetSyntax:
            assert not dropped_terms(strategy, translate_strategy(text, target)), (path.name, target)

"""Each platform's rules, on records whose answer is known."""

import pytest

from picodex.api.strategies import run_strategy, translate_strategy
from picodex.strategy.tree import Syntax
from tests.strategy import shelf

UNINDEXED = "fresh side-effect attack apart split hyphen"
UNDATED = "fresh hyphen"
EVERY = " ".join(made.id for made in shelf.records())

OVID = {
    "Asthma/": "asthma mice",
    "ASTHMA/": "asthma mice",
    '"Asthma"/': "asthma mice",
    "exp Asthma/": "asthma status mice",
    "Asthma/ exp": "asthma status mice",
    "*Asthma/": "asthma",
    "exp *Asthma/ or *Magnesium/": "asthma status",
    "asthma.sh.": "asthma mice",
    "magnes*.sh.": "status",
    "Asthma/dt, di [Drug Therapy, Diagnosis]": "asthma mice",
    "Asthma/dt (drug therapy)": "asthma",
    "Asthma/ae": "",
    "exp Asthma/ae": "",
    "exp Asthma/po": "status",
    "*Asthma/di": "",
    "ae.fs.": "asthma",
    "adverse effects.xs.": "asthma status",
    "Lung/ra": "mice",
    "Lung/dg": "mice",
    "Bronchial Asthma/": "asthma mice",
    "Biomarkers/ and Biological Markers/": "foreign",
    "Allergic Airway Trouble/": "foreign",
    "Allergic Trouble/": "",
    "clinical trial.pt.": "status",
    "exp Clinical Trial/": "asthma status",
    "evaluation study.pt.": "mice",
    "asthma.ti.": "asthma fresh",
    "asth\u200bma.ti.": "asthma fresh",
    "asthma.ab": "side-effect",
    "asthma. ti. ab .": "asthma fresh side-effect",
    "asthma": "asthma fresh side-effect mice",
    "asthma.mp. [mp=title, abstract]": "asthma fresh side-effect mice",
    "luftnotsyndrom.mp. and poisoning.mp.": "status",
    "10000001.mp.": "asthma",
    "night shift.tw.": "",
    "shift.kf.": "attack split",
    "shift.kw.": "split",
    "shift work.kf.": "",
    "infarction.hw.": "infarct",
    "nowhere.af.": "hyphen",
    "nowhere.mp.": "",
    "Placeholder A$.au. and journal of invented trials.jn. and 51333-22-3.rn. and budesonide.nm.": "asthma",
    "inhaler.tw.": "",
    "asthma$.ti.": "asthma status fresh",
    "asthma*.ti.": "asthma status fresh",
    "asthma:.ti.": "asthma status fresh",
    "asthma$4.ti.": "asthma fresh",
    "asthma$5.ti.": "asthma status fresh",
    "wom#n.ab.": "fresh side-effect",
    "tumo#r.ab.": "status",
    "tumo?r.ab.": "status mice",
    "heart attack.tw.": "attack",
    "hip pain.tw.": "infarct",
    "(heart adj attack).tw.": "attack",
    "(attack adj heart).tw.": "",
    "(attack adj1 heart).tw.": "attack",
    "(heart adj2 attack).tw.": "attack",
    "(heart adj3 attack).tw.": "attack apart",
    "(hip adj99 pain).tw.": "apart infarct",
    "((hear$ or lung) adj3 (attack* at night or nothing)).ti.": "attack",
    "(pain adj3 left adj hip).ab.": "apart",
    "heart.mp. adj1 attack.ab.": "",
    "a.ab./freq=3": "side-effect",
    "anti inflammatory.ti. and anti-inflammatory beta-block*.ti. and β*.ti.": "hyphen",
    '"do not resuscitate".ab.': "hyphen",
    "type 2 diabetes.tw.": "attack",
    'hip.tw.\npain.tw.\n"2".ab.': "attack",
    "hip.tw.\npain.tw.\n(type adj 2).ab.": "attack",
    "(mg/kg or heart).ti.": "attack apart",
    "heart.ti. or hip.ti. and care.ti.": "split",
    "heart.ti.\nhip.ti.\nmice.ti.\nor/1-2": "attack apart split",
    "heart.ti.\nhip.ti.\nnight.ti.\nand/1,3": "attack",
    "heart.ti.\nnight.ti.\n1 not 2\nremove duplicates from 3": "apart",
    "asthma\nlimit 1 to humans": "asthma fresh side-effect",
    "asthma*\nlimit 1 to english language": "asthma fresh side-effect mice",
    "asthma*\nlimit 1 to (german or french)": "status fresh side-effect mice",
    'asthma*\nlimit 1 to yr="2016 -Current"': "fresh side-effect mice",
    "asthma*\nlimit 1 to yr=2005-2015": "asthma status fresh",
    'exp Asthma/\nlimit 1 to ED = "20050302-20160104"': "asthma mice",
    "exp Asthma/ and (2005* or 2006$).ed.": "status mice",
    "exp Asthma/\nlimit 1 to (humans and clinical trial/all)": "asthma status",
    'exp Asthma/\nlimit 1 to "all child (0 to 18 years)"': "asthma",
    "exp Asthma/\nlimit 1 to randomised controlled trial": "asthma",
    "asthma\nlimit 1 to animals\n1 not 2": "asthma fresh side-effect",
    "asthma.pop.": "asthma fresh",
    "lung diseases.population.": "asthma fresh",
    "ACE inhibitors.int. or inhal*.int.": "side-effect fresh",
    "mortality.out. and mortality.outcome.": "asthma",
    "likely trial.sb.": "asthma fresh",
    "likely trial 80.sb.": "asthma",
    "cochrane sensitive.sb.": "asthma fresh",
    "asthma\nlimit 1 to cochrane precise": "asthma",
}

PUBMED = {
    "heart[ti] OR hip[ti] AND care[ti]": "split",
    "heart[ti] | hip[ti] & care[ti]": "split",
    "heart[ti] night[ti]": "attack",
    "heart[ti] not night[ti]": "apart",
    "#1 heart[ti]\n#2 night[ti]\n#3 #1 NOT #2": "apart",
    "heart attack": "attack apart infarct",
    "heart attack[all]": "attack apart infarct",
    '"heart attack"': "attack",
    "heart attack*": "attack apart",
    "heart attack [TIAB]": "attack",
    "heart attack night": "attack",
    "shift[tiab]": "attack split",
    "infarction[tiab]": "",
    "infarction[tw]": "infarct",
    "poisoning[tw] AND clinical trial[Text Word]": "status",
    "luftnotsyndrom[tw]": "",
    "luftnotsyndrom[tt]": "status",
    "asthma[mh]": "asthma status mice",
    "asthma[mh:noexp]": "asthma mice",
    '"Bronchial Asthma"[MeSH Terms]': "asthma status mice",
    "asthma[majr]": "asthma",
    "asthma/drug therapy[mh]": "asthma",
    "asthma/ae[mh]": "status",
    '"Asthma/adverse effects"[mh:noexp]': "",
    "ae[sh]": "asthma status",
    "adverse effects[sh:noexp]": "asthma",
    "clinical trial[pt]": "asthma status",
    "clinical trial[pt:noexp]": "status",
    "Sensitivity and Specificity[mh] OR mice[mh]": "mice",
    "budesonide[nm] AND glucocorticoids[pa]": "asthma",
    "asthm*[ti]": "asthma status fresh",
    "rand*ed[tiab]": "asthma status",
    '"hear* atta*"[ti]': "attack",
    "cat*[tiab]": "fresh",
    "asthma$[ti]": "asthma fresh",
    "tumo?r[tiab]": "",
    '"attack heart"[ti:~0]': "attack",
    '"heart attack"[ti:~1]': "attack",
    '"heart attack"[ti:~2]': "attack apart",
    '"hip pain"[tiab:~50]': "apart infarct",
    '"hip pain left"[tiab:~1]': "",
    '"hip pain left"[tiab:~2]': "apart",
    '"attack heart*"[ti:~2]': "",
    "2015[dp]": f"asthma {UNDATED}",
    "2015/06/16:2018[dp]": f"side-effect {UNDATED}",
    "2019[dp]": f"mice {UNDATED}",
    "2020/02/01[dp]": f"mice {UNDATED}",
    '"2005/01/01"[Date - Publication] : "2010"[Date - Publication]': f"status attack {UNDATED}",
    "child[mh] AND 2015/07[crdt] AND 2015/06[edat] AND 2016[mhda]": "asthma",
    "child[mh] AND 2015/07[edat]": "",
    "asthma[tiab] NOT 2015[dp]": "fresh side-effect",
    "asthma[tiab] AND humans[mh]": "asthma",
    "asthma[tiab] AND humans[Filter]": "asthma fresh side-effect",
    "asthma*[tw] Filters: Humans, English, German, from 2005 - 2010": "status fresh",
    "asthma[tw] NOT medline[sb]": "fresh side-effect",
    "publisher[sb]": "fresh",
    "all[sb] NOT hasabstract": "foreign",
    "10000001": "asthma",
    "placeholder a[au] AND 10.1000/invented.1[doi] AND 10000001[pmid]": "asthma",
    "Therapy/Narrow[filter]": "asthma",
    "asthma[population] AND likely trial[sb]": "asthma fresh",
    "mortality[outcome] OR enalapril[intervention]": "asthma side-effect",
    "cochrane precise[sb]": "asthma",
}

COCHRANE = {
    "heart attack": "attack apart",
    '"heart attack"': "attack",
    "inhaler": "",
    "heart OR hip AND care": "attack apart split",
    "heart NOT night AND attack": "apart",
    "coronary OR heart NOT hip": "infarct attack",
    "heart NEXT attack*": "attack",
    "attack NEXT heart": "",
    "attack NEXT/2 heart": "apart",
    "heart NEAR/1 attack": "attack",
    "heart near/2 attack": "attack apart",
    "(two NEAR cataract):ab": "side-effect",
    "(two NEAR category):ab": "",
    "hip NEAR pain": "apart infarct",
    "[mh Asthma]": "asthma status mice",
    '[mh ^"Asthma"]': "asthma mice",
    "[mh asthma/DT,PO]": "asthma status",
    "[mh asthma [mj]]": "asthma",
    "[mh /AE]": "asthma",
    "MeSH descriptor: [Asthma] explode all trees": "asthma status mice",
    "MeSH descriptor: [Asthma] this term only and with qualifier(s): [drug therapy - DT, poisoning - PO]": "asthma",
    "ASTHMA*:ME": "asthma status mice",
    "asthma:ti": "asthma fresh",
    "(asthma):ti,ab,kw": "asthma fresh side-effect mice",
    "asthma:kw": "asthma mice",
    "*haler*:ti OR *ticus": "fresh status",
    "tum*r": "status mice",
    "tumo?r": "status mice",
    "#1 heart\n#2 mice\n#3 care\n#4 {OR #1-#2}": "attack apart mice",
    "#1 heart\n#2 mice\n#3 night\n#4 {AND #1,#3}": "attack",
    "asthma:ti,ab with Publication Year from 2016 to 2020, in Trials": "fresh side-effect",
    'asthma:population AND "likely trial":sb': "asthma fresh",
}

RULES = [
    (syntax, text, expected)
    for syntax, rules in zip(Syntax, (OVID, PUBMED, COCHRANE), strict=True)
    for text, expected in rules.items()
]


@pytest.mark.parametrize(("syntax", "text", "expected"), RULES, ids=[f"{s}: {text}" for s, text, _ in RULES])
def test_rule(shelved, syntax, text, expected):
    assert run_strategy(shelved, text, syntax).ids == sorted(expected.split())


@pytest.mark.parametrize("target", Syntax)
def test_a_translated_rule_finds_the_same_or_says_what_changed(index, target):
    kept = 0
    for syntax, text, expected in RULES:
        if text.startswith("all[sb]") or (
            target is Syntax.COCHRANE and text.endswith(("[dp]", "Publication]", "[sb]"))
        ):
            continue  # Nothing would be left.
        translation = translate_strategy(text, target, syntax)
        found = run_strategy(index, translation.text, target).ids
        assert translation.changes or found == sorted(expected.split()), (text, translation.text)
        kept += not translation.changes
    assert kept > len(RULES) / 2


def warnings(index, text, code, syntax=None, **options):
    return [str(notice) for notice in run_strategy(index, text, syntax, **options).notices if notice.code == code]


def test_a_limit_says_how_many_records_it_kept_for_want_of_its_field(shelved):
    assert warnings(shelved, "asthma.tw.\nlimit 1 to humans", "kept-unknown") == [
        "line 2, column 12: the limit keeps records that have no MeSH headings: 2 of this line's."
    ]


def test_headings_find_only_indexed_records_and_say_how_many_are_not(shelved):
    (warning,) = warnings(shelved, "Asthma/", "unindexed")
    assert warning.startswith(f"{len(UNINDEXED.split())} of {len(EVERY.split())} records have no MeSH headings")
    assert not warnings(shelved, "asthma.tw.", "unindexed")


@pytest.mark.parametrize(
    ("text", "kind", "given", "today"),
    [
        ("exp Biological Factors/", "heading", "Biological Markers", "Biomarkers"),
        ("Lung/dg", "qualifier", "radiography", "diagnostic imaging"),
        ("dg.fs.", "qualifier", "radiography", "diagnostic imaging"),
        ("evaluation study.pt.", "publication type", "Evaluation Studies", "Evaluation Study"),
    ],
)
def test_names_mapped_in_records_are_reported(shelved, text, kind, given, today):
    assert warnings(shelved, f"{text} or Asthma/", "mapped-in-records") == [
        f'In 1 of line 1\'s records, the {kind} "{given}" was taken as today\'s "{today}".'
    ]


def test_a_qualifier_given_by_its_name_alone_is_not_dropped(index):
    text = "MeSH descriptor: [Asthma] explode all trees and with qualifier(s): [drug therapy, Poisoning - PO]"
    assert run_strategy(index, text).ids == ["asthma", "status"]


def test_predicted_headings_show_their_gain(shelved):
    result = run_strategy(shelved, "exp Asthma/\n*Asthma/\n1 and Humans/", predicted=True)
    assert [(line.count, line.gained) for line in result.lines] == [(5, 2), (2, 1), (4, 2)]
    assert result.ids == ["asthma", "fresh", "side-effect", "status"]


def test_a_predicted_heading_never_excludes(shelved):
    assert "fresh" in run_strategy(shelved, "inhalers.tw. not Asthma/", predicted=True).ids


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("Bronchial Asthma/", "mapped-heading", 'today\'s "Asthma"'),
        ("Biological Markers/", "mapped-heading", 'today\'s "Biomarkers"'),
        ("exp Clinical Trials/", "mapped-heading", 'today\'s "Clinical Trials as Topic"'),
        ("Lung/ra", "mapped-qualifier", 'today\'s "diagnostic imaging"'),
        ("Lung/du", "retired-qualifier", "diagnostic use"),
        ("randomised controlled trial.pt.", "mapped-publication-type", '"Randomized Controlled Trial"'),
        ("Astma/", "unknown-heading", "Near ones: Asthma"),
        ("Asthma/drug theraphy[mh]", "unknown-qualifier", "Near ones: drug therapy"),
        ("randomized controled trial.pt.", "unknown-publication-type", "Near ones: Randomized Controlled Trial"),
        ("a.tw. or b.tw. and c.tw.", "mixed-operators", "column 16"),
        ("a.tw.\nb.tw.\nc.tw.\nd.tw.\n3 or 4", "orphan", "lines 1-2 do not feed the last line, 5"),
        ("a[ti] OR (Search tonsil*[ti])", "stray-word", "history"),
        ("a[ti] b[ti]", "missing-operator", "joined with AND"),
        ("1. a.tw.\n2. interleukin  6\n3. 1 or 2", "hit-count", '"6" was read as a hit count'),
        ("MeSH descriptor: [Lung] this term only with qualifiers: [surgary]", "unknown-qualifier", "surgery"),
        ("a:ti b:ti", "missing-operator", "joined with AND"),
        ("(hyperten-\nsion or x).tw.", "broken-word", "line 1, column 10"),
        ("cat*[tiab]", "short-stem", "4 characters"),
        ("random$[tiab]", "not-a-wildcard", 'searched as "random"'),
        ('"hip pain*"[tiab:~2]', "proximity-ignored", "plain phrase"),
        ("heart attack AND x[tiab]", "term-mapping", '"Myocardial Infarction"'),
        ("heart attack", "assumed-syntax", "PubMed"),
        ("cochrane sensitive.sb.", "filter", "Cochrane Handbook"),
    ],
)
def test_warning(index, text, code, said):
    assert [warning for warning in warnings(index, text, code) if said in warning]


def test_explosion_goes_by_tree_number_alone(tmp_path):
    from picodex.api.search import open_index

    # Retina is under Eye among the sense organs, and Eye is under Face among the body's regions.
    shelf.write(tmp_path / "index", [shelf.record(name, "Invented", mesh=name) for name in ("Eye", "Retina")])
    with open_index(tmp_path / "index") as index:
        assert run_strategy(index, "exp Face/").ids == ["Eye"]


def test_no_wildcard_is_capped(location):
    from picodex.api.search import open_index

    shelf.write(location, [shelf.record(f"r{n}", f"stem{n}x follows") for n in range(300)])
    with open_index(location) as index:
        result = run_strategy(index, "stem*.ti.\nstem* follow*.ti.\n(follows adj2 stem*).ti.")
    assert [line.count for line in result.lines] == [300] * 3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.api.strategies import translate_strategy
from picodex.strategy import dates


@pytest.mark.parametrize(
    ("source", "target", "written", "change"),
    [
        ("Asthma/", "pubmed", '#1 "Asthma"[mh:noexp]', None),
        ("Asthma[mh]", "ovid", "1. exp Asthma/", None),
        ("exp *Asthma/dt", "cochrane", '#1 [mh "Asthma"/DT [mj]]', None),
        ("asthma/ae[mh]", "ovid", "1. exp Asthma/ae, po, to", None),
        ("exp Asthma/ae", "pubmed", '#1 "Asthma/adverse effects"[mh]', "narrower qualifiers"),
        ("a[ti] OR b[ti] AND c[ti]", "cochrane", "#1 (a OR b):ti AND c:ti", None),
        ("a:ti OR b:ti AND c:ti", "pubmed", "#1 a[ti] OR (b[ti] AND c[ti])", None),
        ("(heart attack):ti", "ovid", "1. heart.ti. and attack.ti.", None),
        ("heart attack*.ti.", "cochrane", "#1 (heart NEXT attack*):ti", None),
        ("(hip adj3 pain).ti.", "pubmed", '#1 "hip pain"[ti:~2]', None),
        ('"hip pain"[tiab:~2]', "ovid", "1. (hip adj3 pain).tw,kf.", None),
        ("(hip adj3 pain*).ti.", "pubmed", "#1 hip[ti] AND pain*[ti]", "became AND"),
        ("(hip adj (pain* or ache)).ti.", "pubmed", '#1 "hip pain*"[ti] OR "hip ache"[ti]', None),
        ("asthma.tw.", "pubmed", "#1 asthma[tiab]", "also search words in keywords"),
        ("randomi#ed.ti.", "pubmed", "#1 randomi*ed[ti]", "finds more"),
        ("p?ediatric*.ti.", "pubmed", "#1 paediatric*[ti] OR pediatric*[ti]", "spellings"),
        ("flu*.ti.", "pubmed", "#1 flu[ti]", "finds less"),
        ("*mycin:ti", "ovid", "1. mycin.ti.", "on the left"),
        ("a[ti] AND 2015:2020[dp]", "ovid", '1. a.ti.\n2. limit 1 to yr="2015 - 2020"', "whole years"),
        ("a.ti.\nlimit 1 to humans", "pubmed", "#1 a[ti]\n#2 #1 AND humans[Filter]", None),
        ("a.ti.\n2015*.ed.\n1 and 2", "cochrane", "#1 a:ti\n#2 #1", "left out"),
        ("tafenoquine[nm]", "ovid", "1. tafenoquine.nm.", "words of its name"),
        ("asthma[population]", "cochrane", "#1 asthma:population", None),
    ],
)
def test_translation(source, target, written, change):
    translation = translate_strategy(source, target)
    assert translation.text == written + "\n"
    changes = " ".join(map(str, translation.changes))
    assert change in changes if change else not changes


DAYS = st.dates().filter(lambda day: 1000 <= day.year <= 3000).map(lambda day: int(day.strftime("%Y%m%d")))


@given(DAYS, DAYS, DAYS)
def test_truncated_dates_cover_exactly_their_range(one, other, day):
    low, high = sorted((one, other))
    spans = list(map(dates.span_of, dates.prefixes(low, high)))
    for tried in (day, low, high):
        assert any(first <= tried <= last for first, last in spans) == (low <= tried <= high)

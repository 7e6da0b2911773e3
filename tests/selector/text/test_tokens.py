from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.selector.text.negation import negated
from picodex.selector.text.tokens import LONGEST_SENTENCE, Tokeniser, word_key


def tokenise(text, title_end=0):
    return Tokeniser(["tumor", "~mab"]).tokenise(text, title_end)


def sentences(text, title_end=0):
    tokens = tokenise(text, title_end)
    return [text[tokens.starts[first] : tokens.ends[last - 1]] for first, last in pairwise(tokens.sentence_bounds)]


@given(st.text(), st.integers(0, 30))
def test_tokens_hold_every_visible_character_at_its_offset(text, title_end):
    tokens = tokenise(text, min(title_end, len(text)))
    assert [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)] == tokens.words
    assert "".join(tokens.words) == "".join(text.split())
    assert tokens.sentence_bounds[-1] == len(tokens)
    assert all(0 < last - first <= LONGEST_SENTENCE for first, last in pairwise(tokens.sentence_bounds))


def test_spellings_share_a_row_and_rare_words_take_their_ending():
    assert tokenise("Tumour tumor inventumab qz").rows.tolist() == [1, 1, 2, 0]
    assert [word_key(token) for token in ("412", "1,204", "0·05", "HbA1c")] == ["000", "0,000", "0.0", "hba1c"]


def test_sentences_end_at_stops_but_not_at_abbreviations_or_decimals():
    text = "A title\n\nPain fell (2.5 vs. 4.1) with S. aureus, e.g. MRSA. 12 died.\nRESULTS: None? pH rose"
    assert sentences(text, 7) == [
        "A title",
        "Pain fell (2.5 vs. 4.1) with S. aureus, e.g. MRSA.",
        "12 died.",
        "RESULTS: None?",
        "pH rose",
    ]


def test_a_text_with_no_stops_is_still_cut_into_sentences():
    assert len(sentences("word " * (3 * LONGEST_SENTENCE))) == 3


@pytest.mark.parametrize(
    ("text", "denied", "affirmed"),
    [
        ("Adults with gout and without dementia or stroke were given aspirin.", "dementia stroke", "gout aspirin"),
        ("Patients without diabetes who had angina", "diabetes", "angina"),
        ("Migraine with or without aura", "", "Migraine aura"),
        ("We enrolled adults with asthma; patients with epilepsy were excluded.", "epilepsy", "asthma"),
        ("Of 90 adults with asthma, those with epilepsy or gout were excluded.", "epilepsy gout", "asthma"),
        ("Exclusion criteria were pregnancy, gout and cancer. All had asthma.", "pregnancy gout cancer", "asthma"),
        ("Adults with asthma were excluded if they had gout.", "gout", "asthma"),
        ("We excluded people with gout. They had asthma.", "gout", "asthma"),
        ("Women with no history of stroke and non-diabetic men with angina", "stroke diabetic", "angina"),
        ("Non-small cell lung cancer and non-Hodgkin lymphoma", "", "cancer lymphoma"),
        ("Of 300 patients with asthma, 20 were excluded and 280 were randomised.", "", "asthma"),
        ("After excluding 12 ineligible people, we randomised 200 patients with angina.", "", "angina"),
        ("We studied dementia-free older adults with gout.", "dementia", "gout"),
        ("Patients with epilepsy and those with dementia were excluded.", "epilepsy dementia", ""),
        ("Adults with gout who had never had a stroke", "stroke", "gout"),
        ("Adults with obesity but not diabetes", "diabetes", "obesity"),
        ("Adults with gout not known to have diabetes", "diabetes", "gout"),
        ("All had gout. Epilepsy was an exclusion criterion.", "Epilepsy", "gout"),
        ("Adults with gout without stroke (of any kind) or dementia", "stroke dementia", "gout"),
        ("Disease-free survival in melanoma", "", "survival melanoma"),
        ("Nitric oxide (NO) therapy of pneumonia and inhaled NO against sepsis", "", "pneumonia sepsis"),
    ],
)
def test_negation_reaches_what_is_denied_and_no_further(text, denied, affirmed):
    tokens = tokenise(text)
    found = {word for word, flag in zip(tokens.words, negated(text, tokens), strict=True) if flag}
    assert found >= set(denied.split())
    assert not found & set(affirmed.split())

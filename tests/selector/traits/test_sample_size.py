"""Each rule for the number randomised, in invented sentences, with the tagger's beliefs written into them."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from picodex.selector.settings import WORD_CLASSES
from picodex.selector.traits.sample_size import find_sample_size

MARK = re.compile(r"\{([tic])(\d\d)\}")
CLASSES = {"t": ("randomised", "enrolled", "sample_size"), "i": ("tested_size",), "c": ("comparator_size",)}


@pytest.fixture
def size(annotator):
    def size(marked):
        """In "{t90}120" the tagger is 90% sure of a total. "i" and "c" mark the sizes of the two arms."""
        (document,) = annotator.reader.read_all([MARK.sub("", marked)], [0])
        beliefs = np.zeros((len(document.tokens), len(WORD_CLASSES)), np.float32)
        for mark in MARK.finditer(marked):
            token = document.tokens.starts.searchsorted(len(MARK.sub("", marked[: mark.start()])))
            beliefs[token, [WORD_CLASSES.index(name) for name in CLASSES[mark[1]]]] = int(mark[2]) / 100
        arms = [SimpleNamespace(size=None)] * 2
        fact = find_sample_size(SimpleNamespace(document=document, beliefs=beliefs, arms=arms))
        return fact and int(fact.value)

    return size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Responders (n = 64) were randomised to aspirin or placebo.", 64),
        ("Responders were randomly assigned (N = 64) to aspirin or placebo.", 64),
        ("Of the 64 patients randomised, most were women.", 64),
        ("Among 64 randomised patients, most were women.", 64),
        ("Of the 64 patients who underwent randomisation, most were women.", 64),
        ("Later, 64 gave their consent and were randomised.", 64),
        ("Most were ineligible, with 64 being enrolled and randomly assigned.", 64),
        ("All had a run-in, of whom 64 were assigned to one of three diets.", 64),
        ("We randomly allocated 30 to aspirin and 34 to placebo.", 64),
        ("Thirty women were randomised to aspirin and thirty-four to placebo.", 64),
        ("Thirty women were randomised to aspirin while 34 were allocated to placebo.", 64),
        ("Men (n = 30) and women (n = 34) were randomised to aspirin or placebo.", 150),
        ("Those seen before March 2019 were randomised to aspirin or placebo.", 150),
        ("Those with a score >/= 20 were randomised to aspirin or placebo.", 150),
        ("They followed a 12 week diet and were randomised to aspirin or placebo.", 150),
        ("This is one of six randomised, blinded studies.", 150),
        ("Then 75 patients were randomised to each diet.", 150),
    ],
)
def test_only_the_number_said_to_be_randomised_outranks_the_taggers(size, text, expected):
    assert size(f"We enrolled {{t95}}150 adults. {text}") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We studied {t90}30 men with gout and {t30}26 women.", 56),
        ("In all, {t90}30 men were recruited to the diet group and {c50}26 to the control group.", 56),
        ("We studied {t90}30 patients and {t30}26 carers.", None),
        ("We studied {t90}12 doctors and {t30}260 patients.", None),
        ("In all, {t90}30 men were enrolled and {t30}26 men lost weight.", 30),
        ("We studied {t90}30 men and {t30}26 men completed the diet.", 30),
        ("We studied {t90}30 men and {t30}26 men started the diet.", 30),
        ("We studied {t90}30 men (half on a diet and {c50}15 men as controls).", 30),
        ("We studied {t90}30 grade I and {t30}2 patients.", 30),
    ],
)
def test_one_of_two_counts_is_not_the_total(size, text, expected):
    assert size(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We planned to enrol {t90}200 men.", None),
        ("The target sample size was {t90}200. In the end 140 men were enrolled.", 140),
        ("In all, {t90}200 men were needed.", None),
        ("In all, {t90}200 men were screened and enrolled.", 200),
        ("We studied {t90}20 men in each group.", None),
        ("We studied {t90}20 rural schools.", None),
        ("Pain fell in 12/{t90}20 men.", None),
        ("Of {t90}200 eligible men, most declined.", None),
        ("We studied {t20}80 men.", None),
        ("We studied {t80}80 men. Then {t70}60 men took the diet.", None),
        ("We studied {t80}80 men. Then {t70}60 men completed the diet.", 80),
        ("We studied {t95}80 men. Then {t70}60 men took the diet.", 80),
    ],
)
def test_a_number_in_doubt_is_left_out(size, text, expected):
    assert size(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They took aspirin (n = {i90}30) or placebo (n = {c90}34).", 64),
        ("They took aspirin (n = {t70}{i90}30) or placebo (n = {c90}34).", 64),
        ("The {i50}64 men took aspirin (n = {i90}30) or placebo (n = {c90}34).", 64),
        ("They took aspirin (n = {i90}30), naproxen (n = {i90}31) or placebo (n = {c90}34).", 95),
        ("There were {i90}30 men in each group.", 60),
        ("There were three groups. Some took aspirin (n = {i90}30) and others placebo (n = {c90}34).", None),
        ("We studied {t70}50 men. They took aspirin (n = {i90}30) or placebo (n = {c90}34).", None),
        ("Pain fell in 12 (40%) of {i90}30 on aspirin and 9 (26%) of {c90}34 on placebo.", None),
        ("Pain fell in most of the {i90}30 on aspirin and in 9 of {c90}34 on placebo.", None),
    ],
)
def test_the_arms_are_added_up_only_if_all_are_given_in_full(size, text, expected):
    assert size(text) == expected

"""Examples as the tagger learns from them: passages with a target and a weight for every class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from picodex.records import Heading
from picodex.selector.settings import SENTENCE_CLASSES, STUDY_LABELS, WORD_CLASSES
from picodex.selector.tagger.heads import Logits
from picodex.selector.text.numbers import numbers_among
from picodex.selector.text.passages import Document, Passage, Reader
from picodex.selector.text.tokens import CONTENT, Floats, Tokens
from picodex.selector.text.wordlists import DESIGN_PARTS, DESIGNS, ETHNICITIES, PEOPLES, RACES
from picodex.selector.training.examples import Example
from picodex.selector.training.trial_labels import ROLE_WEIGHT, SIZE_WEIGHT
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.semantic_types import CONDITION, DEVICE, PROCEDURE, has_type

# A sentence's or a study's label is one decision among hundreds for words, and would otherwise be drowned.
_SENTENCE_WEIGHT, _STUDY_WEIGHT = 5.0, 25.0
_NAMED_DESIGN = re.compile(
    r"\b(case\W{1,3}control|cross\W{1,3}sectional|case series|(double|single)\W{1,3}blind(ed)?|open\W{1,3}label"
    r"|(cohort|observational|longitudinal|retrospective|prospective)(?=\W+(\w+\W+){0,2}(study|trial|analysis|design))"
    r"|(non\W{0,3})?randomi[sz]ed(?!\W+(\w+\W+){0,2}(trials|studies))|meta\W{0,3}analysis|systematic review)\b",
    re.I,
)
_DESIGN_WORD = (
    r"randomi[sz]ed|prospective|retrospective|cross\Wsectional|cohort|case\Wcontrol|observational|longitudinal"
    r"|double\Wblind|open\Wlabel|cross\W?over|multi\W?cent(?:er|re)|population\Wbased|descriptive|systematic"
)
_MODIFIER = r"(?:(?!(?:is|are|be|of|the|that|for|with|to|large|previous|recent)\b)[\w,/-]+\s)"
_STATED_DESIGN = re.compile(
    rf"(?:^|\b(?:an?|this|the present|our|design)\s|[:.]\s){_MODIFIER}{{0,4}}(?:{_DESIGN_WORD})\S*\s{_MODIFIER}{{0,8}}?"
    r"(?:study|trial|design|review|analysis|survey)\b(?![^.]{0,40}\b(?:needed|warranted|required)\b)"
    r"|\b(?:literature|chart) review\b|\ba review of the literature",
    re.I | re.M,
)
_ETHNICITY = f"(?:{'|'.join(sorted(ETHNICITIES))})"
_NAMED_RACE = re.compile(
    rf"\b(?:{'|'.join(sorted(PEOPLES))}|african\WAmericans?)\b|\b{_ETHNICITY}(?:\WAmerican)?"
    rf"(?=(?:(?:,| and| or|, and) {_ETHNICITY})*"
    r"(?: (?!of|in|and|on|for|medic|herb|version|matter|cell|blood)[\w-]+){0,2} "
    r"(?:wom[ae]n|m[ae]n|patients|subjects|children|adults|participants|volunteers|populations?|survivors|(?:fe)?males?)\b)",
    re.I,
)
_LISTED_RACE_WEIGHT = 4.0  # Such words are so rare that they would otherwise never be learnt.
_REPEAT_WEIGHT = 0.15
_TREATING = {"therapeutic use", "administration & dosage"}
_UNITS = frozenset("% mg g kg ml mcg min minutes h hours day days week weeks month months year years percent -".split())
_RIVALS = {"tested_arm": "comparator_arm", "comparator_arm": "tested_arm"}
_WEIGHTS = {
    **dict.fromkeys(("key_population", "key_intervention", "key_outcome", *_RIVALS), ROLE_WEIGHT),
    **dict.fromkeys(("tested_size", "comparator_size", "randomised", "race", "sex", "age"), SIZE_WEIGHT),
    **dict.fromkeys(("population", "intervention", "outcome", "strict_intervention"), 1.5),
}
CLASS_WEIGHTS = np.array([_WEIGHTS.get(name, 1) for name in WORD_CLASSES], np.float32)  # Of a teacher's beliefs.


@dataclass(frozen=True, slots=True)
class TrainingInstance:
    """`words`, `sentences` and `study` each stack the targets on their weights."""

    example: Example
    passage: Passage
    words: NDArray[np.float16]
    sentences: NDArray[np.float16]
    study: NDArray[np.float16]


def training_instances(example: Example, reader: Reader, vocabulary: Vocabulary) -> Iterator[TrainingInstance]:
    document = reader.read(example.text, example.title_end)
    tokens = document.tokens
    if not len(tokens):
        return
    words = np.stack(example.words.by_token(tokens, WORD_CLASSES))
    _excuse_repeats(tokens, words)
    _teach_named(document, example, vocabulary, words)
    _teach_numbers(tokens, example, words)
    if example.corpus:
        _teach_races(document, words)
    if example.corpus and words[1, :, 0].any():
        _teach_design_words(document, words)
    _teach_headings(document, example.headings, vocabulary, words)
    targets, weights = example.sentences.by_token(tokens, SENTENCE_CLASSES)
    firsts, lengths = tokens.sentence_bounds[:-1], np.diff(tokens.sentence_bounds)[:, None]
    total = np.add.reduceat(weights, firsts)
    sentences = np.stack([np.add.reduceat(targets * weights, firsts) / total.clip(1e-6), total / lengths])
    if example.corpus and (example.study or example.headings):
        _teach_design_sentences(document, sentences)
    study = np.array([[(example.study.get(label, 0), label in example.study) for label in STUDY_LABELS]])
    study, word, sentence = study.transpose(2, 0, 1), 0, 0
    for passage in document.passages:
        own_words = words[:, word : (word := word + len(passage.rows))]
        own_sentences = sentences[:, sentence : (sentence := sentence + len(passage.sentence_lengths))]
        compact = replace(passage, features=passage.features.astype(np.float16))
        yield TrainingInstance(
            example, compact, *(part.astype(np.float16) for part in (own_words, own_sentences, study))
        )
        study = np.zeros_like(study)


def _excuse_repeats(tokens: Tokens, words: Floats) -> None:
    """People mark a keyword once, so its other uses in the text are hardly negatives."""
    for column in map(WORD_CLASSES.index, ("sex", "age", "race", "condition")):
        marked = words[0, :, column] > 0
        repeated = np.isin(tokens.stems, tokens.stems[marked]) & ~marked & (tokens.shapes[:, CONTENT] > 0)
        words[1, repeated, column] *= _REPEAT_WEIGHT


def _teach_design_sentences(document: Document, sentences: Floats) -> None:
    """Under 200 sentences have this label from people, so a pattern gives weak ones to many more."""
    tokens = document.tokens
    stated = tokens.coverage([found.span() for found in _STATED_DESIGN.finditer(document.text)])
    column = SENTENCE_CLASSES.index("study_design")
    sentences[0, :, column] = np.logical_or.reduceat(stated, tokens.sentence_bounds[:-1])
    sentences[1, :, column] = 0.5


def _teach_named(document: Document, example: Example, vocabulary: Vocabulary, words: Floats) -> None:
    """A mention inside the other arm's name, as in "no aspirin", stays with that arm."""
    for label, given in example.named.items():
        concepts, column = set(map(vocabulary.current, given)), WORD_CLASSES.index(label)
        rival = words[0, :, WORD_CLASSES.index(_RIVALS[label])] if label in _RIVALS else np.zeros(words.shape[1])
        for mention, first, last in zip(
            document.mentions, document.mention_firsts, document.mention_lasts, strict=True
        ):
            if mention.concept in concepts and not rival[first:last].any():
                words[0, first:last, column] = 1


def _teach_numbers(tokens: Tokens, example: Example, words: Floats) -> None:
    for number in numbers_among(tokens, tokens.numeric) if example.numbers else ():
        is_count = _UNITS.isdisjoint(word.lower() for word in tokens.words[number.last : number.last + 1])
        for label, values in example.numbers.items():
            if is_count and number.value in values:
                words[0, number.first : number.last, WORD_CLASSES.index(label)] = 1


def _teach_races(document: Document, words: Floats) -> None:
    """Few texts have race labels from people, so a pattern gives weak ones to the rest."""
    listed, column = document.tokens.listed(RACES), WORD_CLASSES.index("race")
    if words[1, :, column].any():
        words[1, listed, column] *= 2
    elif listed.any():
        named = document.tokens.coverage([found.span() for found in _NAMED_RACE.finditer(document.text)])
        words[0, :, column] = np.maximum(0.9 * named, 0.6 * listed * words[0, :, 0])
        words[1, :, column] = np.where(named, _LISTED_RACE_WEIGHT, 0.5)
    else:
        words[1, :, column] = 0.1


def _teach_design_words(document: Document, words: Floats) -> None:
    """People marked designs in two specialties' trials alone, so a pattern adds weak labels, other designs too."""
    tokens, column = document.tokens, WORD_CLASSES.index("study_design")
    named = tokens.coverage([found.span() for found in _NAMED_DESIGN.finditer(document.text)])
    doubtful = (tokens.listed(DESIGNS) | tokens.listed(DESIGN_PARTS)) & ~named
    words[0, :, column] = named
    words[1, :, column] = 0.1 * ~doubtful * tokens.shapes[:, CONTENT]


def _teach_headings(document: Document, headings: Sequence[Heading], vocabulary: Vocabulary, words: Floats) -> None:
    """Whether NLM indexed a mention's concept: this tells the subject of a report from its background."""
    if not headings:
        return
    indexed = {vocabulary.current(heading.id): heading for heading in headings}
    columns = slice(WORD_CLASSES.index("indexed_condition"), WORD_CLASSES.index("indexed_topic") + 1)
    for mention, first, last in zip(document.mentions, document.mention_firsts, document.mention_lasts, strict=True):
        if not mention.nested and mention.concept.startswith("D"):
            words[1, first:last, columns] = 0.6
            if heading := indexed.get(mention.concept):
                value = 1.0 if heading.major else 0.6
                is_condition = has_type(vocabulary, mention.concept, CONDITION)
                is_given = any(qualifier.name in _TREATING for qualifier in heading.qualifiers)
                treats = is_given or has_type(vocabulary, mention.concept, PROCEDURE + DEVICE)
                words[0, first:last, columns] = (value * is_condition, treats, value)


def stacked(parts: Sequence[NDArray[np.float16]], device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate(parts, 1)).to(device).float()


def loss(logits: Logits, batch: Sequence[TrainingInstance]) -> Tensor:
    def level(found: Tensor, parts: list[NDArray[np.float16]]) -> Tensor:
        targets, weights = stacked(parts, found.device)
        return binary_cross_entropy_with_logits(found.float(), targets, weights, reduction="sum")

    return (
        level(logits.words, [instance.words for instance in batch])
        + level(logits.sentences, [instance.sentences for instance in batch]) * _SENTENCE_WEIGHT
        + level(logits.studies, [instance.study for instance in batch]) * _STUDY_WEIGHT
    )

"""Checks of a strategy's text words against the words that records use: typos, spellings and truncation."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from picodex.engine.fields import Text
from picodex.engine.plan import Wildcard
from picodex.engine.tokens import fits
from picodex.strategy.advice.lexicon import Lexicon
from picodex.strategy.notices import Notice, Place, Topic
from picodex.strategy.tree import Strategy, Words, typed, walk
from picodex.strategy.wildcards import first_letters, has_wildcard, pattern_words
from picodex.text import american, stem, words
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Vocabulary

_MOST_WORDS = 3_000
_SHORTEST_CHECKED, _LONG_WORD = 5, 8
_MOST_LOOKED_UP = 12  # Each search of the vocabulary for a near spelling reads much of it.
_LONGEST_RISKY_ROOT = 5
_LEAST_KINSHIP = 0.45
_STRAY_SHARE = 0.2
_ENDINGS = re.compile(
    r"(?:e?s|e?d|e|y|i|a|o|um|us|ing|ly|al|ic|ie|ia|ity|ive|ion|ation|ment|er|or|ist|ism|ize|ise|iz|is|ous|ful|ness|"
    r"able|ance|ence|ant|ent|ary|ar|at|hood|ren|less|\d+)*"
)


def findings(strategy: Strategy, lexicon: Lexicon, vocabulary: Vocabulary, space: ConceptSpace) -> list[Notice]:
    said: dict[str, Place] = {}
    alone: dict[str, Place] = {}
    for line in strategy.lines:
        for node in walk(line.node, typed):
            if isinstance(node, Words) and node.fields & {Text.TITLE, Text.ABSTRACT}:
                for word in (parts := pattern_words(node.text)):
                    said.setdefault(word, node.at)
                if len(parts) == 1:
                    alone.setdefault(parts[0], node.at)
    said, alone = (dict(islice(found.items(), _MOST_WORDS)) for found in (said, alone))
    return [*_typos(said, lexicon, vocabulary), *_spellings(said, lexicon), *_truncations(alone, lexicon, space)]


def _is_sought(word: str, said: dict[str, Place]) -> bool:
    return word in said or any(fits(Wildcard(other), word) for other in said if has_wildcard(other))


def _typos(said: dict[str, Place], lexicon: Lexicon, vocabulary: Vocabulary) -> Iterator[Notice]:
    """A word that hardly any record has, one or two keystrokes from a known one that the strategy lacks."""
    checked = [word for word in said if re.fullmatch(rf"[a-z]{{{_SHORTEST_CHECKED},40}}\*?", word)]
    looked_up = 0
    for word, count in lexicon.counts(checked).items():
        root, truncated = word.rstrip("*"), word.endswith("*")
        if (
            count > 2 * (len(root) >= _LONG_WORD)
            or vocabulary.lookup(root)
            or (truncated and vocabulary.complete(root, 1))
        ):
            continue
        known = Counter[str]()
        for other, records in lexicon.fitting(f"{root[:2]}*").items():
            known[other[: len(root)] if truncated else other] += records
        near = [other for other in _near(root, list(known)) if known[other] > 10 * count + 2]
        if not near and not count and not truncated and (looked_up := looked_up + 1) <= _MOST_LOOKED_UP:
            near = _near(root, [w for _, term in vocabulary.near(root, 3) for w in words(term)])
        # Short brand names are one keystroke from all sorts of words.
        near = [other for other in near if len(root) >= _LONG_WORD or truncated or vocabulary.lookup(other)]
        if near and not any(_is_sought(other, said) or f"{other}*" in said for other in near):
            meant = max(near, key=known.__getitem__) + "*" * truncated
            message = f'"{word}" is in {count or "no"} record{"s" * (count != 1)}; did you mean "{meant}"?'
            yield Notice("misspelling", Topic.SYNTAX, message, said[word])


def _near(root: str, known: list[str]) -> list[str]:
    found = process.extract(root, known, scorer=OSA.distance, score_cutoff=1 + (len(root) > 10), limit=5)
    return [other for other, _, _ in found if stem(other) != stem(root) and american(other) != american(root)]


def _spellings(said: dict[str, Place], lexicon: Lexicon) -> Iterator[Notice]:
    # A truncated word is judged by its commonest form.
    forms = {word: word for word in said if word.isalpha() and 3 < len(word) < 40}
    for word in said:
        if re.fullmatch(r"[a-z]{4,40}\*", word):
            forms |= {form: word for form, _ in lexicon.fitting(word).most_common(1)}
    for form, others in lexicon.respelt(forms).items():
        counts = lexicon.counts([form, *others]) if others else {}
        # A form that is a hundred times rarer is some author's typo.
        if missed := [other for other in others if 100 * counts[other] > counts[form] and not _is_sought(other, said)]:
            message = f'"{forms[form]}" misses the spelling "{missed[0]}". Records with it: {counts[missed[0]]:,}.'
            yield Notice("spelling-variant", Topic.WORDS, message, said[forms[form]])


def strays(pattern: str, lexicon: Lexicon, space: ConceptSpace) -> list[str]:
    """The words that a short truncated root catches, if many are neither its inflections nor like them in meaning."""
    root = first_letters(pattern)
    if pattern != f"{root}*" or not 0 < len(root) <= _LONGEST_RISKY_ROOT:
        return []
    counts = dict(lexicon.fitting(pattern).most_common(40))
    if len(counts) < 2:
        return []
    endings = {word: word[len(root) :].removeprefix(root[-1])[:16] for word in counts}  # recur, recurred
    family = [word for word in counts if _ENDINGS.fullmatch(endings[word])] or list(counts)[:1]
    vectors = space.encode(list(counts))
    kinship = (vectors @ space.encode(family[:5]).T).max(axis=1)
    apart = [word for word, alike in zip(counts, kinship, strict=True) if word not in family and alike < _LEAST_KINSHIP]
    return apart if sum(map(counts.__getitem__, apart)) >= _STRAY_SHARE * sum(counts.values()) else []


def _truncations(alone: dict[str, Place], lexicon: Lexicon, space: ConceptSpace) -> Iterator[Notice]:
    for word, at in alone.items():
        if apart := strays(word, lexicon, space):
            counts = lexicon.fitting(word)
            shown = ", ".join(f"{other} ({counts[other]:,})" for other in apart[:4])
            message = f'"{word}" catches words that may be unrelated: {shown}.'
            yield Notice("loose-truncation", Topic.WORDS, message, at)

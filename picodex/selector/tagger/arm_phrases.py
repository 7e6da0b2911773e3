"""The phrases that may name an arm: where each begins and ends, and what it stands for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from picodex.selector.text.passages import Document
from picodex.selector.text.tokens import CONTENT, Floats, Tokens, stem_checksum
from picodex.vocabulary.abbreviations import definitions

_FAINTEST_WORD, _FAINTEST_NEIGHBOUR = 0.14, 0.07
_MOST_PHRASES = 60
_LONGEST_SHORT_FORM = 5  # Tokens, as in "A-B-C".
_SEPARATORS = frozenset(("versus", "vs", "or", "compared", "than", ",", ";", ":", "(", ")", "[", "]"))
_ABSENT = frozenset(("no", "without", "non"))
_ALONE = frozenset(("alone", "only", "monotherapy"))
_LINKS = frozenset(("and", "or", "of", "with", "the", "a", "an"))
_ENDINGS = frozenset(("controlled", "treated"))
_CONTROL, _GROUP = stem_checksum("control"), stem_checksum("group")
_EMPTY_STEMS = frozenset(map(stem_checksum, ("group", "arm", "condition", "patient", "subject")))
# The tagger spills over onto these, and they are no part of a name.
_VERBS = frozenset(map(stem_checksum, ("receive", "received", "receiving", "using", "given", "underwent", "included")))

Terms = frozenset[int | str]  # The stems of some words, and the concepts that they name.


class Phrase(NamedTuple):
    first: int
    last: int  # The token after it.
    beliefs: tuple[float, float]  # For each role.


class PhraseReader:
    def __init__(self, document: Document) -> None:
        self.document, self._tokens = document, document.tokens
        self._content: list[int] = self._tokens.shapes[:, CONTENT].tolist()
        self._stems: list[int] = self._tokens.stems.tolist()
        self._sentence_starts = set(self._tokens.sentence_bounds.tolist())
        ends = zip(document.mention_lasts.tolist(), document.mentions, strict=True)
        self._concepts = {last - 1: mention.concept for last, mention in ends if not mention.nested}
        self._known_stems: dict[tuple[int, int], frozenset[int]] = {}

    def phrases(self, roles: Floats) -> list[Phrase]:
        """Runs of believed words. `roles` is (tokens, roles)."""
        words, totals, runs = self._tokens.words, roles[:, 0] + roles[:, 1], list[list[int]]()
        for place in np.flatnonzero(totals > _FAINTEST_WORD).tolist():
            if words[place].lower() in _SEPARATORS or words[place : place + 2] == ["with", "no"]:
                continue
            if runs and runs[-1][-1] == place - 1 and place not in self._sentence_starts:
                runs[-1].append(place)
            elif len(runs) < _MOST_PHRASES:
                runs.append([place])
        phrases = []
        for run in runs:
            if kept := [at for at in run if self._content[at] or words[at].lower() in _ABSENT]:
                tested, compared = (sum([roles.item(at, role) for at in kept]) / len(kept) for role in (0, 1))
                phrases.append(Phrase(*self._widened(kept[0], kept[-1] + 1, run[-1], totals), (tested, compared)))
        return phrases

    def _widened(self, first: int, last: int, last_believed: int, totals: Floats) -> tuple[int, int]:
        tokens, words = self._tokens, self._tokens.words
        # Numbers and single letters at either end belong to a name such as "5-fluorouracil" or "vitamin A".
        while last <= last_believed and words[last].isalnum() and not words[last].islower():
            last += 1
        # Belief fades towards the ends of a long name, so a word beside a believed one needs less.
        while first not in self._sentence_starts and self._continues(first - 1, totals):
            first -= 1
        while last not in self._sentence_starts and self._continues(last, totals):
            last += 1
        while _is_hyphen(tokens, first - 1):
            first -= 2
        while _is_hyphen(tokens, last) and words[last + 1].lower() not in _ENDINGS:
            last += 2
        # Often these words are all that tells one arm from the other.
        if first not in self._sentence_starts and words[first - 1].lower() in _ABSENT:
            first -= 1
        if last not in self._sentence_starts and words[last].lower() in _ALONE:
            last += 1
        return first, last

    def _continues(self, at: int, totals: Floats) -> bool:
        if not (self._content[at] and totals.item(at) > _FAINTEST_NEIGHBOUR):
            return False
        if at and self._tokens.words[at - 1][0] in "0123456789/":  # The unit of a dose.
            return False
        stem = self._stems[at]
        return not (stem in _EMPTY_STEMS or stem in _VERBS or self._tokens.words[at].lower() in _SEPARATORS)

    def control_groups(self) -> list[int]:
        """The first token of each "control group"."""
        stems = self._tokens.stems
        return list(np.flatnonzero((stems[:-1] == _CONTROL) & (stems[1:] == _GROUP)).tolist())

    def stems(self, phrase: Phrase) -> frozenset[int]:
        """Of the words that say what was given."""
        if (found := self._known_stems.get(phrase[:2])) is None:
            words, places = self._tokens.words, range(phrase.first, phrase.last)
            own = [self._stems[at] for at in places if self._content[at] or words[at].lower() in _ABSENT]
            found = self._known_stems[phrase[:2]] = frozenset(own) - _EMPTY_STEMS
        return found

    def terms(self, phrase: Phrase) -> Terms:
        concepts = [self._concepts[at] for at in range(phrase.first, phrase.last) if at in self._concepts]
        return Terms([*self.stems(phrase), *concepts])

    @cached_property
    def _long_forms(self) -> dict[str, Phrase]:
        """The first definition of each abbreviation."""
        found = list(definitions(self.document.text))[::-1]
        if not found:
            return {}
        shorts, starts, ends = zip(*found, strict=True)
        places = zip(shorts, *(own.tolist() for own in self._tokens.between(starts, ends)), strict=True)
        # In "doxorubicin and docetaxel (AD)" the letters fit "and docetaxel", which is only a part of the name.
        words = self._tokens.words
        return {short: Phrase(first, last, (0, 0)) for short, first, last in places if words[first] not in _LINKS}

    def spelt_out(self, phrase: Phrase) -> Phrase:
        """The long form if the phrase is an abbreviation that the text defines, and otherwise the phrase."""
        if phrase.last - phrase.first > _LONGEST_SHORT_FORM:
            return phrase
        written = "".join(self._tokens.words[phrase.first : phrase.last])
        long_form = self._long_forms.get(written.removesuffix("s"))
        return Phrase(long_form.first, long_form.last, phrase.beliefs) if long_form else phrase

    def place_with_short_form(self, name: Phrase) -> tuple[int, int]:
        """As in "pulsed dye laser (PDL)", since the rest of the text will know the arm by its abbreviation."""
        stems = self.stems(name)
        for long_form in self._long_forms.values():
            if name.last == long_form.last or stems == self.stems(long_form):
                first = min(name.first, long_form.first) if name.last == long_form.last else long_form.first
                inside = self._tokens.words[long_form.last + 1 : long_form.last + 2 + _LONGEST_SHORT_FORM]
                end = next((n for n, word in enumerate(inside) if word in (")", "]", ",", ";")), None)
                if end is not None and inside[end] in ")]":
                    return self._tokens.place(first, long_form.last + 2 + end)
        return self._tokens.place(name.first, name.last)


def _is_hyphen(tokens: Tokens, at: int) -> bool:
    """Whether this token joins two words."""
    if not (0 < at < len(tokens) - 1 and tokens.words[at] in "-‐"):
        return False
    return bool(tokens.ends[at - 1] == tokens.starts[at] and tokens.ends[at] == tokens.starts[at + 1])

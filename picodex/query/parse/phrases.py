"""Cut a question, or one part of it, into labelled phrases, and link the words of each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from picodex.query.parse.linker import Kind, Linker, Piece, blank_out
from picodex.query.parse.tagger import TAGGED, Featuriser, Label, Tagger
from picodex.query.question import Slot
from picodex.query.terms import Use
from picodex.text import STOP_WORDS, located_words, words

# No phrase runs across one of these, whatever the tagger says.
_JOINT = re.compile(
    r"""(?<![\w-])(?:and|or|nor|plus|versus|vs|such\ as|e\.g|i\.e|including
        |without|w/o|excluding|except|no|not|never|neither)(?![\w-])
    | [,;:/()\[\]?!|"] | \.(?!\w) | \s[+&-]\s""",
    re.IGNORECASE | re.VERBOSE,
)
# What may stand between a negation and the thing that it denies.
_THEN = r"(?:\s+(?:a|an|any|the|history|of|prior|previous|known|have|had|having|on|receiving|taking|using))*\s*$"
_INDIFFERENT = re.compile(
    rf"\b(?:with (?:or|and) without|with/without|(?:regardless|irrespective) of|whether or not){_THEN}", re.IGNORECASE
)
_NEGATION = re.compile(
    r"(?<![\w-])(?<!or )(?:without|w/o|excluding|except|other than|apart from|free (?:of|from)|absence of|lacking"
    rf"|no|not|never|neither|\w+n['’]t){_THEN}",
    re.IGNORECASE,
)
_LONGEST_CUE = 60
_MOST_RESPELT = 30  # Words. Each search for a near spelling reads much of the vocabulary.
_LIST_GAP = re.compile(r"\s*(?:[,/]|,?\s*(?:and/or|and|or|nor))\s*", re.IGNORECASE)
_DEFINED_ABBREVIATION = re.compile(r"(?<=\w )\((?=[^()\s]*[A-Z][^()\s]*[A-Z])[^()\s,]{2,10}\)")
_ONLY_RANKING = re.compile(r";\s*also\b|$", re.IGNORECASE)

# An unsure word ranks. It takes this probability to filter, and this to be passed over as the question's frame.
_SURE_CORE, _SURE_FRAME = 0.5, 0.9
_PARTS = tuple(label for label in Label if label is not Label.FRAME)
_UNSURE = {
    Label.POPULATION: Label.POPULATION_DETAIL,
    Label.INTERVENTION: Label.INTERVENTION_DETAIL,
    Label.AIM: Label.OUTCOME,
}
_SLOTS = {
    Label.FRAME: Slot.POPULATION,
    Label.POPULATION: Slot.POPULATION,
    Label.POPULATION_DETAIL: Slot.POPULATION,
    Label.AIM: Slot.POPULATION,
    Label.INTERVENTION: Slot.INTERVENTION,
    Label.INTERVENTION_DETAIL: Slot.INTERVENTION,
    Label.COMPARATOR: Slot.COMPARATOR,
    Label.OUTCOME: Slot.OUTCOME,
}


class Phrase(Struct):
    """Words that stand together and have one label."""

    start: int
    end: int
    label: Label
    probability: float
    slot: Slot = Slot.POPULATION
    use: Use = Use.RANK
    pieces: list[Piece] = []
    shares_noun: bool = False  # With the phrase before it: "breast and ovarian cancer".

    def content(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind is not Kind.FILLER and not piece.negated]


class Passage(Struct, frozen=True):
    """A whole question, or the text that was given for one part."""

    text: str
    given: Slot | None
    phrases: list[Phrase]


class PhraseReader:
    def __init__(self, linker: Linker, tagger: Tagger) -> None:
        self._linker, self._tagger, self._featuriser = linker, tagger, Featuriser(linker)

    def read(self, text: str, given: Slot | None) -> Passage:
        # "Angiotensin converting enzyme (ACE) inhibitors" is one name once its abbreviation is set aside.
        defined = [match.span() for match in _DEFINED_ABBREVIATION.finditer(text) if not self._linker.whole(text)]
        plain = blank_out(text, defined)
        names = self._linker.named(plain)
        phrases = self._phrases(plain, names, given) if words(plain) else []
        _set_slots(phrases, given)
        _set_uses(phrases, plain, given)
        for phrase in phrases:
            phrase.pieces = self._pieces(phrase, plain, names)
        self._share_nouns(phrases, plain)
        self._prefer_members(phrases, plain)
        for start, end in defined if phrases else ():
            before = phrases[max(bisect_left(phrases, start, key=lambda phrase: phrase.start) - 1, 0)]
            before.pieces.append(Piece(start + 1, end - 1, text[start + 1 : end - 1], Kind.QUALIFIER))
        return Passage(plain, given, phrases)

    def _phrases(self, text: str, names: list[Piece], given: Slot | None) -> list[Phrase]:
        masked = blank_out(text, [(name.start, name.end) for name in names], "_")
        cut = blank_out(masked, [match.span() for match in _JOINT.finditer(masked)], ";")
        lone = list({(start, end): None for _, start, end in located_words(cut)})
        phrases: list[Phrase] = []
        for word in self._labelled(text, lone, names, given):
            last = phrases[-1] if phrases else None
            if last and last.label is word.label and ";" not in cut[last.end : word.start]:
                last.end, last.probability = word.end, max(last.probability, word.probability)
            else:
                phrases.append(word)
        return phrases

    def _labelled(
        self, text: str, lone: list[tuple[int, int]], names: list[Piece], given: Slot | None
    ) -> Iterator[Phrase]:
        """Each name and each lone word as a phrase of its own."""
        places = sorted([*lone, *((name.start, name.end) for name in names)])
        if given not in TAGGED:
            label = Label.OUTCOME if given is Slot.OUTCOME else Label.COMPARATOR
            yield from (Phrase(start, end, label, 1) for start, end in places)
            return
        typed = [text[start:end] for start, end in lone[:_MOST_RESPELT]]
        spellings = {word: right for word in typed if (right := self._linker.spelling(word))}
        tokens = self._featuriser.tokens(text, names, given, spellings)
        probabilities = self._tagger.tag(tokens)
        # A name such as "risk of falls" may hold words of the frame, which should not decide its label.
        weighted = ((1.001 - probabilities[:, [Label.FRAME]]) * probabilities).tolist()
        firm = {name.start for name in names if name.kind in (Kind.DISEASE, Kind.DRUG)}
        diseases = {name.start for name in names if name.kind is Kind.DISEASE}
        starts = [start for start, _ in tokens.places]
        only_ranking = next(_ONLY_RANKING.finditer(text))
        for start, end in places:
            first = bisect_right(starts, start) - 1
            sums = list(map(sum, zip(*weighted[first : bisect_left(starts, end)], strict=True)))
            total = sum(sums)
            odds = [own / total for own in sums]
            may_be_frame = start not in firm and self._tagger.knows(tokens.keys[first])
            if start > only_ranking.start():
                label = Label.POPULATION_DETAIL if start >= only_ranking.end() else Label.FRAME
            elif odds[Label.FRAME] >= _SURE_FRAME and may_be_frame:
                label = Label.FRAME
            else:
                label = max(_PARTS, key=odds.__getitem__)
            # Either label makes a word filter as the population, so doubt between the two does not count.
            either = label in (Label.POPULATION, Label.AIM)
            probability = odds[Label.POPULATION] + odds[Label.AIM] if either else odds[label]
            if probability < _SURE_CORE:
                label = _UNSURE.get(label, label)
            if given is Slot.POPULATION and start == 0 and start in diseases and text.startswith(" with ", end):
                label, probability = Label.POPULATION, 1  # "Gout with hypertension" is about gout.
            yield Phrase(start, end, label, probability)

    def _pieces(self, phrase: Phrase, text: str, names: list[Piece]) -> list[Piece]:
        said = " ".join(text[phrase.start : phrase.end].split())
        if phrase.label is Label.FRAME:
            only_joins = STOP_WORDS.issuperset(words(said))
            return [] if only_joins else [Piece(phrase.start, phrase.end, said, Kind.FILLER)]
        first, end = (bisect_left(names, at, key=lambda name: name.start) for at in (phrase.start, phrase.end))
        return self._linker.pieces(text, phrase.start, phrase.end, names[first:end], phrase.slot)

    def _share_nouns(self, phrases: list[Phrase], text: str) -> None:
        """Read "breast and ovarian cancer" as breast cancer or ovarian cancer, and "hepatitis B or C" as two names."""
        for left, right in reversed(list(pairwise(phrases))):
            if not (left.pieces and right.pieces and _LIST_GAP.fullmatch(text, left.end, right.start)):
                continue
            letter, noun = right.pieces[0], left.pieces[-1].text.split()[:-1]
            if noun and len(letter.text) <= 2 and (name := self._name([*noun, letter.text], letter, left.slot)):
                right.pieces[0], right.shares_noun = name, True
                right.label, right.slot, right.probability = left.label, left.slot, left.probability
            if left.slot is not right.slot or not left.content() or left.pieces[-1].kind is Kind.DRUG:
                continue
            own = left.pieces[left.pieces.index(left.content()[0]) :]
            nouns = " ".join(piece.text for piece in right.pieces).split()
            for count in range(min(len(nouns) - 1, 4), 0, -1):
                if name := self._name([*(piece.text for piece in own), *nouns[-count:]], own[0], left.slot):
                    left.pieces[-len(own) :], right.shares_noun = [name], True
                    left.label, left.probability = right.label, right.probability
                    break

    def _prefer_members(self, phrases: list[Phrase], text: str) -> None:
        """In "the SSRI sertraline" the class only describes the drug."""
        placed = [(phrase, piece) for phrase in phrases for piece in phrase.pieces]
        for (before, group), (phrase, drug) in pairwise(placed):
            if not (group.kind is drug.kind is Kind.DRUG and group.links and drug.links):
                continue
            above = self._linker.vocabulary.covering(drug.links[0].id) - {drug.links[0].id}
            if text[group.end : drug.start].isspace() and group.links[0].id in above and before.slot is phrase.slot:
                before.pieces[before.pieces.index(group)] = replace(group, kind=Kind.QUALIFIER)
                if before is not phrase and before.label is Label.INTERVENTION:
                    phrase.label, phrase.probability = before.label, before.probability
                    before.label = Label.INTERVENTION_DETAIL

    def _name(self, said: list[str], place: Piece, slot: Slot) -> Piece | None:
        name = self._linker.whole(" ".join(said), place.start)
        return name and replace(self._linker.in_slot(name, slot), end=place.end)


def _set_slots(phrases: list[Phrase], given: Slot | None) -> None:
    """A part that was given keeps its words, but for the comparator in "warfarin versus aspirin"."""
    following = next((_SLOTS[p.label] for p in reversed(phrases) if p.label is not Label.FRAME), Slot.POPULATION)
    for phrase in reversed(phrases):
        if given and not (given is Slot.INTERVENTION and phrase.label is Label.COMPARATOR):
            phrase.slot = given
        else:
            phrase.slot = following = following if phrase.label is Label.FRAME else _SLOTS[phrase.label]


def _set_uses(phrases: list[Phrase], text: str, given: Slot | None) -> None:
    """Negation is found by rule, because a search must never demand what the question rules out."""
    before: Phrase | None = None
    for phrase in phrases:
        cue = text[max(0, phrase.start - _LONGEST_CUE) : phrase.start]
        if phrase.label is Label.FRAME:
            continue
        if _INDIFFERENT.search(cue):
            # In a title, "chemotherapy with or without durvalumab" is about durvalumab.
            phrase.use = Use.RANK if phrase.label is Label.INTERVENTION and not given else Use.NONE
        elif phrase.slot in (Slot.POPULATION, Slot.INTERVENTION) and _NEGATION.search(cue):
            phrase.use = Use.DEMOTE
        elif before and before.slot is phrase.slot:
            is_listed = _LIST_GAP.fullmatch(text, before.end, phrase.start)
            qualifies = before.label in _UNSURE.values() and not text[before.end : phrase.start].strip()
            phrase.use = before.use if is_listed or qualifies else Use.RANK
        before = phrase

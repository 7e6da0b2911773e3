"""Decide what each word of a question does. Only the core of the population and the intervention filter."""

import re
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from picodex.errors import UsageError
from picodex.query.parse import corrections
from picodex.query.parse.cores import core_groups, head, likeliest_heads
from picodex.query.parse.linker import Kind, Linker, Piece, search_stems
from picodex.query.parse.phrases import Passage, Phrase, PhraseReader
from picodex.query.parse.tagger import Label, Tagger
from picodex.query.question import Question, Slot
from picodex.query.terms import Term, Understanding, Use
from picodex.vocabulary import Vocabulary

_MOST_TERMS = 200
_TRUNCATED = re.compile(r"(?<![\w*])[^\W\d_]{2,}[a-z][*$](?![\w*])")
_THERAPY = re.compile(r"\w (?:therap|treatment)", re.IGNORECASE)
_CORE_LABELS = {Slot.POPULATION: Label.POPULATION, Slot.INTERVENTION: Label.INTERVENTION}
_FIRM_TIERS = {Label.POPULATION: 1, Label.INTERVENTION: 0}  # Conditions and procedures; drugs.


class Interpreter:
    """A reading depends on the question and the vocabulary alone, so it does not change as an index grows."""

    def __init__(self, vocabulary: Vocabulary, tagger: Tagger | None = None) -> None:
        self.linker = Linker(vocabulary)
        self._reader = PhraseReader(self.linker, tagger or Tagger.bundled())

    def understand(self, question: Question) -> Understanding:
        question = question.checked()
        passages = self._passages(question)
        groups = _filtering(passages, self.linker)
        found = [
            (term, piece)
            for passage in passages
            for phrase in passage.phrases
            for piece in phrase.pieces
            for term in _terms(piece, phrase, groups.get(id(piece), 0))
        ]
        typed = corrections.with_keys([term for term, _ in found])
        terms = corrections.corrected(typed, question, self.linker)
        pieces = [piece for _, piece in found]

        for slot in question.require:
            if not _make_filter(terms, pieces, passages, slot):
                raise UsageError(f"The {slot} is required, but the question gives none.")
        # When nothing has a core, the population and the intervention filter as they are; failing that, the rest.
        for slots in (_CORE_LABELS, Slot):
            if all(term.use is not Use.FILTER for term in terms):
                for slot in slots:
                    _make_filter(terms, pieces, passages, slot)
        if all(term.use is not Use.FILTER for term in terms):
            raise UsageError("The question names nothing to search for; add a condition, intervention or outcome.")
        terms = corrections.with_wordings(list(map(self._with_nearest_concept, terms)), question)
        return Understanding(tuple(terms), corrections.unused(typed, question))

    def _passages(self, question: Question) -> list[Passage]:
        whole = " ".join(question.question.split())  # A pasted line break must not part a name.
        texts = [(whole, None), *((text, slot) for slot in Slot for text in question.texts(slot))]
        if truncated := _TRUNCATED.search(" ".join(text for text, _ in texts)):
            raise UsageError(
                f'A question cannot use truncation, as in "{truncated[0][-40:]}". Write the word in full: its other '
                "forms and its synonyms are found too. To truncate words, use `picodex strategy run`."
            )
        passages = [self._reader.read(text, given) for text, given in texts if text]
        phrases = [phrase for passage in passages for phrase in passage.phrases]
        if sum(len(phrase.pieces) for phrase in phrases) > _MOST_TERMS:
            raise UsageError(f"The question has more than {_MOST_TERMS} terms; use a Boolean strategy for such a list.")
        for phrase in phrases:
            self.linker.mend_typos(phrase.pieces)
        return passages

    def _with_nearest_concept(self, term: Term) -> Term:
        is_unlinked = term.concept is None and not term.synonyms and "read" not in term.corrections
        return replace(term, concept=self.linker.similar(term.text)) if is_unlinked and term.group else term


def _filtering(passages: list[Passage], linker: Linker) -> dict[int, int]:
    """The group of each piece that filters, by the piece's id(). An aim that does not filter becomes an outcome."""
    numbers = count(1)
    group_of: dict[int, int] = {}
    whole = [passage for passage in passages if passage.given is None]
    for slot, label in _CORE_LABELS.items():
        given = [passage for passage in passages if passage.given is slot]
        found = [_given_groups(passage, slot, is_alternative=len(given) > 1) for passage in given]
        groups = found[0] if len(found) == 1 else [[piece for own in found for group in own for piece in group]]
        if slot is Slot.INTERVENTION and group_of and all(map(_is_description, given)):
            # No trial calls its treatment "biomedical", so a description without a name in it only ranks.
            groups = [group for group in groups if not all(map(linker.only_describes, group))]
        for passage in whole:
            groups += core_groups(passage, label)
            if slot is Slot.POPULATION and any(groups):
                for phrase in passage.phrases:
                    if phrase.label is Label.AIM:
                        phrase.label, phrase.slot = Label.OUTCOME, Slot.OUTCOME
            elif slot is Slot.POPULATION:  # What is prevented is then all that says which trials are wanted.
                groups.append(_aims(passage))
        for group in groups:
            group_of |= dict.fromkeys(map(id, group), next(numbers))
    return group_of


def _is_description(passage: Passage) -> bool:
    """A word that was given alone is meant as a name, and so is one that names a therapy: "hormonal therapy"."""
    return " " in passage.text and not _THERAPY.search(passage.text)


def _aims(passage: Passage) -> list[Piece]:
    return next(iter(core_groups(passage, Label.AIM)), [])


def _given_groups(passage: Passage, slot: Slot, is_alternative: bool) -> list[list[Piece]]:
    label = _CORE_LABELS[slot]
    if groups := core_groups(passage, label):
        # In "pain due to endometriosis", every trial names the disease, and not every one the symptom.
        details = (head(phrase) for phrase in passage.phrases if phrase.label is Label.POPULATION_DETAIL)
        disease = next((piece for piece in details if piece and piece.kind is Kind.DISEASE), None)
        is_firm = any(piece.kind in (Kind.DISEASE, Kind.PROCEDURE, Kind.DRUG) for group in groups for piece in group)
        return [[disease]] if disease and label is Label.POPULATION and not is_firm and len(groups[0]) == 1 else groups
    if aims := _aims(passage):
        return [aims]
    tier, heads = likeliest_heads(passage, slot)
    # A disease given as the population is its core, however unsure the tagger is. And to leave one of several
    # alternatives out of the filter would lose the trials that only it describes.
    is_core = tier <= _FIRM_TIERS[label] or is_alternative
    return [heads] if is_core and heads else []


def _terms(piece: Piece, phrase: Phrase, group: int) -> Iterator[Term]:
    """One term, or one for each of the concepts that a listed term is made of."""
    use = Use.FILTER if group else Use.NONE if piece.kind is Kind.FILLER else phrase.use
    if piece.negated:
        use = Use.DEMOTE if use is Use.RANK else Use.NONE
    elif use is Use.DEMOTE and piece.kind is Kind.QUALIFIER:
        use = Use.NONE
    is_condition_as_treatment = phrase.slot.facet == "intervention" and piece.kind in (Kind.DISEASE, Kind.SYMPTOM)
    term = Term(
        piece.text,
        phrase.slot,
        search_stems(piece.text, is_name=bool(piece.links)),
        use=use,
        group=group,
        any_role=phrase.label is Label.AIM or is_condition_as_treatment,
        synonyms=piece.synonyms,
        broader=piece.broader,
    )
    if not piece.links:
        yield term
    elif piece.synonyms:
        yield from (replace(term, concept=link) for link in piece.links)
    else:
        yield replace(term, concept=piece.links[0], other_readings=piece.links[1:])


def _make_filter(terms: list[Term], pieces: list[Piece], passages: list[Passage], slot: Slot) -> bool:
    """Make a part filter by the heads of its phrases, if it does not yet. False if it has nothing to filter by.

    `pieces` has the piece that each term came from.
    """
    if any(term.slot is slot and term.use is Use.FILTER for term in terms):
        return True
    ranking = [number for number, term in enumerate(terms) if term.slot is slot and term.use is Use.RANK]
    group = 1 + max((term.group for term in terms), default=0)
    heads = {id(piece) for passage in passages for piece in likeliest_heads(passage, slot)[1]}
    for number in [n for n in ranking if id(pieces[n]) in heads or terms[n].corrections] or ranking[-1:]:
        terms[number] = replace(terms[number], use=Use.FILTER, group=group)
    return bool(ranking)

"""Decide what each word of a question does. Only the core of the population and the intervention filter."""

from collections.abc import Callable
from itertools import count

from msgspec.structs import replace

from picodex.errors import UsageError
from picodex.query.parse.chunking import Chunk, chunks
from picodex.query.parse.cores import core_groups
from picodex.query.parse.linker import Kind, Linker, Piece
from picodex.query.parse.splitting import split
from picodex.query.question import Question, Slot
from picodex.query.terms import Term, Understanding, Use
from picodex.text import STOP_WORDS, stems, words
from picodex.vocabulary import Vocabulary

_MOST_TERMS = 200


class Interpreter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.linker = Linker(vocabulary)

    def understand(self, question: Question, is_common: Callable[[str], bool] = lambda _: False) -> Understanding:
        """`is_common` tells whether an index has a stem often enough to rule out a typing slip."""
        question = question.checked()
        wordings = self._wordings(question)
        if sum(len(chunk.pieces) for _, texts in wordings for text in texts for chunk in text) > _MOST_TERMS:
            raise UsageError(f"The question has more than {_MOST_TERMS} terms; use a Boolean strategy for such a list.")
        for slot, alternatives in wordings:
            for chunk in (chunk for alternative in alternatives for chunk in alternative):
                self._mend_slips(chunk, slot, is_common)

        # The first of these that leaves something to filter by wins.
        asked = {Slot.POPULATION, Slot.INTERVENTION, *question.require}
        for filtering, forced in ((asked, set(question.require)), (asked, asked), (set(Slot), set(Slot))):
            terms = _terms(wordings, filtering, forced)
            if any(term.use is Use.FILTER for term in terms):
                break
        else:
            raise UsageError("The question names nothing to search for; add a condition, intervention or outcome.")
        for slot in question.require:
            if not any(term.use is Use.FILTER and term.slot is slot for term in terms):
                raise UsageError(f"The {slot} is required, but the question gives none.")
        return Understanding(tuple(self._finished(term, question.readings) for term in terms))

    def _wordings(self, question: Question) -> list[tuple[Slot, list[list[Chunk]]]]:
        """For each part, its alternative wordings, each cut into chunks."""
        whole: dict[Slot, list[Chunk]] = {}
        asked = " ".join(question.question.split())  # A pasted line break must not part a name or a cue.
        for part in split(asked, self.linker) if asked else ():
            found = chunks(part.text, part.slot, self.linker, part.any_role, from_title=True)
            whole.setdefault(part.slot, []).extend(found)
        given = [(slot, [chunks(text, slot, self.linker) for text in question.texts(slot)]) for slot in Slot]
        parts = [*((slot, [found]) for slot, found in whole.items()), *given]
        compared = [[chunk for chunk in text if chunk.compared] for _, texts in parts for text in texts]
        parts = [(slot, [[chunk for chunk in text if not chunk.compared] for text in texts]) for slot, texts in parts]
        return [(slot, texts) for slot, texts in (*parts, (Slot.COMPARATOR, [*filter(None, compared)])) if texts]

    def _mend_slips(self, chunk: Chunk, slot: Slot, is_common: Callable[[str], bool]) -> None:
        """Try each unlinked run with its neighbours, then alone: "myocardial infraction", "severe astma"."""
        pieces, at = chunk.pieces, 0
        while at < len(pieces):
            stretches = ((at - 1, at + 2), (at - 1, at + 1), (at, at + 2), (at, at + 1))
            for first, last in stretches if pieces[at].kind is Kind.UNLINKED else ():
                if first >= 0 and last <= len(pieces):
                    text = " ".join(piece.text for piece in pieces[first:last])
                    if mended := self.linker.corrected(text, pieces[first].start, slot, is_common):
                        pieces[first:last], at = [mended], first
                        break
            at += 1

    def _finished(self, term: Term, readings: dict[str, str]) -> Term:
        chosen = {tuple(words(text)): concept for text, concept in readings.items()}.get(tuple(words(term.text)))
        if chosen is None:
            unlinked = term.concept is None and term.use is Use.FILTER
            return replace(term, concept=self.linker.similar(term.text)) if unlinked else term
        if chosen and chosen not in self.linker.vocabulary:
            raise UsageError(f"{chosen} is not a concept of {self.linker.vocabulary.name}; see `picodex concepts`.")
        concept = self.linker.link(self.linker.vocabulary.current(chosen) or chosen) if chosen else None
        others = tuple(link for link in (term.concept, *term.other_readings) if link and link.id != chosen)
        return replace(term, concept=concept, other_readings=others)


def _terms(wordings: list[tuple[Slot, list[list[Chunk]]]], filtering: set[Slot], forced: set[Slot]) -> list[Term]:
    terms, numbers = [], count(1)
    for slot, alternatives in wordings:
        shared = next(numbers)
        for found in alternatives:
            # Leaving one alternative out of the filter would lose the trials that only it describes.
            groups = core_groups(found, slot, slot in forced or len(alternatives) > 1) if slot in filtering else []
            number_of: dict[int, int] = {}
            for group in groups:
                number_of |= dict.fromkeys(map(id, group), next(numbers) if len(alternatives) == 1 else shared)
            terms += [_term(piece, chunk, slot, number_of.get(id(piece))) for chunk in found for piece in chunk.pieces]
    return terms


def _term(piece: Piece, chunk: Chunk, slot: Slot, group: int | None) -> Term:
    said = words(piece.text)
    use = Use.FILTER if group else Use.NONE if piece.kind is Kind.FILLER else chunk.use
    if piece.negated:
        use = Use.DEMOTE if use is Use.RANK else Use.NONE
    elif use is Use.DEMOTE and piece.kind is Kind.QUALIFIER:
        use = Use.NONE
    misplaced = slot is not Slot.POPULATION and slot is not Slot.OUTCOME and piece.kind in (Kind.DISEASE, Kind.SYMPTOM)
    # Without its stop word, "vitamin A" would be any vitamin. Its concept finds those very words anyway.
    needs_stop_word = bool(piece.links) and ("a" in said or said[-1] in STOP_WORDS)
    return Term(
        piece.text,
        slot,
        () if needs_stop_word else tuple(stems(said)),
        piece.links[0] if piece.links else None,
        piece.links[1:],
        use,
        group or 0,
        chunk.any_role or misplaced,
    )

"""Find the core of one part of a question: the few pieces that a trial must have."""

from picodex.query.parse.chunking import Chunk, Join
from picodex.query.parse.linker import Kind, Piece
from picodex.query.parse.stop_words import PEOPLE, all_among
from picodex.query.question import Slot
from picodex.query.terms import Use
from picodex.text import words

Tiers = tuple[set[Kind], ...]

# What can be the core of a part, the likeliest first.
_CORES = {
    Slot.POPULATION: ({Kind.DISEASE}, {Kind.SYMPTOM, Kind.PROCEDURE}, {Kind.DRUG, Kind.OTHER, Kind.UNLINKED}),
    Slot.INTERVENTION: ({Kind.DRUG}, {Kind.PROCEDURE, Kind.OTHER, Kind.UNLINKED}, {Kind.DISEASE, Kind.SYMPTOM}),
}
_ANY_CORE = (set(Kind) - {Kind.QUALIFIER, Kind.FILLER},)


def core_groups(found: list[Chunk], slot: Slot, forced: bool) -> list[list[Piece]]:
    """The pieces that filter, as alternatives within requirements. Forced, even a qualifier will do.

    Where the wording allows two readings, this takes the one that loses no trial of either.
    """
    wanted = [chunk for chunk in found if chunk.use is Use.RANK and chunk.content()]
    tiers = _CORES.get(slot, _ANY_CORE)
    if not (joined := _alternatives(wanted, tiers)):
        return [[piece for chunk in wanted for piece in chunk.content()]] if forced and wanted else []

    # A population's condition may come late ("pregnant women with diabetes"); an intervention comes first.
    levels = [min(_tier(piece, tiers) for piece in core) for _, core in joined]
    first = levels.index(min(levels)) if slot is Slot.POPULATION else 0
    groups = [joined[first][1]]
    for (join, core), level in list(zip(joined, levels, strict=True))[first + 1 :]:
        # In "warfarin or aspirin plus clopidogrel", a warfarin trial need not have clopidogrel.
        is_partner = level <= levels[first] if slot is Slot.POPULATION else len(groups[0]) == 1
        if not _is_firm(groups[0]):  # "Advice to reduce salt": vague words are not trusted to filter alone.
            groups[0] += core if join is Join.AND or slot is not Slot.POPULATION else []
        elif join is Join.AND and {piece.kind for piece in (*groups[-1], *core)} == {Kind.SYMPTOM}:
            groups[-1] += core  # "nausea and vomiting"
        elif join is Join.AND and _is_firm(core) and is_partner:
            groups.append(core)
        if join is not Join.AND:
            break
    return groups


def _alternatives(wanted: list[Chunk], tiers: Tiers) -> list[tuple[Join, list[Piece]]]:
    """Runs of cores joined by "or", each with how it is joined to the run before."""
    joined: list[tuple[Join, list[Piece]]] = []
    waiting: Join | None = None  # How the words without a core, just passed over, were joined.
    for chunk in wanted:
        join, first = chunk.join, chunk.content()[0]
        if waiting and join is Join.OR:
            # "With mild or moderate anaemia" lists qualifiers; "in children or COPD" starts an alternative.
            join = waiting if first.kind is Kind.QUALIFIER and not all_among(PEOPLE, words(first.text)) else join
        elif waiting in (Join.OR, Join.ASIDE):  # "Asthma or adults with COPD"
            join = waiting
        core = _core(chunk, tiers)
        waiting = None if core else join
        if core and joined and join is Join.OR:
            # "Aspirin for stroke or clopidogrel": an alternative pairs with the last core of its own kind.
            alike = [run for _, run in joined if run[0].kind is core[0].kind]
            (alike[-1] if alike else joined[-1][1]).extend(core)
        elif core:
            joined.append((join, core))
    return joined


def _is_firm(core: list[Piece]) -> bool:
    return any(piece.kind not in (Kind.OTHER, Kind.UNLINKED) for piece in core)


def _tier(piece: Piece, tiers: Tiers) -> int:
    return next((level for level, kinds in enumerate(tiers) if piece.kind in kinds), len(tiers))


def _core(chunk: Chunk, tiers: Tiers) -> list[Piece]:
    """Any of a phrase's best pieces may be the one that matters, so they are alternatives."""
    for kinds in _CORES[Slot.POPULATION] if chunk.any_role else tiers:
        if core := [piece for piece in chunk.content() if piece.kind in kinds]:
            return core
    return []

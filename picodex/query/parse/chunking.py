"""Cut one part of a question into noun phrases, and note how each is joined to the one before."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from picodex.query.parse.linker import Kind, Linker, Piece, blank_out
from picodex.query.question import Slot
from picodex.query.terms import Use

_JOINTS = re.compile(
    r"""(?<![\w-])(?:
      (?P<indifferent>with\ (?:or|and)\ without|with/without|regardless\ of|irrespective\ of|whether\ or\ not)
    | (?P<negated>without|w/o|excluding|except|other\ than|apart\ from|free\ (?:of|from)|absence\ of|lacking
        |no|not|never|neither|\w+n['’]t)
    | (?P<prevented>(?:(?:for|to|in)\ )?(?:the\ )?(?:(?:primary|secondary)\ )?
        (?:prevention\ of|prophylaxis\ (?:of|against|for)|prevent(?:s|ing)?)|(?:at\ )?(?:\w+\ )??risk\ (?:of|for))
    | (?P<either>and/or|or|nor|such\ as|e\.?g\b\.?|i\.e\b\.?|including|like)
    | (?P<both>and|plus|(?:combined|together|in\ combination)\ with)
    | (?P<having>with|in|among|who\ have|who\ had|having|suffering\ from)
    | (?P<versus>versus|vs\b\.?|compared\ (?:with|to))
    | (?P<aside>for|to|after|before|during|following|due\ to|who|which|that|whose|undergoing|receiving|taking|requiring
        |experiencing|presenting|using|by|on|via|at|from|as|through|particularly|especially|despite|within)
    )(?![\w-])
    | (?P<listed>[,;/(\[]) | (?P<closed>[)\]]) | (?P<added>\ [+&]\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_DEFINED_ABBREVIATION = re.compile(r"(?<=\w )\((?=[^()\s]*[A-Z][^()\s]*[A-Z])[^()\s,]{2,10}\)")


class Join(Enum):
    OR = auto()
    AND = auto()
    ASIDE = auto()  # It says more about what came before: "after surgery", "who smoke".


@dataclass
class Chunk:
    join: Join
    use: Use = Use.RANK
    any_role: bool = False
    compared: bool = False  # It follows "versus".
    listed: bool = False  # A comma or a plain "and" joins it, so it may share a noun with its neighbour.
    pieces: list[Piece] = field(default_factory=list)

    def content(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind is not Kind.FILLER and not piece.negated]


def chunks(text: str, slot: Slot, linker: Linker, any_role: bool = False, from_title: bool = False) -> list[Chunk]:
    """In a title, "eczema and psoriasis" lists what a review covers; only "with eczema and psoriasis" asks for both."""
    # "Angiotensin converting enzyme (ACE) inhibitors" is one name once its abbreviation is set aside.
    defined = [] if linker.whole(text) else [match.span() for match in _DEFINED_ABBREVIATION.finditer(text)]
    plain = blank_out(text, defined)
    names = [replace(p, text=" ".join(p.text.split())) for p in linker.named(plain, slot)]
    found = [Chunk(Join.ASIDE, any_role=any_role)]
    position, in_list, outside = 0, False, found[0]
    for joint in [*_JOINTS.finditer(blank_out(plain, [(p.start, p.end) for p in names], "_")), None]:
        end = joint.start() if joint else len(text)
        for name in [piece for piece in names if position <= piece.start < end]:
            found[-1].pieces += [*linker.unnamed(plain, position, name.start, slot), name]
            position = name.end
        found[-1].pieces += linker.unnamed(plain, position, end, slot)
        if joint:
            position, cue = joint.end(), str(joint.lastgroup)
            outside = found[-1] if joint[0] in "([" else outside
            in_list = joint[0] == "," or (in_list and cue in ("both", "either", "listed", "closed"))
            covers_each = from_title and joint[0].lower() == "and" and " with " not in text[: joint.start()].lower()
            cue = "either" if cue == "both" and (in_list or covers_each) else cue
            found.append(_next_chunk(cue, slot, found[-1], outside))
    kept = _without_empty(found)
    _share_nouns(kept, text, slot, linker)
    abbreviations = [Piece(start + 1, end - 1, text[start + 1 : end - 1], Kind.QUALIFIER) for start, end in defined]
    return [*kept, *(Chunk(Join.ASIDE, _use_before(piece, kept), pieces=[piece]) for piece in abbreviations)]


def _use_before(abbreviation: Piece, found: list[Chunk]) -> Use:
    earlier = [chunk.use for chunk in found if chunk.pieces[0].start < abbreviation.start]
    return earlier[-1] if earlier else Use.RANK


def _next_chunk(cue: str, slot: Slot, last: Chunk, outside: Chunk) -> Chunk:
    following = Chunk(Join.ASIDE, compared=last.compared)
    match cue:
        case "indifferent":
            following.use = Use.NONE
        case "negated" if slot in (Slot.POPULATION, Slot.INTERVENTION):
            following.use = Use.DEMOTE
        case "prevented":
            following.any_role = True
        case "either" | "listed":
            following = replace(last, join=Join.OR, listed=True, pieces=[])
        case "both" | "added":
            following = replace(last, join=Join.AND, listed=True, pieces=[])
        case "closed":
            following = replace(outside, join=Join.ASIDE, listed=False, pieces=[])
        case "having" if slot is Slot.POPULATION:
            following.join = Join.AND
        case "versus":
            following.compared = slot is Slot.INTERVENTION
        case "aside" if slot is Slot.INTERVENTION:  # In "interventions for smoking", smoking is no intervention.
            following.any_role = True
    # "Without a history of stroke", "not receiving insulin": the negation waits for something to negate.
    if (
        last.use is not Use.RANK
        and following.use is Use.RANK
        and cue != "closed"
        and not (last.content() or last.listed)
    ):
        following.use = last.use
    return following


def _without_empty(found: list[Chunk]) -> list[Chunk]:
    """In "smokers or patients with COPD", the "or" passes over the empty words to join COPD."""
    kept: list[Chunk] = []
    waiting: Join | None = None
    for chunk in found:
        if waiting in (Join.OR, Join.ASIDE) and chunk.join is not Join.OR:
            chunk.join = waiting
        waiting = None if chunk.content() else chunk.join
        if chunk.pieces:
            kept.append(chunk)
    return kept


def _share_nouns(found: list[Chunk], text: str, slot: Slot, linker: Linker) -> None:
    """Read "breast and ovarian cancer" as breast cancer or ovarian cancer, and "hepatitis B or C" as two names."""
    for left, right in reversed(list(pairwise(found))):
        if not (right.listed and left.pieces and right.pieces):
            continue
        letter, head = right.pieces[0], left.pieces[-1].text.split()[:-1]
        if (
            head
            and len(letter.text) <= 2
            and (shared := linker.whole(" ".join([*head, letter.text]), letter.start, slot))
        ):
            right.pieces[0] = shared
        if not (left.content() and right.content()) or left.pieces[-1].kind is Kind.DRUG:
            continue
        first, last = left.content()[0], left.pieces[-1]
        nouns = " ".join(piece.text for piece in right.pieces).split()
        for count in range(min(len(nouns) - 1, 4), 0, -1):
            if shared := linker.whole(" ".join([text[first.start : last.end], *nouns[-count:]]), first.start, slot):
                left.pieces[left.pieces.index(first) :] = [shared]
                right.join = Join.OR
                break

"""Split a whole question or a review's title into its parts, by the words that introduce each."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from picodex.query.parse.linker import Kind, Linker, Piece, blank_out
from picodex.query.parse.stop_words import FILLERS, PEOPLE, QUALIFIERS, all_among
from picodex.query.question import Slot
from picodex.text import words

_CUES = re.compile(
    r"""\b(?:
      (?P<skip>with\ or\ without|in\ combination|in\ addition|added\ to|due\ to|at\ (?:\w+\ )?risk\ (?:of|for))
    | (?P<verdict>(?:higher|lower|better|worse),\ (?:higher|lower|better|worse),?\ or\ the\ same)
    | (?P<comparing>(?:when\ )?comparing|comparison\ of|(?:the\ )?effect(?:s|iveness)?\ of|efficacy\ of|does|do|can)
    | (?P<versus>versus|vs\b\.?|compared\ (?:with|to)|(?:rather|better|more\ effective|safer)\ than|instead\ of)
    | (?P<prevent>(?:(?:for|in|to|at)\ )?(?:the\ )?(?:(?:primary|secondary)\ )?
        (?:prevention\ of|prophylaxis\ (?:of|against)|prevent(?:s|ing)?))
    | (?P<affect>(?:(?:for|in|to|at)\ )(?:reduc|improv|increas|decreas|promot|lower|reliev|enhanc)(?:e|ing)?
        | (?:reduce|improve|increase|decrease|affect|promote|relieve|shorten|prolong|cause)s?(?!\ (?:in|of)\b))
    | (?P<treat>(?:(?:for|in)\ )(?:the\ )?(?:treatment\ of|management\ of|treating|managing)|to\ treat|for)
    | (?P<setting>in|among|amongst|after|following|during|before|undergoing)
    | (?P<on>on)
    | (?P<joiner>to|with|and)
    )(?![\w-])(?<!-in)(?<!-on)(?<!-to)
    | (?P<comma>,(?=\s*(?:is|are|what|how|which)\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_PEOPLE = re.compile(r"\b(patients|people|pregnan\w+|labou?r|smokers|workers|students|survivors|carers)\b", re.I)
_ILLNESS = {Kind.DISEASE, Kind.SYMPTOM}
_INACTIVE = QUALIFIERS | {"placebo", "sham", "control"}
_BRACKETS = re.compile(r"\([^()]*\)")


@dataclass(frozen=True)
class Part:
    slot: Slot
    text: str
    any_role: bool = False


@dataclass
class _Stretch:
    cue: str
    start: int
    end: int
    slot: Slot = Slot.INTERVENTION


def split(question: str, linker: Linker) -> list[Part]:
    """The parts in order. A slot may have several."""
    pieces = _linked(question, linker)
    stretches = _stretches(question, pieces)
    if len(stretches) == 1:
        return _by_kind(question, pieces)
    cues = {stretch.cue for stretch in stretches}
    if all_among(FILLERS, words(question[: stretches[0].end])):
        cues.add("empty start")
    kept: list[_Stretch] = []
    for stretch in stretches:
        inside = [piece for piece in pieces if stretch.start <= piece.start < stretch.end]
        slot = _slot(stretch.cue, question[stretch.start : stretch.end], inside, cues)
        continues = stretch.cue == "setting" or (kept and words(question[: kept[-1].end])[-1:] in (["or"], ["and"]))
        if slot is None or (continues and slot is kept[-1].slot):
            kept[-1].end = stretch.end
        else:
            kept.append(replace(stretch, slot=slot))
    _put_active_arm_first(question, kept)
    _take_disease_from_last_arm(question, pieces, kept)
    # With no condition named, what is prevented is all that says which trials are wanted.
    population = " ".join(question[s.start : s.end] for s in kept if s.slot is Slot.POPULATION)
    prevented = Slot.POPULATION if all_among(QUALIFIERS, words(population)) else Slot.OUTCOME
    return [
        Part(prevented if stretch.cue == "prevent" else stretch.slot, text, stretch.cue == "prevent")
        for stretch in kept
        if (text := question[stretch.start : stretch.end].strip(" ?.,:"))
    ]


def _linked(question: str, linker: Linker) -> list[Piece]:
    """The names in running text, and those that a lone word can be: "copd"."""
    named = linker.named(question)
    edges = [0, *(edge for piece in named for edge in (piece.start, piece.end)), len(question)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    lone = [piece for gap in gaps for piece in linker.unnamed(question, *gap, Slot.POPULATION) if piece.links]
    return sorted([*named, *lone], key=lambda piece: piece.start)


def _put_active_arm_first(question: str, kept: list[_Stretch]) -> None:
    """ "Placebo versus aspirin" and "high versus low dose aspirin" are both about aspirin."""
    for first, second in pairwise(kept):
        said = words(question[first.start : first.end])
        if first.slot is Slot.INTERVENTION and second.cue == "versus" and all_among(_INACTIVE, said):
            first.slot, second.slot = Slot.COMPARATOR, Slot.INTERVENTION


def _take_disease_from_last_arm(question: str, pieces: list[Piece], kept: list[_Stretch]) -> None:
    """ "Laparoscopic versus open repair of inguinal hernia" has no other population."""
    last = kept[-1]
    diseases = [piece for piece in pieces if piece.kind in _ILLNESS and piece.start >= last.start]
    is_arm = last.slot is Slot.COMPARATOR and all(stretch.slot is not Slot.POPULATION for stretch in kept)
    if is_arm and diseases and (of := question.rfind(" of ", last.start, diseases[-1].start)) > 0:
        kept.append(_Stretch("treat", of + len(" of "), last.end, Slot.POPULATION))
        last.end = of


def _stretches(question: str, pieces: list[Piece]) -> list[_Stretch]:
    """Cut at each cue that is outside brackets and concept names ("carcinoma in situ")."""
    names = [(piece.start, piece.end) for piece in pieces if " " in piece.text and "prevent" not in piece.text]
    bare = blank_out(question, [*names, *(match.span() for match in _BRACKETS.finditer(question))], "_")
    found = list(_CUES.finditer(bare))
    stretches = [_Stretch("start", 0, len(question))]
    for number, match in enumerate(found):
        cue, last = str(match.lastgroup), stretches[-1]
        if cue == "joiner":
            if not _ends_first_arm(match, found[:number], found[number + 1 :], stretches):
                continue
            cue = "versus"
        effect_asked = re.search(r"\b(effect|impact|influence)s? of\b", bare[: match.start()], re.IGNORECASE)
        if cue == "skip" or (cue == "on" and not effect_asked):
            continue
        last.end = match.start()
        stretches.append(_Stretch(cue, match.end(), len(question)))
    return stretches


def _ends_first_arm(
    joiner: re.Match[str], before: list[re.Match[str]], after: list[re.Match[str]], stretches: list[_Stretch]
) -> bool:
    """In "comparing A with B to C" the arms divide at "to"; failing that at "with", and then at "and"."""
    if not any("compari" in cue[0].lower() for cue in before) or any(s.cue == "versus" for s in stretches):
        return False
    order = ["and", "with", "to"]
    stronger = order[order.index(joiner[0].lower()) + 1 :]
    return not any(cue.lastgroup == "versus" or cue[0].lower() in stronger for cue in after)


def _slot(cue: str, text: str, pieces: list[Piece], cues: set[str]) -> Slot | None:
    """None continues the part before."""
    kinds = {piece.kind for piece in pieces}
    people = not PEOPLE.isdisjoint(words(text)) or _PEOPLE.search(text)
    ill = bool(kinds & _ILLNESS)
    match cue:
        case "start" if "verdict" in cues:
            return Slot.OUTCOME
        case "start" if ill and "treat" not in cues and not kinds & {Kind.DRUG, Kind.PROCEDURE}:
            return Slot.OUTCOME if "comparing" in cues else Slot.POPULATION
        case "treat" if {"empty start", "setting"} <= cues and not (ill or people):
            return None  # "Interventions for handwashing in nurses"
        case "start" | "comma" | "comparing" | "verdict":
            return Slot.INTERVENTION
        case "versus":
            return Slot.COMPARATOR
        case "prevent" | "affect" | "on":
            return Slot.OUTCOME
        case "treat" if "verdict" not in cues:
            return Slot.POPULATION
    return Slot.POPULATION if people or ill or Kind.PROCEDURE in kinds else None


def _by_kind(question: str, pieces: list[Piece]) -> list[Part]:
    """Bare keywords: "asthma budesonide". Each stretch ends with the name that gives it its slot."""
    slots = {
        Kind.DISEASE: Slot.POPULATION,
        Kind.SYMPTOM: Slot.POPULATION,
        Kind.DRUG: Slot.INTERVENTION,
        Kind.PROCEDURE: Slot.INTERVENTION,
    }
    ends = [(slots[piece.kind], piece.end) for piece in pieces if piece.kind in slots]
    if not ends:
        return [Part(Slot.INTERVENTION, question, any_role=True)]
    parts, start = [], 0
    for (slot, end), following in zip(ends, [*ends[1:], None], strict=True):
        if following is None or following[0] is not slot:
            parts.append(Part(slot, question[start : end if following else None].strip()))
            start = end
    return parts

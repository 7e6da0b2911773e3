"""A search's account of itself, in plain sentences."""

from collections import Counter
from collections.abc import Sequence

from more_itertools import map_reduce

from picodex import MatchKind, Slot
from picodex.api.answers import Account, How, Link, OtherWordings, Term, Use

USES = {Use.RANK: "ranks by", Use.DEMOTE: "ranks down", Use.NONE: "ignores"}


def meaning(terms: Sequence[Term]) -> str:
    """The terms have one text. They are several when it stands for several concepts."""
    term, links = terms[0], [term.concept for term in terms if term.concept]
    concepts = " or ".join(dict.fromkeys(f"{link.name} ({link.id})" for link in links))
    if "drop" in term.corrections:
        return f'"{term.text}" as {concepts}, dropped' if concepts else f'"{term.text}", dropped'
    if term.use is Use.NONE:
        return f'"{term.text}"'
    role = ", in any role" if term.any_role and term.use is Use.FILTER else ""
    if not links:
        return f'"{term.text}" as words{" or their synonyms" if len(term.phrases) > 1 else ""}{role}'
    return f'"{term.text}" {"=" if links[0].how is How.NAME else "~"} {concepts}{role}'


def clauses(terms: Sequence[Term], slot: Slot) -> list[tuple[str, list[Term]]]:
    """What a slot's terms do: each group that must be met, then the terms of each other use."""
    grouped: dict[tuple[Use, int], list[Term]] = {}
    for term in sorted(terms, key=lambda term: list(Use).index(term.use)):
        if term.slot is slot:
            grouped.setdefault((term.use, term.group), []).append(term)
    return [(USES.get(use, "must have"), members) for (use, _), members in grouped.items()]


def meanings(terms: Sequence[Term]) -> str:
    by_text = map_reduce(terms, lambda term: term.text)
    return (" or " if terms[0].use is Use.FILTER else ", ").join(map(meaning, by_text.values()))


def in_one_line(topic: str, terms: Sequence[Term]) -> str:
    parts = (f"{slot} {use} {meanings(members)}" for slot in Slot for use, members in clauses(terms, slot))
    return f"{topic or 'Understood as'}: {'; '.join(parts)}"


def some_names(links: Sequence[Link], most: int) -> str:
    shown = links[:most]
    rest = f" and {len(links) - len(shown):,} more" if len(links) > len(shown) else ""
    return "; ".join(link.name for link in shown) + rest


def other_wordings(offer: OtherWordings) -> str:
    listed = ", ".join(f'"{wording.text}" (+{wording.adds:,})' for wording in offer.wordings)
    option = f'--add "{offer.key}={offer.wordings[0].text}"'
    return f'Records may also put "{offer.term}" as {listed}. To search for one too, give it as in {option}.'


def tally(account: Account, limit: int | None) -> str:
    possible = account.total - account.full - account.likely
    likely = f", {account.likely:,} likely" if account.likely else ""
    counted = f"Matches: {account.total:,} ({account.full:,} full, {possible:,} possible{likely})."
    return (
        f"{counted} The best {limit:,} follow, and --all gives every one."
        if limit and account.total > limit
        else counted
    )


def partial_note(account: Account, listed: Counter[object]) -> str:
    """Partial matches can push matches out of a list that has room for them all. `listed` counts each kind."""
    if not (partial := listed[MatchKind.PARTIAL]):
        return ""
    shown = f"This list has {listed.total() - partial:,} of the {account.total:,} matches"
    return f"{shown}, and {partial:,} partial. --all gives every match and nothing partial."

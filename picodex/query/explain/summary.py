"""Tell the reviewer what a search did with their words, what it could not know, and what lost a trial."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from msgspec import Struct

from picodex.annotations import Annotation, Facet
from picodex.engine.fields import Key
from picodex.engine.plan import EVERYTHING, NOTHING, And, Plan, Terms
from picodex.query.explain.reasons import reasons
from picodex.query.hits import MatchKind, Reason
from picodex.query.parse.linker import Kind
from picodex.query.question import Slot, Trait
from picodex.query.retrieval.likely import Naming, naming
from picodex.query.search import Search
from picodex.query.selection import UNKNOWN, unknown
from picodex.query.terms import How, Link, Term, Use
from picodex.records import Record
from picodex.vocabulary.semantic_types import DRUG_ACTION, has_type

_CLASS_WORDING = re.compile(
    r"(inhibitor|agonist|blocker|analog(ue)?|agent|[a-z]{5}(ide|in|ine|one|ate|ole|an))s$", re.I
)
_NEAREST_TRIALS = 20
_PROPOSALS = 6
_MEMBERS_COUNTED = 200


class Reach(Struct, frozen=True):
    """What a filtering term's concept takes in."""

    term: str
    members: tuple[Link, ...] = ()  # Of a drug class, those that most matches have first.
    narrower: int = 0
    neighbours: tuple[Link, ...] = ()  # The nearest first.
    proposed: tuple[Link, ...] | None = None  # For a class with no members: what the nearest trials gave.


class Account(Struct, frozen=True):
    """How a search was understood and what it found."""

    terms: tuple[Term, ...]
    reach: tuple[Reach, ...]
    total: int  # Full, possible and likely matches.
    full: int
    unknown: dict[str, int]  # For each filter, the matches kept because their value is unknown.
    notes: tuple[str, ...]
    likely: int = 0


class Verdict(Struct, frozen=True):
    id: str
    title: str
    match: MatchKind
    found: bool  # It is in the whole result.
    lost_by: tuple[str, ...]
    reasons: tuple[Reason, ...]


def account(search: Search) -> Account:
    total = search.total
    # Nearly every record has a year, and counting within the result costs as much as finding it.
    limits = [chosen for chosen in search.filters if not chosen.selects]
    lacking = search.context.counts(search.snapshot, [chosen.unknown for chosen in limits])
    parts = [search.full_plan, *(And((search.plan, chosen.unknown)) for chosen in compress(limits, lacking))]
    full, *kept = search.snapshot.counts([part if total else NOTHING for part in parts])
    names = [chosen.name for chosen in limits]
    unknowns = dict.fromkeys(names, 0) | dict(zip(compress(names, lacking), kept, strict=True))
    cores = search.understanding.used(Use.FILTER)
    reach = [_reach(search, [t for t in cores if t.text == text]) for text in dict.fromkeys(t.text for t in cores)]
    unread = search.understanding.unused_corrections
    notes = [
        *filter(None, map(_linking_note, search.terms)),
        *(f'The question has no term "{text}", so that correction is not used.' for text in unread),
        *(_no_members_note(found) for found in reach if found.proposed is not None),
        *(
            f"Kept although their {name} is unknown: {count:,} of {total:,}."
            for name, count in unknowns.items()
            if count
        ),
        *_left_out(search),
        *(_other_wordings(search, exact) if (exact := total - len(search.likely)) else _why_empty(search)),
    ]
    distinct = tuple(dict.fromkeys(notes))
    return Account(search.understanding.terms, tuple(reach), total, full, unknowns, distinct, len(search.likely))


def _reach(search: Search, terms: list[Term]) -> Reach:
    """The terms have one text. They are several when it names a group of drug classes."""
    vocabulary, link, text = search.context.vocabulary, search.context.linker.link, terms[0].text
    concepts = [term.concept.id for term in terms if term.concept and term.concept.how is not How.SIMILAR]
    members = dict.fromkeys(member for concept in concepts for member in vocabulary.members(concept))
    given = search.snapshot.tally(search.plan, Key.INTERVENTION, _MEMBERS_COUNTED) if members else {}
    narrower = sum(len(vocabulary.narrower(concept)) - 1 for concept in concepts)
    is_class = bool(_CLASS_WORDING.search(text)) or any(has_type(vocabulary, c, DRUG_ACTION) for c in concepts)
    has_members = members or narrower or (terms[0].synonyms and concepts)
    is_empty_class = is_class and terms[0].slot is not Slot.POPULATION and not has_members
    return Reach(
        text,
        tuple(map(link, sorted(members, key=lambda member: -given.get(member, 0)))),
        narrower,
        tuple(link(neighbour.id) for term in terms for neighbour in search.expansions[term].neighbours),
        _nearest_interventions(search, concepts) if is_empty_class else None,
    )


def _nearest_interventions(search: Search, other_than: list[str]) -> tuple[Link, ...]:
    linker = search.context.linker
    given: Counter[str] = Counter()
    for rank, hit in enumerate(search.hits(_NEAREST_TRIALS), 1):
        interventions = {concept.id for concept in hit.annotation.concepts[Facet.INTERVENTION]}
        for concept in sorted(interventions - set(other_than)):
            given[concept] += 1 + _NEAREST_TRIALS // rank
    drugs = [concept for concept, _ in given.most_common() if linker.kind(concept) is Kind.DRUG]
    return tuple(map(linker.link, drugs[:_PROPOSALS]))


def _no_members_note(reach: Reach) -> str:
    names = ", ".join(link.name for link in reach.proposed or ())
    advice = f"The nearest trials gave {names}; add any that belong." if names else "Add its drugs by name."
    return f'The vocabulary lists no members of "{reach.term}". {advice}'


def _linking_note(term: Term) -> str | None:
    if term.synonyms:
        heading = term.broader if term.use is Use.FILTER else None
        return f'"{term.text}" is narrower than {heading.name}; search for that to find more.' if heading else None
    if term.concept is None:
        return f'"{term.text}" links to no concept, so it is searched as words.' if term.use is Use.FILTER else None
    if term.concept.how is How.SPELLING:
        return f'"{term.text}" may be a typo for {term.concept.name}; both are searched.'
    if term.concept.how is How.SIMILAR:
        return (
            f'"{term.text}" names no concept, so it is searched as words and as the nearest one, {term.concept.name}.'
        )
    if term.other_readings and term.use is Use.FILTER:
        others = ", ".join(f"{link.name} ({link.id})" for link in term.other_readings)
        return f'"{term.text}" is read as {term.concept.name}. It can also mean {others}.'
    return None


def _named(group: Sequence[Term]) -> str:
    return f"the {group[0].slot} " + " or ".join(dict.fromkeys(f'"{term.text}"' for term in group))


def _conditions(search: Search) -> dict[str, Plan]:
    """All that a match must meet, by name."""
    parts = {_named(group): search.group_plan(group, strict=search.question.strict) for group in search.groups}
    return parts | {f"the {chosen.name} filter": chosen.plan for chosen in search.filters}


def _all_but(conditions: dict[str, Plan], dropped: str) -> Plan:
    return And(tuple(plan for name, plan in conditions.items() if name != dropped))


def _other_wordings(search: Search, total: int) -> list[str]:
    """Count what the riskiest terms rule out: those that are neither a drug nor a disease."""
    if len(search.groups) < 2:
        return []
    conditions, linker = _conditions(search), search.context.linker
    names = [_named(group) for group in search.groups if naming(group, linker) is Naming.OPEN]
    counts = search.snapshot.counts([_all_but(conditions, name) for name in names])
    return [
        f"Trials may put {name} in other words. Records that lack only this: {count - total:,}. "
        "Add other wordings, or leave it out, to see them."
        for name, count in zip(names, counts, strict=True)
        if count > total
    ]


def _why_empty(search: Search) -> list[str]:
    """Name what is empty, and count what dropping each condition alone would give."""
    conditions = _conditions(search)
    without = [_all_but(conditions, name) for name in conditions]
    lenient = And((search.every_group(), *(chosen.plan for chosen in search.filters)))
    records, unstrict, *counts = search.snapshot.counts([EVERYTHING, lenient, *conditions.values(), *without])
    if not records:
        return ["The index has no records."]
    alone, dropped = counts[: len(conditions)], counts[len(conditions) :]
    notes = [f"No record meets {name}." for name, count in zip(conditions, alone, strict=True) if not count]
    notes = notes or ["Each condition is met by some record, but no record meets them all."]
    if len(conditions) > 1:
        notes += [
            f"Matches without {name}: {count:,}." for name, count in zip(conditions, dropped, strict=True) if count
        ]
    if unstrict:
        return [*notes, f"Matches when the search is not strict: {unstrict:,}."]
    return [*notes, "A broader term, or more hops, would take in related concepts."]


def _left_out(search: Search) -> list[str]:
    """Only a selection can leave out the records whose value is unknown, and it never does so in silence."""
    traits = [trait for trait, values in search.question.only.items() if values and UNKNOWN not in values]
    counts = search.snapshot.counts([And((search.without_selection(trait), unknown(trait))) for trait in traits])
    return [
        f"Left out because their {trait.words} is unknown: {count:,}."
        for trait, count in zip(traits, counts, strict=True)
        if count
    ]


def verdict(search: Search, record: Record, annotation: Annotation) -> Verdict:
    """Whether the whole result has this record and, if not, each part or filter that lost it."""

    def meets(plan: Plan) -> bool:
        return bool(search.snapshot.count(And((Terms(Key.ID, (record.id,)), plan))))

    lost_by = []
    for group in () if record.id in search.unselected.likely else search.groups:
        if not meets(search.group_plan(group)):
            lost_by.append(f"It does not meet {_named(group)}.")
        elif search.question.strict and not meets(search.group_plan(group, strict=True)):
            lost_by.append(f"You asked for full matches only. It has {_named(group)}, but not in that role.")
    lost_by += (
        f"It does not pass the {chosen.name} filter. {_value_of(chosen.subject, record, annotation)}"
        for chosen in search.filters
        if not meets(chosen.plan)
    )
    match, why = search.kinds([record.id])[record.id], reasons(search, record, annotation)
    return Verdict(record.id, record.title, match, not lost_by, tuple(lost_by), tuple(why))


def _value_of(subject: Trait | Facet, record: Record, annotation: Annotation) -> str:
    if isinstance(subject, Facet):
        names = "; ".join(concept.name for concept in annotation.concepts[subject])
        return f"Its {subject} was read as {names}." if names else f"No concept was read as its {subject}."
    traits = annotation.traits
    bounds = {"from": traits.min_age, "to": traits.max_age}
    ages = [f"{word} {years:g}" for word, years in bounds.items() if years is not None]
    value = {
        Trait.YEAR: record.year,
        Trait.DESIGN: traits.design,
        Trait.SAMPLE_SIZE: traits.sample_size,
        Trait.AGE: ages and f"{' '.join(ages)} years",
        Trait.SEX: traits.sex,
    }[subject]
    verb = "is" if subject is Trait.YEAR or not value else "was read as"
    return f"Its {subject.words} {verb} {value or UNKNOWN}."

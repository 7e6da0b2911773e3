"""Turn an understood question into plans: which records match fully, possibly or in part."""

from dataclasses import dataclass

from picodex.annotations import Facet, Sex
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import NOTHING, And, Exists, Not, Or, Phrase, Plan, Range, Terms, all_of, any_of, or_unknown
from picodex.engine.texts import ROLE_STEMS
from picodex.query.expansion import Expansion
from picodex.query.question import AgeGroup, Question, Slot
from picodex.query.terms import How, Term
from picodex.schema.documents import ROLE_KEYS, ROLE_UNDER

# In months. Adulthood starts at 18, as in trials' criteria, and not at MeSH's 19.
_AGE_MONTHS = {
    AgeGroup.INFANT: (0, 23),
    AgeGroup.CHILD: (24, 155),
    AgeGroup.ADOLESCENT: (156, 215),
    AgeGroup.ADULT: (216, 779),
    AgeGroup.OLDER_ADULT: (780, 1500),
}


@dataclass(frozen=True)
class Filter:
    """`plan` keeps the records that pass, and those of `unknown`."""

    name: str
    plan: Plan
    unknown: Plan


def facets_of(term: Term) -> tuple[Facet, ...]:
    return tuple(Facet) if term.any_role else (term.slot.facet,)


def role_fields(term: Term) -> list[tuple[Key, Text]]:
    """Where a record keeps the concepts and the words of the term's role. An intervention is met by either arm."""
    if term.slot is Slot.COMPARATOR:
        return [(Key.COMPARATOR_UNDER, Text.COMPARATOR_STEMS)]
    return [(ROLE_UNDER[facet], ROLE_STEMS[facet]) for facet in facets_of(term)]


def in_role(term: Term) -> Plan:
    """The record has the term in the role asked for."""
    parts = [_own_words(term, words) for _, words in role_fields(term)]
    # "Small cell lung cancer" must be named, as its words may be part of another name.
    if term.concept and term.is_name and not term.synonyms:
        parts = [And((Terms(Key.MENTIONED_UNDER, (term.concept.id,)), any_of(*parts)))]
    if term.concept and term.concept.how is not How.SIMILAR:
        parts += [Terms(concepts, (term.concept.id,)) for concepts, _ in role_fields(term)]
    return Or(tuple(parts))


def anywhere(term: Term, expansion: Expansion, hops: int) -> Plan:
    """The record has the term in any role or none, or has the next broader condition, or a neighbour."""
    parts = [_own_words(term, Text.STEMS)]
    if term.is_name and len(term.stems) > 1:
        parts += [_every_word(term, ROLE_STEMS[facet]) for facet in facets_of(term)]
    if expansion.key_word:
        parts.append(Terms(Text.STEMS, (expansion.key_word,)))
    if term.concept:
        parts.append(Terms(Key.MENTIONED_UNDER, (term.concept.id,)))
    return Or((*parts, around(expansion, hops)))


def around(expansion: Expansion, hops: int) -> Plan:
    """The record's population is the next broader condition, or it names a neighbour."""
    near = tuple(neighbour.id for neighbour in expansion.neighbours if neighbour.hops <= hops)
    linked = (Terms(ROLE_KEYS[Facet.POPULATION], expansion.broader), Terms(Key.MENTIONED, near))
    return Or(tuple(part for part in linked if part.values))


def _own_words(term: Term, field: Text) -> Plan:
    if term.is_name:
        return any_of(*(Phrase(field, phrase) for phrase in term.phrases))
    return _every_word(term, field) if term.stems else NOTHING


def _every_word(term: Term, field: Text) -> Plan:
    return all_of(*(Terms(field, (stem,)) for stem in term.stems))


def filters(question: Question) -> list[Filter]:
    chosen: list[tuple[str, Key | Number, Plan]] = []
    if question.since is not None or question.until is not None:
        chosen.append(("year", Number.YEAR, Range(Number.YEAR, question.since, question.until)))
    if question.designs:
        chosen.append(("design", Key.DESIGN, Terms(Key.DESIGN, tuple(map(str, question.designs)))))
    if question.sex:
        chosen.append(("sex", Key.SEX, Terms(Key.SEX, (str(question.sex), str(Sex.BOTH)))))
    if question.min_sample_size is not None or question.max_sample_size is not None:
        size = Range(Number.SAMPLE_SIZE, question.min_sample_size, question.max_sample_size)
        chosen.append(("sample size", Number.SAMPLE_SIZE, size))
    made = [Filter(name, or_unknown(plan, field), Not(Exists(field))) for name, field, plan in chosen]
    if question.ages:
        unknown = Not(Or((Exists(Number.MIN_AGE_MONTHS), Exists(Number.MAX_AGE_MONTHS))))
        made.append(Filter("age", any_of(*map(_overlaps, question.ages)), unknown))
    for facet, concepts in question.annotated.items():
        made.append(Filter(facet, And(tuple(Terms(ROLE_KEYS[facet], (concept,)) for concept in concepts)), NOTHING))
    return made


def _overlaps(group: AgeGroup) -> Plan:
    """A trial of people aged up to 18 is not a trial of adults, so its ages must pass the group's start."""
    youngest, oldest = _AGE_MONTHS[group]
    starts_in_time = or_unknown(Range(Number.MIN_AGE_MONTHS, None, oldest), Number.MIN_AGE_MONTHS)
    ends_in_time = or_unknown(Range(Number.MAX_AGE_MONTHS, youngest + 1 if youngest else 0), Number.MAX_AGE_MONTHS)
    return And((starts_in_time, ends_in_time))

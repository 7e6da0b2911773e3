"""Turn an understood question into plans: which records match fully, possibly or in part."""

from dataclasses import dataclass

from picodex.annotations import Facet, Sex
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import NOTHING, And, Or, Phrase, Plan, Range, Terms, all_of, any_of, or_unknown
from picodex.engine.texts import ROLE_STEMS
from picodex.query import selection
from picodex.query.expansion import Expansion
from picodex.query.question import Question, Slot, Trait
from picodex.query.terms import How, Term
from picodex.schema.documents import ROLE_KEYS, ROLE_UNDER


@dataclass(frozen=True)
class Filter:
    """`plan` keeps the records that pass, and those of `unknown`."""

    subject: Trait | Facet
    plan: Plan
    unknown: Plan = NOTHING
    selects: bool = False  # It takes part of a result that was found without it.

    @property
    def name(self) -> str:
        if isinstance(self.subject, Facet):
            return f"{self.subject} concept"
        return f"exact {self.subject.words}" if self.selects else self.subject.words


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
    parts = [_own_words(term, Text.STEMS, expansion.key_word)]
    if term.is_name and len(term.stems) > 1:
        parts += [_every_word(term, ROLE_STEMS[facet]) for facet in facets_of(term)]
    if term.concept:
        parts.append(Terms(Key.MENTIONED_UNDER, (term.concept.id,)))
    return any_of(*parts, *around(expansion, hops))


def around(expansion: Expansion, hops: int) -> list[Plan]:
    """The record's population is the next broader condition, or it names a neighbour."""
    near = tuple(neighbour.id for neighbour in expansion.neighbours if neighbour.hops <= hops)
    linked = (Terms(ROLE_KEYS[Facet.POPULATION], expansion.broader), Terms(Key.MENTIONED, near))
    return [part for part in linked if part.values]


def _own_words(term: Term, field: Text, key_word: str | None = None) -> Plan:
    """Phrases are slow to match, so one is left out if a word of it is enough alone."""
    phrases = term.phrases if term.is_name else ()
    enough = [*(phrase[0] for phrase in phrases if len(phrase) == 1), *filter(None, [key_word])]
    parts: list[Plan] = [Phrase(field, (word,)) for word in dict.fromkeys(enough)]
    parts += [Phrase(field, phrase) for phrase in phrases if set(phrase).isdisjoint(enough)]
    if term.stems and not term.is_name:
        parts.append(_every_word(term, field))
    return any_of(*parts)


def _every_word(term: Term, field: Text) -> Plan:
    return all_of(*(Terms(field, (stem,)) for stem in term.stems))


def filters(question: Question) -> list[Filter]:
    limits: dict[Trait, Plan] = {}
    if question.since is not None or question.until is not None:
        limits[Trait.YEAR] = or_unknown(Range(Number.YEAR, question.since, question.until), Number.YEAR)
    if question.designs:
        limits[Trait.DESIGN] = or_unknown(Terms(Key.DESIGN, tuple(map(str, question.designs))), Key.DESIGN)
    if question.sex:
        limits[Trait.SEX] = or_unknown(Terms(Key.SEX, (str(question.sex), str(Sex.BOTH))), Key.SEX)
    if question.min_sample_size is not None or question.max_sample_size is not None:
        size = Range(Number.SAMPLE_SIZE, question.min_sample_size, question.max_sample_size)
        limits[Trait.SAMPLE_SIZE] = or_unknown(size, Number.SAMPLE_SIZE)
    if question.ages:
        limits[Trait.AGE] = any_of(*map(selection.may_include, question.ages))
    made = [Filter(trait, plan, selection.unknown(trait)) for trait, plan in limits.items()]
    for trait, values in question.only.items():
        if values:
            made.append(Filter(trait, any_of(*(selection.having(trait, value) for value in values)), selects=True))
    for facet, concepts in question.annotated.items():
        made.append(Filter(facet, And(tuple(Terms(ROLE_KEYS[facet], (c,)) for c in concepts)), selects=True))
    return made

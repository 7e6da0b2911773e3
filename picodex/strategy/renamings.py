"""What the records found call the headings, qualifiers and publication types that a strategy names.

The index holds today's ids, so the names that the files gave are read from the records themselves.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from picodex.engine import plan as plans
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.records import Record
from picodex.schema.documents import decode_entry, name_key
from picodex.strategy.compile import Planner
from picodex.strategy.headings import is_spelling_of, type_id
from picodex.strategy.notices import Notice, Topic, excerpt
from picodex.strategy.tree import Heading, PublicationType, Subheading, walk

READ_BY_RUN, READ_BY_CHECK = 1_000, 100_000

_Renaming = tuple[str, str, str]  # The kind, the record's name and today's.


def renamings(planner: Planner, line: int, most: int) -> Iterator[Notice]:
    """A notice for each name that was mapped in the line's records, of which at most `most` are read."""
    indexing = _NamedIndexing(planner, line)
    if not (indexing.concepts or indexing.qualifiers):
        return
    carrying = plans.And((planner.lines[line], indexing.plan))
    found = Counter[_Renaming]()
    read = 0
    for entry in planner.snapshot.entries(carrying, most):
        read += 1
        found.update(set(indexing.renamed(decode_entry(entry).record)))
    among = f"the first {most:,} records read" if read == most else f"line {line}'s records"
    for (kind, given, today), count in sorted(found.items()):
        message = f'In {count:,} of {among}, the {kind} {excerpt(given)} was taken as today\'s "{today}".'
        yield Notice("mapped-in-records", Topic.HEADINGS, message)


class _NamedIndexing:
    def __init__(self, planner: Planner, line: int) -> None:
        feeding = planner.strategy.feeding(line)
        nodes = [node for each in planner.strategy.lines if each.number in feeding for node in walk(each.node)]
        named = [node for node in nodes if isinstance(node, Heading | PublicationType)]
        self.concepts = {concept for node in named if node.id for concept in planner.ids(node)}
        self.qualifiers = {q for node in nodes if isinstance(node, Heading | Subheading) for q in node.qualifiers}
        types = [planner.bounds(node).sure for node in named if isinstance(node, PublicationType)]
        self.plan = plans.Or(
            (Terms(Key.HEADING, tuple(self.concepts)), Terms(Key.QUALIFIER, tuple(self.qualifiers)), *types)
        )
        self._vocabulary = vocabulary = planner.vocabulary
        self._type_id = cache(lambda name: type_id(vocabulary, name))
        self._qualifier = cache(lambda given_id, name: vocabulary.qualifier(name) or vocabulary.qualifier(given_id))

    def renamed(self, record: Record) -> Iterator[_Renaming]:
        concepts = [("heading", h.name, self._vocabulary.assigned(h.id, h.name)) for h in record.headings]
        concepts += [("publication type", name, self._type_id(name)) for name in record.publication_types]
        for kind, name, concept in concepts:
            if concept in self.concepts and name_key(today := self._vocabulary.name_of(concept)) != name_key(name):
                yield kind, name, today
        for given in (qualifier for heading in record.headings for qualifier in heading.qualifiers):
            known = self._qualifier(given.id, given.name)
            if known and known.id in self.qualifiers and not is_spelling_of(known, given.name):
                yield "qualifier", given.name, known.name

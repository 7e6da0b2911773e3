"""The concepts' ids and the links between them: MeSH's trees, mapped headings and drug classes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from sys import intern

from picodex.errors import NotFoundError
from picodex.vocabulary import storage

_CACHED_CONCEPTS = 1 << 13


class Graph:
    """Every method takes former ids too, and returns current ones. An unknown id has no links."""

    def __init__(self, folder: Path, manifest: storage.Manifest) -> None:
        self._manifest = manifest
        self._ids = storage.read_strings(folder, "ids")
        self._id_rows = storage.read_numbers(folder, "id-rows")
        self._row_ids = storage.read_numbers(folder, "row-ids")
        self._former_ids = storage.Lists(folder, "former-ids")
        self._trees = storage.read_strings(folder, "trees")
        self._tree_rows = storage.read_numbers(folder, "tree-rows")
        self._tree_numbers = storage.Lists(folder, "tree-numbers")
        self._broader = storage.Lists(folder, "broader")
        self._mapped = storage.Lists(folder, "mapped")
        self._classes = storage.Lists(folder, "classes")
        self._members = storage.Lists(folder, "members")
        self._category = storage.Lists(folder, "category")
        # A trie is several times slower than a dictionary, and one walk asks for the same concepts again and again.
        self._cached_row = lru_cache(_CACHED_CONCEPTS)(self._row)
        self.id_at = lru_cache(_CACHED_CONCEPTS)(self._id_at)
        self.tree_numbers = lru_cache(_CACHED_CONCEPTS)(self._read_tree_numbers)
        self._cached_children = lru_cache(_CACHED_CONCEPTS)(self._children)
        self._cached_covering = lru_cache(_CACHED_CONCEPTS)(self._covering)
        self._cached_lineage = lru_cache(_CACHED_CONCEPTS)(self._lineage)
        self._cached_categories = lru_cache(_CACHED_CONCEPTS)(self._categories)

    def __len__(self) -> int:
        return len(self._row_ids)

    def __iter__(self) -> Iterator[str]:
        """Current ids, headings first."""
        return map(self.id_at, range(len(self)))

    def __contains__(self, concept: str) -> bool:
        return self._cached_row(concept) is not None

    def current(self, concept: str) -> str | None:
        """The id that a concept has in this vocabulary, if it has one."""
        return self.id_at(self.row(concept)) if concept in self else None

    def former_ids(self, concept: str) -> tuple[str, ...]:
        """Ids that older records carry for this concept, such as the supplementary record that a heading was."""
        return tuple(map(self._ids.restore_key, self._former_ids[self.row(concept)])) if concept in self else ()

    def row(self, concept: str) -> int:
        """The concept's place in the order of iteration."""
        if (row := self._cached_row(concept)) is None:
            raise NotFoundError(f"{concept} is not a concept of {self._manifest.name}.")
        return row

    def _row(self, concept: str) -> int | None:
        number = self._ids.get(concept) if concept.isascii() else None
        return None if number is None else self._id_rows[number]

    def _id_at(self, row: int) -> str:
        return intern(self._ids.restore_key(self._row_ids[row]))  # So that the caches share one string.

    def _linked(self, links: storage.Lists, concept: str) -> tuple[str, ...]:
        row = self._cached_row(concept)
        return () if row is None else tuple(map(self.id_at, links[row]))

    def _owners(self, tree_numbers: Iterable[str]) -> list[str]:
        rows = {self._tree_rows[self._trees[number]] for number in tree_numbers if number in self._trees}
        return [self.id_at(row) for row in sorted(rows)]

    def _numbers_below(self, concept: str) -> Iterator[str]:
        for number in self.tree_numbers(concept):
            yield from self._trees.iterkeys(number + ".")

    def _read_tree_numbers(self, concept: str) -> tuple[str, ...]:
        return tuple(map(self._trees.restore_key, self._tree_numbers[self.row(concept)])) if concept in self else ()

    def categories(self, concept: str) -> frozenset[str]:
        """Tree tops such as "C08". A concept outside the trees has those of the headings that it is mapped to."""
        return self._cached_categories(concept)

    def _categories(self, concept: str) -> frozenset[str]:
        if concept not in self:
            return frozenset()
        reached = _reach(concept, lambda lower: self._linked(self._broader, lower))
        tops = frozenset(number[:3] for upper in reached for number in self.tree_numbers(upper))
        return tops or frozenset(self._manifest.categories[n] for n in self._category[self.row(concept)])

    def parents(self, concept: str) -> tuple[str, ...]:
        """One step up in each tree, or the headings that a supplementary record is mapped to."""
        in_trees = self._owners(number.rpartition(".")[0] for number in self.tree_numbers(concept))
        return (*in_trees, *self._linked(self._broader, concept))

    def children(self, concept: str) -> tuple[str, ...]:
        """One step down in each tree, then the supplementary records that are mapped here."""
        return self._cached_children(concept)

    def _children(self, concept: str) -> tuple[str, ...]:
        own = self.tree_numbers(concept)
        in_trees = self._owners(number for number in self._numbers_below(concept) if number.rpartition(".")[0] in own)
        return (*in_trees, *self._linked(self._mapped, concept))

    def narrower(self, concept: str) -> frozenset[str]:
        """A Boolean explosion: the concept and the headings whose tree numbers begin with its own.

        A heading that is newer than the trees at hand counts as lying under the headings that it is mapped to.
        """
        if (current := self.current(concept)) is None:
            return frozenset()
        return frozenset((current, *self._owners(self._numbers_below(concept)), *self._new_headings.get(current, ())))

    @cached_property
    def _new_headings(self) -> dict[str, list[str]]:
        """The headings without tree numbers, by each concept above them."""
        below: dict[str, list[str]] = {}
        for heading in self._manifest.treeless_headings:
            for upper in self._above(heading):
                below.setdefault(upper, []).append(heading)
        return below

    def classes(self, concept: str) -> tuple[str, ...]:
        """The drug classes that the concept is a direct member of."""
        return self._linked(self._classes, concept)

    def members(self, concept: str) -> tuple[str, ...]:
        """The members of a drug class and of its narrower classes, headings first."""
        rows = {row for lower in self.narrower(concept) for row in self._members[self.row(lower)]}
        return tuple(map(self.id_at, sorted(rows)))

    def _above(self, concept: str) -> set[str]:
        """The concept, what it is mapped to, and all that lies over those by tree-number prefix."""
        reached = set(_reach(concept, lambda lower: self._linked(self._broader, lower)))
        numbers = [number for upper in reached for number in self.tree_numbers(upper)]
        return reached.union(*(self._cached_lineage(number.rpartition(".")[0]) for number in numbers))

    def _lineage(self, tree_number: str) -> tuple[str, ...]:
        """The headings at a tree number and at each of its prefixes."""
        if not tree_number:
            return ()
        return (*self._owners([tree_number]), *self._cached_lineage(tree_number.rpartition(".")[0]))

    def covering(self, concept: str) -> frozenset[str]:
        """Every concept whose search must find this one: itself, its drug classes, and all that is above them.

        Classes are not inherited downwards, since a drug's derivatives often do something else.
        """
        return self._cached_covering(concept)

    def _covering(self, concept: str) -> frozenset[str]:
        current = self.current(concept) or concept
        return frozenset(self._above(current).union(*map(self._above, self.classes(current))))

    def neighbours(self, concept: str) -> tuple[str, ...]:
        """What is one hop away: parents, children, classes and direct members."""
        linked = self.parents(concept), self.children(concept), self.classes(concept)
        return tuple(dict.fromkeys(sum(linked, ()) + self._linked(self._members, concept)))

    def within(self, concept: str, hops: int) -> dict[str, int]:
        """Concepts at most `hops` links away, nearest first, with their distances. The concept itself is at 0."""
        if (current := self.current(concept)) is None:
            return {}
        distances, frontier = {current: 0}, [current]
        while frontier and (distance := distances[frontier[0]] + 1) <= hops:
            frontier = list(dict.fromkeys(n for near in frontier for n in self.neighbours(near) if n not in distances))
            distances.update(dict.fromkeys(frontier, distance))
        return distances

    def path(self, upper: str, lower: str) -> list[str]:
        """A shortest chain of links from `upper` to `lower`, both included; empty if nothing joins them.

        It runs straight down if `upper` covers `lower`, and otherwise goes by any links.
        """
        start, goal = self.current(lower), self.current(upper)
        if start is None or goal is None:
            return []
        covering = self.covering(start)

        def upwards(concept: str) -> list[str]:
            return [above for above in self.parents(concept) + self.classes(concept) if above in covering]

        came_from = _reach(start, upwards if goal in covering else self.neighbours, goal)
        chain = [goal] if goal in came_from else []
        while chain and chain[-1] != start:
            chain.append(came_from[chain[-1]])
        return chain


def _reach(start: str, links: Callable[[str], Iterable[str]], goal: str | None = None) -> dict[str, str]:
    """Breadth-first search, which ends early at `goal`. Each concept reached gives the one before it."""
    came_from = {start: start}
    queue = [start]
    for concept in queue:
        if goal in came_from:
            break
        for linked in links(concept):
            if linked not in came_from:
                came_from[linked] = concept
                queue.append(linked)
    return came_from

"""The shape of a strategy across its lines: what a record must meet, and what rules it out."""

from collections.abc import Callable
from typing import NamedTuple

from picodex.strategy.tree import And, Node, Not, Or, Reference, Strategy, written


class Requirement(NamedTuple):
    """A record must meet the node or, if it is `excluded`, must not."""

    node: Node
    excluded: bool
    line: int  # Where it applies, which for an exclusion is the line with the NOT.


class Structure:
    """Walks follow references, and visit a line once however many paths lead to it."""

    def __init__(self, strategy: Strategy) -> None:
        self._nodes = {line.number: line.node for line in strategy.lines}

    @property
    def result(self) -> Node:
        return next(reversed(self._nodes.values()))

    def is_line(self, node: Node) -> bool:
        """It is a whole line, and not one part of one."""
        return node is self._nodes.get(node.at.line)

    def resolved(self, node: Node) -> Node:
        while isinstance(node, Reference):
            node = self._nodes[node.line]
        return node

    def reached(self, root: Node, below: Callable[[Node], tuple[Node, ...]] = written) -> list[Node]:
        found: dict[Node, None] = {}
        stack = [root]
        while stack:
            if (node := self.resolved(stack.pop())) not in found:
                found[node] = None
                stack.extend(reversed(below(node)))
        return list(found)

    def wanted(self, root: Node) -> list[Node]:
        """The nodes that are not under a NOT."""
        return self.reached(root, lambda node: (node.kept,) if isinstance(node, Not) else written(node))

    def alternatives(self, root: Node) -> list[Node]:
        return [n for n in self.reached(root, lambda n: n.parts if isinstance(n, Or) else ()) if not isinstance(n, Or)]

    def requirements(self, root: Node) -> list[Requirement]:
        found = []
        for node in self.reached(root, _required):
            if isinstance(node, Not):
                found += [Requirement(self.resolved(dropped), True, node.at.line) for dropped in node.dropped]
            elif not isinstance(node, And):
                found.append(Requirement(node, False, node.at.line))
        return found


def _required(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, And) else (node.kept,) if isinstance(node, Not) else ()

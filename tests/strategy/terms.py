"""Which of a strategy's terms are missing from its translation, judged from the translation's text alone."""

import re

from picodex.strategy.tree import Heading, PublicationType, Substance, Words, typed, walk
from picodex.text import words


def dropped_terms(strategy, translation):
    """A term is kept when each of its words is in the lines written for its own line."""
    rows, first, dropped = translation.text.splitlines(), 0, []
    for line in strategy.lines:
        last = translation.numbers.get(line.number, first)
        found = set(words(" ".join(rows[first:last])))
        said = " ".join(change.message for change in translation.changes if line.number in change.lines)
        first = last
        for node in walk(line.node, typed):
            if isinstance(node, Words):
                is_kept = _has(found, node.text)
            elif isinstance(node, PublicationType) and f'type "{node.name}" became' in said:
                is_kept = line.number in translation.numbers  # The platform has its own name for it.
            elif isinstance(node, Heading | PublicationType | Substance):
                is_kept = _has_subject(found, node.name, translation.target)
            else:
                continue
            if not is_kept:
                dropped.append((line.number, node))
    return dropped


def _has(found, text):
    """Wildcards differ among the platforms, and may be filled in or taken out, so they match anything."""
    if set(words(text)) <= found:
        return True
    patterns = (re.compile(".*".join(words(word))) for word in re.findall(r"[\w*?#]+", text) if words(word))
    return all(set(words(p.pattern)) <= found or any(map(p.fullmatch, found)) for p in patterns)


def _has_subject(found, name, target):
    """A name may become singular. As text words, it may also give way to a shorter synonym that it holds."""
    said = [word for word in words(name.removesuffix(" as Topic")) if word != "s"]
    kept = [word in found or word[:-1] in found or word[:-3] in found for word in said]
    return any(kept) if target in ("scopus", "wos") else all(kept)

"""Turns drafts into the tables of a vocabulary folder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from picodex.vocabulary import storage
from picodex.vocabulary.concepts import Draft, Origin, Qualifier, Term, is_descriptor
from picodex.vocabulary.keys import is_abbreviation, natural_order, term_key


def write_tables(folder: Path, name: str, drafts: Iterable[Draft], qualifiers: Sequence[Qualifier]) -> None:
    """Write everything but the vectors. Links to ids that have no draft are left out."""
    # Headings come first, so that tables which only they fill end early.
    ordered = sorted(drafts, key=lambda draft: (not is_descriptor(draft.id), draft.id))
    rows = {old: row for row, draft in enumerate(ordered) for old in draft.former_ids}
    rows |= {draft.id: row for row, draft in enumerate(ordered)}
    ids = storage.write_strings(folder, "ids", rows)
    storage.write_numbers(folder, "row-ids", (ids[draft.id] for draft in ordered))
    storage.write_numbers(folder, "id-rows", (rows[ids.restore_key(n)] for n in range(len(ids))))
    former = [sorted({ids[old] for old in d.former_ids if old != d.id and rows[old] == rows[d.id]}) for d in ordered]
    storage.write_lists(folder, "former-ids", former)

    _write_terms(folder, ordered)
    _write_trees(folder, ordered)
    _write_links(folder, "broader", "mapped", [draft.broader for draft in ordered], rows)
    _write_links(folder, "classes", "members", [draft.classes for draft in ordered], rows)
    categories = sorted({draft.category for draft in ordered} - {""})
    storage.write_lists(folder, "category", [[categories.index(d.category)] if d.category else [] for d in ordered])

    treeless = tuple(draft.id for draft in ordered if is_descriptor(draft.id) and not draft.tree_numbers)
    storage.write_manifest(
        folder,
        storage.Manifest(
            storage.FORMAT,
            name,
            qualifiers=tuple(qualifiers),
            treeless_headings=treeless,
            categories=tuple(categories),
        ),
    )


def _distinct_terms(draft: Draft) -> dict[Term, set[str]]:
    """The name, then each term that adds a spelling or a reading, with their keys."""
    hidden = {term.text.lower() for term in draft.terms if not term.in_text and term.origin is not Origin.WORDING}
    name = Term(draft.name, Origin.NAME, draft.name.lower() not in hidden)
    kept: dict[Term, set[str]] = {}
    seen: set[tuple[str, str]] = set()
    # NLM's terms go first, because only they name headings; plain ones go before their permutations.
    for term in (name, *sorted(draft.terms, key=lambda t: (t.origin is Origin.WORDING, t.origin, ", " in t.text))):
        key = term_key(natural_order(term.text))
        spelling = (key, term.text if is_abbreviation(term.text) else "")
        is_variant = ", Type " in term.text and (term_key(term.text), "") not in seen
        if (key and (spelling not in seen or is_variant or term.origin is Origin.WORDING)) or term is name:
            kept[term] = {key, term_key(term.text)} - {""}
            seen |= {spelling, (term_key(term.text), spelling[1])}
    return kept


def _write_terms(folder: Path, drafts: Sequence[Draft]) -> None:
    terms = [_distinct_terms(draft) for draft in drafts]
    strings = storage.write_strings(folder, "strings", {term.text for own in terms for term in own})
    packed = [
        [strings[t.text] << storage.STRING_SHIFT | t.origin | (0 if t.in_text else storage.NOT_IN_TEXT) for t in own]
        for own in terms
    ]
    storage.write_lists(folder, "terms", packed)

    owners: dict[str, dict[int, None]] = defaultdict(dict)
    for row, own in enumerate(terms):
        for own_keys in own.values():
            for key in own_keys:
                owners[key][row] = None
    keys = storage.write_strings(folder, "keys", owners)
    by_key = [list(owners[keys.restore_key(n)]) for n in range(len(keys))]
    # Nearly every key has one owner. The others are numbered after the last row, and listed apart.
    shared = [rows for rows in by_key if len(rows) > 1]
    numbers = iter(range(len(drafts), len(drafts) + len(shared)))
    storage.write_numbers(folder, "key-rows", (rows[0] if len(rows) == 1 else next(numbers) for rows in by_key))
    storage.write_lists(folder, "shared-keys", shared)


def _write_trees(folder: Path, drafts: Sequence[Draft]) -> None:
    owners = {number: row for row, draft in enumerate(drafts) for number in draft.tree_numbers}
    trees = storage.write_strings(folder, "trees", owners)
    storage.write_numbers(folder, "tree-rows", (owners[trees.restore_key(n)] for n in range(len(trees))))
    storage.write_lists(folder, "tree-numbers", [[trees[n] for n in sorted(set(d.tree_numbers))] for d in drafts])


def _write_links(folder: Path, up: str, down: str, targets: Sequence[Sequence[str]], rows: dict[str, int]) -> None:
    above = [sorted({rows[target] for target in own if target in rows} - {row}) for row, own in enumerate(targets)]
    below: list[list[int]] = [[] for _ in targets]
    for row, uppers in enumerate(above):
        for upper in uppers:
            below[upper].append(row)
    storage.write_lists(folder, up, above)
    storage.write_lists(folder, down, below)

"""A vocabulary folder, opened for looking up terms and walking the graph."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

from picodex.text import STOP_WORDS, words
from picodex.vocabulary import storage
from picodex.vocabulary.concepts import Concept, Origin, Qualifier, Term, is_descriptor
from picodex.vocabulary.graph import Graph
from picodex.vocabulary.keys import abbreviation_key, is_abbreviation, natural_order, term_key
from picodex.vocabulary.semantic_types import CLINICAL, SUBSTANCE, has_type

BUNDLED = Path(__file__).parent.parent / "data" / "vocabulary"

_ORIGINS = {int(origin): origin for origin in Origin}  # Calling the enum is slow.
_NLM_ORIGINS = (Origin.NAME, Origin.ENTRY, Origin.FORMER)
_CODE_OR_FORMULA = re.compile(r"\d|[A-Z]{2}|drug combination")
_COMPLETIONS_READ = 4000
_LEAST_LIKENESS = 0.75

Reading = tuple[str, Term]


class Vocabulary(Graph):
    """Concepts with their terms. Opening maps the files and reads almost nothing; threads may share one."""

    def __init__(self, folder: Path) -> None:
        manifest = storage.read_manifest(folder)
        super().__init__(folder, manifest)
        self.folder = folder
        self._keys_by_initial = lru_cache(32)(lambda initial: sorted(self.keys_starting(initial), key=len))
        self.name = manifest.name
        self.fingerprint = manifest.fingerprint
        self.qualifiers = manifest.qualifiers
        self._strings = storage.read_strings(folder, "strings")
        self._terms = storage.Lists(folder, "terms")
        self._keys = storage.read_strings(folder, "keys")
        self._key_rows = storage.read_numbers(folder, "key-rows")
        self._shared_keys = storage.Lists(folder, "shared-keys")
        # Today's id for a heading or substance, from the id and name that a record gives it.
        self.assigned = lru_cache(1 << 15)(self._assigned)
        self._cached_terms_by_key = lru_cache(1 << 10)(self._terms_by_key)

    @staticmethod
    def open(folder: str | Path) -> "Vocabulary":
        return Vocabulary(Path(folder))

    @staticmethod
    @cache
    def bundled() -> "Vocabulary":
        """The MeSH that ships with picodex."""
        return Vocabulary(BUNDLED)

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[Path]]:
        # A worker process maps the files for itself.
        return Vocabulary, (self.folder,)

    def __getitem__(self, concept: str) -> Concept:
        name, *others = self.terms(concept)
        synonyms = {term.text.lower(): term.text for term in others if term.text.lower() != name.text.lower()}
        return Concept(self.id_at(self.row(concept)), name.text, tuple(synonyms.values()), self.tree_numbers(concept))

    def name_of(self, concept: str) -> str:
        """The preferred name. An id that the vocabulary lacks stands for itself."""
        return self._term(self._terms[self.row(concept)][0]).text if concept in self else concept

    def usual_name(self, concept: str) -> str:
        """The name to show. NLM names a supplementary record by the drug's first code or formula: "GSK573719"."""
        name = self.name_of(concept)
        if is_descriptor(concept) or concept not in self or not _CODE_OR_FORMULA.search(name):
            return name
        terms = self.terms(concept)[1:]
        usual = [term.text for term in terms if term.origin is Origin.WORDING and term.text.islower()]
        usual += [term.text for term in terms if term.text.isalpha() and term.text.islower() and term.in_text]
        return usual[0] if usual and has_type(self, concept, SUBSTANCE) else name

    def terms(self, concept: str) -> list[Term]:
        """The name, then the synonyms, with their origins. Plurals and permutations are left to the keys."""
        return [self._term(packed) for packed in self._terms[self.row(concept)]]

    def _term(self, packed: int) -> Term:
        text = self._strings.restore_key(packed >> storage.STRING_SHIFT)
        return Term(text, _ORIGINS[packed & storage.ORIGIN_MASK], not packed & storage.NOT_IN_TEXT)

    def _terms_by_key(self, concept: str) -> dict[str, list[Term]]:
        by_key: dict[str, list[Term]] = {}
        for term in self.terms(concept):
            for key in _keys_of(term.text):
                by_key.setdefault(key, []).append(term)
        return by_key

    def _key_owners(self, key: str) -> list[str]:
        if (number := self._keys.get(key)) is None:
            return []
        row = self._key_rows[number]
        return [self.id_at(owner) for owner in ([row] if row < len(self) else self._shared_keys[row - len(self)])]

    def begins_key(self, prefix: str) -> bool:
        return next(self._keys.iterkeys(prefix), None) is not None

    def keys_starting(self, prefix: str) -> list[str]:
        """The dictionary keys that start with `prefix`."""
        keys: list[str] = self._keys.keys(prefix)
        return keys

    def readings(self, key: str) -> list[Reading]:
        """The concepts and terms that have a dictionary key, the likeliest first."""
        found = [(c, term) for c in self._key_owners(key) for term in self._cached_terms_by_key(c).get(key, ())]
        return sorted(found, key=self._rank) if len(found) > 1 else found

    def _rank(self, reading: Reading) -> tuple[bool, ...]:
        concept, term = reading
        return (
            term.origin is not Origin.WORDING,
            not term.in_text,
            term.origin is not Origin.NAME and term.origin is not Origin.ENTRY,
            not is_descriptor(concept),
            term.origin is not Origin.NAME,
            not self._is_clinical(concept),
        )

    def _is_clinical(self, concept: str) -> bool:
        return has_type(self, concept, CLINICAL)

    def _readings_of(self, term: str) -> list[Reading]:
        return [reading for key in _keys_of(term) for reading in self.readings(key)]

    def lookup(self, term: str) -> tuple[str, ...]:
        """The concepts that a whole term may mean, the best reading first.

        Capitals decide between an abbreviation and a word ("AIDS", "aids"), but "copd" is found without them.
        """

        def is_miswritten(reading: Reading) -> bool:
            known = reading[1].text
            if is_abbreviation(known):
                return abbreviation_key(known) != abbreviation_key(term)
            return term.isupper() and is_abbreviation(term)

        found = sorted(self._readings_of(term), key=is_miswritten)
        if found and all(word in STOP_WORDS or word.isdigit() for word in words(term)):
            found = [reading for reading in found if is_abbreviation(term) and not is_miswritten(reading)]
        return tuple(dict.fromkeys(concept for concept, _ in found))

    def heading(self, name: str) -> str | None:
        """The MeSH heading with this name, entry term or former name. Lay terms and other ontologies do not count."""
        return self._by_nlm_term(name, [r for r in self._readings_of(name) if is_descriptor(r[0])])

    def _assigned(self, given_id: str, name: str) -> str | None:
        return self.current(given_id) or self.heading(name)

    def substance(self, name: str) -> str | None:
        """As `heading`, but supplementary records count too."""
        return self._by_nlm_term(name, self._readings_of(name))

    @staticmethod
    def _by_nlm_term(name: str, readings: Iterable[Reading]) -> str | None:
        asked = words(name)
        ranked = [(words(t.text) != asked, t.origin, c) for c, t in readings if t.origin in _NLM_ORIGINS]
        return min(ranked)[-1] if ranked else None

    def complete(self, prefix: str, limit: int = 10) -> list[tuple[str, str]]:
        """Concepts with a term that starts with `prefix`, each with that term. Short clinical headings come first."""
        *whole, last = words(prefix) or [""]
        if not last:
            return []
        # The last word may be unfinished, so it is tried both as typed and as a key.
        starts = {term_key(" ".join(whole)) + last, term_key(prefix).rstrip()}
        keys = {key for start in starts if start for key in islice(self._keys.iterkeys(start), _COMPLETIONS_READ)}
        ranked = sorted(keys, key=lambda key: (len(key), key))[: 40 * limit]
        ranked.sort(key=lambda key: not any(is_descriptor(c) and self._is_clinical(c) for c in self._key_owners(key)))
        return self._first_concepts(ranked, limit)

    def near(self, term: str, limit: int = 5, most_edits: int = 100) -> list[tuple[str, str]]:
        """Concepts with a term that is spelt nearly like `term`, each with that term, the closest first.

        `most_edits` only saves time, by passing over terms whose length alone differs by more.
        """
        from rapidfuzz import distance, process

        scored: dict[str, float] = {}
        for key in filter(None, _keys_of(term)):
            # Only keys with the same initial are scanned, so a typo in the initial must be the only one.
            respelt = {c + rest for c in ("", *ascii_lowercase) for rest in (key, key[1:])} | {key[1::-1] + key[2:]}
            keys = self._keys_by_initial(key[0])
            first, end = (bisect_left(keys, len(key) + more, key=len) for more in (-most_edits, most_edits + 1))
            candidates = keys[first:end] + [other for other in respelt if other in self._keys]
            for other, likeness, _ in process.extract(
                key, candidates, scorer=distance.OSA.normalized_similarity, score_cutoff=_LEAST_LIKENESS, limit=200
            ):
                scored[other] = max(likeness, scored.get(other, 0))
        ranked = sorted(scored, key=lambda k: (-scored[k], not any(map(is_descriptor, self._key_owners(k))), k))
        return self._first_concepts(ranked, limit)

    def _first_concepts(self, keys: Iterable[str], limit: int) -> list[tuple[str, str]]:
        found: dict[str, str] = {}
        for key in keys:
            if len(found) >= limit:
                break
            for concept, term in self.readings(key):
                found.setdefault(concept, term.text)
        return list(found.items())[:limit]

    @cached_property
    def _qualifiers_by_key(self) -> dict[str, Qualifier]:
        by_alias = {_qualifier_key(alias): q for q in self.qualifiers for alias in q.aliases}
        return by_alias | {_qualifier_key(name): q for q in self.qualifiers for name in (q.id, q.name, q.abbreviation)}

    def qualifier(self, name: str) -> Qualifier | None:
        """The subheading with this name, abbreviation or id. A retired one gives the one that replaced it."""
        return self._qualifiers_by_key.get(_qualifier_key(name))

    def narrower_qualifiers(self, qualifier: str) -> frozenset[str]:
        """The ids of a subheading and of those under it."""
        if (upper := self.qualifier(qualifier)) is None:
            return frozenset()
        below = tuple(number + "." for number in upper.tree_numbers)
        return frozenset(
            q.id for q in self.qualifiers if q is upper or any(n.startswith(below) for n in q.tree_numbers)
        )


def _keys_of(term: str) -> Iterable[str]:
    """A term's key as it is written and, if it is inverted, as it is said."""
    return dict.fromkeys((term_key(term), term_key(natural_order(term)))) if ", " in term else (term_key(term),)


def _qualifier_key(name: str) -> str:
    return " ".join(words(name.replace("&", " and ")))

"""The lines that seek one concept: its headings, its names with their spellings and endings, and what is under it."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import pairwise

from rapidfuzz.distance import Prefix

from picodex.query.parse.linker import Linker
from picodex.query.parse.stop_words import QUALIFIERS, all_among
from picodex.query.terms import Term
from picodex.strategy.advice.lexicon import Lexicon
from picodex.strategy.advice.spelling import strays
from picodex.strategy.field_tags import TIAB
from picodex.strategy.notices import Place
from picodex.strategy.tree import Heading, Near, Node, Substance, Words, either
from picodex.text import STOP_WORDS, american, stem, words
from picodex.vocabulary.concepts import is_descriptor
from picodex.vocabulary.keys import is_abbreviation, natural_order

NOWHERE = Place(1, 1, 1)

_GAP = 2  # Ovid's adj3.
_SHORTEST_ROOT = 5
_MOST_WORDS = 5
_MOST_SYNONYMS, _MOST_NARROWER, _MOST_CONSIDERED = 20, 80, 1_500
_FEW_NARROWER = 40
_KEY_WORD_GROWTH = 3  # A name's rarest word may stand for it, if that finds at most this many times the records.
_ENOUGH_TO_JUDGE = 10_000  # In a smaller index, every word is rare.
_KIND_OF_DRUG = re.compile(r"(?:blocker|inhibitor|(?:ant)?agonist|receptor|modulator)s?")

Said = tuple[str, ...]


def _text(pattern: str) -> Words:
    return Words(pattern, TIAB, at=NOWHERE)


class Thesaurus:
    """Whatever it adds beyond the vocabulary's own names is checked against the words of the index's records."""

    def __init__(self, linker: Linker, lexicon: Lexicon, *, proximity: bool) -> None:
        """Without `proximity`, as in PubMed, the question's own words may lie anywhere, and other names are phrases."""
        self._proximity = proximity
        self._linker, self._vocabulary, self._lexicon = linker, linker.vocabulary, lexicon
        self._forms = cache(self._forms_of)

    def lines(self, terms: Sequence[Term]) -> list[Node]:
        """Alternatives: headings, then names, then narrower names, then abbreviations."""
        concepts = list(dict.fromkeys(term.concept.id for term in terms if term.concept))
        names = [*(term.text for term in terms), *(synonym for term in terms for synonym in term.synonyms)]
        names += (name for concept in concepts for name in self._names(concept)[:_MOST_SYNONYMS])
        broader = list(dict.fromkeys(pair for term in terms for pair in self._broader(term)))
        full = [_content(name) for name in [*names, *(text for _, text in broader)] if not is_abbreviation(name)]
        sought = self._shortest([*full, *(word for term in terms for word in self._key_words(term, full))])
        lower = self._lower_names(concepts, sought)
        abbreviations = (" ".join(words(name)).upper() for name in [*names, *lower] if is_abbreviation(name))
        texts: tuple[list[Node], ...] = (
            [self._pattern(said, loose=self._proximity or said in full[: len(terms)]) for said in sought],
            [self.phrase(words(name)) for name in lower if not is_abbreviation(name)],
            [_text(short) for short in dict.fromkeys(abbreviations) if len(short) > 2 or short in names],
        )
        indexed = [self._indexed(concept, explode=True) for concept in concepts]
        indexed += (self._indexed(concept, explode=False) for concept in dict(broader) if concept not in concepts)
        return [*indexed, *(either(line) for line in texts if line)]

    def _indexed(self, concept: str, *, explode: bool) -> Node:
        name = self._vocabulary.name_of(concept)
        return (
            Heading(name, concept, explode, at=NOWHERE)
            if is_descriptor(concept)
            else Substance(name, concept, at=NOWHERE)
        )

    def _names(self, concept: str) -> list[str]:
        """As they are said. Chemists' names, and words that mislead in running text, are left out."""
        names = (natural_order(term.text) for term in self._vocabulary.terms(concept) if term.in_text)
        return [name for name in names if len(words(name)) <= _MOST_WORDS and not re.search(r"[()\[\],]", name)]

    def _broader(self, term: Term) -> list[tuple[str, str]]:
        """A parent that the term's own words name: trials of wet macular degeneration seldom repeat all of that."""
        parents = self._vocabulary.parents(term.concept.id) if term.concept else ()
        inside = ((found.concept, term.text[found.start : found.end]) for found in self._linker.matcher.find(term.text))
        return [(concept, text) for concept, text in inside if concept in parents and len(words(text)) > 1]

    def _key_words(self, term: Term, names: list[Said]) -> list[Said]:
        """The term's rarest word, such as "epidural" for epidural analgesia, or else its pairs of words, if rare."""
        said = _content(term.text) if self._lexicon.records >= _ENOUGH_TO_JUDGE else ()
        own = [word for word in said if word.isalpha() and not all_among(QUALIFIERS, [word])]
        alone = [word for word in own if len(word) >= _SHORTEST_ROOT and not _KIND_OF_DRUG.fullmatch(word)]
        singles = {self._forms(word)[0]: (word,) for word in alone if len(said) > 1}
        pairs = {" ".join(pair): pair for pair in pairwise(own) if len(said) > 2}
        counts = self._lexicon.counts([*singles, *pairs, *map(" ".join, names)])
        allowed = max(_KEY_WORD_GROWTH * sum(counts[" ".join(name)] for name in set(names)), self._lexicon.few)
        if singles and counts[rarest := min(singles, key=counts.__getitem__)] <= allowed:
            return [singles[rarest]]
        return [pair for text, pair in pairs.items() if 0 < counts[text] <= allowed]

    def _shortest(self, names: Iterable[Said]) -> list[Said]:
        """Less any name that a shorter one would find anyway."""
        kept: list[Said] = []
        for said in sorted(
            dict.fromkeys(names), key=lambda said: (len(said), sum(len(self._forms(w)[0]) for w in said))
        ):
            if said and not self._is_found(said, kept):
                kept.append(said)
        return kept

    def _is_found(self, said: Sequence[str], sought: list[Said]) -> bool:
        def has(word: str) -> bool:
            forms = self._forms(word)
            return any(w.startswith(form[:-1]) if form.endswith("*") else w == form for form in forms for w in said)

        return any(all(map(has, name)) for name in sought)

    def _lower_names(self, concepts: Sequence[str], sought: list[Said]) -> list[str]:
        """Names of narrower concepts and of a class's drugs in the order of their use by records."""
        vocabulary = self._vocabulary
        lower = [c for above in concepts for c in (*vocabulary.members(above), *sorted(vocabulary.narrower(above)))]
        names = (
            name for c in list(dict.fromkeys(lower))[:_MOST_CONSIDERED] if c not in concepts for name in self._names(c)
        )
        fresh = {" ".join(words(name)): name for name in names if not self._is_found(words(name), sought)}
        counts = self._lexicon.counts(filter(None, list(fresh)[: 2 * _MOST_CONSIDERED]))
        used = sorted(filter(counts.__getitem__, counts), key=lambda text: -counts[text])[: 3 * _MOST_NARROWER]
        # A saved search must also find what later records will name.
        unused = (" ".join(words(natural_order(vocabulary.name_of(c)))) for c in lower if is_descriptor(c))
        used += [text for text in dict.fromkeys(unused) if counts.get(text) == 0][: max(_FEW_NARROWER - len(used), 0)]
        kept = [text for text in used if not any(f" {other} " in f" {text} " for other in used if other != text)]
        return [fresh[text] for text in kept[:_MOST_NARROWER]]

    def _pattern(self, said: Said, *, loose: bool) -> Node:
        forms = [either(list(map(_text, self._forms(word)))) for word in said]
        return reduce(lambda left, right: Near(left, right, _GAP * loose, ordered=not loose, at=NOWHERE), forms)

    def phrase(self, said: list[str]) -> Node:
        return _text(" ".join([*said[:-1], _singular(said[-1]) + "*" if len(said[-1]) > _SHORTEST_ROOT else said[-1]]))

    def _forms_of(self, word: str) -> list[str]:
        """The word in both spellings, truncated as far as that catches little else."""
        if not word.isalpha() or len(word) < 4:
            return [word]
        spellings = dict.fromkeys([word, american(word), *self._lexicon.respelt([word])[word]])
        forms = list(dict.fromkeys(form for spelt in spellings for form in self._truncated(spelt)))
        return [f for f in forms if not any(o != f and o.endswith("*") and f.startswith(o[:-1]) for o in forms)]

    def _truncated(self, word: str) -> list[str]:
        stemmed = word[: Prefix.similarity(word, stem(word))]
        for root in sorted({stemmed, _singular(word)}, key=len):
            if len(root) >= _SHORTEST_ROOT and not strays(f"{root}*", self._lexicon, self._linker.space):
                return [f"{root}*"]
        counts = self._lexicon.counts([word, word.removesuffix("s"), f"{word}s", re.sub("y$", "ies", word)])
        return [form for form, count in counts.items() if form == word or 20 * count > counts[word]]


def _content(name: str) -> Said:
    """Without its stop words, unless it needs them as "vitamin A" does."""
    said = tuple(words(name))
    return said if len(said) == 2 and "a" in said else tuple(word for word in said if word not in STOP_WORDS)


def _singular(word: str) -> str:
    """What its singular and plural share."""
    return re.sub(r"(?:ies|(?<![aeo])y|[iu]s|(?<!s)s)$", "", word)

"""Any number of invented records, made from the pool's real ones and their annotations.

Each joins the title and first half of one abstract to the second half of another on the same condition. It gets an
acronym and a citation of its own, and headings as MEDLINE would give it. So words, duplicate keys and triplets keep
growing with the count, as they do in PubMed.
"""

import mmap
import random
import string
from collections import defaultdict
from itertools import islice

from msgspec.structs import replace

from picodex.annotations import Annotation, Design, Facet, Selected, Triplet
from picodex.records import Heading, Qualifier, Record
from picodex.schema.documents import decode_entry
from picodex.vocabulary import Vocabulary

FIRST_PMID = 60_000_000  # Beyond any real one, and still of eight digits.
AUTHORS, JOURNALS = 300_000, 5_000
QUALIFIERS = {Facet.POPULATION: "drug therapy", Facet.INTERVENTION: "therapeutic use", Facet.OUTCOME: "drug effects"}
TYPES = {
    Design.RANDOMISED_TRIAL: "Randomized Controlled Trial",
    Design.CONTROLLED_TRIAL: "Controlled Clinical Trial",
    Design.CASE_REPORT: "Case Reports",
    Design.REVIEW: "Review",
}


def invented_word(number):
    return "".join(string.ascii_lowercase[number // 26**place % 26] for place in range(5)).title()


def condition_of(entry):
    return next((concept.id for concept in entry.annotation.concepts[Facet.POPULATION]), None)


def middle(entry):
    """Where in its text the second half of the abstract begins."""
    starts = [sentence.start for sentence in entry.annotation.sentences if sentence.start > len(entry.record.title)]
    return starts[(len(starts) + 1) // 2] if len(starts) > 1 else None


class Corpus:
    """Record `n` is always the same. The pool stays on disk, so that it does not count as the indexer's memory."""

    def __init__(self, entries):
        with entries.open("rb") as file:
            self._pool = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        self._vocabulary = Vocabulary.bundled()
        self._places, self._by_condition, start = [], defaultdict(list), 0
        for line in iter(self._pool.readline, b""):
            self._places.append(place := slice(start, start := start + len(line)))
            if middle(entry := decode_entry(line)):
                self._by_condition[condition_of(entry)].append(place)
        random.Random(0).shuffle(self._places)

    def made(self, number):
        """A record and its annotation."""
        rng = random.Random(number)
        head = tail = decode_entry(self._pool[self._places[number % len(self._places)]])
        if middle(head):
            tail = decode_entry(self._pool[rng.choice(self._by_condition[condition_of(head)])])
        title, abstract, annotation = joined(head, tail, invented_word(number).upper())
        pmid, year, journal = str(FIRST_PMID + number), rng.randint(1975, 2025), rng.randrange(JOURNALS)
        date = f"{year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        design = annotation.traits.design
        record = Record(
            pmid,
            title,
            abstract,
            year,
            pmid=pmid,
            doi=f"10.5555/invented.{number}",
            authors=tuple(f"{invented_word(rng.randrange(AUTHORS))}, X" for _ in range(rng.randint(1, 6))),
            journal=f"Invented Journal {invented_word(journal)}",
            volume=str(year - 1970),
            pages=str(rng.randint(1, 2000)),
            published=date,
            entered=date,
            completed=date,
            languages=("eng" if rng.random() < 0.9 else "ger",),
            publication_types=("Journal Article", *filter(None, [TYPES.get(design)])),
            headings=self._headings(annotation),
            citation_status="MEDLINE",
        )
        return record, annotation

    def _headings(self, annotation):
        qualifiers = {
            concept.id: (Qualifier(QUALIFIERS[facet], major=facet is not Facet.OUTCOME),)
            for facet, concepts in annotation.concepts.items()
            for concept in concepts[:2]
        }
        concepts = [concept for concept in qualifiers | annotation.mentions if concept.startswith("D")][:9]
        named = (Heading(self._vocabulary.name_of(c), c, qualifiers=qualifiers.get(c, ())) for c in concepts)
        studied = "Animals" if annotation.traits.design is Design.PRECLINICAL else "Humans"
        return (*named, Heading(studied))


def joined(head, tail, acronym):
    """The population and interventions are the head's, and the outcomes the tail's."""
    first, second = head.annotation, tail.annotation
    title_end, suffix = len(head.record.title), f" ({acronym})"
    cut, resume = (middle(entry) or len(entry.record.text) for entry in (head, tail))

    def in_head(start, end):
        moved = len(suffix) * (start >= title_end)
        return [(start + moved, end + moved)] if end <= cut else []

    def in_tail(start, end):
        moved = cut + len(suffix) - resume
        return [(start + moved, end + moved)] if start >= resume else []

    def kept(name):
        return tuple(
            replace(part, start=start, end=end)
            for annotation, place in ((first, in_head), (second, in_tail))
            for part in getattr(annotation, name)
            for start, end in place(part.start, part.end)
        )

    def selected(annotation, facet, place):
        return tuple(
            Selected(
                concept.id, concept.name, concept.score, tuple(at for span in concept.spans for at in place(*span))
            )
            for concept in annotation.concepts[facet]
        )

    concepts = {facet: selected(first, facet, in_head) for facet in Facet}
    concepts[Facet.OUTCOME] = selected(second, Facet.OUTCOME, in_tail)
    outcomes = {
        old.id: new.id for old, new in zip(first.concepts[Facet.OUTCOME], concepts[Facet.OUTCOME], strict=False)
    }
    triplets = (
        Triplet(t.population, t.intervention, outcomes.get(t.outcome, t.outcome), t.score) for t in first.triplets
    )
    # Mentions are listed in the order of the text.
    mentions = dict(islice(first.mentions.items(), len(first.mentions) * 3 // 4))
    mentions |= islice(second.mentions.items(), len(second.mentions) * 3 // 4, None)
    annotation = Annotation(
        first.trial_probability, concepts, tuple(triplets), kept("spans"), kept("sentences"), first.traits, mentions
    )
    abstract = head.record.text[title_end + 2 : cut] + tail.record.text[resume:]
    return head.record.title + suffix, abstract, annotation

"""Write the texts that the record encoder learns from, as word pieces, for train.py.

python scripts/record_encoder/pairs.py INDEX DATA FOLDER

INDEX is the pool's index, which gives each record's tagged phrases and concepts. DATA, the folder of public corpora,
gives NLM's headings, MeSH's entry terms and more trials. The records that the training topics judge are left out, so
that those topics can choose among encoders and calibrate the ranking as if the records were new.
"""

import argparse
import gzip
import io
import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import picodex
from picodex.annotations import Facet
from picodex.schema.documents import decode_entry
from picodex.schema.features import role_texts
from picodex.text import STOP_WORDS, stem, words
from picodex.vectors import ConceptSpace, encoder
from picodex.vectors.records import RecordPieces
from picodex.vocabulary import Vocabulary, semantic_types
from picodex.vocabulary.keys import natural_order

PIECES = 32_000
COMMON_HEADING = 0.02  # A heading on a larger share of the records, such as Humans, says nothing of one.
MOST_TERMS = 8
TOPICAL = ("A", "B03", "B04", "C", "D", "E", "F", "G", "I02", "I03", "J02", "M", "N02")
TREATMENT = semantic_types.SUBSTANCE + semantic_types.PROCEDURE + semantic_types.DEVICE


@dataclass
class Text:
    id: str
    title: str
    abstract: str
    roles: list[str]
    year: int = 0
    trial: float = 1
    selected: list[list[str]] = field(default_factory=lambda: [[], []])  # Its population and intervention concepts.
    headings: list[str] = field(default_factory=list)  # A major heading is there three times.


def read(path: Path) -> Iterator[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def judged(path: Path) -> list[tuple[str, str]]:
    return [(topic, record) for topic, _, record, _ in map(str.split, path.read_text().splitlines())]


def pool_texts(index: str, data: Path, vocabulary: Vocabulary) -> Iterator[Text]:
    headings = {}
    for record in read(data / "retrieval/pubmed-pool/docs.jsonl.gz"):
        given = record.get("mesh") or record.get("mesh_descriptors") or ()
        headings[record["id"]] = [
            name.split("/")[0].lstrip("*") for name in given for _ in range(1 + 2 * ("*" in name))
        ]
    ids = {name: vocabulary.heading(name) for name in {name for names in headings.values() for name in names}}
    with picodex.open_index(index) as opened, opened.view() as view:
        for entry in map(decode_entry, view.snapshot.stored()):
            record, found = entry.record, entry.annotation
            selected = [[c.id for c in found.concepts[facet]] for facet in (Facet.POPULATION, Facet.INTERVENTION)]
            named = [ids[name] for name in headings[record.id] if ids[name]]
            roles, year = role_texts(record, found), record.year or 0
            yield Text(record.id, record.title, record.abstract, roles, year, found.trial_probability, selected, named)


def labelled_texts(data: Path) -> Iterator[Text]:
    labels = {"P": 0, "condition": 0, "I": 1, "intervention": 1, "comparator": 1, "O": 2, "outcome": 2}
    for corpus in ("ebm_nlp", "cochrane_crowd_pico"):
        for record in read(data / "labelled" / corpus / "train.jsonl.gz"):
            text, end, roles = record["text"], record["title_end"], ["", "", ""]
            for span in record["spans"]:
                if span["label"] in labels:
                    roles[labels[span["label"]]] += f" {text[span['start'] : span['end']]}"
            named = [h["id"] for h in record.get("mesh") or () if h["id"] for _ in range(1 + 2 * bool(h["major"]))]
            yield Text(str(record["pmid"]), text[:end], text[end:], roles, headings=named)


def concept_terms(vocabulary: Vocabulary, data: Path, used: set[str]) -> dict[str, list[str]]:
    """Of the concepts that records have, and of the clinical headings and drugs that they lack."""
    entry_terms = {c["id"]: c.get("synonyms", ()) for c in read(data / "vocabulary/mesh-descriptors.jsonl.gz")}
    clinical = semantic_types.CONDITION + semantic_types.PROCEDURE + semantic_types.DEVICE + semantic_types.DRUG_ACTION
    terms = {}
    for concept in vocabulary:
        is_heading = concept in entry_terms
        if concept in used or (
            is_heading and (vocabulary.classes(concept) or semantic_types.has_type(vocabulary, concept, clinical))
        ):
            texts = [*(term.text for term in vocabulary.terms(concept) if term.in_text), *entry_terms.get(concept, ())]
            distinct = {frozenset(map(stem, words(text))): natural_order(text) for text in texts if len(text) < 50}
            others = list(distinct.values())[:MOST_TERMS]
            terms[concept] = [vocabulary.name_of(concept)] * (1 + len(others) // 2) + others
    return terms


def choose_pieces(texts: Iterable[str], space: ConceptSpace) -> tuple[Tokenizer, np.ndarray]:
    """The pieces of stems, and for each the concept encoder's vector of its commonest word."""
    counts = Counter(word for text in texts for word in set(words(text)) - STOP_WORDS if not word[2:].isdigit())
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.WordPieceTrainer(vocab_size=PIECES, special_tokens=["[UNK]"], limit_alphabet=40)
    # Capped counts spend the pieces on whole rare words, not on the beginnings of common ones.
    tokenizer.train_from_iterator((f"{stem(word)} " * min(n, 30) for word, n in counts.items()), trainer)
    usual = {stem(word): word for word, _ in reversed(counts.most_common())}
    pieces = map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))
    return tokenizer, encoder.quantised(space.encode([usual.get(piece, piece) for piece in pieces]))[0]


def lists(name: str, rows: Iterable[Iterable[int]], dtype: type = np.int32) -> dict[str, np.ndarray]:
    rows = [list(row) for row in rows]
    values = np.array([value for row in rows for value in row], dtype)
    return {name: values, f"{name} lengths": np.array(list(map(len, rows)), np.int32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index")
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    data, vocabulary = arguments.data, Vocabulary.bundled()

    pool = list(pool_texts(arguments.index, data, vocabulary))
    row_of = {text.id: row for row, text in enumerate(pool)}
    texts = [*pool, *(text for text in labelled_texts(data) if text.id not in row_of)]
    uses = Counter(concept for text in texts for concept in set(text.headings))
    telling = {
        concept
        for concept, count in uses.items()
        if count < COMMON_HEADING * len(texts) and semantic_types.has_type(vocabulary, concept, TOPICAL)
    }
    selected = {concept for text in texts for concepts in text.selected for concept in concepts}
    terms = concept_terms(vocabulary, data, telling | selected)
    number = {concept: n for n, concept in enumerate(terms)}
    names = [name for own in terms.values() for name in own]
    tokenizer, initial = choose_pieces([*(f"{t.title} {t.abstract}" for t in texts), *names], ConceptSpace(vocabulary))
    pieces = RecordPieces(tokenizer)

    def bags(name: str, some: Iterable[str]) -> dict[str, np.ndarray]:
        return lists(name, (sorted(pieces(text)) for text in some), np.uint16)

    def concepts(name: str, rows: Iterable[Iterable[str]]) -> dict[str, np.ndarray]:
        return lists(name, ([number[concept] for concept in row if concept in number] for row in rows))

    def headings_of(semantic_type: tuple[str, ...]) -> Iterator[list[str]]:
        kept = {concept for concept in telling if semantic_types.has_type(vocabulary, concept, semantic_type)}
        return ([concept for concept in text.headings if concept in kept] for text in texts)

    topics = {topic["id"]: topic for topic in read(data / "retrieval/leads-pico/train.jsonl")}
    relevant = judged(data / "retrieval/leads-pico/train.qrels")
    held_out = {*(data / "labelled/test_pmids.txt").read_text().split(), *(record for _, record in relevant)}
    prompts = {prompt["id"]: prompt for prompt in read(data / "retrieval/evidence-inference/train.jsonl")}
    prompted = defaultdict(list)
    for prompt, record in judged(data / "retrieval/evidence-inference/train.qrels"):
        prompted[record].append(prompts[prompt]["intervention"])

    arrays = {
        "initial": initial,
        "weight": np.array([(text.id not in held_out) * (0.3 + text.trial) for text in texts], np.float16),
        "trial": np.array([text.trial for text in pool], np.float16),
        "year": np.array([text.year for text in pool], np.int16),
        **bags("title", (text.title for text in texts)),
        **bags("abstract", (text.abstract for text in texts)),
        **bags("prompt", (" ".join(dict.fromkeys(prompted[text.id])) for text in texts)),
        **bags("term", names),
        "terms lengths": np.array(list(map(len, terms.values())), np.int32),
        **concepts("broader", (vocabulary.parents(concept) + vocabulary.classes(concept) for concept in terms)),
        **concepts("headings", headings_of(TOPICAL)),
        **concepts("population headings", headings_of(semantic_types.CONDITION)),
        **concepts("intervention headings", headings_of(TREATMENT)),
        **concepts("population concepts", (text.selected[0] for text in texts)),
        **concepts("intervention concepts", (text.selected[1] for text in texts)),
        "relevant": np.array([(list(topics).index(topic), row_of[record]) for topic, record in relevant]),
        "until": np.array([topic.get("until") or 9999 for topic in topics.values()]),
    }
    for n, facet in enumerate(Facet):
        arrays |= bags(facet, (text.roles[n] for text in texts))
        arrays |= bags(f"topic {facet}", (topic.get(facet) or "" for topic in topics.values()))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    np.savez(packed := io.BytesIO(), **arrays)
    (arguments.folder / "pairs.npz.xz").write_bytes(lzma.compress(packed.getvalue(), preset=1))
    tokenizer.save(str(arguments.folder / encoder.TOKENIZER), pretty=False)


if __name__ == "__main__":
    main()

"""picodex beside what a user would otherwise assemble: BM25, all-MiniLM-L6-v2 and FAISS."""

import os
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import tantivy

from benchmarks.performance.processes import run
from benchmarks.performance.reading import timed
from benchmarks.performance.writing import size_of

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
HITS, DEPTH = 20, 100


def prose(record):
    return f"{record.get('title', '')} {record.get('abstract', '')}"


def indexing(inputs):
    """Records a second: the whole command with its start-up, and a loaded model that only embeds."""
    from sentence_transformers import SentenceTransformer

    model, records = SentenceTransformer(MODEL, device="cpu"), inputs.full_abstracts()
    texts = list(map(prose, records[::20]))
    model.encode(texts[:16])
    theirs = len(texts) / timed(model.encode, texts)
    file = inputs.written("full.jsonl", lambda: records)

    def ours(**environment):
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, environment):
            return len(records) / run("index", file, "--index", folder)["seconds"]

    return {"ours": ours(), "in full precision": ours(PICODEX_FULL_PRECISION="1"), "theirs": theirs}


def size(inputs):
    """Bytes of a bare tantivy index of the pool, with each id, title and abstract stored, and with positions."""
    fields = tantivy.SchemaBuilder()
    fields.add_text_field("id", stored=True, tokenizer_name="raw")
    for name in ("title", "abstract"):
        fields.add_text_field(name, stored=True, tokenizer_name="en_stem")
    with tempfile.TemporaryDirectory() as folder:
        writer = tantivy.Index(fields.build(), folder).writer(num_threads=1)
        for record in inputs.records:
            writer.add_document(
                tantivy.Document(**{name: record.get(name, "") for name in ("id", "title", "abstract")})
            )
        writer.commit()
        writer.wait_merging_threads()
        return size_of(Path(folder))


def searching(inputs, location):
    """Seconds a question: `search --topics` less its start-up, and the two rankings fused by reciprocal rank."""
    import bm25s
    import faiss
    import Stemmer
    from sentence_transformers import SentenceTransformer

    topics = [{"id": str(number), **question} for number, question in enumerate(inputs.questions)]
    one, every = inputs.written("topic.jsonl", lambda: topics[:1]), inputs.written("topics.jsonl", lambda: topics)

    def seconds(file):
        return run("search", "--topics", file, "--limit", HITS, "--format", "trec", "--index", location)["seconds"]

    ours = (seconds(every) - statistics.median(seconds(one) for _ in range(5))) / (len(topics) - 1)

    quietly = {"stemmer": Stemmer.Stemmer("english"), "return_ids": False, "show_progress": False}
    model, by_words = SentenceTransformer(MODEL, device="cpu"), bm25s.BM25()
    by_words.index(bm25s.tokenize(list(map(prose, inputs.records)), **quietly), show_progress=False)
    # An exact scan takes as long for random vectors as for real ones.
    vectors = np.random.default_rng(0).random((len(inputs.records), model.encode([""]).shape[1]), np.float32)
    by_vector = faiss.IndexFlatIP(vectors.shape[1])
    by_vector.add(vectors)

    def hybrid(question):
        asked = [" ".join(value for value in question.values() if isinstance(value, str))]
        worded = by_words.retrieve(bm25s.tokenize(asked, **quietly), k=DEPTH, show_progress=False).documents
        fused = Counter()
        for ranking in (worded[0], by_vector.search(model.encode(asked), DEPTH)[1][0]):
            fused.update({record: 1 / (60 + rank) for rank, record in enumerate(ranking.tolist(), 1)})
        return fused.most_common(HITS)

    return {"ours": ours, "theirs": statistics.mean(timed(hybrid, question) for question in inputs.questions)}

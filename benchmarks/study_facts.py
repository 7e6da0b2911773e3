"""How often each fact for a table of included studies is right when it is given, as a Markdown table.

People's labels judge the facts that a corpus marks. `--show FACT` prints a sample of any fact, to be read by hand.
"""

import argparse
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from papers_singh import table

from picodex.annotations import Annotation, Fact
from picodex.records import Record
from picodex.selector import Annotator
from picodex.selector.training.corpora import Corpora, Row

Judge = Callable[[Row, Annotation], bool | None]  # None where the labels cannot tell.

BLINDING = {"double-blind": "Double-Blind Method", "single-blind": "Single-Blind Method"}


def marked(row: Row, *labels: str) -> list[tuple[int, int]]:
    return [(span["start"], span["end"]) for span in row["spans"] if span["label"] in labels]


def overlaps(name: str, *labels: str) -> Judge:
    def judge(row: Row, annotation: Annotation) -> bool | None:
        fact, spans = getattr(annotation.facts, name), marked(row, *labels)
        return any(start < fact.end and fact.start < end for start, end in spans) if spans else None

    return judge


def headings(row: Row) -> set[str]:
    return {heading["name"] for heading in row["mesh"] or ()}


def size_is_right(row: Row, annotation: Annotation) -> bool | None:
    return annotation.traits.sample_size == row["sample_size"] if row["sample_size"] else None


def countries_are_right(row: Row, annotation: Annotation) -> bool | None:
    known = " ".join(row["country"]).replace("Korea, Republic of", "Republic of Korea").replace("Viet Nam", "Vietnam")
    return all(country.value in known for country in annotation.facts.countries) if known else None


def blinding_is_right(row: Row, annotation: Annotation) -> bool | None:
    """MeSH has no heading for an open trial, so that is right where NLM gave neither of the others."""
    indexed, level = headings(row) & set(BLINDING.values()), annotation.facts.blinding.value
    return not indexed if level == "open-label" else BLINDING.get(level) in indexed if indexed else None


def crossover_is_right(row: Row, _: Annotation) -> bool | None:
    """The heading dates from 1995."""
    return "Cross-Over Studies" in headings(row) if int(row["pmid"]) > 9_000_000 else None


JUDGES: list[tuple[str, str, Judge]] = [
    ("sample_size", "cochrane_crowd_pico", size_is_right),
    ("ages", "pico_corpus", overlaps("ages", "age")),
    ("countries", "cochrane_crowd_pico", countries_are_right),
    ("blinding", "ebm_nlp", blinding_is_right),
    ("crossover", "ebm_nlp", crossover_is_right),
    ("primary_outcome", "cochrane_crowd_pico", overlaps("primary_outcome", "outcome")),
    ("finding", "ctro", overlaps("finding", "ConclusionComment")),
    ("effect", "ctro", overlaps("effect", "ConfInterval")),
]


def record_of(row: Row) -> Record:
    """Its text has the row's offsets, whether or not a blank line follows the title."""
    title, blank, abstract = row["text"].partition("\n\n")
    return Record("1", title, abstract) if blank else Record("1", "", row["text"][2:])


def scores(corpora: Corpora, split: str, annotator: Annotator) -> Iterator[tuple[object, ...]]:
    annotated = {}
    for fact, corpus, judge in JUDGES:
        if corpus not in annotated:
            rows = corpora.read(corpora.folder / "labelled" / corpus / f"{split}.jsonl.gz")[:1000]
            annotated[corpus] = list(zip(rows, annotator.annotate(list(map(record_of, rows))), strict=True))
        given = [pair for pair in annotated[corpus] if getattr(pair[1].facts, fact)]
        verdicts = [verdict for pair in given if (verdict := judge(*pair)) is not None]
        yield fact, corpus, f"{len(given)} of {len(annotated[corpus])}", f"{sum(verdicts)} of {len(verdicts)}"


def show(corpora: Corpora, names: list[str], annotator: Annotator, count: int) -> None:
    rows = [row for row in corpora.pool if "andomi" in row.get("abstract", "")]
    records = [Record(row["id"], row["title"], row["abstract"]) for row in random.Random(0).sample(rows, 2000)]
    annotated = list(zip(records, annotator.annotate(records), strict=True))
    for name in names:
        given = [(r, getattr(a.facts, name)) for r, a in annotated if a.is_likely_trial and getattr(a.facts, name)]
        print(f"\n{name}: given for {len(given)} of {sum(a.is_likely_trial for _, a in annotated)} likely trials")
        for record, found in given[:count]:
            fact, text = found if isinstance(found, Fact) else found[0], record.text.replace("\n", " ")
            before, after = text[max(fact.start - 70, 0) : fact.start], text[fact.end : fact.end + 40]
            print(f"{record.id}: {before}[[{text[fact.start : fact.end]}]]{after} {fact.value}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--split", choices=("train", "dev"), default="dev")
    parser.add_argument("--show", nargs="+", metavar="FACT")
    parser.add_argument("--count", type=int, default=40)
    arguments = parser.parse_args()
    corpora, annotator = Corpora(arguments.data), Annotator.load(threads=1)
    if arguments.show:
        show(corpora, arguments.show, annotator, arguments.count)
    else:
        table("Facts", ["Fact", "Judged by", "Given", "Right"], scores(corpora, arguments.split, annotator))


if __name__ == "__main__":
    main()

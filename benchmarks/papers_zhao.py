"""The four couplings of Zhao et al. (2012), with and without the filter for sentences, as a Markdown table of F1.

The heads are fitted afresh on the bundled encoder and scored on dev files. Keywords are scored by token.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path

import msgspec
from papers_singh import table

from picodex.annotations import Annotation, Facet, Traits
from picodex.api.evaluation import score
from picodex.selector import Annotator
from picodex.selector.settings import Coupling
from picodex.selector.tagger.spans import SpanDecoder
from picodex.selector.training.calibration import calibrated
from picodex.selector.training.corpora import Corpora
from picodex.selector.training.fit_heads import CachedStates
from picodex.selector.training.targets import training_instances

SCORED = {  # Each class, on the corpus that people marked it in.
    ("sentences", Corpora.nicta): ("patient", "intervention", "result", "study_design"),
    ("sentences", Corpora.abstract_sections): ("research_goal",),
    ("spans", Corpora.ebm_nlp): ("sex", "age", "condition", "intervention"),
    ("spans", Corpora.pico_corpus): ("race",),
    ("spans", Corpora.ctro): ("study_design",),
}


class DevCorpora(Corpora):
    def rows(self, name: str) -> list[dict]:
        return self.read(self.folder / "labelled" / f"{name.replace('/train', '/dev')}.jsonl.gz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    data = parser.parse_args().data
    bundled = Annotator.load(threads=1)
    tagger, reader, vocabulary = bundled.tagger, bundled.reader, bundled.table.vocabulary
    taught = [
        instance for e in Corpora(data).tagging_examples() for instance in training_instances(e, reader, vocabulary)
    ]
    states = CachedStates(tagger, [instance for instance in taught if not instance.example.held_back])
    held_back = [instance for instance in taught if instance.example.held_back]
    all_heads = {coupling: states.fit_heads(coupling, seed=0) for coupling in Coupling}
    dev = {corpus: list(corpus(DevCorpora(data))) for _, corpus in SCORED}
    documents = {corpus: [reader.read(e.text, e.title_end) for e in examples] for corpus, examples in dev.items()}

    columns = defaultdict(list)
    for coupling, heads in all_heads.items():
        tagger.heads = heads
        settings = calibrated(tagger, held_back, lambda _: None)
        for (level, corpus), labels in SCORED.items():
            tags, tokens = list(tagger.tag(documents[corpus])), [document.tokens for document in documents[corpus]]
            for filtered in (False, True):
                decoder = SpanDecoder(msgspec.structs.replace(settings, filtered=filtered))
                annotations = [
                    Annotation(0, dict.fromkeys(Facet, ()), (), *marks, Traits(), {})
                    for marks in decoder.decode(tags, tokens)
                ]
                scores = getattr(score(dev[corpus], annotations, vocabulary, 0), level)
                columns[f"{coupling}{', filtered' * filtered}"] += [scores[label].f1 for label in labels]
    classes = [f"{label} ({level})" for (level, _), labels in SCORED.items() for label in labels]
    table("Tables 8 and 9", ["Class", *columns], zip(classes, *columns.values(), strict=True))


if __name__ == "__main__":
    main()

"""The comparisons of Singh et al. (2017) on pico_concepts, as Markdown tables, and their Figure 6 as a plot.

Every selector is trained afresh on the bundled encoder, with the recipe's settings, and scored on the dev file.
"""

import argparse
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from picodex.annotations import Facet
from picodex.api.evaluation import concept_agreement
from picodex.metrics import best_threshold
from picodex.selector import Annotator
from picodex.selector.candidates.features import FEATURES, Generator
from picodex.selector.candidates.union import Generators
from picodex.selector.settings import FACETS, RELATIONS, ConceptVectors, Selection, SelectorSettings
from picodex.selector.training.corpora import Corpora
from picodex.selector.training.fit_selector import Fitting, gather_cases, read_features
from picodex.selector.training.labelled import read_labelled
from picodex.selector.training.recipe import SELECTOR, SELECTOR_EPOCHS

Found = list[dict[Facet, set[str]]]

WITHOUT_ARMS = tuple(name for name in FEATURES if not name.startswith("arms:") and not name.endswith("_arm"))
VARIANTS = {
    "CS-Ind": replace(SELECTOR, selection=Selection.INDEPENDENT),
    "CS-Cond": replace(SELECTOR, selection=Selection.CONDITIONAL),
    "CS-Joint": SELECTOR,
    "CS-Joint, without arms": replace(SELECTOR, features=WITHOUT_ARMS, relations=RELATIONS.index("same arm")),
    "CS-Joint, random vectors": replace(SELECTOR, vectors=ConceptVectors.RANDOM),
    "CS-Joint, complete triplets only": replace(SELECTOR, selection=Selection.JOINT_COMPLETE),
}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line] for line in lines)
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in cells), sep="\n", flush=True)


def taken(concepts: list[str], chosen: np.ndarray) -> dict[Facet, set[str]]:
    """`chosen` has a row for each concept and a column for each facet."""
    return {facet: {concepts[row] for row in np.flatnonzero(chosen[:, n])} for n, facet in enumerate(FACETS)}


class Comparison:
    def __init__(self, data: Path) -> None:
        corpora, self.annotator = Corpora(data), Annotator.load(threads=1)
        self.table, self.vocabulary = self.annotator.table, self.annotator.table.vocabulary
        self.dev = read_labelled(data / "labelled/pico_concepts/dev.jsonl.gz", self.vocabulary)
        trials, dev = (
            read_features(examples, self.annotator.reader, self.annotator.tagger)
            for examples in (corpora.concept_examples(), self.dev)
        )
        memory, self.trials = gather_cases(trials, self.table)
        generators = Generators(memory, self.table)
        self.candidates = generators.propose([features for _, features in dev])

    def dictionary(self) -> Found:
        """The concepts named inside each facet's tagged spans. The paper's baseline is given the true spans."""
        found = []
        for example, annotation in zip(self.dev, self.annotator.annotate([e.record for e in self.dev]), strict=True):
            mentions = [m for m in self.annotator.reader.matcher.find(example.text) if not m.nested]
            inside = [(s.label, m.concept) for s in annotation.spans for m in mentions if s.start <= m.start < s.end]
            found.append({facet: {concept for label, concept in inside if label == facet} for facet in FACETS})
        return found

    def multitask(self) -> Found:
        scores = np.concatenate([case.candidates.label_scores[:, 0] for case in self.trials])
        labels = np.concatenate([case.labels for case in self.trials])
        thresholds = [
            best_threshold(
                scores[known, n], labels[known, n], sum(len(c.example.concepts.get(facet, ())) for c in self.trials)
            )[0]
            for n, (facet, known) in enumerate(zip(FACETS, ~np.isnan(labels.T), strict=True))
        ]
        return [taken(found.concepts, found.label_scores[:, 0] >= thresholds) for found in self.candidates]

    def selected(self, settings: SelectorSettings) -> tuple[Found, list[float]]:
        """What it selects on dev, and its F1 on the training trials out of fold."""
        fitting = Fitting(self.trials, self.table, settings, torch.device("cpu"), seed=0)
        ensemble = fitting.run(SELECTOR_EPOCHS, lambda _: None)
        thresholds = ensemble.selector.settings.thresholds
        held_back = [
            taken(case.candidates.concepts, scores >= thresholds)
            for case, scores in zip(self.trials, fitting.held_back_scores(), strict=True)
        ]
        out_of_fold = concept_agreement([case.example for case in self.trials], held_back, self.vocabulary, 0)
        choices = zip(self.candidates, ensemble.choose(self.candidates), strict=True)
        found = [taken(candidates.concepts, choice.scores >= thresholds) for candidates, choice in choices]
        return found, [agreement.f1 for agreement in out_of_fold.values()]

    def agreement(self, found: Found, hops: int = 0) -> list:
        return list(concept_agreement(self.dev, found, self.vocabulary, hops).values())

    def generator_recall(self) -> Iterable[Sequence[object]]:
        for name, sources in {
            **{s.name.lower().replace("_", " "): [s] for s in Generator},
            "union": list(Generator),
        }.items():
            proposed = [c.sources[:, sources].any(1, keepdims=True).repeat(len(FACETS), 1) for c in self.candidates]
            found = [taken(c.concepts, chosen) for c, chosen in zip(self.candidates, proposed, strict=True)]
            size = np.mean([chosen[:, 0].sum() for chosen in proposed])
            yield name, f"{size:.0f}", *(agreement.recall for agreement in self.agreement(found))

    def unseen(self, found: Found) -> Iterable[Sequence[object]]:
        for facet in FACETS:
            seen = {concept for case in self.trials for concept in case.example.concepts.get(facet, ())}
            pairs = [
                (e.concepts.get(facet, frozenset()) - seen, own[facet]) for e, own in zip(self.dev, found, strict=True)
            ]
            yield facet, sum(len(new) for new, _ in pairs), sum(len(new & chosen) for new, chosen in pairs)

    def plot(self, systems: dict[str, Found], path: Path) -> None:
        import matplotlib.pyplot as plt

        figure, axes = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
        distances = range(5)
        for (name, found), marker in zip(systems.items(), "osv^D", strict=True):
            by_hops = [self.agreement(found, hops) for hops in distances]
            for plot, measure in zip(axes, ("precision", "recall"), strict=True):
                means = [np.mean([getattr(facet, measure) for facet in facets]) for facets in by_hops]
                plot.plot(distances, means, marker=marker, markersize=4, label=name)
                plot.set(title=f"Mean {measure} over the facets", xlabel="hops allowed", xticks=distances)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--plot", type=Path, default=Path(__file__).parent.parent / "docs/images/hops.png")
    arguments = parser.parse_args()
    comparison = Comparison(arguments.data)
    table("Recall of the generators", ["Generator", "Candidates", *FACETS], comparison.generator_recall())

    systems, out_of_fold = {"Dictionary": comparison.dictionary(), "Multitask": comparison.multitask()}, {}
    for name, settings in VARIANTS.items():
        systems[name], out_of_fold[name] = comparison.selected(settings)
    scores = {name: (comparison.agreement(found), comparison.agreement(found, 2)) for name, found in systems.items()}
    rows = (
        (facet, name, exact[n].precision, exact[n].recall, exact[n].f1, near[n].f1, out_of_fold.get(name, [""] * 3)[n])
        for n, facet in enumerate(FACETS)
        for name, (exact, near) in scores.items()
    )
    table("Tables 2, 4 and 5", ["Facet", "Model", "Precision", "Recall", "F1", "F1, 2 hops", "F1, out of fold"], rows)
    table(
        "Table 6",
        ["Facet", "Labels unseen in training", "Selected by CS-Joint"],
        comparison.unseen(systems["CS-Joint"]),
    )
    comparison.plot({name: found for name, found in systems.items() if "," not in name}, arguments.plot)


if __name__ == "__main__":
    main()

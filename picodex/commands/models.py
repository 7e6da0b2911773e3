"""`picodex annotate`, `train` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from picodex import ConceptVectors, Coupling, Selection, TrainingPlan
from picodex.commands.options import common
from picodex.commands.render.terminal import console, print_json, telling_rejections, warn

if TYPE_CHECKING:
    from picodex.api.evaluation import Evaluation

app = typer.Typer()


@app.command()
def annotate(
    files: common.Files,
    encoding: common.Encoding = None,
    model: common.Model = None,
    vocabulary: common.Vocabulary = None,
    device: common.Device = "auto",
    format: common.ListFormat = "text",
) -> None:
    """Show what the annotator finds in files, without an index.

    \b
    Example:
      picodex annotate pubmed.nbib --format jsonl > annotations.jsonl
    """
    from picodex.api import export, models

    with telling_rejections() as reject:
        records = export.read_records(files, reject, encoding=encoding)
        for record, annotation in models.annotate(records, model, vocabulary=vocabulary, device=device):
            if format == "jsonl":
                print_json({"id": record.id, "text": record.text, **asdict(annotation)})
            else:
                from picodex.commands.render.hit_list import annotated

                console().print(annotated(record, annotation, {}), "")


@app.command()
def train(
    output: common.OutputFolder,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Labelled JSON Lines.")] = None,
    corpora: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The public corpora. Without --base, training starts afresh.")
    ] = None,
    base: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The model to adjust, if not the bundled one.")
    ] = None,
    encoder: common.Encoder = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="With --corpora, the large model that teaches the small one."),
    ] = None,
    coupling: Annotated[
        Coupling | None, typer.Option(help="How sentence and keyword classes inform each other.")
    ] = None,
    filtered: Annotated[
        bool | None, typer.Option("--filter/--no-filter", help="Pass over sentences that seem irrelevant.")
    ] = None,
    selector: Annotated[Selection | None, typer.Option(help="How concepts are selected.")] = None,
    concept_vectors: Annotated[
        ConceptVectors | None, typer.Option(help="The vectors that describe a concept, besides its name.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many times the encoder goes through the labels.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31, metavar="N", help="On one CPU thread, the same seed gives the same model.")
    ] = 0,
    vocabulary: common.Vocabulary = None,
    device: common.Device = "auto",
) -> None:
    """Train an annotator.

    It learns from your own labelled records, from the public corpora, or from both. If it is stopped, run the same
    command again and it carries on. --encoder and --teacher take the name or folder of a Hugging Face model.

    \b
    Examples:
      picodex train my-labels.jsonl --output my-model
      picodex train --corpora data --output new-model --device cuda
    """
    from picodex.api import models

    plan = TrainingPlan(encoder, coupling, filtered, selector, concept_vectors, epochs, seed, teacher)
    models.train(
        output,
        files or (),
        corpora=corpora,
        base=base,
        plan=plan,
        vocabulary=vocabulary,
        device=device,
        on_progress=warn,
    )
    warn(f"The model is in {output}. Give that folder to --model.")


@app.command()
def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled JSON Lines.")],
    model: common.Model = None,
    hops: common.Hops = 2,
    format: common.ReportFormat = "text",
    vocabulary: common.Vocabulary = None,
    device: common.Device = "auto",
) -> None:
    """Score a model on labelled records.

    The scores are micro precision, recall and F1. Concepts are scored exactly, and again within --hops.

    \b
    Example:
      picodex evaluate my-test-labels.jsonl --model my-model --hops 2
    """
    from picodex.api import evaluation

    found = evaluation.evaluate(files, model, hops=hops, vocabulary=vocabulary, device=device)
    if format == "json":
        print_json(found)
    else:
        _show_scores(found)


def _show_scores(found: "Evaluation") -> None:
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in ("Precision", "Recall", "F1", "Labels"))
    table = Table("Level", "Class", *numbers, box=None, pad_edge=False)
    levels = {
        "concepts": found.concepts.items(),
        f"concepts within {found.hops} hops": found.concepts_within_hops.items(),
        "words": found.spans.items(),
        "sentences": found.sentences.items(),
    }
    for level, scores in levels.items():
        for label, score in scores:
            figures = (f"{figure:.3f}" for figure in (score.precision, score.recall, score.f1))
            table.add_row(level, label, *figures, f"{score.relevant:,}")
    if table.rows:
        console().print(table)
    if trials := found.trials:
        console().print(
            f"Randomised trials: average precision {trials.average_precision:.3f}, Brier score {trials.brier:.3f}"
        )
    console().print(f"Records: {found.records:,}")

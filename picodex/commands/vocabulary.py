"""`picodex vocabulary update` and `picodex vocabulary build`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import say, warn, warn_of

if TYPE_CHECKING:
    from picodex.api.vocabularies import BuiltVocabulary

app = typer.Typer(name="vocabulary", no_args_is_help=True)

DEFAULT_OUTPUT = Path("picodex-vocabulary")


@app.callback()
def vocabulary() -> None:
    """Make a vocabulary to use in place of the bundled MeSH.

    With --encoder, a sentence-transformers model links questions to its concepts, and searches then load torch.

    \b
    Example:
      picodex vocabulary update --output mesh
    """


@app.command()
def update(
    output: common.OutputFolder = DEFAULT_OUTPUT,
    year: Annotated[
        int | None, typer.Option("--year", min=1999, metavar="YEAR", help="The edition to fetch, if not this year's.")
    ] = None,
    base_url: common.BaseUrl = None,
    encoder: common.Encoder = None,
    device: common.Device = "auto",
) -> None:
    """Fetch this year's MeSH from NLM and make a vocabulary of it.

    \b
    Example:
      picodex vocabulary update --output mesh
    """
    from picodex.api.vocabularies import update_vocabulary

    _report(update_vocabulary(output, year=year, url=base_url, encoder=encoder, device=device, on_step=warn))


@app.command()
def build(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="MeSH XML files or their folder, or a UMLS folder of RRF files."),
    ],
    output: common.OutputFolder = DEFAULT_OUTPUT,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The name that indexes and reports will call it by.")
    ] = None,
    encoder: common.Encoder = None,
    device: common.Device = "auto",
) -> None:
    """Make a vocabulary from MeSH XML or from UMLS.

    \b
    Example:
      picodex vocabulary build desc2026.xml supp2026.xml qual2026.xml --name "MeSH 2026" --output mesh
    """
    from picodex.api.vocabularies import build_vocabulary

    _report(build_vocabulary(sources, output, name=name, encoder=encoder, device=device, on_step=warn))


def _report(built: "BuiltVocabulary") -> None:
    say(f"{built.name}: {built.concepts:,} concepts, {built.headings:,} of them headings.")
    say(f"Use it with: picodex index --vocabulary {built.folder} FILE...")
    warn_of(built.warnings)

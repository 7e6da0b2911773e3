"""`picodex convert`."""

import typer

from picodex.commands.options import common
from picodex.commands.render.terminal import tell_written, telling_rejections

app = typer.Typer()


@app.command()
def convert(
    files: common.Files,
    encoding: common.Encoding = None,
    format: common.RecordFormat = None,
    output: common.Output = None,
    split: common.Split = False,
) -> None:
    """Write reference files in another format.

    Every record of the files is written, in the same order. Duplicates are not merged, and no index is needed.

    \b
    Example:
      picodex convert embase.csv pubmed.nbib --output all.ris
    """
    from picodex.api.export import convert

    with telling_rejections() as reject:
        tell_written(convert(files, format, output, split=split, encoding=encoding, on_rejection=reject))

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

    There is one record for each in the files, in order and unmerged.

    \b
    Example:
      picodex convert embase.csv pubmed.nbib --output all.ris
    """
    from picodex.api.export import convert

    with telling_rejections() as reject:
        tell_written(convert(files, format, output, split=split, encoding=encoding, on_rejection=reject))

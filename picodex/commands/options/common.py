"""The options that several commands take, each declared once so that it means the same in all.

A command's docstring is its help. The first sentence must fit the list of commands, and an example follows.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

DEFAULT_INDEX = "./picodex-index"


def with_options(**builders: Callable[..., object]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Put each builder's options in place of the parameter of that name, which gets what the builder makes of them.

    Typer has no groups of options, and each command would otherwise repeat a group and its conversion.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        groups = {name: signature(build).parameters for name, build in builders.items()}

        @wraps(command)
        def run(**given: object) -> Any:
            built = {name: builders[name](**{own: given.pop(own) for own in group}) for name, group in groups.items()}
            return command(**given, **built)

        parameters = [
            member.replace(kind=Parameter.KEYWORD_ONLY)
            for name, parameter in signature(command).parameters.items()
            for member in (groups[name].values() if name in groups else [parameter])
        ]
        annotations = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run)["__signature__"], run.__annotations__ = Signature(parameters), annotations
        return run

    return decorate


# What is read

Index = Annotated[
    str,
    typer.Option(
        "--index",
        envvar="PICODEX_INDEX",
        metavar="LOCATION",
        help="The index's folder, or its address on Elasticsearch or OpenSearch, as in http://host:9200/name.",
    ),
]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="The files or folders to read. Give - to read standard input.")
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The files' text encoding, such as cp1250. By default it is detected."
    ),
]
BaseUrl = Annotated[
    str | None, typer.Option("--base-url", metavar="URL", help="Download from this mirror of the service.")
]
Reread = Annotated[bool, typer.Option("--reread", help="Read everything again, even what has not changed.")]
TrialsOnly = Annotated[
    bool,
    typer.Option("--trials-only", help="Leave out records that are clearly not trials. `picodex left-out` lists them."),
]
Hops = Annotated[
    int, typer.Option("--hops", metavar="R", help="Also accept concepts that are up to R links away in the vocabulary.")
]


def source(purpose: str) -> Any:
    return typer.Option(
        "--source", metavar="NAME", help=f"The name of a database, as `picodex status` shows it. {purpose}"
    )


# What annotates it

_BUNDLED = 'Give "bundled" for the one that comes with picodex. That is the default, unless the index has its own.'

Model = Annotated[
    str | None,
    typer.Option("--model", metavar="FOLDER", help=f"A model that `picodex train` made. {_BUNDLED}"),
]
Vocabulary = Annotated[
    str | None,
    typer.Option(
        "--vocabulary",
        metavar="FOLDER",
        help=f"A vocabulary that `picodex vocabulary` made. {_BUNDLED}",
    ),
]
Encoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="MODEL", help="Encode text with the pretrained model of this name or folder."),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    typer.Option(
        "--device", case_sensitive=False, help="Where the models run. With auto, a GPU is used if there is one."
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers", min=1, metavar="N", help="Use N processes. By default there is one for each core, up to 12."
    ),
]

# What is written

Output = Annotated[
    Path | None, typer.Option("--output", metavar="FILE", help="Write to this file in place of standard output.")
]
OutputFolder = Annotated[Path, typer.Option("--output", metavar="FOLDER", help="The folder to write.")]
Split = Annotated[
    bool, typer.Option("--split", help="Write several files if one would pass Covidence's 15,000 records or 50 MB.")
]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress, only the summary, warnings and errors.")]


def format_option(default: str = "") -> Any:
    chosen = f" By default the ending of --output decides, and with no file it is {default}." if default else ""
    return typer.Option("--format", case_sensitive=False, help=f"The format to write.{chosen}")


# Everywhere, json is one document and jsonl has an object on each line.
ReportFormat = Annotated[Literal["text", "json"], format_option()]
ListFormat = Annotated[Literal["text", "jsonl"], format_option()]
TextFormat = Annotated[Literal["text", "json"] | None, format_option("text")]
RecordFormat = Annotated[Literal["jsonl", "csv", "ris", "nbib"] | None, format_option("jsonl")]
HitFormat = Annotated[Literal["table", "jsonl", "csv", "ris", "nbib", "trec"] | None, format_option("table")]
RunFormat = Annotated[Literal["table", "json", "jsonl", "csv", "ris", "nbib"] | None, format_option("table")]

ByStudy = Annotated[bool, typer.Option("--by-study", help="Keep the records of one trial together.")]

# Boolean strategies

SyntaxName = Literal["ovid", "pubmed", "cochrane"]
Syntax = Annotated[
    SyntaxName | None,
    typer.Option(
        "--syntax",
        case_sensitive=False,
        help="The syntax that the strategy is written in. By default it is recognised.",
    ),
]
Predicted = Annotated[
    bool,
    typer.Option("--predicted", help="For records without MeSH headings, use picodex's own concepts in their place."),
]

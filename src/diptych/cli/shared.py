"""The options and the output that commands have in common."""

import json
from typing import Annotated, Any

import typer

Data = Annotated[
    str,
    typer.Argument(metavar="DATA", help="A data set's folder or file, or garden or mnist-cb."),
]
ModelName = Annotated[
    str,
    typer.Option(
        "--model", metavar="MODEL", help="A run or model folder, a Hub repo id, or flowers."
    ),
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="NAME", help="cpu, cuda or mps. By default the best there is."
    ),
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Where the random numbers start.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
PictureColumn = Annotated[
    str, typer.Option(metavar="NAME", help="The table column with the pictures, if in doubt.")
]
CaptionColumn = Annotated[
    str, typer.Option(metavar="NAME", help="The table column with the captions, if in doubt.")
]


def report(as_json: bool, document: dict[str, Any], *lines: str) -> None:
    """Print a command's result. Control characters in users' text are shown, not obeyed."""
    if as_json:
        print(json.dumps(document, indent=2))
        return
    for line in lines:
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))

"""The options and the output that commands have in common."""

import json
from typing import Annotated, Any

import typer

from diptych.data import DataOptions
from diptych.errors import UsageError
from diptych.progress import printable
from diptych.settings import Settings, make_config, parse_assignments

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

Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting. Repeatable.")
]


def given_settings(assignments: list[str] | None, picture: str, caption: str) -> Settings:
    """What `--set` and the two column options say."""
    columns = {"data.picture_column": picture, "data.caption_column": caption}
    return parse_assignments(assignments or []) | {k: v for k, v in columns.items() if v}


def data_options(assignments: list[str] | None, picture: str, caption: str) -> DataOptions:
    """The same, for a command that reads data but does not train."""
    settings = given_settings(assignments, picture, caption)
    options = make_config(settings).data
    if others := [name for name in settings if not name.startswith("data.")]:
        raise UsageError(f"{others[0]} is for training. This command takes only data.* settings.")
    return options


def report(as_json: bool, document: dict[str, Any], *lines: str) -> None:
    """Print a command's result."""
    if as_json:
        print(json.dumps(document, indent=2))
        return
    for line in lines:
        print(printable(line))

"""The `diptych` command. Each command imports the library only once its arguments are sound."""

import errno
import io
import json
import sys
from typing import Annotated, NoReturn

import typer

import diptych
from diptych.cli import data, drawing, scores, training
from diptych.errors import DiptychError, UsageError
from diptych.progress import say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"diptych {diptych.__version__}")
        raise typer.Exit


@app.callback()
def _diptych(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """A sentence decides what is drawn; a picture decides how it is laid out."""


for _command in (
    training.train,
    drawing.generate,
    drawing.encode,
    drawing.reconstruct,
    drawing.interpolate,
    data.inspect,
    scores.evaluate,
    scores.diagnose,
):
    app.command()(_command)
app.add_typer(data.app, name="data")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with a message, not a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr already is
    try:
        app(arguments, prog_name="diptych")
    except DiptychError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1, arguments)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        step = "Free some space" if full else "Check the path and its permissions"
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. {step}, then try again.", 1, arguments)


def _fail(message: str, status: int, arguments: list[str]) -> NoReturn:
    for line in f"Error: {message}".split("\n"):
        say(line)
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    sys.exit(status)

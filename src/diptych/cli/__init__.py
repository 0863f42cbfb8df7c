"""The `diptych` command. Each command imports the library only once its arguments are sound."""

import errno
import io
import json
import sys
from typing import NoReturn

import click

from diptych.cli import captions, data, drawing, editing, scores, serving, training
from diptych.runtime.errors import DiptychError, UsageError, is_out_of_memory
from diptych.runtime.progress import say
from diptych.runtime.torchrun import is_main_process
from diptych.version import __version__


@click.group(
    commands=[
        training.train,
        drawing.generate,
        editing.edit,
        editing.cutout,
        drawing.encode,
        drawing.reconstruct,
        drawing.interpolate,
        drawing.blend,
        data.inspect,
        captions.caption,
        data.data,
        scores.evaluate,
        scores.diagnose,
        scores.reproduce,
        serving.studio,
        serving.export,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="diptych")
def commands() -> None:
    """A sentence decides what is drawn; a picture decides how it is laid out."""


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command. A user's mistake ends it with a message, not a traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr already is
    try:
        sys.exit(commands.main(arguments or ["--help"], "diptych", standalone_mode=False) or 0)
    except click.Abort:
        _fail("Interrupted.", 130, arguments, heading="")
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "diptych"
        _fail(f"{error.format_message()}\nSee `{command} --help`.", 2, arguments)
    except DiptychError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1, arguments)
    except (MemoryError, RuntimeError, OSError) as error:
        if is_out_of_memory(error):
            _fail("Memory has run out. Free some, or ask for less, then try again.", 1, arguments)
        if not isinstance(error, OSError):
            raise
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        step = "Free some space" if full else "Check the path and its permissions"
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. {step}, then try again.", 1, arguments)


def _fail(message: str, status: int, arguments: list[str], heading: str = "Error: ") -> NoReturn:
    for line in f"{heading}{message}".split("\n"):
        say(line)
    if "--json" in arguments and is_main_process():
        print(json.dumps({"error": message}))
    sys.exit(status)

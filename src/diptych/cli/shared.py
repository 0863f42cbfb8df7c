"""The options and the output that commands have in common."""

import functools
import glob
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from click import Context, IntRange, Parameter, argument, option

from diptych.bundled import BUNDLED, DEFAULT_MODEL
from diptych.config import Config
from diptych.config.settings import Settings, parse_assignments
from diptych.recipes.configs import make_config
from diptych.runtime.errors import UsageError
from diptych.runtime.progress import printable

Command = Callable[..., None]

DATA_HELP = "DATA is a data set's folder or file, or garden or mnist-cb."

model_option = option(
    "--model",
    default=DEFAULT_MODEL,
    metavar="MODEL",
    help=f"A run or model folder, a Hub repo id, or one of {', '.join(BUNDLED)}. "
    f"By default {DEFAULT_MODEL}.",
)
device_option = option(
    "--device", metavar="NAME", help="cpu, cuda or mps. By default the best there is."
)
seed_option = option(
    "--seed", type=IntRange(0), default=0, help="Where the random numbers start. By default 0."
)
size_option = option(
    "--size",
    metavar="N|WxH",
    help="Multiples of 8 from 16 to 256. By default the data's own shape.",
)
json_option = option("--json", "as_json", is_flag=True, help="Print one JSON document.")
force_option = option("--force", is_flag=True, help="Also replace files that are not Diptych's.")


def path(text: str) -> Path:
    """A path as typed, with a leading ~ that the shell left alone."""
    if not text:
        raise ValueError("the path is empty")
    return Path(text).expanduser()


def expand_wildcards(context: Context, _: Parameter, typed: tuple[str, ...]) -> tuple[str, ...]:
    """File names, for shells that leave wildcards alone, as on Windows. Click's own expansion
    would also turn a prompt with a * or a ? into file names."""

    def files(name: str) -> list[str]:
        pattern = name.replace("[", "[[]")  # as on Windows, brackets are plain characters
        return [name] if Path(name).exists() else sorted(glob.glob(pattern)) or [name]  # noqa: PTH207

    return tuple(file for name in typed for file in files(name))


pictures_argument = argument(
    "pictures", nargs=-1, required=True, metavar="PICTURE...", callback=expand_wildcards
)


def settings_options(command: Command) -> Command:
    """Add `--set` and the two column options, which `command` receives as one `settings`."""

    @option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Repeatable.")
    @option("--picture-column", metavar="NAME", help="The table's picture column, if in doubt.")
    @option("--caption-column", metavar="NAME", help="The table's caption column, if in doubt.")
    @functools.wraps(command)
    def joined(
        assignments: tuple[str, ...], picture_column: str, caption_column: str, **others: Any
    ) -> None:
        columns = {"data.picture_column": picture_column, "data.caption_column": caption_column}
        given = {name: value for name, value in columns.items() if value}
        command(settings=parse_assignments(assignments) | given, **others)

    return joined


def data_options(command: Command) -> Command:
    """`settings_options` for a command that reads data but does not train. It gets `options`."""

    @functools.wraps(command)
    def checked(settings: Settings, **others: Any) -> None:
        command(options=config_of(settings, "data.").data, **others)

    return settings_options(checked)


def config_of(settings: Settings, *sections: str) -> Config:
    """The config with these `settings`, for a command that takes only those of some `sections`."""
    if foreign := [name for name in settings if not name.startswith(sections)]:
        taken = " and ".join(f"{section}*" for section in sections)
        raise UsageError(f"This command takes only {taken} settings, not {foreign[0]}.")
    return make_config(settings)


def describe_pictures(
    written: Iterable[tuple[Path, dict]], where: object
) -> tuple[list[dict[str, Any]], str]:
    """The JSON entries of the pictures that were written, and a line that counts them."""
    absent = dict.fromkeys(("prompt", "style", "seed"))
    entries = [{"path": str(file)} | absent | notes for file, notes in written]
    return entries, f"Wrote {len(entries):,} picture{'s' * (len(entries) != 1)} to {where}"


def report(as_json: bool, document: dict[str, Any], *lines: str) -> None:
    """Print a command's result."""
    print(
        json.dumps(document, indent=2) if as_json else "\n".join(map(printable, lines)), flush=True
    )

"""`diptych generate`, `encode`, `reconstruct`, `interpolate` and `blend`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, FloatRange, IntRange, argument, command, option

import diptych
from diptych.cli.shared import (
    device_option,
    expand_wildcards,
    force_option,
    json_option,
    model_option,
    path,
    report,
    seed_option,
)
from diptych.inference.positions import read_places
from diptych.inference.prompts import check_request, read_embeddings, read_prompts
from diptych.runtime import limits
from diptych.runtime.errors import UsageError

if TYPE_CHECKING:
    from diptych.inference.outputs import Written

Names = tuple[str, ...]

_out_option = option(
    "--out",
    type=path,
    required=True,
    metavar="OUT",
    help="A .png sheet, a .gif, or a folder for single pictures.",
)
_pictures_argument = argument(
    "pictures", nargs=-1, required=True, metavar="PICTURE...", callback=expand_wildcards
)


def _pictures_option(name: str, meaning: str) -> Any:
    return option(
        name,
        multiple=True,
        metavar="PICTURE",
        callback=expand_wildcards,
        help=f"{meaning} Repeatable.",
    )


def _share_option(code: str) -> Any:
    meaning = f"How far the {code} is from SOURCE's to TARGET's. By default 0.5."
    return option(f"--{code}", type=FloatRange(0, 1), default=0.5, help=meaning)


@command()
@argument("typed", nargs=-1, metavar="[PROMPT]...")
@option("--prompts", "file", type=path, metavar="FILE", help="More prompts, one a line.")
@option(
    "--embeddings",
    type=path,
    metavar="FILE.npy",
    help="In place of prompts, for a model trained on ready embeddings: one a row.",
)
@model_option
@_pictures_option("--style", "A layout to follow.")
@_pictures_option("--content", "In place of a prompt.")
@option("-n", type=IntRange(1), default=1, help="Pictures for each (content, style) pair.")
@seed_option
@option(
    "--fix",
    type=Choice(["style", "content"], case_sensitive=False),
    help="Hold this code still while the other varies.",
)
@option("--style-seed", type=IntRange(0), help="Where the sampled styles start, if not at --seed.")
@option(
    "--variety",
    type=FloatRange(0, limits.VARIETY),
    default=1.0,
    help="The factor on all that is sampled. Less gives plainer pictures. By default 1.",
)
@option(
    "--place",
    multiple=True,
    metavar="X,Y,SIZE",
    help="Draw a subject there, in shares of the side from the top left. Repeatable.",
)
@_out_option
@force_option
@device_option
@json_option
def generate(
    typed: Names,
    file: Path | None,
    embeddings: Path | None,
    model: str,
    style: Names,
    content: Names,
    n: int,
    seed: int,
    place: Names,
    out: Path,
    force: bool,
    device: str | None,
    as_json: bool,
    **sampling: Any,
) -> None:
    """Draw pictures from prompts, laid out like style pictures.

    Put each prompt in quotes.
    """
    from diptych.inference.outputs import Output
    from diptych.inference.sheets import file_label, sample_labels, text_label

    for prompt in typed:
        if "." in prompt and os.path.isfile(prompt):  # noqa: PTH113  (takes text of any length)
            raise UsageError(
                f"{prompt} is a file, but stands where a prompt does. Put --style or --content "
                "before each picture, or --prompts before a file of prompts."
            )
        if place and re.fullmatch(r"[\d.]+(,[\d.]+){2}", prompt):
            raise UsageError(f"{prompt} stands where a prompt does. Put --place before each place.")
    prompts: list[Any] = [*typed, *(read_prompts(file) if file else [])]
    prompts += read_embeddings(embeddings) if embeddings else []
    places = read_places(place)
    count = check_request(prompts, len(content), len(style), n)
    output = Output(out, count, style + content, force)
    pictures = diptych.load(model, device=device).stream(
        prompts, style=style, content=content, n=n, seed=seed, place=places, **sampling
    )
    rows = [*map(text_label, prompts), *map(file_label, content)]
    _report(output.write(pictures, rows, sample_labels(style, n, seed)), out, as_json)


@command()
@_pictures_argument
@model_option
@option("--out", type=path, required=True, metavar="FILE.safetensors", help="For the codes.")
@force_option
@device_option
@json_option
def encode(
    pictures: Names, model: str, out: Path, force: bool, device: str | None, as_json: bool
) -> None:
    """Store the style and the content of each picture."""
    loaded = diptych.load(model, device=device)
    codes = loaded.encode(pictures)
    loaded.save_codes(codes, out, pictures, force=force)
    shapes = {name: list(code.shape) for name, code in codes._asdict().items()}
    report(as_json, {"path": str(out), "pictures": pictures} | shapes, f"Wrote {out}")


@command()
@_pictures_argument
@model_option
@_out_option
@force_option
@device_option
@json_option
def reconstruct(
    pictures: Names, model: str, out: Path, force: bool, device: str | None, as_json: bool
) -> None:
    """Draw each picture again from its own style and content."""
    from diptych.inference.outputs import Output
    from diptych.inference.sheets import Label, file_label

    output = Output(out, len(pictures), pictures, force)
    drawn = diptych.load(model, device=device).reconstruct(pictures)
    rows = list(map(file_label, pictures))
    _report(output.write(drawn, rows, [Label("reconstruction")]), out, as_json)


@command()
@argument("source")
@argument("target")
@model_option
@option("--prompt", metavar="TEXT", help="Hold this content, and move the style alone.")
@option("--steps", type=IntRange(2), default=8, help="Pictures from end to end. By default 8.")
@_out_option
@force_option
@device_option
@json_option
def interpolate(
    source: str,
    target: str,
    model: str,
    prompt: str | None,
    steps: int,
    out: Path,
    force: bool,
    device: str | None,
    as_json: bool,
) -> None:
    """Move from one picture to another.

    The content moves down the rows, and the style along them. In a GIF, both move together.
    """
    from diptych.inference.outputs import BLEND_FRAME_SECONDS, Output, output_kind
    from diptych.inference.sheets import Label, blend_labels

    grid = prompt is None and output_kind(out) != "animation"
    output = Output(out, steps**2 if grid else steps, [source, target], force)
    drawn = diptych.load(model, device=device).interpolate(
        source, target, prompt=prompt, steps=steps, grid=grid
    )
    rows, columns = (blend_labels(code, source, target, steps) for code in ("content", "style"))
    rows = rows if prompt is None else [Label(prompt)]
    _report(output.write(drawn, rows, columns, BLEND_FRAME_SECONDS), out, as_json)


@command()
@argument("source")
@argument("target")
@model_option
@_share_option("content")
@_share_option("style")
@_out_option
@force_option
@device_option
@json_option
def blend(
    source: str,
    target: str,
    model: str,
    out: Path,
    force: bool,
    device: str | None,
    as_json: bool,
    **shares: float,
) -> None:
    """Draw one picture between two others."""
    from diptych.inference.outputs import Output
    from diptych.inference.sheets import Label

    output = Output(out, 1, [source, target], force)
    drawn = diptych.load(model, device=device).blend(source, target, **shares)
    row, column = (Label(f"{code} {shares[code]:.0%}") for code in ("content", "style"))
    _report(output.write([drawn], [row], [column]), out, as_json)


def _report(written: list[Written], out: Path, as_json: bool) -> None:
    absent = dict.fromkeys(("prompt", "style", "seed"))
    pictures = [{"path": str(file)} | absent | notes for file, notes in written]
    count = f"{len(pictures):,} picture{'s' * (len(pictures) != 1)}"
    report(as_json, {"pictures": pictures}, f"Wrote {count} to {out}")

"""`diptych generate`, `encode`, `reconstruct`, `interpolate` and `blend`."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, FloatRange, IntRange, argument, command, option

import diptych
from diptych.cli.shared import (
    Command,
    describe_pictures,
    device_option,
    expand_wildcards,
    force_option,
    json_option,
    model_option,
    path,
    pictures_argument,
    report,
    seed_option,
)
from diptych.inference.positions import read_places
from diptych.inference.prompts import STRENGTH, read_embeddings, read_prompts
from diptych.runtime import limits
from diptych.runtime.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

    from diptych.data.dataset import Text
    from diptych.inference.sheets import Label

Names = tuple[str, ...]

_MOST_SCALE = limits.SCALED_SIDE // 16  # for the smallest model


def _pictures_option(name: str, meaning: str) -> Callable[[Command], Command]:
    return option(name, multiple=True, metavar="PICTURE", callback=expand_wildcards, help=meaning)


def _share_option(code: str) -> Callable[[Command], Command]:
    meaning = f"How far the {code} is from SOURCE's to TARGET's. By default 0.5."
    return option(f"--{code}", type=FloatRange(0, 1), default=0.5, help=meaning)


def _output_options(command: Command) -> Command:
    """Add `--out`, `--plain`, `--scale`, `--force`, `--device` and `--json`."""
    meaning = "A .png sheet, a .gif, or a folder for single pictures."
    out = option("--out", type=path, required=True, metavar="OUT", help=meaning)
    meaning = "No labels or gaps: one picture as it is, or several as an atlas with NAME.json."
    plain = option("--plain", is_flag=True, help=meaning)
    meaning = f"Enlarge the pictures N times, to at most {limits.SCALED_SIDE:,} px on a side."
    scale = option("--scale", type=IntRange(1, _MOST_SCALE), default=1, metavar="N", help=meaning)
    return out(plain(scale(force_option(device_option(json_option(command))))))


class _Job:
    """A command's work on `count` pictures. It checks the output before it loads the model."""

    def __init__(self, count: int, inputs: Sequence[str], options: dict[str, Any]) -> None:
        from diptych.inference.outputs import Output

        self._output = Output(options["out"], count, inputs, options["force"], options["plain"])
        self._as_json, self.scale = options["as_json"], options["scale"]
        self.model = diptych.load(options["model"], device=options["device"])
        self._output.check_size(self.model.frame, self.scale)
        self._words: dict[str, Any] = {}

    def note_words(self, *prompts: Text | None) -> None:
        """Have the report say what the model makes of these prompts' words, if it has a list."""
        if self.model.words:
            reading = self.model.read_words([prompt for prompt in prompts if prompt is not None])
            self._words = {"unknown_words": reading.unknown, "synonyms": reading.synonyms}

    def write(
        self, pictures: Iterable[Image], rows: list[Label], columns: list[Label], **pace: float
    ) -> None:
        """Write the pictures with `Output.write`, and report them."""
        written = self._output.write(pictures, self.model.frame, rows, columns, **pace)
        index = {"index": str(self._output.index)} if self._output.index else {}
        files = " and ".join([str(self._output.path), *index.values()])
        entries, summary = describe_pictures(written, files)
        report(self._as_json, {"pictures": entries} | index | self._words, summary)


@command()
@argument("typed", nargs=-1, metavar="[PROMPT]...")
@option("--prompts", "file", type=path, metavar="FILE", help="More prompts, one a line.")
@option(
    "--embeddings",
    type=path,
    metavar="FILE.npy",
    help="In place of prompts, for a model trained on precomputed embeddings: one a row.",
)
@model_option
@_pictures_option("--style", "A layout to follow. Repeatable.")
@_pictures_option("--content", "In place of a prompt. Repeatable.")
@_pictures_option("--like", "Draw variations of this picture, another for each seed. Repeatable.")
@option(
    "--strength",
    type=FloatRange(0, 1),
    help=f"How far the variations go from the picture. By default {STRENGTH}.",
)
@option("-n", type=IntRange(1), default=1, help="Pictures for each (content, style) pair.")
@seed_option
@option(
    "--fix",
    type=Choice(["style", "content"], case_sensitive=False),
    help="Hold this code still while the other varies.",
)
@option("--style-seed", type=IntRange(0), help="Where the sampled styles start, if not at --seed.")
@option("--style-prompt", metavar="TEXT", help="Sample styles that suit this, whatever is drawn.")
@option(
    "--variety",
    type=FloatRange(0, limits.VARIETY),
    default=1.0,
    help="The factor on all that is sampled. Less gives plainer pictures. By default 1.",
)
@option(
    "--place",
    multiple=True,
    metavar="X,Y,SIZE[,PROMPT]",
    help="Draw a subject there, in shares of the picture from the top left. Repeatable.",
)
@_output_options
def generate(
    typed: Names,
    file: Path | None,
    embeddings: Path | None,
    style: Names,
    content: Names,
    like: Names,
    n: int,
    seed: int,
    place: Names,
    **options: Any,
) -> None:
    """Draw pictures from prompts, laid out like style pictures.

    Put each prompt in quotes.
    """
    from diptych.inference.generation import Generation
    from diptych.inference.sheets import file_label, placed_label, sample_labels, text_label

    for prompt in typed:
        if "." in prompt and os.path.isfile(prompt):  # noqa: PTH113  (takes text of any length)
            raise UsageError(
                f"{prompt} is a file, but stands where a prompt does. Put --style, --content or "
                "--like before each picture, or --prompts before a file of prompts."
            )
        if place and re.fullmatch(r"[\d.]+(,[\d.]+){2}", prompt):
            raise UsageError(f"{prompt} stands where a prompt does. Put --place before each place.")
    prompts: list[Text] = [*typed, *(read_prompts(file) if file else [])]
    prompts += read_embeddings(embeddings) if embeddings else []
    places = read_places(place)
    rest = {name: options[name] for name in ("fix", "style_seed", "style_prompt", "variety")}
    inputs = prompts, content, style, like
    call = Generation(*inputs, options["strength"], n, seed, places=places, **rest)
    job = _Job(call.count, style + content + like, options)
    rest |= {"strength": options["strength"], "scale": job.scale}
    pictures = job.model.stream(
        prompts, style=style, content=content, like=like, n=n, seed=seed, place=places, **rest
    )
    job.note_words(*prompts, options["style_prompt"], *call.place_prompts)
    rows = [*map(text_label, call.prompts), *map(file_label, content)]
    columns = sample_labels(style + like if rows else (), n, seed)
    job.write(pictures, [placed_label(r, places) for r in rows or map(file_label, like)], columns)


@command()
@pictures_argument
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
@pictures_argument
@model_option
@_output_options
def reconstruct(pictures: Names, **options: Any) -> None:
    """Draw each picture again from its own style and content."""
    from diptych.inference.sheets import Label, file_label

    job = _Job(len(pictures), pictures, options)
    rows = list(map(file_label, pictures))
    job.write(job.model.reconstruct(pictures, scale=job.scale), rows, [Label("reconstruction")])


@command()
@argument("source")
@argument("target")
@model_option
@option("--prompt", metavar="TEXT", help="Hold this content, and move the style alone.")
@option("--steps", type=IntRange(2), default=8, help="Pictures from end to end. By default 8.")
@_output_options
def interpolate(source: str, target: str, prompt: str | None, steps: int, **options: Any) -> None:
    """Move from one picture to another.

    The content moves down the rows, and the style along them. In a GIF, both move together.
    """
    from diptych.inference.animations import BLEND_FRAME_SECONDS
    from diptych.inference.outputs import output_kind
    from diptych.inference.sheets import Label, blend_labels

    grid = prompt is None and output_kind(options["out"]) != "animation"
    job = _Job(steps**2 if grid else steps, [source, target], options)
    drawn = job.model.interpolate(
        source, target, prompt=prompt, steps=steps, grid=grid, scale=job.scale
    )
    job.note_words(prompt)
    rows, columns = (blend_labels(code, source, target, steps) for code in ("content", "style"))
    rows = rows if prompt is None else [Label(prompt)]
    job.write(drawn, rows, columns, frame_seconds=BLEND_FRAME_SECONDS)


@command()
@argument("source")
@argument("target")
@model_option
@_share_option("content")
@_share_option("style")
@_output_options
def blend(source: str, target: str, content: float, style: float, **options: Any) -> None:
    """Draw one picture between two others."""
    from diptych.inference.sheets import Label

    job = _Job(1, [source, target], options)
    drawn = job.model.blend(source, target, content=content, style=style, scale=job.scale)
    job.write([drawn], [Label(f"content {content:.0%}")], [Label(f"style {style:.0%}")])

"""`diptych generate`, `encode`, `reconstruct` and `interpolate`."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import diptych
from diptych.cli.shared import AsJson, Device, ModelName, Seed, report
from diptych.errors import UsageError
from diptych.prompts import check_count, check_prompt, read_prompts

if TYPE_CHECKING:
    from diptych.outputs import Written

Out = Annotated[
    Path,
    Option("--out", metavar="OUT", help="A .png sheet, a .gif, or a folder for single pictures."),
]
PictureFiles = Annotated[list[str], Argument(metavar="PICTURE...")]


class Code(str, Enum):
    style = "style"
    content = "content"


def generate(
    out: Out,
    typed: Annotated[
        list[str] | None, Argument(metavar="[PROMPT]...", help="What to draw.")
    ] = None,
    prompts_file: Annotated[
        Path | None, Option("--prompts", metavar="FILE", help="More prompts, one a line.")
    ] = None,
    model: ModelName = "flowers",
    style: Annotated[
        list[str] | None, Option(metavar="PICTURE", help="A layout to follow. Repeatable.")
    ] = None,
    content: Annotated[
        list[str] | None, Option(metavar="PICTURE", help="In place of a prompt. Repeatable.")
    ] = None,
    n: Annotated[int, Option("-n", min=1, help="Pictures for each (content, style) pair.")] = 1,
    seed: Seed = 0,
    fix: Annotated[Code | None, Option(help="Hold this code still while the other varies.")] = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Draw pictures from prompts, laid out like the style pictures if there are any."""
    from diptych.outputs import Output
    from diptych.sheets import Label

    prompts = (typed or []) + (read_prompts(prompts_file) if prompts_file else [])
    styles, contents = style or [], content or []
    if not prompts and not contents:
        raise UsageError("There is nothing to draw. Give a prompt, --prompts or --content.")
    for prompt in prompts:
        check_prompt(prompt)
    count = (len(prompts) + len(contents)) * max(len(styles), 1) * n
    check_count(count)
    output = Output(out, count, inputs=styles + contents)

    pictures = diptych.load(model, device=device).stream(
        prompts, style=styles, content=contents, n=n, seed=seed, fix=fix.value if fix else None
    )
    rows = [Label(prompt) for prompt in prompts] + [Label(Path(p).name, p) for p in contents]
    seeds = [f"seed {seed + sample}" for sample in range(n)]
    columns = [Label(Path(p).stem if n == 1 else name, p) for p in styles for name in seeds]
    columns = columns or [Label(name) for name in seeds]
    _report(output.write(pictures, rows, columns), out, as_json)


def encode(
    pictures: PictureFiles,
    out: Annotated[Path, Option(metavar="FILE.safetensors", help="Where to store the codes.")],
    model: ModelName = "flowers",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Store the style and the content of each picture."""
    codes = diptych.load(model, device=device).encode(pictures)
    diptych.save_codes(codes, out, pictures)
    shapes = {name: list(code.shape) for name, code in codes._asdict().items()}
    report(as_json, {"path": str(out), "pictures": pictures} | shapes, f"Wrote {out}")


def reconstruct(
    pictures: PictureFiles,
    out: Out,
    model: ModelName = "flowers",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Draw each picture again from its own style and content."""
    from diptych.outputs import Output
    from diptych.sheets import Label

    output = Output(out, len(pictures), inputs=pictures)
    drawn = diptych.load(model, device=device).reconstruct(pictures)
    rows = [Label(Path(picture).name, picture) for picture in pictures]
    _report(output.write(drawn, rows, [Label("reconstruction")]), out, as_json)


def interpolate(
    source: str,
    target: str,
    out: Out,
    model: ModelName = "flowers",
    prompt: Annotated[
        str | None, Option(metavar="TEXT", help="Hold this content, and move the style alone.")
    ] = None,
    steps: Annotated[int, Option(min=2, help="Pictures from one end to the other.")] = 8,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Move from one picture to another: content down the rows, style along them."""
    from diptych.outputs import Output, output_kind
    from diptych.sheets import Label, blend_labels

    grid = prompt is None and output_kind(out) != "animation"
    output = Output(out, steps**2 if grid else steps, inputs=[source, target])
    drawn = diptych.load(model, device=device).interpolate(
        source, target, prompt=prompt, steps=steps, grid=grid
    )
    rows, columns = (blend_labels(code, source, target, steps) for code in ("content", "style"))
    rows = rows if prompt is None else [Label(prompt)]
    _report(output.write(drawn, rows, columns, frame_seconds=0.12), out, as_json)


def _report(written: "list[Written]", out: Path, as_json: bool) -> None:
    absent = dict.fromkeys(("prompt", "style", "seed"))
    pictures = [{"path": str(path)} | absent | notes for path, notes in written]
    count = f"{len(pictures):,} picture{'s' * (len(pictures) != 1)}"
    report(as_json, {"pictures": pictures}, f"Wrote {count} to {out}")

"""`diptych train`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import diptych
from diptych.cli.shared import AsJson, CaptionColumn, Data, Device, PictureColumn, report
from diptych.settings import parse_assignments


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="RUN", help="The run's folder.")],
    minutes: Annotated[float | None, Option(help="Wall time, preparation included.")] = None,
    steps: Annotated[int | None, Option(help="A budget in steps.")] = None,
    epochs: Annotated[float | None, Option(help="A budget in passes over the data.")] = None,
    recipe: Annotated[str | None, Option(metavar="NAME", help="By default fast.")] = None,
    size: Annotated[int | None, Option(help="32, 64 (the default), 128 or 256 px.")] = None,
    seed: Annotated[int | None, Option(help="By default 0.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="Settings.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting. Repeatable.")
    ] = None,
    picture_column: PictureColumn = "",
    caption_column: CaptionColumn = "",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on captioned pictures. The same command again resumes the run."""
    columns = {"data.picture_column": picture_column, "data.caption_column": caption_column}
    model = diptych.train(
        data,
        out,
        minutes=minutes,
        steps=steps,
        epochs=epochs,
        recipe=recipe,
        size=size,
        seed=seed,
        config=config,
        settings=parse_assignments(assignments or []) | {k: v for k, v in columns.items() if v},
        device=device,
    )
    record = model.record
    assert record is not None
    figures = ("steps", "pictures_seen", "seconds", "pictures_per_second")
    report(
        as_json,
        {"model": str(model.path)} | {name: getattr(record, name) for name in figures},
        f"Trained for {record.steps:,} steps in {record.seconds / 60:.1f} minutes "
        f"({record.pictures_per_second:.0f} pictures a second). Previews: {out / 'previews'}",
        f'Next: diptych generate "your prompt" --model {shlex.quote(str(out))} -n 4 --out new.png',
    )

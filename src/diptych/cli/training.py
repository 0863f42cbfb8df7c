"""`diptych train`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import diptych
from diptych.cli.shared import (
    AsJson,
    Assignments,
    CaptionColumn,
    Data,
    Device,
    PictureColumn,
    given_settings,
    report,
)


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
    assignments: Assignments = None,
    picture_column: PictureColumn = "",
    caption_column: CaptionColumn = "",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on captioned pictures. The same command again resumes the run."""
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
        settings=given_settings(assignments, picture_column, caption_column),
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

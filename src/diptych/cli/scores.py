"""`diptych evaluate` and `diptych diagnose`."""

from enum import Enum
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
    ModelName,
    PictureColumn,
    Seed,
    data_options,
    report,
)
from diptych.metrics.names import DEFAULT_METRICS, METRICS, choose_metrics
from diptych.settings import flatten

_METRICS_HELP = (
    f"By default {', '.join(DEFAULT_METRICS)}. "
    f"Also {', '.join(METRICS[len(DEFAULT_METRICS) :])}, or the groups paper and all."
)


class Split(str, Enum):
    test = "test"
    train = "train"
    all = "all"


def evaluate(
    data: Data,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="By default flowers.")
    ] = None,
    pictures: Annotated[
        Path | None, Option(metavar="FOLDER", help="Score these in place of a model.")
    ] = None,
    metrics: Annotated[str | None, Option(metavar="fid,kid,…", help=_METRICS_HELP)] = None,
    samples: Annotated[
        int | None, Option(min=1, help="By default 1,000 from a model, and all of a folder.")
    ] = None,
    split: Annotated[
        Split, Option(help="Which real pictures; test is the held-out part.")
    ] = Split.test,
    size: Annotated[int, Option(min=32, max=256, help="The side at which to compare.")] = 64,
    seed: Seed = 0,
    extractor: Annotated[
        str, Option(metavar="NAME", help="inception or inception-2015.")
    ] = "inception",
    assignments: Assignments = None,
    picture_column: PictureColumn = "",
    caption_column: CaptionColumn = "",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Score a model, or a folder of pictures, against a data set."""
    choose_metrics(metrics)
    options = data_options(assignments, picture_column, caption_column)
    result = diptych.evaluate(
        data,
        model,
        pictures=pictures,
        metrics=metrics,
        samples=samples,
        split=split.value,
        size=size,
        seed=seed,
        extractor=extractor,
        options=options,
        device=device,
    )
    report(
        as_json,
        result.to_json(),
        *(
            f"{name:<22}{value:>10.4g} ± {result.errors[name]:.2g}"
            for name, value in result.items()
        ),
        "",
        *(f"{name}: {value}" for name, value in flatten(result.protocol).items()),
    )


def diagnose(
    data: Data,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write the report.")],
    model: ModelName = "flowers",
    seed: Seed = 0,
    assignments: Assignments = None,
    picture_column: PictureColumn = "",
    caption_column: CaptionColumn = "",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether the style does anything, and whether it is separate from the content."""
    options = data_options(assignments, picture_column, caption_column)
    found = diptych.diagnose(data, model, out=out, seed=seed, options=options, device=device)
    page = out / found["report"]
    report(as_json, found | {"report": str(page)}, *found["verdicts"], f"Wrote {page}")

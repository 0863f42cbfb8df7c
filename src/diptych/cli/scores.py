"""`diptych evaluate`, `diagnose` and `reproduce`."""

from pathlib import Path
from typing import Any

from click import Choice, IntRange, argument, command, option

import diptych
from diptych.cli.shared import (
    DATA_HELP,
    data_options,
    device_option,
    force_option,
    json_option,
    model_option,
    path,
    report,
    seed_option,
)
from diptych.config.settings import flatten
from diptych.experiments.study.plan import SCALES
from diptych.metrics.names import DEFAULT_METRICS, METRICS, choose_metrics

_METRICS_HELP = (
    f"By default {', '.join(DEFAULT_METRICS)}. "
    f"Also {', '.join(METRICS[len(DEFAULT_METRICS) :])}, or the groups paper and all."
)


@command(epilog=DATA_HELP)
@argument("data")
@option("--model", metavar="MODEL", help="The model to score. By default flowers-2.")
@option("--pictures", type=path, metavar="FOLDER", help="Score these in place of a model.")
@option("--metrics", metavar="fid,kid,...", help=_METRICS_HELP)
@option("--samples", type=IntRange(1), help="By default 1,000 from a model, and all of a folder.")
@option(
    "--split",
    type=Choice(["test", "train", "all"], case_sensitive=False),
    default="test",
    help="Which real pictures. By default test, the held-out ones.",
)
@option("--size", type=IntRange(32, 256), default=64, help="The side to compare at. By default 64.")
@option("--extractor", default="inception", help="inception (the default) or inception-2015.")
@seed_option
@data_options
@device_option
@json_option
def evaluate(data: str, metrics: str | None, as_json: bool, **rest: Any) -> None:
    """Score a model, or a folder of pictures, against a data set."""
    choose_metrics(metrics)
    result = diptych.evaluate(data, metrics=metrics, **rest)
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


@command(epilog=DATA_HELP)
@argument("data")
@model_option
@option("--out", type=path, required=True, metavar="FOLDER", help="Where to write the report.")
@force_option
@seed_option
@data_options
@device_option
@json_option
def diagnose(data: str, out: Path, as_json: bool, **rest: Any) -> None:
    """Find out whether style matters, and is separate from content."""
    found = diptych.diagnose(data, out=out, **rest)
    heading = "The model {model}, on {pictures:,} pictures of {data}:".format(**found["protocol"])
    page = out / found["report"]
    report(as_json, found | {"report": str(page)}, heading, *found["verdicts"], f"Wrote {page}")


@command(epilog=DATA_HELP)
@argument("data")
@option("--out", type=path, required=True, metavar="FOLDER", help="For the runs and the report.")
@option(
    "--scale",
    type=Choice([scale.name for scale in SCALES], case_sensitive=False),
    default="laptop",
    help="On a CPU these take minutes, about an hour (the default), and months.",
)
@option("--hide-photos", is_flag=True, help="Show reconstructions in place of real pictures.")
@data_options
@device_option
@json_option
def reproduce(data: str, out: Path, as_json: bool, **rest: Any) -> None:
    """Run the paper's study, and write its report.

    The same command again resumes it.
    """
    found = diptych.reproduce(data, out, **rest)
    page = out / found["report"]
    lines = ["{claim}: {verdict} ({evidence}).".format(**claim) for claim in found["claims"]]
    report(as_json, found | {"report": str(page)}, found["caveat"], *lines, f"Wrote {page}")

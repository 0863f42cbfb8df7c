"""`diptych train`."""

import shlex
import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

import diptych
from diptych.cli.shared import (
    DATA_HELP,
    device_option,
    json_option,
    path,
    report,
    settings_options,
    size_option,
)


@command(epilog=DATA_HELP)
@argument("data")
@option("--out", type=path, required=True, metavar="RUN", help="The run's folder.")
@option("--minutes", type=float, help="A budget in wall time, preparation included.")
@option("--steps", type=int, help="A budget in steps.")
@option("--epochs", type=float, help="A budget in passes over the data.")
@option("--recipe", metavar="NAME", help="fast (the default), paper, hdgan or detached.")
@size_option
@option("--seed", type=int, help="By default 0.")
@option("--config", type=path, metavar="FILE.toml", help="A file of settings.")
@option("--from", "start_from", metavar="MODEL", help="Begin with this model's weights.")
@settings_options
@device_option
@json_option
def train(data: str, out: Path, as_json: bool, **options: Any) -> None:
    """Train a model on a folder of pictures.

    With no budget, fast takes 10 minutes, and the other recipes the paper's epochs. The same
    command again resumes the run, and a larger budget extends it.
    """
    model = diptych.train(data, out, **options)
    if (record := model.record) is None:
        return  # of several ranks, one reports
    ready = model.config.text.encoder == "precomputed"
    what = "--embeddings FILE.npy" if ready else '"your prompt"'
    run = f'"{out}"' if sys.platform == "win32" else shlex.quote(str(out))
    words = [f"Its commonest words: {', '.join(model.words.commonest(12))}"] if model.words else []
    figures = ("steps", "pictures_seen", "seconds", "pictures_per_second")
    report(
        as_json,
        {"model": str(model.path)} | {name: getattr(record, name) for name in figures},
        f"Trained to step {record.steps:,} in {record.seconds / 60:.1f} minutes "
        f"({record.pictures_per_second:.0f} pictures a second). Previews: {out / 'previews'}",
        *words,
        f"Next: diptych generate {what} --model {run} -n 4 --out new.png",
    )

"""`diptych.train`. It imports torch late, so that mistakes are refused at once and the import
counts towards a budget in minutes."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import BUDGET_UNITS
from diptych.data import open_dataset, prepare
from diptych.errors import RunError
from diptych.settings import Settings, flatten, make_config, read_toml
from diptych.training.budget import choose_budget
from diptych.training.run_folder import RunFolder

if TYPE_CHECKING:
    from diptych.pipeline import Model


def train(
    data: str | Path,
    out: str | Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    recipe: str | None = None,
    size: int | None = None,
    seed: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> "Model":
    """Train a model on captioned pictures, or resume the run in `out`, and return the model.

    Args:
        data: a data set's folder or file, or `garden` or `mnist-cb`.
        out: the run's folder: new, empty, or an earlier run of the same data and settings.
        minutes: the run's whole wall time, preparation included. Or give `steps` or `epochs`.
        recipe: the setting of that name, as are `size` and `seed`. These win over `settings`.
        config: a TOML file of settings.
        settings: values by dotted name, such as `{"train.batch": 16}`. They win over `config`.
        device: `cpu`, `cuda` or `mps`; by default the best there is.
    """
    started = time.monotonic()
    named = {"minutes": minutes, "steps": steps, "epochs": epochs}
    named_settings = {"recipe": recipe, "size": size, "seed": seed}
    layers = [
        read_toml(Path(config)) if config else {},
        flatten(settings or {}),
        {name: value for name, value in (named | named_settings).items() if value is not None},
    ]
    budget = None
    merged: Settings = {}
    for layer in layers:
        budget = choose_budget({unit: layer.pop(unit, None) for unit in BUDGET_UNITS}) or budget
        merged |= layer
    chosen = make_config(merged)
    run = RunFolder(Path(out).expanduser())
    run.check(chosen)
    dataset = open_dataset(data, chosen.data)

    from torch import OutOfMemoryError

    from diptych.devices import choose_device
    from diptych.networks.catalogue import fetch_frozen_parts
    from diptych.pipeline import load
    from diptych.training.loop import Trainer
    from diptych.training.text_choice import choose_text_encoder

    hardware = choose_device(device)
    fetch_frozen_parts(chosen)
    prepared = prepare(dataset, chosen.size)
    prepared.report_skipped()
    chosen = choose_text_encoder(chosen, prepared)
    trainer = Trainer(run, chosen, prepared, hardware, started)
    with run.claim(chosen, prepared):
        try:
            trainer.train(budget)
        except OutOfMemoryError:
            raise RunError(
                f"{hardware} has run out of memory. Free some and run the command again, or start "
                "a new run with a smaller --size or --set train.batch."
            ) from None
        return load(run.model, device=device)

"""`diptych.train`. It imports torch late, so that mistakes are refused at once and the import
counts towards a budget in minutes."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import BUDGET_UNITS
from diptych.data import Dataset, open_dataset, prepare
from diptych.errors import RunError
from diptych.settings import Settings, flatten, read_toml
from diptych.training.budget import choose_budget
from diptych.training.run_folder import RunFolder
from diptych.training.source import config_from
from diptych.world import leads, rank_count

if TYPE_CHECKING:
    from diptych.pipeline import Model


def train(
    data: str | Path | Dataset,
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
    start_from: "Model | str | Path | None" = None,  # noqa: UP037
    device: str | None = None,
) -> "Model":  # noqa: UP037  (unquoted, `inspect.signature` would look the name up)
    """Train a model on captioned pictures, or resume the run in `out`, and return the model.

    Under `torchrun`, every rank makes this same call. Rank 0 alone writes to `out`.

    Args:
        data: a data set's folder or file, or `garden` or `mnist-cb`.
        out: the run's folder: new, empty, or an earlier run, whose settings must not change.
        minutes: the run's whole wall time, preparation included. Or give `steps` or `epochs`.
        recipe: the setting of that name, as are `size` and `seed`. These win over `settings`.
        config: a TOML file of settings.
        settings: values by dotted name, such as `{"train.batch": 16}`. They win over `config`.
        start_from: a model whose weights a new run begins with, and whose shape it takes.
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
    source = None if start_from is None else _loaded(start_from, device)
    chosen = config_from(source.config if source else None, merged)
    run = RunFolder(Path(out).expanduser())
    if source and source.path and run.path.resolve() in source.path.resolve().parents:
        raise RunError(
            f"--from names a model of the run {run.path} itself. Give --out a new folder, or to "
            "train that run further, leave --from out and give a larger budget."
        )
    if leads():
        chosen = run.with_earlier_choices(chosen, merged)
        run.check(chosen, source=source)
    dataset = open_dataset(data, chosen.data)

    from torch import OutOfMemoryError

    from diptych.devices import choose_device
    from diptych.networks.catalogue import fetch_frozen_parts
    from diptych.training.ranks import join
    from diptych.training.sizing import choose_sizes
    from diptych.training.team import follow, leading
    from diptych.training.text_choice import choose_text_encoder
    from diptych.training.trainer import Trainer

    hardware = choose_device(device)
    fetch_frozen_parts(chosen, training=True)
    prepared = prepare(dataset, chosen.size)
    ranks = join(rank_count(), hardware)
    try:
        if not leads():
            return follow(ranks, prepared, hardware)
        prepared.report_skipped()
        chosen = choose_text_encoder(chosen, prepared)
        chosen = choose_sizes(chosen, budget, prepared, hardware, ranks.count)
        with leading(ranks, chosen, prepared):
            trainer = Trainer(chosen, prepared, hardware, ranks)
            with run.claim(chosen, prepared, source):
                trainer.train(run, budget, source, started)
                return _loaded(run.model, device)
    except OutOfMemoryError:
        raise RunError(
            f"{hardware} has run out of memory. Free some and run the command again, or start "
            "a new run with a smaller --size or --set train.batch."
        ) from None


def _loaded(model: Model | str | Path, device: str | None) -> Model:
    from diptych.pipeline import as_model

    return as_model(model, device)

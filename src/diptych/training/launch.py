"""`diptych.train`. It imports torch late, so that mistakes are refused at once and the import
counts towards a budget in minutes."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import BUDGET_UNITS, Config
from diptych.data import Dataset, open_dataset, prepare
from diptych.errors import RunError, is_out_of_memory
from diptych.settings import Settings, flatten, read_toml
from diptych.training.budget import choose_budget
from diptych.training.run_folder import RunFolder
from diptych.training.source import config_from, resumed_config
from diptych.world import leads, rank_count

if TYPE_CHECKING:
    from diptych.pipeline import Model
    from diptych.training.ranks import Ranks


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
    hide_photos: bool = False,
) -> "Model":  # noqa: UP037  (unquoted, `inspect.signature` would look the name up)
    """Train a model on captioned pictures, or resume the run in `out`, and return the model.

    Under `torchrun`, every rank makes this same call. Rank 0 alone writes to `out`.

    Args:
        data: a data set's folder or file, or `garden` or `mnist-cb`.
        out: the run's folder: new, empty, or an earlier run, which keeps its settings.
        minutes: the run's whole wall time, preparation included. Or give `steps` or `epochs`.
        recipe: the setting of that name, as are `size` and `seed`. These win over `settings`.
        config: a TOML file of settings.
        settings: values by dotted name, such as `{"train.batch": 16}`. They win over `config`.
        start_from: a model whose weights a new run begins with, and whose shape it takes.
        device: `cpu`, `cuda` or `mps`; by default the best there is.
        hide_photos: whether previews leave out the data's own pictures.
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
    run, source, chosen = RunFolder(Path(out).expanduser()), None, None
    if leads():
        source = None if start_from is None else _loaded(start_from, device)
        chosen = _config(run, merged, source)
    if rank_count() > 1:  # only the leader knows what the run had
        chosen = _joined(device).hear(chosen)
    assert chosen is not None
    dataset = open_dataset(data, chosen.data)

    from diptych.devices import choose_device
    from diptych.networks.catalogue import fetch_frozen_parts
    from diptych.training.sizing import choose_sizes
    from diptych.training.team import follow, leading
    from diptych.training.text_choice import choose_text_encoder
    from diptych.training.trainer import Trainer

    hardware, ranks = choose_device(device), _joined(device)
    fetch_frozen_parts(chosen, training=True)
    try:
        prepared = prepare(dataset, chosen.size)
        if not leads():
            return follow(ranks, prepared, hardware)
        prepared.report_skipped()
        chosen = choose_text_encoder(chosen, prepared)
        chosen = choose_sizes(chosen, budget, prepared, hardware, ranks.count)
        with leading(ranks, chosen, prepared):
            trainer = Trainer(chosen, prepared, hardware, ranks, hide_photos)
            with run.claim(chosen, prepared, source):
                trainer.train(run, budget, source, started)
                return _loaded(run.model, device)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise RunError(
            f"Training on {hardware} has run out of memory. Free some and run the command again, "
            "or start a new run in another folder with a smaller --size or --set train.batch."
        ) from None


def _config(run: RunFolder, settings: Settings, source: Model | None) -> Config:
    """That of a new run or of a resumed one, if the folder allows it."""
    if source and source.path and run.path.resolve() in source.path.resolve().parents:
        raise RunError(
            f"--from names a model of the run {run.path} itself. Give --out a new folder, or to "
            "train that run further, leave --from out and give a larger budget."
        )
    if earlier := run.config():
        config = resumed_config(earlier, settings)
    else:
        config = config_from(source.config if source else None, settings)
    run.check(config, source=source)
    return config


def _joined(device: str | None) -> Ranks:
    from diptych.devices import choose_device
    from diptych.training.ranks import join

    return join(rank_count(), choose_device(device))


def _loaded(model: Model | str | Path, device: str | None) -> Model:
    from diptych.pipeline import as_model

    return as_model(model, device)

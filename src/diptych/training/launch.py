"""`diptych.train`. It imports torch late, so that mistakes are refused at once and the import
counts towards a budget in minutes."""

import time
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diptych.config import Config
from diptych.config.base import BUDGET_UNITS
from diptych.config.settings import Settings, flatten, read_toml
from diptych.config.sizes import allowed_shape
from diptych.data import Dataset, Frame, open_dataset, prepare
from diptych.runtime.errors import DataError, RunError, is_out_of_memory
from diptych.runtime.progress import say
from diptych.runtime.torchrun import is_main_process, world_size
from diptych.training.budget import Budget, choose_budget
from diptych.training.run.folder import RunFolder
from diptych.training.source import config_from, free_settings, resumed_config

if TYPE_CHECKING:
    from diptych.inference.model import Model
    from diptych.runtime.distributed import Ranks
    from diptych.training.trainer import Trainer


def train(
    data: str | Path | Dataset,
    out: str | Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    recipe: str | None = None,
    size: int | str | tuple[int, int] | None = None,
    seed: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: "Model | str | Path | None" = None,  # noqa: UP037
    device: str | None = None,
    hide_photos: bool = False,
    text_from: str | Path | None = None,
) -> "Model":  # noqa: UP037  (unquoted, `inspect.signature` would look the name up)
    """Train a model on a set of pictures, or resume the run in `out`, and return the model.

    Under `torchrun`, every rank makes this same call. Rank 0 alone writes to `out`.

    Args:
        data: a data set's folder or file, or `garden` or `mnist-cb`.
        out: the run's folder: new, empty, or an earlier run, which keeps its settings.
        minutes: the run's whole wall time, preparation included. Or give `steps` or `epochs`.
        recipe: the setting of that name, as are `size` and `seed`. These win over `settings`.
        size: a side, or a width and a height. By default the data's own shape.
        config: a TOML file of settings.
        settings: values by dotted name, such as `{"train.batch": 16}`. They win over `config`.
        start_from: a model whose weights a new run begins with, and whose widths it takes.
        device: `cpu`, `cuda` or `mps`; by default the best there is.
        hide_photos: whether previews leave out the data's own pictures.
        text_from: a run whose char-CNN-RNN a new run takes over, in place of pretraining its own.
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
    free: Set[str] = set()
    if is_main_process():
        source = None if start_from is None else _loaded(start_from, device)
        chosen, free = _config(run, merged, source)
    if world_size() > 1:  # only rank 0 knows what the run had
        chosen = _joined(device).broadcast_object(chosen)
    assert chosen is not None
    dataset = open_dataset(data, chosen.data)

    from diptych.inference.model import Model
    from diptych.training.remarks import announce, conclude
    from diptych.training.tracker import Tracker
    from diptych.training.validation import Validation

    with _explaining_memory():
        trainer = _trainer(dataset, chosen, free, budget, source, device)
        if not is_main_process():
            trainer.follow()
            return Model(trainer.calibrated_ema(), trainer.config)
        with run.claim(trainer.config, trainer.batches.data, source):
            tracker = Tracker(run, trainer, Validation(trainer.batches, hide_photos), started)
            if budget:
                tracker.set_budget(budget)
            else:
                say(f"No budget was given, so this run takes {tracker.history.budget}.")
            if text_from and tracker.new and tracker.pretraining:
                tracker.reuse_text_encoder(RunFolder(Path(text_from)))
            if trainer.steps and (tracker.history.finished or tracker.progress() >= 1):
                say(f"The run is finished, at step {trainer.steps:,}. A larger budget extends it.")
            else:
                announce(trainer, tracker)
                trainer.fit(tracker, source.networks if source else None)
                conclude(trainer, tracker)
            trainer.release()
            return _loaded(run.model, device)


def _trainer(
    dataset: Dataset,
    config: Config,
    free: Set[str],
    budget: Budget | None,
    source: Model | None,
    device: str | None,
) -> Trainer:
    """This rank's, on the decoded data, and with the `auto` settings as rank 0 chooses them."""
    from diptych.data.loading.batches import Batches
    from diptych.recipes.building import fetch_frozen_parts
    from diptych.runtime.devices import choose_device
    from diptych.training.auto_settings import (
        choose_pictures,
        choose_sizes,
        choose_text_encoder,
    )
    from diptych.training.presets import choose_preset
    from diptych.training.trainer import Trainer
    from diptych.training.validation import split_validation

    hardware, ranks = choose_device(device), _joined(device)
    fetch_frozen_parts(config, training=True)
    if is_main_process():
        config = choose_pictures(config, dataset, source.config if source else None)
    data = prepare(dataset, ranks.broadcast_object(Frame.of(config)))
    if is_main_process():
        data.report_skipped()
        data.report_made_up()
        config = choose_preset(config, data, free, inherits=source is not None)
        config = choose_sizes(
            choose_text_encoder(config, data), budget, data, hardware, ranks.count
        )
        config = config.with_start(inherits=source is not None) if free else config
    config, fingerprint = ranks.broadcast_object((config, data.fingerprint))
    if fingerprint != data.fingerprint:
        raise DataError(
            f"Rank {ranks.rank} finds other pictures or captions in {dataset.name} than rank 0 "
            "does. Give every machine the same copy."
        )
    return Trainer(Batches(data, split_validation(data)[0], config, hardware, ranks), ranks)


@contextmanager
def _explaining_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise RunError(
            "Training has run out of memory. Free some and run the command again, or start a new "
            "run in another folder with a smaller --size or --set train.batch."
        ) from None


def _config(run: RunFolder, settings: Settings, source: Model | None) -> tuple[Config, Set[str]]:
    """That of a new run or of a resumed one, if the folder allows it, and the settings in it that
    the data may still change."""
    if source and source.path and run.path.resolve() in source.path.resolve().parents:
        raise RunError(
            f"--from names a model of the run {run.path} itself. Give --out a new folder, or to "
            "train that run further, leave --from out and give a larger budget."
        )
    if earlier := run.config():
        config, free = resumed_config(earlier, settings), set[str]()
    else:
        config = config_from(source.config if source else None, settings)
        free = free_settings(config, settings, inherits=source is not None)
    if not earlier or config.size != earlier.size:  # a set's own size need not be one to ask for
        allowed_shape(config.size or settings.get("size", "auto"))
    run.check(config, source=source)
    return config, free


def _joined(device: str | None) -> Ranks:
    from diptych.runtime.devices import choose_device
    from diptych.runtime.distributed import join

    return join(world_size(), choose_device(device))


def _loaded(model: Model | str | Path, device: str | None) -> Model:
    from diptych.inference.model import as_model

    return as_model(model, device)

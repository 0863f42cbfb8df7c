import numpy as np
import pytest
import torch
from support import TINY

from diptych.data import open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.training.trainer import Trainer
from diptych.training.validation import split_validation

CPU = torch.device("cpu")


def make_batches(folder, **settings):
    config = make_config(TINY | settings)
    data = prepare(open_dataset(folder), config.shape.width)
    return Batches(data, data.rows("train"), config, CPU)


def make_trainer(folder, **settings):
    batches = make_batches(folder, **settings)
    trainer = Trainer(batches)
    trainer.start()
    return trainer


def test_an_epoch_shows_every_picture_once(folder, monkeypatch):
    batches = make_batches(folder)
    monkeypatch.setattr(batches, "_pairs", lambda rows, random: (rows, []))
    monkeypatch.setattr(batches, "_on_device", lambda rows: rows)
    count = len(batches.rows)
    shown = np.concatenate([batches[step].pictures for step in range(count)])
    first, second = shown.reshape(-1, count)[:2]
    assert sorted(first) == sorted(second) == list(batches.rows)
    assert list(first) != list(second)


def test_a_users_pictures_are_mirrored_only_on_request(folder):
    auto, never, always = (
        make_batches(folder, **{"train.mirror": mirror}).sample(16).pictures
        for mirror in ("auto", "never", "always")
    )
    assert torch.equal(auto, never)
    flipped = [torch.equal(a, n.flip(2)) for a, n in zip(always, never, strict=True)]
    assert 0 < sum(flipped) < 16


def test_validation_is_cut_from_the_training_split():
    data = prepare(open_dataset("garden"), 32)
    learned, validation = split_validation(data)
    assert len(validation) > 50
    assert sorted([*learned, *validation]) == list(data.rows("train"))


@pytest.mark.parametrize(
    ("size", "precision"), [(32, "bfloat16"), (64, "float32"), (128, "auto"), (256, "auto")]
)
def test_every_size_and_precision_takes_a_step(folder, size, precision):
    settings = {"size": size, "train.precision": precision, "train.batch": 3}
    trainer = make_trainer(folder, **settings)
    assert all(term.isfinite() for term in trainer.step(0).values())
    networks = trainer.calibrated_ema(16)
    codes = networks.encode(trainer.batches[0].pictures)
    assert networks.decode(*codes).shape == (3, 3, size, size)

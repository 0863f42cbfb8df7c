"""What a new run chooses for the settings that are `auto`, such as its frame and its width."""

import math
from dataclasses import replace

import numpy as np
import torch

from diptych.config import Config
from diptych.config.base import FRAME_SETTINGS
from diptych.config.settings import undecided
from diptych.config.sizes import SQUARES, USUAL, read_shape
from diptych.data import Dataset, Prepared, choose_frame
from diptych.data.dataset import texts_of
from diptych.networks.char_cnn_rnn import unknown_characters
from diptych.networks.minilm import REPOS, load_tokenizer, unread_part
from diptych.runtime.errors import UsageError
from diptych.runtime.progress import say
from diptych.training.budget import Budget, default_budget

_BATCH = {"cpu": 32, "mps": 32, "cuda": 128}
"""For each rank. A GPU spends a small batch's time on launching kernels."""

_RATE = {"cpu": 80, "mps": 300, "cuda": 3_000}
"""Real pictures a second and rank at 64 px. They are nominal, not timed, so that one command
makes the same networks whatever else the machine is doing."""

_COST = {32: 0.9, 64: 1.0, 128: 1.25, 256: 2.0}
"""Of a picture at each size."""

_WIDTHS = ((3_000_000, 128), (30_000_000, 192), (math.inf, 256))
"""For a run that will see up to so many pictures."""


_MOST_UNREAD = 0.02
_SAMPLE = 2_000


def choose_pictures(config: Config, dataset: Dataset, source: Config | None) -> Config:
    """`config` with its frame decided. Large pictures keep the area of a `source` model's, unless
    that is one of sprites."""
    if undecided(config).isdisjoint(FRAME_SETTINGS):
        return config
    sprites = source and (source.pictures.pixel_art == "yes" or source.shape.side < min(SQUARES))
    side = source.shape.side if source and not sprites else USUAL
    return choose_frame(dataset, read_shape(config.size), config.pictures, side).settled(config)


def choose_text_encoder(config: Config, data: Prepared) -> Config:
    """`config` with `text.encoder` decided, and checked against every example."""
    auto, name = config.text.encoder == "auto", config.encoder
    ready = name == "char-cnn-rnn" and all(e.embeddings is not None for e in data.examples)
    if auto and (ready or not all(example.captions for example in data.examples)):
        name = "precomputed"
    text = replace(config.text, encoder=name)
    for example in data.examples:
        texts_of(example, text)
    if name in ("minilm", "char-cnn-rnn") and (unread := _unread_share(name, data)) > _MOST_UNREAD:
        reader = "MiniLM" if name == "minilm" else "The char-CNN-RNN"
        step = "Using" if auto else "Consider"
        say(f"{reader} cannot read {unread:.0%} of the text. {step} text.encoder=multilingual.")
        text = replace(text, encoder="multilingual") if auto else text
    return replace(config, text=text)


def _unread_share(encoder: str, data: Prepared) -> float:
    sample = data.examples[:: -(-len(data.examples) // _SAMPLE)]
    words = " ".join(example.captions[0] for example in sample)
    if encoder == "minilm":
        return len(unread_part(load_tokenizer(REPOS[encoder]), words)) / len(words)
    return len(unknown_characters(words)) / len(words)


def choose_sizes(
    config: Config, budget: Budget | None, data: Prepared, device: torch.device, ranks: int
) -> Config:
    """`config` with its width and batch decided. A short run gains more from steps than from
    width; a long one, or one with larger pictures to fill, the other way round."""
    side = config.shape.side
    most = int(_BATCH[device.type] * 128 / max(side, 128))
    batch = config.train.batch or min(most * ranks, 4096)
    if batch < 2 * ranks:
        raise UsageError(
            f"train.batch is {batch}, for all {ranks} ranks together, and each needs two pictures. "
            f"Use {batch // 2} ranks at most, or in a new run, a larger batch."
        )
    budget = budget or default_budget(config, data.dataset)
    if steps := budget.steps(len(data.rows("train")), batch):
        pictures = float(steps * batch)
    else:
        cost = float(np.interp(side, list(_COST), list(_COST.values())))
        pictures = 60 * budget.amount * ranks * _RATE[device.type] / cost
    width = next(width for most, width in _WIDTHS if pictures * side / 64 <= most)
    return replace(
        config,
        networks=replace(config.networks, width=config.networks.width or width),
        train=replace(config.train, batch=batch),
    )

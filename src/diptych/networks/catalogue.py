"""Which networks each recipe has."""

from collections.abc import Callable

import torch

from diptych.config import Config
from diptych.hub import fetch_all
from diptych.networks import backbone
from diptych.networks.base import Networks
from diptych.networks.fast import FastNetworks
from diptych.networks.paper import DetachedNetworks, DualNetworks, HdganNetworks
from diptych.networks.text import text_files

_NETWORKS: dict[str, Callable[..., Networks]] = {
    "fast": FastNetworks,
    "paper": DualNetworks,
    "hdgan": HdganNetworks,
    "detached": DetachedNetworks,
}


def fetch_frozen_parts(config: Config, training: bool = False) -> None:
    """Have all the pretrained parts at hand, or name all that are missing in one error.

    In `training`, every recipe needs the backbone, which scores the validation pictures.
    """
    sees = training or config.needs_backbone
    fetch_all({backbone.REPO: ["model.safetensors"] * sees} | text_files(config))


def build_networks(config: Config, device: torch.device) -> Networks:
    """New networks on `device`. Their weights follow from the seed, and from nothing else."""
    fetch_frozen_parts(config)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        networks = _NETWORKS[config.recipe](config, device)
    return networks.to(device).to(memory_format=torch.channels_last)

"""Which networks each recipe has."""

import torch

from diptych.config import Config
from diptych.hub import fetch_all
from diptych.networks import backbone
from diptych.networks.base import Networks
from diptych.networks.fast import FastNetworks
from diptych.networks.text import text_files

_NETWORKS = {"fast": FastNetworks}


def fetch_frozen_parts(config: Config) -> None:
    """Have all the pretrained parts at hand, or name all that are missing in one error."""
    fetch_all({backbone.REPO: ["model.safetensors"]} | text_files(config.text))


def build_networks(config: Config, device: torch.device) -> Networks:
    """New networks on `device`. Their weights follow from the seed, and from nothing else."""
    fetch_frozen_parts(config)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        return _NETWORKS[config.recipe](config, device)

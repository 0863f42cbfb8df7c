"""Making a recipe's networks, with the frozen parts that they need."""

import torch

from diptych.config import Config
from diptych.io.hub import fetch_all
from diptych.networks import backbone
from diptych.networks.base import Networks
from diptych.networks.text import text_files
from diptych.recipes.registry import find_recipe


def fetch_frozen_parts(config: Config, training: bool = False) -> None:
    """Have all the pretrained parts at hand, or name all that are missing in one error.

    In `training`, every recipe needs the backbone, which scores the validation pictures.
    """
    backbone_needed = training or config.needs_backbone
    fetch_all({backbone.REPO: ["model.safetensors"] * backbone_needed} | text_files(config))


def build_networks(config: Config, device: torch.device) -> Networks:
    """New networks on `device`. Their weights follow from the seed, and from nothing else."""
    fetch_frozen_parts(config)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        networks = find_recipe(config.recipe).networks(config, device)
    return networks.to(device).to(memory_format=torch.channels_last)

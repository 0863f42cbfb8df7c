"""The pretrained start: networks and discriminators that have learned to draw collages.

It is one file, with the tensors named as in a recipe's state dict, and its settings as notes.
"""

from dataclasses import replace
from pathlib import Path

import torch
from torch import nn

from diptych.config import Config
from diptych.io.tensor_files import read_tensors
from diptych.networks.base import copy_overlap
from diptych.recipes.building import build_networks
from diptych.recipes.configs import stored_config
from diptych.recipes.fast.networks import FastNetworks

FILE = Path(__file__).with_name("start.safetensors")
_OWN = "networks."


@torch.no_grad()
def load_start(recipe: nn.Module, networks: FastNetworks, config: Config) -> None:
    """Give a new `recipe` the start's weights. One that reads text otherwise keeps its own head."""
    tensors, notes = read_tensors(FILE)
    theirs = stored_config(notes["settings"], for_training=False)
    weights = {n.removeprefix(_OWN): t for n, t in tensors.items() if n.startswith(_OWN)}
    if (config.encoder, config.text.layers) != (theirs.encoder, theirs.text.layers):
        own = networks.state_dict().items()
        weights |= {n: t for n, t in own if n.startswith(("text.", "text_head."))}
    source = build_networks(replace(theirs, text=config.text), networks.prior.styles.device)
    source.load_state_dict(weights)
    networks.inherit(source.eval())
    copy_overlap(recipe, {n: t for n, t in tensors.items() if not n.startswith(_OWN)})

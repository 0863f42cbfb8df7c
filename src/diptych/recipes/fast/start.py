"""The pretrained start: networks and discriminators that have learned to draw collages.

It is one file, with the tensors named as in a recipe's state dict, and its settings as notes.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from diptych.io.tensor_files import read_tensors
from diptych.networks.base import copy_overlap
from diptych.recipes.building import build_networks
from diptych.recipes.configs import stored_config
from diptych.recipes.fast.networks import FastNetworks

FILE = Path(__file__).with_name("start.safetensors")
_OWN = "networks."


@torch.no_grad()
def load_start(recipe: nn.Module, networks: FastNetworks, same_text: bool) -> None:
    """Give a new `recipe` the start's weights. The text head is left out for another encoder."""
    tensors, notes = read_tensors(FILE)
    device = networks.prior.styles.device
    source = build_networks(stored_config(notes["settings"], for_training=False), device)
    source.load_state_dict(_within(tensors, _OWN))
    if not same_text:
        source.text_head = networks.text_head
    networks.inherit(source.eval())
    copy_overlap(recipe, {n: t for n, t in tensors.items() if not n.startswith(_OWN)})


def _within(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}

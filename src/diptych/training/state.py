"""All that training changes: the weights, their moving average, the optimisers and the counts."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from diptych.data.loading.batches import Batches
from diptych.networks.base import Networks
from diptych.networks.char_cnn_rnn import CharCnnRnn
from diptych.recipes.building import build_networks
from diptych.recipes.registry import find_recipe
from diptych.runtime.devices import has_bfloat16, skip_graph_check
from diptych.training.text_pretraining import TextPretraining

Stream = IntEnum("Stream", "BUILD START STEP CALIBRATE TEXT", start=0)
"""Separate streams of random numbers."""


class TrainState:
    """A recipe on the device of `batches`, `steps` steps into a run.

    `ema` is the exponential moving average of the recipe's networks, which is what a model holds. A
    text encoder that is not pretrained has a `pretraining`, whose `text_steps` come first.
    """

    def __init__(self, batches: Batches) -> None:
        self.batches, self.config, self.device = batches, batches.config, batches.device
        self.steps = self.text_steps = 0
        precision = self.config.train.precision
        self.bfloat16 = (
            has_bfloat16(self.device) if precision == "auto" else precision == "bfloat16"
        )
        networks = build_networks(self.config, self.device)
        with self.seeded(Stream.BUILD):
            self.recipe = find_recipe(self.config.recipe).step(self.config, networks, self.device)
        text = networks.text
        self.pretraining = TextPretraining(text, batches) if isinstance(text, CharCnnRnn) else None
        self.optimisers = self.recipe.optimisers | (
            self.pretraining.optimisers if self.pretraining else {}
        )
        for optimiser in self.optimisers.values():
            skip_graph_check(optimiser)
        frozen = {id(part): part for part in vars(networks).values() if hasattr(part, "identity")}
        # `to` puts the weights of a copied RNN back into the one block that cuDNN wants.
        self.ema = copy.deepcopy(networks, frozen).to(self.device).eval().requires_grad_(False)
        self.rates: dict[str, float] = {}
        """The last step's learning rates, by the names that they are logged under."""

    @property
    def pictures_seen(self) -> int:
        return self.steps * self.config.train.batch

    @torch.no_grad()
    def update_ema(self, decay: float) -> None:
        live = self.recipe.networks
        torch._foreach_lerp_(list(self.ema.parameters()), list(live.parameters()), 1 - decay)
        for mine, theirs in zip(self.ema.buffers(), live.buffers(), strict=True):
            mine.copy_(theirs)

    def calibrated_ema(self, pictures: int = 256) -> Networks:
        """`ema`, with its batch statistics measured on about that many 64 px pictures."""
        count = min(pictures, int(pictures * 64 / self.config.shape.side))
        with self.seeded(Stream.CALIBRATE), self.autocast(), torch.no_grad():
            self.recipe.calibrate(self.ema, self.batches, count)
        return self.ema

    def tensors(self) -> dict[str, Tensor]:
        """All of it but the two step counts, as checkpoints name it. They are not copies."""
        tensors = self.recipe.state_dict(prefix="live.") | self.ema.state_dict(prefix="averaged.")
        for prefix, weight, optimiser in self._trained_weights():
            tensors |= {prefix + k: value for k, value in optimiser.state.get(weight, {}).items()}
        return tensors

    def slots_for(self, stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """`tensors`, once the optimisers have room for whatever state `stored` has of them."""
        for prefix, weight, optimiser in self._trained_weights():
            for key in (key for key in stored if key.startswith(prefix)):
                # Made like the weight, because fused optimisers take both to lie alike in memory.
                shape = stored[key].shape
                empty = (
                    torch.empty_like(weight) if shape == weight.shape else weight.new_empty(shape)
                )
                # Room that is there stays, as a graph may have been recorded with it.
                optimiser.state[weight].setdefault(key.removeprefix(prefix), empty)
        return self.tensors()

    def restore(self, stored: Mapping[str, Tensor], steps: int, text_steps: int) -> None:
        """Become another state of the same config."""
        self.steps, self.text_steps = steps, text_steps
        for name, tensor in self.slots_for(stored).items():
            tensor.copy_(stored[name])

    def autocast(self, enabled: bool = True) -> torch.autocast:
        # No cache of cast weights: they change within the block.
        return torch.autocast(
            self.device.type, torch.bfloat16, enabled and self.bfloat16, cache_enabled=False
        )

    @contextmanager
    def seeded(self, *stream: int) -> Iterator[None]:
        """Random numbers that follow from the seed and `stream`; the caller's are put back."""
        devices = [] if self.device.type == "cpu" else [self.device]
        with torch.random.fork_rng(devices, device_type=self.device.type):
            seed = np.random.SeedSequence([self.config.seed, *stream]).generate_state(1)
            (torch if devices else torch.default_generator).manual_seed(int(seed[0]))
            yield

    def _trained_weights(self) -> Iterator[tuple[str, Tensor, Optimizer]]:
        """Each with the prefix of its optimiser's state."""
        names = {id(weight): name for name, weight in self.recipe.named_parameters()}
        for optimiser in self.optimisers.values():
            for weight in weights_of(optimiser):
                yield f"optimiser.{names[id(weight)]}.", weight, optimiser


def weights_of(optimiser: Optimizer) -> list[Tensor]:
    return [weight for group in optimiser.param_groups for weight in group["params"]]

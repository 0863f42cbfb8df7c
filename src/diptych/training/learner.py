"""The state of training, and the one step that serves every recipe and device."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from diptych.config import Config
from diptych.devices import has_bfloat16, skip_graph_check
from diptych.networks.base import Networks
from diptych.networks.catalogue import build_networks
from diptych.networks.char_cnn_rnn import CharCnnRnn
from diptych.training.batches import Batches
from diptych.training.fast import FastRecipe
from diptych.training.paper import DetachedRecipe, HdganRecipe, PaperRecipe
from diptych.training.ranks import ALONE, Ranks
from diptych.training.recipe import Recipe, Update
from diptych.training.text_lesson import TextLesson

_RECIPES: dict[str, Callable[..., Recipe]] = {
    "fast": FastRecipe,
    "paper": PaperRecipe,
    "hdgan": HdganRecipe,
    "detached": DetachedRecipe,
}
_BUILD, _START, _STEP, _SETTLE, _TEXT = range(5)  # separate streams of random numbers

Terms = dict[str, Tensor]


class Learner:
    """A recipe with its optimisers and its averaged weights, `steps` steps into a run.

    A text encoder that is not pretrained has a `lesson`, whose `text_steps` come first.
    """

    def __init__(
        self, config: Config, batches: Batches, device: torch.device, ranks: Ranks = ALONE
    ) -> None:
        self.config, self.batches, self.device = config, batches, device
        self.ranks, self.steps, self.text_steps = ranks, 0, 0
        precision = config.train.precision
        self.bfloat16 = has_bfloat16(device) if precision == "auto" else precision == "bfloat16"
        networks = build_networks(config, device)
        with self._seeded(_BUILD):
            self.recipe: Recipe = _RECIPES[config.recipe](config, networks, device)
        text = networks.text
        self.lesson = TextLesson(text, batches) if isinstance(text, CharCnnRnn) else None
        self.optimisers = self.recipe.optimisers | (self.lesson.optimisers if self.lesson else {})
        for optimiser in self.optimisers.values():
            skip_graph_check(optimiser)
        frozen = {id(part): part for part in vars(networks).values() if hasattr(part, "identity")}
        self.averaged: Networks = copy.deepcopy(networks, frozen).eval().requires_grad_(False)
        self.rates: dict[str, float] = {}
        """The last step's learning rates, of those parameter groups that have a name."""
        self._full_rates = [
            (group, group["lr"])
            for optimiser in self.optimisers.values()
            for group in optimiser.param_groups
        ]

    def start(self, source: Networks | None = None) -> None:
        """Get a new run ready for its first step, from nothing or from the weights of `source`."""
        if source is not None:
            self.recipe.networks.load_state_dict(source.state_dict(), strict=False)
        else:
            with self._seeded(_START), self._autocast():
                self.recipe.start(self.batches)
        self._average(keep=0.0)

    def text_step(self) -> Terms:
        """Teach the text encoder from one batch. Returns the terms."""
        assert self.lesson is not None
        random = np.random.default_rng([self.config.seed, _TEXT, self.text_steps, self.ranks.rank])
        terms = self._learn(self.lesson.updates(random), self.lesson.rate(self.text_steps))
        self.text_steps += 1
        return terms

    def step(self, progress: float) -> Terms:
        """Learn from one batch, with a share `progress` of the budget spent. Returns the terms."""
        epoch = self.steps * self.config.train.batch / len(self.batches.rows)
        factor = self.recipe.rate(self.steps, epoch, progress)
        with self._seeded(_STEP, self.steps, self.ranks.rank):
            terms = self._learn(self.recipe.updates(self.batches, self.steps), factor)
        self.steps += 1
        self._average(keep=min(self.config.train.averaging, self.steps / (self.steps + 9)))
        return terms

    def settled(self, pictures: int = 256) -> Networks:
        """The averaged networks, with batch statistics from about that many 64 px pictures."""
        count = min(pictures, pictures * 64 // self.config.size)
        with self._seeded(_SETTLE), self._autocast(), torch.no_grad():
            self.recipe.settle(self.averaged, self.batches, count)
        return self.averaged

    def tensors(self) -> dict[str, Tensor]:
        """All of its state but the two step counts. They are its own tensors, not copies."""
        tensors = self.recipe.state_dict(prefix="live.")
        tensors |= self.averaged.state_dict(prefix="averaged.")
        for prefix, weight, optimiser in self._trained_weights():
            tensors |= {prefix + k: value for k, value in optimiser.state.get(weight, {}).items()}
        return tensors

    def slots_for(self, stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """`tensors`, once the optimisers have room for whatever state `stored` has of them."""
        for prefix, weight, optimiser in self._trained_weights():
            for key in (key for key in stored if key.startswith(prefix)):
                # Made like the weight, because fused optimisers take both to lie alike in memory.
                empty = torch.empty_like(weight) if stored[key].ndim else weight.new_empty(())
                optimiser.state[weight][key.removeprefix(prefix)] = empty
        return self.tensors()

    def restore(self, stored: Mapping[str, Tensor], steps: int, text_steps: int) -> None:
        """Take the state of another learner of the same config."""
        self.steps, self.text_steps = steps, text_steps
        for name, tensor in self.slots_for(stored).items():
            tensor.copy_(stored[name])

    def _trained_weights(self) -> Iterator[tuple[str, Tensor, Optimizer]]:
        """Each with the prefix of its optimiser's state."""
        names = {id(weight): name for name, weight in self.recipe.named_parameters()}
        for optimiser in self.optimisers.values():
            for weight in _weights_of(optimiser):
                yield f"optimiser.{names[id(weight)]}.", weight, optimiser

    def _learn(self, updates: Iterable[Update], factor: float) -> Terms:
        """Apply each update before the next is computed, with `factor` on the learning rates."""
        for group, rate in self._full_rates:
            group["lr"] = rate * factor
        terms: Terms = {}
        self.rates = {}
        with self._autocast():
            for update in updates:
                with self._autocast(enabled=False):
                    self._apply(update)
                terms |= {name: term.detach() for name, term in update.terms.items()}
        self.ranks.adopt(self.recipe.buffers())
        return terms

    def _apply(self, update: Update) -> None:
        optimisers = [self.optimisers[name] for name in update.losses]
        for optimiser, loss in zip(optimisers, update.losses.values(), strict=True):
            last = optimiser is optimisers[-1]
            loss.backward(inputs=_weights_of(optimiser), retain_graph=not last)
        weights = (weight for optimiser in optimisers for weight in _weights_of(optimiser))
        self.ranks.average(weight.grad for weight in weights if weight.grad is not None)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
            self.rates |= {g["name"]: g["lr"] for g in optimiser.param_groups if g.get("name")}

    @torch.no_grad()
    def _average(self, keep: float) -> None:
        live = self.recipe.networks
        torch._foreach_lerp_(list(self.averaged.parameters()), list(live.parameters()), 1 - keep)
        for mine, theirs in zip(self.averaged.buffers(), live.buffers(), strict=True):
            mine.copy_(theirs)

    def _autocast(self, enabled: bool = True) -> torch.autocast:
        # No cache of cast weights: they change within the block.
        return torch.autocast(
            self.device.type, torch.bfloat16, enabled and self.bfloat16, cache_enabled=False
        )

    @contextmanager
    def _seeded(self, *stream: int) -> Iterator[None]:
        """Random numbers that follow from the seed and `stream`; the caller's are put back."""
        devices = [] if self.device.type == "cpu" else [self.device]
        with torch.random.fork_rng(devices, device_type=self.device.type):
            seed = np.random.SeedSequence([self.config.seed, *stream]).generate_state(1)
            (torch if devices else torch.default_generator).manual_seed(int(seed[0]))
            yield


def _weights_of(optimiser: Optimizer) -> list[Tensor]:
    return [weight for group in optimiser.param_groups for weight in group["params"]]

"""The two distributions that a code can have. Each is given by a row of parameters."""

import math
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor


class Distribution(Protocol):
    parameters_each: int
    """Parameters for each number of the code."""

    def sample(self, parameters: Tensor, noise: Tensor) -> Tensor:
        """A (B, C) code from standard normal noise, with gradients. Zeros give the mode."""

    def kl(self, parameters: Tensor) -> Tensor:
        """The divergence from the prior, as a mean over the batch and the code's numbers."""


class Gaussian:
    """The parameters are μ and then log σ."""

    parameters_each = 2

    def sample(self, parameters: Tensor, noise: Tensor) -> Tensor:
        """μ + σ·ε."""
        mean, log_deviation = parameters.float().chunk(2, 1)
        return mean + log_deviation.exp() * noise

    def kl(self, parameters: Tensor) -> Tensor:
        """From N(0, I): mean of ½(μ² + σ² − 1) − log σ."""
        mean, log_deviation = parameters.float().chunk(2, 1)
        return ((mean.square() + (2 * log_deviation).exp() - 1) / 2 - log_deviation).mean()


class Bernoulli:
    """The parameters are logits: p = sigmoid(logits)."""

    parameters_each = 1

    def sample(self, parameters: Tensor, noise: Tensor) -> Tensor:
        """1 with probability p, else 0. The gradient passes straight through to p."""
        p = parameters.float().sigmoid()
        return (torch.special.ndtr(noise) < p).float() + (p - p.detach())

    def kl(self, parameters: Tensor) -> Tensor:
        """From a fair coin: mean of p·log 2p + (1 − p)·log 2(1 − p)."""
        logits = parameters.float()
        p = logits.sigmoid()
        return (p * F.logsigmoid(logits) + (1 - p) * F.logsigmoid(-logits)).mean() + math.log(2)


DISTRIBUTIONS: dict[str, Distribution] = {"gaussian": Gaussian(), "bernoulli": Bernoulli()}

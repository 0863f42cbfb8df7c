"""The paper's losses, on discriminators' raw scores.

HDGAN's terms have its least-squares form. The two that the paper adds have the log form, with
D = sigmoid(score): by least squares, every poor reconstruction scores 0, and none is told the way.
"""

from collections.abc import Callable, Sequence

import torch.nn.functional as F
from torch import Tensor

PIXEL_CYCLES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"l1": F.l1_loss, "l2": F.mse_loss}
"""In place of the cycle critic: mean |x − x′|, and mean (x − x′)²."""


def _as_real(scores: Tensor) -> Tensor:
    """R(d) = mean (d − 1)²."""
    return (scores - 1).square().mean()


def _as_fake(scores: Tensor) -> Tensor:
    """F(d) = mean d²."""
    return scores.square().mean()


def text_critic(real: Tensor, wrong: Tensor, fake: Tensor) -> Tensor:
    """R(D(x, φ)) + ½[F(D(x_w, φ)) + F(D(x̃, φ))], where x_w is a real picture of something else."""
    return _as_real(real) + (_as_fake(wrong) + _as_fake(fake)) / 2


def image_critic(real: Tensor, wrong: Tensor, fake: Tensor) -> Tensor:
    """½[R(D(x)) + R(D(x_w))] + F(D(x̃))."""
    return (_as_real(real) + _as_real(wrong)) / 2 + _as_fake(fake)


def t2i(fake: tuple[Tensor, Tensor]) -> Tensor:
    """The generator's: R(D(x̃)) + R(D(x̃, φ))."""
    return _as_real(fake[0]) + _as_real(fake[1])


def dual(real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    """The joint critic's: −log D(x, ẑ) − log D(x, ĉ) − log(1 − D(x̃, z)) − log(1 − D(x̃, c)).

    G and E minimise the same with the two sides exchanged.
    """
    return _surprise(real[0]) + _surprise(real[1]) + _surprise(-fake[0]) + _surprise(-fake[1])


def cycle_critic(same: Tensor, rebuilt: Tensor) -> Tensor:
    """−log D(x, x) − log(1 − D(x, x′))."""
    return _surprise(same) + _surprise(-rebuilt)


def cycle(rebuilt: Tensor) -> Tensor:
    """G's and E's: −log D(x, x′)."""
    return _surprise(rebuilt)


def style_inversion(found: Tensor, style: Tensor) -> Tensor:
    """The mean over pictures of ‖z − S(G(z, φ))‖², for (B, S) codes."""
    return (found - style).square().sum(1).mean()


def _surprise(scores: Tensor) -> Tensor:
    """The mean of −log sigmoid(score)."""
    return F.softplus(-scores).mean()

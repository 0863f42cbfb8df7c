"""The paper's losses, on discriminators' raw scores. R is the loss of scores that should say
"real", and F of those that should say "fake"."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor


class Form(NamedTuple):
    """An R and an F."""

    as_real: Callable[[Tensor], Tensor]
    as_fake: Callable[[Tensor], Tensor]


SQUARES = Form(lambda d: (d - 1).square().mean(), lambda d: d.square().mean())
"""HDGAN's: R = mean (d − 1)², and F = mean d²."""

LOG = Form(lambda d: F.softplus(-d).mean(), lambda d: F.softplus(d).mean())
"""R = −mean log sigmoid(d), and F = −mean log(1 − sigmoid(d)). Unlike squares, it does not drive
every poor reconstruction to one score, and so tells each the way."""

FORMS = {"squares": SQUARES, "log": LOG}

PIXEL_CYCLES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"l1": F.l1_loss, "l2": F.mse_loss}
"""In place of the cycle discriminator: mean |x − x′|, and mean (x − x′)²."""


def text_critic(real: Tensor, wrong: Tensor, fake: Tensor) -> Tensor:
    """R(x, φ) + ½[F(x_w, φ) + F(x̃, φ)], where x_w is a real picture of something else."""
    return SQUARES.as_real(real) + (SQUARES.as_fake(wrong) + SQUARES.as_fake(fake)) / 2


def image_critic(real: Tensor, wrong: Tensor, fake: Tensor) -> Tensor:
    """½[R(x) + R(x_w)] + F(x̃)."""
    return (SQUARES.as_real(real) + SQUARES.as_real(wrong)) / 2 + SQUARES.as_fake(fake)


def t2i(fake: tuple[Tensor, Tensor]) -> Tensor:
    """The generator's: R(x̃) + R(x̃, φ)."""
    return SQUARES.as_real(fake[0]) + SQUARES.as_real(fake[1])


def dual(form: Form, real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    """The joint discriminator's: R(x, ẑ) + R(x, ĉ) + F(x̃, z) + F(x̃, c).

    G and E minimise the same with the two sides exchanged.
    """
    as_real, as_fake = form
    return as_real(real[0]) + as_real(real[1]) + as_fake(fake[0]) + as_fake(fake[1])


def cycle_critic(form: Form, same: Tensor, rebuilt: Tensor) -> Tensor:
    """R(x, x) + F(x, x′). G and E minimise R(x, x′)."""
    return form.as_real(same) + form.as_fake(rebuilt)


def style_inversion(found: Tensor, style: Tensor) -> Tensor:
    """The mean over pictures of ‖z − S(G(z, φ))‖², for (B, S) codes."""
    return (found - style).square().sum(1).mean()

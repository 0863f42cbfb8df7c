"""Losses, each a pure function beside its formula."""

import torch
import torch.nn.functional as F
from torch import Tensor

_SHARPNESS = 8.0


def hinge(real: Tensor, fake: Tensor) -> Tensor:
    """A critic's loss: mean max(0, 1 − real) + mean max(0, 1 + fake)."""
    return F.relu(1 - real).mean() + F.relu(1 + fake).mean()


def info_nce(queries: Tensor, keys: Tensor) -> Tensor:
    """How badly query i picks key i, of (B, C) queries and (N, C) keys with N ≥ B.

    L = mean over i of −log softmax_j(8 · cos(query_i, key_j))[i]
    """
    logits = _SHARPNESS * F.normalize(queries, dim=1) @ F.normalize(keys, dim=1).T
    return F.cross_entropy(logits.float(), torch.arange(len(queries), device=queries.device))


def alignment(seen: Tensor, said: Tensor) -> Tensor:
    """Two-way InfoNCE between the (B, C) contents of pictures and of their captions.

    InfoNCE alone leaves a gap between the two kinds, and does nothing if all captions are the
    same, so the squared distance draws each picture's content to its caption's as well.
    """
    return (info_nce(seen, said) + info_nce(said, seen)) / 2 + 0.5 * F.mse_loss(seen, said.detach())


def root_mean_square(gaps: Tensor) -> Tensor:
    """The mean over pictures of √(mean gap²). Unlike L1, it does not overlook a small subject."""
    return (gaps.square().mean((1, 2, 3)) + 1e-4).sqrt().mean()

"""Losses, each a pure function beside its formula."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

_SHARPNESS, _SOFTEST = 8.0, 1.5


def hinge(real: Tensor, fake: Tensor) -> Tensor:
    """A discriminator's loss: mean max(0, 1 − real) + mean max(0, 1 + fake)."""
    return F.relu(1 - real).mean() + F.relu(1 + fake).mean()


def info_nce(queries: Tensor, keys: Tensor, sharpness: float = _SHARPNESS) -> Tensor:
    """How badly query i picks key i, of (B, C) queries and (N, C) keys with N ≥ B.

    L = mean over i of −log softmax_j(sharpness · cos(query_i, key_j))[i]
    """
    logits = sharpness * F.normalize(queries, dim=1) @ F.normalize(keys, dim=1).T
    return F.cross_entropy(logits.float(), torch.arange(len(queries), device=queries.device))


def alignment(image_content: Tensor, text_content: Tensor, softness: float = 0.0) -> Tensor:
    """Two-way InfoNCE between the (B, C) contents of pictures and of their captions.

    InfoNCE alone leaves a gap between the two kinds, and does nothing if all captions are the
    same, so the squared distance draws each picture's content to its caption's as well.

    With `softness`, from 0 to 1, it asks less that single pairs be told apart, and so keeps to what
    many have in common.
    """
    sharpness = _SHARPNESS * (_SOFTEST / _SHARPNESS) ** softness
    both = info_nce(image_content, text_content, sharpness) + info_nce(
        text_content, image_content, sharpness
    )
    return (1 + softness) * both / 2 + 0.5 * F.mse_loss(image_content, text_content.detach())


def root_mean_square(gaps: Tensor) -> Tensor:
    """The mean over pictures of √(mean gap²). Unlike L1, it does not overlook a small subject."""
    return (gaps.square().mean((1, 2, 3)) + 1e-4).sqrt().mean()


def least_change(swapped: Tensor, original: Tensor) -> Tensor:
    """The mean colour distance in the third of each picture's pixels that changed least.

    Under another caption the subject should change, and the background should not. This asks for
    the latter without knowing which is which.
    """
    distances = ((swapped - original).square().mean(1).flatten(1) + 1e-4).sqrt()
    return distances.topk(distances.shape[1] // 3, largest=False).values.mean()


def precision_gain(error: Tensor) -> Tensor:
    """The factor on a pixel error e: (0.35 / e)², kept within 1 to 12, and a constant.

    Photographs stay near e = 0.35, where more weight would only blur them. Simple pictures can be
    rebuilt almost exactly, and there the pixels are what places a small subject.
    """
    return (0.35 / error.detach()).square().clamp(1, 12)


def mismatch(scores_given: Callable[[Tensor], Tensor], text_content: Tensor) -> Tensor:
    """A discriminator's loss on real pictures under their neighbour's caption, if that differs.

    L = ½ · mean of min(1, 1 − cos(c, c′)) · max(0, 1 + score(x, c′))
    """
    wrong = text_content.roll(1, 0)
    apart = (1 - F.cosine_similarity(text_content, wrong)).clamp(0, 1)
    return 0.5 * (apart[:, None] * F.relu(1 + scores_given(wrong))).mean()


def mean_square_cosine(codes: Tensor) -> Tensor:
    """The mean over i ≠ j of cos²(code_i, code_j): about 1 / the number of directions in use."""
    units = F.normalize(codes, dim=1)
    squares = (units @ units.T).float().square()
    return (squares.sum() - squares.diagonal().sum()) / (len(codes) * (len(codes) - 1))

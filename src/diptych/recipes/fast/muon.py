"""Muon (Jordan et al., 2024): a weight matrix moves equally far along every direction that its
gradient has, where under Adam a few directions take nearly all of the step.

PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_NARROWEST = 32
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 4
_SIZE = 0.2  # the root mean square of a step over its rate, about as in Adam


class MuonAdam(torch.optim.Adam):
    """Muon for the groups that have a `momentum`, and Adam for the others."""

    def __init__(self, *groups: dict[str, Any]) -> None:
        super().__init__(groups, fused=True)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        alike = defaultdict(list)
        for group in self.param_groups:
            for weight in group["params"] if "momentum" in group else ():
                if weight.grad is not None:
                    heading = _wide(self._heading(weight, group["momentum"]))
                    alike[len(heading)].append((heading, weight, group["lr"]))
                    weight.grad = None  # so that Adam passes it over
        for members in alike.values():
            whitened = orthogonalised([heading for heading, _, _ in members])
            for direction, (_, weight, rate) in zip(whitened, members, strict=True):
                root = direction.shape[1] ** 0.5
                if isinstance(rate, Tensor):
                    _wide(weight).addcmul_(direction, rate, value=-_SIZE * root)
                else:
                    _wide(weight).sub_(direction, alpha=rate * _SIZE * root)
        super().step()

    def _heading(self, weight: Tensor, momentum: float) -> Tensor:
        """The gradient with Nesterov's momentum."""
        assert weight.grad is not None
        if not momentum:
            return weight.grad
        if not (state := self.state[weight]):
            state["mean"] = torch.zeros_like(weight)
        return weight.grad.lerp_(state["mean"].lerp_(weight.grad, 1 - momentum), momentum)


def groups(
    modules: Iterable[nn.Module],
    muon: tuple[float, float],
    adam: tuple[float, float],
    name: str = "",
) -> list[dict[str, Any]]:
    """The matrices of `modules`, and their other weights, each with a (rate, momentum).

    The matrices' rate is logged under `name`.
    """
    rest = adam_group(modules, *adam)
    matrices = list(filter(_is_matrix, rest["params"]))
    return [
        {"params": matrices, "lr": muon[0], "momentum": muon[1], "name": name},
        rest | {"params": [weight for weight in rest["params"] if not _is_matrix(weight)]},
    ]


def adam_group(modules: Iterable[nn.Module], rate: float, momentum: float) -> dict[str, Any]:
    """All the weights of `modules`."""
    weights = [weight for module in modules for weight in module.parameters()]
    return {"params": weights, "lr": rate, "betas": (momentum, 0.99)}


def orthogonalised(matrices: list[Tensor]) -> list[Tensor]:
    """(M, N ≥ M) matrices of one M, with their singular values brought near 1.

    Newton-Schulz rounds X ← (a + b·G + c·G²)·X, with G = X·Xᵀ. They are run on the small G alone,
    and X is multiplied once.
    """
    gram = torch.stack([matrix @ matrix.T for matrix in matrices])
    power = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-20
    eye, (a, b, c) = torch.eye(gram.shape[1], device=gram.device), _QUINTIC
    gram, product = gram / power, None
    for remaining in reversed(range(_ROUNDS)):
        factor = torch.baddbmm(a * eye + b * gram, gram, gram, alpha=c)
        product = factor * power.rsqrt() if product is None else factor @ product
        gram = factor @ gram @ factor if remaining else gram
    assert product is not None
    return [left @ matrix for left, matrix in zip(product, matrices, strict=True)]


def _is_matrix(weight: Tensor) -> bool:
    return weight.ndim in (2, 4) and min(len(weight), weight[0].numel()) >= _NARROWEST


def _wide(weight: Tensor) -> Tensor:
    """A view of a linear or a channels-last weight as a matrix with no more rows than columns."""
    matrix = weight.movedim(1, -1).view(len(weight), -1)
    return matrix.T if len(matrix) > matrix.shape[1] else matrix

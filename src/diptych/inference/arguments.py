"""What callers give to a model's methods, checked and put in one form."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from diptych.runtime.errors import UsageError

if TYPE_CHECKING:
    from torch import Tensor

Seeds = int | Sequence[int]


def listed(given: Any) -> list[Any]:
    """Prompts or pictures as a list, whether there is one, several or None."""
    if given is None:
        return []
    single = isinstance(given, str | os.PathLike | Image.Image) or getattr(given, "ndim", 0) == 1
    return [given] if single else list(given)


def check_alike(pictures: list[Any]) -> None:
    """Refuse pictures that cannot be the results of one call."""
    kinds = {(p.size, p.mode) if isinstance(p, Image.Image) else (None, None) for p in pictures}
    if len(kinds) != 1 or kinds.pop()[1] not in ("RGB", "RGBA"):
        raise UsageError("Give one or more PIL images that share a size, and are all RGB or RGBA.")


def check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise UsageError(f"{name} is {value!r}. Use a whole number of {least} or more.")


def check_within(name: str, value: object, most: float) -> None:
    if not isinstance(value, int | float | np.floating) or not 0 <= value <= most:
        raise UsageError(f"{name} is {value!r}. Use a number from 0 to {most}.")


def seed_list(seeds: Seeds) -> list[int]:
    seeds = [seeds] if isinstance(seeds, int | np.integer) else list(seeds)
    for seed in seeds:
        check_whole("seed", seed, 0)
    return seeds


def code_rows(name: str, code: Tensor, size: int) -> Tensor:
    """One code or several, as (N, size)."""
    import torch  # a command checks its arguments and its output before it waits for torch

    if isinstance(code, str):
        raise UsageError(f"The {name} is text, not a code. Use encode or encode_text on it first.")
    rows = torch.atleast_2d(torch.as_tensor(code, dtype=torch.float32))
    if rows.ndim != 2 or rows.shape[1] != size or not rows.isfinite().all():
        raise UsageError(
            f"The {name} has shape {list(rows.shape)}, but this model takes [N, {size}] finite "
            "numbers. Use codes that the same model made."
        )
    return rows

"""The processes that `torchrun` starts, and what passes between them."""

import atexit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from diptych.runtime.errors import RunError


@dataclass(frozen=True)
class Ranks:
    """This process's place among `count`. Alone, it exchanges nothing."""

    rank: int = 0
    count: int = 1

    def share(self, items: range) -> range:
        """This rank's part of `items`."""
        return items[self.rank :: self.count]

    def broadcast_object(self, message: Any = None) -> Any:
        """Rank 0's `message`, on every rank."""
        box = [message]
        if self.count > 1:
            with _reporting_loss():
                dist.broadcast_object_list(box, 0, device=torch.device("cpu"))
        return box[0]

    def all_reduce_mean(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor with its mean over the ranks."""
        self._exchange(tensors, lambda flat: dist.all_reduce(flat.div_(self.count)))

    def broadcast(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor with rank 0's."""
        self._exchange(tensors, lambda flat: dist.broadcast(flat, 0))

    @torch.no_grad()
    def _exchange(self, tensors: Iterable[Tensor], collective: Callable[[Tensor], Any]) -> None:
        """One message for each type of number, as a message costs more than its length does."""
        if self.count == 1:
            return
        for _, alike in groupby(sorted(tensors, key=lambda t: str(t.dtype)), lambda t: t.dtype):
            parts = list(alike)
            flat = torch.cat([part.flatten() for part in parts])
            with _reporting_loss():
                collective(flat)
            for part, values in zip(parts, flat.split([p.numel() for p in parts]), strict=True):
                part.copy_(values.view(part.shape))


ALONE = Ranks()


def join(count: int, device: torch.device) -> Ranks:
    """Meet the other ranks, if `torchrun` started `count` in all."""
    if count == 1:
        return ALONE
    if device.type == "mps":
        raise RunError(
            "PyTorch cannot join several ranks on mps. Give --device cpu, or leave torchrun out."
        )
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not dist.is_initialized():  # it then lasts, as a second group would meet the first's traces
        dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        atexit.register(dist.destroy_process_group)
    return Ranks(dist.get_rank(), count)


@contextmanager
def _reporting_loss() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RunError(
            f"Another rank has stopped answering ({str(error).splitlines()[0][:200]}). See its "
            "output for why. The same command goes on from the last checkpoint."
        ) from None

"""Which device does the work, and in which precision."""

from contextlib import AbstractContextManager, nullcontext

import torch

from diptych.errors import UsageError
from diptych.world import local_rank, rank_count


def choose_device(name: str | None = None) -> torch.device:
    """The device of that name, or with none the best there is: CUDA, then MPS, then the CPU.

    Under `torchrun`, `cuda` is this rank's own card.
    """
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    present.append("cpu")
    wanted = "auto" if name is None else str(name).strip().lower()
    wanted = present[0].partition(":")[0] if wanted == "auto" else wanted
    if wanted.startswith("cuda") and "cuda" in present and rank_count() > 1:
        own = f"cuda:{local_rank()}"
        if wanted not in ("cuda", own) or own not in present:
            raise UsageError(
                f"Each rank needs a card of its own, and this machine has "
                f"{torch.cuda.device_count()}. Leave --device out and start no more ranks than "
                "that with --nproc-per-node, or give --device cpu."
            )
        wanted = own
    if wanted not in present:
        raise UsageError(f"There is no device '{name}' here. Use one of: {', '.join(present)}.")
    return torch.device(wanted)


def true_float32(device: torch.device) -> AbstractContextManager:
    """Within this, CUDA's convolutions repeat exactly and do not round to TF32."""
    if device.type != "cuda":
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
